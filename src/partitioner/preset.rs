use std::fmt;
use std::str::FromStr;

use super::PartitionerError;
use super::hash::KeyHash;
use super::record::positive;

/// Another client's partitioner, by name.
///
/// [`partition_for_key`](Self::partition_for_key) is its key hashing as a pure function, and
/// [`Keyed::new`](super::Keyed::new) makes a whole partitioner of it.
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
    pub(super) fn place(self, key: Option<&[u8]>, count: i32) -> Option<i32> {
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
