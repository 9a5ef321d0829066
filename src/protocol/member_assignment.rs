//! The bytes that a member receives in SyncGroup.

use super::{DecodeError, ProtocolError, Version};
use crate::Partitions;
use crate::wire::{PartitionList, Reader, Writer};

/// What one member receives in SyncGroup: Kafka's `ConsumerProtocolAssignment`.
///
/// [`Round`](super::Round) and [`Membership`](super::Membership) write and read these for you.
/// This type is for brokers, proxies and tools, such as one that shows a DescribeGroups response.
///
/// ```
/// use assignor::protocol::{MemberAssignment, Version};
///
/// let assignment = MemberAssignment::new([("orders", 2), ("orders", 0)].into_iter().collect());
/// let read = MemberAssignment::decode(&assignment.encode(Version::V3)?)?;
/// assert!(read.partitions().contains("orders", 2));
/// # Ok::<(), assignor::protocol::ProtocolError>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct MemberAssignment {
    partitions: Partitions,
    user_data: Option<Vec<u8>>,
}

impl MemberAssignment {
    /// An assignment of these partitions, with no user data.
    pub fn new(partitions: Partitions) -> Self {
        Self {
            partitions,
            user_data: None,
        }
    }

    /// Sets the strategy's user data. Empty user data is not the same as none.
    #[must_use]
    pub fn with_user_data(mut self, user_data: impl Into<Vec<u8>>) -> Self {
        self.user_data = Some(user_data.into());
        self
    }

    /// The member's partitions.
    pub fn partitions(&self) -> &Partitions {
        &self.partitions
    }

    /// The strategy's user data.
    pub fn user_data(&self) -> Option<&[u8]> {
        self.user_data.as_deref()
    }

    /// Reads an assignment of any version, from any client. Trailing bytes are ignored.
    ///
    /// Zero bytes mean no partitions: a broker sends that to a member that the leader left out.
    ///
    /// # Errors
    ///
    /// If the bytes are cut off or malformed. No memory is allocated before they are checked.
    pub fn decode(bytes: &[u8]) -> Result<Self, DecodeError> {
        if bytes.is_empty() {
            return Ok(Self::default());
        }
        let mut reader = Reader::new(bytes);
        Version::read(&mut reader)?;
        let partitions = PartitionList::read(&mut reader, "list of assigned partitions")?;
        let user_data = reader.nullable_bytes("user data")?;
        Ok(Self {
            partitions: partitions.to_partitions(),
            user_data: user_data.map(<[u8]>::to_vec),
        })
    }

    /// Writes the assignment, sorted by topic and number.
    ///
    /// # Errors
    ///
    /// [`ProtocolError::TooLong`] if a topic name exceeds 32,767 bytes, or the user data 2 GiB.
    pub fn encode(&self, version: Version) -> Result<Vec<u8>, ProtocolError> {
        let mut writer = Writer::default();
        version.write(&mut writer);
        writer.partitions(self.partitions.topics())?;
        writer.user_data(self.user_data())?;
        Ok(writer.finish())
    }
}
