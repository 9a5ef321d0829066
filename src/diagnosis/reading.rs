//! The traffic and the lag of some partitions, and which way that lag is going.

use serde::Serialize;

use crate::GroupState;

/// Commits come a little late, and the two looks at a group are not instants, so a healthy lag can
/// reach this many commit intervals of traffic.
const SLACK: f64 = 1.5;
/// Fewer records than this are never a lag worth a word: a transaction's markers count as lag, and
/// a quiet partition gets its records in bursts.
pub(super) const FEW_RECORDS: f64 = 20.0;
/// Without rates, nothing says how much lag is normal. This much is worth a second look.
const NOTABLE_LAG: f64 = 1000.0;

/// Which way a lag is going.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Trend {
    /// The lag is no more than what builds up between two commits.
    KeepingUp,
    /// The lag grew by more than commits explain.
    FallingBehind,
    /// The lag shrank by more than commits explain.
    CatchingUp,
    /// There is a backlog, and it changed by no more than commits explain.
    Level,
}

/// The traffic and the lag of one member's partitions. A figure is `None` if the group's state
/// does not give it.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Reading {
    member: String,
    partitions: usize,
    rate_per_second: Option<f64>,
    lag: Option<u64>,
    lag_growth_per_second: Option<f64>,
    trend: Option<Trend>,
}

impl Reading {
    /// `commit_interval` is in seconds.
    pub(super) fn new<'a>(
        member: &str,
        partitions: impl IntoIterator<Item = (&'a str, i32)>,
        state: &GroupState,
        commit_interval: f64,
    ) -> Self {
        let mut reading = Self {
            member: member.to_owned(),
            partitions: 0,
            rate_per_second: None,
            lag: None,
            lag_growth_per_second: None,
            trend: None,
        };
        let add = |sum: &mut Option<f64>, part: Option<f64>| {
            *sum = part.map(|part| sum.unwrap_or(0.0) + part).or(*sum);
        };
        for (topic, number) in partitions {
            reading.partitions += 1;
            let rate = state.topic(topic).and_then(|topic| topic.rate(number));
            add(&mut reading.rate_per_second, rate);
            add(
                &mut reading.lag_growth_per_second,
                state.lag_growth(topic, number),
            );
            if let Some(lag) = state.lag(topic, number) {
                reading.lag = Some(lag.saturating_add(reading.lag.unwrap_or(0)));
            }
        }
        reading.trend = reading.find_trend(state, commit_interval);
        reading
    }

    /// The member's id.
    pub fn member(&self) -> &str {
        &self.member
    }

    /// How many partitions it owns.
    pub fn partitions(&self) -> usize {
        self.partitions
    }

    /// The records a second that are produced to them.
    pub fn rate(&self) -> Option<f64> {
        self.rate_per_second
    }

    /// Their lag, in records.
    pub fn lag(&self) -> Option<u64> {
        self.lag
    }

    /// The records a second by which their lag grew. The timing of commits alone moves it a
    /// little, which [`trend`](Self::trend) allows for.
    pub fn lag_growth(&self) -> Option<f64> {
        self.lag_growth_per_second
    }

    /// Which way their lag is going.
    pub fn trend(&self) -> Option<Trend> {
        self.trend
    }

    /// The records a second that the member committed.
    pub(super) fn handled(&self) -> Option<f64> {
        Some((self.rate()? - self.lag_growth()?).max(0.0))
    }

    /// Whether the lag is more than a healthy member has.
    pub(super) fn has_backlog(&self, commit_interval: f64) -> bool {
        let normal = self.wobble(commit_interval).unwrap_or(NOTABLE_LAG);
        self.lag.is_some_and(|lag| lag as f64 > normal)
    }

    /// The records by which lag rises between two commits, and falls at the second.
    fn wobble(&self, commit_interval: f64) -> Option<f64> {
        Some((self.rate()? * commit_interval * SLACK).max(FEW_RECORDS))
    }

    fn find_trend(&self, state: &GroupState, commit_interval: f64) -> Option<Trend> {
        let wobble = self.wobble(commit_interval)?;
        let change = self.lag_growth()? * state.apart()?.as_secs_f64();
        Some(match change {
            _ if self.lag? as f64 <= wobble => Trend::KeepingUp,
            _ if change > wobble => Trend::FallingBehind,
            _ if change < -wobble => Trend::CatchingUp,
            _ => Trend::Level,
        })
    }
}
