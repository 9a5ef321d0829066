//! The [`Link`] to a real cluster. The group requests use krafka's internals, and only this file does.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;
use std::time::{Duration, Instant};

use assignor::balance::Balancer;
use assignor::protocol::{BALANCER_ID, MemberAssignment, PROTOCOL_TYPE, Subscription, Version};
use assignor::{GroupProtocol, Partitions, Topic, catalog};
use krafka::__private::protocol::{self as wire, ApiKey, VersionedDecode, VersionedEncode};
use krafka::__private::{kafka_metadata, kafka_pool};
use krafka::KrafkaError;
use krafka::admin::{ConsumerGroupMember, DescribeConsumerGroupsOptions, GroupType};
use krafka::error::ErrorCode;

use super::event::{Event, Refusal};
use super::link::{
    Answer, Beat, BeatReply, Described, Fault, Joined, Link, Roster, SESSION_TIMEOUT, Verdict,
};
use super::log::Log;
use super::session::{Session, Watcher};
use crate::cluster::exchange;
use crate::cluster::fault::{cause, code};

/// A coordinator keeps a JoinGroup until all members have joined, which is 5 minutes by default.
const JOIN_TIMEOUT: Duration = Duration::from_secs(330);
const SESSION_MS: i32 = SESSION_TIMEOUT.as_millis() as i32;

/// READ's bit among the operations that a broker allows this user. It may also not tell.
const MAY_READ: i32 = 1 << 3;
const UNTOLD: i32 = i32::MIN;

/// ConsumerGroupDescribe's type for a member that still speaks the classic protocol.
const CLASSIC_MEMBER: i8 = 0;

pub struct Kafka<'a> {
    pub session: Session,
    pub log: Log<'a>,
    group: &'a str,
    watcher: Watcher,
    coordinator: Option<String>,
    started: Instant,
}

impl<'a> Kafka<'a> {
    pub fn new(group: &'a str, session: Session, watcher: Watcher, log: Log<'a>) -> Self {
        Self {
            session,
            log,
            group,
            watcher,
            coordinator: None,
            started: Instant::now(),
        }
    }

    /// Sends a request to the coordinator, in the newest of `versions` that it has.
    fn ask<Response: VersionedDecode>(
        &mut self,
        api: ApiKey,
        versions: (i16, i16),
        request: &impl VersionedEncode,
    ) -> Answer<Response> {
        let address = match self.coordinator.take() {
            Some(address) => address,
            None => self.find_coordinator()?,
        };
        let patience = if api == ApiKey::JoinGroup {
            JOIN_TIMEOUT
        } else {
            Duration::ZERO
        };
        let response = self.session.run(async |cluster| {
            let connection = kafka_pool(cluster.kafka())
                .get_coordinator_connection(&address)
                .await?;
            let Some(version) = connection.negotiate_api_version(api, versions.1, versions.0)
            else {
                return Err(KrafkaError::broker(
                    ErrorCode::UnsupportedVersion,
                    format!("{api:?}"),
                ));
            };
            // A broker before 4.1, which came with this request, shows its plug-ins no racks.
            let shows_racks = connection
                .negotiate_api_version(ApiKey::ListConfigResources, 1, 1)
                .is_some();
            if api == ApiKey::ConsumerGroupHeartbeat && !shows_racks {
                return Err(KrafkaError::broker(
                    ErrorCode::UnsupportedAssignor,
                    "before 4.1",
                ));
            }
            let encode = |buffer: &mut _| request.encode_versioned(version, buffer);
            let mut bytes = connection
                .send_request_with_timeout(api, version, patience, encode)
                .await?;
            Response::decode_versioned(version, &mut bytes)
        });
        let response = response.map_err(|error| self.fault(&error))?;
        self.coordinator = Some(address);
        Ok(response)
    }

    fn find_coordinator(&mut self) -> Answer<String> {
        let request = wire::FindCoordinatorRequest {
            key: self.group.into(),
            key_type: 0,
        };
        let found = self.session.run(async |cluster| {
            let mut brokers = kafka_metadata(cluster.kafka()).brokers();
            // The broker that was asked last time may be the one that has gone.
            fastrand::shuffle(&mut brokers);
            let address = brokers.first().map_or("", |broker| broker.address());
            let connection = kafka_pool(cluster.kafka()).get_connection(address).await?;
            exchange(&connection, ApiKey::FindCoordinator, 1..=3, &request).await
        });
        let found: wire::FindCoordinatorResponse = found.map_err(|error| self.fault(&error))?;
        self.check(found.error_code)?;
        Ok(match found.host.contains(':') {
            true => format!("[{}]:{}", found.host, found.port),
            false => format!("{}:{}", found.host, found.port),
        })
    }

    fn check(&mut self, code: ErrorCode) -> Answer<()> {
        match code.is_ok() {
            true => Ok(()),
            false => Err(self.fault(&KrafkaError::broker(code, "from the group's coordinator"))),
        }
    }

    fn fault(&mut self, error: &KrafkaError) -> Fault {
        use ErrorCode::*;
        match code(error) {
            Some(RebalanceInProgress | IllegalGeneration) => Fault::Rebalancing,
            Some(UnknownMemberId | FencedMemberEpoch | GroupIdNotFound | UnreleasedInstanceId) => {
                Fault::Removed
            }
            Some(FencedInstanceId) => Fault::Fenced,
            Some(UnsupportedAssignor) => Refusal::NoPlugin.into(),
            Some(GroupAuthorizationFailed) => Refusal::Forbidden("READ the group".into()).into(),
            Some(TopicAuthorizationFailed) => {
                Refusal::Forbidden("DESCRIBE its topics".into()).into()
            }
            Some(
                InconsistentGroupProtocol
                | InvalidSessionTimeout
                | GroupMaxSizeReached
                | UnsupportedVersion
                | InvalidRequest,
            ) => Refusal::Unable(cause(error)).into(),
            _ => {
                self.coordinator.take();
                if matches!(error, KrafkaError::Auth { .. }) {
                    self.session.renew();
                }
                Fault::Failed(cause(error))
            }
        }
    }

    fn describe_kip848(&mut self) -> Answer<Roster> {
        let (group, options) = (self.group, DescribeConsumerGroupsOptions::default());
        let described = self.session.run(async |cluster| {
            let mut described = cluster
                .kafka()
                .admin()
                .default_api_timeout(SESSION_TIMEOUT)
                .describe_consumer_groups([group], options)
                .await?;
            described.remove(group).transpose()
        });
        let described = match described {
            Ok(Some(described)) if described.group_type == GroupType::Consumer => described,
            Ok(Some(described)) if described.state != "Dead" => {
                return Err(Refusal::Migrating.into());
            }
            Err(error) if code(&error) != Some(ErrorCode::GroupIdNotFound) => {
                return Err(self.fault(&error));
            }
            _ => return Err(Refusal::Missing.into()),
        };
        Ok(Roster {
            protocol: GroupProtocol::Consumer,
            is_stable: described.state == "Stable",
            strategy: described.assignor.unwrap_or_default(),
            members: described.members.into_iter().map(kip848_member).collect(),
        })
    }
}

fn kip848_member(member: ConsumerGroupMember) -> Described {
    let lists = member.assignment.iter().flatten();
    let owned = lists.flat_map(|list| {
        list.partitions
            .iter()
            .map(|&number| (&list.topic_name, number))
    });
    let owned = Partitions::from_iter(owned);
    // What a pattern matches shows only in what its member holds.
    let mut topics = member.subscribed_topic_names.unwrap_or_default();
    topics.extend(owned.topics().map(|(topic, _)| topic.to_owned()));
    Described {
        id: member.member_id,
        epoch: member
            .member_epoch
            .filter(|_| member.member_type != Some(CLASSIC_MEMBER)),
        instance_id: member.instance_id,
        topics,
        owned,
        ..Described::default()
    }
}

fn classic_member(
    member: wire::DescribeGroupMember,
    is_stable: bool,
) -> Result<Described, Refusal> {
    let mut described = Described {
        id: member.member_id,
        instance_id: member.group_instance_id,
        client_id: member.client_id,
        host: member.client_host,
        ..Described::default()
    };
    if is_stable {
        let unreadable =
            |error| Refusal::Unable(format!("cannot read member {}: {error}", described.id));
        let subscription = Subscription::decode(&member.member_metadata).map_err(unreadable)?;
        let assignment = MemberAssignment::decode(&member.member_assignment).map_err(unreadable)?;
        described.topics = subscription.topics().map(str::to_owned).collect();
        described.user_data = subscription.user_data().map(<[u8]>::to_vec);
        described.owned = assignment.partitions().clone();
    }
    Ok(described)
}

impl Link for Kafka<'_> {
    fn now(&self) -> Duration {
        self.started.elapsed()
    }

    fn tell(&mut self, event: Event) {
        self.log.tell(event);
    }

    fn verdict(&mut self, balancer: &Arc<Balancer>) -> Option<anyhow::Result<Verdict>> {
        let verdict = self.watcher.next(balancer)?;
        Some(verdict.inspect(|_| self.log.has_looked()))
    }

    fn describe(&mut self) -> Answer<Roster> {
        let request = wire::DescribeGroupsRequest {
            groups: vec![self.group.into()],
            include_authorized_operations: true,
        };
        // Version 4 has instance ids. Up to 5, any group that is not a classic one is "Dead".
        let response: wire::DescribeGroupsResponse =
            self.ask(ApiKey::DescribeGroups, (4, 5), &request)?;
        let group = response.groups.into_iter().next().ok_or(Refusal::Missing)?;
        self.check(group.error_code)?;
        if group.authorized_operations != UNTOLD && group.authorized_operations & MAY_READ == 0 {
            self.check(ErrorCode::GroupAuthorizationFailed)?;
        }
        if group.group_state == "Dead" {
            return self.describe_kip848();
        }
        if !group.members.is_empty() && group.protocol_type != PROTOCOL_TYPE {
            let framework = catalog::foreign(&group.protocol_type);
            let kind = framework.map_or(group.protocol_type, |framework| framework.to_string());
            return Err(Refusal::OtherKind(kind).into());
        }
        let is_stable = group.group_state == "Stable";
        let members = group
            .members
            .into_iter()
            .map(|member| classic_member(member, is_stable));
        Ok(Roster {
            protocol: GroupProtocol::Classic,
            is_stable,
            strategy: group.protocol_data,
            members: members.collect::<Result<_, _>>()?,
        })
    }

    fn topics(&mut self, names: &BTreeSet<&str>) -> Answer<Vec<(Topic, [u8; 16])>> {
        let answers = self.session.run(async |cluster| {
            let brokers = kafka_metadata(cluster.kafka()).brokers();
            let racks = brokers
                .iter()
                .filter_map(|broker| Some((broker.id(), broker.rack()?.to_owned())));
            let racks: HashMap<i32, String> = racks.collect();
            Ok((
                cluster
                    .kafka()
                    .admin()
                    .default_api_timeout(SESSION_TIMEOUT)
                    .describe_topics(names, Default::default())
                    .await?,
                racks,
            ))
        });
        let (answers, racks) = answers.map_err(|error| self.fault(&error))?;
        let mut topics = Vec::new();
        for (name, answer) in answers {
            let found = match answer {
                Ok(found) => found,
                Err(error) => match code(&error) {
                    Some(ErrorCode::UnknownTopicOrPartition) => continue,
                    Some(ErrorCode::TopicAuthorizationFailed) => {
                        return Err(Refusal::Forbidden(format!("DESCRIBE the topic {name}")).into());
                    }
                    _ => return Err(self.fault(&error)),
                },
            };
            let replicas = found
                .partitions
                .iter()
                .map(|partition| partition.replicas.iter().filter_map(|id| racks.get(id)));
            let topic = Topic::new(name, found.partitions.len() as i32);
            topics.push((
                if racks.is_empty() {
                    topic
                } else {
                    topic.with_racks(replicas)
                },
                found.topic_id,
            ));
        }
        Ok(topics)
    }

    fn join(&mut self, id: &str, strategies: &[&str]) -> Answer<Joined> {
        // Every leader reads version 1: some need its list of owned partitions, and some know no later one.
        let subscription = Subscription::new([""; 0]).encode(Version::V1);
        let subscription = subscription.map_err(|error| Refusal::Unable(error.to_string()))?;
        let offer = |&name: &&str| wire::JoinGroupRequestProtocol {
            name: name.into(),
            metadata: subscription.clone().into(),
        };
        let request = wire::JoinGroupRequest {
            group_id: self.group.into(),
            session_timeout_ms: SESSION_MS,
            // A group goes by its members' longest, which this must not raise.
            rebalance_timeout_ms: SESSION_MS,
            member_id: id.into(),
            group_instance_id: Some(BALANCER_ID.into()),
            protocol_type: PROTOCOL_TYPE.into(),
            protocols: strategies.iter().map(offer).collect(),
            reason: Some(BALANCER_ID.into()),
        };
        let response: wire::JoinGroupResponse = self.ask(ApiKey::JoinGroup, (5, 9), &request)?;
        self.check(response.error_code)?;
        let members = response
            .members
            .into_iter()
            .filter(|_| !response.skip_assignment);
        Ok(Joined {
            id: response.member_id,
            generation: response.generation_id,
            leader: response.leader,
            strategy: response.protocol_name.unwrap_or_default(),
            members: members
                .map(|member| {
                    (
                        member.member_id,
                        member.group_instance_id,
                        member.metadata.into(),
                    )
                })
                .collect(),
        })
    }

    fn sync(&mut self, joined: &Joined, assignments: Vec<(String, Vec<u8>)>) -> Answer<Vec<u8>> {
        let assignment = |(member_id, bytes): (_, Vec<u8>)| wire::SyncGroupRequestAssignment {
            member_id,
            assignment: bytes.into(),
        };
        let request = wire::SyncGroupRequest {
            group_id: self.group.into(),
            generation_id: joined.generation,
            member_id: joined.id.clone(),
            group_instance_id: Some(BALANCER_ID.into()),
            protocol_type: Some(PROTOCOL_TYPE.into()),
            protocol_name: Some(joined.strategy.clone()),
            assignments: assignments.into_iter().map(assignment).collect(),
        };
        let response: wire::SyncGroupResponse = self.ask(ApiKey::SyncGroup, (3, 5), &request)?;
        self.check(response.error_code)?;
        Ok(response.assignment.into())
    }

    fn heartbeat(&mut self, id: &str, generation: i32) -> Answer<()> {
        let request = wire::HeartbeatRequest {
            group_id: self.group.into(),
            generation_id: generation,
            member_id: id.into(),
            group_instance_id: Some(BALANCER_ID.into()),
        };
        let response: wire::HeartbeatResponse = self.ask(ApiKey::Heartbeat, (3, 4), &request)?;
        self.check(response.error_code)
    }

    fn remove(&mut self, members: &[(&str, Option<&str>)]) -> Answer<()> {
        let member = |&(id, instance_id): &(&str, Option<&str>)| wire::LeaveGroupMember {
            member_id: id.into(),
            group_instance_id: instance_id.map(str::to_owned),
            reason: Some(BALANCER_ID.into()),
        };
        let request = wire::LeaveGroupRequest {
            group_id: self.group.into(),
            member_id: String::new(),
            members: members.iter().map(member).collect(),
        };
        // A member's own error says only that it is gone already.
        let response: wire::LeaveGroupResponse = self.ask(ApiKey::LeaveGroup, (3, 5), &request)?;
        self.check(response.error_code)
    }

    fn beat(&mut self, beat: Beat<'_>) -> Answer<BeatReply> {
        let request = wire::ConsumerGroupHeartbeatRequest {
            group_id: self.group.into(),
            member_id: beat.id.into(),
            member_epoch: beat.epoch,
            instance_id: Some(BALANCER_ID.into()),
            rack_id: beat.rack.map(str::to_owned),
            rebalance_timeout_ms: SESSION_MS,
            subscribed_topic_names: Some(Vec::from_iter(beat.topic.map(str::to_owned))),
            subscribed_topic_regex: None,
            server_assignor: beat.assignor.map(str::to_owned),
            topic_partitions: Some(Vec::new()),
        };
        let response: wire::ConsumerGroupHeartbeatResponse =
            self.ask(ApiKey::ConsumerGroupHeartbeat, (1, 1), &request)?;
        self.check(response.error_code)?;
        let mut lists = response
            .assignment
            .iter()
            .flat_map(|assignment| &assignment.topic_partitions);
        Ok(BeatReply {
            epoch: response.member_epoch,
            interval: Duration::from_millis(response.heartbeat_interval_ms.max(100) as u64),
            has_partitions: lists.any(|list| !list.partitions.is_empty()),
        })
    }
}
