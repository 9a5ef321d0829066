//! When partitions leave their owners, and how far the search then goes.

use super::exchange::Scope;
use super::loads::{Loads, Margin};
use super::place::place;
use super::problem::{Item, Problem};
use super::relief::relieve;
use super::search::Search;
use super::trim::trim;
use crate::model::{Assignment, Error, Group, Holdings, Lists, NONE};
use crate::strategy::{Assignor, Sticky};

pub(super) fn assign(
    group: &Group,
    previous: &Assignment,
    tolerance: Margin,
) -> Result<Assignment, Error> {
    let problem = Problem::new(group);
    let mut items = problem.items(&Holdings::new(group, previous));
    let is_even = items.first().map(|it| it.weight) == items.last().map(|it| it.weight)
        && problem.paces.iter().all(|&pace| pace == problem.paces[0]);
    if is_even && items.iter().all(|item| item.owner == NONE) {
        return Sticky::new().assign(group, previous);
    }
    // Partitions of no weight are balanced apart from the others, as if each weighed 1.
    let idle_count = items.partition_point(|item| item.weight == 0);
    let (idle, busy) = items.split_at_mut(idle_count);
    idle.iter_mut().for_each(|item| item.weight = 1);
    let mut holders = vec![NONE; group.layout.slot_count() as usize];
    for items in [&*busy, idle].into_iter().filter(|items| !items.is_empty()) {
        let mut search = place_free(&problem, items, tolerance);
        if is_unsettled(&mut search, tolerance, tolerance) {
            if is_even {
                // Only counts matter here, and for those the exact optimum is within reach.
                return Sticky::new().assign(group, previous);
            }
            settle(&mut search, Scope::All, &[tolerance.half(), tolerance]);
            trim(&mut search.loads, &|loads| {
                !is_unsettled(&mut Search::new(loads), tolerance.half(), tolerance)
            });
        }
        record(&search.loads, &mut holders);
    }
    let slots = Lists::positions(&holders, group.member_count());
    Ok(Assignment::from_slots(group, slots))
}

/// Whether an exchange is worthwhile at the one margin, or else a relief at the other, which it makes.
fn is_unsettled(search: &mut Search<'_>, exchange: Margin, relief: Margin) -> bool {
    search.finds_any(exchange) || relieve(&mut search.loads, Scope::All, relief)
}

/// Does the best that can be done without taking anything from its owner.
fn place_free<'a>(problem: &'a Problem<'a>, items: &'a [Item], tolerance: Margin) -> Search<'a> {
    let mut search = Search::new(place(problem, items, tolerance.half()));
    if items.iter().any(|item| item.owner == NONE) {
        search.settle(Scope::Harmless, Margin::FINE);
        settle(&mut search, Scope::Free, &[tolerance.half()]);
    }
    search
}

/// Goes on until there is no exchange at the first margin, and no relief at any. Relief is not
/// exhaustive, so a failure at one margin says nothing about a wider one.
fn settle(search: &mut Search<'_>, scope: Scope, margins: &[Margin]) {
    let relieve = |loads: &mut Loads<'_>| margins.iter().any(|&it| relieve(loads, scope, it));
    search.settle(scope, margins[0]);
    while relieve(&mut search.loads) {
        while relieve(&mut search.loads) {}
        search.settle(scope, margins[0]);
    }
}

fn record(loads: &Loads<'_>, holders: &mut [u32]) {
    for (_, member) in loads.ranking() {
        for item in loads.of(member) {
            holders[item.slot as usize] = member;
        }
    }
}
