//! No fault of the cluster turns `ok` into `failing`, or back.

use std::collections::BTreeMap;
use std::thread;
use std::time::Duration;

use crate::mock::{Api, Fault, GROUP_DENIED, Group, NOT_LEADER, RATE, TOPIC_DENIED, World};
use crate::{Outcome, run, statuses};

/// With so short a commit interval, two seconds of delay would pass for lag.
const CHECK: &str = "check --apart 7s --commit-interval 1s --timeout 3s";
const TRUTH: [(&str, &str); 4] = [
    ("losing", "failing"),
    ("slow", "failing"),
    ("sound", "ok"),
    ("well", "ok"),
];
const APIS: [Api; 5] = [
    Api::Metadata,
    Api::ListGroups,
    Api::DescribeGroups,
    Api::OffsetFetch,
    Api::ListOffsets,
];

fn world() -> World {
    World::of([
        Group::healthy("well"),
        Group::healthy("sound"),
        Group::behind("losing", 5_000, RATE * 0.6),
        Group::behind("slow", 5_000, RATE * 0.1),
    ])
}

/// Gives how many groups were judged, after checking that none was misjudged or passed over.
#[track_caller]
fn judged(outcome: &Outcome, case: &str) -> usize {
    if outcome.stdout.is_empty() {
        outcome.is_refused_with("error: cannot ");
        return 0;
    }
    let checked = outcome.json();
    let found = statuses(&checked);
    let has_unlisted = found
        .keys()
        .any(|name| name.starts_with("(groups of broker"));
    let is_judged = |(name, truth): &&(&str, &str)| match found.get(name) {
        Some(&"unknown") => false,
        None if has_unlisted => false,
        status => {
            assert_eq!(status, Some(truth), "{name} after {case}: {checked}");
            true
        }
    };
    TRUTH.iter().filter(is_judged).count()
}

/// Fails single requests, one in each run: of every kind, from the first look to the last.
/// Gives the share of groups that were judged all the same.
fn sweep<const N: usize>(faults: impl Fn(Api) -> [Fault; N]) -> f64 {
    let clean = world().serve();
    run(&clean, "check --apart 1s").json();
    let cases = APIS.into_iter().flat_map(|api| {
        // A look makes up to 12 requests of a kind, and the last one also searches for ages.
        let (count, looks) = (clean.count(api), 5);
        let (first, last) = match api {
            Api::ListOffsets => (0..12, 48..64),
            _ => (0..count.div_ceil(looks), count - count / looks..count),
        };
        first.chain(last).map(move |number| (api, number))
    });
    let cases = Vec::from_iter(
        cases.flat_map(|(api, number)| faults(api).map(|fault| (api, number, fault))),
    );
    let play = |&(api, number, fault): &(Api, usize, Fault)| {
        let mock = world().serve_with(move |request| {
            ((request.api, request.number) == (api, number)).then_some(fault)
        });
        judged(
            &run(&mock, CHECK),
            &format!("{fault:?} at {api:?} {number}"),
        )
    };
    // The runs mostly wait, so they overlap, but they do not all start at once.
    const AT_ONCE: usize = 24;
    let total: usize = thread::scope(|scope| {
        let workers = Vec::from_iter((0..AT_ONCE).map(|first| {
            thread::sleep(Duration::from_millis(150));
            let own = cases.iter().skip(first).step_by(AT_ONCE);
            scope.spawn(move || own.map(play).sum::<usize>())
        }));
        workers.into_iter().map(|run| run.join().unwrap()).sum()
    });
    total as f64 / (cases.len() * TRUTH.len()) as f64
}

#[test]
fn one_late_answer_misjudges_no_group() {
    let delay = Duration::from_secs(2);
    let judged = sweep(|_| [Fault::Before(delay), Fault::After(delay)]);
    assert!(judged > 0.8, "{judged}");
}

/// The readings of the later looks are slow, but most are not too slow to be used.
#[test]
fn a_cluster_that_slows_down_misjudges_no_group() {
    let delay = Fault::Before(Duration::from_millis(300));
    let mock = world().serve_with(move |request| {
        (request.api == Api::ListOffsets && request.number >= 36 && request.broker == 0)
            .then_some(delay)
    });
    judged(&run(&mock, CHECK), "slowing down");
}

#[test]
fn one_lost_answer_misjudges_no_group() {
    let judged = sweep(|_| [Fault::Drop, Fault::Close]);
    assert!(judged > 0.8, "{judged}");
}

#[test]
fn one_refusal_misjudges_no_group() {
    let refusal = |api| match api {
        Api::ListOffsets => NOT_LEADER,
        Api::Metadata => TOPIC_DENIED,
        _ => GROUP_DENIED,
    };
    let judged = sweep(|api| [Fault::Deny(refusal(api))]);
    assert!(judged > 0.5, "{judged}");
}

#[test]
fn a_request_that_is_never_answered_is_named_and_no_group_is_judged() {
    for api in APIS {
        // The first Metadata request belongs to connecting, and the second names the brokers.
        let spared = if api == Api::Metadata { 2 } else { 0 };
        let mock = world().serve_with(move |request| {
            (request.api == api && request.number >= spared).then_some(Fault::Drop)
        });
        let outcome = run(&mock, "check --timeout 1s");
        assert_eq!(judged(&outcome, &format!("{api:?}")), 0, "{outcome:?}");
        let said = outcome.stdout + &outcome.stderr;
        assert!(said.contains(&format!("did not answer {api:?}")), "{said}");
        assert!(
            !said.contains("idle_members") && !said.contains("this user"),
            "{said}"
        );
    }
}

#[test]
fn a_silent_broker_is_not_waited_for_again_in_every_batch() {
    let groups = (0..1000).map(|number| Group::healthy(&format!("g{number}")));
    let mock = World::of(groups)
        .serve_with(|request| (request.api == Api::OffsetFetch).then_some(Fault::Drop));
    assert_ne!(run(&mock, "check --timeout 1s").code, Some(0));
    // The mock reads no further on a silent connection, so each of these is one timeout.
    let timeouts_of_both = mock.count(Api::OffsetFetch);
    assert!((2..=6).contains(&timeouts_of_both), "{timeouts_of_both}");
}

#[test]
fn a_broker_that_does_not_list_its_groups_is_in_the_result() {
    let mock = world().serve_with(|request| {
        (request.api == Api::ListGroups && request.broker == 1).then_some(Fault::Close)
    });
    let outcome = run(&mock, "check --timeout 2s");
    let checked = outcome.json();
    let found = statuses(&checked);
    assert_eq!(
        Vec::from_iter(found.keys().copied()),
        ["(groups of broker 1)", "losing", "well"]
    );
    assert_eq!(found["(groups of broker 1)"], "unknown");
    assert_ne!(outcome.code, Some(0));
}

#[test]
fn what_may_not_be_read_is_unknown_with_its_reason() {
    let mock = World {
        denied: vec!["slow", "losing-topic"],
        ..world()
    }
    .serve();
    let outcome = run(&mock, CHECK);
    let expected = [
        ("losing", "unknown"),
        ("sound", "ok"),
        ("slow", "unknown"),
        ("well", "ok"),
    ];
    assert_eq!(statuses(&outcome.json()), BTreeMap::from(expected));
    assert!(
        outcome.stdout.contains("may not describe the group"),
        "{outcome:?}"
    );
    assert!(!outcome.stdout.contains("idle_members"), "{outcome:?}");
    outcome.says("the lag of losing-topic is unknown: this user may not describe a topic");
    assert_ne!(outcome.code, Some(0));
}
