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
use super::proportions::head_start;
use super::release::Kept;
use crate::model::{Group, Lists, ListsFiller};

pub(super) fn deal(group: &Group, pools: &Pools<'_>, placement: &Placement, kept: Kept) -> Lists {
    let mut dealer = Dealer {
        group,
        runs: kept.counts.iter().map(|&kept| (kept.min(1), 0)).collect(),
        kept,
        takers: Vec::new(),
    };
    let mut free = Vec::new();
    for (topics, audience) in group.audiences.topics.iter().zip(0..) {
        let hubs = placement.hubs.of(audience);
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
    for (&(runs, last), member) in dealer.runs.iter().zip(0..) {
        let slots = &mut slots[member];
        match runs {
            0 | 1 => {}
            2 => merge(slots, slots.len() - last as usize, &mut free),
            // The stable sort finds the runs and merges them.
            _ => slots.sort(),
        }
    }
    slots
}

/// Adds up each of some lists.
fn totals(portions: &Lists<Portion>, lists: Range<u32>) -> impl Iterator<Item = u32> {
    lists.map(|list| portions[list].iter().map(|portion| portion.count).sum())
}

/// Sorts an audience's free slots by the hub that they go to. Where a pool has several hubs, each
/// takes evenly spaced slots of those that the earlier ones leave, and so its part of every topic.
fn by_hub(
    pools: &Pools<'_>,
    placement: &Placement,
    audience: u32,
    hubs: Range<u32>,
    free: &[u32],
) -> Lists {
    let numbers = pools.of_audience(audience);
    let mut sieves = vec![Sieve::default(); numbers.len()];
    for (mut index, pool) in numbers.clone().enumerate() {
        let flows = &placement.pool_flows[pool as u32];
        let mut left = flows.iter().map(|flow| flow.count).sum();
        for flow in flows {
            sieves[index] = Sieve {
                hub: flow.to - hubs.start,
                takes: flow.count,
                leaves: left - flow.count,
                credit: head_start(left, pool as u32),
                next: sieves.len(),
            };
            left -= flow.count;
            if left > 0 {
                index = sieves.len();
                sieves.push(Sieve::default());
            }
        }
    }
    let mut by_hub = ListsFiller::new(totals(&placement.takers, hubs).collect());
    let (of_slot, sieves) = (pools.of_each_slot(), &mut sieves[..]);
    for &slot in free {
        let mut sieve = &mut sieves[of_slot[slot as usize] as usize - numbers.start];
        // A pool's last sieve leaves nothing.
        while sieve.credit < sieve.leaves {
            sieve.credit += sieve.takes;
            let next = sieve.next;
            sieve = &mut sieves[next];
        }
        sieve.credit -= sieve.leaves;
        by_hub.add(sieve.hub, slot);
    }
    by_hub.finish()
}

/// A sieve takes some of a pool's slots for one hub, and leaves the others to the `next` sieve.
#[derive(Clone, Default)]
struct Sieve {
    hub: u32,
    takes: u32,
    leaves: u32,
    /// Leaving a slot earns `takes` and taking one costs `leaves`, which spaces them evenly.
    credit: u32,
    next: usize,
}

/// Sorts a list whose slots are sorted before `middle`, and from there on.
fn merge(slots: &mut [u32], mut middle: usize, buffer: &mut Vec<u32>) {
    slots[middle..].clone_into(buffer);
    for (waiting, &slot) in buffer.iter().enumerate().rev() {
        while middle > 0 && slots[middle - 1] > slot {
            slots[middle + waiting] = slots[middle - 1];
            middle -= 1;
        }
        if middle == 0 {
            return slots[..=waiting].copy_from_slice(&buffer[..=waiting]);
        }
        slots[middle + waiting] = slot;
    }
}

struct Dealer<'a> {
    group: &'a Group,
    kept: Kept,
    /// Each member's list has this many sorted runs: what it keeps, and one from each hub. The
    /// second number is the length of the last.
    runs: Vec<(u32, u32)>,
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
            let runs = &mut self.runs[taker.to as usize];
            *runs = (runs.0 + 1, taker.count);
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
                taker.count -= rounds;
                if rounds == 1 {
                    self.kept.slots.add(taker.to, free(first));
                    continue;
                }
                for (slot, round) in self
                    .kept
                    .slots
                    .next_items(taker.to, rounds)
                    .iter_mut()
                    .zip(0..)
                {
                    *slot = free(first + round * circle);
                }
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
