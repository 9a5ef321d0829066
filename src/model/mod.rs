//! Groups, assignments, and what can be said about a pair of them.
//!
//! Names become dense integers once, when a [`Group`] is built. Members and topics are numbered
//! in name order, and the partitions of all topics are numbered end to end: that number is a
//! partition's *slot*. An [`Assignment`] is one sorted list of slots for each member.

mod assignment;
mod assignment_builder;
mod claims;
mod diff;
mod error;
mod group;
mod group_builder;
mod holdings;
mod layout;
pub mod limits;
mod lists;
mod member;
pub mod numbered;
mod partitions;
mod quality;
mod serial;
mod slot_set;
mod sorted_names;
mod text;
mod topic;
mod traffic;
mod verify;
mod views;
mod weights;

pub use assignment::{Assignment, Share};
pub use assignment_builder::AssignmentBuilder;
pub use claims::Claim;
pub use diff::{Diff, MemberDiff};
pub use error::Error;
pub use group::Group;
pub use member::Member;
pub use partitions::Partitions;
pub use quality::Quality;
pub use topic::Topic;
pub use verify::{GroupProtocol, RebalanceProtocol, verify};
pub use views::{MemberView, TopicView};

pub(crate) use claims::ClaimResolver;
pub(crate) use group_builder::{GroupBuilder, MemberEntry, java_order};
pub(crate) use holdings::Holdings;
pub(crate) use layout::{Layout, NONE, Names, Numbered, intern, sorted_set};
pub(crate) use lists::{Lists, ListsFiller, difference};
pub(crate) use serial::unique_map;
pub(crate) use slot_set::SlotSet;
pub(crate) use sorted_names::SortedNames;
pub(crate) use traffic::{Float, PerPartition};
pub(crate) use weights::Weights;
