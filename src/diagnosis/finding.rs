//! One thing that is wrong with a group.

use std::fmt::{self, Display};

use serde::{Serialize, Serializer};

use crate::Partitions;

/// One thing that is wrong with a group. It displays as a few sentences, which name the remedy
/// and whose wording may change between releases.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Finding {
    kind: FindingKind,
    text: String,
    members: Vec<String>,
    partitions: Partitions,
}

impl Finding {
    pub(super) fn new(kind: FindingKind, text: String) -> Self {
        Self {
            kind,
            text,
            members: Vec::new(),
            partitions: Partitions::new(),
        }
    }

    pub(super) fn with_members<'a>(mut self, ids: impl IntoIterator<Item = &'a str>) -> Self {
        self.members = ids.into_iter().map(str::to_owned).collect();
        self
    }

    pub(super) fn with_partitions(mut self, partitions: Partitions) -> Self {
        self.partitions = partitions;
        self
    }

    pub(super) fn followed_by(mut self, sentences: Option<String>) -> Self {
        self.text
            .extend(sentences.map(|sentences| format!(" {sentences}")));
        self
    }

    /// What it is about.
    pub fn kind(&self) -> FindingKind {
        self.kind
    }

    /// The ids of the members at fault, if it is about some.
    pub fn members(&self) -> &[String] {
        &self.members
    }

    /// The partitions at fault, if it is about some.
    pub fn partitions(&self) -> &Partitions {
        &self.partitions
    }
}

impl Display for Finding {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.text)
    }
}

/// What a [`Finding`] is about. In serde it is its [name](Self::name).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum FindingKind {
    /// A member's lag grows by more than its commits explain, or would at the traffic assumed.
    FallingBehind,
    /// A partition has records waiting, and its member commits nothing on it.
    Stalled,
    /// One partition gets more than a member can handle.
    HotPartition,
    /// A member falls behind on traffic that another could handle.
    SlowMember,
    /// A partition has subscribers and no owner.
    Unread,
    /// The group has no members.
    NoMembers,
    /// There is much lag, which is not seen to grow.
    Backlog,
    /// The busiest member has far more than it need have.
    UnevenLoad,
    /// A member's rack is that of no broker.
    UnknownRack,
    /// Records are read across racks.
    CrossRack,
    /// Members have no partition.
    IdleMembers,
    /// Topics that could be joined have partitions of one number on different members.
    SplitPairs,
    /// The group was rebalancing, so who owns what was about to change.
    Rebalancing,
}

/// Every kind with its name, the worst first.
const KINDS: [(FindingKind, &str); 13] = [
    (FindingKind::FallingBehind, "falling_behind"),
    (FindingKind::Stalled, "stalled"),
    (FindingKind::HotPartition, "hot_partition"),
    (FindingKind::SlowMember, "slow_member"),
    (FindingKind::Unread, "unread"),
    (FindingKind::NoMembers, "no_members"),
    (FindingKind::Backlog, "backlog"),
    (FindingKind::UnevenLoad, "uneven_load"),
    (FindingKind::UnknownRack, "unknown_rack"),
    (FindingKind::CrossRack, "cross_rack"),
    (FindingKind::IdleMembers, "idle_members"),
    (FindingKind::SplitPairs, "split_pairs"),
    (FindingKind::Rebalancing, "rebalancing"),
];

impl FindingKind {
    /// Every kind, the worst first.
    pub fn all() -> impl ExactSizeIterator<Item = Self> + Clone {
        KINDS.into_iter().map(|(kind, _)| kind)
    }

    /// The name in JSON and in the command's options, such as `falling_behind`.
    pub fn name(self) -> &'static str {
        KINDS[self.rank()].1
    }

    /// The worst kind has rank 0.
    pub(super) fn rank(self) -> usize {
        self as usize
    }
}

impl Serialize for FindingKind {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_table_of_kinds_is_in_the_order_of_their_ranks() {
        assert!(FindingKind::all().map(FindingKind::rank).eq(0..KINDS.len()));
    }
}
