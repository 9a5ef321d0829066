//! Other tools' output, and groups of other kinds. `pastes/expected.json` has the reading of each
//! file in `pastes/`. The files in `captures/` are real output of Kafka 4.4.0.

use serde_json::{Map, Value, json};

use crate::run::{Outcome, run};

fn show(file: &str, options: &str) -> Outcome {
    run(format!("show tests/command/{file} {options}").trim(), "")
}

fn each(object: &Value, part: impl Fn(&Value) -> &Value) -> Value {
    let entries = object.as_object().unwrap().iter();
    (entries.map(|(key, value)| (key.clone(), part(value).clone()))).collect()
}

#[test]
fn every_paste_gives_its_expected_reading() {
    let expected: Map<String, Value> =
        serde_json::from_str(include_str!("pastes/expected.json")).unwrap();
    assert_eq!(expected.len(), 12);
    for (file, expected) in expected {
        let outcome = show(&format!("pastes/{file}"), "--format json");
        if let Some(words) = expected["error_mentions"].as_str() {
            outcome.is_refused_with(&[words]);
            assert!(!outcome.stderr.contains("terminal"), "{outcome:?}");
            continue;
        }
        let group = outcome.json();
        let counts = each(&group["topics"], |it| it.get("partitions").unwrap_or(it));
        assert_eq!(counts, expected["topics"], "{file}");
        assert_eq!(
            each(&group["members"], |it| &it["owned"]),
            expected["owned"],
            "{file}"
        );
        if let Some(subscriptions) = expected.get("subscriptions") {
            assert_eq!(
                &each(&group["members"], |it| &it["topics"]),
                subscriptions,
                "{file}"
            );
        }
    }
}

#[test]
fn a_table_without_owners_takes_members_from_the_option() {
    let arguments = "assign tests/command/pastes/no-owner-column.txt --members 2 --strategy range";
    let outcome = run(&format!("{arguments} --format json"), "");
    let expected = json!({"C0": {"scans": [0, 1]}, "C1": {"scans": [2]}});
    assert_eq!(
        outcome.says("owners are not shown").json()["assignment"],
        expected
    );
}

#[test]
fn member_ids_tell_what_the_view_does_not() {
    let group = |file| show(file, "--format json").json();
    assert_eq!(
        group("pastes/kip848-franz-go-ids.txt")["protocol"],
        "consumer"
    );
    let streams = include_str!("pastes/streams.txt");
    let (offsets, _) = streams.split_once("\n\n").unwrap();
    assert_eq!(crate::run::show(offsets)["strategy"], "stream");
    show("pastes/static-unmarked.txt", "").says("look like those of static members");
    assert!(
        !show("pastes/commented-out.txt", "")
            .stderr
            .contains("static")
    );
}

#[test]
fn every_view_of_a_share_group_is_refused() {
    for view in ["offsets", "members", "state"] {
        show(&format!("captures/share-{view}.txt"), "").is_refused_with(&["share group"]);
    }
}

#[test]
fn a_half_migrated_group_is_called_so() {
    let view = |name| format!("captures/pods40-migrating-{name}.txt");
    // The UPGRADED column has `false` 21 times.
    show(&view("members"), "")
        .says("half-migrated")
        .says("21 of its 31 members");
    show(&view("offsets"), "").says("half-migrated");
    let others = ["offsets", "state"].map(|name| format!("tests/command/{}", view(name)));
    let all = show(
        &view("members"),
        &format!("{} --format json", others.join(" ")),
    );
    all.says("half-migrated")
        .says("the group changed between the two views");
    let owned = &all.json()["members"]["S2Nxtf3IQD27FpMCtmT8iw"]["owned"]["clicks"];
    assert!(owned.as_array().unwrap().contains(&json!(42)));
    run("show -", all.stdout).says("half-migrated");
}

#[test]
fn a_missing_group_is_named() {
    let message = "
Error: Executing consumer group command failed due to org.apache.kafka.common.errors.GroupIdNotFoundException: Group biling not found.
java.util.concurrent.ExecutionException: org.apache.kafka.common.errors.GroupIdNotFoundException: Group biling not found.
\tat java.base/java.util.concurrent.CompletableFuture.reportGet(CompletableFuture.java:396)";
    run("show -", message).is_refused_with(&["\"biling\"", "does not exist"]);
}

#[test]
fn hosts_and_client_ids_name_the_members_of_a_kip_848_group() {
    for command in ["show", "assign --strategy uniform"] {
        let table = run(
            &format!("{command} tests/command/captures/lag-t0.txt --group lag848"),
            "",
        )
        .stdout;
        let row = table
            .lines()
            .find(|line| line.starts_with("QsZpuN8DSLKT6EIqMPNSGA"));
        let words = Vec::from_iter(row.unwrap().split_whitespace());
        assert_eq!(words[1..3], ["lag848-2", "/127.0.0.1"]);
    }
}

#[test]
fn all_groups_are_saved_in_one_file_and_a_bad_one_costs_only_itself() {
    let missing = "Error: Consumer group 'gone' does not exist.\n";
    let text = missing.to_owned() + include_str!("captures/lag-t0.txt");
    let saved = run("show - --all-groups --format json", &text);
    saved.says("warning: gone: left out");
    assert_eq!(saved.stderr.matches("hides idle members").count(), 1);
    assert_eq!(saved.json()["groups"].as_array().unwrap().len(), 4);
    let checked = |input: &str| run("check - --format json", input).json();
    assert_eq!(checked(&saved.stdout), checked(&text));
    assert_eq!(checked(&text)["groups"].as_array().unwrap().len(), 5);
    let one = |input: &str| run("show - --group lagrr --format json", input).json();
    assert_eq!(one(&saved.stdout), one(&text));
    run("show -", &saved.stdout).is_refused_with(&["5 groups", "--group"]);
    run("show -", r#"{"groups": [{"topics": {}}, {"topics": {}}]}"#).is_refused_with(&["group 1"]);
}
