//! Reading topics: their metadata, and the records of the partitions that this member holds.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
use assignor::history::{Commit, Look, Offsets};
use assignor::{GroupState, Partitions, Topic};
use bytes::Bytes;
use kafka_protocol::ResponseError;
use kafka_protocol::messages::fetch_request::{FetchPartition, FetchTopic};
use kafka_protocol::messages::list_offsets_request::{ListOffsetsPartition, ListOffsetsTopic};
use kafka_protocol::messages::metadata_request::MetadataRequestTopic;
use kafka_protocol::messages::offset_fetch_request::OffsetFetchRequestTopic;
use kafka_protocol::messages::{
    FetchRequest, GroupId, ListOffsetsRequest, MetadataRequest, OffsetFetchRequest,
};
use kafka_protocol::records::{Record, RecordBatchDecoder};

use crate::connection::{Connection, check, text};
use crate::log;
use crate::settings::Settings;
use crate::throttle::Throttle;

/// In ListOffsets, this timestamp asks for the end of the log.
const LATEST: i64 = -1;

pub struct Reader {
    connection: Connection,
    group: GroupId,
    /// The next offset to read, by topic and partition.
    positions: BTreeMap<(String, i32), i64>,
    throttle: Throttle,
    /// How many fetches it has made.
    fetches: usize,
}

impl Reader {
    pub fn connect(settings: &Settings) -> Result<Reader> {
        Ok(Reader {
            connection: Connection::open(&settings.broker, &settings.client_id)?,
            group: text(&settings.group).into(),
            positions: BTreeMap::new(),
            fetches: 0,
            throttle: Throttle::new(settings.max_records_per_second),
        })
    }

    /// The partition counts of those of these topics that exist.
    pub fn metadata<'a>(&mut self, names: impl Iterator<Item = &'a str>) -> Result<Vec<Topic>> {
        let wanted =
            names.map(|name| MetadataRequestTopic::default().with_name(Some(text(name).into())));
        let request = MetadataRequest::default()
            .with_topics(Some(wanted.collect()))
            .with_allow_auto_topic_creation(false);
        let mut topics = Vec::new();
        for topic in self.connection.call(9, &request)?.topics {
            if check(topic.error_code) != Err(ResponseError::UnknownTopicOrPartition) {
                check(topic.error_code)?;
                let name = topic.name.context("a topic without a name")?;
                let partitions = i32::try_from(topic.partitions.len())?;
                topics.push(Topic::new(name.as_str(), partitions));
            }
        }
        Ok(topics)
    }

    /// The end offset and the commit of every partition of the group, whoever holds it.
    pub fn look(&mut self, state: Arc<GroupState>) -> Result<Look> {
        let all = state.topics().flat_map(|topic| {
            (0..topic.partition_count()).map(move |partition| (topic.name(), partition))
        });
        let commits = self.commits(&all.collect())?;
        let wanted = state.topics().map(|topic| {
            let partitions = (0..topic.partition_count()).map(|partition| {
                ListOffsetsPartition::default()
                    .with_partition_index(partition)
                    .with_timestamp(LATEST)
            });
            ListOffsetsTopic::default()
                .with_name(text(topic.name()).into())
                .with_partitions(partitions.collect())
        });
        let request = ListOffsetsRequest::default()
            .with_replica_id((-1).into())
            .with_topics(wanted.collect());
        let response = self.connection.call(6, &request)?;
        let mut look = Look::new(state);
        for topic in response.topics {
            // A partition without a leader only misses one look.
            for end in topic.partitions.iter().filter(|end| end.error_code == 0) {
                let commit = commits[&(topic.name.to_string(), end.partition_index)];
                let offsets = Offsets {
                    end: end.offset.try_into().ok(),
                    commit: commit.try_into().map_or(Commit::Never, Commit::At),
                    ..Offsets::default()
                };
                look.set_offsets(&topic.name, end.partition_index, offsets)?;
            }
        }
        Ok(look)
    }

    /// Starts at each partition's committed offset, or else at 0.
    pub fn start(&mut self, partitions: &Partitions) -> Result<()> {
        for (key, commit) in self.commits(partitions)? {
            self.positions.insert(key, commit.max(0));
        }
        Ok(())
    }

    /// A partition that has no commit gets -1.
    fn commits(&mut self, partitions: &Partitions) -> Result<BTreeMap<(String, i32), i64>> {
        let wanted = partitions.iter().map(|(topic, partition)| {
            OffsetFetchRequestTopic::default()
                .with_name(text(topic).into())
                .with_partition_indexes(vec![partition])
        });
        let request = OffsetFetchRequest::default()
            .with_group_id(self.group.clone())
            .with_topics(Some(wanted.collect()));
        let response = self.connection.call(7, &request)?;
        check(response.error_code)?;
        let mut commits = BTreeMap::new();
        for topic in response.topics {
            for partition in topic.partitions {
                check(partition.error_code)?;
                let key = (topic.name.to_string(), partition.partition_index);
                commits.insert(key, partition.committed_offset);
            }
        }
        Ok(commits)
    }

    pub fn stop(&mut self, partitions: &Partitions) {
        let positions = &mut self.positions;
        positions.retain(|(topic, partition), _| !partitions.contains(topic, *partition));
    }

    /// Logs the records that arrive within `wait`, and returns the offsets to commit.
    pub fn read(&mut self, wait: Duration) -> Result<Vec<(String, i32, i64)>> {
        if self.positions.is_empty() || !self.throttle.refill() {
            std::thread::sleep(wait);
            return Ok(Vec::new());
        }
        let mut offsets = Vec::new();
        self.fetches += 1;
        for topic in self.connection.call(12, &self.fetch(wait)?)?.responses {
            for data in topic.partitions {
                check(data.error_code)?;
                let key = (topic.topic.to_string(), data.partition_index);
                let position = self.positions.get_mut(&key);
                let position = position.context("records of a partition not asked for")?;
                let records = data.records.unwrap_or_default();
                if let Some(last) = consume(&key, *position, records, &mut self.throttle)? {
                    *position = last.offset + 1;
                    offsets.push((key.0, key.1, *position));
                }
            }
        }
        Ok(offsets)
    }

    fn fetch(&self, wait: Duration) -> Result<FetchRequest> {
        let topics = self.positions.iter().map(|((topic, partition), &offset)| {
            let partition = FetchPartition::default()
                .with_partition(*partition)
                .with_fetch_offset(offset)
                .with_partition_max_bytes(1 << 20);
            FetchTopic::default()
                .with_topic(text(topic).into())
                .with_partitions(vec![partition])
        });
        // As in other clients, the partitions take turns to come first, so that none is starved.
        let mut topics = Vec::from_iter(topics);
        topics.rotate_left(self.fetches % self.positions.len());
        Ok(FetchRequest::default()
            .with_max_wait_ms(i32::try_from(wait.as_millis())?)
            .with_min_bytes(1)
            .with_topics(topics))
    }
}

/// Logs as many records from `position` on as the throttle allows, and returns the last.
fn consume(
    key: &(String, i32),
    position: i64,
    mut records: Bytes,
    throttle: &mut Throttle,
) -> Result<Option<Record>> {
    let mut last = None;
    while holds_a_batch(&records) {
        // A batch comes whole, so it may begin before the position.
        let batch = RecordBatchDecoder::decode(&mut records)?.records;
        for record in batch.into_iter().filter(|it| it.offset >= position) {
            if !throttle.take() {
                return Ok(last);
            }
            log::consumed(&key.0, key.1, record.offset);
            last = Some(record);
        }
    }
    Ok(last)
}

/// The broker cuts the last batch short at the size limit. A batch is an offset of 8 bytes, a
/// length of 4, and then that many more.
fn holds_a_batch(records: &[u8]) -> bool {
    let parts = records.get(8..).and_then(<[u8]>::split_first_chunk);
    parts.is_some_and(|(length, rest)| u32::from_be_bytes(*length) as usize <= rest.len())
}
