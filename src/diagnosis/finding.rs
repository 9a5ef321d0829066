//! One thing that is wrong with a group, or worth knowing about it.

use serde::{Serialize, Serializer};

use super::remedy::Remedy;
use crate::Partitions;

/// One thing that is wrong with a group, or worth knowing about it.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Finding {
    pub(super) kind: FindingKind,
    pub(super) members: Vec<String>,
    pub(super) partitions: Partitions,
    #[serde(skip)]
    pub(super) is_fault: bool,
    #[serde(skip)]
    pub(super) figures: Figures,
    #[serde(skip)]
    pub(super) remedies: Vec<Remedy>,
}

/// The figures behind a [`Finding`]. Each [`FindingKind`] says which of them it sets, and the rest
/// are 0.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Figures {
    /// Records a second that arrive.
    pub rate: f64,
    /// Records a second that are handled, or can be.
    pub handled: f64,
    /// A number of records.
    pub records: f64,
    /// A length of time.
    pub seconds: f64,
    /// A number of members or partitions.
    pub count: usize,
    /// One figure as a multiple of another.
    pub ratio: f64,
}

impl Finding {
    pub(super) fn note(kind: FindingKind) -> Self {
        Self {
            kind,
            members: Vec::new(),
            partitions: Partitions::new(),
            is_fault: false,
            figures: Figures::default(),
            remedies: Vec::new(),
        }
    }

    /// Makes it a reason why the group is failing.
    pub(super) fn fixed_by(mut self, remedies: impl IntoIterator<Item = Remedy>) -> Self {
        self.is_fault = true;
        self.remedies.extend(remedies);
        self
    }

    pub(super) fn with(mut self, set: impl FnOnce(&mut Figures)) -> Self {
        set(&mut self.figures);
        self
    }

    /// What it is about.
    pub fn kind(&self) -> FindingKind {
        self.kind
    }

    /// Whether it makes the group fail. If not, it is only a note.
    pub fn is_fault(&self) -> bool {
        self.is_fault
    }

    /// The ids of the members that it is about, in order.
    pub fn members(&self) -> &[String] {
        &self.members
    }

    /// The partitions that it is about.
    pub fn partitions(&self) -> &Partitions {
        &self.partitions
    }

    /// The figures that show it.
    pub fn figures(&self) -> Figures {
        self.figures
    }
}

macro_rules! kinds {
    ($($(#[$doc:meta])* $kind:ident $name:literal,)*) => {
        /// What a [`Finding`] is about, with the [`Figures`] that it sets. In serde it is its
        /// [name](Self::name).
        ///
        /// The first is the symptom. The causes follow, each of which rules out those after it, and
        /// then the kinds that are only ever notes.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[non_exhaustive]
        pub enum FindingKind {
            $($(#[$doc])* $kind,)*
        }

        impl FindingKind {
            /// Every kind, in order.
            pub fn all() -> impl ExactSizeIterator<Item = Self> + Clone {
                [$(Self::$kind),*].into_iter()
            }

            /// Its name in JSON, such as `falling_behind`.
            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$kind => $name,)*
                }
            }
        }
    };
}

kinds! {
    /// Lag grows, or would at the traffic assumed: `rate` arrives, and `handled` is handled.
    FallingBehind "falling_behind",
    /// Owned partitions have grown for `seconds`, and have never had a commit.
    NoCommits "no_commits",
    /// A commit is past the log end.
    OffsetOutOfRange "offset_out_of_range",
    /// A commit is below the log start, so at least `records` were deleted unread.
    DataLoss "data_loss",
    /// The group has been in a rebalance for `seconds`.
    Rebalancing "rebalancing",
    /// Members were replaced `count` times in a row, within `seconds`.
    Unstable "unstable",
    /// Commits went back by `records`, `seconds` ago.
    Rewound "rewound",
    /// The group has no members and commits nothing, while `records` wait.
    NoMembers "no_members",
    /// Partitions have no owner, while `records` wait on them.
    Unread "unread",
    /// Commits have stood at the last stable offset for `seconds`, below the log end.
    OpenTransaction "open_transaction",
    /// `records` have waited for `seconds`, while their reader keeps up elsewhere or commits nothing.
    Stalled "stalled",
    /// A topic gets `rate` and only `handled` is handled, while its readers drain another.
    Starved "starved",
    /// The group grew from `count` members, which handled `handled`, and handles no more.
    SharedLimit "shared_limit",
    /// A member handles `handled`, and falls behind, where a member can handle `rate`.
    SlowMember "slow_member",
    /// One partition gets `rate`, far more than the others, and a member can handle `handled`.
    HotPartition "hot_partition",
    /// The busiest member has `ratio` times the load that it would have after `count` moves.
    UnevenLoad "uneven_load",
    /// `count` members share `rate`, and each can handle `handled`.
    TooFewMembers "too_few_members",
    /// A topic's partitions get up to `rate` each, and a member can handle `handled`.
    TooFewPartitions "too_few_partitions",
    /// `records` wait, and are not seen to grow. If they shrink, they are gone in `seconds`.
    Backlog "backlog",
    /// With no rates to go by, end offsets are up to `ratio` times those of a typical partition.
    UnevenTraffic "uneven_traffic",
    /// The group has offsets, with a lag of `records`, for topics that it no longer reads.
    LeftoverOffsets "leftover_offsets",
    /// A member's rack is that of no broker.
    UnknownRack "unknown_rack",
    /// Records are read across racks.
    CrossRack "cross_rack",
    /// Members have no partition, and `count` of them can get none under any strategy.
    IdleMembers "idle_members",
    /// Topics that could be joined have partitions of one number on different members.
    SplitPairs "split_pairs",
}

impl Serialize for FindingKind {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name())
    }
}
