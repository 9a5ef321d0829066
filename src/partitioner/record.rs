use std::fmt;

use super::PartitionerError;

/// What a [`Partitioner`](super::Partitioner) sees: a record about to be sent, and what the client
/// knows of its topic's partitions.
///
/// It borrows everything, and asks about partitions through closures, which a keyed record never
/// calls. So building one costs the same whatever the size of the topic. The closures are asked
/// only about partitions that exist, possibly while the partitioner holds its lock: they must not
/// call back into it. They are `Sync`, so that a producer can hold a record across an `await`.
///
/// ```
/// use assignor::partitioner::{Keyed, Partitioner, Record};
///
/// let leaders = [None, Some("broker-2"), None];
/// let has_leader = |partition: i32| leaders[partition as usize].is_some();
/// let record = Record::new("orders", 3)?
///     .with_value(b"no key")
///     .with_availability(&has_leader);
/// assert_eq!(Keyed::default().partition(&record)?, 1);
/// # Ok::<(), assignor::partitioner::PartitionerError>(())
/// ```
#[derive(Clone, Copy)]
#[must_use]
pub struct Record<'a> {
    topic: &'a str,
    partition_count: i32,
    partition: Option<i32>,
    key: Option<&'a [u8]>,
    value: Option<&'a [u8]>,
    size: Option<usize>,
    is_available: Option<&'a (dyn Fn(i32) -> bool + Sync)>,
    queue_length: Option<&'a (dyn Fn(i32) -> usize + Sync)>,
    has_open_batch: Option<&'a (dyn Fn(i32) -> bool + Sync)>,
}

impl<'a> Record<'a> {
    /// A record with no key and no value, for a topic whose partitions are all available.
    ///
    /// `partition_count` includes partitions that have no leader. If it did not, keys would move
    /// whenever a broker failed.
    ///
    /// # Errors
    ///
    /// If `partition_count` is not positive.
    #[inline]
    pub fn new(topic: &'a str, partition_count: i32) -> Result<Self, PartitionerError> {
        Ok(Self {
            topic,
            partition_count: positive(partition_count)?,
            partition: None,
            key: None,
            value: None,
            size: None,
            is_available: None,
            queue_length: None,
            has_open_batch: None,
        })
    }

    /// Names the partition, which then outranks the key and every rule.
    #[inline]
    pub fn with_partition(mut self, partition: i32) -> Self {
        self.partition = Some(partition);
        self
    }

    /// Sets the serialized key. An empty key is still a key.
    #[inline]
    pub fn with_key(self, key: &'a [u8]) -> Self {
        self.with_optional_key(Some(key))
    }

    /// Sets the serialized value.
    #[inline]
    pub fn with_value(mut self, value: &'a [u8]) -> Self {
        self.value = Some(value);
        self
    }

    /// Sets or clears the key.
    #[inline]
    pub fn with_optional_key(mut self, key: Option<&'a [u8]>) -> Self {
        self.key = key;
        self
    }

    /// Sets how many bytes the record adds to a batch, for a client that counts headers and
    /// framing, or whose hook is not shown the value.
    #[inline]
    pub fn with_size(mut self, bytes: usize) -> Self {
        self.size = Some(bytes);
        self
    }

    /// Tells which partitions can take records now: usually those with a known leader.
    #[inline]
    pub fn with_availability(mut self, is_available: &'a (dyn Fn(i32) -> bool + Sync)) -> Self {
        self.is_available = Some(is_available);
        self
    }

    /// Tells how many batches wait to be sent to each partition.
    #[inline]
    pub fn with_queue_lengths(mut self, queue_length: &'a (dyn Fn(i32) -> usize + Sync)) -> Self {
        self.queue_length = Some(queue_length);
        self
    }

    /// Tells which partitions have a batch that is started but neither full nor sent.
    #[inline]
    pub fn with_open_batches(mut self, has_open_batch: &'a (dyn Fn(i32) -> bool + Sync)) -> Self {
        self.has_open_batch = Some(has_open_batch);
        self
    }

    /// The topic's name.
    #[inline]
    pub fn topic(&self) -> &'a str {
        self.topic
    }

    /// How many partitions the topic has: at least one.
    #[inline]
    pub fn partition_count(&self) -> i32 {
        self.partition_count
    }

    /// The partition that the record names, if any.
    #[inline]
    pub fn partition(&self) -> Option<i32> {
        self.partition
    }

    /// The serialized key, if any.
    #[inline]
    pub fn key(&self) -> Option<&'a [u8]> {
        self.key
    }

    /// The serialized value, if any.
    #[inline]
    pub fn value(&self) -> Option<&'a [u8]> {
        self.value
    }

    /// The size that the client gave, or else the length of the key plus that of the value.
    pub fn size(&self) -> usize {
        let length = |bytes: Option<&[u8]>| bytes.map_or(0, <[u8]>::len);
        self.size
            .unwrap_or_else(|| length(self.key) + length(self.value))
    }

    /// Whether the partition exists and can take records now.
    pub fn is_available(&self, partition: i32) -> bool {
        self.has_partition(partition) && self.is_available.is_none_or(|ask| ask(partition))
    }

    /// The available partitions, in ascending order. There may be none.
    pub fn available(&self) -> impl Iterator<Item = i32> {
        (0..self.partition_count).filter(|&partition| self.is_available(partition))
    }

    /// How many batches wait for the partition, if it exists and the client knows.
    pub fn queue_length(&self, partition: i32) -> Option<usize> {
        let ask = self.queue_length?;
        self.has_partition(partition).then(|| ask(partition))
    }

    /// Whether the client says that the partition has a batch that is still filling.
    pub fn has_open_batch(&self, partition: i32) -> bool {
        self.has_partition(partition) && self.has_open_batch.is_some_and(|ask| ask(partition))
    }

    #[inline]
    pub(super) fn has_partition(&self, partition: i32) -> bool {
        (0..self.partition_count).contains(&partition)
    }
}

impl fmt::Debug for Record<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Record")
            .field("topic", &self.topic)
            .field("partition_count", &self.partition_count)
            .field("partition", &self.partition)
            .field("key", &self.key)
            .field("size", &self.size())
            .finish_non_exhaustive()
    }
}

/// Checks a partition count.
#[inline]
pub(super) fn positive(count: i32) -> Result<i32, PartitionerError> {
    if count > 0 {
        Ok(count)
    } else {
        Err(PartitionerError::NoPartitions { count })
    }
}
