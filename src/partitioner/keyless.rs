//! The rules for records without a key.

use super::pick::{self, PerTopic, fresh_seed};
use super::{Partitioner, PartitionerError, Record};

/// Java's default `batch.size`.
const DEFAULT_BATCH_SIZE: usize = 16 * 1024;

/// Stays on one partition for a batch's worth of bytes, then picks again at random: KIP-794,
/// Java's default since 3.3.
///
/// It needs no call to [`on_new_batch`](Partitioner::on_new_batch), and uses what the client knows:
///
/// - Each record counts for its [`size`](Record::size), and for at least one byte.
/// - Given [queue lengths](Record::with_queue_lengths), it favours short queues. A partition's
///   weight is one more than the longest queue, less its own. Otherwise every available partition
///   gets equally many bytes in the long run, as with `partitioner.adaptive.partitioning.enable=false`.
/// - Given [open batches](Record::with_open_batches), it stays until the batch is finished rather
///   than leave a small one behind, but not beyond twice the batch size.
///
/// A new pick may be the same partition. Unlike Java's, it leaves a partition that becomes
/// unavailable at once, if another is available.
#[derive(Debug)]
pub struct StickyBytes {
    batch_size: usize,
    topics: PerTopic<Option<Stay>>,
}

/// The current partition, and what it has been sent since it was picked.
#[derive(Clone, Copy, Debug)]
struct Stay {
    partition: i32,
    bytes: usize,
}

impl StickyBytes {
    /// With batches of 16 KiB and a [seed](super#seeds) of its own.
    pub fn new() -> Self {
        Self::seeded(fresh_seed())
    }

    /// Like [`new`](Self::new), with repeatable picks.
    pub fn seeded(seed: u64) -> Self {
        Self {
            batch_size: DEFAULT_BATCH_SIZE,
            topics: PerTopic::new(seed),
        }
    }

    /// Sets the producer's `batch.size`. With 0, it picks again for every record.
    #[must_use]
    pub fn with_batch_size(mut self, bytes: usize) -> Self {
        self.batch_size = bytes;
        self
    }

    fn goes_on(&self, stay: Stay, record: &Record<'_>) -> bool {
        let has_room = stay.bytes < self.batch_size
            || (stay.bytes < self.batch_size.saturating_mul(2)
                && record.has_open_batch(stay.partition));
        has_room && pick::can_stay(record, stay.partition)
    }
}

impl Default for StickyBytes {
    fn default() -> Self {
        Self::new()
    }
}

impl Partitioner for StickyBytes {
    fn choose(&self, record: &Record<'_>) -> Result<i32, PartitionerError> {
        Ok(self.topics.with(record.topic(), |current, rng| {
            let (partition, sent) = match *current {
                Some(stay) if self.goes_on(stay, record) => (stay.partition, stay.bytes),
                _ => (pick::by_queue_length(record, rng), 0),
            };
            // Records that counted for nothing would never end a stay.
            let bytes = sent.saturating_add(record.size().max(1));
            *current = Some(Stay { partition, bytes });
            partition
        }))
    }
}

/// Stays on one partition until its batch is finished, then moves to a random other one: KIP-480,
/// Java's default from 2.4 to 3.2.
///
/// The client must call [`on_new_batch`](Partitioner::on_new_batch), or every record goes to one
/// partition. Partitions get equally many batches in the long run, so a slow broker, whose batches
/// have longer to fill, gets more records. [`StickyBytes`](super::StickyBytes) has neither drawback.
///
/// Unlike Java's, it leaves a partition that becomes unavailable at once, if another is available.
#[derive(Debug)]
pub struct StickyBatch {
    topics: PerTopic<Batch>,
}

#[derive(Clone, Copy, Debug, Default)]
enum Batch {
    #[default]
    None,
    Filling(i32),
    Finished(i32),
}

impl StickyBatch {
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

impl Default for StickyBatch {
    fn default() -> Self {
        Self::new()
    }
}

impl Partitioner for StickyBatch {
    fn choose(&self, record: &Record<'_>) -> Result<i32, PartitionerError> {
        Ok(self.topics.with(record.topic(), |batch, rng| {
            let partition = match *batch {
                Batch::Filling(current) if pick::can_stay(record, current) => current,
                Batch::Filling(_) | Batch::None => pick::uniform(record, rng),
                Batch::Finished(last) => {
                    let is_other = |other| other != last && record.is_available(other);
                    pick::uniform_where(record, rng, is_other)
                        .unwrap_or_else(|| pick::uniform(record, rng))
                }
            };
            *batch = Batch::Filling(partition);
            partition
        }))
    }

    fn on_new_batch(&self, topic: &str, partition: i32) {
        self.topics.with(topic, |batch, _| {
            // Keyed records fill batches on other partitions, and those are no reason to move.
            if matches!(*batch, Batch::Filling(current) if current == partition) {
                *batch = Batch::Finished(partition);
            }
        });
    }
}

/// Deals each topic's records to its available partitions in turn, or to all if none is available.
///
/// While the same partitions stay available, their record counts differ by at most one. Each topic
/// has its own turn, and a new batch does not affect it.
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

/// Sends each record to a random available partition, or to any if none is available.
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
