//! Starts a real Kafka broker and real clients for tests, and always stops them.
//!
//! This is test support, so whatever goes wrong is a panic that names the cause.

mod broker;
mod cluster;
mod group;
mod history;
mod member;
mod programs;
mod rounds;
mod tail;
mod wait;

pub use broker::Broker;
pub use cluster::{Cluster, ClusterBuilder};
pub use group::Group;
pub use history::{Action, Event, Owners, Partition, now, replay};
pub use member::{Client, Member};
pub use programs::{
    assignor_command, go, interop_dir, java, java_with, live_assignor_command,
    optimized_assignor_command, output_of,
};
pub use rounds::Round;
pub use wait::{PATIENCE, wait_for};

/// Whether `interop/run --all` asked for the whole matrix instead of CI's selection.
pub fn whole_matrix() -> bool {
    std::env::var_os("INTEROP_ALL").is_some()
}
