//! Whether the group keeps up, and what would help.

use super::*;

const KIND: AdviceKind = AdviceKind::Capacity;

/// Each consumer handles 400 records a minute.
fn at(group: GroupState, text: &str, per_minute: f64) -> Comparison {
    compare(&group, text, with_traffic(per_minute / 60.0, 400.0 / 60.0))
}

#[test]
fn a_group_that_cannot_keep_up_is_told_what_would_help() {
    assert_names(
        &at(orders(3, 3), "join", 1600.0),
        KIND,
        &["400 records", "4 partitions"],
    );
    assert_names(&at(orders(3, 1), "join", 1200.0), KIND, &["at least 3"]);
    assert_names(
        &at(orders(3, 2), "join", 1200.0),
        KIND,
        &["never drains", "4 partitions"],
    );
    assert_eq!(said(&at(orders(3, 2), "join", 1100.0), KIND), "");
}

#[test]
fn a_strategy_that_keeps_up_beats_one_that_pauses_less() {
    let group = on("range", small_topics(2, 3));
    let comparison = at(group, "leave:C2", 600.0);
    assert_names(&comparison, KIND, &["range"]);
    assert!(comparison.recommended().is_some_and(|it| it != "range"));
}

#[test]
fn partitions_without_a_reader_come_first() {
    let comparison = compare(&orders(7, 3), "scale:0", Options::default());
    assert_eq!(comparison.advice()[0].kind(), AdviceKind::Unread);
    assert_names(
        &comparison,
        AdviceKind::Unread,
        &["scale:0", "7 partitions"],
    );
}

#[test]
fn lag_with_no_member_left_is_no_matter_of_capacity() {
    let mut group = orders(3, 1);
    group.set_lag("orders", 0, 5).unwrap();
    let idle = compare(&group, "leave", with_traffic(0.0, 5.0));
    assert_names(&idle, AdviceKind::Unread, &["3 partitions"]);
    assert_eq!(said(&idle, KIND), "");
    let trickle = compare(&group, "leave", with_traffic(1e-9, 1e12));
    assert_names(&trickle, KIND, &["at least 1"]);
}

#[test]
fn end_offsets_that_differ_widely_put_even_traffic_in_doubt() {
    let advice = |ends: [u64; 4]| {
        let mut group = orders(4, 2);
        for (partition, end) in (0..).zip(ends) {
            group.set_end_offset("orders", partition, end).unwrap();
        }
        said(
            &compare(&group, "join", with_traffic(10.0, 8.0)),
            AdviceKind::UnevenTraffic,
        )
    };
    assert_eq!(advice([1000, 1300, 900, 1100]), "");
    assert_eq!(advice([1, 30, 0, 2]), "");
    let skewed = advice([1000, 1000, 12_000, 1000]);
    assert!(
        skewed.contains("orders-2") && skewed.contains("12 times"),
        "{skewed}"
    );
}
