//! What the coordinator knows of one member, and the rule that moves it towards its target.

use std::mem;
use std::sync::Arc;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::reconcile::ids::{PartitionId, PartitionIds, TopicId};

/// The partitions that are in some member's `assigned` or `revoking`. Nobody gains one of these,
/// which is what keeps two members off one partition.
pub(super) type Taken = foldhash::HashSet<PartitionId>;

/// A partition, and the target epoch at which its member gained it.
pub(super) type Grant = (PartitionId, i32);

/// How far a member is from its target.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Progress {
    /// It has all of the target of its epoch.
    Stable,
    /// It has yet to confirm that it gave up `revoking`.
    Unrevoked,
    /// Other members still have some of its target.
    Unreleased,
}

/// The part of a member that a heartbeat may change, and that the assignor's choice depends on.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(super) struct Interest {
    /// Sorted and free of repeats.
    pub topics: Arc<[String]>,
    pub regex: Option<String>,
    pub assignor: Option<String>,
}

#[derive(Clone, Debug)]
pub(super) struct Record {
    pub id: String,
    pub instance_id: Option<String>,
    pub rack: Option<String>,
    pub capacity: u32,
    pub rebalance_timeout: Duration,
    pub interest: Interest,
    pub epoch: i32,
    /// The epoch before the last step. A member whose response was lost still sends it.
    pub previous_epoch: i32,
    pub progress: Progress,
    pub target: PartitionIds,
    /// Sorted, as `revoking` is.
    pub assigned: Vec<Grant>,
    pub revoking: Vec<Grant>,
    pub session_ends: Duration,
    /// When the member is removed unless it has given up `revoking`.
    pub revocation_ends: Option<Duration>,
    /// The time of its entry among the roster's timers.
    pub wake: Duration,
}

/// What one step of reconciliation reads, besides the member.
pub(super) struct Step<'a> {
    pub target_epoch: i32,
    /// The partitions that the request reports, if it has a list.
    pub owned: Option<&'a PartitionIds>,
    pub resubscribed: bool,
    pub subscribes_to_nothing: bool,
    /// Whether the member subscribes to a topic now.
    pub subscribes: &'a dyn Fn(&Interest, TopicId) -> bool,
    /// Whether every member is known to subscribe to all of its target.
    pub target_is_current: bool,
}

/// What a step changed.
#[derive(Clone, Copy, Default)]
pub(super) struct Change {
    pub anything: bool,
    pub assigned: bool,
}

impl Step<'_> {
    /// Whether the member may still be reading one of `grants`. With no list, it may.
    fn reports(&self, grants: &[Grant]) -> bool {
        let reported = |&((topic, partition), _): &Grant| {
            (self.owned).is_none_or(|owned| owned.contains(topic, partition))
        };
        grants.iter().any(reported)
    }
}

impl Record {
    pub fn new(id: &str) -> Self {
        Self {
            id: id.into(),
            instance_id: None,
            rack: None,
            capacity: 1,
            rebalance_timeout: Duration::from_secs(300),
            interest: Interest::default(),
            epoch: 0,
            previous_epoch: -1,
            progress: Progress::Stable,
            target: PartitionIds::new(),
            assigned: Vec::new(),
            revoking: Vec::new(),
            session_ends: Duration::ZERO,
            revocation_ends: None,
            wake: Duration::ZERO,
        }
    }

    pub fn is_reconciled(&self, target_epoch: i32) -> bool {
        self.progress == Progress::Stable && self.epoch == target_epoch
    }

    /// Everything that the member keeps others from gaining.
    pub fn held(&self) -> impl Iterator<Item = PartitionId> {
        self.assigned
            .iter()
            .chain(&self.revoking)
            .map(|held| held.0)
    }

    pub fn deadline(&self) -> Duration {
        (self.revocation_ends).map_or(self.session_ends, |ends| ends.min(self.session_ends))
    }

    /// Takes one step towards the target.
    pub fn reconcile(&mut self, step: &Step<'_>, taken: &mut Taken) -> Change {
        let waits = match self.progress {
            Progress::Stable => self.epoch == step.target_epoch,
            Progress::Unrevoked => step.owned.is_none() || step.reports(&self.revoking),
            Progress::Unreleased => false,
        };
        let marks = |record: &Self| (record.epoch, record.previous_epoch, record.progress);
        let before = marks(self);
        let assigned = match (waits, step.resubscribed) {
            (false, _) => self.advance(step, taken),
            (true, true) => self.trim(step, taken),
            (true, false) => false,
        };
        let anything = assigned || marks(self) != before;
        Change { anything, assigned }
    }

    /// Asks the member to give up what is not in its target or, if there is nothing to wait for,
    /// moves it to the target epoch with all of its target that is free. Says whether `assigned`
    /// changed.
    fn advance(&mut self, step: &Step<'_>, taken: &mut Taken) -> bool {
        self.previous_epoch = self.epoch;
        self.release_revoking(taken);
        let subscribed: PartitionIds;
        let target = if step.target_is_current {
            &self.target
        } else {
            let all = self.target.iter();
            subscribed = all
                .filter(|&(topic, _)| (step.subscribes)(&self.interest, topic))
                .collect();
            &subscribed
        };
        let (dropped, wanted) = keep_common(&mut self.assigned, target);
        let mut changed = !dropped.is_empty();
        self.revoking = dropped;
        if step.reports(&self.revoking) {
            self.progress = Progress::Unrevoked;
            return changed;
        }
        self.release_revoking(taken);
        (self.epoch, self.progress) = (step.target_epoch, Progress::Stable);
        for partition in wanted {
            if taken.insert(partition) {
                self.assigned.push((partition, step.target_epoch));
                changed = true;
            } else {
                self.progress = Progress::Unreleased;
            }
        }
        if changed {
            self.assigned.sort();
        }
        changed
    }

    /// Takes away the topics that the member no longer subscribes to, without waiting for a new
    /// target. Says whether `assigned` changed.
    fn trim(&mut self, step: &Step<'_>, taken: &mut Taken) -> bool {
        let unsubscribed = |grant: &mut Grant| !(step.subscribes)(&self.interest, grant.0.0);
        let dropped: Vec<_> = self.assigned.extract_if(.., unsubscribed).collect();
        if dropped.is_empty() {
            // Kafka counts this as a step, so the epoch before it no longer passes.
            if step.subscribes_to_nothing && self.revoking.is_empty() {
                self.previous_epoch = self.epoch;
            }
            return false;
        }
        self.previous_epoch = self.epoch;
        self.revoking.extend(dropped);
        self.revoking.sort();
        if step.reports(&self.revoking) {
            self.progress = Progress::Unrevoked;
        } else {
            self.release_revoking(taken);
        }
        true
    }

    pub fn release_revoking(&mut self, taken: &mut Taken) {
        for (partition, _) in mem::take(&mut self.revoking) {
            taken.remove(&partition);
        }
    }
}

/// Leaves in `assigned` what is in `target` too. Returns the rest of each.
fn keep_common(assigned: &mut Vec<Grant>, target: &PartitionIds) -> (Vec<Grant>, Vec<PartitionId>) {
    let (mut dropped, mut wanted) = (Vec::new(), Vec::new());
    let mut target = target.iter().peekable();
    assigned.retain(|&grant| {
        while let Some(partition) = target.next_if(|&partition| partition < grant.0) {
            wanted.push(partition);
        }
        let kept = target.next_if_eq(&grant.0).is_some();
        if !kept {
            dropped.push(grant);
        }
        kept
    });
    wanted.extend(target);
    (dropped, wanted)
}

/// The epoch at which a partition of `grants` was gained.
pub(super) fn gained_at(grants: &[Grant], partition: PartitionId) -> Option<i32> {
    let at = grants.binary_search_by_key(&partition, |grant| grant.0);
    Some(grants[at.ok()?].1)
}

pub(super) fn partitions_of(grants: &[Grant]) -> PartitionIds {
    grants.iter().map(|grant| grant.0).collect()
}
