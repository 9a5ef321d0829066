//! What a member claims to have owned, in the dialect of whichever client it runs.

use crate::wire::{PartitionList, UNKNOWN_GENERATION, sticky};
use crate::{Assignor, RebalanceProtocol};

/// Where a strategy's members put their history.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Dialect {
    /// It is in the user data, since an eager member owns nothing when it joins.
    Sticky,
    /// It is in the owned field, with the generation in the user data before version 2.
    CooperativeSticky,
    /// It is in the subscription's own fields. The user data is the strategy's business.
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
        let (partitions, generation) = match (self, generation) {
            (Self::Sticky, _) => match sticky::read_history(user_data) {
                Some((partitions, generation)) => (Some(partitions), generation),
                None => (None, Some(generation)),
            },
            (Self::CooperativeSticky, UNKNOWN_GENERATION) => {
                (None, sticky::read_generation(user_data))
            }
            _ => (None, Some(generation)),
        };
        History {
            partitions,
            generation: generation.unwrap_or(UNKNOWN_GENERATION),
        }
    }
}

/// What a member claims, and in which generation.
#[derive(Clone, Copy, Debug)]
pub(super) struct History<'a> {
    /// This is `None` if the claim is the subscription's owned field.
    pub(super) partitions: Option<PartitionList<'a>>,
    pub(super) generation: i32,
}
