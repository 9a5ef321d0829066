//! The leader's part of a rebalance: from the members' JoinGroup bytes to their SyncGroup bytes.
//!
//! The whole group waits while this runs. So subscriptions are read in place, and nothing is
//! allocated for a member-topic pair.

use std::borrow::Borrow;
use std::fmt;

use super::dialect::{Dialect, History};
use super::messages::RawSubscription;
use super::plan::Messages;
use super::topic_table::{Cursor, TopicTable};
use super::{DecodeError, Plan, ProtocolError};
use crate::model::{ClaimResolver, GroupBuilder, MemberEntry};
use crate::strategy::round::{self, Failure};
use crate::wire::TopicList;
use crate::{Assignment, Assignor, Group, Topic, limits};

/// One entry in the member list of the leader's JoinGroup response.
#[derive(Clone, Copy, Debug)]
pub struct JoinedMember<'a> {
    id: &'a str,
    instance_id: Option<&'a str>,
    metadata: &'a [u8],
}

impl<'a> JoinedMember<'a> {
    /// Takes the entry's `member_id`, `group_instance_id` and `metadata`.
    pub fn new(id: &'a str, instance_id: Option<&'a str>, metadata: &'a [u8]) -> Self {
        Self {
            id,
            instance_id,
            metadata,
        }
    }
}

/// The leader's work between JoinGroup and SyncGroup.
///
/// Make one from the JoinGroup response, fetch metadata for its [`topics`](Self::topics), and
/// [`assign`](Self::assign). The [module's documentation](super) has an example.
pub struct Round<'a> {
    strategy: &'a dyn Assignor,
    generation: i32,
    /// The members are in the order of their ids, as in a `Group`.
    members: Vec<Subscriber<'a>>,
    skipped: Vec<(&'a str, DecodeError)>,
    table: TopicTable<'a>,
    /// The names in `table`, sorted.
    topics: Vec<&'a str>,
}

struct Subscriber<'a> {
    id: &'a str,
    instance_id: Option<&'a str>,
    subscription: RawSubscription<'a>,
    history: History<'a>,
    /// The number of its topic list in the round's table.
    list: u32,
}

/// For each name in a round's table, the group's number for that topic, if it has partitions.
type TopicNumbers = Vec<Option<u32>>;

impl<'a> Round<'a> {
    /// Reads the members of a JoinGroup response. `strategy` is the one that the response names,
    /// and `generation` is its `generation_id`.
    ///
    /// # Errors
    ///
    /// [`ProtocolError::UnreadableMember`] if a subscription cannot be read. That member may still be
    /// reading partitions, and the leader cannot know which.
    pub fn new(
        strategy: &'a dyn Assignor,
        generation: i32,
        members: impl IntoIterator<Item = JoinedMember<'a>>,
    ) -> Result<Self, ProtocolError> {
        let round = Self::skipping_unreadable(strategy, generation, members);
        match round.skipped.first() {
            Some((member, cause)) => Err(ProtocolError::UnreadableMember {
                member: member.to_string(),
                cause: cause.clone(),
            }),
            None => Ok(round),
        }
    }

    /// Like [`new`](Self::new), but carries on without the members whose subscriptions cannot be
    /// read, and assigns them nothing. One broken client then cannot stall the group. The price
    /// is that, if it is cooperative, its partitions are granted while it may still read them.
    pub fn skipping_unreadable(
        strategy: &'a dyn Assignor,
        generation: i32,
        members: impl IntoIterator<Item = JoinedMember<'a>>,
    ) -> Self {
        // One more than the limit is enough for `assign` to refuse the group.
        let joined = members.into_iter().take(limits::MEMBERS + 1);
        let mut members: Vec<Subscriber<'_>> = Vec::with_capacity(joined.size_hint().0);
        let (mut table, mut skipped) = (TopicTable::default(), Vec::new());
        let dialect = Dialect::of(strategy);
        for member in joined {
            let last = members
                .last()
                .map(|last| (last.subscription.topics, last.list));
            let likely = last.map_or(TopicList::EMPTY, |(topics, _)| topics);
            match RawSubscription::read(member.metadata, likely) {
                Ok(subscription) => members.push(Subscriber {
                    id: member.id,
                    instance_id: member.instance_id,
                    list: match last {
                        Some((topics, list)) if topics.is(subscription.topics) => list,
                        _ => table.add(subscription.topics),
                    },
                    history: dialect.history(subscription.user_data, subscription.generation),
                    subscription,
                }),
                Err(cause) => skipped.push((member.id, cause)),
            }
        }
        members.sort_unstable_by_key(|member| member.id);
        skipped.sort_by_key(|&(id, _)| id);
        let mut topics: Vec<&str> = table.names().collect();
        topics.sort_unstable();
        Self {
            strategy,
            generation,
            members,
            skipped,
            table,
            topics,
        }
    }

    /// The members that [`skipping_unreadable`](Self::skipping_unreadable) left out, and why.
    pub fn skipped(&self) -> impl ExactSizeIterator<Item = (&'a str, &DecodeError)> {
        self.skipped.iter().map(|(id, cause)| (*id, cause))
    }

    /// The topics that need metadata, sorted: those of every member, not only the leader's own.
    pub fn topics(&self) -> impl ExactSizeIterator<Item = &'a str> + Clone {
        self.topics.iter().copied()
    }

    /// Runs the strategy, [verifies](crate::verify) its result, and writes every member's bytes.
    ///
    /// `metadata` describes the round's [`topics`](Self::topics). Leave out one that does not
    /// exist. Other topics are ignored, so a client's whole cache will do.
    ///
    /// # Errors
    ///
    /// [`ProtocolError::Group`] if the members and topics make no valid [`Group`], [`ProtocolError::Assignor`] if
    /// the strategy fails, and [`ProtocolError::InvalidAssignment`] if its result breaks a rule.
    pub fn assign(
        &self,
        metadata: impl IntoIterator<Item: Borrow<Topic>>,
    ) -> Result<Plan, ProtocolError> {
        let (group, numbers) = self
            .group(metadata)
            .map_err(|cause| ProtocolError::Group { cause })?;
        let previous = self.previous(&group, &numbers);
        let assignment = round::lead(self.strategy, &group, &previous).map_err(|failure| {
            let strategy = self.strategy.label().to_owned();
            match failure {
                Failure::Assignor(cause) => ProtocolError::Assignor { strategy, cause },
                Failure::Invalid(cause) => ProtocolError::InvalidAssignment { strategy, cause },
            }
        })?;
        let messages = self.messages(&assignment)?;
        Ok(self.plan(group, assignment, messages))
    }

    /// For a JoinGroup response with `skip_assignment` set, which a static leader gets when it
    /// returns to a stable group. The plan has no assignments, but it does watch the metadata.
    ///
    /// # Errors
    ///
    /// [`ProtocolError::Group`] if the members and topics make no valid [`Group`].
    pub fn skip_assignment(
        &self,
        metadata: impl IntoIterator<Item: Borrow<Topic>>,
    ) -> Result<Plan, ProtocolError> {
        let (group, _) = self
            .group(metadata)
            .map_err(|cause| ProtocolError::Group { cause })?;
        Ok(self.plan(group, Assignment::default(), Messages::with_capacity(0, 0)))
    }

    fn plan(&self, group: Group, assignment: Assignment, messages: Messages) -> Plan {
        let skipped = self.skipped().map(|(id, _)| id);
        Plan::new(self.topics(), skipped, group, assignment, messages)
    }

    fn group(
        &self,
        metadata: impl IntoIterator<Item: Borrow<Topic>>,
    ) -> Result<(Group, TopicNumbers), crate::Error> {
        // Skipped members count too, or those past the limit would be dropped unnoticed.
        let joined = self.members.len() + self.skipped.len();
        limits::check(joined, limits::MEMBERS, "members", || "the group".into())?;
        let mut cursor = Cursor::default();
        let mut wanted = |topic: &Topic| {
            let name = topic.name().as_bytes();
            self.table.find(name, &mut cursor).is_some()
        };
        let topics = metadata.into_iter().filter(|topic| wanted(topic.borrow()));
        let topics: Vec<_> = topics.take(limits::TOPICS + 1).collect();
        let mut builder = GroupBuilder::new(topics.iter().map(Borrow::borrow))?;
        let numbers: TopicNumbers = self
            .table
            .names()
            .map(|name| builder.find_topic(name))
            .collect();

        let lists = self.table.lists();
        let mut subscriptions = vec![None; lists.len() as usize];
        for member in &self.members {
            let subscription = *subscriptions[member.list as usize].get_or_insert_with(|| {
                let names = lists[member.list].iter();
                builder.subscription_of(names.filter_map(|&name| numbers[name as usize]))
            });
            builder.member(MemberEntry {
                id: member.id,
                instance_id: member.instance_id,
                rack: member.subscription.rack,
                user_data: member.history.user_data,
                capacity: 1,
                subscription,
            })?;
        }
        Ok((builder.build()?, numbers))
    }

    fn previous(&self, group: &Group, numbers: &TopicNumbers) -> Assignment {
        let mut resolver = ClaimResolver::new(group);
        for Subscriber {
            subscription,
            history,
            ..
        } in &self.members
        {
            let mut cursor = Cursor::default();
            for (name, partitions) in history.partitions.unwrap_or(subscription.owned).topics() {
                let name = self.table.find(name, &mut cursor);
                if let Some(topic) = name.and_then(|name| numbers[name]) {
                    resolver.claim_partitions(topic, partitions);
                }
            }
            resolver.end_member(history.generation);
        }
        resolver.finish()
    }

    /// Every member gets well-formed bytes, idle or skipped too: Java fails on none.
    fn messages(&self, assignment: &Assignment) -> Result<Messages, ProtocolError> {
        let dialect = Dialect::of(self.strategy);
        let (members, layout) = (self.members.len() + self.skipped.len(), &assignment.layout);
        // A topic's name goes to each member that gets some of it, after two lengths.
        let of_topic = |topic| {
            let size = layout.size(topic) as usize;
            size.min(members) * (layout.name(topic).len() + 6) + size * size_of::<i32>()
        };
        let bytes = members * 10 + (0..layout.topic_count()).map(of_topic).sum::<usize>();
        let mut messages = Messages::with_capacity(members, bytes);
        // A verified assignment has exactly these members, in this order.
        for (member, share) in self.members.iter().zip(assignment.members()) {
            messages.add(member.subscription.version, share, dialect, self.generation)?;
        }
        for _ in &self.skipped {
            messages.add_empty()?;
        }
        Ok(messages)
    }
}

impl fmt::Debug for Round<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let members: Vec<&str> = self.members.iter().map(|member| member.id).collect();
        f.debug_struct("Round")
            .field("strategy", &self.strategy.label())
            .field("generation", &self.generation)
            .field("members", &members)
            .field("skipped", &self.skipped)
            .field("topics", &self.topics)
            .finish_non_exhaustive()
    }
}
