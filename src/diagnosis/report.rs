//! A group's verdict, with the findings and figures behind it.

use std::borrow::Cow;
use std::cmp::Ordering;

use serde::Serialize;

use super::case::{Case, total_lag};
use super::finding::{Finding, FindingKind};
use super::options::{DiagnosisError, Options};
use super::racks::{self, RackReads};
use super::remedy::Remedy;
use super::{capacity, faults, notes};
use crate::history::{Flow, History, Reader, Track, Trend};

/// Whether a group needs attention. The worst sorts first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Health {
    /// Records are not being read as they should be.
    Failing,
    /// The looks cannot tell.
    #[default]
    Unknown,
    /// The group keeps up, whatever notes there are about it.
    Ok,
}

/// The traffic and the lag of one member's partitions. A figure is `None` if the looks do not give
/// it.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Reading {
    /// The member's id.
    pub member: String,
    /// How many partitions it owns.
    pub partitions: usize,
    /// The records a second that are produced to them.
    pub rate_per_second: Option<f64>,
    /// Their lag, in records.
    pub lag: Option<u64>,
    /// The records a second by which that grew, while its trend has held.
    pub lag_growth_per_second: Option<f64>,
    /// Which way it is going.
    pub trend: Option<Trend>,
    /// How old the oldest unread record is.
    pub behind_seconds: Option<f64>,
}

/// Whether one group is failing, why, and the figures that show it. A figure is `None` if the looks
/// cannot give it.
///
/// In serde it has the keys of a group in `assignor check --format json`, but for `findings` and
/// `remedies`, to which the command adds sentences.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Diagnosis {
    group: Option<String>,
    status: Health,
    cause: Option<FindingKind>,
    behind_seconds: Option<f64>,
    members: usize,
    partitions: usize,
    rate_per_second: Option<f64>,
    lag: Option<u64>,
    lag_growth_per_second: Option<f64>,
    trend: Option<Trend>,
    capacity_per_second: Option<f64>,
    capacity_is_observed: bool,
    members_needed: Option<usize>,
    cross_rack_from_leaders: Option<RackReads>,
    cross_rack_from_nearest_replica: Option<RackReads>,
    readings: Vec<Reading>,
    #[serde(skip)]
    findings: Vec<Finding>,
    #[serde(skip)]
    remedies: Vec<Remedy>,
    #[serde(skip)]
    lags: Vec<(f64, f64)>,
    #[serde(skip)]
    joined: Option<[String; 2]>,
    /// The kinds of which the looks could have shown a finding.
    #[serde(skip)]
    examined: Vec<FindingKind>,
}

impl Diagnosis {
    /// Examines a [`History`], or a [`GroupState`](crate::GroupState) that sums one up.
    ///
    /// # Errors
    ///
    /// The group is not valid.
    pub fn of<'a>(
        history: impl Into<Cow<'a, History>>,
        options: &Options,
    ) -> Result<Self, DiagnosisError> {
        let history = history.into();
        let case = Case::new(&history, options)?;
        let analysis = &case.analysis;
        let assessment = capacity::assess(&case)?;
        let ways = [
            RackReads::from_leaders(&case),
            RackReads::from_nearest_replica(&case),
        ];
        let about_racks = [racks::unknown_rack(&case), racks::cross_rack(ways)];
        // Members that may not share their topics cannot be asked to share their load.
        let notes = notes::all(&case)
            .filter(|note| note.kind != FindingKind::UnevenLoad || !assessment.may_differ);
        let findings = faults::all(&case).chain(assessment.findings).chain(notes);
        let findings = merge(
            findings.chain(about_racks.into_iter().flatten()).collect(),
            case.state.members().len(),
        );

        // Falling behind is the symptom, and so the cause only if nothing explains it.
        let faults = findings.iter().filter(|finding| finding.is_fault);
        let cause = faults.min_by_key(|finding| finding.kind == FindingKind::FallingBehind);
        let can_predict = assessment.is_complete && assessment.capacity.is_some();
        let is_judged = if case.is_predicted() {
            can_predict
        } else {
            is_seen(&case)
        };
        let (status, remedies) = match cause {
            Some(cause) => (Health::Failing, cause.remedies.clone()),
            None if is_judged => (Health::Ok, Vec::new()),
            None => (Health::Unknown, vec![Remedy::WatchLonger]),
        };
        let all = Vec::from_iter(0..analysis.tracks.len());
        let lags = case
            .whole
            .points
            .iter()
            .map(|point| (point.seconds, point.waiting));
        Ok(Self {
            group: history.latest().state().name().map(str::to_owned),
            status,
            cause: cause.map(Finding::kind),
            behind_seconds: behind_seconds(analysis.tracks.iter()),
            members: case.state.members().len(),
            partitions: all.len(),
            rate_per_second: case.total_rate(&all, 0),
            lag: total_lag(analysis.tracks.iter()),
            lag_growth_per_second: lag_growth(&case, &all, &case.whole),
            trend: worst_trend(&case),
            capacity_per_second: assessment
                .capacity
                .map(|capacity| capacity.per_second)
                .or(options.capacity),
            capacity_is_observed: assessment
                .capacity
                .is_some_and(|capacity| capacity.is_observed),
            members_needed: assessment.members_needed,
            cross_rack_from_leaders: ways[0],
            cross_rack_from_nearest_replica: ways[1],
            readings: analysis
                .readers
                .iter()
                .filter_map(|reader| reading(&case, reader))
                .collect(),
            lags: lags.collect(),
            joined: notes::joined(&case),
            examined: FindingKind::all()
                .filter(|&kind| could_show(&case, kind, is_judged))
                .collect(),
            remedies,
            findings,
        })
    }

    /// The diagnosis of a group of which nothing could be read.
    pub fn unknown(group: Option<String>) -> Self {
        Self {
            group,
            ..Self::default()
        }
    }

    /// The group id.
    pub fn group(&self) -> Option<&str> {
        self.group.as_deref()
    }

    /// Whether the group is failing, or would be at the traffic assumed.
    pub fn status(&self) -> Health {
        self.status
    }

    /// The kind of the one finding that explains a failing group.
    pub fn cause(&self) -> Option<FindingKind> {
        self.cause
    }

    /// What would remove the cause, the best first.
    pub fn remedies(&self) -> &[Remedy] {
        &self.remedies
    }

    /// What was found, in the order of the kinds. No kind comes twice.
    pub fn findings(&self) -> &[Finding] {
        &self.findings
    }

    /// Whether there is a finding of this kind.
    pub fn has(&self, kind: FindingKind) -> bool {
        self.findings.iter().any(|finding| finding.kind() == kind)
    }

    /// Whether the looks show enough to rule out a finding of this kind, where there is none.
    pub fn can_tell(&self, kind: FindingKind) -> bool {
        self.examined.contains(&kind)
    }

    /// How old the oldest unread record is. Unless the source gives that, it is worked out from the
    /// end offsets of earlier looks.
    pub fn behind_seconds(&self) -> Option<f64> {
        self.behind_seconds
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

    /// For each look, the seconds since the first, and the records that waited.
    pub fn lag_over_time(&self) -> &[(f64, f64)] {
        &self.lags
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
    /// [`Weighted`](crate::Weighted) spreads it. That leaves nothing to spare. It is also `None` if
    /// no number is enough.
    pub fn members_needed(&self) -> Option<usize> {
        self.members_needed
    }

    /// Two topics that the application may be joining, since partitions of one number have one
    /// owner. A strategy that does not keep joins would separate them.
    pub fn joined(&self) -> Option<[&str; 2]> {
        Some(self.joined.as_ref()?.each_ref().map(String::as_str))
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

    /// The figures of each member, in the order of their ids.
    pub fn readings(&self) -> &[Reading] {
        &self.readings
    }

    /// An order for sorting: by status, then by the seconds behind, then by lag, then by name.
    pub fn worst_first(&self, other: &Self) -> Ordering {
        let behind = |diagnosis: &Self| diagnosis.behind_seconds.unwrap_or(0.0);
        (self.status.cmp(&other.status))
            .then(behind(other).total_cmp(&behind(self)))
            .then(other.lag.cmp(&self.lag))
            .then(self.group.cmp(&other.group))
    }
}

/// Leaves one finding of each kind. The first gives the figures and the remedies, and later faults
/// add their members, their partitions, and the members that they lack in a group of `members`.
fn merge(mut findings: Vec<Finding>, members: usize) -> Vec<Finding> {
    findings.sort_by_key(|finding| (finding.kind, !finding.is_fault));
    let merge_kind = |all: &[Finding]| {
        let all = Vec::from_iter(
            all.iter()
                .filter(|finding| finding.is_fault == all[0].is_fault),
        );
        let mut first = all[0].clone();
        first.members = all
            .iter()
            .flat_map(|finding| finding.members.iter().cloned())
            .collect();
        first.members.sort_unstable();
        first.members.dedup();
        first.partitions = all
            .iter()
            .flat_map(|finding| finding.partitions.iter())
            .collect();
        let added = all
            .iter()
            .flat_map(|finding| &finding.remedies)
            .map(|remedy| match remedy {
                Remedy::AddMembers { members: total } => total - members,
                _ => 0,
            });
        let total = members + added.sum::<usize>();
        for remedy in &mut first.remedies {
            if let Remedy::AddMembers { members } = remedy {
                *members = total;
            }
        }
        first
    };
    findings
        .chunk_by(|a, b| a.kind == b.kind)
        .map(merge_kind)
        .collect()
}

/// Whether every partition was watched for long enough to show a fault.
fn is_seen(case: &Case<'_>) -> bool {
    let readers = case.analysis.readers.iter().chain(&case.parts);
    let mut readers = readers.filter(|reader| !reader.tracks.is_empty());
    let may_be_between_commits = case.is_dead() && case.whole.rate > Some(0.0);
    readers.all(|reader| case.trend(reader).is_some()) && !may_be_between_commits
}

fn could_show(case: &Case<'_>, kind: FindingKind, is_judged: bool) -> bool {
    use FindingKind::*;
    let (hidden, is_empty) = (
        case.analysis.owners.hidden(),
        case.state.members().len() == 0,
    );
    let shows_owners = case.shows_owners() || (is_empty && !hidden.owners);
    let tracks = || case.analysis.tracks.iter();
    match kind {
        FallingBehind | HotPartition | TooFewMembers | TooFewPartitions => is_judged,
        NoCommits | Unstable | Rewound | Stalled | Starved | SharedLimit | SlowMember => {
            is_seen(case)
        }
        DataLoss => tracks().all(|track| track.latest.start.is_some()),
        OpenTransaction => {
            is_seen(case)
                && tracks()
                    .all(|track| track.latest.stable.is_some() || !case.analysis.is_standing(track))
        }
        OffsetOutOfRange | Backlog | UnevenTraffic | LeftoverOffsets => {
            tracks().all(|track| !track.points.is_empty())
        }
        NoMembers => !hidden.owners,
        Unread | UnevenLoad | SplitPairs => shows_owners,
        IdleMembers => shows_owners && (is_empty || !hidden.idle_members),
        Rebalancing | UnknownRack | CrossRack => true,
    }
}

fn behind_seconds<'t>(tracks: impl Iterator<Item = &'t Track<'t>>) -> Option<f64> {
    let ages = tracks
        .filter(|track| track.latest.lag().is_some())
        .map(Track::behind_seconds);
    ages.reduce(|a, b| Some(a?.max(b?)))?
}

fn lag_growth(case: &Case<'_>, tracks: &[usize], flow: &Flow) -> Option<f64> {
    total_lag(case.tracks(tracks))?;
    Some(flow.rate? - flow.done?)
}

fn reading(case: &Case<'_>, reader: &Reader<'_>) -> Option<Reading> {
    Some(Reading {
        member: reader.member?.id().to_owned(),
        partitions: reader.tracks.len(),
        rate_per_second: case.total_rate(&reader.tracks, reader.flow.since),
        lag: total_lag(case.tracks(&reader.tracks)),
        lag_growth_per_second: lag_growth(case, &reader.tracks, &reader.flow),
        trend: case.trend(reader),
        behind_seconds: behind_seconds(case.tracks(&reader.tracks)),
    })
}

/// One member that falls behind would vanish in the noise of a large group's total.
fn worst_trend(case: &Case<'_>) -> Option<Trend> {
    let readers = case.analysis.readers.iter().chain(&case.parts);
    let trends = Vec::from_iter(readers.filter_map(|reader| case.trend(reader)));
    let worst_first = [
        Trend::FallingBehind,
        Trend::Level,
        Trend::CatchingUp,
        Trend::KeepingUp,
    ];
    worst_first
        .into_iter()
        .find(|trend| trends.contains(trend) && (*trend == Trend::FallingBehind || is_seen(case)))
}
