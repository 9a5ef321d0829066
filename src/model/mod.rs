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
mod input;
mod layout;
pub mod limits;
mod lists;
mod partitions;
mod quality;
mod serial;
mod slot_set;
mod state;
mod state_serial;
mod text;
mod verify;
mod views;
mod writer;

pub use assignment::{Assignment, Share, ShareIter};
pub use assignment_builder::AssignmentBuilder;
pub use claims::Claim;
pub use diff::{Diff, MemberDiff};
pub use error::Error;
pub use group::Group;
pub use input::{Member, Topic};
pub use partitions::{Partitions, PartitionsIter};
pub use quality::Quality;
pub use state::{GroupProtocol, GroupState};
pub use verify::{RebalanceProtocol, verify};
pub use views::{MemberView, TopicView};

pub(crate) use claims::ClaimResolver;
pub(crate) use group_builder::{GroupBuilder, MemberEntry, java_order};
pub(crate) use holdings::Holdings;
pub(crate) use input::sorted_set;
pub(crate) use layout::Layout;
pub(crate) use lists::{Lists, ListsFiller, difference};
pub(crate) use slot_set::SlotSet;
pub(crate) use writer::{TooLong, Writer};

/// A set that numbers its items in the order they came, so that no result depends on a hash.
pub(crate) type Numbered<T> = indexmap::IndexSet<T, foldhash::fast::RandomState>;

/// Names and their dense numbers.
pub(crate) type Names = Numbered<Box<str>>;

/// Stands for "no member", "no rack" and the like in arrays of dense numbers.
pub(crate) const NONE: u32 = u32::MAX;

/// The number of `key` in `set`. It is copied in only if it is new.
pub(crate) fn intern<T>(set: &mut Numbered<Box<T>>, key: &T) -> u32
where
    T: std::hash::Hash + Eq + ?Sized,
    for<'a> Box<T>: From<&'a T>,
{
    let known = set.get_index_of(key);
    known.unwrap_or_else(|| set.insert_full(key.into()).0) as u32
}
