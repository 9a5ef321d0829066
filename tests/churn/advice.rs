//! Advice is given where it applies, and only there.

use std::time::Duration;

use assignor::churn::{AdviceKind, Allowance, Comparison, Rollout, Shutdown, Traffic};
use assignor::{GroupProtocol, strategies};

use super::*;

fn compare(group: &GroupState, text: &str, options: Options) -> Comparison {
    Simulation::new(group, events(text), options)
        .unwrap()
        .compare(&strategies())
        .unwrap()
}

fn compare_only(names: &str, group: &GroupState, text: &str, options: Options) -> Comparison {
    let assignors = Vec::from_iter(names.split(' ').map(|name| strategy(name).unwrap()));
    let simulation = Simulation::new(group, events(text), options).unwrap();
    simulation.compare(&assignors).unwrap()
}

fn with_traffic(rate: f64, capacity: f64) -> Options {
    options(|options| options.traffic = Traffic::per_second(rate, capacity).ok())
}

/// The advice of that kind, or nothing.
fn said(comparison: &Comparison, kind: AdviceKind) -> String {
    let advice = comparison
        .advice()
        .iter()
        .find(|advice| advice.kind() == kind);
    advice.map(ToString::to_string).unwrap_or_default()
}

#[track_caller]
fn assert_says(comparison: &Comparison, kind: AdviceKind, parts: &[&str]) {
    let said = said(comparison, kind);
    assert!(parts.iter().all(|part| said.contains(part)), "{said:?}");
}

fn on(strategy: &str, mut group: GroupState) -> GroupState {
    group.set_strategy(Some(strategy.into()));
    group
}

#[test]
fn strategies_are_ranked_by_pause_with_the_setting() {
    let comparison = compare(&orders(7, 3), "leave:C0", Options::default());
    let parts = [
        "cooperative-sticky < range ≈ roundrobin-java ≈ sticky",
        // 9 partition-seconds against 15.
        "40% less under cooperative-sticky than under range",
        "partition.assignment.strategy to cooperative-sticky",
    ];
    assert_says(&comparison, AdviceKind::Strategy, &parts);
    let comparison = compare(
        &on("cooperative-sticky", orders(7, 3)),
        "leave:C0",
        Options::default(),
    );
    assert_says(
        &comparison,
        AdviceKind::Strategy,
        &["Keep cooperative-sticky"],
    );
}

#[test]
fn equal_pauses_recommend_nothing() {
    let comparison = compare(&orders(7, 3), "crash:C0", instant());
    assert_eq!(comparison.recommended(), None);
    assert_says(&comparison, AdviceKind::Strategy, &["pause alike"]);
}

#[test]
fn an_eager_strategy_that_wins_narrowly_is_not_oversold() {
    // Half of what two members hold changes hands, and waits for a second round if cooperative.
    let quick = || options(|options| options.round = Duration::from_millis(100));
    let unknown = compare(&orders(8, 2), "rolling-restart", quick());
    assert_eq!(unknown.recommended(), None);
    assert_says(&unknown, AdviceKind::Strategy, &["better than range"]);
    let group = on("cooperative-sticky", orders(8, 2));
    let cooperative = compare(&group, "rolling-restart", quick());
    assert_says(&cooperative, AdviceKind::Strategy, &["a quick round"]);
}

#[test]
fn a_strategy_that_was_not_compared_is_not_lightly_left() {
    let comparison = compare(&on("stream", orders(7, 3)), "leave", Options::default());
    let parts = [r#""stream", was not compared"#];
    assert_says(&comparison, AdviceKind::Strategy, &parts);
}

#[test]
fn hash_sorted_round_robin_is_never_recommended() {
    // Range gives C0 all eight partitions, and so pauses far more when it crashes.
    let topics = ["a", "b", "c", "d", "e", "f", "g", "h"].map(|name| (name, 1));
    let simulation = Simulation::new(&group_of(&topics, 4), events("crash:C0"), instant()).unwrap();
    let comparison = simulation
        .compare(&["range", "roundrobin"].map(|name| strategy(name).unwrap()))
        .unwrap();
    let paused = comparison
        .outcomes()
        .iter()
        .map(|outcome| pauses(outcome.total()).0);
    assert!(paused.eq([360.0, 90.0]));
    assert_eq!(
        (
            comparison.recommended(),
            said(&comparison, AdviceKind::Strategy)
        ),
        (None, String::new())
    );
}

#[test]
fn leaving_range_warns_of_joins_only_where_there_can_be_any() {
    let warning = |group| {
        said(
            &compare(&group, "leave:C0", Options::default()),
            AdviceKind::CoPartitioning,
        )
    };
    let equal = || group_of(&[("a", 6), ("b", 5), ("c", 6)], 3);
    assert!(warning(equal()).contains(r#""a" and "c""#));
    assert!(warning(on("range", equal())).contains("breaks joins"));
    assert_eq!(warning(on("roundrobin", equal())), "");
    assert_eq!(warning(group_of(&[("a", 6), ("b", 5)], 3)), "");
}

#[test]
fn static_membership_comes_with_its_figure_and_its_terms() {
    let kind = AdviceKind::StaticMembership;
    let killed = options(|options| options.shutdown = Shutdown::Kill);
    let comparison = compare(&orders(6, 3), "rolling-restart", killed);
    assert_says(
        &comparison,
        kind,
        &[
            "0 rebalances in place of 3",
            // Six partitions wait for 10 s, where they waited for 45 s and a round.
            "pause 78% less",
            "stable names",
            "45 s",
            "still pause",
        ],
    );
    assert_says(
        &comparison,
        AdviceKind::SessionTimeout,
        &["Close the consumer"],
    );
    assert_says(
        &compare(&orders(6, 3), "rolling-restart", instant()),
        kind,
        &["but pause more"],
    );
    assert_eq!(
        said(
            &compare(&orders(6, 3), "join leave", Options::default()),
            kind
        ),
        ""
    );
    let slow = options(|options| {
        (options.static_membership, options.restart) = (true, Duration::from_secs(50))
    });
    assert_says(
        &compare(&orders(6, 3), "restart", slow),
        kind,
        &["stable names", "raise session.timeout.ms"],
    );
}

#[test]
fn a_kip_848_group_is_told_that_the_model_does_not_hold() {
    let mut group = orders(7, 3);
    group.set_protocol(Some(GroupProtocol::Consumer));
    let comparison = compare(&group, "rolling-restart", Options::default());
    assert_says(
        &comparison,
        AdviceKind::BrokerAssigns,
        &["KIP-848", "does not hold"],
    );
    assert_eq!(
        (comparison.recommended(), comparison.advice().len()),
        (None, 1)
    );
}

#[test]
fn sticky_rows_say_when_other_clients_differ() {
    let mut group = group_of(&[("a", 4), ("b", 4)], 2);
    assert_says(
        &compare(&group, "join", instant()),
        AdviceKind::OtherClients,
        &["this library's", "balance and moves", "shows neither"],
    );
    group.add_member(Member::new("C2", ["a"])).unwrap();
    assert_says(
        &compare(&group, "join", instant()),
        AdviceKind::OtherClients,
        &["may move more"],
    );
}

#[test]
fn a_group_that_cannot_keep_up_is_told_what_would_help() {
    let at = |group: GroupState, text, rate: f64| {
        let traffic = Traffic::per_second(rate / 60.0, 400.0 / 60.0).ok();
        compare(&group, text, options(|options| options.traffic = traffic))
    };
    let kind = AdviceKind::Capacity;
    let parts = [
        "cannot keep up",
        "400 records a minute",
        "would not help",
        "at least 4 partitions",
    ];
    assert_says(&at(orders(3, 3), "join", 1600.0), kind, &parts);
    assert_says(
        &at(orders(3, 1), "join", 1200.0),
        kind,
        &["cannot keep up", "would help: it takes at least 3"],
    );
    assert_says(
        &at(orders(3, 2), "join", 1200.0),
        kind,
        &["nothing to spare", "at least 4 partitions"],
    );
    assert_eq!(said(&at(orders(3, 2), "join", 1100.0), kind), "");
    let uneven = at(group_of(&[("a", 1), ("b", 1)], 3), "leave", 600.0);
    assert_says(&uneven, kind, &["Under range some member"]);
    let parts = ["range (falls behind)", "and not under range"];
    assert_says(&uneven, AdviceKind::Strategy, &parts);
}

#[test]
fn partitions_without_a_reader_come_first() {
    let comparison = compare(&orders(7, 3), "scale:0", Options::default());
    assert_eq!(comparison.advice()[0].kind(), AdviceKind::Unread);
    assert_says(
        &comparison,
        AdviceKind::Unread,
        &["After scale:0", "7 partitions"],
    );
}

#[test]
fn a_strategy_is_not_compared_with_itself() {
    let group = on("custom", group_of(&[("a", 4), ("b", 4), ("c", 4)], 4));
    let comparison = compare_only(
        "range roundrobin-java",
        &group,
        "leave",
        with_traffic(12.0, 5.0),
    );
    let parts = [
        "keeps up under roundrobin-java, and not under range",
        "to roundrobin (in Java, org.apache.kafka.clients.consumer.RoundRobinAssignor)",
    ];
    assert_says(&comparison, AdviceKind::Strategy, &parts);
}

#[test]
fn a_group_on_round_robin_is_told_which_row_is_its_own() {
    let group = on("roundrobin", orders(7, 3));
    let advice = |names| {
        said(
            &compare_only(names, &group, "leave", Options::default()),
            AdviceKind::Strategy,
        )
    };
    for names in [
        "roundrobin cooperative-sticky",
        "roundrobin cooperative-sticky range",
    ] {
        let advice = advice(names);
        assert!(
            advice.contains("called roundrobin-java here: add that"),
            "{advice}"
        );
        assert!(!advice.contains("was not compared"), "{advice}");
    }
    let advice = advice("roundrobin-java cooperative-sticky");
    assert!(advice.contains("than under roundrobin-java") && !advice.contains("add that"));
}

#[test]
fn lag_with_no_member_left_is_no_matter_of_capacity() {
    let mut group = orders(3, 1);
    group.set_lag("orders", 0, 5).unwrap();
    let idle = compare(&group, "leave", with_traffic(0.0, 5.0));
    assert_says(&idle, AdviceKind::Unread, &["3 partitions"]);
    assert_eq!(said(&idle, AdviceKind::Capacity), "");
    let trickle = compare(&group, "leave", with_traffic(1e-9, 1e12));
    assert_says(
        &trickle,
        AdviceKind::Capacity,
        &["at least 1, as one can handle 3 partitions"],
    );
}

#[test]
fn figures_rest_on_static_membership_only_if_a_static_member_closes_or_restarts() {
    let mut group = orders(8, 3);
    group
        .add_member(Member::new("S", ["orders"]).with_instance_id("pod"))
        .unwrap();
    let advice = |text| {
        said(
            &compare(&group, text, Options::default()),
            AdviceKind::StaticMembership,
        )
    };
    for text in ["join", "crash:C0", "crash:S", "leave:C0", "scale:6"] {
        assert_eq!(advice(text), "", "{text}");
    }
    let (leave, restart) = (advice("leave:S"), advice("restart:S"));
    assert!(leave.contains("for 1 of 4 members") && leave.contains("leaves for good"));
    assert!(restart.contains("for 1 of 4 members") && !restart.contains("leaves for good"));
}

#[test]
fn a_restart_too_slow_for_static_membership_is_named() {
    let slow = options(|options| options.restart = Duration::from_secs(60));
    let parts = ["in place of", "60 s, which exceeds the session timeout"];
    let comparison = compare(&orders(12, 3), "rolling-restart", slow);
    assert_says(&comparison, AdviceKind::StaticMembership, &parts);
}

#[test]
fn invented_instance_ids_avoid_the_real_ones() {
    let mut group = orders(3, 1);
    for (id, instance_id) in [("a", "C0"), ("b", "C0+")] {
        group
            .add_member(Member::new(id, ["orders"]).with_instance_id(instance_id))
            .unwrap();
    }
    let comparison = compare(&group, "rolling-restart", Options::default());
    assert_says(
        &comparison,
        AdviceKind::StaticMembership,
        &["0 rebalances in place of"],
    );
}

#[test]
fn advice_that_would_be_too_much_work_is_left_out() {
    // Dynamic members are all replaced at once, and static ones one by one. With 5,000 that is too
    // much for one run, and with 1,000 for 20 runs.
    for (members, runs) in [(5000, 1), (1000, 20)] {
        let surge = options(|options| {
            options.rollout = Rollout::deployment(Allowance::Percent(100), Allowance::Members(0));
            options.runs = Some(runs);
        });
        let comparison = compare_only("range", &orders(1000, members), "rolling-restart", surge);
        assert_eq!(comparison.outcomes()[0].total().members(), members);
        assert_eq!(said(&comparison, AdviceKind::StaticMembership), "");
    }
}
