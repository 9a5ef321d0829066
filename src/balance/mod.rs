//! Balances a running group by real work, which it learns from offsets.
//!
//! Records a second are a poor measure of work, since records differ in cost and members in speed.
//! Offsets say more. A member that was never idle did exactly as much work as it can, and any
//! other did at most that. Each new assignment adds such equations.
//!
//! The group's leader feeds a [`Balancer`] [looks](crate::history::Look), rejoins when a
//! [`Decision`] says so, and runs its rounds with the same balancer.
//! `examples/weighted_group.rs` plays a whole group.

mod balancer;
mod decision;
mod estimate;
mod evidence;
mod policy;
mod reading;
mod sampler;
mod shape;
mod stretch;
mod workload;

pub use balancer::Balancer;
pub use decision::{Decision, Reason};

/// Why a [`Balancer`] cannot use a look.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum BalanceError {
    /// The look has no time, or is older than the one before it.
    #[error(transparent)]
    Look(#[from] crate::history::HistoryError),
    /// The look's members and topics make no valid group, or the strategy failed on them.
    #[error(transparent)]
    Group(#[from] crate::Error),
}
