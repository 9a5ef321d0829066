//! Writing of Kafka's big-endian types. A length that does not fit its prefix is an error.

use std::borrow::Borrow;

/// A length that its prefix cannot hold.
#[derive(Clone, Copy, Debug)]
pub(crate) struct TooLong {
    pub field: &'static str,
    pub length: usize,
    pub limit: usize,
}

/// A buffer that messages are written into. Methods that can fail take the name of the field.
#[derive(Clone, Debug, Default)]
pub(crate) struct Writer(Vec<u8>);

impl Writer {
    pub fn with_capacity(bytes: usize) -> Self {
        Self(Vec::with_capacity(bytes))
    }

    pub fn bytes(&self) -> &[u8] {
        &self.0
    }

    pub fn finish(self) -> Vec<u8> {
        self.0
    }

    #[inline]
    pub fn i16(&mut self, value: i16) {
        self.0.extend_from_slice(&value.to_be_bytes());
    }

    #[inline]
    pub fn i32(&mut self, value: i32) {
        self.0.extend_from_slice(&value.to_be_bytes());
    }

    #[inline]
    pub fn count(&mut self, field: &'static str, length: usize) -> Result<(), TooLong> {
        self.i32(long_length(field, length)?);
        Ok(())
    }

    #[inline]
    pub fn string(&mut self, field: &'static str, text: &str) -> Result<(), TooLong> {
        let Ok(length) = i16::try_from(text.len()) else {
            return Err(too_long(field, text.len(), i16::MAX as usize));
        };
        self.i16(length);
        self.0.extend_from_slice(text.as_bytes());
        Ok(())
    }

    pub fn nullable_string(
        &mut self,
        field: &'static str,
        text: Option<&str>,
    ) -> Result<(), TooLong> {
        match text {
            Some(text) => self.string(field, text)?,
            None => self.i16(-1),
        }
        Ok(())
    }

    pub fn user_data(&mut self, bytes: Option<&[u8]>) -> Result<(), TooLong> {
        match bytes {
            Some(bytes) => {
                self.count("user data", bytes.len())?;
                self.0.extend_from_slice(bytes);
            }
            None => self.i32(-1),
        }
        Ok(())
    }

    /// Writes topics with their partition numbers.
    pub fn partitions<'a, N>(
        &mut self,
        mut topics: impl Iterator<Item = (&'a str, N)>,
    ) -> Result<(), TooLong>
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
            Ok::<_, TooLong>(())
        })?;
        let count = long_length("list of partitions", count)?.to_be_bytes();
        self.0[start..start + count.len()].copy_from_slice(&count);
        Ok(())
    }
}

#[inline]
fn long_length(field: &'static str, length: usize) -> Result<i32, TooLong> {
    i32::try_from(length).map_err(|_| too_long(field, length, i32::MAX as usize))
}

#[cold]
fn too_long(field: &'static str, length: usize, limit: usize) -> TooLong {
    TooLong {
        field,
        length,
        limit,
    }
}
