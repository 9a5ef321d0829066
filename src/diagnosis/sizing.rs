//! How many members some traffic needs. The diagnosis and the simulator's advice share this.
//!
//! A `limit` is the weight that a member of capacity 1 can carry.

use std::collections::BinaryHeap;
use std::iter;

use crate::{
    Assignment, Assignor, Error, Group, GroupState, Member, MemberView, Quality, Topic, TopicView,
    Weighted, limits,
};

/// A busiest member with this many times the load that it need have makes a group uneven.
pub const UNEVEN: f64 = 1.4;
/// Weights are kept to a thousandth, so a load this close to a limit counts as within it.
const ROUNDING: f64 = 1e-4;

pub fn exceeds(load: f64, limit: f64) -> bool {
    load > limit * (1.0 + ROUNDING)
}

/// Builds the group so that its weights are its rates, if it has any rates.
pub fn weighted_by_rates(state: &GroupState) -> Result<Group, Error> {
    if !state.topics().any(Topic::has_rates) {
        return state.group();
    }
    let unweighted = state.topics().map(|topic| {
        let unknown = (0..topic.partition_count()).map(|_| None);
        topic.clone().with_weights(unknown)
    });
    Group::new(unweighted, state.members())
}

/// The topics that have a subscriber, or all topics if the group has no members.
fn read_topics(group: &Group) -> impl Iterator<Item = TopicView<'_>> {
    let is_empty = group.members().len() == 0;
    group
        .topics()
        .filter(move |topic| is_empty || topic.subscribers().len() > 0)
}

fn weights(topic: TopicView<'_>) -> impl Iterator<Item = f64> {
    (0..topic.partition_count()).map(move |number| topic.effective_weight(number))
}

pub fn total_weight(group: &Group) -> f64 {
    read_topics(group).flat_map(weights).sum()
}

/// The partitions that even the largest of their subscribers cannot carry, each with its weight.
/// The heaviest comes first.
pub fn too_heavy(group: &Group, limit: f64) -> Vec<(&str, i32, f64)> {
    let mut heavy = Vec::new();
    for topic in read_topics(group).filter(|&it| weights(it).any(|weight| exceeds(weight, limit))) {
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

/// The members that are enough however a strategy deals the partitions, so long as it gives all
/// members about as many. It is `None` if members differ, or if no number is enough.
pub fn members_needed_by_count(group: &Group, limit: f64) -> Option<usize> {
    let [template] = &templates(group)[..] else {
        return None;
    };
    if group
        .members()
        .any(|member| member.capacity() != template.capacity())
    {
        return None;
    }
    let mut weights = Vec::from_iter(read_topics(group).flat_map(weights));
    weights.sort_by(|a, b| b.total_cmp(a));
    let mut load = 0.0;
    let fitting = weights.iter().take_while(|&weight| {
        load += weight;
        !exceeds(load, limit * f64::from(template.capacity()))
    });
    let each = Some(fitting.count()).filter(|&each| each > 0)?;
    Some(weights.len().div_ceil(each))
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
    // Doubling finds a number that is enough, and halving the gap finds the least.
    let (mut too_few, mut enough) = (templates.len() - 1, templates.len());
    while !is_enough(enough)? {
        if enough >= limits::MEMBERS {
            return None;
        }
        (too_few, enough) = (enough, (enough * 2).min(limits::MEMBERS));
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
