//! One round as the leader of a classic group, under the group's own strategy's name and protocol.

use std::collections::HashMap;
use std::sync::OnceLock;

use assignor::catalog::{self, Entry};
use assignor::protocol::{
    JoinedMember, MemberAssignment, ProtocolError, Round, Version, is_balancer,
};
use assignor::{Assignment, Assignor, Error, Group, GroupProtocol};
use assignor::{LastAssignment, MemberView, Partitions, RebalanceProtocol};

use super::advisor::Advisor;
use super::event::Refusal;
use super::link::{Answer, Fault, Joined, Link, Roster};

/// The classic strategy of this name, if it is one that the balancer may stand in for.
pub fn steerable(name: &str) -> Result<&'static Entry, Refusal> {
    if let Some(framework) = catalog::foreign(name) {
        return Err(Refusal::OtherKind(framework.to_string()));
    }
    let entry = catalog::in_use(name, Some(GroupProtocol::Classic));
    let entry = entry.filter(|entry| entry.wire_name() == name && entry.is_stock());
    entry.ok_or_else(|| Refusal::Strategy(name.into()))
}

/// A group can choose only what all its members offer. So the balancer votes for the present
/// strategy, and offers every other that it knows, even those under which it would then leave.
pub fn offers(present: &str) -> Vec<&str> {
    let mut names = vec![present];
    for entry in catalog::all().filter(|entry| entry.group_protocol() == GroupProtocol::Classic) {
        if !names.contains(&entry.wire_name()) {
            names.push(entry.wire_name());
        }
    }
    names
}

/// Who had each partition, or was about to get it. Eager members claim nothing when they join,
/// and nobody claims what a cooperative round withheld.
///
/// A static member is known by its instance id, since its member id changes when it restarts.
#[derive(Debug, Default)]
pub struct Owners(HashMap<String, Partitions>);

pub struct Plan {
    /// The SyncGroup bytes of every member.
    pub assignments: Vec<(String, Vec<u8>)>,
    pub target: Owners,
    pub moved: usize,
    pub withholds: bool,
}

fn name_of(member: MemberView<'_>) -> &str {
    member.instance_id().unwrap_or(member.id())
}

impl Owners {
    pub fn update(&mut self, roster: &Roster) {
        let shares = roster.consumers().map(|member| {
            (
                member.instance_id.as_deref().unwrap_or(&member.id),
                member.owned.clone(),
            )
        });
        *self = self.behind(shares);
    }

    /// The `shares`, each with what its member had before and nobody has now.
    fn behind<'a>(&self, shares: impl Iterator<Item = (&'a str, Partitions)>) -> Self {
        let mut taken = Partitions::new();
        let mut take = |wanted: &Partitions| -> Partitions {
            wanted
                .iter()
                .filter(|&(topic, number)| taken.insert(topic, number))
                .collect()
        };
        let mut owners: HashMap<_, _> = shares
            .map(|(name, share)| (name.to_owned(), take(&share)))
            .collect();
        for (name, share) in &mut owners {
            if let Some(had) = self.0.get(name) {
                *share = share.union(&take(had));
            }
        }
        Self(owners)
    }

    fn of(&self, group: &Group, assignment: &Assignment) -> Self {
        self.behind(group.members().map(|member| {
            let share = assignment.member(member.id());
            (
                name_of(member),
                share.map(|share| share.to_partitions()).unwrap_or_default(),
            )
        }))
    }

    /// Any failure here makes the balancer leave, so that a consumer leads the next round.
    pub fn plan(
        &self,
        link: &mut dyn Link,
        advisor: &mut Advisor,
        joined: &Joined,
    ) -> Answer<Plan> {
        let unable = |error: ProtocolError| Refusal::Unable(error.to_string());
        let entry = steerable(&joined.strategy)?;
        advisor.keep_joins(entry.keeps_joins());
        let eager = StandIn {
            entry,
            advisor,
            owners: self,
            target: OnceLock::new(),
        };
        let cooperative = (&eager).cooperative().with_name(entry.wire_name());
        let strategy: &dyn Assignor = match entry.protocol() {
            RebalanceProtocol::Cooperative => &cooperative,
            _ => &eager,
        };
        let consumers = joined.members.iter().filter(|(id, ..)| !is_balancer(id));
        let consumers = consumers
            .map(|(id, instance_id, bytes)| JoinedMember::new(id, instance_id.as_deref(), bytes));
        let round = Round::new(strategy, joined.generation, consumers).map_err(unable)?;
        let topics = link
            .topics(&round.topics().collect())
            .map_err(|fault| match fault {
                Fault::Failed(cause) => Refusal::Unable(cause).into(),
                fault => fault,
            })?;
        let plan = round
            .assign(topics.iter().map(|(topic, _)| topic))
            .map_err(unable)?;

        let nothing = MemberAssignment::default()
            .encode(Version::V0)
            .map_err(unable)?;
        let assignments = plan.encoded_assignments().chain([(&*joined.id, &*nothing)]);
        let assignments = assignments
            .map(|(id, bytes)| (id.to_owned(), bytes.to_vec()))
            .collect();
        let granted: usize = plan.assignment().members().map(|share| share.len()).sum();
        let target = eager.target.into_inner().unwrap_or_default();
        let gained = |(name, share): (&String, &Partitions)| match self.0.get(name) {
            Some(had) => share.difference(had).len(),
            None => share.len(),
        };
        Ok(Plan {
            assignments,
            moved: target.0.iter().map(gained).sum(),
            withholds: granted < target.0.values().map(Partitions::len).sum(),
            target,
        })
    }
}

/// The balancer under another strategy's name. It sends no user data of its own, which would
/// keep the group from moving to KIP-848.
struct StandIn<'a> {
    entry: &'static Entry,
    advisor: &'a Advisor,
    owners: &'a Owners,
    target: OnceLock<Owners>,
}

impl Assignor for StandIn<'_> {
    fn name(&self) -> &str {
        self.entry.wire_name()
    }

    fn protocol(&self) -> RebalanceProtocol {
        RebalanceProtocol::Eager
    }

    fn wants_history(&self) -> bool {
        self.entry.is_sticky()
    }

    fn user_data(&self, _last: Option<&LastAssignment>) -> Option<Vec<u8>> {
        None
    }

    fn assign(&self, group: &Group, claims: &Assignment) -> Result<Assignment, Error> {
        let mut owners = self.owners.of(group, claims).0;
        let share = |member| {
            (
                MemberView::id(member),
                owners.remove(name_of(member)).unwrap_or_default(),
            )
        };
        let target = self
            .advisor
            .assign(group, &Assignment::new(group.members().map(share))?)?;
        self.target
            .get_or_init(|| Owners::default().of(group, &target));
        Ok(target)
    }
}
