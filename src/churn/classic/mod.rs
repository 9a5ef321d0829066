//! Kafka's classic group protocol, in which one of the members assigns.

mod coordinator;
mod leader;

pub(super) use coordinator::Classic;
