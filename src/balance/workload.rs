//! What partitions are believed to weigh and members to handle, as a strategy's input.

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::model::{Assignment, Group, Holdings, Layout, MemberView, Topic, Weights};

/// The mean weight, and the usual capacity, in the whole numbers that a strategy gets.
const MEAN_WEIGHT: f64 = 1000.0;
const USUAL_CAPACITY: f64 = 100.0;

/// An idle partition weighs this share of the mean, so that idle ones do not pile up on a member.
const LEAST_SHARE: f64 = 0.02;

/// What stays the same when a static member restarts.
pub(super) fn identity(member: MemberView<'_>) -> &str {
    member.instance_id().unwrap_or(member.id())
}

/// The weight that the user gave a slot. A topic has weights for all its partitions or for none.
pub(super) fn given_weights(group: &Group) -> Vec<Option<f64>> {
    let topics = group.topics().flat_map(|topic| {
        let partitions = 0..topic.partition_count();
        let is_given = (partitions.clone()).any(|partition| topic.weight(partition).is_some());
        partitions.map(move |partition| is_given.then(|| topic.effective_weight(partition)))
    });
    topics.collect()
}

pub(super) fn has_given_capacities(group: &Group) -> bool {
    group.capacities.iter().any(|&capacity| capacity != 1)
}

pub(super) fn mean(values: impl Iterator<Item = f64>) -> Option<f64> {
    let (sum, count) = values.fold((0.0, 0.0), |(sum, count), value| (sum + value, count + 1.0));
    (sum > 0.0).then_some(sum / count)
}

/// The slot that each slot of one layout has in another.
pub(super) fn translate(from: &Layout, to: &Layout) -> Vec<Option<u32>> {
    let slots = (0..from.topic_count()).flat_map(|topic| {
        let found = to.find(from.name(topic));
        (0..from.size(topic) as i32).map(move |partition| to.slot(found?, partition))
    });
    slots.collect()
}

#[derive(Clone, Debug)]
pub(super) struct Workload {
    pub layout: Arc<Layout>,
    /// For each slot, the share of a usual member's time that it takes.
    pub loads: Vec<f64>,
    /// The speeds beside a usual member's, by [`identity`]. A member that is missing has 1.
    pub speeds: BTreeMap<Box<str>, f64>,
}

impl Workload {
    /// All partitions alike, and all members.
    pub fn even(group: &Group) -> Self {
        Self {
            layout: group.layout.clone(),
            loads: vec![1.0; group.layout.slot_count() as usize],
            speeds: BTreeMap::new(),
        }
    }

    pub fn speed(&self, member: MemberView<'_>) -> f64 {
        self.speeds.get(identity(member)).copied().unwrap_or(1.0)
    }

    /// The share of each member's time that its partitions take. `group` has this layout.
    pub fn shares(&self, group: &Group, owners: &Assignment) -> Vec<f64> {
        let holdings = Holdings::new(group, owners);
        let members = holdings.iter().zip(group.members());
        members
            .map(|(slots, member)| self.total(slots) / self.speed(member))
            .collect()
    }

    fn total(&self, slots: &[u32]) -> f64 {
        slots.iter().map(|&slot| self.loads[slot as usize]).sum()
    }

    /// A copy with a new load for each slot.
    pub fn changed(&self, change: impl Fn(usize, f64) -> f64) -> Self {
        let mut changed = self.clone();
        for (slot, load) in changed.loads.iter_mut().enumerate() {
            *load = change(slot, *load);
        }
        changed
    }

    /// The same for another group. A new partition gets the mean of its topic, or else of all.
    pub fn fitted_to(&self, group: &Group) -> Self {
        let slots = translate(&group.layout, &self.layout);
        let known = Vec::from_iter(slots.iter().map(|&slot| Some(self.loads[slot? as usize])));
        let overall = mean(known.iter().flatten().copied()).unwrap_or(1.0);
        let loads = (0..group.layout.topic_count()).flat_map(|topic| {
            let slots = group.layout.slots(topic);
            let known = &known[slots.start as usize..slots.end as usize];
            let usual = mean(known.iter().flatten().copied()).unwrap_or(overall);
            known
                .iter()
                .map(move |load| load.unwrap_or(usual).max(LEAST_SHARE * overall))
        });
        Self {
            layout: group.layout.clone(),
            loads: loads.collect(),
            speeds: self.speeds.clone(),
        }
    }

    /// Gives every topic the same mean. Rates tell a topic's partitions apart, but say nothing of
    /// how one topic's work compares with another's.
    pub fn level_topics(&mut self) {
        for topic in 0..self.layout.topic_count() {
            let slots = self.layout.slots(topic);
            let loads = &mut self.loads[slots.start as usize..slots.end as usize];
            let usual = mean(loads.iter().copied());
            loads
                .iter_mut()
                .for_each(|load| *load = usual.map_or(1.0, |usual| *load / usual));
        }
    }

    /// Takes what each member owns as equal work for its speed, so that a strategy undoes nothing.
    /// `group` has this layout.
    pub fn level_members(&mut self, group: &Group, owners: &Assignment) {
        let holdings = Holdings::new(group, owners);
        let counts = || holdings.iter().map(<[u32]>::len).filter(|&count| count > 0);
        let is_given = has_given_capacities(group);
        // An even deal has taken no account of capacities yet, so those must still apply.
        let is_dealt = counts().max() <= counts().min().map(|fewest| fewest + 1);
        if is_dealt && self.loads.iter().all(|&load| load == self.loads[0]) {
            return;
        }
        let size = |member: MemberView<'_>| match (is_given, is_dealt) {
            (true, true) => 1.0,
            (true, false) => f64::from(member.capacity()),
            (false, _) => self.speed(member),
        };
        let members = holdings.iter().zip(group.members());
        let shares =
            Vec::from_iter(members.map(|(slots, member)| self.total(slots) / size(member)));
        // Most partitions keep about the load that they had, and so compare with the free ones.
        let by_partition = holdings.iter().zip(&shares);
        let usual = mean(by_partition.flat_map(|(slots, &share)| slots.iter().map(move |_| share)));
        for (slots, share) in holdings.iter().zip(shares) {
            for &slot in slots {
                self.loads[slot as usize] *= usual.map_or(1.0, |usual| usual / share);
            }
        }
    }

    /// The group with these weights and capacities, wherever the user gave none.
    pub fn weigh(&self, group: &Group) -> Group {
        let (loads, given) = (self.fitted_to(group).loads, given_weights(group));
        let beside_given = loads
            .iter()
            .zip(&given)
            .filter_map(|(&load, given)| given.map(|_| load));
        let unit = match mean(given.iter().flatten().copied()).zip(mean(beside_given)) {
            Some((weight, load)) => weight / load,
            None => MEAN_WEIGHT / mean(loads.iter().copied()).unwrap_or(1.0),
        };
        let mut weighed = group.clone();
        weighed.weights = weights(group, &loads, &given, unit);
        let capacity = |member| (USUAL_CAPACITY * self.speed(member)).round().max(1.0) as u32;
        if !has_given_capacities(group) && !self.speeds.is_empty() {
            weighed.capacities = group.members().map(capacity).collect();
        }
        weighed
    }
}

/// Whole numbers for all slots. Given weights that are too small to stand beside estimated ones
/// are all multiplied by one power of ten, which keeps their ratios.
fn weights(group: &Group, loads: &[f64], given: &[Option<f64>], unit: f64) -> Weights {
    if given.iter().all(Option::is_some) {
        return group.weights.clone();
    }
    let usual = unit * mean(loads.iter().copied()).unwrap_or(1.0);
    let magnifier = 10_f64.powf((MEAN_WEIGHT / usual).log10().round().max(0.0));
    let topics = group.topics().zip(0..).map(|(view, topic)| {
        let weights = group.layout.slots(topic).map(|slot| {
            let weight = given[slot as usize].unwrap_or(loads[slot as usize] * unit);
            (weight * magnifier).round() as u64
        });
        Topic::new(view.name(), view.partition_count()).with_weights(weights)
    });
    let topics: Vec<Topic> = topics.collect();
    Weights::new(&Vec::from_iter(&topics), &group.layout)
}
