//! One group at one time, whatever its source.

use assignor::GroupState;

use super::note::Note;

#[derive(Debug, Default)]
pub struct Snapshot {
    pub state: GroupState,
    /// This is `None` if the source may hide idle members. It can exceed the members in `state`.
    pub member_count: Option<usize>,
    pub notes: Vec<Note>,
}
