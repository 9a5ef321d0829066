//! `assign` with the assignors that a broker runs for a KIP-848 group.

use serde_json::{Value, json};

use crate::run::{Outcome, run};

/// Each member's rack has only the partitions that range gives the other.
fn assign(protocol: &str, strategy: &str, options: &str) -> Outcome {
    let group = json!({
        "protocol": protocol,
        "strategy": strategy,
        "topics": {"t": {"partitions": 4, "racks": [["b"], ["b"], ["a"], ["a"]]}},
        "members": {"C0": {"rack": "a", "owned": {"t": [0, 1, 2]}}, "C1": {"rack": "b", "owned": {"t": [3]}}}
    });
    run(format!("assign - {options}").trim(), group.to_string())
}

fn figures(outcome: &Outcome) -> Value {
    let round = outcome.json();
    json!([round["strategy"], round["moved"], round["revoked"]])
}

#[test]
fn the_brokers_range_is_neither_eager_nor_aware_of_racks() {
    for options in ["", " --strategy range"] {
        let outcome = assign("consumer", "range", &format!("--format json{options}"));
        assert_eq!(figures(outcome.says("stands in")), json!(["range", 1, 1]));
        assert_eq!(
            outcome.json()["assignment"],
            json!({"C0": {"t": [0, 1]}, "C1": {"t": [2, 3]}})
        );
        assert!(
            !assign("consumer", "range", options)
                .stdout
                .contains("eager")
        );
    }
    assert_eq!(
        figures(&assign("classic", "range", "--format json")),
        json!(["range", 3, 4])
    );
}

#[test]
fn the_jars_sticky_reads_racks_and_is_not_eager() {
    assert_eq!(
        figures(&assign("consumer", "sticky", "--format json")),
        json!(["sticky", 3, 3])
    );
}

#[test]
fn uniform_has_a_stand_in_that_claims_no_more_than_it_knows() {
    let class = "org.apache.kafka.coordinator.group.assignor.UniformAssignor";
    let named =
        ["uniform", "kip848-uniform", class].map(|name| format!("--strategy {name} --format json"));
    let outcomes = named.map(|options| assign("classic", "range", &options));
    for outcome in outcomes
        .iter()
        .chain([&assign("consumer", "uniform", "--format json")])
    {
        outcome.says("sticky with racks hidden stands in");
        assert_eq!(figures(outcome), json!(["kip848-uniform", 1, 1]));
        assert_eq!(outcome.json()["clumping"], Value::Null);
    }
}

#[test]
fn a_clients_strategy_on_a_kip_848_group_is_marked_as_such() {
    assign("consumer", "uniform", "--strategy roundrobin").says("a classic group's leader");
}

#[test]
fn the_jars_classes_are_known() {
    for (class, expected) in [
        (
            "assignor.kafka.consumer.CooperativeWeighted",
            "cooperative-weighted",
        ),
        (
            "assignor.kafka.consumer.CooperativeSticky",
            "cooperative-sticky",
        ),
        ("assignor.kafka.broker.StickyAsUniform", "kip848-sticky"),
        ("assignor.kafka.broker.Weighted", "kip848-weighted"),
    ] {
        let outcome = assign(
            "classic",
            "range",
            &format!("--strategy {class} --format json"),
        );
        assert_eq!(outcome.json()["strategy"], expected);
    }
}

#[test]
fn cross_rack_is_null_where_racks_are_unknown() {
    let unknown = run(
        "assign --topic a=4 --members 2 --strategy range --format json",
        "",
    );
    assert_eq!(unknown.json()["cross_rack"], Value::Null);
    assert_eq!(
        assign("classic", "range", "--format json").json()["cross_rack"],
        0
    );
    assert_eq!(
        assign("consumer", "range", "--format json").json()["cross_rack"],
        4
    );
}

#[test]
fn a_cooperative_strategy_gives_its_first_round_and_the_settled_result() {
    let report = assign("classic", "cooperative-sticky", "--format json").json();
    assert_eq!(report["assignment"], json!({"C0": {"t": [2]}, "C1": {}}));
    assert_eq!(report["withheld"], json!({"t": [0, 1, 3]}));
    let settled = &report["settled"];
    assert_eq!(
        settled["assignment"],
        json!({"C0": {"t": [2, 3]}, "C1": {"t": [0, 1]}})
    );
    assert_eq!(json!([report["moved"], settled["moved"]]), json!([0, 3]));
}
