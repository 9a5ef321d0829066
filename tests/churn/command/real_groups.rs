//! `assignor compare` on the output of Kafka's tools, in `tests/command`.
//!
//! The `lag-` files are from Kafka 4.4.0, 62 s apart. Each consumer handled 80 records a second.
//! `orders` got 60 a second on each of partitions 0 and 1, and 5 on the other ten. `hot` got 120 on
//! partition 3, and 4 on the other five.

use super::*;

/// The advice of that kind, or nothing.
fn said(json: &Value, kind: &str) -> String {
    let pieces = json["advice"].as_array().unwrap().iter();
    let pieces = pieces.filter(|advice| advice["kind"] == kind);
    pieces.map(|it| it["text"].as_str().unwrap()).collect()
}

#[test]
fn even_traffic_is_stated_and_doubted() {
    let args = "captures/lag-t1.txt --group lagrange -e scale:4 --rate 170/s --capacity 80/s";
    assert!(printed(args, "").contains("assumed even"));
    let doubt = said(&json_of(args, ""), "uneven_traffic");
    assert!(
        doubt.contains("orders-0 and orders-1") && doubt.contains("12 times"),
        "{doubt}"
    );
}

#[test]
fn only_a_round_that_was_not_given_is_called_a_guess() {
    let args = "--topic orders=7 --members 3 -e leave:C0";
    assert_eq!(json_of(args, "")["qualified_by"], json!(["guessed_round"]));
    assert!(!printed(&format!("{args} --round 1s"), "").contains("guess"));
}

#[test]
fn members_are_not_called_dynamic_if_the_view_cannot_tell() {
    let output = run(["pastes/static-unmarked.txt"], "");
    assert!(String::from_utf8_lossy(&output.stderr).contains("--static"));
    assert!(!succeeded(output).contains("dynamic"));
    assert!(printed("--topic orders=7 --members 3", "").contains("(dynamic)"));
}

#[test]
fn a_streams_application_gets_no_recommendation() {
    let json = json_of("pastes/streams.txt", "");
    assert_eq!(json["recommended"], Value::Null);
    assert!(said(&json, "own_assignor").contains("Kafka Streams"));
    assert!(!json.to_string().contains("partition.assignment.strategy"));
}

#[test]
fn range_is_said_to_leave_members_idle() {
    let json = json_of("pastes/idle.json -e rolling-restart", "");
    let balance = said(&json, "balance");
    assert!(balance.contains("range") && balance.contains("2 idle") && balance.contains("none"));
    assert_eq!(json["recommended"], "cooperative-sticky");
}
