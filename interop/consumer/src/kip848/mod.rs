//! The same consumer under `group.protocol=consumer`. Read `member.rs` first.

mod member;
mod requests;

pub use member::run;
