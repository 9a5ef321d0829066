//! A rollout of 40 pods at Kafka's defaults, and with each setting that `compare` may advise.
//! These tests need a quiet machine, so `interop/run --all` runs them one at a time.

use std::time::Duration;

use assignor::catalog;
use assignor::churn::{Allowance, Options, Rollout, Row, Shutdown};
use assignor::strategy;

use crate::deployment::options;
use crate::pods::replace_pods;

type Setting = (&'static str, fn(&mut Options));

const DEFAULTS: Setting = ("defaults", |_| {});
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
fn forty_pods_under_range() {
    let row = Row::classic(strategy("range").unwrap());
    try_settings(&row, &[SURGE, HEARTBEAT]);
}

#[test]
fn forty_pods_under_cooperative_sticky() {
    let row = Row::classic(strategy("cooperative-sticky").unwrap());
    try_settings(&row, &[SURGE, HEARTBEAT]);
}

#[test]
fn forty_pods_under_kip848() {
    let settings = [SURGE, HEARTBEAT, ASSIGNMENT_INTERVAL];
    try_settings(&Row::from(catalog::KIP848_UNIFORM), &settings);
}

/// Requires that each setting shortens the real pause, and that the predictions are close.
fn try_settings(row: &Row<'_>, settings: &[Setting]) {
    let play = |(name, change): &Setting| {
        let mut options = options(Shutdown::Clean);
        change(&mut options);
        let (predicted, observed) = replace_pods(row, name, options);
        assert_within_a_quarter(predicted.moved as f64, observed.moved as f64);
        // Range stops every partition in every round, so its pause follows the length of a real
        // round, which is not measured here.
        if row.label() != "range" {
            assert_within_a_quarter(predicted.paused, observed.paused);
        }
        observed.paused
    };
    let before = play(&DEFAULTS);
    for setting in settings {
        assert!(play(setting) < before, "{} did not help", setting.0);
    }
}

fn assert_within_a_quarter(predicted: f64, observed: f64) {
    let is_close = (predicted - observed).abs() <= 0.25 * observed;
    assert!(is_close, "{observed} observed, {predicted} predicted");
}
