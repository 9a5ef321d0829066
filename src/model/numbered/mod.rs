//! Groups that are described, and results that are read, in the caller's own numbers.
//!
//! A broker already holds its groups as arrays. Here it names each topic, member and set of racks
//! once, and from then on refers to it by number, so nothing is looked up by name for a partition
//! or for a member-topic pair. The result is the same as from [`Group::new`](crate::Group::new).
//!
//! Topics, sets of racks, subscriptions and members are each numbered from 0, in the order they
//! are added. Partitions are numbered end to end, in the order of their topics.
//!
//! ```
//! use assignor::numbered::{MemberSpec, NumberedGroup};
//! use assignor::{Assignor, Sticky};
//!
//! let mut builder = NumberedGroup::builder();
//! let (east, west) = (builder.rack_set(["east"]), builder.rack_set(["west"]));
//! let orders = builder.topic_with_racks("orders", [west, east]); // Partitions 0 and 1.
//! let refunds = builder.topic("refunds", 2); // Partitions 2 and 3.
//! let both = builder.subscription([orders, refunds]);
//! let first = builder.member(MemberSpec::new("C0", both).with_rack("east"));
//! let second = builder.member(MemberSpec::new("C1", both).with_rack("west"));
//! let numbered = builder.build()?;
//!
//! let previous = numbered.previous([(3, first)])?;
//! let result = Sticky::new().assign(numbered.group(), &previous)?;
//! assert_eq!(numbered.owners(&result)?, [second, first, second, first].map(Some));
//! # Ok::<(), assignor::Error>(())
//! ```

mod builder;
mod group;

pub use builder::{MemberSpec, NumberedGroupBuilder};
pub use group::NumberedGroup;
