//! Kafka's consumer protocol: all that a client does between JoinGroup and SyncGroup.
//!
//! Bytes go in and bytes come out. The client sends the requests, and its consumer can then share
//! a group with Java, librdkafka and franz-go consumers, whichever of them leads.
//!
//! | Who | Needs |
//! |---|---|
//! | Every member | a [`Membership`], made from a list of [`Strategies`] |
//! | The leader | a [`Round`], which gives a [`Plan`] |
//! | A broker, proxy or tool | [`vote`], and the messages themselves: [`Subscription`] and [`MemberAssignment`] |
//!
//! A whole round, for a member that is alone and therefore leads:
//!
//! ```
//! use assignor::Topic;
//! use assignor::protocol::{JoinedMember, Membership, Round, Strategies};
//!
//! let mut member = Membership::new(Strategies::default(), ["orders"]);
//!
//! // Stop reading `join.revoke()`, then send `join.protocols()` in JoinGroup.
//! let join = member.join()?;
//! // The response names a strategy and a generation, and gives the leader the members.
//! let (strategy, metadata) = join.protocols().next().unwrap();
//! let (generation, members) = (1, [JoinedMember::new("C0", None, metadata)]);
//! member.joined(generation);
//!
//! // The leader fetches metadata for `round.topics()`, and sends the plan's bytes in SyncGroup.
//! let round = Round::new(member.strategies().get(strategy)?, generation, members)?;
//! let plan = round.assign([Topic::new("orders", 3)])?;
//! // The response gives each member its own bytes.
//! let (_, assignment) = plan.encoded_assignments().next().unwrap();
//!
//! let change = member.sync(strategy, generation, assignment)?;
//! assert_eq!(change.add().to_string(), "orders[0-2]");
//! assert!(change.revoke().is_empty() && !change.rejoin());
//! # Ok::<(), assignor::protocol::ProtocolError>(())
//! ```

mod dialect;
mod error;
mod membership;
mod messages;
mod plan;
mod round;
mod steering;
mod strategies;
mod topic_table;

pub use crate::wire::DecodeError;
pub use error::ProtocolError;
pub use membership::{Change, Join, Membership};
pub use messages::{MemberAssignment, Subscription, Version};
pub use plan::Plan;
pub use round::{JoinedMember, Round};
pub use steering::{BALANCER_ID, is_balancer};
pub use strategies::{Strategies, vote};

/// The `protocol_type` of a consumer's JoinGroup and SyncGroup requests.
pub const PROTOCOL_TYPE: &str = "consumer";

#[cfg(doctest)]
#[doc = include_str!("../../docs/client.md")]
struct ManualExamples;
