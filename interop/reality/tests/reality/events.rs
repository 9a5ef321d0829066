//! A join, a leave, a crash and a static restart must cost exactly the predicted counts.

use std::sync::Mutex;
use std::time::Duration;

use assignor::catalog;
use assignor::churn::{Event, Options, Row, Simulation};
use assignor::{Assignment, Assignor, Error, GroupProtocol, GroupState, Range, strategy};
use harness::{Action, Broker, Client, Group, Member, Owners, PATIENCE, now, wait_for};

use crate::observed::{Cost, Watch, report};
use crate::{state_of, timings};

const STATIC: &str = "c0";
/// For the members that do not crash: a busy machine must not end their sessions.
const LONG_SESSION: Duration = PATIENCE;
/// A broker allows a KIP-848 group no longer session than this.
const LONG_KIP848_SESSION: Duration = Duration::from_secs(60);

#[test]
fn range_with_java_members() {
    play(&Row::classic(strategy("range").unwrap()), Client::Java);
}

#[test]
fn round_robin_with_java_members() {
    play(
        &Row::classic(strategy("roundrobin-java").unwrap()),
        Client::Java,
    );
}

#[test]
fn sticky_with_our_members() {
    play(&Row::classic(strategy("sticky").unwrap()), Client::Ours);
}

#[test]
fn cooperative_sticky_with_our_members() {
    play(
        &Row::classic(strategy("cooperative-sticky").unwrap()),
        Client::Ours,
    );
}

#[test]
fn kip848_uniform_with_java_members() {
    play(&Row::from(catalog::KIP848_UNIFORM), Client::Java);
}

#[test]
fn kip848_range_with_java_members() {
    play(&Row::from(catalog::KIP848_RANGE), Client::Java);
}

fn play(row: &Row<'_>, client: Client) {
    let (label, remote_assignor) = (row.label(), row.label().strip_prefix("kip848-"));
    let names = ["orders", "refunds"].map(|topic| format!("{topic}-{label}"));
    let topics = [(names[0].as_str(), 17), (names[1].as_str(), 7)];
    let member = |name, session| match remote_assignor {
        Some(assignor) => Member::kip848(name, client).with("group.remote.assignor", assignor),
        None => Member::new(name, client, label)
            .with_heartbeat(timings().heartbeat)
            .with_session_timeout(session),
    };
    // The broker sets the timings of a KIP-848 group, for all its members alike.
    let group_id = format!("events-{label}");
    let configure = |key, time: Duration| {
        if remote_assignor.is_some() {
            Broker::shared().configure_group(&group_id, key, &time.as_millis().to_string());
        }
    };
    let set_session = |time| {
        configure("consumer.session.timeout.ms", time);
        // A member's session gets its new length with its next heartbeat.
        std::thread::sleep(
            remote_assignor.map_or(Duration::ZERO, |_| 2 * timings().kip848.heartbeat),
        );
    };
    configure("consumer.heartbeat.interval.ms", timings().kip848.heartbeat);
    let static_member = member(STATIC, LONG_SESSION).with_instance_id(STATIC);
    client.command();
    let group = &mut Group::new(Broker::shared(), &group_id, &topics);
    group.start(&static_member);
    group.start(&member("c1", LONG_SESSION));
    group.start(&member("c2", timings().session_timeout));

    let check = |event: &str, watch: &Watch, group: &mut Group, options: Options| {
        let observed = watch.finish(group);
        let order = member_order(label, &watch.before);
        let rename = |name: &str| match order.iter().position(|known| known == name) {
            Some(rank) => format!("{rank}-{name}"),
            None => name.to_owned(),
        };
        let owners = watch
            .before
            .iter()
            .map(|(partition, owner)| (partition.clone(), rename(owner)));
        let state = state_of(&topics, &owners.collect(), |name| name.ends_with(STATIC));
        let renamed = Vec::from_iter(event.split(':').map(rename)).join(":");
        let after = member_order(label, &group.settle());
        let newcomer = after.iter().position(|name| !order.contains(name));
        let predicted = predict(&state, renamed.parse().unwrap(), row, newcomer, options);
        report(label, event, &predicted, &observed);
        assert_eq!(
            [observed.moved, observed.revoked],
            [predicted.moved, predicted.revoked],
            "{event}"
        );
        if row.protocol() == GroupProtocol::Classic {
            assert_eq!(observed.rebalances, predicted.rebalances, "{event}");
        }
        observed
    };

    let watch = Watch::new(group);
    group.start(&member("c3", LONG_SESSION));
    check("join", &watch, group, timings());

    let mut watch = Watch::new(group);
    watch.close(group, &["c1"]);
    check("leave:c1", &watch, group, timings());

    set_session(timings().kip848.session_timeout);
    let watch = Watch::new(group);
    group.kill("c2");
    let crash = check("crash:c2", &watch, group, timings());
    // The real session counts from the last heartbeat, a little before the crash.
    assert!(crash.longest_pause > timings().session_timeout - 2 * timings().kip848.heartbeat);

    set_session(LONG_KIP848_SESSION);
    let mut watch = Watch::new(group);
    let mut options = timings();
    options.session_timeout = LONG_SESSION;
    options.kip848.session_timeout = LONG_KIP848_SESSION;
    options.restart = restart(group, &mut watch, &static_member);
    check("restart:c0", &watch, group, options);
}

/// Returns the members in the order of their ids, with the static one first. A classic member's id
/// starts with its name. Under KIP-848 ids are random, and range's first topic shows their order.
fn member_order(label: &str, owners: &Owners) -> Vec<String> {
    let mut names = Vec::new();
    for owner in owners.values() {
        if !names.contains(owner) {
            names.push(owner.clone());
        }
    }
    if label != "kip848-range" {
        names.sort();
    }
    names
}

/// Restarts the static member, and says how long it was away.
fn restart(group: &mut Group, watch: &mut Watch, member: &Member) -> Duration {
    let stopped = now();
    watch.close(group, &[STATIC]);
    group.start(member);
    wait_for("the static member to return", || {
        let mut events = group.events().iter().filter(|event| event.at > stopped);
        let back = events.find(|event| event.member == STATIC && event.action == Action::Assigned);
        back.map(|event| event.at - stopped)
            .ok_or("it has no partitions yet".into())
    })
}

/// Plays one run, in which a newcomer is dynamic and has the real one's position in the order.
fn predict(
    state: &GroupState,
    event: Event,
    row: &Row<'_>,
    newcomer: Option<usize>,
    mut options: Options,
) -> Cost {
    options.runs = Some(1);
    let mut simulations = (0..200).map(|seed| {
        options.seed = seed;
        Simulation::new(state, [event.clone()], options.clone()).unwrap()
    });
    let is_like_reality = |simulation: &Simulation| {
        let spy = Spy(state, Mutex::new(None));
        let spy_row = match row.protocol() {
            GroupProtocol::Classic => Row::classic(&spy),
            _ => Row::kip848("spy", &spy),
        };
        simulation.run_row(&spy_row).unwrap();
        *spy.1.lock().unwrap() == newcomer
    };
    let simulation = simulations.find(is_like_reality);
    let outcome = simulation
        .expect("a seed that puts the newcomer there")
        .run_row(row)
        .unwrap();
    assert_eq!(
        outcome.switch().moved(),
        0,
        "the real group is not as {} leaves it",
        row.label()
    );
    outcome.total().into()
}

/// Notes the position of a dynamic newcomer in the last round, after the one static member.
struct Spy<'a>(&'a GroupState, Mutex<Option<usize>>);

impl Assignor for Spy<'_> {
    fn name(&self) -> &str {
        "spy"
    }

    fn protocol(&self) -> assignor::RebalanceProtocol {
        assignor::RebalanceProtocol::Eager
    }

    fn wants_history(&self) -> bool {
        false
    }

    fn user_data(&self, _last: Option<&assignor::LastAssignment>) -> Option<Vec<u8>> {
        None
    }

    fn assign(&self, group: &assignor::Group, previous: &Assignment) -> Result<Assignment, Error> {
        let mut dynamic = group
            .members()
            .filter(|member| member.instance_id().is_none());
        let position = dynamic.position(|member| self.0.member(member.id()).is_none());
        *self.1.lock().unwrap() = position.map(|position| position + 1);
        Range::new().assign(group, previous)
    }
}
