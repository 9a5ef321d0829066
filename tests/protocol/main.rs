//! `assignor::protocol`, through its public API.

mod bytes;
mod conformance;
mod dialects;
mod history;
mod java;
mod leader;
mod member;
mod properties;
mod strategies;
mod support;
