//! What a row says about a group.

use std::str::FromStr;

use anyhow::{Context, Result, anyhow, bail, ensure};
use assignor::history::{Commit, Offsets, Status};
use assignor::{GroupProtocol, catalog, limits};

use super::row::Row;
use super::titles::{
    Column::{self, *},
    Layout, SHARE_GROUP,
};
use crate::input::view::{MemberFacts, PartitionSet, View};

impl View {
    pub(super) fn add_row(&mut self, layout: Layout, row: &Row) -> Result<()> {
        // Only a KIP-848 group has epochs. For a classic one the column holds dashes.
        if row.header.has(Epoch) {
            self.protocol = Some(
                row.get(Epoch)
                    .map_or(GroupProtocol::Classic, |_| GroupProtocol::Consumer),
            );
        }
        match (layout, row.get(Topic), number(row, Partition)?) {
            (Layout::Offsets, Some(topic), Some(partition)) => {
                self.add_offsets(row, topic, partition_number(partition)?)
            }
            // Some versions list an idle member as a row of dashes.
            (Layout::Offsets, None, None) if self.member(row).is_some() => Ok(()),
            (Layout::Offsets, ..) => bail!("it lacks a topic or a partition"),
            (Layout::Members, ..) => self.add_member(row),
            (Layout::State, ..) => {
                self.member_count = number(row, MemberCount)?;
                self.set_status(row.get(State).context("it has no state")?);
                self.set_strategy(row.get(Strategy).unwrap_or_default());
                Ok(())
            }
            (Layout::ShareGroup, ..) => bail!(SHARE_GROUP),
        }
    }

    /// Takes the broker's name for a state.
    pub(super) fn set_status(&mut self, state: &str) {
        match &*state.to_lowercase() {
            "assigning" | "reconciling" => self.protocol = Some(GroupProtocol::Consumer),
            "dead" => self.is_missing = true,
            _ => {}
        }
        self.status = Status::from_name(state);
    }

    pub(super) fn set_strategy(&mut self, strategy: &str) {
        let entry = catalog::in_use(strategy, None);
        if entry.is_some_and(|entry| entry.group_protocol() == GroupProtocol::Consumer) {
            self.protocol = Some(GroupProtocol::Consumer);
        }
        self.strategy = (!strategy.is_empty()).then(|| strategy.to_owned());
    }

    fn add_offsets(&mut self, row: &Row, topic: &str, partition: i32) -> Result<()> {
        // rpk writes -1 for an offset that it could not get.
        let offset = |column| row.get(column)?.parse::<u64>().ok();
        // The tools read the two offsets at different moments, so a lag can be below zero.
        let lag = number::<i64>(row, Lag)?;
        let end = offset(EndOffset);
        let commit = match (offset(Committed), row.get(Committed)) {
            (Some(offset), _) => Commit::At(offset),
            (None, None | Some("-1")) if row.is_filled(Committed) => Commit::Never,
            _ => end
                .zip(lag)
                .and_then(|(end, lag)| end.checked_add_signed(lag.checked_neg()?))
                .map_or(Commit::Unknown, Commit::At),
        };
        let known_lag = lag.and_then(|lag| u64::try_from(lag).ok());
        let end = end.or_else(|| commit.offset()?.checked_add(known_lag?));
        let facts = self.partition(topic, partition);
        facts.offsets = Offsets {
            end,
            commit,
            start: offset(LogStart),
            ..Offsets::default()
        };
        facts.lag = known_lag;
        facts.shows_owner |= row.header.has(MemberId);
        self.has_offsets = true;
        if let Some(member) = self.member(row) {
            member.owned.insert((topic.into(), partition));
        }
        Ok(())
    }

    fn add_member(&mut self, row: &Row) -> Result<()> {
        // Kafka's tool for consumer groups changed this title when it began to write lists this way.
        let titles = [MemberId, Assignment].map(|column| row.header.title(column));
        let has_new_list = row.get(Assignment).is_some_and(|list| list.contains(':'));
        ensure!(
            titles != ["CONSUMER-ID", "ASSIGNMENT"] || !has_new_list,
            SHARE_GROUP
        );

        let list = |column| row.get(column).map_or(Ok(PartitionSet::new()), partitions);
        let (owned, target) = (list(Assignment)?, list(Target)?);
        let listed = row.header.has(Assignment).then_some(owned.len());
        let count = number(row, PartitionCount)?.or(listed);
        if let Some((count, listed)) = count.zip(listed) {
            ensure!(
                count == listed,
                "#PARTITIONS is {count}, but the assignment lists {listed}"
            );
        }
        for partition @ (topic, number) in owned.iter().chain(&target) {
            self.partition(topic, *number).shows_owner |= owned.contains(partition);
        }
        self.lists_members = true;
        let topics = row
            .get(Subscription)
            .map(|topics| topics.split([',', ' ']).filter(|topic| !topic.is_empty()));
        let member = self.member(row).context("it has no member id")?;
        member.subscription = topics.map(|topics| topics.map(String::from).collect());
        member.owned.extend(owned);
        (member.count, member.is_listed) = (count, listed.is_some());
        member.epoch = number(row, Epoch)?;
        // A member of a classic group has a dash for a target, as does one that is to own nothing.
        member.target = row.get(TargetEpoch).or(row.get(Target)).map(|_| target);
        member.is_upgraded = row
            .get(Upgraded)
            .map(|word| !word.eq_ignore_ascii_case("false"));
        Ok(())
    }

    /// Finds or adds the member that a row names.
    fn member(&mut self, row: &Row) -> Option<&mut MemberFacts> {
        let (header, text) = (row.header, |column| row.get(column).map(String::from));
        let new = || MemberFacts {
            // Kafka's members view and rpk leave the column out when no member is static.
            shows_static: header.has(InstanceId)
                || header.has(PartitionCount)
                || header.title(MemberId) == "MEMBER-ID",
            instance_id: text(InstanceId),
            client_id: text(ClientId),
            host: text(Host),
            rack: text(Rack),
            ..MemberFacts::default()
        };
        Some(self.members.entry(text(MemberId)?).or_insert_with(new))
    }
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

/// Reads `orders(0,1), refunds(0)` or, from Kafka 4.0 on, `orders:0,1;refunds:0`. kcl separates the
/// second kind with spaces.
fn partitions(cell: &str) -> Result<PartitionSet> {
    let unreadable = || format!("{cell:?} is not a list such as orders(0,1) or orders:0,1");
    let (opener, closers): (_, &[_]) = match cell.ends_with(')') {
        true => ('(', &[')']),
        false if cell.contains(';') || cell.contains(", ") => (':', &[';']),
        false => (':', &[' ']),
    };
    let mut found = PartitionSet::new();
    for list in cell.split_terminator(closers) {
        let (topic, numbers) = list.split_once(opener).with_context(unreadable)?;
        let topic = topic.trim_start_matches(',').trim();
        ensure!(
            !topic.is_empty() && !topic.contains(char::is_whitespace),
            unreadable()
        );
        for number in numbers.split(',') {
            let number = number.trim().parse().ok().with_context(unreadable)?;
            found.insert((topic.into(), partition_number(number)?));
        }
    }
    Ok(found)
}
