use std::fmt;

use super::per_topic::fresh_seed;
use super::random::TwoDraws;
use super::{Partitioner, PartitionerError, Preset, Random, Record, StickyBytes};

/// Hashes keys as another client does, and hands the other records to a second rule.
///
/// A keyed call allocates nothing, takes no lock and ignores availability: a key that moved while
/// its partition was down would lose its order. The default is [`Preset::Java`].
///
/// Until [`with_keyless`](Self::with_keyless) replaces it, the second rule is the client's own:
///
/// | Presets | Records without a key |
/// |---|---|
/// | Java | [`StickyBytes`] with its defaults |
/// | sarama's | [`Random`] |
/// | librdkafka's | A random partition, drawn once more if it is unavailable; the second draw stands. This is librdkafka with `sticky.partitioning.linger.ms=0`. |
///
/// ```
/// use assignor::partitioner::{Keyed, Partitioner, Preset, Record, StickyBytes};
///
/// let partitioner =
///     Keyed::new(Preset::Java).with_keyless(StickyBytes::new().with_batch_size(64 * 1024));
/// let record = Record::new("orders", 7)?.with_key(b"order-1");
/// assert_eq!(partitioner.partition(&record)?, 4);
/// assert_eq!(partitioner.partition(&record.with_partition(2))?, 2);
/// # Ok::<(), assignor::partitioner::PartitionerError>(())
/// ```
pub struct Keyed {
    preset: Preset,
    keyless: Box<dyn Partitioner>,
}

impl Keyed {
    /// Does what the preset's client does, with a [seed](super#seeds) of its own.
    pub fn new(preset: Preset) -> Self {
        Self::seeded(preset, fresh_seed())
    }

    /// Like [`new`](Self::new), with repeatable picks for records without a key.
    pub fn seeded(preset: Preset, seed: u64) -> Self {
        let keyless: Box<dyn Partitioner> = match preset {
            Preset::Java => Box::new(StickyBytes::seeded(seed)),
            Preset::Sarama
            | Preset::SaramaReference
            | Preset::SaramaCrc32
            | Preset::SaramaMurmur2 => Box::new(Random::seeded(seed)),
            Preset::Librdkafka
            | Preset::LibrdkafkaConsistent
            | Preset::LibrdkafkaMurmur2
            | Preset::LibrdkafkaMurmur2Random
            | Preset::LibrdkafkaFnv1a
            | Preset::LibrdkafkaFnv1aRandom
            | Preset::LibrdkafkaRandom => Box::new(TwoDraws::seeded(seed)),
        };
        Self { preset, keyless }
    }

    /// Replaces the rule for the records that the preset does not hash: those for which
    /// [`Preset::partition_for_key`] gives `None`.
    #[must_use]
    pub fn with_keyless(mut self, rule: impl Partitioner + 'static) -> Self {
        self.keyless = Box::new(rule);
        self
    }
}

impl Default for Keyed {
    fn default() -> Self {
        Self::new(Preset::default())
    }
}

impl fmt::Debug for Keyed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Keyed")
            .field("preset", &self.preset)
            .finish_non_exhaustive()
    }
}

impl Partitioner for Keyed {
    #[inline]
    fn choose(&self, record: &Record<'_>) -> Result<i32, PartitionerError> {
        match self.preset.place(record.key(), record.partition_count()) {
            Some(partition) => Ok(partition),
            None => self.keyless.choose(record),
        }
    }

    fn on_new_batch(&self, topic: &str, partition: i32) {
        self.keyless.on_new_batch(topic, partition);
    }
}
