//! Cutting a line into the cells of its table.
//!
//! No one way reads every row. Splitting on spaces fails on blank cells and on ids with spaces in
//! them; slicing under the titles fails once somebody has edited the text. So a row that lines up
//! and looks real is sliced. For any other, each way to deal its words to the columns is tried,
//! and the least odd one is taken, provided that it is the only one.

use std::borrow::Cow;
use std::ops::{Range, RangeInclusive};

use anyhow::{Result, anyhow, bail, ensure};

use super::cells::{delimited, words};
use super::header::{Column, Header};
use super::shapes::{is_host, is_number, is_real_member_id};
use crate::uuid::before_uuid;

/// The most words that a group's name, a member id or a client id may have in an edited row.
/// It bounds the search.
const MOST_WORDS: usize = 8;

/// A line's cells, one for each of the header's columns.
pub struct Row<'a> {
    header: &'a Header,
    cells: Vec<Cow<'a, str>>,
}

impl<'a> Row<'a> {
    /// Reads `line` as a row under `header`, or says why it is none.
    pub fn read(header: &'a Header, line: &'a str) -> Result<Self> {
        match header.delimiter {
            None => Self::spaced(header, line),
            Some('\t') => Self::delimited(header, line, '\t')
                .or_else(|fault| Self::spaced(header, line).map_err(|_| fault)),
            Some(delimiter) => Self::delimited(header, line, delimiter),
        }
    }

    /// Whether `line` fills half of the columns, whatever it fills them with.
    pub fn has_the_outline(header: &'a Header, line: &'a str) -> bool {
        let cells = match header.delimiter {
            Some(delimiter) => delimited(line, delimiter),
            None => Self::sliced(header, line).map_or(Vec::new(), |row| row.cells),
        };
        let filled = cells.iter().filter(|cell| !cell.is_empty()).count();
        filled > 2 && filled * 2 >= header.headings.len()
    }

    pub fn header(&self) -> &Header {
        self.header
    }

    /// The cell in `column`, unless the column is absent or the cell blank or a dash.
    pub fn get(&self, column: Column) -> Option<&str> {
        let cell = &*self.cells[self.header.position(column)?];
        (!matches!(cell, "" | "-")).then_some(cell)
    }

    fn delimited(header: &'a Header, line: &'a str, delimiter: char) -> Result<Self> {
        let mut cells = delimited(line, delimiter);
        let (found, wanted) = (cells.len(), header.headings.len());
        let spills = cells.iter().skip(wanted).any(|cell| !cell.is_empty());
        let lacks = |index: usize| !may_be_blank(header, index);
        if spills || (found..wanted).any(lacks) {
            bail!("it has {found} cells and the header has {wanted}");
        }
        cells.resize(wanted, Cow::Borrowed(""));
        Self { header, cells }.checked()
    }

    fn spaced(header: &'a Header, line: &'a str) -> Result<Self> {
        let sliced = Self::sliced(header, line).map(Self::checked);
        let (sliced, fault) = match sliced {
            Some(Ok(row)) if !row.may_line_up_by_chance(line) => return Ok(row),
            Some(Ok(row)) => (Some(row), None),
            Some(Err(fault)) => (None, Some(fault)),
            None => (None, None),
        };
        let words = words(line);
        let mut dealt = Vec::new();
        Self::deal(header, line, &words, &mut Vec::new(), &mut dealt);
        dealt.sort_by_key(Self::oddness);
        let mut dealt = dealt.into_iter();
        match (sliced, dealt.next()) {
            (Some(sliced), Some(best)) if sliced.oddness() <= best.oddness() => Ok(sliced),
            (Some(sliced), None) => Ok(sliced),
            (_, Some(best)) => {
                let mut rivals = dealt.take_while(|rival| rival.oddness() == best.oddness());
                ensure!(
                    rivals.all(|rival| rival.says_the_same_as(&best)),
                    "its words fit the columns in more than one way; line them up under the header"
                );
                Ok(best)
            }
            (None, None) => Err(fault.unwrap_or_else(|| Self::fault(header, line, &words))),
        }
    }

    /// The text under each title, if every cell starts where its title does.
    fn sliced(header: &'a Header, line: &'a str) -> Option<Self> {
        if header.delimiter.is_some() {
            return None;
        }
        let mut cells = Vec::with_capacity(header.headings.len());
        let (mut rest, mut taken) = (line, 0);
        for next in &header.headings[1..] {
            let end = rest.char_indices().nth(next.start - taken);
            let (cell, after) = rest.split_at(end.map_or(rest.len(), |(at, _)| at));
            let is_shifted = cell.starts_with(char::is_whitespace) && !cell.trim().is_empty();
            let runs_over = !after.is_empty() && !cell.ends_with(char::is_whitespace);
            if runs_over || (is_shifted && !cells.is_empty()) {
                return None;
            }
            cells.push(Cow::Borrowed(cell.trim()));
            (rest, taken) = (after, next.start);
        }
        cells.push(Cow::Borrowed(rest.trim()));
        Some(Self { header, cells })
    }

    /// A person's short stand-ins for an id and a host can happen to fill the id's column exactly.
    fn may_line_up_by_chance(&self, line: &str) -> bool {
        let id = self.get(Column::MemberId).filter(|id| has_space(id));
        self.has_odd_host() && id.is_some_and(|id| !line.contains(&format!("{id}  ")))
    }

    /// Adds to `found` each believable way to deal `words` to the columns after `cells`.
    /// The recursion is as deep as the header has columns.
    fn deal(
        header: &'a Header,
        line: &'a str,
        words: &[Range<usize>],
        cells: &mut Vec<Cow<'a, str>>,
        found: &mut Vec<Self>,
    ) {
        let index = cells.len();
        let Some(heading) = header.headings.get(index) else {
            if words.is_empty() {
                let cells = cells.clone();
                let row = Self { header, cells }.checked().ok();
                found.extend(row.filter(|row| row.spaces_are_explained() && !row.is_shifted()));
            }
            return;
        };
        let counts = word_counts(heading.column, words.len());
        for count in counts.take_while(|count| *count <= words.len()) {
            let (taken, rest) = words.split_at(count);
            let ends = taken.first().zip(taken.last());
            let cell = ends.map_or("", |(first, last)| &line[first.start..last.end]);
            let spans_a_gap = cell.contains("  ") || cell.contains('\t');
            if spans_a_gap && heading.column != Column::Coordinator {
                break;
            }
            if check_cell(header, index, cell).is_ok() {
                cells.push(Cow::Borrowed(cell));
                Self::deal(header, line, rest, cells, found);
                cells.pop();
            }
        }
    }

    /// Why a line that neither lines up nor can be dealt is no row.
    fn fault(header: &Header, line: &str, words: &[Range<usize>]) -> anyhow::Error {
        let (found, wanted) = (words.len(), header.headings.len());
        let check = |(index, word): (usize, &Range<usize>)| {
            check_cell(header, index, &line[word.clone()]).err()
        };
        let bad_cell = (found == wanted).then(|| words.iter().enumerate().find_map(check));
        bad_cell.flatten().unwrap_or_else(|| {
            anyhow!("its {found} words neither line up with the {wanted} columns nor fit them")
        })
    }

    fn checked(self) -> Result<Self> {
        for (index, cell) in self.cells.iter().enumerate() {
            check_cell(self.header, index, cell)?;
        }
        let is_nameless = self.get(Column::MemberId).is_none() && self.get(Column::Host).is_some();
        ensure!(!is_nameless, "it has a HOST but no member id");
        // An id that ends the line too early may have lost its end, and with it its identity.
        let host = self.header.position(Column::Host);
        if let Some((id, host)) = self.get(Column::MemberId).zip(host) {
            let stops = self.cells[host..].iter().all(|cell| cell.is_empty());
            ensure!(!stops || is_real_member_id(id), "it ends before HOST");
        }
        Ok(self)
    }

    /// Whether each dealt cell of several words has a reason to be so. Without this, a stray word
    /// would slip into the nearest name.
    fn spaces_are_explained(&self) -> bool {
        let is_spaced = |column| self.get(column).is_some_and(has_space);
        (!is_spaced(Column::MemberId) || self.id_is_made_of(Column::ClientId))
            && (!is_spaced(Column::ClientId) || !self.has_odd_host())
            && (!is_spaced(Column::Group) || !self.get(Column::Topic).is_some_and(is_number))
    }

    /// Whether the real member id or host has been dealt to another column than its own.
    fn is_shifted(&self) -> bool {
        let others = [Column::InstanceId, Column::Host, Column::ClientId];
        let has_real_id = self.get(Column::MemberId).is_some_and(is_real_member_id);
        let mut others = others.into_iter().filter_map(|column| self.get(column));
        (!has_real_id && others.any(is_real_member_id))
            || (self.has_odd_host() && self.cells.iter().any(|cell| is_host(cell)))
    }

    /// Whether the member id is the cell in `column`, a hyphen and a UUID, as brokers make it.
    fn id_is_made_of(&self, column: Column) -> bool {
        let start = self.get(Column::MemberId).and_then(before_uuid);
        start.is_some_and(|start| start.strip_suffix('-') == self.get(column))
    }

    fn has_odd_host(&self) -> bool {
        self.get(Column::MemberId).is_some()
            && self.header.has(Column::Host)
            && !self.get(Column::Host).is_some_and(is_host)
    }

    /// How far the row is from what the tools print. Only the order of two readings matters.
    fn oddness(&self) -> usize {
        let id = self.get(Column::MemberId);
        let client = self.get(Column::ClientId);
        let has_uuid = id.and_then(before_uuid).is_some();
        let is_static = self.get(Column::InstanceId).is_some();
        let signs = [
            (2, self.has_odd_host()),
            (2, id.is_some_and(|id| !is_real_member_id(id))),
            (
                2,
                is_static && has_uuid && !self.id_is_made_of(Column::InstanceId),
            ),
            (1, self.get(Column::Group).is_some_and(has_space)),
            (1, id.is_some() && client.is_none()),
            (
                1,
                client.is_some_and(has_space) && !self.id_is_made_of(Column::ClientId),
            ),
        ];
        signs.iter().filter(|sign| sign.1).map(|sign| sign.0).sum()
    }

    fn says_the_same_as(&self, other: &Self) -> bool {
        use Column::*;
        let mut columns = self.header.headings.iter().map(|heading| heading.column);
        columns.all(|column| {
            matches!(
                column,
                Host | ClientId | Coordinator | Number | Error | Unknown
            ) || self.get(column) == other.get(column)
        })
    }
}

/// How many words a cell of `column` may take, of the `left` that remain.
fn word_counts(column: Column, left: usize) -> RangeInclusive<usize> {
    match column {
        Column::Group | Column::MemberId | Column::ClientId => 0..=MOST_WORDS,
        Column::Coordinator => 1..=2,
        Column::Unknown => 1..=1,
        Column::Error => left..=left,
        // Before 4.0 this is the last column, and has a word for each topic.
        Column::Assignment if left > MOST_WORDS => left..=left,
        Column::Assignment => 1..=left,
        _ => 0..=1,
    }
}

fn may_be_blank(header: &Header, index: usize) -> bool {
    use Column::*;
    let heading = &header.headings[index];
    // Where a partition has no owner Kafka prints a dash, and rpk nothing.
    heading.title == "MEMBER-ID"
        || matches!(
            heading.column,
            InstanceId | ClientId | Host | Strategy | Error | Unknown
        )
}

/// Whether `cell` can stand in the column at `index`.
fn check_cell(header: &Header, index: usize, cell: &str) -> Result<()> {
    use Column::*;
    let heading = &header.headings[index];
    // A delimiter leaves no doubt where a cell is, so only what we use must be well formed.
    let is_delimited = header.delimiter.is_some_and(|delimiter| delimiter != '\t');
    if cell.is_empty() {
        let is_key = matches!(
            heading.column,
            Group | Topic | Partition | Assignment | State
        );
        let is_allowed = may_be_blank(header, index) || (is_delimited && !is_key);
        ensure!(is_allowed, "{} is blank", heading.title);
        return Ok(());
    }
    let (fits, expected) = match heading.column {
        Number if is_delimited => return Ok(()),
        Number | Partition | Lag | PartitionCount | MemberCount | Epoch | TargetEpoch => {
            (cell == "-" || is_number(cell), "a whole number")
        }
        Topic | Host | State => (!has_space(cell), "one word"),
        Strategy => (!cell.starts_with('('), "a name"),
        Coordinator => (cell.contains([':', '(']), "a broker"),
        _ => return Ok(()),
    };
    ensure!(
        fits,
        "{} is {cell:?}, which is not {expected}",
        heading.title
    );
    Ok(())
}

fn has_space(text: &str) -> bool {
    text.contains(char::is_whitespace)
}
