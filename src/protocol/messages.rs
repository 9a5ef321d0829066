//! The SyncGroup bytes of a whole group.

use super::dialect::Dialect;
use super::{ProtocolError, Version};
use crate::Share;
use crate::wire::{Writer, sticky};

/// One assignment for each member, end to end in one buffer.
#[derive(Clone, Debug)]
pub(super) struct Messages {
    writer: Writer,
    /// Where each message starts, and then where the last one ends.
    starts: Vec<usize>,
}

impl Messages {
    pub(super) fn with_capacity(members: usize) -> Self {
        let mut starts = Vec::with_capacity(members + 1);
        starts.push(0);
        let writer = Writer::default();
        Self { writer, starts }
    }

    /// Adds the message of a member with this share, in the round of `generation`.
    pub(super) fn add(
        &mut self,
        version: Version,
        share: Share<'_>,
        dialect: Dialect,
        generation: i32,
    ) -> Result<(), ProtocolError> {
        version.write(&mut self.writer);
        self.writer.partitions(share.topics())?;
        match share.user_data() {
            None if dialect.returns_history_to(version) => {
                let history = sticky::write_history(share.topics(), generation)?;
                self.writer.user_data(Some(history.bytes()))?;
            }
            user_data => self.writer.user_data(user_data)?,
        }
        self.starts.push(self.writer.bytes().len());
        Ok(())
    }

    /// Adds a message with no partitions, in the version that every client reads.
    pub(super) fn add_empty(&mut self) -> Result<(), ProtocolError> {
        Version::V0.write(&mut self.writer);
        self.writer.count("list of partitions", 0)?;
        self.writer.user_data(None)?;
        self.starts.push(self.writer.bytes().len());
        Ok(())
    }

    pub(super) fn iter(&self) -> impl ExactSizeIterator<Item = &[u8]> + Clone {
        (self.starts.windows(2)).map(|bounds| &self.writer.bytes()[bounds[0]..bounds[1]])
    }
}
