//! A group together with what its members own: the thing that is saved in a file.

use std::collections::BTreeMap;
use std::time::Duration;

pub use crate::model::GroupProtocol;
use crate::model::{Assignment, Claim, Error, Float, Group, Member, Partitions, Topic, limits};
use crate::strategy::{Assignor, LastAssignment, Rebalance};

/// A group at one moment: its topics, its members, and what each member owns.
///
/// Unlike a [`Group`] it can be edited and saved, which makes it the starting point for a
/// snapshot test: load a file, drop or add a member, and rebalance.
///
/// ```
/// use assignor::{GroupState, Member, Sticky};
///
/// let mut state: GroupState = serde_json::from_str(r#"{
///     "topics": {"orders": 4},
///     "members": {"C0": {"owned": {"orders": [0, 1]}}, "C1": {"owned": {"orders": [2, 3]}}}
/// }"#)?;
/// state.remove_member("C0")?;
/// let leave = state.rebalance(&Sticky::new())?;
/// assert_eq!((leave.to_string().as_str(), leave.moved()), ("C1: orders[0-3]", 2));
///
/// state.add_member(Member::new("C2", ["orders"]))?;
/// assert_eq!(state.rebalance(&Sticky::new())?.to_string(), "C1: orders[0,1]\nC2: orders[2,3]");
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// # The stored form
///
/// In serde it is the JSON that `assignor show --format json` prints. Any other self-describing
/// format will do too. Here is every key; only `topics` and a topic's `partitions` are required.
///
/// ```
/// # let state: assignor::GroupState = serde_json::from_str(r#"
/// {
///   "group": "billing", "state": "stable", "strategy": "uniform", "protocol": "consumer",
///   "apart_seconds": 60, "broker_racks": ["a", "b", "c"],
///   "topics": {
///     "orders": 7,
///     "clicks": {"partitions": 3, "weights": [60, 5, null], "rates": [58.2, 4.9, null]},
///     "refunds": {
///       "partitions": 2, "racks": [["a", "b"], ["b", "c"]], "leader_racks": {"0": "a", "1": "c"},
///       "end_offsets": {"1": 9000}, "lag": {"1": 870}, "lag_growth": {"1": -2.5}
///     }
///   },
///   "members": {
///     "C0": {
///       "topics": ["orders"], "owned": {"orders": [0, 1]}, "generation": 5,
///       "target": {"orders": [0]}, "instance_id": "pod-0", "rack": "a", "user_data": [0, 1],
///       "assignment_user_data": [2], "capacity": 2, "host": "/10.0.0.7", "client_id": "billing-0"
///     },
///     "C1": {"protocol": "classic"}
///   }
/// }
/// # "#).unwrap();
/// # assert_eq!(state.lag("refunds", 1), Some(870));
/// ```
///
/// A member without `topics` subscribes to all the topics in the file. `weights` and `rates` can
/// also be one number for all partitions, and `null` is an unknown one. An unknown or repeated key
/// is an error, and so is whatever [`Group::new`] refuses.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct GroupState {
    pub(super) name: Option<String>,
    pub(super) status: Option<String>,
    pub(super) strategy: Option<String>,
    pub(super) protocol: Option<GroupProtocol>,
    pub(super) apart: Option<Duration>,
    pub(super) broker_racks: Vec<String>,
    pub(super) topics: BTreeMap<String, TopicState>,
    pub(super) members: BTreeMap<String, MemberState>,
    /// The member id of each instance id in `members`.
    pub(super) static_members: BTreeMap<String, String>,
    pub(super) departed: Departed,
}

/// What the members that were removed since the last rebalance owned, so that the next one counts
/// it as moved. It is not stored, and takes no part in `==`.
#[derive(Clone, Debug, Default, Eq)]
pub(super) struct Departed(BTreeMap<String, Partitions>);

impl PartialEq for Departed {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

/// A topic, and what was observed of its partitions. The maps name only partitions that it has.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct TopicState {
    pub topic: Topic,
    pub end_offsets: BTreeMap<i32, u64>,
    pub lag: BTreeMap<i32, u64>,
    pub lag_growth: BTreeMap<i32, Float>,
    pub leader_racks: BTreeMap<i32, String>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct MemberState {
    pub member: Member,
    pub claim: Claim,
    pub target: Option<Partitions>,
    pub protocol: Option<GroupProtocol>,
    /// The bytes that the leader sent with the member's last assignment.
    pub assignment_user_data: Option<Vec<u8>>,
}

impl MemberState {
    fn last_assignment(&self) -> Option<LastAssignment> {
        let last = LastAssignment::new(self.claim.partitions().clone(), self.claim.generation());
        let last =
            (self.assignment_user_data.iter().cloned()).fold(last, LastAssignment::with_user_data);
        (self.claim != Claim::default()).then_some(last)
    }
}

impl GroupState {
    /// A group in which nobody owns anything yet.
    ///
    /// # Errors
    ///
    /// Those of [`Group::new`].
    pub fn new(
        topics: impl IntoIterator<Item = Topic>,
        members: impl IntoIterator<Item = Member>,
    ) -> Result<Self, Error> {
        // One more than the limit is enough to refuse.
        let topics: Vec<_> = topics.into_iter().take(limits::TOPICS + 1).collect();
        let members: Vec<_> = members.into_iter().take(limits::MEMBERS + 1).collect();
        Group::new(&topics, &members)?;
        let mut state = Self::default();
        topics.into_iter().for_each(|topic| state.set_topic(topic));
        for member in members {
            state.add_member(member)?;
        }
        Ok(state)
    }

    /// The topics, in name order.
    pub fn topics(&self) -> impl ExactSizeIterator<Item = &Topic> + Clone {
        self.topics.values().map(|entry| &entry.topic)
    }

    /// The topic with this name.
    pub fn topic(&self, name: &str) -> Option<&Topic> {
        Some(&self.topics.get(name)?.topic)
    }

    /// Adds a topic, or replaces the one of that name. No subscription or claim changes.
    pub fn set_topic(&mut self, topic: Topic) {
        let count = topic.partition_count();
        let old = self.topics.remove(topic.name());
        let observed = old.map(|old| (old.end_offsets, old.lag, old.lag_growth, old.leader_racks));
        let (end_offsets, lag, lag_growth, leader_racks) = observed.unwrap_or_default();
        let entry = TopicState {
            topic,
            end_offsets: below(count, end_offsets),
            lag: below(count, lag),
            lag_growth: below(count, lag_growth),
            leader_racks: below(count, leader_racks),
        };
        self.topics.insert(entry.topic.name().to_owned(), entry);
    }

    /// The members, in the order of their ids.
    pub fn members(&self) -> impl ExactSizeIterator<Item = &Member> + Clone {
        self.members.values().map(|entry| &entry.member)
    }

    /// The member with this id.
    pub fn member(&self, id: &str) -> Option<&Member> {
        Some(&self.members.get(id)?.member)
    }

    /// Adds a member that owns nothing.
    ///
    /// # Errors
    ///
    /// The group already has a member with that id, or with that instance id.
    pub fn add_member(&mut self, member: Member) -> Result<(), Error> {
        self.insert_member(MemberState {
            member,
            claim: Claim::default(),
            target: None,
            protocol: None,
            assignment_user_data: None,
        })
    }

    /// Replaces the member that has this one's id, to change its subscription, rack, instance id
    /// or user data. Its claim and its target stay.
    ///
    /// # Errors
    ///
    /// The group has no such member, or another member has that instance id.
    pub fn set_member(&mut self, member: Member) -> Result<(), Error> {
        self.member_mut(member.id())?;
        self.check_instance_id(&member)?;
        let old = self.take_member(member.id())?;
        self.insert_member(MemberState { member, ..old })
    }

    /// Takes a member out, and its claim with it.
    ///
    /// # Errors
    ///
    /// The group has no such member.
    pub fn remove_member(&mut self, id: &str) -> Result<Member, Error> {
        let MemberState { member, claim, .. } = self.take_member(id)?;
        if !claim.partitions().is_empty() {
            (self.departed.0).insert(id.into(), claim.partitions().clone());
        }
        Ok(member)
    }

    /// What the member with this id says it owns.
    pub fn claim(&self, id: &str) -> Option<&Claim> {
        Some(&self.members.get(id)?.claim)
    }

    /// Replaces what a member says it owns.
    ///
    /// # Errors
    ///
    /// The group has no such member.
    pub fn set_claim(&mut self, id: &str, claim: Claim) -> Result<(), Error> {
        self.member_mut(id)?.claim = claim;
        Ok(())
    }

    /// The group, checked and indexed for an [`Assignor`](crate::Assignor).
    ///
    /// # Errors
    ///
    /// Those of [`Group::new`], which an edit may have brought in.
    pub fn group(&self) -> Result<Group, Error> {
        Group::new(self.topics(), self.members())
    }

    /// Who owns what, with the claims resolved as [`Assignment::from_claims`] does.
    ///
    /// # Errors
    ///
    /// Those of [`group`](Self::group).
    pub fn previous(&self) -> Result<Assignment, Error> {
        self.resolve_claims(&self.group()?)
    }

    /// Runs `assignor` until the group settles, as [`Assignor::rebalance`] does. The members then
    /// own the result. To try several strategies, rebalance a clone with each.
    ///
    /// No call gives a result and leaves the members owning the old one:
    ///
    /// ```compile_fail,E0599
    /// assignor::GroupState::default().assign(&assignor::Sticky::new());
    /// ```
    ///
    /// # Errors
    ///
    /// Those of [`group`](Self::group) and of [`Assignor::rebalance`]. The state is then unchanged.
    pub fn rebalance(&mut self, assignor: &dyn Assignor) -> Result<Rebalance, Error> {
        let group = self.group()?;
        let last = self.members.values().map(MemberState::last_assignment);
        let mut rebalance = Rebalance::run(assignor, &group, self.resolve_claims(&group)?, last)?;
        if !self.departed.0.is_empty() {
            let mut owned = self.departed.0.clone();
            for share in rebalance.before.members() {
                owned.entry(share.id().into()).or_default().extend(share);
            }
            rebalance.before = Assignment::new(owned)?;
        }
        self.adopt(rebalance.assignment());
        Ok(rebalance)
    }

    /// Gives each member its part of an assignment that was made elsewhere. It owns that in the
    /// next generation, and has no target.
    pub fn adopt(&mut self, result: &Assignment) {
        let generations = self.members.values().map(|entry| entry.claim.generation());
        let generation = generations.fold(0, i32::max).saturating_add(1);
        for (id, entry) in &mut self.members {
            let share = result.member(id);
            entry.assignment_user_data = share.and_then(|share| share.user_data().map(Vec::from));
            let owned = share.map(|share| share.to_partitions());
            entry.claim = Claim::new(owned.unwrap_or_default(), generation);
            entry.target = None;
        }
        self.departed.0.clear();
    }

    pub(crate) fn resolve_claims(&self, group: &Group) -> Result<Assignment, Error> {
        let claims = self.members.iter().map(|(id, entry)| (id, &entry.claim));
        Assignment::from_claims(group, claims)
    }

    pub(super) fn insert_member(&mut self, entry: MemberState) -> Result<(), Error> {
        let id = entry.member.id().to_owned();
        if self.members.contains_key(&id) {
            return Err(Error::RepeatedMember { member: id });
        }
        self.check_instance_id(&entry.member)?;
        if let Some(instance_id) = entry.member.instance_id() {
            self.static_members.insert(instance_id.into(), id.clone());
        }
        self.members.insert(id, entry);
        Ok(())
    }

    fn take_member(&mut self, id: &str) -> Result<MemberState, Error> {
        let entry = self.members.remove(id).ok_or_else(|| unknown_member(id))?;
        if let Some(instance_id) = entry.member.instance_id() {
            self.static_members.remove(instance_id);
        }
        Ok(entry)
    }

    fn check_instance_id(&self, member: &Member) -> Result<(), Error> {
        match member
            .instance_id()
            .and_then(|id| self.static_members.get_key_value(id))
        {
            Some((instance_id, first)) if first != member.id() => Err(Error::RepeatedInstanceId {
                instance_id: instance_id.clone(),
                first: first.clone(),
                second: member.id().into(),
            }),
            _ => Ok(()),
        }
    }

    pub(super) fn member_mut(&mut self, id: &str) -> Result<&mut MemberState, Error> {
        self.members.get_mut(id).ok_or_else(|| unknown_member(id))
    }
}

fn unknown_member(id: &str) -> Error {
    Error::UnknownMember { member: id.into() }
}

/// Keeps what was observed of the first `count` partitions.
fn below<T>(count: i32, mut observed: BTreeMap<i32, T>) -> BTreeMap<i32, T> {
    observed.retain(|&partition, _| partition < count);
    observed
}
