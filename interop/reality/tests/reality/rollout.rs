//! A Deployment's rollout, where changes overlap and timing decides which share a round.

use std::time::Instant;

use assignor::churn::{Allowance, Event, Options, Rollout, Shutdown, Simulation};
use assignor::strategy;
use fastrand::Rng;
use harness::{Broker, Client, Group, Member, whole_matrix};

use crate::observed::{Cost, Watch, report};
use crate::{state_of, timings};

const MEMBERS: usize = 12;
/// Both the surge and the number unavailable: a quarter of the members.
const QUARTER: usize = 3;

#[test]
fn overlapping_rollouts_come_close() {
    let mut rollouts = vec![("range", Shutdown::Clean)];
    if whole_matrix() {
        let cooperative = [Shutdown::Clean, Shutdown::Kill].map(|how| ("cooperative-sticky", how));
        rollouts.extend(cooperative);
    }
    std::thread::scope(|scope| {
        for (label, shutdown) in rollouts {
            scope.spawn(move || roll(label, shutdown));
        }
    });
}

fn roll(label: &str, shutdown: Shutdown) {
    let name = format!("rollout-{label}-{shutdown:?}");
    let topics = [(name.as_str(), 48)];
    // Kafka's own timings in the selection too: beside them, a busy machine's delays are small.
    let mut options = Options::default();
    (options.round, options.initial_delay) = (timings().round, timings().initial_delay);
    options.shutdown = shutdown;
    options.rollout = Rollout::deployment(Allowance::default(), Allowance::default());
    let member = |name: &str| {
        let member = Member::new(name, Client::Ours, label).with_heartbeat(options.heartbeat);
        member.with_session_timeout(options.session_timeout)
    };
    let mut random = Rng::with_seed(5);
    let names: Vec<String> = (0..2 * MEMBERS)
        .map(|_| format!("{:08x}", random.u32(..)))
        .collect();
    let (old, new) = names.split_at(MEMBERS);
    Client::Ours.command();
    let group = &mut Group::new(Broker::shared(), &name, &topics);
    old.iter().for_each(|name| group.start(&member(name)));
    let mut watch = Watch::new(group);
    let mut stop = |group: &mut Group, names: &[String]| match shutdown {
        Shutdown::Kill => names.iter().for_each(|name| group.kill(name)),
        _ => watch.close(group, &Vec::from_iter(names.iter().map(String::as_str))),
    };

    // Each new pod that is ready lets an old one stop, which makes room to launch another.
    let mut launch = || Instant::now() + options.restart + options.jitter.mul_f64(random.f64());
    let mut starting: Vec<Instant> = (0..2 * QUARTER).map(|_| launch()).collect();
    stop(group, &old[..QUARTER]);
    for (ready, name) in new.iter().enumerate() {
        starting.sort();
        // This plays the pod's start-up time; it waits for nothing.
        std::thread::sleep(starting.remove(0).saturating_duration_since(Instant::now()));
        group.start(&member(name));
        if ready + 2 * QUARTER < MEMBERS {
            starting.push(launch());
        }
        if let Some(next) = old.get(ready + QUARTER..=ready + QUARTER) {
            stop(group, next);
        }
    }
    let observed = watch.finish(group);

    let state = state_of(&topics, &watch.before, |_| false);
    let predicted = predict(&state, label, &options);
    report(
        label,
        &format!("rollout, {shutdown:?}"),
        &predicted,
        &observed,
    );
    let is_close = |observed: f64, predicted: f64| {
        let is_close = observed <= 2.0 * predicted && predicted <= 2.0 * observed;
        assert!(is_close, "{observed} observed, {predicted} predicted");
    };
    assert!(observed.rebalances.abs_diff(predicted.rebalances) <= 3);
    is_close(observed.moved as f64, predicted.moved as f64);
    match (shutdown, label) {
        (Shutdown::Kill, _) => is_close(observed.paused, predicted.paused),
        (_, "range") => is_close(observed.revoked as f64, predicted.revoked as f64),
        // Cooperative members revoke so few that one round's timing can double them.
        _ => assert!(observed.revoked < observed.moved),
    }
}

fn predict(state: &assignor::GroupState, label: &str, options: &Options) -> Cost {
    let simulation = Simulation::new(state, [Event::RollingRestart], options.clone()).unwrap();
    simulation
        .run(&strategy(label).unwrap())
        .unwrap()
        .total()
        .into()
}
