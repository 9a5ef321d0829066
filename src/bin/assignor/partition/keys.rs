//! From keys as they are written, on the command line or in a file, to the bytes that a producer
//! would hash.

use std::borrow::Cow;
use std::io::{BufRead, BufReader, Read};
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};

use crate::output;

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

/// Kafka's default `max.request.size`, so no longer key could be sent. It bounds our memory.
const LONGEST_LINE: usize = 1024 * 1024;

/// Calls `visit` with each key of the file, or of standard input for `-`, and then notes the lines
/// that may not mean what they were taken for.
pub fn for_each_key(
    path: &Path,
    notation: Notation,
    visit: impl FnMut(&[u8]) -> Result<()>,
) -> Result<()> {
    let (name, text) = crate::input::open(path)?;
    read(text, notation, visit).context(name)
}

fn read(
    source: impl Read,
    notation: Notation,
    mut visit: impl FnMut(&[u8]) -> Result<()>,
) -> Result<()> {
    let mut oddities = Oddities::default();
    let mut has_keys = false;
    for_each_line(source, |number, line| {
        let oddity = Oddity::of(line, notation);
        oddities.add(oddity, number);
        if oddity == Some(Oddity::Blank) {
            return Ok(());
        }
        has_keys = true;
        visit(&notation.bytes(line)?)
    })?;
    ensure!(has_keys, "it has no keys; write one key a line");
    oddities.note();
    Ok(())
}

/// Calls `visit` with each line's number and text. A line ends with LF, CRLF or CR.
fn for_each_line(
    source: impl Read,
    mut visit: impl FnMut(usize, &str) -> Result<()>,
) -> Result<()> {
    let mut reader = BufReader::new(source);
    let mut buffer = Vec::new();
    let mut number = 0;
    loop {
        buffer.clear();
        let mut limited = reader.by_ref().take((LONGEST_LINE + "\r\n".len()) as u64);
        if limited.read_until(b'\n', &mut buffer)? == 0 {
            return Ok(());
        }
        let lines = buffer.strip_suffix(b"\n").unwrap_or(&buffer);
        let lines = lines.strip_suffix(b"\r").unwrap_or(lines);
        ensure!(
            lines.len() <= LONGEST_LINE,
            "line {}: no line feed within the limit of 1 MiB; write one key a line",
            number + 1
        );
        for line in lines.split(|&byte| byte == b'\r') {
            number += 1;
            text(line)
                .and_then(|line| visit(number, line))
                .with_context(|| format!("line {number}"))?;
        }
    }
}

fn text(line: &[u8]) -> Result<&str> {
    match str::from_utf8(line) {
        // Files that were joined with `cat` have a byte order mark in the middle.
        Ok(line) if !line.contains('\0') => Ok(line.trim_start_matches('\u{feff}')),
        _ => bail!("not UTF-8 text; save the file as UTF-8, or write binary keys for --hex"),
    }
}

/// A line that is probably not the key that the producer sent. Any text can be a key, so all but
/// blank lines are hashed as they stand, and the user is told.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Oddity {
    Blank,
    Padded,
    Quoted,
    Tabbed,
    Null,
}

impl Oddity {
    fn of(line: &str, notation: Notation) -> Option<Self> {
        match line.trim() {
            "" => Some(Self::Blank),
            _ if notation == Notation::Hex => None,
            trimmed if trimmed.len() < line.len() => Some(Self::Padded),
            "null" => Some(Self::Null),
            _ if line.starts_with('"') && line.ends_with('"') => Some(Self::Quoted),
            _ if line.contains('\t') => Some(Self::Tabbed),
            _ => None,
        }
    }

    fn treatment(self) -> &'static str {
        match self {
            Self::Blank => "blank lines were skipped",
            Self::Padded => "spaces around a key were hashed as part of it",
            Self::Quoted => "quotes around a key were hashed as part of it",
            Self::Tabbed => "a line with a tab was hashed whole, as one key",
            Self::Null => "`null` was hashed as text, not taken for a record without a key",
        }
    }
}

/// Each kind of oddity that was seen, with its first line and its number of lines.
#[derive(Default)]
struct Oddities(Vec<(Oddity, usize, usize)>);

impl Oddities {
    fn add(&mut self, oddity: Option<Oddity>, line: usize) {
        let Some(oddity) = oddity else { return };
        match self.0.iter_mut().find(|(seen, ..)| *seen == oddity) {
            Some((.., lines)) => *lines += 1,
            None => self.0.push((oddity, line, 1)),
        }
    }

    fn note(&self) {
        for &(oddity, first, lines) in &self.0 {
            let (treatment, lines) = (oddity.treatment(), output::count(lines, "line"));
            output::note(format!("{treatment} ({lines}, first at line {first})"));
        }
    }
}
