//! The client's side: one member of a group, and what it asks of its client.

mod machine;
mod ownership;

pub use machine::Membership;

use super::{ErrorCode, Heartbeat, TopicId};
use crate::model::Partitions;

/// One thing for the client to do. Carry actions out in the order that they come.
#[derive(Debug)]
#[non_exhaustive]
#[must_use]
pub enum Action {
    /// Send this to the coordinator, and pass what comes of it to
    /// [`handle_response`](Membership::handle_response) with this id. If an earlier
    /// heartbeat has had no answer, it must not reach the coordinator after this one.
    Send(RequestId, Heartbeat),
    /// Find this topic's name in the cluster's metadata, and pass it to
    /// [`name_topic`](Membership::name_topic). Until then the topic's partitions wait, and
    /// this comes again after each response.
    LookUp(TopicId),
    /// Stop reading these partitions, commit their offsets, and hand the value to
    /// [`revoked`](Membership::revoked). Heartbeats go on meanwhile.
    Revoke(Revocation),
    /// Start reading these partitions, from their committed offsets.
    Assign(Partitions),
    /// Stop reading these partitions before the next call to `poll`, and commit nothing: other
    /// members may have them. They are all that the member had, with any that are being revoked.
    Lose(Partitions),
    /// The member is out of the group, as it was asked to be.
    Left,
    /// The member is out of the group, because of an error that a retry would not fix.
    Failed(ErrorCode),
}

/// Ties a response to its heartbeat, so that a late or repeated response is never taken for a new one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct RequestId(u64);

/// Partitions to give up. No other member gets them until this is handed back.
#[derive(Debug)]
#[must_use = "the partitions are released only when this is passed to `Membership::revoked`"]
pub struct Revocation {
    number: u64,
    partitions: Partitions,
}

impl Revocation {
    /// The partitions.
    pub fn partitions(&self) -> &Partitions {
        &self.partitions
    }
}
