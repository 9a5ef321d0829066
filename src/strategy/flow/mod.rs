//! Network flows, which know nothing of members or partitions.

pub(super) mod components;
mod distances;
pub(super) mod max_flow;
pub(super) mod min_cost;
pub(super) mod network;
mod push_relabel;
#[cfg(test)]
mod tests;
