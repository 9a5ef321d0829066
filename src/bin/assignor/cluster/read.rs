//! Looks at the chosen groups once, for a while, or until interrupted.

use std::collections::{BTreeMap, BTreeSet};
use std::time::{Duration, Instant};

use anyhow::{Result, anyhow, bail, ensure};
use assignor::history::History;
use futures_util::future::join_all;
use tokio::time::sleep;

use super::connection::{Cluster, PAUSE, block_on};
use super::logs::Logs;
use super::{ClusterArgs, Config};
use crate::input::{Choice, Groups, Note, fold};
use crate::output::{progress_bar, some_of};

/// Gives the time from one look to the next. It is 3 s, which is out of step with the usual commit
/// intervals, unless `span` would then have fewer than 4 steps or more than 100.
fn step(span: Duration) -> Duration {
    span / (span.as_secs_f64() / 3.0).round().clamp(4.0, 100.0) as u32
}

/// Reads the chosen groups once, or every few seconds for the time `apart`.
pub fn read(
    args: &ClusterArgs,
    choice: Choice,
    apart: Option<Duration>,
    notes: &mut Vec<Note>,
) -> Result<Groups> {
    block_on(async {
        let cluster = Cluster::connect(args, Config::of(args, notes)?).await?;
        let mut series = Series::default();
        series.choose(&cluster, choice, notes).await?;
        let mut latest =
            (series.look(&cluster, apart.is_none(), &progress_bar("reading groups"))).await;
        if let Some(apart) = apart.filter(|_| !series.histories.is_empty()) {
            // The user is about to wait, so the notes cannot.
            let wait = humantime::format_duration(apart);
            notes.push(Note::Info(format!("measuring rates over {wait}")));
            notes.drain(..).for_each(|note| note.tell());
            let (started, progress) = (Instant::now(), progress_bar("watching"));
            let (step, mut due) = (step(apart), Duration::ZERO);
            while due + step / 2 < apart {
                due = (due + step).max(started.elapsed());
                sleep(due.saturating_sub(started.elapsed())).await;
                progress(due.div_duration_f64(apart));
                latest = series
                    .look(&cluster, due + step / 2 >= apart, &|_| ())
                    .await;
            }
        }
        notes.extend(latest);
        Ok(series.into_groups())
    })
}

/// Calls `show` after every look, with the looks of the last `window`, until that fails.
pub fn watch(
    args: &ClusterArgs,
    choice: Choice,
    window: Duration,
    mut show: impl FnMut(Groups, Vec<Note>) -> Result<()>,
) -> Result<()> {
    block_on(async {
        let (mut series, mut lasting) = (Series::default(), Vec::new());
        let cluster = Cluster::connect(args, Config::of(args, &mut lasting)?).await?;
        loop {
            let (started, mut notes) = (Instant::now(), lasting.clone());
            match series.choose(&cluster, choice, &mut notes).await {
                Err(error) if series.names.is_empty() => return Err(error),
                Err(error) => notes.push(Note::Warning(format!("{error:#}"))),
                Ok(()) => {}
            }
            notes.extend(series.look(&cluster, true, &|_| ()).await);
            let histories = series.histories.values_mut();
            histories.for_each(|history| history.keep_last(window + step(window) / 2));
            show(series.clone().into_groups(), notes)?;
            sleep(step(window).saturating_sub(started.elapsed())).await;
        }
    })
}

#[derive(Clone, Default)]
struct Series {
    names: BTreeSet<String>,
    histories: BTreeMap<String, History>,
    /// Why the latest look missed each of these groups. Earlier looks do not stand in for it.
    missed: Vec<(String, String)>,
    /// A name for the groups of each broker that did not list them, and the cause.
    unlisted: Vec<(String, String)>,
}

impl Series {
    /// Finds the names of the chosen groups, and forgets the groups that have gone.
    async fn choose(
        &mut self,
        cluster: &Cluster,
        choice: Choice<'_>,
        notes: &mut Vec<Note>,
    ) -> Result<()> {
        if let Some(names) = choice.exact_names() {
            let names = choice.among(&names.iter().map(String::as_str).collect())?;
            self.names = names.into_iter().flatten().collect();
            return Ok(());
        }
        let logs = Logs::new(cluster).await;
        let logs = logs.map_err(|fault| anyhow!("cannot list the brokers: {fault}"))?;
        let deadline = Instant::now() + cluster.timeout;
        let listings = logs.brokers.iter().map(async |(id, (address, _))| {
            loop {
                match cluster.list(address).await {
                    Err(fault) if fault.is_passing && Instant::now() < deadline => {
                        sleep(PAUSE).await
                    }
                    listing => return (id, address, listing),
                }
            }
        });
        let (mut coordinators, mut others, mut unlisted) =
            (BTreeMap::new(), BTreeSet::new(), Vec::new());
        for (id, address, listing) in join_all(listings).await {
            if let Err(fault) = &listing {
                let cause = format!("cannot list the groups of broker {id}: {fault}");
                unlisted.push((format!("(groups of broker {id})"), cause));
            }
            for (name, kind) in listing.into_iter().flatten() {
                match kind {
                    Some(kind) => _ = others.insert(format!("{name} ({kind})")),
                    None => _ = coordinators.insert(name, address.clone()),
                }
            }
        }
        if !others.is_empty() {
            let text = "left out, as they are not consumer groups";
            notes.push(Note::Info(format!("{text}: {}", some_of(others))));
        }
        let kept = self.names.iter().filter(|_| !unlisted.is_empty());
        let listed = BTreeSet::from_iter(coordinators.keys().chain(kept).map(String::as_str));
        let chosen = choice.among(&listed);
        // The group that was meant may be on the broker that is silent.
        let is_unsure = listed.is_empty() || chosen.is_err() || choice.only_one;
        if let Some((_, cause)) = unlisted.first().filter(|_| is_unsure) {
            bail!("{cause}");
        }
        let none = "the cluster has no consumer group that this user may list";
        ensure!(!listed.is_empty(), none);
        (self.names, self.unlisted) = (chosen?.into_iter().flatten().collect(), unlisted);
        self.histories.retain(|name, _| self.names.contains(name));
        cluster.coordinators.replace(coordinators);
        Ok(())
    }

    /// Adds a look at each group, and gives the notes on it.
    async fn look(
        &mut self,
        cluster: &Cluster,
        has_ages: bool,
        progress: &dyn Fn(f64),
    ) -> Vec<Note> {
        let mut notes = Vec::new();
        self.missed.clear();
        for (name, reading) in cluster.look(&self.names, has_ages, progress).await {
            notes.push((
                name.clone(),
                reading.iter().flat_map(|read| read.notes.clone()).collect(),
            ));
            match reading {
                Ok(read) => {
                    let old = self.histories.get_mut(&name);
                    // A history also starts anew if the clock was set back.
                    if old.is_none_or(|old| old.push(read.look.clone()).is_err()) {
                        self.histories.insert(name, History::new(read.look));
                    }
                }
                Err(fault) => {
                    let cause = format!("cannot read group {name:?}: {fault}");
                    self.missed.push((name, cause));
                }
            }
        }
        fold(notes)
    }

    fn into_groups(self) -> Groups {
        let read = (self.histories.into_iter()).map(|(name, history)| (Some(name), Ok(history)));
        let failed = self.missed.into_iter().chain(self.unlisted);
        let mut groups = Groups::from_iter(read);
        groups.extend(failed.map(|(name, cause)| (Some(name), Err(anyhow!(cause)))));
        groups
    }
}
