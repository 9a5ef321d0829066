//! Applies the options to a snapshot, and checks the group that results.

use anyhow::Result;
use assignor::{Assignment, Group, GroupState, Topic};

use super::{amend, ids, note::Note, oddities, snapshot::Snapshot};
use crate::output::{count, some_of};

/// A group as it was read and checked.
pub struct Input {
    pub state: GroupState,
    pub group: Group,
    /// This says who owns what.
    pub previous: Assignment,
    /// Whether the input tells static members from dynamic ones. Kafka's offsets view does not.
    pub shows_static: bool,
    /// Whether the input says who owns what. If not, the group may have members that it hides.
    pub shows_owners: bool,
}

impl Input {
    /// Whether some member has no instance id here, but a member id like a static member's.
    pub fn looks_static(&self) -> bool {
        self.state.members().any(ids::looks_static)
    }
}

/// `topics` and `members` are the values of `--topic` and `--members`.
pub fn complete(
    mut snapshot: Snapshot,
    topics: &[Topic],
    members: Option<usize>,
    notes: &mut Vec<Note>,
) -> Result<Input> {
    notes.append(&mut snapshot.notes);
    let (mut state, stated) = (snapshot.state, snapshot.member_count);
    let listed = state.members().len();
    if stated.or(members).is_none() && listed > 0 {
        let text =
            "the offsets view hides idle members; if there are any, --members N gives the total";
        notes.push(Note::Info(text.into()));
    }
    amend::set_topics(&mut state, topics)?;
    if let Some(wanted) = members.or(stated.filter(|stated| *stated > listed)) {
        let added = amend::add_idle_members(&mut state, wanted)?;
        if !added.is_empty() {
            let (ids, added) = (some_of(&added), count(added.len(), "idle member"));
            let all = count(wanted, "member");
            notes.push(Note::Info(format!(
                "the group has {all}: added {added}, named {ids}"
            )));
        }
    }
    if state.members().len() == 0 {
        let lack = if snapshot.hides_owners {
            "input shows"
        } else {
            "group has"
        };
        notes.push(Note::Warning(format!(
            "the {lack} no members; --members N gives it some"
        )));
    }
    let group = state.group()?;
    let ids = state.members().map(|member| member.id());
    let claims = ids.filter_map(|id| Some((id, state.claim(id)?)));
    let previous = Assignment::from_claims(&group, claims)?;
    oddities::report(&state, &previous, notes);
    Ok(Input {
        state,
        group,
        previous,
        shows_static: !snapshot.hides_static,
        shows_owners: !snapshot.hides_owners,
    })
}
