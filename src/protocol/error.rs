//! What can go wrong between JoinGroup and SyncGroup.

use crate::wire::{DecodeError, TooLong};

/// An error of the consumer protocol.
///
/// A wrapped error is in the field `cause`. The message includes its text, so
/// [`source`](std::error::Error::source) does not give it again.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant's message explains its fields")]
pub enum ProtocolError {
    /// Bytes could not be read.
    #[error(transparent)]
    #[non_exhaustive]
    Decode {
        #[from]
        cause: DecodeError,
    },

    /// The leader could not read a member's subscription.
    #[error("cannot read the subscription of member {member:?}: {cause}")]
    #[non_exhaustive]
    UnreadableMember { member: String, cause: DecodeError },

    /// A value is longer than its length prefix can say.
    #[error("cannot write the {field}: its length is {length}, and the protocol allows {limit}")]
    #[non_exhaustive]
    TooLong {
        field: &'static str,
        length: usize,
        limit: usize,
    },

    /// A list of strategies is empty.
    #[error("the list of strategies is empty")]
    NoStrategies,

    /// Two strategies in one list have the same name on the wire.
    #[error("two of the strategies are both called {name:?} in JoinGroup; keep one")]
    #[non_exhaustive]
    RepeatedStrategy { name: String },

    /// A strategy has a name that other members know, but does not do what they expect of it.
    #[error(
        "other members expect a strategy called {name:?} to {expected}; if this one wraps another, \
         forward `protocol` and `wants_history`, and otherwise give it a name of its own"
    )]
    #[non_exhaustive]
    MisleadingName {
        name: String,
        expected: &'static str,
    },

    /// [`sync`](super::Membership::sync) was called for a generation that was never
    /// [`joined`](super::Membership::joined).
    #[error(
        "the member is in generation {current}, not {generation}; \
         call `joined` after each JoinGroup response, before SyncGroup"
    )]
    #[non_exhaustive]
    NotJoined { generation: i32, current: i32 },

    /// The group chose a strategy that this member did not offer.
    #[error("strategy {name:?} is not one that this member offers: {offered:?}")]
    #[non_exhaustive]
    NotOffered { name: String, offered: Vec<String> },

    /// A vote had no members.
    #[error("a group without members cannot choose a strategy")]
    NoVoters,

    /// No strategy is offered by every member.
    #[error(
        "the members share no strategy: member {member:?} offers {offered:?}, \
         and the members before it share {shared:?}"
    )]
    #[non_exhaustive]
    NoCommonStrategy {
        member: String,
        offered: Vec<String>,
        shared: Vec<String>,
    },

    /// A strategy returned an assignment that [`verify`](crate::verify) refuses.
    #[error("strategy {strategy:?} returned an invalid assignment: {cause}")]
    #[non_exhaustive]
    InvalidAssignment {
        strategy: String,
        cause: crate::Error,
    },

    /// A strategy returned an error.
    #[error("strategy {strategy:?} failed: {cause}")]
    #[non_exhaustive]
    Assignor {
        strategy: String,
        cause: crate::Error,
    },

    /// The members and topics make no valid [`Group`](crate::Group).
    #[error(transparent)]
    #[non_exhaustive]
    Group { cause: crate::Error },

    /// A list names a strategy that is not built in.
    #[error(transparent)]
    #[non_exhaustive]
    UnknownStrategy { cause: crate::Error },
}

impl From<TooLong> for ProtocolError {
    fn from(error: TooLong) -> Self {
        Self::TooLong {
            field: error.field,
            length: error.length,
            limit: error.limit,
        }
    }
}
