//! A group's figures and findings.

use std::cmp::Ordering;

use serde::Serialize;

use super::case::Case;
use super::finding::{Finding, FindingKind};
use super::options::{Error, Options};
use super::racks::RackReads;
use super::reading::{Reading, Trend};
use super::remedy::{self, Spread};
use super::{lag, load, ownership, racks, sizing};
use crate::GroupState;

/// What is wrong with one group, and the figures that show it. A figure is `None` if the group's
/// state cannot give it.
///
/// In serde it is one of the groups of `assignor check --format json`.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Diagnosis {
    group: Option<String>,
    members: usize,
    partitions: usize,
    rate_per_second: Option<f64>,
    lag: Option<u64>,
    lag_growth_per_second: Option<f64>,
    trend: Option<Trend>,
    capacity_per_second: Option<f64>,
    capacity_is_observed: bool,
    members_needed: Option<usize>,
    findings: Vec<Finding>,
    cross_rack_from_leaders: Option<RackReads>,
    cross_rack_from_nearest_replica: Option<RackReads>,
    readings: Vec<Reading>,
    #[serde(skip)]
    joined: Option<[String; 2]>,
    #[serde(skip)]
    looks_uneven: bool,
}

impl Diagnosis {
    /// Examines a group. Topics to which no member subscribes are leftovers and do not count,
    /// unless the group has no members.
    ///
    /// # Errors
    ///
    /// The group is not valid.
    pub fn of(state: &GroupState, options: &Options) -> Result<Self, Error> {
        let case = Case::new(state, options)?;
        let members_needed = case
            .limit()
            .and_then(|it| sizing::members_needed(&case.group, it));
        let leaders = RackReads::from_leaders(&case);
        let nearest = RackReads::from_nearest_replica(&case);
        let best = case.shows_owners().then(|| Spread::best(&case)).flatten();
        let uneven = best
            .as_ref()
            .and_then(|best| load::uneven_load(&case, best));
        let with_remedy = |finding: Finding| {
            let terms = remedy::other_strategy(&case).filter(|_| uneven.is_none());
            let cheapest = |best| remedy::cheapest(&case, best, members_needed, terms);
            finding.followed_by(best.as_ref().and_then(cheapest))
        };
        let mut findings = vec![
            lag::falling_behind(&case)
                .map(with_remedy)
                .or_else(|| load::too_few_members(&case, members_needed)),
            lag::stalled(&case),
            lag::slow_member(&case),
            lag::backlog(&case),
            lag::no_members(&case),
            load::hot_partition(&case),
            ownership::rebalancing(&case),
            ownership::idle_members(&case),
            racks::unknown_rack(&case),
            racks::cross_rack(&case, leaders, nearest),
        ];
        if case.shows_owners() {
            findings.extend([
                uneven,
                ownership::unread(&case),
                ownership::split_pairs(&case),
            ]);
        }
        let mut findings = Vec::from_iter(findings.into_iter().flatten());
        findings.sort_by_key(|finding| finding.kind().rank());
        Ok(Self {
            group: state.name().map(str::to_owned),
            members: case.readings.len(),
            partitions: case.whole.partitions(),
            rate_per_second: case.whole.rate(),
            lag: case.whole.lag(),
            lag_growth_per_second: case.whole.lag_growth(),
            trend: worst_trend(&case),
            capacity_per_second: case.capacity.map(|it| it.per_second),
            capacity_is_observed: case.capacity.is_some_and(|it| it.is_observed),
            members_needed,
            findings,
            cross_rack_from_leaders: leaders,
            cross_rack_from_nearest_replica: nearest,
            joined: super::joins::joined(&case.group, &case.owned)
                .map(|pair| pair.map(str::to_owned)),
            looks_uneven: super::end_offsets::busy_partitions(state, &case.group).is_some(),
            readings: case.readings,
        })
    }

    /// The group id.
    pub fn group(&self) -> Option<&str> {
        self.group.as_deref()
    }

    /// The number of members.
    pub fn members(&self) -> usize {
        self.members
    }

    /// The number of partitions that the group reads.
    pub fn partitions(&self) -> usize {
        self.partitions
    }

    /// The records a second that are produced to those partitions, before any growth.
    pub fn rate(&self) -> Option<f64> {
        self.rate_per_second
    }

    /// The records that the group has yet to read.
    pub fn lag(&self) -> Option<u64> {
        self.lag
    }

    /// The records a second by which the lag grew. The timing of commits alone moves it a little,
    /// which [`trend`](Self::trend) allows for.
    pub fn lag_growth(&self) -> Option<f64> {
        self.lag_growth_per_second
    }

    /// Which way the lag is going, on the member where that is worst.
    pub fn trend(&self) -> Option<Trend> {
        self.trend
    }

    /// The records a second that a member of capacity 1 is taken to handle.
    pub fn capacity(&self) -> Option<f64> {
        self.capacity_per_second
    }

    /// Whether the capacity is what members were seen to handle. It is, if the options give none,
    /// or if a member keeps up with more than they give.
    pub fn capacity_is_observed(&self) -> bool {
        self.capacity_is_observed
    }

    /// The fewest members that keep up with the traffic, growth included, if
    /// [`Weighted`](crate::Weighted) spreads it. That leaves nothing to spare. It is also `None`
    /// if no number is enough, and there is then a [`HotPartition`](FindingKind::HotPartition).
    pub fn members_needed(&self) -> Option<usize> {
        self.members_needed
    }

    /// What is wrong, the worst first. No kind comes twice.
    pub fn findings(&self) -> &[Finding] {
        &self.findings
    }

    /// Whether there is a finding of this kind.
    pub fn has(&self, kind: FindingKind) -> bool {
        self.findings.iter().any(|finding| finding.kind() == kind)
    }

    /// What crosses racks if consumers read from leaders, as they do by default.
    pub fn cross_rack_from_leaders(&self) -> Option<RackReads> {
        self.cross_rack_from_leaders
    }

    /// What crosses racks if the brokers' `replica.selector.class` sends consumers to a replica in
    /// their own rack.
    pub fn cross_rack_from_nearest_replica(&self) -> Option<RackReads> {
        self.cross_rack_from_nearest_replica
    }

    /// Two topics whose join would work today.
    pub fn joined(&self) -> Option<[&str; 2]> {
        Some(self.joined.as_ref()?.each_ref().map(String::as_str))
    }

    /// Whether the end offsets show that some partitions get far more traffic than the rest.
    pub fn looks_uneven(&self) -> bool {
        self.looks_uneven
    }

    /// The figures of each member, in the order of their ids.
    pub fn readings(&self) -> &[Reading] {
        &self.readings
    }

    /// An order for sorting: by the worst finding, then by how fast lag grows where it does, then
    /// by lag, then by name.
    pub fn worst_first(&self, other: &Self) -> Ordering {
        let rank = |it: &Self| {
            it.findings
                .first()
                .map_or(usize::MAX, |it| it.kind().rank())
        };
        let growth = |it: &Self| {
            let growth = it
                .lag_growth()
                .filter(|_| it.trend == Some(Trend::FallingBehind));
            growth.unwrap_or(0.0)
        };
        (rank(self).cmp(&rank(other)))
            .then(growth(other).total_cmp(&growth(self)))
            .then(other.lag.cmp(&self.lag))
            .then(self.group.cmp(&other.group))
    }
}

/// One member that falls behind would vanish in the wobble of a large group's total.
fn worst_trend(case: &Case<'_>) -> Option<Trend> {
    let mut worst_first = [Trend::FallingBehind, Trend::Level, Trend::CatchingUp].into_iter();
    let readings = || case.readings.iter().chain([&case.whole]);
    let worst = worst_first.find(|&trend| readings().any(|it| it.trend() == Some(trend)));
    worst.or(case.whole.trend())
}
