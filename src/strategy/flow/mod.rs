//! Network flows, which know nothing of members or partitions.

pub(super) mod components;
mod cost_scaling;
mod distances;
pub(super) mod max_flow;
pub(super) mod min_cost;
pub(super) mod network;
#[cfg(test)]
mod tests;
