//! The text form of partitions. Users snapshot it, so it never changes.

use std::fmt::{self, Write};

/// Writes a name with the characters that would steer a terminal escaped.
pub(super) fn write_name(f: &mut fmt::Formatter<'_>, name: &str) -> fmt::Result {
    name.chars().try_for_each(|c| {
        let reorders = matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
        if c.is_control() || reorders {
            write!(f, "{}", c.escape_default())
        } else {
            f.write_char(c)
        }
    })
}

pub(super) fn write_topics<'a>(
    f: &mut fmt::Formatter<'_>,
    topics: impl Iterator<Item = (&'a str, impl Iterator<Item = i32>)>,
) -> fmt::Result {
    let mut topics = topics.peekable();
    if topics.peek().is_none() {
        return f.write_char('-');
    }
    while let Some((topic, partitions)) = topics.next() {
        write_name(f, topic)?;
        f.write_char('[')?;
        write_numbers(f, partitions)?;
        f.write_str(if topics.peek().is_some() { "] " } else { "]" })?;
    }
    Ok(())
}

/// Writes rising numbers, with three or more in a row as a range.
fn write_numbers(f: &mut fmt::Formatter<'_>, numbers: impl Iterator<Item = i32>) -> fmt::Result {
    let mut numbers = numbers.peekable();
    while let Some(first) = numbers.next() {
        let mut last = first;
        while let Some(next) = numbers.next_if(|&next| next - 1 == last) {
            last = next;
        }
        match last.abs_diff(first) {
            0 => write!(f, "{first}")?,
            1 => write!(f, "{first},{last}")?,
            _ => write!(f, "{first}-{last}")?,
        }
        if numbers.peek().is_some() {
            f.write_char(',')?;
        }
    }
    Ok(())
}
