//! A group with its owners, and how two of them compare.

use crate::model::{Assignment, Group, MemberView, TopicView};

/// A group, and who owns what.
#[derive(Debug)]
pub(super) struct Shape {
    pub group: Group,
    pub owners: Assignment,
}

impl Shape {
    /// Whether every partition that has a subscriber has exactly one owner.
    pub fn is_complete(&self) -> bool {
        let topics = 0..self.group.layout.topic_count();
        let mut wanted = topics.filter(|&topic| self.group.subscriber_count(topic) > 0);
        wanted.all(|topic| {
            let (name, size) = (self.group.layout.name(topic), self.group.layout.size(topic));
            (0..size as i32).all(|partition| self.owners.owner(name, partition).is_some())
        })
    }

    /// Whether the other group has the same partitions and the same members to read them.
    pub fn has_readers_of(&self, other: &Group) -> bool {
        let is_alike = |ours: MemberView<'_>| {
            other.member(ours.id()).is_some_and(|theirs| {
                (ours.topics().map(TopicView::name)).eq(theirs.topics().map(TopicView::name))
            })
        };
        self.group.layout.matches(&other.layout)
            && readers(&self.group).count() == readers(other).count()
            && readers(&self.group).all(is_alike)
    }

    pub fn has_owners_of(&self, other: &Self) -> bool {
        let mut shares = self.owners.members().filter(|share| !share.is_empty());
        self.has_readers_of(&other.group)
            && shares.all(|ours| {
                (other.owners.member(ours.id())).is_some_and(|theirs| ours.iter().eq(theirs.iter()))
            })
    }
}

/// The members that subscribe to something. A visitor that only starts a rebalance does not.
pub(super) fn readers(group: &Group) -> impl Iterator<Item = MemberView<'_>> {
    group.members().filter(|member| member.topics().len() > 0)
}
