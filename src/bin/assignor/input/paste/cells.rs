//! Cuts a line at its spaces or at a delimiter.

use std::borrow::Cow;
use std::ops::Range;

/// A spreadsheet or a Markdown table puts one of these between cells.
pub const DELIMITERS: [char; 4] = ['\t', ',', ';', '|'];

/// Finds each word of `line`.
pub fn words(line: &str) -> Vec<Range<usize>> {
    let place = |word: &str| {
        let start = word.as_ptr().addr() - line.as_ptr().addr();
        start..start + word.len()
    };
    line.split_whitespace().map(place).collect()
}

/// Gives the cells of a line of CSV or the like.
pub fn delimited(line: &str, delimiter: char) -> Vec<Cow<'_, str>> {
    if !line.contains('"') {
        return line
            .split(delimiter)
            .map(|cell| cell.trim().into())
            .collect();
    }
    let mut reader = csv::ReaderBuilder::new()
        .delimiter(delimiter as u8)
        .has_headers(false)
        .from_reader(line.as_bytes());
    let record = reader.records().flatten().next().unwrap_or_default();
    record
        .iter()
        .map(|cell| cell.trim().to_owned().into())
        .collect()
}

pub fn has_space(text: &str) -> bool {
    text.contains(char::is_whitespace)
}
