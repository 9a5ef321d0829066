//! Counts a stream of keys by client and partition, without keeping the keys.

use std::path::Path;

use anyhow::{Result, ensure};
use assignor::partitioner::Preset;
use serde::{Serialize, Serializer};

use super::Question;
use super::hot_keys::{HotKey, HotKeys};
use super::keys::{Notation, for_each_key};
use crate::output;

/// A counter takes 8 bytes, so this is 8 MB for each client.
const MOST_PARTITIONS: i32 = 1_000_000;

/// The counts of a file of keys. Its fields are the keys of the JSON output.
#[derive(Serialize)]
pub struct Load {
    /// The keys that were read. One that repeats counts each time, as it stands for another record.
    pub keys: u64,
    pub partitions: i32,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub grow_to: Option<i32>,
    /// Keys that not all clients put in the same partition.
    pub disagreements: u64,
    #[serde(serialize_with = "by_name")]
    pub clients: Vec<ClientLoad>,
    pub hottest: Vec<HotKey>,
}

/// One client's counts.
#[derive(Serialize)]
pub struct ClientLoad {
    #[serde(skip)]
    pub preset: Preset,
    /// Keys on each partition.
    pub load: Vec<u64>,
    /// Keys that this client does not hash.
    pub random: u64,
    /// Keys whose partition differs once the topic has grown.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub moved: Option<u64>,
    /// Keys on each partition once the topic has grown. It is empty if that is not counted.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub grown_load: Vec<u64>,
}

fn by_name<S: Serializer>(clients: &[ClientLoad], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_map(clients.iter().map(|client| (client.preset.name(), client)))
}

impl Load {
    /// Counts the keys of a file, or of standard input for `-`.
    pub fn of_file(path: &Path, notation: Notation, question: &Question) -> Result<Self> {
        let mut load = Self::new(question)?;
        let mut hot_keys = HotKeys::default();
        for_each_key(path, notation, |key| {
            let now = question.place(key, question.partitions)?;
            let grown = question
                .grow_to
                .map(|count| question.place(key, count))
                .transpose()?;
            for (index, client) in load.clients.iter_mut().enumerate() {
                client.add(
                    now.of(index),
                    grown.as_ref().and_then(|grown| grown.of(index)),
                );
            }
            load.keys += 1;
            load.disagreements += u64::from(question.disagree(&now));
            hot_keys.add(key, notation, &now);
            Ok(())
        })?;
        load.hottest = hot_keys.hottest();
        Ok(load)
    }

    fn new(question: &Question) -> Result<Self> {
        let partitions = question.partitions;
        ensure!(
            partitions <= MOST_PARTITIONS,
            "--partitions {partitions} is past the limit of {MOST_PARTITIONS} for --keys"
        );
        let grown = question.grow_to.filter(|&grown| grown <= MOST_PARTITIONS);
        if grown != question.grow_to {
            output::note(format!(
                "the load after growing is counted only up to {MOST_PARTITIONS} partitions"
            ));
        }
        let client = |&preset| ClientLoad {
            preset,
            load: vec![0; partitions as usize],
            random: 0,
            moved: question.grow_to.map(|_| 0),
            grown_load: vec![0; grown.unwrap_or(0) as usize],
        };
        Ok(Self {
            keys: 0,
            partitions,
            grow_to: question.grow_to,
            disagreements: 0,
            clients: question.clients.iter().map(client).collect(),
            hottest: Vec::new(),
        })
    }
}

impl ClientLoad {
    /// Counts a key, given its partition now and once the topic has grown.
    fn add(&mut self, now: Option<i32>, grown: Option<i32>) {
        match now {
            Some(partition) => self.load[partition as usize] += 1,
            None => self.random += 1,
        }
        if let Some(moved) = &mut self.moved {
            *moved += u64::from(grown != now);
        }
        if let Some(keys) = grown.and_then(|partition| self.grown_load.get_mut(partition as usize))
        {
            *keys += 1;
        }
    }
}
