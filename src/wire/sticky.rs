//! The user data of the sticky strategies, as every client writes it.
//!
//! That of `sticky` is a list of partitions and then, optionally, a generation. It has no version
//! number, except from kafka-python 3. That of `cooperative-sticky` is a lone generation from Java
//! and sarama, the `sticky` layout from librdkafka and franz-go, and empty from kafka-python.

use std::borrow::Borrow;

use super::{PartitionList, Reader, TooLong, Writer};

/// kafka-python 3 puts this before its sticky user data. Without it, these bytes would start a
/// list of 65,536 topics or more, so that reading is tried first and nearly always fails at once.
const PYTHON_PREFIX: [u8; 2] = [0, 1];

/// Starts user data with the history of `sticky`: the partitions by topic, then the generation.
pub(crate) fn write_history<'a>(
    topics: impl Iterator<
        Item = (
            &'a str,
            impl IntoIterator<Item: Borrow<i32>, IntoIter: ExactSizeIterator>,
        ),
    >,
    generation: i32,
) -> Result<Writer, TooLong> {
    let mut writer = Writer::default();
    writer.partitions(topics)?;
    writer.i32(generation);
    Ok(writer)
}

/// Reads the user data of `sticky`. Bytes after the generation are ignored, as Java ignores them.
pub(crate) fn read_history(user_data: &[u8]) -> Option<(PartitionList<'_>, Option<i32>)> {
    let (partitions, rest) = split_partitions(user_data)
        .or_else(|| split_partitions(user_data.strip_prefix(&PYTHON_PREFIX)?))?;
    Some((
        partitions,
        rest.first_chunk().copied().map(i32::from_be_bytes),
    ))
}

/// Reads the user data of `cooperative-sticky`. Only an exact fit counts, because a wrong
/// generation could outrank a partition's true owner.
pub(crate) fn read_generation(user_data: &[u8]) -> Option<i32> {
    let exactly_a_number = |bytes: &[u8]| bytes.try_into().ok().map(i32::from_be_bytes);
    exactly_a_number(user_data).or_else(|| exactly_a_number(split_partitions(user_data)?.1))
}

/// Reads the user data of any other strategy that wants its history: the history of `sticky`, and
/// then the strategy's own user data as nullable bytes. Only an exact fit counts.
pub(crate) fn read_carried(user_data: &[u8]) -> Option<(PartitionList<'_>, i32, Option<&[u8]>)> {
    let (partitions, rest) = split_partitions(user_data)?;
    let mut reader = Reader::new(rest);
    let generation = reader.i32("generation").ok()?;
    let own = reader.nullable_bytes("user data").ok()?;
    reader
        .rest()
        .is_empty()
        .then_some((partitions, generation, own))
}

fn split_partitions(user_data: &[u8]) -> Option<(PartitionList<'_>, &[u8])> {
    let mut reader = Reader::new(user_data);
    let partitions = PartitionList::read(&mut reader, "sticky history").ok()?;
    Some((partitions, reader.rest()))
}
