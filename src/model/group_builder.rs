//! Checks a group and turns its names into numbers.
//!
//! Every numbering follows from the sorted names alone, which is why the order of the input
//! never shows in a result.

use std::borrow::Borrow;
use std::cmp::Ordering;
use std::sync::Arc;

use super::group::{Audiences, Racks, Subscriptions};
use super::{
    Error, Group, Layout, Lists, Member, NONE, Names, Numbered, SortedNames, Topic, Weights,
    intern, limits,
};

impl Group {
    /// Checks and indexes a group. The order of the topics and of the members does not matter.
    ///
    /// A subscription to a topic that is not among `topics`, or that has no partitions, is
    /// ordinary: the group leaves that topic out.
    ///
    /// # Errors
    ///
    /// A repeated topic, member id or instance id, a negative partition count, racks, weights or
    /// rates for another number of partitions than the topic has, a rate that is negative or not a
    /// number, a capacity of 0, or a group past the [`limits`].
    pub fn new(
        topics: impl IntoIterator<Item: Borrow<Topic>>,
        members: impl IntoIterator<Item: Borrow<Member>>,
    ) -> Result<Self, Error> {
        // One more than the limit is enough to refuse, also an iterator that never ends.
        let topics: Vec<_> = topics.into_iter().take(limits::TOPICS + 1).collect();
        let members: Vec<_> = members.into_iter().take(limits::MEMBERS + 1).collect();
        let mut builder = GroupBuilder::new(topics.iter().map(Borrow::borrow))?;
        // Clones of a member share its list of topics, which then is looked up once.
        let mut known = foldhash::HashMap::default();
        for member in members.iter().map(Borrow::<Member>::borrow) {
            let list = known.entry(member.topics.as_ptr());
            let subscription = *list.or_insert_with(|| builder.subscription(member.topics()));
            builder.member(MemberEntry {
                id: member.id(),
                instance_id: member.instance_id(),
                rack: member.rack(),
                user_data: member.user_data(),
                capacity: member.capacity(),
                subscription,
            })?;
        }
        builder.build()
    }
}

/// Builds a [`Group`] from borrowed parts. Members that subscribe alike can share the work of
/// looking up their topics.
pub(crate) struct GroupBuilder<'a> {
    layout: Layout,
    topics: Vec<&'a Topic>,
    subscriptions: Numbered<Box<[u32]>>,
    members: Vec<MemberEntry<'a>>,
    member_topic_pairs: usize,
    scratch: Vec<u32>,
}

/// A set of topics known to one [`GroupBuilder`].
#[derive(Clone, Copy, Debug)]
pub(crate) struct SubscriptionId(u32);

pub(crate) struct MemberEntry<'a> {
    pub id: &'a str,
    pub instance_id: Option<&'a str>,
    pub rack: Option<&'a str>,
    pub user_data: Option<&'a [u8]>,
    pub capacity: u32,
    pub subscription: SubscriptionId,
}

impl<'a> GroupBuilder<'a> {
    pub fn new(topics: impl IntoIterator<Item = &'a Topic>) -> Result<Self, Error> {
        let mut topics: Vec<_> = topics.into_iter().collect();
        limits::check(topics.len(), limits::TOPICS, "topics", || {
            "the group".into()
        })?;
        topics.sort_unstable_by_key(|topic| topic.name());
        if let Some(pair) = topics
            .windows(2)
            .find(|pair| pair[0].name() == pair[1].name())
        {
            let topic = pair[0].name().into();
            return Err(Error::RepeatedTopic { topic });
        }
        topics.iter().try_for_each(|topic| check_topic(topic))?;
        let sizes = topics
            .iter()
            .map(|topic| (topic.name(), topic.partition_count() as usize));
        let layout = Layout::new(sizes)?;
        topics.retain(|topic| topic.partition_count() > 0);
        Ok(Self {
            layout,
            topics,
            subscriptions: Numbered::default(),
            members: Vec::new(),
            member_topic_pairs: 0,
            scratch: Vec::new(),
        })
    }

    /// Looks up a list of topics, in any order and with any repeats.
    pub fn subscription<'n>(&mut self, names: impl IntoIterator<Item = &'n str>) -> SubscriptionId {
        self.scratch.clear();
        let mut guess = 0;
        for name in names {
            if let Some(topic) = self.layout.find_near(name, guess) {
                self.scratch.push(topic);
                guess = topic + 1;
            }
        }
        self.intern_scratch()
    }

    /// Does the same as [`Self::subscription`], for numbers from [`Self::find_topic`].
    pub fn subscription_of(&mut self, topics: impl IntoIterator<Item = u32>) -> SubscriptionId {
        self.scratch.clear();
        self.scratch.extend(topics);
        self.intern_scratch()
    }

    /// The number of a topic that has partitions.
    pub fn find_topic(&self, name: &str) -> Option<u32> {
        self.layout.find(name)
    }

    fn intern_scratch(&mut self) -> SubscriptionId {
        self.scratch.sort_unstable();
        self.scratch.dedup();
        SubscriptionId(intern(&mut self.subscriptions, self.scratch.as_slice()))
    }

    pub fn member(&mut self, member: MemberEntry<'a>) -> Result<(), Error> {
        limits::check_name("member id", member.id)?;
        limits::check_name("instance id", member.instance_id.unwrap_or_default())?;
        limits::check_name("rack", member.rack.unwrap_or_default())?;
        if member.capacity == 0 {
            let member = member.id.into();
            return Err(Error::InvalidCapacity {
                member,
                capacity: 0.0,
            });
        }
        let place = || format!("member {:?}", member.id);
        let (distinct, most) = (self.subscriptions.len(), limits::DISTINCT_SUBSCRIPTIONS);
        limits::check(distinct, most, "distinct subscriptions", place)?;
        limits::check(self.members.len() + 1, limits::MEMBERS, "members", place)?;
        self.member_topic_pairs += self.subscriptions[member.subscription.0 as usize].len();
        let (pairs, most) = (self.member_topic_pairs, limits::MEMBER_TOPIC_PAIRS);
        limits::check(pairs, most, "member-topic pairs", place)?;
        self.members.push(member);
        Ok(())
    }

    pub fn build(mut self) -> Result<Group, Error> {
        self.members.sort_unstable_by_key(|member| member.id);
        let members = &self.members;
        if let Some(pair) = members.windows(2).find(|pair| pair[0].id == pair[1].id) {
            let member = pair[0].id.into();
            return Err(Error::RepeatedMember { member });
        }
        let subscriptions = self.number_subscriptions();
        let ids = SortedNames::from_sorted(members.iter().map(|member| member.id));
        Ok(Group {
            kafka_order: kafka_order(members, ids.are_ascii())?,
            ids: Arc::new(ids),
            instance_ids: members
                .iter()
                .map(|member| member.instance_id.map(Box::from))
                .collect(),
            user_data: members
                .iter()
                .map(|member| member.user_data.map(Box::from))
                .collect(),
            audiences: find_audiences(&subscriptions, self.layout.topic_count()),
            subscriptions,
            racks: self.number_racks(),
            weights: Weights::new(&self.topics, &self.layout),
            capacities: members.iter().map(|member| member.capacity).collect(),
            layout: Arc::new(self.layout),
        })
    }

    fn number_subscriptions(&self) -> Subscriptions {
        let mut numbers = vec![NONE; self.subscriptions.len()];
        let pairs = self.subscriptions.iter().map(|topics| topics.len()).sum();
        let mut topics = Lists::with_capacity(numbers.len(), pairs);
        let of_member = self.members.iter().map(|member| {
            let known = member.subscription.0 as usize;
            if numbers[known] == NONE {
                numbers[known] = topics.len();
                topics.push(self.subscriptions[known].iter().copied());
            }
            numbers[known]
        });
        let of_member: Vec<u32> = of_member.collect();
        Subscriptions {
            members: Lists::positions(&of_member, topics.len()),
            of_member,
            topics,
        }
    }

    fn number_racks(&self) -> Racks {
        let mut names = Names::default();
        let of_member = self.members.iter().map(|member| {
            let rack = member.rack.filter(|rack| !rack.is_empty());
            rack.map_or(NONE, |rack| intern(&mut names, rack))
        });
        let of_member = of_member.collect();
        let mut distinct = RackSets::new();
        let mut set_of_slot = Vec::new();
        for (topic, number) in self.topics.iter().zip(0..) {
            let Some(racks) = &topic.racks else { continue };
            let rack_numbers: Vec<u32> = racks
                .names
                .iter()
                .map(|name| intern(&mut names, name))
                .collect();
            let set_numbers = racks
                .sets
                .iter()
                .map(|own| distinct.number(own.iter().map(|&rack| rack_numbers[rack as usize])));
            let set_numbers: Vec<u32> = set_numbers.collect();
            set_of_slot.resize(self.layout.slot_count() as usize, 0);
            for (slot, &own) in self.layout.slots(number).zip(&racks.set_of) {
                set_of_slot[slot as usize] = set_numbers[own as usize];
            }
        }
        let (sets, sets_by_name) = distinct.finish();
        Racks {
            names,
            of_member,
            sets,
            sets_by_name,
            set_of_slot,
        }
    }
}

fn check_topic(topic: &Topic) -> Result<(), Error> {
    let partitions = topic.partition_count();
    if partitions < 0 {
        let topic = topic.name().into();
        return Err(Error::NegativePartitionCount { topic, partitions });
    }
    topic.traffic.check(topic.name(), partitions)?;
    let Some(racks) = &topic.racks else {
        return Ok(());
    };
    if racks.set_of.len() != partitions as usize {
        return Err(Error::RackCountMismatch {
            topic: topic.name().into(),
            partitions,
            rack_lists: racks.set_of.len(),
        });
    }
    racks
        .names
        .iter()
        .try_for_each(|rack| limits::check_name("rack", rack))
}

fn find_audiences(subscriptions: &Subscriptions, topic_count: u32) -> Audiences {
    let by_topic = subscriptions.topics.transposed(topic_count);
    let mut distinct = Numbered::default();
    let of_topic: Vec<u32> = by_topic
        .iter()
        .map(|list| distinct.insert_full(list).0 as u32)
        .collect();
    let mut lists =
        Lists::with_capacity(distinct.len(), distinct.iter().map(|list| list.len()).sum());
    distinct
        .iter()
        .for_each(|list| lists.push(list.iter().copied()));
    let size = |list: &[u32]| {
        list.iter()
            .map(|&one| subscriptions.members.range(one).len() as u32)
            .sum()
    };
    Audiences {
        topics: Lists::positions(&of_topic, lists.len()),
        sizes: lists.iter().map(size).collect(),
        subscriptions: lists,
        of_topic,
    }
}

/// The members are in the order of their ids, which for ASCII is also Java's.
fn kafka_order(members: &[MemberEntry<'_>], are_ascii: bool) -> Result<Vec<u32>, Error> {
    let mut order: Vec<u32> = (0..members.len() as u32).collect();
    if are_ascii && members.iter().all(|member| member.instance_id.is_none()) {
        return Ok(order);
    }
    order.sort_by(|&a, &b| {
        let (a, b) = (&members[a as usize], &members[b as usize]);
        let key = |member: &MemberEntry<'_>| member.instance_id.is_none();
        let names = || java_order(a.instance_id.unwrap_or(a.id), b.instance_id.unwrap_or(b.id));
        key(a).cmp(&key(b)).then_with(names)
    });
    for pair in order.windows(2) {
        let (first, second) = (&members[pair[0] as usize], &members[pair[1] as usize]);
        if let Some(instance_id) = first
            .instance_id
            .filter(|&id| second.instance_id == Some(id))
        {
            return Err(Error::RepeatedInstanceId {
                instance_id: instance_id.into(),
                first: first.id.into(),
                second: second.id.into(),
            });
        }
    }
    Ok(order)
}

/// Java compares strings by UTF-16 unit, which puts U+10000 and above before U+E000.
pub(crate) fn java_order(a: &str, b: &str) -> Ordering {
    if a.is_ascii() || b.is_ascii() {
        a.cmp(b)
    } else {
        a.encode_utf16().cmp(b.encode_utf16())
    }
}

/// Numbers sets of racks in the order they first come. Set 0 is the empty one.
pub(super) struct RackSets {
    sorted: Numbered<Box<[u32]>>,
    by_name: Lists,
    scratch: Vec<u32>,
}

impl RackSets {
    pub fn new() -> Self {
        let mut sets = Self {
            sorted: Numbered::default(),
            by_name: Lists::default(),
            scratch: Vec::new(),
        };
        sets.number([].into_iter());
        sets
    }

    /// The number of a set, whose racks are given in the order of their names.
    pub fn number(&mut self, by_name: impl Iterator<Item = u32> + Clone) -> u32 {
        self.scratch.clear();
        self.scratch.extend(by_name.clone());
        self.scratch.sort_unstable();
        let number = intern(&mut self.sorted, self.scratch.as_slice());
        if number == self.by_name.len() {
            self.by_name.push(by_name);
        }
        number
    }

    /// Every set with its racks sorted by number, and every set with its racks sorted by name.
    pub fn finish(self) -> (Lists, Lists) {
        let mut sorted = Lists::default();
        self.sorted.into_iter().for_each(|set| sorted.push(set));
        (sorted, self.by_name)
    }
}
