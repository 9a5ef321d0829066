//! What a member claims to have owned, in the dialect of whichever client it runs.
//!
//! The user data of `sticky` is a list of partitions and then, optionally, a generation. It has
//! no version number, except from kafka-python 3. That of `cooperative-sticky` is a lone
//! generation from Java and sarama, the `sticky` layout from librdkafka and franz-go, and empty
//! from kafka-python.

use super::lists::PartitionList;
use super::reader::Reader;
use crate::{Assignor, RebalanceProtocol};

pub(super) const UNKNOWN_GENERATION: i32 = -1;

/// kafka-python 3 puts this before its sticky user data. Without it, these bytes would start a
/// list of 65,536 topics or more, so that reading is tried first and nearly always fails at once.
const PYTHON_PREFIX: [u8; 2] = [0, 1];

/// Where a strategy's members put their history.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Dialect {
    /// In the user data, since an eager member owns nothing when it joins.
    Sticky,
    /// In the owned field, with the generation in the user data before version 2.
    CooperativeSticky,
    /// In the subscription's own fields. The user data is the strategy's business.
    Plain,
}

impl Dialect {
    pub(super) fn of(strategy: &dyn Assignor) -> Self {
        match (strategy.name(), strategy.protocol()) {
            ("sticky", RebalanceProtocol::Eager) => Self::Sticky,
            ("cooperative-sticky", _) => Self::CooperativeSticky,
            _ => Self::Plain,
        }
    }

    /// Reads a member's history from the user data and the generation field of its subscription.
    ///
    /// A cooperative claim comes from the owned field alone. What the leader withholds is placed
    /// only when its holder revokes it and rejoins, and a member revokes only what it owns.
    pub(super) fn history(self, user_data: Option<&[u8]>, generation: i32) -> History<'_> {
        let user_data = user_data.unwrap_or_default();
        let from_user_data = match self {
            Self::Sticky => sticky_history(user_data),
            Self::CooperativeSticky if generation == UNKNOWN_GENERATION => {
                cooperative_generation(user_data).map(|found| History::new(None, found))
            }
            Self::CooperativeSticky | Self::Plain => None,
        };
        from_user_data.unwrap_or(History::new(None, generation))
    }
}

/// What a member claims, and in which generation.
#[derive(Clone, Copy, Debug)]
pub(super) struct History<'a> {
    /// `None` if the claim is the subscription's owned field.
    pub(super) partitions: Option<PartitionList<'a>>,
    pub(super) generation: i32,
}

impl<'a> History<'a> {
    fn new(partitions: Option<PartitionList<'a>>, generation: i32) -> Self {
        Self {
            partitions,
            generation: generation.max(UNKNOWN_GENERATION),
        }
    }
}

/// Bytes after the generation are ignored, as Java ignores them.
fn sticky_history(user_data: &[u8]) -> Option<History<'_>> {
    let (partitions, rest) = split_partitions(user_data)
        .or_else(|| split_partitions(user_data.strip_prefix(&PYTHON_PREFIX)?))?;
    let generation = (rest.first_chunk().copied()).map_or(UNKNOWN_GENERATION, i32::from_be_bytes);
    Some(History::new(Some(partitions), generation))
}

/// Only an exact fit counts: a wrong generation could outrank a partition's true owner.
fn cooperative_generation(user_data: &[u8]) -> Option<i32> {
    let exactly_a_number = |bytes: &[u8]| bytes.try_into().ok().map(i32::from_be_bytes);
    exactly_a_number(user_data).or_else(|| exactly_a_number(split_partitions(user_data)?.1))
}

fn split_partitions(user_data: &[u8]) -> Option<(PartitionList<'_>, &[u8])> {
    let mut reader = Reader::new(user_data);
    let partitions = PartitionList::read(&mut reader, "sticky history").ok()?;
    Some((partitions, reader.rest()))
}
