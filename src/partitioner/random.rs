use super::per_topic::{PerTopic, fresh_seed};
use super::{Partitioner, PartitionerError, Record, pick};

/// Sends each record to a random available partition, or to any if none is available.
///
/// ```
/// use assignor::partitioner::{Partitioner, Random, Record};
///
/// let record = Record::new("orders", 7)?;
/// assert_eq!(Random::seeded(1).partition(&record)?, Random::seeded(1).partition(&record)?);
/// # Ok::<(), assignor::partitioner::PartitionerError>(())
/// ```
#[derive(Debug)]
pub struct Random {
    topics: PerTopic<()>,
}

impl Random {
    /// With a [seed](super#seeds) of its own.
    pub fn new() -> Self {
        Self::seeded(fresh_seed())
    }

    /// With repeatable picks.
    pub fn seeded(seed: u64) -> Self {
        Self {
            topics: PerTopic::new(seed),
        }
    }
}

impl Default for Random {
    fn default() -> Self {
        Self::new()
    }
}

impl Partitioner for Random {
    fn choose(&self, record: &Record<'_>) -> Result<i32, PartitionerError> {
        Ok(self
            .topics
            .with(record.topic(), |(), rng| pick::uniform(record, rng)))
    }
}

/// librdkafka's random rule: a second draw if the first is unavailable, and no third.
pub(super) struct TwoDraws {
    topics: PerTopic<()>,
}

impl TwoDraws {
    pub(super) fn seeded(seed: u64) -> Self {
        Self {
            topics: PerTopic::new(seed),
        }
    }
}

impl Partitioner for TwoDraws {
    fn choose(&self, record: &Record<'_>) -> Result<i32, PartitionerError> {
        Ok(self.topics.with(record.topic(), |(), rng| {
            let first = pick::any(record, rng);
            if record.is_available(first) {
                first
            } else {
                pick::any(record, rng)
            }
        }))
    }
}
