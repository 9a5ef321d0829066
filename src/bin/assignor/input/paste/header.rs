//! A table's header line: which columns it has, and how its rows are cut into cells.

use anyhow::{Result, bail, ensure};

use super::row::{DELIMITERS, delimited, words};
use super::titles::{Column, Layout, SHARE_GROUP, placeholder};
use crate::input::source::ACCEPTED;

const MOST_COLUMNS: usize = 32;

/// One column of a header.
#[derive(Clone, Debug)]
pub struct Heading {
    pub column: Column,
    /// The title is in capitals and has hyphens, as Kafka's tool prints it.
    pub title: String,
    /// A cell that holds this, or a dash, has no value.
    pub placeholder: &'static str,
    /// The title starts this many characters into the line, unless a delimiter parts the cells.
    pub start: usize,
}

/// A line made mostly of titles that we know.
#[derive(Clone, Debug)]
pub struct Header {
    pub headings: Vec<Heading>,
    /// A table that has been through a spreadsheet or a wiki has this between its cells.
    pub delimiter: Option<char>,
    positions: [Option<usize>; Column::COUNT],
}

impl Header {
    /// Reads `line` as a header, if it is one.
    pub fn parse(line: &str) -> Option<Self> {
        let present = DELIMITERS.into_iter().filter(|mark| line.contains(*mark));
        let readings = present.map(|mark| Self::delimited(line, mark));
        // Of equally good readings the last wins, so a delimiter does.
        let header = std::iter::once(Self::spaced(line))
            .chain(readings)
            .max_by_key(Self::known)?;
        (header.known() >= 2 && header.known() > header.unknown_titles().count()).then_some(header)
    }

    fn new(headings: Vec<Heading>, delimiter: Option<char>) -> Self {
        let mut positions = [None; Column::COUNT];
        for (index, heading) in headings.iter().enumerate() {
            positions[heading.column as usize].get_or_insert(index);
        }
        Self {
            headings,
            delimiter,
            positions,
        }
    }

    fn spaced(line: &str) -> Self {
        let mut headings = Vec::new();
        let (mut start, mut counted) = (0, 0);
        for word in words(line) {
            start += line[counted..word.start].chars().count();
            counted = word.start;
            // "COORDINATOR (ID)" is the one title with a space in it.
            if !line[word.clone()].eq_ignore_ascii_case("(ID)") {
                headings.push(Heading::new(&line[word], start));
            }
        }
        Self::new(headings, None)
    }

    fn delimited(line: &str, delimiter: char) -> Self {
        let titles = delimited(line, delimiter);
        let mut headings: Vec<_> = titles.iter().map(|it| Heading::new(it, 0)).collect();
        // Several tabs in a row are there to line the columns up, and delimit nothing.
        if delimiter == '\t' && line.trim().contains("\t\t") {
            headings.clear();
        }
        Self::new(headings, Some(delimiter))
    }

    fn known(&self) -> usize {
        let known = |heading: &&Heading| heading.column != Column::Unknown;
        self.headings.iter().filter(known).count()
    }

    pub fn unknown_titles(&self) -> impl Iterator<Item = &str> {
        let unknown = (self.headings.iter()).filter(|it| it.column == Column::Unknown);
        unknown.map(|it| &*it.title).filter(|it| !it.is_empty())
    }

    pub fn position(&self, column: Column) -> Option<usize> {
        self.positions[column as usize]
    }

    pub fn title(&self, column: Column) -> &str {
        (self.position(column)).map_or("", |at| &self.headings[at].title)
    }

    pub fn has(&self, column: Column) -> bool {
        self.position(column).is_some()
    }

    /// Gives the layout of the table. There is none for a table that says nothing of ownership,
    /// such as a list of groups, nor for a caption such as "Consumer group lag".
    pub fn layout(&self) -> Result<Option<Layout>> {
        use Column::*;
        let layout = Layout::of(|column| self.has(column));
        let has_tool_title = self.headings.iter().any(|it| it.title.contains(['-', '#']));
        let about_owners = [Partition, PartitionCount, MemberId, ClientId, Host];
        let is_about_owners = about_owners.iter().any(|column| self.has(*column));
        if layout.is_none() && !(is_about_owners && (has_tool_title || self.known() > 3)) {
            return Ok(None);
        }
        ensure!(layout != Some(Layout::ShareGroup), SHARE_GROUP);
        ensure!(
            self.headings.len() <= MOST_COLUMNS,
            "the header has more than {MOST_COLUMNS} columns"
        );
        for (index, Heading { column, title, .. }) in self.headings.iter().enumerate() {
            let is_first = self.position(*column) == Some(index);
            ensure!(
                is_first || column.is_unused(),
                "the header has {title} twice"
            );
        }
        if layout.is_some() {
            return Ok(layout);
        }
        let missing = match self.has(MemberId) {
            true => "TOPIC and PARTITION columns, nor ASSIGNMENT",
            false => "CONSUMER-ID or MEMBER-ID column",
        };
        // A cut through a line spoils one title, so more than one are another tool's.
        match self.unknown_titles().count() {
            0 | 1 => bail!(
                "the header has no {missing}; if a terminal wrapped or cut the lines, \
                 save the output to a file instead"
            ),
            _ => bail!("the header has no {missing}; {ACCEPTED}"),
        }
    }
}

impl Heading {
    fn new(title: &str, start: usize) -> Self {
        let title = title.trim_matches(['"', '*', '`']);
        let title = title.to_ascii_uppercase().replace([' ', '_'], "-");
        Self {
            column: Column::titled(&title),
            placeholder: placeholder(&title),
            title,
            start,
        }
    }
}
