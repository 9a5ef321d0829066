//! Walking a file's lines: headers, rows, the tools' messages, and whatever else was pasted along.

use std::collections::BTreeSet;

use anyhow::{Context, Result, bail};

use super::cells::DELIMITERS;
use super::fact::{Fact, Place, Statement, Summary};
use super::header::{Column, Header, View};
use super::row::Row;
use super::shapes::{is_remark, pieces, resembles_a_row};

/// What a file held.
#[derive(Default)]
pub struct Scan<'a> {
    pub statements: Vec<Statement<'a>>,
    /// The numbers of the lines that had words on them but said nothing of a group.
    pub skipped: Vec<usize>,
    /// The titles of the columns that we do not know.
    pub unknown_titles: BTreeSet<String>,
}

/// Reads `text`, numbering its tables from `first_table`.
pub fn scan<'a>(file: &'a str, text: &str, first_table: usize) -> Result<Scan<'a>> {
    let text = plain(text);
    let lines = numbered_lines(&text);
    let mut scanner = Scanner {
        // `sort` may have put rows above their header.
        table: lines.iter().find_map(|(_, line)| Table::under(line)),
        table_number: first_table,
        ..Scanner::default()
    };
    for (index, &(number, line)) in lines.iter().enumerate() {
        let place = Place { file, line: number };
        let next = lines.get(index + 1).map_or("", |(_, next)| next);
        scanner
            .read(place, line, next)
            .with_context(|| place.to_string())?;
    }
    Ok(scanner.found)
}

/// `text` without a terminal's colour codes or a web page's no-break spaces.
fn plain(text: &str) -> String {
    let mut plain = String::with_capacity(text.len());
    // Line by line, so that a code that was cut short cannot swallow the rows after it.
    for line in text.lines() {
        plain.extend(anstream::adapter::strip_str(line));
        plain.push('\n');
    }
    plain.replace('\u{a0}', " ")
}

/// The lines with more on them than a rule, a code fence, an ellipsis or empty cells.
fn numbered_lines(text: &str) -> Vec<(usize, &str)> {
    (1..)
        .zip(text.lines())
        .flat_map(|(number, line)| line.split('\r').map(move |line| (number, line)))
        // Files that were joined bring their byte-order marks along.
        .map(|(number, line)| (number, line.trim_start_matches('\u{feff}')))
        .filter(|(_, line)| line.contains(char::is_alphanumeric))
        .collect()
}

struct Table {
    header: Header,
    view: View,
    /// How the latest row began: with its group or, where that is not printed, its topic.
    first_word: Option<String>,
}

impl Table {
    fn new(header: Header) -> Result<Option<Self>> {
        let view = header.view()?;
        Ok(view.map(|view| Self {
            header,
            view,
            first_word: None,
        }))
    }

    fn under(line: &str) -> Option<Self> {
        let header = Header::parse(line).filter(|_| !is_remark(line.trim()))?;
        Self::new(header).ok()?
    }

    /// Whether a line that cannot be read is a damaged row of this table, and not other text.
    fn seems_to_own(&self, line: &str) -> bool {
        let is_prose = line.trim_end().ends_with([':', '.']);
        let first_word = self.first_word.as_deref();
        let starts_alike = first_word.is_some() && pieces(line).next() == first_word;
        (starts_alike && !is_prose) || Row::has_the_outline(&self.header, line)
    }
}

#[derive(Default)]
struct Scanner<'a> {
    found: Scan<'a>,
    table: Option<Table>,
    table_number: usize,
    has_seen_header: bool,
    /// The group that a message or rpk's summary named, for the table that comes next.
    announced: Option<String>,
    /// The group of the current table, if its rows do not say.
    group: Option<String>,
    is_in_rpk_summary: bool,
}

impl<'a> Scanner<'a> {
    fn read(&mut self, place: Place<'a>, line: &str, next: &str) -> Result<()> {
        if is_remark(line.trim()) {
            self.found.skipped.push(place.line);
            return Ok(());
        }
        let message = self.message(line).map(Ok);
        if let Some(summary) = message.or_else(|| self.rpk_summary(line, next)) {
            self.state(place, self.announced.clone(), Fact::Summary(summary?));
            return Ok(());
        }
        let fault = match self.row(place, line) {
            Ok(outcome) => return outcome.context("cannot read this row"),
            Err(fault) => fault,
        };
        if let Some(header) = Header::parse(line) {
            return self.start_table(header);
        }
        let table = self.table.as_ref().filter(|_| self.has_seen_header);
        if resembles_a_row(line) || table.is_some_and(|table| table.seems_to_own(line)) {
            return Err(fault.context("cannot read this row"));
        }
        self.found.skipped.push(place.line);
        Ok(())
    }

    fn start_table(&mut self, header: Header) -> Result<()> {
        let unknown = (header.headings.iter()).filter(|it| it.column == Column::Unknown);
        let titles = unknown
            .map(|it| it.title.clone())
            .filter(|it| !it.is_empty());
        self.found.unknown_titles.extend(titles);
        self.table = Table::new(header)?;
        self.table_number += usize::from(self.has_seen_header);
        self.has_seen_header = true;
        self.group = self.announced.take();
        Ok(())
    }

    /// The outer error says why `line` is no row; the inner, what is wrong with the row that it is.
    fn row(&mut self, place: Place<'a>, line: &str) -> Result<Result<()>> {
        let table = match &mut self.table {
            Some(table) if self.has_seen_header || resembles_a_row(line) => table,
            _ => bail!("no header (GROUP TOPIC PARTITION ...) names its columns"),
        };
        let row = Row::read(&table.header, line)?;
        let group = row.get(Column::Group).or(self.group.as_deref());
        let group = group.map(str::to_owned);
        let fact = Fact::of(table.view, &row);
        table.first_word = pieces(line).next().map(str::to_owned);
        Ok(fact.map(|fact| self.state(place, group, fact)))
    }

    fn state(&mut self, place: Place<'a>, group: Option<String>, fact: Fact) {
        let table = self.table_number;
        self.found.statements.push(Statement {
            place,
            table,
            group,
            fact,
        });
    }

    /// Kafka's "Consumer group 'billing' is rebalancing." and its like.
    fn message(&mut self, line: &str) -> Option<Summary> {
        let (_, rest) = line.split_once("onsumer group '")?;
        let (group, rest) = rest.rsplit_once("' ")?;
        let meanings = [
            ("has no active members", "empty"),
            ("is rebalancing", "rebalancing"),
            ("does not exist", "dead"),
        ];
        let (_, status) = meanings.iter().find(|(words, _)| rest.starts_with(words))?;
        self.announced = Some(group.to_owned());
        let mut summary = Summary::default();
        summary.set_status(status);
        Some(summary)
    }

    /// A line of the block of keys and values that rpk prints above its table.
    fn rpk_summary(&mut self, line: &str, next: &str) -> Option<Result<Summary>> {
        let was_in_summary = std::mem::take(&mut self.is_in_rpk_summary);
        let (key, value) = key_and_value(line);
        let is_key = |name: &str| key.eq_ignore_ascii_case(name);
        let is_detail = |key: &str| RPK_KEYS.iter().any(|it| key.eq_ignore_ascii_case(it));
        let mut summary = Summary::default();
        if is_key("GROUP") && is_detail(key_and_value(next).0) {
            self.announced = Some(value.to_owned());
        } else if !was_in_summary {
            return None;
        } else if is_key("STATE") {
            summary.set_status(value);
        } else if is_key("BALANCER") {
            summary.set_strategy(value);
        } else if is_key("MEMBERS") {
            let Ok(count) = value.parse() else {
                return Some(Err(anyhow::anyhow!("MEMBERS cannot be {value:?}")));
            };
            summary.member_count = Some(count);
        } else if !is_detail(key) {
            // A key that is new to us does not end the block; the table's header does.
            self.is_in_rpk_summary = Header::parse(line).is_none();
            return None;
        }
        self.is_in_rpk_summary = true;
        Some(Ok(summary))
    }
}

const RPK_KEYS: [&str; 7] = [
    "COORDINATOR",
    "COORDINATOR-NODE",
    "COORDINATOR-PARTITION",
    "STATE",
    "BALANCER",
    "MEMBERS",
    "TOTAL-LAG",
];

fn key_and_value(line: &str) -> (&str, &str) {
    let parts = |it: char| it.is_whitespace() || it == '"' || DELIMITERS.contains(&it);
    let line = line.trim_matches(parts);
    let (key, value) = line.split_once(parts).unwrap_or((line, ""));
    (key, value.trim_matches(parts))
}
