//! A balancer's answer, and its reason.

use std::fmt;
use std::time::Duration;

use crate::model::Assignment;

/// Whether a group should rebalance now, and why.
#[derive(Clone, Debug)]
pub struct Decision {
    pub(super) reason: Reason,
    pub(super) assignment: Option<Assignment>,
    pub(super) moved: usize,
    pub(super) peak: Option<f64>,
}

impl From<Reason> for Decision {
    /// The decision to move nothing.
    fn from(reason: Reason) -> Self {
        Self {
            reason,
            assignment: None,
            moved: 0,
            peak: None,
        }
    }
}

impl Decision {
    /// Whether the leader should start a rebalance.
    pub fn rebalance(&self) -> bool {
        self.assignment.is_some()
    }

    /// Why it should, or should not.
    pub fn reason(&self) -> &Reason {
        &self.reason
    }

    /// Where the partitions will be once the rebalance has settled, if there is to be one.
    pub fn assignment(&self) -> Option<&Assignment> {
        self.assignment.as_ref()
    }

    /// How many partitions will change their owner.
    pub fn moved(&self) -> usize {
        self.moved
    }

    /// The share of its time that the busiest member needs for what arrives now: above 1 it falls
    /// behind. Offsets show this only while some member is never idle.
    pub fn peak(&self) -> Option<f64> {
        self.peak
    }
}

/// The reason for a [`Decision`]. The first three call for a rebalance, and the others do not.
///
/// It displays as one sentence, with control characters in names escaped. A load is a share of
/// one member's time.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant's comment covers its fields")]
pub enum Reason {
    /// A `member` has a `load` near or above 1, and no member is `expected` to have more after a move.
    FallsBehind {
        member: String,
        load: f64,
        expected: f64,
    },
    /// A `member` needs this long to work off its backlog `alone`, and others have time to spare.
    Backlog { member: String, alone: Duration },
    /// The group keeps up, but evening is on, and a move takes this `share` off the busiest member.
    Uneven { share: f64 },
    /// No member falls behind.
    KeepsUp,
    /// The looks cannot tell yet whether every member keeps up.
    Watching,
    /// The group has no members, is in a rebalance, or its look does not show all owners.
    Unsettled,
    /// The last rebalance was less than the least interval ago.
    TooSoon,
    /// A `member` has a backlog, and a move would not clear it much sooner.
    CatchingUp { member: String },
    /// Records of a `partition` of a `topic` wait, and its commit stands still.
    Stalled { topic: String, partition: i32 },
    /// A `partition` of a `topic` is a `load` that no member can handle.
    HotPartition {
        topic: String,
        partition: i32,
        load: f64,
    },
    /// The members would have this `load` even if all had the same.
    TooFewMembers { load: f64 },
    /// A `member` falls behind, and no assignment that was found would help it.
    NoBetterAssignment { member: String },
    /// This many `moves` have not ended the lag, so the balancer makes no more until it has ended.
    GaveUp { moves: u32 },
}

impl Reason {
    /// The variant's name in snake case, such as `falls_behind`, for a metric or a script.
    pub fn kind(&self) -> &'static str {
        match self {
            Self::FallsBehind { .. } => "falls_behind",
            Self::Backlog { .. } => "backlog",
            Self::Uneven { .. } => "uneven",
            Self::KeepsUp => "keeps_up",
            Self::Watching => "watching",
            Self::Unsettled => "unsettled",
            Self::TooSoon => "too_soon",
            Self::CatchingUp { .. } => "catching_up",
            Self::Stalled { .. } => "stalled",
            Self::HotPartition { .. } => "hot_partition",
            Self::TooFewMembers { .. } => "too_few_members",
            Self::NoBetterAssignment { .. } => "no_better_assignment",
            Self::GaveUp { .. } => "gave_up",
        }
    }
}

impl fmt::Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let percent = |share: &f64| format!("{:.0}%", share * 100.0);
        match self {
            Self::FallsBehind {
                member,
                load,
                expected,
            } => write!(
                f,
                "Member {member:?} falls behind: it gets about {} of what it can handle. \
                 After a move the busiest member should get about {}.",
                percent(load),
                percent(expected),
            ),
            Self::Backlog { member, alone } => write!(
                f,
                "Member {member:?} needs about {:.0} min to work off its backlog alone, \
                 and others have time to spare.",
                (alone.as_secs_f64() / 60.0).ceil(),
            ),
            Self::Uneven { share } => write!(
                f,
                "The group keeps up, but a move takes {} off its busiest member.",
                percent(share),
            ),
            Self::KeepsUp => f.write_str("The group keeps up."),
            Self::Watching => f.write_str(
                "It is too early to tell. A member is judged over a whole window with the same \
                 partitions, and over three commits at least.",
            ),
            Self::Unsettled => f.write_str(
                "Not every partition has a known owner: the group is empty or in a rebalance, \
                 or the look does not show its members.",
            ),
            Self::TooSoon => f.write_str("It is too soon after the last rebalance for another."),
            Self::CatchingUp { member } => write!(
                f,
                "Member {member:?} has a backlog, and a move would not clear it much sooner.",
            ),
            Self::Stalled { topic, partition } => write!(
                f,
                "Records wait in partition {partition} of {topic:?}, and its commit stands still. \
                 A move does not help with a stuck record, a pause or an open transaction.",
            ),
            Self::HotPartition {
                topic,
                partition,
                load,
            } => write!(
                f,
                "Partition {partition} of {topic:?} alone is about {} of what a member can handle, \
                 so no move helps.",
                percent(load),
            ),
            Self::TooFewMembers { load } => write!(
                f,
                "The members together get about {} of what they handle, so no move helps. \
                 They are too few, or wait for something that they share.",
                percent(load),
            ),
            Self::NoBetterAssignment { member } => write!(
                f,
                "Member {member:?} falls behind, and no assignment was found that would help it.",
            ),
            Self::GaveUp { moves } => write!(
                f,
                "{moves} rebalances have not ended the lag, so there will be no more until it ends.",
            ),
        }
    }
}
