//! A file or standard input, as text.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};

/// About one and a half million rows of the offsets view.
const MOST_MEBIBYTES: u64 = 256;

/// One input.
pub struct Source {
    /// What messages call it.
    pub name: String,
    pub text: String,
}

impl Source {
    /// Reads the file at `path`, or standard input for `-`.
    pub fn read(path: &Path) -> Result<Self> {
        let (name, bytes) = if path == Path::new("-") {
            ("standard input".to_owned(), read_some(io::stdin().lock()))
        } else {
            (
                path.display().to_string(),
                File::open(path).and_then(read_some),
            )
        };
        let bytes = bytes.with_context(|| format!("cannot read {name}"))?;
        ensure!(
            bytes.len() as u64 <= MOST_MEBIBYTES << 20,
            "{name} goes past the limit of {MOST_MEBIBYTES} MiB"
        );
        let (text, encoding, is_malformed) = encoding_rs::UTF_8.decode(&bytes);
        if is_malformed {
            let sound = text
                .split(char::REPLACEMENT_CHARACTER)
                .next()
                .unwrap_or_default();
            let line = sound.matches('\n').count() + 1;
            bail!(
                "{name}, line {line}: this is not {} text; save it as UTF-8",
                encoding.name()
            );
        }
        ensure!(!text.trim().is_empty(), "{name} is empty");
        let text = text.into_owned();
        Ok(Self { name, text })
    }

    pub fn is_json(&self) -> bool {
        self.text.trim_start().starts_with('{') || self.name.to_lowercase().ends_with(".json")
    }
}

/// Stops one byte past the limit.
fn read_some(reader: impl Read) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    reader
        .take((MOST_MEBIBYTES << 20) + 1)
        .read_to_end(&mut bytes)?;
    Ok(bytes)
}
