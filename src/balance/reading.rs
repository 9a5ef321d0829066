//! What one member did while its partitions stayed the same, and when it was never idle.
//!
//! A consumer works through one partition's fetch at a time, so only a member's total means
//! anything. And a commit is seen at the first look after it, so time is counted from one look
//! with a new commit to another.

use std::iter::zip;
use std::ops::Range;

use crate::history::Offsets;

/// A record that waits this many seconds shows that its member had other work.
const PATIENCE: f64 = 1.0;

/// Transaction markers leave a lag of up to this many offsets that nobody will read.
const MARKERS: f64 = 2.0;

/// Where fewer records than this are expected in an interval, there may be none.
const FEW: f64 = 10.0;

/// A delayed partition's lag is its recent traffic, and may change by this many of that traffic's
/// deviations. It is high because those are measured over few intervals.
const DEVIATIONS: f64 = 6.0;

/// A lag that rises in each of this many intervals is rising.
const STEADY_INTERVALS: usize = 4;

/// An equation needs this many intervals, and so one more commit.
const LEAST_INTERVALS: usize = 2;

/// The most parts of a busy run that get an equation of their own.
const PARTS: usize = 8;

/// How far the work in a run is from the model's, even if its time is known exactly.
const MODEL_ERROR: f64 = 0.04;

/// One partition's offsets at each look.
#[derive(Clone)]
pub(super) struct Track {
    pub slot: u32,
    /// Whether its lag is level by design, as a delay topic's is.
    pub is_delayed: bool,
    end: Vec<f64>,
    /// The end, or the last stable offset if the member does not read past that.
    readable: Vec<f64>,
    commit: Vec<f64>,
}

impl Track {
    pub fn new(
        slot: u32,
        looks: impl ExactSizeIterator<Item = Offsets>,
        may_be_delayed: bool,
    ) -> Self {
        let [mut end, mut readable, mut commit] = [(); 3].map(|()| Vec::with_capacity(looks.len()));
        let number = |offset: Option<u64>| offset.map_or(f64::NAN, |offset| offset as f64);
        for offsets in looks {
            let stable = (offsets.stable).filter(|&stable| offsets.commit.offset() <= Some(stable));
            end.push(number(offsets.end));
            readable.push(number(stable.or(offsets.end)));
            commit.push(number(offsets.commit.offset()));
        }
        for series in [&mut end, &mut readable, &mut commit] {
            fill_gaps(series);
        }
        Self {
            slot,
            is_delayed: may_be_delayed,
            end,
            readable,
            commit,
        }
    }

    /// These partitions as one, if there are any.
    fn total<'a>(mut tracks: impl Iterator<Item = &'a Self>) -> Option<Self> {
        let mut total = tracks.next()?.clone();
        let add = |sums: &mut [f64], more: &[f64]| zip(sums, more).for_each(|(sum, it)| *sum += it);
        for track in tracks {
            add(&mut total.end, &track.end);
            add(&mut total.readable, &track.readable);
            add(&mut total.commit, &track.commit);
        }
        Some(total)
    }

    pub fn arrived(&self, from: usize, to: usize) -> f64 {
        (self.end[to] - self.end[from]).max(0.0)
    }

    pub fn done(&self, from: usize, to: usize) -> f64 {
        (self.commit[to] - self.commit[from]).max(0.0)
    }

    pub fn lag(&self, look: usize) -> f64 {
        (self.end[look] - self.commit[look]).max(0.0)
    }

    pub fn waits(&self, look: usize) -> bool {
        self.lag(look) > MARKERS
    }

    /// Whether records have waited since look `from`, with no commit.
    pub fn stands_still(&self, from: usize) -> bool {
        self.waits(from) && self.done(from, self.end.len() - 1) == 0.0
    }

    /// Whether an open transaction has kept the member from reading since look `from`.
    pub fn is_blocked(&self, from: usize) -> bool {
        self.stands_still(from) && self.readable.last() <= self.commit.last()
    }
}

/// Gives each unknown value the known one before it, or else the first. If none is known, all
/// differences in the series count as 0.
fn fill_gaps(series: &mut [f64]) {
    let first = series.iter().copied().find(|value| !value.is_nan());
    let mut last = first.unwrap_or(f64::NAN);
    for value in series {
        if value.is_nan() {
            *value = last;
        }
        last = *value;
    }
}

/// The records a second that a member handled for a while, by slot.
#[derive(Clone, Debug)]
pub(super) struct Equation {
    pub done: Vec<(u32, f32)>,
    /// Whether that took all of its time, as opposed to at most all.
    pub is_full: bool,
    /// The standard deviation of that share.
    pub error: f64,
}

/// One member over a stretch of looks. Interval `n` lies between its commits `n` and `n + 1`.
pub(super) struct Reading<'a> {
    times: &'a [f64],
    pub tracks: Vec<Track>,
    /// The looks that showed a new commit on any of its partitions.
    commits: Vec<usize>,
    /// For each interval, whether the member began it with old records and worked on those.
    began_late: Vec<bool>,
    /// For each interval, whether it also ended with old records.
    was_busy: Vec<bool>,
}

impl<'a> Reading<'a> {
    pub fn new(times: &'a [f64], tracks: Vec<Track>) -> Self {
        let has_commit =
            |&look: &usize| tracks.iter().any(|track| track.done(look - 1, look) > 0.0);
        let mut reading = Self {
            commits: (1..times.len()).filter(has_commit).collect(),
            times,
            tracks,
            began_late: Vec::new(),
            was_busy: Vec::new(),
        };
        for index in 0..reading.tracks.len() {
            reading.tracks[index].is_delayed &= reading.is_level(&reading.tracks[index]);
        }
        // A rise that is lost in each partition's noise can be plain in their sum.
        let delayed = Track::total(reading.tracks.iter().filter(|track| track.is_delayed));
        if delayed.is_some_and(|total| !reading.is_level(&total)) {
            (reading.tracks.iter_mut()).for_each(|track| track.is_delayed = false);
        }
        let intervals = reading.commits.windows(2).map(|pair| {
            let began_late =
                (reading.overdue(pair[0])).any(|track| track.done(pair[0], pair[1]) > 0.0);
            (
                began_late,
                began_late && reading.overdue(pair[1]).next().is_some(),
            )
        });
        (reading.began_late, reading.was_busy) = intervals.unzip();
        reading
    }

    /// Whether the commit seen at this look left old records behind. It was made after the look
    /// before, so the commit interval does not matter.
    fn is_overdue(&self, track: &Track, look: usize) -> bool {
        let rate = track.arrived(look - 1, look) / self.seconds(look - 1, look);
        track.readable[look - 1] - track.commit[look] > rate * PATIENCE + MARKERS
    }

    fn overdue(&self, look: usize) -> impl Iterator<Item = &Track> {
        let tracks = self.tracks.iter();
        tracks.filter(move |track| !track.is_delayed && self.is_overdue(track, look))
    }

    /// Whether the member's last commit left no old record of this partition behind.
    pub fn has_caught_up(&self, track: &Track) -> bool {
        let is_current = |&look: &usize| !self.is_overdue(track, look);
        self.commits.last().is_some_and(is_current) && !track.stands_still(0)
    }

    /// Whether a partition is always late, is read in every interval, and is read as fast as it is
    /// written, as far as the changes in its traffic let one tell.
    fn is_level(&self, track: &Track) -> bool {
        let &[first, .., last] = &self.commits[..] else {
            return false;
        };
        let intervals = || self.commits.windows(2).map(|pair| (pair[0], pair[1]));
        let arrived = track.arrived(first, last);
        let rate = arrived / self.seconds(first, last);
        let is_read = |from, to| track.done(from, to) > 0.0 || rate * self.seconds(from, to) < FEW;
        if !intervals().all(|(from, to)| self.is_overdue(track, from) && is_read(from, to)) {
            return false;
        }
        let surprise = |(from, to)| track.arrived(from, to) - rate * self.seconds(from, to);
        let variance: f64 = intervals().map(|interval| surprise(interval).powi(2)).sum();
        // The timing of commits moves a lag both ways, so it does not explain a steady rise.
        let only_rises = intervals().count() >= STEADY_INTERVALS
            && intervals().all(|(from, to)| track.lag(to) > track.lag(from));
        let timing = if only_rises {
            0.0
        } else {
            rate * self.blur(first, last)
        };
        let noise = DEVIATIONS * (2.0 * variance.max(arrived)).sqrt() + timing;
        let (then, now) = (track.lag(first), track.lag(last));
        (now - then).abs() < noise.min(then.min(now))
    }

    pub fn seconds(&self, from: usize, to: usize) -> f64 {
        self.times[to] - self.times[from]
    }

    /// How long before either of two looks its commit may have been made.
    fn blur(&self, from: usize, to: usize) -> f64 {
        self.seconds(from - 1, from).max(self.seconds(to - 1, to))
    }

    /// Whether the member has committed often enough to be judged, and has not stopped since.
    pub fn is_committing(&self) -> bool {
        let gaps = self
            .commits
            .windows(2)
            .map(|pair| self.seconds(pair[0], pair[1]));
        let silence = |&last: &usize| self.seconds(last, self.times.len() - 1);
        self.was_busy.len() >= LEAST_INTERVALS
            && self.commits.last().map_or(0.0, silence) <= 2.0 * gaps.fold(0.0, f64::max)
    }

    /// The looks between which the member has been busy, if it still is.
    pub fn busy_looks(&self) -> Option<(usize, usize)> {
        let run = last_run(&self.was_busy, true).filter(|run| run.end == self.was_busy.len())?;
        (self.is_committing()).then(|| (self.commits[run.start], self.commits[run.end]))
    }

    /// Whether the member's lag rose over its last commits that span this many seconds.
    pub fn has_risen_lately(&self, seconds: f64) -> bool {
        let last = self.commits.last().copied().unwrap_or(0);
        let mut earlier = self.commits.iter().copied();
        let first = earlier.rfind(|&look| self.seconds(look, last) >= seconds);
        let lag = |look| self.tracks.iter().map(|track| track.lag(look)).sum::<f64>();
        first.is_some_and(|first| lag(last) > lag(first))
    }

    /// The equations of the member's last busy run, or else of its last calm one.
    pub fn equations(&self) -> Vec<Equation> {
        let Some(run) = last_run(&self.was_busy, true) else {
            let calm = last_run(&self.began_late, false);
            return Vec::from_iter(calm.map(|run| self.equation(run, false)));
        };
        // The mix of partitions changes from fetch to fetch, which tells their costs apart.
        let size = run.len().div_ceil(PARTS);
        let starts = run.clone().step_by(size);
        let parts = starts.map(|start| start..run.end.min(start + size));
        let runs = [run.clone()].into_iter().chain(parts);
        runs.map(|run| self.equation(run, true)).collect()
    }

    fn equation(&self, run: Range<usize>, is_full: bool) -> Equation {
        let (from, to) = (self.commits[run.start], self.commits[run.end]);
        let (seconds, blur) = (self.seconds(from, to), self.blur(from, to));
        let rate = |track: &Track| (track.slot, (track.done(from, to) / seconds) as f32);
        let done = self.tracks.iter().map(rate).filter(|&(_, rate)| rate > 0.0);
        Equation {
            done: done.collect(),
            is_full,
            // The difference of two uniform delays has a deviation of 0.4 times their range.
            error: MODEL_ERROR + 0.4 * blur / seconds,
        }
    }
}

/// The last run of this value that is long enough for an equation.
fn last_run(flags: &[bool], value: bool) -> Option<Range<usize>> {
    let mut end = flags.len();
    flags.chunk_by(bool::eq).rev().find_map(|run| {
        end -= run.len();
        (run[0] == value && run.len() >= LEAST_INTERVALS).then(|| end..end + run.len())
    })
}
