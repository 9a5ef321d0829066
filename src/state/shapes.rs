//! Shapes of stored values that serde's derives do not give.

use std::collections::BTreeMap;
use std::fmt;
use std::marker::PhantomData;
use std::time::{Duration, TryFromFloatSecsError};

use serde::de::value::MapAccessDeserializer;
use serde::de::{self, MapAccess, Unexpected, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::model::{Error, PerPartition, limits, unique_map};

/// A struct that must be written as a map. Serde would also take a list, by position, and so read
/// `[["orders"], ...]` as a member.
#[derive(Serialize)]
#[serde(transparent)]
pub(super) struct Object<T>(pub T);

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

/// A topic is a bare count or an object. A derived reader would hide what is wrong with either.
#[derive(Serialize)]
#[serde(untagged)]
pub(super) enum CountOr<T> {
    Count(i32),
    Details(T),
}

impl<'de, T: Deserialize<'de>> Deserialize<'de> for CountOr<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(TopicVisitor(PhantomData))
    }
}

struct TopicVisitor<T>(PhantomData<T>);

impl<'de, T: Deserialize<'de>> Visitor<'de> for TopicVisitor<T> {
    type Value = CountOr<T>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let limit = limits::PARTITIONS;
        write!(
            f,
            "a partition count up to the limit of {limit}, or an object with \"partitions\""
        )
    }

    fn visit_i64<E: de::Error>(self, count: i64) -> Result<Self::Value, E> {
        let too_large = |_| E::invalid_value(Unexpected::Signed(count), &self);
        i32::try_from(count).map(CountOr::Count).map_err(too_large)
    }

    fn visit_u64<E: de::Error>(self, count: u64) -> Result<Self::Value, E> {
        let too_large = |_| E::invalid_value(Unexpected::Unsigned(count), &self);
        i32::try_from(count).map(CountOr::Count).map_err(too_large)
    }

    fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<Self::Value, A::Error> {
        T::deserialize(MapAccessDeserializer::new(map)).map(CountOr::Details)
    }
}

/// Values by partition. The keys are written as text, the only kind that every format has.
#[derive(Default, PartialEq)]
pub(super) struct ByPartition<T>(pub BTreeMap<i32, T>);

impl<T> ByPartition<T> {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

impl<T: Serialize> Serialize for ByPartition<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.0.iter().map(|(key, value)| (key.to_string(), value)))
    }
}

impl<'de, T: Deserialize<'de>> Deserialize<'de> for ByPartition<T> {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        let values = unique_map(input, "partition", "a map with partition numbers as keys")?;
        // Only the plain spelling is read, or "1" and "01" would be one key given twice.
        let entry = |(key, value): (String, T)| match key.parse::<i32>() {
            Ok(partition) if partition.to_string() == key => Ok((partition, value)),
            _ => Err(de::Error::invalid_value(
                Unexpected::Str(&key),
                &"a partition number",
            )),
        };
        values
            .into_iter()
            .map(entry)
            .collect::<Result<_, _>>()
            .map(Self)
    }
}

/// A duration, as a number of seconds.
#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(try_from = "f64", into = "f64")]
pub(super) struct Seconds(pub Duration);

impl TryFrom<f64> for Seconds {
    type Error = TryFromFloatSecsError;

    fn try_from(seconds: f64) -> Result<Self, Self::Error> {
        Duration::try_from_secs_f64(seconds).map(Self)
    }
}

impl From<Seconds> for f64 {
    fn from(Seconds(duration): Seconds) -> Self {
        duration.as_secs_f64()
    }
}

/// Any number is read, so that the error for a wrong one can name its topic or its member.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(
    untagged,
    expecting = "a weight, a rate or a capacity must be a number"
)]
pub(super) enum Number {
    Whole(u64),
    Other(f64),
}

impl Number {
    pub fn whole(self) -> Option<u64> {
        match self {
            Self::Whole(number) => Some(number),
            Self::Other(number) => {
                let fits = (0.0..u64::MAX as f64).contains(&number);
                (fits && number.fract() == 0.0).then_some(number as u64)
            }
        }
    }

    pub fn float(self) -> f64 {
        match self {
            Self::Whole(number) => number as f64,
            Self::Other(number) => number,
        }
    }
}

/// One number for all partitions, or a list with a number or a null for each.
#[derive(PartialEq, Serialize, Deserialize)]
#[serde(
    untagged,
    expecting = "weights and rates must be one number, or a list with a number for each partition"
)]
pub(super) enum OneOrEach {
    One(Number),
    Each(Vec<Option<Number>>),
}

impl OneOrEach {
    pub fn of<T: Copy>(figures: &PerPartition<T>, number: fn(T) -> Number) -> Option<Self> {
        match figures {
            PerPartition::Unknown => None,
            PerPartition::Same(figure) => Some(Self::One(number(*figure))),
            PerPartition::Each(figures) => Some(Self::Each(
                figures.iter().map(|it| it.map(number)).collect(),
            )),
        }
    }

    /// `figure` reads the number of one partition.
    pub fn read<T>(
        stored: Option<Self>,
        figure: impl Fn(i32, Number) -> Result<T, Error>,
    ) -> Result<PerPartition<T>, Error> {
        Ok(match stored {
            None => PerPartition::Unknown,
            Some(Self::One(number)) => PerPartition::Same(figure(0, number)?),
            Some(Self::Each(numbers)) => {
                let numbers = numbers.into_iter().zip(0..);
                let figures = numbers.map(|(it, at)| it.map(|it| figure(at, it)).transpose());
                PerPartition::Each(figures.collect::<Result<_, _>>()?)
            }
        })
    }
}
