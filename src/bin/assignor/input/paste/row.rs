//! A line's cells, and what may stand in each.

use std::borrow::Cow;
use std::net::IpAddr;
use std::ops::Range;

use anyhow::{Result, bail, ensure};

use super::header::{Header, Heading};
use super::titles::Column::{self, *};
use crate::member_ids::{before_uuid, is_kip_848_id};

/// A spreadsheet or a Markdown table puts one of these between cells.
pub const DELIMITERS: [char; 4] = ['\t', ',', ';', '|'];

/// A row has one cell for each of its header's columns.
#[derive(Clone)]
pub struct Row<'a> {
    pub header: &'a Header,
    pub cells: Vec<Cow<'a, str>>,
}

impl<'a> Row<'a> {
    /// Cuts `line` at each `delimiter`.
    pub fn delimited(header: &'a Header, line: &'a str, delimiter: char) -> Result<Self> {
        let mut cells = delimited(line, delimiter);
        let (found, wanted) = (cells.len(), header.headings.len());
        let spills = cells.iter().skip(wanted).any(|cell| !cell.is_empty());
        let lacks = !header.headings.iter().skip(found).all(may_be_blank);
        ensure!(
            !spills && !lacks,
            "it has {found} cells and the header has {wanted}"
        );
        cells.resize(wanted, Cow::Borrowed(""));
        for (heading, cell) in header.headings.iter().zip(&mut cells) {
            if let Some(digits) = ungrouped(cell).filter(|_| heading.column.is_numeric()) {
                *cell = digits.into();
            }
        }
        Self { header, cells }.checked()
    }

    /// Takes the text under each title, if every cell starts where its title does.
    pub fn sliced(header: &'a Header, line: &'a str) -> Option<Self> {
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

    /// Whether `line` fills half of the columns, whatever it fills them with.
    pub fn has_the_outline(header: &'a Header, line: &'a str) -> bool {
        let cells = match header.delimiter {
            Some(delimiter) => delimited(line, delimiter),
            None => Self::sliced(header, line).map_or(Vec::new(), |row| row.cells),
        };
        let filled = cells.iter().filter(|cell| !cell.is_empty()).count();
        filled > 2 && filled * 2 >= header.headings.len()
    }

    /// Gives the cell in `column`, unless the column is absent or the cell has no value.
    pub fn get(&self, column: Column) -> Option<&str> {
        let index = self.header.position(column)?;
        let cell = &*self.cells[index];
        let is_empty = matches!(cell, "" | "-") || cell == self.header.headings[index].placeholder;
        (!is_empty).then_some(cell)
    }

    /// Whether the cell in `column` has anything in it, if only a dash.
    pub fn is_filled(&self, column: Column) -> bool {
        self.header
            .position(column)
            .is_some_and(|index| !self.cells[index].is_empty())
    }

    pub fn checked(self) -> Result<Self> {
        for (heading, cell) in self.header.headings.iter().zip(&self.cells) {
            let title = &heading.title;
            match unmet_need(self.header, heading, cell) {
                Some(_) if cell.is_empty() => bail!("{title} is blank"),
                Some(need) => bail!("{title} is {cell:?}, which is not {need}"),
                None => {}
            }
        }
        match self.flaw() {
            Some(flaw) => bail!(flaw),
            None => Ok(self),
        }
    }

    /// Says what is wrong with a row whose cells are each sound.
    pub fn flaw(&self) -> Option<&'static str> {
        let is_about_a_member = self.header.has(MemberId) && !self.header.has(Partition);
        if is_about_a_member && self.get(MemberId).is_none() {
            return Some("it has no member id");
        }
        let after_id = &self.cells[self.header.position(Host)?..];
        match self.get(MemberId) {
            None => self.get(Host).map(|_| "it has a HOST but no member id"),
            // An id that ends the line too early may have lost its end, and with it its identity.
            Some(id) if after_id.iter().all(|it| it.is_empty()) && !is_real_member_id(id) => {
                Some("it ends before HOST")
            }
            Some(_) => None,
        }
    }
}

/// Reads a whole number that a spreadsheet wrote as `1,886`, `1.886`, `1 886` or `1886.0`.
fn ungrouped(cell: &str) -> Option<String> {
    let whole = [".0", ".00", ",0", ",00"]
        .iter()
        .find_map(|zero| cell.strip_suffix(zero));
    let mut groups = whole.unwrap_or(cell).split([',', '.', ' ', '\'']);
    let first = groups.next()?;
    let digits = groups.try_fold(first.to_owned(), |digits, group| {
        (group.len() == 3).then(|| digits + group)
    });
    digits.filter(|digits| is_number(digits))
}

fn may_be_blank(heading: &Heading) -> bool {
    heading.placeholder.is_empty()
        || matches!(
            heading.column,
            InstanceId | ClientId | Host | Subscription | Strategy | Remark | Unknown
        )
}

/// Says what a cell under `heading` must be, if `cell` is not that. It allocates nothing, since
/// the search through an edited row asks it many times.
pub fn unmet_need(header: &Header, heading: &Heading, cell: &str) -> Option<&'static str> {
    // A delimiter leaves no doubt where a cell is, so only what we need must be well formed.
    let is_delimited = header.delimiter.is_some_and(|delimiter| delimiter != '\t');
    let (fits, need) = match heading.column {
        Group | Topic | Partition | Assignment | State if cell.is_empty() => (false, "filled"),
        _ if cell.is_empty() => (is_delimited || may_be_blank(heading), "filled"),
        OtherNumber | Committed | LogStart | EndOffset if is_delimited => return None,
        column if column.is_numeric() => (
            is_number(cell) || cell == "-" || cell == heading.placeholder,
            "a whole number",
        ),
        Topic | Host | State => (!has_space(cell), "one word"),
        Strategy => (!cell.starts_with('('), "a name"),
        Coordinator => (cell.contains([':', '(']), "a broker"),
        _ => return None,
    };
    (!fits).then_some(need)
}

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

pub fn is_number(word: &str) -> bool {
    word.parse::<i64>().is_ok()
}

/// A broker reports an address as `/192.0.2.1`, as `name/192.0.2.1` or, if it is Redpanda, bare.
pub fn is_host(word: &str) -> bool {
    let address = word.rsplit('/').next().unwrap_or(word);
    (word.starts_with('/') && !is_kip_848_id(word)) || address.parse::<IpAddr>().is_ok()
}

/// Whether a broker or a client made this id, and no person put it in the real one's place.
pub fn is_real_member_id(id: &str) -> bool {
    before_uuid(id).is_some() || is_kip_848_id(id)
}
