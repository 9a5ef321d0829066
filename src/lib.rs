//! Kafka partition assignment.

pub mod partitioner;
