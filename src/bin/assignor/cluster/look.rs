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

type Named<'a> = (&'a String, Described);
pub type Readings = BTreeMap<String, Answer<Reading>>;

fn all_failed<'a>(names: impl IntoIterator<Item = &'a String>, fault: &Fault) -> Readings {
    let failed = |name: &String| (name.clone(), Err(fault.clone()));
    names.into_iter().map(failed).collect()
}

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
            Err(fault) => all_failed(names, fault),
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
            for (name, reading) in &readings {
                let Err(fault) = reading else { continue };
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
        let mut described = match self.cluster.describe(address, names).await {
            Ok(described) => described,
            Err(fault) => return all_failed(names, &fault),
        };
        let (mut readings, mut groups) = (Readings::new(), Vec::new());
        for name in names {
            let passed_over = || Err(Fault::new("its coordinator passed it over"));
            match described.remove(name).unwrap_or_else(passed_over) {
                Ok(group) => groups.push((name, group)),
                Err(fault) => {
                    let fault = self.explain(fault, address, name).await;
                    readings.insert(name.clone(), Err(fault));
                }
            }
        }
        let took = |reading: &Answer<Reading>| reading.as_ref().ok().map(|read| read.took);
        for size in [BATCH, BATCH / 5] {
            for groups in groups.chunks(size) {
                let failed = |fault| all_failed(groups.iter().map(|(name, _)| *name), &fault);
                let read = self.read_offsets(address, groups).await;
                for (name, new) in read.unwrap_or_else(failed) {
                    let old = readings.get(&name).and_then(took);
                    if old.is_none_or(|old| took(&new).is_some_and(|new| new < old)) {
                        readings.insert(name, new);
                    }
                }
            }
            groups.retain(|(name, _)| took(&readings[*name]) > Some(PROMPT));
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

    async fn read_offsets(&self, address: &str, groups: &[Named<'_>]) -> Answer<Readings> {
        let mut topics = BTreeSet::new();
        topics.extend((groups.iter()).flat_map(|(_, group)| group.topics.keys().cloned()));
        self.learn(&topics).await?;
        // The commits may name more topics, whose log starts must be read before them.
        let (asked, commits) = loop {
            let fetches = (groups.iter()).map(|(name, _)| self.cluster.commits(address, name));
            let (asked, commits) = (now(), join_all(fetches).await);
            topics.extend(commits.iter().flatten().flat_map(Commits::keys).cloned());
            if !self.learn(&topics).await? {
                break (asked, commits);
            }
        };
        let partitions = topics.iter().flat_map(|topic| self.leaders(topic));
        let asks = Vec::from_iter(partitions.map(|(at, leader)| (at, leader, LATEST)));
        let list = |is_committed| self.list_offsets(&asks, is_committed);
        let ends = join(list(false), list(true)).await;
        let readings = groups.iter().zip(commits).map(|((name, group), commits)| {
            let reading = commits.and_then(|commits| self.reading(group, &commits, asked, &ends));
            ((*name).clone(), reading)
        });
        Ok(readings.collect())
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
        let (mut offsets, mut unknown) = (Vec::new(), BTreeMap::<_, Vec<_>>::new());
        let mut took = Duration::ZERO;
        let unknown_lag =
            |of: &str, cause: &str| Note::Warning(format!("the lag of {of} is unknown: {cause}"));
        for name in BTreeSet::from_iter(group.topics.keys().chain(commits.keys())) {
            let partitions = match topics.get(name) {
                Some(Ok(partitions)) if !partitions.is_empty() => partitions,
                // Without the topic, its readers would seem idle and the group healthy.
                Some(Err(fault)) => {
                    let count = group.topics.get(name).filter(|count| **count > 0);
                    count.inspect(|count| state.set_topic(Topic::new(name, **count)));
                    notes.push(unknown_lag(name, &fault.to_string()));
                    continue;
                }
                _ => continue,
            };
            let mut topic = Topic::new(name, partitions.len() as i32);
            if self.brokers.keys().any(|id| rack(id).is_some()) {
                let replicas = partitions.iter().map(|at| at.replica_nodes.iter());
                topic = topic.with_racks(replicas.map(|ids| ids.filter_map(rack)));
            }
            state.set_topic(topic);
            for (number, partition) in (0..).zip(partitions) {
                if let Some(rack) = rack(&partition.leader_id) {
                    state.set_leader_rack(name, number, rack)?;
                }
                let key = (name.clone(), number);
                let mut offset = |answers: &Listings| {
                    let found = answers.get(&key).cloned();
                    let found = found.unwrap_or_else(|| Err(Fault::new("it is new")))?;
                    let gap = found.answered.saturating_sub(asked);
                    took = took.max(gap);
                    let late = || Fault::new("the brokers took too long to give its offsets");
                    found.offset.filter(|_| gap <= SLOW).ok_or_else(late)
                };
                let commit = commits.get(name).and_then(|commits| commits.get(&number));
                // A group could pass for healthy on some of the three, so it gets all or none.
                let all = offset(ends).and_then(|end| {
                    Ok(Offsets {
                        end: Some(end),
                        commit: commit.copied().unwrap_or(Commit::Never),
                        start: Some(offset(&starts)?),
                        stable: Some(offset(stables)?.min(end)),
                        age: None,
                    })
                });
                match all {
                    Ok(all) => offsets.push((key, all)),
                    Err(fault) => unknown.entry(fault.to_string()).or_default().push(key),
                }
            }
        }
        for (cause, partitions) in unknown {
            let list = brief(&partitions.into_iter().collect());
            notes.push(unknown_lag(&list, &cause));
        }
        if state.topics().len() + state.members().len() == 0 {
            let text = "it has no members, and no offsets that this user may see";
            notes.push(Note::Info(text.into()));
        }
        if group.hidden.subscriptions && group.topics.is_empty() {
            for member in group.state.members() {
                state.set_member(member.clone().with_topics(commits.keys()))?;
            }
        }
        if group.hidden.subscriptions {
            let topics = state.members().flat_map(|member| member.topics());
            let topics = some_of(BTreeSet::from_iter(topics));
            let text = format!("the broker does not show every subscription: assumed [{topics}]");
            notes.push(Note::Info(text));
        }
        // A group in which only the balancer is left has no reader.
        let is_empty = state.members().len() == 0 && group.status == Status::Stable;
        let look = Look::new(state).at(asked + took).with_hidden(group.hidden);
        let mut look = look.with_status(if is_empty {
            Status::Empty
        } else {
            group.status
        });
        for ((topic, number), offsets) in offsets {
            look.set_offsets(&topic, number, offsets)
                .expect("the state has the partition");
        }
        Ok(Reading { look, notes, took })
    }
}
