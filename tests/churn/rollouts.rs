//! Rollouts that do not wait for the group, against values worked out by hand.

use assignor::Range;
use assignor::churn::Shutdown;

use super::*;

#[test]
fn a_member_killed_while_it_waits_for_a_round_is_found_out_only_after_it() {
    let roll = |seed| {
        let mut killed = deployment(0, 34, instant());
        (killed.shutdown, killed.runs, killed.seed) = (Shutdown::Kill, Some(1), seed);
        killed.heartbeat = Duration::from_secs(3);
        let roll = total(&orders(12, 3), "rolling-restart", "range", killed);
        (roll.rebalances(), roll.duration().as_secs())
    };
    // The first dies at 0 s, and the second at 10 s, as a rebalance begins: it holds that up until
    // 55 s. The third has rejoined when it dies at 20 s, so it expires at 100 s. If it leads, all
    // wait for that. If not, it is given a share, and a heartbeat and a second rebalance follow.
    let seen: std::collections::BTreeSet<_> = (0..20).map(roll).collect();
    assert_eq!(Vec::from_iter(seen), [(1, 100), (2, 103)]);
}

#[test]
fn overlapping_changes_share_rounds() {
    let group = orders(120, 40);
    let one_by_one = total(&group, "rolling-restart", "range", Options::default());
    assert_eq!(one_by_one.rebalances(), 80);
    // Ten stop at 0 s; twenty arrive and twenty stop at 10 s; twenty arrive and ten stop at 20 s.
    let together = total(
        &group,
        "rolling-restart",
        "sticky",
        deployment(25, 25, Options::default()),
    );
    assert_eq!(counts(&together), (3, 30 + 80 + 60, 90 + 40 + 80));
    assert_eq!(together.members(), 40);
}

#[test]
fn a_member_that_closes_while_it_waits_for_a_round_aborts_it_and_gets_no_share() {
    // The first pod stops at 0 s. The second has rejoined when it closes at 2 s, so the first new
    // pod gets all four partitions at 3 s. The other joins at 4 s, which is noticed at 6 s. Two
    // partitions are revoked at 7 s, and handed over by a round from 10 s to 11 s.
    let mut options = deployment(0, 50, Options::default());
    options.restart = Duration::from_secs(2);
    let roll = total(
        &orders(4, 2),
        "rolling-restart",
        "cooperative-sticky",
        options,
    );
    assert_eq!(counts(&roll), (3, 4 + 2, 2));
    assert_eq!(pauses(&roll), (2.0 * 3.0 + 2.0 * 1.0 + 2.0 * 4.0, 4.0));
}

#[test]
fn static_members_roll_one_at_a_time_from_the_highest_ordinal() {
    let pods = [
        ("C0", "pod-9"),
        ("C1", "pod-2"),
        ("C2", "pod-11"),
        ("C3", "pod-10"),
    ];
    let members = pods.map(|(id, pod)| Member::new(id, ["orders"]).with_instance_id(pod));
    let group = GroupState::new([Topic::new("orders", 4)], members).unwrap();
    for options in [Options::default(), deployment(50, 50, Options::default())] {
        let simulation = Simulation::new(&group, events("rolling-restart"), options).unwrap();
        let timeline = simulation
            .timelines(&Row::classic(Range::new()), 4)
            .unwrap()
            .remove(0);
        let returns = timeline.tracks.iter().map(|track| {
            let (at, reader) = track.readers().last().unwrap();
            (at.as_secs(), reader.unwrap())
        });
        let mut returns = Vec::from_iter(returns);
        returns.sort_unstable();
        assert_eq!(returns, [(10, "C2"), (20, "C3"), (30, "C0"), (40, "C1")]);
    }
}
