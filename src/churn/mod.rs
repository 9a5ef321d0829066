//! What joins, leaves, crashes and deploys cost a consumer group, under any [`Assignor`](crate::Assignor).
//!
//! A [`Simulation`] plays [`Event`]s against a model of Kafka's classic group protocol, on a
//! virtual clock. Each round runs the real assignor and the real rule by which members revoke. A
//! [`Row`] can ask for KIP-848 instead, which [`reconcile`](crate::reconcile)'s state machines
//! play. The same input and seed always give the same figures.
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

// A scenario turns the events into timed actions. The engine plays those against a protocol, which
// tells the ledger in `measure` who reads what. A simulation repeats that for each run, and a
// comparison for each row, which `ranking` and `trials` then judge.
mod classic;
mod clock;
mod comparison;
mod engine;
mod error;
mod event;
mod kip848;
mod measure;
mod options;
mod ranking;
mod row;
mod scenario;
mod simulation;
mod traffic;
mod trials;

pub use comparison::{Comparison, Condition, Inquiry};
pub use error::Error;
pub use event::Event;
pub use measure::{Backlog, Figures, Outcome, Timeline, Track};
pub use options::{Allowance, Kip848Timings, Options, Rollout, Shutdown};
pub use ranking::Verdict;
pub use row::Row;
pub use simulation::Simulation;
pub use traffic::Traffic;
pub use trials::{Advice, Setting};
