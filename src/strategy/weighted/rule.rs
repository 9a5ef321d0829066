//! When partitions leave their owners, and how far the search then goes.

use super::exchange::Scope;
use super::loads::{Loads, Margin};
use super::place::place;
use super::problem::{Item, Problem};
use super::search::Search;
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
        if search.finds_any(tolerance) {
            if is_even {
                // Only counts matter here, and for those the exact optimum is within reach.
                return Sticky::new().assign(group, previous);
            }
            search.settle(Scope::All, tolerance.half());
        }
        record(&search.loads, &mut holders);
    }
    let slots = Lists::positions(&holders, group.member_count());
    Ok(Assignment::from_slots(group, slots))
}

/// Does the best that can be done without taking anything from its owner.
fn place_free<'a>(problem: &'a Problem<'a>, items: &[Item], tolerance: Margin) -> Search<'a> {
    let mut search = Search::new(place(problem, items, tolerance.half().half()));
    if items.iter().any(|item| item.owner == NONE) {
        search.settle(Scope::Harmless, Margin::FINE);
        search.settle(Scope::Free, tolerance.half());
    }
    search
}

fn record(loads: &Loads<'_>, holders: &mut [u32]) {
    for (items, member) in loads.items.iter().zip(0..) {
        for item in items {
            holders[item.slot as usize] = member;
        }
    }
}
