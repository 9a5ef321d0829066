//! The options for steering a running group. A build without the `live` feature has them too.

pub const CLUSTER_HELP: &str = "Steer groups on this cluster until stopped: it joins them, and moves \
    their partitions. Needs the feature `live`";
pub const GROUP_HELP: &str =
    "A group to steer, which may be repeated; or the one to read from the files";

#[derive(Debug, clap::Args)]
pub struct SteerArgs {
    /// Join nothing, and print what it would do
    #[arg(long, requires = "bootstrap_server")]
    pub dry_run: bool,

    /// Once a classic group needs a move, take the lead by making its leader join again. That
    /// consumer repeats what it had not committed
    #[arg(long, requires = "bootstrap_server")]
    pub take_over: bool,

    /// Serve Prometheus metrics at /metrics, and a health check at /health
    #[arg(long, value_name = "HOST:PORT", requires = "bootstrap_server")]
    pub metrics: Option<String>,
}
