//! The requests that carry a member's id. No decision is made here.

use anyhow::Result;
use assignor::protocol::PROTOCOL_TYPE;
use bytes::Bytes;
use kafka_protocol::ResponseError;
use kafka_protocol::messages::join_group_request::JoinGroupRequestProtocol;
use kafka_protocol::messages::leave_group_request::MemberIdentity;
use kafka_protocol::messages::offset_commit_request::{
    OffsetCommitRequestPartition, OffsetCommitRequestTopic,
};
use kafka_protocol::messages::sync_group_request::SyncGroupRequestAssignment;
use kafka_protocol::messages::{
    GroupId, HeartbeatRequest, JoinGroupRequest, JoinGroupResponse, LeaveGroupRequest,
    OffsetCommitRequest, SyncGroupRequest,
};
use kafka_protocol::protocol::StrBytes;

use crate::connection::{Connection, REBALANCE_TIMEOUT_MS, check, text};
use crate::settings::Settings;

/// A broker's error code comes back as an error that downcasts to [`ResponseError`].
pub struct Coordinator {
    connection: Connection,
    group: GroupId,
    instance_id: Option<StrBytes>,
    session_timeout_ms: i32,
    member_id: StrBytes,
}

impl Coordinator {
    pub fn connect(settings: &Settings) -> Result<Coordinator> {
        Ok(Coordinator {
            connection: Connection::open(&settings.broker, &settings.client_id)?,
            group: text(&settings.group).into(),
            instance_id: settings.instance_id.as_deref().map(text),
            session_timeout_ms: settings.session_timeout_ms,
            member_id: StrBytes::default(),
        })
    }

    /// Makes the next JoinGroup that of a newcomer.
    pub fn forget_member_id(&mut self) {
        self.member_id = StrBytes::default();
    }

    pub fn join<'a>(
        &mut self,
        protocols: impl Iterator<Item = (&'a str, &'a [u8])>,
    ) -> Result<JoinGroupResponse> {
        let protocols = protocols.map(|(name, metadata)| {
            JoinGroupRequestProtocol::default()
                .with_name(text(name))
                .with_metadata(Bytes::copy_from_slice(metadata))
        });
        let mut request = JoinGroupRequest::default()
            .with_group_id(self.group.clone())
            .with_member_id(self.member_id.clone())
            .with_group_instance_id(self.instance_id.clone())
            .with_session_timeout_ms(self.session_timeout_ms)
            .with_rebalance_timeout_ms(REBALANCE_TIMEOUT_MS)
            .with_protocol_type(text(PROTOCOL_TYPE))
            .with_protocols(protocols.collect());
        // Version 9 is the first that can tell a returning static leader to skip assignment.
        let mut response = self.connection.call(9, &request)?;
        if check(response.error_code) == Err(ResponseError::MemberIdRequired) {
            request.member_id = response.member_id;
            response = self.connection.call(9, &request)?;
        }
        check(response.error_code)?;
        self.member_id = response.member_id.clone();
        Ok(response)
    }

    /// Sends everybody's assignment, or none from a follower, and returns this member's.
    pub fn sync<'a>(
        &mut self,
        generation: i32,
        assignments: impl Iterator<Item = (&'a str, &'a [u8])>,
    ) -> Result<Bytes> {
        let assignments = assignments.map(|(member_id, bytes)| {
            SyncGroupRequestAssignment::default()
                .with_member_id(text(member_id))
                .with_assignment(Bytes::copy_from_slice(bytes))
        });
        let request = SyncGroupRequest::default()
            .with_group_id(self.group.clone())
            .with_member_id(self.member_id.clone())
            .with_group_instance_id(self.instance_id.clone())
            .with_generation_id(generation)
            .with_assignments(assignments.collect());
        let response = self.connection.call(4, &request)?;
        check(response.error_code)?;
        Ok(response.assignment)
    }

    pub fn heartbeat(&mut self, generation: i32) -> Result<()> {
        let request = HeartbeatRequest::default()
            .with_group_id(self.group.clone())
            .with_member_id(self.member_id.clone())
            .with_group_instance_id(self.instance_id.clone())
            .with_generation_id(generation);
        Ok(check(self.connection.call(4, &request)?.error_code)?)
    }

    pub fn commit(
        &mut self,
        generation: i32,
        topic: &str,
        partition: i32,
        offset: i64,
    ) -> Result<()> {
        let partition = OffsetCommitRequestPartition::default()
            .with_partition_index(partition)
            .with_committed_offset(offset);
        let topic = OffsetCommitRequestTopic::default()
            .with_name(text(topic).into())
            .with_partitions(vec![partition]);
        let request = OffsetCommitRequest::default()
            .with_group_id(self.group.clone())
            .with_member_id(self.member_id.clone())
            .with_group_instance_id(self.instance_id.clone())
            .with_generation_id_or_member_epoch(generation)
            .with_topics(vec![topic]);
        let response = self.connection.call(8, &request)?;
        let mut partitions = response.topics.iter().flat_map(|topic| &topic.partitions);
        Ok(partitions.try_for_each(|partition| check(partition.error_code))?)
    }

    /// A static member sends nothing, so that it finds its place again after a restart.
    pub fn leave(&mut self) -> Result<()> {
        if self.instance_id.is_some() || self.member_id.is_empty() {
            return Ok(());
        }
        let member = MemberIdentity::default().with_member_id(self.member_id.clone());
        let request = LeaveGroupRequest::default()
            .with_group_id(self.group.clone())
            .with_members(vec![member]);
        Ok(check(self.connection.call(5, &request)?.error_code)?)
    }
}
