//! The group leader's part in a round: build the group, run the assignor, check its result.

use crate::churn::Error;
use crate::churn::engine::Engine;
use crate::churn::scenario::{ConsumerId, Slot};
use crate::model::Lists;
use crate::strategy::round;
use crate::{Assignment, Group, LastAssignment};

/// Returns each member's new share. `members` come in the order of their ids, as a group numbers
/// them. Each has its last share, if it knows of one, which it got in `generation`. The input's
/// ownership is generation 0.
pub fn assign(
    engine: &mut Engine,
    generation: i32,
    members: &[(ConsumerId, Option<&[Slot]>)],
) -> Result<Lists, Error> {
    let (initial, roster) = (engine.initial, engine.roster);
    let joined = members
        .iter()
        .map(|&(consumer, _)| &roster[consumer].member);
    let mut group = Group::new(&engine.topics, joined)?;

    let mut slots = Lists::with_capacity(members.len(), initial.layout.slot_count() as usize);
    for (_, share) in members {
        slots.push(share.unwrap_or_default().iter().copied());
    }
    let mut held = Assignment::from_slots(&group, slots);
    held.layout = initial.layout.clone();
    // Of the built-in strategies, only the weighted ones read what members say of the last round.
    let reads_last = !engine.row.is_built_in || engine.row.is_weighted();
    let last = members.iter().map(|&(consumer, share)| {
        let share = share.filter(|share| reads_last && (generation > 0 || !share.is_empty()))?;
        let last = LastAssignment::new(initial.layout.partitions(share), generation);
        let id = roster[consumer].member.id();
        let sent = (engine.result.as_ref()).and_then(|(_, it)| it.member(id)?.user_data());
        Some(sent.into_iter().fold(last, LastAssignment::with_user_data))
    });
    let assignor = &*engine.row.assignor;
    let result = round::play(assignor, &mut group, &held.allowing_overlap(), last);
    let result = result.map_err(|failure| Error::Assignor {
        strategy: assignor.label().to_owned(),
        cause: failure.into(),
    })?;
    let shares = result.slots_in(&initial.layout).into_owned();
    engine.result = Some((group, result));
    Ok(shares)
}
