//! Reads across racks.

use assignor::diagnosis::RackReads;

use super::*;

/// C0 is in rack a and owns partitions 0 and 1. C1 is in rack b and owns 2 and 3.
fn in_racks(topic: Value) -> Value {
    let mut members = owning(&[&[0, 1], &[2, 3]]);
    (members["C0"]["rack"], members["C1"]["rack"]) = (json!("a"), json!("b"));
    json!({"topics": {"t": topic}, "members": members})
}

/// The shares of the partitions and of the traffic now, and then under sticky.
fn shares(reads: Option<RackReads>) -> [(f64, Option<f64>); 2] {
    [reads.unwrap().now(), reads.unwrap().sticky()]
        .map(|share| (share.partitions(), share.traffic()))
}

#[test]
fn reads_from_leaders_and_from_the_nearest_replica_are_counted_apart() {
    let group = in_racks(json!({
        "partitions": 4,
        "rates": [10, 10, 10, 20],
        "racks": [["b"], ["a", "b"], ["a", "b"], ["a", "b"]],
        "leader_racks": {"0": "b", "1": "a", "2": "b", "3": "a"}
    }));
    let diagnosis = diagnose(group, &Options::new());
    assert_eq!(
        shares(diagnosis.cross_rack_from_leaders()),
        [(0.5, Some(0.6)), (0.0, Some(0.0))]
    );
    let nearest = diagnosis.cross_rack_from_nearest_replica();
    assert_eq!(shares(nearest), [(0.25, Some(0.2)), (0.0, Some(0.0))]);
    assert_eq!(kinds(&diagnosis), ["cross_rack"]);
}

#[test]
fn a_lone_replica_is_the_leader_and_needs_no_broker_setting() {
    let group = in_racks(json!({"partitions": 4, "racks": [["b"], ["b"], ["a"], ["a"]]}));
    let diagnosis = diagnose(group, &Options::new());
    assert_eq!(
        shares(diagnosis.cross_rack_from_leaders()),
        [(1.0, None), (0.0, None)]
    );
    assert_eq!(
        diagnosis.cross_rack_from_leaders(),
        diagnosis.cross_rack_from_nearest_replica()
    );
}

#[test]
fn local_reads_and_unknown_racks_are_no_finding() {
    let local = in_racks(json!({"partitions": 4, "racks": [["a"], ["a"], ["b"], ["b"]]}));
    assert!(kinds(&diagnose(local, &Options::new())).is_empty());
    let unknown = diagnose(in_racks(json!(4)), &Options::new());
    assert_eq!(
        (unknown.cross_rack_from_leaders(), kinds(&unknown)),
        (None, vec![])
    );
}

#[test]
fn a_rack_that_no_broker_has_is_named() {
    let mut group = in_racks(json!({"partitions": 4, "racks": [["a"], ["a"], ["B"], ["B"]]}));
    let diagnosis = diagnose(group.clone(), &Options::new());
    assert_eq!(
        finding(&diagnosis, FindingKind::UnknownRack).members(),
        ["C1"]
    );
    group["broker_racks"] = json!(["a", "b", "B"]);
    assert!(!diagnose(group, &Options::new()).has(FindingKind::UnknownRack));
}
