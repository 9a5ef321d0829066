//! `assignor compare`.

mod agreement;
mod kip848;
mod real_groups;
mod report;
mod settings;

use std::io::Write;
use std::process::{Command, Output, Stdio};

use insta_cmd::get_cargo_bin;
use serde_json::{Value, json};

/// Ids as a broker makes them, with racks, lag and two topics that could be joined.
const BILLING: &str = r#"{
  "topics": {
    "orders": {"partitions": 3, "racks": [["a"], ["b"], ["a"]]},
    "refunds": {"partitions": 3, "lag": {"0": 500}}
  },
  "members": {
    "consumer-billing-1-6b4cb242-4a23-4596-a217-beaddbc496cb":
      {"rack": "a", "owned": {"orders": [0, 1], "refunds": [0, 1]}},
    "consumer-billing-1-92276658-1e27-41c0-8a6a-63ec24ede6a4":
      {"rack": "b", "owned": {"orders": [2], "refunds": [2]}}
  }
}"#;

fn run<'a>(args: impl IntoIterator<Item = &'a str>, input: &str) -> Output {
    assignor(["compare"].into_iter().chain(args), input)
}

fn assignor<'a>(args: impl IntoIterator<Item = &'a str>, input: &str) -> Output {
    let mut child = Command::new(get_cargo_bin("assignor"))
        .current_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/command"))
        .args(args)
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    // A command that does not need its input may close the pipe first.
    let _ = child.stdin.take().unwrap().write_all(input.as_bytes());
    child.wait_with_output().unwrap()
}

#[track_caller]
fn succeeded(output: Output) -> String {
    assert!(
        output.status.success(),
        "{}",
        String::from_utf8_lossy(&output.stderr)
    );
    String::from_utf8(output.stdout).unwrap()
}

#[track_caller]
fn printed(args: &str, input: &str) -> String {
    succeeded(run(args.split(' '), input))
}

#[track_caller]
fn json_of(args: &str, input: &str) -> Value {
    serde_json::from_str(&printed(&format!("{args} --format json"), input)).unwrap()
}

/// The advice of that kind, or nothing.
fn said(json: &Value, kind: &str) -> String {
    let pieces = json["advice"].as_array().unwrap().iter();
    let pieces = pieces.filter(|advice| advice["kind"] == kind);
    pieces.map(|it| it["text"].as_str().unwrap()).collect()
}

fn column(json: &Value, key: &str) -> Value {
    json["strategies"]
        .as_array()
        .unwrap()
        .iter()
        .map(|row| row[key].clone())
        .collect()
}

fn snapshot(name: &str, text: &str) {
    insta::with_settings!({snapshot_path => "../../../snapshots", prepend_module_to_snapshot => false, omit_expression => true}, {
        insta::assert_snapshot!(name, text);
    });
}

#[test]
fn json_has_the_totals_of_each_strategy() {
    let json = json_of("--topic orders=7 --members 3 --event leave:C0", "");
    let classic = |key| json!(column(&json, key).as_array().unwrap()[..5]);
    assert_eq!(classic("strategy"), json!(super::STRATEGIES));
    assert_eq!(classic("rebalances"), json!([1, 1, 1, 1, 1]));
    assert_eq!(classic("moved"), json!([4, 5, 5, 3, 3]));
    assert_eq!(classic("revoked"), json!([4, 4, 4, 4, 0]));
    assert_eq!(
        classic("paused_partition_seconds"),
        json!([15.0, 15.0, 15.0, 15.0, 9.0])
    );
    let more = json!(column(&json, "strategy").as_array().unwrap()[5..]);
    assert_eq!(more, json!(["kip848-uniform", "kip848-range"]));
}

#[test]
fn tables_and_keys_are_pinned() {
    snapshot(
        "compare_standard",
        &printed("--topic orders=7 --members 3", ""),
    );
    snapshot(
        "compare_crash",
        &printed("- -e crash:6b4cb242 --rate 60/s --capacity 50/s", BILLING),
    );
    snapshot(
        "compare_full",
        &printed(
            "--topic orders=7 --members 3 --strategy range,uniform --full",
            "",
        ),
    );
    let deploy =
        "--topic orders=120 --members 40 -e rolling-restart --max-surge 25% --kill --runs 3";
    snapshot("compare_deployment", &printed(deploy, ""));
    let json = "- -e leave:de6a4 --strategy range --rate 60/s --capacity 100/s --format json";
    snapshot("compare_json", &printed(json, BILLING));
}

#[test]
fn options_reach_the_simulation_and_are_stated() {
    let base = "--topic orders=7 --members 3 --strategy sticky";
    let crash = json_of(
        &format!("{base} -e crash:C0 --session-timeout 10s --heartbeat 0s --round 500ms"),
        "",
    );
    assert_eq!(
        column(&crash, "paused_partition_seconds"),
        json!([3.0 * 10.5 + 4.0 * 0.5])
    );
    assert_eq!(crash["settings"]["round_seconds"], json!(0.5));
    let roll = json_of(
        &format!("{base} -e rolling-restart --static --restart 20s"),
        "",
    );
    assert_eq!(column(&roll, "paused_partition_seconds"), json!([140.0]));
    let lag = json_of(
        "--topic orders=3 --members 3 -e join --rate 1600/min --capacity 24000/h",
        "",
    );
    let growth = lag["strategies"][0]["backlog"]["growth_per_second"]
        .as_f64()
        .unwrap();
    assert_eq!((growth * 60.0).round(), 400.0);
}

#[test]
fn the_seed_decides_the_output() {
    let with = |seed| {
        column(
            &json_of(
                &format!("--topic orders=60 --members 6 --no-trials --runs 1 --seed {seed}"),
                "",
            ),
            "moved",
        )
    };
    assert_eq!(with(1), with(1));
    assert_ne!(with(1), with(2));
}

#[test]
fn a_newcomer_can_be_named() {
    let json = json_of(
        "--topic orders=8 --members 3 -e join,leave:C3 --strategy sticky",
        "",
    );
    assert_eq!(column(&json, "moved"), json!([4]));
    let group = r#"{"topics": {"t": 8}, "members": {"C0": {}, "C1": {}, "C30": {}}}"#;
    assert!(printed("- -e join,leave:C3", group).contains("join, leave:C3\n"));
    assert!(printed("- -e leave:C3", group).contains("leave:C30\n"));
}

#[test]
fn bad_arguments_name_their_cause() {
    for (args, cause) in [
        ("-e leave:C7", "no member \"C7\""),
        (
            "-e join -e leave:C7",
            "event 2 (leave:C7): the group has no member",
        ),
        ("-e join -e leave:C", "fits more than one member"),
        ("-e explode", "is not an event"),
        ("--strategy fair", "unknown strategy \"fair\""),
        ("--session-timeout 45000", "a time with its unit"),
        ("--rate 100 --capacity 1/s", "a unit of time"),
        ("--rate 100/s", "--capacity"),
        ("--capacity 100/s", "--rate"),
        ("--max-surge lots", "neither a number"),
    ] {
        let output = run(
            "--topic orders=7 --members 3"
                .split(' ')
                .chain(args.split(' ')),
            "",
        );
        let message = String::from_utf8_lossy(&output.stderr);
        assert!(
            !output.status.success() && output.stdout.is_empty(),
            "{args}"
        );
        assert!(message.contains(cause), "{args}: {message}");
    }
}

#[test]
fn topics_that_nobody_reads_add_no_racks_and_no_lag() {
    for topics in [r#"["read"]"#, "[]"] {
        let group = format!(
            r#"{{"topics": {{"read": 2, "old": {{"partitions": 1, "racks": [["a"]], "lag": {{"0": 9}}}}}},
            "members": {{"C0": {{"rack": "a", "topics": {topics}}}}}}}"#
        );
        let text = printed("- -e join --rate 1/s --capacity 9/s", &group);
        assert!(
            !text.contains(" 9+") && !text.contains("CROSS-RACK"),
            "{text}"
        );
    }
}
