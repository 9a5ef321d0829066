//! One group at one time, whatever its source.

use std::collections::BTreeMap;

use anyhow::Result;
use assignor::GroupState;

use super::note::Note;

#[derive(Debug, Default)]
pub struct Snapshot {
    pub state: GroupState,
    /// This is `None` if the source may hide idle members. It can exceed the members in `state`.
    pub member_count: Option<usize>,
    /// The source cannot tell static members from dynamic ones.
    pub hides_static: bool,
    /// The source does not say who owns what, or whether anybody does.
    pub hides_owners: bool,
    pub notes: Vec<Note>,
}

/// Each group has its name, if the source gives one, and its snapshot or the reason for none.
pub type Snapshots = BTreeMap<Option<String>, Result<Snapshot>>;

impl Snapshot {
    /// Makes the snapshot of a source that shows everything.
    pub fn whole(state: GroupState) -> Self {
        let member_count = Some(state.members().len());
        Self {
            state,
            member_count,
            ..Self::default()
        }
    }
}

/// Gives our name for a broker's group state. Its four states of a rebalance become one.
pub fn plain_status(state: &str) -> String {
    let state = state.to_lowercase();
    match state.ends_with("rebalance") || state == "assigning" || state == "reconciling" {
        true => "rebalancing".into(),
        false => state,
    }
}
