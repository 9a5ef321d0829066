//! What can happen to a group.

use std::fmt::{self, Display};

/// Something that happens to a settled group.
///
/// A member is named by its id in the input, and keeps that name through restarts. Where the name
/// is `None`, each run picks a member at random. In serde, an event is its text form.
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
    /// A set for a first look: one member joins, one leaves, then all restart.
    pub fn standard() -> Vec<Self> {
        vec![Self::Join, Self::Leave(None), Self::RollingRestart]
    }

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
