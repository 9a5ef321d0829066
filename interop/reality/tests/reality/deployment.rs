//! Plays a Deployment's controller in real time, with a quarter of the pods each way.

use std::ops::Range;
use std::time::Instant;

use assignor::churn::{Allowance, Options, Rollout, Shutdown};
use fastrand::Rng;

use crate::timings;

pub enum Change {
    /// The new pod with this index has started up, and joins.
    Start(usize),
    /// The old pods with these indices stop.
    Stop(Range<usize>),
}

/// Kafka's own timings, also in the selection: beside them, a busy machine's delays are small.
pub fn options(shutdown: Shutdown) -> Options {
    let mut options = Options::default();
    (options.round, options.initial_delay) = (timings().round, timings().initial_delay);
    options.shutdown = shutdown;
    options.rollout = Rollout::deployment(Allowance::default(), Allowance::default());
    options
}

/// Names that sort in no relation to the order in which pods are replaced.
pub fn names(count: usize) -> Vec<String> {
    let mut random = Rng::with_seed(5);
    (0..count)
        .map(|_| format!("{:08x}", random.u32(..)))
        .collect()
}

/// Each new pod that is ready lets an old one stop, which makes room to launch another.
pub fn roll(options: &Options, members: usize, mut apply: impl FnMut(Change)) {
    let (quarter, mut random) = (members / 4, Rng::with_seed(5));
    let mut launch = || Instant::now() + options.restart + options.jitter.mul_f64(random.f64());
    let mut starting: Vec<Instant> = (0..2 * quarter).map(|_| launch()).collect();
    apply(Change::Stop(0..quarter));
    for ready in 0..members {
        starting.sort();
        // This plays the pod's start-up time; it waits for nothing.
        std::thread::sleep(starting.remove(0).saturating_duration_since(Instant::now()));
        apply(Change::Start(ready));
        if ready + 2 * quarter < members {
            starting.push(launch());
        }
        if ready + quarter < members {
            apply(Change::Stop(ready + quarter..ready + quarter + 1));
        }
    }
}
