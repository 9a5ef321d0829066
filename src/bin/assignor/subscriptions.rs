//! Visits each list of topics once, however many members share it.

use std::collections::{BTreeSet, HashSet};

use assignor::{GroupState, Member};

/// Tells shared lists apart without reading them. A member's clones share its list, so 500 members
/// on 100,000 topics cost as much as one.
pub fn list_address(member: &Member) -> Option<usize> {
    member.topics().next().map(|name| name.as_ptr().addr())
}

/// Gives one member for each list. Equal lists that are stored apart may each appear.
pub fn one_member_of_each(state: &GroupState) -> impl Iterator<Item = &Member> {
    let mut seen = HashSet::new();
    (state.members()).filter(move |member| seen.insert(list_address(member)))
}

/// Gives every topic that some member subscribes to.
pub fn subscribed_topics(state: &GroupState) -> BTreeSet<&str> {
    one_member_of_each(state).flat_map(Member::topics).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn members_that_take_all_topics_are_visited_once() {
        let file = r#"{"topics": {"a": 1, "b": 1},
            "members": {"C0": {}, "C1": {"topics": ["c"]}, "C2": {}, "C3": {"topics": []}}}"#;
        let state: GroupState = serde_json::from_str(file).unwrap();
        assert!(
            one_member_of_each(&state)
                .map(Member::id)
                .eq(["C0", "C1", "C3"])
        );
        assert_eq!(subscribed_topics(&state), ["a", "b", "c"].into());
    }
}
