use std::fmt::Display;

use super::Preset;

/// Why a record got no partition, or a name no [`Preset`].
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The partition count is zero or negative.
    #[error("a topic needs at least one partition, but the count is {count}")]
    NoPartitions {
        /// The count that was given.
        count: i32,
    },
    /// The record names a partition that its topic does not have.
    #[error("the record names partition {partition}, but its topic has {count}, numbered from 0")]
    PartitionOutOfRange {
        /// The record's explicit partition.
        partition: i32,
        /// The topic's partition count.
        count: i32,
    },
    /// A custom partitioner chose a partition that the topic does not have.
    #[error(
        "the partitioner chose partition {partition}, but the topic has {count}, numbered from 0"
    )]
    ChoiceOutOfRange {
        /// What the partitioner returned.
        partition: i32,
        /// The topic's partition count.
        count: i32,
    },
    /// No preset has this name.
    #[error("no partitioner is named {name:?}; the names are {}", preset_names())]
    UnknownPreset {
        /// The name that was given.
        name: String,
    },
    /// A custom partitioner refused the record.
    #[error("{0}")]
    Custom(String),
}

impl Error {
    /// The error with which a custom partitioner refuses a record.
    pub fn custom(message: impl Display) -> Self {
        Self::Custom(message.to_string())
    }
}

fn preset_names() -> String {
    let names: Vec<_> = Preset::all().map(Preset::name).collect();
    names.join(", ")
}
