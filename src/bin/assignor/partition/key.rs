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

impl Notation {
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
