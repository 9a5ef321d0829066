//! The faults that neither more members nor another assignment would fix.

use std::sync::Arc;

use foldhash::HashMap;

use super::case::{Case, total_lag};
use super::finding::{Finding, FindingKind};
use super::remedy::Remedy;
use crate::history::{Reader, Status, Track, Trend, span};

/// A member that lived for more seconds than this was not replaced "again and again".
const SHORT_LIFE: f64 = 600.0;
/// A topic is starved if less than this share of its records is handled.
const STARVED: f64 = 0.25;
/// Readers that do not join a group commit within this many seconds, or are gone.
const ABSENT: f64 = 120.0;

pub fn all(case: &Case<'_>) -> impl Iterator<Item = Finding> {
    let finders = [
        no_commits,
        out_of_range,
        data_loss,
        rebalancing,
        unstable,
        rewound,
        no_members,
        unread,
        open_transaction,
        stalled,
        starved,
    ];
    finders.into_iter().filter_map(|find| find(case))
}

/// A note about the tracks that are `is_at_fault`, with their lag and their longest standstill.
fn among(
    case: &Case<'_>,
    kind: FindingKind,
    is_at_fault: impl Fn(&Track<'_>) -> bool,
) -> Option<Finding> {
    let tracks = Vec::from_iter(
        case.analysis
            .tracks
            .iter()
            .filter(|track| is_at_fault(track)),
    );
    let seconds = tracks
        .iter()
        .map(|track| span(track.standstill()))
        .reduce(f64::max)?;
    Some(case.about(kind, tracks.iter().copied()).with(|figures| {
        figures.records = total_lag(tracks.iter().copied()).unwrap_or(0) as f64;
        figures.seconds = seconds;
    }))
}

fn is_growing(track: &Track<'_>) -> bool {
    track.rate(0) > Some(0.0)
}

fn no_commits(case: &Case<'_>) -> Option<Finding> {
    let is_owned = |track: &Track<'_>| track.owner.is_some() && case.shows_owners();
    let found = among(case, FindingKind::NoCommits, |track| {
        is_owned(track) && case.lacks_commits(track)
    });
    Some(found?.fixed_by([Remedy::CommitOffsets]))
}

fn out_of_range(case: &Case<'_>) -> Option<Finding> {
    let found = among(case, FindingKind::OffsetOutOfRange, |track| {
        track.is_out_of_range
    });
    Some(found?.fixed_by([Remedy::ResetOffsets]))
}

fn data_loss(case: &Case<'_>) -> Option<Finding> {
    let lost = || {
        case.analysis
            .tracks
            .iter()
            .filter(|track| track.loss.is_some())
    };
    let records = lost()
        .filter_map(|track| track.loss)
        .map(|(_, records)| records)
        .sum();
    let found = among(case, FindingKind::DataLoss, |track| track.loss.is_some())?;
    let found = found.with(|figures| figures.records = records);
    let is_over = lost().all(|track| !is_growing(track) && track.standstill().is_empty());
    let remedies = [
        Some(Remedy::ExtendRetention),
        case.is_dead().then_some(Remedy::StartConsumers),
    ];
    Some(if is_over {
        found
    } else {
        found.fixed_by(remedies.into_iter().flatten())
    })
}

fn rebalancing(case: &Case<'_>) -> Option<Finding> {
    let looks = case.analysis.looks;
    let run = looks
        .iter()
        .rev()
        .take_while(|look| look.status() == Status::Rebalancing)
        .count();
    let seconds = case.analysis.seconds_since(looks.len() - run.max(1));
    let found = Finding::note(FindingKind::Rebalancing).with(|figures| figures.seconds = seconds);
    // Two looks can catch two short rebalances, but then commits go on between them.
    let (shortest, is_stuck) = (case.analysis.pace.shortest, case.whole.pauses().open > 0.0);
    match run > 1 && seconds >= shortest && (is_stuck || (run > 2 && seconds >= shortest * 3.0)) {
        true => Some(found.fixed_by([Remedy::StabilizeMembers])),
        false => (run > 0).then_some(found),
    }
}

/// A deploy replaces each member once. So this counts generations: a new member's is one more than
/// that of the members that left just before it came.
fn unstable(case: &Case<'_>) -> Option<Finding> {
    let analysis = &case.analysis;
    // Each present member has its generation, and how many seconds ago it came.
    let mut present = HashMap::<&str, (usize, f64)>::default();
    let (mut left, mut newest, mut before) = (None::<(usize, f64)>, Vec::new(), None);
    let mut had_visitor = false;
    for (place, look) in analysis.looks.iter().enumerate() {
        let (state, ago) = (look.state(), analysis.seconds_since(place));
        let is_blank = look.hidden().owners
            || (look.status() == Status::Rebalancing && state.members().len() == 0);
        if is_blank
            || before
                .replace(state)
                .is_some_and(|before| Arc::ptr_eq(before, state))
        {
            continue;
        }
        left = left.filter(|&(_, then)| then - ago < SHORT_LIFE);
        present.retain(|id, &mut (generation, came)| {
            let stays = state.member(id).is_some();
            had_visitor |= !stays && came < analysis.seconds_since(0) && came < SHORT_LIFE;
            let generation = if came - ago < SHORT_LIFE {
                generation
            } else {
                0
            };
            if !stays && left.is_none_or(|(most, _)| generation >= most) {
                left = Some((generation, ago));
            }
            stays
        });
        let generation = left.map_or(0, |(generation, _)| generation + 1);
        for member in state.members() {
            present.entry(member.id()).or_insert_with(|| {
                newest.push((generation, ago, member.id()));
                (generation, ago)
            });
        }
    }
    newest.retain(|&(generation, ago, _)| generation > 1 && ago < SHORT_LIFE);
    // Looks that are far apart miss generations, but a member that came and went in vain shows one.
    let in_vain = had_visitor
        && !analysis.tracks.iter().any(Track::has_moved)
        && analysis
            .tracks
            .iter()
            .any(|track| analysis.is_standing(track));
    let generations = newest.iter().map(|&(generation, ..)| generation);
    let count = generations.chain(in_vain.then_some(2)).max()?;
    // Twice may be a deploy and its rollback, if the group does well.
    let mut readers = analysis
        .readers
        .iter()
        .filter(|reader| !reader.tracks.is_empty());
    if count == 2 && readers.all(|reader| reader.flow.trend == Some(Trend::KeepingUp)) {
        return None;
    }
    let mut found = Finding::note(FindingKind::Unstable).with(|figures| {
        (figures.count, figures.seconds) = (count, analysis.seconds_since(0));
    });
    let still_there = newest
        .iter()
        .filter(|(.., id)| case.state.member(id).is_some());
    found.members = still_there.map(|&(.., id)| id.to_owned()).collect();
    found.members.sort_unstable();
    Some(found.fixed_by([Remedy::StabilizeMembers]))
}

fn rewound(case: &Case<'_>) -> Option<Finding> {
    let rewinds = || case.analysis.tracks.iter().filter_map(|track| track.rewind);
    let last = rewinds().map(|(look, _)| look).max()?;
    let found =
        among(case, FindingKind::Rewound, |track| track.rewind.is_some())?.with(|figures| {
            figures.records = rewinds().map(|(_, records)| records).sum();
            figures.seconds = case.analysis.seconds_since(last);
        });
    Some(found.fixed_by([Remedy::FindReset]))
}

fn no_members(case: &Case<'_>) -> Option<Finding> {
    let analysis = &case.analysis;
    let lag = total_lag(analysis.tracks.iter()).unwrap_or(0) as f64;
    let found = Finding::note(FindingKind::NoMembers).with(|figures| figures.records = lag);
    let never_joined = (analysis.looks.iter()).all(|look| look.state().members().len() == 0);
    let is_neglected = |track: &Track<'_>| {
        let is_old = span(track.standstill()) >= analysis.pace.shortest
            && track.behind_seconds() >= Some(ABSENT.max(analysis.pace.patience()));
        let may_commit_again =
            track.has_moved() && never_joined && span(track.standstill()) < ABSENT * 2.0;
        is_growing(track) && !may_commit_again && (is_old || analysis.is_standing(track))
    };
    case.is_dead()
        .then(|| match analysis.tracks.iter().any(is_neglected) {
            true => found.fixed_by([Remedy::StartConsumers]),
            false => found,
        })
}

fn unread(case: &Case<'_>) -> Option<Finding> {
    let is_unread = |track: &Track<'_>| {
        track.owner.is_none() && (!track.has_moved() || case.analysis.is_standing(track))
    };
    let found = among(case, FindingKind::Unread, is_unread).filter(|_| case.shows_owners())?;
    let mut unowned = case.tracks(&case.unowned);
    Some(
        match unowned.any(|track| is_growing(track) && case.analysis.is_standing(track)) {
            true => found.fixed_by([Remedy::RestoreSubscription]),
            false => found,
        },
    )
}

fn open_transaction(case: &Case<'_>) -> Option<Finding> {
    let is_held =
        |track: &Track<'_>| track.is_held_by_transaction && case.analysis.is_standing(track);
    Some(among(case, FindingKind::OpenTransaction, is_held)?.fixed_by([Remedy::EndTransaction]))
}

fn stalled(case: &Case<'_>) -> Option<Finding> {
    let stalled = case.stalled.iter().flat_map(|tracks| case.tracks(tracks));
    let stalled =
        stalled.filter(|track| !track.is_held_by_transaction && !case.lacks_commits(track));
    let seconds = stalled
        .clone()
        .map(|track| span(track.standstill()))
        .reduce(f64::max);
    let seconds = seconds.filter(|_| !case.is_dead())?;
    let found = case
        .about(FindingKind::Stalled, stalled.clone())
        .with(|figures| {
            (figures.records, figures.seconds) = (total_lag(stalled).unwrap_or(0) as f64, seconds);
        });
    Some(found.fixed_by([Remedy::UnblockPartition]))
}

fn starved(case: &Case<'_>) -> Option<Finding> {
    let readers = case.analysis.readers.iter();
    let starved = Vec::from_iter(readers.flat_map(|reader| starved_by(case, reader)));
    let flow = case
        .analysis
        .flow(starved.iter().copied(), 0, case.analysis.pace);
    let (rate, handled) = flow.rate.zip(flow.done)?;
    let found = case.about(FindingKind::Starved, case.tracks(&starved));
    let found = found.with(|figures| (figures.rate, figures.handled) = (rate, handled));
    Some(found.fixed_by([Remedy::SeparateTopic]))
}

/// The tracks of the topics that barely advance while this reader drains a larger backlog.
fn starved_by(case: &Case<'_>, reader: &Reader<'_>) -> Vec<usize> {
    let (analysis, since) = (&case.analysis, reader.flow.since);
    if reader.flow.trend == Some(Trend::KeepingUp) {
        return Vec::new();
    }
    let flow = |tracks: &[usize]| analysis.flow(tracks.iter().copied(), since, reader.pace);
    let topics =
        (reader.tracks).chunk_by(|&a, &b| analysis.tracks[a].topic == analysis.tracks[b].topic);
    let (starved, others): (Vec<_>, Vec<_>) = topics.partition(|tracks| {
        let flow = flow(tracks);
        let [first, .., last] = &flow.points[..] else {
            return false;
        };
        flow.trend == Some(Trend::FallingBehind)
            && last.done - first.done < (last.arrived - first.arrived) * STARVED
    });
    let (starved, others) = (starved.concat(), others.concat());
    let each = |tracks: &[usize]| flow(tracks).waiting() / tracks.len() as f64;
    let is_crowded_out =
        flow(&others).trend == Some(Trend::CatchingUp) && each(&others) > each(&starved) * 2.0;
    if is_crowded_out { starved } else { Vec::new() }
}
