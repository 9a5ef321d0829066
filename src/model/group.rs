//! A checked group, in dense numbers.

use std::borrow::Borrow;
use std::fmt;
use std::sync::Arc;

use super::group_builder::{GroupBuilder, MemberEntry};
use super::{Error, Layout, Lists, Member, MemberView, Names, Topic, TopicView, limits};

/// The topics and the members of a consumer group: what an [`Assignor`](crate::Assignor) reads.
///
/// ```
/// use assignor::{Group, Member, Topic};
///
/// let topics = [Topic::new("orders", 7)];
/// let members = ["C0", "C1", "C2"].map(|id| Member::new(id, ["orders"]));
/// let group = Group::new(topics, members)?;
/// assert_eq!(group.topic("orders").unwrap().subscribers().len(), 3);
/// # Ok::<(), assignor::Error>(())
/// ```
#[derive(Clone)]
pub struct Group {
    pub(crate) layout: Arc<Layout>,
    /// In byte order.
    pub(crate) ids: Arc<Names>,
    pub(crate) instance_ids: Vec<Option<Box<str>>>,
    pub(crate) user_data: Vec<Option<Box<[u8]>>>,
    /// The members in Kafka's order: static ones by instance id, then the rest by id.
    pub(crate) kafka_order: Vec<u32>,
    pub(crate) subscriptions: Subscriptions,
    pub(crate) audiences: Audiences,
    pub(crate) racks: Racks,
}

/// The distinct sets of topics that members subscribe to, numbered by their first member.
#[derive(Clone)]
pub(crate) struct Subscriptions {
    pub of_member: Vec<u32>,
    pub members: Lists,
    pub topics: Lists,
}

/// The distinct sets of subscriptions that topics are in, numbered by their first topic.
#[derive(Clone)]
pub(crate) struct Audiences {
    pub of_topic: Vec<u32>,
    pub topics: Lists,
    /// Empty for the topics that nobody subscribes to.
    pub subscriptions: Lists,
    /// How many members each audience has.
    pub sizes: Vec<u32>,
}

#[derive(Clone)]
pub(crate) struct Racks {
    pub names: Names,
    /// `NONE` for a member without a rack.
    pub of_member: Vec<u32>,
    /// The distinct sets of replica racks, each sorted. Set 0 is the empty one.
    pub sets: Lists,
    /// The same sets, each in the order of its racks' names.
    pub sets_by_name: Lists,
    /// Empty if no topic has racks.
    pub set_of_slot: Vec<u32>,
}

impl Racks {
    #[inline]
    pub fn of_slot(&self, slot: u32) -> &[u32] {
        &self.sets[self.set_of(slot)]
    }

    /// The number of a slot's set.
    #[inline]
    pub fn set_of(&self, slot: u32) -> u32 {
        self.set_of_slot.get(slot as usize).copied().unwrap_or(0)
    }
}

impl Group {
    /// Checks and indexes a group. The order of the topics and of the members does not matter.
    ///
    /// A subscription to a topic that is not among `topics`, or that has no partitions, is
    /// ordinary: the group leaves that topic out.
    ///
    /// # Errors
    ///
    /// A repeated topic, member id or instance id, a negative partition count, racks for another
    /// number of partitions than the topic has, or a group past the [`limits`].
    pub fn new(
        topics: impl IntoIterator<Item: Borrow<Topic>>,
        members: impl IntoIterator<Item: Borrow<Member>>,
    ) -> Result<Self, Error> {
        // One more than the limit is enough to refuse, also an iterator that never ends.
        let topics: Vec<_> = topics.into_iter().take(limits::TOPICS + 1).collect();
        let members: Vec<_> = members.into_iter().take(limits::MEMBERS + 1).collect();
        let mut builder = GroupBuilder::new(topics.iter().map(Borrow::borrow))?;
        // Clones of a member share its list of topics, which then is looked up once.
        let mut known = foldhash::HashMap::default();
        for member in members.iter().map(Borrow::<Member>::borrow) {
            let list = known.entry(member.topics.as_ptr());
            let subscription = *list.or_insert_with(|| builder.subscription(member.topics()));
            builder.member(MemberEntry {
                id: member.id(),
                instance_id: member.instance_id(),
                rack: member.rack(),
                user_data: member.user_data(),
                subscription,
            })?;
        }
        builder.build()
    }

    /// The topics that have partitions, in name order.
    pub fn topics(&self) -> impl ExactSizeIterator<Item = TopicView<'_>> + Clone {
        (0..self.layout.topic_count()).map(|topic| TopicView::new(self, topic))
    }

    /// The topic with this name, if it has partitions.
    pub fn topic(&self, name: &str) -> Option<TopicView<'_>> {
        Some(TopicView::new(self, self.layout.find(name)?))
    }

    /// The members, in the order of their ids.
    pub fn members(&self) -> impl ExactSizeIterator<Item = MemberView<'_>> + Clone {
        (0..self.member_count()).map(|member| MemberView::new(self, member))
    }

    /// The member with this id.
    pub fn member(&self, id: &str) -> Option<MemberView<'_>> {
        Some(MemberView::new(self, self.find_member(id)?))
    }

    pub(crate) fn member_count(&self) -> u32 {
        self.ids.len() as u32
    }

    pub(crate) fn find_member(&self, id: &str) -> Option<u32> {
        self.ids.get_index_of(id).map(|member| member as u32)
    }

    /// The members of an audience, subscription by subscription.
    pub(crate) fn audience_members(&self, audience: u32) -> impl Iterator<Item = u32> {
        let subscriptions = self.audiences.subscriptions[audience].iter();
        subscriptions
            .flat_map(|&subscription| self.subscriptions.members[subscription].iter().copied())
    }

    /// How many partitions an audience has to share: none if it has no members.
    pub(crate) fn audience_partitions(&self, audience: u32) -> u32 {
        if self.audiences.sizes[audience as usize] == 0 {
            return 0;
        }
        self.audiences.topics[audience]
            .iter()
            .map(|&topic| self.layout.size(topic))
            .sum()
    }

    #[inline]
    pub(crate) fn subscriber_count(&self, topic: u32) -> u32 {
        self.audiences.sizes[self.audiences.of_topic[topic as usize] as usize]
    }

    /// A topic's partitions over its subscribers, rounded up.
    pub(crate) fn even_share(&self, topic: u32) -> u32 {
        self.layout
            .size(topic)
            .div_ceil(self.subscriber_count(topic).max(1))
    }
}

impl fmt::Debug for Group {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Group")
            .field("topics", &self.topics().collect::<Vec<_>>())
            .field("members", &self.members().collect::<Vec<_>>())
            .finish()
    }
}
