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

/// Each remedy's action, or the strategy or number of members that it asks for.
fn remedies(group: Value) -> Vec<String> {
    let name = |remedy| {
        let remedy = serde_json::to_value(remedy).unwrap();
        let mut keys = ["strategy", "members", "partitions", "action"].into_iter();
        keys.find_map(|key| remedy.get(key))
            .unwrap()
            .to_string()
            .replace('"', "")
    };
    diagnose(group, &capacity(100.0))
        .remedies()
        .iter()
        .map(name)
        .collect()
}

fn with(mut group: Value, key: &str, value: &str) -> Value {
    group[key] = json!(value);
    group
}

#[test]
fn the_first_remedy_is_one_that_the_groups_own_client_has() {
    let skewed = || with_rates(&[60.0, 60.0, 5.0, 5.0], &[&[0, 1], &[2, 3]]);
    // With only counts to go by, the two busy partitions are apart for certain on four members.
    assert_eq!(
        remedies(skewed()),
        ["roundrobin", "balance", "cooperative-weighted", "4"]
    );
    assert_eq!(
        remedies(with(skewed(), "protocol", "consumer")),
        ["balance", "4"]
    );
    assert_eq!(remedies(with(skewed(), "strategy", "stream")), ["4"]);
    assert!(
        !remedies(with(skewed(), "strategy", "cooperative-weighted"))
            .contains(&"cooperative-weighted".into())
    );
    let even = |rate| with_rates(&[rate; 4], &[&[0, 1], &[2, 3]]);
    assert_eq!(remedies(even(60.0)), ["4", "speed_up"]);
    // 480 records a second, at 80 a partition.
    assert_eq!(remedies(even(120.0)), ["6", "speed_up"]);
}

#[test]
fn under_range_more_members_than_partitions_need_another_strategy() {
    let topic = json!({"partitions": 1, "rates": [60]});
    let members = json!({"C0": {"owned": {"a": [0], "b": [0]}}});
    let group = json!({"topics": {"a": topic, "b": topic}, "members": members});
    assert_eq!(
        remedies(group.clone()),
        ["cooperative-sticky", "2", "speed_up"]
    );
    assert_eq!(
        remedies(with(group, "strategy", "cooperative-sticky")),
        ["2", "speed_up"]
    );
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
fn a_join_that_another_strategy_could_split_is_named() {
    let topic = json!({"partitions": 4, "rates": [30, 30, 1, 1]});
    let owned = |numbers: [i32; 2]| json!({"owned": {"a": numbers, "b": numbers}});
    let group = json!({"topics": {"a": topic, "b": topic}, "members": {"C0": owned([0, 1]), "C1": owned([2, 3])}});
    let diagnosis = diagnose(group, &capacity(100.0));
    assert_eq!(diagnosis.joined(), Some(["a", "b"]));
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
        (vec!["falling_behind", "too_few_members"], vec![])
    );
}

#[test]
fn uneven_counts_are_no_finding_under_a_weighted_strategy() {
    let group = json!({"topics": {"t": 6}, "members": owning(&[&[0], &[1, 2, 3, 4, 5]])});
    let found = |group| kinds(&diagnose(group, &Options::new()));
    assert_eq!(found(group.clone()), ["uneven_load"]);
    assert!(found(with(group, "strategy", "cooperative-weighted")).is_empty());
}
