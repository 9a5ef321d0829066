//! The clients' key hashes, and the ways in which they turn a hash into a partition.

/// MurmurHash2 with Kafka's seed: the bits of Java's `Utils.murmur2`.
///
/// ```
/// assert_eq!(assignor::partitioner::murmur2(b"foobar"), 0xd0e4_7bbe);
/// ```
#[inline]
#[must_use]
pub fn murmur2(key: &[u8]) -> u32 {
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
///
/// ```
/// assert_eq!(assignor::partitioner::crc32(b"foobar"), 0x9ef6_1f95);
/// ```
#[inline]
#[must_use]
pub fn crc32(key: &[u8]) -> u32 {
    crc32fast::hash(key)
}

/// The 32-bit FNV-1a hash, as sarama uses it.
///
/// ```
/// assert_eq!(assignor::partitioner::fnv1a(b"foobar"), 0xbf9c_f968);
/// ```
#[inline]
#[must_use]
pub fn fnv1a(key: &[u8]) -> u32 {
    const OFFSET_BASIS: u32 = 0x811c_9dc5;
    const PRIME: u32 = 0x0100_0193;

    key.iter().fold(OFFSET_BASIS, |hash, &byte| {
        (hash ^ u32::from(byte)).wrapping_mul(PRIME)
    })
}

/// A hash, and what a client does about its top bit. Clients that share a hash but differ in
/// this disagree on up to half of all keys.
#[derive(Clone, Copy, Debug)]
pub(super) enum KeyHash {
    Murmur2Masked,
    Crc32Unsigned,
    Fnv1aAbsolute,
    Fnv1aMasked,
}

impl KeyHash {
    /// `count` is positive.
    #[inline]
    pub(super) fn partition(self, key: &[u8], count: i32) -> i32 {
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
