//! The balancer, in the loop with simulated groups, and `assignor balance`.

mod closed_loop;
#[cfg(feature = "cli")]
mod command;
mod contracts;
mod kinds;
#[cfg(feature = "cli")]
#[allow(dead_code, reason = "the command's own tests use the rest")]
#[path = "../command/run.rs"]
mod run;
mod world;
