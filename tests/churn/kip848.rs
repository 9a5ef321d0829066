//! The KIP-848 rows, against values worked out by hand.
//!
//! The heartbeat here is 6 s. So a lone member of a quiet group beats after 3 s, and two members
//! beat after 2 s and 4 s. A member reads a partition one round, or 1 s, after it is given it.

use std::collections::BTreeSet;

use assignor::catalog;
use assignor::churn::{Error, Row, Shutdown, Traffic};
use assignor::{Assignment, Assignor, Claim, Group, GroupProtocol};

use super::*;

fn timings() -> Options {
    options(|options| options.kip848.heartbeat = Duration::from_secs(6))
}

fn run(group: &GroupState, text: &str, row: &Row<'_>, options: Options) -> Outcome {
    let simulation = Simulation::new(group, events(text), options).unwrap();
    simulation.run_row(row).unwrap()
}

fn uniform(group: &GroupState, text: &str, options: Options) -> Figures {
    run(group, text, &Row::from(catalog::KIP848_UNIFORM), options)
        .total()
        .clone()
}

/// The longest pauses that chance can give, in seconds.
fn longest_pauses(group: &GroupState, text: &str, mut options: Options) -> Vec<u64> {
    options.runs = Some(1);
    let each = (0..20).map(|seed| {
        options.seed = seed;
        uniform(group, text, options.clone())
            .longest_pause()
            .as_secs()
    });
    Vec::from_iter(BTreeSet::from_iter(each))
}

#[test]
fn a_hand_over_waits_for_a_heartbeat_of_each_side() {
    // The newcomer joins at 0 s, C0 revokes at 3 s, and the newcomer hears of it at 6 s.
    let join = uniform(&orders(4, 1), "join", timings());
    assert_eq!((counts(&join), pauses(&join)), ((1, 2, 2), (8.0, 4.0)));
    assert_eq!(join.duration(), Duration::from_secs(7));
}

#[test]
fn a_leave_is_made_up_for_at_the_next_heartbeat_and_a_crash_after_the_session() {
    assert_eq!(
        counts(&uniform(&orders(4, 2), "leave", timings())),
        (1, 2, 0)
    );
    assert_eq!(longest_pauses(&orders(4, 2), "leave", timings()), [3, 5]);
    // The session counts from the last heartbeat, and so ends at 41 s or 43 s. The other member
    // beats next at 46 s in the first case, and at 44 s in the second.
    assert_eq!(longest_pauses(&orders(4, 2), "crash", timings()), [45, 47]);
    // The classic timings have no say.
    let mut short = timings();
    (short.session_timeout, short.heartbeat) = (Duration::from_secs(6), Duration::ZERO);
    assert_eq!(longest_pauses(&orders(4, 2), "crash", short), [45, 47]);
}

#[test]
fn range_revokes_only_what_moves() {
    // From 0-2, 3-4, 5-6 to 0-3, 4-6: C1 gives up partition 4, and C2 gives up nothing.
    let outcome = run(
        &orders(7, 3),
        "leave:C0",
        &Row::from(catalog::KIP848_RANGE),
        timings(),
    );
    assert_eq!(counts(outcome.total()), (1, 4, 1));
    assert_eq!(
        (outcome.strategy(), outcome.protocol()),
        ("kip848-range", GroupProtocol::Consumer)
    );
}

#[test]
fn a_static_member_keeps_its_partitions_unless_it_was_killed() {
    let clean = uniform(&orders(4, 2), "rolling-restart", all_static(timings()));
    assert_eq!((counts(&clean), pauses(&clean)), ((0, 0, 0), (40.0, 10.0)));
    // Its replacement is refused until the session ends, and by then the other member has them.
    let mut killed = all_static(timings());
    killed.shutdown = Shutdown::Kill;
    assert_eq!(
        counts(&uniform(&orders(4, 2), "restart", killed.clone())),
        (2, 4, 2)
    );
    // Alone, it tries every 10 s, and the first try after 42 s succeeds.
    assert_eq!(longest_pauses(&orders(4, 1), "restart", killed), [51]);
}

#[test]
fn changes_within_the_assignment_interval_share_a_target() {
    assert_eq!(
        uniform(&orders(10, 1), "scale:5", timings()).rebalances(),
        2
    );
    let mut at_once = timings();
    at_once.kip848.assignment_interval = Duration::ZERO;
    assert_eq!(uniform(&orders(10, 1), "scale:5", at_once).rebalances(), 4);
}

#[test]
fn an_empty_group_has_no_initial_delay_and_new_partitions_have_not_moved() {
    let first = uniform(&orders(7, 3), "scale:0 join", timings());
    assert_eq!((counts(&first), pauses(&first)), ((1, 0, 0), (7.0, 1.0)));
    let grown = uniform(&orders(2, 1), "partitions:orders=5", timings());
    assert_eq!((counts(&grown), pauses(&grown)), ((1, 0, 0), (12.0, 4.0)));
    assert_eq!(uniform(&orders(2, 1), "crash", timings()).unread(), 2);
}

#[test]
fn only_the_plug_in_reads_racks() {
    let topic = Topic::new("orders", 4).with_racks([["a"], ["a"], ["b"], ["b"]]);
    let members =
        [("C0", "b"), ("C1", "a")].map(|(id, rack)| Member::new(id, ["orders"]).with_rack(rack));
    let mut group = GroupState::new([topic], members).unwrap();
    for (id, owned) in [("C0", "orders[0,1]"), ("C1", "orders[2,3]")] {
        group
            .set_claim(id, Claim::new(owned.parse().unwrap(), 1))
            .unwrap();
    }
    let rows = [
        Row::from(catalog::KIP848_UNIFORM),
        Row::from(catalog::KIP848_RANGE),
        Row::from(catalog::KIP848_STICKY),
    ];
    let switch = |row| run(&group, "", &row, timings()).switch().clone();
    assert_eq!(
        rows.map(switch).map(|it| (it.moved(), it.cross_rack())),
        [(0, Some(4)), (0, Some(4)), (4, Some(0))]
    );
}

#[test]
fn the_switch_mends_an_input_that_no_broker_would_have() {
    // Nobody owns a-1, both own b-0, and C0 owns b-1 though it does not take that topic.
    let members = [Member::new("C0", ["a"]), Member::new("C1", ["b"])];
    let mut group = GroupState::new([Topic::new("a", 2), Topic::new("b", 2)], members).unwrap();
    for (id, owned) in [("C0", "a[0] b[0,1]"), ("C1", "b[0]")] {
        group
            .set_claim(id, Claim::new(owned.parse().unwrap(), 1))
            .unwrap();
    }
    for options in [timings(), all_static(timings())] {
        let outcome = run(&group, "", &Row::from(catalog::KIP848_STICKY), options);
        assert_eq!(
            (counts(outcome.switch()), outcome.switch().unread()),
            ((1, 1, 1), 0)
        );
    }
}

#[test]
fn what_depends_on_the_stand_ins_choice_is_left_out() {
    let mut group = orders(2, 2);
    group.set_topic(Topic::new("orders", 2).with_rates([30.0, 5.0]));
    group.rebalance(&assignor::Range::new()).unwrap();
    let mut options = timings();
    options.traffic = Some(Traffic::measured(&group, 20.0).unwrap());
    let as_it_is = uniform(&group, "scale:2", options.clone());
    assert_eq!(as_it_is.peak(), Some(30.0));
    assert_eq!(as_it_is.backlog().unwrap().growth_per_second(), 10.0);

    let chosen = uniform(&group, "restart", options.clone());
    assert!(chosen.clumping().is_none() && chosen.peak().is_none() && chosen.backlog().is_none());
    assert!(serde_json::to_value(&chosen).unwrap()["clumping"].is_null());
    let plug_in = run(
        &group,
        "restart",
        &Row::from(catalog::KIP848_STICKY),
        options.clone(),
    );
    assert_eq!(plug_in.total().peak(), Some(30.0));
    // With even traffic, it does not matter who has which.
    assert!(
        uniform(&orders(2, 2), "restart", options)
            .backlog()
            .is_some()
    );
}

#[test]
fn a_failing_assignor_is_an_error_with_its_cause() {
    struct Fails;

    impl Assignor for Fails {
        fn name(&self) -> &str {
            "fails"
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

        fn assign(&self, _: &Group, _: &Assignment) -> Result<Assignment, assignor::Error> {
            Err(assignor::Error::custom("no weights"))
        }
    }

    let simulation = Simulation::new(&orders(4, 2), events("join"), timings()).unwrap();
    let error = simulation.run_row(&Row::kip848("mine", Fails)).unwrap_err();
    assert_eq!(
        error.to_string(),
        r#"the strategy "mine" failed: no weights"#
    );
}

#[test]
fn too_many_heartbeats_are_refused_for_these_rows_alone() {
    let mut options = timings();
    options.kip848.heartbeat = Duration::from_millis(1);
    options.restart = Duration::from_secs(24 * 60 * 60);
    let simulation = Simulation::new(&orders(4, 2), events("restart"), options.clone()).unwrap();
    assert!(simulation.run(&assignor::Range::new()).is_ok());
    assert!(matches!(
        simulation.run_row(&Row::from(catalog::KIP848_RANGE)),
        Err(Error::TooLarge { .. })
    ));

    options.kip848.heartbeat = Duration::ZERO;
    let error = Simulation::new(&orders(4, 2), [], options).unwrap_err();
    assert!(error.to_string().contains("at least 1 ms"), "{error}");
}
