//! The client's side: one member of a group.

mod action;
mod holdings;
mod machine;

pub use action::{Action, RequestId, Revocation};
pub use machine::Membership;
