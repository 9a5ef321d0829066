//! Groups of unmodified consumers under a known load, and `assignor balance` beside them.

mod balancer;
mod stage;
mod traffic;

pub use balancer::Balancer;
pub use stage::{Load, Protocol, Setup, Stage};
