//! Counts a stream of keys by client and partition, without keeping the keys.

use anyhow::{Result, ensure};
use assignor::partitioner::Preset;
use serde::{Serialize, Serializer};

use super::{Question, disagree};

/// A counter takes 8 bytes, so this is 8 MB for each client.
const MOST_PARTITIONS: i32 = 1_000_000;

/// The counts so far. Its fields are the keys of the JSON output.
#[derive(Serialize)]
pub struct Load {
    /// Keys read; one that repeats counts each time, as it stands for another record.
    pub keys: u64,
    pub partitions: i32,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub grow_to: Option<i32>,
    /// Keys that not all clients put in the same place.
    pub disagreements: u64,
    #[serde(serialize_with = "by_name")]
    pub clients: Vec<ClientLoad>,
    /// Each client's place for the key at hand, kept to save an allocation for each key.
    #[serde(skip)]
    places: Vec<Option<i32>>,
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
}

fn by_name<S: Serializer>(clients: &[ClientLoad], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_map(clients.iter().map(|client| (client.preset.name(), client)))
}

impl Load {
    /// No keys yet.
    pub fn new(question: &Question) -> Result<Self> {
        let partitions = question.partitions;
        ensure!(
            partitions <= MOST_PARTITIONS,
            "--partitions {partitions} is past the limit of {MOST_PARTITIONS} for --keys"
        );
        let client = |&preset| ClientLoad {
            preset,
            load: vec![0; partitions as usize],
            random: 0,
            moved: question.grow_to.map(|_| 0),
        };
        Ok(Self {
            keys: 0,
            partitions,
            grow_to: question.grow_to,
            disagreements: 0,
            clients: question.clients.iter().map(client).collect(),
            places: Vec::new(),
        })
    }

    /// Counts one key.
    pub fn add(&mut self, key: &[u8]) -> Result<()> {
        self.places.clear();
        for client in &mut self.clients {
            let place = client
                .preset
                .partition_for_key(Some(key), self.partitions)?;
            match place {
                Some(partition) => client.load[partition as usize] += 1,
                None => client.random += 1,
            }
            if let (Some(grown), Some(moved)) = (self.grow_to, &mut client.moved) {
                *moved += u64::from(client.preset.partition_for_key(Some(key), grown)? != place);
            }
            self.places.push(place);
        }
        self.keys += 1;
        self.disagreements += u64::from(disagree(&self.places, self.partitions));
        Ok(())
    }
}
