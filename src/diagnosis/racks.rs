//! How much is read across racks, now and under this library's sticky.

use std::collections::BTreeSet;

use serde::Serialize;

use super::case::{Case, MOST_NAMED};
use super::finding::{Finding, FindingKind};
use crate::words::{listed, paragraph, percent};
use crate::{Assignment, Assignor, Group, GroupProtocol, Sticky, Topic};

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
            .any(|it| it.has_rates() || it.has_weights());
        (known[0] > 0.0).then(|| Self {
            partitions: across[0] / known[0],
            traffic: (has_weights && known[1] > 0.0).then(|| across[1] / known[1]),
        })
    }

    fn in_words(&self) -> String {
        let traffic = self
            .traffic
            .map(|it| format!(" and {} of the traffic", percent(it)));
        format!(
            "{} of the partitions{}",
            percent(self.partitions),
            traffic.unwrap_or_default()
        )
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
        Self::of(&case.group, &case.owned)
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
        Self::of(&Group::new(topics, case.state.members()).ok()?, &case.owned)
    }

    fn of(group: &Group, owned: &Assignment) -> Option<Self> {
        Some(Self {
            now: CrossRack::of(group, owned)?,
            sticky: CrossRack::of(group, &Sticky::new().assign(group, owned).ok()?)?,
        })
    }

    fn in_words(&self, condition: &str) -> String {
        let sticky = match self.sticky.partitions < self.now.partitions {
            true => format!(
                ", and {} under this library's sticky{condition}",
                self.sticky.in_words()
            ),
            false => String::new(),
        };
        format!("{} cross racks{sticky}", self.now.in_words())
    }
}

pub(super) fn cross_rack(
    case: &Case<'_>,
    leaders: Option<RackReads>,
    nearest: Option<RackReads>,
) -> Option<Finding> {
    let ways = || leaders.iter().chain(&nearest);
    ways().find(|reads| reads.now.partitions > 0.0)?;
    let has_choice = leaders != nearest;
    let from_leaders = leaders.map(|reads| {
        let condition = if has_choice {
            " if it is given the leaders' racks"
        } else {
            ""
        };
        format!(
            "Read from leaders, as by default, {}.",
            reads.in_words(condition)
        )
    });
    let from_nearest = nearest.filter(|_| has_choice).map(|reads| {
        format!(
            "Read from the nearest replica, {}. For that the brokers need \
             replica.selector.class=org.apache.kafka.common.replica.RackAwareReplicaSelector.",
            reads.in_words("")
        )
    });
    let sticky_helps = ways().any(|reads| reads.sticky.partitions < reads.now.partitions);
    let runs_in = match case.state.protocol() {
        _ if case.is_streams() => "Kafka Streams cannot use that sticky",
        Some(GroupProtocol::Consumer) => "That sticky runs on the broker, from this project's jar",
        _ => "That sticky runs in Rust clients, and in Java consumers with this project's jar",
    };
    let uses = if has_choice && !case.is_streams() {
        ", which gives it the replicas' racks"
    } else {
        ""
    };
    let runs_in = sticky_helps.then(|| format!("{runs_in}{uses}."));
    let text = paragraph([from_leaders, from_nearest, runs_in])?;
    Some(Finding::new(FindingKind::CrossRack, text))
}

pub(super) fn unknown_rack(case: &Case<'_>) -> Option<Finding> {
    let state = case.state;
    let mut brokers = BTreeSet::from_iter(state.broker_racks());
    let whose = if brokers.is_empty() {
        "replica of these topics"
    } else {
        "broker"
    };
    for topic in state.topics() {
        for number in 0..topic.partition_count() {
            brokers.extend(
                topic
                    .racks(number)
                    .chain(state.leader_rack(topic.name(), number)),
            );
        }
    }
    let racks = state
        .members()
        .filter_map(|member| Some((member.id(), member.rack()?)));
    let (ids, racks): (Vec<_>, BTreeSet<_>) =
        racks.filter(|(_, rack)| !brokers.contains(rack)).unzip();
    let quoted =
        |racks: &BTreeSet<&str>| listed(racks.iter().map(|it| format!("{it:?}")), MOST_NAMED);
    (!ids.is_empty() && !brokers.is_empty()).then(|| {
        let text = format!(
            "No {whose} is in the rack of {}. Members have {}, and brokers have {}. client.rack \
             must match broker.rack exactly, or no read counts as local.",
            case.names(&ids),
            quoted(&racks),
            quoted(&brokers)
        );
        Finding::new(FindingKind::UnknownRack, text).with_members(ids)
    })
}
