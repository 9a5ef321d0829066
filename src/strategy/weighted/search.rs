//! The local search: exchanges from the most utilized giver first, until none is worthwhile.
//!
//! Each exchange leaves both members below where the giver began. So the utilizations, sorted from
//! the highest, fall in dictionary order, and the search ends.

use std::collections::{BTreeSet, BinaryHeap};
use std::iter::successors;

use super::exchange::{Exchange, Giver, Scope};
use super::loads::{Loads, Margin};
use crate::model::NONE;

/// A giver first tries this many of the least utilized members. A search that only adds polish
/// tries no others.
const FIRST_TAKERS: usize = 16;

pub(super) struct Search<'a> {
    pub loads: Loads<'a>,
}

impl<'a> Search<'a> {
    pub fn new(loads: Loads<'a>) -> Self {
        Self { loads }
    }

    /// Whether any exchange at all is worthwhile at the margin.
    pub fn finds_any(&mut self, margin: Margin) -> bool {
        let swaps = &mut Swaps::default();
        self.loads.ranking().rev().any(|(_, member)| {
            let giver = Giver::new(&self.loads, member, Scope::All, margin);
            self.best(&giver, swaps).is_some()
        })
    }

    /// Makes exchanges until none within the scope is worthwhile at the margin.
    pub fn settle(&mut self, scope: Scope, margin: Margin) {
        let swaps = &mut Swaps::default();
        // An exchange can open one for a giver that had none, so the last pass must make none.
        while self.pass(scope, margin, swaps) {}
    }

    fn pass(&mut self, scope: Scope, margin: Margin, swaps: &mut Swaps) -> bool {
        let mut givers: BinaryHeap<(u64, u32)> = self.loads.ranking().collect();
        let mut changed = false;
        while let Some((utilization, member)) = givers.pop() {
            if utilization != self.loads.utilization(member) {
                continue;
            }
            let giver = Giver::new(&self.loads, member, scope, margin);
            let Some(exchange) = self.best(&giver, swaps) else {
                continue;
            };
            let batch = giver.batch(&exchange);
            self.loads.transfer(member, exchange.taker, &batch);
            if let Some(returned) = exchange.returned {
                self.loads.transfer(exchange.taker, member, &[returned]);
            }
            let pair = [member, exchange.taker];
            givers.extend(pair.map(|member| (self.loads.utilization(member), member)));
            swaps.stale.extend(pair);
            changed = true;
        }
        changed
    }

    /// The giver's best exchange with the least utilized takers that offer any.
    fn best(&self, giver: &Giver<'_>, swaps: &mut Swaps) -> Option<Exchange> {
        // A taker ends with at least the partition that it takes. This dismisses at once a member
        // that has only a partition too hot for anybody.
        let (loads, lightest) = (&self.loads, giver.lightest()?);
        let room_for = |weight: u64| giver.ceiling.checked_sub(weight * loads.problem.fastest);
        let room_to_move = room_for(lightest)?;
        let room_to_swap = room_for(giver.least_swap).unwrap_or(0).max(room_to_move);
        let at_most = |most: u64| move |&(utilization, _): &(u64, u32)| utilization <= most;
        if let Some(subscribers) = loads.few_subscribers(loads.of(giver.member)) {
            return giver.best_among(subscribers.into_iter().take_while(at_most(room_to_swap)));
        }
        let mut lowest = loads.ranking().take_while(at_most(room_to_swap));
        let first = giver
            .rare_takers()
            .chain(lowest.by_ref().take(FIRST_TAKERS));
        let best = giver.best_among(first);
        if best.is_some() || giver.scope == Scope::Harmless {
            return best;
        }
        // Where partitions are large, most members may have room for a swap and nothing to return.
        // To try them all for every giver would take quadratic time.
        if room_to_move == room_to_swap || lowest.next().is_none() {
            return giver.best_among(lowest);
        }
        let likeliest = swaps.likeliest_taker(loads, giver);
        let most = likeliest.map_or(room_to_move, |_| room_to_swap);
        let others = loads.ranking().take_while(at_most(most)).skip(FIRST_TAKERS);
        giver.best_among(likeliest.into_iter().chain(others))
    }
}

/// Finds whom a giver could swap with, going by weights alone.
///
/// A taker that returns a partition ends no lower than its utilization without that partition, plus
/// the one that it is given. So this is a tournament tree over all partitions, lightest first, of
/// their holders' utilizations without them. Most searches never ask it, so it catches up when asked.
#[derive(Default)]
struct Swaps {
    /// Node `n` has the children `2n` and `2n + 1`, and holds the least `(utilization, holder)` below.
    nodes: Vec<(u64, u32)>,
    leaf_of_slot: Vec<u32>,
    /// The leaves of these members' partitions are out of date.
    stale: BTreeSet<u32>,
}

impl Swaps {
    const VACANT: (u64, u32) = (u64::MAX, NONE);

    /// Returns the member that might end lowest after a swap, with its utilization, or nothing if
    /// none can end below the giver's ceiling.
    fn likeliest_taker(&mut self, loads: &Loads<'_>, giver: &Giver<'_>) -> Option<(u64, u32)> {
        self.catch_up(loads, giver.scope);
        let offers = loads.of(giver.member).iter().filter_map(|given| {
            let heaviest = given.weight.checked_sub(giver.least_swap)?;
            let count = loads.all.partition_point(|item| item.weight <= heaviest);
            let (rest, taker) = self.least_of_first(count);
            let ends_at = rest.saturating_add(given.weight * loads.problem.fastest);
            (giver.scope.frees(given, giver.member) && ends_at <= giver.ceiling)
                .then_some((ends_at, taker))
        });
        let (_, taker) = offers.min()?;
        Some((loads.utilization(taker), taker))
    }

    fn least_of_first(&self, count: usize) -> (u64, u32) {
        // The leaves before one are those below the left siblings of it and its ancestors.
        let ancestors = successors(Some(self.nodes.len() / 2 + count), |node| Some(node / 2));
        let right_children = (ancestors.take_while(|&node| node > 1)).filter(|node| node % 2 == 1);
        right_children.fold(Self::VACANT, |least, node| least.min(self.nodes[node - 1]))
    }

    fn catch_up(&mut self, loads: &Loads<'_>, scope: Scope) {
        if self.nodes.is_empty() {
            let leaves = (loads.all.len() + 1).next_power_of_two();
            self.nodes = vec![Self::VACANT; 2 * leaves];
            self.leaf_of_slot = vec![0; loads.problem.group.layout.slot_count() as usize];
            for (item, leaf) in loads.all.iter().zip(leaves as u32..) {
                self.leaf_of_slot[item.slot as usize] = leaf;
            }
            self.stale.extend(0..loads.problem.group.member_count());
        }
        for member in std::mem::take(&mut self.stale) {
            for item in loads.of(member) {
                let rest = loads.utilization(member) - item.weight * loads.problem.fastest;
                let mut least = (
                    if scope.frees(item, member) {
                        rest
                    } else {
                        u64::MAX
                    },
                    member,
                );
                let mut node = self.leaf_of_slot[item.slot as usize] as usize;
                while node > 1 && self.nodes[node] != least {
                    self.nodes[node] = least;
                    least = least.min(self.nodes[node ^ 1]);
                    node /= 2;
                }
            }
        }
    }
}
