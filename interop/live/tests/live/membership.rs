//! The rarer turns in our consumer's life.

use std::time::Duration;

use harness::Client::{Java, Ours};
use harness::{Action, Broker, Group, Member, replay, wait_for};

use crate::stage::{SHORT_SESSION, Stage, held_by};

#[test]
fn a_static_leader_returns_without_a_rebalance_and_still_watches_topics() {
    let mut stage = Stage::new("static");
    let member = |name, client| {
        let member = Member::new(name, client, "cooperative-sticky").with_instance_id(name);
        member.with_session_timeout(harness::PATIENCE)
    };
    stage.step(|group| group.start(&member("ours", Ours)));
    let formed = stage.step(|group| group.start(&member("java", Java)));
    formed.assert_led_by("ours");

    let restarted = stage.step(|group| {
        group.leave("ours");
        group.start(&member("ours", Ours));
    });
    assert_eq!(restarted.leaders, [""; 0], "there was a rebalance");
    assert_eq!(restarted.after, formed.after);

    // It was told to skip assignment, yet only the leader rejoins for new partitions.
    let grown = stage.step(|group| group.grow("static.b", 9));
    grown.assert_led_by("ours");
    assert_eq!(held_by(&grown.after, "ours").len(), (17 + 9) / 2);
}

#[test]
fn a_leader_assigns_topics_that_it_does_not_read() {
    let mut stage = Stage::new("unequal");
    let leader = Member::new("ours", Ours, "cooperative-sticky").with("topics", "unequal.b");
    stage.group.start(&leader);
    wait_for("the leader's first round", || {
        let first = stage.group.rounds().first();
        first.map(|_| ()).ok_or("none yet".into())
    });
    let step = stage.step(|group| group.start(&Member::new("java", Java, "cooperative-sticky")));
    step.assert_led_by("ours");
    for ((topic, _), owner) in &step.after {
        assert_eq!(owner, if topic == "unequal.b" { "ours" } else { "java" });
    }
}

/// A frozen member cannot let go in time, so its own log must show an overlap. That makes this the
/// live proof that the overlap check can fail, too.
#[test]
fn a_member_that_outsleeps_its_session_loses_its_partitions_and_rejoins() {
    let mut group = Group::new(Broker::shared(), "frozen", &[("frozen", 4)]);
    let member = |name| Member::new(name, Ours, "cooperative-sticky");
    group.start(&member("awake"));
    group.start(&member("asleep").with_session_timeout(SHORT_SESSION));
    let before = group.settle();

    let frozen_at = harness::now();
    group.signal("asleep", "STOP");
    wait_for("its partitions to be handed on", || {
        let fault = replay(group.events()).err();
        fault.ok_or("no overlap yet".into())
    });
    group.signal("asleep", "CONT");

    let logged = |group: &mut Group, action, since: Duration| {
        wait_for(&format!("{action:?}"), || {
            let mut events = group.events().iter().filter(|event| event.at > since);
            let found = events.find(|event| {
                event.member == "asleep" && event.action == action && !event.partitions.is_empty()
            });
            found.cloned().ok_or("not yet".into())
        })
    };
    let lost = logged(&mut group, Action::Lost, frozen_at);
    assert!(lost.partitions.iter().eq(held_by(&before, "asleep")));
    let regained = logged(&mut group, Action::Assigned, lost.at);
    assert_eq!(regained.partitions.len(), 2);
}
