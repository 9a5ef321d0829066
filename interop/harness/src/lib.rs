//! Starts a real Kafka broker and real clients for tests, and always stops them.
//!
//! This is test support, so whatever goes wrong is a panic that names the cause.

mod broker;
mod programs;
mod wait;

pub use broker::Broker;
pub use programs::{go, interop_dir, java, java_with, output_of};
pub use wait::{PATIENCE, wait_for};

/// Whether `interop/run --all` asked for the whole matrix instead of CI's selection.
pub fn whole_matrix() -> bool {
    std::env::var_os("INTEROP_ALL").is_some()
}
