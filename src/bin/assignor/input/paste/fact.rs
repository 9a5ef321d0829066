//! What one line says about a group.

use std::fmt::{self, Display};
use std::str::FromStr;

use anyhow::{Context, Result, anyhow, bail, ensure};
use assignor::{GroupProtocol, Partitions, limits};

use super::header::{Column, View};
use super::row::Row;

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
    /// Tells the tables of the input apart.
    pub table: usize,
    /// Old versions of Kafka do not print it.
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
    pub lag: Option<i64>,
    pub owner: Option<Identity>,
}

pub struct Identity {
    pub id: String,
    pub instance_id: Option<String>,
}

pub struct MemberRow {
    pub identity: Identity,
    /// How many partitions it owns. Only the members view says.
    pub count: Option<usize>,
    /// Which they are. Only the verbose members view says.
    pub owned: Option<Partitions>,
    pub epoch: Option<i32>,
    pub target: Option<Partitions>,
    pub protocol: Option<GroupProtocol>,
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
    pub fn of(view: View, row: &Row) -> Result<Self> {
        match view {
            View::Offsets => offsets_row(row),
            View::Members => member_row(row).map(Self::Member),
            View::State => state_row(row).map(Self::Summary),
        }
    }
}

fn offsets_row(row: &Row) -> Result<Fact> {
    let partition = number::<u64>(row, Column::Partition)?;
    match (row.get(Column::Topic), partition) {
        (Some(topic), Some(partition)) => Ok(Fact::Partition(PartitionRow {
            topic: topic.to_owned(),
            partition: partition_number(partition)?,
            lag: number(row, Column::Lag)?,
            owner: identity(row),
        })),
        // Some versions list an idle member as a row of dashes.
        (None, None) if identity(row).is_some() => member_row(row).map(Fact::Member),
        _ => bail!("it lacks a topic or a partition"),
    }
}

fn member_row(row: &Row) -> Result<MemberRow> {
    let has = |column| row.header().has(column);
    let list = |column| {
        row.get(column)
            .map_or(Ok(Partitions::default()), partitions)
    };
    let owned = has(Column::Assignment)
        .then(|| list(Column::Assignment))
        .transpose()?;
    let count = number(row, Column::PartitionCount)?;
    if let Some((count, listed)) = count.zip(owned.as_ref().map(Partitions::len)) {
        ensure!(
            count == listed,
            "#PARTITIONS is {count}, but the assignment lists {listed}"
        );
    }
    // A member of a classic group has a dash for a target, as does one that is to own nothing.
    let has_target = row
        .get(Column::TargetEpoch)
        .or(row.get(Column::Target))
        .is_some();
    Ok(MemberRow {
        identity: identity(row).context("it has no member id")?,
        count,
        owned,
        epoch: number(row, Column::Epoch)?,
        target: has_target.then(|| list(Column::Target)).transpose()?,
        protocol: protocol(row),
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
    /// Takes the broker's name for a state. Its four for a rebalance become one.
    pub fn set_status(&mut self, state: &str) {
        let state = state.to_lowercase();
        let is_kip_848 = matches!(&*state, "assigning" | "reconciling");
        if is_kip_848 {
            self.protocol = Some(GroupProtocol::Consumer);
        }
        let is_rebalancing = is_kip_848 || state.ends_with("rebalance");
        self.status = Some(
            if is_rebalancing {
                "rebalancing"
            } else {
                &state
            }
            .into(),
        );
    }

    pub fn set_strategy(&mut self, strategy: &str) {
        // No client has an assignor of this name; the broker does.
        if strategy == "uniform" {
            self.protocol = Some(GroupProtocol::Consumer);
        }
        self.strategy = (!strategy.is_empty()).then(|| strategy.to_owned());
    }
}

/// Only a KIP-848 group has epochs; for a classic one the column holds dashes.
fn protocol(row: &Row) -> Option<GroupProtocol> {
    let epoch = row.get(Column::Epoch);
    let protocol = epoch.map_or(GroupProtocol::Classic, |_| GroupProtocol::Consumer);
    row.header().has(Column::Epoch).then_some(protocol)
}

fn identity(row: &Row) -> Option<Identity> {
    Some(Identity {
        id: row.get(Column::MemberId)?.to_owned(),
        instance_id: row.get(Column::InstanceId).map(str::to_owned),
    })
}

fn number<T: FromStr>(row: &Row, column: Column) -> Result<Option<T>> {
    let fault = |cell| anyhow!("{} cannot be {cell}", row.header().title(column));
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

/// Reads `orders(0,1), refunds(0)` or, from Kafka 4.0 on, `orders:0,1;refunds:0`.
fn partitions(cell: &str) -> Result<Partitions> {
    let unreadable = || format!("{cell:?} is not a list such as orders(0,1) or orders:0,1");
    let (opener, closer) = if cell.ends_with(')') {
        ('(', ')')
    } else {
        (':', ';')
    };
    let mut found = Vec::new();
    for list in cell.split_terminator(closer) {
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
