//! Each event, against values worked out by hand.
//!
//! With the default timings, two members of a quiet group notice a rebalance after 1 s and 2 s,
//! a lone one after 1.5 s, those that have just synced after 3 s, and a round takes 1 s.

use std::time::Duration;

use assignor::churn::{Options, Shutdown, Simulation};
use assignor::{Claim, CooperativeSticky, GroupState, Member, Range, Topic};

use super::*;

#[test]
fn one_of_three_leaves_seven_partitions() {
    let leave = |name| total(&orders(7, 3), "leave:C0", name, Options::default());
    let expected = [(1, 4, 4), (1, 5, 4), (1, 5, 4), (1, 3, 4), (1, 3, 0)];
    assert_eq!(STRATEGIES.map(|name| counts(&leave(name))), expected);
    // All read again at 3 s. C0's three wait from 0 s, and the others' two each from 1 s and 2 s.
    assert_eq!(
        pauses(&leave("range")),
        (3.0 * 3.0 + 2.0 * 2.0 + 2.0 * 1.0, 3.0)
    );
    assert_eq!(pauses(&leave("cooperative-sticky")), (3.0 * 3.0, 3.0));
    let after = leave("range");
    assert_eq!(
        (after.members(), after.min_load(), after.max_load()),
        (2, 3, 4)
    );
}

#[test]
fn a_crash_leaves_three_partitions_unread_for_the_session_timeout() {
    for name in STRATEGIES {
        let crash = total(&orders(7, 3), "crash:C0", name, instant());
        assert_eq!(pauses(&crash), (3.0 * 45.0, 45.0), "{name}");
        // With real timings, what a leave costs comes on top.
        let crash = total(&orders(7, 3), "crash:C0", name, Options::default());
        let leave = total(&orders(7, 3), "leave:C0", name, Options::default());
        assert_eq!(counts(&crash), counts(&leave), "{name}");
        assert_eq!(pauses(&crash), (135.0 + pauses(&leave).0, 48.0), "{name}");
    }
}

#[test]
fn a_cooperative_join_takes_two_rounds_and_pauses_only_what_moves() {
    // C0 gives up one of its three; the others hear of the second round a heartbeat later.
    let join = total(
        &orders(7, 3),
        "join",
        "cooperative-sticky",
        Options::default(),
    );
    assert_eq!((counts(&join), pauses(&join)), ((2, 1, 1), (4.0, 4.0)));
    let join = total(&orders(7, 3), "join", "sticky", Options::default());
    assert_eq!(counts(&join), (1, 1, 7));
}

#[test]
fn a_static_rolling_restart_moves_nothing_but_still_pauses() {
    for name in STRATEGIES {
        for shutdown in [Shutdown::Clean, Shutdown::Kill] {
            let options = all_static(options(|options| options.shutdown = shutdown));
            let roll = total(&orders(7, 3), "rolling-restart", name, options);
            assert_eq!(
                (counts(&roll), pauses(&roll)),
                ((0, 0, 0), (70.0, 10.0)),
                "{name}"
            );
            assert_eq!(roll.duration(), Duration::from_secs(30));
        }
    }
}

#[test]
fn a_static_member_that_is_late_or_leaves_is_waited_for_and_then_replaced() {
    let mut slow = all_static(instant());
    slow.restart = Duration::from_secs(60);
    let restart = total(&orders(6, 3), "restart:C0", "cooperative-sticky", slow);
    assert_eq!(
        (counts(&restart), pauses(&restart)),
        ((3, 4, 2), (90.0, 45.0))
    );
    let leave = total(
        &orders(6, 3),
        "leave:C0",
        "cooperative-sticky",
        all_static(instant()),
    );
    assert_eq!((counts(&leave), pauses(&leave)), ((1, 2, 0), (90.0, 45.0)));
}

#[test]
fn an_instance_id_in_the_input_makes_that_member_static() {
    let members = [
        Member::new("C0", ["orders"]).with_instance_id("pod-0"),
        Member::new("C1", ["orders"]),
    ];
    let group = GroupState::new([Topic::new("orders", 4)], members).unwrap();
    assert_eq!(
        counts(&total(&group, "restart:C0", "sticky", instant())),
        (0, 0, 0)
    );
    // C0 revokes its two when C1 leaves, and all four when it is back.
    assert_eq!(
        counts(&total(&group, "restart:C1", "sticky", instant())),
        (2, 4, 6)
    );
}

#[test]
fn a_killed_dynamic_member_holds_up_the_rebalance_that_its_successor_starts() {
    let mut killed = instant();
    killed.shutdown = Shutdown::Kill;
    // The successor joins at 10 s, and the others then stand still until 45 s.
    let eager = total(&orders(6, 3), "restart:C0", "sticky", killed.clone());
    assert_eq!(
        (counts(&eager), pauses(&eager).0),
        ((1, 2, 4), 2.0 * 45.0 + 4.0 * 35.0)
    );
    let cooperative = total(&orders(6, 3), "restart:C0", "cooperative-sticky", killed);
    assert_eq!(
        (counts(&cooperative), pauses(&cooperative).0),
        ((1, 2, 0), 2.0 * 45.0)
    );
}

#[test]
fn a_restart_quicker_than_a_heartbeat_shares_one_round() {
    let quick = options(|options| options.restart = Duration::from_millis(500));
    let restart = total(&orders(6, 3), "restart:C0", "cooperative-sticky", quick);
    assert_eq!(
        (counts(&restart), pauses(&restart)),
        ((1, 2, 0), (6.0, 3.0))
    );
}

#[test]
fn a_change_during_a_round_aborts_it() {
    // The round begins at 2 s. The member is back at 2.5 s, and the round that follows ends at 3.5 s.
    let timing = options(|options| options.restart = Duration::from_millis(2500));
    let restart = total(&orders(6, 3), "restart:C0", "sticky", timing);
    assert_eq!(counts(&restart), (1, 2, 4));
    assert_eq!(pauses(&restart), (2.0 * (3.5 + 2.5 + 1.5), 3.5));
}

#[test]
fn a_member_revokes_a_topic_that_it_no_longer_takes_before_it_joins() {
    let members = [Member::new("C0", ["a"]), Member::new("C1", ["b"])];
    let mut group = GroupState::new([Topic::new("a", 2), Topic::new("b", 3)], members).unwrap();
    let owned = Claim::new("a[0,1] b[0-2]".parse().unwrap(), 1);
    group.set_claim("C0", owned).unwrap();
    let outcome = outcome(&group, "", "cooperative-sticky", Options::default());
    assert_eq!(counts(outcome.switch()), (1, 3, 3));
}

#[test]
fn a_dynamic_member_comes_back_at_another_place_in_the_order() {
    let moved = |seed| {
        let options = options(|options| (options.seed, options.runs) = (seed, Some(1)));
        total(&orders(6, 3), "restart:C0", "range", options).moved()
    };
    // The leave moves 3. Coming back first moves 3, second 2, and last 3.
    let seen: std::collections::BTreeSet<u64> = (0..30).map(moved).collect();
    assert_eq!(Vec::from_iter(seen), [5, 6]);
}

#[test]
fn scaling_is_one_change() {
    let scale = |text| total(&orders(12, 3), text, "sticky", Options::default());
    assert_eq!(counts(&scale("scale:6")), (1, 6, 12));
    assert_eq!(counts(&scale("scale:1")), (1, 8, 4));
    assert_eq!(counts(&scale("scale:3")), (0, 0, 0));
    assert_eq!(scale("scale:15").idle_members(), 3);
}

#[test]
fn a_group_can_empty_and_fill_again() {
    let gone = total(&orders(7, 1), "leave", "range", Options::default());
    assert_eq!(
        (counts(&gone), gone.members(), gone.unread()),
        ((0, 0, 0), 0, 7)
    );
    // An empty group waits 3 s for more members, and again if some came.
    let back = total(
        &orders(7, 3),
        "scale:0 scale:2",
        "range",
        Options::default(),
    );
    assert_eq!(
        (counts(&back), pauses(&back), back.unread()),
        ((1, 0, 0), (49.0, 7.0), 0)
    );
    let first = total(&orders(7, 0), "join", "range", Options::default());
    assert_eq!((pauses(&first), first.max_load()), ((28.0, 4.0), 7));
    let alone = total(&orders(7, 1), "restart", "range", Options::default());
    assert_eq!((counts(&alone), pauses(&alone)), ((1, 7, 0), (98.0, 14.0)));
}

#[test]
fn new_partitions_wait_for_a_round_but_have_not_moved() {
    let group = group_of(&[("a", 2), ("b", 2)], 2);
    // The leader rejoins at once, and the other member at 1.5 s.
    let grown = total(
        &group,
        "partitions:a=4",
        "cooperative-sticky",
        Options::default(),
    );
    assert_eq!(
        (counts(&grown), pauses(&grown), grown.partitions()),
        ((1, 0, 0), (5.0, 2.5), 6)
    );
    // Range hands a-1 to C0, and leaves topic b as it was.
    assert_eq!(
        counts(&total(&group, "partitions:a=4", "range", instant())),
        (1, 1, 4)
    );
    assert_eq!(
        counts(&total(&group, "partitions:a=2", "range", instant())),
        (0, 0, 0)
    );
}

#[test]
fn racks_are_kept_through_restarts_and_growth() {
    let topic = Topic::new("orders", 4).with_racks([["a"], ["b"], ["a"], ["b"]]);
    let members =
        [("C0", "b"), ("C1", "a")].map(|(id, rack)| Member::new(id, ["orders"]).with_rack(rack));
    let group = GroupState::new([topic], members).unwrap();
    assert_eq!(
        total(&group, "partitions:orders=8", "roundrobin-java", instant()).cross_rack(),
        Some(8)
    );
    assert_eq!(
        total(
            &group,
            "partitions:orders=8 rolling-restart",
            "sticky",
            instant()
        )
        .cross_rack(),
        Some(0)
    );
}

#[test]
fn reads_across_racks_are_unknown_where_there_are_no_racks() {
    let figures = total(&orders(4, 2), "join", "range", instant());
    assert_eq!(figures.cross_rack(), None);
}

#[test]
fn a_member_may_be_named_by_a_part_of_its_id() {
    let ids = ["pod-abc-1", "pod-abd-2", "C30"];
    let members = ids.map(|id| Member::new(id, ["orders"]));
    let group = GroupState::new([Topic::new("orders", 6)], members).unwrap();
    let named = |text| {
        let simulation = Simulation::new(&group, events(text), instant());
        simulation.map(|simulation| simulation.events().last().unwrap().to_string())
    };
    assert_eq!(named("leave:abc").unwrap(), "leave:pod-abc-1");
    assert_eq!(named("crash:pod…2").unwrap(), "crash:pod-abd-2");
    assert_eq!(named("leave:C3").unwrap(), "leave:C30");
    assert_eq!(named("join leave:new-1").unwrap(), "leave:new-1");
    let error = named("leave:ab").unwrap_err().to_string();
    assert!(error.contains("fits more than one member"), "{error}");
}

#[test]
fn switching_is_reported_apart() {
    let mut group = orders(7, 3);
    group.rebalance(&Range::new()).unwrap();
    // From 0-2, 3-4, 5-6 to 0,3,6 / 1,4 / 2,5: partitions 1, 2, 3 and 6 move.
    let switched = outcome(&group, "", "roundrobin-java", instant());
    assert_eq!(
        (counts(switched.switch()), counts(switched.total())),
        ((1, 4, 7), (0, 0, 0))
    );
    assert_eq!(
        counts(outcome(&group, "", "cooperative-sticky", instant()).switch()),
        (1, 0, 0)
    );
}

#[test]
fn chance_spares_members_that_a_later_event_names() {
    let figures = total(
        &orders(7, 3),
        "join leave scale:2 restart:C1 leave:C3 crash:C1",
        "range",
        instant(),
    );
    assert_eq!(figures.members(), 0);
}

#[test]
fn a_timeline_tells_who_reads_when() {
    let simulation =
        Simulation::new(&orders(3, 3), events("leave:C0"), Options::default()).unwrap();
    let [timeline] = &simulation
        .timelines(&Row::classic(CooperativeSticky::new()), 10)
        .unwrap()[..]
    else {
        panic!("one event has one timeline");
    };
    let readers = |row: usize| {
        Vec::from_iter(
            timeline.tracks[row]
                .readers()
                .map(|(at, name)| (at.as_secs(), name)),
        )
    };
    assert_eq!(readers(0), [(0, Some("C0")), (0, None), (3, Some("C1"))]);
    assert_eq!(readers(2), [(0, Some("C2"))]);
    assert_eq!(timeline.rebalances, [Duration::from_secs(3)]);
    let sample = simulation
        .timelines(&Row::classic(Range::new()), 2)
        .unwrap();
    assert!(
        sample[0]
            .tracks
            .iter()
            .map(|track| track.partition)
            .eq([0, 2])
    );
}

#[test]
fn a_timeline_is_of_a_typical_run() {
    // In one run of eight the static member leaves, and is waited for until its session ends.
    let mut group = orders(8, 7);
    let pinned = Member::new("C7", ["orders"]).with_instance_id("pod");
    group.add_member(pinned).unwrap();
    for seed in 0..40 {
        let options = options(|options| (options.seed, options.runs) = (seed, Some(15)));
        let simulation = Simulation::new(&group, events("leave"), options).unwrap();
        let timelines = simulation
            .timelines(&Row::classic(Range::new()), 8)
            .unwrap();
        assert!(timelines[0].duration < Duration::from_secs(4), "{seed}");
    }
}
