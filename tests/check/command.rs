//! `assignor check` on the output of Kafka 4.4.0's tools.
//!
//! In the `lag-` files, 62 s apart, each consumer handled 80 records a second. `orders` got 60 a
//! second on each of partitions 0 and 1 and 5 on the other ten, and `hot` got 120 on partition 3.
//! The `all-groups-` files are 29 s apart.

use std::fs;
use std::process::{Command, Output};

use insta_cmd::get_cargo_bin;

use super::*;

const LAG: &str = "tests/command/captures/lag-t0.txt tests/command/captures/lag-t1.txt --apart 62s";
const ALL: &str =
    "tests/check/inputs/all-groups-t0.txt tests/check/inputs/all-groups-t1.txt --apart 29s";

fn run<'a>(args: impl IntoIterator<Item = &'a str>) -> Output {
    let mut command = Command::new(get_cargo_bin("assignor"));
    command.current_dir(env!("CARGO_MANIFEST_DIR"));
    command.args(args).output().unwrap()
}

#[track_caller]
pub fn printed<'a>(args: impl IntoIterator<Item = &'a str>) -> String {
    let output = run(args);
    assert!(output.status.success(), "{output:?}");
    String::from_utf8(output.stdout).unwrap()
}

#[track_caller]
pub fn groups(args: &str) -> Vec<Value> {
    let json: Value =
        serde_json::from_str(&printed(format!("check {args} --format json").split(' '))).unwrap();
    json["groups"].as_array().unwrap().clone()
}

pub fn group(groups: &[Value], name: &str) -> Value {
    groups
        .iter()
        .find(|entry| entry["group"] == name)
        .unwrap()
        .clone()
}

fn found(group: &Value) -> Vec<&str> {
    let findings = group["findings"].as_array().unwrap().iter();
    findings
        .map(|entry| entry["kind"].as_str().unwrap())
        .collect()
}

fn having<'a>(groups: &'a [Value], kind: &str) -> Vec<&'a str> {
    let groups = groups.iter().filter(|entry| found(entry).contains(&kind));
    let mut names = Vec::from_iter(groups.map(|entry| entry["group"].as_str().unwrap()));
    names.sort_unstable();
    names
}

#[test]
fn skew_can_be_fixed_and_a_hot_partition_cannot() {
    for args in [LAG.to_owned(), format!("{LAG} --capacity 80/s")] {
        let groups = groups(&args);
        let [range, uniform, hot, healthy] =
            ["lagrange", "lag848", "laghot", "lagrr"].map(|it| group(&groups, it));
        for skewed in [&range, &uniform] {
            assert_eq!(found(skewed), ["falling_behind", "uneven_load"]);
            assert_eq!(skewed["members_needed"], 3);
        }
        assert_eq!(
            (found(&hot), &hot["members_needed"]),
            (vec!["falling_behind", "hot_partition"], &Value::Null)
        );
        for behind in [&range, &uniform, &hot] {
            let figure = |key: &str| behind[key].as_f64().unwrap();
            assert!(
                (figure("lag_growth_per_second") - 46.0).abs() < 1.5,
                "{behind}"
            );
            assert!(
                (figure("capacity_per_second") - 80.0).abs() < 3.0,
                "{behind}"
            );
        }
        assert_eq!((found(&healthy), groups.last()), (vec![], Some(&healthy)));
        assert_eq!(
            uniform["findings"][0]["partitions"],
            json!({"orders": [0, 1]})
        );
        assert!(
            uniform["findings"][0]["text"]
                .as_str()
                .unwrap()
                .contains("lag848-2 on 127.0.0.1")
        );
    }
}

#[test]
fn at_three_times_the_traffic_no_number_of_members_is_enough() {
    let groups = groups(&format!("{LAG} --growth 3"));
    assert_eq!(
        having(&groups, "hot_partition"),
        ["lag848", "laghot", "lagrange"]
    );
    assert!(groups.iter().all(|entry| entry["members_needed"].is_null()));
    // Nothing shows what the members of the healthy group can handle.
    let warning = run(format!("check {LAG} --growth 3").split(' ')).stderr;
    assert!(String::from_utf8_lossy(&warning).contains("own: lagrr"));
}

#[test]
fn among_many_groups_only_the_sick_ones_fall_behind() {
    for args in [ALL.to_owned(), format!("{ALL} --capacity 80/s")] {
        let groups = groups(&args);
        assert_eq!(
            having(&groups, "falling_behind"),
            ["hotkey", "skew", "skew848"]
        );
        assert_eq!(having(&groups[..3], "falling_behind").len(), 3);
        assert_eq!(having(&groups, "hot_partition"), ["hotkey"]);
        assert_eq!(having(&groups, "no_members"), ["dead1"]);
        assert_eq!(having(&groups, "split_pairs"), ["join848"]);
        for healthy in ["svc1", "svc2", "svc12", "static"] {
            assert!(found(&group(&groups, healthy)).is_empty(), "{healthy}");
        }
    }
    let members = groups("tests/check/inputs/all-groups-members.txt");
    assert_eq!(having(&members, "idle_members"), ["toomany"]);
    assert!(group(&members, "toomany")["lag"].is_null());
}

#[test]
fn one_look_names_the_likely_cause_and_claims_no_growth() {
    let groups = groups("tests/command/captures/lag-t1.txt");
    assert_eq!(having(&groups, "backlog"), ["lag848", "laghot", "lagrange"]);
    assert!(
        groups
            .iter()
            .all(|entry| entry["lag_growth_per_second"].is_null())
    );
    assert!(
        group(&groups, "lagrange")["findings"][1]["text"]
            .to_string()
            .contains("12 times")
    );
}

#[test]
fn a_table_without_owners_is_not_taken_for_a_dead_group() {
    assert!(
        having(
            &groups("tests/command/pastes/no-owner-column.txt"),
            "no_members"
        )
        .is_empty()
    );
}

#[test]
fn fail_on_sets_the_exit_code_and_leaves_the_output() {
    let with = |args: &str| run(format!("check {LAG} {args}").split(' '));
    let failed = with("--fail-on no_members,hot_partition");
    assert_eq!(
        (failed.status.code(), &failed.stdout),
        (Some(3), &with("--growth 1").stdout)
    );
    assert!(String::from_utf8_lossy(&failed.stderr).contains("hot_partition in laghot"));
    assert_eq!(
        with("--group lagrr --fail-on FALLING_BEHIND").status.code(),
        Some(0)
    );
    for bad in [
        "--fail-on slow",
        "--growth 0",
        "--growth -2",
        "--capacity 0/s",
        "--capacity 80",
    ] {
        assert_eq!(with(bad).status.code(), Some(2), "{bad}");
    }
}

#[test]
fn a_check_that_could_not_be_made_does_not_pass() {
    let code = |args: &str| run(format!("check {args}").split(' ')).status.code();
    let one_look = "tests/command/captures/lag-t1.txt --fail-on";
    assert_eq!(code(&format!("{one_look} falling_behind")), Some(1));
    assert_eq!(code(&format!("{one_look} no_members")), Some(0));
    assert_eq!(code(&format!("{one_look} failing")), Some(1));
    // What is found outweighs what could not be judged.
    assert_eq!(code(&format!("{one_look} failing,backlog")), Some(3));
    assert_eq!(code(&format!("{LAG} --fail-on failing")), Some(3));
    assert_eq!(
        code(&format!("{LAG} --group lagrr --fail-on failing")),
        Some(0)
    );
    // One group that cannot be judged is enough.
    assert_eq!(
        code(&format!("{LAG} --growth 1.01 --fail-on too_few_partitions")),
        Some(1)
    );
    let healthy = format!("{LAG} --group lagrr --fail-on hot_partition");
    assert_eq!(code(&healthy), Some(0));
    assert_eq!(code(&format!("{healthy} --growth 3")), Some(1));
    assert_eq!(
        code(&format!("{healthy} --growth 3 --capacity 80/s")),
        Some(3)
    );
}

#[test]
fn names_stay_text() {
    let path = concat!(env!("CARGO_TARGET_TMPDIR"), "/escapes.json");
    let member = json!({"client_id": "a\u{1b}[2J", "host": "\u{1b}", "owned": {"t\u{1b}": [0]}});
    let topics = json!({"t\u{1b}": {"partitions": 1, "lag": {"0": 9999}}});
    fs::write(
        path,
        json!({"group": "\u{1b}", "topics": topics, "members": {"C0": member}}).to_string(),
    )
    .unwrap();
    let text = printed(["check", path]);
    assert!(
        text.contains("backlog") && !text.contains('\u{1b}'),
        "{text}"
    );
}
