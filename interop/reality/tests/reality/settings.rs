//! A rollout of 40 pods at Kafka's defaults, and with each setting that `compare` may advise.

use std::time::Duration;

use assignor::churn::{Allowance, Options, Rollout, Row, Shutdown};
use assignor::strategy;

use crate::deployment::options;
use crate::observed::Cost;
use crate::pods::replace_pods;

type Setting = (&'static str, fn(&mut Options));

const SURGE: Setting = ("surge", |options| {
    options.rollout = Rollout::deployment(Allowance::Percent(100), Allowance::Percent(0));
});
const HEARTBEAT: Setting = ("heartbeat", |options| {
    options.heartbeat = Duration::from_secs(1);
    options.kip848.heartbeat = options.heartbeat;
});
const ASSIGNMENT_INTERVAL: Setting = ("assignment-interval", |options| {
    options.kip848.assignment_interval = Duration::ZERO;
});

#[test]
#[ignore = "it needs a quiet machine"]
fn forty_pods_under_range() {
    let row = Row::classic(strategy("range").unwrap());
    try_settings(&row, &[SURGE, HEARTBEAT]);
}

#[test]
#[ignore = "it needs a quiet machine"]
fn forty_pods_under_cooperative_sticky() {
    let row = Row::classic(strategy("cooperative-sticky").unwrap());
    assert_within_a_quarter(try_settings(&row, &[SURGE, HEARTBEAT]));
}

#[test]
#[ignore = "it needs a quiet machine"]
fn forty_pods_under_kip848() {
    let settings = [SURGE, HEARTBEAT, ASSIGNMENT_INTERVAL];
    assert_within_a_quarter(try_settings(&Row::kip848_uniform(), &settings));
}

/// Requires that each setting that `compare` would advise also shortens the real pause. Returns the
/// predicted and the observed cost at the defaults.
fn try_settings(row: &Row<'_>, settings: &[Setting]) -> (Cost, Cost) {
    let defaults = options(Shutdown::Clean);
    let (predicted, observed) = replace_pods(row, "defaults", defaults.clone());
    let mut misadvised = Vec::new();
    for (name, change) in settings {
        let mut options = defaults.clone();
        change(&mut options);
        let (predicted_with, observed_with) = replace_pods(row, name, options);
        let is_advised = predicted_with.paused * 1.1 < predicted.paused;
        if is_advised && observed_with.paused >= observed.paused {
            misadvised.push(name);
        }
    }
    assert!(misadvised.is_empty(), "{misadvised:?} did not help");
    (predicted, observed)
}

fn assert_within_a_quarter((predicted, observed): (Cost, Cost)) {
    let moved = [predicted.moved, observed.moved].map(|count| count as f64);
    for [predicted, observed] in [[predicted.paused, observed.paused], moved] {
        let is_close = (predicted - observed).abs() <= 0.25 * observed;
        assert!(is_close, "{observed} observed, {predicted} predicted");
    }
}
