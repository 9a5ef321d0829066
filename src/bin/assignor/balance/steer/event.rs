//! What the log says: each decision, and each reason not to steer.

use std::fmt;

use assignor::GroupProtocol;

use super::kip848::NUDGE_TOPIC;
use crate::output::{count, some_of};

/// Why a group cannot be steered as it is. Its text ends with the step that would help.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum Refusal {
    #[error("there is no consumer group of that name: check it with `assignor check --all-groups`")]
    Missing,
    #[error(
        "it has no consumers, and its offsets may belong to readers that do not join: start the consumers first"
    )]
    Empty,
    #[error("it is a {0} group, which shares out its work in its own way: name a consumer group")]
    OtherKind(String),
    #[error(
        "its strategy is {0}, which may place partitions for reasons of its own, as Kafka Streams does: \
         only range, roundrobin, sticky and cooperative-sticky are steered"
    )]
    Strategy(String),
    #[error(
        "its assignor is {0}, so it may rely on joined partitions: if it does not, remove the consumers' group.remote.assignor and let uniform be the broker's default"
    )]
    Assignor(String),
    #[error("this user may not {0}: grant that right")]
    Forbidden(String),
    #[error(
        "a consumer's own sticky assignor leads it, and Java's can give partitions to a member that reads none: add --take-over, or use the jar's cooperative-weighted"
    )]
    StickyLeader,
    #[error("its consumers are static members, so its leader never leaves: add --take-over")]
    StaticLeader,
    #[error(
        "its leader gave partitions to the balancer, which reads none: if this goes on, use the jar's cooperative-weighted"
    )]
    GivenPartitions,
    #[error("it is on its way from one protocol to the other: finish that rollout")]
    Migrating,
    #[error(
        "its broker lacks the weighted plug-in, or is older than 4.1: add the jar to every broker, and assignor.kafka.broker.Weighted to \
         group.consumer.assignors; a managed service takes no plug-in, so there use group.protocol=classic"
    )]
    NoPlugin,
    #[error(
        "its consumers ask for {0}, and outvote the balancer: remove their group.remote.assignor; franz-go always asks, so there use the classic protocol"
    )]
    Outvoted(String),
    #[error("the topic {NUDGE_TOPIC} exists, and the balancer relies on its absence: delete it")]
    NudgeTopicExists,
    #[error("the balancer could not do its part: {0}")]
    Unable(String),
}

/// A decision, or something that bears on one.
#[derive(Clone, Debug, PartialEq)]
pub enum Event {
    CanSteer {
        protocol: GroupProtocol,
        strategy: String,
        consumers: usize,
    },
    CannotSteer(Refusal),
    /// It joins only a stable group.
    AwaitsStable,
    /// It stays out until it has a reason to take over.
    AwaitsNeed,
    /// It gets the lead when these members have left. The last of them leads now.
    InLine {
        behind: Vec<String>,
        is_static: bool,
    },
    Steering,
    /// The balancer's view of the group has changed.
    Verdict(String),
    WouldMove {
        reason: String,
        moves: Vec<String>,
    },
    Moving(String),
    TakingOver {
        removed: Vec<String>,
        reason: String,
    },
    /// It leads, and these many partitions have no owner.
    Unowned(usize),
    Assigned {
        generation: i32,
        moved: usize,
    },
    Left(Refusal),
    Dropped,
    Trouble(String),
    Fenced,
    Stopped,
}

impl Event {
    /// The name in JSON and in metrics.
    pub fn kind(&self) -> &'static str {
        match self {
            Self::CanSteer { .. } => "can_steer",
            Self::CannotSteer(_) => "cannot_steer",
            Self::AwaitsStable | Self::AwaitsNeed => "waiting",
            Self::InLine { .. } => "in_line",
            Self::Steering => "steering",
            Self::Verdict(_) => "verdict",
            Self::WouldMove { .. } => "would_move",
            Self::Moving(_) => "moving",
            Self::TakingOver { .. } => "taking_over",
            Self::Unowned(_) => "unowned",
            Self::Assigned { .. } => "assigned",
            Self::Left(_) => "left",
            Self::Dropped => "dropped",
            Self::Trouble(_) => "trouble",
            Self::Fenced => "fenced",
            Self::Stopped => "stopped",
        }
    }
}

impl fmt::Display for Event {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::CanSteer {
                protocol,
                strategy,
                consumers,
            } => {
                let route = match protocol {
                    GroupProtocol::Classic => "once it leads them",
                    _ => "through the broker's plug-in, unless they name an assignor",
                };
                write!(
                    f,
                    "can steer {} on {strategy}, {route}",
                    count(*consumers, "consumer")
                )
            }
            Self::CannotSteer(refusal) => write!(f, "cannot steer the group, as {refusal}"),
            Self::AwaitsStable => f.write_str("waits for the group's rebalance to end"),
            Self::AwaitsNeed => f.write_str("stays out of the group until a move is needed"),
            Self::InLine {
                behind,
                is_static: true,
            } => write!(
                f,
                "waits behind {}; a static member never leaves, so only --take-over gets the lead",
                some_of(behind)
            ),
            Self::InLine { behind, .. } => write!(
                f,
                "waits for the lead, which passes to it at the next restart of {}",
                some_of(behind)
            ),
            Self::Steering => f.write_str("steers the group from now on"),
            Self::Verdict(reason) => f.write_str(reason),
            Self::WouldMove { reason, moves } => {
                write!(f, "would move {}: {reason}", some_of(moves))
            }
            Self::Moving(reason) => write!(f, "starts a rebalance: {reason}"),
            Self::TakingOver { removed, reason } => write!(
                f,
                "takes the lead by making {} join again: {reason}",
                some_of(removed)
            ),
            Self::Unowned(partitions) => write!(
                f,
                "starts a rebalance, as it found {} with no owner",
                count(*partitions, "partition")
            ),
            Self::Assigned { generation, moved } => write!(
                f,
                "assigned generation {generation}, with a new owner for {}",
                count(*moved, "partition")
            ),
            Self::Left(refusal) => write!(f, "left the group, as {refusal}"),
            Self::Dropped => f.write_str("lost its place in the group, and will join again"),
            Self::Trouble(cause) => write!(f, "will try again: {cause}"),
            Self::Fenced => f.write_str("stopped, as another copy has taken its place"),
            Self::Stopped => f.write_str("stopped"),
        }
    }
}
