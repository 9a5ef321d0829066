//! Which partitions each member gives up, now that placement has said how many.
//!
//! A member gives first from topics where it is above its even share, and then from those that the
//! takers lack most: the ones with the smallest part of their partitions free so far.

use super::placement::Placement;
use super::pools::{Pools, Stake};
use crate::model::{Group, Holdings, ListsFiller, SlotSet};

/// The result so far.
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
        let places = slots.claim(member, count);
        if places.len() == owned.len() {
            places.copy_from_slice(owned);
            continue;
        }
        let chooser = chooser.get_or_insert_with(|| Chooser::new(group, pools, &set));
        chooser.choose(owned, stakes, &mut set);
        // Writing every slot, and moving on only after a kept one, saves a hard branch.
        let mut next = 0;
        for &slot in owned {
            let Some(place) = places.get_mut(next) else {
                break;
            };
            *place = slot;
            next += usize::from(set.contains(slot));
        }
    }
    Kept { slots, counts, set }
}

/// All of a topic, in the fixed-point units of [`Demand`].
const WHOLE: u32 = 1 << 30;

#[derive(Clone, Copy)]
struct Demand {
    audience: u32,
    first_slot: u32,
    even_share: u32,
    /// One partition as a part of the topic.
    step: u32,
    /// The part of the topic that is free, plus half a step so that large topics go first.
    free: u32,
}

struct Chooser<'a> {
    group: &'a Group,
    pools: &'a Pools<'a>,
    demands: Vec<Demand>,
    /// For each pool of the member at hand, where its next candidate goes.
    next: Vec<u32>,
    /// A rank in the upper half and the slot, inverted, in the lower. The least is given up first.
    candidates: Vec<u64>,
}

impl<'a> Chooser<'a> {
    fn new(group: &'a Group, pools: &'a Pools<'a>, owned: &SlotSet) -> Self {
        let demands = (0..group.layout.topic_count()).map(|topic| {
            let step = WHOLE / group.layout.size(topic);
            Demand {
                audience: group.audiences.of_topic[topic as usize],
                first_slot: group.layout.slots(topic).start,
                even_share: group.even_share(topic),
                step,
                free: owned.count_missing(group.layout.slots(topic)) * step + step / 2,
            }
        });
        Self {
            group,
            pools,
            demands: demands.collect(),
            next: vec![0; pools.all().len()],
            candidates: Vec::new(),
        }
    }

    /// Takes the slots that a member gives up out of `kept`.
    fn choose(&mut self, owned: &[u32], stakes: &[Stake], kept: &mut SlotSet) {
        self.rank(owned, stakes);
        let mut rest = &mut self.candidates[..];
        for stake in stakes {
            let candidates;
            (candidates, rest) = rest.split_at_mut(stake.owned as usize);
            let count = (stake.owned - stake.keep) as usize;
            if count > 0 && stake.keep > 0 {
                candidates.select_nth_unstable(count - 1);
            }
            for &candidate in &candidates[..count] {
                let slot = !(candidate as u32);
                kept.remove(slot);
                let demand = &mut self.demands[self.group.layout.topic_of(slot) as usize];
                demand.free += demand.step;
            }
        }
    }

    /// Lists the member's slots as candidates, stake by stake.
    fn rank(&mut self, owned: &[u32], stakes: &[Stake]) {
        self.candidates.resize(owned.len(), 0);
        let mut start = 0;
        for stake in stakes {
            self.next[stake.pool as usize] = start;
            start += stake.owned;
        }
        let (layout, pools) = (&*self.group.layout, self.pools);
        let (demands, next) = (&self.demands[..], &mut self.next[..]);
        let candidates = &mut self.candidates[..];
        let (mut last_topic, mut taken) = (u32::MAX, 0);
        // From the back, so that `taken` is how many of the topic would be given up before this one.
        // Where a topic ends is too irregular to branch on.
        for (index, &slot) in owned.iter().enumerate().rev() {
            let topic = layout.topic_of(slot);
            taken = (taken + 1) * u32::from(topic == last_topic);
            last_topic = topic;
            let demand = &demands[topic as usize];
            let share = demand.even_share as usize;
            let within_share =
                (index < share) | (owned[index.saturating_sub(share)] < demand.first_slot);
            let rank = u32::from(within_share) << 31 | (demand.free + taken * demand.step);
            let next = &mut next[pools.of_slot_or(slot, || demand.audience) as usize];
            candidates[*next as usize] = u64::from(rank) << 32 | u64::from(!slot);
            *next += 1;
        }
    }
}
