//! Where each client puts a key: the presets, their hashes, and the partitioner made from one.

use std::fmt;
use std::str::FromStr;

use super::keyless::TwoDraws;
use super::pick::fresh_seed;
use super::record::positive;
use super::{Partitioner, PartitionerError, Random, Record, StickyBytes};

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

/// Another client's partitioner, by name.
///
/// [`partition_for_key`](Self::partition_for_key) is its key hashing as a pure function, and
/// [`Keyed::new`] makes a whole partitioner of it.
///
/// ```
/// use assignor::partitioner::Preset;
///
/// assert_eq!(Preset::Java.partition_for_key(Some(b"order-1"), 7)?, Some(4));
/// assert_eq!(Preset::Sarama.partition_for_key(Some(b"order-1"), 7)?, Some(1));
///
/// // Java hashes an empty key. To librdkafka it is no key.
/// let librdkafka: Preset = "librdkafka".parse()?;
/// assert_eq!(Preset::Java.partition_for_key(Some(b""), 7)?, Some(2));
/// assert_eq!(librdkafka.partition_for_key(Some(b""), 7)?, None);
/// # Ok::<(), assignor::partitioner::PartitionerError>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Preset {
    /// `java`: murmur2. franz-go, kafka-python and kafkajs 2 put keys in the same places.
    #[default]
    Java,
    /// `librdkafka`: its default, `consistent_random`. CRC-32; an empty key counts as none.
    Librdkafka,
    /// `sarama`: its default, `NewHashPartitioner`. The absolute value of FNV-1a.
    Sarama,
    /// `librdkafka-consistent`: CRC-32; an empty or missing key goes to partition 0.
    LibrdkafkaConsistent,
    /// `librdkafka-murmur2`: as Java, but a missing key is hashed as an empty one.
    LibrdkafkaMurmur2,
    /// `librdkafka-murmur2-random`: as Java for every key.
    LibrdkafkaMurmur2Random,
    /// `librdkafka-fnv1a`: as sarama, but a missing key is hashed as an empty one.
    LibrdkafkaFnv1a,
    /// `librdkafka-fnv1a-random`: as sarama for every key.
    LibrdkafkaFnv1aRandom,
    /// `librdkafka-random`: ignores keys.
    LibrdkafkaRandom,
    /// `sarama-reference`: `NewReferenceHashPartitioner`. FNV-1a without its top bit, which
    /// despite the name is not Java's mapping.
    SaramaReference,
    /// `sarama-crc32`: `NewConsistentCRCHashPartitioner`. As librdkafka, but an empty key goes to
    /// partition 0.
    SaramaCrc32,
    /// `sarama-murmur2`: `NewMurmur2Partitioner`. As Java for every key.
    SaramaMurmur2,
}

impl Preset {
    /// Every preset, the three clients' defaults first.
    pub fn all() -> impl Iterator<Item = Self> {
        [
            Self::Java,
            Self::Librdkafka,
            Self::Sarama,
            Self::LibrdkafkaConsistent,
            Self::LibrdkafkaMurmur2,
            Self::LibrdkafkaMurmur2Random,
            Self::LibrdkafkaFnv1a,
            Self::LibrdkafkaFnv1aRandom,
            Self::LibrdkafkaRandom,
            Self::SaramaReference,
            Self::SaramaCrc32,
            Self::SaramaMurmur2,
        ]
        .into_iter()
    }

    /// The name that [`Display`](fmt::Display) writes and [`FromStr`] reads.
    pub fn name(self) -> &'static str {
        match self {
            Self::Java => "java",
            Self::Librdkafka => "librdkafka",
            Self::Sarama => "sarama",
            Self::LibrdkafkaConsistent => "librdkafka-consistent",
            Self::LibrdkafkaMurmur2 => "librdkafka-murmur2",
            Self::LibrdkafkaMurmur2Random => "librdkafka-murmur2-random",
            Self::LibrdkafkaFnv1a => "librdkafka-fnv1a",
            Self::LibrdkafkaFnv1aRandom => "librdkafka-fnv1a-random",
            Self::LibrdkafkaRandom => "librdkafka-random",
            Self::SaramaReference => "sarama-reference",
            Self::SaramaCrc32 => "sarama-crc32",
            Self::SaramaMurmur2 => "sarama-murmur2",
        }
    }

    /// The partition that this client gives a serialized key, or `None` where it turns to its rule
    /// for records without a key.
    ///
    /// # Errors
    ///
    /// If `partition_count` is not positive.
    #[inline]
    pub fn partition_for_key(
        self,
        key: Option<&[u8]>,
        partition_count: i32,
    ) -> Result<Option<i32>, PartitionerError> {
        Ok(self.place(key, positive(partition_count)?))
    }

    /// `count` is positive.
    #[inline]
    fn place(self, key: Option<&[u8]>, count: i32) -> Option<i32> {
        use KeyHash::{Crc32Unsigned, Fnv1aAbsolute, Fnv1aMasked, Murmur2Masked};

        let (hash, key) = match self {
            Self::Java | Self::LibrdkafkaMurmur2Random | Self::SaramaMurmur2 => {
                (Murmur2Masked, key?)
            }
            Self::Librdkafka => (Crc32Unsigned, key.filter(|key| !key.is_empty())?),
            Self::Sarama | Self::LibrdkafkaFnv1aRandom => (Fnv1aAbsolute, key?),
            Self::LibrdkafkaConsistent => (Crc32Unsigned, key.unwrap_or_default()),
            Self::LibrdkafkaMurmur2 => (Murmur2Masked, key.unwrap_or_default()),
            Self::LibrdkafkaFnv1a => (Fnv1aAbsolute, key.unwrap_or_default()),
            Self::LibrdkafkaRandom => return None,
            Self::SaramaReference => (Fnv1aMasked, key?),
            Self::SaramaCrc32 => (Crc32Unsigned, key?),
        };
        Some(hash.partition(key, count))
    }
}

impl fmt::Display for Preset {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

/// Reads a preset's name or a value of librdkafka's `partitioner` setting, such as
/// `murmur2_random`, in any letter case. `franz-go`, `kafka-python` and `kafkajs` give
/// [`Preset::Java`], which places keys as they do.
impl FromStr for Preset {
    type Err = PartitionerError;

    fn from_str(name: &str) -> Result<Self, PartitionerError> {
        let wanted = name.trim().to_ascii_lowercase().replace('_', "-");
        match wanted.as_str() {
            "franz-go" | "kafka-python" | "kafkajs" => Ok(Self::Java),
            "consistent-random" | "librdkafka-consistent-random" => Ok(Self::Librdkafka),
            wanted => Self::all()
                .find(|preset| {
                    let name = preset.name();
                    name == wanted || name.strip_prefix("librdkafka-") == Some(wanted)
                })
                .ok_or_else(|| PartitionerError::UnknownPreset {
                    name: name.into(),
                    known: Vec::from_iter(Self::all().map(Self::name)).join(", "),
                }),
        }
    }
}

/// MurmurHash2 with Kafka's seed: the bits of Java's `Utils.murmur2`.
#[inline]
fn murmur2(key: &[u8]) -> u32 {
    const SEED: u32 = 0x9747_b28c;
    const MULTIPLIER: u32 = 0x5bd1_e995;

    let (words, tail) = key.as_chunks::<4>();
    let mut hash = SEED ^ key.len() as u32;
    for &word in words {
        let word = u32::from_le_bytes(word).wrapping_mul(MULTIPLIER);
        hash = hash.wrapping_mul(MULTIPLIER) ^ (word ^ (word >> 24)).wrapping_mul(MULTIPLIER);
    }
    if !tail.is_empty() {
        hash = (hash ^ little_endian(tail)).wrapping_mul(MULTIPLIER);
    }
    hash = (hash ^ (hash >> 13)).wrapping_mul(MULTIPLIER);
    hash ^ (hash >> 15)
}

/// Reads one to three bytes. The first, middle and last cover them all, without a branch on a
/// length that the processor cannot predict.
#[inline]
fn little_endian(tail: &[u8]) -> u32 {
    let byte = |index: usize| u32::from(tail[index]) << (8 * index);
    byte(0) | byte(tail.len() / 2) | byte(tail.len() - 1)
}

/// The CRC-32 of zlib and librdkafka. It is not the CRC-32C that guards Kafka's record batches.
#[inline]
fn crc32(key: &[u8]) -> u32 {
    crc32fast::hash(key)
}

/// The 32-bit FNV-1a hash, as sarama uses it.
#[inline]
pub(super) fn fnv1a(key: &[u8]) -> u32 {
    const OFFSET_BASIS: u32 = 0x811c_9dc5;
    const PRIME: u32 = 0x0100_0193;

    key.iter().fold(OFFSET_BASIS, |hash, &byte| {
        (hash ^ u32::from(byte)).wrapping_mul(PRIME)
    })
}

/// A hash, and what a client does about its top bit. Clients that share a hash but differ in
/// this disagree on up to half of all keys.
#[derive(Clone, Copy, Debug)]
enum KeyHash {
    Murmur2Masked,
    Crc32Unsigned,
    Fnv1aAbsolute,
    Fnv1aMasked,
}

impl KeyHash {
    /// `count` is positive.
    #[inline]
    fn partition(self, key: &[u8], count: i32) -> i32 {
        const WITHOUT_SIGN: u32 = 0x7fff_ffff;

        let hash = match self {
            Self::Murmur2Masked => murmur2(key) & WITHOUT_SIGN,
            Self::Crc32Unsigned => crc32(key),
            Self::Fnv1aAbsolute => fnv1a(key).cast_signed().unsigned_abs(),
            Self::Fnv1aMasked => fnv1a(key) & WITHOUT_SIGN,
        };
        (hash % count.cast_unsigned()).cast_signed()
    }
}
