use super::per_topic::{PerTopic, fresh_seed};
use super::{Partitioner, PartitionerError, Record, pick};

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
///   gets equally many bytes in the long run.
/// - Given [open batches](Record::with_open_batches), it stays until the batch is finished rather
///   than leave a small one behind, but not beyond twice the batch size.
///
/// A new pick may be the same partition. Unlike Java's, it leaves a partition that becomes
/// unavailable at once, if another is available.
///
/// ```
/// use assignor::partitioner::{Partitioner, Record, StickyBytes};
///
/// let partitioner = StickyBytes::new().with_batch_size(1000);
/// let record = Record::new("orders", 7)?.with_value(&[0; 100]);
/// let first = partitioner.partition(&record)?;
/// for _ in 1..10 {
///     assert_eq!(partitioner.partition(&record)?, first);
/// }
/// # Ok::<(), assignor::partitioner::PartitionerError>(())
/// ```
#[derive(Debug)]
pub struct StickyBytes {
    batch_size: usize,
    adaptive: bool,
    topics: PerTopic<Option<Stay>>,
}

/// The current partition, and what it has been sent since it was picked.
#[derive(Clone, Copy, Debug)]
struct Stay {
    partition: i32,
    bytes: usize,
}

impl StickyBytes {
    /// Adaptive, with batches of 16 KiB and a [seed](super#seeds) of its own.
    pub fn new() -> Self {
        Self::seeded(fresh_seed())
    }

    /// Like [`new`](Self::new), with repeatable picks.
    pub fn seeded(seed: u64) -> Self {
        Self {
            batch_size: DEFAULT_BATCH_SIZE,
            adaptive: true,
            topics: PerTopic::new(seed),
        }
    }

    /// Sets the producer's `batch.size`. With 0, it picks again for every record.
    #[must_use]
    pub fn with_batch_size(mut self, bytes: usize) -> Self {
        self.batch_size = bytes;
        self
    }

    /// Sets whether queue lengths count, like Java's `partitioner.adaptive.partitioning.enable`.
    /// With `false`, picks are uniform.
    #[must_use]
    pub fn with_adaptive(mut self, adaptive: bool) -> Self {
        self.adaptive = adaptive;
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
                _ if self.adaptive => (pick::by_queue_length(record, rng), 0),
                _ => (pick::uniform(record, rng), 0),
            };
            // Records that counted for nothing would never end a stay.
            let bytes = sent.saturating_add(record.size().max(1));
            *current = Some(Stay { partition, bytes });
            partition
        }))
    }
}
