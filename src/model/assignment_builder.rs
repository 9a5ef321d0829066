//! How an assignor outside the crate makes its result.

use super::assignment::unknown_partition;
use super::{Assignment, Error, Group, Lists, NONE};

/// Builds an [`Assignment`] for a group. Every member is in the result, idle or not.
#[derive(Clone, Debug)]
pub struct AssignmentBuilder<'a> {
    group: &'a Group,
    owners: Vec<u32>,
    user_data: Vec<Option<Vec<u8>>>,
}

impl Assignment {
    /// Starts an assignment of `group`'s partitions to its members.
    pub fn builder(group: &Group) -> AssignmentBuilder<'_> {
        AssignmentBuilder {
            group,
            owners: vec![NONE; group.layout.slot_count() as usize],
            user_data: Vec::new(),
        }
    }
}

impl AssignmentBuilder<'_> {
    /// Gives a partition to a member. [`verify`](crate::verify) checks the finished whole.
    ///
    /// # Errors
    ///
    /// The group has no such member or partition, or another member was given the partition.
    pub fn assign(&mut self, member: &str, topic: &str, partition: i32) -> Result<(), Error> {
        let number = self.find(member)?;
        let layout = &self.group.layout;
        let slot = layout
            .find(topic)
            .and_then(|topic| layout.slot(topic, partition));
        let slot = slot.ok_or_else(|| unknown_partition(member, topic, partition))?;
        let owner = &mut self.owners[slot as usize];
        if *owner != NONE && *owner != number {
            return Err(Error::AssignedTwice {
                topic: topic.into(),
                partition,
                first: self.group.ids[*owner as usize].to_string(),
                second: member.into(),
            });
        }
        *owner = number;
        Ok(())
    }

    /// Attaches bytes that the member receives with its partitions.
    ///
    /// A broker refuses to move a live group to KIP-848 while any member's assignment has such
    /// bytes, so attach none to a settled group if you can.
    ///
    /// # Errors
    ///
    /// The group has no such member.
    pub fn user_data(&mut self, member: &str, bytes: impl Into<Vec<u8>>) -> Result<(), Error> {
        let number = self.find(member)?;
        self.user_data.resize(self.group.ids.len(), None);
        self.user_data[number as usize] = Some(bytes.into());
        Ok(())
    }

    /// The finished assignment.
    pub fn build(self) -> Assignment {
        let slots = Lists::positions(&self.owners, self.group.member_count());
        let mut assignment = Assignment::from_slots(self.group, slots);
        assignment.user_data = self.user_data;
        assignment
    }

    fn find(&self, member: &str) -> Result<u32, Error> {
        let number = self.group.find_member(member);
        number.ok_or_else(|| Error::UnknownMember {
            member: member.into(),
        })
    }
}
