//! How the work is spread, and how many members it needs.

use super::*;

fn with_rates(rates: &[f64], shares: &[&[i32]]) -> Value {
    let topic = json!({"partitions": rates.len(), "rates": rates});
    json!({"topics": {"t": topic}, "members": owning(shares)})
}

#[test]
fn members_needed_allows_for_partitions_that_cannot_be_split() {
    let needed = |rates: &[f64], growth| {
        let options = capacity(100.0).with_growth(growth).unwrap();
        diagnose(with_rates(rates, &[&[]]), &options).members_needed()
    };
    assert_eq!(needed(&[10.0; 12], 1.0), Some(2));
    assert_eq!(needed(&[10.0; 12], 3.0), Some(4));
    // The total fits on 3 members, but no two partitions fit on one.
    assert_eq!(needed(&[60.0; 5], 1.0), Some(5));
    assert_eq!(needed(&[100.0, 1.0], 1.0), Some(2));
    assert_eq!(needed(&[0.0; 4], 1.0), Some(1));
    assert_eq!(needed(&[60.0; 5], 2.0), None);
}

#[test]
fn each_subscription_needs_members_of_its_own() {
    let topic = |rate: f64| json!({"partitions": 6, "rates": vec![rate; 6]});
    let members = json!({"A": {"topics": ["a"]}, "B": {"topics": ["b"]}});
    let group = json!({"topics": {"a": topic(50.0), "b": topic(1.0)}, "members": members});
    assert_eq!(
        diagnose(group, &capacity(100.0)).members_needed(),
        Some(3 + 1)
    );
}

#[test]
fn a_partition_is_hot_only_if_the_largest_member_cannot_handle_it() {
    let mut group = with_rates(&[150.0, 10.0], &[&[0], &[1]]);
    let hot = diagnose(group.clone(), &capacity(100.0));
    assert_eq!(kinds(&hot), ["falling_behind", "hot_partition"]);
    assert_eq!(
        finding(&hot, FindingKind::HotPartition)
            .partitions()
            .to_string(),
        "t[0]"
    );
    group["members"]["C1"]["capacity"] = json!(2);
    assert_eq!(
        kinds(&diagnose(group, &capacity(100.0))),
        ["falling_behind", "uneven_load"]
    );
}

#[test]
fn the_remedy_is_another_strategy_if_that_is_enough_and_else_more_members() {
    let remedy = |group| {
        finding(
            &diagnose(group, &capacity(100.0)),
            FindingKind::FallingBehind,
        )
        .to_string()
    };
    let skewed = || with_rates(&[60.0, 60.0, 5.0, 5.0], &[&[0, 1], &[2, 3]]);
    let strategy = remedy(skewed());
    assert!(strategy.contains("cooperative-weighted") && strategy.contains("roundrobin"));
    let members = remedy(with_rates(&[60.0; 4], &[&[0, 1], &[2, 3]]));
    assert!(members.contains("4 members") && !members.contains("cooperative-weighted"));

    let mut streams = skewed();
    streams["strategy"] = json!("stream");
    let text = serde_json::to_string(&diagnose(streams, &capacity(100.0))).unwrap();
    assert!(text.contains("4 members") && !text.contains("cooperative-weighted"));
}

#[test]
fn counts_alone_show_uneven_load_idle_members_and_unread_partitions() {
    let check = |partitions: i32, shares: &[&[i32]]| {
        kinds(&diagnose(
            json!({"topics": {"t": partitions}, "members": owning(shares)}),
            &Options::new(),
        ))
    };
    assert!(check(5, &[&[0, 1, 2], &[3, 4]]).is_empty());
    assert_eq!(
        check(4, &[&[0, 1, 2, 3], &[]]),
        ["uneven_load", "idle_members"]
    );
    assert_eq!(check(1, &[&[0], &[]]), ["idle_members"]);
    assert_eq!(check(3, &[&[0], &[1]]), ["unread"]);
    // A file that names no owner at all does not say that all are idle.
    assert!(check(3, &[&[], &[]]).is_empty());
    assert_eq!(check(1, &[&[], &[]]), ["idle_members"]);
}

#[test]
fn ownership_is_not_judged_during_a_rebalance() {
    let group =
        json!({"state": "rebalancing", "topics": {"t": 4}, "members": owning(&[&[0, 1], &[]])});
    assert_eq!(kinds(&diagnose(group, &Options::new())), ["rebalancing"]);
}

#[test]
fn a_remedy_that_would_split_a_join_says_so() {
    let topic = json!({"partitions": 4, "rates": [30, 30, 1, 1]});
    let owned = |numbers: [i32; 2]| json!({"owned": {"a": numbers, "b": numbers}});
    let group = json!({"topics": {"a": topic, "b": topic}, "members": {"C0": owned([0, 1]), "C1": owned([2, 3])}});
    let diagnosis = diagnose(group, &capacity(100.0));
    assert!(
        finding(&diagnosis, FindingKind::UnevenLoad)
            .to_string()
            .contains(r#"joins "a" with "b""#)
    );
}

#[test]
fn options_out_of_range_are_refused() {
    for bad in [0.0, -1.0, f64::NAN, f64::INFINITY] {
        assert!(
            Options::new().with_capacity(bad).is_err() && Options::new().with_growth(bad).is_err()
        );
    }
}

#[test]
fn split_pairs_are_named_unless_kafka_streams_made_them() {
    let owned = |a: i32, b: i32| json!({"owned": {"a": [a], "b": [b]}});
    let mut group =
        json!({"topics": {"a": 2, "b": 2}, "members": {"C0": owned(0, 1), "C1": owned(1, 0)}});
    assert_eq!(
        kinds(&diagnose(group.clone(), &Options::new())),
        ["split_pairs"]
    );
    group["strategy"] = json!("stream");
    assert!(kinds(&diagnose(group, &Options::new())).is_empty());
}

#[test]
fn without_owners_the_number_of_members_is_still_judged() {
    let check =
        |shares: &[&[i32]]| kinds(&diagnose(with_rates(&[60.0; 2], shares), &capacity(100.0)));
    assert_eq!(
        (check(&[&[]]), check(&[&[], &[]])),
        (vec!["falling_behind"], vec![])
    );
}

#[test]
fn the_remedy_suits_the_strategy_and_the_protocol_that_the_group_has() {
    let said = |mut group: Value, key: &str, value: &str| {
        group[key] = json!(value);
        serde_json::to_string(diagnose(group, &capacity(100.0)).findings()).unwrap()
    };
    let skewed = || with_rates(&[60.0, 60.0, 5.0, 5.0], &[&[0, 1], &[2, 3]]);
    assert!(!said(skewed(), "strategy", "cooperative-sticky").contains("roundrobin"));
    let already = said(skewed(), "strategy", "cooperative-weighted");
    assert!(already.contains("RateInterceptor") && !already.contains("under cooperative-weighted"));

    let too_few = with_rates(
        &[70.0, 70.0, 70.0, 5.0, 5.0, 5.0],
        &[&[0, 1], &[2, 3, 4, 5]],
    );
    assert!(said(too_few, "protocol", "consumer").contains("classic protocol"));
    let by_count = json!({"topics": {"t": 6}, "members": owning(&[&[0], &[1, 2, 3, 4, 5]])});
    assert_eq!(said(by_count, "strategy", "cooperative-weighted"), "[]");
}
