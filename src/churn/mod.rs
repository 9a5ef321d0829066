//! What joins, leaves, crashes and deploys cost a consumer group, under any [`Assignor`](crate::Assignor).
//!
//! A [`Simulation`] plays [`Event`]s against a model of Kafka's classic group protocol, on a
//! virtual clock. Each round runs the real assignor and the real rule by which members revoke. The
//! same input and seed always give the same figures.
//!
//! ```
//! use assignor::churn::{Event, Options, Simulation};
//! use assignor::{CooperativeSticky, GroupState, Member, Range, Topic};
//!
//! let members = ["C0", "C1", "C2"].map(|id| Member::new(id, ["orders"]));
//! let group = GroupState::new([Topic::new("orders", 7)], members)?;
//! let events = [Event::Leave(Some("C0".into()))];
//! let simulation = Simulation::new(&group, events, Options::default())?;
//!
//! let range = simulation.run(&Range::new())?;
//! assert_eq!((range.total().moved(), range.total().revoked()), (4, 4));
//! let cooperative = simulation.run(&CooperativeSticky::new())?;
//! assert_eq!((cooperative.total().moved(), cooperative.total().revoked()), (3, 0));
//!
//! let comparison = simulation.compare(&assignor::strategies())?;
//! assert_eq!(comparison.recommended(), Some("cooperative-sticky"));
//! # Ok::<(), assignor::churn::Error>(())
//! ```

// A `stage` is the input, a `script` is one run's timed actions by its `cast`, the `coordinator`
// plays it with the `leader`, and the `ledger` counts what that does to each partition.
mod advice;
mod backlog;
mod cast;
mod clock;
mod coordinator;
mod error;
mod event;
mod figures;
mod leader;
mod ledger;
mod options;
mod rollout;
mod script;
mod simulation;
mod stage;
mod timeline;
mod uuid;

pub use advice::{Advice, AdviceKind, Comparison};
pub use backlog::Backlog;
pub use error::Error;
pub use event::Event;
pub use figures::{Figures, Outcome};
pub use options::{Allowance, Options, Rollout, Shutdown, Traffic};
pub use simulation::Simulation;
pub use timeline::{Timeline, Track};

/// The most work that a simulation takes on for one strategy: the estimated rebalances of all its
/// runs, times the group's size. The size is the partitions, plus 25 for each member, plus the
/// topics of each distinct subscription.
const MAX_WORK: u64 = 1_000_000_000;
