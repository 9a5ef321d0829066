//! The churn simulator, and `assignor compare`.

mod backlog;
#[cfg(feature = "cli")]
mod command;
mod custom;
mod events;
mod kip848;
mod properties;
mod ranking;
mod real_members;
mod refusals;
mod rollouts;

use std::time::Duration;

use assignor::churn::{Allowance, Event, Figures, Options, Outcome, Rollout, Row, Simulation};
use assignor::{GroupState, Member, Topic, strategy};

const STRATEGIES: [&str; 5] = [
    "range",
    "roundrobin",
    "roundrobin-java",
    "sticky",
    "cooperative-sticky",
];

/// Members C0, C1, ... that subscribe to all of `topics` and own nothing.
fn group_of(topics: &[(&str, i32)], members: usize) -> GroupState {
    let names = topics.iter().map(|(name, _)| *name);
    let members = (0..members).map(|number| Member::new(format!("C{number}"), names.clone()));
    GroupState::new(
        topics.iter().map(|&(name, count)| Topic::new(name, count)),
        members,
    )
    .unwrap()
}

fn orders(partitions: i32, members: usize) -> GroupState {
    group_of(&[("orders", partitions)], members)
}

fn events(text: &str) -> Vec<Event> {
    text.split_whitespace()
        .map(|event| event.parse().unwrap())
        .collect()
}

/// The default options, with changes.
fn options(change: impl FnOnce(&mut Options)) -> Options {
    let mut options = Options::default();
    change(&mut options);
    options
}

/// Rebalances take no time, so that only the events themselves pause anything.
fn instant() -> Options {
    options(|options| {
        options.heartbeat = Duration::ZERO;
        options.round = Duration::ZERO;
        options.initial_delay = Duration::ZERO;
    })
}

fn all_static(mut options: Options) -> Options {
    options.static_membership = true;
    options
}

fn deployment(max_surge: u32, max_unavailable: u32, mut options: Options) -> Options {
    options.jitter = Duration::ZERO;
    options.rollout = Rollout::deployment(
        Allowance::Percent(max_surge),
        Allowance::Percent(max_unavailable),
    );
    options
}

fn outcome(group: &GroupState, text: &str, name: &str, options: Options) -> Outcome {
    let simulation = Simulation::new(group, events(text), options).unwrap();
    simulation.run(&strategy(name).unwrap()).unwrap()
}

fn total(group: &GroupState, text: &str, name: &str, options: Options) -> Figures {
    outcome(group, text, name, options).total().clone()
}

/// Rebalances, moved and revoked.
fn counts(figures: &Figures) -> (u64, u64, u64) {
    (figures.rebalances(), figures.moved(), figures.revoked())
}

/// The paused partition-seconds and the longest pause.
fn pauses(figures: &Figures) -> (f64, f64) {
    (
        figures.paused_partition_seconds(),
        figures.longest_pause().as_secs_f64(),
    )
}
