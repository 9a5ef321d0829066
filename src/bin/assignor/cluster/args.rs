//! The options for reading a cluster. A build without the `live` feature has them too, so that it
//! can say how to get it.

use std::path::PathBuf;
use std::time::Duration;

#[derive(Debug, clap::Args)]
pub struct ClusterArgs {
    /// Read this cluster in place of a file; it joins no group and commits nothing. Needs the
    /// feature `live`
    #[arg(long, value_name = "HOST:PORT", group = "source")]
    pub bootstrap_server: Option<String>,

    /// A properties file with the cluster's TLS and SASL settings, as Kafka's tools take
    #[arg(
        long,
        value_name = "FILE",
        requires = "bootstrap_server",
        conflicts_with = "files"
    )]
    pub command_config: Option<PathBuf>,

    /// How long to wait for the cluster to answer each request
    #[arg(
        long,
        value_name = "TIME",
        default_value = "10s",
        requires = "bootstrap_server",
        conflicts_with = "files",
        value_parser = crate::numbers::wait
    )]
    pub timeout: Duration,
}
