//! What can happen to a group.

use std::fmt::{self, Display};
use std::str::FromStr;

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use super::Error;
use crate::{GroupState, Member};

/// Something that happens to a settled group.
///
/// A member is named by its id in the input, or by any part of it that fits no other member, and
/// keeps that name through restarts. Where the name is `None`, each run picks a member at random.
/// In serde, an event is its text form.
///
/// ```
/// use assignor::churn::Event;
///
/// assert_eq!("crash:C0".parse::<Event>()?, Event::Crash(Some("C0".into())));
/// assert_eq!(Event::Scale(12).to_string(), "scale:12");
/// # Ok::<(), assignor::churn::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Event {
    /// `join`: one more member starts, with the subscription and rack of one in the input.
    Join,
    /// `leave[:MEMBER]`: a member closes cleanly, for good.
    Leave(Option<String>),
    /// `crash[:MEMBER]`: a member dies without a word, for good.
    Crash(Option<String>),
    /// `restart[:MEMBER]`: a member stops and comes back.
    Restart(Option<String>),
    /// `scale:N`: members start or stop, all at once, until there are this many.
    Scale(usize),
    /// `rolling-restart`: every member restarts, as the [`Rollout`](super::Rollout) says.
    RollingRestart,
    /// `partitions:TOPIC=N`: the leader learns that a topic has grown to this many partitions.
    Partitions(String, i32),
}

impl Event {
    /// The member that this event names, if it names one.
    pub fn member(&self) -> Option<&str> {
        match self {
            Self::Leave(member) | Self::Crash(member) | Self::Restart(member) => member.as_deref(),
            _ => None,
        }
    }

    pub(super) fn is_restart(&self) -> bool {
        matches!(self, Self::Restart(_) | Self::RollingRestart)
    }
}

/// Replaces each part of an id in `events` by the whole. A name that fits nobody stays as it is,
/// since it may be a newcomer's.
pub(super) fn complete_ids(events: &mut [Event], state: &GroupState) -> Result<(), Error> {
    let mut may_have_grown = false;
    for (event, number) in events.iter_mut().zip(1..) {
        may_have_grown |= matches!(event, Event::Join | Event::Scale(_));
        let (Event::Leave(Some(name)) | Event::Crash(Some(name)) | Event::Restart(Some(name))) =
            event
        else {
            continue;
        };
        // After a join, C3 is the newcomer, and not short for C30.
        let ordinal = name.strip_prefix('C').or(name.strip_prefix("new-"));
        let is_newcomer = may_have_grown && ordinal.is_some_and(|n| n.parse::<u32>().is_ok());
        if is_newcomer || state.member(name).is_some() {
            continue;
        }
        let mut fitting = state.members().map(Member::id).filter(|id| fits(name, id));
        match (fitting.next(), fitting.next()) {
            (Some(id), None) => *name = id.to_owned(),
            (Some(first), Some(second)) => {
                return Err(Error::ImpossibleEvent {
                    number,
                    reason: format!("{name:?} fits more than one member: {first:?}, {second:?}"),
                    event: event.clone(),
                });
            }
            (None, _) => {}
        }
    }
    Ok(())
}

/// Whether `id` contains `part`, in which `…` stands for any text, as it does in a shortened id.
fn fits(part: &str, id: &str) -> bool {
    let mut pieces = part.split('…');
    let rest = pieces.try_fold(id, |rest, piece| Some(rest.split_once(piece)?.1));
    !part.is_empty() && rest.is_some()
}

impl Display for Event {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Join => formatter.write_str("join"),
            Self::Leave(_) => formatter.write_str("leave"),
            Self::Crash(_) => formatter.write_str("crash"),
            Self::Restart(_) => formatter.write_str("restart"),
            Self::Scale(members) => write!(formatter, "scale:{members}"),
            Self::RollingRestart => formatter.write_str("rolling-restart"),
            Self::Partitions(topic, count) => write!(formatter, "partitions:{topic}={count}"),
        }?;
        match self.member() {
            Some(member) => write!(formatter, ":{member}"),
            None => Ok(()),
        }
    }
}

impl FromStr for Event {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let invalid = |expected| Error::UnreadableEvent(text.to_owned(), expected);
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
