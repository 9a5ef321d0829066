//! The figures on lag.

use std::time::Duration;

use serde::Serialize;

use super::figures::median;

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
