//! The producer's side: which partition a record goes to.
//!
//! A record's explicit partition comes first, then its key, then a rule for records without one.
//! [`Keyed`] puts each key where the client named by a [`Preset`] puts it. Its default is what
//! the Java client does.
//!
//! ```
//! use assignor::partitioner::{Keyed, Partitioner, Preset, Record, RoundRobin};
//!
//! let record = Record::new("orders", 7)?.with_key(b"order-1");
//! assert_eq!(Keyed::default().partition(&record)?, 4);
//! assert_eq!(Keyed::new(Preset::Librdkafka).partition(&record)?, 6);
//!
//! // Java's keys, and records without a key dealt in turn.
//! let partitioner = Keyed::new(Preset::Java).with_keyless(RoundRobin::new());
//! let record = Record::new("orders", 7)?.with_value(b"no key");
//! assert_eq!(partitioner.partition(&record)?, 0);
//! assert_eq!(partitioner.partition(&record)?, 1);
//! # Ok::<(), assignor::partitioner::PartitionerError>(())
//! ```
//!
//! # Records without a key
//!
//! | Rule | Moves to another partition |
//! |---|---|
//! | [`StickyBytes`] | after a batch's worth of bytes, favouring short queues (KIP-794) |
//! | [`StickyBatch`] | when the client finishes a batch (KIP-480) |
//! | [`RoundRobin`] | with every record, in turn |
//! | [`Random`] | with every record, at random |
//!
//! Each avoids unavailable partitions while any is available. Each is a [`Partitioner`] too,
//! and used alone it ignores keys, like Java with `partitioner.ignore.keys=true`.
//!
//! # Seeds
//!
//! Producers that share a seed pick the same partitions in the same order, and so load one
//! broker at a time. `new` therefore gives each random rule a seed of its own, taken from
//! [`RandomState`](std::hash::RandomState) as a `HashMap` takes its keys. Use `seeded` for tests
//! and simulations, and on targets where the standard library has no randomness. A seed repeats
//! its picks on every platform, but a later release may pick differently. Where a key goes never
//! depends on a seed or a release.

mod keyed;
mod keyless;
mod pick;
mod record;

use std::sync::Arc;

pub use keyed::{Keyed, Preset};
pub use keyless::{Random, RoundRobin, StickyBatch, StickyBytes};
pub use record::Record;

/// Decides which partition a record goes to.
///
/// A partitioner implements [`choose`](Self::choose), and a producer calls
/// [`partition`](Self::partition). One value serves all of a producer's topics and threads.
///
/// ```
/// use assignor::partitioner::{PartitionerError, Partitioner, Preset, Record};
///
/// /// Keeps a tenant's records together: of the key `acme/17`, only `acme` is hashed.
/// struct ByTenant;
///
/// impl Partitioner for ByTenant {
///     fn choose(&self, record: &Record<'_>) -> Result<i32, PartitionerError> {
///         let tenant = record.key().and_then(|key| key.split(|&byte| byte == b'/').next());
///         Preset::Java
///             .partition_for_key(tenant, record.partition_count())?
///             .ok_or_else(|| PartitionerError::custom("every record needs a key"))
///     }
/// }
///
/// let record = Record::new("orders", 7)?;
/// assert_eq!(
///     ByTenant.partition(&record.with_key(b"acme/17"))?,
///     ByTenant.partition(&record.with_key(b"acme/18"))?,
/// );
/// assert!(ByTenant.partition(&record).is_err());
/// # Ok::<(), PartitionerError>(())
/// ```
pub trait Partitioner: Send + Sync {
    /// The rule itself: picks a partition for a record that names none.
    ///
    /// # Errors
    ///
    /// This crate's rules never fail. Yours can refuse a record with [`PartitionerError::custom`].
    fn choose(&self, record: &Record<'_>) -> Result<i32, PartitionerError>;

    /// Reports that the batch for `partition` is finished, because it is full or has been sent,
    /// so that the next record there would start a new batch.
    ///
    /// Do not call it for a batch that has just received its first record: [`StickyBatch`] would
    /// leave that batch at once. The default does nothing.
    fn on_new_batch(&self, topic: &str, partition: i32) {
        let _ = (topic, partition);
    }

    /// The record's explicit partition if it has one, or else what [`choose`](Self::choose)
    /// picks. Call it once for each record, since it advances the rule. There is no need to
    /// override it.
    ///
    /// # Errors
    ///
    /// If the topic does not have that partition, or if `choose` fails.
    #[inline]
    fn partition(&self, record: &Record<'_>) -> Result<i32, PartitionerError> {
        let count = record.partition_count();
        match record.partition() {
            Some(partition) if record.has_partition(partition) => Ok(partition),
            Some(partition) => Err(PartitionerError::PartitionOutOfRange { partition, count }),
            None => match self.choose(record)? {
                partition if record.has_partition(partition) => Ok(partition),
                partition => Err(PartitionerError::ChoiceOutOfRange { partition, count }),
            },
        }
    }
}

macro_rules! forward_partitioner {
    ($($pointer:ty),+) => {$(
        impl<P: Partitioner + ?Sized> Partitioner for $pointer {
            fn choose(&self, record: &Record<'_>) -> Result<i32, PartitionerError> {
                (**self).choose(record)
            }

            fn on_new_batch(&self, topic: &str, partition: i32) {
                (**self).on_new_batch(topic, partition);
            }

            fn partition(&self, record: &Record<'_>) -> Result<i32, PartitionerError> {
                (**self).partition(record)
            }
        }
    )+};
}

forward_partitioner!(&P, Box<P>, Arc<P>);

impl std::fmt::Debug for dyn Partitioner + '_ {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Partitioner").finish_non_exhaustive()
    }
}

/// Why a record got no partition, or a name no [`Preset`].
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant's message explains its fields")]
pub enum PartitionerError {
    /// The partition count is zero or negative.
    #[error("a topic needs at least one partition, but the count is {count}")]
    #[non_exhaustive]
    NoPartitions { count: i32 },
    /// The record names a partition that its topic does not have.
    #[error("the record names partition {partition}, but its topic has {count}, numbered from 0")]
    #[non_exhaustive]
    PartitionOutOfRange { partition: i32, count: i32 },
    /// A custom partitioner chose a partition that the topic does not have.
    #[error(
        "the partitioner chose partition {partition}, but the topic has {count}, numbered from 0"
    )]
    #[non_exhaustive]
    ChoiceOutOfRange { partition: i32, count: i32 },
    /// No preset has this name.
    #[error("no partitioner is named {name:?}; the names are {known}")]
    #[non_exhaustive]
    UnknownPreset { name: String, known: String },
    /// A custom partitioner refused the record. Make one with [`PartitionerError::custom`].
    #[error(transparent)]
    #[non_exhaustive]
    Custom {
        cause: Box<dyn std::error::Error + Send + Sync>,
    },
}

impl PartitionerError {
    /// Wraps the error, or the message, with which a custom partitioner refuses a record.
    pub fn custom(error: impl Into<Box<dyn std::error::Error + Send + Sync>>) -> Self {
        let cause = error.into();
        Self::Custom { cause }
    }
}

#[cfg(doctest)]
#[doc = include_str!("../../docs/partitioners.md")]
struct ManualExamples;
