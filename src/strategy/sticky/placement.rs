//! How many partitions of each pool every member keeps and takes: one minimum-cost flow.
//!
//! Pools have their partitions to give, members want their tier's `low`, and each tier has a
//! *spare* node that wants its remainder. Every such flow is perfectly balanced, so the costs only
//! have to rank locality above stickiness. `FAR` exceeds the partition count.
//!
//! | Edge | Capacity | Cost |
//! |---|---|---|
//! | pool to a member that may keep some of it | that many | -1, plus `FAR` if not local |
//! | pool to the hub of each of its racks | unbounded | 0 |
//! | pool to the hub for any rack | unbounded | `FAR` |
//! | hub to cohort, and cohort to member | unbounded | 0 |
//! | member to its tier's spare node | 1 | 0 |
//!
//! A pool that is local to nobody pays no `FAR` at all, since it would pay it on every edge.

use super::cheapest;
use super::network::{Arc, Edge, Edges, Network, UNBOUNDED};
use super::pools::{Pools, Stake};
use super::routes::Routes;
use super::tiers::Tiers;
use crate::model::{Group, Lists, limits};

const FAR: i32 = limits::PARTITIONS as i32 + 1;

pub(super) struct Placement {
    pub loads: Vec<u32>,
    pub stakes: Lists<Stake>,
    /// For each pool, the hubs that its free partitions go to.
    pub pool_flows: Lists<Portion>,
    /// For each hub, the members that its partitions go to.
    pub takers: Lists<Portion>,
}

/// A number of partitions, above zero, and where they go.
#[derive(Clone, Copy, Default)]
pub(super) struct Portion {
    pub to: u32,
    pub count: u32,
}

pub(super) fn place(
    group: &Group,
    tiers: &Tiers,
    pools: &Pools<'_>,
    routes: &Routes,
    stakes: Lists<Stake>,
) -> Placement {
    let graph = Graph::new(group, tiers, pools, routes, stakes);
    let mut network = Network::new(graph.excess(), &graph);
    graph.spread_free(&mut network);
    cheapest::solve(&mut network, graph.ration());
    graph.read(&network)
}

/// The network's nodes: members first, and then the other kinds from these numbers on.
struct Graph<'a> {
    group: &'a Group,
    tiers: &'a Tiers,
    pools: &'a Pools<'a>,
    routes: &'a Routes,
    stakes: Lists<Stake>,
    /// A cohort of one is that member's node, which saves a step on every path.
    cohort_nodes: Vec<u32>,
    first_spare: u32,
    first_hub: u32,
    first_pool: u32,
}

impl<'a> Graph<'a> {
    fn new(
        group: &'a Group,
        tiers: &'a Tiers,
        pools: &'a Pools<'a>,
        routes: &'a Routes,
        stakes: Lists<Stake>,
    ) -> Self {
        let mut nodes = group.member_count();
        let cohort_nodes = routes.cohort_members.iter().map(|members| match *members {
            [member] => member,
            _ => {
                nodes += 1;
                nodes - 1
            }
        });
        let cohort_nodes = cohort_nodes.collect();
        let first_hub = nodes + tiers.tiers.len() as u32;
        Self {
            group,
            tiers,
            pools,
            routes,
            stakes,
            cohort_nodes,
            first_spare: nodes,
            first_hub,
            first_pool: first_hub + routes.hub_cohorts.len(),
        }
    }

    fn tier_of(&self, member: u32) -> u32 {
        self.tiers
            .of_subscription(self.group.subscriptions.of_member[member as usize])
    }

    fn excess(&self) -> Vec<i32> {
        let tiers = &self.tiers.tiers;
        let mut excess = Vec::with_capacity(self.first_pool as usize + self.pools.all().len());
        let members = 0..self.group.member_count();
        excess.extend(members.map(|member| -(tiers[self.tier_of(member) as usize].low() as i32)));
        excess.resize(self.first_spare as usize, 0);
        excess.extend(tiers.iter().map(|tier| -(tier.remainder() as i32)));
        excess.resize(self.first_pool as usize, 0);
        excess.extend(self.pools.all().iter().map(|pool| pool.size as i32));
        excess
    }

    /// A greedy start, on edges that cost nothing: each pool splits its free partitions among its
    /// hubs, and each hub among its cohorts by their room. That spreads topics, and leaves the
    /// exact method little to do. Hubs with the least choice go first.
    fn spread_free(&self, network: &mut Network) {
        for (local, node) in self.routes.local_hubs.iter().zip(self.first_pool..) {
            let (free, hubs) = (network.excess[node as usize] as u32, local.len().max(1));
            let mut split = Proportions::new(free, hubs as u32, node);
            for position in network
                .arcs
                .range(node)
                .take(if free > 0 { hubs } else { 0 })
            {
                network.push(node, position, split.next(1) as i32);
            }
        }
        let wanted = |&member: &u32| (-network.excess[member as usize]).max(0) as u32;
        let cohorts = self.routes.cohort_members.iter();
        let mut room: Vec<u32> = cohorts
            .map(|members| members.iter().map(wanted).sum())
            .collect();
        let hub_cohorts = &self.routes.hub_cohorts;
        let has_free = |&hub: &u32| network.excess[(self.first_hub + hub) as usize] > 0;
        let mut hubs: Vec<u32> = (0..hub_cohorts.len()).filter(has_free).collect();
        hubs.sort_by_key(|&hub| hub_cohorts.range(hub).len());
        for hub in hubs {
            let (node, cohorts) = (self.first_hub + hub, &hub_cohorts[hub]);
            let total: u32 = cohorts.iter().map(|&cohort| room[cohort as usize]).sum();
            let mut split =
                Proportions::new(total.min(network.excess[node as usize] as u32), total, node);
            for (position, &cohort) in network.arcs.range(node).zip(cohorts) {
                let count = split.next(room[cohort as usize]);
                if count > 0 {
                    room[cohort as usize] -= count;
                    network.push(node, position, count as i32);
                }
            }
        }
    }

    /// Limits what a hub gives a cohort to its members' even share of the hub's topics.
    /// `None` if there is only one cohort, and so nothing to choose.
    fn ration(&self) -> Option<impl Fn(u32, &Arc) -> u32> {
        if self.cohort_nodes.len() < 2 {
            return None;
        }
        let mut sizes = vec![1; self.first_spare as usize];
        for (members, &node) in self.routes.cohort_members.iter().zip(&self.cohort_nodes) {
            sizes[node as usize] = members.len() as u32;
        }
        let mut shares: Vec<u32> = Vec::with_capacity(self.routes.hub_cohorts.len() as usize);
        for (topics, audience) in self.group.audiences.topics.iter().zip(0..) {
            let share = topics
                .iter()
                .map(|&topic| self.group.even_share(topic))
                .sum();
            shares.resize(self.routes.hubs(audience).end as usize, share);
        }
        Some(move |tail: u32, arc: &Arc| {
            let share = shares.get(tail.wrapping_sub(self.first_hub) as usize);
            match share.zip(sizes.get(arc.head as usize)) {
                Some((share, &size)) => share
                    .saturating_mul(size)
                    .saturating_sub(UNBOUNDED - arc.room),
                None => UNBOUNDED,
            }
        })
    }

    fn read(mut self, network: &Network) -> Placement {
        let mut loads = Vec::with_capacity(self.group.ids.len());
        let mut intake = Vec::with_capacity(self.group.ids.len());
        for member in 0..self.group.member_count() {
            let (to_spare, arcs) = network.arcs[member]
                .split_last()
                .expect("a member has a spare edge");
            let from_pools = &arcs[arcs.partition_point(|arc| arc.head < self.first_pool)..];
            let stakes = self.stakes[member]
                .iter_mut()
                .filter(|stake| stake.keep > 0);
            stakes
                .zip(from_pools)
                .for_each(|(stake, arc)| stake.keep = arc.room);
            let load = self.tiers.tiers[self.tier_of(member) as usize].low() + 1 - to_spare.room;
            loads.push(load);
            intake.push(load - from_pools.iter().map(|arc| arc.room).sum::<u32>());
        }
        let mut pool_flows = Lists::with_capacity(self.pools.all().len(), self.pools.all().len());
        for (local, node) in self.routes.local_hubs.iter().zip(self.first_pool..) {
            pool_flows.push(
                flows(&network.arcs[node][..=local.len()]).map(|(arc, count)| Portion {
                    to: network.arcs[node][arc].head - self.first_hub,
                    count,
                }),
            );
        }
        Placement {
            takers: self.takers(network, intake),
            loads,
            stakes: self.stakes,
            pool_flows,
        }
    }

    /// Splits what each hub gives a cohort among its members, by how much each has yet to take.
    fn takers(&self, network: &Network, mut intake: Vec<u32>) -> Lists<Portion> {
        let mut takers = Lists::with_capacity(self.routes.hub_cohorts.len() as usize, intake.len());
        for (cohorts, node) in self.routes.hub_cohorts.iter().zip(self.first_hub..) {
            for (arc, given) in flows(&network.arcs[node][..cohorts.len()]) {
                let members = &self.routes.cohort_members[cohorts[arc]];
                if let [to] = *members {
                    takers.add(Portion { to, count: given });
                    continue;
                }
                let total = members.iter().map(|&member| intake[member as usize]).sum();
                let mut split = Proportions::new(given, total, node);
                for &to in members {
                    let count = split.next(intake[to as usize]);
                    if count > 0 {
                        intake[to as usize] -= count;
                        takers.add(Portion { to, count });
                    }
                }
            }
            takers.close();
        }
        takers
    }
}

/// A node's arcs come in this order, and the code above relies on it: a hub's start with its
/// cohorts, a pool's with its hubs, and a member's end with its pools and then its spare node.
impl Edges for Graph<'_> {
    fn for_each(&self, mut visit: impl FnMut(Edge)) {
        for (cohorts, hub) in self.routes.hub_cohorts.iter().zip(self.first_hub..) {
            cohorts.iter().for_each(|&cohort| {
                visit(Edge::unbounded(hub, self.cohort_nodes[cohort as usize]))
            });
        }
        for (members, &cohort) in self.routes.cohort_members.iter().zip(&self.cohort_nodes) {
            if members.len() > 1 {
                members
                    .iter()
                    .for_each(|&member| visit(Edge::unbounded(cohort, member)));
            }
        }
        let pools = self.pools.all();
        for ((pool, local), node) in pools
            .iter()
            .zip(self.routes.local_hubs.iter())
            .zip(self.first_pool..)
        {
            local
                .iter()
                .for_each(|&hub| visit(Edge::unbounded(node, self.first_hub + hub)));
            visit(Edge {
                cost: if local.is_empty() { 0 } else { FAR },
                ..Edge::unbounded(node, self.first_hub + self.routes.hubs(pool.audience).start)
            });
        }
        let racks = &self.group.racks;
        for (stakes, member) in self.stakes.iter().zip(0..) {
            let rack = racks.of_member[member as usize];
            for stake in stakes.iter().filter(|stake| stake.keep > 0) {
                let far = self.pools.use_racks()
                    && !self.routes.local_hubs[stake.pool].is_empty()
                    && racks.sets[pools[stake.pool as usize].rack_set]
                        .binary_search(&rack)
                        .is_err();
                visit(Edge {
                    tail: self.first_pool + stake.pool,
                    head: member,
                    capacity: stake.keep,
                    cost: if far { FAR - 1 } else { -1 },
                });
            }
            visit(Edge {
                capacity: 1,
                ..Edge::unbounded(member, self.first_spare + self.tier_of(member))
            });
        }
    }
}

/// The positions of those unbounded `arcs` that carry flow, and how much.
fn flows(arcs: &[Arc]) -> impl Iterator<Item = (usize, u32)> {
    arcs.iter()
        .map(|arc| UNBOUNDED - arc.room)
        .enumerate()
        .filter(|&(_, flow)| flow > 0)
}

/// Splits an amount by weights that add up to a known total. The parts add up to the amount, and
/// none exceeds its weight unless the amount exceeds the total.
struct Proportions {
    amount: u64,
    total: u64,
    carried: u64,
}

impl Proportions {
    /// `seed` varies which parts are rounded up, so that it is not always the last ones.
    fn new(amount: u32, total: u32, seed: u32) -> Self {
        const GOLDEN_RATIO: u32 = 0x9e37_79b9;
        let total = u64::from(total.max(1));
        Self {
            amount: amount.into(),
            total,
            carried: (u64::from(seed.wrapping_mul(GOLDEN_RATIO)) * total) >> 32,
        }
    }

    #[inline]
    fn next(&mut self, weight: u32) -> u32 {
        self.carried += self.amount * u64::from(weight);
        if self.carried < self.total {
            return 0;
        }
        let part = self.carried / self.total;
        self.carried %= self.total;
        part as u32
    }
}
