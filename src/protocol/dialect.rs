//! How a strategy's members tell the leader what they owned, in the dialect of whichever client
//! they run.

use super::Version;
use crate::wire::{PartitionList, TooLong, UNKNOWN_GENERATION, sticky};
use crate::{Assignor, LastAssignment, Partitions, RebalanceProtocol, catalog};

/// Where a strategy's members put their history.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Dialect {
    /// It is the whole user data, since an eager member owns nothing when it joins.
    Sticky,
    /// It is in the user data, in front of the strategy's own.
    Carried,
    /// It is in the owned field, with the generation in the user data before version 2.
    CooperativeSticky,
    /// It is in the subscription's own fields. The user data is the strategy's business.
    Plain,
}

/// What the leader learns from a member's user data and generation.
#[derive(Clone, Copy, Debug)]
pub(super) struct History<'a> {
    /// This is `None` if the claim is the subscription's owned field.
    pub(super) partitions: Option<PartitionList<'a>>,
    pub(super) generation: i32,
    /// The user data that the strategy is to see.
    pub(super) user_data: Option<&'a [u8]>,
}

impl Dialect {
    /// Two names are other clients' too, and so fix the bytes.
    pub(super) fn of(strategy: &dyn Assignor) -> Self {
        let eager = strategy.protocol() == RebalanceProtocol::Eager;
        let known = catalog::on_the_wire(strategy.name());
        match (known, eager && strategy.wants_history()) {
            (Some(entry), true) if entry == catalog::STICKY => Self::Sticky,
            (Some(entry), false) if entry == catalog::COOPERATIVE_STICKY => Self::CooperativeSticky,
            (_, true) => Self::Carried,
            (_, false) => Self::Plain,
        }
    }

    /// The user data that a member sends, given the strategy's `own` and the last assignment.
    pub(super) fn user_data(
        self,
        own: Option<Vec<u8>>,
        last: Option<&LastAssignment>,
    ) -> Result<Option<Vec<u8>>, TooLong> {
        let nothing = LastAssignment::new(Partitions::new(), UNKNOWN_GENERATION);
        Ok(match self {
            Self::Sticky => own.or_else(|| last?.to_sticky_bytes()),
            Self::Carried => {
                let last = last.unwrap_or(&nothing);
                let mut writer =
                    sticky::write_history(last.partitions().topics(), last.generation())?;
                writer.user_data(own.as_deref())?;
                Some(writer.finish())
            }
            Self::CooperativeSticky | Self::Plain => own,
        })
    }

    /// Reads a member's history from the user data and the generation field of its subscription.
    ///
    /// A cooperative claim comes from the owned field alone. What the leader withholds is assigned
    /// only when its holder revokes it and rejoins, and a member revokes only what it owns.
    pub(super) fn history(self, user_data: Option<&[u8]>, generation: i32) -> History<'_> {
        let bytes = user_data.unwrap_or_default();
        let read = match self {
            Self::Sticky => sticky::read_history(bytes).map(|(partitions, generation)| {
                (
                    Some(partitions),
                    generation.unwrap_or(UNKNOWN_GENERATION),
                    user_data,
                )
            }),
            Self::Carried => sticky::read_carried(bytes)
                .map(|(partitions, generation, own)| (Some(partitions), generation, own)),
            Self::CooperativeSticky if generation == UNKNOWN_GENERATION => {
                sticky::read_generation(bytes).map(|generation| (None, generation, user_data))
            }
            Self::CooperativeSticky | Self::Plain => None,
        };
        let (partitions, generation, user_data) = read.unwrap_or((None, generation, user_data));
        History {
            partitions,
            generation,
            user_data,
        }
    }

    /// Whether a member that subscribed in `version` must find its history in its assignment.
    ///
    /// A sarama member keeps none, and sends back whatever its assignment carried. It never writes
    /// version 3. Nobody else is sent the history, because user data in any assignment stops a
    /// broker from moving the group to KIP-848.
    pub(super) fn returns_history_to(self, version: Version) -> bool {
        self == Self::Sticky && version < Version::V3
    }
}
