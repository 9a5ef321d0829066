//! The keys that occur most often, found in bounded memory by the Misra-Gries algorithm.
//!
//! A fixed number of keys have a counter. A key that finds none free lowers them all by one, which
//! frees those of rare keys. Each such step cancels more than `COUNTERS` records, so a key that has
//! more than that share of all records still has its counter at the end.

use std::collections::HashMap;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use serde::Serialize;

use super::Placement;
use super::keys::Notation;

const COUNTERS: usize = 1000;
const SHOWN: usize = 5;

/// Keys are told apart by their hashes, so that long ones take no more memory than short ones.
#[derive(Default)]
pub struct HotKeys {
    counters: HashMap<u64, Counter>,
    /// How often all counters were lowered.
    steps: u64,
}

struct Counter {
    /// The key's records since it got the counter.
    records: u64,
    /// The steps before then, each of which may have cancelled one of its records.
    earlier_steps: u64,
    /// A key is written down when it comes a second time, which most never do.
    key: Option<(String, Placement)>,
}

/// A key that repeats. Its fields are the keys of the JSON output.
#[derive(Serialize)]
pub struct HotKey {
    pub key: String,
    /// The key has at least this many records, and no more than `records_at_most`.
    pub records: u64,
    pub records_at_most: u64,
    pub partitions: Placement,
}

impl HotKeys {
    /// Counts one record of `key`, which the clients put where `placement` says.
    pub fn add(&mut self, key: &[u8], notation: Notation, placement: &Placement) {
        let hash = BuildHasherDefault::<DefaultHasher>::new().hash_one(key);
        if let Some(counter) = self.counters.get_mut(&hash) {
            counter.records += 1;
            (counter.key).get_or_insert_with(|| (notation.abridged(key), placement.clone()));
        } else if self.counters.len() < COUNTERS {
            let counter = Counter {
                records: 1,
                earlier_steps: self.steps,
                key: None,
            };
            self.counters.insert(hash, counter);
        } else {
            self.steps += 1;
            (self.counters)
                .retain(|_, counter| counter.records + counter.earlier_steps > self.steps);
        }
    }

    /// The few keys with the most records, among those that surely outnumber every uncounted key.
    pub fn hottest(self) -> Vec<HotKey> {
        let sure = self
            .counters
            .into_iter()
            .filter(|(_, counter)| counter.records > self.steps);
        let mut keys = Vec::from_iter(sure.filter_map(|(hash, counter)| {
            let (key, partitions) = counter.key?;
            let (records, records_at_most) =
                (counter.records, counter.records + counter.earlier_steps);
            Some((
                HotKey {
                    key,
                    records,
                    records_at_most,
                    partitions,
                },
                hash,
            ))
        }));
        keys.sort_by(|(a, a_hash), (b, b_hash)| {
            (b.records, &a.key, a_hash).cmp(&(a.records, &b.key, b_hash))
        });
        keys.into_iter().take(SHOWN).map(|(key, _)| key).collect()
    }
}
