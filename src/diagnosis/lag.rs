//! Findings about lag: whether it grows, where, and whether anybody is working on it.

use std::cmp::Reverse;
use std::time::Duration;

use super::case::{Case, named};
use super::end_offsets;
use super::finding::{Finding, FindingKind};
use super::reading::{Reading, Trend};
use super::sizing::exceeds;
use crate::words::{agreeing, counted, paragraph, rounded, time};

/// A member is slow if it handles less than this share of what a member can.
const SLOW: f64 = 0.7;
/// A partition is at fault if it has this share of what its member's worst partition has.
const AT_FAULT: f64 = 0.25;

/// The partitions of these members on which `figure` is highest, the highest first.
fn at_fault<'a>(
    case: &'a Case<'_>,
    members: &[&str],
    figure: impl Fn(&str, i32) -> Option<f64>,
) -> Vec<(&'a str, i32)> {
    let mut found = Vec::new();
    for member in members {
        let share = case
            .share(member)
            .filter_map(|it| Some((figure(it.0, it.1)?, it)));
        let share = Vec::from_iter(share);
        let most = share.iter().map(|(figure, _)| *figure).fold(0.0, f64::max);
        found.extend(
            share
                .into_iter()
                .filter(|(figure, _)| *figure >= most * AT_FAULT),
        );
    }
    found.sort_by(|a, b| b.0.total_cmp(&a.0));
    found.into_iter().map(|(_, partition)| partition).collect()
}

fn sum<'a>(readings: &[&'a Reading], figure: impl Fn(&'a Reading) -> Option<f64>) -> f64 {
    readings.iter().filter_map(|reading| figure(reading)).sum()
}

fn ids<'a>(readings: &[&'a Reading]) -> Vec<&'a str> {
    readings.iter().map(|reading| reading.member()).collect()
}

pub fn falling_behind(case: &Case<'_>) -> Option<Finding> {
    let seen = seen_to_fall_behind(case).or_else(|| behind_without_owner(case));
    seen.or_else(|| bound_to_fall_behind(case).filter(|_| !case.is_seen_as_it_is()))
}

fn seen_to_fall_behind(case: &Case<'_>) -> Option<Finding> {
    let is_behind = |reading: &&Reading| reading.trend() == Some(Trend::FallingBehind);
    let mut behind = Vec::from_iter(case.readings.iter().filter(is_behind));
    if behind.is_empty() {
        return None;
    }
    behind.sort_by_key(|reading| Reverse(reading.lag()));
    let members = ids(&behind);
    let partitions = at_fault(case, &members, |topic, number| {
        case.state.lag_growth(topic, number)
    });
    let verb = |one, several| agreeing(members.len(), one, several);
    let text = format!(
        "Lag grows by {} records a second, mostly on {}: {} {} {} a second and {} {}.",
        rounded(sum(&behind, Reading::lag_growth)),
        named(partitions.iter().copied()),
        case.names(&members),
        verb("gets", "get"),
        rounded(sum(&behind, Reading::rate)),
        verb("handles", "handle"),
        rounded(sum(&behind, Reading::handled)),
    );
    let finding = Finding::new(FindingKind::FallingBehind, text).with_members(members);
    Some(finding.with_partitions(partitions.into_iter().collect()))
}

/// Judges the partitions that have no owner, which are all of them where no owners are shown. A
/// group that nobody reads for is dead, and not slow.
fn behind_without_owner(case: &Case<'_>) -> Option<Finding> {
    let unowned = case
        .partitions()
        .filter(|&(topic, number)| case.owned.owner(topic, number).is_none());
    let whole = Reading::new("", unowned, case.state, case.commit_interval.as_secs_f64());
    let is_dead = case.readings.is_empty() && !case.members_are_hidden && !commits(&whole);
    if is_dead || whole.trend() != Some(Trend::FallingBehind) {
        return None;
    }
    let text = format!(
        "Lag grows by {} records a second on partitions that show no owner: they get {} a second, of which {} are handled.",
        rounded(whole.lag_growth()?),
        rounded(whole.rate()?),
        rounded(whole.handled()?)
    );
    Some(Finding::new(FindingKind::FallingBehind, text))
}

fn commits(reading: &Reading) -> bool {
    reading.handled().is_some_and(|handled| handled > 1e-6)
}

fn bound_to_fall_behind(case: &Case<'_>) -> Option<Finding> {
    let limit = case.limit()?;
    let loads = case.readings.iter().map(Reading::member).map(|id| {
        (
            id,
            case.group.weight_of(case.share(id)),
            limit * case.size(id),
        )
    });
    let mut over = Vec::from_iter(loads.filter(|&(_, load, limit)| exceeds(load, limit)));
    over.sort_by(|a, b| (b.1 - b.2).total_cmp(&(a.1 - a.2)));
    let members = Vec::from_iter(over.iter().map(|(id, ..)| *id));
    let load = over
        .iter()
        .map(|(_, load, _)| load * case.growth)
        .reduce(|a, b| a + b)?;
    let capacity: f64 = over.iter().map(|(.., limit)| limit * case.growth).sum();
    let partitions = at_fault(case, &members, |topic, number| {
        Some(case.group.weight_of([(topic, number)]))
    });
    let text = format!(
        "At {}, lag would grow by {} records a second: {} would get {} a second, mostly from {}, \
         and can handle {}.",
        case.traffic(),
        rounded(load - capacity),
        case.names(&members),
        rounded(load),
        named(partitions.iter().copied()),
        rounded(capacity)
    );
    let finding = Finding::new(FindingKind::FallingBehind, text).with_members(members);
    Some(finding.with_partitions(partitions.into_iter().collect()))
}

pub fn stalled(case: &Case<'_>) -> Option<Finding> {
    let owners = case
        .stalled
        .iter()
        .filter_map(|(topic, number)| case.owned.owner(topic, number));
    let mut members = Vec::from_iter(owners);
    members.sort_unstable();
    members.dedup();
    let apart = case.state.apart().filter(|_| !members.is_empty())?;
    let text = format!(
        "In {}, nothing was committed on {}, where records wait. Look in the log of {} for a \
         record that keeps failing or a call that hangs, unless commits are that far apart.",
        time(apart),
        named(case.stalled.iter()),
        case.names(&members)
    );
    let finding = Finding::new(FindingKind::Stalled, text).with_members(members);
    Some(finding.with_partitions(case.stalled.clone()))
}

pub fn slow_member(case: &Case<'_>) -> Option<Finding> {
    let capacity = case.capacity?;
    let is_slow = |reading: &&Reading| {
        let expected = capacity.per_second * case.size(reading.member());
        case.is_saturated(reading) && reading.handled().is_some_and(|it| it < expected * SLOW)
    };
    let slow = Vec::from_iter(case.readings.iter().filter(is_slow));
    let most = slow.iter().filter_map(|it| it.handled()).reduce(f64::max)?;
    let members = ids(&slow);
    let text = format!(
        "{} {} {} records a second, where {} {}. Look for a cause on that host, or in records that \
         take longer on those partitions.",
        case.names(&members),
        agreeing(members.len(), "handles only", "each handle at most"),
        rounded(most),
        if capacity.is_observed {
            "another member handles"
        } else {
            "a member should handle"
        },
        rounded(capacity.per_second)
    );
    Some(Finding::new(FindingKind::SlowMember, text).with_members(members))
}

pub fn backlog(case: &Case<'_>) -> Option<Finding> {
    let has_backlog = |reading: &&Reading| {
        reading.has_backlog(case.commit_interval.as_secs_f64())
            && reading.trend() != Some(Trend::FallingBehind)
    };
    let mut behind = Vec::from_iter(case.readings.iter().filter(has_backlog));
    behind.sort_by_key(|reading| Reverse(reading.lag()));
    let members = ids(&behind);
    let lag = sum(&behind, |reading| Some(reading.lag()? as f64));
    let drain_seconds = |it: &&Reading| {
        let rate = it
            .lag_growth()
            .filter(|_| it.trend() == Some(Trend::CatchingUp))?;
        Duration::try_from_secs_f64(it.lag()? as f64 / -rate).ok()
    };
    let drained: Option<Vec<_>> = behind.iter().map(drain_seconds).collect();
    let outlook = match (behind.first()?.trend().and(case.state.apart()), drained) {
        (None, _) => "One look cannot tell whether it grows: take two, a minute apart.".to_owned(),
        (_, Some(times)) => {
            format!(
                "It shrinks, and at this pace is gone in {}.",
                time(times.into_iter().max()?)
            )
        }
        (Some(apart), None) => format!(
            "In {} it changed by no more than the timing of commits explains: take two looks \
             further apart.",
            time(apart)
        ),
    };
    let partitions = at_fault(case, &members, |topic, number| {
        Some(case.state.lag(topic, number)? as f64)
    });
    let cause = end_offsets::busy_partitions(case.state, &case.group);
    let cause = cause
        .map(|busy| format!(" The cause may be uneven traffic: {busy}."))
        .unwrap_or_default();
    let text = format!(
        "A backlog of {} records waits for {}, mostly on {}.{cause} {outlook}",
        rounded(lag),
        case.names(&members),
        named(partitions.iter().copied())
    );
    let finding = Finding::new(FindingKind::Backlog, text).with_members(members);
    Some(finding.with_partitions(partitions.into_iter().collect()))
}

pub fn no_members(case: &Case<'_>) -> Option<Finding> {
    let whole =
        Some(&case.whole).filter(|_| case.readings.is_empty() && !case.members_are_hidden)?;
    let commits = commits(whole);
    let state = match commits {
        true => {
            "The group has no members, yet its offsets move: its consumers assign partitions \
             themselves, as those of Flink and Spark do, or have only just left."
        }
        false => "The group has no members.",
    };
    let grows = whole.trend() == Some(Trend::FallingBehind);
    let lag = whole.lag().map(|lag| {
        let growth = whole.lag_growth().filter(|_| grows);
        let growth = growth.map(|it| format!(", and grows by {} a second", rounded(it)));
        format!(
            "Its lag is {}{}.",
            counted(lag as usize, "record"),
            growth.unwrap_or_default()
        )
    });
    let remedy = (!commits).then(|| "If it should be running, start its consumers.".to_owned());
    let text = paragraph([Some(state.to_owned()), lag, remedy])?;
    Some(Finding::new(FindingKind::NoMembers, text))
}
