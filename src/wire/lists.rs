//! The protocol's two kinds of list, checked once and then walked in place.
//!
//! A large group sends a million names, nearly all of them repeats. So names stay bytes, known
//! to be UTF-8, until somebody needs one as text.

use super::{DecodeError, Reader};
use crate::model::Partitions;

const COUNT_SIZE: usize = size_of::<i32>();
const EMPTY_NAME_SIZE: usize = size_of::<i16>();

/// An array of topic names, with its count in front.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct TopicList<'a>(&'a [u8]);

impl<'a> TopicList<'a> {
    pub(crate) const EMPTY: Self = Self(&[0; COUNT_SIZE]);

    /// Reads a list. One that equals `likely` costs a single comparison: a list says where it
    /// ends, so bytes that start with `likely` hold exactly that list.
    pub(crate) fn read(reader: &mut Reader<'a>, likely: Self) -> Result<Self, DecodeError> {
        if reader.skip_prefix(likely.0) {
            return Ok(likely);
        }
        let start = reader.rest();
        for _ in 0..reader.count("topic list", EMPTY_NAME_SIZE)? {
            reader.skip_string("topic name")?;
        }
        Ok(Self(reader.since(start)))
    }

    /// Whether both are the very same bytes in memory, as when [`Self::read`] guessed right.
    pub(crate) fn is(self, other: Self) -> bool {
        std::ptr::eq(self.0, other.0)
    }

    pub(crate) fn names(self) -> impl Iterator<Item = &'a [u8]> {
        let mut rest = &self.0[COUNT_SIZE..];
        std::iter::from_fn(move || split_name(&mut rest))
    }
}

/// An array of topics, each with an array of partition numbers, with its count in front.
/// Topics and numbers come in any order, and may repeat.
#[derive(Clone, Copy, Debug)]
pub(crate) struct PartitionList<'a>(&'a [u8]);

impl<'a> PartitionList<'a> {
    pub(crate) const EMPTY: Self = Self(&[0; COUNT_SIZE]);

    pub(crate) fn read(reader: &mut Reader<'a>, field: &'static str) -> Result<Self, DecodeError> {
        let start = reader.rest();
        for _ in 0..reader.count(field, EMPTY_NAME_SIZE + COUNT_SIZE)? {
            reader.skip_string("topic name")?;
            reader.skip_numbers("list of partition numbers")?;
        }
        Ok(Self(reader.since(start)))
    }

    pub(crate) fn topics(self) -> impl Iterator<Item = (&'a [u8], impl Iterator<Item = i32>)> {
        let mut rest = &self.0[COUNT_SIZE..];
        std::iter::from_fn(move || Some((split_name(&mut rest)?, split_numbers(&mut rest)?)))
    }

    pub(crate) fn to_partitions(self) -> Partitions {
        let topics = self.topics();
        Partitions::from_topics(topics.map(|(name, list)| (text(name).into(), list.collect())))
    }
}

/// A name from one of the lists, as text.
pub(crate) fn text(name: &[u8]) -> &str {
    str::from_utf8(name).expect("names are checked when their list is read")
}

#[inline]
fn split_name<'a>(rest: &mut &'a [u8]) -> Option<&'a [u8]> {
    let (length, tail) = rest.split_first_chunk()?;
    let name;
    (name, *rest) = tail.split_at_checked(u16::from_be_bytes(*length).into())?;
    Some(name)
}

#[inline]
fn split_numbers<'a>(rest: &mut &'a [u8]) -> Option<impl Iterator<Item = i32> + use<'a>> {
    let (count, tail) = rest.split_first_chunk()?;
    let count = usize::try_from(i32::from_be_bytes(*count)).unwrap_or(0);
    let numbers;
    (numbers, *rest) = tail.split_at_checked(count * size_of::<i32>())?;
    let (numbers, _) = numbers.as_chunks();
    Some(numbers.iter().copied().map(i32::from_be_bytes))
}
