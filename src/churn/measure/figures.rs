//! What a simulation reports.

use std::time::Duration;

use serde::{Serialize, Serializer};

use super::lag::Backlog;
use super::ledger::Tally;
use super::median::{median, median_by};
use crate::churn::Event;
use crate::churn::clock::{Millis, seconds};
use crate::{Assignor, Quality};

/// The cost of one event or of several, and the state that the group is left in.
///
/// In serde, times are in seconds and the keys are those of `assignor compare --format json`.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Figures {
    rebalances: u64,
    moved: u64,
    revoked: u64,
    #[serde(rename = "paused_partition_seconds", serialize_with = "in_seconds")]
    paused: Millis,
    #[serde(rename = "longest_pause_seconds", serialize_with = "in_seconds")]
    longest_pause: Millis,
    #[serde(rename = "duration_seconds", serialize_with = "in_seconds")]
    duration: Millis,
    members: usize,
    partitions: usize,
    min_load: usize,
    max_load: usize,
    clumping: f64,
    idle_members: usize,
    cross_rack: usize,
    unread: usize,
    backlog: Option<Backlog>,
}

fn in_seconds<S: Serializer>(time: &Millis, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_f64(seconds(*time))
}

impl Figures {
    /// The rounds that ended with an assignment. A cooperative hand-over takes two.
    pub fn rebalances(&self) -> u64 {
        self.rebalances
    }

    /// The times that a partition went to another member than the one that read it last. A dynamic
    /// member that has restarted is another member, and a static one is not.
    pub fn moved(&self) -> u64 {
        self.moved
    }

    /// The times that a member which stayed in the group had to give a partition up.
    pub fn revoked(&self) -> u64 {
        self.revoked
    }

    /// The time for which nobody read a partition, summed over the partitions.
    pub fn paused_partition_seconds(&self) -> f64 {
        seconds(self.paused)
    }

    /// The longest time for which one partition went unread at a stretch.
    pub fn longest_pause(&self) -> Duration {
        Duration::from_millis(self.longest_pause)
    }

    /// The time until the group had settled.
    pub fn duration(&self) -> Duration {
        Duration::from_millis(self.duration)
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

    /// [`Quality::clumping`] afterwards.
    pub fn clumping(&self) -> f64 {
        self.clumping
    }

    /// [`Quality::idle_members`] afterwards.
    pub fn idle_members(&self) -> usize {
        self.idle_members
    }

    /// [`Quality::cross_rack`] afterwards.
    pub fn cross_rack(&self) -> usize {
        self.cross_rack
    }

    /// The partitions that are left with no subscriber to read them. Their pause has no end, and
    /// is counted only up to when the group settled.
    pub fn unread(&self) -> usize {
        self.unread
    }

    /// What happens to the lag, if the options give the traffic.
    pub fn backlog(&self) -> Option<&Backlog> {
        self.backlog.as_ref()
    }

    pub(in crate::churn) fn new(
        tally: &Tally,
        members: usize,
        quality: Option<&Quality>,
        backlog: Option<Backlog>,
    ) -> Self {
        Self {
            rebalances: tally.rebalances,
            moved: tally.moved,
            revoked: tally.revoked,
            paused: tally.paused,
            longest_pause: tally.longest_pause,
            duration: tally.duration,
            members,
            partitions: tally.partitions,
            min_load: quality.map_or(0, Quality::min_load),
            max_load: quality.map_or(0, Quality::max_load),
            clumping: quality.map_or(0.0, Quality::clumping),
            idle_members: quality.map_or(0, Quality::idle_members),
            cross_rack: quality.map_or(0, Quality::cross_rack),
            unread: tally.unread,
            backlog,
        }
    }

    /// The same state, reached at no cost.
    fn at_rest(&self) -> Self {
        Self {
            rebalances: 0,
            moved: 0,
            revoked: 0,
            paused: 0,
            longest_pause: 0,
            duration: 0,
            backlog: None,
            ..self.clone()
        }
    }

    /// The costs of both, and the state after `next`.
    fn then(self, next: &Self) -> Self {
        Self {
            rebalances: self.rebalances + next.rebalances,
            moved: self.moved + next.moved,
            revoked: self.revoked + next.revoked,
            paused: self.paused + next.paused,
            longest_pause: self.longest_pause.max(next.longest_pause),
            duration: self.duration + next.duration,
            backlog: match (&self.backlog, &next.backlog) {
                (Some(first), Some(second)) => Some(first.then(second)),
                _ => next.backlog.clone(),
            },
            ..next.clone()
        }
    }

    fn median(runs: &[&Self]) -> Self {
        let backlogs: Option<Vec<_>> = runs.iter().map(|run| run.backlog()).collect();
        Self {
            rebalances: median(runs, |run| run.rebalances),
            moved: median(runs, |run| run.moved),
            revoked: median(runs, |run| run.revoked),
            paused: median(runs, |run| run.paused),
            longest_pause: median(runs, |run| run.longest_pause),
            duration: median(runs, |run| run.duration),
            members: median(runs, |run| run.members),
            partitions: median(runs, |run| run.partitions),
            min_load: median(runs, |run| run.min_load),
            max_load: median(runs, |run| run.max_load),
            clumping: median_by(runs, |run| run.clumping, f64::total_cmp),
            idle_members: median(runs, |run| run.idle_members),
            cross_rack: median(runs, |run| run.cross_rack),
            unread: median(runs, |run| run.unread),
            backlog: backlogs.as_deref().map(Backlog::median),
        }
    }
}

/// What the events cost under one strategy. Each figure is the median over the runs.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Outcome {
    strategy: String,
    /// The assignor's name on the wire.
    #[serde(skip)]
    pub(in crate::churn) name: String,
    #[serde(flatten)]
    total: Figures,
    switch: Figures,
    events: Vec<EventFigures>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
struct EventFigures {
    event: Event,
    #[serde(flatten)]
    figures: Figures,
}

impl Outcome {
    /// Each of `runs` has the figures of the switch, and then those of each event.
    pub(in crate::churn) fn new(
        assignor: &dyn Assignor,
        events: &[Event],
        runs: &[Vec<Figures>],
    ) -> Self {
        let median =
            |index: usize| Figures::median(&Vec::from_iter(runs.iter().map(|run| &run[index])));
        let switch = median(0);
        let events = events.iter().zip(1..).map(|(event, index)| EventFigures {
            event: event.clone(),
            figures: median(index),
        });
        let events: Vec<_> = events.collect();
        Self {
            strategy: assignor.label().to_owned(),
            name: assignor.name().to_owned(),
            total: events
                .iter()
                .map(|event| &event.figures)
                .fold(switch.at_rest(), Figures::then),
            switch,
            events,
        }
    }

    /// The assignor's label.
    pub fn strategy(&self) -> &str {
        &self.strategy
    }

    /// The sum of the events' costs, without the switch, and the state after the last event.
    pub fn total(&self) -> &Figures {
        &self.total
    }

    /// The rebalance that takes the group from the input's ownership to this strategy's, before
    /// any event. It has no backlog.
    pub fn switch(&self) -> &Figures {
        &self.switch
    }

    /// Each event, in order, with its figures.
    pub fn events(&self) -> impl ExactSizeIterator<Item = (&Event, &Figures)> + Clone {
        self.events
            .iter()
            .map(|event| (&event.event, &event.figures))
    }
}
