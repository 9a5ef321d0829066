//! Advice that follows from the figures. Every sentence must be true of the group at hand, and
//! safe to follow.
//!
//! `comparison` runs the strategies, `evidence` holds the results, and `ranking` picks the one to
//! recommend. Each of the other files words the advice on one subject.

mod balance;
mod capacity;
mod clients;
mod comparison;
mod evidence;
mod inquiry;
mod membership;
mod migration;
mod piece;
mod ranking;
mod rows;
mod strategy;
mod switching;
mod trials;

pub use comparison::Comparison;
pub use inquiry::Inquiry;
pub use piece::{Advice, AdviceKind};
