//! What can go wrong with a group or an assignment.

/// A group that cannot be built, a strategy that failed, or a result that breaks a rule.
///
/// Messages quote and escape names, so they are safe to print.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant's message explains its fields")]
pub enum Error {
    /// Two topics have one name.
    #[error("topic {topic:?} is given twice")]
    #[non_exhaustive]
    RepeatedTopic { topic: String },

    /// Two members have one id.
    #[error("member {member:?} is given twice")]
    #[non_exhaustive]
    RepeatedMember { member: String },

    /// Two members have one instance id.
    #[error("members {first:?} and {second:?} have the same instance id, {instance_id:?}")]
    #[non_exhaustive]
    RepeatedInstanceId {
        instance_id: String,
        first: String,
        second: String,
    },

    /// A topic's partition count is below zero.
    #[error("topic {topic:?} has a negative partition count, {partitions}")]
    #[non_exhaustive]
    NegativePartitionCount { topic: String, partitions: i32 },

    /// A topic has racks, but not one list of them for each partition.
    #[error("topic {topic:?} has {partitions} partitions, but racks for {rack_lists}")]
    #[non_exhaustive]
    RackCountMismatch {
        topic: String,
        partitions: i32,
        rack_lists: usize,
    },

    /// The input is past one of the [`limits`](crate::limits).
    #[error("{place} goes past the limit of {limit} {what}")]
    #[non_exhaustive]
    LimitExceeded {
        what: &'static str,
        limit: usize,
        place: String,
    },

    /// No built-in strategy has this name.
    #[error("unknown strategy {name:?}; the strategies are {known}")]
    #[non_exhaustive]
    UnknownStrategy { name: String, known: String },

    /// The group has no such member.
    #[error("the group has no member {member:?}")]
    #[non_exhaustive]
    UnknownMember { member: String },

    /// A [`numbered`](crate::numbered) group was given a number that stands for nothing in it.
    #[error("the group has no {what} with the number {number}")]
    #[non_exhaustive]
    UnknownNumber { what: &'static str, number: u32 },

    /// There is no such topic, or it has no such partition.
    #[error("member {member:?} is given partition {partition} of {topic:?}, which does not exist")]
    #[non_exhaustive]
    UnknownPartition {
        member: String,
        topic: String,
        partition: i32,
    },

    /// A lag is given for a partition that the group does not have.
    #[error("a lag is given for partition {partition} of {topic:?}, which does not exist")]
    #[non_exhaustive]
    LagOfUnknownPartition { topic: String, partition: i32 },

    /// A member of the group is not in the result, where even an idle one must be.
    #[error("member {member:?} is missing from the assignment")]
    #[non_exhaustive]
    MissingMember { member: String },

    /// A partition has two owners.
    #[error("partition {partition} of {topic:?} is given to both {first:?} and {second:?}")]
    #[non_exhaustive]
    AssignedTwice {
        topic: String,
        partition: i32,
        first: String,
        second: String,
    },

    /// A member is given a partition of a topic that it does not subscribe to.
    #[error(
        "member {member:?} is given partition {partition} of {topic:?} but does not subscribe to it"
    )]
    #[non_exhaustive]
    NotSubscribed {
        member: String,
        topic: String,
        partition: i32,
    },

    /// A partition that has a subscriber, and no reason to be withheld, has no owner.
    #[error("partition {partition} of {topic:?} is given to nobody")]
    #[non_exhaustive]
    Unassigned { topic: String, partition: i32 },

    /// A cooperative round grants a partition that another member has not given up yet.
    #[error(
        "partition {partition} of {topic:?} is given to {member:?} while {holder:?} still holds it"
    )]
    #[non_exhaustive]
    StillHeld {
        member: String,
        topic: String,
        partition: i32,
        holder: String,
    },

    /// A cooperative strategy takes partitions away in round after round.
    #[error("the strategy still withholds partitions after {rounds} rounds")]
    #[non_exhaustive]
    Unsettled { rounds: usize },

    /// The error of an assignor outside this crate. Make one with [`Error::custom`].
    #[error(transparent)]
    #[non_exhaustive]
    Custom {
        cause: Box<dyn std::error::Error + Send + Sync>,
    },

    /// A topic has a list of weights or of rates, but not one for each partition.
    #[error("topic {topic:?} has {partitions} partitions, but {length} {what}")]
    #[non_exhaustive]
    ListLengthMismatch {
        topic: String,
        partitions: i32,
        what: &'static str,
        length: usize,
    },

    /// A stored weight is negative, too large or not whole.
    #[error(
        "partition {partition} of {topic:?} has weight {weight}, \
         but a weight is a whole number from 0 to 2^64 - 1"
    )]
    #[non_exhaustive]
    InvalidWeight {
        topic: String,
        partition: i32,
        weight: f64,
    },

    /// A rate is negative, not a number, or past [`limits::RATE`](crate::limits::RATE).
    #[error(
        "partition {partition} of {topic:?} has rate {rate:?}, but a rate is a number from 0 to 1e15"
    )]
    #[non_exhaustive]
    InvalidRate {
        topic: String,
        partition: i32,
        rate: f64,
    },

    /// A capacity is zero, or a stored one is negative, too large or not whole.
    #[error(
        "member {member:?} has capacity {capacity}, \
         but a capacity is a whole number from 1 to 2^32 - 1"
    )]
    #[non_exhaustive]
    InvalidCapacity { member: String, capacity: f64 },

    /// A strategy was told to report a capacity of 0.
    #[error("a member's capacity must be 1 or more, and not 0")]
    ZeroCapacity,

    /// Text is not in the form in which [`Partitions`](crate::Partitions) are displayed.
    #[error("cannot read {part:?}: expected {expected}")]
    #[non_exhaustive]
    UnreadablePartitions {
        part: String,
        expected: &'static str,
    },

    /// A lag's growth or a leader's rack does not fit the group.
    #[error("the {what} of partition {partition} of {topic:?} {problem}")]
    #[non_exhaustive]
    InvalidObservation {
        what: &'static str,
        topic: String,
        partition: i32,
        problem: &'static str,
    },
}

impl Error {
    /// Wraps an assignor's own error, or a message.
    ///
    /// ```
    /// let error = assignor::Error::custom("no member sent a weight");
    /// assert_eq!(error.to_string(), "no member sent a weight");
    /// ```
    pub fn custom(error: impl Into<Box<dyn std::error::Error + Send + Sync>>) -> Self {
        let cause = error.into();
        Self::Custom { cause }
    }
}
