//! Lag as a fluid: it flows into every partition at one rate, and out through its reader.
//!
//! A consumer with time to spare drains its partitions in proportion to their lag, so that they
//! empty together. Between two changes the total is therefore convex, and peaks only at a change.

use std::time::Duration;

use serde::Serialize;

use super::median::median_by;
use super::reading::Reading;
use crate::churn::Traffic;
use crate::churn::clock::{Millis, seconds};
use crate::churn::scenario::InitialGroup;

/// Rates that differ by less than this share are equal, but for rounding.
pub const TOLERANCE: f64 = 1e-9;
/// Between two changes, a curve has a point for at most this many members that catch up.
const CURVE_BENDS: usize = 12;

/// What an event does to the group's lag, under the [`Traffic`] in the options.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Backlog {
    peak_lag: f64,
    drain_seconds: Option<f64>,
    growth_per_second: f64,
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
    pub(in crate::churn) fn then(&self, next: &Self) -> Self {
        let longest = |last: f64| last.max(self.drain_seconds.unwrap_or(0.0));
        Self {
            peak_lag: self.peak_lag.max(next.peak_lag),
            drain_seconds: next.drain_seconds.map(longest),
            growth_per_second: next.growth_per_second,
        }
    }

    pub(in crate::churn) fn median(runs: &[&Self]) -> Self {
        let median = |figure: fn(&Self) -> f64| median_by(runs, |run| figure(run), f64::total_cmp);
        let drain = median(|run| run.drain_seconds.unwrap_or(f64::INFINITY));
        Self {
            peak_lag: median(|run| run.peak_lag),
            drain_seconds: drain.is_finite().then_some(drain),
            growth_per_second: median(|run| run.growth_per_second),
        }
    }
}

/// One consumer's partitions, taken together.
#[derive(Clone, Copy, Default)]
struct Queue {
    partitions: f64,
    lag: f64,
    /// What flows in each second, less what the consumer can handle.
    net_rate: f64,
}

impl Queue {
    fn lag_after(&self, seconds: f64) -> f64 {
        (self.lag + self.net_rate * seconds).max(0.0)
    }

    fn drains_in(&self) -> Option<f64> {
        let is_level = self.net_rate == 0.0 && self.lag == 0.0;
        (self.net_rate < 0.0)
            .then(|| self.lag / -self.net_rate)
            .or(is_level.then_some(0.0))
    }
}

/// The whole group at one moment.
struct Flow {
    /// By consumer.
    queues: Vec<Queue>,
    /// The partitions that nobody reads.
    unread: Queue,
    rate_per_partition: f64,
}

impl Flow {
    fn all(&self) -> impl Iterator<Item = &Queue> {
        self.queues.iter().chain([&self.unread])
    }

    fn lag_after(&self, seconds: f64) -> f64 {
        self.all().map(|queue| queue.lag_after(seconds)).sum()
    }
}

/// The lag of every partition during a run.
pub struct Lag {
    traffic: Traffic,
    consumers: usize,
    /// By slot.
    records: Vec<f64>,
    peak: f64,
    now: f64,
    /// The total lag at times in seconds, if a timeline is wanted.
    pub curve: Option<Vec<(f64, f64)>>,
}

impl Lag {
    pub fn new(traffic: Traffic, initial: &InitialGroup, consumers: usize) -> Self {
        let mut records = vec![0.0; initial.layout.slot_count() as usize];
        for &(slot, lag) in &initial.lag {
            records[slot as usize] = lag as f64;
        }
        Self {
            traffic,
            consumers,
            records,
            peak: 0.0,
            now: 0.0,
            curve: None,
        }
    }

    pub fn clear(&mut self) {
        self.records.fill(0.0);
    }

    pub fn open(&mut self) {
        (self.now, self.peak) = (0.0, self.records.iter().fold(0.0, |sum, lag| sum + lag));
        if let Some(curve) = &mut self.curve {
            *curve = vec![(0.0, self.peak)];
        }
    }

    pub fn advance(&mut self, slots: &[Reading], time: Millis) {
        let (flow, time) = (self.flow(slots), seconds(time));
        for (lag, reading) in self.records.iter_mut().zip(slots) {
            match reading {
                Reading::NotYet => {}
                Reading::Paused { .. } => *lag += flow.rate_per_partition * time,
                Reading::By(consumer) => {
                    let queue = &flow.queues[consumer.index()];
                    if queue.net_rate >= 0.0 {
                        *lag += queue.net_rate * time / queue.partitions;
                    } else if queue.lag > 0.0 {
                        *lag *= queue.lag_after(time) / queue.lag;
                    }
                }
            }
        }
        self.peak = self.peak.max(flow.lag_after(time));
        self.draw(&flow, time);
        self.now += time;
    }

    /// Ends an event, and lets every consumer that can catch up do so before the next.
    pub fn close(&mut self, slots: &[Reading]) -> Backlog {
        let flow = self.flow(slots);
        let drain = flow.all().try_fold(0.0, |longest: f64, queue| {
            Some(longest.max(queue.drains_in()?))
        });
        for (lag, reading) in self.records.iter_mut().zip(slots) {
            if matches!(reading, Reading::By(consumer) if flow.queues[consumer.index()].net_rate < 0.0)
            {
                *lag = 0.0;
            }
        }
        self.draw(&flow, drain.unwrap_or(self.now.max(1.0)));
        Backlog {
            peak_lag: self.peak,
            drain_seconds: drain,
            growth_per_second: flow.all().map(|queue| queue.net_rate.max(0.0)).sum(),
        }
    }

    fn flow(&self, slots: &[Reading]) -> Flow {
        let (mut queues, mut unread) = (vec![Queue::default(); self.consumers], Queue::default());
        let mut partitions = 0_u32;
        for (lag, reading) in self.records.iter().zip(slots) {
            let queue = match reading {
                Reading::NotYet => continue,
                Reading::Paused { .. } => &mut unread,
                Reading::By(consumer) => &mut queues[consumer.index()],
            };
            queue.partitions += 1.0;
            queue.lag += lag;
            partitions += 1;
        }
        let rate_per_partition = self.traffic.rate() / f64::from(partitions.max(1));
        let capacity = self.traffic.capacity();
        unread.net_rate = unread.partitions * rate_per_partition;
        for queue in &mut queues {
            let net_rate = queue.partitions * rate_per_partition - capacity;
            if net_rate.abs() > TOLERANCE * capacity {
                queue.net_rate = net_rate;
            }
        }
        Flow {
            queues,
            unread,
            rate_per_partition,
        }
    }

    /// Extends the curve by `time`. It bends wherever a consumer catches up.
    fn draw(&mut self, flow: &Flow, time: f64) {
        let Some(curve) = &mut self.curve else { return };
        let bends = flow.all().filter_map(Queue::drains_in);
        let mut bends: Vec<f64> = bends.filter(|&bend| 0.0 < bend && bend < time).collect();
        bends.sort_by(|a, b| b.total_cmp(a));
        let step = bends.len().div_ceil(CURVE_BENDS).max(1);
        let times = bends.into_iter().step_by(step).rev().chain([time]);
        curve.extend(times.map(|time| (self.now + time, flow.lag_after(time))));
    }
}
