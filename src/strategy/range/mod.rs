//! Range: each topic is cut into one run of partitions for each subscriber.
//!
//! Time is linear in the partitions and the member-topic pairs, plus a sort of each audience. It
//! balances each topic alone, so the front members collect every topic's remainder.

mod racks;

use super::{Assignor, LastAssignment};
use crate::model::{Assignment, Error, Group, Lists, ListsFiller, RebalanceProtocol};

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
        let ranks = group.audience_ranks(&group.kafka_order);
        let slots = racks::assign(group, &ranks).unwrap_or_else(|| without_racks(group, &ranks));
        Ok(Assignment::from_slots(group, slots))
    }
}

fn without_racks(group: &Group, ranks: &Lists) -> Lists {
    let mut loads = vec![0; group.ids.len()];
    for_each_run(group, ranks, |member, _, length| {
        loads[member as usize] += length
    });
    let mut slots = ListsFiller::new(loads);
    for_each_run(group, ranks, |member, first, length| {
        for (entry, slot) in slots.next_items(member, length).iter_mut().zip(first..) {
            *entry = slot;
        }
    });
    slots.finish()
}

/// Visits each run, in slot order, as its member, first slot and length.
fn for_each_run(group: &Group, ranks: &Lists, mut visit: impl FnMut(u32, u32, u32)) {
    for (&audience, topic) in group.audiences.of_topic.iter().zip(0..) {
        let (ranks, size) = (&ranks[audience], group.layout.size(topic));
        let Some(each) = size.checked_div(ranks.len() as u32) else {
            continue;
        };
        let extras = size % ranks.len() as u32;
        let mut first = group.layout.slots(topic).start;
        for (&rank, position) in ranks.iter().zip(0..size) {
            let length = each + u32::from(position < extras);
            visit(group.kafka_order[rank as usize], first, length);
            first += length;
        }
    }
}
