//! One partition over a series of looks.

use super::offsets::{Commit, Offsets};
use super::trend::{FEW_RECORDS, Pace, Point};

/// A transaction's marker takes an offset, and a reader that commits by hand stops just before it.
const MARKER: u64 = 1;
/// A commit that is this many seconds of traffic below the log start is not an effect of timing.
const CERTAIN_LOSS: f64 = 60.0;

/// One partition over a series of looks.
#[derive(Clone, Debug)]
pub struct Track<'a> {
    pub topic: &'a str,
    pub partition: i32,
    /// Its owner's place among the readers of the analysis.
    pub owner: Option<usize>,
    /// What the latest look saw, with the last log start that any look saw.
    pub latest: Offsets,
    /// The looks that show both its end and its commit, since its log last began anew.
    pub points: Vec<Point>,
    /// The last look at which the commit had gone back, and by how many records.
    pub rewind: Option<(usize, f64)>,
    /// The last look at which the commit was below the log start, and by how many records.
    pub loss: Option<(usize, f64)>,
    /// The commit is past the log end.
    pub is_out_of_range: bool,
    /// The commit is at a last stable offset that is below the end.
    pub is_held_by_transaction: bool,
}

impl<'a> Track<'a> {
    /// `seen` has each look's time in seconds, and its offsets. It is not empty.
    pub fn new(topic: &'a str, partition: i32, seen: &[(f64, Offsets)], pace: Pace) -> Self {
        let mut latest = seen[seen.len() - 1].1;
        let fresh = since_the_log_began(seen);
        let starts = seen[fresh..].iter().rev().map(|(_, offsets)| offsets.start);
        latest.start = starts.flatten().next();
        let is_past_end = |offsets: &Offsets| {
            offsets
                .commit
                .offset()
                .zip(latest.end)
                .is_some_and(|(commit, end)| commit > end)
        };
        let at_stable = latest.stable.zip(latest.commit.offset());
        let mut track = Self {
            topic,
            partition,
            owner: None,
            latest,
            points: points(seen, fresh),
            rewind: None,
            loss: None,
            // Within one look the end may have been read first, so the look before must agree.
            is_out_of_range: seen
                .iter()
                .rev()
                .take(2)
                .all(|(_, offsets)| is_past_end(offsets)),
            is_held_by_transaction: at_stable.is_some_and(|(stable, commit)| {
                Some(stable) < latest.end && (commit..=commit + MARKER).contains(&stable)
            }),
        };
        let normal_lag = pace.normal_lag(track.rate(0).unwrap_or(0.0));
        let steps = track.points.windows(2).rev();
        let mut falls = steps.map(|pair| (pair[1].look, pair[0].done - pair[1].done));
        track.rewind = falls.find(|&(_, records)| records > normal_lag);
        track.loss = track.find_loss(seen, fresh, normal_lag);
        track
    }

    /// The points from one look on.
    pub fn since(&self, look: usize) -> &[Point] {
        &self.points[self.points.partition_point(|point| point.look < look)..]
    }

    /// The records a second that arrived, from one look on.
    pub fn rate(&self, since: usize) -> Option<f64> {
        let [first, .., last] = self.since(since) else {
            return None;
        };
        Some((last.arrived - first.arrived) / (last.seconds - first.seconds))
    }

    /// Whether its commit changed.
    pub fn has_moved(&self) -> bool {
        (self.points.windows(2)).any(|pair| pair[0].done != pair[1].done)
    }

    /// The points over which records have waited with no commit. It may be one point, or none.
    pub fn standstill(&self) -> &[Point] {
        let done = self.points.last().map(|last| last.done);
        let is_still = |point: &&Point| Some(point.done) == done && point.waiting > 0.0;
        let count = self.points.iter().rev().take_while(is_still).count();
        &self.points[self.points.len() - count..]
    }

    /// How old the oldest unread record is: the time since the log's end passed the commit. Before
    /// the first look, records are taken to have come at the series' rate. If none came, the length
    /// of the series is all that is known, and the record is at least that old.
    pub fn behind_seconds(&self) -> Option<f64> {
        self.latest.lag()?;
        let (first, last) = (self.points.first()?, self.points.last()?);
        if last.waiting == 0.0 {
            return Some(0.0);
        }
        if let Some(age) = self.latest.age {
            return Some(age.as_secs_f64());
        }
        let read = last.arrived - last.waiting;
        let passed = match self.points.windows(2).rfind(|pair| pair[0].arrived <= read) {
            Some([before, after]) => {
                let part = (read - before.arrived) / (after.arrived - before.arrived);
                before.seconds + part * (after.seconds - before.seconds)
            }
            _ => match self.rate(0)? {
                0.0 => first.seconds,
                rate => first.seconds - (first.arrived - read) / rate,
            },
        };
        Some(last.seconds - passed)
    }

    /// The log start is often read a few seconds after the commit, and Kafka Streams deletes what it
    /// has read at once. So a commit just below the start counts only if that is common, or if a
    /// later commit is below it too.
    fn find_loss(
        &self,
        seen: &[(f64, Offsets)],
        fresh: usize,
        normal_lag: f64,
    ) -> Option<(usize, f64)> {
        let certain = self
            .rate(0)
            .map_or(f64::MAX, |rate| rate * CERTAIN_LOSS + FEW_RECORDS);
        let (mut earlier_start, mut sure, mut likely, mut starts) = (0, None, Vec::new(), 0);
        for (look, (_, offsets)) in seen.iter().enumerate().skip(fresh) {
            if let Some(commit) = offsets.commit.offset() {
                let start = offsets.start.unwrap_or(earlier_start);
                let gap = start.saturating_sub(commit) as f64;
                let is_leap_to_start = seen
                    .get(look + 1)
                    .is_some_and(|(_, next)| next.commit == Commit::At(start));
                if commit + MARKER < earlier_start || (gap > certain && !is_leap_to_start) {
                    sure = Some((look, gap));
                }
                if offsets.start.is_some() {
                    let is_below = gap > MARKER as f64
                        && offsets.lag().is_some_and(|lag| lag as f64 > normal_lag);
                    starts += 1;
                    likely.extend(is_below.then_some((look, gap)));
                }
            }
            earlier_start = offsets.start.unwrap_or(earlier_start);
        }
        let is_common = likely.len() >= starts.min(2) && likely.len() * 4 >= starts;
        sure.or(likely.pop().filter(|_| is_common))
    }
}

/// The first look after the last fall of the end offset, as when a topic is made anew.
fn since_the_log_began(seen: &[(f64, Offsets)]) -> usize {
    let mut later = u64::MAX;
    let has_fallen = |(_, offsets): &(f64, Offsets)| {
        offsets
            .end
            .is_some_and(|end| end > std::mem::replace(&mut later, end))
    };
    seen.iter().rposition(has_fallen).map_or(0, |look| look + 1)
}

/// Before its first commit, a reader is taken to stand where the first look found the log's end.
fn points(seen: &[(f64, Offsets)], fresh: usize) -> Vec<Point> {
    let Some(origin) = seen[fresh..].iter().find_map(|(_, offsets)| offsets.end) else {
        return Vec::new();
    };
    let first_commit = seen[fresh..]
        .iter()
        .find_map(|(_, offsets)| offsets.commit.offset());
    let unmoved = first_commit.map_or(origin, |commit| commit.min(origin));
    let last_start = seen.iter().rev().find_map(|(_, offsets)| offsets.start);
    let is_emptied = last_start.is_some() && last_start == seen[seen.len() - 1].1.end;
    let from_origin = |offset: u64| (offset as i64 - origin as i64) as f64;
    let point = |(look, &(seconds, offsets)): (usize, &(f64, Offsets))| {
        let end = offsets.end?;
        let commit = match offsets.commit {
            Commit::At(commit) => commit,
            Commit::Never => unmoved,
            Commit::Unknown => return None,
        };
        let lag = if is_emptied && end == origin {
            0
        } else {
            end.saturating_sub(commit)
        };
        let waiting = lag.saturating_sub(MARKER) as f64;
        Some(Point {
            look,
            seconds,
            arrived: from_origin(end),
            done: from_origin(commit),
            waiting,
        })
    };
    seen.iter()
        .enumerate()
        .skip(fresh)
        .filter_map(point)
        .collect()
}
