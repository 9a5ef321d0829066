//! What cannot be simulated gets an error that says why.

use std::time::Duration;

use assignor::churn::{Allowance, Error, Rollout, Traffic};

use super::*;

fn refusal(group: &GroupState, text: &str, options: Options) -> String {
    Simulation::new(group, events(text), options)
        .unwrap_err()
        .to_string()
}

#[test]
fn impossible_events_are_named_with_their_place() {
    for (text, expected) in [
        (
            "leave:C7",
            r#"event 1 (leave:C7): the group has no member "C7""#,
        ),
        (
            "leave:C0 crash:C0",
            r#"event 2 (crash:C0): member "C0" has left by then"#,
        ),
        (
            "scale:0 restart",
            "event 2 (restart): the group has no members",
        ),
        (
            "scale:100001",
            "event 1 (scale:100001): that goes past the limit of 100000 members",
        ),
        (
            "partitions:x=9",
            r#"event 1 (partitions:x=9): the group subscribes to no topic "x""#,
        ),
        (
            "partitions:orders=9 partitions:orders=8",
            "has 9 partitions, and Kafka cannot remove any",
        ),
        (
            "partitions:orders=-1",
            "has 7 partitions, and Kafka cannot remove any",
        ),
        (
            "partitions:orders=2147483647",
            "goes past the limit of 10000000 partitions in a group",
        ),
    ] {
        let refusal = refusal(&orders(7, 3), text, Options::default());
        assert!(refusal.ends_with(expected), "{refusal}");
    }
}

#[test]
fn events_are_read_as_typed_or_refused_with_the_form() {
    for text in [
        "join",
        "leave",
        "crash:a:b",
        "restart:C0",
        "scale:0",
        "rolling-restart",
        "partitions:a=b=3",
    ] {
        assert_eq!(text.parse::<Event>().unwrap().to_string(), text);
    }
    assert_eq!(
        " Leave: C0 ".parse::<Event>().unwrap().to_string(),
        "leave:C0"
    );
    for (text, form) in [
        ("", "join, leave"),
        ("join:2", "scale:N adds"),
        ("leave:", "a member"),
        ("scale:-1", "scale:N"),
        ("partitions:9", "TOPIC=N"),
    ] {
        let error = text.parse::<Event>().unwrap_err().to_string();
        assert!(error.contains(form), "{error}");
    }
}

#[test]
fn options_out_of_range_are_refused() {
    let refused = |change: fn(&mut Options)| refusal(&orders(7, 3), "join", options(change));
    assert_eq!(
        refused(|options| options.round = Duration::MAX),
        "the round is over the limit of 24 hours"
    );
    assert!(
        refused(|options| options.session_timeout = Duration::from_secs(3))
            .contains("must be shorter")
    );
    assert!(refused(|options| options.runs = Some(0)).contains("from 1 to 99"));
    let stuck = refused(|options| {
        options.rollout = Rollout::deployment(Allowance::Members(0), Allowance::Percent(0));
    });
    assert!(stuck.contains("both 0"));
    for (rate, capacity) in [
        (-1.0, 1.0),
        (f64::NAN, 1.0),
        (1.0, 0.0),
        (1.0, f64::INFINITY),
    ] {
        assert!(
            Traffic::per_second(rate, capacity).is_err(),
            "{rate} and {capacity}"
        );
    }
}

#[test]
fn a_run_too_large_to_finish_is_refused_with_the_limit() {
    let refusal = refusal(
        &orders(200_000, 2000),
        "rolling-restart",
        Options::default(),
    );
    assert!(refusal.contains("limit of 1000000000"), "{refusal}");
}

#[test]
fn racks_count_as_work_where_they_make_a_round_slow() {
    // Member i takes topics 0 to i, and each partition has three replicas among 12 racks.
    let mut random = fastrand::Rng::with_seed(1);
    let names = Vec::from_iter((0..200).map(|topic| format!("t{topic:03}")));
    let topics = Vec::from_iter(names.iter().map(|name| {
        let replicas = (0..30).map(|_| [(); 3].map(|()| random.u8(..12).to_string()));
        Topic::new(name, 30).with_racks(replicas)
    }));
    let members = (0..200).map(|number| Member::new(format!("C{number}"), &names[..=number]));
    let in_racks =
        (members.clone().zip(0..)).map(|(member, it)| member.with_rack((it % 12).to_string()));
    let with_racks = GroupState::new(topics.clone(), in_racks).unwrap();
    let without = GroupState::new(topics, members).unwrap();

    let refusal = refusal(&with_racks, "rolling-restart", Options::default());
    assert!(refusal.contains("too large to simulate"), "{refusal}");
    let accepts =
        |group, options| Simulation::new(group, events("rolling-restart"), options).is_ok();
    assert!(accepts(&with_racks, deployment(25, 25, Options::default())));
    assert!(accepts(&without, Options::default()));
}

#[test]
fn an_invalid_option_is_named() {
    let long = options(|options| options.initial_delay = Duration::MAX);
    let error = Simulation::new(&orders(7, 3), [], long).unwrap_err();
    assert!(matches!(
        error,
        Error::InvalidOption(reason) if reason.contains("initial delay")
    ));
    let error = Traffic::per_second(1.0, 1e-13).unwrap_err();
    assert!(error.to_string().contains("from 10^-12 to 10^12"));
}

#[test]
fn events_are_read_back_from_serde() {
    let json = r#"["join","crash:C0","partitions:a=3"]"#;
    let read: Vec<Event> = serde_json::from_str(json).unwrap();
    assert_eq!(read, events("join crash:C0 partitions:a=3"));
    assert_eq!(serde_json::to_string(&read).unwrap(), json);
    let error = serde_json::from_str::<Event>(r#""explode""#).unwrap_err();
    assert!(error.to_string().contains("is not an event"));
}
