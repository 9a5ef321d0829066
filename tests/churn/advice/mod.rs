//! Advice is given where it applies, and only there. Its wording is free to change, so these tests
//! look at its kinds, and at the figures and names that it must contain.

mod capacity;
mod clients;
mod membership;
mod strategy;

use assignor::churn::{AdviceKind, Comparison, Traffic};
use assignor::strategies;

use super::*;

fn compare(group: &GroupState, text: &str, options: Options) -> Comparison {
    let simulation = Simulation::new(group, events(text), options).unwrap();
    simulation.compare(&strategies()[..5]).unwrap()
}

fn compare_only(names: &str, group: &GroupState, text: &str, options: Options) -> Comparison {
    let assignors = Vec::from_iter(
        names
            .split(' ')
            .map(|name| assignor::strategy(name).unwrap()),
    );
    let simulation = Simulation::new(group, events(text), options).unwrap();
    simulation.compare(&assignors).unwrap()
}

fn with_traffic(rate: f64, capacity: f64) -> Options {
    options(|options| options.traffic = Traffic::per_second(rate, capacity).ok())
}

/// The advice of that kind, or nothing.
fn said(comparison: &Comparison, kind: AdviceKind) -> String {
    let pieces = comparison.advice().iter().filter(|it| it.kind() == kind);
    pieces.map(ToString::to_string).collect()
}

#[track_caller]
fn assert_names(comparison: &Comparison, kind: AdviceKind, facts: &[&str]) {
    let said = said(comparison, kind);
    assert!(!said.is_empty(), "no {kind:?} in\n{comparison}");
    assert!(facts.iter().all(|fact| said.contains(fact)), "{said}");
}

fn paused(comparison: &Comparison, label: &str) -> f64 {
    let mut outcomes = comparison.outcomes().iter();
    let outcome = outcomes.find(|it| it.strategy() == label).unwrap();
    outcome.total().paused_partition_seconds()
}

fn on(strategy: &str, mut group: GroupState) -> GroupState {
    group.set_strategy(Some(strategy.into()));
    group
}

/// Topics of one partition each, all of which range gives to its first member.
fn small_topics(topics: usize, members: usize) -> GroupState {
    let names = Vec::from_iter((0..topics).map(|number| format!("t{number}")));
    group_of(&Vec::from_iter(names.iter().map(|it| (&**it, 1))), members)
}

#[test]
fn a_comparison_displays_its_totals_and_its_advice() {
    let comparison = compare(&orders(7, 3), "leave:C0", Options::default());
    let text = comparison.to_string();
    let range = Vec::from_iter(text.lines().nth(1).unwrap().split_whitespace());
    assert_eq!(range, ["range", "1", "4", "4", "15.0", "3.0s", "3-4", "0"]);
    assert_eq!(text.lines().count(), 6 + comparison.advice().len());
    assert!(text.contains(&said(&comparison, AdviceKind::Strategy)));
}
