//! `assignor compare`.

use std::io::Write;
use std::path::Path;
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
    let mut child = Command::new(get_cargo_bin("assignor"))
        .arg("compare")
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

fn column(json: &Value, key: &str) -> Value {
    json["strategies"]
        .as_array()
        .unwrap()
        .iter()
        .map(|row| row[key].clone())
        .collect()
}

fn report(name: &str, args: &str, input: &str) -> String {
    let path = Path::new(env!("CARGO_TARGET_TMPDIR")).join(name);
    succeeded(run(
        args.split(' ').chain(["--report", path.to_str().unwrap()]),
        input,
    ));
    std::fs::read_to_string(path).unwrap()
}

fn snapshot(name: &str, text: &str) {
    insta::with_settings!({snapshot_path => "../../snapshots", prepend_module_to_snapshot => false, omit_expression => true}, {
        insta::assert_snapshot!(name, text);
    });
}

#[test]
fn json_has_the_totals_of_each_strategy() {
    let json = json_of("--topic orders=7 --members 3 --event leave:C0", "");
    assert_eq!(column(&json, "strategy"), json!(super::STRATEGIES));
    assert_eq!(column(&json, "rebalances"), json!([1, 1, 1, 1, 1]));
    assert_eq!(column(&json, "moved"), json!([4, 5, 5, 3, 3]));
    assert_eq!(column(&json, "revoked"), json!([4, 4, 4, 4, 0]));
    assert_eq!(
        column(&json, "paused_partition_seconds"),
        json!([15.0, 15.0, 15.0, 15.0, 9.0])
    );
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
    let deploy = "--topic orders=120 --members 40 -e rolling-restart --max-surge 25% --kill";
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
                &format!("--topic orders=60 --members 6 --runs 1 --seed {seed}"),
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
fn names_stay_text() {
    let group = r#"{"topics": {"<script>a</script>": 2, "b\u001b": 2},
        "members": {"\"><img src=x>\u001b": {}, "</title><script>": {}}}"#;
    let page = report("names.html", "- -e restart:img -e leave:title", group);
    assert!(page.contains("&lt;/title&gt;&lt;script&gt;"));
    for markup in ["<script", "<img", "\u{1b}"] {
        assert!(!page.contains(markup), "{markup}");
    }
    assert!(!printed("- -e restart:img -e leave:title", group).contains('\u{1b}'));
}

#[test]
fn the_report_stands_alone_with_two_charts_for_each_strategy() {
    let page = report("large.html", "--topic orders=500 --members 20 --runs 1", "");
    assert_eq!(page.matches("<svg").count(), 10);
    assert!(page.len() < 2_000_000, "{} bytes", page.len());
    for reference in ["src=", "href=", "url(", "@import", "NaN", "an even sample"] {
        assert!(!page.contains(reference), "{reference}");
    }
}

#[test]
fn the_report_draws_a_pause_where_it_happens() {
    // The panel runs from x = 140 to 1086, with 0 s at 152. At this load there is no lag, so it
    // shows a tenth more than the 3 s of the event: those end at 152 + 934 / 1.1 = 1001.09.
    let args = "--topic orders=7 --members 3 -e leave:C0 --strategy cooperative-sticky --rate 0/s --capacity 1/s";
    let page = report("small.html", args, "");
    let rows = [0, 3, 6]
        .map(|row| format!("M15200 {row}H100109v1H15200"))
        .concat();
    assert!(
        page.contains(&format!(r#"class="paused" d="{rows}""#)),
        "{page}"
    );
}

#[test]
fn the_example_load_counts_as_work_only_for_the_run_that_is_drawn() {
    // The group's size is 150,011. Some 5,000 moments at which pods arrive add 500 rebalances to
    // the estimate of a run with traffic, and 15 such runs would pass the limit.
    let args = "--topic t=10 --members 6000 -e rolling-restart --max-surge 100% --max-unavailable 0 \
        --jitter 20s --round 1min --strategy range --runs 15";
    let page = report("many-runs.html", args, "");
    assert_eq!(page.matches("<svg").count(), 2);
    assert!(page.contains("an example load"));
}

#[test]
fn a_report_too_large_for_the_example_load_has_no_lag() {
    let args = "--topic t=10 --members 30000 -e rolling-restart --max-surge 100% --jitter 20s \
        --round 1min --strategy range --runs 1";
    let page = report("no-lag.html", args, "");
    assert_eq!(page.matches("<svg").count(), 1);
    assert!(page.contains("too large to draw its lag"));
}

#[test]
fn a_report_that_cannot_be_written_leaves_the_table() {
    let args = "--topic orders=7 --members 3 --report no/such/folder/page.html";
    let output = run(args.split(' '), "");
    assert_eq!(output.status.code(), Some(1));
    assert!(String::from_utf8_lossy(&output.stdout).contains("All events"));
    let message = String::from_utf8_lossy(&output.stderr);
    assert!(message.contains("cannot write the report to no/such/folder"));
}

#[test]
fn the_report_does_not_overwrite_the_input() {
    let folder = env!("CARGO_TARGET_TMPDIR");
    let (input, alias) = (format!("{folder}/own.json"), format!("{folder}/./own.json"));
    std::fs::write(&input, BILLING).unwrap();
    let output = run([&*input, "--report", &alias], "");
    assert!(String::from_utf8_lossy(&output.stderr).contains("would overwrite the input"));
    assert_eq!(std::fs::read_to_string(input).unwrap(), BILLING);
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
            text.contains("starting lag 0") && !text.contains("CROSS-RACK"),
            "{text}"
        );
    }
}
