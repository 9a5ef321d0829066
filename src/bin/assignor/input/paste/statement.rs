//! What one line says about a group.

use std::fmt::{self, Display};
use std::str::FromStr;

use anyhow::{Context, Result, anyhow, bail, ensure};
use assignor::{GroupProtocol, Partitions, limits};

use super::row::Row;
use super::titles::{Column, Layout, SHARE_GROUP};
use crate::input::snapshot::plain_status;

/// A line of the input.
#[derive(Clone, Copy, Debug)]
pub struct Place<'a> {
    pub file: &'a str,
    pub line: usize,
}

impl Display for Place<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}, line {}", self.file, self.line)
    }
}

/// A fact, where it stands and which group it is about.
pub struct Statement<'a> {
    pub place: Place<'a>,
    /// Statements of one view share this number. A view is a table and the messages above it.
    pub view: usize,
    /// Old versions of Kafka do not print the group's name.
    pub group: Option<String>,
    pub fact: Fact,
}

pub enum Fact {
    Partition(PartitionRow),
    Member(MemberRow),
    Summary(Summary),
}

pub struct PartitionRow {
    pub topic: String,
    pub partition: i32,
    pub end_offset: Option<u64>,
    pub lag: Option<i64>,
    /// Whether the table has a column for owners, so that `None` below means nobody.
    pub shows_owner: bool,
    pub owner: Option<Identity>,
}

pub struct Identity {
    pub id: String,
    /// Whether the table would give an instance id if the member had one.
    pub shows_static: bool,
    pub instance_id: Option<String>,
    pub client_id: Option<String>,
    pub host: Option<String>,
    pub rack: Option<String>,
}

pub struct MemberRow {
    pub identity: Identity,
    pub subscription: Option<Vec<String>>,
    /// The members view counts the partitions that the member owns.
    pub count: Option<usize>,
    /// The verbose members view also lists them.
    pub owned: Option<Partitions>,
    pub epoch: Option<i32>,
    pub target: Option<Partitions>,
    pub group_protocol: Option<GroupProtocol>,
    /// In a half-migrated group, this says whether the member speaks KIP-848.
    pub is_upgraded: Option<bool>,
}

/// What is said of the group as a whole.
#[derive(Default)]
pub struct Summary {
    pub status: Option<String>,
    pub strategy: Option<String>,
    pub member_count: Option<usize>,
    pub protocol: Option<GroupProtocol>,
}

impl Fact {
    pub fn of(layout: Layout, row: &Row) -> Result<Self> {
        match layout {
            Layout::Offsets => offsets_row(row),
            Layout::Members => member_row(row).map(Self::Member),
            Layout::State => state_row(row).map(Self::Summary),
            Layout::ShareGroup => bail!(SHARE_GROUP),
        }
    }
}

fn offsets_row(row: &Row) -> Result<Fact> {
    let partition = number::<u64>(row, Column::Partition)?;
    match (row.get(Column::Topic), partition) {
        (Some(topic), Some(partition)) => Ok(Fact::Partition(PartitionRow {
            topic: topic.to_owned(),
            partition: partition_number(partition)?,
            // rpk writes -1 for an offset that it could not get.
            end_offset: row.get(Column::EndOffset).and_then(|it| it.parse().ok()),
            lag: number(row, Column::Lag)?,
            shows_owner: row.header.has(Column::MemberId),
            owner: identity(row),
        })),
        // Some versions list an idle member as a row of dashes.
        (None, None) if identity(row).is_some() => member_row(row).map(Fact::Member),
        _ => bail!("it lacks a topic or a partition"),
    }
}

fn member_row(row: &Row) -> Result<MemberRow> {
    let header = row.header;
    // Kafka's tool for consumer groups changed this title when it began to write lists this way.
    let titles = [Column::MemberId, Column::Assignment].map(|column| header.title(column));
    let has_new_list = (row.get(Column::Assignment)).is_some_and(|list| list.contains(':'));
    let is_share_group = titles == ["CONSUMER-ID", "ASSIGNMENT"] && has_new_list;
    ensure!(!is_share_group, SHARE_GROUP);

    let list = |column| row.get(column).map_or(Ok(Partitions::new()), partitions);
    let owned = (header.has(Column::Assignment)).then(|| list(Column::Assignment));
    let (owned, count) = (owned.transpose()?, number(row, Column::PartitionCount)?);
    if let Some((count, listed)) = count.zip(owned.as_ref().map(Partitions::len)) {
        ensure!(
            count == listed,
            "#PARTITIONS is {count}, but the assignment lists {listed}"
        );
    }
    let topics = row.get(Column::Subscription).unwrap_or_default();
    let topics = topics.split([',', ' ']).filter(|topic| !topic.is_empty());
    // A member of a classic group has a dash for a target, as does one that is to own nothing.
    let target = row.get(Column::TargetEpoch).or(row.get(Column::Target));
    Ok(MemberRow {
        identity: identity(row).context("it has no member id")?,
        subscription: Some(Vec::from_iter(topics.map(str::to_owned))).filter(|it| !it.is_empty()),
        count,
        owned,
        epoch: number(row, Column::Epoch)?,
        target: target.map(|_| list(Column::Target)).transpose()?,
        group_protocol: protocol(row),
        is_upgraded: (row.get(Column::Upgraded)).map(|it| !it.eq_ignore_ascii_case("false")),
    })
}

fn state_row(row: &Row) -> Result<Summary> {
    let mut summary = Summary {
        member_count: number(row, Column::MemberCount)?,
        protocol: protocol(row),
        ..Summary::default()
    };
    summary.set_status(row.get(Column::State).context("it has no state")?);
    summary.set_strategy(row.get(Column::Strategy).unwrap_or_default());
    Ok(summary)
}

impl Summary {
    /// Takes the broker's name for a state.
    pub fn set_status(&mut self, state: &str) {
        if matches!(&*state.to_lowercase(), "assigning" | "reconciling") {
            self.protocol = Some(GroupProtocol::Consumer);
        }
        self.status = Some(plain_status(state));
    }

    pub fn set_strategy(&mut self, strategy: &str) {
        // No client has an assignor of this name, but the broker does.
        if strategy == "uniform" {
            self.protocol = Some(GroupProtocol::Consumer);
        }
        self.strategy = (!strategy.is_empty()).then(|| strategy.to_owned());
    }
}

/// Only a KIP-848 group has epochs. For a classic one the column holds dashes.
fn protocol(row: &Row) -> Option<GroupProtocol> {
    let epoch = row.get(Column::Epoch);
    let protocol = epoch.map_or(GroupProtocol::Classic, |_| GroupProtocol::Consumer);
    row.header.has(Column::Epoch).then_some(protocol)
}

fn identity(row: &Row) -> Option<Identity> {
    let (header, text) = (row.header, |column| row.get(column).map(str::to_owned));
    Some(Identity {
        id: text(Column::MemberId)?,
        // Kafka's members view and rpk leave the column out when no member is static.
        shows_static: header.has(Column::InstanceId)
            || header.has(Column::PartitionCount)
            || header.title(Column::MemberId) == "MEMBER-ID",
        instance_id: text(Column::InstanceId),
        client_id: text(Column::ClientId),
        host: text(Column::Host),
        rack: text(Column::Rack),
    })
}

fn number<T: FromStr>(row: &Row, column: Column) -> Result<Option<T>> {
    let fault = |cell| anyhow!("{} cannot be {cell}", row.header.title(column));
    let parse = |cell| T::from_str(cell).map_err(|_| fault(cell));
    row.get(column).map(parse).transpose()
}

fn partition_number(number: u64) -> Result<i32> {
    let limit = limits::PARTITIONS;
    match i32::try_from(number) {
        Ok(partition) if number < limit as u64 => Ok(partition),
        _ => bail!("partition {number} is past the limit of {limit} partitions"),
    }
}

/// Reads `orders(0,1), refunds(0)` or, from Kafka 4.0 on, `orders:0,1;refunds:0`. kcl parts the
/// second kind with spaces.
fn partitions(cell: &str) -> Result<Partitions> {
    let unreadable = || format!("{cell:?} is not a list such as orders(0,1) or orders:0,1");
    let (opener, closers): (_, &[_]) = match cell.ends_with(')') {
        true => ('(', &[')']),
        false if cell.contains(';') || cell.contains(", ") => (':', &[';']),
        false => (':', &[' ']),
    };
    let mut found = Vec::new();
    for list in cell.split_terminator(closers) {
        let (topic, numbers) = list.split_once(opener).with_context(unreadable)?;
        let topic = topic.trim_start_matches(',').trim();
        ensure!(
            !topic.is_empty() && !topic.contains(char::is_whitespace),
            unreadable()
        );
        for number in numbers.split(',') {
            let number = number.trim().parse().ok().with_context(unreadable)?;
            found.push((topic, partition_number(number)?));
        }
    }
    Ok(found.into_iter().collect())
}
