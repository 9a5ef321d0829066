//! The stored form of a [`GroupState`]. Users keep such files, so a key never changes its meaning.

use std::collections::BTreeMap;
use std::fmt;
use std::marker::PhantomData;

use serde::de::value::MapAccessDeserializer;
use serde::de::{self, MapAccess, Unexpected, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::serial::unique_map;
use super::state::{MemberState, TopicState};
use super::{Claim, Error, GroupProtocol, GroupState, Member, Partitions, Topic, limits};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct StoredGroup {
    group: Option<String>,
    state: Option<String>,
    strategy: Option<String>,
    protocol: Option<GroupProtocol>,
    #[serde(deserialize_with = "topics")]
    topics: BTreeMap<String, CountOrDetails>,
    #[serde(default, deserialize_with = "members")]
    members: BTreeMap<String, Object<StoredMember>>,
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
struct StoredTopic {
    partitions: i32,
    racks: Option<Vec<Vec<String>>>,
    #[serde(default, deserialize_with = "lag")]
    lag: BTreeMap<i32, u64>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct StoredMember {
    topics: Option<Vec<String>>,
    owned: Option<Partitions>,
    generation: Option<i32>,
    target: Option<Partitions>,
    instance_id: Option<String>,
    rack: Option<String>,
    user_data: Option<Vec<u8>>,
}

impl<'de> Deserialize<'de> for GroupState {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let Object(stored) = Object::<StoredGroup>::deserialize(deserializer)?;
        stored.into_state().map_err(de::Error::custom)
    }
}

impl StoredGroup {
    fn into_state(self) -> Result<GroupState, Error> {
        self.check_subscriptions()?;
        let mut state = GroupState {
            name: self.group,
            status: self.state,
            strategy: self.strategy,
            protocol: self.protocol,
            ..GroupState::default()
        };
        for (name, CountOrDetails(stored)) in self.topics {
            let topic = Topic::new(&name, stored.partitions);
            state.set_topic(stored.racks.into_iter().fold(topic, Topic::with_racks));
            for (partition, lag) in stored.lag {
                state.set_lag(&name, partition, lag)?;
            }
        }
        let on_all_topics = Member::new("", state.topics.keys());
        for (id, Object(stored)) in self.members {
            state.insert_member(stored.into_state(&id, &on_all_topics))?;
        }
        state.group()?;
        Ok(state)
    }

    /// "All topics" takes no room in a file, so it is counted before any work is done on it.
    fn check_subscriptions(&self) -> Result<(), Error> {
        let mut pairs = 0;
        self.members.iter().try_for_each(|(id, Object(member))| {
            pairs += member.topics.as_ref().map_or(self.topics.len(), Vec::len);
            let place = || format!("member {id:?}");
            limits::check(
                pairs,
                limits::MEMBER_TOPIC_PAIRS,
                "member-topic pairs",
                place,
            )
        })
    }
}

impl StoredMember {
    fn into_state(self, id: &str, on_all_topics: &Member) -> MemberState {
        let mut member = match self.topics {
            Some(topics) => Member::new(id, topics),
            None => on_all_topics.clone().with_id(id),
        };
        if let Some(instance_id) = self.instance_id {
            member = member.with_instance_id(instance_id);
        }
        if let Some(rack) = self.rack {
            member = member.with_rack(rack);
        }
        if let Some(user_data) = self.user_data {
            member = member.with_user_data(user_data);
        }
        MemberState {
            member,
            claim: Claim::new(
                self.owned.unwrap_or_default(),
                self.generation.unwrap_or(-1),
            ),
            target: self.target,
        }
    }
}

fn topics<'de, D: Deserializer<'de>>(
    input: D,
) -> Result<BTreeMap<String, CountOrDetails>, D::Error> {
    unique_map(input, "topic", "a map from topic names to partition counts")
}

fn members<'de, D: Deserializer<'de>>(
    input: D,
) -> Result<BTreeMap<String, Object<StoredMember>>, D::Error> {
    unique_map(input, "member", "a map from member ids to members")
}

fn lag<'de, D: Deserializer<'de>>(input: D) -> Result<BTreeMap<i32, u64>, D::Error> {
    let lags = unique_map(input, "partition", "a map from partition numbers to lags")?;
    // Only the plain spelling, or "1" and "01" would be one key given twice.
    let number = |key: &str| key.parse().ok().filter(|it: &i32| it.to_string() == key);
    let entry = |(key, lag): (String, u64)| match number(&key) {
        Some(partition) => Ok((partition, lag)),
        None => Err(de::Error::invalid_value(
            Unexpected::Str(&key),
            &"a partition number",
        )),
    };
    lags.into_iter().map(entry).collect()
}

/// A struct that must be written as a map. Serde would also take a list, by position, and so read
/// `[["orders"], ...]` as a member.
struct Object<T>(T);

impl<'de, T: Deserialize<'de>> Deserialize<'de> for Object<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(ObjectVisitor(PhantomData))
    }
}

struct ObjectVisitor<T>(PhantomData<T>);

impl<'de, T: Deserialize<'de>> Visitor<'de> for ObjectVisitor<T> {
    type Value = Object<T>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object, with keys such as \"topics\"")
    }

    fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<Self::Value, A::Error> {
        T::deserialize(MapAccessDeserializer::new(map)).map(Object)
    }
}

/// A topic, as a bare count or as an object. An untagged enum would hide what is wrong with either.
struct CountOrDetails(StoredTopic);

impl<'de> Deserialize<'de> for CountOrDetails {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(TopicVisitor).map(Self)
    }
}

struct TopicVisitor;

impl<'de> Visitor<'de> for TopicVisitor {
    type Value = StoredTopic;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let limit = limits::PARTITIONS;
        write!(
            f,
            "a partition count up to the limit of {limit}, or an object with \"partitions\""
        )
    }

    fn visit_i64<E: de::Error>(self, count: i64) -> Result<StoredTopic, E> {
        match i32::try_from(count) {
            Ok(partitions) => Ok(StoredTopic {
                partitions,
                ..StoredTopic::default()
            }),
            Err(_) => Err(E::invalid_value(Unexpected::Signed(count), &self)),
        }
    }

    fn visit_u64<E: de::Error>(self, count: u64) -> Result<StoredTopic, E> {
        match i64::try_from(count) {
            Ok(count) => self.visit_i64(count),
            Err(_) => Err(E::invalid_value(Unexpected::Unsigned(count), &self)),
        }
    }

    fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<StoredTopic, A::Error> {
        StoredTopic::deserialize(MapAccessDeserializer::new(map))
    }
}

impl Serialize for GroupState {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        #[derive(Serialize)]
        struct Written<'a> {
            #[serde(skip_serializing_if = "Option::is_none")]
            group: Option<&'a str>,
            #[serde(skip_serializing_if = "Option::is_none")]
            state: Option<&'a str>,
            #[serde(skip_serializing_if = "Option::is_none")]
            strategy: Option<&'a str>,
            #[serde(skip_serializing_if = "Option::is_none")]
            protocol: Option<GroupProtocol>,
            topics: &'a BTreeMap<String, TopicState>,
            members: &'a BTreeMap<String, MemberState>,
        }
        let written = Written {
            group: self.name(),
            state: self.status(),
            strategy: self.strategy(),
            protocol: self.protocol,
            topics: &self.topics,
            members: &self.members,
        };
        written.serialize(serializer)
    }
}

impl Serialize for TopicState {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        #[derive(Serialize)]
        struct Written<'a> {
            partitions: i32,
            #[serde(skip_serializing_if = "Option::is_none")]
            racks: Option<Vec<Vec<&'a str>>>,
            #[serde(skip_serializing_if = "Option::is_none")]
            lag: Option<Lag<'a>>,
        }
        let (topic, partitions) = (&self.topic, self.topic.partition_count());
        let rack_lists = topic.racks.as_ref().map(|racks| racks.set_of.len() as i32);
        let racks = |lists| (0..lists).map(|it| topic.racks(it).collect()).collect();
        let lag = (!self.lag.is_empty()).then_some(Lag(&self.lag));
        match (rack_lists.map(racks), lag) {
            (None, None) => partitions.serialize(serializer),
            (racks, lag) => Written {
                partitions,
                racks,
                lag,
            }
            .serialize(serializer),
        }
    }
}

/// Its keys are written as text, the only kind that every format has.
struct Lag<'a>(&'a BTreeMap<i32, u64>);

impl Serialize for Lag<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(
            self.0
                .iter()
                .map(|(partition, lag)| (partition.to_string(), lag)),
        )
    }
}

impl Serialize for MemberState {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        #[derive(Serialize)]
        struct Written<'a> {
            topics: Vec<&'a str>,
            owned: &'a Partitions,
            #[serde(skip_serializing_if = "Option::is_none")]
            generation: Option<i32>,
            #[serde(skip_serializing_if = "Option::is_none")]
            target: Option<&'a Partitions>,
            #[serde(skip_serializing_if = "Option::is_none")]
            instance_id: Option<&'a str>,
            #[serde(skip_serializing_if = "Option::is_none")]
            rack: Option<&'a str>,
            #[serde(skip_serializing_if = "Option::is_none")]
            user_data: Option<&'a [u8]>,
        }
        let written = Written {
            topics: self.member.topics().collect(),
            owned: self.claim.partitions(),
            generation: Some(self.claim.generation()).filter(|generation| *generation >= 0),
            target: self.target.as_ref(),
            instance_id: self.member.instance_id(),
            rack: self.member.rack(),
            user_data: self.member.user_data(),
        };
        written.serialize(serializer)
    }
}
