//! A group's weights and capacities, as whole numbers whose sums and products fit in 64 bits.

use crate::model::{Group, Holdings, NONE};

/// The pace of the largest member, when the capacities have no small common multiple.
const PACE_RESOLUTION: u64 = 1 << 16;

/// No member's utilization needs more bits than this, even if it is given every partition.
const UTILIZATION_BITS: u32 = 60;

/// A partition that has a subscriber. Items sort by weight.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Item {
    pub weight: u64,
    pub slot: u32,
    pub audience: u32,
    /// The member that owns it and may keep it, or `NONE` if it is free.
    pub owner: u32,
    /// A bit for each of the first 32 racks that holds a replica.
    racks: u32,
}

pub(super) struct Problem<'a> {
    pub group: &'a Group,
    /// What one unit of weight adds to each member's utilization: the inverse of its capacity.
    pub paces: Vec<u64>,
    /// The least of the paces.
    pub fastest: u64,
    /// Whether some members and some partitions have racks.
    pub has_racks: bool,
    /// For each member, where its subscription's row of `bits` starts. A short one has `NONE`.
    rows: Vec<u32>,
    /// A row has a bit for each audience.
    bits: Vec<u64>,
}

impl<'a> Problem<'a> {
    pub fn new(group: &'a Group) -> Self {
        let words = group.audiences.sizes.len().div_ceil(64);
        let mut bits = Vec::new();
        let rows = group.subscriptions.topics.iter().map(|topics| {
            // A row is made only where it takes about as much memory as the list itself.
            if topics.len() * 4 < words {
                return NONE;
            }
            let row = bits.len();
            bits.resize(row + words, 0);
            for &topic in topics {
                let audience = group.audiences.of_topic[topic as usize];
                bits[row + audience as usize / 64] |= 1 << (audience % 64);
            }
            row as u32
        });
        let rows: Vec<u32> = rows.collect();
        let subscriptions = group.subscriptions.of_member.iter();
        let (racks, paces) = (&group.racks, paces(&group.capacities));
        Self {
            group,
            fastest: paces.iter().copied().min().unwrap_or(1),
            paces,
            has_racks: !racks.set_of_slot.is_empty()
                && racks.of_member.iter().any(|&rack| rack != NONE),
            rows: subscriptions.map(|&it| rows[it as usize]).collect(),
            bits,
        }
    }

    /// Every partition that has a subscriber, lightest first.
    pub fn items(&self, holdings: &Holdings<'_>) -> Vec<Item> {
        let group = self.group;
        let mut owners = vec![NONE; group.layout.slot_count() as usize];
        for (slots, member) in holdings.iter().zip(0..) {
            slots
                .iter()
                .for_each(|&slot| owners[slot as usize] = member);
        }
        let mut items = Vec::with_capacity(owners.len());
        for (&audience, topic) in group.audiences.of_topic.iter().zip(0..) {
            if group.subscriber_count(topic) == 0 {
                continue;
            }
            items.extend(group.layout.slots(topic).map(|slot| {
                let owner = owners[slot as usize];
                let keeps = owner != NONE && self.subscribes(owner, audience);
                let racks = group.racks.of_slot(slot).iter();
                Item {
                    racks: racks.filter_map(|&rack| 1_u32.checked_shl(rack)).sum(),
                    weight: group.weights.of_slot(slot),
                    slot,
                    audience,
                    owner: if keeps { owner } else { NONE },
                }
            }));
        }
        let total: u128 = items.iter().map(|item| u128::from(item.weight)).sum();
        let slowest = self.paces.iter().copied().max().unwrap_or(1);
        let bits = (u128::BITS - total.leading_zeros()) + (u64::BITS - slowest.leading_zeros());
        let shift = bits.saturating_sub(UTILIZATION_BITS);
        for item in &mut items {
            item.weight = item.weight.checked_shr(shift).unwrap_or(0);
        }
        items.sort_unstable_by_key(|item| (item.weight, item.slot));
        items
    }

    #[inline(always)]
    pub fn subscribes(&self, member: u32, audience: u32) -> bool {
        match self.rows[member as usize] {
            NONE => self.is_listed(member, audience),
            row => self.bits[(row + audience / 64) as usize] >> (audience % 64) & 1 == 1,
        }
    }

    fn is_listed(&self, member: u32, audience: u32) -> bool {
        let subscription = self.group.subscriptions.of_member[member as usize];
        let listed = &self.group.audiences.subscriptions[audience];
        listed.binary_search(&subscription).is_ok()
    }

    /// Whether the member's rack holds a replica of the partition.
    #[inline(always)]
    pub fn is_local(&self, member: u32, item: &Item) -> bool {
        match self.group.racks.of_member[member as usize] {
            NONE => false,
            rack @ ..32 => item.racks >> rack & 1 == 1,
            rack => self.group.racks.of_slot(item.slot).contains(&rack),
        }
    }
}

/// Numbers in inverse proportion to the capacities, none above 2^32. The proportion is exact if
/// the capacities have a small common multiple.
fn paces(capacities: &[u32]) -> Vec<u64> {
    let capacities = capacities.iter().map(|&capacity| u64::from(capacity));
    let largest_unit = capacities.clone().max().unwrap_or(1) * PACE_RESOLUTION;
    let multiple = capacities.clone().try_fold(1, |multiple: u64, capacity| {
        let multiple = multiple.checked_mul(capacity / common_divisor(multiple, capacity))?;
        (multiple <= largest_unit).then_some(multiple)
    });
    let unit = multiple.unwrap_or(largest_unit);
    capacities
        .map(|capacity| (unit / capacity).min(1 << 32))
        .collect()
}

fn common_divisor(a: u64, b: u64) -> u64 {
    if b == 0 { a } else { common_divisor(b, a % b) }
}
