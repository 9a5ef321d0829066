//! Every sentence of advice that the command prints. They are made from typed values, and decide
//! nothing.

pub mod check;
pub mod compare;
mod switching;

use std::fmt::Display;
use std::time::Duration;

use crate::numbers::whole;

/// Keeps two or three digits of a small number, since more would claim a precision that the
/// figures do not have.
pub fn rounded(number: f64) -> String {
    let decimals = match number {
        1000.0.. => return whole(number),
        10.0.. => 0,
        0.1.. => 1,
        _ => 3,
    };
    let text = format!("{number:.decimals$}");
    match decimals {
        0 => text,
        _ => text.trim_end_matches('0').trim_end_matches('.').to_owned(),
    }
}

pub fn percent(share: f64) -> String {
    format!("{:.0}%", share * 100.0)
}

pub fn time(time: Duration) -> String {
    match time.as_secs_f64() {
        seconds @ ..1.0 => format!("{} ms", rounded(seconds * 1000.0)),
        seconds @ ..180.0 => format!("{} s", rounded(seconds)),
        seconds @ ..10_800.0 => format!("{} min", rounded(seconds / 60.0)),
        seconds => format!("{} h", rounded(seconds / 3600.0)),
    }
}

pub fn counted(number: usize, noun: &str) -> String {
    let plural = if number == 1 { "" } else { "s" };
    format!("{} {noun}{plural}", rounded(number as f64))
}

/// Picks the form of a word that agrees with `number`.
pub fn agreeing<'a>(number: usize, one: &'a str, several: &'a str) -> &'a str {
    if number == 1 { one } else { several }
}

/// Writes "a, b and c". A list of more than `most` items ends in "and 4 more".
pub fn listed(items: impl IntoIterator<Item: Display>, most: usize) -> String {
    let mut items = items.into_iter();
    let mut shown = Vec::from_iter(items.by_ref().take(most).map(|item| item.to_string()));
    let last = match items.count() {
        0 => shown.pop().unwrap_or_default(),
        more => format!("{more} more"),
    };
    match shown.is_empty() {
        true => last,
        false => format!("{} and {last}", shown.join(", ")),
    }
}

/// Joins the sentences that apply, if any does.
pub fn paragraph(sentences: impl IntoIterator<Item = Option<String>>) -> Option<String> {
    let sentences = Vec::from_iter(sentences.into_iter().flatten());
    (!sentences.is_empty()).then(|| sentences.join(" "))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_and_times_read_as_in_a_sentence() {
        let numbers = [0.0, 0.0123, 4.56, 45.6, 1_234_567.0].map(rounded);
        assert_eq!(numbers, ["0", "0.012", "4.6", "46", "1,234,567"]);
        let times = [20, 45_000, 1_800_000].map(Duration::from_millis);
        assert_eq!(times.map(time), ["20 ms", "45 s", "30 min"]);
    }
}
