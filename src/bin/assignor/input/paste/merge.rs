//! Merges the views of one group, and finds where the group changed between them.

use std::collections::BTreeSet;

use anyhow::{Result, bail};

use super::facts::Facts;
use super::order::{View, put_in_order};
use super::statement::{Fact, Place, Statement};
use crate::input::note::Note;

/// Merges one group's statements, oldest view first.
///
/// Where a view contradicts the ones before it, its members and owners replace theirs. But if a
/// partition passed from one member to another in a group that no view shows rebalancing, the
/// views were not meant to go together, and that is an error.
pub fn merge<'a>(statements: &'a [Statement<'a>], notes: &mut Vec<Note>) -> Result<Facts<'a>> {
    let mut views: Vec<View> = statements.chunk_by(|a, b| a.view == b.view).collect();
    notes.extend(put_in_order(&mut views));
    let was_rebalancing = statements
        .iter()
        .any(|it| status(it) == Some("rebalancing"));
    let (mut facts, mut last_change) = (Facts::default(), None);
    for view in views {
        let changes = view.iter().filter_map(|it| change(&facts, it));
        if let Some(change) = changes.min_by_key(|change| !change.is_a_move) {
            if change.is_a_move && !was_rebalancing {
                bail!(
                    "{}; the group changed between the two views, so keep only one of them, \
                     or give two files and --apart",
                    change.text
                );
            }
            facts.forget_ownership(&members_in(view));
            last_change = Some(change.text);
        }
        view.iter().for_each(|statement| facts.add(statement));
    }
    notes.extend(last_change.map(|text| {
        Note::Warning(format!(
            "{text}; the group changed between the two views, so members and owners come from \
             the later one"
        ))
    }));
    Ok(facts)
}

struct Change {
    text: String,
    /// Both views give the partition an owner.
    is_a_move: bool,
}

/// Finds how a statement contradicts what earlier views said of who owns what.
fn change(facts: &Facts, statement: &Statement) -> Option<Change> {
    let here = statement.place;
    match &statement.fact {
        Fact::Partition(row) if row.shows_owner => {
            let owner = row.owner.as_ref().map(|owner| &*owner.id);
            change_of_owner(facts, here, (&row.topic, row.partition), owner)
        }
        Fact::Member(row) => {
            let (id, owned) = (&*row.identity.id, row.owned.as_ref()?);
            let gained = (owned.iter()).filter_map(|it| change_of_owner(facts, here, it, Some(id)));
            gained.min_by_key(|change| !change.is_a_move).or_else(|| {
                let mut held = facts.members.get(id)?.holding.owned.iter();
                let lost = held.find(|(topic, number)| !owned.contains(topic, *number))?;
                let (_, there) = facts.topics[lost.0][&lost.1].owner?;
                let text = format!(
                    "{here}: {id:?} lacks partition {} of {:?}, which it has at {there}",
                    lost.1, lost.0
                );
                let is_a_move = false;
                Some(Change { text, is_a_move })
            })
        }
        Fact::Summary(_) if status(statement) == Some("empty") => {
            let mut members = facts.members.values();
            let owned = members.find_map(|member| member.holding.owned.first())?;
            change_of_owner(facts, here, *owned, None)
        }
        _ => None,
    }
}

fn change_of_owner(
    facts: &Facts,
    here: Place,
    (topic, number): (&str, i32),
    owner: Option<&str>,
) -> Option<Change> {
    let holding = owner.and_then(|id| Some(&facts.members.get(id)?.holding));
    if holding.is_some_and(|holding| holding.owned.contains(&(topic, number))) {
        return None;
    }
    let shown = (facts.topics.get(topic)).and_then(|partitions| partitions.get(&number)?.owner);
    let emptied_at = facts.status.filter(|(status, _)| *status == "empty");
    let denied_at = (holding.and_then(|it| it.listed_at)).or(emptied_at.map(|(_, place)| place));
    let (earlier, there) = shown.or(denied_at.map(|place| (None, place)))?;
    let name = |id: Option<&str>| id.map_or("nobody".into(), |id| format!("{id:?}"));
    (owner != earlier).then(|| Change {
        text: format!(
            "{here}: partition {number} of {topic:?} belongs to {} here, but to {} at {there}",
            name(owner),
            name(earlier)
        ),
        is_a_move: owner.is_some() && earlier.is_some(),
    })
}

fn status<'a>(statement: &'a Statement) -> Option<&'a str> {
    match &statement.fact {
        Fact::Summary(summary) => summary.status.as_deref(),
        _ => None,
    }
}

fn members_in(view: View<'_>) -> BTreeSet<&str> {
    let identities = view.iter().filter_map(|statement| match &statement.fact {
        Fact::Partition(row) => row.owner.as_ref(),
        Fact::Member(row) => Some(&row.identity),
        Fact::Summary(_) => None,
    });
    identities.map(|identity| &*identity.id).collect()
}
