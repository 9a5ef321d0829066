//! Bounds-checked reading of Kafka's big-endian types. Nothing here allocates: what is read
//! borrows from the input, so no length that the input states can cost memory.

/// Bytes that are not a subscription or an assignment. It names the field and its offset.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the {field} at byte {offset} {problem}")]
pub struct DecodeError {
    field: &'static str,
    offset: usize,
    problem: Problem,
}

impl DecodeError {
    pub(crate) fn new(field: &'static str, offset: usize, problem: Problem) -> Self {
        Self {
            field,
            offset,
            problem,
        }
    }

    /// The field that could not be read, such as `topic name`.
    pub fn field(&self) -> &str {
        self.field
    }

    /// Where that field starts, in bytes from the start of the message.
    pub fn offset(&self) -> usize {
        self.offset
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub(crate) enum Problem {
    #[error("is cut off")]
    CutOff,
    #[error("starts with a negative number, {0}")]
    Negative(i32),
    #[error("has length {length}, but only {left} bytes follow")]
    Overlong { length: usize, left: usize },
    #[error("is not UTF-8")]
    NotUtf8,
}

/// A position in one message. Each method takes the name of the field, for its error.
#[derive(Clone, Debug)]
pub(crate) struct Reader<'a> {
    rest: &'a [u8],
    total: usize,
}

impl<'a> Reader<'a> {
    pub(crate) fn new(bytes: &'a [u8]) -> Self {
        Self {
            rest: bytes,
            total: bytes.len(),
        }
    }

    /// The bytes not yet read.
    pub(crate) fn rest(&self) -> &'a [u8] {
        self.rest
    }

    /// The bytes read since `earlier` was [`Self::rest`].
    pub(crate) fn since(&self, earlier: &'a [u8]) -> &'a [u8] {
        &earlier[..earlier.len() - self.rest.len()]
    }

    /// Passes over `expected` if that is what comes next.
    pub(crate) fn skip_prefix(&mut self, expected: &[u8]) -> bool {
        let rest = self.rest.strip_prefix(expected);
        self.rest = rest.unwrap_or(self.rest);
        rest.is_some()
    }

    #[inline]
    pub(crate) fn i16(&mut self, field: &'static str) -> Result<i16, DecodeError> {
        self.fixed(field).map(i16::from_be_bytes)
    }

    #[inline]
    pub(crate) fn i32(&mut self, field: &'static str) -> Result<i32, DecodeError> {
        self.fixed(field).map(i32::from_be_bytes)
    }

    /// The length of an array whose items take `item_size` bytes or more. Null counts as empty.
    #[inline]
    pub(crate) fn count(
        &mut self,
        field: &'static str,
        item_size: usize,
    ) -> Result<usize, DecodeError> {
        let count = self.i32(field)?;
        match usize::try_from(count) {
            Ok(length) if length <= self.rest.len() / item_size => Ok(length),
            Ok(length) => Err(self.overlong(field, size_of::<i32>(), length)),
            Err(_) if count == -1 => Ok(0),
            Err(_) => Err(self.error(field, size_of::<i32>(), Problem::Negative(count))),
        }
    }

    /// Passes over an array of `i32`.
    #[inline]
    pub(crate) fn skip_numbers(&mut self, field: &'static str) -> Result<(), DecodeError> {
        let count = self.count(field, size_of::<i32>())?;
        self.rest = &self.rest[count * size_of::<i32>()..];
        Ok(())
    }

    /// Passes over a string that may not be null, and checks that it is text.
    #[inline(always)]
    pub(crate) fn skip_string(&mut self, field: &'static str) -> Result<(), DecodeError> {
        let length = self.i16(field)?;
        let Ok(length) = usize::try_from(length) else {
            return Err(self.error(field, size_of::<i16>(), Problem::Negative(length.into())));
        };
        let bytes = self.body(field, size_of::<i16>(), length)?;
        // Kafka's topic names are ASCII, which is far quicker to check.
        if !is_ascii(bytes) {
            self.text(field, bytes)?;
        }
        Ok(())
    }

    pub(crate) fn nullable_string(
        &mut self,
        field: &'static str,
    ) -> Result<Option<&'a str>, DecodeError> {
        let Ok(length) = usize::try_from(self.i16(field)?) else {
            return Ok(None);
        };
        let bytes = self.body(field, size_of::<i16>(), length)?;
        self.text(field, bytes).map(Some)
    }

    pub(crate) fn nullable_bytes(
        &mut self,
        field: &'static str,
    ) -> Result<Option<&'a [u8]>, DecodeError> {
        let Ok(length) = usize::try_from(self.i32(field)?) else {
            return Ok(None);
        };
        self.body(field, size_of::<i32>(), length).map(Some)
    }

    #[inline]
    fn fixed<const N: usize>(&mut self, field: &'static str) -> Result<[u8; N], DecodeError> {
        let Some((bytes, rest)) = self.rest.split_first_chunk() else {
            return Err(self.error(field, 0, Problem::CutOff));
        };
        self.rest = rest;
        Ok(*bytes)
    }

    /// The `length` bytes that follow a length prefix of `prefix_size` bytes.
    #[inline]
    fn body(
        &mut self,
        field: &'static str,
        prefix_size: usize,
        length: usize,
    ) -> Result<&'a [u8], DecodeError> {
        let Some((bytes, rest)) = self.rest.split_at_checked(length) else {
            return Err(self.overlong(field, prefix_size, length));
        };
        self.rest = rest;
        Ok(bytes)
    }

    /// `bytes` is the body of the string just read.
    #[inline]
    fn text(&self, field: &'static str, bytes: &'a [u8]) -> Result<&'a str, DecodeError> {
        str::from_utf8(bytes)
            .map_err(|_| self.error(field, size_of::<i16>() + bytes.len(), Problem::NotUtf8))
    }

    #[inline]
    fn overlong(&self, field: &'static str, prefix_size: usize, length: usize) -> DecodeError {
        let left = self.rest.len();
        self.error(field, prefix_size, Problem::Overlong { length, left })
    }

    /// An error in a field of which `read` bytes have been consumed.
    #[inline]
    fn error(&self, field: &'static str, read: usize, problem: Problem) -> DecodeError {
        DecodeError::new(field, self.total - self.rest.len() - read, problem)
    }
}

/// As `<[u8]>::is_ascii`, which takes a slice as short as a topic name one byte at a time.
#[inline]
fn is_ascii(bytes: &[u8]) -> bool {
    const HIGH_BITS: u64 = u64::from_ne_bytes([0x80; 8]);
    let Some(&last) = bytes.last_chunk() else {
        return bytes.is_ascii();
    };
    // The last eight bytes cover what the whole words leave over.
    let (words, _) = bytes.as_chunks();
    let mut words = words.iter().copied().map(u64::from_ne_bytes);
    u64::from_ne_bytes(last) & HIGH_BITS == 0 && words.all(|word| word & HIGH_BITS == 0)
}
