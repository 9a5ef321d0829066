//! KIP-848, the consumer protocol in which the broker assigns: both of its sides.
//!
//! A [`Coordinator`] runs one group for a broker, and a [`Membership`] runs one member for a client.
//! They are state machines on typed messages, so the caller does the I/O and tells the time. A time
//! is a [`Duration`](std::time::Duration) since any fixed moment, and must never go back.
//!
//! ```
//! use std::time::Duration;
//! use assignor::reconcile::{Action, Config, Coordinator, Membership, TopicId, Topics};
//! use assignor::{Member, Sticky, Topic};
//!
//! let now = Duration::ZERO;
//! let topics = Topics::new([(TopicId::from_u128(1), Topic::new("orders", 3))])?;
//! let mut coordinator = Coordinator::new(Config::new("uniform", Sticky::new()), topics.clone());
//! let mut member = Membership::new(&Member::new("C0", ["orders"]));
//!
//! while let Some(action) = member.poll(now) {
//!     match action {
//!         Action::Send(request, heartbeat) => {
//!             let response = coordinator.heartbeat(now, &heartbeat);
//!             member.handle_response(now, request, response.map_err(Into::into));
//!         }
//!         Action::LookUp(id) => member.name_topic(id, topics.get(id).unwrap().name()),
//!         Action::Assign(partitions) => assert_eq!(partitions.to_string(), "orders[0-2]"),
//!         other => unreachable!("{other:?}"),
//!     }
//! }
//! assert_eq!(member.owned().len(), 3);
//! # Ok::<(), assignor::Error>(())
//! ```
//!
//! `docs/kip848.md` is the guide for client authors and broker authors.

mod coordinator;
mod ids;
mod member;
mod messages;
mod topics;

pub use coordinator::{
    Config, Coordinator, CoordinatorState, Expired, GroupStatus, MemberStatus, Timeout,
};
pub use ids::{PartitionIds, TopicId};
pub use member::{Action, Membership, RequestId, Revocation};
pub use messages::{ErrorCode, Heartbeat, Refusal, Response};
pub use topics::Topics;

#[cfg(doctest)]
#[doc = include_str!("../../docs/kip848.md")]
struct ManualExamples;
