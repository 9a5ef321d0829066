use super::per_topic::{PerTopic, fresh_seed};
use super::{Partitioner, PartitionerError, Record, pick};

/// Deals each topic's records to its available partitions in turn, or to all if none is available.
///
/// While the same partitions stay available, their record counts differ by at most one. Each topic
/// has its own turn, and a new batch does not affect it.
///
/// ```
/// use assignor::partitioner::{Partitioner, Record, RoundRobin};
///
/// let partitioner = RoundRobin::new();
/// let record = Record::new("orders", 3)?.with_availability(&|partition| partition != 1);
/// assert_eq!(partitioner.partition(&record)?, 0);
/// assert_eq!(partitioner.partition(&record)?, 2);
/// assert_eq!(partitioner.partition(&record)?, 0);
/// # Ok::<(), assignor::partitioner::PartitionerError>(())
/// ```
#[derive(Debug)]
pub struct RoundRobin {
    starts_at_random: bool,
    /// The partition that took the topic's last record.
    topics: PerTopic<Option<i32>>,
}

impl RoundRobin {
    /// Starts each topic at partition 0, as sarama's round-robin partitioner does. Java's follows
    /// the order of the broker's metadata, and need not start at 0.
    pub fn new() -> Self {
        Self {
            starts_at_random: false,
            topics: PerTopic::new(0),
        }
    }

    /// Starts each topic at a random partition. Use it for many short-lived producers, which would
    /// otherwise all load the first partitions.
    pub fn staggered() -> Self {
        Self::seeded(fresh_seed())
    }

    /// Like [`staggered`](Self::staggered), with repeatable starts.
    pub fn seeded(seed: u64) -> Self {
        Self {
            starts_at_random: true,
            topics: PerTopic::new(seed),
        }
    }
}

impl Default for RoundRobin {
    fn default() -> Self {
        Self::new()
    }
}

impl Partitioner for RoundRobin {
    fn choose(&self, record: &Record<'_>) -> Result<i32, PartitionerError> {
        let count = record.partition_count();
        Ok(self.topics.with(record.topic(), |last, rng| {
            let turn = match *last {
                Some(last) => (last + 1) % count,
                None if self.starts_at_random => pick::uniform(record, rng),
                None => 0,
            };
            let partition = (turn..count)
                .chain(0..turn)
                .find(|&partition| record.is_available(partition));
            *last.insert(partition.unwrap_or(turn))
        }))
    }
}
