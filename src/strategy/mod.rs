//! The [`Assignor`] trait and the built-in strategies.

mod assignor;
pub mod catalog;
mod cooperative;
mod copartitioned;
mod flow;
mod range;
pub(crate) mod round;
mod round_robin;
mod sticky;
mod weighted;

pub use assignor::{Assignor, LastAssignment};
pub use catalog::{strategies, strategy};
pub(crate) use cooperative::hand_over;
pub use cooperative::{Cooperative, CooperativeSticky};
pub use copartitioned::CoPartitioned;
pub use range::Range;
pub use round::Rebalance;
pub use round_robin::RoundRobin;
pub use sticky::Sticky;
pub use weighted::Weighted;
pub(crate) use weighted::report::informed;
