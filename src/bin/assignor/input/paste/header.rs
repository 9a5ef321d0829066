//! A table's header line: which columns it has, and how its rows are cut into cells.

use anyhow::{Result, bail};

use super::cells::{DELIMITERS, delimited, words};

/// What a column holds, whichever tool or version titled it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Column {
    Group,
    Topic,
    Partition,
    Lag,
    MemberId,
    InstanceId,
    ClientId,
    Host,
    PartitionCount,
    Assignment,
    Epoch,
    Target,
    TargetEpoch,
    Coordinator,
    Strategy,
    State,
    MemberCount,
    /// A number that we have no use for, though it tells where its neighbours are.
    Number,
    Upgraded,
    Error,
    Unknown,
}

/// These are the titles that the tools give each column.
const TITLES: &[(Column, &[&str])] = &[
    (Column::Group, &["GROUP"]),
    (Column::Topic, &["TOPIC"]),
    (Column::Partition, &["PARTITION"]),
    (Column::Lag, &["LAG"]),
    (Column::MemberId, &["CONSUMER-ID", "MEMBER-ID"]),
    (Column::InstanceId, &["GROUP-INSTANCE-ID", "INSTANCE-ID"]),
    (Column::ClientId, &["CLIENT-ID"]),
    (Column::Host, &["HOST"]),
    (Column::PartitionCount, &["#PARTITIONS"]),
    (Column::Assignment, &["ASSIGNMENT", "CURRENT-ASSIGNMENT"]),
    (Column::Epoch, &["CURRENT-EPOCH", "GROUP-EPOCH"]),
    (Column::Target, &["TARGET-ASSIGNMENT"]),
    (Column::TargetEpoch, &["TARGET-EPOCH"]),
    (Column::Coordinator, &["COORDINATOR", "COORDINATOR-(ID)"]),
    (Column::Strategy, &["ASSIGNMENT-STRATEGY"]),
    (Column::State, &["STATE"]),
    (Column::MemberCount, &["#MEMBERS"]),
    (Column::Number, &["CURRENT-OFFSET", "LOG-START-OFFSET"]),
    (Column::Number, &["LOG-END-OFFSET", "LEADER-EPOCH"]),
    (Column::Number, &["TARGET-ASSIGNMENT-EPOCH"]),
    (Column::Upgraded, &["UPGRADED"]),
    (Column::Error, &["ERROR"]),
];

/// What each row of a table is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum View {
    /// A partition.
    Offsets,
    /// A member.
    Members,
    /// A group.
    State,
}

/// One column of a header.
#[derive(Clone, Debug)]
pub struct Heading {
    pub column: Column,
    /// In capitals and with hyphens, as the tools print it.
    pub title: String,
    /// In characters from the start of the line. Meaningless where a delimiter parts the cells.
    pub start: usize,
}

/// A line made mostly of titles that we know.
#[derive(Clone, Debug)]
pub struct Header {
    pub headings: Vec<Heading>,
    /// What parts the cells, if not spaces: the table has been through a spreadsheet or a wiki.
    pub delimiter: Option<char>,
}

impl Header {
    /// The header that `line` is, if it is one.
    pub fn parse(line: &str) -> Option<Self> {
        let present = DELIMITERS.into_iter().filter(|mark| line.contains(*mark));
        let readings = present.map(|mark| Self::delimited(line, mark));
        // Of equally good readings the last wins, so a delimiter does.
        let header = std::iter::once(Self::spaced(line))
            .chain(readings)
            .max_by_key(Self::known)?;
        let titles = header.headings.iter().filter(|it| !it.title.is_empty());
        (header.known() >= 2 && header.known() * 2 > titles.count()).then_some(header)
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
        Self {
            headings,
            delimiter: None,
        }
    }

    fn delimited(line: &str, delimiter: char) -> Self {
        let titles = delimited(line, delimiter);
        let mut headings: Vec<_> = titles.iter().map(|it| Heading::new(it, 0)).collect();
        // Tabs may be there to line the columns up, several in a row.
        if delimiter == '\t' && line.trim().contains("\t\t") {
            headings.clear();
        }
        Self {
            headings,
            delimiter: Some(delimiter),
        }
    }

    fn known(&self) -> usize {
        let known = |heading: &&Heading| heading.column != Column::Unknown;
        self.headings.iter().filter(known).count()
    }

    /// Where `column` comes among the columns.
    pub fn position(&self, column: Column) -> Option<usize> {
        self.headings.iter().position(|it| it.column == column)
    }

    pub fn title(&self, column: Column) -> &str {
        (self.position(column)).map_or("", |at| &self.headings[at].title)
    }

    pub fn has(&self, column: Column) -> bool {
        self.position(column).is_some()
    }

    /// The view that this header starts, or none for a table that says nothing of ownership,
    /// such as a list of groups or the lag of each topic.
    pub fn view(&self) -> Result<Option<View>> {
        use Column::*;
        const MOST_COLUMNS: usize = 32;
        if self.headings.len() > MOST_COLUMNS {
            bail!("the header has more than {MOST_COLUMNS} columns");
        }
        for (index, Heading { column, title, .. }) in self.headings.iter().enumerate() {
            if !matches!(column, Number | Unknown) && self.position(*column) != Some(index) {
                bail!("the header has {title} twice");
            }
        }
        let all = |columns: &[Column]| columns.iter().all(|column| self.has(*column));
        let any = |columns: &[Column]| columns.iter().any(|column| self.has(*column));
        let missing = if all(&[Topic, Partition, MemberId]) {
            return Ok(Some(View::Offsets));
        } else if self.has(MemberId) && any(&[PartitionCount, Assignment]) {
            return Ok(Some(View::Members));
        } else if all(&[State, MemberCount]) {
            return Ok(Some(View::State));
        } else if !any(&[Partition, PartitionCount, MemberId, ClientId, Host]) {
            return Ok(None);
        } else if !self.has(MemberId) {
            "CONSUMER-ID or MEMBER-ID column"
        } else {
            "TOPIC and PARTITION columns, nor ASSIGNMENT"
        };
        bail!(
            "the header has no {missing}; if a terminal wrapped or cut the lines, \
             save the output to a file instead"
        )
    }
}

impl Heading {
    fn new(title: &str, start: usize) -> Self {
        let title = title.trim_matches(['"', '*', '`']);
        let title = title.to_ascii_uppercase().replace([' ', '_'], "-");
        let known = TITLES.iter().find(|(_, titles)| titles.contains(&&*title));
        Self {
            column: known.map_or(Column::Unknown, |(column, _)| *column),
            title,
            start,
        }
    }
}
