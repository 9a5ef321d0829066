//! `GroupState`, through the library.

use assignor::{Assignment, Assignor, Claim, CooperativeSticky, Error, Group, GroupProtocol};
use assignor::{GroupState, Member, Partitions, Topic};
use serde_json::{Value, json};

fn load(text: &str) -> GroupState {
    serde_json::from_str(text).unwrap()
}

#[test]
fn every_key_is_read_and_written_back() {
    let file = json!({
        "group": "billing", "state": "stable", "strategy": "uniform", "protocol": "consumer",
        "topics": {
            "orders": 7,
            "refunds": {"partitions": 2, "racks": [["a", "b"], []], "lag": {"1": 870}}
        },
        "members": {
            "C0": {
                "topics": ["orders"], "owned": {"orders": [0, 1]}, "generation": 5,
                "target": {}, "instance_id": "pod-0", "rack": "a", "user_data": [0, 255]
            },
            "C1": {"topics": [], "owned": {}}
        }
    });
    let state = load(&file.to_string());
    assert_eq!(state.protocol(), Some(GroupProtocol::Consumer));
    assert_eq!(
        (state.lag("refunds", 0), state.lag("refunds", 1)),
        (None, Some(870))
    );
    assert_eq!(state.claim("C0").unwrap().generation(), 5);
    assert_eq!(state.target("C0"), Some(&Partitions::new()));
    assert_eq!(state.target("C1"), None);
    assert_eq!(serde_json::to_value(&state).unwrap(), file);
}

#[test]
fn a_member_without_a_topics_key_takes_all_topics_wherever_they_are_listed() {
    let state = load(r#"{"members": {"C0": {}}, "topics": {"b": 1, "a": 2}}"#);
    assert!(state.member("C0").unwrap().topics().eq(["a", "b"]));
    assert_eq!(state.claim("C0"), Some(&Claim::default()));
}

#[test]
fn a_file_that_could_be_misread_is_refused() {
    let cases = [
        (r#"{}"#, "missing field `topics`"),
        (r#"[]"#, "expected an object"),
        (r#"{"topics": {}, "member": {}}"#, "unknown field `member`"),
        (
            r#"{"topics": {}, "topics": {}}"#,
            "duplicate field `topics`",
        ),
        (
            r#"{"topics": {}, "protocol": "eager"}"#,
            "unknown variant `eager`",
        ),
        (
            r#"{"topics": {"a": 1, "a": 1}}"#,
            r#"topic "a" is given twice"#,
        ),
        (r#"{"topics": {"a": -1}}"#, r#"topic "a" has a negative"#),
        (r#"{"topics": {"a": 1.5}}"#, "expected a partition count"),
        (r#"{"topics": {"a": "7"}}"#, "expected a partition count"),
        (
            r#"{"topics": {"a": 2147483647}}"#,
            "limit of 10000000 partitions",
        ),
        (r#"{"topics": {"a": 4294967303}}"#, "limit of 10000000"),
        (
            r#"{"topics": {"a": {"partition": 1}}}"#,
            "unknown field `partition`",
        ),
        (
            r#"{"topics": {"a": {"partitions": 2, "racks": [["x"]]}}}"#,
            "but racks for 1",
        ),
        (
            r#"{"topics": {"a": {"partitions": 2, "lag": {"2": 5}}}}"#,
            "does not exist",
        ),
        (
            r#"{"topics": {"a": {"partitions": 2, "lag": {"1": 5, "1": 6}}}}"#,
            "given twice",
        ),
        (
            r#"{"topics": {"a": {"partitions": 2, "lag": {"01": 5}}}}"#,
            "a partition number",
        ),
    ];
    let members = [
        (r#""C0": {}, "C0": {}"#, r#"member "C0" is given twice"#),
        (
            r#""C0": [null, null, null, null, null, null, null]"#,
            "expected an object",
        ),
        (r#""C0": {"owns": {}}"#, "unknown field `owns`"),
        (
            r#""C0": {"rack": "a", "rack": "b"}"#,
            "duplicate field `rack`",
        ),
        (
            r#""C0": {"owned": {"a": [0], "a": [1]}}"#,
            r#"topic "a" is given twice"#,
        ),
        (
            r#""C0": {"instance_id": "x"}, "C1": {"instance_id": "x"}"#,
            "same instance id",
        ),
    ];
    let in_a_file = |members| format!(r#"{{"topics": {{"a": 2}}, "members": {{{members}}}}}"#);
    let cases = cases.map(|(file, cause)| (file.to_owned(), cause));
    let members = members.map(|(members, cause)| (in_a_file(members), cause));
    for (file, cause) in cases.into_iter().chain(members) {
        let error = serde_json::from_str::<GroupState>(&file)
            .unwrap_err()
            .to_string();
        assert!(error.contains(cause), "{file}: {error}");
    }
}

#[test]
fn all_topics_is_counted_against_the_limit_before_it_is_spelt_out() {
    let many = |value: Value| Value::from_iter((0..8000).map(|n| (n.to_string(), value.clone())));
    let file = json!({"topics": many(json!(1)), "members": many(json!({}))});
    let error = serde_json::from_value::<GroupState>(file)
        .unwrap_err()
        .to_string();
    assert!(
        error.contains("limit of 50000000 member-topic pairs"),
        "{error}"
    );
}

#[test]
fn an_edit_that_names_the_wrong_member_changes_nothing() {
    let mut state = load(r#"{"topics": {"a": 1}, "members": {"C0": {"owned": {"a": [0]}}}}"#);
    let before = state.clone();
    let repeated = state.add_member(Member::new("C0", ["b"]));
    assert!(matches!(repeated, Err(Error::RepeatedMember { .. })));
    assert!(matches!(
        state.remove_member("C1"),
        Err(Error::UnknownMember { .. })
    ));
    assert!(state.set_claim("C1", Claim::default()).is_err());
    assert_eq!(state, before);
}

#[test]
fn a_replaced_topic_keeps_the_lag_of_the_partitions_it_still_has() {
    let mut state = load(r#"{"topics": {"a": {"partitions": 2, "lag": {"0": 5, "1": 6}}}}"#);
    state.set_topic(Topic::new("a", 1));
    assert_eq!((state.lag("a", 0), state.lag("a", 1)), (Some(5), None));
}

#[test]
fn adopting_a_first_round_leads_to_the_second() {
    let mut state = load(
        r#"{"topics": {"a": 2},
            "members": {"C0": {"owned": {"a": [0, 1]}, "generation": 4, "target": {}}, "C1": {}}}"#,
    );
    let loads = |result: &Assignment| result.members().map(|it| it.len()).collect::<Vec<_>>();
    let join = state.clone().rebalance(&CooperativeSticky::new()).unwrap();
    let first = join.first_round().clone();
    assert_eq!(loads(&first), [1, 0]);
    state.adopt(&first);
    assert_eq!(state.previous().unwrap(), first);
    assert_eq!(state.claim("C1").unwrap().generation(), 5);
    assert_eq!(state.target("C0"), None);
    assert_eq!(
        loads(
            state
                .rebalance(&CooperativeSticky::new())
                .unwrap()
                .assignment()
        ),
        [1, 1]
    );
}

#[test]
fn a_result_that_breaks_a_rule_is_an_error() {
    struct Idle;
    impl Assignor for Idle {
        fn name(&self) -> &str {
            "idle"
        }
        fn protocol(&self) -> assignor::RebalanceProtocol {
            assignor::RebalanceProtocol::Eager
        }

        fn wants_history(&self) -> bool {
            false
        }

        fn user_data(&self, _last: Option<&assignor::LastAssignment>) -> Option<Vec<u8>> {
            None
        }

        fn assign(&self, group: &Group, _: &Assignment) -> Result<Assignment, Error> {
            Ok(Assignment::builder(group).build())
        }
    }
    let mut state = GroupState::new([Topic::new("a", 1)], [Member::new("C0", ["a"])]).unwrap();
    assert!(matches!(
        state.rebalance(&Idle),
        Err(Error::Unassigned { .. })
    ));
}
