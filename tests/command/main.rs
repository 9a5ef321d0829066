//! The stored form of a group, and the command's input, `show` and `assign`.

mod group_state;
mod history;

#[cfg(feature = "cli")]
mod bad_input;
#[cfg(feature = "cli")]
mod broker_assignors;
#[cfg(feature = "cli")]
mod edited_pastes;
#[cfg(feature = "cli")]
mod layouts;
#[cfg(feature = "cli")]
mod options;
#[cfg(feature = "cli")]
mod output;
#[cfg(feature = "cli")]
mod pastes;
#[cfg(feature = "cli")]
mod rates;
#[cfg(feature = "cli")]
mod run;
#[cfg(feature = "cli")]
mod series;
