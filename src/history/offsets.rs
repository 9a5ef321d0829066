//! Where a partition's log ends, and how far a group has read it.

use std::time::Duration;

/// How far a group has read a partition.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Commit {
    /// The source does not say.
    #[default]
    Unknown,
    /// The group has no committed offset there.
    Never,
    /// The group will read this offset next.
    At(u64),
}

impl Commit {
    /// The committed offset, if there is one.
    pub fn offset(self) -> Option<u64> {
        match self {
            Self::At(offset) => Some(offset),
            Self::Unknown | Self::Never => None,
        }
    }
}

/// What one look saw of one partition. By default nothing is known.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Offsets {
    /// The offset that the next record will get.
    pub end: Option<u64>,
    /// How far the group has read.
    pub commit: Commit,
    /// The offset of the oldest record that the log still has.
    pub start: Option<u64>,
    /// The last stable offset: a `read_committed` consumer reads no further.
    pub stable: Option<u64>,
    /// How old the oldest unread record is. A look keeps it to the millisecond.
    pub age: Option<Duration>,
}

impl Offsets {
    /// The records between the commit and the end. It is 0 if the commit is past the end.
    pub fn lag(&self) -> Option<u64> {
        Some(self.end?.saturating_sub(self.commit.offset()?))
    }
}

/// The [`Offsets`] of one topic's partitions. It takes eight bytes a partition for each field that
/// the source shows.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct TopicOffsets {
    end: Column,
    commit: Column,
    start: Column,
    stable: Column,
    age: Column,
}

impl TopicOffsets {
    pub(super) const UNKNOWN: &Self = &Self {
        end: Column(Vec::new()),
        commit: Column(Vec::new()),
        start: Column(Vec::new()),
        stable: Column(Vec::new()),
        age: Column(Vec::new()),
    };

    /// The offsets of a partition. Nothing is known of one that does not exist.
    #[inline]
    pub fn get(&self, partition: i32) -> Offsets {
        let index = usize::try_from(partition).unwrap_or(usize::MAX);
        Offsets {
            end: self.end.get(index),
            commit: match self.commit.get(index) {
                None => Commit::Unknown,
                Some(NEVER) => Commit::Never,
                Some(offset) => Commit::At(offset),
            },
            start: self.start.get(index),
            stable: self.stable.get(index),
            age: self.age.get(index).map(Duration::from_millis),
        }
    }

    pub(super) fn set(&mut self, index: usize, offsets: Offsets) {
        let capped = |value: u64| value.min(LARGEST);
        let commit = match offsets.commit {
            Commit::Unknown => None,
            Commit::Never => Some(NEVER),
            Commit::At(offset) => Some(capped(offset)),
        };
        let millis = |age: Duration| age.as_millis().min(LARGEST.into()) as u64;
        self.end.set(index, offsets.end.map(capped));
        self.commit.set(index, commit);
        self.start.set(index, offsets.start.map(capped));
        self.stable.set(index, offsets.stable.map(capped));
        self.age.set(index, offsets.age.map(millis));
    }
}

/// Kafka's offsets are signed, which leaves the values above this one free to serve as marks.
const LARGEST: u64 = i64::MAX as u64;
const NEVER: u64 = u64::MAX - 1;
const UNKNOWN: u64 = u64::MAX;

/// One value for each partition, up to the last that is known.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
struct Column(Vec<u64>);

impl Column {
    #[inline]
    fn get(&self, index: usize) -> Option<u64> {
        self.0.get(index).copied().filter(|&value| value != UNKNOWN)
    }

    fn set(&mut self, index: usize, value: Option<u64>) {
        if value.is_some() && index >= self.0.len() {
            self.0.resize(index + 1, UNKNOWN);
        }
        if let Some(cell) = self.0.get_mut(index) {
            *cell = value.unwrap_or(UNKNOWN);
        }
        while self.0.pop_if(|last| *last == UNKNOWN).is_some() {}
    }
}
