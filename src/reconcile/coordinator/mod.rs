//! The broker's side: the coordinator of one group.
//!
//! The *group epoch* counts changes to what the assignor reads. The *target* is the assignor's
//! last result, and the *target epoch* is the group epoch that it was computed for. Each heartbeat
//! takes its own member one step towards the target, and a *member epoch* is the target epoch that
//! the member has reached.

mod admission;
mod config;
mod machine;
mod record;
mod roster;
mod status;
mod stored;
mod subscriptions;
mod target;

pub use config::Config;
pub use machine::Coordinator;
pub use roster::{Expired, Timeout};
pub use status::{GroupStatus, MemberStatus};
pub use stored::CoordinatorState;
