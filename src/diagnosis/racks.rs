//! How much is read across racks, now and under this library's sticky.

use std::collections::BTreeSet;

use serde::Serialize;

use super::case::Case;
use super::finding::{Finding, FindingKind};
use crate::{Assignment, Assignor, Group, Member, Sticky, Topic};

/// The shares, from 0 to 1, that are read from another rack than the member's. A partition counts
/// only if its rack and its member's are known.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct CrossRack {
    partitions: f64,
    traffic: Option<f64>,
}

impl CrossRack {
    /// The share of the partitions.
    pub fn partitions(&self) -> f64 {
        self.partitions
    }

    /// The share of the records, if the group has rates or weights.
    pub fn traffic(&self) -> Option<f64> {
        self.traffic
    }

    fn of(group: &Group, assignment: &Assignment) -> Option<Self> {
        let (mut known, mut across) = ([0.0; 2], [0.0; 2]);
        for member in group.members() {
            let Some(rack) = member.rack() else { continue };
            for (topic, number) in assignment.member(member.id()).into_iter().flatten() {
                let Some(topic) = group.topic(topic) else {
                    continue;
                };
                let add = |[count, weight]: [f64; 2]| {
                    [count + 1.0, weight + topic.effective_weight(number)]
                };
                if topic.racks(number).next().is_some() {
                    known = add(known);
                    if topic.racks(number).all(|other| other != rack) {
                        across = add(across);
                    }
                }
            }
        }
        let has_weights = group
            .topics()
            .map(Topic::from)
            .any(|topic| topic.has_rates() || topic.has_weights());
        (known[0] > 0.0).then(|| Self {
            partitions: across[0] / known[0],
            traffic: (has_weights && known[1] > 0.0).then(|| across[1] / known[1]),
        })
    }
}

/// What is read across racks if consumers fetch in one way: from leaders, or from the nearest
/// replica.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct RackReads {
    now: CrossRack,
    sticky: CrossRack,
}

impl RackReads {
    /// With what the members own now.
    pub fn now(&self) -> CrossRack {
        self.now
    }

    /// Under [`Sticky`], given the racks from which each partition can be read in that way.
    pub fn sticky(&self) -> CrossRack {
        self.sticky
    }

    pub(super) fn from_nearest_replica(case: &Case<'_>) -> Option<Self> {
        Self::of(&case.group, &case.analysis.owned)
    }

    /// A partition whose replicas are all in one rack has its leader there.
    pub(super) fn from_leaders(case: &Case<'_>) -> Option<Self> {
        case.group.members().find_map(|member| member.rack())?;
        let topics = case.group.topics().map(|topic| {
            let racks = (0..topic.partition_count()).map(|number| {
                let only = topic
                    .racks(number)
                    .next()
                    .filter(|_| topic.racks(number).count() == 1);
                case.state.leader_rack(topic.name(), number).or(only)
            });
            Topic::from(topic).with_racks(racks)
        });
        Self::of(
            &Group::new(topics, case.state.members()).ok()?,
            &case.analysis.owned,
        )
    }

    fn of(group: &Group, owned: &Assignment) -> Option<Self> {
        Some(Self {
            now: CrossRack::of(group, owned)?,
            sticky: CrossRack::of(group, &Sticky::new().assign(group, owned).ok()?)?,
        })
    }
}

pub(super) fn cross_rack(ways: [Option<RackReads>; 2]) -> Option<Finding> {
    let is_crossed = ways
        .iter()
        .flatten()
        .any(|reads| reads.now.partitions > 0.0);
    is_crossed.then(|| Finding::note(FindingKind::CrossRack))
}

pub(super) fn unknown_rack(case: &Case<'_>) -> Option<Finding> {
    let state = case.state;
    let mut brokers = BTreeSet::from_iter(state.broker_racks());
    for topic in state.topics() {
        for number in 0..topic.partition_count() {
            brokers.extend(
                topic
                    .racks(number)
                    .chain(state.leader_rack(topic.name(), number)),
            );
        }
    }
    let is_astray = |member: &&Member| member.rack().is_some_and(|rack| !brokers.contains(rack));
    let mut found = Finding::note(FindingKind::UnknownRack);
    found.members = state
        .members()
        .filter(is_astray)
        .map(|member| member.id().to_owned())
        .collect();
    (!found.members.is_empty() && !brokers.is_empty()).then_some(found)
}
