//! Why members that work as fast as they can fall behind.

use foldhash::HashMap;

use super::case::{Case, size};
use super::finding::{Finding, FindingKind};
use super::options::DiagnosisError;
use super::pool::{Capacity, Pool, pools};
use super::remedy::{self, Remedy};
use super::sizing::{self, Spread, exceeds};
use crate::Group;
use crate::history::{Reader, Status, Trend, first_with_these_owners};

/// A partition is hot only if it gets this many times the records of its topic's median.
const HOT: f64 = 2.0;
/// A partition is named if its lag grows by this share of what its member's worst one does.
const AT_FAULT: f64 = 0.25;
/// New members show a shared limit only if they were this share of the old ones, and brought less
/// than this share of what they should.
const NOTICEABLE: f64 = 0.25;

#[derive(Default)]
pub struct Assessment {
    pub findings: Vec<Finding>,
    /// That of the pool that is furthest behind.
    pub capacity: Option<Capacity>,
    pub members_needed: Option<usize>,
    /// Every pool that has traffic has a capacity.
    pub is_complete: bool,
    /// The members may differ in their subscriptions, which the looks do not show.
    pub may_differ: bool,
}

pub fn assess(case: &Case<'_>) -> Result<Assessment, DiagnosisError> {
    let mut pools = pools(case);
    let waiting = |pool: &Pool<'_, '_>| {
        pool.saturated()
            .map(|reader| reader.flow.waiting())
            .sum::<f64>()
    };
    pools.sort_by(|a, b| waiting(b).total_cmp(&waiting(a)));
    let mut assessment = Assessment {
        is_complete: true,
        ..Assessment::default()
    };
    let (mut needed, mut over, is_predicted) = (Some(0), Vec::new(), case.is_predicted());
    for pool in &pools {
        let Some(capacity) = pool.capacity(case).filter(|_| case.has_rates) else {
            needed = needed.map(|needed| needed + pool.members().count());
            assessment.is_complete = false;
            continue;
        };
        assessment.capacity.get_or_insert(capacity);
        let (group, limit) = (pool.group(case)?, capacity.per_second / case.options.growth);
        let fewest = sizing::members_needed(&group, limit);
        needed = needed.zip(fewest).map(|(needed, fewest)| needed + fewest);
        let since = pool.since();
        let load = |reader: &Reader<'_>| case.total_rate(&reader.tracks, since).unwrap_or(0.0);
        // Where no owners are shown, only the number of members can be judged.
        let is_short = |reader: &Reader<'_>| match reader.member {
            Some(_) => exceeds(load(reader), limit * size(reader)),
            None => fewest.is_none_or(|fewest| (1..fewest).contains(&group.members().len())),
        };
        let behind = match is_predicted {
            true => Vec::from_iter(
                pool.readers
                    .iter()
                    .map(|(reader, _)| *reader)
                    .filter(|reader| is_short(reader)),
            ),
            false => pool.saturated().collect(),
        };
        if !behind.is_empty() {
            assessment.findings.extend(pool.slow_member(case));
            assessment
                .findings
                .extend(shortage(case, &group, limit, &behind));
        }
        let most = |reader: &Reader<'_>| {
            reader
                .member
                .map_or(group.members().len() as f64, |_| size(reader))
        };
        let figures = |reader| {
            (
                reader,
                load(reader) * case.options.growth,
                capacity.per_second * most(reader),
            )
        };
        over.extend(behind.into_iter().filter(|_| is_predicted).map(figures));
    }
    assessment.members_needed = needed.filter(|_| assessment.capacity.is_some());
    if let Some(found) = shared_limit(case) {
        // What a member handles then depends on how many there are, so nothing follows from it.
        assessment = Assessment {
            findings: vec![found],
            ..Assessment::default()
        };
    }
    assessment.findings.extend(falling_behind(case, over));
    assessment.may_differ = pools.len() > 1 && case.analysis.owners.hidden().subscriptions;

    Ok(assessment)
}

/// Says what a pool lacks, if a member of capacity 1 can carry `limit` of today's traffic.
fn shortage(case: &Case<'_>, group: &Group, limit: f64, behind: &[&Reader<'_>]) -> Option<Finding> {
    let growth = case.options.growth;
    let with_rates = |found: Finding, rate: f64| {
        found.with(|figures| (figures.rate, figures.handled) = (rate * growth, limit * growth))
    };
    let heavy = sizing::too_heavy(group, limit);
    if let Some(&(topic, _, rate)) = heavy.first() {
        let mut medians = HashMap::default();
        let mut median = |topic| {
            *medians
                .entry(topic)
                .or_insert_with(|| sizing::median_weight(group, topic))
        };
        let hot = Vec::from_iter(
            heavy
                .iter()
                .copied()
                .filter(|&(topic, _, rate)| rate > median(topic) * HOT),
        );
        let (kind, at_fault, remedy) = match hot.first() {
            Some(&(topic, _, rate)) => (
                FindingKind::HotPartition,
                &hot,
                remedy::split_keys(rate, median(topic), limit),
            ),
            None => (
                FindingKind::TooFewPartitions,
                &heavy,
                remedy::add_partitions(group, topic, limit)?,
            ),
        };
        let mut found = Finding::note(kind);
        found.partitions = at_fault
            .iter()
            .map(|&(topic, number, _)| (topic, number))
            .collect();
        let owners = found
            .partitions
            .iter()
            .filter_map(|(topic, number)| case.analysis.owned.owner(topic, number));
        found.members = owners.map(str::to_owned).collect();
        let rate = hot.first().map_or(rate, |&(.., rate)| rate);
        return Some(with_rates(found, rate).fixed_by([remedy, Remedy::SpeedUp]));
    }
    let tracks = behind.iter().flat_map(|reader| case.tracks(&reader.tracks));
    let Some(best) = Spread::best_within(group, &case.analysis.owned, limit) else {
        let found = case.about(FindingKind::TooFewMembers, tracks);
        let found = with_rates(found, sizing::total_weight(group))
            .with(|figures| figures.count = group.members().len());
        return Some(
            found.fixed_by(
                remedy::more_members(case, group, limit)
                    .into_iter()
                    .chain([Remedy::SpeedUp]),
            ),
        );
    };
    let load = |reader: &&Reader<'_>| {
        group.weight_of(
            case.tracks(&reader.tracks)
                .map(|track| (track.topic, track.partition)),
        ) / size(reader)
    };
    let peak = behind.iter().map(load).fold(0.0, f64::max);
    exceeds(peak, limit).then(|| {
        let found = case.about(FindingKind::UnevenLoad, tracks);
        let found =
            found.with(|figures| (figures.ratio, figures.count) = (peak / best.peak, best.moved));
        found.fixed_by(remedy::same_members(case, group, limit, best.peak))
    })
}

/// `over` has the readers that are predicted to fall behind, each with its traffic and the most
/// that it can handle. If there are none, this names those that are seen to.
fn falling_behind<'c, 'a>(
    case: &'c Case<'a>,
    mut over: Vec<(&'c Reader<'a>, f64, f64)>,
) -> Option<Finding> {
    let (analysis, is_seen) = (&case.analysis, over.is_empty());
    if is_seen && !case.is_dead() {
        let readers = analysis.readers.iter().chain(&case.parts);
        let behind = readers.filter(|reader| case.trend(reader) == Some(Trend::FallingBehind));
        over.extend(
            behind
                .filter_map(|reader| Some((reader, reader.flow.rate?, reader.flow.done?.max(0.0)))),
        );
    }
    let mut at_fault = Vec::new();
    for (reader, ..) in &over {
        let growths = Vec::from_iter(case.tracks(&reader.tracks).map(|track| {
            match track.since(reader.flow.since) {
                [first, .., last] if is_seen => (track, last.waiting - first.waiting),
                _ => (track, case.rate(track, 0).unwrap_or(0.0)),
            }
        }));
        let most = growths
            .iter()
            .map(|&(_, growth)| growth)
            .fold(0.0, f64::max);
        at_fault.extend(
            growths
                .into_iter()
                .filter(|&(_, growth)| growth >= most * AT_FAULT)
                .map(|(track, _)| track),
        );
    }
    let found = case
        .about(FindingKind::FallingBehind, at_fault.into_iter())
        .with(|figures| {
            figures.rate = over.iter().map(|&(_, rate, _)| rate).sum();
            figures.handled = over.iter().map(|&(.., handled)| handled).sum();
        });
    (!over.is_empty()).then(|| found.fixed_by([Remedy::WatchLonger]))
}

/// Members were added, most still have a backlog, and together they handle little more than before.
fn shared_limit(case: &Case<'_>) -> Option<Finding> {
    let analysis = &case.analysis;
    let earlier = &analysis.looks[..analysis.settled];
    let last = earlier
        .iter()
        .rposition(|look| look.status() != Status::Rebalancing)?;
    let first = first_with_these_owners(&earlier[..=last]);
    let state = earlier[last].state();
    let owners = state.members().filter(|member| {
        state
            .claim(member.id())
            .is_some_and(|claim| !claim.partitions().is_empty())
    });
    let before = owners.count();
    let now = analysis
        .readers
        .iter()
        .filter(|reader| !reader.tracks.is_empty())
        .count();
    let pace = |from: usize, to: usize| {
        let mut points = case
            .whole
            .points
            .iter()
            .filter(|point| (from..=to).contains(&point.look));
        let (first, last) = (points.next()?, points.next_back()?);
        let seconds = Some(last.seconds - first.seconds)
            .filter(|&seconds| seconds >= analysis.pace.evidence())?;
        let was_behind = last.waiting - first.waiting
            > analysis
                .pace
                .normal_lag((last.arrived - first.arrived) / seconds);
        was_behind.then(|| (last.done - first.done) / seconds)
    };
    let (handled, handled_now) = (pace(first, last)?, pace(analysis.settled, usize::MAX)?);
    let added = now as f64 / before.max(1) as f64 - 1.0;
    let is_busy = |reader: &&Reader<'_>| {
        reader
            .flow
            .trend
            .is_some_and(|trend| trend != Trend::KeepingUp)
    };
    let busy = analysis.readers.iter().filter(is_busy).count();
    let is_limited = before > 0
        && added >= NOTICEABLE
        && busy * 2 > now
        && handled_now < handled * (1.0 + added * NOTICEABLE);
    let found = Finding::note(FindingKind::SharedLimit)
        .with(|figures| (figures.count, figures.handled) = (before, handled));
    is_limited.then(|| found.fixed_by([Remedy::RaiseSharedLimit]))
}
