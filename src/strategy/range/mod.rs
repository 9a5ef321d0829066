//! Range: each topic is cut into one run of partitions for each subscriber.
//!
//! Time is linear in the partitions and the member-topic pairs, plus a sort of each audience. It
//! balances each topic alone, so the front members collect every topic's remainder.

mod racks;

use super::{Assignor, seats};
use crate::model::{Assignment, Error, Group, Lists, ListsFiller};

/// `range`, Kafka's default: topic by topic, each subscriber gets a run of partitions, and the front
/// members take the remainder.
///
/// Topics with the same subscribers and partition count are split alike, which joins across topics
/// rely on. The result is identical to that of Java's `RangeAssignor`, with static members first
/// and its use of racks, and never changes between releases. It ignores `previous`.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Range {}

impl Range {
    /// The strategy.
    pub const fn new() -> Self {
        Self {}
    }
}

impl Assignor for Range {
    fn name(&self) -> &str {
        "range"
    }

    fn assign(&self, group: &Group, _previous: &Assignment) -> Result<Assignment, Error> {
        let seats = seats(group, &group.kafka_order);
        let slots = racks::assign(group, &seats).unwrap_or_else(|| without_racks(group, &seats));
        Ok(Assignment::from_slots(group, slots))
    }
}

fn without_racks(group: &Group, seats: &Lists) -> Lists {
    let mut loads = vec![0; group.ids.len()];
    for_each_run(group, seats, |member, _, length| {
        loads[member as usize] += length
    });
    let mut slots = ListsFiller::new(loads);
    for_each_run(group, seats, |member, first, length| {
        for (place, slot) in slots.claim(member, length).iter_mut().zip(first..) {
            *place = slot;
        }
    });
    slots.finish()
}

/// Visits each run, in slot order, as its member, first slot and length.
fn for_each_run(group: &Group, seats: &Lists, mut visit: impl FnMut(u32, u32, u32)) {
    for (&audience, topic) in group.audiences.of_topic.iter().zip(0..) {
        let (seats, size) = (&seats[audience], group.layout.size(topic));
        let Some(each) = size.checked_div(seats.len() as u32) else {
            continue;
        };
        let extras = size % seats.len() as u32;
        let mut first = group.layout.slots(topic).start;
        for (&seat, position) in seats.iter().zip(0..size) {
            let length = each + u32::from(position < extras);
            visit(group.kafka_order[seat as usize], first, length);
            first += length;
        }
    }
}
