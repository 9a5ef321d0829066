//! Walks a file's lines: headers, rows, the tools' messages, and whatever else was pasted along.

use std::collections::BTreeSet;

use anyhow::{Context, Result, anyhow, bail, ensure};

use super::cells::DELIMITERS;
use super::fit::fit;
use super::header::Header;
use super::lines::{self, mark_of, starts_a_table};
use super::row::Row;
use super::shapes::{is_logged, pieces, resembles_a_row};
use super::statement::{Fact, Place, Statement, Summary};
use super::titles::{Column, Layout, MESSAGES, SHARE_GROUP, SUMMARY_KEYS};
use crate::input::source::ACCEPTED;

/// What a file held.
#[derive(Default)]
pub struct Scan<'a> {
    pub statements: Vec<Statement<'a>>,
    /// These lines had words on them but said nothing of a group.
    pub skipped: Vec<usize>,
    pub unknown_titles: BTreeSet<String>,
}

/// Reads `text`, numbering its views from `first_view`.
pub fn scan<'a>(file: &'a str, text: &str, first_view: usize) -> Result<Scan<'a>> {
    let text = lines::plain(text);
    let lines = lines::numbered(&text);
    let mut unmarked = lines.iter().filter(|(_, line)| mark_of(line).is_none());
    let mut scanner = Scanner {
        // `sort` may have put rows above their header.
        table: unmarked.find_map(|(_, line)| Table::new(Header::parse(line)?).ok()?),
        view: first_view,
        ..Scanner::default()
    };
    for (index, &(number, line)) in lines.iter().enumerate() {
        let place = Place { file, line: number };
        let next = lines.get(index + 1).map_or("", |(_, next)| next);
        let is_read = mark_of(line).is_none()
            && (scanner.read(place, line, next)).with_context(|| place.to_string())?;
        if !is_read {
            scanner.found.skipped.push(number);
        }
    }
    Ok(scanner.found)
}

struct Table {
    header: Header,
    layout: Layout,
    /// The latest row began with this word: its group or, where that is not printed, its topic.
    first_word: String,
}

impl Table {
    fn new(header: Header) -> Result<Option<Self>> {
        Ok(header.layout()?.map(|layout| Self {
            header,
            layout,
            first_word: String::new(),
        }))
    }

    /// Whether a line that cannot be read is a damaged row of this table, and not other text.
    fn seems_to_own(&self, line: &str) -> bool {
        let is_prose = line.trim_end().ends_with([':', '.']);
        let starts_alike = pieces(line).next() == Some(&self.first_word);
        (starts_alike && !is_prose) || Row::has_the_outline(&self.header, line)
    }
}

#[derive(Default)]
struct Scanner<'a> {
    found: Scan<'a>,
    table: Option<Table>,
    view: usize,
    has_seen_header: bool,
    /// Rows that name no group belong to the one that the last message or summary named.
    group: Option<String>,
    /// A message or a summary has opened a view, and its table is yet to come.
    awaits_table: bool,
    is_in_summary: bool,
    /// A summary speaks for every table up to the next one, but a message only for one.
    group_is_from_summary: bool,
}

impl<'a> Scanner<'a> {
    /// Returns whether the line said anything. Whatever reads as a row is one, so that no name of
    /// a group or topic can make it pass for something else.
    fn read(&mut self, place: Place<'a>, line: &str, next: &str) -> Result<bool> {
        if self.is_in_summary && self.read_summary_line(place, line)? {
            return Ok(true);
        }
        let fault = match self.read_row(place, line) {
            Ok(outcome) => return outcome.map(|()| true).context("cannot read this row"),
            Err(fault) => fault,
        };
        if is_logged(line) {
            return Ok(false);
        }
        if self.read_message(place, line)? || self.start_summary(place, line, next) {
            return Ok(true);
        }
        if let Some(header) = Header::parse(line) {
            return self.start_table(header).map(|()| true);
        }
        let table = self.table.as_ref().filter(|_| self.has_seen_header);
        if resembles_a_row(line) || table.is_some_and(|table| table.seems_to_own(line)) {
            return Err(fault.context("cannot read this row"));
        }
        Ok(false)
    }

    fn start_table(&mut self, header: Header) -> Result<()> {
        let unknown = header.unknown_titles().map(str::to_owned);
        let unknown: Vec<_> = unknown.collect();
        self.table = Table::new(header)?;
        if self.table.is_some() {
            self.found.unknown_titles.extend(unknown);
        }
        if !std::mem::take(&mut self.awaits_table) {
            self.view += usize::from(self.has_seen_header);
            self.group.take_if(|_| !self.group_is_from_summary);
        }
        (self.has_seen_header, self.is_in_summary) = (true, false);
        Ok(())
    }

    /// The outer error says why `line` is no row. The inner says what is wrong with a row.
    fn read_row(&mut self, place: Place<'a>, line: &str) -> Result<Result<()>> {
        let table = match &mut self.table {
            Some(table) if self.has_seen_header || resembles_a_row(line) => table,
            _ => bail!("no header names its columns; {ACCEPTED}"),
        };
        let row = fit(&table.header, line)?;
        let group = row.get(Column::Group).or(self.group.as_deref());
        let (group, fact) = (group.map(str::to_owned), Fact::of(table.layout, &row));
        (pieces(line).next().unwrap_or_default()).clone_into(&mut table.first_word);
        Ok(fact.map(|fact| self.state(place, group, fact)))
    }

    /// Reads Kafka's "Consumer group 'billing' is rebalancing." and its like.
    fn read_message(&mut self, place: Place<'a>, line: &str) -> Result<bool> {
        ensure!(!line.contains("Share group '"), SHARE_GROUP);
        let message = MESSAGES.iter().find_map(|(before, after, status)| {
            Some((line.split_once(before)?.1.rsplit_once(after)?.0, status))
        });
        if let Some((group, status)) = message {
            let mut summary = Summary::default();
            summary.set_status(status);
            self.announce(place, group, summary);
            self.group_is_from_summary = false;
        }
        Ok(message.is_some())
    }

    /// Reads the first line of the keys and values that rpk and kcl print above their tables.
    fn start_summary(&mut self, place: Place<'a>, line: &str, next: &str) -> bool {
        let ((key, group), (next_key, _)) = (key_and_value(line), key_and_value(next));
        // Under the header of a list of groups, a group named `state` differs in letter case.
        let starts = key.eq_ignore_ascii_case("GROUP")
            && SUMMARY_KEYS.contains(&&*next_key.to_ascii_uppercase())
            && key.contains(char::is_lowercase) == next_key.contains(char::is_lowercase)
            && !starts_a_table(line);
        if starts {
            self.announce(place, group, Summary::default());
            (self.is_in_summary, self.group_is_from_summary) = (true, true);
        }
        starts
    }

    fn read_summary_line(&mut self, place: Place<'a>, line: &str) -> Result<bool> {
        let (key, value) = key_and_value(line);
        let mut summary = Summary::default();
        match &*key.to_ascii_uppercase() {
            "STATE" => summary.set_status(value),
            "BALANCER" => summary.set_strategy(value),
            "MEMBERS" => {
                let fault = |_| anyhow!("MEMBERS cannot be {value:?}");
                summary.member_count = Some(value.parse().map_err(fault)?);
            }
            key => return Ok(SUMMARY_KEYS.contains(&key)),
        }
        self.state(place, self.group.clone(), Fact::Summary(summary));
        Ok(true)
    }

    /// Opens a view of `group`, which the next table joins.
    fn announce(&mut self, place: Place<'a>, group: &str, summary: Summary) {
        self.view += usize::from(self.has_seen_header);
        (self.group, self.awaits_table) = (Some(group.to_owned()), true);
        self.state(place, self.group.clone(), Fact::Summary(summary));
    }

    fn state(&mut self, place: Place<'a>, group: Option<String>, fact: Fact) {
        let view = self.view;
        self.found.statements.push(Statement {
            place,
            view,
            group,
            fact,
        });
    }
}

fn key_and_value(line: &str) -> (&str, &str) {
    let parts = |it: char| it.is_whitespace() || it == '"' || DELIMITERS.contains(&it);
    let line = line.trim_matches(parts);
    let (key, value) = line.split_once(parts).unwrap_or((line, ""));
    (key, value.trim_matches(parts))
}
