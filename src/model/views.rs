//! A group's topics and members, as an assignor sees them.

use std::fmt;

use super::{Group, NONE};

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

    /// The group's topics that the member subscribes to, in name order.
    pub fn topics(self) -> impl ExactSizeIterator<Item = TopicView<'a>> + Clone {
        let subscriptions = &self.group.subscriptions;
        let topics = &subscriptions.topics[subscriptions.of_member[self.member]];
        topics
            .iter()
            .map(move |&topic| TopicView::new(self.group, topic))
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
