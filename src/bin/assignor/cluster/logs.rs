//! The requests about topics: their leaders, and the offsets in their logs.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::time::{Duration, SystemTime};

use futures_util::future::join_all;
use krafka::__private::protocol::{self as wire, ApiKey};
use krafka::error::ErrorCode;

use super::connection::{Cluster, address};
use super::fault::{Answer, Fault};

/// ListOffsets takes these in place of a timestamp.
pub const LATEST: i64 = -1;
const EARLIEST: i64 = -2;

pub type Partition = (String, i32);
/// A partition, its leader, and the timestamp whose offset is wanted.
type Ask = (Partition, i32, i64);
pub type Listings = HashMap<Partition, Answer<Listed>>;

/// One answer of ListOffsets. The offset is `None` if no record is as new as was asked for.
#[derive(Clone, Copy)]
pub struct Listed {
    pub offset: Option<u64>,
    pub timestamp: i64,
    pub answered: Duration,
}

pub fn now() -> Duration {
    SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default()
}

/// What one look has learned of the cluster. All its groups share it.
pub struct Logs<'a> {
    pub cluster: &'a Cluster,
    /// Each running broker's address and rack, by its id.
    pub brokers: BTreeMap<i32, (String, Option<String>)>,
    /// Each topic's partitions, in order. One that does not exist has none.
    pub topics: RefCell<HashMap<String, Answer<Vec<wire::MetadataPartitionResponse>>>>,
    pub starts: RefCell<Listings>,
}

async fn metadata(cluster: &Cluster, topics: Vec<&str>) -> Answer<wire::MetadataResponse> {
    let mut request = wire::MetadataRequest::for_topics(topics);
    request.allow_auto_topic_creation = false;
    cluster.ask_any((ApiKey::Metadata, 4..=12), &request).await
}

impl<'a> Logs<'a> {
    pub async fn new(cluster: &'a Cluster) -> Answer<Self> {
        let brokers = metadata(cluster, Vec::new()).await?.brokers.into_iter();
        let brokers = brokers.map(|at| (at.node_id, (address(at.host, at.port), at.rack)));
        Ok(Self {
            cluster,
            brokers: brokers.collect(),
            topics: RefCell::default(),
            starts: RefCell::default(),
        })
    }

    /// Reads the partitions and log starts of the topics that are new, and says if there were any.
    pub async fn learn(&self, names: &BTreeSet<String>) -> Answer<bool> {
        let is_new = |name: &&str| !self.topics.borrow().contains_key(*name);
        let new = Vec::from_iter(names.iter().map(String::as_str).filter(is_new));
        if new.is_empty() {
            return Ok(false);
        }
        let unnamed = || Err(Fault::new("the broker passed it over"));
        let mut topics =
            HashMap::<_, _>::from_iter(new.iter().map(|&name| (name.to_owned(), unnamed())));
        let mut asks = Vec::new();
        for topic in metadata(self.cluster, new).await?.topics {
            let (name, mut partitions) = (topic.name.unwrap_or_default(), topic.partitions);
            partitions.sort_by_key(|partition| partition.partition_index);
            for at in &partitions {
                asks.push(((name.clone(), at.partition_index), at.leader_id, EARLIEST));
            }
            let partitions = match topic.error_code {
                ErrorCode::UnknownTopicOrPartition | ErrorCode::InvalidTopic => Ok(Vec::new()),
                code => Fault::check(code).map(|()| partitions),
            };
            topics.insert(name, partitions);
        }
        for (partition, start) in self.list_offsets(&asks, false).await {
            // Another batch may have been quicker, and have read its commits since.
            (self.starts.borrow_mut().entry(partition)).or_insert(start);
        }
        self.topics.borrow_mut().extend(topics);
        Ok(true)
    }

    /// Gives each partition of a topic with its leader.
    pub fn leaders(&self, topic: &str) -> Vec<(Partition, i32)> {
        let topics = self.topics.borrow();
        let partitions = topics.get(topic).into_iter().flatten().flatten();
        Vec::from_iter(partitions.map(|at| ((topic.into(), at.partition_index), at.leader_id)))
    }

    /// Asks each partition's leader for the offset at a timestamp. Every partition gets an entry.
    pub async fn list_offsets(&self, asks: &[Ask], is_committed: bool) -> Listings {
        let answers = self.brokers.iter().map(async |(id, (address, _))| {
            let asks = Vec::from_iter(asks.iter().filter(|(_, leader, _)| leader == id));
            (id, self.ask_leader(address, &asks, is_committed).await)
        });
        let answers = HashMap::<_, _>::from_iter(join_all(answers).await);
        let listed = asks.iter().map(|(partition, leader, _)| {
            let found = match answers.get(leader) {
                Some(Err(fault)) => Some(Err(fault.clone())),
                answer => answer.and_then(|all| all.as_ref().ok()?.get(partition).cloned()),
            };
            let found = found.unwrap_or_else(|| Err(Fault::new("it has no leader")));
            (partition.clone(), found)
        });
        listed.collect()
    }

    async fn ask_leader(
        &self,
        address: &str,
        asks: &[&Ask],
        is_committed: bool,
    ) -> Answer<Listings> {
        if asks.is_empty() {
            return Ok(Listings::new());
        }
        let partition =
            |&&((_, partition_index), _, timestamp): &&Ask| wire::ListOffsetsRequestPartition {
                partition_index,
                current_leader_epoch: -1,
                timestamp,
            };
        let topics = asks.chunk_by(|a, b| a.0.0 == b.0.0);
        let topics = topics.map(|asks| wire::ListOffsetsRequestTopic {
            name: asks[0].0.0.clone(),
            partitions: asks.iter().map(partition).collect(),
        });
        let request = wire::ListOffsetsRequest {
            replica_id: -1,
            isolation_level: is_committed.into(),
            topics: topics.collect(),
            timeout_ms: None,
        };
        let answer = (self.cluster).ask(address, (ApiKey::ListOffsets, 2..=9), &request);
        let wire::ListOffsetsResponse { topics, .. } = answer.await?;
        let (mut listings, answered) = (Listings::new(), now());
        for topic in topics {
            for at in topic.partitions {
                let found = Listed {
                    offset: at.offset.try_into().ok(),
                    timestamp: at.timestamp,
                    answered,
                };
                let found = Fault::check(at.error_code).map(|()| found);
                listings.insert((topic.name.clone(), at.partition_index), found);
            }
        }
        Ok(listings)
    }
}
