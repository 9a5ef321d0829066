//! Runs an assignor on a roster, translating between topic ids and the model's slots.

use std::panic::{AssertUnwindSafe, catch_unwind};

use foldhash::HashMap;

use super::roster::Roster;
use crate::model::{
    Assignment, Error, Group, GroupBuilder, Lists, MemberEntry, RebalanceProtocol, verify,
};
use crate::reconcile::ids::TopicId;
use crate::strategy::{Assignor, round};

/// Replaces every member's target, or none if the assignor fails or breaks a rule.
pub(super) fn recompute(assignor: &dyn Assignor, roster: &mut Roster) -> Result<(), Error> {
    let group = group_of(roster)?;
    let topics = roster.subscriptions.existing();
    let indexes = group.ids.iter().map(|id| roster.find(id));
    let indexes: Vec<_> = indexes.flatten().collect();
    let topic_ids = group.topics().map(|topic| topics.id(topic.name()));
    let topic_ids: Vec<TopicId> = topic_ids.flatten().collect();

    let layout = &group.layout;
    let numbers: HashMap<TopicId, u32> = topic_ids.iter().copied().zip(0..).collect();
    let mut slots = Lists::with_capacity(indexes.len(), layout.slot_count() as usize);
    for &index in &indexes {
        for (id, partitions) in roster[index].target.topics() {
            let Some(&topic) = numbers.get(&id) else {
                continue;
            };
            let existing = partitions.filter_map(|partition| layout.slot(topic, partition));
            existing.for_each(|slot| slots.add(slot));
        }
        slots.close_as_set();
    }
    let previous = Assignment::from_slots(&group, slots);

    let outcome = catch_unwind(AssertUnwindSafe(|| assign(assignor, &group, &previous)));
    let result = outcome.unwrap_or_else(|_| Err(Error::custom("the assignor panicked")))?;
    let (before, after) = (previous.slots_in(layout), result.slots_in(layout));
    for ((&index, before), after) in indexes.iter().zip(before.iter()).zip(after.iter()) {
        let target = &mut roster[index].target;
        if before == after && target.len() == after.len() {
            continue;
        }
        let partition = |&slot: &u32| {
            let topic = layout.topic_of(slot);
            let number = slot - layout.slots(topic).start;
            (topic_ids[topic as usize], number as i32)
        };
        *target = after.iter().map(partition).collect();
    }
    Ok(())
}

/// The whole target, with nothing withheld.
fn assign(
    assignor: &dyn Assignor,
    group: &Group,
    previous: &Assignment,
) -> Result<Assignment, Error> {
    let first = round::lead(assignor, group, previous)?;
    if assignor.protocol() == RebalanceProtocol::Eager {
        return Ok(first);
    }
    // A cooperative assignor withholds what changes hands, which here is the coordinator's job.
    let second = round::lead(assignor, group, &first)?;
    verify(group, &first, &second, RebalanceProtocol::Eager)?;
    Ok(second)
}

/// The members and the topics that they subscribe to, as an assignor reads them.
pub(super) fn group_of(roster: &Roster) -> Result<Group, Error> {
    let subscriptions = &roster.subscriptions;
    let topics = subscriptions.existing();
    let subscribed = subscriptions.topics().filter_map(|name| topics.named(name));
    let mut builder = GroupBuilder::new(subscribed)?;
    // Members that subscribe alike share one list of names, which then is looked up once.
    let mut known = HashMap::default();
    for record in roster.records() {
        let interest = &record.interest;
        let key = (interest.topics.as_ptr(), interest.regex.as_deref());
        let subscription = *known.entry(key).or_insert_with(|| {
            let matches = subscriptions.matches(interest).unwrap_or_default();
            builder.subscription(interest.topics.iter().chain(matches).map(String::as_str))
        });
        builder.member(MemberEntry {
            id: &record.id,
            instance_id: record.instance_id.as_deref(),
            rack: record.rack.as_deref(),
            user_data: None,
            capacity: record.capacity,
            subscription,
        })?;
    }
    builder.build()
}
