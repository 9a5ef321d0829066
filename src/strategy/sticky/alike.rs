//! Where all members subscribe alike and racks make no difference, placement needs no flow.
//!
//! Every member holds `low` or `low + 1`, and may take any partition. So the only choice is who
//! holds one more. Users snapshot these results, and the rule below must never change.

use super::placement::{Placement, Portion};
use super::pools::Stake;
use super::routes::Hubs;
use super::tiers::Tier;
use crate::model::{Group, Lists};

/// The remainder goes first to members that can keep it, and then to the others, each in order.
pub(super) fn place(group: &Group, tier: Tier, mut stakes: Lists<Stake>) -> Placement {
    let low = tier.low();
    let above_low = stakes.items().iter().filter(|stake| stake.keep > low);
    let mut to_keep = tier.remainder().min(above_low.count() as u32);
    let mut to_take = tier.remainder() - to_keep;
    let mut loads = Vec::with_capacity(group.ids.len());
    let mut portions = Vec::with_capacity(group.ids.len());
    for member in 0..group.member_count() {
        // Any other stake is in topics that nobody subscribes to.
        let stake = stakes[member].iter_mut().find(|stake| stake.keep > 0);
        let remainder = match &stake {
            Some(stake) if stake.keep > low => &mut to_keep,
            _ => &mut to_take,
        };
        let load = low + u32::from(*remainder > 0);
        *remainder = remainder.saturating_sub(1);
        let kept = stake.map_or(0, |stake| {
            stake.keep = stake.keep.min(load);
            stake.keep
        });
        loads.push(load);
        if kept < load {
            let (to, count) = (member, load - kept);
            portions.push(Portion { to, count });
        }
    }
    let mut takers = Lists::with_capacity(group.audiences.sizes.len(), portions.len());
    for &subscribers in &group.audiences.sizes {
        let portions = if subscribers > 0 { &portions[..] } else { &[] };
        takers.push(portions.iter().copied());
    }
    Placement {
        loads,
        stakes,
        hubs: Hubs::one_each(takers.len()),
        pool_flows: Lists::default(),
        takers,
    }
}
