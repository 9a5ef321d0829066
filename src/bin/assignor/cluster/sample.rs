//! What a cluster answered at one time, and the snapshot of each group in it.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::time::Instant;

use anyhow::{Result, ensure};
use assignor::{Claim, GroupProtocol, GroupState, Member, Partitions, Topic};
use krafka::admin::{ConsumerGroupDescription, ConsumerGroupMember, GroupType};
use krafka::admin::{TopicDescription, TopicPartition, TopicPartitionAssignment};

use crate::detail::brief;
use crate::input::{Groups, Note, fold};
use crate::output::{count, some_of};
use crate::subscriptions::subscribed_topics;

/// This is ConsumerGroupDescribe's type for a member that still speaks the classic protocol.
const CLASSIC_MEMBER: i8 = 0;

pub struct Sample {
    /// The end offsets were asked for at this moment.
    pub taken_at: Instant,
    pub groups: BTreeMap<String, Result<GroupSample>>,
    /// A topic that does not exist is left out. One that cannot be described has the cause.
    pub topics: BTreeMap<String, Result<TopicDescription, String>>,
    /// Each running broker that has a rack is here, by its id.
    pub racks: HashMap<i32, String>,
    /// A partition with no leader is left out.
    pub end_offsets: HashMap<TopicPartition, Result<u64, String>>,
}

pub struct GroupSample {
    pub description: ConsumerGroupDescription,
    pub committed: HashMap<TopicPartition, u64>,
}

impl Sample {
    pub fn has_groups(&self) -> bool {
        self.groups.values().any(Result::is_ok)
    }

    pub fn into_groups(mut self, told: &mut Vec<Note>) -> Groups {
        let (mut groups, mut all) = (Groups::new(), Vec::new());
        for (name, group) in std::mem::take(&mut self.groups) {
            let mut notes = Vec::new();
            let state = group.and_then(|group| self.state(&group, &mut notes));
            groups.insert(Some(name.clone()), state.map(Into::into));
            all.push((name, notes));
        }
        told.extend(fold(all));
        groups
    }

    fn state(&self, group: &GroupSample, notes: &mut Vec<Note>) -> Result<GroupState> {
        let description = &group.description;
        let (mut topics, mut hidden) = (Vec::new(), BTreeSet::new());
        for name in group.topics() {
            match self.topics.get(name) {
                Some(Ok(topic)) => topics.push(topic),
                Some(Err(cause)) => {
                    hidden.insert(name);
                    notes.push(Note::Warning(format!("topic {name} is left out: {cause}")));
                }
                None => {}
            }
        }
        ensure!(
            !topics.is_empty() || !description.members.is_empty(),
            "group {:?} has no members, and no offsets that this user may see",
            description.group_id
        );
        let mut state = GroupState::new(topics.iter().map(|it| self.topic(it)), [])?;
        group.add_members(&mut state, &hidden, notes)?;
        self.add_offsets(&mut state, &topics, group, notes)?;
        state.set_name(Some(description.group_id.clone()));
        state.set_status(Some(description.state.clone()));
        state.set_strategy(description.assignor.clone().filter(|it| !it.is_empty()));
        state.set_protocol(Some(match description.group_type {
            GroupType::Consumer => GroupProtocol::Consumer,
            _ => GroupProtocol::Classic,
        }));
        state.set_broker_racks(self.racks.values());

        let read = subscribed_topics(&state);
        let unread = some_of(
            topics
                .iter()
                .map(|it| &*it.name)
                .filter(|it| !read.contains(it)),
        );
        if !unread.is_empty() && !description.members.is_empty() {
            notes.push(Note::Info(format!(
                "no member subscribes to {unread}: these are leftover offsets, and are not assigned"
            )));
        }
        Ok(state)
    }

    fn topic(&self, description: &TopicDescription) -> Topic {
        let partitions = &description.partitions;
        let topic = Topic::new(&description.name, partitions.len() as i32);
        if self.racks.is_empty() {
            return topic;
        }
        let replicas = partitions.iter().map(|partition| &partition.replicas);
        topic.with_racks(replicas.map(|ids| ids.iter().filter_map(|id| self.racks.get(id))))
    }

    /// Adds each partition's leader's rack, end offset and lag, and warns of those that lack them.
    fn add_offsets(
        &self,
        state: &mut GroupState,
        topics: &[&TopicDescription],
        group: &GroupSample,
        notes: &mut Vec<Note>,
    ) -> Result<()> {
        let mut unknown = BTreeMap::<&str, Vec<(&str, i32)>>::new();
        let mut is_replica_down = false;
        for (topic, partitions) in topics.iter().map(|it| (&*it.name, &it.partitions)) {
            for partition in partitions {
                let number = partition.partition;
                is_replica_down |= !partition.offline_replicas.is_empty();
                if let Some(rack) = partition.leader.and_then(|id| self.racks.get(&id)) {
                    state.set_leader_rack(topic, number, rack)?;
                }
                let key = TopicPartition::new(topic, number);
                let end = self.end_offsets.get(&key).map(Result::as_ref);
                match end.map_or(Err("it has no leader"), |it| it.map_err(String::as_str)) {
                    Ok(&end) => {
                        state.set_end_offset(topic, number, end)?;
                        if let Some(&committed) = group.committed.get(&key) {
                            state.set_lag(topic, number, end.saturating_sub(committed))?;
                        }
                    }
                    Err(cause) => unknown.entry(cause).or_default().push((topic, number)),
                }
            }
        }
        for (cause, partitions) in unknown {
            let list = brief(&partitions.into_iter().collect());
            notes.push(Note::Warning(format!(
                "the lag of {list} is unknown: {cause}"
            )));
        }
        if is_replica_down && !self.racks.is_empty() {
            let text = "some replicas are offline, and a broker that is down shows no rack";
            notes.push(Note::Info(text.into()));
        }
        Ok(())
    }
}

impl GroupSample {
    /// Gives every topic that the group subscribes to, holds or has offsets for.
    pub fn topics(&self) -> BTreeSet<&str> {
        let members = self.description.members.iter();
        let of_members = members.flat_map(|it| subscription(it).chain(held_topics(it)));
        (of_members.chain(self.committed.keys().map(|it| &*it.topic))).collect()
    }

    /// Adds the members, without the `hidden` topics.
    fn add_members(
        &self,
        state: &mut GroupState,
        hidden: &BTreeSet<&str>,
        notes: &mut Vec<Note>,
    ) -> Result<()> {
        let members = &self.description.members;
        let pattern = |it: &'_ ConsumerGroupMember| {
            it.subscribed_topic_regex
                .clone()
                .filter(|it| !it.is_empty())
        };
        let mut matches = HashMap::<String, BTreeSet<&str>>::new();
        for (pattern, member) in members.iter().filter_map(|it| Some((pattern(it)?, it))) {
            let unnamed =
                held_topics(member).filter(|held| subscription(member).all(|it| it != *held));
            matches.entry(pattern).or_default().extend(unnamed);
        }
        // A broker shows a classic member's subscription only while the group is stable.
        let is_classic = self.description.group_type == GroupType::Classic;
        let is_unknown = |it: &ConsumerGroupMember| is_classic && subscription(it).next().is_none();
        let all = self.topics();
        for member in members {
            let matched = pattern(member).and_then(|it| matches.get(&it));
            let assumed = matched.or(is_unknown(member).then_some(&all));
            let topics = subscription(member).chain(assumed.into_iter().flatten().copied());
            state.add_member(
                identity(member).with_topics(topics.filter(|it| !hidden.contains(it))),
            )?;

            let list = |lists: &Vec<TopicPartitionAssignment>| {
                let shown = lists.iter().filter(|it| !hidden.contains(&*it.topic_name));
                Partitions::from_iter(
                    shown.flat_map(|it| it.partitions.iter().map(|n| (&it.topic_name, *n))),
                )
            };
            let (id, owned) = (&member.member_id, member.assignment.as_ref().map(list));
            state.set_claim(
                id,
                Claim::new(owned.unwrap_or_default(), member.member_epoch.unwrap_or(-1)),
            )?;
            state.set_target(id, member.target_assignment.as_ref().map(list))?;
            let is_unmigrated = member.member_type == Some(CLASSIC_MEMBER);
            state.set_member_protocol(id, is_unmigrated.then_some(GroupProtocol::Classic))?;
        }
        if !matches.is_empty() {
            let text = "a subscription by pattern is taken to be the topics that its members hold";
            notes.push(Note::Info(text.into()));
        }
        if let unknown @ 1.. = members.iter().filter(|it| is_unknown(it)).count() {
            let (members, topics) = (count(unknown, "member"), some_of(&all));
            notes.push(Note::Info(match all.is_empty() {
                true => format!("the broker shows no subscription for {members}"),
                false => {
                    format!("the broker shows no subscription for {members}: assumed {topics}")
                }
            }));
        }
        Ok(())
    }
}

fn identity(described: &ConsumerGroupMember) -> Member {
    let member = Member::new(&described.member_id, [""; 0])
        .with_client_id(&described.client_id)
        .with_host(&described.client_host)
        .with_rack(described.rack_id.as_deref().unwrap_or_default());
    (described.instance_id.iter()).fold(member, Member::with_instance_id)
}

fn subscription(member: &ConsumerGroupMember) -> impl Iterator<Item = &str> {
    (member.subscribed_topic_names.iter().flatten()).map(String::as_str)
}

/// Gives the topics that a member has a part of, or is about to.
fn held_topics(member: &ConsumerGroupMember) -> impl Iterator<Item = &str> {
    let lists = member.assignment.iter().chain(&member.target_assignment);
    lists.flatten().map(|list| &*list.topic_name)
}
