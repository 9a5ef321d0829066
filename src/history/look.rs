//! One group at one time.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::HistoryError;
use super::offsets::{Offsets, TopicOffsets};
use crate::state::GroupState;

/// What a group was doing.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Status {
    /// It has members, and they have their partitions.
    Stable,
    /// It is in a rebalance, so owners may be missing or out of date.
    Rebalancing,
    /// It has no members.
    Empty,
    /// The source does not say.
    #[default]
    Unknown,
}

impl Status {
    /// Reads a group state of either protocol, such as `PreparingRebalance` or `RECONCILING`, or
    /// one of our own [names](Self::name). Any other text is [`Unknown`](Self::Unknown).
    pub fn from_name(name: &str) -> Self {
        let letters = name.replace(|letter: char| !letter.is_alphabetic(), "");
        match letters.to_lowercase().as_str() {
            "stable" => Self::Stable,
            "empty" | "dead" => Self::Empty,
            "rebalancing"
            | "preparingrebalance"
            | "completingrebalance"
            | "awaitingsync"
            | "assigning"
            | "reconciling" => Self::Rebalancing,
            _ => Self::Unknown,
        }
    }

    /// `stable`, `rebalancing` or `empty`, unless it is unknown.
    pub fn name(self) -> Option<&'static str> {
        match self {
            Self::Stable => Some("stable"),
            Self::Rebalancing => Some("rebalancing"),
            Self::Empty => Some("empty"),
            Self::Unknown => None,
        }
    }
}

/// What the source of a look did not show. By default it showed everything.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Hidden {
    /// Who owns what, and whether anybody does.
    #[serde(skip_serializing_if = "is_shown")]
    pub owners: bool,
    /// Members that own nothing. The group may have more members than the look has.
    #[serde(skip_serializing_if = "is_shown")]
    pub idle_members: bool,
    /// Which members are static.
    #[serde(skip_serializing_if = "is_shown")]
    pub instance_ids: bool,
    /// What the members subscribe to. The look's subscriptions are a guess from what they own.
    #[serde(skip_serializing_if = "is_shown")]
    pub subscriptions: bool,
}

fn is_shown(hidden: &bool) -> bool {
    !hidden
}

/// One group at one time: its members, and the offsets of its partitions.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Look {
    pub(super) state: Arc<GroupState>,
    time: Option<Duration>,
    status: Status,
    pub(super) hidden: Hidden,
    pub(super) offsets: BTreeMap<String, TopicOffsets>,
}

impl Look {
    /// A look with no time and no offsets. Looks with the same members can share one `state`.
    pub fn new(state: impl Into<Arc<GroupState>>) -> Self {
        let state = state.into();
        Self {
            time: None,
            status: state.status().map_or(Status::Unknown, Status::from_name),
            hidden: Hidden::default(),
            offsets: BTreeMap::new(),
            state,
        }
    }

    /// Sets when the look was taken: the time since the Unix epoch, or since any other start that
    /// all looks of a history share. It is kept to the millisecond.
    #[must_use]
    pub fn at(mut self, time: Duration) -> Self {
        self.time = Some(Duration::from_millis(
            time.as_millis().try_into().unwrap_or(u64::MAX),
        ));
        self
    }

    /// Sets what the group was doing.
    #[must_use]
    pub fn with_status(mut self, status: Status) -> Self {
        self.status = status;
        self
    }

    /// Sets what the source did not show.
    #[must_use]
    pub fn with_hidden(mut self, hidden: Hidden) -> Self {
        self.hidden = hidden;
        self
    }

    /// Replaces the topics and members. The offsets stay.
    #[must_use]
    pub fn with_state(mut self, state: impl Into<Arc<GroupState>>) -> Self {
        self.state = state.into();
        self
    }

    /// Sets the offsets of a topic's partitions, in order from partition 0.
    ///
    /// # Errors
    ///
    /// The group has no such topic, or the topic has fewer partitions.
    pub fn with_offsets(
        mut self,
        topic: &str,
        offsets: impl IntoIterator<Item = Offsets>,
    ) -> Result<Self, HistoryError> {
        let count = self.partition_count(topic);
        let mut all = TopicOffsets::default();
        for (partition, offsets) in (0..).zip(offsets) {
            all.set(index(topic, partition, count)?, offsets);
        }
        self.offsets.insert(topic.into(), all);
        self.offsets_changed(topic);
        Ok(self)
    }

    /// Sets the offsets of one partition.
    ///
    /// # Errors
    ///
    /// The group has no such partition.
    pub fn set_offsets(
        &mut self,
        topic: &str,
        partition: i32,
        offsets: Offsets,
    ) -> Result<(), HistoryError> {
        let index = index(topic, partition, self.partition_count(topic))?;
        match self.offsets.get_mut(topic) {
            Some(all) => all.set(index, offsets),
            None => (self.offsets.entry(topic.into()).or_default()).set(index, offsets),
        }
        self.offsets_changed(topic);
        Ok(())
    }

    /// The topics, the members and what they own. Take lag from [`offsets`](Self::offsets), and
    /// the group's state from [`status`](Self::status). Within a [`History`](super::History),
    /// [`Arc::ptr_eq`] tells whether anything here changed from one look to the next.
    pub fn state(&self) -> &Arc<GroupState> {
        &self.state
    }

    /// When the look was taken.
    pub fn time(&self) -> Option<Duration> {
        self.time
    }

    /// What the group was doing.
    pub fn status(&self) -> Status {
        self.status
    }

    /// What the source did not show.
    pub fn hidden(&self) -> Hidden {
        self.hidden
    }

    /// The offsets of one partition. Nothing is known of one that does not exist.
    pub fn offsets(&self, topic: &str, partition: i32) -> Offsets {
        self.topic(topic).get(partition)
    }

    /// The offsets of a topic, which saves finding it again for each partition.
    pub fn topic(&self, name: &str) -> &TopicOffsets {
        self.offsets.get(name).unwrap_or(TopicOffsets::UNKNOWN)
    }

    fn partition_count(&self, topic: &str) -> i32 {
        (self.state.topic(topic)).map_or(0, |topic| topic.partition_count())
    }

    /// A topic of which nothing is known has no entry, so that equal looks compare equal.
    fn offsets_changed(&mut self, topic: &str) {
        if self.topic(topic) == TopicOffsets::UNKNOWN {
            self.offsets.remove(topic);
        }
    }
}

fn index(topic: &str, partition: i32, count: i32) -> Result<usize, HistoryError> {
    if (0..count.min(crate::limits::PARTITIONS as i32)).contains(&partition) {
        return Ok(partition as usize);
    }
    let topic = topic.into();
    Err(HistoryError::UnknownPartition { topic, partition })
}
