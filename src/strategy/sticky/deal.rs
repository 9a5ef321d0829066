//! Which free partitions each member takes, now that placement has said how many from each hub.
//!
//! A partition goes to the taker that holds least of its topic. This spreads topics well, but it is
//! a rule of thumb: unlike the stages before it, it proves nothing.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::collections::binary_heap::PeekMut;
use std::ops::Range;

use super::placement::{Placement, Portion};
use super::pools::Pools;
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
        kept,
        takers: Vec::new(),
    };
    let mut free = Vec::new();
    for (topics, audience) in group.audiences.topics.iter().zip(0..) {
        let hubs = routes.hubs(audience);
        let intake = |hub| {
            placement.takers[hub]
                .iter()
                .map(|taker| taker.count)
                .sum::<u32>()
        };
        let count = hubs.clone().map(intake).sum::<u32>();
        if count == 0 {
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
        let mut by_hub = ListsFiller::new(hubs.clone().map(intake).collect());
        let mut switch = Switch::new(
            &placement.pool_flows,
            pools.of_audience(audience),
            free.len(),
        );
        free.iter()
            .for_each(|&slot| by_hub.add(switch.next_hub(pools.of_slot(slot)) - hubs.start, slot));
        for (free, hub) in by_hub.finish().iter().zip(hubs) {
            dealer.deal(free, &placement.takers[hub]);
        }
    }
    let mut slots = dealer.kept.slots.finish();
    for (&kept, member) in dealer.kept.counts.iter().zip(0..) {
        if (kept as usize) < slots[member].len() {
            // The list is a few sorted runs, which the stable sort merges.
            slots[member].sort();
        }
    }
    slots
}

/// Sends the free partitions of an audience's pools to their hubs. Where a pool has several it
/// alternates between them, so that each gets its part of every topic.
///
/// The turns are worked out beforehand, pool by pool. In slot order the pools come at random, and
/// choosing a hub there would be a hard branch for every partition.
struct Switch {
    first_pool: u32,
    /// The hubs that each pool's partitions go to, end to end.
    turns: Vec<u32>,
    /// Where each pool's next turn is.
    next: Vec<u32>,
}

impl Switch {
    /// All of a hub's turns fall due before this time, and a further one would come after it.
    const END: u64 = 1 << 60;

    fn new(flows: &Lists<Portion>, pools: Range<usize>, partitions: usize) -> Self {
        let mut turns = Vec::with_capacity(partitions);
        let mut next = Vec::with_capacity(pools.len());
        let mut clocks = Vec::new();
        for pool in pools.clone() {
            next.push(turns.len() as u32);
            let flows = &flows[pool as u32];
            if let [only] = flows {
                turns.resize(turns.len() + only.count as usize, only.to);
                continue;
            }
            clocks.clear();
            clocks.extend(flows.iter().map(|flow| {
                let interval = Self::END / u64::from(flow.count);
                (interval / 2, interval, flow.to)
            }));
            let count: u32 = flows.iter().map(|flow| flow.count).sum();
            turns.extend((0..count).map(|_| {
                let earliest = clocks.iter_mut().min_by_key(|&&mut (due, ..)| due);
                let (due, interval, hub) = earliest.expect("a turn is of some flow");
                *due += *interval;
                *hub
            }));
        }
        Self {
            first_pool: pools.start as u32,
            turns,
            next,
        }
    }

    #[inline]
    fn next_hub(&mut self, pool: u32) -> u32 {
        let next = &mut self.next[(pool - self.first_pool) as usize];
        *next += 1;
        self.turns[*next as usize - 1]
    }
}

struct Dealer<'a> {
    group: &'a Group,
    kept: Kept,
    /// The takers of the hub at hand, with their room.
    takers: Vec<Portion>,
}

impl Dealer<'_> {
    /// Deals a hub's sorted slots. The takers have room for exactly that many.
    fn deal(&mut self, free: &[u32], takers: &[Portion]) {
        let (Some(&first), Some(&last)) = (free.first(), free.last()) else {
            return;
        };
        takers.clone_into(&mut self.takers);
        let one_topic = self.group.layout.topic_of(first) == self.group.layout.topic_of(last);
        if one_topic
            || takers
                .iter()
                .all(|taker| self.kept.counts[taker.to as usize] == 0)
        {
            self.deal_in_turn(free);
        } else {
            self.deal_to_least(free);
        }
    }

    /// Where what the takers hold makes no difference, the rule is to go round them in turn.
    /// It writes as many rounds at once as all have room for, one taker after the other.
    fn deal_in_turn(&mut self, mut free: &[u32]) {
        while let Some(rounds) = self.takers.iter().map(|taker| taker.count).min() {
            let circle = self.takers.len();
            for (taker, seat) in self.takers.iter_mut().zip(0..) {
                for (place, round) in self.kept.slots.claim(taker.to, rounds).iter_mut().zip(0..) {
                    *place = free[seat + round * circle];
                }
                taker.count -= rounds;
            }
            free = &free[rounds as usize * circle..];
            self.takers.retain(|taker| taker.count > 0);
        }
    }

    /// On a tie the taker with most room left goes first, and then the first in order.
    fn deal_to_least(&mut self, free: &[u32]) {
        let mut queue = BinaryHeap::new();
        // How far into each taker's kept slots the topics so far have come.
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
            queue.extend(open.map(|((taker, cursor), seat): (_, usize)| {
                let kept = &self.kept.slots.filled(taker.to)
                    [..self.kept.counts[taker.to as usize] as usize];
                (
                    Reverse(count_within(kept, cursor, &range)),
                    taker.count,
                    Reverse(seat),
                )
            }));
            for &slot in slots {
                let mut first = queue
                    .peek_mut()
                    .expect("the takers have room for every slot");
                let (Reverse(held), room, Reverse(seat)) = &mut *first;
                (*held, *room) = (*held + 1, *room - 1);
                let taker = &mut self.takers[*seat];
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
