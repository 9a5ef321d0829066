//! Decides which consumer in a Kafka group reads which partition.
//!
//! An [`Assignor`] takes a [`Group`] and the previous [`Assignment`], and returns a new one. The
//! built-in ones are [`Range`], [`RoundRobin`], the exactly optimal [`Sticky`] and
//! [`CooperativeSticky`], [`Weighted`], which balances by traffic and capacity, and
//! [`CoPartitioned`], which keeps joined topics together.
//!
//! ```
//! use assignor::{Assignment, Assignor, CooperativeSticky, Group, Member, Topic};
//!
//! let topics = [Topic::new("orders", 4), Topic::new("refunds", 2)];
//! let members = [Member::new("C0", ["orders", "refunds"]), Member::new("C1", ["orders"])];
//! let group = Group::new(topics, members)?;
//!
//! let rebalance = CooperativeSticky::new().rebalance(&group, &Assignment::default())?;
//! assert_eq!(rebalance.assignment().member("C0").unwrap().len(), 3);
//! assert_eq!(rebalance.assignment().owner("refunds", 1), Some("C0"));
//! # Ok::<(), assignor::Error>(())
//! ```
//!
//! | To | See |
//! |---|---|
//! | Look a strategy up by its name or Java class | [`catalog`] |
//! | Settle what members say they own | [`Assignment::from_claims`] |
//! | Balance a running group by its real work | [`balance`] |
//! | Check or measure a result | [`verify`], [`Diff`], [`Quality`] |
//! | Load a group from a file, change it and snapshot the outcome | [`GroupState`] |
//! | Link into a consumer client or a broker | [`protocol`] |
//! | Run a KIP-848 group, as its broker or as a member | [`reconcile`] |
//! | Test an assignor of your own | [`conformance`] |
//! | Describe a large group, and read its result, in numbers | [`numbered`] |
//! | Find out why a group falls behind | [`diagnosis`] |
//! | Compare strategies on joins, crashes and deploys | [`churn`] |
//! | Choose a record's partition in a producer | [`partitioner`] |
//!
//! The library does no I/O, starts no thread and reads no time for its decisions.
//!
//! # Features
//!
//! `churn`, `conformance`, `diagnosis`, `partitioner` and `reconcile` each build the module of that
//! name, and are on by default. A classic consumer client needs none of them. `cli` and `live` build
//! the `assignor` command, and add nothing to the library.

// The optional modules use helpers in the others, so only the whole crate shows what is unused.
#![cfg_attr(
    not(all(
        feature = "churn",
        feature = "conformance",
        feature = "diagnosis",
        feature = "partitioner"
    )),
    allow(dead_code, unused_imports)
)]

pub mod balance;
#[cfg(feature = "churn")]
pub mod churn;
#[cfg(feature = "conformance")]
pub mod conformance;
#[cfg(feature = "diagnosis")]
pub mod diagnosis;
pub mod history;
#[cfg(feature = "partitioner")]
pub mod partitioner;
pub mod protocol;
pub mod rack_weights;
#[cfg(feature = "reconcile")]
pub mod reconcile;

mod model;
mod state;
mod strategy;
mod wire;

pub use model::{
    Assignment, AssignmentBuilder, Claim, Diff, Error, Group, Member, MemberDiff, MemberView,
    Partitions, Quality, RebalanceProtocol, Share, Topic, TopicView, limits, numbered, verify,
};
pub use state::{GroupProtocol, GroupState};
pub use strategy::{
    Assignor, CoPartitioned, Cooperative, CooperativeSticky, LastAssignment, Range, Rebalance,
    RoundRobin, Sticky, Weighted, catalog, strategies, strategy,
};

#[cfg(doctest)]
#[doc = include_str!("../README.md")]
struct Readme;
