//! Why a simulation was refused or had to stop.

use super::Event;

/// The most work that a simulation takes on for one strategy: the estimated rebalances of all its
/// runs, times the group's size. The size is the partitions, plus 25 for each member, plus the
/// topics of each distinct subscription, plus what racks cost.
pub(super) const MAX_WORK: u64 = 1_000_000_000;

/// Why a simulation was refused or had to stop.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A text is not an event. The second field has the forms that would have been understood.
    #[error("{0:?} is not an event: expected {1}")]
    UnreadableEvent(String, &'static str),
    /// An event cannot happen to the group as it is by then.
    #[error("event {number} ({event}): {reason}")]
    #[non_exhaustive]
    ImpossibleEvent {
        /// Its place in the list, from 1.
        number: usize,
        /// The event.
        event: Event,
        /// What stands in its way.
        reason: String,
    },
    /// An option is out of range, or contradicts another.
    #[error("{0}")]
    InvalidOption(String),
    /// The simulation would go past the limit on work for one strategy: 1,000,000,000 for the
    /// estimated rebalances of all runs, times the group's size. The estimate may change between
    /// releases.
    #[error(
        "too large to simulate: the rebalances of all runs, times the group's size, go past the \
         limit of {}; try fewer events or runs, or a rollout that restarts more members at a time",
        MAX_WORK
    )]
    #[non_exhaustive]
    TooLarge,
    /// Two rows have this label. [`Row::with_label`](super::Row::with_label) sets another.
    #[error("two strategies are labelled {0:?}; give one of them another label")]
    RepeatedLabel(String),
    /// The group is not valid.
    #[error(transparent)]
    Group(#[from] crate::Error),
    /// The assignor returned an error, or a result that [`verify`](crate::verify) rejects.
    #[error("the strategy {strategy:?} failed: {cause}")]
    #[non_exhaustive]
    Assignor {
        /// The assignor's label.
        strategy: String,
        /// Its error, or what is wrong with its result.
        cause: crate::Error,
    },
    /// Each round of a cooperative assignor made members revoke, and so called for another.
    #[error(
        "the strategy {strategy:?} does not settle: it still takes partitions away after {rounds} \
         rounds in a row; a cooperative assignor must leave partitions with their owners"
    )]
    #[non_exhaustive]
    NeverSettles {
        /// The assignor's label.
        strategy: String,
        /// How many rounds were tried.
        rounds: u64,
    },
}

pub(super) fn invalid<T>(reason: impl Into<String>) -> Result<T, Error> {
    Err(Error::InvalidOption(reason.into()))
}
