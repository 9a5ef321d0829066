//! What a look holds.

use std::time::Duration;

use assignor::history::{Commit, History, Offsets, Status};

use crate::mock::{Api, END, Fault, Group, LOADING, Mock, NOT_COORDINATOR, RATE, World};
use crate::{Outcome, command, run};

#[track_caller]
fn history(mock: &Mock, options: &str) -> History {
    serde_json::from_value(run(mock, &format!("show {options}")).json()).unwrap()
}

fn names(shown: &Outcome) -> Vec<String> {
    let groups = shown.json()["groups"].as_array().unwrap().clone();
    Vec::from_iter(
        groups
            .iter()
            .map(|group| group["group"].as_str().unwrap().into()),
    )
}

#[test]
fn a_look_has_the_log_start_the_last_stable_offset_and_the_racks() {
    let world = World::of([Group::behind("a", 500, 0.0)]);
    let mock = World {
        start: END - 200,
        stable: Some(END - 100),
        ..world
    }
    .serve();
    let history = history(&mock, "--group a");
    let Offsets {
        end,
        commit,
        start,
        stable,
        ..
    } = history.latest().offsets("a-topic", 1);
    let back = |records| END as u64 - records;
    assert_eq!(
        (commit, start, stable),
        (Commit::At(back(500)), Some(back(200)), Some(back(100)))
    );
    assert!(end > Some(back(0)));
    assert_eq!(history.state().leader_rack("a-topic", 1), Some("b"));
}

#[test]
fn one_look_tells_how_old_each_groups_oldest_unread_record_is() {
    let ages = [0, 7, 90, 3_600, 80_000];
    let group = |age| Group {
        topic: "shared".into(),
        ..Group::behind(&format!("g{age:05}"), age * RATE as i64, RATE)
    };
    let mock = World::of(ages.map(group)).serve();
    let shown = run(&mock, "show --all-groups").json();
    assert_eq!(shown["groups"].as_array().unwrap().len(), ages.len());
    for (group, age) in shown["groups"].as_array().unwrap().iter().zip(ages) {
        let history: History = serde_json::from_value(group.clone()).unwrap();
        let found = history
            .latest()
            .offsets("shared", 0)
            .age
            .unwrap()
            .as_secs_f64();
        assert!(
            (found - age as f64).abs() < 2.0 + age as f64 * 0.05,
            "{found} for {age}"
        );
    }
}

#[test]
fn a_stable_member_that_subscribes_to_nothing_is_given_nothing() {
    let mock = World::of([Group {
        has_bystander: true,
        ..Group::healthy("a")
    }])
    .serve();
    let history = history(&mock, "--group a");
    let topics = history
        .latest()
        .state()
        .members()
        .map(|member| member.topics().len());
    assert_eq!(Vec::from_iter(topics), [1, 1, 0]);
    assert_eq!(history.latest().hidden(), Default::default());
}

#[test]
fn a_classic_rebalance_hides_owners_and_subscriptions() {
    let mock = World::of([Group {
        state: "PreparingRebalance",
        ..Group::healthy("a")
    }])
    .serve();
    let history = history(&mock, "--group a");
    let look = history.latest();
    assert_eq!(
        (
            look.status(),
            look.hidden().owners,
            look.hidden().subscriptions
        ),
        (Status::Rebalancing, true, true)
    );
    let topics = look.state().members().flat_map(|member| member.topics());
    assert_eq!(Vec::from_iter(topics), ["a-topic"; 2]);
}

#[test]
fn a_time_apart_is_watched_with_a_look_every_few_seconds() {
    let mock = World::of([Group::healthy("a")]).serve();
    let history = history(&mock, "--group a --apart 15s");
    assert_eq!(history.looks().len(), 6);
    let rate = history.state().topic("a-topic").unwrap().rate(0).unwrap();
    assert!((rate / RATE - 1.0).abs() < 0.07, "{rate}");
    assert_eq!(mock.count(Api::FindCoordinator), 1);
}

#[test]
fn groups_are_chosen_by_several_names_and_by_pattern() {
    let mock = World::of(["pay-in", "pay-out", "post", "ship"].map(Group::healthy)).serve();
    let chosen = |options| names(&run(&mock, &format!("show --all-groups {options}")));
    assert_eq!(chosen("--group ship --group post"), ["post", "ship"]);
    assert_eq!(mock.count(Api::ListGroups), 0);
    assert_eq!(
        chosen("--group pay-* --group ship"),
        ["pay-in", "pay-out", "ship"]
    );
    run(&mock, "show --group pots --apart 1h").is_refused_with("\"pots\": there is no such group");
}

#[test]
fn a_listeners_name_before_an_address_is_ignored() {
    let mock = World::of([Group::healthy("a")]).serve();
    let servers = format!("SASL_SSL://{0},PLAINTEXT://{0}", mock.address());
    assert_eq!(
        Outcome::of(&mut command(&servers, "show")).json()["group"],
        "a"
    );
}

#[test]
fn a_coordinator_that_loads_or_moves_is_waited_for() {
    for (api, code) in [
        (Api::ListGroups, LOADING),
        (Api::DescribeGroups, NOT_COORDINATOR),
        (Api::OffsetFetch, LOADING),
    ] {
        let mock = World::of([Group::healthy("a")]).serve_with(move |request| {
            (request.api == api && request.number < 2).then_some(Fault::Deny(code))
        });
        assert!(
            history(&mock, "--timeout 1min")
                .latest()
                .offsets("a-topic", 0)
                .lag()
                .is_some()
        );
    }
}

#[test]
fn the_time_that_other_groups_take_to_read_is_not_lag() {
    let groups = (0..2000).map(|number| Group {
        topic: "shared".into(),
        ..Group::healthy(&format!("g{number}"))
    });
    let delay = Fault::Before(Duration::from_millis(5));
    let mock = World::of(groups)
        .serve_with(move |request| (request.api == Api::OffsetFetch).then_some(delay));
    let checked = run(&mock, "check --timeout 1min").json();
    let groups = checked["groups"].as_array().unwrap();
    // Reading them all takes over 5 s, in which each group's two partitions get 10,000 records.
    let lags = Vec::from_iter(groups.iter().filter_map(|group| group["lag"].as_f64()));
    assert!(
        lags.len() > 1900 && lags.iter().all(|lag| *lag <= 2.0 * (RATE + 11.0)),
        "{lags:?}"
    );
    assert_eq!(groups.len(), 2000);
    assert!(groups.iter().all(|group| group["status"] != "failing"));
}
