//! Brings what a member reads in line with what the coordinator has granted it.

use std::collections::BTreeMap;
use std::mem;

use super::{Action, Revocation};
use crate::model::Partitions;
use crate::reconcile::ids::{PartitionIds, TopicId};

#[derive(Debug, Default)]
pub(super) struct Ownership {
    /// The coordinator's last assignment.
    granted: PartitionIds,
    /// What the client was told to read, and has not confirmed giving up.
    held: PartitionIds,
    /// The part of `held` that the client is giving up.
    revoking: PartitionIds,
    /// The number of the last [`Revocation`].
    revocations: u64,
    /// Has every topic of `held`.
    names: BTreeMap<TopicId, String>,
    /// The topics to ask the client about.
    to_look_up: Vec<TopicId>,
    /// What the client has yet to be told that it lost.
    lost: Partitions,
    /// False while there is known to be nothing to revoke or assign.
    may_differ: bool,
}

impl Ownership {
    /// Takes the assignment of a response, and says whether it is news.
    pub fn grant(&mut self, assignment: Option<PartitionIds>) -> bool {
        let news = assignment.filter(|assignment| *assignment != self.granted);
        let is_news = news.is_some();
        if let Some(assignment) = news {
            (self.granted, self.may_differ) = (assignment, true);
        }
        if is_news || self.held.len() != self.granted.len() {
            let topics = self.granted.topics().map(|(id, _)| id);
            self.to_look_up = topics.filter(|id| !self.names.contains_key(id)).collect();
        }
        is_news
    }

    pub fn name_topic(&mut self, id: TopicId, name: &str) {
        self.names.entry(id).or_insert_with(|| name.into());
        self.may_differ = true;
    }

    /// The list for a heartbeat. It has what is granted but not yet read, since the coordinator
    /// takes anything that is missing from the list as free to give away at once.
    pub fn report(&self) -> PartitionIds {
        if self.held == self.granted {
            return self.held.clone();
        }
        self.held.iter().chain(self.granted.iter()).collect()
    }

    pub fn held(&self) -> Partitions {
        self.by_name(&self.held)
    }

    pub fn holds_nothing(&self) -> bool {
        self.held.is_empty()
    }

    pub fn is_idle(&self) -> bool {
        self.held.is_empty() && self.granted.is_empty()
    }

    /// Whether the member has given up everything that the coordinator took away.
    pub fn is_within_grant(&self) -> bool {
        self.revoking.is_empty() && self.held.is_subset(&self.granted)
    }

    /// Drops everything, and has the client told so.
    pub fn lose(&mut self) {
        let mut lost = mem::take(&mut self.lost);
        lost.extend(&self.held());
        *self = Self {
            lost,
            revocations: self.revocations,
            ..Self::default()
        };
    }

    pub fn revoked(&mut self, revocation: &Revocation) {
        if revocation.number == self.revocations {
            self.held = self.held.without(&mem::take(&mut self.revoking)).collect();
            self.may_differ = true;
        }
    }

    /// The next thing to do. A member that `leaves` gives up everything.
    pub fn poll(&mut self, leaves: bool) -> Option<Action> {
        if !self.lost.is_empty() {
            return Some(Action::Lose(mem::take(&mut self.lost)));
        }
        if let Some(id) = self.to_look_up.pop() {
            return Some(Action::LookUp(id));
        }
        if !self.revoking.is_empty() || !(self.may_differ || leaves) {
            return None;
        }
        let nothing = PartitionIds::new();
        let goal = if leaves { &nothing } else { &self.granted };
        self.revoking = self.held.without(goal).collect();
        if !self.revoking.is_empty() {
            self.revocations += 1;
            return Some(Action::Revoke(Revocation {
                number: self.revocations,
                partitions: self.by_name(&self.revoking),
            }));
        }
        let topics: Vec<TopicId> = goal.topics().map(|(id, _)| id).collect();
        self.names.retain(|id, _| topics.binary_search(id).is_ok());
        let gained = goal.without(&self.held);
        let gained: PartitionIds = gained
            .filter(|(id, _)| self.names.contains_key(id))
            .collect();
        self.may_differ = false;
        if gained.is_empty() {
            return None;
        }
        self.held = self.held.iter().chain(gained.iter()).collect();
        Some(Action::Assign(self.by_name(&gained)))
    }

    fn by_name(&self, partitions: &PartitionIds) -> Partitions {
        let topics = partitions.topics();
        Partitions::from_topics(topics.map(|(id, list)| (self.names[&id].clone(), list.collect())))
    }
}
