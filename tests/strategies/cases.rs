//! Faults that other clients have shipped. `cases/expected.json` has Java's own `range` and
//! `roundrobin` results for each group, and the sticky optimum from a separate solver.

use std::collections::BTreeMap;

use assignor::{
    Assignment, CooperativeSticky, Diff, Group, GroupState, Quality, Range, RebalanceProtocol,
    RoundRobin, Sticky,
};
use serde::Deserialize;

use crate::{parse, round};

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
struct Expected {
    range: Assignment,
    roundrobin_java: Assignment,
    sticky: Optimum,
}

#[derive(Debug, PartialEq, Deserialize)]
struct Optimum {
    sum_of_squared_loads: u64,
    local: usize,
    taken_from_owner: usize,
}

const FOLDER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/strategies/cases");

fn read<T: serde::de::DeserializeOwned>(file: &str) -> T {
    serde_json::from_str(&std::fs::read_to_string(format!("{FOLDER}/{file}")).unwrap()).unwrap()
}

fn load(file: &str) -> (Group, Assignment) {
    let state: GroupState = read(file);
    (state.group().unwrap(), state.previous().unwrap())
}

/// Both rounds of a cooperative rebalance.
fn cooperative(file: &str) -> [Assignment; 2] {
    let (group, previous) = load(file);
    let first = round(&CooperativeSticky::new(), &group, &previous);
    let second = round(&CooperativeSticky::new(), &group, &first);
    [first, second]
}

#[test]
fn every_case_gives_its_expected_result() {
    let expected: BTreeMap<String, Expected> = read("expected.json");
    assert_eq!(
        expected.len() + 1,
        std::fs::read_dir(FOLDER).unwrap().count()
    );
    for (file, expected) in expected {
        let (group, previous) = load(&file);
        assert_eq!(
            round(&Range::new(), &group, &previous),
            expected.range,
            "{file}"
        );
        assert_eq!(
            round(&RoundRobin::java(), &group, &previous),
            expected.roundrobin_java,
            "{file}"
        );
        round(&RoundRobin::new(), &group, &previous);
        let [_, second_round] = cooperative(&file);
        for result in [round(&Sticky::new(), &group, &previous), second_round] {
            let owners = result.members().flat_map(|share| {
                let taken = |&(topic, partition): &_| {
                    previous
                        .owner(topic, partition)
                        .is_some_and(|id| id != share.id())
                };
                share.iter().filter(taken).collect::<Vec<_>>()
            });
            let quality = Quality::of(&group, &result);
            let found = Optimum {
                sum_of_squared_loads: quality.sum_of_squared_loads(),
                local: quality.local(),
                taken_from_owner: owners.count(),
            };
            assert_eq!(found, expected.sticky, "{file}");
        }
    }
}

#[test]
fn sticky_results_that_leave_no_choice() {
    for (file, expected) in [
        ("stale-claim-loses.json", "C0: orders[1,3]\nC1: orders[0,2]"),
        (
            "sticky-keeps-owned.json",
            "C0: orders[4,5]\nC1: orders[0,3]\nC2: orders[1,2]",
        ),
    ] {
        let (group, previous) = load(file);
        assert_eq!(
            round(&Sticky::new(), &group, &previous).to_string(),
            expected
        );
    }
}

#[test]
fn an_uncontested_old_claim_is_not_revoked() {
    let [first, second] = cooperative("older-generation-uncontested.json");
    let (_, previous) = load("older-generation-uncontested.json");
    assert_eq!(
        Diff::new(&previous, &first).revoked(RebalanceProtocol::Cooperative),
        0
    );
    assert_eq!(first, second);
}

#[test]
fn a_tied_partition_goes_to_nobody_in_round_one() {
    let [first, second] = cooperative("same-generation-double-claim.json");
    assert!(
        first
            .members()
            .all(|share| !share.to_partitions().contains("orders", 1))
    );
    assert!(second.owner("orders", 1).is_some());
}

#[test]
fn a_move_for_locality_is_revoked_first() {
    let [first, second] = cooperative("rack-move-needs-revoke.json");
    assert_eq!(
        first,
        parse(r#"{"C0": {"orders": [0]}, "C1": {"orders": [3]}}"#)
    );
    assert_eq!(
        second,
        parse(r#"{"C0": {"orders": [0, 2]}, "C1": {"orders": [1, 3]}}"#)
    );
}

#[test]
fn a_chain_of_moves_takes_two_rounds() {
    let [_, second] = cooperative("sticky-chain-two-rounds.json");
    assert!(second.members().map(|share| share.len()).eq([2, 2, 2]));
}

#[test]
fn a_joiner_gets_some_of_each_topic() {
    let [_, second] = cooperative("sticky-topic-spread.json");
    for share in second.members() {
        assert!(
            share
                .topics()
                .map(|(_, partitions)| partitions.len())
                .eq([2, 2]),
            "{second}"
        );
    }
}
