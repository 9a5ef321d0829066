//! Fits a line to the columns of its table.
//!
//! No one way reads every row. Splitting on spaces fails on blank cells and on ids with spaces in
//! them, and slicing under the titles fails once somebody has edited the text. So a row that lines
//! up and looks real is sliced. For any other, each way to deal its words to the columns is tried,
//! and the least odd one is taken, provided that it is the only one.

use std::borrow::Cow;
use std::ops::{Range, RangeInclusive};

use anyhow::{Result, anyhow, bail};

use super::header::Header;
use super::row::{Row, has_space, is_host, is_number, is_real_member_id, unmet_need, words};
use super::titles::Column::{self, *};
use crate::member_ids::{before_uuid, id_prefix};

/// A group's name, a member id or a client id has at most this many words in an edited row.
/// That bounds the search.
const MOST_WORDS: usize = 8;

/// Reads `line` as a row under `header`, or says why it is none.
pub fn fit<'a>(header: &'a Header, line: &'a str) -> Result<Row<'a>> {
    match header.delimiter {
        None => spaced(header, line),
        Some('\t') => Row::delimited(header, line, '\t')
            .or_else(|fault| spaced(header, line).map_err(|_| fault)),
        Some(delimiter) => Row::delimited(header, line, delimiter),
    }
}

/// Kafka 1.0 prints no space between a long member id and the host. This puts one in.
pub fn with_host_apart<'a>(header: &Header, line: &'a str) -> Cow<'a, str> {
    let mut words = line
        .split_whitespace()
        .filter(|word| word.contains('/') && is_host(word));
    let id = words.find_map(|word| {
        (0..word.rfind('/')? + 1)
            .rev()
            .find_map(|end| word.get(..end).filter(|id| before_uuid(id).is_some()))
    });
    match id.filter(|_| header.has(Host) && header.delimiter.is_none()) {
        Some(id) => line.replacen(id, &format!("{id} "), 1).into(),
        None => line.into(),
    }
}

fn spaced<'a>(header: &'a Header, line: &'a str) -> Result<Row<'a>> {
    let sliced = match Row::sliced(header, line).map(Row::checked) {
        Some(Ok(row)) if !may_line_up_by_chance(&row, line) => return Ok(row),
        other => other,
    };
    let words = words(line);
    let cells = Vec::with_capacity(header.headings.len());
    let mut search = Search {
        line,
        row: Row { header, cells },
        best: None,
    };
    search.deal(&words);
    match (sliced, search.best) {
        (Some(Ok(row)), Some(best)) if oddness(&row) <= best.oddness => Ok(row),
        (_, Some(best)) if best.has_rival => {
            bail!("its words fit the columns in more than one way; line them up under the header")
        }
        (_, Some(best)) => Ok(best.row),
        (Some(sliced), None) => sliced,
        (None, None) => Err(fault(header, line, &words)),
    }
}

/// Says why a line that neither lines up nor can be dealt is no row.
fn fault(header: &Header, line: &str, words: &[Range<usize>]) -> anyhow::Error {
    let (found, wanted) = (words.len(), header.headings.len());
    let cells = words.iter().map(|it| line[it.clone()].into()).collect();
    let word_for_word = (found == wanted).then(|| Row { header, cells }.checked().err());
    word_for_word.flatten().unwrap_or_else(|| {
        anyhow!("its {found} words neither line up with the {wanted} columns nor fit them")
    })
}

struct Search<'a> {
    line: &'a str,
    /// This holds the cells that are dealt so far.
    row: Row<'a>,
    best: Option<Best<'a>>,
}

struct Best<'a> {
    row: Row<'a>,
    oddness: usize,
    /// Another reading is no odder, and says something else.
    has_rival: bool,
}

impl Search<'_> {
    /// Tries each way to deal `words` to the columns that have no cell yet. The recursion is as
    /// deep as the header has columns.
    fn deal(&mut self, words: &[Range<usize>]) {
        let (header, index) = (self.row.header, self.row.cells.len());
        let Some(heading) = header.headings.get(index) else {
            return self.weigh();
        };
        let is_last = index + 1 == header.headings.len();
        let counts = word_counts(heading.column, words.len());
        for count in counts.take_while(|count| *count <= words.len()) {
            let (taken, rest) = words.split_at(count);
            if let [.., before, last] = taken
                && heading.column != Coordinator
                && &self.line[before.end..last.start] != " "
            {
                break;
            }
            let ends = taken.first().zip(taken.last());
            let cell = ends.map_or("", |(first, last)| &self.line[first.start..last.end]);
            if (!is_last || rest.is_empty()) && unmet_need(header, heading, cell).is_none() {
                self.row.cells.push(Cow::Borrowed(cell));
                self.deal(rest);
                self.row.cells.pop();
            }
        }
    }

    /// Compares a complete reading with the best one so far.
    fn weigh(&mut self) {
        let row = &self.row;
        if row.flaw().is_some() || !spaces_are_explained(row) || is_shifted(row) {
            return;
        }
        let oddness = oddness(row);
        match &mut self.best {
            Some(best) if best.oddness < oddness => {}
            Some(best) if best.oddness == oddness => best.has_rival |= !agree(row, &best.row),
            best => {
                *best = Some(Best {
                    row: row.clone(),
                    oddness,
                    has_rival: false,
                });
            }
        }
    }
}

/// Says how many words a cell of `column` may take, of the `left` that remain.
fn word_counts(column: Column, left: usize) -> RangeInclusive<usize> {
    match column {
        Group | MemberId | ClientId => 0..=MOST_WORDS,
        Coordinator => 1..=2,
        Subscription | Unknown => 1..=1,
        Remark => left..=left,
        // The assignment has a word for each topic, and at most one word follows it.
        Assignment if left > MOST_WORDS => left - 1..=left,
        Assignment => 1..=left,
        _ => 0..=1,
    }
}

/// A person's short stand-ins for an id and a host can happen to fill the id's column exactly.
fn may_line_up_by_chance(row: &Row, line: &str) -> bool {
    let id = row.get(MemberId).filter(|id| has_space(id));
    id.is_some_and(|id| has_odd_host(row) && !line.contains(&format!("{id}  ")))
}

/// Whether each dealt cell of several words has a reason to be so. Without this, a stray word
/// would slip into the nearest name.
fn spaces_are_explained(row: &Row) -> bool {
    let is_spaced = |column| row.get(column).is_some_and(has_space);
    (!is_spaced(MemberId) || id_is_made_of(row, ClientId))
        && (!is_spaced(ClientId) || !has_odd_host(row))
        && (!is_spaced(Group) || !row.get(Topic).is_some_and(is_number))
}

/// Whether the real member id or host has been dealt to another column than its own.
fn is_shifted(row: &Row) -> bool {
    let is_real_id = |column| row.get(column).is_some_and(is_real_member_id);
    (!is_real_id(MemberId) && [InstanceId, Host, ClientId].into_iter().any(is_real_id))
        || (has_odd_host(row) && row.cells.iter().any(|cell| is_host(cell)))
}

/// Whether the member id is the cell in `column`, a hyphen and a UUID, as brokers make it.
fn id_is_made_of(row: &Row, column: Column) -> bool {
    let prefix = row.get(MemberId).and_then(id_prefix);
    prefix.is_some() && prefix == row.get(column)
}

fn has_odd_host(row: &Row) -> bool {
    row.get(MemberId).is_some() && row.header.has(Host) && !row.get(Host).is_some_and(is_host)
}

/// Scores how far a row is from what the tools print. Only the order of two scores matters.
fn oddness(row: &Row) -> usize {
    let (id, client) = (row.get(MemberId), row.get(ClientId));
    let is_static = row.get(InstanceId).is_some() && id.and_then(id_prefix).is_some();
    let has_spaced_client = client.is_some_and(has_space);
    let signs = [
        (2, has_odd_host(row)),
        (2, id.is_some_and(|id| !is_real_member_id(id))),
        (2, is_static && !id_is_made_of(row, InstanceId)),
        (1, row.get(Group).is_some_and(has_space)),
        (1, id.is_some() && client.is_none()),
        (1, has_spaced_client && !id_is_made_of(row, ClientId)),
    ];
    signs.iter().filter(|sign| sign.1).map(|sign| sign.0).sum()
}

/// Whether two readings differ only in cells that change no result.
fn agree(one: &Row, other: &Row) -> bool {
    one.header.headings.iter().all(|heading| {
        let column = heading.column;
        let is_a_label = matches!(column, Host | ClientId | Coordinator);
        column.is_unused() || is_a_label || one.get(column) == other.get(column)
    })
}
