//! `--apart`, and the weights that `show` and `assign` print.

use serde_json::{Value, json};

use crate::run::{Outcome, run, run_on};

const CAPTURES: &str = "tests/command/captures/lag-t0.txt tests/command/captures/lag-t1.txt";

/// Writes topic `t`, with a committed and an end offset for each partition.
fn table(offsets: &[(u64, u64)]) -> String {
    let rows = (0..).zip(offsets).map(|(partition, (committed, end))| {
        format!("g t {partition} {committed} {end} {}\n", end - committed)
    });
    "GROUP TOPIC PARTITION CURRENT-OFFSET LOG-END-OFFSET LAG\n".to_owned()
        + &String::from_iter(rows)
}

fn apart(options: &str, first: &str, second: &str) -> Outcome {
    run_on(
        format!("show --apart 10s --format json {options}").trim(),
        &[first, second],
    )
}

fn topic(outcome: &Outcome) -> (Value, Value) {
    let topic = &outcome.json()["topics"]["t"];
    (topic["rates"].clone(), topic["lag_growth"].clone())
}

#[test]
fn two_describes_give_the_rates_that_were_produced() {
    let state = "tests/command/captures/lag-state.txt";
    let arguments = format!("show {CAPTURES} {state} --apart 62s --group lagrange --format json");
    let group = run(&arguments, "").json();
    let orders = &group["topics"]["orders"];
    assert_eq!(
        orders["rates"],
        json!([[60.0; 2].as_slice(), &[5.0; 10]].concat())
    );
    assert_eq!(orders["lag"]["0"], 1720);
    assert_eq!(orders["lag_growth"]["0"], (1720.0 - 200.0) / 62.0);
    assert_eq!(
        (&group["apart_seconds"], &group["strategy"]),
        (&json!(62.0), &json!("range"))
    );
}

#[test]
fn saved_groups_can_be_compared_too() {
    let [first, second] =
        [table(&[(0, 10)]), table(&[(5, 40)])].map(|it| crate::run::show(it).to_string());
    assert_eq!(
        topic(&apart("", &first, &second)),
        (json!([3.0]), json!({"0": 2.5}))
    );
}

#[test]
fn an_offset_that_went_backwards_costs_only_its_partition() {
    let outcome = apart(
        "",
        &table(&[(0, 10), (90, 90), (50, 50)]),
        &table(&[(30, 30), (0, 5), (0, 60)]),
    );
    assert_eq!(
        topic(&outcome),
        (json!([2.0, null, 1.0]), json!({"0": -1.0}))
    );
    outcome
        .says("end offset of t[1] went backwards")
        .says("committed offset of t[2] went backwards");
}

#[test]
fn a_partition_in_one_file_has_no_rate() {
    let grown = apart("", &table(&[(0, 10)]), &table(&[(20, 20), (0, 7)]));
    assert_eq!(
        topic(grown.says("no rate is known for t[1]")).0,
        json!([1.0, null])
    );
    let cut = apart("", &table(&[(0, 10), (0, 7)]), &table(&[(20, 20)]));
    assert_eq!(topic(cut.says("no end offset for t[1]")).0, json!([1.0]));
}

#[test]
fn a_group_in_one_file_is_pointed_out() {
    let named = |name: &str, end| table(&[(0, end)]).replace("g t", &format!("{name} t"));
    let outcome = apart(
        "--all-groups",
        &(named("a", 1) + &named("b", 1)),
        &(named("b", 11) + &named("c", 1)),
    );
    outcome.says("a, c: only one look shows the group");
    assert_eq!(
        outcome.json()["groups"][1]["topics"]["t"]["rates"],
        json!([1.0])
    );
    apart("--all-groups", &named("a", 1), &named("b", 2)).is_refused_with(&["the same partitions"]);
}

#[test]
fn files_that_give_no_rates_are_refused() {
    let (earlier, later) = (table(&[(0, 10), (0, 0)]), table(&[(0, 20), (0, 0)]));
    apart("", &later, &earlier).is_refused_with(&["earlier file first"]);
    apart("", r#"{"topics": {"t": 2}}"#, &later).is_refused_with(&["end offsets"]);
    apart("", &earlier, &earlier).says("every rate is 0");
    run("show samples/billing.txt --apart 1s", "").is_refused_with(&["at two times"]);
    for options in ["a b --apart 0s", "a b --apart 62"] {
        assert_eq!(
            run(&format!("show {options}"), "").code,
            Some(2),
            "{options}"
        );
    }
}

const WEIGHTED: &str = r#"{
    "topics": {"t": {"partitions": 3, "weights": [60, 5, 25], "rates": [6.5, 0.5, 2.5]}},
    "members": {"C0": {"owned": {"t": [0, 2]}, "capacity": 2}, "C1": {"owned": {"t": [1]}}}
}"#;

fn rows(outcome: Outcome) -> Vec<String> {
    let squeezed = |line: &str| Vec::from_iter(line.split_whitespace()).join(" ");
    let lines = outcome
        .stdout
        .lines()
        .skip_while(|line| !line.starts_with("MEMBER"));
    lines.take(3).map(squeezed).collect()
}

#[test]
fn each_members_weight_and_utilization_are_printed() {
    let shown = [
        "MEMBER LOAD WEIGHT CAPACITY UTILIZATION OWNS",
        "C0 2 85 2 42.5 t[0,2]",
        "C1 1 5 1 5 t[1]",
    ];
    assert_eq!(rows(run("show -", WEIGHTED)), shown);
    let assigned = [
        "C0 2 65 2 32.5 t[0,1] t[1] t[2]",
        "C1 1 25 1 25 t[2] t[2] t[1]",
    ];
    assert_eq!(
        rows(run("assign - --strategy range", WEIGHTED))[1..],
        assigned
    );
    let round = run("assign - --strategy range --format json", WEIGHTED).json();
    assert_eq!(round["weights"], json!({"C0": 65.0, "C1": 25.0}));
    assert_eq!(round["utilizations"], json!({"C0": 32.5, "C1": 25.0}));
    assert_eq!(
        (&round["peak"], &round["least_utilization"]),
        (&json!(32.5), &json!(25.0))
    );
}

#[test]
fn weights_rates_and_capacities_survive_the_options() {
    let group = run(
        "show - --topic t=4 --topic u=1 --members 3 --format json",
        WEIGHTED,
    )
    .json();
    let grown =
        json!({"partitions": 4, "weights": [60, 5, 25, null], "rates": [6.5, 0.5, 2.5, null]});
    assert_eq!(group["topics"]["t"], grown);
    assert_eq!(group["members"]["C0"]["topics"], json!(["t", "u"]));
    assert_eq!(group["members"]["C0"]["capacity"], 2);
}
