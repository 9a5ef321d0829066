//! Random picks among a topic's available partitions, and what a rule remembers between them.
//!
//! The client's answers can change between two questions, as when another thread refreshes its
//! metadata, so no pick relies on getting the same answer twice.

use std::collections::HashMap;
use std::hash::{BuildHasher, RandomState};
use std::sync::{Mutex, PoisonError};

use fastrand::Rng;

use super::Record;
use super::keyed::fnv1a;

/// Blind draws to try before looking at every partition. With a third of the partitions down, all
/// of them miss once in 6,561 picks.
const BLIND_DRAWS: usize = 8;

/// Any partition, available or not.
pub(super) fn any(record: &Record<'_>, rng: &mut Rng) -> i32 {
    rng.i32(0..record.partition_count())
}

/// An available partition, each as likely as the next, or any partition if none is available.
pub(super) fn uniform(record: &Record<'_>, rng: &mut Rng) -> i32 {
    uniform_where(record, rng, |partition| record.is_available(partition))
        .unwrap_or_else(|| any(record, rng))
}

/// One of the partitions that pass a test, each as likely as the next.
pub(super) fn uniform_where(
    record: &Record<'_>,
    rng: &mut Rng,
    is_eligible: impl Fn(i32) -> bool,
) -> Option<i32> {
    (0..BLIND_DRAWS)
        .map(|_| any(record, rng))
        .find(|&partition| is_eligible(partition))
        .or_else(|| {
            let eligible = (0..record.partition_count()).filter(|&other| is_eligible(other));
            weighted(eligible.map(|partition| (partition, 1)), rng)
        })
}

/// An available partition, weighted as in KIP-794: one more than the longest queue, less its own.
/// Uniform if the client does not know its queues.
pub(super) fn by_queue_length(record: &Record<'_>, rng: &mut Rng) -> i32 {
    if record.queue_length(0).is_none() {
        return uniform(record, rng);
    }
    // Lengths are capped so that the weights of 2^31 partitions still add up within 64 bits.
    let queue = |partition| {
        let length = record.queue_length(partition).unwrap_or(0);
        u64::from(u32::try_from(length).unwrap_or(u32::MAX))
    };
    let longest = record.available().map(queue).max().unwrap_or(0);
    let weights = record
        .available()
        .map(|partition| (partition, longest.saturating_sub(queue(partition)) + 1));
    weighted(weights, rng).unwrap_or_else(|| any(record, rng))
}

/// One pass with no table: each candidate replaces the pick so far with a chance equal to its
/// share of the weight so far. Weights are positive.
fn weighted(candidates: impl Iterator<Item = (i32, u64)>, rng: &mut Rng) -> Option<i32> {
    let mut total = 0;
    let mut picked = None;
    for (partition, weight) in candidates {
        total += weight;
        if rng.u64(0..total) < weight {
            picked = Some(partition);
        }
    }
    picked
}

/// Whether a sticky rule may stay on a partition: it is available, or it exists and no other is.
pub(super) fn can_stay(record: &Record<'_>, partition: i32) -> bool {
    record.is_available(partition)
        || (record.has_partition(partition) && record.available().next().is_none())
}

/// A seed that differs for each call and each process.
pub(super) fn fresh_seed() -> u64 {
    RandomState::new().hash_one(0_u8)
}

/// A state and a random generator for each topic. With a generator of its own, a topic's picks do
/// not depend on what is sent to other topics.
#[derive(Debug)]
pub(super) struct PerTopic<State> {
    seed: u64,
    topics: Mutex<HashMap<Box<str>, (State, Rng), foldhash::fast::FixedState>>,
}

impl<State: Default> PerTopic<State> {
    pub(super) fn new(seed: u64) -> Self {
        Self {
            seed,
            topics: Mutex::default(),
        }
    }

    /// Runs `update` under the lock. Only the first call for a topic allocates.
    pub(super) fn with<T>(&self, topic: &str, update: impl FnOnce(&mut State, &mut Rng) -> T) -> T {
        // A client's closure may have panicked under the lock. Rules write their state only after
        // their last question to the client, so it is still whole.
        let mut topics = self.topics.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((state, rng)) = topics.get_mut(topic) {
            return update(state, rng);
        }
        // The seed is mixed first, so that neighbouring seeds and names give unrelated picks.
        let seed = Rng::with_seed(self.seed).u64(..) ^ u64::from(fnv1a(topic.as_bytes()));
        let (state, rng) = topics
            .entry(topic.into())
            .or_insert((State::default(), Rng::with_seed(seed)));
        update(state, rng)
    }
}
