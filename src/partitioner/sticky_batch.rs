use super::per_topic::{PerTopic, fresh_seed};
use super::{Partitioner, PartitionerError, Record, pick};

/// Stays on one partition until its batch is finished, then moves to a random other one: KIP-480,
/// Java's default from 2.4 to 3.2.
///
/// The client must call [`on_new_batch`](Partitioner::on_new_batch), or every record goes to one
/// partition. Partitions get equally many batches in the long run, so a slow broker, whose batches
/// have longer to fill, gets more records. [`StickyBytes`](super::StickyBytes) has neither drawback.
///
/// Unlike Java's, it leaves a partition that becomes unavailable at once, if another is available.
///
/// ```
/// use assignor::partitioner::{Partitioner, Record, StickyBatch};
///
/// let partitioner = StickyBatch::new();
/// let record = Record::new("orders", 7)?;
/// let first = partitioner.partition(&record)?;
/// assert_eq!(partitioner.partition(&record)?, first);
/// partitioner.on_new_batch("orders", first);
/// assert_ne!(partitioner.partition(&record)?, first);
/// # Ok::<(), assignor::partitioner::PartitionerError>(())
/// ```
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
