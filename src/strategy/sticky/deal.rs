//! This stage picks the free partitions that each member takes. Placement has said how many.
//!
//! A partition goes to the taker that holds least of its topic. This spreads topics well, but it is
//! a rule of thumb: unlike the stages before it, it proves nothing.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::collections::binary_heap::PeekMut;
use std::ops::Range;

use super::placement::{Placement, Portion};
use super::pools::Pools;
use super::proportions::Proportions;
use super::release::Kept;
use super::routes::Routes;
use crate::model::{Group, Lists, ListsFiller};

pub(super) fn deal(
    group: &Group,
    pools: &Pools<'_>,
    routes: &Routes,
    placement: &Placement,
    kept: Kept,
) -> Lists {
    let mut dealer = Dealer {
        group,
        runs: kept.counts.iter().map(|&kept| kept.min(1)).collect(),
        kept,
        takers: Vec::new(),
    };
    let mut free = Vec::new();
    for (topics, audience) in group.audiences.topics.iter().zip(0..) {
        let hubs = routes.hubs(audience);
        let count: u32 = totals(&placement.takers, hubs.clone()).sum();
        if count == 0 {
            continue;
        }
        let (first, last) = (topics[0], topics[topics.len() - 1]);
        let span = group.layout.slots(first).start..group.layout.slots(last).end;
        if hubs.len() == 1 && count == span.end - span.start {
            // A whole run of slots is free, as in a fresh group, and needs no listing.
            dealer.deal_in_turn(&placement.takers[hubs.start], |index| {
                span.start + index as u32
            });
            continue;
        }
        free.clear();
        free.reserve(count as usize);
        for &topic in topics {
            dealer
                .kept
                .set
                .append_missing(group.layout.slots(topic), &mut free);
        }
        if hubs.len() == 1 {
            dealer.deal(&free, &placement.takers[hubs.start]);
            continue;
        }
        let by_hub = by_hub(pools, placement, audience, hubs.clone(), &free);
        for (free, hub) in by_hub.iter().zip(hubs) {
            dealer.deal(free, &placement.takers[hub]);
        }
    }
    let mut slots = dealer.kept.slots.finish();
    for (&runs, member) in dealer.runs.iter().zip(0..) {
        if runs > 1 {
            // The stable sort finds the runs and merges them.
            slots[member].sort();
        }
    }
    slots
}

/// Adds up each of some lists.
fn totals(portions: &Lists<Portion>, lists: Range<u32>) -> impl Iterator<Item = u32> {
    lists.map(|list| portions[list].iter().map(|portion| portion.count).sum())
}

/// Sorts an audience's free slots by the hub that they go to. Where a pool has several hubs, each
/// takes evenly spaced slots of it, and so its part of every topic.
fn by_hub(
    pools: &Pools<'_>,
    placement: &Placement,
    audience: u32,
    hubs: Range<u32>,
    free: &[u32],
) -> Lists {
    let numbers = pools.of_audience(audience);
    let numbers = numbers.start as u32..numbers.end as u32;
    let mut by_pool = ListsFiller::new(totals(&placement.pool_flows, numbers.clone()).collect());
    by_pool.extend(
        free.iter()
            .map(|&slot| (pools.of_slot(slot) - numbers.start, slot)),
    );
    let mut by_pool = by_pool.finish();

    let mut by_hub = ListsFiller::new(totals(&placement.takers, hubs.clone()).collect());
    for pool in numbers.clone() {
        let mut rest = &mut by_pool[pool - numbers.start];
        for flow in &placement.pool_flows[pool] {
            rest = take_evenly(rest, by_hub.claim(flow.to - hubs.start, flow.count), pool);
        }
    }
    let mut by_hub = by_hub.finish();
    (0..by_hub.len()).for_each(|hub| by_hub[hub].sort());
    by_hub
}

/// Fills `taken` with evenly spaced `slots`, and returns the others.
fn take_evenly<'a>(slots: &'a mut [u32], taken: &mut [u32], seed: u32) -> &'a mut [u32] {
    if taken.len() == slots.len() {
        taken.copy_from_slice(slots);
        return &mut [];
    }
    let mut split = Proportions::new(taken.len() as u32, slots.len() as u32, seed);
    let mut left = 0;
    for index in 0..slots.len() {
        if split.next(1) == 0 {
            slots[left] = slots[index];
            left += 1;
        } else {
            taken[index - left] = slots[index];
        }
    }
    &mut slots[..left]
}

struct Dealer<'a> {
    group: &'a Group,
    kept: Kept,
    /// Each member's list has this many sorted runs: what it keeps, and one from each hub.
    runs: Vec<u32>,
    /// These are the takers of the hub at hand, with how many each has yet to take.
    takers: Vec<Portion>,
}

impl Dealer<'_> {
    /// Deals a hub's sorted slots. The takers have room for exactly that many.
    fn deal(&mut self, free: &[u32], takers: &[Portion]) {
        let (Some(&first), Some(&last)) = (free.first(), free.last()) else {
            return;
        };
        let one_topic = self.group.layout.topic_of(first) == self.group.layout.topic_of(last);
        if one_topic
            || takers
                .iter()
                .all(|taker| self.kept.counts[taker.to as usize] == 0)
        {
            self.deal_in_turn(takers, |index| free[index]);
        } else {
            self.deal_to_least(takers, free);
        }
    }

    fn start_hub(&mut self, takers: &[Portion]) {
        takers.clone_into(&mut self.takers);
        for taker in takers {
            self.runs[taker.to as usize] += 1;
        }
    }

    /// Where what the takers hold makes no difference, the rule is to go round them in turn.
    /// It writes as many rounds at once as all have room for, one taker after the other.
    fn deal_in_turn(&mut self, takers: &[Portion], free: impl Fn(usize) -> u32) {
        self.start_hub(takers);
        let mut dealt = 0;
        while let Some(rounds) = self.takers.iter().map(|taker| taker.count).min() {
            let circle = self.takers.len();
            for (taker, first) in self.takers.iter_mut().zip(dealt..) {
                for (slot, round) in self.kept.slots.claim(taker.to, rounds).iter_mut().zip(0..) {
                    *slot = free(first + round * circle);
                }
                taker.count -= rounds;
            }
            dealt += rounds as usize * circle;
            self.takers.retain(|taker| taker.count > 0);
        }
    }

    /// On a tie the taker with most room left goes first, and then the first in order.
    fn deal_to_least(&mut self, takers: &[Portion], free: &[u32]) {
        self.start_hub(takers);
        let mut queue = BinaryHeap::new();
        // A cursor marks where the topics dealt so far end among a taker's kept slots.
        let mut cursors = vec![0; self.takers.len()];
        for (topic, slots) in self.group.layout.runs(free) {
            let range = self.group.layout.slots(topic);
            let open = self
                .takers
                .iter()
                .zip(&mut cursors)
                .zip(0..)
                .filter(|((taker, _), _)| taker.count > 0);
            queue.clear();
            queue.extend(open.map(|((taker, cursor), index): (_, usize)| {
                let kept = &self.kept.slots.filled(taker.to)
                    [..self.kept.counts[taker.to as usize] as usize];
                (
                    Reverse(count_within(kept, cursor, &range)),
                    taker.count,
                    Reverse(index),
                )
            }));
            for &slot in slots {
                let mut first = queue
                    .peek_mut()
                    .expect("the takers have room for every slot");
                let (Reverse(held), room, Reverse(index)) = &mut *first;
                (*held, *room) = (*held + 1, *room - 1);
                let taker = &mut self.takers[*index];
                self.kept.slots.add(taker.to, slot);
                taker.count -= 1;
                if taker.count == 0 {
                    PeekMut::pop(first);
                }
            }
        }
    }
}

/// Counts the sorted `slots` in `range`, which lies at or after `cursor`, and moves past them.
fn count_within(slots: &[u32], cursor: &mut usize, range: &Range<u32>) -> u32 {
    if slots.get(*cursor).is_some_and(|&slot| slot < range.start) {
        *cursor += slots[*cursor..].partition_point(|&slot| slot < range.start);
    }
    let count = slots[*cursor..]
        .iter()
        .take_while(|&&slot| slot < range.end)
        .count();
    *cursor += count;
    count as u32
}
