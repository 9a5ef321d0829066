//! This stage finds the partitions that are interchangeable, and who owns how many of them.
//!
//! A *pool* is the partitions that have one audience and one set of racks. Nothing that Sticky
//! optimizes tells two of them apart, except who owns them.

use std::ops::Range;

use super::tiers::Tiers;
use crate::model::{Group, Holdings, Lists, NONE};

pub(super) struct Pools<'a> {
    group: &'a Group,
    /// Each audience has a list of pools, and the pools are numbered end to end.
    pools: Lists<Pool>,
    /// This is empty if racks make no difference. Each audience is then the pool of its index.
    of_slot: Vec<u32>,
}

#[derive(Clone, Copy)]
pub(super) struct Pool {
    pub audience: u32,
    /// Whoever subscribes to this topic subscribes to the whole audience.
    topic: u32,
    pub rack_set: u32,
    /// The size is 0 if nobody subscribes.
    pub size: u32,
}

/// A stake is one member's partitions in one pool.
#[derive(Clone, Copy)]
pub(super) struct Stake {
    pub pool: u32,
    pub owned: u32,
    /// The member may keep this many: no more than its best load, and none outside its tier or
    /// its subscription. Placement lowers this to how many it does keep.
    pub keep: u32,
}

impl<'a> Pools<'a> {
    pub fn new(group: &'a Group) -> Self {
        let audiences = group.audiences.topics.len();
        let mut found = Self {
            group,
            pools: Lists::with_capacity(audiences as usize, audiences as usize),
            of_slot: Vec::new(),
        };
        if racks_matter(group) {
            found.split_by_racks();
            return found;
        }
        for audience in 0..audiences {
            found.pools.push([Pool {
                audience,
                topic: group.audiences.topics[audience][0],
                rack_set: 0,
                size: group.audience_partitions(audience),
            }]);
        }
        found
    }

    fn split_by_racks(&mut self) {
        let group = self.group;
        self.of_slot = vec![0; group.layout.slot_count() as usize];
        // Each set of racks has its pool in the audience at hand, and that pool's size so far.
        let mut of_set = vec![(0, 0); group.racks.sets.len() as usize];
        let mut seen = Vec::new();
        for (topics, audience) in group.audiences.topics.iter().zip(0..) {
            let first = self.all().len();
            for &topic in topics {
                let slots = group.layout.slots(topic);
                let slots = slots.start as usize..slots.end as usize;
                let (sets, of_set) = (&group.racks.set_of_slot[slots.clone()], &mut of_set[..]);
                for (of_slot, &rack_set) in self.of_slot[slots].iter_mut().zip(sets) {
                    let (pool, size) = &mut of_set[rack_set as usize];
                    if *size == 0 {
                        *pool = (first + seen.len()) as u32;
                        seen.push(rack_set);
                    }
                    (*of_slot, *size) = (*pool, *size + 1);
                }
            }
            let subscribed = u32::from(group.audiences.sizes[audience as usize] > 0);
            self.pools.push(seen.drain(..).map(|rack_set| Pool {
                audience,
                topic: topics[0],
                rack_set,
                size: std::mem::take(&mut of_set[rack_set as usize].1) * subscribed,
            }));
        }
    }

    pub fn use_racks(&self) -> bool {
        !self.of_slot.is_empty()
    }

    pub fn all(&self) -> &[Pool] {
        self.pools.items()
    }

    pub fn of_audience(&self, audience: u32) -> Range<usize> {
        self.pools.range(audience)
    }

    /// Finds the pool of each of `slots`. In a large group these reads miss the cache. In a loop of
    /// their own they overlap, where a loop that also counted or sorted would wait for each.
    #[inline(never)]
    pub fn of_slots<'s>(&self, slots: &[u32], buffer: &'s mut Vec<u32>) -> &'s [u32] {
        buffer.resize(slots.len(), 0);
        let pairs = buffer.iter_mut().zip(slots);
        if self.use_racks() {
            pairs.for_each(|(pool, &slot)| *pool = self.of_slot[slot as usize]);
        } else {
            let (layout, audiences) = (&*self.group.layout, &self.group.audiences.of_topic[..]);
            pairs.for_each(|(pool, &slot)| *pool = audiences[layout.topic_of(slot) as usize]);
        }
        buffer
    }

    /// Lists the pool of each slot. Racks must make a difference.
    pub fn of_each_slot(&self) -> &[u32] {
        &self.of_slot
    }

    /// Lists each member's stakes.
    pub fn stakes(&self, holdings: &Holdings<'_>, tiers: &Tiers) -> Lists<Stake> {
        let (subscriptions, audiences) = (&self.group.subscriptions, &self.group.audiences);
        let mut stakes = Lists::with_capacity(self.group.ids.len(), self.group.ids.len());
        let mut counts = Counts::new(self.all().len());
        let mut subscribed_by = vec![NONE; audiences.of_topic.len()];
        let (mut marked, mut buffer) = (NONE, Vec::new());
        for (owned, &subscription) in holdings.iter().zip(&subscriptions.of_member) {
            if owned.is_empty() {
                stakes.close();
                continue;
            }
            if std::mem::replace(&mut marked, subscription) != subscription {
                for &topic in &subscriptions.topics[subscription] {
                    subscribed_by[topic as usize] = subscription;
                }
            }
            if self.all().len() > 1 {
                let pools = self.of_slots(owned, &mut buffer);
                pools.iter().for_each(|&pool| counts.add(pool, 1));
            } else {
                counts.add(0, owned.len() as u32);
            }
            let tier = tiers.of_subscription(subscription);
            let most = tiers.tiers[tier as usize].high();
            let (pools, subscribed_by) = (self.all(), &subscribed_by[..]);
            stakes.push(counts.drain().map(move |(pool, owned)| {
                let Pool {
                    audience, topic, ..
                } = pools[pool as usize];
                let allowed = subscribed_by[topic as usize] == subscription
                    && tiers.of_audience(audience) == tier;
                let keep = if allowed { owned.min(most) } else { 0 };
                Stake { pool, owned, keep }
            }));
        }
        stakes
    }
}

/// Says whether some partition is local to one member and not to another.
fn racks_matter(group: &Group) -> bool {
    let racks = &group.racks;
    if racks.set_of_slot.is_empty() {
        return false;
    }
    let mut members_in = vec![0; racks.names.len()];
    for &rack in racks.of_member.iter().filter(|&&rack| rack != NONE) {
        members_in[rack as usize] += 1;
    }
    let local_members = |set: &[u32]| set.iter().map(|&rack| members_in[rack as usize]).sum();
    racks
        .sets
        .iter()
        .map(local_members)
        .any(|local: u32| 0 < local && local < group.member_count())
}

/// This keeps a count for each pool, and spends no time on the pools that stay at zero.
struct Counts {
    counts: Vec<u32>,
    /// The first `distinct` entries are the pools with a count. `add` writes one entry past them.
    seen: Vec<u32>,
    distinct: usize,
}

impl Counts {
    fn new(pools: usize) -> Self {
        Self {
            counts: vec![0; pools],
            seen: vec![0; pools + 1],
            distinct: 0,
        }
    }

    #[inline]
    fn add(&mut self, pool: u32, count: u32) {
        // Whether a pool is new is too irregular to branch on.
        self.seen[self.distinct] = pool;
        self.distinct += usize::from(self.counts[pool as usize] == 0);
        self.counts[pool as usize] += count;
    }

    fn drain(&mut self) -> impl Iterator<Item = (u32, u32)> {
        let seen = &self.seen[..std::mem::take(&mut self.distinct)];
        let counts = &mut self.counts[..];
        (seen.iter()).map(move |&pool| (pool, std::mem::take(&mut counts[pool as usize])))
    }
}
