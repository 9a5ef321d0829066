//! One look at some groups.
//!
//! The time between reading a commit and reading its log's end would count as lag. So groups are
//! read a few at a time, each with a time of its own, and a slow reading is repeated or not used.
//! The order is log start, commit, log end, so that a commit cannot seem to be outside its log.

use std::cell::Cell;
use std::collections::{BTreeMap, BTreeSet};
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use assignor::Topic;
use assignor::history::{Commit, Look, Offsets, Status};
use futures_util::future::{join, join_all};
use krafka::error::ErrorCode;

use super::connection::{Cluster, PAUSE, SLOW};
use super::fault::{Answer, Fault};
use super::groups::{Commits, Described};
use super::logs::{LATEST, Listings, Logs, now};
use crate::input::Note;
use crate::output::some_of;
use crate::table::brief;

/// A coordinator is asked about this many groups at a time, and a fifth of it in a second reading.
pub const BATCH: usize = 25;
/// A reading is repeated if more than this passed from its commits to its log ends.
const PROMPT: Duration = Duration::from_millis(250);

/// A look at one group, with what its user should know about it.
pub struct Reading {
    pub look: Look,
    pub notes: Vec<Note>,
    took: Duration,
}

pub type Readings = BTreeMap<String, Answer<Reading>>;

impl Cluster {
    /// Looks at one group, without its records' ages.
    pub async fn look_at(&self, group: &str) -> Result<Look> {
        let mut readings = self.look(&[group.into()].into(), false, &|_| ()).await;
        Ok(readings.remove(group).context("no answer")??.look)
    }

    /// Looks at each of these groups, and reports the share that is done.
    pub(super) async fn look(
        &self,
        names: &BTreeSet<String>,
        has_ages: bool,
        progress: &dyn Fn(f64),
    ) -> Readings {
        let logs = Logs::new(self).await;
        let mut readings = match &logs {
            Ok(logs) => logs.read(names, progress).await,
            Err(fault) => (names.iter().map(|name| (name.clone(), Err(fault.clone())))).collect(),
        };
        if let (Ok(logs), true) = (logs, has_ages) {
            let looks = readings.values_mut().flatten().map(|read| &mut read.look);
            logs.add_ages(looks.collect()).await;
        }
        self.waits.take();
        readings
    }
}

impl Logs<'_> {
    /// Reads each group, and waits up to the timeout for a coordinator that is moving or loading.
    async fn read(&self, names: &BTreeSet<String>, progress: &dyn Fn(f64)) -> Readings {
        let (mut readings, mut pending) = (Readings::new(), Vec::from_iter(names.clone()));
        let (started, done, total) = (Instant::now(), Cell::new(0), names.len());
        loop {
            let mut by_coordinator = BTreeMap::<_, Vec<_>>::new();
            for name in pending.drain(..) {
                match self.cluster.coordinator(&name).await {
                    Ok(address) => by_coordinator.entry(address).or_default().push(name),
                    Err(fault) => _ = readings.insert(name, Err(fault)),
                }
            }
            let lanes = by_coordinator.iter().map(async |(address, names)| {
                let mut readings = Vec::new();
                for names in names.chunks(BATCH) {
                    readings.extend(self.read_batch(address, names).await);
                    done.set(done.get() + names.len());
                    progress(done.get() as f64 / total as f64);
                }
                readings
            });
            readings.extend(join_all(lanes).await.into_iter().flatten());
            for (name, fault) in readings
                .iter()
                .filter_map(|(name, read)| Some((name, read.as_ref().err()?)))
            {
                self.cluster.coordinators.borrow_mut().remove(name);
                pending.extend(fault.is_passing.then(|| name.clone()));
            }
            if pending.is_empty() || started.elapsed() > self.cluster.timeout {
                return readings;
            }
            tokio::time::sleep(PAUSE).await;
        }
    }

    async fn read_batch(&self, address: &str, names: &[String]) -> Readings {
        let mut described = self.cluster.describe(address, names).await;
        let (mut readings, mut groups) = (Readings::new(), Vec::new());
        for name in names {
            let group = described
                .as_mut()
                .map_err(|fault| fault.clone())
                .and_then(|all| {
                    (all.remove(name))
                        .unwrap_or_else(|| Err(Fault::new("its coordinator passed it over")))
                });
            match group {
                Ok(group) => groups.push((name, group)),
                Err(fault) => {
                    _ = readings.insert(name.clone(), Err(self.explain(fault, address, name).await))
                }
            }
        }
        let mut groups = Vec::from_iter(&groups);
        for size in [BATCH, BATCH / 5] {
            for groups in groups.chunks(size) {
                let read = self.read_offsets(address, groups).await;
                let read = read.unwrap_or_else(|fault| {
                    Vec::from_iter(groups.iter().map(|_| Err(fault.clone())))
                });
                for ((name, _), new) in groups.iter().zip(read) {
                    let old = readings.get(*name).and_then(|old| old.as_ref().ok());
                    if old.is_none_or(|old| new.as_ref().is_ok_and(|new| new.took < old.took)) {
                        readings.insert((*name).clone(), new);
                    }
                }
            }
            groups.retain(|(name, _)| {
                readings[*name]
                    .as_ref()
                    .is_ok_and(|read| read.took > PROMPT)
            });
        }
        readings
    }

    /// A broker says of a group of another kind that there is no such group.
    async fn explain(&self, fault: Fault, address: &str, name: &str) -> Fault {
        if fault.code != Some(ErrorCode::GroupIdNotFound) {
            return fault;
        }
        let mut listed = self.cluster.list(address).await.into_iter().flatten();
        let kind = listed.find_map(|(group, kind)| kind.filter(|_| group == name));
        kind.map_or(fault, |kind| {
            Fault::new(format!("it is a {kind} group, and not a consumer group"))
        })
    }

    async fn read_offsets(
        &self,
        address: &str,
        groups: &[&(&String, Described)],
    ) -> Answer<Vec<Answer<Reading>>> {
        let subscribed = || groups.iter().flat_map(|(_, group)| group.topics.keys());
        let committed = |all: &[Answer<Commits>]| {
            Vec::from_iter(all.iter().flatten().flat_map(Commits::keys).cloned())
        };
        let fetch = async || {
            (
                now(),
                join_all(
                    groups
                        .iter()
                        .map(|(name, _)| self.cluster.commits(address, name)),
                )
                .await,
            )
        };
        self.learn(subscribed()).await?;
        let (mut asked, mut commits) = fetch().await;
        if self.learn(committed(&commits).iter()).await? {
            (asked, commits) = fetch().await;
        }
        let topics =
            BTreeSet::from_iter(committed(&commits).into_iter().chain(subscribed().cloned()));
        let partitions = topics.iter().flat_map(|topic| self.leaders(topic));
        let asks =
            Vec::from_iter(partitions.map(|(partition, leader)| (partition, leader, LATEST)));
        let ends = join(
            self.list_offsets(&asks, false),
            self.list_offsets(&asks, true),
        )
        .await;
        let readings = groups.iter().zip(commits);
        Ok(Vec::from_iter(readings.map(|((_, group), commits)| {
            self.reading(group, &commits?, asked, &ends)
        })))
    }

    /// Puts a group's answers together. Its commits were `asked` for at that time.
    fn reading(
        &self,
        group: &Described,
        commits: &Commits,
        asked: Duration,
        (ends, stables): &(Listings, Listings),
    ) -> Answer<Reading> {
        let (mut state, mut notes) = (group.state.clone(), Vec::new());
        let (topics, starts) = (self.topics.borrow(), self.starts.borrow());
        let rack = |id: &i32| self.brokers.get(id)?.1.as_ref();
        state.set_broker_racks(self.brokers.keys().filter_map(rack));
        let has_racks = self.brokers.keys().any(|id| rack(id).is_some());
        let (mut offsets, mut unknown) = (Vec::new(), BTreeMap::<_, Vec<_>>::new());
        let mut took = Duration::ZERO;
        for name in BTreeSet::from_iter(group.topics.keys().chain(commits.keys())) {
            let partitions = match topics.get(name) {
                Some(Ok(partitions)) if !partitions.is_empty() => partitions,
                // Without the topic, its readers would seem idle and the group healthy.
                Some(Err(fault)) => {
                    let count = group.topics.get(name).filter(|count| **count > 0);
                    count.inspect(|count| state.set_topic(Topic::new(name, **count)));
                    notes.push(Note::Warning(format!(
                        "the lag of {name} is unknown: {fault}"
                    )));
                    continue;
                }
                _ => continue,
            };
            let topic = Topic::new(name, partitions.len() as i32);
            let racks = partitions
                .iter()
                .map(|at| at.replica_nodes.iter().filter_map(rack));
            state.set_topic(if has_racks {
                topic.with_racks(racks)
            } else {
                topic
            });
            for (number, partition) in (0..).zip(partitions) {
                rack(&partition.leader_id)
                    .map(|rack| state.set_leader_rack(name, number, rack))
                    .transpose()?;
                let key = (name.clone(), number);
                let mut offset = |answers: &Listings| {
                    let found = answers.get(&key).cloned();
                    let found = found.unwrap_or_else(|| Err(Fault::new("it is new")))?;
                    let gap = found.answered.saturating_sub(asked);
                    took = took.max(gap);
                    let offset = found.offset.filter(|_| gap <= SLOW);
                    offset
                        .ok_or_else(|| Fault::new("the brokers took too long to give its offsets"))
                };
                let commit = commits.get(name).and_then(|commits| commits.get(&number));
                // A group could pass for healthy on some of the three, so it gets all or none.
                match offset(ends).and_then(|end| Ok((end, offset(stables)?, offset(&starts)?))) {
                    Ok((end, stable, start)) => offsets.push((
                        key,
                        Offsets {
                            end: Some(end),
                            commit: commit.copied().unwrap_or(Commit::Never),
                            start: Some(start),
                            stable: Some(stable.min(end)),
                            age: None,
                        },
                    )),
                    Err(fault) => unknown.entry(fault.to_string()).or_default().push(key),
                }
            }
        }
        for (cause, partitions) in unknown {
            let list = brief(&partitions.into_iter().collect());
            notes.push(Note::Warning(format!(
                "the lag of {list} is unknown: {cause}"
            )));
        }
        if state.topics().len() + state.members().len() == 0 {
            return Err(Fault::new(
                "it has no members, and no offsets that this user may see",
            ));
        }
        if group.hidden.subscriptions && group.topics.is_empty() {
            for member in group.state.members() {
                state.set_member(member.clone().with_topics(commits.keys()))?;
            }
        }
        if group.hidden.subscriptions {
            let topics = some_of(BTreeSet::from_iter(
                state.members().flat_map(|member| member.topics()),
            ));
            notes.push(Note::Info(format!(
                "the broker does not show every subscription: assumed [{topics}]"
            )));
        }
        // A group in which only the balancer is left has no reader.
        let status = if state.members().len() == 0 && group.status == Status::Stable {
            Status::Empty
        } else {
            group.status
        };
        let mut look = Look::new(state)
            .at(asked + took)
            .with_status(status)
            .with_hidden(group.hidden);
        for ((topic, number), offsets) in offsets {
            look.set_offsets(&topic, number, offsets)
                .expect("the state has the partition");
        }
        Ok(Reading { look, notes, took })
    }
}
