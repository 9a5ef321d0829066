//! What a member remembers of its last round.

use crate::model::Partitions;
use crate::wire::sticky;

/// The last assignment that a member received: the input of [`Assignor::user_data`](super::Assignor::user_data).
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LastAssignment {
    partitions: Partitions,
    generation: i32,
    user_data: Option<Vec<u8>>,
}

impl LastAssignment {
    /// The partitions that the member was given in `generation`.
    pub fn new(partitions: Partitions, generation: i32) -> Self {
        Self {
            partitions,
            generation,
            user_data: None,
        }
    }

    /// Sets the bytes that the leader sent with them.
    #[must_use]
    pub fn with_user_data(mut self, user_data: impl Into<Vec<u8>>) -> Self {
        self.user_data = Some(user_data.into());
        self
    }

    /// The partitions that the member was given. It may have lost them since.
    pub fn partitions(&self) -> &Partitions {
        &self.partitions
    }

    /// The generation of that round.
    pub fn generation(&self) -> i32 {
        self.generation
    }

    /// The bytes that the leader sent with them.
    pub fn user_data(&self) -> Option<&[u8]> {
        self.user_data.as_deref()
    }

    /// The user data of Java's `sticky`: the partitions by topic, then the generation.
    /// It is `None` if the wire cannot carry them, which reads as a member without history.
    pub(crate) fn to_sticky_bytes(&self) -> Option<Vec<u8>> {
        let history = sticky::write_history(self.partitions.topics(), self.generation);
        Some(history.ok()?.finish())
    }
}
