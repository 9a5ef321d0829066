//! Measures assignor beside Java and franz-go. docs/performance.md gives the method.

pub mod chart;
pub mod contender;
pub mod first_call;
mod ours;
mod peer;
pub mod quality;
pub mod race;
pub mod report;
pub mod scaling;
pub mod setup;
mod small_groups;
pub mod solver;
mod timing;

#[path = "../../../tests/strategies/optimum.rs"]
mod optimum;
#[path = "../../../benches/workloads/mod.rs"]
pub mod workloads;
