//! One minimum-cost flow says how many partitions of each pool every member keeps and takes.
//!
//! Members start with all that they may keep, and pools with the rest. A member's demand is its
//! tier's `low`, and each tier has a *spare* node whose demand is its remainder. Every such flow is
//! best balanced, so the costs only have to rank locality above stickiness. `FAR` exceeds the
//! partition count.
//!
//! | Edge | Capacity | Cost |
//! |---|---|---|
//! | member to a pool that it may keep some of | that many | 1, less `FAR` if not local |
//! | member to its tier's spare node | 1 | 0 |
//! | pool to the hub of each of its racks | unbounded | 0 |
//! | pool to the hub for any rack | unbounded | `FAR` |
//! | hub to cohort, and cohort to member | unbounded | 0 |
//!
//! A node's edges come in that order. A pool that is local to nobody pays no `FAR` at all, since
//! it would pay it wherever it went.

use super::pools::{Pools, Stake};
use super::proportions::Proportions;
use super::routes::{Hubs, Routes};
use super::tiers::Tiers;
use crate::model::{Group, Lists, limits};
use crate::strategy::flow::network::{Arc, Edge, Network};
use crate::strategy::flow::{max_flow::Usable, min_cost};

const FAR: i32 = limits::PARTITIONS as i32 + 1;

pub(super) struct Placement {
    pub loads: Vec<u32>,
    pub stakes: Lists<Stake>,
    pub hubs: Hubs,
    /// Each pool's free partitions go to these hubs. It is empty if racks make no difference.
    pub pool_flows: Lists<Portion>,
    /// Each hub's partitions go to these members.
    pub takers: Lists<Portion>,
}

/// A portion is one or more partitions that go to one hub or member.
#[derive(Clone, Copy, Default)]
pub(super) struct Portion {
    pub to: u32,
    pub count: u32,
}

pub(super) fn place(
    group: &Group,
    tiers: &Tiers,
    pools: &Pools<'_>,
    stakes: Lists<Stake>,
) -> Placement {
    let routes = &Routes::new(group, tiers, pools);
    let first_pool = group.member_count();
    let first_hub = first_pool + routes.local_hubs.len();
    let first_spare = first_hub + routes.hub_cohorts.len();
    let mut nodes = first_spare + tiers.tiers.len() as u32;
    let cohort_nodes = routes.cohort_members.iter().map(|members| match *members {
        [member] => member,
        _ => {
            nodes += 1;
            nodes - 1
        }
    });
    let graph = Graph {
        group,
        tiers,
        pools,
        routes,
        stakes,
        cohort_nodes: cohort_nodes.collect(),
        first_pool,
        first_hub,
        first_spare,
        nodes,
    };
    let mut network = graph.network();
    graph.spread_free(&mut network);
    graph.fill_neighbours(&mut network);
    if network.excess.iter().any(|&excess| excess > 0) {
        min_cost::solve(&mut network, FAR, graph.quota());
    }
    graph.read(&network)
}

/// The network's nodes are the members, the pools, the hubs, the spare nodes and the cohorts.
///
/// Two shortcuts save a step on every path: a cohort of one is that member's node, and where racks
/// make no difference a pool is the node of its only hub.
struct Graph<'a> {
    group: &'a Group,
    tiers: &'a Tiers,
    pools: &'a Pools<'a>,
    routes: &'a Routes,
    stakes: Lists<Stake>,
    cohort_nodes: Vec<u32>,
    first_pool: u32,
    first_hub: u32,
    first_spare: u32,
    nodes: u32,
}

impl Graph<'_> {
    fn tier_of(&self, member: u32) -> u32 {
        self.tiers
            .of_subscription(self.group.subscriptions.of_member[member as usize])
    }

    fn low(&self, member: u32) -> u32 {
        self.tiers.tiers[self.tier_of(member) as usize].low()
    }

    fn excess(&self) -> Vec<i32> {
        let mut excess = vec![0; self.nodes as usize];
        let (members, pools) = excess.split_at_mut(self.first_pool as usize);
        for (excess, pool) in pools.iter_mut().zip(self.pools.all()) {
            *excess = pool.size as i32;
        }
        for ((excess, stakes), member) in members.iter_mut().zip(self.stakes.iter()).zip(0..) {
            *excess = -(self.low(member) as i32);
            for stake in stakes {
                *excess += stake.keep as i32;
                pools[stake.pool as usize] -= stake.keep as i32;
            }
        }
        let spares = excess[self.first_spare as usize..].iter_mut();
        for (excess, tier) in spares.zip(&self.tiers.tiers) {
            *excess = -(tier.remainder() as i32);
        }
        excess
    }

    /// Builds the network with its edges of negative cost full, so what is not local starts given up.
    fn network(&self) -> Network {
        let routes = self.routes;
        let costly = self.stakes.items().len()
            + self.group.ids.len()
            + routes.local_hubs.items().len()
            + routes.local_hubs.len() as usize;
        let free = routes.hub_cohorts.items().len() + self.group.ids.len();
        let mut heads = Lists::with_capacity(self.nodes as usize, costly + free);
        let mut edges = Vec::with_capacity(costly);
        let mut full = Vec::new();
        for (stakes, member) in self.stakes.iter().zip(0..) {
            for stake in stakes.iter().filter(|stake| stake.keep > 0) {
                let (capacity, mut cost) = (stake.keep, 1);
                if self.pools.use_racks() && self.is_far(member, stake.pool) {
                    cost -= FAR;
                    full.push((member, edges.len(), capacity));
                }
                heads.add(self.first_pool + stake.pool);
                edges.push(Edge { capacity, cost });
            }
            heads.push([self.first_spare + self.tier_of(member)]);
            edges.push(Edge {
                capacity: 1,
                cost: 0,
            });
        }
        for (pool, local) in self.pools.all().iter().zip(routes.local_hubs.iter()) {
            let hubs = local
                .iter()
                .copied()
                .chain([routes.hubs.of(pool.audience).start]);
            heads.push(hubs.map(|hub| self.first_hub + hub));
            let cost = if local.is_empty() { 0 } else { FAR };
            edges.extend(local.iter().map(|_| Edge::FREE));
            edges.push(Edge { cost, ..Edge::FREE });
        }
        for cohorts in routes.hub_cohorts.iter() {
            heads.push(
                cohorts
                    .iter()
                    .map(|&cohort| self.cohort_nodes[cohort as usize]),
            );
        }
        self.tiers.tiers.iter().for_each(|_| heads.close());
        for members in routes.cohort_members.iter() {
            if members.len() > 1 {
                heads.push(members.iter().copied());
            }
        }
        let mut network = Network::new(self.excess(), heads, edges);
        for (member, edge, capacity) in full {
            network.push(member, network.forward(edge), capacity as i32);
        }
        network
    }

    /// Says whether a pool is local to some member, but not to this one.
    fn is_far(&self, member: u32, pool: u32) -> bool {
        let racks = &self.group.racks;
        let set = &racks.sets[self.pools.all()[pool as usize].rack_set];
        !self.routes.local_hubs[pool].is_empty()
            && set
                .binary_search(&racks.of_member[member as usize])
                .is_err()
    }

    /// Starts greedily, on edges that cost nothing: each pool splits its free partitions among its
    /// hubs, and each hub among its cohorts by deficit. That spreads topics, and leaves the
    /// exact method little to do. Hubs with the least choice go first.
    fn spread_free(&self, network: &mut Network) {
        for (local, node) in self.routes.local_hubs.iter().zip(self.first_pool..) {
            let (free, hubs) = (network.excess[node as usize] as u32, local.len().max(1));
            let mut split = Proportions::new(free, hubs as u32, node);
            for edge in network.edges(node).take(if free > 0 { hubs } else { 0 }) {
                network.push(node, network.forward(edge), split.next(1) as i32);
            }
        }
        let deficit = |&member: &u32| (-network.excess[member as usize]).max(0) as u32;
        let cohorts = self.routes.cohort_members.iter();
        let mut deficits: Vec<u32> = cohorts
            .map(|members| members.iter().map(deficit).sum())
            .collect();
        let hub_cohorts = &self.routes.hub_cohorts;
        let has_free = |&hub: &u32| network.excess[hub as usize] > 0;
        let mut hubs: Vec<u32> = (self.first_hub..self.first_spare)
            .filter(has_free)
            .collect();
        network.sort_by_degree(&mut hubs);
        for node in hubs {
            let cohorts = &hub_cohorts[node - self.first_hub];
            let total: u32 = cohorts
                .iter()
                .map(|&cohort| deficits[cohort as usize])
                .sum();
            let mut split =
                Proportions::new(total.min(network.excess[node as usize] as u32), total, node);
            for (edge, &cohort) in network.edges(node).zip(cohorts) {
                let count = split.next(deficits[cohort as usize]);
                if count > 0 {
                    deficits[cohort as usize] -= count;
                    network.push(node, network.forward(edge), count as i32);
                }
            }
        }
    }

    /// Ends the greedy start: cohorts fill their members, and a member that holds too many sends one
    /// to its tier's spare node.
    fn fill_neighbours(&self, network: &mut Network) {
        for cohort in self.first_spare + self.tiers.tiers.len() as u32..self.nodes {
            for edge in network.edges(cohort) {
                network.fill_deficit(cohort, edge);
            }
        }
        for member in 0..self.first_pool {
            network.fill_deficit(member, network.edges(member).end - 1);
        }
    }

    /// Limits what a hub gives a cohort to its members' even share of the hub's topics.
    /// A single cohort needs no quota, since there is nothing to choose.
    fn quota(&self) -> Option<impl Usable> {
        if self.cohort_nodes.len() < 2 {
            return None;
        }
        let mut sizes = vec![1; self.nodes as usize];
        for (members, &node) in self.routes.cohort_members.iter().zip(&self.cohort_nodes) {
            sizes[node as usize] = members.len() as u32;
        }
        let mut shares: Vec<u32> = Vec::with_capacity(self.routes.hub_cohorts.len() as usize);
        for (topics, audience) in self.group.audiences.topics.iter().zip(0..) {
            let share = topics
                .iter()
                .map(|&topic| self.group.even_share(topic))
                .sum();
            shares.resize(self.routes.hubs.of(audience).end as usize, share);
        }
        Some(move |network: &Network, tail: u32, arc: Arc| {
            match shares.get(tail.wrapping_sub(self.first_hub) as usize) {
                Some(share) if arc.forward => share
                    .saturating_mul(sizes[arc.head as usize])
                    .saturating_sub(network.flow(arc))
                    .min(network.residual(arc)),
                _ => network.residual(arc),
            }
        })
    }

    fn read(mut self, network: &Network) -> Placement {
        let mut loads = Vec::with_capacity(self.group.ids.len());
        let mut intake = Vec::with_capacity(self.group.ids.len());
        for member in 0..self.group.member_count() {
            let (spare, given_up) =
                (network.flows(member).split_last()).expect("a member has a spare edge");
            let stakes = self.stakes[member].iter_mut();
            let mut kept = 0;
            for (stake, given_up) in stakes.filter(|stake| stake.keep > 0).zip(given_up) {
                stake.keep -= given_up;
                kept += stake.keep;
            }
            let load = self.low(member) + spare;
            loads.push(load);
            intake.push(load - kept);
        }
        let mut pool_flows = Lists::default();
        for node in self.first_pool..self.first_hub {
            pool_flows.push(network.outflows(node).map(|(hub, count)| Portion {
                to: hub - self.first_hub,
                count,
            }));
        }
        Placement {
            takers: self.takers(network, intake),
            loads,
            stakes: self.stakes,
            hubs: self.routes.hubs.clone(),
            pool_flows,
        }
    }

    /// Splits what each hub gives a cohort among its members, by how much each has yet to take.
    fn takers(&self, network: &Network, mut intake: Vec<u32>) -> Lists<Portion> {
        let mut takers = Lists::with_capacity(self.routes.hub_cohorts.len() as usize, intake.len());
        for hub in self.first_hub..self.first_spare {
            for (to, given) in network.outflows(hub) {
                if to < self.first_pool {
                    takers.add(Portion { to, count: given });
                    continue;
                }
                let members = network.heads(to);
                let total = members.iter().map(|&member| intake[member as usize]).sum();
                let mut split = Proportions::new(given, total, hub);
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
