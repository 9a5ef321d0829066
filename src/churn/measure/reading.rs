//! The state of one partition during a run.

use crate::churn::clock::Millis;
use crate::churn::scenario::ConsumerId;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Reading {
    /// A later event will create the partition.
    NotYet,
    By(ConsumerId),
    Paused {
        since: Millis,
        /// This consumer read it last.
        owner: Option<ConsumerId>,
    },
}
