//! Reads a running cluster. It only describes: it joins no group and commits nothing.
//!
//! `connection` makes the requests, `sample` turns their answers into snapshots, and `config` reads
//! the file of `--command-config`.

mod args;
#[cfg(feature = "live")]
mod config;
#[cfg(feature = "live")]
mod connection;
#[cfg(feature = "live")]
mod fault;
#[cfg(feature = "live")]
mod keystore;
#[cfg(feature = "live")]
mod login;
#[cfg(feature = "live")]
mod read;
#[cfg(feature = "live")]
mod sample;
#[cfg(feature = "live")]
mod settings;

pub use args::ClusterArgs;
#[cfg(feature = "live")]
pub use read::read;
