//! One piece of advice, and its kinds.

use std::fmt::{self, Display};

use serde::Serialize;

/// One piece of advice, in a sentence or three. The wording may change between releases.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Advice {
    pub(super) kind: AdviceKind,
    pub(super) text: String,
}

impl Advice {
    /// What it is about.
    pub fn kind(&self) -> AdviceKind {
        self.kind
    }
}

impl Display for Advice {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.text)
    }
}

/// What a piece of [`Advice`] is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum AdviceKind {
    /// The group uses the KIP-848 protocol, so only the `kip848-` rows describe it.
    BrokerAssigns,
    /// Partitions are left with no member to read them.
    Unread,
    /// The group cannot keep up with its traffic, or cannot catch up.
    Capacity,
    /// The strategies in order of pause, the setting to change, and how to change it safely.
    Strategy,
    /// Leaving range would break joins across topics.
    CoPartitioning,
    /// What static membership would save, or what it takes.
    StaticMembership,
    /// Members that die without a word are waited for, or a broker would refuse the timeout.
    SessionTimeout,
    /// Which rows hold for other clients.
    OtherClients,
    /// The group belongs to a framework that has its own assignor, such as Kafka Streams.
    OwnAssignor,
    /// A strategy leaves members idle, or gives one far more than its share.
    Balance,
    /// The figures assume even traffic, and the input suggests otherwise.
    UnevenTraffic,
    /// The saving that the advice names depends on a round time that was guessed.
    GuessedRound,
    /// What a classic group would gain or lose under KIP-848.
    Migration,
    /// A setting that cuts the pause, with its price. There may be several, the best first.
    Setting,
    /// Partitions have no replica in their member's rack.
    CrossRack,
}

impl AdviceKind {
    /// Whether such advice can be a reason not to follow the recommendation, or to do more.
    pub(super) fn qualifies(self) -> bool {
        use AdviceKind::*;
        matches!(
            self,
            Unread | Capacity | CoPartitioning | UnevenTraffic | GuessedRound
        )
    }
}
