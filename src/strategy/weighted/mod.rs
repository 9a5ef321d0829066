//! Weighted: balance by what partitions weigh and what members can handle.
//!
//! Finding the lowest peak is NP-hard, so this is a greedy placement and then a local search:
//!
//! 1. [`problem`] turns weights and capacities into small whole numbers.
//! 2. [`place`] gives each free partition, heaviest first, to the member that it suits best.
//! 3. [`search`] makes the moves and swaps that [`exchange`] finds, for as long as they pay.
//! 4. [`relief`] lowers the peak where that takes several moves at once.
//! 5. [`trim`] takes back the moves that were not needed after all.
//! 6. [`rule`] says which of those may touch what members own.
//!
//! In a live group each member gives its capacity in a [`report`], and a [`promise`] carries a
//! decision from one cooperative round to the next. `docs/weights.md` gives the rule, and how near
//! it comes to the optimum.

mod exchange;
mod loads;
mod place;
mod problem;
pub(super) mod promise;
mod relief;
pub(super) mod report;
mod rule;
mod search;
mod strategy;
mod trim;

pub use strategy::Weighted;
