//! How a call is sampled. Ours and the peers' go through the same steps.

use std::time::{Duration, Instant};

use anyhow::{Context, Result};

use crate::contender::Runner;

/// Calls are discarded for this long.
pub const WARM_UP: Duration = Duration::from_millis(200);
/// A JVM compiles afresh for each shape of group, which can take it most of a second.
pub const JVM_WARM_UP: Duration = Duration::from_millis(1_200);
/// Then they are sampled for this long.
const WINDOW: Duration = Duration::from_millis(500);
const FEWEST_SAMPLES: usize = 3;
/// A first call slower than this is the only sample. A JVM compiles its hot loops in a small part
/// of that time.
const SLOW: Duration = Duration::from_secs(3);
/// For calls that have been seen to finish.
pub const PATIENCE: Duration = Duration::from_secs(300);

/// The median time of the loaded call, or `None` if the first took longer than `limit`.
pub fn median_time(
    runner: &mut dyn Runner,
    warm_up: Duration,
    limit: Duration,
) -> Result<Option<Duration>> {
    runner.collect_garbage()?;
    let Some(first) = runner.time(1, limit)?.map(|times| times[0]) else {
        return Ok(None);
    };
    if first > SLOW {
        return Ok(Some(first));
    }
    repeat(runner, warm_up.saturating_sub(first), 0)?;
    let mut samples = repeat(runner, WINDOW, FEWEST_SAMPLES)?;
    samples.sort_unstable();
    Ok(Some(samples[samples.len() / 2]))
}

/// Times the loaded call until `window` has passed and there are at least `fewest` samples.
pub fn repeat(runner: &mut dyn Runner, window: Duration, fewest: usize) -> Result<Vec<Duration>> {
    let start = Instant::now();
    let mut samples = Vec::new();
    while start.elapsed() < window || samples.len() < fewest {
        // Batches grow, so that quick calls run back to back and not between waits on a pipe.
        let calls = (samples.len() / 4).clamp(1, 1000) as u32;
        samples.extend(runner.time(calls, PATIENCE)?.context("the peer is stuck")?);
    }
    Ok(samples)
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
        let median = median_time(&mut script, WARM_UP, Duration::from_secs(20)).unwrap();
        (median.map(|time| time.as_secs()), script.1)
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
