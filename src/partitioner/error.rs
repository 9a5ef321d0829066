/// Why a record got no partition, or a name no [`Preset`](super::Preset).
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum PartitionerError {
    /// The partition count is zero or negative.
    #[error("a topic needs at least one partition, but the count is {count}")]
    #[non_exhaustive]
    NoPartitions {
        /// The count that was given.
        count: i32,
    },
    /// The record names a partition that its topic does not have.
    #[error("the record names partition {partition}, but its topic has {count}, numbered from 0")]
    #[non_exhaustive]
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
    #[non_exhaustive]
    ChoiceOutOfRange {
        /// What the partitioner returned.
        partition: i32,
        /// The topic's partition count.
        count: i32,
    },
    /// No preset has this name.
    #[error("no partitioner is named {name:?}; the names are {known}")]
    #[non_exhaustive]
    UnknownPreset {
        /// The name that was given.
        name: String,
        /// The names that there are.
        known: String,
    },
    /// A custom partitioner refused the record. Make one with [`PartitionerError::custom`].
    #[error(transparent)]
    #[non_exhaustive]
    Custom {
        /// The partitioner's own error.
        cause: Box<dyn std::error::Error + Send + Sync>,
    },
}

impl PartitionerError {
    /// Wraps the error, or the message, with which a custom partitioner refuses a record.
    pub fn custom(error: impl Into<Box<dyn std::error::Error + Send + Sync>>) -> Self {
        let cause = error.into();
        Self::Custom { cause }
    }
}
