//! What a series of looks shows: who reads what, at which rate, and whether they keep up.

use std::sync::Arc;
use std::time::Duration;

use foldhash::HashMap;

use super::look::{Look, Status};
use super::track::Track;
use super::trend::{self, Pace, Pauses, Point, Trend};
use crate::model::{Assignment, Error, Group, Member};
use crate::state::GroupState;

/// Offsets that nobody has moved for this many seconds are left over from an old subscription.
const ABANDONED: f64 = 24.0 * 3600.0;

/// A reader that is not overloaded gives each partition a turn within this many seconds.
const LONGEST_TURN: f64 = 480.0;

/// The figures of some partitions together. A figure is `None` if the looks cannot give it.
#[derive(Clone, Debug)]
pub struct Flow {
    /// Which way the lag is going.
    pub trend: Option<Trend>,
    /// The first look of the stretch over which that has held. The next two are measured over it.
    pub since: usize,
    /// The records a second that arrive.
    pub rate: Option<f64>,
    /// The records a second that are committed.
    pub done: Option<f64>,
    /// Their sums, for each look that shows all the partitions.
    pub points: Vec<Point>,
}

impl Flow {
    /// Judges some partitions from one look on. `looks` is the length of the whole series.
    fn new(points: Vec<Point>, looks: usize, pace: Pace) -> Self {
        let (trend, stretch) = trend::judge(&points, pace);
        let per_second = |figure: fn(&Point) -> f64| match stretch {
            [first, .., last] => Some((figure(last) - figure(first)) / trend::span(stretch)),
            _ => None,
        };
        // What the latest look does not show may have changed since.
        let is_current = points.last().is_some_and(|last| last.look + 1 == looks);
        let awaits_commit = points.iter().all(|point| point.done == points[0].done)
            && points
                .last()
                .is_some_and(|last| last.waiting > trend::FEW_RECORDS)
            && trend::span(&points) < pace.patience();
        Self {
            trend: trend.filter(|_| is_current && !awaits_commit),
            since: stretch.first().map_or(0, |first| first.look),
            rate: per_second(|point| point.arrived),
            done: per_second(|point| point.done),
            points,
        }
    }

    /// The times for which records waited, with no commit on any of the partitions.
    pub fn pauses(&self) -> Pauses {
        Pauses::of(&self.points)
    }

    /// The records a second that were committed, from one look on.
    pub fn done_since(&self, look: usize) -> Option<f64> {
        let (first, last) = (
            self.points.iter().find(|point| point.look >= look)?,
            self.points.last()?,
        );
        (first.look < last.look).then(|| (last.done - first.done) / (last.seconds - first.seconds))
    }

    /// The records that wait to be read.
    pub fn waiting(&self) -> f64 {
        self.points.last().map_or(0.0, |last| last.waiting)
    }
}

/// One member, or whoever reads for a group in which no member owns anything.
#[derive(Clone, Debug)]
pub struct Reader<'a> {
    pub member: Option<&'a Member>,
    /// The places of its partitions among the tracks.
    pub tracks: Vec<usize>,
    pub pace: Pace,
    /// Its partitions together, since [`Analysis::settled`] if that is long enough ago to tell.
    pub flow: Flow,
}

/// What a series of looks shows. Looks are named by their place in the series.
#[derive(Debug)]
pub struct Analysis<'a> {
    pub looks: &'a [Look],
    /// The look that says who owns what: the latest that is not in a rebalance, if there is one.
    pub owners: &'a Look,
    /// The group of that look, and what its members own.
    pub group: Group,
    pub owned: Assignment,
    /// The first look since which every partition has had today's owner.
    pub settled: usize,
    /// The partitions that the group reads, or should, in order of topic and number.
    pub tracks: Vec<Track<'a>>,
    /// The partitions of topics that it has stopped reading for good.
    pub leftovers: Vec<Track<'a>>,
    /// The members in order of their ids. If none owns anything, one reader of everything follows.
    pub readers: Vec<Reader<'a>>,
    /// The commit interval that the group as a whole shows.
    pub pace: Pace,
}

impl<'a> Analysis<'a> {
    /// Analyses the looks of a history, or its last few. There must be at least one. Members are
    /// taken to commit every `commit_interval`, or less often where the looks show that.
    pub fn of(looks: &'a [Look], commit_interval: Duration) -> Result<Self, Error> {
        let latest = &looks[looks.len() - 1];
        let shown = looks
            .iter()
            .rposition(|look| look.status() != Status::Rebalancing);
        let shown = shown.unwrap_or(looks.len() - 1);
        let (owners, pace) = (&looks[shown], Pace::assuming(commit_interval.as_secs_f64()));
        let group = owners.state().group()?;
        let mut analysis = Self {
            looks,
            owners,
            owned: owners.state().resolve_claims(&group)?,
            group,
            settled: first_with_these_owners(&looks[..=shown]),
            tracks: tracks(looks, latest.state(), pace),
            leftovers: Vec::new(),
            readers: Vec::new(),
            pace,
        };
        analysis.set_leftovers_aside();
        analysis.find_readers();
        Ok(analysis)
    }

    /// The seconds from one look to the latest.
    pub fn seconds_since(&self, look: usize) -> f64 {
        let times = self.looks[self.looks.len() - 1]
            .time()
            .zip(self.looks[look].time());
        times.map_or(0.0, |(latest, then)| (latest - then).as_secs_f64())
    }

    /// Judges any of the tracks together, from one look on.
    pub fn flow(&self, tracks: impl IntoIterator<Item = usize>, since: usize, pace: Pace) -> Flow {
        Flow::new(self.sum(tracks, since), self.looks.len(), pace)
    }

    /// Whether records have waited on a track for longer than its reader's commits explain. That
    /// alone is no fault: a busy reader works through one partition at a time.
    pub fn is_standing(&self, track: &Track<'_>) -> bool {
        let pace = track
            .owner
            .map_or(self.pace, |owner| self.readers[owner].pace);
        let standstill = track.standstill();
        standstill
            .last()
            .is_some_and(|last| last.look + 1 == self.looks.len())
            && trend::span(standstill) >= pace.patience()
    }

    /// The tracks on which records wait although their reader has time to spare, passes them over,
    /// or commits nothing at all.
    pub fn stalled(&self, reader: &Reader<'_>) -> Vec<usize> {
        let (standing, others): (Vec<usize>, Vec<usize>) =
            (reader.tracks.iter()).partition(|&&track| self.is_standing(&self.tracks[track]));
        let starts = standing
            .iter()
            .map(|&track| self.tracks[track].standstill()[0].look);
        let Some(since) = starts.max() else {
            return standing;
        };
        let flow = self.flow(others.iter().copied(), since, reader.pace);
        let normal_lag = reader.pace.normal_lag(flow.rate.unwrap_or(0.0));
        let idle = flow
            .points
            .iter()
            .filter(|point| point.waiting <= normal_lag);
        let has_time = flow.trend == Some(Trend::KeepingUp) && idle.count() * 2 > flow.points.len();
        let is_silent = others.is_empty()
            || (flow.done == Some(0.0) && trend::span(&flow.points) >= reader.pace.patience());
        if has_time || is_silent {
            return standing;
        }
        let is_coping = matches!(flow.trend, Some(Trend::CatchingUp | Trend::Level));
        let is_passed_over =
            |&track: &usize| self.is_passed_over(&self.tracks[track], &others, is_coping);
        standing.into_iter().filter(is_passed_over).collect()
    }

    /// Whether a busy reader has been through its `others` more than once while a track stood, and
    /// reads the track's topic at all. Two partitions share a step only once in each round.
    fn is_passed_over(&self, track: &Track<'_>, others: &[usize], is_coping: bool) -> bool {
        let (since, waited) = (track.standstill()[0].look, trend::span(track.standstill()));
        let turns = |other: usize| {
            let steps = self.tracks[other].since(since).windows(2);
            Vec::from_iter(
                steps
                    .filter(|pair| pair[1].done > pair[0].done)
                    .map(|pair| pair[1].look),
            )
        };
        let mut siblings = others
            .iter()
            .filter(|&&other| self.tracks[other].topic == track.topic);
        let Some((&sibling, its_turns)) = siblings.find_map(|sibling| {
            Some((sibling, turns(*sibling))).filter(|(_, turns)| turns.len() > 2)
        }) else {
            return false;
        };
        let shares_steps = |&other: &usize| {
            turns(other)
                .iter()
                .filter(|look| its_turns.contains(look))
                .count()
                > 2
        };
        (is_coping && waited >= LONGEST_TURN)
            || others
                .iter()
                .filter(|&&other| other != sibling)
                .any(shares_steps)
    }

    fn sum(&self, tracks: impl IntoIterator<Item = usize>, since: usize) -> Vec<Point> {
        let mut sums = vec![(0, Point::default()); self.looks.len() - since];
        let mut count = 0;
        for track in tracks {
            count += 1;
            for point in self.tracks[track].since(since) {
                let (shown, sum) = &mut sums[point.look - since];
                *shown += 1;
                *sum = Point {
                    arrived: sum.arrived + point.arrived,
                    done: sum.done + point.done,
                    waiting: sum.waiting + point.waiting,
                    ..*point
                };
            }
        }
        let whole = sums
            .into_iter()
            .filter(|&(shown, _)| shown == count && count > 0);
        whole.map(|(_, sum)| sum).collect()
    }

    /// A topic with offsets and no subscriber has lost its reader, unless it gets no records or has
    /// not been read for a long time. A group that reads nothing at all has no leftovers.
    fn set_leftovers_aside(&mut self) {
        let has_members = self.group.members().len() > 0;
        if !has_members && !self.tracks.iter().any(Track::has_moved) {
            return;
        }
        let is_abandoned = |track: &Track<'_>| {
            let is_quiet = track.rate(0).is_none_or(|rate| rate == 0.0);
            !track.has_moved() && (is_quiet || track.behind_seconds() >= Some(ABANDONED))
        };
        let tracks = std::mem::take(&mut self.tracks);
        let topics = tracks.chunk_by(|a, b| a.topic == b.topic);
        let are_left = topics.flat_map(|tracks| {
            let topic = self.group.topic(tracks[0].topic);
            let is_left = topic.is_none_or(|topic| topic.subscribers().len() == 0)
                && tracks.iter().all(is_abandoned)
                && (has_members || tracks.iter().any(|track| !track.standstill().is_empty()));
            std::iter::repeat_n(is_left, tracks.len())
        });
        let mut are_left = Vec::from_iter(are_left).into_iter();
        (self.leftovers, self.tracks) =
            (tracks.into_iter()).partition(|_| are_left.next() == Some(true));
    }

    fn find_readers(&mut self) {
        let mut members = Vec::from_iter(self.owners.state().members().map(Some));
        let places: HashMap<_, _> = members
            .iter()
            .flatten()
            .map(|member| member.id())
            .zip(0..)
            .collect();
        let is_empty = self.owned.members().all(|share| share.is_empty());
        members.extend(is_empty.then_some(None));
        let mut shares = vec![Vec::new(); members.len()];
        for (place, track) in self.tracks.iter_mut().enumerate() {
            let owner = self.owned.owner(track.topic, track.partition);
            let owner = owner.and_then(|id| places.get(id).copied());
            track.owner = owner.or(is_empty.then(|| members.len() - 1));
            if let Some(owner) = track.owner {
                shares[owner].push(place);
            }
        }
        let sums = Vec::from_iter(
            shares
                .iter()
                .map(|share| self.sum(share.iter().copied(), 0)),
        );
        // Members share their settings, so the one that pauses least shows the commit interval.
        let active = sums.iter().filter(|points| {
            points
                .iter()
                .any(|point| point.waiting > 0.0 || point.done != points[0].done)
        });
        let longest_pauses = active.map(|points| Pauses::of(points).possible);
        self.pace = self
            .pace
            .with_open_pause(longest_pauses.reduce(f64::min).unwrap_or(0.0));
        for ((member, tracks), mut points) in members.into_iter().zip(shares).zip(sums) {
            let pauses = Pauses::of(&points);
            let pace = self.pace.with_pause(pauses.usual);
            let has_settled = self.seconds_since(self.settled) >= pace.evidence();
            points.retain(|point| point.look >= self.settled || !has_settled);
            let mut flow = Flow::new(points, self.looks.len(), pace);
            // A change that has only just begun leaves the trend in doubt.
            let is_in_doubt = match (flow.trend, &flow.points[..]) {
                (Some(Trend::KeepingUp), _) => {
                    pauses.open >= pace.shortest.max(pauses.usual * 2.0)
                        && flow.waiting() > trend::FEW_RECORDS
                }
                (Some(Trend::FallingBehind), [.., before, last]) => {
                    self.settled > 0 && !has_settled && last.waiting < before.waiting
                }
                _ => false,
            };
            flow.trend = flow.trend.filter(|_| !is_in_doubt);
            self.readers.push(Reader {
                member,
                tracks,
                pace,
                flow,
            });
        }
    }
}

fn tracks<'a>(looks: &[Look], state: &'a GroupState, pace: Pace) -> Vec<Track<'a>> {
    let start = looks[0].time().unwrap_or_default();
    let seconds = |look: &Look| look.time().map_or(0.0, |time| (time - start).as_secs_f64());
    let (mut tracks, mut seen) = (Vec::new(), Vec::new());
    for topic in state.topics() {
        let all = Vec::from_iter(
            looks
                .iter()
                .map(|look| (seconds(look), look.topic(topic.name()))),
        );
        for partition in 0..topic.partition_count() {
            seen.clear();
            seen.extend(
                all.iter()
                    .map(|(seconds, offsets)| (*seconds, offsets.get(partition))),
            );
            tracks.push(Track::new(topic.name(), partition, &seen, pace));
        }
    }
    tracks
}

/// The first of the looks that lead up to the last one with no change of owners. A rebalance that
/// moves nothing is no change.
pub fn first_with_these_owners(looks: &[Look]) -> usize {
    fn shares(state: &GroupState) -> impl Iterator<Item = (&str, &crate::Partitions)> {
        let claims = state
            .members()
            .filter_map(|member| Some((member.id(), state.claim(member.id())?.partitions())));
        claims.filter(|(_, partitions)| !partitions.is_empty())
    }
    let mut first = looks.len() - 1;
    for (place, look) in looks.iter().enumerate().rev() {
        let (state, later) = (look.state(), looks[first].state());
        if Arc::ptr_eq(state, later) || shares(state).eq(shares(later)) {
            first = place;
        } else if look.status() != Status::Rebalancing && !look.hidden().owners {
            break;
        }
    }
    first
}
