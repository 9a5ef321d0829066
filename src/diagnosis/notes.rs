//! What is worth knowing about a group, even one that keeps up.

use foldhash::HashMap;

use super::case::{Case, size, total_lag};
use super::finding::{Finding, FindingKind};
use super::sizing::Spread;
use crate::history::{Reader, Status, Track, Trend};
use crate::{Assignor, Quality, Sticky, TopicView};

/// A busiest member with this many times the load that it need have makes a group uneven.
const UNEVEN: f64 = 1.4;
/// With fewer records than this, chance decides which member or partition is the busiest.
const FEWEST_RECORDS: f64 = 500.0;
/// A partition stands out if it has received this many times the records of its topic's median.
const BUSIER: f64 = 2.0;
/// Without rates, nothing says how much lag is normal. This much is worth a second look.
const NOTABLE_LAG: f64 = 1000.0;

pub fn all(case: &Case<'_>) -> impl Iterator<Item = Finding> {
    let finders = [
        backlog,
        uneven_load,
        uneven_traffic,
        leftover_offsets,
        idle_members,
        split_pairs,
    ];
    finders.into_iter().filter_map(|find| find(case))
}

fn backlog(case: &Case<'_>) -> Option<Finding> {
    let has_backlog = |reader: &&Reader<'_>| match case.trend(reader) {
        Some(trend) => matches!(trend, Trend::CatchingUp | Trend::Level),
        None => {
            let normal = case
                .total_rate(&reader.tracks, 0)
                .map_or(NOTABLE_LAG, |rate| reader.pace.normal_lag(rate));
            total_lag(case.tracks(&reader.tracks)).is_some_and(|lag| lag as f64 > normal)
        }
    };
    let readers = Vec::from_iter(case.analysis.readers.iter().filter(has_backlog));
    let drains_in = |reader: &&Reader<'_>| {
        let flow = Some(&reader.flow).filter(|flow| flow.trend == Some(Trend::CatchingUp))?;
        Some(flow.waiting() / (flow.done? - flow.rate?))
            .filter(|seconds| seconds.is_finite() && *seconds > 0.0)
    };
    let times: Option<Vec<_>> = readers.iter().map(drains_in).collect();
    let tracks = readers
        .iter()
        .flat_map(|reader| case.tracks(&reader.tracks));
    let most = tracks
        .clone()
        .filter_map(|track| track.latest.lag())
        .max()
        .filter(|_| !case.is_dead())?;
    let longest = tracks
        .clone()
        .filter(|track| track.latest.lag() >= Some(most / 4));
    Some(case.about(FindingKind::Backlog, longest).with(|figures| {
        figures.records = total_lag(tracks).unwrap_or(0) as f64;
        figures.seconds = times.into_iter().flatten().fold(0.0, f64::max);
    }))
}

fn uneven_load(case: &Case<'_>) -> Option<Finding> {
    // Uneven counts are the very purpose of a weighted strategy.
    let is_meant =
        case.strategy().is_some_and(|entry| entry.is_weighted()) && !case.group.is_weighted();
    let load = |reader: &Reader<'_>| {
        let share = case
            .tracks(&reader.tracks)
            .map(|track| (track.topic, track.partition));
        case.group.weight_of(share) / size(reader)
    };
    let readers = case
        .analysis
        .readers
        .iter()
        .filter(|_| case.shows_owners() && !is_meant);
    let peak = readers.clone().map(load).reduce(f64::max)?;
    let seconds = case.analysis.seconds_since(0);
    if case.has_rates && seconds > 0.0 && peak * seconds < FEWEST_RECORDS {
        return None;
    }
    let best =
        Spread::best(&case.group, &case.analysis.owned).filter(|best| peak > best.peak * UNEVEN)?;
    let busiest = readers.filter(|reader| load(reader) == peak);
    let found = case.about(
        FindingKind::UnevenLoad,
        busiest.flat_map(|reader| case.tracks(&reader.tracks)),
    );
    Some(found.with(|figures| (figures.ratio, figures.count) = (peak / best.peak, best.moved)))
}

/// An end offset counts the records that a partition has ever received. Topics differ in age, so
/// only partitions of one topic are compared.
fn uneven_traffic(case: &Case<'_>) -> Option<Finding> {
    let (mut busy, mut ratio) = (Vec::new(), 0.0_f64);
    let topics = case.analysis.tracks.chunk_by(|a, b| a.topic == b.topic);
    for tracks in topics.filter(|_| !case.group.is_weighted() && !case.has_rates) {
        let end = |track: &Track<'_>| Some(track.latest.end? as f64);
        let mut ends = Vec::from_iter(tracks.iter().filter_map(end));
        ends.sort_by(f64::total_cmp);
        let median = ends
            .get(ends.len().saturating_sub(1) / 2)
            .map_or(1.0, |end| end.max(1.0));
        for track in tracks
            .iter()
            .filter(|track| end(track) >= Some(FEWEST_RECORDS.max(median * BUSIER)))
        {
            busy.push(track);
            ratio = ratio.max(end(track)? / median);
        }
    }
    let found = case.about(FindingKind::UnevenTraffic, busy.iter().copied());
    (!busy.is_empty()).then(|| found.with(|figures| figures.ratio = ratio))
}

fn leftover_offsets(case: &Case<'_>) -> Option<Finding> {
    let leftovers = case
        .analysis
        .leftovers
        .iter()
        .filter(|track| !track.standstill().is_empty());
    let lag = total_lag(leftovers.clone())? as f64;
    Some(
        case.about(FindingKind::LeftoverOffsets, leftovers)
            .with(|figures| figures.records = lag),
    )
}

fn idle_members(case: &Case<'_>) -> Option<Finding> {
    let idle = case
        .analysis
        .readers
        .iter()
        .filter(|reader| reader.tracks.is_empty());
    let idle = Vec::from_iter(idle.filter_map(|reader| Some(reader.member?.id().to_owned())));
    if idle.is_empty() || case.analysis.owners.status() == Status::Rebalancing {
        return None;
    }
    let balanced = Sticky::new()
        .assign(&case.group, &case.analysis.owned)
        .ok()?;
    let unavoidable = Quality::of(&case.group, &balanced).idle_members();
    let mut found =
        Finding::note(FindingKind::IdleMembers).with(|figures| figures.count = unavoidable);
    found.members = if case.shows_owners() {
        idle
    } else {
        Vec::new()
    };
    (case.shows_owners() || unavoidable > 0).then_some(found)
}

/// A topic, and the owner of each of its partitions.
type TopicOwners<'c> = (&'c str, Vec<Option<&'c str>>);

/// Each set of topics with the same subscribers and the same partition count, which an application
/// could be joining.
fn joinable<'c>(case: &'c Case<'_>) -> Vec<Vec<TopicOwners<'c>>> {
    let (group, owned) = (&case.analysis.group, &case.analysis.owned);
    let (mut places, mut sets) = (HashMap::default(), Vec::<Vec<TopicView<'_>>>::new());
    for (topic, audience) in group.topics().zip(&group.audiences.of_topic) {
        if topic.subscribers().len() > 0 && !case.is_foreign() {
            let place = *places
                .entry((audience, topic.partition_count()))
                .or_insert(sets.len());
            sets.resize(sets.len().max(place + 1), Vec::new());
            sets[place].push(topic);
        }
    }
    let with_owners = |topic: &TopicView<'c>| {
        let owners = (0..topic.partition_count()).map(|number| owned.owner(topic.name(), number));
        (topic.name(), owners.collect())
    };
    let sets = sets.iter().filter(|set| set.len() > 1);
    sets.map(|set| set.iter().map(with_owners).collect())
        .collect()
}

fn split_pairs(case: &Case<'_>) -> Option<Finding> {
    let mut split = Vec::new();
    for set in joinable(case) {
        for number in 0..set[0].1.len() {
            let mut owners = set.iter().filter_map(|(_, owners)| owners[number]);
            let first = owners.next();
            if owners.any(|owner| Some(owner) != first) {
                split.extend(set.iter().map(|&(topic, _)| (topic, number as i32)));
            }
        }
    }
    let mut found = Finding::note(FindingKind::SplitPairs);
    found.partitions = split.into_iter().collect();
    (!found.partitions.is_empty() && case.shows_owners()).then_some(found)
}

/// Two topics whose join would work today.
pub fn joined(case: &Case<'_>) -> Option<[String; 2]> {
    joinable(case).into_iter().find_map(|set| {
        let mut by_owners = HashMap::default();
        let mut topics = set.into_iter();
        topics.find_map(|(topic, owners)| {
            Some([by_owners.insert(owners, topic)?, topic].map(str::to_owned))
        })
    })
}
