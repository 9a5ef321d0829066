//! Reads INPUT, as the subcommands take it: files or a cluster, options, or both.
//!
//! Every source becomes a [`snapshot::Snapshot`] of each group, with its notes as values. `apart`
//! compares the snapshots of two times, `complete` applies the options, and only `args` prints.

mod amend;
pub mod apart;
mod args;
pub mod choice;
mod complete;
mod ids;
mod json;
pub mod note;
mod oddities;
mod paste;
mod size;
pub mod snapshot;
mod source;

pub use args::InputArgs;
pub use complete::Input;
pub use json::GroupList;
