//! The one judge of whether a reader keeps up.
//!
//! Lag is measured from commits, so a healthy lag rises between two commits and during a burst. A
//! reader keeps up if its lag comes back down, which is why this file looks at the low points of a
//! series and not at its two ends.

use serde::Serialize;

/// Commits come a little late, and a look is not an instant, so a healthy lag can reach this many
/// commit intervals of traffic.
const SLACK: f64 = 1.5;
/// A look reads the end up to this many seconds after the commit.
const LOOK_TAKES: f64 = 1.0;
/// A quiet partition gets its records a few at a time, so a smaller lag than this says nothing.
pub const FEW_RECORDS: f64 = 20.0;
/// Few applications commit less often than once in this many seconds.
const RARE_COMMITS: f64 = 60.0;
/// A reader that loses less than this share of its traffic may only be committing out of step
/// with the looks.
const DRIFT: f64 = 0.15;

/// Which way a lag is going.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Trend {
    /// The lag comes back down to what builds up between two commits.
    KeepingUp,
    /// The low points of the lag rise by more than commits explain.
    FallingBehind,
    /// There is a backlog, and it shrinks by more than commits explain.
    CatchingUp,
    /// There is a backlog, and it changes by no more than commits explain.
    Level,
}

/// What one look saw of some partitions together. Records are counted from any fixed start.
#[derive(Clone, Copy, Debug, Default)]
pub struct Point {
    /// The look's place in the series.
    pub look: usize,
    pub seconds: f64,
    pub arrived: f64,
    pub done: f64,
    /// The lag, without transaction markers and records that are no longer in the log.
    pub waiting: f64,
}

/// How often a reader commits, and so how long its offsets must be watched to mean anything.
#[derive(Clone, Copy, Debug)]
pub struct Pace {
    /// The seconds between commits.
    pub interval: f64,
    /// Nothing is concluded from fewer seconds than this, however often it commits.
    pub shortest: f64,
}

impl Pace {
    pub fn assuming(interval: f64) -> Self {
        let shortest = (interval * 6.0).min(RARE_COMMITS / 2.0);
        Self { interval, shortest }
    }

    /// Allows for a pause between commits that was seen to end.
    pub fn with_pause(self, seconds: f64) -> Self {
        let interval = self.interval.max(seconds);
        Self { interval, ..self }
    }

    /// Allows for a pause that has yet to end. It passes for a commit interval up to a minute.
    pub fn with_open_pause(self, seconds: f64) -> Self {
        self.with_pause(seconds.min(RARE_COMMITS / SLACK))
    }

    /// The seconds that span three commits.
    pub fn evidence(self) -> f64 {
        self.shortest.max(self.interval * 3.0)
    }

    /// The seconds after which a commit is overdue.
    pub fn patience(self) -> f64 {
        self.shortest.max(self.interval * SLACK)
    }

    /// The lag that a healthy reader of this many records a second can show.
    pub fn normal_lag(self, rate: f64) -> f64 {
        (rate * (self.interval * SLACK).max(self.interval + LOOK_TAKES)).max(FEW_RECORDS)
    }
}

/// The times for which records waited and nothing was committed.
pub struct Pauses {
    /// The commit interval that those which ended show. One long pause among many commits is none.
    pub usual: f64,
    /// The longest that ended.
    pub longest: f64,
    /// The one that lasts until the latest look.
    pub open: f64,
    /// The longest that may yet turn out to be the commit interval.
    pub possible: f64,
}

impl Pauses {
    pub fn of(points: &[Point]) -> Self {
        // For each commit that was seen, the pause before it.
        let (mut ended, mut open) = (Vec::new(), 0.0);
        for pair in points.windows(2) {
            let step = pair[1].seconds - pair[0].seconds;
            if pair[1].done != pair[0].done {
                // The commit fell somewhere in this step.
                ended.push(if open > 0.0 { open + step / 2.0 } else { 0.0 });
                open = 0.0;
            } else if pair[0].waiting > 0.0 {
                open += step;
            }
        }
        ended.sort_by(|a, b| b.total_cmp(a));
        let longest = ended.first().copied().unwrap_or(0.0);
        let usual = match ended[..] {
            [_, second, _, ..] => longest.min(second.max(step(points) * SLACK)),
            _ => longest,
        };
        let believable = if ended.len() > 1 {
            open.min(step(points))
        } else {
            open
        };
        Self {
            usual,
            longest,
            open,
            possible: usual.max(believable),
        }
    }
}

/// Gives the trend, if the points can tell, and the points over which it has held.
pub fn judge(points: &[Point], pace: Pace) -> (Option<Trend>, &[Point]) {
    let [_, .., last] = points else {
        return (None, points);
    };
    let rate = rate_of(points);
    let noise = pace.normal_lag(rate);
    let stopped = Pauses::of(points).open;
    let since_stop =
        &points[points.partition_point(|point| point.seconds + stopped < last.seconds)..];
    if stopped >= pace.patience() && last.waiting - since_stop[0].waiting > FEW_RECORDS {
        return (Some(Trend::FallingBehind), since_stop);
    }
    // Looks that are closer together than commits find the low points more exactly.
    let margin = pace.normal_lag(rate * (step(points) / pace.interval).min(1.0));
    let rise = rise_of_lows(points);
    if last.waiting <= noise {
        // A lag that is still small, but never comes back down, takes longer to judge.
        let comes_down = rise.min(last.waiting) <= margin;
        return (comes_down.then_some(Trend::KeepingUp), points);
    }
    let floor = points
        .iter()
        .map(|point| point.waiting)
        .fold(f64::MAX, f64::min);
    let lows = (0..points.len()).filter(|&index| points[index].waiting <= floor + margin);
    let lows = Vec::from_iter(lows);
    let spell = &points[lows[lows.len() - 1]..];
    let cleared = lows.windows(2).filter(|pair| pair[1] > pair[0] + 1);
    let cleared = cleared
        .map(|pair| span(&points[pair[0]..=pair[1]]))
        .reduce(f64::max);
    // One high look may have caught a burst, unless it is very high and the first of its kind.
    let is_lasting = span(spell) >= pace.evidence()
        && match cleared {
            Some(longest) => spell.len() > 2 && span(spell) > longest,
            None => spell.len() > 2 || last.waiting > floor + rate_of(spell) * RARE_COMMITS,
        };
    if last.waiting > floor + noise && (is_lasting || rise > margin) {
        let stretch = if is_lasting { spell } else { points };
        return judge_risen(stretch, &spell[1..], rate, pace);
    }
    let trend = if floor <= noise && spell.len() > 1 {
        Some(Trend::KeepingUp)
    } else if rise < -noise {
        Some(Trend::CatchingUp)
    } else {
        (span(points) >= pace.evidence()).then_some(Trend::Level)
    };
    (trend, points)
}

/// Judges a lag that has risen over `stretch`, by whether it still rises over the `high` points.
fn judge_risen<'a>(
    stretch: &'a [Point],
    high: &'a [Point],
    rate: f64,
    pace: Pace,
) -> (Option<Trend>, &'a [Point]) {
    let noise = pace.normal_lag(rate);
    let waiting = stretch[stretch.len() - 1].waiting;
    let growth = (waiting - stretch[0].waiting) / span(stretch);
    for (part, doubt) in [(high, 0.0), (&high[(high.len() - 1) / 2..], noise)] {
        let (rise, is_long) = (rise_of_lows(part), span(part) >= pace.evidence());
        // The end of one burst is no change of trend, so the lag must have fallen throughout.
        let has_fallen = (part.windows(2)).all(|pair| pair[1].waiting <= pair[0].waiting + noise);
        if rise < -noise && has_fallen && (is_long || part.len() == high.len()) {
            return (Some(Trend::CatchingUp), part);
        }
        if is_long && rise.abs() + doubt < growth * span(part) / 4.0 {
            return (Some(Trend::Level), part);
        }
    }
    let may_be_drift = stretch.len() > 2
        && growth < rate * DRIFT + FEW_RECORDS / span(stretch)
        && waiting < rate * step(stretch).min(RARE_COMMITS) + FEW_RECORDS;
    ((!may_be_drift).then_some(Trend::FallingBehind), stretch)
}

/// The records a second that arrive over two or more points.
fn rate_of(points: &[Point]) -> f64 {
    (points[points.len() - 1].arrived - points[0].arrived) / span(points)
}

/// The mean time between two or more points.
fn step(points: &[Point]) -> f64 {
    span(points) / (points.len() - 1) as f64
}

/// The seconds from the first point to the last.
pub fn span(points: &[Point]) -> f64 {
    match points {
        [first, .., last] => last.seconds - first.seconds,
        _ => 0.0,
    }
}

/// How far the low points of the lag rise over the whole series. They lie on the series' lower
/// convex hull, and this follows the edge of the hull that spans the middle.
fn rise_of_lows(points: &[Point]) -> f64 {
    let slope =
        |from: &Point, to: &Point| (to.waiting - from.waiting) / (to.seconds - from.seconds);
    let mut hull: Vec<&Point> = Vec::new();
    for point in points {
        while matches!(hull[..], [.., before, last] if slope(before, last) >= slope(last, point)) {
            hull.pop();
        }
        hull.push(point);
    }
    let middle = points.first().map_or(0.0, |first| first.seconds) + span(points) / 2.0;
    let edges = hull
        .windows(2)
        .filter(|edge| edge[0].seconds <= middle && middle <= edge[1].seconds);
    // With a low point in the very middle, the gentler of its two edges counts.
    let gentlest = edges
        .map(|edge| slope(edge[0], edge[1]))
        .min_by(|a, b| a.abs().total_cmp(&b.abs()));
    gentlest.map_or(0.0, |slope| slope * span(points))
}

#[cfg(test)]
mod tests {
    use super::Trend::*;
    use super::*;

    /// Judges lags that are `step` seconds apart, at 100 records a second with commits every 5 s.
    fn trend(step: f64, lags: &[u32]) -> Option<Trend> {
        let point = |(look, &lag): (usize, &u32)| {
            let (seconds, waiting) = (look as f64 * step, f64::from(lag));
            let (arrived, done) = (seconds * 100.0, seconds * 100.0 - waiting);
            Point {
                look,
                seconds,
                arrived,
                done,
                waiting,
            }
        };
        let points = Vec::from_iter(lags.iter().enumerate().map(point));
        judge(
            &points,
            Pace::assuming(5.0).with_pause(Pauses::of(&points).usual),
        )
        .0
    }

    #[test]
    fn a_lag_is_judged_by_its_low_points() {
        let cases: [(&str, f64, &[u32], _); 15] = [
            ("one look", 30.0, &[9000], None),
            (
                "looks that drift through the commit interval",
                21.0,
                &[400, 400, 0, 200, 400, 600],
                Some(KeepingUp),
            ),
            (
                "a small lag that only rises",
                3.0,
                &[0, 100, 200, 300, 400, 500, 600],
                None,
            ),
            ("between commits", 30.0, &[0, 700], Some(KeepingUp)),
            ("two looks", 60.0, &[500, 3000], Some(FallingBehind)),
            (
                "overload",
                30.0,
                &[900, 1800, 2500, 3600],
                Some(FallingBehind),
            ),
            (
                "overload that began late",
                30.0,
                &[0, 0, 0, 0, 0, 0, 1500, 3000],
                Some(FallingBehind),
            ),
            (
                "a burst in the last look",
                30.0,
                &[0, 10, 2000, 0, 10, 2000],
                Some(KeepingUp),
            ),
            (
                "a burst like the one before",
                20.0,
                &[0, 1900, 1900, 0, 0, 1900, 1900],
                Some(KeepingUp),
            ),
            (
                "commits once a minute",
                30.0,
                &[500, 3500, 500, 3500],
                Some(KeepingUp),
            ),
            (
                "commits out of step with the looks",
                62.0,
                &[100, 300, 500, 700, 900, 1100],
                None,
            ),
            (
                "a backlog that drains",
                30.0,
                &[9000, 8000, 7000],
                Some(CatchingUp),
            ),
            (
                "a leap that drains",
                30.0,
                &[0, 0, 0, 9000, 8000, 7000],
                Some(CatchingUp),
            ),
            ("a delay topic", 30.0, &[9000, 9300, 9100], Some(Level)),
            ("a backlog, seen too briefly", 5.0, &[9000, 9100], None),
        ];
        for (name, step, lags, expected) in cases {
            assert_eq!(trend(step, lags), expected, "{name}");
        }
    }
}
