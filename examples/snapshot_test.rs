//! Snapshot tests of your own group. `assignor show --format json` makes the file from a live one.
//!
//! Run them with `cargo test --example snapshot_test`.

fn main() {
    println!("This example is a set of tests: cargo test --example snapshot_test");
}

#[cfg(test)]
mod tests {
    use assignor::{CooperativeSticky, GroupState, Member, Sticky};

    /// With identical subscriptions and no racks, no release changes the sticky pair's result.
    /// For other groups, snapshot the figures that docs/strategies.md lists.
    const GROUP: &str = include_str!("../samples/no-racks.json");

    type Outcome = Result<(), Box<dyn std::error::Error>>;

    #[test]
    fn a_member_leaves() -> Outcome {
        let mut state: GroupState = serde_json::from_str(GROUP)?;
        state.remove_member("C0")?;
        insta::assert_snapshot!(state.rebalance(&Sticky::new())?, @r"
        C1: orders[0,1,4,6] refunds[0]
        C2: orders[2,3,5] refunds[1]
        ");
        Ok(())
    }

    #[test]
    fn a_member_joins() -> Outcome {
        let mut state: GroupState = serde_json::from_str(GROUP)?;
        state.add_member(Member::new("C3", ["orders", "refunds"]))?;
        let join = state.rebalance(&CooperativeSticky::new())?;
        assert_eq!((join.moved(), join.rounds()), (2, 2));
        insta::assert_snapshot!(join, @r"
        C0: orders[0,3,6]
        C1: orders[1] refunds[0]
        C2: orders[2] refunds[1]
        C3: orders[4,5]
        ");
        Ok(())
    }
}
