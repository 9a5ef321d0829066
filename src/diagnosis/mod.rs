//! Whether a consumer group is failing, why, and what would fix it.
//!
//! A [`Diagnosis`] is drawn from a [`History`](crate::history::History), or from a
//! [`GroupState`](crate::GroupState) with rates, and says as much as that shows. Its findings and
//! remedies are values: the `assignor` command turns them into sentences.
//!
//! ```
//! use assignor::diagnosis::{Diagnosis, FindingKind, Options, Remedy};
//! use assignor::{GroupState, catalog};
//!
//! let group: GroupState = serde_json::from_str(r#"{
//!     "topics": {"orders": {"partitions": 4, "rates": [60, 60, 5, 5]}},
//!     "members": {"C0": {"owned": {"orders": [0, 1]}}, "C1": {"owned": {"orders": [2, 3]}}}
//! }"#)?;
//! let diagnosis = Diagnosis::of(&group, &Options::new().with_capacity(80.0)?)?;
//! assert_eq!(diagnosis.cause(), Some(FindingKind::UnevenLoad));
//! assert!(matches!(
//!     diagnosis.remedies()[0],
//!     Remedy::ChangeStrategy { strategy, .. } if strategy == catalog::ROUND_ROBIN_JAVA
//! ));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

// `case` holds what all the others start from. `faults` finds what no number of members would fix,
// `capacity` says why the members of each `pool` fall behind and `sizing` what would be enough.
// `notes` and `racks` find what does no harm yet. `report` puts it all in order.
mod capacity;
mod case;
mod faults;
mod finding;
mod notes;
mod options;
mod pool;
mod racks;
mod remedy;
mod report;
mod sizing;

pub use crate::history::Trend;
pub use finding::{Figures, Finding, FindingKind};
pub use options::{DiagnosisError, Options};
pub use racks::{CrossRack, RackReads};
pub use remedy::Remedy;
pub use report::{Diagnosis, Health, Reading};
