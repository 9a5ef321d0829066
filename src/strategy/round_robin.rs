//! Round-robin: one cursor deals the partitions of all topics to a circle of members.
//!
//! In name order, time is linear in the partitions and the member-topic pairs, plus a sort of each
//! audience. Hash order adds a sort of the partitions. The cursor passes over members that do not
//! subscribe and owes them nothing, so unequal subscriptions can end up far from balanced.

use super::{Assignor, LastAssignment};
use crate::model::{
    Assignment, Error, Group, Lists, ListsFiller, NONE, RebalanceProtocol, java_order,
};

/// `roundrobin`: deals the partitions of all topics to the members in turn.
///
/// With identical subscriptions loads differ by one at most. It ignores racks and `previous`, and
/// its results never change between releases. Only the leader's order counts, so members that use
/// either order can share a group.
#[derive(Clone, Debug, Default)]
pub struct RoundRobin {
    by_name: bool,
}

impl RoundRobin {
    /// Deals in hash order, as Kafka's original consumer sorted partitions and no client does today.
    ///
    /// Partitions go by the signed Java `String.hashCode` of `topic-partition`, and members by that
    /// of their instance id or else their id. Ties go by name, then number.
    pub const fn new() -> Self {
        Self { by_name: false }
    }

    /// Deals in name order, identically to Java's `RoundRobinAssignor`. Its label is `roundrobin-java`.
    pub const fn java() -> Self {
        Self { by_name: true }
    }
}

impl Assignor for RoundRobin {
    fn name(&self) -> &str {
        "roundrobin"
    }

    fn label(&self) -> &str {
        if self.by_name {
            "roundrobin-java"
        } else {
            "roundrobin"
        }
    }

    fn protocol(&self) -> RebalanceProtocol {
        RebalanceProtocol::Eager
    }

    fn wants_history(&self) -> bool {
        false
    }

    fn user_data(&self, _last: Option<&LastAssignment>) -> Option<Vec<u8>> {
        None
    }

    fn assign(&self, group: &Group, _previous: &Assignment) -> Result<Assignment, Error> {
        let slots = if self.by_name {
            deal_by_name(group)
        } else {
            deal_by_hash(group)
        };
        Ok(Assignment::from_slots(group, slots))
    }
}

fn deal_by_name(group: &Group) -> Lists {
    let ranks = group.audience_ranks(&group.kafka_order);
    let mut topics: Vec<u32> = (0..group.layout.topic_count()).collect();
    topics.sort_by(|&a, &b| java_order(group.layout.name(a), group.layout.name(b)));

    // Where the cursor enters each topic's subscribers is all that links one topic to the next.
    let mut entries = vec![0; topics.len()];
    let mut cursor = 0;
    for topic in topics {
        let ranks = &ranks[group.audiences.of_topic[topic as usize]];
        if !ranks.is_empty() {
            let entry = ranks.partition_point(|&rank| rank < cursor);
            cursor = ranks[(entry + group.layout.size(topic) as usize - 1) % ranks.len()] + 1;
            entries[topic as usize] = entry;
        }
    }

    let mut loads = vec![0; group.ids.len()];
    for_each_hand(group, &ranks, &entries, |member, hand| {
        loads[member as usize] += hand.count
    });
    let mut slots = ListsFiller::new(loads);
    for_each_hand(group, &ranks, &entries, |member, hand| {
        for (entry, turn) in slots.next_items(member, hand.count).iter_mut().zip(0..) {
            *entry = hand.first + turn * hand.step;
        }
    });
    slots.finish()
}

/// The evenly spaced slots that one member is dealt of one topic.
struct Hand {
    first: u32,
    step: u32,
    count: u32,
}

fn for_each_hand(
    group: &Group,
    ranks: &Lists,
    entries: &[usize],
    mut visit: impl FnMut(u32, Hand),
) {
    for (&audience, topic) in group.audiences.of_topic.iter().zip(0..) {
        let (size, step) = (group.layout.size(topic), ranks[audience].len() as u32);
        let Some(each) = size.checked_div(step) else {
            continue;
        };
        let (start, extras) = (group.layout.slots(topic).start, size % step);
        let (passed, ahead) = ranks[audience].split_at(entries[topic as usize]);
        for (&rank, turn) in ahead.iter().chain(passed).zip(0..size) {
            let (first, count) = (start + turn, each + u32::from(turn < extras));
            visit(
                group.kafka_order[rank as usize],
                Hand { first, step, count },
            );
        }
    }
}

fn deal_by_hash(group: &Group) -> Lists {
    let mut order: Vec<u32> = (0..group.member_count()).collect();
    order.sort_by_cached_key(|&member| {
        let instance_id = group.instance_ids[member as usize].as_deref();
        let name = instance_id.unwrap_or(&group.ids[member as usize]);
        (java_hash(0, name.encode_utf16()), name)
    });
    let ranks = group.audience_ranks(&order);
    let mut owners = vec![NONE; group.layout.slot_count() as usize];
    let mut cursor = 0;
    for slot in slots_by_hash(group) {
        let ranks = &ranks[group.audiences.of_topic[group.layout.topic_of(slot) as usize]];
        let everyone = ranks.len() == order.len();
        let next = if everyone {
            cursor
        } else {
            ranks.partition_point(|&rank| (rank as usize) < cursor)
        };
        let rank = *ranks.get(next).unwrap_or(&ranks[0]) as usize;
        owners[slot as usize] = order[rank];
        cursor = rank + 1;
    }
    Lists::positions(&owners, group.member_count())
}

/// The slots of the subscribed topics, by the hash of `topic-partition` and then by slot.
fn slots_by_hash(group: &Group) -> impl Iterator<Item = u32> {
    let mut keys = Vec::with_capacity(group.layout.slot_count() as usize);
    let mut hashes = Vec::new();
    for topic in (0..group.layout.topic_count()).filter(|&topic| group.subscriber_count(topic) > 0)
    {
        let prefix = java_hash(
            0,
            group.layout.name(topic).encode_utf16().chain([b'-'.into()]),
        );
        hashes.clear();
        for (partition, slot) in group.layout.slots(topic).enumerate() {
            // The text of partition 123 is that of partition 12, and one more digit.
            let head = if partition < 10 {
                prefix
            } else {
                hashes[partition / 10]
            };
            let hash = java_hash(head, [u16::from(b'0') + (partition % 10) as u16]);
            hashes.push(hash);
            keys.push(i64::from(hash) << 32 | i64::from(slot));
        }
    }
    keys.sort_unstable();
    keys.into_iter().map(|key| key as u32)
}

/// Continues Java's `String.hashCode` over more UTF-16 units.
fn java_hash(hash: i32, units: impl IntoIterator<Item = u16>) -> i32 {
    units.into_iter().fold(hash, |hash, unit| {
        hash.wrapping_mul(31).wrapping_add(unit.into())
    })
}
