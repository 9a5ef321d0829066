//! The serde forms of [`Partitions`] and [`Assignment`].

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::fmt;
use std::marker::PhantomData;

use serde::de::{Error as _, MapAccess, Visitor};
use serde::ser::SerializeMap;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::{Assignment, Partitions, Share};

impl Serialize for Partitions {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.topics())
    }
}

impl<'de> Deserialize<'de> for Partitions {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        unique_map(
            deserializer,
            "topic",
            "a map from topics to lists of partitions",
        )
        .map(Self::from_topics)
    }
}

impl Serialize for Share<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        // Binary formats need the length first.
        let mut map = serializer.serialize_map(Some(self.topics().count()))?;
        let mut list = Vec::new();
        for (topic, partitions) in self.topics() {
            list.clear();
            list.extend(partitions);
            map.serialize_entry(topic, &list)?;
        }
        map.end()
    }
}

impl Serialize for Assignment {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.members().map(|share| (share.id(), share)))
    }
}

impl<'de> Deserialize<'de> for Assignment {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let members: BTreeMap<_, Partitions> = unique_map(
            deserializer,
            "member",
            "a map from member ids to their partitions",
        )?;
        Self::new(members).map_err(D::Error::custom)
    }
}

/// Reads a map, and refuses a repeated key where serde would silently keep the last.
/// `key` says what the keys are, and `expecting` what the whole is.
pub(crate) fn unique_map<'de, D: Deserializer<'de>, V: Deserialize<'de>>(
    deserializer: D,
    key: &'static str,
    expecting: &'static str,
) -> Result<BTreeMap<String, V>, D::Error> {
    deserializer.deserialize_map(UniqueMap {
        key,
        expecting,
        values: PhantomData,
    })
}

struct UniqueMap<V> {
    key: &'static str,
    expecting: &'static str,
    values: PhantomData<V>,
}

impl<'de, V: Deserialize<'de>> Visitor<'de> for UniqueMap<V> {
    type Value = BTreeMap<String, V>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.expecting)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut access: A) -> Result<Self::Value, A::Error> {
        let mut map = BTreeMap::new();
        while let Some(name) = access.next_key::<String>()? {
            match map.entry(name) {
                Entry::Vacant(entry) => entry.insert(access.next_value()?),
                Entry::Occupied(known) => {
                    let (key, name) = (self.key, known.key());
                    return Err(A::Error::custom(format_args!(
                        "{key} {name:?} is given twice"
                    )));
                }
            };
        }
        Ok(map)
    }
}
