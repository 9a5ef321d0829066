//! One call gives the settled result, and a first round says what it withholds.

use assignor::{
    Assignor, CooperativeSticky, Diff, GroupState, Member, Quality, Sticky, Topic, strategies,
};

use crate::{identical, parse};

const THREE: &str = r#"{"C0": {"a": [0, 3, 6]}, "C1": {"a": [1, 4]}, "C2": {"a": [2, 5]}}"#;

#[test]
fn after_a_join_every_strategy_gives_every_partition_an_owner() {
    let group = identical(&[("a", 7)], &["C0", "C1", "C2", "C3"]);
    for strategy in strategies() {
        let join = strategy.rebalance(&group, &parse(THREE)).unwrap();
        let quality = Quality::of(&group, join.assignment());
        assert_eq!(quality.sum_of_squared_loads(), 13, "{strategy:?}");
        assert!(join.moved() > 0 && join.rounds() <= 2, "{strategy:?}");
        assert!(join.assignment().withheld().is_empty());
    }
}

#[test]
fn a_first_round_says_what_it_withholds() {
    let (group, before) = (
        identical(&[("a", 7)], &["C0", "C1", "C2", "C3"]),
        parse(THREE),
    );
    let first = CooperativeSticky::new().assign(&group, &before).unwrap();
    assert_eq!(first.withheld().to_string(), "a[6]");
    let diff = Diff::new(&before, &first).to_string();
    assert_eq!(
        diff,
        "moved 0\nC0: loses a[6]\nwithheld for the next round: a[6]"
    );

    let join = CooperativeSticky::new().rebalance(&group, &before).unwrap();
    assert_eq!(join.first_round(), &first);
    assert_eq!(join.assignment().owner("a", 6), Some("C3"));
    assert_eq!((join.moved(), join.revoked(), join.rounds()), (1, 1, 2));
    let eager = Sticky::new().rebalance(&group, &before).unwrap();
    assert_eq!((eager.moved(), eager.revoked(), eager.rounds()), (1, 7, 1));
}

#[test]
fn a_state_remembers_each_rebalance_and_counts_a_leavers_partitions() {
    let members = ["C0", "C1", "C2"].map(|id| Member::new(id, ["a"]));
    let mut state = GroupState::new([Topic::new("a", 7)], members).unwrap();
    let strategy = CooperativeSticky::new();
    assert_eq!(
        state.rebalance(&strategy).unwrap().assignment(),
        &parse(THREE)
    );

    state.remove_member("C0").unwrap();
    let leave = state.rebalance(&strategy).unwrap();
    assert_eq!(leave.to_string(), "C1: a[0,1,4,6]\nC2: a[2,3,5]");
    assert_eq!((leave.moved(), leave.revoked()), (3, 0));
    assert_eq!(
        state.rebalance(&strategy).unwrap().diff().to_string(),
        "moved 0"
    );
}
