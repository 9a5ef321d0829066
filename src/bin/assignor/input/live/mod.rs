//! Reads a running cluster. It only describes: it joins no group and commits nothing.
//!
//! `cluster` makes the requests, `sample` turns their answers into snapshots, and `config` reads
//! the file of `--command-config`.

mod cluster;
mod config;
mod fault;
mod jaas;
mod keystore;
mod read;
mod sample;

pub use read::read;
