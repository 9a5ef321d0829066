//! What is wrong with a consumer group, and what would mend it.
//!
//! A [`Diagnosis`] is drawn from a [`GroupState`](crate::GroupState), and says as much as that
//! shows. Rates and the growth of lag come from two looks at a group, some time apart.
//!
//! ```
//! use assignor::GroupState;
//! use assignor::diagnosis::{Diagnosis, FindingKind, Options};
//!
//! let group: GroupState = serde_json::from_str(r#"{
//!     "topics": {"orders": {"partitions": 4, "rates": [60, 60, 5, 5]}},
//!     "members": {"C0": {"owned": {"orders": [0, 1]}}, "C1": {"owned": {"orders": [2, 3]}}}
//! }"#)?;
//! let diagnosis = Diagnosis::of(&group, &Options::new().with_capacity(80.0)?)?;
//! assert!(diagnosis.has(FindingKind::FallingBehind) && diagnosis.has(FindingKind::UnevenLoad));
//! assert_eq!(diagnosis.members_needed(), Some(2));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

// `case` gathers the figures of a group. `lag`, `load`, `ownership` and `racks` each look for
// findings in them, `remedy` says what would help, and `report` puts those in order.
mod case;
mod finding;
mod lag;
mod load;
mod options;
mod ownership;
mod racks;
mod reading;
mod remedy;
mod report;

pub(crate) mod end_offsets;
pub(crate) mod joins;
pub(crate) mod sizing;

pub use finding::{Finding, FindingKind};
pub use options::{Error, Options};
pub use racks::{CrossRack, RackReads};
pub use reading::{Reading, Trend};
pub use report::Diagnosis;
