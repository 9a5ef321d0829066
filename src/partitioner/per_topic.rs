//! What a rule remembers about each topic, shared between threads.

use std::collections::HashMap;
use std::hash::{BuildHasher, RandomState};
use std::sync::{Mutex, PoisonError};

use fastrand::Rng;

use super::fnv1a;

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
