//! Our member in a KIP-848 group with Java, librdkafka and franz-go.

use harness::{Broker, Client, Member};

use crate::stage::{SHORT_SESSION, Stage, held_by};

/// Takes a mixed group through a join, a leave, a kill and a static restart. `visitor` is the
/// client that these happen to. Each step checks that no partition is held twice and no record missed.
fn share_a_group(name: &str, assignor: &str, visitor: Client) {
    let session = SHORT_SESSION.as_millis().to_string();
    Broker::shared().configure_group(name, "consumer.heartbeat.interval.ms", "300");
    Broker::shared().configure_group(name, "consumer.session.timeout.ms", &session);
    let member = |name: &str, client| {
        let member = Member::kip848(name, client).with("group.remote.assignor", assignor);
        match client {
            Client::Ours => member.with_session_timeout(SHORT_SESSION),
            _ => member,
        }
    };
    // Building a member takes longer than a session.
    Client::Ours.command();
    Client::Librdkafka.command();

    let mut stage = Stage::new(name);
    let first = stage.step(|group| {
        group.start(&member("ours", Client::Ours));
        group.start(&member("java", Client::Java));
        group.start(&member("librdkafka", Client::Librdkafka));
        group.start(&member("franz-go", Client::FranzGo));
    });
    assert!(!held_by(&first.after, "ours").is_empty());

    let pod = member("pod", visitor).with_instance_id("pod-0");
    let join = stage.step(|group| {
        group.start(&member("leaver", visitor));
        group.start(&member("victim", visitor));
        group.start(&pod);
    });
    assert!(!join.given_up_by("ours").is_empty());
    let leave = stage.step(|group| group.leave("leaver"));
    let kill = stage.step(|group| group.kill("victim"));
    for step in [&join, &leave, &kill] {
        for name in &step.members {
            assert!(!held_by(&step.after, name).is_empty(), "{name} is idle");
        }
    }

    let restart = stage.step(|group| {
        group.leave("pod");
        group.start(&pod);
    });
    assert_eq!(restart.after, restart.before);
    assert_eq!(restart.given_up_by("pod"), held_by(&restart.after, "pod"));
    for other in ["ours", "java", "librdkafka", "franz-go"] {
        assert!(restart.given_up_by(other).is_empty(), "{other} paused");
    }
}

#[test]
fn ours_come_and_go_among_peers() {
    share_a_group("kip848-uniform", "uniform", Client::Ours);
}

#[test]
fn peers_come_and_go_beside_ours() {
    // A static franz-go member cannot restart until its session ends: see CONTRIBUTING.md.
    share_a_group("kip848-range", "range", Client::Librdkafka);
}
