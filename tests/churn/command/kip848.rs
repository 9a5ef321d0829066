//! The KIP-848 rows, and the advice about migrating.

use super::*;

const SMALL: &str = "--topic orders=12 --members 4";
const LAG_848: &str = "captures/lag-t1.txt captures/lag-state.txt --group lag848 -e leave";

/// The first word of each row of the last table.
fn table_rows(text: &str) -> Vec<&str> {
    let (_, table) = text.rsplit_once("\nSTRATEGY").unwrap();
    let rows = table.lines().skip(1).take_while(|line| !line.is_empty());
    rows.map(|row| row.split(' ').next().unwrap()).collect()
}

#[test]
fn a_kip_848_group_has_its_own_row_first_in_the_table_and_not_in_the_json() {
    let text = printed(LAG_848, "");
    assert_eq!(
        table_rows(&text)[..3],
        ["kip848-uniform", "kip848-range", "range"]
    );
    let json = json_of(LAG_848, "");
    assert_eq!(
        column(&json, "strategy").as_array().unwrap()[..5],
        super::super::STRATEGIES
    );
    assert_eq!(
        (&json["group"], &json["current"]),
        (&json!("lag848"), &json!("kip848-uniform"))
    );
    // No setting of the classic protocol is advised, since such a consumer refuses them.
    for setting in [
        "partition.assignment.strategy",
        "Set heartbeat.interval.ms",
        "Set session.timeout.ms",
    ] {
        assert!(!json["advice"].to_string().contains(setting), "{setting}");
    }

    let group = r#"{"protocol": "consumer", "strategy": "range", "topics": {"t": 6}, "members": {"a": {}, "b": {}}}"#;
    assert_eq!(table_rows(&printed("- -e join", group))[0], "kip848-range");
    let plug_in = group.replace("range", "sticky");
    assert_eq!(
        table_rows(&printed("- -e join", &plug_in))[0],
        "kip848-sticky"
    );
}

#[test]
fn a_kip_848_group_is_told_to_change_the_brokers_assignor() {
    let group = r#"{"protocol": "consumer", "strategy": "range", "topics": {"a": 1, "b": 1, "c": 1},
        "members": {"C0": {}, "C1": {}}}"#;
    let json = json_of("- -e join", group);
    assert_eq!(json["recommended"], "kip848-uniform");
    assert!(said(&json, "strategy").contains("group.remote.assignor=uniform"));
    assert!(
        json["qualified_by"]
            .as_array()
            .unwrap()
            .contains(&json!("co_partitioning"))
    );
}

#[test]
fn what_uniform_would_pick_is_not_printed_as_if_known() {
    let args = "captures/lag-t0.txt captures/lag-t1.txt --apart 62s --group lag848 --capacity 80/s";
    let text = printed(args, "");
    let row = text
        .lines()
        .rfind(|line| line.starts_with("kip848-uniform  "))
        .unwrap();
    // They are its weight, its clumping, its peak lag and its drain.
    assert_eq!(row.matches('?').count(), 4, "{row}");
}

#[test]
fn a_classic_group_is_told_what_migrating_costs_and_what_it_splits() {
    let json = json_of(
        "--topic a=6 --topic b=6 --members 3 -e leave --strategy range,uniform --round 1s",
        "",
    );
    let paused = column(&json, "paused_partition_seconds");
    let ratio = paused[1].as_f64().unwrap() / paused[0].as_f64().unwrap();
    let (migration, saving) = (said(&json, "migration"), (1.0 - ratio) * 100.0);
    assert!(migration.contains(&format!("{saving:.0}%")), "{migration}");
    assert!(migration.contains("group.protocol=consumer"));
    assert!(said(&json, "co_partitioning").contains(r#""a" with "b""#));
    assert_eq!(json["recommended"], Value::Null);
}

#[test]
fn strategies_can_be_named_by_their_classes() {
    let classes = "UniformAssignor,assignor.kafka.consumer.CooperativeWeighted,\
        assignor.kafka.broker.Sticky,kip848-uniform";
    let json = json_of(&format!("{SMALL} -e join --strategy {classes}"), "");
    let labels = json!(["kip848-uniform", "cooperative-weighted", "kip848-sticky"]);
    assert_eq!(column(&json, "strategy"), labels);
    assert_eq!(column(&json, "cross_rack"), json!([null, null, null]));
}

#[test]
fn each_protocol_has_its_own_timings() {
    let timings = |more: &str| {
        let settings = &json_of(&format!("{SMALL} -e join --no-trials {more}"), "")["settings"];
        let keys = [
            "heartbeat",
            "kip848_heartbeat",
            "kip848_session_timeout",
            "kip848_assignment_interval",
        ];
        keys.map(|key| settings[format!("{key}_seconds")].as_f64().unwrap())
    };
    assert_eq!(timings("--seed 0"), [3.0, 5.0, 45.0, 1.0]);
    assert_eq!(
        timings("--heartbeat 1s --session-timeout 10s"),
        [1.0, 1.0, 10.0, 1.0]
    );
    assert_eq!(
        timings("--kip848-heartbeat 2s --kip848-assignment-interval 0s"),
        [3.0, 2.0, 45.0, 0.0]
    );
    // These suit the classic protocol alone, and must not make the command fail.
    assert_eq!(
        timings("--heartbeat 0s --session-timeout 4s"),
        [0.0, 5.0, 45.0, 1.0]
    );

    let crash = |more| {
        json_of(
            &format!("{SMALL} -e crash:C0 --strategy kip848-range {more}"),
            "",
        )
    };
    let longest = |json: Value| {
        json["strategies"][0]["longest_pause_seconds"]
            .as_f64()
            .unwrap()
    };
    assert!(longest(crash("--kip848-session-timeout 60s")) > longest(crash("--seed 0")) + 10.0);
}

#[test]
fn rows_that_say_the_same_are_folded() {
    let text = printed("pastes/idle.json -e rolling-restart", "");
    let rows = table_rows(&text);
    assert!(
        rows.contains(&"range")
            && rows.contains(&"cooperative-sticky")
            && !rows.contains(&"sticky")
    );
    assert!(
        text.contains("roundrobin-java: sticky, roundrobin."),
        "{text}"
    );
}
