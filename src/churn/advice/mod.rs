//! Advice that follows from the figures, with the caveats that keep it honest.

mod capacity;
mod comparison;
mod evidence;
mod membership;
mod piece;
mod strategy;
mod words;

pub use comparison::Comparison;
pub use piece::{Advice, AdviceKind};
