//! What is asked about every key, and the answer for one.

use assignor::partitioner::{PartitionerError, Preset};
use serde::{Serialize, Serializer};

pub struct Question {
    pub clients: Vec<Preset>,
    pub partitions: i32,
    pub grow_to: Option<i32>,
}

/// Each client's partition for one key, which is `None` where the client picks at random.
#[derive(Clone)]
pub struct Placement(Vec<(Preset, Option<i32>)>);

impl Question {
    /// Where the clients put `key` in a topic of `partitions`.
    pub fn place(&self, key: &[u8], partitions: i32) -> Result<Placement, PartitionerError> {
        let place =
            |&client: &Preset| Ok((client, client.partition_for_key(Some(key), partitions)?));
        self.clients
            .iter()
            .map(place)
            .collect::<Result<_, _>>()
            .map(Placement)
    }

    /// Whether the clients may put a key in different partitions. One that picks at random agrees
    /// with no other, unless there is only one partition to pick.
    pub fn disagree(&self, Placement(each): &Placement) -> bool {
        let differ = |pair: &[(_, Option<i32>)]| pair[0].1.is_none() || pair[0].1 != pair[1].1;
        self.partitions > 1 && each.windows(2).any(differ)
    }
}

impl Placement {
    /// The partition of the client at this index of the question.
    pub fn of(&self, client: usize) -> Option<i32> {
        self.0[client].1
    }
}

impl Serialize for Placement {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(
            self.0
                .iter()
                .map(|(client, partition)| (client.name(), partition)),
        )
    }
}
