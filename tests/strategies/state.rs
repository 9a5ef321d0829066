//! Edits of a stored group.

use assignor::{Error, GroupState, Member};

fn load() -> GroupState {
    let json = r#"{"topics": {"a": 2, "b": 1}, "members": {
        "C0": {"owned": {"a": [0]}, "generation": 4, "target": {"a": [1]}, "instance_id": "pod-0"},
        "C1": {"instance_id": "pod-1"}
    }}"#;
    serde_json::from_str(json).unwrap()
}

fn pod(id: &str, instance_id: &str) -> Member {
    Member::new(id, ["a"]).with_instance_id(instance_id)
}

#[test]
fn a_refused_edit_names_its_cause_and_changes_nothing() {
    let mut state = load();
    assert_eq!(
        state
            .add_member(pod("C2", "pod-0"))
            .unwrap_err()
            .to_string(),
        r#"members "C0" and "C2" have the same instance id, "pod-0""#
    );
    let taken = state.set_member(pod("C1", "pod-0"));
    assert!(matches!(taken, Err(Error::RepeatedInstanceId { .. })));
    let unknown = state.set_member(pod("C2", "pod-0"));
    assert!(matches!(unknown, Err(Error::UnknownMember { .. })));
    for (topic, partition) in [("a", 2), ("a", -1), ("c", 0)] {
        let lag = state.set_lag(topic, partition, 5);
        assert!(matches!(lag, Err(Error::LagOfUnknownPartition { .. })));
    }
    assert_eq!(state, load());
}

#[test]
fn an_instance_id_is_free_once_its_member_has_gone_or_changed_it() {
    let mut state = load();
    state.remove_member("C0").unwrap();
    state.set_member(pod("C1", "pod-0")).unwrap();
    state.add_member(pod("C2", "pod-1")).unwrap();
    let json = serde_json::to_string(&state).unwrap();
    assert_eq!(serde_json::from_str::<GroupState>(&json).unwrap(), state);
}

#[test]
fn a_replaced_member_keeps_its_claim_and_target() {
    let (mut state, before) = (load(), load());
    let member = state.member("C0").unwrap().clone();
    state
        .set_member(member.with_rack("x").with_topics(["a", "a"]))
        .unwrap();
    assert_eq!(state.member("C0"), Some(&pod("C0", "pod-0").with_rack("x")));
    assert_eq!(state.claim("C0"), before.claim("C0"));
    assert_eq!(state.target("C0"), before.target("C0"));
}
