//! Reading and writing Kafka's primitive types, and the user data of the sticky strategies.

mod lists;
mod reader;
pub(crate) mod sticky;
mod writer;

pub(crate) use lists::{PartitionList, TopicList, text};
pub use reader::DecodeError;
pub(crate) use reader::{Problem, Reader};
pub(crate) use writer::{TooLong, Writer};

/// The generation of a member that has none, or does not say.
pub(crate) const UNKNOWN_GENERATION: i32 = -1;
