//! Kafka partition assignment.
