//! Reads what `kafka-consumer-groups.sh --describe` and tools like it print: headers, rows, the
//! tools' messages, dates, and whatever else was pasted along.

mod facts;
mod fit;
mod header;
mod row;
mod titles;

use std::collections::{BTreeMap, BTreeSet};
use std::mem::take;

use anyhow::{Context, Result, anyhow, bail, ensure};

use self::header::Header;
use self::row::{DELIMITERS, Row, is_number, is_real_member_id};
use self::titles::{Column, Layout, MESSAGES, SHARE_GROUP, SUMMARY_KEYS};
use super::source::{ACCEPTED, Source};
use super::{date::Date, note::Note, series::Capture, view::View};
use crate::output::some_of;

/// A line that starts with one of these is a comment or a command.
const MARKS: [&str; 3] = ["# ", "// ", "$ "];

pub fn read(Source { name, text }: &Source, notes: &mut Vec<Note>) -> Result<Vec<Capture>> {
    // Each line loses its colour codes alone, so that one that was cut short swallows no later row.
    let plain = text
        .lines()
        .map(|line| anstream::adapter::strip_str(line).to_string());
    let plain = Vec::from_iter(plain.map(|line| line.replace(['\u{a0}', '\u{202f}'], " ")));
    let lines = numbered(&plain);
    let mut unmarked = lines.iter().filter(|(_, line)| mark_of(line).is_none());
    let mut scanner = Scanner {
        // `sort` may have put rows above their header.
        table: unmarked.find_map(|(_, line)| table(Header::parse(line)?).ok()?),
        ..Scanner::default()
    };
    let mut skipped = Vec::new();
    for (index, &(number, line)) in lines.iter().enumerate() {
        scanner.place = format!("{name}, line {number}");
        let next = lines.get(index + 1).map_or("", |(_, next)| next);
        if !scanner
            .read(line, next)
            .with_context(|| scanner.place.clone())?
        {
            skipped.push(number);
        }
    }
    if !skipped.is_empty() {
        let (plural, lines) = (if skipped.len() == 1 { "" } else { "s" }, some_of(&skipped));
        notes.push(Note::Info(format!(
            "skipped text that is no part of a table, on line{plural} {lines}"
        )));
    }
    if !scanner.unknown_titles.is_empty() {
        let titles = some_of(&scanner.unknown_titles);
        notes.push(Note::Info(format!("ignored unknown columns: {titles}")));
    }
    let is_dated = scanner.capture.date.is_some();
    let captures = scanner.finish();
    if captures.is_empty() && is_dated {
        notes.push(Note::Warning(
            "nothing follows the date, as when a tool fails".into(),
        ));
    }
    ensure!(
        !captures.is_empty() || is_dated,
        "{name} holds no group, or no row of one; {ACCEPTED}"
    );
    Ok(captures)
}

/// Numbers the lines that have more on them than a rule, a code fence, an ellipsis or empty cells.
///
/// A quotation's `>` is taken off. So is a comment mark, if every table is behind one.
fn numbered(lines: &[String]) -> Vec<(usize, &str)> {
    let mut lines: Vec<_> = (1..)
        .zip(lines)
        .flat_map(|(number, line)| line.split('\r').map(move |line| (number, line)))
        // Files that were joined bring their byte-order marks along.
        .map(|(number, line)| (number, line.trim_start_matches('\u{feff}')))
        .map(|(number, line)| (number, line.strip_prefix("> ").unwrap_or(line)))
        .filter(|(_, line)| line.contains(char::is_alphanumeric))
        .collect();
    let mut marks = lines
        .iter()
        .filter(|(_, line)| starts_a_table(line))
        .map(|(_, line)| mark_of(line));
    if let Some(mark) = marks
        .next()
        .flatten()
        .filter(|_| marks.all(|mark| mark.is_some()))
    {
        for (_, line) in &mut lines {
            *line = line.trim_start().strip_prefix(mark).unwrap_or(line);
        }
    }
    lines
}

fn mark_of(line: &str) -> Option<&'static str> {
    MARKS
        .into_iter()
        .find(|mark| line.trim_start().starts_with(mark))
}

fn table(header: Header) -> Result<Option<(Header, Layout)>> {
    Ok(header.layout()?.map(|layout| (header, layout)))
}

fn starts_a_table(line: &str) -> bool {
    Header::parse(line).is_some_and(|header| matches!(header.layout(), Ok(Some(_))))
}

#[derive(Default)]
struct Scanner {
    place: String,
    done: Vec<Capture>,
    capture: Capture,
    /// What the current table, and the messages above it, say of each group.
    views: BTreeMap<Option<String>, View>,
    table: Option<(Header, Layout)>,
    has_seen_header: bool,
    unknown_titles: BTreeSet<String>,
    /// The latest row began with this word: its group or, where that is not printed, its topic.
    first_word: String,
    /// Rows that name no group belong to the one that the last message or summary named.
    group: Option<String>,
    /// A message or a summary has opened a view, and its table is yet to come.
    awaits_table: bool,
    is_in_summary: bool,
    /// A summary speaks for every table up to the next one, but a message only for one.
    group_is_from_summary: bool,
    /// The last command asked `kafka-get-offsets.sh` for other offsets than the earliest.
    skips_starts: bool,
}

impl Scanner {
    /// Returns whether the line said anything. Whatever reads as a row is one, so that no name of
    /// a group or topic can make it pass for something else.
    fn read(&mut self, line: &str, next: &str) -> Result<bool> {
        if let Some(date) = Date::parse(line).filter(|_| !is_logged(line)) {
            self.end_views();
            self.done.push(take(&mut self.capture));
            (self.capture.date, self.awaits_table) = (Some(date), false);
            return Ok(true);
        }
        if line.contains("get-offsets") || line.contains("GetOffsetShell") {
            self.skips_starts = !line.contains("earliest")
                && !line.contains("time -2")
                && !line.contains("time=-2");
        }
        if mark_of(line).is_some() {
            return Ok(false);
        }
        if let Some((topic, partition, offset)) = log_start(line) {
            let starts = self.capture.starts.entry(topic.into()).or_default();
            offset
                .filter(|_| !self.skips_starts)
                .map(|offset| starts.entry(partition).or_insert(offset));
            return Ok(!self.skips_starts);
        }
        if self.is_in_summary && self.read_summary_line(line)? {
            return Ok(true);
        }
        let fault = match self.read_row(line) {
            Ok(outcome) => return outcome.map(|()| true).context("cannot read this row"),
            Err(fault) => fault,
        };
        if is_logged(line) {
            return Ok(false);
        }
        if self.read_message(line)? || self.start_summary(line, next) {
            return Ok(true);
        }
        if let Some(header) = Header::parse(line) {
            return self.start_table(header).map(|()| true);
        }
        // A damaged row must not pass for other text, or a partition or a member would be lost.
        let is_prose = line.trim_end().ends_with([':', '.']);
        let starts_alike = pieces(line).next() == Some(&self.first_word) && !is_prose;
        let table = self.table.as_ref().filter(|_| self.has_seen_header);
        if resembles_a_row(line)
            || table.is_some_and(|(header, _)| starts_alike || Row::has_the_outline(header, line))
        {
            return Err(fault.context("cannot read this row"));
        }
        Ok(false)
    }

    fn start_table(&mut self, header: Header) -> Result<()> {
        self.table = table(header)?;
        let unknown = self
            .table
            .iter()
            .flat_map(|(header, _)| header.unknown_titles());
        self.unknown_titles.extend(unknown.map(String::from));
        if !take(&mut self.awaits_table) && self.has_seen_header {
            self.end_views();
            self.group.take_if(|_| !self.group_is_from_summary);
        }
        (self.has_seen_header, self.is_in_summary) = (true, false);
        self.first_word.clear();
        Ok(())
    }

    /// The outer error says why `line` is no row. The inner says what is wrong with a row.
    fn read_row(&mut self, line: &str) -> Result<Result<()>> {
        let (header, layout) = match &self.table {
            Some(table) if self.has_seen_header || resembles_a_row(line) => table,
            _ => bail!("no header names its columns; {ACCEPTED}"),
        };
        let line = fit::with_host_apart(header, line);
        let row = fit::fit(header, &line)?;
        pieces(&line)
            .next()
            .unwrap_or_default()
            .clone_into(&mut self.first_word);
        let group = row
            .get(Column::Group)
            .or(self.group.as_deref())
            .map(String::from);
        Ok(view(&mut self.views, group, &self.place).add_row(*layout, &row))
    }

    /// Reads Kafka's "Consumer group 'billing' is rebalancing." and its like.
    fn read_message(&mut self, line: &str) -> Result<bool> {
        ensure!(!line.contains("Share group '"), SHARE_GROUP);
        let message = MESSAGES.iter().find_map(|(before, after, status)| {
            Some((line.split_once(before)?.1.rsplit_once(after)?.0, status))
        });
        if let Some((group, status)) = message {
            self.announce(group, false).set_status(status);
        }
        Ok(message.is_some())
    }

    /// Reads the first line of the keys and values that rpk and kcl print above their tables.
    fn start_summary(&mut self, line: &str, next: &str) -> bool {
        let ((key, group), (next_key, _)) = (key_and_value(line), key_and_value(next));
        // Under the header of a list of groups, a group named `state` differs in letter case.
        let starts = key.eq_ignore_ascii_case("GROUP")
            && SUMMARY_KEYS.contains(&&*next_key.to_ascii_uppercase())
            && key.contains(char::is_lowercase) == next_key.contains(char::is_lowercase)
            && !starts_a_table(line);
        if starts {
            self.announce(group, true);
        }
        starts
    }

    fn read_summary_line(&mut self, line: &str) -> Result<bool> {
        let (key, value) = key_and_value(line);
        let view = view(&mut self.views, self.group.clone(), &self.place);
        match &*key.to_ascii_uppercase() {
            "STATE" => view.set_status(value),
            "BALANCER" => view.set_strategy(value),
            "MEMBERS" => {
                view.member_count = Some(
                    value
                        .parse()
                        .map_err(|_| anyhow!("MEMBERS cannot be {value:?}"))?,
                )
            }
            key => return Ok(SUMMARY_KEYS.contains(&key)),
        }
        Ok(true)
    }

    /// Opens a view of `group`, which the next table joins.
    fn announce(&mut self, group: &str, is_summary: bool) -> &mut View {
        self.end_views();
        (self.group, self.awaits_table) = (Some(group.to_owned()), true);
        (self.is_in_summary, self.group_is_from_summary) = (is_summary, is_summary);
        view(&mut self.views, self.group.clone(), &self.place)
    }

    fn end_views(&mut self) {
        let views = take(&mut self.views);
        let mut known = views
            .iter()
            .filter_map(|(group, view)| Some((view, self.capture.groups.get(group)?)));
        if known.any(|(view, earlier)| view.repeats(earlier)) {
            self.done.push(take(&mut self.capture));
        }
        for (group, view) in views {
            self.capture.groups.entry(group).or_default().merge(view);
        }
    }

    fn finish(mut self) -> Vec<Capture> {
        self.end_views();
        let mut captures = self.done;
        captures.push(self.capture);
        let is_empty = |capture: &Capture| capture.groups.is_empty() && capture.starts.is_empty();
        // A script may run `date` after each describe, and not before it.
        if captures[0].offsets_place().is_some() && captures.last().is_some_and(is_empty) {
            for index in 1..captures.len() {
                captures[index - 1].date = captures[index].date.take();
            }
        }
        captures.retain(|capture| !is_empty(capture));
        captures
    }
}

fn view<'a>(
    views: &'a mut BTreeMap<Option<String>, View>,
    group: Option<String>,
    place: &str,
) -> &'a mut View {
    views.entry(group).or_insert_with(|| View {
        place: place.into(),
        ..View::default()
    })
}

/// Reads `orders:0:1200`, as `kafka-get-offsets.sh` prints it. The offset may be missing.
fn log_start(line: &str) -> Option<(&str, i32, Option<u64>)> {
    let (topic, rest) = line.trim_matches(is_separator).split_once(':')?;
    let (partition, offset) = rest.split_once(':')?;
    let is_valid = !topic.contains(is_separator) && (offset.is_empty() || is_number(offset));
    is_valid.then_some((topic, partition.parse().ok()?, offset.parse().ok()))
}

fn is_separator(character: char) -> bool {
    character.is_whitespace() || character == '"' || DELIMITERS.contains(&character)
}

fn key_and_value(line: &str) -> (&str, &str) {
    let line = line.trim_matches(is_separator);
    let (key, value) = line.split_once(is_separator).unwrap_or((line, ""));
    (key, value.trim_matches(is_separator))
}

fn pieces(line: &str) -> impl Iterator<Item = &str> {
    line.split(is_separator).filter(|piece| !piece.is_empty())
}

/// Whether `line` starts with a date, and has the brackets or the time and level of a log line.
fn is_logged(line: &str) -> bool {
    let line = line.trim();
    let is_dated = |text: &str| text.get(..4).is_some_and(is_number) && text[4..].starts_with('-');
    let start = || line.split_whitespace().take(4);
    let has_level = start().any(|word| matches!(word, "DEBUG" | "INFO" | "WARN" | "ERROR"));
    (line.strip_prefix('[').is_some_and(is_dated) && line.contains("] "))
        || (is_dated(line) && has_level && start().any(|word| word.contains(':')))
}

fn resembles_a_row(line: &str) -> bool {
    let numbers = pieces(line).filter(|piece| is_number(piece)).count();
    let dashes = pieces(line).filter(|piece| *piece == "-").count();
    let is_address = |text: &str| text.parse::<std::net::IpAddr>().is_ok();
    pieces(line).any(|piece| piece.strip_prefix('/').is_some_and(is_address))
        || (numbers > 0 && (numbers + dashes >= 4 || pieces(line).any(is_real_member_id)))
}
