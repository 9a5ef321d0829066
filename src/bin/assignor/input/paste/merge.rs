//! Making one group of the facts in all its views, and saying what had to be assumed.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Result, bail, ensure};
use assignor::{Claim, GroupProtocol, GroupState, Member, Partitions, Topic};

use super::fact::{Fact, Identity, MemberRow, PartitionRow, Place, Statement, Summary};
use super::shapes::is_kip_848_member_id;
use crate::detail::brief;
use crate::input::{note::Note, size::check_size, snapshot::Snapshot};
use crate::output::{count, some_of};

/// Merges one group's statements.
pub fn merge(name: Option<String>, statements: &[Statement]) -> Result<Snapshot> {
    let mut facts = Facts::default();
    for statement in statements {
        facts.add(statement)?;
    }
    facts.check_there_are_partitions(name.as_deref(), statements[0].place)?;
    let mut state = facts.state()?;
    state.set_name(name);
    let assumptions = facts.assumptions().into_iter().map(Note::Info);
    let disagreements = facts.disagreements().into_iter().map(Note::Warning);
    let has_members_view = facts.members.values().any(|member| member.listed.is_some());
    let listed = has_members_view.then_some(facts.members.len());
    Ok(Snapshot {
        state,
        member_count: facts.member_count.or(listed),
        notes: assumptions.chain(disagreements).collect(),
    })
}

/// What is known so far. Of two values for a lag, a state or the like, the later one stands.
#[derive(Default)]
struct Facts<'a> {
    topics: BTreeMap<&'a str, BTreeMap<i32, PartitionFacts<'a>>>,
    members: BTreeMap<&'a str, MemberFacts<'a>>,
    status: Option<&'a str>,
    strategy: Option<&'a str>,
    protocol: Option<GroupProtocol>,
    member_count: Option<usize>,
}

#[derive(Default)]
struct PartitionFacts<'a> {
    lag: Option<i64>,
    /// Who is shown to own it, and where. Two in one table are a fault of the group itself.
    owners: Vec<(&'a str, &'a Statement<'a>)>,
}

#[derive(Default)]
struct MemberFacts<'a> {
    instance_id: Option<&'a str>,
    owned: BTreeSet<(&'a str, i32)>,
    /// How many partitions the members view gives it, and where.
    listed: Option<(usize, Place<'a>)>,
    epoch: Option<i32>,
    target: Option<&'a Partitions>,
}

impl<'a> Facts<'a> {
    fn add(&mut self, statement: &'a Statement<'a>) -> Result<()> {
        match &statement.fact {
            Fact::Partition(row) => self.add_partition(row, statement),
            Fact::Member(row) => self.add_member(row, statement),
            Fact::Summary(summary) => {
                self.add_summary(summary);
                Ok(())
            }
        }
    }

    fn add_partition(&mut self, row: &'a PartitionRow, statement: &'a Statement<'a>) -> Result<()> {
        let partition = self.partition(&row.topic, row.partition);
        partition.lag = row.lag.or(partition.lag);
        match &row.owner {
            Some(owner) => self.add_owner(owner, &row.topic, row.partition, statement),
            None => Ok(()),
        }
    }

    fn add_member(&mut self, row: &'a MemberRow, statement: &'a Statement<'a>) -> Result<()> {
        for (topic, partition) in row.owned.iter().flat_map(Partitions::iter) {
            self.add_owner(&row.identity, topic, partition, statement)?;
        }
        for (topic, partition) in row.target.iter().flat_map(Partitions::iter) {
            self.partition(topic, partition);
        }
        self.protocol = row.protocol.or(self.protocol);
        let member = self.member(&row.identity);
        let count = row.count.or(row.owned.as_ref().map(Partitions::len));
        member.listed = count
            .map(|count| (count, statement.place))
            .or(member.listed);
        member.epoch = row.epoch.or(member.epoch);
        member.target = row.target.as_ref().or(member.target);
        Ok(())
    }

    fn add_summary(&mut self, summary: &'a Summary) {
        self.status = summary.status.as_deref().or(self.status);
        self.strategy = summary.strategy.as_deref().or(self.strategy);
        self.protocol = summary.protocol.or(self.protocol);
        self.member_count = summary.member_count.or(self.member_count);
    }

    fn add_owner(
        &mut self,
        owner: &'a Identity,
        topic: &'a str,
        partition: i32,
        statement: &'a Statement<'a>,
    ) -> Result<()> {
        if !self.member(owner).owned.insert((topic, partition)) {
            return Ok(());
        }
        let owners = &mut self.partition(topic, partition).owners;
        if let Some((other, earlier)) = owners.first().filter(|it| it.1.table != statement.table) {
            bail!(
                "{}: partition {partition} of {topic:?} belongs to {:?} here, but to {other:?} at {}; \
                 the group changed between the two views, so keep only one of them",
                statement.place,
                owner.id,
                earlier.place,
            );
        }
        owners.push((&owner.id, statement));
        Ok(())
    }

    fn partition(&mut self, topic: &'a str, partition: i32) -> &mut PartitionFacts<'a> {
        self.topics
            .entry(topic)
            .or_default()
            .entry(partition)
            .or_default()
    }

    fn member(&mut self, identity: &'a Identity) -> &mut MemberFacts<'a> {
        let member = self.members.entry(&identity.id).or_default();
        member.instance_id = identity.instance_id.as_deref().or(member.instance_id);
        member
    }

    fn check_there_are_partitions(&self, name: Option<&str>, place: Place) -> Result<()> {
        let group = name.map_or("the group".into(), |name| format!("group {name:?}"));
        let mut listed = self.members.values().filter_map(|member| member.listed);
        if self.topics.is_empty() && listed.any(|(count, _)| count > 0) {
            bail!(
                "{place}: this view counts each member's partitions but does not list them; \
                 run the command again with --members --verbose"
            );
        }
        let cause = match self.status {
            Some("dead") => "the broker says that it does not exist",
            Some("empty") => "it has no members, and no offsets are shown",
            Some("rebalancing") => "it was rebalancing, so describe it again",
            _ => "add the output of a plain --describe, or of --describe --members --verbose",
        };
        ensure!(
            !self.topics.is_empty(),
            "{place}: no partition of {group} is listed: {cause}"
        );
        Ok(())
    }

    /// The topics that some member has or is about to have a part of.
    fn subscription(&self) -> BTreeSet<&'a str> {
        let members = self.members.values();
        let owned = members.clone().flat_map(|it| &it.owned).map(|it| it.0);
        let targets = members
            .filter_map(|it| it.target)
            .flat_map(Partitions::topics);
        let active: BTreeSet<_> = owned.chain(targets.map(|it| it.0)).collect();
        if active.is_empty() {
            self.topics.keys().copied().collect()
        } else {
            active
        }
    }

    fn state(&self) -> Result<GroupState> {
        let subscription = self.subscription();
        check_size(self.members.len(), subscription.len())?;
        let topics = self
            .topics
            .iter()
            .map(|(name, seen)| Topic::new(*name, partition_count(seen)));
        let subscriber = Member::new("", &subscription);
        let members = self.members.iter().map(|(id, facts)| {
            let member = subscriber.clone().with_id(*id);
            facts
                .instance_id
                .into_iter()
                .fold(member, Member::with_instance_id)
        });
        let mut state = GroupState::new(topics, members)?;
        for (id, member) in &self.members {
            let owned = member.owned.iter().copied().collect();
            state.set_claim(id, Claim::new(owned, member.epoch.unwrap_or(-1)))?;
            state.set_target(id, member.target.cloned())?;
        }
        for (topic, partition, facts) in self.partitions() {
            // The tools read the two offsets at different moments, so a lag can be below zero.
            if let Some(lag) = facts.lag {
                state.set_lag(topic, partition, lag.try_into().unwrap_or(0))?;
            }
        }
        state.set_status(self.status.map(str::to_owned));
        state.set_strategy(self.strategy.map(str::to_owned));
        let guess = self.has_kip_848_ids().then_some(GroupProtocol::Consumer);
        state.set_protocol(self.protocol.or(guess));
        Ok(state)
    }

    fn has_kip_848_ids(&self) -> bool {
        self.members.keys().any(|id| is_kip_848_member_id(id))
    }

    fn partitions(&self) -> impl Iterator<Item = (&'a str, i32, &PartitionFacts<'a>)> {
        let topics = self.topics.iter();
        topics.flat_map(|(topic, seen)| seen.iter().map(|(number, facts)| (*topic, *number, facts)))
    }

    fn assumptions(&self) -> Vec<String> {
        let subscription = self.subscription();
        let mut notes = vec![format!(
            "assumed that every member subscribes to {}, and that each topic ends at its highest \
             partition shown (--topic NAME=N corrects that)",
            some_of(&subscription)
        )];
        let unread = some_of(self.topics.keys().filter(|it| !subscription.contains(*it)));
        if !unread.is_empty() {
            let treatment = "taken as leftover offsets, and not assigned";
            notes.push(format!("no member reads {unread}: {treatment}"));
        }
        let gaps = Partitions::from_iter(self.topics.iter().flat_map(|(topic, seen)| {
            let unseen = (0..partition_count(seen)).filter(|it| !seen.contains_key(it));
            unseen.map(move |partition| (*topic, partition))
        }));
        if !gaps.is_empty() {
            let gaps = brief(&gaps);
            notes.push(format!("no row lists {gaps}: taken to have no owner"));
        }
        let negative = self.partitions().filter(|it| it.2.lag.unwrap_or(0) < 0);
        let negative: Partitions = negative.map(|it| (it.0, it.1)).collect();
        if !negative.is_empty() {
            let negative = brief(&negative);
            notes.push(format!("the negative lag of {negative} is taken as 0"));
        }
        if self.protocol.is_none() && self.has_kip_848_ids() {
            notes.push("the form of the member ids shows a KIP-848 group".into());
        }
        notes
    }

    fn disagreements(&self) -> Vec<String> {
        let mut notes = Vec::new();
        let members = self.members.values();
        let differing = members.clone().filter_map(|member| {
            let (listed, place) = member.listed?;
            (listed != member.owned.len()).then_some((listed, member.owned.len(), place))
        });
        if let Some((listed, owned, place)) = differing.clone().next() {
            notes.push(format!(
                "the views disagree on {}: the one at {place} has {}, and elsewhere {owned}",
                count(differing.count(), "member"),
                count(listed, "partition"),
            ));
        }
        let listed = members.filter(|member| member.listed.is_some()).count();
        let stated = self.member_count.or((listed > 0).then_some(listed));
        if let Some(stated) = stated.filter(|stated| *stated < self.members.len()) {
            let (stated, found) = (count(stated, "member"), self.members.len());
            notes.push(format!(
                "one view has {stated}, but together they name {found}; all are kept"
            ));
        }
        notes
    }
}

fn partition_count(seen: &BTreeMap<i32, PartitionFacts>) -> i32 {
    seen.last_key_value().map_or(0, |(highest, _)| highest + 1)
}
