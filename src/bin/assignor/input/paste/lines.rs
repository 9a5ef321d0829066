//! Turns a paste into plain lines, without what terminals, editors and web pages add.

use super::header::Header;

/// A line that starts with one of these is a comment or a command.
const MARKS: [&str; 3] = ["# ", "// ", "$ "];

/// Takes out a terminal's colour codes and a web page's no-break spaces.
pub fn plain(text: &str) -> String {
    let mut plain = String::with_capacity(text.len());
    // Each line is stripped alone, so that a code that was cut short cannot swallow later rows.
    for line in text.lines() {
        plain.extend(anstream::adapter::strip_str(line));
        plain.push('\n');
    }
    plain.replace('\u{a0}', " ")
}

/// Numbers the lines that have more on them than a rule, a code fence, an ellipsis or empty cells.
///
/// A quotation's `>` is taken off. So is a comment mark, if every table is behind one.
pub fn numbered(text: &str) -> Vec<(usize, &str)> {
    let mut lines: Vec<_> = (1..)
        .zip(text.lines())
        .flat_map(|(number, line)| line.split('\r').map(move |line| (number, line)))
        // Files that were joined bring their byte-order marks along.
        .map(|(number, line)| (number, line.trim_start_matches('\u{feff}')))
        .map(|(number, line)| (number, line.strip_prefix("> ").unwrap_or(line)))
        .filter(|(_, line)| line.contains(char::is_alphanumeric))
        .collect();
    let texts = || lines.iter().map(|(_, line)| *line);
    if texts().any(|line| mark_of(line).is_none() && starts_a_table(line)) {
        return lines;
    }
    let hidden = texts()
        .filter(|line| starts_a_table(line))
        .find_map(mark_of);
    for (_, line) in &mut lines {
        let unmarked = hidden.and_then(|mark| line.trim_start().strip_prefix(mark));
        *line = unmarked.unwrap_or(line);
    }
    lines
}

pub fn mark_of(line: &str) -> Option<&'static str> {
    let line = line.trim_start();
    MARKS.into_iter().find(|mark| line.starts_with(mark))
}

/// Whether `line` is the header of a table about a group.
pub fn starts_a_table(line: &str) -> bool {
    Header::parse(line).is_some_and(|header| matches!(header.layout(), Ok(Some(_))))
}
