//! Topics and partitions as the protocol names them: by topic id.

use std::fmt;

use serde::{Deserialize, Serialize};

/// A topic's UUID. A topic that is deleted and created again gets a new one.
///
/// It prints, and is stored, as 32 hexadecimal digits.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct TopicId {
    // Two halves take less room beside a partition number than an aligned `u128` does.
    high: u64,
    low: u64,
}

impl TopicId {
    /// The id with this value. The wire has it in big-endian order.
    pub const fn from_u128(id: u128) -> Self {
        let (high, low) = ((id >> 64) as u64, id as u64);
        Self { high, low }
    }

    /// The id's value.
    pub const fn as_u128(self) -> u128 {
        (self.high as u128) << 64 | self.low as u128
    }
}

impl fmt::Display for TopicId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:032x}", self.as_u128())
    }
}

impl fmt::Debug for TopicId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "TopicId({:#x})", self.as_u128())
    }
}

impl From<TopicId> for String {
    fn from(id: TopicId) -> Self {
        id.to_string()
    }
}

impl TryFrom<String> for TopicId {
    type Error = crate::model::Error;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        let id = u128::from_str_radix(&text, 16).ok();
        let id = id.filter(|_| text.len() == 32).map(Self::from_u128);
        id.ok_or_else(|| {
            Self::Error::custom(format!("topic id {text:?} is not 32 hexadecimal digits"))
        })
    }
}

/// A partition: its topic's id and its number.
pub(super) type PartitionId = (TopicId, i32);

/// A set of partitions by topic id, as heartbeats and their responses carry them.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct PartitionIds {
    /// Sorted and free of repeats.
    sorted: Vec<PartitionId>,
}

impl PartitionIds {
    /// An empty set.
    pub const fn new() -> Self {
        Self { sorted: Vec::new() }
    }

    /// The number of partitions.
    pub fn len(&self) -> usize {
        self.sorted.len()
    }

    /// Whether the set is empty.
    pub fn is_empty(&self) -> bool {
        self.sorted.is_empty()
    }

    /// Whether the set has this partition.
    pub fn contains(&self, topic: TopicId, partition: i32) -> bool {
        self.sorted.binary_search(&(topic, partition)).is_ok()
    }

    /// Each partition, in order of topic id and number.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = (TopicId, i32)> + Clone {
        self.sorted.iter().copied()
    }

    /// Each topic that has partitions in the set, with their numbers.
    pub fn topics(
        &self,
    ) -> impl Iterator<Item = (TopicId, impl ExactSizeIterator<Item = i32> + Clone)> {
        let runs = self.sorted.chunk_by(|a, b| a.0 == b.0);
        runs.map(|run| (run[0].0, run.iter().map(|&(_, partition)| partition)))
    }

    /// The partitions that are in this set and not in `other`.
    pub(super) fn without(&self, other: &Self) -> impl Iterator<Item = PartitionId> {
        self.iter()
            .filter(|&(topic, partition)| !other.contains(topic, partition))
    }

    pub(super) fn is_subset(&self, other: &Self) -> bool {
        self == other || self.without(other).next().is_none()
    }
}

impl FromIterator<(TopicId, i32)> for PartitionIds {
    fn from_iter<I: IntoIterator<Item = (TopicId, i32)>>(partitions: I) -> Self {
        let mut sorted: Vec<_> = partitions.into_iter().collect();
        sorted.sort_unstable();
        sorted.dedup();
        Self { sorted }
    }
}

impl fmt::Debug for PartitionIds {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let topics = self.topics();
        f.debug_map()
            .entries(topics.map(|(topic, numbers)| (topic, numbers.collect::<Vec<_>>())))
            .finish()
    }
}
