//! A group's topics and members, as an assignor sees them.

use std::fmt;

use super::{Group, Member, NONE, Topic};

impl Group {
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

    /// Whether any partition has a weight or a rate, or any member a capacity other than 1.
    pub fn is_weighted(&self) -> bool {
        self.weights.are_known() || self.capacities.iter().any(|&capacity| capacity != 1)
    }

    /// The sum of the [effective weights](TopicView::effective_weight) of some partitions, such as
    /// a [`Share`](crate::Share). Those that the group does not have count for nothing.
    pub fn weight_of<'p>(&self, partitions: impl IntoIterator<Item = (&'p str, i32)>) -> f64 {
        let slot = |(topic, partition)| self.layout.slot(self.layout.find(topic)?, partition);
        self.weights.total(partitions.into_iter().filter_map(slot))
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

/// A topic of a [`Group`].
#[derive(Clone, Copy)]
pub struct TopicView<'a> {
    group: &'a Group,
    topic: u32,
}

impl<'a> TopicView<'a> {
    fn new(group: &'a Group, topic: u32) -> Self {
        Self { group, topic }
    }

    /// The topic's name.
    pub fn name(self) -> &'a str {
        self.group.layout.name(self.topic)
    }

    /// The number of partitions, at least one.
    pub fn partition_count(self) -> i32 {
        self.group.layout.size(self.topic) as i32
    }

    /// The racks of a partition's replicas, in name order. Empty if they are unknown.
    pub fn racks(self, partition: i32) -> impl Iterator<Item = &'a str> + Clone {
        let racks = &self.group.racks;
        let slot = self.group.layout.slot(self.topic, partition);
        let set = slot.map_or(&[][..], |slot| &racks.sets_by_name[racks.set_of(slot)]);
        set.iter().map(|&rack| &*racks.names[rack as usize])
    }

    /// The weight that a partition was given.
    pub fn weight(self, partition: i32) -> Option<u64> {
        self.group.layout.slot(self.topic, partition)?;
        self.group
            .weights
            .given(self.topic)?
            .weights
            .get(partition as usize)
    }

    /// The records a second that are produced to a partition.
    pub fn rate(self, partition: i32) -> Option<f64> {
        self.group.layout.slot(self.topic, partition)?;
        let given = self.group.weights.given(self.topic)?;
        Some(given.rates.get(partition as usize)?.0)
    }

    /// The weight that a partition counts as, to a thousandth: its weight or, if the topic has
    /// none, its rate. An unknown one is the mean of the known ones in the topic, or else in the
    /// group, or else 1. A partition that the topic does not have weighs 0.
    pub fn effective_weight(self, partition: i32) -> f64 {
        self.group
            .weights
            .total(self.group.layout.slot(self.topic, partition))
    }

    /// The members that subscribe to the topic, in the order of their ids. There may be none.
    pub fn subscribers(self) -> impl ExactSizeIterator<Item = MemberView<'a>> + Clone {
        let audience = self.group.audiences.of_topic[self.topic as usize];
        let mut members: Vec<u32> = self.group.audience_members(audience).collect();
        members.sort_unstable();
        members
            .into_iter()
            .map(move |member| MemberView::new(self.group, member))
    }
}

/// Copies the topic with its racks, weights and rates, to build another group from it.
impl From<TopicView<'_>> for Topic {
    fn from(view: TopicView<'_>) -> Self {
        let mut topic = Self::new(view.name(), view.partition_count());
        topic.traffic = view
            .group
            .weights
            .given(view.topic)
            .cloned()
            .unwrap_or_default();
        let racks = (0..view.partition_count()).map(|partition| view.racks(partition));
        match racks.clone().flatten().next() {
            Some(_) => topic.with_racks(racks),
            None => topic,
        }
    }
}

impl fmt::Debug for TopicView<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Topic")
            .field("name", &self.name())
            .field("partitions", &self.partition_count())
            .finish_non_exhaustive()
    }
}

/// A member of a [`Group`].
#[derive(Clone, Copy)]
pub struct MemberView<'a> {
    group: &'a Group,
    member: usize,
}

impl<'a> MemberView<'a> {
    fn new(group: &'a Group, member: u32) -> Self {
        let member = member as usize;
        Self { group, member }
    }

    /// The member id.
    pub fn id(self) -> &'a str {
        &self.group.ids[self.member]
    }

    /// The instance id of a static member.
    pub fn instance_id(self) -> Option<&'a str> {
        self.group.instance_ids[self.member].as_deref()
    }

    /// The member's rack.
    pub fn rack(self) -> Option<&'a str> {
        let rack = self.group.racks.of_member[self.member];
        (rack != NONE).then(|| &*self.group.racks.names[rack as usize])
    }

    /// The bytes that the member sent: see [`Assignor::user_data`](crate::Assignor::user_data).
    pub fn user_data(self) -> Option<&'a [u8]> {
        self.group.user_data[self.member].as_deref()
    }

    /// How much the member can handle, beside the others.
    pub fn capacity(self) -> u32 {
        self.group.capacities[self.member]
    }

    /// The group's topics that the member subscribes to, in name order.
    pub fn topics(self) -> impl ExactSizeIterator<Item = TopicView<'a>> + Clone {
        let subscriptions = &self.group.subscriptions;
        let topics = &subscriptions.topics[subscriptions.of_member[self.member]];
        topics
            .iter()
            .map(move |&topic| TopicView::new(self.group, topic))
    }
}

/// Copies all that the group knows of the member. It knows neither the host and client id, nor of
/// subscriptions to topics that have no partitions.
impl From<MemberView<'_>> for Member {
    fn from(view: MemberView<'_>) -> Self {
        let mut member = Self::new(view.id(), view.topics().map(TopicView::name));
        member = view
            .instance_id()
            .into_iter()
            .fold(member, Self::with_instance_id);
        member = view.rack().into_iter().fold(member, Self::with_rack);
        member = view
            .user_data()
            .into_iter()
            .fold(member, Self::with_user_data);
        member.with_capacity(view.capacity())
    }
}

impl fmt::Debug for MemberView<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Member")
            .field("id", &self.id())
            .field("instance_id", &self.instance_id())
            .field("rack", &self.rack())
            .field(
                "topics",
                &self.topics().map(TopicView::name).collect::<Vec<_>>(),
            )
            .finish_non_exhaustive()
    }
}
