//! A checked group, in dense numbers.

use std::sync::Arc;

use super::{Layout, Lists, Names, SortedNames, Weights};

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
    pub(crate) ids: Arc<SortedNames>,
    pub(crate) instance_ids: Vec<Option<Box<str>>>,
    pub(crate) user_data: Vec<Option<Box<[u8]>>>,
    /// The members in Kafka's order: static ones by instance id, then the rest by id.
    pub(crate) kafka_order: Vec<u32>,
    pub(crate) subscriptions: Subscriptions,
    pub(crate) audiences: Audiences,
    pub(crate) racks: Racks,
    pub(crate) weights: Weights,
    pub(crate) capacities: Vec<u32>,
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
    /// The list is empty for the topics that nobody subscribes to.
    pub subscriptions: Lists,
    /// How many members each audience has.
    pub sizes: Vec<u32>,
}

#[derive(Clone)]
pub(crate) struct Racks {
    pub names: Names,
    /// A member without a rack has `NONE`.
    pub of_member: Vec<u32>,
    /// The distinct sets of replica racks, each sorted. Set 0 is the empty one.
    pub sets: Lists,
    /// The same sets, each in the order of its racks' names.
    pub sets_by_name: Lists,
    /// This is empty if no topic has racks.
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
    pub(crate) fn member_count(&self) -> u32 {
        self.ids.len() as u32
    }

    pub(crate) fn find_member(&self, id: &str) -> Option<u32> {
        self.ids.find(id)
    }

    /// The members of an audience, subscription by subscription.
    pub(crate) fn audience_members(&self, audience: u32) -> impl Iterator<Item = u32> {
        let subscriptions = self.audiences.subscriptions[audience].iter();
        subscriptions
            .flat_map(|&subscription| self.subscriptions.members[subscription].iter().copied())
    }

    /// For each audience, the ranks that its members have in `order`, lowest first.
    pub(crate) fn audience_ranks(&self, order: &[u32]) -> Lists {
        let mut rank_of = vec![0; order.len()];
        for (&member, rank) in order.iter().zip(0..) {
            rank_of[member as usize] = rank;
        }
        let sizes = &self.audiences.sizes;
        let mut ranks = Lists::with_capacity(sizes.len(), sizes.iter().sum::<u32>() as usize);
        for audience in 0..sizes.len() as u32 {
            let members = self.audience_members(audience);
            members.for_each(|member| ranks.add(rank_of[member as usize]));
            ranks.close();
            ranks[audience].sort_unstable();
        }
        ranks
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
