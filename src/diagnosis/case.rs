//! What every part of the diagnosis starts from.

use std::time::Duration;

use super::finding::{Finding, FindingKind};
use super::options::{DiagnosisError, Options};
use crate::catalog::{self, Entry, Foreign};
use crate::history::{Analysis, Commit, Flow, History, Reader, Status, Track, Trend};
use crate::{Group, GroupState, Member, Topic};

pub struct Case<'a> {
    pub analysis: Analysis<'a>,
    pub options: &'a Options,
    /// The members, as of the look that shows the owners.
    pub state: &'a GroupState,
    /// The group with its rates as its weights, if it has any rates.
    pub group: Group,
    pub has_rates: bool,
    shows_owners: bool,
    /// All the partitions that the group reads, over the whole series.
    pub whole: Flow,
    /// The partitions that have no owner while others do.
    pub unowned: Vec<usize>,
    /// The partitions with no owner, and each topic that falls behind unseen in its reader's total.
    pub parts: Vec<Reader<'a>>,
    /// For each reader, the tracks on which it has stalled.
    pub stalled: Vec<Vec<usize>>,
}

impl<'a> Case<'a> {
    pub fn new(history: &'a History, options: &'a Options) -> Result<Self, DiagnosisError> {
        let usual = || usual_commit_interval(history.latest().state());
        let analysis = Analysis::of(
            history.looks(),
            options.commit_interval.unwrap_or_else(usual),
        )?;
        let all = 0..analysis.tracks.len();
        let mut case = Self {
            options,
            state: analysis.owners.state(),
            group: analysis.group.clone(),
            has_rates: false,
            shows_owners: analysis.owners.status() != Status::Rebalancing
                && (analysis.readers.iter()).all(|reader| reader.member.is_some()),
            parts: Vec::new(),
            whole: analysis.flow(all.clone(), 0, analysis.pace),
            unowned: Vec::from_iter(
                all.clone()
                    .filter(|&track| analysis.tracks[track].owner.is_none()),
            ),
            stalled: Vec::from_iter(
                analysis
                    .readers
                    .iter()
                    .map(|reader| analysis.stalled(reader)),
            ),
            analysis,
        };
        case.parts = case.find_parts();
        case.has_rates = (case.analysis.tracks.iter()).any(|track| case.rate(track, 0).is_some());
        if case.has_rates {
            let topics = case.topics_by_rate(&Vec::from_iter(all), 0);
            case.group = Group::new(topics, case.state.members())?;
        }
        Ok(case)
    }

    fn find_parts(&self) -> Vec<Reader<'a>> {
        let analysis = &self.analysis;
        let part = |member, tracks: &[usize], since, pace| Reader {
            member,
            flow: analysis.flow(tracks.iter().copied(), since, pace),
            tracks: tracks.to_vec(),
            pace,
        };
        let is_calm = |reader: &&Reader<'_>| {
            matches!(reader.flow.trend, Some(Trend::KeepingUp | Trend::Level))
        };
        let topics = analysis.readers.iter().filter(is_calm).flat_map(|reader| {
            let topics = (reader.tracks)
                .chunk_by(|&a, &b| analysis.tracks[a].topic == analysis.tracks[b].topic);
            let topics = topics.filter(|tracks| tracks.len() < reader.tracks.len());
            topics.map(|tracks| part(reader.member, tracks, reader.flow.since, reader.pace))
        });
        // A topic that waits for its turn, or has just got a few records, does not lose ground steadily.
        let is_behind = |part: &Reader<'_>| {
            let points = &part.flow.points[part.flow.points.len() / 2..];
            let is_steady = points.len() > 1
                && points.iter().all(|point| point.waiting > 0.0)
                && points
                    .windows(2)
                    .filter(|pair| pair[1].waiting < pair[0].waiting)
                    .count()
                    * 3
                    < points.len();
            is_steady && part.flow.trend == Some(Trend::FallingBehind)
        };
        let unowned =
            (!self.unowned.is_empty()).then(|| part(None, &self.unowned, 0, analysis.pace));
        topics.filter(is_behind).chain(unowned).collect()
    }

    /// The records a second that arrive on a partition: as measured from one look on, or as given.
    pub fn rate(&self, track: &Track<'_>, since: usize) -> Option<f64> {
        let given = || self.state.topic(track.topic)?.rate(track.partition);
        track.rate(since).or_else(given)
    }

    pub fn total_rate(&self, tracks: &[usize], since: usize) -> Option<f64> {
        let rates = self
            .tracks(tracks)
            .filter_map(|track| self.rate(track, since));
        rates.reduce(|sum, rate| sum + rate)
    }

    /// The topics of some tracks, which are whole topics in order, with rates in place of weights.
    pub fn topics_by_rate(&self, tracks: &[usize], since: usize) -> Vec<Topic> {
        let all = &self.analysis.tracks;
        let topic = |tracks: &[usize]| {
            let name = all[tracks[0]].topic;
            let topic = self
                .state
                .topic(name)
                .cloned()
                .unwrap_or_else(|| Topic::new(name, 0));
            let rates = self.tracks(tracks).map(|track| self.rate(track, since));
            (topic.with_partition_count(tracks.len() as i32))
                .with_weights(tracks.iter().map(|_| None))
                .with_rates(rates)
        };
        let topics = tracks.chunk_by(|&a, &b| all[a].topic == all[b].topic);
        topics.map(topic).collect()
    }

    pub fn tracks(&self, places: &[usize]) -> impl Iterator<Item = &Track<'a>> + Clone {
        places.iter().map(|&place| &self.analysis.tracks[place])
    }

    /// A note about some partitions and their owners.
    pub fn about<'t>(
        &self,
        kind: FindingKind,
        tracks: impl Iterator<Item = &'t Track<'t>> + Clone,
    ) -> Finding {
        let owners = tracks
            .clone()
            .filter_map(|track| self.analysis.readers[track.owner?].member);
        let mut finding = Finding::note(kind);
        finding.members = owners.map(|member| member.id().to_owned()).collect();
        finding.members.sort_unstable();
        finding.members.dedup();
        finding.partitions = tracks.map(|track| (track.topic, track.partition)).collect();
        finding
    }

    /// A reader's trend, unless it has no commits by which to judge.
    pub fn trend(&self, reader: &Reader<'_>) -> Option<Trend> {
        let mut tracks = self.tracks(&reader.tracks);
        (reader.flow.trend).filter(|_| !tracks.any(|track| self.lacks_commits(track)))
    }

    pub fn lacks_commits(&self, track: &Track<'_>) -> bool {
        track.latest.commit == Commit::Never && self.analysis.is_standing(track)
    }

    /// Whether the group is seen to have no members, and to commit nothing.
    pub fn is_dead(&self) -> bool {
        self.state.members().len() == 0
            && !self.analysis.owners.hidden().owners
            && self.analysis.owners.status() != Status::Rebalancing
            && !self.was_read_lately()
    }

    fn was_read_lately(&self) -> bool {
        let stopped = self.whole.pauses().open;
        self.analysis.tracks.iter().any(Track::has_moved) && stopped < self.analysis.pace.patience()
    }

    /// Whether the looks show who owns what, in a group that has settled.
    pub fn shows_owners(&self) -> bool {
        self.shows_owners
    }

    /// What was seen counts for more than what a capacity predicts, unless the traffic is to change.
    pub fn is_predicted(&self) -> bool {
        let mut readers = self.analysis.readers.iter();
        self.options.growth != 1.0 || readers.all(|reader| reader.flow.done.is_none())
    }

    pub fn strategy(&self) -> Option<&'static Entry> {
        catalog::in_use(self.state.strategy()?, self.state.protocol())
    }

    /// Kafka Streams has its own assignor, which knows what it joins and cannot be replaced.
    pub fn is_foreign(&self) -> bool {
        self.state.strategy().and_then(catalog::foreign).is_some()
    }
}

/// A member's capacity, as a multiple of that of the smallest possible one.
pub fn size(reader: &Reader<'_>) -> f64 {
    reader.member.map_or(1, Member::capacity).into()
}

pub fn total_lag<'t>(tracks: impl Iterator<Item = &'t Track<'t>>) -> Option<u64> {
    tracks
        .filter_map(|track| track.latest.lag())
        .reduce(u64::saturating_add)
}

/// Kafka's defaults. The groups of Kafka Connect's sinks are named `connect-`, and then the sink.
fn usual_commit_interval(state: &GroupState) -> Duration {
    Duration::from_secs(match state.name() {
        _ if state.strategy().and_then(catalog::foreign) == Some(Foreign::Streams) => 30,
        Some(name) if name.starts_with("connect-") => 60,
        _ => 5,
    })
}
