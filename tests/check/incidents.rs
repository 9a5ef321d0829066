//! `assignor check` on incidents whose truths are known.
//!
//! `incidents/fleet.txt` is Kafka 4.4.0's output for 24 Java groups, 13 of them with a fault: ten
//! looks, 20 s apart. Each other file has six looks at one simulated group. The truths in
//! `truths.json` are model-labelled: they follow from how each group was set up.

use std::collections::BTreeMap;
use std::fs;

use serde::Deserialize;

use super::command::{group, groups, printed};

const FOLDER: &str = "tests/check/incidents";

#[derive(Deserialize)]
struct Truth {
    group: String,
    file: String,
    truth: String,
    /// The causes that count as right. A healthy group has none.
    causes: Vec<String>,
    /// A fault from which offsets cannot tell this healthy group.
    may_be: Option<String>,
    first_remedy: Option<String>,
    #[serde(default)]
    never: Vec<String>,
}

fn truths() -> Vec<Truth> {
    let text = fs::read_to_string(format!("{FOLDER}/truths.json")).unwrap();
    serde_json::from_str(&text).unwrap()
}

#[test]
fn every_incident_gets_its_cause_and_its_remedy() {
    let mut checked = BTreeMap::new();
    for truth in truths() {
        let check = || groups(&format!("{FOLDER}/{}.txt", truth.file));
        let all = checked.entry(truth.file.clone()).or_insert_with(check);
        // The oldest layout names no group.
        let found = if all.len() == 1 {
            all[0].clone()
        } else {
            group(all, &truth.group)
        };
        let story = format!("{}\n{found:#}", truth.truth);
        match found["cause"].as_str().map(str::to_owned) {
            None => assert!(
                truth.causes.is_empty() && found["status"] == "ok",
                "{story}"
            ),
            Some(cause) => {
                let is_right = truth.causes.contains(&cause) || truth.may_be == Some(cause);
                assert!(is_right && found["status"] == "failing", "{story}");
            }
        }
        let remedies = found["remedies"].as_array().unwrap().iter();
        let actions = Vec::from_iter(remedies.map(|remedy| remedy["action"].as_str().unwrap()));
        assert!(
            truth.first_remedy.iter().all(|first| actions[0] == first),
            "{story}"
        );
        assert!(
            truth
                .never
                .iter()
                .all(|never| !actions.contains(&never.as_str())),
            "{story}"
        );
    }
    assert_eq!(checked.len(), 29);
}

#[test]
fn the_remedies_have_the_figures_that_the_set_up_implies() {
    let fleet = groups(&format!("{FOLDER}/fleet.txt"));
    let first = |name| group(&fleet, name)["remedies"][0].clone();
    // Twelve even partitions carry 3.4 members' worth.
    assert_eq!(first("cedar-svc")["members"], 4);
    // The three busy partitions are neighbours, and range keeps neighbours together.
    assert_eq!(first("hazel-export")["strategy"], "roundrobin");
    assert_eq!(first("cherry-sync")["strategy"], "cooperative-sticky");
    // Its oldest partition is 1,613 records behind, at 6.5 a second.
    let behind = group(&fleet, "walnut-sync")["behind_seconds"]
        .as_f64()
        .unwrap();
    assert!((behind / (1613.0 / 6.5) - 1.0).abs() < 0.03, "{behind}");
}

#[test]
fn saving_a_series_as_json_changes_no_verdict() {
    let saved = concat!(env!("CARGO_TARGET_TMPDIR"), "/fleet.json");
    let fleet = format!("{FOLDER}/fleet.txt");
    fs::write(
        saved,
        printed(["show", &fleet, "--all-groups", "--format", "json"]),
    )
    .unwrap();
    assert_eq!(
        printed(["check", saved, "--format", "json"]),
        printed(["check", &fleet, "--format", "json"])
    );
}

#[test]
fn the_tables_are_pinned() {
    let fleet = format!("{FOLDER}/fleet.txt");
    let (all, one) = (
        printed(["check", &fleet]),
        printed(["check", &fleet, "--group", "hazel-export"]),
    );
    insta::with_settings!({snapshot_path => "../../snapshots", prepend_module_to_snapshot => false, omit_expression => true}, {
        insta::assert_snapshot!("check_all", all);
        insta::assert_snapshot!("check_one", one);
    });
}

#[test]
fn other_groups_in_the_input_change_no_verdict() {
    let together = groups(&format!("{FOLDER}/steady.txt {FOLDER}/topic-clump.txt"));
    assert_eq!(together.len(), 2);
    assert_eq!(together[0], groups(&format!("{FOLDER}/topic-clump.txt"))[0]);
}
