//! A join, a leave, a crash and a static restart must cost exactly the predicted counts.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use assignor::churn::{Event, Options, Simulation};
use assignor::{Assignment, Assignor, Error, GroupState, Range, strategy};
use harness::{Action, Broker, Client, Group, Member, PATIENCE, now, wait_for};

use crate::observed::{Cost, Watch, report};
use crate::{state_of, timings};

const STATIC: &str = "c0";
/// For the members that do not crash: a busy machine must not end their sessions.
const LONG_SESSION: Duration = PATIENCE;

#[test]
fn range_with_java_members() {
    play("range", Client::Java);
}

#[test]
fn round_robin_with_java_members() {
    play("roundrobin-java", Client::Java);
}

#[test]
fn sticky_with_our_members() {
    play("sticky", Client::Ours);
}

#[test]
fn cooperative_sticky_with_our_members() {
    play("cooperative-sticky", Client::Ours);
}

fn play(label: &str, client: Client) {
    let names = ["orders", "refunds"].map(|topic| format!("{topic}-{label}"));
    let topics = [(names[0].as_str(), 17), (names[1].as_str(), 7)];
    let member = |name| {
        let member = Member::new(name, client, label).with_heartbeat(timings().heartbeat);
        member.with_session_timeout(LONG_SESSION)
    };
    let static_member = member(STATIC).with_instance_id(STATIC);
    client.command();
    let group = &mut Group::new(Broker::shared(), &format!("events-{label}"), &topics);
    group.start(&static_member);
    group.start(&member("c1"));
    group.start(&member("c2").with_session_timeout(timings().session_timeout));

    let check = |event: &str, watch: &Watch, observed: &Cost, options: Options| {
        let state = state_of(&topics, &watch.before, |name| name == STATIC);
        let predicted = predict(&state, event.parse().unwrap(), label, options);
        report(label, event, &predicted, observed);
        assert_eq!(observed.counts(), predicted.counts(), "{event}");
    };

    let watch = Watch::new(group);
    group.start(&member("c3"));
    check("join", &watch, &watch.finish(group), timings());

    let mut watch = Watch::new(group);
    watch.close(group, &["c1"]);
    check("leave:c1", &watch, &watch.finish(group), timings());

    let watch = Watch::new(group);
    group.kill("c2");
    let crash = watch.finish(group);
    check("crash:c2", &watch, &crash, timings());
    // The real session counts from the last heartbeat, a little before the crash.
    assert!(crash.longest_pause > timings().session_timeout - 2 * timings().heartbeat);

    let mut watch = Watch::new(group);
    let mut options = timings();
    options.session_timeout = LONG_SESSION;
    options.restart = restart(group, &mut watch, &static_member);
    check("restart:c0", &watch, &watch.finish(group), options);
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

/// One run, in which a newcomer is dynamic and sorts last, as the real one does.
fn predict(state: &GroupState, event: Event, label: &str, mut options: Options) -> Cost {
    options.runs = Some(1);
    let mut simulations = (0..100).map(|seed| {
        options.seed = seed;
        Simulation::new(state, [event.clone()], options.clone()).unwrap()
    });
    let is_like_reality = |simulation: &Simulation| {
        let spy = Spy(state, AtomicBool::new(false));
        simulation.run(&spy).unwrap();
        event != Event::Join || spy.1.into_inner()
    };
    let simulation = simulations
        .find(is_like_reality)
        .expect("a seed that puts the newcomer last");
    let outcome = simulation.run(&strategy(label).unwrap()).unwrap();
    assert_eq!(
        outcome.switch().moved(),
        0,
        "the real group is not as {label} leaves it"
    );
    outcome.total().into()
}

/// Notes whether the last member of the last round was a dynamic newcomer.
struct Spy<'a>(&'a GroupState, AtomicBool);

impl Assignor for Spy<'_> {
    fn name(&self) -> &str {
        "spy"
    }

    fn assign(&self, group: &assignor::Group, previous: &Assignment) -> Result<Assignment, Error> {
        let last = group.members().last().expect("a round has members");
        let is_newcomer = self.0.member(last.id()).is_none() && last.instance_id().is_none();
        self.1.store(is_newcomer, Ordering::Relaxed);
        Range::new().assign(group, previous)
    }
}
