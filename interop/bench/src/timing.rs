//! How a call is sampled. Ours and the peers' go through the same steps.

use std::time::{Duration, Instant};

use anyhow::{Context, Result};

use crate::contender::Runner;

/// Calls are discarded for this long.
pub const WARM_UP: Duration = Duration::from_millis(200);
/// A JVM compiles afresh for each shape of group, which can take it most of a second.
pub const JVM_WARM_UP: Duration = Duration::from_millis(1_200);
/// Then they are sampled for this long.
const WINDOW: Duration = Duration::from_millis(1_000);
/// That time is spent in turns of this length.
const TURN: Duration = Duration::from_millis(50);
const FEWEST_SAMPLES: usize = 3;
/// A first call slower than this is the only sample. A JVM compiles its hot loops in a small part
/// of that time.
const SLOW: Duration = Duration::from_secs(3);
/// For calls that have been seen to finish.
const PATIENCE: Duration = Duration::from_secs(300);

/// Returns the median time of each runner's loaded call, or `None` if its first took longer than
/// `limit`. Each runner comes with its warm-up time.
///
/// The runners take turns, since a shared machine's speed drifts from one second to the next.
pub fn median_times(
    runners: &mut [(&mut dyn Runner, Duration)],
    limit: Duration,
) -> Result<Vec<Option<Duration>>> {
    let mut all = Vec::new();
    for (runner, warm_up) in runners.iter_mut() {
        runner.collect_garbage()?;
        let first = runner.time(1, limit)?.unwrap_or_default();
        all.push(match first[..] {
            [first] if first <= SLOW => {
                repeat(*runner, warm_up.saturating_sub(first), 0)?;
                Samples::default()
            }
            _ => Samples::only(first),
        });
    }
    while all.iter().any(|samples| !samples.complete) {
        for ((runner, _), samples) in runners.iter_mut().zip(&mut all) {
            if !samples.complete {
                samples.add(*runner, TURN, 1)?;
                samples.complete = samples.spent >= WINDOW && samples.times.len() >= FEWEST_SAMPLES;
            }
        }
    }
    Ok(all.into_iter().map(Samples::median).collect())
}

/// Returns the median time of one of our own calls.
pub fn median_time(runner: &mut dyn Runner) -> Result<Duration> {
    median_times(&mut [(runner, WARM_UP)], PATIENCE)?[0].context("our call is stuck")
}

/// Makes the loaded call until `window` has passed, and at least `fewest` times.
pub fn repeat(runner: &mut dyn Runner, window: Duration, fewest: usize) -> Result<()> {
    Samples::default().add(runner, window, fewest)
}

#[derive(Default)]
struct Samples {
    times: Vec<Duration>,
    spent: Duration,
    complete: bool,
}

impl Samples {
    fn only(times: Vec<Duration>) -> Self {
        Self {
            times,
            spent: Duration::ZERO,
            complete: true,
        }
    }

    fn add(&mut self, runner: &mut dyn Runner, window: Duration, fewest: usize) -> Result<()> {
        let (start, enough) = (Instant::now(), self.times.len() + fewest);
        while start.elapsed() < window || self.times.len() < enough {
            // Batches grow, so that quick calls run back to back and not between waits on a pipe.
            let calls = (self.times.len() / 4).clamp(1, 1000) as u32;
            let times = runner.time(calls, PATIENCE)?;
            self.times.extend(times.context("the peer is stuck")?);
        }
        self.spent += start.elapsed();
        Ok(())
    }

    fn median(mut self) -> Option<Duration> {
        self.times.sort_unstable();
        self.times.get(self.times.len() / 2).copied()
    }
}

#[cfg(test)]
mod tests {
    use assignor::{Assignment, Group};

    use super::*;
    use crate::workloads::Input;

    /// Reports these many seconds, one for each call and the last for ever, without waiting.
    struct Script(&'static [u64], usize);

    impl Runner for Script {
        fn load(&mut self, _: &Input) -> Result<()> {
            Ok(())
        }

        fn time(&mut self, _: u32, limit: Duration) -> Result<Option<Vec<Duration>>> {
            let time = Duration::from_secs(self.0[self.1.min(self.0.len() - 1)]);
            self.1 += 1;
            Ok((time <= limit).then(|| vec![time]))
        }

        fn result(&mut self, _: &Input, _: &Group) -> Result<Assignment> {
            Ok(Assignment::default())
        }
    }

    /// The reported seconds, and how many calls it took.
    fn sample(seconds: &'static [u64]) -> (Option<u64>, usize) {
        let mut script = Script(seconds, 0);
        let medians = median_times(&mut [(&mut script, WARM_UP)], Duration::from_secs(20));
        (medians.unwrap()[0].map(|time| time.as_secs()), script.1)
    }

    #[test]
    fn a_time_out_or_a_slow_call_is_not_repeated() {
        assert_eq!(sample(&[21, 1]), (None, 1));
        assert_eq!(sample(&[9, 1]), (Some(9), 1));
    }

    #[test]
    fn the_first_call_and_outliers_do_not_count() {
        assert_eq!(sample(&[3, 0, 9, 2]).0, Some(2));
    }
}
