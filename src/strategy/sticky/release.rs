//! This stage picks the partitions that each member gives up. Placement has said how many.
//!
//! A member gives first from topics where it is above its even share, and then from those that the
//! takers lack most: the ones with the smallest part free so far, less the part that it would keep.

use super::placement::Placement;
use super::pools::{Pools, Stake};
use crate::model::{Group, Holdings, Layout, ListsFiller, SlotSet};

/// This is the result before the free partitions are dealt.
pub(super) struct Kept {
    /// Each member's list starts with the slots that it keeps, sorted, and has room for the rest.
    pub slots: ListsFiller,
    pub counts: Vec<u32>,
    pub set: SlotSet,
}

pub(super) fn release(
    group: &Group,
    holdings: &Holdings<'_>,
    pools: &Pools<'_>,
    placement: &Placement,
) -> Kept {
    let mut set = SlotSet::new(group.layout.slot_count());
    holdings.iter().for_each(|owned| set.extend(owned));
    let mut slots = ListsFiller::new(placement.loads.clone());
    let mut counts = Vec::with_capacity(group.ids.len());
    let mut chooser = None;
    for ((owned, stakes), member) in holdings.iter().zip(placement.stakes.iter()).zip(0..) {
        let count = stakes.iter().map(|stake| stake.keep).sum();
        counts.push(count);
        let mut unfilled = slots.next_items(member, count);
        let mut next = 0;
        if unfilled.len() < owned.len() {
            let chooser = chooser.get_or_insert_with(|| Chooser::new(group, pools, &set));
            for &index in chooser.choose(owned, stakes) {
                set.remove(owned[index]);
                let kept;
                (kept, unfilled) = unfilled.split_at_mut(index - next);
                kept.copy_from_slice(&owned[next..index]);
                next = index + 1;
            }
        }
        unfilled.copy_from_slice(&owned[next..]);
    }
    Kept { slots, counts, set }
}

/// A whole topic is this much in the fixed-point units of [`Supply`].
const WHOLE: u32 = 1 << 29;

#[derive(Clone, Copy)]
struct Supply {
    even_share: u32,
    /// One partition is this part of the topic.
    step: u32,
    /// This part of the topic is free. Half a step is added so that large topics go first.
    free: u32,
}

impl Supply {
    /// Ranks the slot at `index` in a member's list, which follows `earlier` slots of this topic.
    #[inline]
    fn candidate(&self, index: usize, earlier: u32) -> u64 {
        let within_share = earlier < self.even_share;
        let free_less_kept = WHOLE + self.free - earlier * self.step;
        let rank = u32::from(within_share) << 31 | free_less_kept;
        u64::from(rank) << 32 | u64::from(!(index as u32))
    }
}

struct Chooser<'a> {
    group: &'a Group,
    pools: &'a Pools<'a>,
    supplies: Vec<Supply>,
    /// Each pool of the member at hand puts its next candidate at this index.
    next: Vec<u32>,
    /// A candidate has its rank in the upper half, and its inverted index among the member's slots
    /// in the lower. The least is given up first.
    candidates: Vec<u64>,
    /// These are the candidates before they are sorted by stake.
    unsorted: Vec<u64>,
    chosen: Vec<usize>,
    buffer: Vec<u32>,
}

impl<'a> Chooser<'a> {
    fn new(group: &'a Group, pools: &'a Pools<'a>, owned: &SlotSet) -> Self {
        let supplies = (0..group.layout.topic_count()).map(|topic| {
            let step = WHOLE / group.layout.size(topic);
            Supply {
                even_share: group.even_share(topic),
                step,
                free: owned.count_missing(group.layout.slots(topic)) * step + step / 2,
            }
        });
        Self {
            group,
            pools,
            supplies: supplies.collect(),
            next: vec![0; pools.all().len()],
            candidates: Vec::new(),
            unsorted: Vec::new(),
            chosen: Vec::new(),
            buffer: Vec::new(),
        }
    }

    /// Returns the indices in `owned` of the slots that a member gives up, in rising order.
    fn choose(&mut self, owned: &[u32], stakes: &[Stake]) -> &[usize] {
        self.chosen.clear();
        match stakes {
            // This is the usual case.
            [stake] if stake.owned - stake.keep == 1 => {
                let least = least(&self.group.layout, &self.supplies, owned);
                self.chosen.push(index_of(least));
            }
            _ => self.choose_by_stake(owned, stakes),
        }
        for &index in &self.chosen {
            let supply = &mut self.supplies[self.group.layout.topic_of(owned[index]) as usize];
            supply.free += supply.step;
        }
        &self.chosen
    }

    fn choose_by_stake(&mut self, owned: &[u32], stakes: &[Stake]) {
        self.list_candidates(owned, stakes);
        let mut rest = &mut self.candidates[..];
        for stake in stakes {
            let candidates;
            (candidates, rest) = rest.split_at_mut(stake.owned as usize);
            let count = (stake.owned - stake.keep) as usize;
            if count == 1 {
                candidates[0] = candidates.iter().copied().fold(u64::MAX, u64::min);
            } else if count > 0 && stake.keep > 0 {
                candidates.select_nth_unstable(count - 1);
            }
            let given_up = candidates[..count].iter().copied();
            self.chosen.extend(given_up.map(index_of));
        }
        self.chosen.sort_unstable();
    }

    /// Lists the member's slots as candidates, stake by stake.
    fn list_candidates(&mut self, owned: &[u32], stakes: &[Stake]) {
        self.candidates.resize(owned.len(), 0);
        let (layout, supplies) = (&*self.group.layout, &self.supplies[..]);
        if stakes.len() == 1 {
            return rank(layout, supplies, owned, &mut self.candidates);
        }
        self.unsorted.resize(owned.len(), 0);
        rank(layout, supplies, owned, &mut self.unsorted);
        let (next, candidates) = (&mut self.next[..], &mut self.candidates[..]);
        let mut start = 0;
        for stake in stakes {
            next[stake.pool as usize] = start;
            start += stake.owned;
        }
        let pools = self.pools.of_slots(owned, &mut self.buffer);
        for (&candidate, &pool) in self.unsorted.iter().zip(pools) {
            let next = &mut next[pool as usize];
            candidates[*next as usize] = candidate;
            *next += 1;
        }
    }
}

/// Writes a member's candidates. As a function of its own, the loop has all that it needs in
/// registers.
#[inline(never)]
fn rank(layout: &Layout, supplies: &[Supply], owned: &[u32], candidates: &mut [u64]) {
    let (mut last_topic, mut earlier) = (u32::MAX, 0);
    for (index, (entry, &slot)) in candidates.iter_mut().zip(owned).enumerate() {
        let topic = layout.topic_of(slot);
        // Where a topic ends is too irregular to branch on.
        earlier = (earlier + 1) * u32::from(topic == last_topic);
        last_topic = topic;
        *entry = supplies[topic as usize].candidate(index, earlier);
    }
}

/// Returns the least of a member's candidates, which is the last slot of one of its topics.
#[inline(never)]
fn least(layout: &Layout, supplies: &[Supply], owned: &[u32]) -> u64 {
    let (mut least, mut end) = (u64::MAX, 0);
    for (topic, run) in layout.runs(owned) {
        end += run.len();
        least = least.min(supplies[topic as usize].candidate(end - 1, run.len() as u32 - 1));
    }
    least
}

/// Returns a candidate's index among the member's slots.
fn index_of(candidate: u64) -> usize {
    !(candidate as u32) as usize
}
