//! `--topic`, `--members` and `--strategy`.

use serde_json::json;

use crate::run::{paste, run};

#[test]
fn a_group_can_be_given_by_options_alone() {
    let round = run(
        "assign --topic orders=7 --members 3 --strategy range --format json",
        "",
    )
    .json();
    let expected =
        json!({"C0": {"orders": [0, 1, 2]}, "C1": {"orders": [3, 4]}, "C2": {"orders": [5, 6]}});
    assert_eq!(round["assignment"], expected);
}

#[test]
fn added_members_take_free_names_and_the_topics_that_others_read() {
    let file = r#"{"topics": {"a": 1, "b": 1}, "members": {"C1": {"topics": ["a"]}}}"#;
    let idle = json!({"topics": ["a"], "owned": {}});
    let group = run("show - --members 3 --format json", file).json();
    assert_eq!(
        group["members"],
        json!({"C0": idle, "C1": idle, "C2": idle})
    );
}

#[test]
fn members_can_be_given_to_an_empty_group() {
    let arguments = "assign - --group archiver --members 2 --strategy range --format json";
    let round = run(arguments, paste("v3-all-groups.txt")).json();
    assert_eq!(
        round["assignment"],
        json!({"C0": {"orders": [0, 1]}, "C1": {"orders": [2]}})
    );
}

#[test]
fn a_topic_option_grows_or_adds_a_topic_and_loses_nothing() {
    let mut expected = run("show samples/group.json --format json", "").json();
    expected["topics"]["audit"] = json!(1);
    expected["topics"]["refunds"]["partitions"] = json!(3);
    expected["topics"]["refunds"]["racks"] = json!([["a", "b"], ["b", "c"], []]);
    for id in ["C0", "C1", "C2"] {
        expected["members"][id]["topics"] = json!(["audit", "orders", "refunds"]);
    }
    let arguments = "show samples/group.json --topic refunds=3 --topic audit=1 --format json";
    assert_eq!(run(arguments, "").json(), expected);
}

#[test]
fn the_strategy_defaults_to_the_one_that_the_group_uses() {
    let using = |name: &str| {
        let file = json!({"strategy": name, "topics": {"a": 1}, "members": {"C0": {}}});
        run("assign - --format json", file.to_string())
    };
    assert_eq!(using("sticky").json()["strategy"], "sticky");
    assert_eq!(using("roundrobin").json()["strategy"], "roundrobin-java");
    using("stream").is_refused_with(&["--strategy", "\"stream\""]);
}

#[test]
fn likely_slips_in_a_json_group_are_pointed_out() {
    let file =
        r#"{"topics": {"a": 1}, "members": {"C0": {"topics": ["b"], "owned": {"a": [0, 1]}}}}"#;
    run("show -", file)
        .says("topics that are not listed: b")
        .says("do not exist: a[1]");
}

#[test]
fn a_cluster_takes_the_place_of_files() {
    for arguments in [
        "show samples/group.json --bootstrap-server 127.0.0.1:0",
        "show samples/group.json --command-config Cargo.toml",
        "show samples/group.json --timeout 1s",
        "show --topic a=1 --members 1 --apart 1s",
        "show --topic a=1 --members 1 --group g",
        "show --command-config Cargo.toml",
    ] {
        assert_eq!(run(arguments, "").code, Some(2), "{arguments}");
    }
    // Either build stops before it would connect.
    let outcome = run(
        "check --bootstrap-server 127.0.0.1:0 --command-config missing",
        "",
    );
    outcome.is_refused_with(&[match cfg!(feature = "live") {
        true => "missing: cannot read it",
        false => "--features live",
    }]);
}

#[test]
fn the_help_has_examples_and_a_shell_can_complete_the_options() {
    assert!(run("--help", "").stdout.contains("\n  assignor partition "));
    let help = run("check --help", "").stdout;
    assert!(help.contains("\n  assignor check ") && !help.contains("\n  assignor show "));
    for shell in ["bash", "zsh", "fish"] {
        let script = run(&format!("completions {shell}"), "").stdout;
        assert!(
            script.contains("fail-on") && script.contains("grow-to"),
            "{shell}"
        );
    }
}
