//! KIP-848's coordinator and member.

mod coordinator;
mod faults;
mod kafka;
mod member;
mod refusals;
mod stored;
mod support;
