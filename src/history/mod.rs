//! A group over time.
//!
//! A [`Look`] is one group at one time: its members, and the [`Offsets`] of each partition. A
//! [`History`] is a series of looks. The caller passes the times in, since the library reads no
//! clock.
//!
//! ```
//! use std::{sync::Arc, time::Duration};
//! use assignor::history::{Commit, History, Look, Offsets};
//! use assignor::{GroupState, Member, Topic};
//!
//! let group = Arc::new(GroupState::new([Topic::new("orders", 1)], [Member::new("C0", ["orders"])])?);
//! let look = |seconds, end, commit| {
//!     let offsets = Offsets { end: Some(end), commit: Commit::At(commit), ..Offsets::default() };
//!     Look::new(group.clone()).at(Duration::from_secs(seconds)).with_offsets("orders", [offsets])
//! };
//! let mut history = History::new(look(0, 1000, 990)?);
//! history.push(look(60, 7000, 6390)?)?;
//!
//! assert_eq!(history.latest().offsets("orders", 0).lag(), Some(610));
//! assert_eq!(history.state().topic("orders").unwrap().rate(0), Some(100.0));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod analysis;
mod look;
mod offsets;
mod series;
mod stored;
mod track;
mod trend;

pub use look::{Hidden, Look, Status};
pub use offsets::{Commit, Offsets, TopicOffsets};
pub use series::History;
pub use trend::Trend;

pub(crate) use {
    analysis::{Analysis, Flow, Reader, first_with_these_owners},
    track::Track,
    trend::span,
};

use std::time::Duration;

/// Why a look cannot be made, or cannot join a history.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum HistoryError {
    /// Offsets were given for a partition that the look's group does not have.
    #[error("there are offsets for partition {partition} of topic {topic:?}, which does not exist")]
    UnknownPartition {
        /// The topic's name.
        topic: String,
        /// The partition's number.
        partition: i32,
    },
    /// A look is older than the one before it.
    #[error("a look is {by:?} older than the one before it")]
    TimeWentBack {
        /// How much older it is.
        by: Duration,
    },
    /// One of several looks has no time.
    #[error("in a series of looks, each one needs a time")]
    NoTime,
}
