//! What the views of one group say together.

use std::collections::{BTreeMap, BTreeSet};

use assignor::{GroupProtocol, Partitions};

use super::statement::{Fact, Identity, MemberRow, PartitionRow, Place, Statement, Summary};

/// Of two values for a lag, a state or the like, the one that was added later stands.
#[derive(Default)]
pub struct Facts<'a> {
    pub topics: BTreeMap<&'a str, BTreeMap<i32, PartitionFacts<'a>>>,
    pub members: BTreeMap<&'a str, MemberFacts<'a>>,
    pub status: Option<(&'a str, Place<'a>)>,
    pub strategy: Option<&'a str>,
    pub protocol: Option<GroupProtocol>,
    pub member_count: Option<usize>,
}

#[derive(Default)]
pub struct PartitionFacts<'a> {
    pub end_offset: Option<u64>,
    pub lag: Option<i64>,
    /// A row showed its owner, or that it has none. If one view shows several, this is the first.
    pub owner: Option<(Option<&'a str>, Place<'a>)>,
}

#[derive(Default)]
pub struct MemberFacts<'a> {
    pub shows_static: bool,
    pub instance_id: Option<&'a str>,
    pub client_id: Option<&'a str>,
    pub host: Option<&'a str>,
    pub rack: Option<&'a str>,
    pub subscription: Option<&'a [String]>,
    pub is_upgraded: Option<bool>,
    pub holding: Holding<'a>,
}

/// This is the part of a member's facts that a rebalance outdates.
#[derive(Default)]
pub struct Holding<'a> {
    pub owned: BTreeSet<(&'a str, i32)>,
    /// A members view counted this many partitions, at this place.
    pub counted: Option<(usize, Place<'a>)>,
    /// The view at this place listed all that the member owns.
    pub listed_at: Option<Place<'a>>,
    pub epoch: Option<i32>,
    pub target: Option<&'a Partitions>,
}

impl<'a> Facts<'a> {
    pub fn add(&mut self, Statement { place, fact, .. }: &'a Statement<'a>) {
        match fact {
            Fact::Partition(row) => self.add_partition(row, *place),
            Fact::Member(row) => self.add_member(row, *place),
            Fact::Summary(summary) => self.add_summary(summary, *place),
        }
    }

    /// Forgets all that a rebalance outdates, and every member that is not `staying`.
    pub fn forget_ownership(&mut self, staying: &BTreeSet<&str>) {
        for partition in self.topics.values_mut().flat_map(BTreeMap::values_mut) {
            partition.owner = None;
        }
        self.members.retain(|id, _| staying.contains(id));
        for member in self.members.values_mut() {
            member.holding = Holding::default();
        }
        (self.status, self.member_count) = (None, None);
    }

    pub fn status(&self) -> Option<&'a str> {
        self.status.map(|(status, _)| status)
    }

    pub fn partitions(&self) -> impl Iterator<Item = (&'a str, i32, &PartitionFacts<'a>)> {
        let topics = self.topics.iter();
        topics.flat_map(|(topic, seen)| seen.iter().map(|(number, facts)| (*topic, *number, facts)))
    }

    fn add_partition(&mut self, row: &'a PartitionRow, place: Place<'a>) {
        let partition = self.partition(&row.topic, row.partition);
        partition.end_offset = row.end_offset.or(partition.end_offset);
        partition.lag = row.lag.or(partition.lag);
        match &row.owner {
            Some(owner) => self.add_owner(owner, &row.topic, row.partition, place),
            None if row.shows_owner => _ = partition.owner.get_or_insert((None, place)),
            None => {}
        }
    }

    fn add_member(&mut self, row: &'a MemberRow, place: Place<'a>) {
        for (topic, partition) in row.owned.iter().flat_map(Partitions::iter) {
            self.add_owner(&row.identity, topic, partition, place);
        }
        for (topic, partition) in row.target.iter().flat_map(Partitions::iter) {
            self.partition(topic, partition);
        }
        self.protocol = row.group_protocol.or(self.protocol);
        let member = self.member(&row.identity);
        member.subscription = row.subscription.as_deref().or(member.subscription);
        member.is_upgraded = row.is_upgraded.or(member.is_upgraded);
        let holding = &mut member.holding;
        let count = row.count.or(row.owned.as_ref().map(Partitions::len));
        holding.counted = count.map(|count| (count, place)).or(holding.counted);
        holding.listed_at = row.owned.as_ref().map(|_| place).or(holding.listed_at);
        holding.epoch = row.epoch.or(holding.epoch);
        holding.target = row.target.as_ref().or(holding.target);
    }

    fn add_summary(&mut self, summary: &'a Summary, place: Place<'a>) {
        let status = summary.status.as_deref();
        self.status = status.map(|status| (status, place)).or(self.status);
        self.strategy = summary.strategy.as_deref().or(self.strategy);
        self.protocol = summary.protocol.or(self.protocol);
        self.member_count = summary.member_count.or(self.member_count);
    }

    fn add_owner(&mut self, owner: &'a Identity, topic: &'a str, number: i32, place: Place<'a>) {
        self.member(owner).holding.owned.insert((topic, number));
        let shown = &mut self.partition(topic, number).owner;
        if shown.is_none_or(|(owner, _)| owner.is_none()) {
            *shown = Some((Some(&owner.id), place));
        }
    }

    fn partition(&mut self, topic: &'a str, partition: i32) -> &mut PartitionFacts<'a> {
        let partitions = self.topics.entry(topic).or_default();
        partitions.entry(partition).or_default()
    }

    fn member(&mut self, identity: &'a Identity) -> &mut MemberFacts<'a> {
        let member = self.members.entry(&identity.id).or_default();
        member.shows_static |= identity.shows_static;
        member.instance_id = identity.instance_id.as_deref().or(member.instance_id);
        member.client_id = identity.client_id.as_deref().or(member.client_id);
        member.host = identity.host.as_deref().or(member.host);
        member.rack = identity.rack.as_deref().or(member.rack);
        member
    }
}
