//! What a leader decided, and the metadata that the decision rests on.

use std::borrow::Borrow;
use std::collections::BTreeSet;

use super::dialect::Dialect;
use super::{ProtocolError, Version};
use crate::model::SortedNames;
use crate::wire::{Writer, sticky};
use crate::{Assignment, Group, Share, Topic, TopicView};

/// The outcome of a leader's [`Round`](super::Round).
///
/// Send its [`encoded_assignments`](Self::encoded_assignments) in SyncGroup. Then keep it until
/// the next JoinGroup, and ask it [`needs_rejoin`](Self::needs_rejoin) after each metadata
/// refresh: a broker does not start a rebalance when a topic grows, and only the leader knows
/// every topic.
#[derive(Clone, Debug)]
pub struct Plan {
    /// Unlike the group, these include the subscribed topics that do not exist yet.
    topics: SortedNames,
    group: Group,
    assignment: Assignment,
    /// The ids of the members that are not in `group`, since they could not be read.
    skipped: Vec<Box<str>>,
    /// The messages are for the members of `group` and then for `skipped`, or for nobody.
    messages: Messages,
}

impl Plan {
    pub(super) fn new<'a>(
        topics: impl Iterator<Item = &'a str> + Clone,
        skipped: impl Iterator<Item = &'a str>,
        group: Group,
        assignment: Assignment,
        messages: Messages,
    ) -> Self {
        Self {
            topics: SortedNames::from_sorted(topics),
            group,
            assignment,
            skipped: skipped.map(Box::from).collect(),
            messages,
        }
    }

    /// The `assignments` of the SyncGroup request: each member's id and bytes.
    ///
    /// A member is answered in the [`Version`](super::Version) of its own subscription.
    pub fn encoded_assignments(&self) -> impl ExactSizeIterator<Item = (&str, &[u8])> + Clone {
        let ids = &self.group.ids;
        self.messages.iter().enumerate().map(|(member, bytes)| {
            let skipped = || &*self.skipped[member - ids.len()];
            (ids.get(member).unwrap_or_else(skipped), bytes)
        })
    }

    /// Who gets which partitions, for a log or a test.
    pub fn assignment(&self) -> &Assignment {
        &self.assignment
    }

    /// The topics whose metadata the leader must keep fresh, sorted.
    pub fn topics(&self) -> impl ExactSizeIterator<Item = &str> + Clone {
        self.topics.iter()
    }

    /// Whether the leader should rejoin, to assign again from this `metadata`.
    ///
    /// It should if one of the plan's [`topics`](Self::topics) has appeared, has another number
    /// of partitions, or is left out of `metadata`, which means that it was deleted. If any member
    /// has a rack, a change in a partition's racks counts too. Other topics are ignored.
    pub fn needs_rejoin(&self, metadata: impl IntoIterator<Item: Borrow<Topic>>) -> bool {
        let racks_matter = self.group.members().any(|member| member.rack().is_some());
        let mut unchanged = BTreeSet::new();
        for topic in metadata {
            let new: &Topic = topic.borrow();
            if self.topics.find(new.name()).is_none() || new.partition_count() <= 0 {
                continue;
            }
            let old = self.group.topic(new.name()).filter(|&old| {
                old.partition_count() == new.partition_count()
                    && (!racks_matter || same_racks(old, new))
            });
            match old {
                Some(old) => unchanged.insert(old.name()),
                None => return true,
            };
        }
        unchanged.len() < self.group.topics().len()
    }
}

fn same_racks(old: TopicView<'_>, new: &Topic) -> bool {
    (0..old.partition_count()).all(|partition| old.racks(partition).eq(new.racks(partition)))
}

/// One assignment for each member, end to end in one buffer.
#[derive(Clone, Debug)]
pub(super) struct Messages {
    writer: Writer,
    /// Where each message starts, and then where the last one ends.
    starts: Vec<usize>,
}

impl Messages {
    pub(super) fn with_capacity(members: usize, bytes: usize) -> Self {
        let mut starts = Vec::with_capacity(members + 1);
        starts.push(0);
        let writer = Writer::with_capacity(bytes);
        Self { writer, starts }
    }

    /// Adds the message of a member with this share, in the round of `generation`.
    pub(super) fn add(
        &mut self,
        version: Version,
        share: Share<'_>,
        dialect: Dialect,
        generation: i32,
    ) -> Result<(), ProtocolError> {
        version.write(&mut self.writer);
        self.writer.partitions(share.topics())?;
        match share.user_data() {
            None if dialect.returns_history_to(version) => {
                let history = sticky::write_history(share.topics(), generation)?;
                self.writer.user_data(Some(history.bytes()))?;
            }
            user_data => self.writer.user_data(user_data)?,
        }
        self.starts.push(self.writer.bytes().len());
        Ok(())
    }

    /// Adds a message with no partitions, in the version that every client reads.
    pub(super) fn add_empty(&mut self) -> Result<(), ProtocolError> {
        Version::V0.write(&mut self.writer);
        self.writer.count("list of partitions", 0)?;
        self.writer.user_data(None)?;
        self.starts.push(self.writer.bytes().len());
        Ok(())
    }

    pub(super) fn iter(&self) -> impl ExactSizeIterator<Item = &[u8]> + Clone {
        (self.starts.windows(2)).map(|bounds| &self.writer.bytes()[bounds[0]..bounds[1]])
    }
}
