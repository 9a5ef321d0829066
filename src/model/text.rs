//! The text form of partitions. Users snapshot it, so it never changes.

use std::fmt::{self, Write};

use super::{Error, limits};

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

/// Reads what [`write_topics`] writes.
pub(super) fn read_topics(text: &str) -> Result<Vec<(String, Vec<i32>)>, Error> {
    let unreadable = |part: &str, expected| Error::UnreadablePartitions {
        part: part.trim().chars().take(60).collect(),
        expected,
    };
    let (mut topics, mut count) = (Vec::new(), 0);
    for part in text
        .trim()
        .split_inclusive(']')
        .filter(|_| text.trim() != "-")
    {
        let name_and_list = part.strip_suffix(']').and_then(|rest| rest.split_once('['));
        let (name, list) = name_and_list.unwrap_or_default();
        let name = name.trim_start_matches(',').trim();
        if name.is_empty() || name.contains([',', ' ', '\t', '\n']) {
            return Err(unreadable(
                part,
                "a topic with its partitions, such as orders[0-2,5]",
            ));
        }
        let mut numbers = Vec::new();
        for range in list.split(',').filter(|_| !list.trim().is_empty()) {
            let (first, last) = range.split_once('-').unwrap_or((range, range));
            let (first, last) = match (first.trim().parse::<i32>(), last.trim().parse()) {
                (Ok(first), Ok(last)) if first <= last => (first, last),
                _ => {
                    return Err(unreadable(
                        part,
                        "partition numbers or rising ranges of them",
                    ));
                }
            };
            count += last.abs_diff(first) as usize + 1;
            limits::check(count, limits::PARTITIONS, "partitions", || {
                format!("topic {name:?}")
            })?;
            numbers.extend(first..=last);
        }
        topics.push((name.to_owned(), numbers));
    }
    Ok(topics)
}
