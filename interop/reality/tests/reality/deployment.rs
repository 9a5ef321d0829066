//! Plays a Deployment's controller in real time.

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
    let Rollout::Deployment {
        max_surge: Allowance::Percent(surge),
        max_unavailable: Allowance::Percent(unavailable),
        ..
    } = options.rollout
    else {
        panic!("only a Deployment with bounds in percent is played");
    };
    let missing = members * unavailable as usize / 100;
    let at_once = members.min(missing + (members * surge as usize).div_ceil(100));
    let mut random = Rng::with_seed(5);
    let mut launch = || Instant::now() + options.restart + options.jitter.mul_f64(random.f64());
    let mut starting: Vec<Instant> = (0..at_once).map(|_| launch()).collect();
    apply(Change::Stop(0..missing));
    for ready in 0..members {
        starting.sort();
        // This plays the pod's start-up time; it waits for nothing.
        std::thread::sleep(starting.remove(0).saturating_duration_since(Instant::now()));
        apply(Change::Start(ready));
        if ready + at_once < members {
            starting.push(launch());
        }
        if ready + missing < members {
            apply(Change::Stop(ready + missing..ready + missing + 1));
        }
    }
}
