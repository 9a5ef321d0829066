//! A coordinator that starts from an existing group: its own stored state, or an assignment.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use foldhash::{HashMap, HashSet};
use serde::{Deserialize, Deserializer, Serialize, de};

use super::config::Config;
use super::machine::Coordinator;
use super::record::{Grant, Interest, Progress, Record};
use super::target::group_of;
use crate::model::{Assignment, Error, Member, RebalanceProtocol, limits, sorted_set, verify};
use crate::reconcile::ids::{PartitionId, PartitionIds, TopicId};
use crate::reconcile::messages::Heartbeat;
use crate::reconcile::topics::Topics;
use crate::strategy::Assignor;

/// The version of the format that this release writes.
const VERSION: u32 = 1;

/// All that a [`Coordinator`] must remember across a restart or a failover, for any serde format.
///
/// Its first field is the format's `version`. Every later release reads it. Reading refuses a newer
/// version, and a state that no coordinator could be in.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(transparent)]
pub struct CoordinatorState(Stored);

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Stored {
    #[serde(deserialize_with = "known_version")]
    version: u32,
    exists: bool,
    group_epoch: i32,
    target_epoch: i32,
    assigned_at: Option<Duration>,
    /// In two halves, since many readers of JSON round a 64-bit number.
    fingerprint: [u32; 2],
    /// The distinct lists of topic names.
    subscriptions: Vec<Vec<String>>,
    /// The regexes that are resolved, with the topics that match.
    regexes: BTreeMap<String, Vec<String>>,
    members: Vec<StoredMember>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct StoredMember {
    id: String,
    instance_id: Option<String>,
    rack: Option<String>,
    capacity: u32,
    rebalance_timeout: Duration,
    /// An index into `subscriptions`.
    subscription: usize,
    regex: Option<String>,
    assignor: Option<String>,
    epoch: i32,
    previous_epoch: i32,
    progress: Progress,
    target: ByTopic<i32>,
    /// Each partition with the epoch at which it was gained, as in `revoking`.
    assigned: ByTopic<(i32, i32)>,
    revoking: ByTopic<(i32, i32)>,
}

type ByTopic<T> = BTreeMap<TopicId, Vec<T>>;

fn known_version<'de, D: Deserializer<'de>>(deserializer: D) -> Result<u32, D::Error> {
    match u32::deserialize(deserializer)? {
        VERSION => Ok(VERSION),
        other => Err(de::Error::custom(format!(
            "the coordinator's state has format version {other}, and this release reads {VERSION}"
        ))),
    }
}

impl<'de> Deserialize<'de> for CoordinatorState {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let stored = Stored::deserialize(deserializer)?;
        stored.check().map_err(de::Error::custom)?;
        Ok(Self(stored))
    }
}

impl Stored {
    fn check(&self) -> Result<(), String> {
        let (group, target) = (self.group_epoch, self.target_epoch);
        if !(1..=group).contains(&target) {
            return Err(format!(
                "target epoch {target} is not between 1 and the group epoch, {group}"
            ));
        }
        let place = || "the coordinator's state".into();
        limits::check(self.members.len(), limits::MEMBERS, "members", place)
            .map_err(|error| error.to_string())?;
        let (mut ids, mut instance_ids) = (HashSet::default(), HashSet::default());
        let (mut held, mut targeted) = (HashSet::default(), HashSet::default());
        for member in &self.members {
            let mut grants = grants(&member.assigned).chain(grants(&member.revoking));
            let fault = if !ids.insert(&member.id) {
                "is given twice"
            } else if (member.instance_id.as_ref()).is_some_and(|id| !instance_ids.insert(id)) {
                "has another member's instance id"
            } else if member.subscription >= self.subscriptions.len() {
                "has a subscription that is not in the list"
            } else if member.epoch != Heartbeat::PARK && !(1..=target).contains(&member.epoch) {
                "has an epoch that the group has not had"
            } else if member.progress != Progress::Unrevoked && !member.revoking.is_empty() {
                "is giving up partitions but is not marked unrevoked"
            } else if !grants.all(|(partition, _)| held.insert(partition)) {
                "has a partition that is held twice"
            } else if !partitions(&member.target).all(|partition| targeted.insert(partition)) {
                "has a partition that is in the target twice"
            } else {
                continue;
            };
            return Err(format!("member {:?} {fault}", member.id));
        }
        Ok(())
    }
}

fn partitions(lists: &ByTopic<i32>) -> impl Iterator<Item = PartitionId> {
    let lists = lists.iter();
    lists.flat_map(|(&topic, list)| list.iter().map(move |&number| (topic, number)))
}

fn grants(lists: &ByTopic<(i32, i32)>) -> impl Iterator<Item = Grant> {
    lists.iter().flat_map(|(&topic, list)| {
        let list = list.iter();
        list.map(move |&(number, epoch)| ((topic, number), epoch))
    })
}

fn sorted_grants(lists: &ByTopic<(i32, i32)>) -> Vec<Grant> {
    let mut sorted: Vec<_> = grants(lists).collect();
    sorted.sort_unstable();
    sorted
}

fn by_topic(grants: &[Grant]) -> ByTopic<(i32, i32)> {
    let list = |run: &[Grant]| run.iter().map(|&((_, at), epoch)| (at, epoch)).collect();
    let runs = grants.chunk_by(|a, b| a.0.0 == b.0.0);
    runs.map(|run| (run[0].0.0, list(run))).collect()
}

impl<A: Assignor> Coordinator<A> {
    /// A number that rises whenever the [`state`](Self::state) changes. It starts at 0.
    pub fn revision(&self) -> u64 {
        self.revision
    }

    /// A copy of what must be stored. It takes time in proportion to the group's size.
    pub fn state(&self) -> CoordinatorState {
        let mut records: Vec<&Record> = self.roster.records().iter().collect();
        records.sort_unstable_by_key(|record| &record.id);
        let (mut subscriptions, mut numbers) = (Vec::new(), HashMap::default());
        let members = records.into_iter().map(|record| {
            let interest = &record.interest;
            let subscription = numbers.entry(interest.topics.as_ptr()).or_insert_with(|| {
                subscriptions.push(interest.topics.to_vec());
                subscriptions.len() - 1
            });
            let target = record.target.topics();
            StoredMember {
                id: record.id.clone(),
                instance_id: record.instance_id.clone(),
                rack: record.rack.clone(),
                capacity: record.capacity,
                rebalance_timeout: record.rebalance_timeout,
                subscription: *subscription,
                regex: interest.regex.clone(),
                assignor: interest.assignor.clone(),
                epoch: record.epoch,
                previous_epoch: record.previous_epoch,
                progress: record.progress,
                target: target.map(|(id, list)| (id, list.collect())).collect(),
                assigned: by_topic(&record.assigned),
                revoking: by_topic(&record.revoking),
            }
        });
        let resolved = self.regexes();
        let resolved = resolved.filter_map(|(text, topics)| Some((text.into(), topics?.to_vec())));
        CoordinatorState(Stored {
            version: VERSION,
            exists: self.exists,
            group_epoch: self.group_epoch,
            target_epoch: self.target_epoch,
            assigned_at: self.assigned_at,
            fingerprint: [(self.fingerprint >> 32) as u32, self.fingerprint as u32],
            members: members.collect(),
            subscriptions,
            regexes: resolved.collect(),
        })
    }

    /// Continues a stored group. Every member's timers start afresh at `now`, which may be on
    /// another clock than before. The settings and the topics may differ too.
    pub fn restore(
        config: Config<A>,
        topics: Topics,
        state: CoordinatorState,
        now: Duration,
    ) -> Self {
        let CoordinatorState(stored) = state;
        let mut this = Self::new(config, topics);
        this.exists = stored.exists;
        (this.group_epoch, this.target_epoch) = (stored.group_epoch, stored.target_epoch);
        this.assigned_at = stored.assigned_at.map(|at| at.min(now));
        let [high, low] = stored.fingerprint.map(u64::from);
        this.fingerprint = high << 32 | low;
        let lists = stored.subscriptions.iter();
        let lists: Vec<Arc<[String]>> = lists.map(|list| sorted_set(list).into()).collect();
        for member in stored.members {
            let record = Record {
                instance_id: member.instance_id,
                rack: member.rack,
                capacity: member.capacity,
                rebalance_timeout: member.rebalance_timeout,
                interest: Interest {
                    topics: lists[member.subscription].clone(),
                    regex: member.regex,
                    assignor: member.assignor,
                },
                epoch: member.epoch,
                previous_epoch: member.previous_epoch,
                progress: member.progress,
                target: partitions(&member.target).collect(),
                assigned: sorted_grants(&member.assigned),
                revoking: sorted_grants(&member.revoking),
                ..Record::new(&member.id)
            };
            this.resume(record, now);
        }
        for (regex, matches) in &stored.regexes {
            this.roster
                .subscriptions
                .resolve(regex, sorted_set(matches));
        }
        this
    }

    /// Takes over a group whose members already own partitions, such as a classic one.
    ///
    /// Each member must join, under its id or its instance id, within the session timeout. It then
    /// gets what it `owned`, and no rebalance follows unless that was incomplete or invalid.
    /// Partitions that do not exist, and those of anybody who is not among `members`, are left out.
    ///
    /// # Errors
    ///
    /// A partition with two owners, or members that no [`Group`](crate::Group) could have.
    pub fn adopt<'a>(
        config: Config<A>,
        topics: Topics,
        members: impl IntoIterator<Item = &'a Member>,
        owned: &Assignment,
        now: Duration,
    ) -> Result<Self, Error> {
        let mut this = Self::adopt_as_is(config, topics.clone(), members, owned, now)?;
        let group = group_of(&this.roster)?;
        if verify(&group, owned, owned, RebalanceProtocol::Eager).is_err() {
            this.request_rebalance();
        }
        Ok(this)
    }

    /// Like [`adopt`](Self::adopt), but leaves it to the caller to ask for a rebalance.
    pub(crate) fn adopt_as_is<'a>(
        config: Config<A>,
        topics: Topics,
        members: impl IntoIterator<Item = &'a Member>,
        owned: &Assignment,
        now: Duration,
    ) -> Result<Self, Error> {
        let mut this = Self::new(config, topics.clone());
        for member in members.into_iter().take(limits::MEMBERS + 1) {
            let mut target = Vec::new();
            for (name, partition) in owned.member(member.id()).into_iter().flatten() {
                let exists = |topic: &crate::Topic| partition < topic.partition_count();
                let Some(id) = topics
                    .id(name)
                    .filter(|&id| topics.get(id).is_some_and(exists))
                else {
                    continue;
                };
                if this.roster.taken.contains(&(id, partition)) {
                    let mut others = this.roster.records().iter();
                    let first = others.find(|other| other.target.contains(id, partition));
                    return Err(Error::AssignedTwice {
                        topic: name.into(),
                        partition,
                        first: first.map(|other| other.id.clone()).unwrap_or_default(),
                        second: member.id().into(),
                    });
                }
                target.push((id, partition));
            }
            let target = PartitionIds::from_iter(target);
            let record = Record {
                instance_id: member.instance_id().map(String::from),
                rack: member.rack().map(String::from),
                capacity: member.capacity(),
                interest: Interest {
                    topics: member.topics.clone(),
                    ..Interest::default()
                },
                // Only a static member that has stopped can join again.
                epoch: member.instance_id().map_or(1, |_| Heartbeat::PARK),
                assigned: target.iter().map(|partition| (partition, 0)).collect(),
                target,
                ..Record::new(member.id())
            };
            this.exists = true;
            this.resume(record, now);
        }
        this.fingerprint = this.roster.subscriptions.fingerprint();
        Ok(this)
    }

    /// Adds a member with its timers starting at `now`.
    fn resume(&mut self, mut record: Record, now: Duration) {
        record.session_ends = now.saturating_add(self.config.session_timeout);
        let revokes = record.progress == Progress::Unrevoked;
        record.revocation_ends = revokes.then(|| now.saturating_add(record.rebalance_timeout));
        self.reconciled += usize::from(record.is_reconciled(self.target_epoch));
        self.roster.insert(record);
    }
}
