//! Which strategy is recommended, and how to get there.

use assignor::churn::Inquiry;
use assignor::{Assignment, Assignor, Error, Group, Range};

use super::*;

const KIND: AdviceKind = AdviceKind::Strategy;

fn quick_round() -> Options {
    options(|options| options.round = Duration::from_millis(100))
}

#[test]
fn the_least_pause_is_recommended_with_its_saving_and_its_setting() {
    let comparison = compare(&orders(7, 3), "leave:C0", Options::default());
    assert_eq!(comparison.recommended(), Some("cooperative-sticky"));
    // It pauses 9 partition-seconds, and range 15.
    assert_names(&comparison, KIND, &["40%", "partition.assignment.strategy"]);
    assert_eq!(comparison.qualified_by(), []);

    let already = compare(
        &on("cooperative-sticky", orders(7, 3)),
        "leave:C0",
        Options::default(),
    );
    assert_eq!(already.recommended(), Some("cooperative-sticky"));
    assert!(!said(&already, KIND).contains("partition.assignment.strategy"));
}

#[test]
fn equal_pauses_recommend_nothing() {
    assert_eq!(
        compare(&orders(7, 3), "crash:C0", instant()).recommended(),
        None
    );
}

#[test]
fn a_cooperative_group_is_not_sent_back_to_eager_for_a_small_gain() {
    // Half of what two members hold changes hands, and waits for a second round if cooperative.
    let unknown = compare(&orders(8, 2), "rolling-restart", quick_round());
    assert!(paused(&unknown, "range") * 1.1 < paused(&unknown, "cooperative-sticky"));
    assert_eq!(unknown.recommended(), None);

    let group = on("cooperative-sticky", orders(8, 2));
    let cooperative = compare(&group, "rolling-restart", quick_round());
    assert_eq!(cooperative.recommended(), Some("cooperative-sticky"));

    let group = on("cooperative-sticky", small_topics(8, 4));
    let eager_only = compare_only("range sticky", &group, "join", Options::default());
    assert_eq!(eager_only.recommended(), None);
}

#[test]
fn the_way_to_switch_depends_on_where_the_group_starts() {
    let from = |strategy| compare(&on(strategy, orders(7, 3)), "leave:C0", Options::default());
    assert_names(
        &from("range"),
        KIND,
        &["one rolling restart", "librdkafka", "stop"],
    );
    assert_names(
        &from("sticky"),
        KIND,
        &["two rolling restarts", "librdkafka", "stop"],
    );
    assert!(!said(&from("sticky"), KIND).contains("one rolling restart"));

    let group = on("range", small_topics(8, 4));
    let eager = compare_only("range roundrobin-java", &group, "join", Options::default());
    assert_names(&eager, KIND, &["RoundRobinAssignor", "list both"]);
}

#[test]
fn a_strategy_that_gives_one_member_everything_is_not_recommended() {
    // Under range the member that crashes had nothing, so nothing pauses.
    let comparison = compare(&on("range", small_topics(8, 4)), "crash:C3", instant());
    assert_eq!(paused(&comparison, "range"), 0.0);
    assert_eq!(comparison.recommended(), Some("cooperative-sticky"));
    assert_names(
        &comparison,
        AdviceKind::Balance,
        &["range", "2 idle", "8 partitions"],
    );
}

#[test]
fn a_users_assignor_is_known_by_its_name_and_judged_by_its_balance() {
    struct Renamed;
    impl Assignor for Renamed {
        fn name(&self) -> &str {
            "ours"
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

        fn assign(&self, group: &Group, previous: &Assignment) -> Result<Assignment, Error> {
            Range::new().assign(group, previous)
        }
    }
    let assignors = [Box::new(Renamed), assignor::strategy("sticky").unwrap()];
    let group = on("ours", small_topics(8, 4));
    let simulation = Simulation::new(&group, events("crash:C3"), instant()).unwrap();
    let comparison = simulation.compare(&assignors).unwrap();
    assert_eq!(comparison.recommended(), Some("sticky"));
    assert!(!said(&comparison, KIND).contains("not compared"));
}

#[test]
fn members_beyond_the_partitions_are_named_as_idle() {
    let advice = |members| {
        said(
            &compare(&orders(3, members), "join", instant()),
            AdviceKind::Balance,
        )
    };
    assert_eq!(advice(2), "");
    assert!(advice(4).contains("2 are idle"), "{}", advice(4));
}

#[test]
fn the_groups_strategy_is_found_under_each_of_its_names() {
    let advice = |name| {
        said(
            &compare(&on(name, orders(7, 3)), "leave", Options::default()),
            KIND,
        )
    };
    let java = "org.apache.kafka.clients.consumer.RoundRobinAssignor";
    for name in ["roundrobin-java", "RoundRobin", java] {
        assert_eq!(advice(name), advice("roundrobin"));
    }
    assert!(!advice("roundrobin").contains("not compared"));
    assert!(advice("fair").contains(r#""fair", was not compared"#));
}

#[test]
fn hash_sorted_round_robin_is_never_recommended() {
    let group = on("roundrobin", small_topics(8, 4));
    let comparison = compare_only("range roundrobin", &group, "crash:C0", instant());
    assert_eq!(
        ["range", "roundrobin"].map(|it| paused(&comparison, it)),
        [360.0, 90.0]
    );
    assert_eq!(comparison.recommended(), None);
    assert_names(&comparison, KIND, &["roundrobin-java"]);
}

#[test]
fn a_saving_that_rests_on_a_guessed_round_says_so() {
    let simulation =
        Simulation::new(&orders(7, 3), events("leave:C0"), Options::default()).unwrap();
    let mut inquiry = Inquiry::default();
    let ask = |inquiry: &Inquiry| {
        simulation
            .inquire(&simulation.usual_rows(), inquiry, |_| {})
            .unwrap()
    };
    assert_eq!(said(&ask(&inquiry), AdviceKind::GuessedRound), "");
    inquiry.round_is_guessed = true;
    let comparison = ask(&inquiry);
    // With a round of 20 ms, three partitions wait 2.02 s, and range adds two that wait 1.02 s and
    // two that wait 0.02 s: 6.06 against 8.14.
    assert_names(&comparison, AdviceKind::GuessedRound, &["20 ms", "26%"]);
    assert_eq!(comparison.qualified_by(), [AdviceKind::GuessedRound]);
}
