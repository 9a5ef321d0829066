//! This stage finds the best loads.
//!
//! Every best-balanced assignment has one shape: members and topics fall into *tiers*, a tier's
//! partitions go only to its own members, and each of those holds `low` or `low + 1`.
//!
//! To find the tiers, cap the members of a part of the group near its average load, and give out as
//! much as fits. Whatever the partitions left over can reach is the heavy side: its members need at
//! least the cap, and its topics have no other subscriber in the part. The rest need the cap at
//! most. Each side is a new part. All parts share one network and one flow, which every round
//! starts from, so a round is one maximum flow and there are about as many as a binary search
//! over the loads would take.
//!
//! The last flow is best balanced, and any other such flow differs from it by cycles of handovers.
//! So a tier is split once more, into the strongly connected components of those handovers. On
//! nested subscriptions that rules out nearly every edge before any cost is looked at.

use crate::model::{Group, Lists, NONE};
use crate::strategy::flow::components::components;
use crate::strategy::flow::max_flow::{MaxFlow, WithinParts};
use crate::strategy::flow::network::Network;

pub(super) struct Tiers {
    pub tiers: Vec<Tier>,
    /// This lists the tier of each subscription, and then of each audience.
    of_class: Vec<u32>,
    subscriptions: usize,
}

/// This is a tier, or a part of the group that is yet to be split into tiers.
#[derive(Clone, Copy, Default)]
pub(super) struct Tier {
    partitions: u32,
    members: u32,
    /// The best loads are known so far to lie within these two bounds.
    at_least: u32,
    at_most: u32,
}

impl Tier {
    pub fn low(&self) -> u32 {
        self.partitions.checked_div(self.members).unwrap_or(0)
    }

    pub fn high(&self) -> u32 {
        self.partitions.div_ceil(self.members.max(1))
    }

    /// Returns how many members hold `low + 1`.
    pub fn remainder(&self) -> u32 {
        self.partitions - self.low() * self.members
    }

    /// Returns the cap to try next, which is strictly between the known bounds. A tier has none.
    fn cap(&self) -> Option<u32> {
        let low = self.low();
        let level = self.remainder() == 0 && (self.at_least == low || self.at_most == low);
        if level || self.at_least == low && self.at_most == low + 1 {
            return None;
        }
        Some(if self.at_least < low { low } else { low + 1 })
    }
}

impl Tiers {
    pub fn find(group: &Group) -> Self {
        let subscriptions = group.subscriptions.topics.len() as usize;
        let members = group
            .subscriptions
            .members
            .iter()
            .map(|members| members.len() as u32);
        let partitions =
            (0..group.audiences.topics.len()).map(|audience| group.audience_partitions(audience));
        let sizes: Vec<u32> = members.chain(partitions).collect();
        let whole = Tier {
            members: group.member_count(),
            partitions: sizes[subscriptions..].iter().sum(),
            at_least: 0,
            at_most: u32::MAX,
        };
        let mut found = Self {
            tiers: vec![whole],
            of_class: vec![0; sizes.len()],
            subscriptions,
        };
        if subscriptions > 1 {
            found.split_all(group, &sizes);
        }
        found
    }

    #[inline]
    pub fn of_subscription(&self, subscription: u32) -> u32 {
        self.of_class[subscription as usize]
    }

    #[inline]
    pub fn of_audience(&self, audience: u32) -> u32 {
        self.of_class[self.subscriptions + audience as usize]
    }

    /// Adds to `lists` a list of those `subscriptions` that are in `tier`.
    pub fn push_in_tier(&self, subscriptions: &[u32], tier: u32, lists: &mut Lists) {
        let subscriptions = subscriptions.iter().copied();
        if self.tiers.len() == 1 {
            lists.push(subscriptions);
        } else {
            let of_class = &self.of_class[..];
            lists.push(subscriptions.filter(move |&one| of_class[one as usize] == tier));
        }
    }

    /// `sizes` has each subscription's members, then each audience's partitions.
    fn split_all(&mut self, group: &Group, sizes: &[u32]) {
        let mut excess: Vec<i32> = sizes.iter().map(|&size| size as i32).collect();
        excess[..self.subscriptions].fill(0);
        let audiences = &group.audiences.subscriptions;
        let mut heads = Lists::with_capacity(sizes.len(), audiences.items().len());
        (0..self.subscriptions).for_each(|_| heads.close());
        (audiences.iter()).for_each(|subscriptions| heads.push(subscriptions.iter().copied()));
        let mut network = Network::new(excess, heads, Vec::new());
        let mut search = MaxFlow::new(&network);
        let mut demand = vec![0; self.subscriptions];
        // A round narrows the bounds of every part that is not yet a tier.
        loop {
            let caps: Vec<_> = self.tiers.iter().map(Tier::cap).collect();
            if caps.iter().all(Option::is_none) {
                return self.split_by_handovers(&network, sizes);
            }
            for (class, &part) in self.of_class.iter().enumerate() {
                let Some(cap) = caps[part as usize] else {
                    network.excess[class] = 0;
                    continue;
                };
                if let Some(demand) = demand.get_mut(class) {
                    let new_demand = (cap * sizes[class]) as i32;
                    network.excess[class] += std::mem::replace(demand, new_demand) - new_demand;
                }
            }
            search.find_sources(&network);
            search.maximize(&mut network, &WithinParts(&self.of_class));
            let all_full = network.excess.iter().all(|&excess| excess >= 0);
            self.split(|class| all_full || search.is_reached(class), &caps, sizes);
        }
    }

    /// Makes new parts of the heavy and the light side of each.
    fn split(&mut self, is_heavy: impl Fn(u32) -> bool, caps: &[Option<u32>], sizes: &[u32]) {
        let mut sides = vec![[None; 2]; caps.len()];
        let old = std::mem::take(&mut self.tiers);
        for (class, part) in self.of_class.iter_mut().enumerate() {
            let heavy = is_heavy(class as u32);
            let (whole, cap) = (old[*part as usize], caps[*part as usize]);
            *part = *sides[*part as usize][usize::from(heavy)].get_or_insert_with(|| {
                self.tiers.push(Tier {
                    at_least: cap.filter(|_| heavy).unwrap_or(whole.at_least),
                    at_most: cap.filter(|_| !heavy).unwrap_or(whole.at_most),
                    ..Tier::default()
                });
                self.tiers.len() as u32 - 1
            });
        }
        self.count(sizes);
    }

    /// Makes a tier of each component. The members of one that cannot trade a remainder with the
    /// rest all hold `low`, or all `low + 1`, so it is a tier by itself.
    fn split_by_handovers(&mut self, network: &Network, sizes: &[u32]) {
        let labels = components(&self.handovers(network, sizes));
        let mut tier_of_label = vec![NONE; labels.len()];
        self.tiers.clear();
        for (tier, &label) in self.of_class.iter_mut().zip(&labels) {
            if tier_of_label[label as usize] == NONE {
                tier_of_label[label as usize] = self.tiers.len() as u32;
                self.tiers.push(Tier::default());
            }
            *tier = tier_of_label[label as usize];
        }
        self.count(sizes);
    }

    /// Lists where each node could pass a partition and leave the loads best balanced. After the
    /// classes comes a node for each tier, which stands for its remainder.
    fn handovers(&self, network: &Network, sizes: &[u32]) -> Lists {
        let classes = sizes.len() as u32;
        let edges = network.edges(classes - 1).end;
        let mut handovers = Lists::with_capacity(sizes.len() + self.tiers.len(), 2 * edges);
        let mut above_low = Vec::new();
        for ((&tier, &members), class) in self.of_class.iter().zip(sizes).zip(0..) {
            if class as usize >= self.subscriptions {
                self.push_in_tier(network.heads(class), tier, &mut handovers);
                continue;
            }
            let mut load = 0;
            for (audience, flow) in network.inflows(class).filter(|&(_, flow)| flow > 0) {
                handovers.add(audience);
                load += flow;
            }
            let remainder = load - self.tiers[tier as usize].low() * members;
            if remainder > 0 {
                above_low.push((tier, class));
            }
            handovers.push((remainder < members).then_some(classes + tier));
        }
        let above_low = Lists::grouped(self.tiers.len() as u32, above_low.into_iter());
        (above_low.iter()).for_each(|classes| handovers.push(classes.iter().copied()));
        handovers
    }

    /// Adds up the members and the partitions of new parts.
    fn count(&mut self, sizes: &[u32]) {
        for (class, (&part, &size)) in self.of_class.iter().zip(sizes).enumerate() {
            let tier = &mut self.tiers[part as usize];
            if class < self.subscriptions {
                tier.members += size;
            } else {
                tier.partitions += size;
            }
        }
    }
}
