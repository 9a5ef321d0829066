//! An input file, read whole.

use std::io::Read;
use std::path::Path;

use anyhow::{Context, Result, anyhow, ensure};

/// This is about one and a half million rows of the offsets view.
const MOST_MEBIBYTES: u64 = 256;

/// A message about an input of the wrong kind ends with this.
pub const ACCEPTED: &str = "give the output of `kafka-consumer-groups.sh --describe` or \
    `rpk group describe`, with its header, or a JSON group as `assignor show --format json` writes it";

pub struct Source {
    /// Messages call the file by this name.
    pub name: String,
    pub text: String,
}

impl Source {
    /// Reads the file at `path`, or standard input for `-`.
    pub fn read(path: &Path) -> Result<Self> {
        let (name, reader) = crate::text::open(path)?;
        let (mut bytes, limit) = (Vec::new(), MOST_MEBIBYTES << 20);
        let length = reader.take(limit + 1).read_to_end(&mut bytes);
        ensure!(
            length.with_context(|| format!("cannot read {name}"))? as u64 <= limit,
            "{name} goes past the limit of {MOST_MEBIBYTES} MiB"
        );
        let text = String::from_utf8(bytes).map_err(|error| {
            let valid = &error.as_bytes()[..error.utf8_error().valid_up_to()];
            let line = valid.split(|byte| *byte == b'\n').count();
            anyhow!("{name}, line {line}: this is not UTF-8 text; save it as UTF-8")
        })?;
        ensure!(!text.trim().is_empty(), "{name} is empty");
        Ok(Self { name, text })
    }

    pub fn is_json(&self) -> bool {
        self.text.trim_start().starts_with('{') || self.name.to_lowercase().ends_with(".json")
    }
}
