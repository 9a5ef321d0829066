//! What would fix a failing group, and the choice among strategies and numbers of members.

use serde::{Serialize, Serializer};

use super::case::Case;
use super::sizing::{self, Spread, WorstCase, exceeds};
use crate::catalog::{self, Entry};
use crate::{Assignment, Group, GroupProtocol};

/// A remedy leaves each member this share of its capacity at most, so that the backlog drains.
const FULL: f64 = 0.95;
/// New partitions are sized to take this share of a member each.
const PARTITION_SIZE: f64 = 0.8;

/// Something that an operator can do about a group. In serde, `action` names which.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(tag = "action", rename_all = "snake_case")]
#[non_exhaustive]
pub enum Remedy {
    /// Run more consumers.
    #[non_exhaustive]
    AddMembers {
        /// How many the whole group should have.
        members: usize,
    },
    /// Run another strategy.
    #[non_exhaustive]
    ChangeStrategy {
        /// The one to run.
        #[serde(serialize_with = "wire_name")]
        strategy: &'static Entry,
        /// The share of its capacity that the busiest member would need. There is none if the
        /// change only lets the members of the next remedy help.
        peak: Option<f64>,
    },
    /// Give a topic more partitions, and a member for each.
    #[non_exhaustive]
    AddPartitions {
        /// The topic.
        topic: String,
        /// How many it should have.
        partitions: usize,
    },
    /// Spread the hot partition's keys over several partitions.
    #[non_exhaustive]
    SplitKeys {
        /// The fewest that will do.
        parts: usize,
    },
    /// Let a balancer steer the group from outside.
    Balance,
    /// Make each record take less time.
    SpeedUp,
    /// Restart the slow member on another host.
    ReplaceMember,
    /// Find the record or the call that holds up a partition.
    UnblockPartition,
    /// Have the consumers commit their offsets.
    CommitOffsets,
    /// Set offsets that the log has.
    ResetOffsets,
    /// Keep records for longer.
    ExtendRetention,
    /// Find out why members keep leaving, or do not finish joining.
    StabilizeMembers,
    /// Find out who moved the offsets back.
    FindReset,
    /// Start the group's consumers.
    StartConsumers,
    /// Have members subscribe to the topic again.
    RestoreSubscription,
    /// End the producer's transaction.
    EndTransaction,
    /// Give the starved topic consumers of its own.
    SeparateTopic,
    /// Find what all the members wait for.
    RaiseSharedLimit,
    /// Take more looks, over a longer time.
    WatchLonger,
}

fn wire_name<S: Serializer>(strategy: &&'static Entry, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(strategy.wire_name())
}

fn broker_assigns(case: &Case<'_>) -> bool {
    case.state.protocol() == Some(GroupProtocol::Consumer)
}

fn is_balanced_by_weight(case: &Case<'_>) -> bool {
    case.strategy().is_some_and(Entry::is_weighted)
}

/// Offers the balancer, unless the group is known to be one that it does not steer.
pub fn balance(case: &Case<'_>) -> Option<Remedy> {
    let can_steer = case.state.strategy().is_none()
        || case
            .strategy()
            .is_some_and(|entry| match broker_assigns(case) {
                true => !entry.keeps_joins() && !entry.is_weighted(),
                false => entry.is_stock(),
            });
    can_steer.then_some(Remedy::Balance)
}

/// The ways for the same members to keep up, those that their own client has first. Under the best
/// assignment the busiest would carry `best`.
pub fn same_members(case: &Case<'_>, group: &Group, limit: f64, best: f64) -> Vec<Remedy> {
    let stock: &[&Entry] = match broker_assigns(case) {
        true => &[catalog::KIP848_UNIFORM, catalog::KIP848_RANGE],
        false => &[
            catalog::COOPERATIVE_STICKY,
            catalog::RANGE,
            catalog::ROUND_ROBIN_JAVA,
        ],
    };
    // Member ids change at a restart. Only among like members does their order not matter.
    let worst = WorstCase::of(group).filter(|_| !case.is_foreign());
    let with_stock = |&strategy: &&'static Entry| {
        let worst = worst
            .as_ref()
            .filter(|_| case.strategy() != Some(strategy))?;
        let peak = match strategy.is_sticky() {
            true => worst.peak(group.members().len(), false),
            false => Spread::under(&*strategy.build(), group, &Assignment::default())?.peak,
        };
        let change = Remedy::ChangeStrategy {
            strategy,
            peak: Some(peak / limit),
        };
        (peak <= limit * FULL).then_some(change)
    };
    let weighted = Remedy::ChangeStrategy {
        strategy: catalog::COOPERATIVE_WEIGHTED,
        peak: Some(best / limit),
    };
    let takes_weighted =
        !case.is_foreign() && !broker_assigns(case) && !is_balanced_by_weight(case);
    let moves = [
        stock.iter().find_map(with_stock),
        balance(case),
        takes_weighted.then_some(weighted),
    ];
    let moves = Vec::from_iter(moves.into_iter().flatten());
    let mut more = more_members(case, group, limit);
    // Members that would need another strategy too are no choice of their own.
    more.retain(|_| {
        moves.is_empty() || best > limit * FULL || !needs_another_strategy(case, group, limit)
    });
    match best <= limit * FULL {
        true => [moves, more].concat(),
        false => [more, moves].concat(),
    }
}

/// Range deals each topic by itself, so it leaves members idle beyond a topic's partitions.
fn deals_by_topic(case: &Case<'_>, group: &Group) -> bool {
    let looks_like_range = || {
        let shares = group
            .members()
            .filter_map(|member| case.analysis.owned.member(member.id()));
        shares
            .flat_map(|share| share.topics())
            .all(|(topic, partitions)| {
                let count = group
                    .topic(topic)
                    .map_or(0, |topic| topic.partition_count());
                partitions.count() <= (count as usize).div_ceil(group.members().len())
            })
    };
    case.is_foreign()
        || case
            .strategy()
            .map_or_else(looks_like_range, Entry::keeps_joins)
}

fn needs_another_strategy(case: &Case<'_>, group: &Group, limit: f64) -> bool {
    deals_by_topic(case, group)
        && WorstCase::of(group).is_some_and(|worst| worst.members(limit, true).is_none())
}

/// The number of members with which a pool keeps up, however its strategy deals the partitions.
pub fn more_members(case: &Case<'_>, group: &Group, limit: f64) -> Vec<Remedy> {
    let must_change = needs_another_strategy(case, group, limit);
    let by_topic = !must_change && deals_by_topic(case, group);
    let worst = WorstCase::of(group).filter(|_| !is_balanced_by_weight(case));
    let enough = [limit * FULL, limit]
        .into_iter()
        .find_map(|limit| match &worst {
            Some(worst) => worst.members(limit, by_topic),
            None => sizing::members_needed(group, limit),
        });
    let Some(enough) = enough.filter(|_| !(must_change && case.is_foreign())) else {
        return Vec::new();
    };
    let strategy = match broker_assigns(case) {
        true => catalog::KIP848_UNIFORM,
        false => catalog::COOPERATIVE_STICKY,
    };
    let change = must_change.then_some(Remedy::ChangeStrategy {
        strategy,
        peak: None,
    });
    let added = enough.saturating_sub(group.members().len()).max(1);
    let members = case.state.members().len() + added;
    change
        .into_iter()
        .chain([Remedy::AddMembers { members }])
        .collect()
}

/// The partitions that take a share of a hot one's `rate` have about `median` of their own.
pub fn split_keys(rate: f64, median: f64, limit: f64) -> Remedy {
    let room = (limit * PARTITION_SIZE - median).max(limit * (1.0 - PARTITION_SIZE));
    Remedy::SplitKeys {
        parts: (rate / room).ceil() as usize,
    }
}

pub fn add_partitions(group: &Group, topic: &str, limit: f64) -> Option<Remedy> {
    let topic = group.topic(topic)?;
    let heaviest = sizing::weights(topic).fold(0.0, f64::max);
    // New partitions will be as uneven as the old ones.
    let partitions = heaviest * f64::from(topic.partition_count()) / (limit * PARTITION_SIZE);
    exceeds(heaviest, limit).then(|| Remedy::AddPartitions {
        topic: topic.name().to_owned(),
        partitions: partitions.ceil() as usize,
    })
}
