//! Kafka partition assignment.

pub mod churn;
pub mod partitioner;
pub mod protocol;

mod model;
mod strategy;

pub use model::{
    Assignment, AssignmentBuilder, Claim, Diff, Error, Group, GroupProtocol, GroupState, Member,
    MemberDiff, MemberView, Partitions, Quality, RebalanceProtocol, Share, Topic, TopicView,
    limits, verify,
};
pub use strategy::{
    Assignor, Cooperative, CooperativeSticky, LastAssignment, Range, RoundRobin, Sticky,
    strategies, strategy,
};
