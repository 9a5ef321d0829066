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
