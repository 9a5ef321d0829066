//! Opens the files that a user names, as text.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use anyhow::{Context, Result};
use encoding_rs_io::DecodeReaderBytesBuilder;

/// Opens the file at `path`, or standard input for `-`, and gives the name that messages call it.
///
/// A byte-order mark picks the encoding. Invalid UTF-8 passes through for the caller to refuse,
/// since a replacement character would change an id or a key.
pub fn open(path: &Path) -> Result<(String, impl Read + use<>)> {
    let (name, bytes): (String, Box<dyn Read>) = if path == Path::new("-") {
        ("standard input".into(), Box::new(io::stdin()))
    } else {
        let name = path.display().to_string();
        let file = File::open(path).with_context(|| format!("cannot read {name}"))?;
        (name, Box::new(file))
    };
    let mut decoder = DecodeReaderBytesBuilder::new();
    Ok((
        name,
        decoder.utf8_passthru(true).strip_bom(true).build(bytes),
    ))
}
