//! What can go wrong between JoinGroup and SyncGroup.

use crate::wire::{DecodeError, TooLong};

/// An error of the consumer protocol.
///
/// A wrapped error is in the field `cause`. The message includes its text, so
/// [`source`](std::error::Error::source) does not give it again.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ProtocolError {
    /// Bytes could not be read.
    #[error(transparent)]
    #[non_exhaustive]
    Decode {
        /// What is wrong with them.
        #[from]
        cause: DecodeError,
    },

    /// The leader could not read a member's subscription.
    #[error("cannot read the subscription of member {member:?}: {cause}")]
    #[non_exhaustive]
    UnreadableMember {
        /// The member's id.
        member: String,
        /// What is wrong with its bytes.
        cause: DecodeError,
    },

    /// A value is longer than its length prefix can say.
    #[error("cannot write the {field}: its length is {length}, and the protocol allows {limit}")]
    #[non_exhaustive]
    TooLong {
        /// The field, such as `topic name`.
        field: &'static str,
        /// Its length, in bytes or items.
        length: usize,
        /// The greatest length allowed.
        limit: usize,
    },

    /// A list of strategies is empty.
    #[error("the list of strategies is empty")]
    NoStrategies,

    /// Two strategies in one list have the same name on the wire.
    #[error("two of the strategies are both called {name:?} in JoinGroup; keep one")]
    #[non_exhaustive]
    RepeatedStrategy {
        /// The name that they share.
        name: String,
    },

    /// The group chose a strategy that this member did not offer.
    #[error("strategy {name:?} is not one that this member offers: {offered:?}")]
    #[non_exhaustive]
    NotOffered {
        /// The name asked for.
        name: String,
        /// The names that the member offers.
        offered: Vec<String>,
    },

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
        /// The first member that does not fit in.
        member: String,
        /// The names that it offers.
        offered: Vec<String>,
        /// The names that all the members before it offer.
        shared: Vec<String>,
    },

    /// A strategy returned an assignment that [`verify`](crate::verify) refuses.
    #[error("strategy {strategy:?} returned an invalid assignment: {cause}")]
    #[non_exhaustive]
    InvalidAssignment {
        /// The strategy's label.
        strategy: String,
        /// The rule that the assignment breaks.
        cause: crate::Error,
    },

    /// A strategy returned an error.
    #[error("strategy {strategy:?} failed: {cause}")]
    #[non_exhaustive]
    Assignor {
        /// The strategy's label.
        strategy: String,
        /// Its error.
        cause: crate::Error,
    },

    /// The members and topics make no valid [`Group`](crate::Group).
    #[error(transparent)]
    #[non_exhaustive]
    Group {
        /// What is wrong with them.
        cause: crate::Error,
    },

    /// A list names a strategy that is not built in.
    #[error(transparent)]
    #[non_exhaustive]
    UnknownStrategy {
        /// The error of [`strategy`](crate::strategy()), which lists the known names.
        cause: crate::Error,
    },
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
