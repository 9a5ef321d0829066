//! The churn simulator beside a real broker. `-- --nocapture` prints the figures.

mod deployment;
mod events;
mod long;
mod observed;
mod pods;
mod rollout;

use std::time::Duration;

use assignor::churn::Options;
use assignor::{Claim, GroupState, Topic};
use harness::{Owners, whole_matrix};

/// Kafka's default timings for the whole matrix, and shorter ones for CI.
fn timings() -> Options {
    let mut options = Options::default();
    if !whole_matrix() {
        options.session_timeout = Duration::from_secs(10);
        options.heartbeat = Duration::from_secs(1);
        options.kip848.session_timeout = options.session_timeout;
        options.kip848.heartbeat = Duration::from_secs(2);
    }
    // The broker is on loopback, and its members have no records to finish.
    options.round = Duration::from_millis(20);
    options.initial_delay = Duration::ZERO;
    options
}

/// The simulator's input for a real group. Each of its members owns something.
fn state_of(
    topics: &[(&str, i32)],
    owners: &Owners,
    is_static: impl Fn(&str) -> bool,
) -> GroupState {
    let mut names: Vec<&String> = owners.values().collect();
    names.sort();
    names.dedup();
    let members = names.iter().map(|&name| {
        let member = assignor::Member::new(name, topics.iter().map(|(topic, _)| topic));
        if is_static(name) {
            member.with_instance_id(name)
        } else {
            member
        }
    });
    let topics = topics
        .iter()
        .map(|&(name, partitions)| Topic::new(name, partitions));
    let mut state = GroupState::new(topics, members).unwrap();
    for name in names {
        let owned = owners.iter().filter(|(_, owner)| *owner == name);
        let owned = owned.map(|((topic, partition), _)| (topic.as_str(), *partition));
        state
            .set_claim(name, Claim::new(owned.collect(), 1))
            .unwrap();
    }
    state
}
