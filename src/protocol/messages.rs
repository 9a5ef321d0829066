//! The two messages: what a member sends in JoinGroup, and what it receives in SyncGroup.

use super::dialect::Dialect;
use super::{DecodeError, ProtocolError};
use crate::model::sorted_set;
use crate::wire::{PartitionList, Problem, Reader, TopicList, UNKNOWN_GENERATION, Writer, text};
use crate::{Assignor, Claim, Partitions};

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

/// What a member sends for one strategy in JoinGroup: Kafka's `ConsumerProtocolSubscription`.
///
/// [`Membership`](super::Membership) and [`Round`](super::Round) write and read these for you.
/// This type is for brokers, proxies and tools.
///
/// Equal subscriptions give equal bytes, in whatever order their parts were supplied. That
/// matters, because a coordinator rebalances when a member's bytes differ from its last ones.
///
/// ```
/// use assignor::protocol::{Subscription, Version};
///
/// let subscription = Subscription::new(["refunds", "orders"]).with_rack("eu-1a");
/// let read = Subscription::decode(&subscription.encode(Version::V3)?)?;
/// assert_eq!(read.topics().collect::<Vec<_>>(), ["orders", "refunds"]);
/// assert_eq!(read.rack(), Some("eu-1a"));
/// # Ok::<(), assignor::protocol::ProtocolError>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Subscription {
    /// The topics are sorted, with no repeats.
    topics: Vec<String>,
    user_data: Option<Vec<u8>>,
    owned: Partitions,
    generation: i32,
    rack: Option<String>,
}

impl Subscription {
    /// A subscription to these topics, by a member that owns nothing.
    pub fn new(topics: impl IntoIterator<Item: AsRef<str>>) -> Self {
        Self {
            topics: sorted_set(topics),
            user_data: None,
            owned: Partitions::default(),
            generation: UNKNOWN_GENERATION,
            rack: None,
        }
    }

    /// Sets the strategy's user data. Empty user data is not the same as none.
    #[must_use]
    pub fn with_user_data(mut self, user_data: impl Into<Vec<u8>>) -> Self {
        self.user_data = Some(user_data.into());
        self
    }

    /// Sets the partitions that the member is still reading. Written from version 1.
    #[must_use]
    pub fn with_owned(mut self, owned: Partitions) -> Self {
        self.owned = owned;
        self
    }

    /// Sets the member's generation; a negative one means unknown. Written from version 2.
    #[must_use]
    pub fn with_generation(mut self, generation: i32) -> Self {
        self.generation = generation.max(UNKNOWN_GENERATION);
        self
    }

    /// Sets the member's rack; an empty one means none. Written from version 3.
    #[must_use]
    pub fn with_rack(mut self, rack: impl Into<String>) -> Self {
        self.rack = Some(rack.into()).filter(|rack| !rack.is_empty());
        self
    }

    /// The topics, sorted, each once.
    pub fn topics(&self) -> impl ExactSizeIterator<Item = &str> + Clone {
        self.topics.iter().map(String::as_str)
    }

    /// The strategy's user data.
    pub fn user_data(&self) -> Option<&[u8]> {
        self.user_data.as_deref()
    }

    /// The partitions that the member is still reading.
    pub fn owned(&self) -> &Partitions {
        &self.owned
    }

    /// The member's generation, or -1 if unknown.
    pub fn generation(&self) -> i32 {
        self.generation
    }

    /// The member's rack.
    pub fn rack(&self) -> Option<&str> {
        self.rack.as_deref()
    }

    /// What a leader that runs `strategy` takes this member to have owned, and when.
    ///
    /// That is [`owned`](Self::owned) and [`generation`](Self::generation), with two exceptions.
    /// Under `sticky`, and any other eager strategy that [wants its history](Assignor::wants_history),
    /// both come from the user data if it can be read. Under `cooperative-sticky` an unknown
    /// generation does.
    pub fn claim(&self, strategy: &dyn Assignor) -> Claim {
        let history = Dialect::of(strategy).history(self.user_data(), self.generation);
        let partitions = history.partitions.map(PartitionList::to_partitions);
        let partitions = partitions.unwrap_or_else(|| self.owned.clone());
        Claim::new(partitions, history.generation)
    }

    /// Reads a subscription of any version, from any client.
    ///
    /// Trailing bytes are ignored. Bytes labelled version 1 that end where version 0 does, as
    /// some old Go clients send, are read as version 0.
    ///
    /// # Errors
    ///
    /// If the bytes are cut off or malformed. No memory is allocated before they are checked.
    pub fn decode(bytes: &[u8]) -> Result<Self, DecodeError> {
        let raw = RawSubscription::read(bytes, TopicList::EMPTY)?;
        Ok(Self {
            topics: sorted_set(raw.topics.names().map(text)),
            user_data: raw.user_data.map(<[u8]>::to_vec),
            owned: raw.owned.to_partitions(),
            generation: raw.generation,
            rack: raw.rack.map(str::to_owned),
        })
    }

    /// Writes the fields that `version` has.
    ///
    /// # Errors
    ///
    /// [`ProtocolError::TooLong`] if a topic name or the rack exceeds 32,767 bytes, or the user data 2 GiB.
    pub fn encode(&self, version: Version) -> Result<Vec<u8>, ProtocolError> {
        let mut writer = Writer::default();
        version.write(&mut writer);
        writer.count("topic list", self.topics.len())?;
        for topic in &self.topics {
            writer.string("topic name", topic)?;
        }
        writer.user_data(self.user_data())?;
        if version >= Version::V1 {
            writer.partitions(self.owned.topics())?;
        }
        if version >= Version::V2 {
            writer.i32(self.generation);
        }
        if version >= Version::V3 {
            writer.nullable_string("rack", self.rack())?;
        }
        Ok(writer.finish())
    }
}

/// A checked subscription that borrows from its bytes.
#[derive(Clone, Copy, Debug)]
pub(super) struct RawSubscription<'a> {
    pub(super) version: Version,
    pub(super) topics: TopicList<'a>,
    pub(super) user_data: Option<&'a [u8]>,
    pub(super) owned: PartitionList<'a>,
    pub(super) generation: i32,
    pub(super) rack: Option<&'a str>,
}

impl<'a> RawSubscription<'a> {
    /// `likely_topics` is a guess at the topic list, which saves time if it is right.
    pub(super) fn read(bytes: &'a [u8], likely_topics: TopicList<'a>) -> Result<Self, DecodeError> {
        let mut reader = Reader::new(bytes);
        let mut raw = Self {
            version: Version::read(&mut reader)?,
            topics: TopicList::read(&mut reader, likely_topics)?,
            user_data: reader.nullable_bytes("user data")?,
            owned: PartitionList::EMPTY,
            generation: UNKNOWN_GENERATION,
            rack: None,
        };
        // sarama-cluster labels version 0 as version 1. Any other early end is a truncation.
        if raw.version == Version::V1 && reader.rest().is_empty() {
            return Ok(raw);
        }
        if raw.version >= Version::V1 {
            raw.owned = PartitionList::read(&mut reader, "list of owned partitions")?;
        }
        if raw.version >= Version::V2 {
            raw.generation = reader.i32("generation")?.max(UNKNOWN_GENERATION);
        }
        if raw.version >= Version::V3 {
            // librdkafka writes an empty rack for none.
            raw.rack = (reader.nullable_string("rack")?).filter(|rack| !rack.is_empty());
        }
        Ok(raw)
    }
}

/// What one member receives in SyncGroup: Kafka's `ConsumerProtocolAssignment`.
///
/// [`Round`](super::Round) and [`Membership`](super::Membership) write and read these for you.
/// This type is for brokers, proxies and tools, such as one that shows a DescribeGroups response.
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
