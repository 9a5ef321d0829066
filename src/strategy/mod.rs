//! The [`Assignor`] trait and the built-in strategies.

mod assignor;
mod by_name;
mod cooperative;
mod copartitioned;
mod flow;
mod last_assignment;
mod range;
pub(crate) mod round;
mod round_robin;
mod sticky;
mod weighted;

pub use assignor::Assignor;
pub(crate) use by_name::java_class;
pub use by_name::{all_strategies, strategies, strategy};
pub use cooperative::{Cooperative, CooperativeSticky};
pub use copartitioned::CoPartitioned;
pub use last_assignment::LastAssignment;
pub use range::Range;
pub use round_robin::RoundRobin;
pub use sticky::Sticky;
pub use weighted::{Meter, Weighted};
