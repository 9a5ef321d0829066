//! What a broker reads from a coordinator: the group's description, and who may commit.

use super::admission::find_member;
use super::machine::Coordinator;
use super::record::{Record, gained_at, partitions_of};
use crate::model::Error;
use crate::reconcile::ids::{PartitionIds, TopicId};
use crate::reconcile::messages::{ErrorCode, Refusal};
use crate::strategy::Assignor;

/// A group's state, as ConsumerGroupDescribe gives it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum GroupStatus {
    /// The group has no members.
    Empty,
    /// A new target is due.
    Assigning,
    /// Some member does not have its target yet, or is a static member that has stopped.
    Reconciling,
    /// Every member has been given its target.
    Stable,
}

/// One member, as its coordinator sees it.
#[derive(Clone, Copy, Debug)]
pub struct MemberStatus<'a>(&'a Record);

impl<'a> MemberStatus<'a> {
    /// The member id.
    pub fn id(self) -> &'a str {
        &self.0.id
    }

    /// The instance id of a static member.
    pub fn instance_id(self) -> Option<&'a str> {
        self.0.instance_id.as_deref()
    }

    /// The member's rack.
    pub fn rack(self) -> Option<&'a str> {
        self.0.rack.as_deref()
    }

    /// The member epoch, which is -2 while a static member is stopped.
    pub fn epoch(self) -> i32 {
        self.0.epoch
    }

    /// The topics that it subscribes to by name, in order.
    pub fn topics(self) -> impl ExactSizeIterator<Item = &'a str> + Clone {
        self.0.interest.topics.iter().map(String::as_str)
    }

    /// The regex that it subscribes to.
    pub fn regex(self) -> Option<&'a str> {
        self.0.interest.regex.as_deref()
    }

    /// The partitions that it may read.
    pub fn assigned(self) -> PartitionIds {
        partitions_of(&self.0.assigned)
    }

    /// The partitions that it was told to give up, and has not confirmed giving up.
    pub fn revoking(self) -> PartitionIds {
        partitions_of(&self.0.revoking)
    }

    /// The partitions that the assignor last chose for it.
    pub fn target(self) -> &'a PartitionIds {
        &self.0.target
    }
}

impl<A: Assignor> Coordinator<A> {
    /// The group's state. This takes constant time.
    pub fn status(&self) -> GroupStatus {
        match self.roster.records().len() {
            0 => GroupStatus::Empty,
            _ if self.group_epoch > self.target_epoch => GroupStatus::Assigning,
            members if self.reconciled < members => GroupStatus::Reconciling,
            _ => GroupStatus::Stable,
        }
    }

    /// The epoch that rises with every change to what the assignor reads.
    pub fn group_epoch(&self) -> i32 {
        self.group_epoch
    }

    /// The group epoch that the target was computed for. Kafka calls it the assignment epoch.
    pub fn target_epoch(&self) -> i32 {
        self.target_epoch
    }

    /// The name of the assignor that the group has chosen.
    pub fn assignor(&self) -> &str {
        &self.config.assignors[self.elect()].0
    }

    /// Why the assignor's last run gave no target: its error, its panic, or the rule that its
    /// result broke. The members keep the old target meanwhile, and the assignor is tried again
    /// once in each heartbeat interval, or assignment interval if that is longer.
    pub fn assignor_error(&self) -> Option<&Error> {
        self.failure.as_ref().map(|(error, _)| error)
    }

    /// The members, in no set order.
    pub fn members(&self) -> impl ExactSizeIterator<Item = MemberStatus<'_>> + Clone {
        self.roster.records().iter().map(MemberStatus)
    }

    /// The member with this id.
    pub fn member(&self, id: &str) -> Option<MemberStatus<'_>> {
        Some(MemberStatus(&self.roster[self.roster.find(id)?]))
    }

    /// Says whether an OffsetCommit with this member id and epoch may store a partition's offset.
    ///
    /// The member's own epoch passes. An older one passes if the member has had the partition ever
    /// since. A tool that sends a negative epoch passes while the group is empty.
    ///
    /// # Errors
    ///
    /// `GROUP_ID_NOT_FOUND`, `UNKNOWN_MEMBER_ID` or `STALE_MEMBER_EPOCH`.
    pub fn check_commit(
        &self,
        member_id: &str,
        epoch: i32,
        topic: TopicId,
        partition: i32,
    ) -> Result<(), Refusal> {
        if epoch < 0 && self.roster.records().is_empty() {
            return Ok(());
        }
        self.check_exists()?;
        let record = &self.roster[find_member(&self.roster, member_id)?];
        let gained = [&record.assigned, &record.revoking]
            .into_iter()
            .find_map(|grants| gained_at(grants, (topic, partition)));
        if gained.is_some_and(|gained| (gained..record.epoch).contains(&epoch)) {
            return Ok(());
        }
        check_exact(record, epoch)
    }

    /// Says whether a member may fetch offsets, which needs its exact epoch. An OffsetFetch that
    /// names no member is always allowed.
    ///
    /// # Errors
    ///
    /// `UNKNOWN_MEMBER_ID` or `STALE_MEMBER_EPOCH`.
    pub fn check_fetch(&self, member_id: &str, epoch: i32) -> Result<(), Refusal> {
        check_exact(&self.roster[find_member(&self.roster, member_id)?], epoch)
    }
}

fn check_exact(record: &Record, epoch: i32) -> Result<(), Refusal> {
    if epoch == record.epoch {
        return Ok(());
    }
    let message = format!("the member sent epoch {epoch} but is at {}", record.epoch);
    Err(Refusal::new(ErrorCode::STALE_MEMBER_EPOCH, message))
}
