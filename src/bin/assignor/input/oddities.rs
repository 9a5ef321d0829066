//! What is legal in a group, but more often a slip or a bad moment than meant.

use assignor::{Assignment, GroupProtocol, GroupState, Partitions};

use super::note::Note;
use crate::detail::brief;
use crate::output::some_of;
use crate::subscriptions::subscribed_topics;

/// Adds to `notes` what would make a result surprising.
pub fn report(state: &GroupState, previous: &Assignment, notes: &mut Vec<Note>) {
    if state.status() == Some("rebalancing") {
        let text = "the group was rebalancing, so who owns what may be incomplete";
        notes.push(Note::Warning(text.into()));
    }
    let (classic, all) = (classic_members(state), state.members().len());
    if classic > 0 {
        notes.push(Note::Warning(format!(
            "the group is half-migrated to KIP-848: the broker assigns it, but the classic \
             protocol is still in use on {classic} of its {all} members"
        )));
    }
    let mut absent = subscribed_topics(state);
    absent.retain(|topic| state.topic(topic).is_none());
    if !absent.is_empty() {
        let text = "members subscribe to topics that are not listed";
        notes.push(Note::Info(format!("{text}: {}", some_of(absent))));
    }
    let imaginary = imaginary_claims(state);
    if !imaginary.is_empty() {
        let text = "ignored claims on partitions that do not exist";
        notes.push(Note::Info(format!("{text}: {}", brief(&imaginary))));
    }
    let contested = contested(previous);
    if !contested.is_empty() {
        let list = brief(&contested);
        notes.push(Note::Warning(format!("more than one member owns {list}")));
    }
}

/// Counts the members of a KIP-848 group that have yet to migrate.
fn classic_members(state: &GroupState) -> usize {
    let is_kip_848 = state.protocol() == Some(GroupProtocol::Consumer);
    let protocols = state
        .members()
        .filter_map(|it| state.member_protocol(it.id()));
    (protocols.filter(|it| is_kip_848 && *it == GroupProtocol::Classic)).count()
}

fn imaginary_claims(state: &GroupState) -> Partitions {
    let claims = state
        .members()
        .filter_map(|member| state.claim(member.id()));
    let lists = claims.flat_map(|claim| claim.partitions().topics());
    let outside = lists.flat_map(|(topic, partitions)| {
        let existing = 0..state
            .topic(topic)
            .map_or(0, |topic| topic.partition_count());
        let outside = partitions.iter().filter(move |it| !existing.contains(it));
        outside.map(move |partition| (topic, *partition))
    });
    outside.collect()
}

fn contested(previous: &Assignment) -> Partitions {
    let held = previous.members().flat_map(|share| share.iter());
    held.filter(|(topic, partition)| previous.owner(topic, *partition).is_none())
        .collect()
}
