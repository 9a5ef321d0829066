//! From a key as it is written to the bytes that a producer would hash.

use std::borrow::Cow;

use anyhow::{Context, Result};

/// How keys are written.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Notation {
    /// The key's own UTF-8.
    Text,
    /// Two digits a byte, with an optional `0x` in front and spaces between.
    Hex,
}

/// A key that is shown is cut after this many bytes.
const LONGEST_SHOWN: usize = 100;

impl Notation {
    /// The key as it would be written, with `...` in place of the end of a long one.
    pub fn abridged(self, key: &[u8]) -> String {
        let (start, rest) = key.split_at(key.len().min(LONGEST_SHOWN));
        let written = match self {
            Self::Text => start.utf8_chunks().map(|chunk| chunk.valid()).collect(),
            Self::Hex => hex::encode(start),
        };
        written + if rest.is_empty() { "" } else { "..." }
    }

    /// The serialized key.
    pub fn bytes(self, written: &str) -> Result<Cow<'_, [u8]>> {
        match self {
            Self::Text => Ok(written.as_bytes().into()),
            Self::Hex => {
                let digits: String = written.split_whitespace().collect();
                let bare = ["0x", "0X"]
                    .iter()
                    .find_map(|mark| digits.strip_prefix(mark));
                let bytes = hex::decode(bare.unwrap_or(&digits));
                Ok(bytes
                    .context("--hex needs two hexadecimal digits a byte")?
                    .into())
            }
        }
    }
}

/// A key in quotes, where it or its ends would otherwise be invisible.
pub fn quoted(key: &str) -> String {
    if key.is_empty() || key.trim() != key {
        format!("\"{key}\"")
    } else {
        key.into()
    }
}
