//! The topics of a cluster, by name and by id.

use std::sync::Arc;

use foldhash::HashMap;

use super::ids::TopicId;
use crate::model::{Error, GroupBuilder, Topic};

/// The topics that exist, each with its id. Clones share one copy, so one value serves every group.
#[derive(Clone, Debug, Default)]
pub struct Topics(Arc<Tables>);

#[derive(Debug, Default)]
struct Tables {
    ids: HashMap<String, TopicId>,
    /// Each topic with its fingerprint.
    topics: HashMap<TopicId, (Topic, u64)>,
}

impl Topics {
    /// Checks and indexes topics. Their racks, weights and rates reach the assignor.
    ///
    /// # Errors
    ///
    /// A repeated name or id, or a topic that no [`Group`](crate::Group) could have.
    pub fn new(topics: impl IntoIterator<Item = (TopicId, Topic)>) -> Result<Self, Error> {
        let mut tables = Tables::default();
        for (id, topic) in topics {
            // The limits are on a group, so a cluster may pass them while no one topic does.
            GroupBuilder::new([&topic])?;
            if tables.ids.insert(topic.name().into(), id).is_some() {
                let topic = topic.name().into();
                return Err(Error::RepeatedTopic { topic });
            }
            let fingerprint = fingerprint(id, &topic);
            if tables.topics.insert(id, (topic, fingerprint)).is_some() {
                let topic = id.to_string();
                return Err(Error::RepeatedTopic { topic });
            }
        }
        Ok(Self(Arc::new(tables)))
    }

    /// The id of the topic with this name.
    pub fn id(&self, name: &str) -> Option<TopicId> {
        self.0.ids.get(name).copied()
    }

    /// The topic with this id.
    pub fn get(&self, id: TopicId) -> Option<&Topic> {
        self.0.topics.get(&id).map(|(topic, _)| topic)
    }

    pub(super) fn named(&self, name: &str) -> Option<&Topic> {
        self.get(self.id(name)?)
    }

    /// A number that changes when the topic is created, deleted, grown or moved to other racks.
    /// Sums of these are stored, so changing how they are made costs every group one rebalance.
    pub(super) fn fingerprint(&self, name: &str) -> u64 {
        let topic = self.id(name).and_then(|id| self.0.topics.get(&id));
        topic.map_or(0, |&(_, fingerprint)| fingerprint)
    }
}

const FNV_START: u64 = 0xcbf2_9ce4_8422_2325;

/// Continues a 64-bit FNV-1a hash, which is the same on every platform and in every release.
fn fnv(hash: u64, bytes: &[u8]) -> u64 {
    let step = |hash: u64, &byte: &u8| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3);
    bytes.iter().fold(hash, step)
}

fn fingerprint(id: TopicId, topic: &Topic) -> u64 {
    let mut hash = fnv(FNV_START, &id.as_u128().to_be_bytes());
    hash = fnv(hash, &topic.partition_count().to_be_bytes());
    hash = fnv(hash, topic.name().as_bytes());
    for partition in (0..topic.partition_count()).take_while(|_| topic.has_racks()) {
        for rack in topic.racks(partition) {
            hash = fnv(fnv(hash, &partition.to_be_bytes()), rack.as_bytes());
        }
    }
    // Hashing once more keeps two small changes from cancelling out in a sum.
    fnv(FNV_START, &hash.to_be_bytes())
}
