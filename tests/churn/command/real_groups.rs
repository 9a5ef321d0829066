//! `assignor compare` on the output of Kafka's tools, in `tests/command`.
//!
//! The `lag-` files are from Kafka 4.4.0, 62 s apart. Each consumer handled 80 records a second.
//! `orders` got 60 a second on each of partitions 0 and 1, and 5 on the other ten. `hot` got 120 on
//! partition 3, and 4 on the other five.

use super::*;

#[test]
fn even_traffic_is_stated_and_doubted() {
    let args = "captures/lag-t1.txt --group lagrange -e scale:4 --rate 170/s --capacity 80/s";
    assert!(printed(args, "").contains("assumed even"));
    assert!(said(&json_of(args, ""), "uneven_traffic").contains("end offsets"));
}

#[test]
fn a_saving_that_turns_into_a_loss_with_a_quick_round_is_not_recommended() {
    let args = "--topic orders=7 --members 3";
    let guessed = json_of(args, "");
    assert_eq!(guessed["recommended"], Value::Null);
    assert!(said(&guessed, "guessed_round").contains("20% more with 20 ms"));
    let given = json_of(&format!("{args} --round 1s"), "");
    assert_eq!(given["recommended"], "cooperative-sticky");
    assert!(!given.to_string().contains("guess"));
}

#[test]
fn three_recommendations_are_printed_and_the_rest_under_full() {
    let args = "--topic orders=12 --members 4 -e rolling-restart --kill";
    let count = |text: String| text.lines().filter(|line| line.starts_with("- ")).count();
    let all = json_of(args, "")["advice"].as_array().unwrap().len();
    assert!(all > 3);
    assert_eq!(count(printed(args, "")), 3);
    assert_eq!(count(printed(&format!("{args} --full"), "")), all);
}

#[test]
fn members_are_not_called_dynamic_if_the_view_cannot_tell() {
    let output = run(["pastes/static-unmarked.txt"], "");
    assert!(String::from_utf8_lossy(&output.stderr).contains("--static"));
    assert!(!succeeded(output).contains("dynamic"));
    assert!(printed("--topic orders=7 --members 3", "").contains("(dynamic)"));
}

#[test]
fn a_streams_application_gets_no_recommendation() {
    let json = json_of("pastes/streams.txt", "");
    assert_eq!(json["recommended"], Value::Null);
    assert!(said(&json, "own_assignor").contains("Kafka Streams"));
    assert!(!json.to_string().contains("partition.assignment.strategy"));
}

#[test]
fn range_is_said_to_leave_members_idle() {
    let json = json_of("pastes/idle.json -e rolling-restart", "");
    assert!(said(&json, "strategy").contains("fewer members idle"));
    assert_eq!(json["recommended"], "cooperative-sticky");
}

fn measured(group: &str, more: &str) -> Value {
    let files = "captures/lag-t0.txt captures/lag-t1.txt --apart 62s";
    json_of(format!("{files} --group {group} {more}").trim_end(), "")
}

#[track_caller]
fn growth(json: &Value, strategy: &str) -> f64 {
    let mut rows = json["strategies"].as_array().unwrap().iter();
    let row = rows.find(|row| row["strategy"] == strategy).unwrap();
    row["backlog"]["growth_per_second"].as_f64().unwrap()
}

#[test]
fn measured_rates_show_what_really_happened() {
    // The real group fell behind by 46 a second, and its twin on round-robin kept up.
    for more in ["--capacity 80/s", "--capacity 80/s -e scale:4", ""] {
        let json = measured("lagrange", more);
        assert!((growth(&json, "range") - 46.0).abs() < 1.5, "{json}");
        assert_eq!(growth(&json, "roundrobin-java"), 0.0);
        assert_eq!(growth(&json, "cooperative-weighted"), 0.0);
        assert_eq!(json["recommended"], "roundrobin-java");
        assert_eq!(said(&json, "uneven_traffic"), "");
    }
}

#[test]
fn nothing_saves_a_group_with_a_partition_too_hot_for_any_member() {
    let json = measured("laghot", "--capacity 80/s");
    for strategy in super::super::STRATEGIES
        .iter()
        .chain(&["cooperative-weighted"])
    {
        assert!(growth(&json, strategy) >= 40.0, "{strategy}");
    }
    let capacity = said(&json, "capacity");
    assert!(
        capacity.contains("hot-3") && capacity.contains("grows by 44 records"),
        "{capacity}"
    );
}

#[test]
fn a_given_rate_scales_the_measured_ones() {
    // The two hot partitions and a third then bring 250 a second to one member.
    let json = measured("lagrange", "--capacity 80/s --rate 340/s -e scale:4");
    assert_eq!(growth(&json, "range").round(), 170.0);
}

#[test]
fn our_own_strategies_get_a_row_where_they_apply_and_the_advice_says_who_can_run_them() {
    let rows = |json: &Value| column(json, "strategy").to_string();
    let plain = rows(&json_of("--topic a=6 --topic b=5 --members 3 -e join", ""));
    assert!(!plain.contains("weighted") && !plain.contains("copartitioned"));

    let joined = json_of("--topic a=6 --topic b=6 --members 3 -e leave", "");
    assert!(rows(&joined).contains("cooperative-copartitioned"));
    assert_eq!(joined["recommended"], "cooperative-sticky");
    assert_eq!(joined["qualified_by"], json!(["co_partitioning"]));

    let group = r#"{"topics": {"t": 12}, "members": {"C0": {"capacity": 4}, "C1": {}, "C2": {}}}"#;
    let unequal = json_of("- -e restart:C1 --rate 50/s --capacity 10/s", group);
    assert_eq!(unequal["recommended"], "cooperative-weighted");
    assert!(said(&unequal, "strategy").contains("consumer.CooperativeWeighted"));
}

#[test]
fn a_slow_member_is_not_simulated_away_in_silence() {
    let group = r#"{"apart_seconds": 60,
        "topics": {"t": {"partitions": 2, "rates": 100, "lag": {"0": 9000, "1": 0}, "lag_growth": {"0": 98, "1": 0}}},
        "members": {"C0": {"owned": {"t": [0]}}, "C1": {"owned": {"t": [1]}}}}"#;
    assert!(
        said(&json_of("- -e join --capacity 300/s", group), "capacity").contains("assignor check")
    );
}
