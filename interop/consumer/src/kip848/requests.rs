//! Puts a KIP-848 member's requests on the wire. No decision is made here.

use std::time::Duration;

use anyhow::Result;
use assignor::reconcile::{ErrorCode, Heartbeat, PartitionIds, Response, TopicId};
use kafka_protocol::messages::consumer_group_heartbeat_request::TopicPartitions;
use kafka_protocol::messages::metadata_request::MetadataRequestTopic;
use kafka_protocol::messages::offset_commit_request::{
    OffsetCommitRequestPartition, OffsetCommitRequestTopic,
};
use kafka_protocol::messages::{
    ConsumerGroupHeartbeatRequest, GroupId, MetadataRequest, OffsetCommitRequest,
};
use uuid::Uuid;

use crate::connection::{Connection, text};
use crate::settings::Settings;

pub struct Requests {
    connection: Connection,
    group: GroupId,
}

impl Requests {
    pub fn connect(settings: &Settings) -> Result<Requests> {
        Ok(Requests {
            connection: Connection::open(&settings.broker, &settings.client_id)?,
            group: text(&settings.group).into(),
        })
    }

    /// The outer error is the connection's, and the inner one the coordinator's.
    pub fn heartbeat(&mut self, heartbeat: &Heartbeat) -> Result<Result<Response, ErrorCode>> {
        let timeout = heartbeat.rebalance_timeout;
        let timeout = timeout.map_or(Ok(-1), |timeout| timeout.as_millis().try_into())?;
        let topics = heartbeat.topics.as_deref();
        let topics = topics.map(|names| names.iter().map(|name| text(name).into()).collect());
        let request = ConsumerGroupHeartbeatRequest::default()
            .with_group_id(self.group.clone())
            .with_member_id(text(&heartbeat.member_id))
            .with_member_epoch(heartbeat.member_epoch)
            .with_instance_id(heartbeat.instance_id.as_deref().map(text))
            .with_rack_id(heartbeat.rack.as_deref().map(text))
            .with_rebalance_timeout_ms(timeout)
            .with_subscribed_topic_names(topics)
            .with_subscribed_topic_regex(heartbeat.regex.as_deref().map(text))
            .with_server_assignor(heartbeat.assignor.as_deref().map(text))
            .with_topic_partitions(heartbeat.owned.as_ref().map(to_wire));
        let response = self.connection.call(1, &request)?;
        if let Some(error) = ErrorCode::new(response.error_code) {
            return Ok(Err(error));
        }
        let assignment = response.assignment.map(|assignment| {
            let topics = assignment.topic_partitions.into_iter();
            let each = topics.flat_map(|topic| {
                let id = TopicId::from_u128(topic.topic_id.as_u128());
                topic.partitions.into_iter().map(move |number| (id, number))
            });
            each.collect()
        });
        let epoch = response.member_epoch;
        let interval = Duration::from_millis(response.heartbeat_interval_ms.try_into()?);
        Ok(Ok(Response::new(epoch, interval, assignment)))
    }

    /// The name of a topic, if the broker knows it yet.
    pub fn topic_name(&mut self, id: TopicId) -> Result<Option<String>> {
        let topic = MetadataRequestTopic::default()
            .with_topic_id(Uuid::from_u128(id.as_u128()))
            .with_name(None);
        let request = MetadataRequest::default().with_topics(Some(vec![topic]));
        let topics = self.connection.call(12, &request)?.topics;
        let found = topics.into_iter().find(|topic| topic.error_code == 0);
        Ok(found.and_then(|topic| Some(topic.name?.to_string())))
    }

    /// Commits offsets, and returns the first error that the coordinator gave one of them.
    pub fn commit(
        &mut self,
        member_id: &str,
        epoch: i32,
        offsets: &[(String, i32, i64)],
    ) -> Result<Option<ErrorCode>> {
        if offsets.is_empty() {
            return Ok(None);
        }
        let topics = offsets.iter().map(|(topic, partition, offset)| {
            let partition = OffsetCommitRequestPartition::default()
                .with_partition_index(*partition)
                .with_committed_offset(*offset);
            OffsetCommitRequestTopic::default()
                .with_name(text(topic).into())
                .with_partitions(vec![partition])
        });
        let request = OffsetCommitRequest::default()
            .with_group_id(self.group.clone())
            .with_member_id(text(member_id))
            .with_generation_id_or_member_epoch(epoch)
            .with_topics(topics.collect());
        // Version 9 is the first that a KIP-848 member may use.
        let response = self.connection.call(9, &request)?;
        let mut partitions = response.topics.iter().flat_map(|topic| &topic.partitions);
        Ok(partitions.find_map(|partition| ErrorCode::new(partition.error_code)))
    }
}

fn to_wire(partitions: &PartitionIds) -> Vec<TopicPartitions> {
    let topics = partitions.topics().map(|(id, numbers)| {
        TopicPartitions::default()
            .with_topic_id(Uuid::from_u128(id.as_u128()))
            .with_partitions(numbers.collect())
    });
    topics.collect()
}
