//! Small groups, worked by hand.

use std::fmt::Write;

use assignor::{Assignment, Diff, Group, Member, Partitions, Quality, Topic, Weighted, strategy};

use crate::{counts, fresh, orders, owning, round};

fn after(weights: &[u64], capacities: &[u32], shares: &[&[i32]]) -> String {
    round(
        &Weighted::new(),
        &orders(weights, capacities),
        &owning(shares),
    )
    .to_string()
}

#[test]
fn seven_partitions_and_three_members() {
    let topics = [Topic::new("orders", 7).with_weights([60, 10, 20, 50, 10, 20, 10])];
    let mut text = String::new();
    for name in ["weighted", "cooperative-weighted"] {
        let (assignor, mut current) = (strategy(name).unwrap(), Assignment::default());
        writeln!(text, "== {name}").unwrap();
        let (all, two) = (&["C0", "C1", "C2"][..], &["C1", "C2"][..]);
        for (event, ids) in [("fresh", all), ("C0 leaves", two), ("C0 returns", all)] {
            let members = ids.iter().map(|&id| Member::new(id, ["orders"]));
            let group = Group::new(&topics, members).unwrap();
            let first = round(&assignor, &group, &current);
            let second = round(&assignor, &group, &first);
            let (moved, quality) = (
                Diff::new(&current, &second).moved(),
                Quality::of(&group, &second),
            );
            writeln!(
                text,
                "-- {event}: {moved} moved, peak {}\n{first}",
                quality.peak()
            )
            .unwrap();
            if second != first {
                writeln!(text, "round 2\n{second}").unwrap();
            }
            current = second;
        }
    }
    insta::with_settings!({snapshot_path => "../../snapshots", omit_expression => true}, {
        insta::assert_snapshot!(text);
    });
}

#[test]
fn nothing_moves_until_the_taker_would_end_the_tolerance_below_the_giver() {
    // The taker would end at 101, and 101 * 1.1 is more than 110. At 100 it is exactly that.
    let shares: &[&[i32]] = &[&[0, 1], &[2]];
    let (kept, moved) = (owning(shares).to_string(), "C0: orders[0]\nC1: orders[1,2]");
    assert_eq!(after(&[105, 5, 96], &[1, 1], shares), kept);
    assert_eq!(after(&[105, 5, 95], &[1, 1], shares), moved);
    let strict = Weighted::new().with_tolerance_percent(5);
    let result = round(&strict, &orders(&[105, 5, 96], &[1, 1]), &owning(shares));
    assert_eq!(result.to_string(), moved);
}

#[test]
fn a_swap_helps_where_no_move_does() {
    let result = after(&[70, 50, 50, 30], &[1, 1], &[&[0, 1], &[2, 3]]);
    let evened = [
        "C0: orders[0,3]\nC1: orders[1,2]",
        "C0: orders[1,2]\nC1: orders[0,3]",
    ];
    assert!(evened.contains(&&*result), "{result}");
}

#[test]
fn a_large_member_makes_room_for_a_hot_partition() {
    // C0 is at 120 and C1 at 70. No move or swap helps, but 8 or 9 for 1 brings the peak to 90.
    let weights = [[120].as_slice(), &[10; 14]].concat();
    let light = Vec::from_iter(1..15);
    let group = orders(&weights, &[1, 2]);
    let result = round(&Weighted::new(), &group, &owning(&[&[0], &light]));
    assert_eq!(result.owner("orders", 0), Some("C1"));
    assert_eq!(Quality::of(&group, &result).peak(), 90.0);
}

#[test]
fn load_passes_along_a_chain_of_subscriptions() {
    // The members are at 30, 20 and 11, and C0 shares nothing with C2.
    let topics = [("a", vec![10; 3]), ("b", vec![10, 10, 11])];
    let topics = topics.map(|(name, weights)| Topic::new(name, 3).with_weights(weights));
    let members = [("C0", &["a"][..]), ("C1", &["a", "b"]), ("C2", &["b"])];
    let group = Group::new(topics, members.map(|(id, it)| Member::new(id, it.to_vec()))).unwrap();
    let owned = [("C0", "a[0-2]"), ("C1", "b[0,1]"), ("C2", "b[2]")];
    let owned = Assignment::new(owned.map(|(id, it)| (id, it.parse::<Partitions>().unwrap())));
    assert_eq!(
        counts(&round(&Weighted::new(), &group, &owned.unwrap())),
        [2, 2, 2]
    );
}

#[test]
fn partitions_of_no_weight_are_spread_by_count_beside_the_others() {
    let result = fresh(&orders(&[90, 60, 30, 0, 0, 0, 0, 0, 0], &[1, 1]));
    assert_eq!(
        result.to_string(),
        "C0: orders[0,3,5,7]\nC1: orders[1,2,4,6,8]"
    );
}

#[test]
fn many_tiny_partitions_move_in_bulk() {
    let weights = Vec::from_iter((0..40_000).map(|at| 100 + at % 7));
    let group = orders(&weights, &[1, 1]);
    let result = round(&Weighted::new(), &group, &fresh(&orders(&weights, &[1])));
    let quality = Quality::of(&group, &result);
    assert!(quality.peak() < 1.051 * quality.least_utilization());
    assert!(counts(&result)[1] < 20_000);
}
