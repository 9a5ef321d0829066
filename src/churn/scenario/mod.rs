//! From the input group and its events to the timed actions of one run.

mod deployment;
mod initial;
mod plan;
mod roster;

pub(super) use initial::{InitialGroup, Slot};
pub(super) use plan::{Action, Scenario, Step, check_work};
pub(super) use roster::{ConsumerId, Roster, below, shuffle};
