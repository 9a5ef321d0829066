//! The number that every subscription and assignment starts with.

use crate::wire::{DecodeError, Problem, Reader, Writer};

/// A version of the consumer protocol. Each adds a field to the end of a subscription; an
/// assignment is laid out alike in all of them.
///
/// The default is the latest, which every current client reads. Bytes of a version later than
/// that are read as the latest, and their tail is ignored.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Version {
    /// Topics and user data.
    V0,
    /// Adds the owned partitions, which cooperative rebalancing needs (Kafka 2.4).
    V1,
    /// Adds the generation (Kafka 3.4).
    V2,
    /// Adds the rack (Kafka 3.4).
    #[default]
    V3,
}

impl Version {
    /// The version that the bytes of a subscription or an assignment are read as. A proxy that
    /// edits a message encodes it in this version again.
    ///
    /// ```
    /// use assignor::protocol::{Subscription, Version};
    ///
    /// let bytes = Subscription::new(["orders"]).encode(Version::V1)?;
    /// assert_eq!(Subscription::decode(&bytes)?.encode(Version::of(&bytes)?)?, bytes);
    /// # Ok::<(), assignor::protocol::ProtocolError>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If the version is negative or cut off. An assignment of zero bytes has none.
    pub fn of(bytes: &[u8]) -> Result<Self, DecodeError> {
        Self::read(&mut Reader::new(bytes))
    }

    pub(super) fn read(reader: &mut Reader<'_>) -> Result<Self, DecodeError> {
        match reader.i16("version")? {
            0 => Ok(Self::V0),
            1 => Ok(Self::V1),
            2 => Ok(Self::V2),
            3.. => Ok(Self::V3),
            negative => Err(DecodeError::new(
                "version",
                0,
                Problem::Negative(negative.into()),
            )),
        }
    }

    /// Starts a message, after any that are written already.
    pub(super) fn write(self, writer: &mut Writer) {
        writer.i16(self as i16);
    }
}
