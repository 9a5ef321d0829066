//! The client's side: one member of a group.

mod action;
mod machine;
mod ownership;

pub use action::{Action, RequestId, Revocation};
pub use machine::Membership;
