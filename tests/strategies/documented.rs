//! The small groups that the docs explain, pinned for every strategy in `snapshots/`.

use std::fmt::Write;

use assignor::{Assignment, Assignor, Diff, Group, RoundRobin, strategies, strategy};

use crate::{fresh, identical, round};

const THREE: [&str; 3] = ["C0", "C1", "C2"];

fn snapshot(name: &str, describe: impl Fn(&dyn Assignor) -> String) {
    snapshot_of(strategies().into_iter().take(5).collect(), name, describe);
}

fn snapshot_of(
    assignors: Vec<Box<dyn Assignor>>,
    name: &str,
    describe: impl Fn(&dyn Assignor) -> String,
) {
    let sections = assignors
        .into_iter()
        .map(|one| format!("== {}\n{}\n", one.label(), describe(&one)));
    insta::with_settings!({snapshot_path => "../../snapshots", omit_expression => true}, {
        insta::assert_snapshot!(name, sections.collect::<Vec<_>>().join("\n"));
    });
}

/// The rounds until nothing changes, and what they move and revoke in all.
fn rebalance(
    assignor: &dyn Assignor,
    before: &Assignment,
    group: &Group,
) -> (Vec<Assignment>, usize, usize) {
    let first = round(assignor, group, before);
    let revoked = Diff::new(before, &first).revoked(assignor.protocol());
    let second = round(assignor, group, &first);
    let moved = Diff::new(before, &second).moved();
    let mut rounds = vec![first, second];
    rounds.dedup();
    (rounds, moved, revoked)
}

#[test]
fn fresh_groups() {
    let piling = [("audit", 7), ("orders", 7), ("refunds", 7)];
    for (name, group) in [
        (
            "seven_partitions_three_members",
            identical(&[("orders", 7)], &THREE),
        ),
        (
            "eight_partitions_three_members",
            identical(&[("orders", 8)], &THREE),
        ),
        ("three_topics_of_seven", identical(&piling, &THREE)),
        (
            "three_partitions_one_member",
            identical(&[("orders", 3)], &["C0"]),
        ),
        (
            "three_partitions_four_members",
            identical(&[("orders", 3)], &["C0", "C1", "C2", "C3"]),
        ),
        (
            "twelve_partitions_hash_and_name_order",
            identical(&[("orders", 12)], &THREE),
        ),
    ] {
        snapshot(name, |assignor| fresh(assignor, &group).to_string());
    }
}

#[test]
fn a_member_leaves_or_joins() {
    for (name, ids) in [
        ("c0_leaves", &["C1", "C2"][..]),
        ("c3_joins", &["C0", "C1", "C2", "C3"]),
    ] {
        snapshot(name, |assignor| {
            let before = fresh(assignor, &identical(&[("orders", 7)], &THREE));
            let (rounds, moved, revoked) =
                rebalance(assignor, &before, &identical(&[("orders", 7)], ids));
            let mut text = format!("moved {moved}, revoked {revoked}");
            for (result, number) in rounds.iter().zip(1..) {
                write!(text, "\n-- round {number}\n{result}").unwrap();
            }
            text
        });
    }
}

#[test]
fn the_table_worked_by_hand() {
    let dealt = "C0: orders[0,3,6]\nC1: orders[1,4]\nC2: orders[2,5]";
    for (name, at_first, moved, revoked) in [
        (
            "range",
            "C0: orders[0-2]\nC1: orders[3,4]\nC2: orders[5,6]",
            4,
            4,
        ),
        ("roundrobin", dealt, 5, 4),
        ("roundrobin-java", dealt, 5, 4),
        ("sticky", dealt, 3, 4),
        ("cooperative-sticky", dealt, 3, 0),
    ] {
        let assignor = strategy(name).unwrap();
        let before = fresh(&assignor, &identical(&[("orders", 7)], &THREE));
        assert_eq!(before.to_string(), at_first, "{name}");
        let (_, found_moved, found_revoked) = rebalance(
            &assignor,
            &before,
            &identical(&[("orders", 7)], &THREE[1..]),
        );
        assert_eq!((found_moved, found_revoked), (moved, revoked), "{name}");
    }
}

/// The rule as the docs state it, on whole strings and with a cursor that steps one by one.
#[test]
fn hash_order_is_that_of_the_whole_text() {
    let hash = |text: &str| {
        text.encode_utf16().fold(0_i32, |h, unit| {
            h.wrapping_mul(31).wrapping_add(unit.into())
        })
    };
    assert_eq!(hash("orders-0"), 1_234_322_248, "Java's value");
    // "Aa" and "BB" have the same hash.
    let (topics, mut ids) = (
        [("Aa", 12), ("BB", 3), ("orders", 1203), ("é𝄞", 2)],
        ["BB", "zebra-crossing", "Aa", "m"],
    );
    let result = fresh(&RoundRobin::new(), &identical(&topics, &ids));
    ids.sort_by_key(|&id| (hash(id), id));
    let partitions = topics
        .iter()
        .flat_map(|&(topic, count)| (0..count).map(move |at| (topic, at)));
    let mut partitions: Vec<_> = partitions.collect();
    partitions.sort_by_key(|&(topic, at)| (hash(&format!("{topic}-{at}")), topic, at));
    for ((topic, partition), id) in partitions.into_iter().zip(ids.iter().cycle()) {
        assert_eq!(result.owner(topic, partition), Some(*id));
    }
}

#[test]
fn joined_topics_through_a_leave() {
    let topics = [("orders", 7), ("payments", 7)];
    let names = ["copartitioned", "cooperative-copartitioned"];
    snapshot_of(
        Vec::from(names.map(|name| strategy(name).unwrap())),
        "joined_topics",
        |assignor| {
            let mut before = fresh(assignor, &identical(&topics, &THREE));
            let mut text = before.to_string();
            for (event, ids) in [("C0 leaves", &THREE[1..]), ("C0 returns", &THREE)] {
                let (mut rounds, moved, revoked) =
                    rebalance(assignor, &before, &identical(&topics, ids));
                write!(text, "\n-- {event}: {moved} moved, {revoked} revoked").unwrap();
                for (round, number) in rounds.iter().zip(1..) {
                    write!(text, "\nround {number}\n{round}").unwrap();
                }
                before = rounds.pop().unwrap();
            }
            text
        },
    );
}
