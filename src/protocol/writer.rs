//! Writing of Kafka's big-endian types. A length that does not fit its prefix is an error.

use std::borrow::Borrow;
use std::ops::Range;

use super::{Error, Version};

/// Messages in the making. Methods that can fail take the name of the field.
#[derive(Clone, Debug, Default)]
pub(super) struct Writer(Vec<u8>);

impl Writer {
    pub(super) fn new(version: Version) -> Self {
        let mut writer = Self::default();
        writer.version(version);
        writer
    }

    /// Starts a message, after any that are written already.
    pub(super) fn version(&mut self, version: Version) {
        self.0.extend_from_slice(&version.number().to_be_bytes());
    }

    pub(super) fn bytes(&self) -> &[u8] {
        &self.0
    }

    pub(super) fn finish(self) -> Vec<u8> {
        self.0
    }

    #[inline]
    pub(super) fn i32(&mut self, value: i32) {
        self.0.extend_from_slice(&value.to_be_bytes());
    }

    #[inline]
    pub(super) fn count(&mut self, field: &'static str, length: usize) -> Result<(), Error> {
        self.i32(long_length(field, length)?);
        Ok(())
    }

    #[inline]
    pub(super) fn string(&mut self, field: &'static str, text: &str) -> Result<(), Error> {
        let Ok(length) = i16::try_from(text.len()) else {
            return Err(too_long(field, text.len(), i16::MAX as usize));
        };
        self.0.extend_from_slice(&length.to_be_bytes());
        self.0.extend_from_slice(text.as_bytes());
        Ok(())
    }

    pub(super) fn nullable_string(
        &mut self,
        field: &'static str,
        text: Option<&str>,
    ) -> Result<(), Error> {
        match text {
            Some(text) => self.string(field, text)?,
            None => self.0.extend_from_slice(&(-1_i16).to_be_bytes()),
        }
        Ok(())
    }

    pub(super) fn user_data(&mut self, bytes: Option<&[u8]>) -> Result<(), Error> {
        match bytes {
            Some(bytes) => {
                self.count("user data", bytes.len())?;
                self.0.extend_from_slice(bytes);
            }
            None => self.i32(-1),
        }
        Ok(())
    }

    /// Writes topics with their partition numbers, and returns where that list lies.
    pub(super) fn partitions<'a, N>(
        &mut self,
        mut topics: impl Iterator<Item = (&'a str, N)>,
    ) -> Result<Range<usize>, Error>
    where
        N: IntoIterator<Item: Borrow<i32>, IntoIter: ExactSizeIterator>,
    {
        let start = self.0.len();
        let mut count = 0;
        self.i32(0);
        topics.try_for_each(|(topic, numbers)| {
            let numbers = numbers.into_iter();
            self.string("topic name", topic)?;
            self.count("list of partition numbers", numbers.len())?;
            numbers.for_each(|number| self.i32(*number.borrow()));
            count += 1;
            Ok::<_, Error>(())
        })?;
        let count = long_length("list of partitions", count)?.to_be_bytes();
        self.0[start..start + count.len()].copy_from_slice(&count);
        Ok(start..self.0.len())
    }

    /// Writes sticky user data that repeats a list already written.
    pub(super) fn sticky_user_data(
        &mut self,
        partitions: Range<usize>,
        generation: i32,
    ) -> Result<(), Error> {
        self.count("user data", partitions.len() + size_of::<i32>())?;
        self.0.extend_from_within(partitions);
        self.i32(generation);
        Ok(())
    }
}

#[inline]
fn long_length(field: &'static str, length: usize) -> Result<i32, Error> {
    i32::try_from(length).map_err(|_| too_long(field, length, i32::MAX as usize))
}

#[cold]
fn too_long(field: &'static str, length: usize, limit: usize) -> Error {
    Error::TooLong {
        field,
        length,
        limit,
    }
}
