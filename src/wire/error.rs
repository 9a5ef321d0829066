//! What can be wrong with bytes that are read.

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
