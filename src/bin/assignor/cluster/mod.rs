//! Reads a running cluster. It only describes: it joins no group and commits nothing.
//!
//! `config` reads the security settings, `groups` and `logs` make the requests, `look` turns their
//! answers into a look at each group, and `read` takes one look or many.

#[cfg(feature = "live")]
mod ages;
mod args;
#[cfg(feature = "live")]
mod config;
#[cfg(feature = "live")]
mod connection;
#[cfg(feature = "live")]
pub mod fault;
#[cfg(feature = "live")]
mod groups;
#[cfg(feature = "live")]
mod keystore;
#[cfg(feature = "live")]
mod login;
#[cfg(feature = "live")]
mod logs;
#[cfg(feature = "live")]
mod look;
#[cfg(feature = "live")]
mod read;
#[cfg(feature = "live")]
mod settings;

pub use args::ClusterArgs;
#[cfg(feature = "live")]
pub use {
    config::Config,
    connection::{Cluster, exchange},
    read::{read, watch},
};
