//! Kafka's classic group protocol, in which one of the members assigns.

mod coordinator;
mod leader;
mod process;

pub(super) use coordinator::Classic;
