//! What a simulation reports.

use std::time::Duration;

use serde::{Serialize, Serializer};

use super::ledger::Ledger;
use crate::churn::clock::{Millis, seconds};
use crate::{Assignment, Group, Quality};

/// The cost of one event or of several, and the state that the group is left in.
///
/// In serde, times are in seconds and the keys are those of `assignor compare --format json`.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Figures {
    #[serde(flatten)]
    cost: Cost,
    members: usize,
    partitions: usize,
    min_load: usize,
    max_load: usize,
    clumping: Option<f64>,
    idle_members: usize,
    cross_rack: Option<usize>,
    unread: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    least_utilization: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    peak: Option<f64>,
    backlog: Option<Backlog>,
}

impl Figures {
    /// The rounds that ended with an assignment. A cooperative hand-over takes two. Under KIP-848
    /// it is the targets that the broker computed.
    pub fn rebalances(&self) -> u64 {
        self.cost.rebalances
    }

    /// The times that a partition went to another member than the one that read it last. A dynamic
    /// member that has restarted is another member, and a static one is not.
    pub fn moved(&self) -> u64 {
        self.cost.moved
    }

    /// The times that a member which stayed in the group had to give a partition up.
    pub fn revoked(&self) -> u64 {
        self.cost.revoked
    }

    /// The time for which nobody read a partition, summed over the partitions.
    pub fn paused_partition_seconds(&self) -> f64 {
        seconds(self.cost.paused)
    }

    /// The longest time for which one partition went unread at a stretch.
    pub fn longest_pause(&self) -> Duration {
        Duration::from_millis(self.cost.longest_pause)
    }

    /// The time until the group had settled.
    pub fn duration(&self) -> Duration {
        Duration::from_millis(self.cost.duration)
    }

    /// The number of members afterwards.
    pub fn members(&self) -> usize {
        self.members
    }

    /// The number of partitions afterwards, in the topics that the input's members subscribe to.
    pub fn partitions(&self) -> usize {
        self.partitions
    }

    /// [`Quality::min_load`] afterwards.
    pub fn min_load(&self) -> usize {
        self.min_load
    }

    /// [`Quality::max_load`] afterwards.
    pub fn max_load(&self) -> usize {
        self.max_load
    }

    /// [`Quality::clumping`] afterwards, if it is known which partitions each member has.
    ///
    /// That ends for `kip848-uniform` once its stand-in has placed a partition. Racks and
    /// utilization are then unknown too, and so is the backlog of a group with weights, rates or
    /// capacities.
    pub fn clumping(&self) -> Option<f64> {
        self.clumping
    }

    /// [`Quality::idle_members`] afterwards.
    pub fn idle_members(&self) -> usize {
        self.idle_members
    }

    /// [`Quality::cross_rack`] afterwards, if the placement and the racks are known.
    pub fn cross_rack(&self) -> Option<usize> {
        self.cross_rack
    }

    /// The partitions that are left with no subscriber to read them. Their pause has no end, and
    /// is counted only up to when the group settled.
    pub fn unread(&self) -> usize {
        self.unread
    }

    /// [`Quality::peak`] afterwards, if the group has weights, rates or capacities.
    pub fn peak(&self) -> Option<f64> {
        self.peak
    }

    /// [`Quality::least_utilization`] afterwards, if the group has weights, rates or capacities.
    pub fn least_utilization(&self) -> Option<f64> {
        self.least_utilization
    }

    /// What happens to the lag, if the options give the traffic.
    pub fn backlog(&self) -> Option<&Backlog> {
        self.backlog.as_ref()
    }

    /// Measures the state that an event ends in. `result` is `None` if the group is empty.
    pub(in crate::churn) fn new(
        ledger: &mut Ledger,
        result: &Option<(Group, Assignment)>,
        is_placement_known: bool,
    ) -> Self {
        let result = result.as_ref();
        let (cost, backlog) = ledger.close();
        let (partitions, unread) = ledger.partitions();
        let quality = result.map(|(group, assignment)| Quality::of(group, assignment));
        let quality = quality.as_ref();
        let is_weighted = result.is_some_and(|(group, _)| group.is_weighted());
        let weighted = quality.filter(|_| is_weighted && is_placement_known);
        let racked = quality.filter(|quality| is_placement_known && quality.knows_racks());
        let backlog = backlog.filter(|_| is_placement_known || !is_weighted);
        Self {
            cost,
            members: result.map_or(0, |(group, _)| group.members().len()),
            partitions,
            min_load: quality.map_or(0, Quality::min_load),
            max_load: quality.map_or(0, Quality::max_load),
            clumping: is_placement_known.then(|| quality.map_or(0.0, Quality::clumping)),
            idle_members: quality.map_or(0, Quality::idle_members),
            cross_rack: racked.map(Quality::cross_rack),
            unread,
            least_utilization: weighted.map(Quality::least_utilization),
            peak: weighted.map(Quality::peak),
            backlog,
        }
    }

    /// The same state, reached at no cost.
    pub(super) fn at_rest(&self) -> Self {
        Self {
            cost: Cost::default(),
            backlog: None,
            ..self.clone()
        }
    }

    /// The costs of both, and the state after `next`.
    pub(super) fn then(self, next: &Self) -> Self {
        Self {
            cost: self.cost.then(next.cost),
            backlog: match (&self.backlog, &next.backlog) {
                (Some(first), Some(second)) => Some(first.then(second)),
                _ => next.backlog.clone(),
            },
            ..next.clone()
        }
    }

    pub(super) fn median(runs: &[&Self]) -> Self {
        let backlogs: Option<Vec<_>> = runs.iter().map(|run| run.backlog()).collect();
        Self {
            cost: Cost::median(&Vec::from_iter(runs.iter().map(|run| run.cost))),
            members: median(runs, |run| run.members),
            partitions: median(runs, |run| run.partitions),
            min_load: median(runs, |run| run.min_load),
            max_load: median(runs, |run| run.max_load),
            clumping: median_if_known(runs, |run| run.clumping),
            idle_members: median(runs, |run| run.idle_members),
            cross_rack: median_if_known(runs, |run| run.cross_rack),
            unread: median(runs, |run| run.unread),
            least_utilization: median_if_known(runs, |run| run.least_utilization),
            peak: median_if_known(runs, |run| run.peak),
            backlog: backlogs.as_deref().map(Backlog::median),
        }
    }
}

/// What an event does to the group's lag, under the [`Traffic`](crate::churn::Traffic) in the options.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Backlog {
    pub(super) peak_lag: f64,
    pub(super) drain_seconds: Option<f64>,
    pub(super) growth_per_second: f64,
}

impl Backlog {
    /// The highest lag in records, over all partitions, up to when the group settled.
    pub fn peak_lag(&self) -> f64 {
        self.peak_lag
    }

    /// From when the group settled until no lag is left. `None` if that never comes.
    pub fn drain_time(&self) -> Option<Duration> {
        let seconds = self.drain_seconds?;
        Some(Duration::try_from_secs_f64(seconds).unwrap_or(Duration::MAX))
    }

    /// The records a second by which lag goes on growing once the group has settled, on the
    /// partitions whose reader cannot keep up or that have none. 0 if the group keeps up.
    pub fn growth_per_second(&self) -> f64 {
        self.growth_per_second
    }

    /// This event followed by `next`. Lag that this one never drains is left to the next.
    pub(super) fn then(&self, next: &Self) -> Self {
        let longest = |last: f64| last.max(self.drain_seconds.unwrap_or(0.0));
        Self {
            peak_lag: self.peak_lag.max(next.peak_lag),
            drain_seconds: next.drain_seconds.map(longest),
            growth_per_second: next.growth_per_second,
        }
    }

    pub(super) fn median(runs: &[&Self]) -> Self {
        let drain = median(runs, |run| run.drain_seconds.unwrap_or(f64::INFINITY));
        Self {
            peak_lag: median(runs, |run| run.peak_lag),
            drain_seconds: drain.is_finite().then_some(drain),
            growth_per_second: median(runs, |run| run.growth_per_second),
        }
    }
}

/// The running counts of an event.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
pub struct Cost {
    pub rebalances: u64,
    pub moved: u64,
    pub revoked: u64,
    #[serde(rename = "paused_partition_seconds", serialize_with = "in_seconds")]
    pub paused: Millis,
    #[serde(rename = "longest_pause_seconds", serialize_with = "in_seconds")]
    pub longest_pause: Millis,
    /// During the event, this is the time now.
    #[serde(rename = "duration_seconds", serialize_with = "in_seconds")]
    pub duration: Millis,
}

fn in_seconds<S: Serializer>(time: &Millis, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_f64(seconds(*time))
}

impl Cost {
    pub fn end_pause(&mut self, since: Millis) {
        let length = self.duration - since;
        self.paused += length;
        self.longest_pause = self.longest_pause.max(length);
    }

    pub fn then(self, next: Self) -> Self {
        Self {
            rebalances: self.rebalances + next.rebalances,
            moved: self.moved + next.moved,
            revoked: self.revoked + next.revoked,
            paused: self.paused + next.paused,
            longest_pause: self.longest_pause.max(next.longest_pause),
            duration: self.duration + next.duration,
        }
    }

    pub fn median(runs: &[Self]) -> Self {
        Self {
            rebalances: median(runs, |run| run.rebalances),
            moved: median(runs, |run| run.moved),
            revoked: median(runs, |run| run.revoked),
            paused: median(runs, |run| run.paused),
            longest_pause: median(runs, |run| run.longest_pause),
            duration: median(runs, |run| run.duration),
        }
    }
}

/// Of an even number of runs it takes the higher of the middle two, a figure that some run had.
fn median<R, T: PartialOrd>(runs: &[R], figure: impl Fn(&R) -> T) -> T {
    let mut values: Vec<T> = runs.iter().map(figure).collect();
    values.sort_by(|a, b| a.partial_cmp(b).unwrap_or(std::cmp::Ordering::Equal));
    values.swap_remove(runs.len() / 2)
}

/// Gives `None` unless every run has the figure.
fn median_if_known<R, T: PartialOrd + Copy>(
    runs: &[R],
    figure: impl Fn(&R) -> Option<T>,
) -> Option<T> {
    let values: Vec<T> = runs.iter().map(figure).collect::<Option<_>>()?;
    Some(median(&values, |&value| value))
}
