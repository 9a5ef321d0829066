//! How many members some traffic needs.
//!
//! A `limit` is the weight that a member of capacity 1 can carry.

use std::collections::BinaryHeap;
use std::iter;

use crate::{
    Assignment, Assignor, Claim, Diff, Group, Member, MemberView, Quality, Sticky, Topic,
    TopicView, Weighted, limits,
};

/// Weights are kept to a thousandth, so a load this close to a limit counts as within it.
const ROUNDING: f64 = 1e-4;

pub fn exceeds(load: f64, limit: f64) -> bool {
    load > limit * (1.0 + ROUNDING)
}

/// What a group's own members would get under some strategy.
pub struct Spread {
    pub peak: f64,
    pub moved: usize,
}

impl Spread {
    /// The most even spread that the library finds, starting from what the members own.
    pub fn best(group: &Group, owned: &Assignment) -> Option<Self> {
        match group.is_weighted() {
            true => Self::under(&Weighted::new(), group, owned),
            false => Self::under(&Sticky::new(), group, owned),
        }
    }

    /// The same, if it is within the limit. `owned` may be that of a much larger group.
    pub fn best_within(group: &Group, owned: &Assignment, limit: f64) -> Option<Self> {
        let capacity: f64 = group
            .members()
            .map(|member| f64::from(member.capacity()))
            .sum();
        if capacity > 0.0 && exceeds(total_weight(group), limit * capacity) {
            return None;
        }
        let shares = group
            .members()
            .filter_map(|member| owned.member(member.id()));
        let claims = shares.map(|share| (share.id(), Claim::new(share.to_partitions(), 0)));
        let best = Self::best(group, &Assignment::from_claims(group, claims).ok()?)?;
        (!exceeds(best.peak, limit)).then_some(best)
    }

    pub fn under(assignor: &dyn Assignor, group: &Group, owned: &Assignment) -> Option<Self> {
        let result = assignor.assign(group, owned).ok()?;
        Some(Self {
            peak: Quality::of(group, &result).peak(),
            moved: Diff::new(owned, &result).moved(),
        })
    }
}

/// The topics that have a subscriber, or all topics if the group has no members.
fn read_topics(group: &Group) -> impl Iterator<Item = TopicView<'_>> {
    let is_empty = group.members().len() == 0;
    group
        .topics()
        .filter(move |topic| is_empty || topic.subscribers().len() > 0)
}

pub fn weights(topic: TopicView<'_>) -> impl Iterator<Item = f64> {
    (0..topic.partition_count()).map(move |number| topic.effective_weight(number))
}

pub fn total_weight(group: &Group) -> f64 {
    read_topics(group).flat_map(weights).sum()
}

/// The partitions that even the largest of their subscribers cannot carry, each with its weight.
/// The heaviest comes first.
pub fn too_heavy(group: &Group, limit: f64) -> Vec<(&str, i32, f64)> {
    let mut heavy = Vec::new();
    for topic in
        read_topics(group).filter(|&topic| weights(topic).any(|weight| exceeds(weight, limit)))
    {
        let largest = topic
            .subscribers()
            .map(MemberView::capacity)
            .fold(1, u32::max);
        let partitions = (0..).zip(weights(topic));
        let partitions =
            partitions.filter(|&(_, weight)| exceeds(weight, limit * f64::from(largest)));
        heavy.extend(partitions.map(|(number, weight)| (topic.name(), number, weight)));
    }
    heavy.sort_by(|a, b| b.2.total_cmp(&a.2));
    heavy
}

/// The weight of a typical partition of a topic.
pub fn median_weight(group: &Group, topic: &str) -> f64 {
    let mut weights = Vec::from_iter(group.topic(topic).into_iter().flat_map(weights));
    weights.sort_by(f64::total_cmp);
    weights
        .get(weights.len().saturating_sub(1) / 2)
        .copied()
        .unwrap_or(0.0)
}

/// The most that one of several like members can get from a strategy that only counts partitions.
pub struct WorstCase {
    /// The sums of the heaviest 1, 2, 3 and so on partitions: of all topics, and of each.
    all: Vec<f64>,
    topics: Vec<Vec<f64>>,
}

impl WorstCase {
    /// There is none if the members differ in their subscriptions or capacities.
    pub fn of(group: &Group) -> Option<Self> {
        let [template] = &templates(group)[..] else {
            return None;
        };
        let sums = |mut weights: Vec<f64>| {
            weights.sort_by(|a, b| b.total_cmp(a));
            let add = |sum: &mut f64, weight: f64| {
                *sum += weight / f64::from(template.capacity());
                Some(*sum)
            };
            Vec::from_iter(weights.into_iter().scan(0.0, add))
        };
        let topics = read_topics(group).filter(|topic| topic.partition_count() > 0);
        let mut members = group.members();
        members
            .all(|member| member.capacity() == template.capacity())
            .then(|| Self {
                all: sums(read_topics(group).flat_map(weights).collect()),
                topics: topics.map(|topic| sums(weights(topic).collect())).collect(),
            })
    }

    /// The most load, if counts are evened out over all topics or, as range does, within each.
    pub fn peak(&self, members: usize, is_by_topic: bool) -> f64 {
        let share = |sums: &Vec<f64>| {
            sums.get(sums.len().div_ceil(members.max(1)).wrapping_sub(1))
                .copied()
        };
        match is_by_topic {
            true => self.topics.iter().filter_map(share).sum(),
            false => share(&self.all).unwrap_or(0.0),
        }
    }

    /// The fewest members for which that is within the limit.
    pub fn members(&self, limit: f64, is_by_topic: bool) -> Option<usize> {
        let counts = Vec::from_iter(1..=self.all.len());
        let too_few =
            counts.partition_point(|&members| exceeds(self.peak(members, is_by_topic), limit));
        counts.get(too_few).copied()
    }
}

/// The fewest members over which [`Weighted`] spreads the partitions within the limit. It is `None`
/// if no number is enough, or none that a group may have.
pub fn members_needed(group: &Group, limit: f64) -> Option<usize> {
    if !too_heavy(group, limit).is_empty() {
        return None;
    }
    let topics = Vec::from_iter(read_topics(group).map(Topic::from));
    let templates = templates(group);
    let demands = demands(group, &templates);
    let is_enough = |count: usize| {
        let members = apportion(&demands).take(count).enumerate();
        let members = members.map(|(id, index)| templates[index].clone().with_id(id.to_string()));
        let trial = Group::new(&topics, members).ok()?;
        let result = Weighted::new()
            .assign(&trial, &Assignment::default())
            .ok()?;
        Some(!exceeds(Quality::of(&trial, &result).peak(), limit))
    };
    // Growing steps from a lower bound find a number that is enough, and halving finds the least.
    let largest = templates.iter().map(Member::capacity).fold(1, u32::max);
    let bound = total_weight(group) / (limit * (1.0 + ROUNDING) * f64::from(largest));
    let mut enough = (bound.ceil() as usize).max(templates.len());
    let (mut too_few, mut step) = (enough - 1, enough.div_ceil(16));
    while enough > limits::MEMBERS || !is_enough(enough)? {
        if enough >= limits::MEMBERS {
            return None;
        }
        (too_few, enough, step) = (enough, (enough + step).min(limits::MEMBERS), step * 2);
    }
    while enough - too_few > 1 {
        let middle = too_few.midpoint(enough);
        match is_enough(middle)? {
            true => enough = middle,
            false => too_few = middle,
        }
    }
    Some(enough)
}

/// One member for each distinct subscription, with the largest capacity among those that have it.
fn templates(group: &Group) -> Vec<Member> {
    let mut members = Vec::from_iter(group.subscriptions.of_member.iter().zip(group.members()));
    members.retain(|(_, member)| member.topics().len() > 0);
    members.sort_by_key(|&(subscription, member)| (subscription, u32::MAX - member.capacity()));
    members.dedup_by_key(|(subscription, _)| **subscription);
    let template = |(_, member): (_, MemberView<'_>)| {
        Member::new("", member.topics().map(TopicView::name)).with_capacity(member.capacity())
    };
    match members.is_empty() {
        true => vec![Member::new("", read_topics(group).map(TopicView::name))],
        false => members.into_iter().map(template).collect(),
    }
}

/// For each template, the weight for which it answers, over its capacity. A topic's weight is
/// shared equally between the templates that take it.
fn demands(group: &Group, templates: &[Member]) -> Vec<f64> {
    let mut takers = foldhash::HashMap::<&str, (f64, f64)>::default();
    for topic in read_topics(group) {
        takers.insert(topic.name(), (weights(topic).sum(), 0.0));
    }
    for name in templates.iter().flat_map(Member::topics) {
        takers.entry(name).or_default().1 += 1.0;
    }
    let demand = |template: &Member| {
        let shares = template
            .topics()
            .map(|name| takers[name].0 / takers[name].1);
        shares.sum::<f64>() / f64::from(template.capacity())
    };
    templates.iter().map(demand).collect()
}

/// Yields each index once, and then always the one with the most demand for each of its members.
fn apportion(demands: &[f64]) -> impl Iterator<Item = usize> {
    // The bits of floats that are not negative sort as the floats do.
    let entry = |index: usize, members: u32| {
        let pressure = demands[index].abs() / f64::from(members);
        (pressure.to_bits(), index, members)
    };
    let mut heap = BinaryHeap::from_iter((0..demands.len()).map(|index| entry(index, 1)));
    (0..demands.len()).chain(iter::from_fn(move || {
        let (_, index, members) = heap.pop()?;
        heap.push(entry(index, members + 1));
        Some(index)
    }))
}
