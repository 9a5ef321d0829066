//! A route leads from a pool to a member that does not own the partition yet.
//!
//! A *cohort* is the members with one subscription and one rack. Each audience has a *hub* that
//! leads to all the cohorts of its tier, and one for each of their racks. A partition goes from its
//! pool to a hub, a cohort and a member. Going through hubs keeps the graph linear in the input,
//! where arcs from every pool to every cohort would not.

use std::ops::Range;

use super::pools::Pools;
use super::tiers::Tiers;
use crate::model::{Group, Lists, NONE};

pub(super) struct Routes {
    pub cohort_members: Lists,
    pub hub_cohorts: Lists,
    /// Each pool lists the hubs of those of its racks that have a cohort. There are no lists if
    /// racks make no difference.
    pub local_hubs: Lists,
    pub hubs: Hubs,
}

/// Each audience's hubs start at its entry. One more entry ends the last audience's.
#[derive(Clone)]
pub(super) struct Hubs(Vec<u32>);

impl Hubs {
    /// Gives each audience a single hub.
    pub fn one_each(audiences: u32) -> Self {
        Self((0..=audiences).collect())
    }

    /// Returns an audience's hubs. The first is the one for any rack.
    pub fn of(&self, audience: u32) -> Range<u32> {
        self.0[audience as usize]..self.0[audience as usize + 1]
    }
}

impl Routes {
    pub fn new(group: &Group, tiers: &Tiers, pools: &Pools<'_>) -> Self {
        let (cohort_members, cohort_racks) = cohorts(group, pools.use_racks());
        let audiences = &group.audiences.subscriptions;
        let mut hub_cohorts =
            Lists::with_capacity(audiences.len() as usize, audiences.items().len());
        let mut local_hubs = Lists::default();
        let mut first_hubs = vec![0];
        let mut hub_of_rack = vec![NONE; group.racks.names.len()];
        let mut by_rack = Vec::new();
        for (subscriptions, audience) in audiences.iter().zip(0..) {
            let (tier, any_hub) = (tiers.of_audience(audience), hub_cohorts.len());
            if !pools.use_racks() {
                // Each subscription is one cohort, with the same number.
                tiers.push_in_tier(subscriptions, tier, &mut hub_cohorts);
                first_hubs.push(hub_cohorts.len());
                continue;
            }
            let of_subscriptions = (subscriptions.iter())
                .filter(|&&subscription| tiers.of_subscription(subscription) == tier)
                .flat_map(|&subscription| cohort_racks.range(subscription));
            hub_cohorts.push(of_subscriptions.map(|cohort| cohort as u32));
            let all = hub_cohorts[any_hub].iter();
            by_rack.extend(all.map(|&cohort| (cohort_racks.items()[cohort as usize], cohort)));
            by_rack.retain(|&(rack, _)| rack != NONE);
            by_rack.sort_unstable();
            for in_rack in by_rack.chunk_by(|a, b| a.0 == b.0) {
                hub_of_rack[in_rack[0].0 as usize] = hub_cohorts.len();
                hub_cohorts.push(in_rack.iter().map(|&(_, cohort)| cohort));
            }
            for pool in &pools.all()[pools.of_audience(audience)] {
                let hubs = group.racks.sets[pool.rack_set]
                    .iter()
                    .map(|&rack| hub_of_rack[rack as usize]);
                local_hubs.push(hubs.filter(|&hub| hub != NONE));
            }
            by_rack
                .drain(..)
                .for_each(|(rack, _)| hub_of_rack[rack as usize] = NONE);
            first_hubs.push(hub_cohorts.len());
        }
        Self {
            cohort_members,
            hub_cohorts,
            local_hubs,
            hubs: Hubs(first_hubs),
        }
    }
}

/// Lists the members of each cohort, and for each subscription the racks of its cohorts, which are
/// numbered end to end.
fn cohorts(group: &Group, use_racks: bool) -> (Lists, Lists) {
    let subscriptions = group.subscriptions.members.len() as usize;
    let rack = |&member: &u32| {
        if use_racks {
            group.racks.of_member[member as usize]
        } else {
            NONE
        }
    };
    let mut members = Lists::with_capacity(subscriptions, group.ids.len());
    let mut racks = Lists::with_capacity(subscriptions, subscriptions);
    let mut sorted = Vec::new();
    for alike in group.subscriptions.members.iter() {
        alike.clone_into(&mut sorted);
        sorted.sort_by_key(rack);
        for cohort in sorted.chunk_by(|a, b| rack(a) == rack(b)) {
            members.push(cohort.iter().copied());
            racks.add(rack(&cohort[0]));
        }
        racks.close();
    }
    (members, racks)
}
