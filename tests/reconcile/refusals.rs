//! A bad request gets Kafka's error code, and changes nothing.

use assignor::reconcile::{Coordinator, Heartbeat};
use assignor::{Range, limits};

use crate::support::*;

fn with(mut request: Heartbeat, change: impl FnOnce(&mut Heartbeat)) -> Heartbeat {
    change(&mut request);
    request
}

/// Returns the message.
#[track_caller]
fn refuses(coordinator: &mut Coordinator<Range>, request: &Heartbeat, code: i16) -> String {
    let before = (coordinator.state(), coordinator.revision());
    let refusal = coordinator.heartbeat(seconds(40), request).unwrap_err();
    assert_eq!(refusal.code().code(), code, "{refusal}");
    assert_eq!((coordinator.state(), coordinator.revision()), before);
    refusal.message().into()
}

#[test]
fn each_breach_of_the_protocol_has_its_code() {
    let mut coordinator = pair();
    for (request, code) in [
        (join(" "), 42),
        (as_instance("", join("C")), 42),
        (with(join("C"), |it| it.rack = Some(String::new())), 42),
        (with(join("C"), |it| it.rebalance_timeout = None), 42),
        (with(join("C"), |it| it.topics = None), 42),
        (with(join("C"), |it| it.owned = None), 42),
        (with(join("C"), |it| it.owned = Some(orders([0]))), 42),
        (with(join("C"), |it| it.capacity = Some(0)), 42),
        (Heartbeat::new("A", -2), 42),
        (Heartbeat::new("A", i32::MIN), 42),
        (with(join("C"), |it| it.assignor = Some("best".into())), 112),
        (Heartbeat::new("C", 3), 25),
        (Heartbeat::new("C", -1), 25),
        (as_instance("c", Heartbeat::new("A", 3)), 25),
        (as_instance("b", Heartbeat::new("A", 3)), 82),
        (as_instance("b", Heartbeat::new("A", -2)), 82),
        (as_instance("b", join("C")), 111),
        (Heartbeat::new("A", 4), 110),
        (Heartbeat::new("A", 2), 110),
        (owning("A", 2, 0..3), 110),
        (owning("A", 1, []), 110),
    ] {
        refuses(&mut coordinator, &request, code);
    }
    // None of these renewed a session.
    assert_eq!(coordinator.handle_timeout(seconds(45)).len(), 2);
}

#[test]
fn a_group_must_exist_and_have_room() {
    let config = config(Range::new()).with_max_members(1);
    let mut coordinator = Coordinator::new(config, topics(4));
    refuses(&mut coordinator, &Heartbeat::new("A", 1), 69);
    coordinator.heartbeat(seconds(0), &join("A")).unwrap();
    refuses(&mut coordinator, &join("B"), 81);
}

#[test]
fn a_returning_static_member_cannot_take_the_id_of_another() {
    let mut coordinator = pair();
    let park = as_instance("b", Heartbeat::new("B", Heartbeat::PARK));
    coordinator.heartbeat(seconds(0), &park).unwrap();
    refuses(&mut coordinator, &as_instance("b", join("A")), 42);
}

#[test]
fn a_request_past_a_limit_is_refused_before_it_is_copied() {
    let long = "x".repeat(limits::NAME_BYTES + 1);
    let many = vec![String::new(); limits::TOPICS + 1];
    let mut coordinator = pair();
    for request in [
        join(&long),
        as_instance(&long, join("C")),
        with(join("C"), |it| it.rack = Some(long.clone())),
        with(join("C"), |it| it.regex = Some(long.clone())),
        with(join("C"), |it| it.assignor = Some(long.clone())),
        with(join("C"), |it| it.topics = Some([long.clone()].into())),
        with(join("C"), |it| it.topics = Some(many.into())),
    ] {
        let message = refuses(&mut coordinator, &request, 42);
        assert!(message.contains("goes past the limit"), "{message}");
        let counts = allocation_counter::measure(|| {
            coordinator.heartbeat(seconds(0), &request).unwrap_err();
        });
        assert!(counts.bytes_total < 2000, "{counts:?}");
    }
}

#[test]
fn a_subscription_too_many_is_refused() {
    let config = config(Range::new()).with_assignment_interval(seconds(60));
    let mut coordinator = Coordinator::new(config, topics(4));
    let reading =
        |id: &str, topic: usize| with(join(id), |it| it.topics = Some([topic.to_string()].into()));
    for at in 0..limits::DISTINCT_SUBSCRIPTIONS {
        let request = reading(&at.to_string(), at);
        coordinator.heartbeat(seconds(0), &request).unwrap();
    }
    let message = refuses(&mut coordinator, &reading("new", usize::MAX), 42);
    assert!(message.ends_with("20000 distinct subscriptions"));
    for request in [reading("new", 5), reading("7", usize::MAX)] {
        coordinator.heartbeat(seconds(0), &request).unwrap();
    }
}
