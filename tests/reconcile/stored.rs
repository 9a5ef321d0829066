//! The coordinator's stored state.

use assignor::reconcile::{Coordinator, CoordinatorState, GroupStatus, Heartbeat, Timeout};
use assignor::{Range, Topic};
use serde_json::{Value, json};

use crate::support::*;

/// Written by the first release that stored anything. Every later one must open it, so never edit it.
const VERSION_1: &str = include_str!("state-v1.json");

fn racked() -> assignor::reconcile::Topics {
    let topic = Topic::new("orders", 6).with_racks([["x", "y"]; 6]);
    assignor::reconcile::Topics::new([(ORDERS, topic)]).unwrap()
}

/// In the fixture the static A has stopped with 0-2, B is giving up 4 and 5 and keeps 3, and C, which
/// subscribes by a regex, waits for 4 and 5. The target is 0 and 1 for A, and 2 and 3 for B.
fn open_version_1() -> Coordinator<Range> {
    let state = serde_json::from_str(VERSION_1).unwrap();
    Coordinator::restore(config(Range::new()), racked(), state, seconds(0))
}

#[test]
fn a_group_stored_in_version_1_carries_on() {
    let mut coordinator = open_version_1();
    assert_eq!(coordinator.member("A").unwrap().rack(), Some("x"));
    assert_eq!(coordinator.member("B").unwrap().revoking(), orders(4..6));
    let regexes: Vec<_> = coordinator.regexes().collect();
    assert_eq!(regexes, [("ord.*", Some(&["orders".to_owned()][..]))]);
    assert!(coordinator.check_commit("B", 3, ORDERS, 4).is_ok());
    for (request, assignment) in [
        (Heartbeat::new("C", 4), None),
        (owning("B", 3, [3]), None),
        (Heartbeat::new("C", 4), Some(orders(4..6))),
        (as_instance("a", join("A2")), Some(orders(0..2))),
        (Heartbeat::new("B", 4), Some(orders(2..4))),
    ] {
        let response = coordinator.heartbeat(seconds(1), &request).unwrap();
        assert_eq!(response.member_epoch, 4);
        assert_eq!(response.assignment, assignment, "{request:?}");
    }
    assert_eq!(coordinator.status(), GroupStatus::Stable);
}

#[test]
fn a_restored_group_starts_its_timers_afresh_on_the_new_clock() {
    let mut coordinator = open_version_1();
    assert_eq!(coordinator.poll_timeout(), Some(seconds(10)));
    let expired = coordinator.handle_timeout(seconds(10));
    assert_eq!(expired[0].timeout, Timeout::Rebalance);
    // The stored target was computed at 1000 s on the old clock, which must not hold up the next.
    let request = Heartbeat::new("C", 4);
    coordinator.heartbeat(seconds(10), &request).unwrap();
    assert_eq!(coordinator.target_epoch(), 5);
}

#[test]
fn a_state_that_cannot_be_right_is_refused() {
    let orders = ORDERS.to_string();
    for (place, value, message) in [
        ("/version", json!(2), "format version 2"),
        ("/target_epoch", json!(5), "target epoch 5 is not between"),
        ("/members/1/id", json!("A"), r#""A" is given twice"#),
        ("/members/1/instance_id", json!("a"), "another member's"),
        ("/members/1/subscription", json!(9), "not in the list"),
        ("/members/1/epoch", json!(7), "has not had"),
        ("/members/1/progress", json!("stable"), "not marked"),
        (
            "/members/2/assigned",
            json!({&orders: [[4, 4]]}),
            "held twice",
        ),
        ("/members/2/target", json!({&orders: [0]}), "target twice"),
        ("/members/2/target", json!({"1": [0]}), "32 hexadecimal"),
    ] {
        let mut state: Value = serde_json::from_str(VERSION_1).unwrap();
        *state.pointer_mut(place).unwrap() = value;
        let error = serde_json::from_value::<CoordinatorState>(state).unwrap_err();
        assert!(error.to_string().contains(message), "{place}: {error}");
    }
}
