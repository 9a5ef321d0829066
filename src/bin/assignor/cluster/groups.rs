//! The requests to coordinators: which groups there are, their members, and their commits.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use assignor::history::{Commit, Hidden, Status};
use assignor::protocol::is_balancer;
use assignor::{Claim, GroupProtocol, GroupState, Member, Partitions};
use krafka::__private::protocol::{self as wire, ApiKey, TryEncode};
use krafka::error::ErrorCode;

use super::connection::{Cluster, address};
use super::fault::{Answer, Fault};

/// This is ConsumerGroupDescribe's type for a member that still speaks the classic protocol.
const CLASSIC_MEMBER: i8 = 0;

/// A group's commits, by topic and partition.
pub type Commits = BTreeMap<String, HashMap<i32, Commit>>;

/// A group as its coordinator describes it. The state has no topics yet.
#[derive(Default)]
pub struct Described {
    pub state: GroupState,
    pub status: Status,
    pub hidden: Hidden,
    /// Every topic that a member subscribes to or holds, with the fewest partitions it can have.
    pub topics: BTreeMap<String, i32>,
}

impl Cluster {
    /// Names the groups that a broker coordinates, with the kind of any that is no consumer group.
    pub(super) async fn list(&self, address: &str) -> Answer<Vec<(String, Option<String>)>> {
        let request = wire::ListGroupsRequest {
            states_filter: Vec::new(),
            types_filter: Vec::new(),
        };
        let answer: wire::ListGroupsResponse = self
            .ask(address, (ApiKey::ListGroups, 1..=5), &request)
            .await?;
        Fault::check(answer.error_code)?;
        let groups = answer.groups.into_iter().map(|group| {
            let kinds = [group.group_type.unwrap_or_default(), group.protocol_type];
            let mut kinds = kinds.into_iter().map(|kind| kind.to_lowercase());
            (group.group_id, kinds.find(|kind| !is_consumer(kind)))
        });
        Ok(groups.collect())
    }

    pub(super) async fn coordinator(&self, group: &str) -> Answer<String> {
        if let Some(address) = self.coordinators.borrow().get(group) {
            return Ok(address.clone());
        }
        let request = wire::FindCoordinatorRequest::for_group(group);
        let answer: wire::FindCoordinatorResponse = self
            .ask_any((ApiKey::FindCoordinator, 1..=6), &request)
            .await?;
        Fault::check(answer.error_code)?;
        let address = address(answer.host, answer.port);
        (self.coordinators.borrow_mut()).insert(group.into(), address.clone());
        Ok(address)
    }

    /// Describes groups of either protocol. One that the broker passes over is left out.
    pub(super) async fn describe(
        &self,
        address: &str,
        names: &[String],
    ) -> Answer<HashMap<String, Answer<Described>>> {
        let request = wire::ConsumerGroupDescribeRequest::new(names.into());
        let groups = match self
            .ask(address, (ApiKey::ConsumerGroupDescribe, 0..=1), &request)
            .await
        {
            Ok(wire::ConsumerGroupDescribeResponse { groups, .. }) => groups,
            Err(fault) if fault.code == Some(ErrorCode::UnsupportedVersion) => Vec::new(),
            Err(fault) => return Err(fault),
        };
        let is_classic = |code| {
            matches!(
                code,
                ErrorCode::GroupIdNotFound | ErrorCode::UnsupportedVersion
            )
        };
        let groups = groups
            .into_iter()
            .filter(|group| !is_classic(group.error_code));
        let mut found =
            HashMap::from_iter(groups.map(|group| (group.group_id.clone(), kip848(group))));
        let rest = names.iter().filter(|name| !found.contains_key(*name));
        let request = wire::DescribeGroupsRequest {
            groups: rest.cloned().collect(),
            include_authorized_operations: false,
        };
        if !request.groups.is_empty() {
            let answer: wire::DescribeGroupsResponse = self
                .ask(address, (ApiKey::DescribeGroups, 1..=6), &request)
                .await?;
            found.extend(
                (answer.groups.into_iter()).map(|group| (group.group_id.clone(), classic(group))),
            );
        }
        Ok(found)
    }

    pub(super) async fn commits(&self, address: &str, group: &str) -> Answer<Commits> {
        let request = AllOffsets(wire::KafkaString::new(group));
        let answer: wire::OffsetFetchResponse = self
            .ask(address, (ApiKey::OffsetFetch, 2..=5), &request)
            .await?;
        Fault::check(answer.error_code)?;
        let mut commits = Commits::new();
        for topic in answer.topics {
            let commits = commits.entry(topic.name).or_default();
            for partition in topic.partitions {
                let offset = partition.committed_offset.try_into();
                let commit = Fault::check(partition.error_code)
                    .map(|()| offset.map_or(Commit::Never, Commit::At));
                commits.insert(partition.partition_index, commit.unwrap_or(Commit::Unknown));
            }
        }
        Ok(commits)
    }
}

/// The OffsetFetch request for all of a group's commits. The client library's cannot be built.
struct AllOffsets(wire::KafkaString);

impl wire::VersionedEncode for AllOffsets {
    fn encode_versioned(&self, _: i16, bytes: &mut impl bytes::BufMut) -> krafka::Result<()> {
        self.0.try_encode(bytes).map(|()| bytes.put_i32(-1))
    }
}

/// A group that only stores offsets has no kind.
fn is_consumer(kind: &str) -> bool {
    ["", "consumer", "classic"].contains(&kind)
}

fn classic(group: wire::DescribedGroup) -> Answer<Described> {
    Fault::check(group.error_code)?;
    // Brokers before 4.0 describe a group that they do not have as dead.
    if group.group_state == "Dead" || !is_consumer(&group.protocol_type) {
        Fault::check(ErrorCode::GroupIdNotFound)?;
    }
    let mut described = Described::new(
        group.group_id,
        &group.group_state,
        group.protocol_data,
        GroupProtocol::Classic,
    );
    for member in group
        .members
        .iter()
        .filter(|member| !is_balancer(&member.member_id))
    {
        // A broker shows these two only while the group is stable.
        let subscription = wire::decode_consumer_protocol_subscription(&member.member_metadata);
        let subscription = subscription
            .ok()
            .filter(|_| !member.member_metadata.is_empty());
        let share = wire::decode_consumer_protocol_assignment(&member.member_assignment).ok();
        let share = share
            .filter(|_| described.status == Status::Stable || !member.member_assignment.is_empty());
        described.hidden.subscriptions |= subscription.is_none();
        described.hidden.owners |= share.is_none();
        let lists = share.iter().flat_map(|share| &share.assigned_partitions);
        let owned = partitions(lists.map(|list| (&list.topic, &list.partitions)));
        let held = || owned.topics().map(|(topic, _)| topic.into()).collect();
        let (topics, rack) =
            subscription.map_or_else(|| (held(), None), |sent| (sent.topics, sent.rack_id));
        let identity = Member::new(&member.member_id, topics)
            .with_client_id(&member.client_id)
            .with_host(&member.client_host)
            .with_rack(rack.unwrap_or_default());
        let identity = (member.group_instance_id.iter()).fold(identity, Member::with_instance_id);
        described.add(identity, owned, -1)?;
    }
    Ok(described)
}

fn kip848(group: wire::ConsumerGroupDescribeGroup) -> Answer<Described> {
    Fault::check(group.error_code)?;
    let mut described = Described::new(
        group.group_id,
        &group.group_state,
        group.assignor_name,
        GroupProtocol::Consumer,
    );
    let members = (group.members.iter()).filter(|member| !is_balancer(&member.member_id));
    let pattern = |member: &wire::ConsumerGroupDescribeMember| {
        member
            .subscribed_topic_regex
            .clone()
            .filter(|regex| !regex.is_empty())
    };
    // A broker does not say which topics match a pattern, so we take those that its members hold.
    let mut matches = HashMap::<String, BTreeSet<&String>>::new();
    for (regex, member) in members
        .clone()
        .filter_map(|member| Some((pattern(member)?, member)))
    {
        let shares = [&member.assignment, &member.target_assignment].into_iter();
        let held = shares
            .flat_map(|share| &share.topic_partitions)
            .map(|list| &list.topic_name);
        (matches.entry(regex).or_default())
            .extend(held.filter(|topic| !member.subscribed_topic_names.contains(topic)));
    }
    described.hidden.subscriptions = !matches.is_empty();
    for member in members {
        let [owned, target] = [&member.assignment, &member.target_assignment].map(|share| {
            partitions(
                (share.topic_partitions.iter()).map(|list| (&list.topic_name, &list.partitions)),
            )
        });
        let matched = pattern(member)
            .into_iter()
            .flat_map(|regex| &matches[&regex]);
        let identity = Member::new(
            &member.member_id,
            member.subscribed_topic_names.iter().chain(matched.copied()),
        )
        .with_client_id(&member.client_id)
        .with_host(&member.client_host)
        .with_rack(member.rack_id.as_deref().unwrap_or_default());
        let identity = (member.instance_id.iter()).fold(identity, Member::with_instance_id);
        described.add(identity, owned, member.member_epoch)?;
        let protocol = (member.member_type == CLASSIC_MEMBER).then_some(GroupProtocol::Classic);
        (described.state).set_member_protocol(&member.member_id, protocol)?;
        (described.state).set_target(&member.member_id, Some(target))?;
    }
    Ok(described)
}

fn partitions<'a>(lists: impl Iterator<Item = (&'a String, &'a Vec<i32>)>) -> Partitions {
    (lists.flat_map(|(topic, numbers)| numbers.iter().map(move |number| (topic, *number))))
        .collect()
}

impl Described {
    fn new(name: String, status: &str, strategy: String, protocol: GroupProtocol) -> Self {
        let mut state = GroupState::default();
        state.set_name(Some(name));
        state.set_strategy(Some(strategy).filter(|name| !name.is_empty()));
        state.set_protocol(Some(protocol));
        Self {
            state,
            status: Status::from_name(status),
            ..Self::default()
        }
    }

    fn add(&mut self, member: Member, owned: Partitions, generation: i32) -> Answer<()> {
        let held = (owned.iter()).map(|(topic, number)| (topic, number.saturating_add(1)));
        for (topic, count) in held.chain(member.topics().map(|topic| (topic, 0))) {
            let fewest = self.topics.entry(topic.into()).or_default();
            *fewest = count.max(*fewest);
        }
        let id = member.id().to_owned();
        self.state.add_member(member)?;
        Ok(self.state.set_claim(&id, Claim::new(owned, generation))?)
    }
}
