//! A Deployment's rollout, where changes overlap and timing decides which share a round.

use assignor::churn::{Event, Options, Shutdown, Simulation};
use assignor::strategy;
use harness::{Broker, Client, Group, Member, whole_matrix};

use crate::deployment::{Change, names, options, roll};
use crate::observed::{Cost, Watch, report};
use crate::state_of;

const MEMBERS: usize = 12;

#[test]
fn overlapping_rollouts_come_close() {
    let mut rollouts = vec![("range", Shutdown::Clean)];
    if whole_matrix() {
        let cooperative = [Shutdown::Clean, Shutdown::Kill].map(|how| ("cooperative-sticky", how));
        rollouts.extend(cooperative);
    }
    std::thread::scope(|scope| {
        for (label, shutdown) in rollouts {
            scope.spawn(move || check(label, shutdown));
        }
    });
}

fn check(label: &str, shutdown: Shutdown) {
    let name = format!("rollout-{label}-{shutdown:?}");
    let topics = [(name.as_str(), 48)];
    let options = options(shutdown);
    let member = |name: &str| {
        let member = Member::new(name, Client::Ours, label).with_heartbeat(options.heartbeat);
        member.with_session_timeout(options.session_timeout)
    };
    let names = names(2 * MEMBERS);
    let (old, new) = names.split_at(MEMBERS);
    Client::Ours.command();
    let group = &mut Group::new(Broker::shared(), &name, &topics);
    old.iter().for_each(|name| group.start(&member(name)));
    let mut watch = Watch::new(group);
    roll(&options, MEMBERS, |change| match (change, shutdown) {
        (Change::Start(index), _) => group.start(&member(&new[index])),
        (Change::Stop(indices), Shutdown::Kill) => {
            old[indices].iter().for_each(|name| group.kill(name))
        }
        (Change::Stop(indices), _) => watch.close(
            group,
            &Vec::from_iter(old[indices].iter().map(String::as_str)),
        ),
    });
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
    assert!(
        observed
            .rebalances
            .unwrap()
            .abs_diff(predicted.rebalances.unwrap())
            <= 3
    );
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
