//! Reading an event from its text form, which is also its form in serde.

use std::str::FromStr;

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use super::{Error, Event};

impl FromStr for Event {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let invalid = |expected| Error::UnreadableEvent {
            text: text.to_owned(),
            expected,
        };
        let (kind, argument) = match text.split_once(':') {
            Some((kind, argument)) => (kind, Some(argument.trim())),
            None => (text, None),
        };
        let member = || match argument {
            Some("") => Err(invalid("a member after the colon")),
            _ => Ok(argument.map(str::to_owned)),
        };
        let kind = kind.trim().to_ascii_lowercase().replace('_', "-");
        match (kind.as_str(), argument) {
            ("join", None) => Ok(Self::Join),
            ("join", _) => Err(invalid("join alone; scale:N adds several members")),
            ("leave", _) => member().map(Self::Leave),
            ("crash", _) => member().map(Self::Crash),
            ("restart", _) => member().map(Self::Restart),
            ("rolling-restart", None) => Ok(Self::RollingRestart),
            ("scale", _) => argument
                .and_then(|members| members.parse().ok())
                .map(Self::Scale)
                .ok_or_else(|| invalid("scale:N, where N is a number of members")),
            ("partitions", _) => argument
                .and_then(growth)
                .ok_or_else(|| invalid("partitions:TOPIC=N, where N is the new partition count")),
            _ => Err(invalid(
                "join, leave[:MEMBER], crash[:MEMBER], restart[:MEMBER], scale:N, \
                 rolling-restart or partitions:TOPIC=N",
            )),
        }
    }
}

fn growth(argument: &str) -> Option<Event> {
    let (topic, partitions) = argument.rsplit_once('=')?;
    let partitions = partitions.trim().parse().ok()?;
    Some(Event::Partitions(topic.trim().to_owned(), partitions))
}

impl Serialize for Event {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for Event {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let text = String::deserialize(deserializer)?;
        text.parse().map_err(de::Error::custom)
    }
}
