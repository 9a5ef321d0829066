//! The stored form of a [`GroupState`]. Users keep such files, so a key never changes its meaning.

use std::borrow::Cow;
use std::collections::BTreeMap;

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use super::group_state::{GroupProtocol, GroupState, MemberState, TopicState};
use super::shapes::{ByPartition, CountOr, Number, Object, OneOrEach, Seconds};
use crate::model::{Claim, Error, Float, Member, Partitions, Topic, limits, unique_map};

type StoredTopics<'a> = BTreeMap<String, CountOr<StoredTopic<'a>>>;
type StoredMembers<'a> = BTreeMap<String, Object<StoredMember<'a>>>;

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct StoredGroup<'a, H, L> {
    #[serde(skip_serializing_if = "Option::is_none")]
    group: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    state: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    strategy: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    protocol: Option<GroupProtocol>,
    #[serde(skip_serializing_if = "Option::is_none")]
    apart_seconds: Option<Seconds>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    broker_racks: Vec<String>,
    #[serde(deserialize_with = "topics")]
    topics: StoredTopics<'a>,
    #[serde(default, deserialize_with = "members")]
    members: StoredMembers<'a>,
    /// This and `looks` belong to a history. A `GroupState` passes over them.
    #[serde(skip_serializing_if = "Option::is_none")]
    hidden: Option<H>,
    #[serde(skip_serializing_if = "Option::is_none")]
    looks: Option<L>,
}

#[derive(Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct StoredTopic<'a> {
    partitions: i32,
    #[serde(skip_serializing_if = "Option::is_none")]
    racks: Option<Vec<Vec<Cow<'a, str>>>>,
    #[serde(default, skip_serializing_if = "ByPartition::is_empty")]
    leader_racks: ByPartition<String>,
    #[serde(default, skip_serializing_if = "ByPartition::is_empty")]
    end_offsets: ByPartition<u64>,
    #[serde(default, skip_serializing_if = "ByPartition::is_empty")]
    lag: ByPartition<u64>,
    #[serde(default, skip_serializing_if = "ByPartition::is_empty")]
    lag_growth: ByPartition<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    weights: Option<OneOrEach>,
    #[serde(skip_serializing_if = "Option::is_none")]
    rates: Option<OneOrEach>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct StoredMember<'a> {
    topics: Option<Cow<'a, [String]>>,
    owned: Option<Cow<'a, Partitions>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    generation: Option<i32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    target: Option<Partitions>,
    #[serde(skip_serializing_if = "Option::is_none")]
    instance_id: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    rack: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    user_data: Option<Vec<u8>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    assignment_user_data: Option<Vec<u8>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    capacity: Option<Number>,
    #[serde(skip_serializing_if = "Option::is_none")]
    host: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    client_id: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    protocol: Option<GroupProtocol>,
}

fn topics<'de, 'a, D: Deserializer<'de>>(input: D) -> Result<StoredTopics<'a>, D::Error> {
    unique_map(input, "topic", "a map from topic names to partition counts")
}

fn members<'de, 'a, D: Deserializer<'de>>(input: D) -> Result<StoredMembers<'a>, D::Error> {
    unique_map(input, "member", "a map from member ids to members")
}

impl Serialize for GroupState {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.serialize_with(None::<()>, None::<()>, serializer)
    }
}

impl<'de> Deserialize<'de> for GroupState {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Ok(Self::deserialize_with::<de::IgnoredAny, de::IgnoredAny, D>(deserializer)?.0)
    }
}

impl GroupState {
    pub(crate) fn serialize_with<S: Serializer>(
        &self,
        hidden: Option<impl Serialize>,
        looks: Option<impl Serialize>,
        serializer: S,
    ) -> Result<S::Ok, S::Error> {
        let topics = self
            .topics
            .iter()
            .map(|(name, it)| (name.clone(), StoredTopic::of(it)));
        let members = self
            .members
            .iter()
            .map(|(id, it)| (id.clone(), Object(StoredMember::of(it))));
        let stored = StoredGroup {
            group: self.name.clone(),
            state: self.status.clone(),
            strategy: self.strategy.clone(),
            protocol: self.protocol,
            apart_seconds: self.apart.map(Seconds),
            broker_racks: self.broker_racks.clone(),
            topics: topics.collect(),
            members: members.collect(),
            hidden,
            looks,
        };
        stored.serialize(serializer)
    }

    /// Gives the values of `hidden` and `looks` too.
    pub(crate) fn deserialize_with<
        'de,
        H: Deserialize<'de>,
        L: Deserialize<'de>,
        D: Deserializer<'de>,
    >(
        deserializer: D,
    ) -> Result<(Self, Option<H>, Option<L>), D::Error> {
        let Object(mut stored) = Object::<StoredGroup<'_, H, L>>::deserialize(deserializer)?;
        let (hidden, looks) = (stored.hidden.take(), stored.looks.take());
        Ok((
            stored.into_state().map_err(de::Error::custom)?,
            hidden,
            looks,
        ))
    }
}

impl<H, L> StoredGroup<'_, H, L> {
    fn into_state(self) -> Result<GroupState, Error> {
        self.check_subscriptions()?;
        let mut state = GroupState {
            name: self.group,
            status: self.state,
            strategy: self.strategy,
            protocol: self.protocol,
            apart: self.apart_seconds.map(|Seconds(apart)| apart),
            ..GroupState::default()
        };
        state.set_broker_racks(self.broker_racks);
        for (name, stored) in self.topics {
            match stored {
                CountOr::Count(partitions) => state.set_topic(Topic::new(name, partitions)),
                CountOr::Details(stored) => stored.add_to(&mut state, &name)?,
            }
        }
        let on_all_topics = Member::new("", state.topics.keys());
        for (id, Object(stored)) in self.members {
            state.insert_member(stored.into_state(&id, &on_all_topics)?)?;
        }
        state.group()?;
        Ok(state)
    }

    /// "All topics" takes no room in a file, so it is counted before any work is done on it.
    fn check_subscriptions(&self) -> Result<(), Error> {
        let (mut pairs, most) = (0, limits::MEMBER_TOPIC_PAIRS);
        self.members.iter().try_for_each(|(id, Object(member))| {
            pairs += member
                .topics
                .as_deref()
                .map_or(self.topics.len(), <[_]>::len);
            limits::check(pairs, most, "member-topic pairs", || {
                format!("member {id:?}")
            })
        })
    }
}

impl<'a> StoredTopic<'a> {
    fn of(state: &'a TopicState) -> CountOr<Self> {
        let topic = &state.topic;
        let partitions = topic.partition_count();
        let racks_of = |partition| topic.racks(partition as i32).map(Cow::from).collect();
        let stored = Self {
            partitions,
            racks: (topic.racks.as_ref()).map(|it| (0..it.set_of.len()).map(racks_of).collect()),
            leader_racks: ByPartition(state.leader_racks.clone()),
            end_offsets: ByPartition(state.end_offsets.clone()),
            lag: ByPartition(state.lag.clone()),
            lag_growth: ByPartition(
                state
                    .lag_growth
                    .iter()
                    .map(|(&at, it)| (at, it.0))
                    .collect(),
            ),
            weights: OneOrEach::of(&topic.traffic.weights, Number::Whole),
            rates: OneOrEach::of(&topic.traffic.rates, |Float(rate)| Number::Other(rate)),
        };
        let bare = Self {
            partitions,
            ..Self::default()
        };
        if stored == bare {
            return CountOr::Count(partitions);
        }
        CountOr::Details(stored)
    }

    fn add_to(self, state: &mut GroupState, name: &str) -> Result<(), Error> {
        let mut topic = Topic::new(name, self.partitions);
        topic.traffic.weights = OneOrEach::read(self.weights, |partition, weight| {
            weight.whole().ok_or_else(|| Error::InvalidWeight {
                topic: name.into(),
                partition,
                weight: weight.float(),
            })
        })?;
        topic.traffic.rates = OneOrEach::read(self.rates, |_, rate| Ok(Float(rate.float())))?;
        state.set_topic(self.racks.into_iter().fold(topic, Topic::with_racks));
        for (partition, rack) in self.leader_racks.0 {
            state.set_leader_rack(name, partition, rack)?;
        }
        for (partition, offset) in self.end_offsets.0 {
            state.set_end_offset(name, partition, offset)?;
        }
        for (partition, lag) in self.lag.0 {
            state.set_lag(name, partition, lag)?;
        }
        for (partition, growth) in self.lag_growth.0 {
            state.set_lag_growth(name, partition, growth)?;
        }
        Ok(())
    }
}

impl<'a> StoredMember<'a> {
    fn of(state: &'a MemberState) -> Self {
        let MemberState { member, claim, .. } = state;
        Self {
            topics: Some(Cow::Borrowed(&member.topics)),
            owned: Some(Cow::Borrowed(claim.partitions())),
            generation: Some(claim.generation()).filter(|generation| *generation >= 0),
            target: state.target.clone(),
            instance_id: member.instance_id().map(String::from),
            rack: member.rack().map(String::from),
            user_data: member.user_data().map(Vec::from),
            assignment_user_data: state.assignment_user_data.clone(),
            capacity: (member.capacity() != 1).then(|| Number::Whole(member.capacity().into())),
            host: member.host().map(String::from),
            client_id: member.client_id().map(String::from),
            protocol: state.protocol,
        }
    }

    fn into_state(self, id: &str, on_all_topics: &Member) -> Result<MemberState, Error> {
        let mut member = match self.topics {
            Some(topics) => Member::new(id, &*topics),
            None => on_all_topics.clone().with_id(id),
        };
        member = (self.instance_id.into_iter()).fold(member, Member::with_instance_id);
        member = self.rack.into_iter().fold(member, Member::with_rack);
        member = (self.user_data.into_iter()).fold(member, Member::with_user_data);
        member = self.host.into_iter().fold(member, Member::with_host);
        member = self
            .client_id
            .into_iter()
            .fold(member, Member::with_client_id);
        if let Some(capacity) = self.capacity {
            let whole = capacity.whole().and_then(|whole| whole.try_into().ok());
            member = member.with_capacity(whole.ok_or_else(|| Error::InvalidCapacity {
                member: id.into(),
                capacity: capacity.float(),
            })?);
        }
        let owned = self.owned.unwrap_or_default().into_owned();
        Ok(MemberState {
            member,
            claim: Claim::new(owned, self.generation.unwrap_or(-1)),
            target: self.target,
            protocol: self.protocol,
            assignment_user_data: self.assignment_user_data,
        })
    }
}
