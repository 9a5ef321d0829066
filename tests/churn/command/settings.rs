//! The settings that `compare` tries, and what it says of racks.

use super::*;

const PODS: &str = "--topic clicks=120 --members 40 -e rolling-restart --runs 3";

fn paused(row: &Value) -> f64 {
    row["paused_partition_seconds"].as_f64().unwrap()
}

#[track_caller]
fn trial(json: &Value, setting: &str) -> f64 {
    let mut trials = json["trials"].as_array().unwrap().iter();
    paused(trials.find(|it| it["setting"] == setting).unwrap())
}

fn advised(json: &Value) -> usize {
    let advice = json["advice"].as_array().unwrap().iter();
    advice.filter(|it| it["kind"] == "setting").count()
}

#[test]
fn a_trial_gives_the_figure_that_its_options_would() {
    for (strategy, setting, options, named) in [
        (
            "range --round 1s",
            "surge",
            "--max-surge 100% --max-unavailable 0",
            "maxSurge 100%",
        ),
        (
            "cooperative-sticky --round 20ms",
            "heartbeat",
            "--deployment --heartbeat 1s",
            "heartbeat.interval.ms=1000",
        ),
    ] {
        let json = json_of(&format!("{PODS} --strategy {strategy} --deployment"), "");
        let changed = json_of(
            &format!("{PODS} --strategy {strategy} --no-trials {options}"),
            "",
        );
        let (before, after) = (
            paused(&json["strategies"][0]),
            paused(&changed["strategies"][0]),
        );
        assert_eq!(
            (trial(&json, setting), &changed["trials"]),
            (after, &json!([]))
        );
        assert!(after < before * 0.7, "{after} against {before}");
        let (advice, saving) = (said(&json, "setting"), (1.0 - after / before) * 100.0);
        assert!(
            advice.contains(named) && advice.contains(&format!("{saving:.0}%")),
            "{advice}"
        );
    }
}

#[test]
fn only_the_few_settings_that_help_are_advised() {
    let small = "--topic orders=12 --members 4 --strategy range";
    let crash = json_of(&format!("{small} -e crash"), "");
    assert!(trial(&crash, "heartbeat") > trial(&crash, "session_timeout"));
    assert_eq!(advised(&crash), 1);
    assert!(said(&crash, "setting").contains("session.timeout.ms=10000"));

    let killed = json_of(&format!("{small} -e rolling-restart --kill"), "");
    assert_eq!(killed["trials"].as_array().unwrap().len(), 5);
    assert!(said(&killed, "setting").starts_with("Close the consumer"));
    // A static member must outlast its restart, and cannot run twice.
    let fixed = json_of(
        &format!("{small} -e crash,rolling-restart --static --heartbeat 1s"),
        "",
    );
    assert_eq!(fixed["trials"], json!([]));
}

#[test]
fn the_table_says_how_long_a_rollout_takes() {
    // Three static members are each away for 10 s, one after another.
    let text = printed(
        "--topic t=3 --members 3 -e rolling-restart --static --strategy range",
        "",
    );
    let mut table = text
        .lines()
        .skip_while(|line| !line.starts_with("STRATEGY"));
    let [titles, cells] = [(); 2].map(|()| table.next().unwrap().split_whitespace());
    assert!(
        titles.zip(cells).any(|pair| pair == ("ROLLOUT", "30.0s")),
        "{text}"
    );
}

#[test]
fn a_group_that_reads_across_racks_is_told_so_even_if_the_pauses_are_alike() {
    let group = r#"{"strategy": "roundrobin",
        "topics": {"t": {"partitions": 2, "racks": [["b"], ["a"]]}},
        "members": {"C0": {"rack": "a", "owned": {"t": [0]}}, "C1": {"rack": "b", "owned": {"t": [1]}}}}"#;
    let args = "- -e restart --static";
    let json = json_of(args, group);
    assert!(said(&json, "cross_rack").contains("across racks"));
    // The third row is the group's round-robin, and the fourth is sticky.
    assert_eq!(
        column(&json, "cross_rack").as_array().unwrap()[2..4],
        [2, 0]
    );
}

#[test]
fn a_long_simulation_is_not_repeated_and_says_so() {
    // It has 200 rebalances of 30,000 partitions.
    let args = "--topic t=30000 --members 100 -e rolling-restart --strategy range --runs 1";
    let json = json_of(args, "");
    let [only] = &json["trials"].as_array().unwrap()[..] else {
        panic!("{json}");
    };
    assert_eq!(only["setting"], "static_membership");
    assert!(said(&json, "setting").contains("too long"));
}
