//! Push and relabel finishes a minimum-cost flow that has long paths of many different costs.
//!
//! The method is the last round of Goldberg and Tarjan's cost scaling. Costs are multiplied by more
//! than the number of nodes, and a residual arc's reduced cost may fall to -1. No cycle can then
//! have a negative cost, so the flow is the cheapest. Within that slack each node can push its
//! excess on or lower its potential by itself, with no phase for each cost of path. The earlier,
//! coarser rounds are left out: with costs this small, each takes about as long as the last.

use std::collections::VecDeque;
use std::iter;

use super::components::components;
use super::distances::Distances;
use super::network::{self, Edge, Network};
use crate::model::{Lists, NONE};

/// A flow that needs more global updates than this has long paths, and from then on is updated from
/// both ends. An excess can then serve many deficits at once, and not only the nearest.
const ONE_SIDED_UPDATES: u32 = 16;

/// An edge of the network is its tail and its forward arc.
type Link = (u32, network::Arc);

/// Moves all excess to the deficits at the least cost, from any flow. A cost is a small major
/// part times `weight`, plus a small minor part.
///
/// The major costs are minimized first. All flows that do so agree on the edges whose reduced cost
/// is then not zero, so the minor costs are minimized on the other edges alone.
pub fn finish(network: &mut Network, weight: i32) {
    let major = |cost: i32| (cost + weight / 2).div_euclid(weight);
    let nodes = 0..network.excess.len() as u32;
    let edges = nodes.flat_map(|tail| network.edges(tail).map(move |edge| (tail, edge)));
    let mut edges = Vec::from_iter(edges.map(|(tail, edge)| (tail, network.forward(edge))));
    if edges.iter().any(|&(_, arc)| major(network.cost(arc)) != 0) {
        let potentials = minimize(network, &edges, major).whole_potentials();
        let rise = |tail: u32, head: u32| potentials[head as usize] - potentials[tail as usize];
        edges.retain(|&(tail, arc)| rise(tail, arc.head) == major(network.cost(arc)).into());
        keep_cycles(network, &mut edges);
    }
    minimize(network, &edges, |cost| cost - major(cost) * weight);
}

/// Minimizes one part of the cost by changing the flow on `edges`.
fn minimize(network: &mut Network, edges: &[Link], part: impl Fn(i32) -> i32) -> Graph {
    let (node_of, merging) = merge_nodes(network, edges);
    let (mut graph, forward_arcs) = Graph::new(network, edges, node_of, part);
    graph.move_excess();
    for (&(tail, arc), index) in edges.iter().zip(forward_arcs) {
        if let Some(solved) = graph.arcs.items().get(index as usize)
            && solved.residual != network.residual(arc)
        {
            network.push(
                tail,
                arc,
                network.residual(arc) as i32 - solved.residual as i32,
            );
        }
    }
    for (node, (tail, arc)) in merging {
        let excess = network.excess[node as usize];
        network.push(tail, arc, if node == tail { excess } else { -excess });
    }
    graph
}

/// Merges a node into its neighbour if one free edge between them must carry all that it has, or
/// all that it needs. That edge's flow follows from the others', and paths get a step shorter.
///
/// Returns each node's new number, and the merged nodes with their edges. Nothing is merged into a
/// merged node, so those flows can be worked out in any order.
fn merge_nodes(network: &Network, edges: &[Link]) -> (Vec<u32>, Vec<(u32, Link)>) {
    let mut supplies = network.excess.clone();
    let [mut exits, mut entries] = [0, 1].map(|_| vec![0; supplies.len()]);
    for &(tail, arc) in edges {
        supplies[tail as usize] += network.flow(arc) as i32;
        supplies[arc.head as usize] -= network.flow(arc) as i32;
        exits[tail as usize] += 1;
        entries[arc.head as usize] += 1;
    }
    // A node has `NONE` until it is merged into another, or another into it.
    let (mut hosts, mut merging) = (vec![NONE; supplies.len()], Vec::new());
    for &(tail, arc) in edges
        .iter()
        .filter(|&&(_, arc)| network.edge(arc) == Edge::FREE)
    {
        let (node, host) = if exits[tail as usize] == 1 && supplies[tail as usize] >= 0 {
            (tail, arc.head)
        } else if entries[arc.head as usize] == 1 && supplies[arc.head as usize] <= 0 {
            (arc.head, tail)
        } else {
            continue;
        };
        if hosts[node as usize] == NONE && [NONE, host].contains(&hosts[host as usize]) {
            (hosts[node as usize], hosts[host as usize]) = (host, host);
            merging.push((node, (tail, arc)));
        }
    }
    let mut node_of = vec![0; hosts.len()];
    let remaining = (0..hosts.len()).filter(|&node| [NONE, node as u32].contains(&hosts[node]));
    (remaining.zip(0..)).for_each(|(node, number)| node_of[node] = number);
    for &(node, _) in &merging {
        node_of[node as usize] = node_of[hosts[node as usize] as usize];
    }
    (node_of, merging)
}

/// Drops those of `edges` that lie on no cycle of their residual arcs, as their flow cannot change.
fn keep_cycles(network: &Network, edges: &mut Vec<Link>) {
    let arcs = edges.iter().flat_map(|&(tail, arc)| {
        let forward = (network.residual(arc) > 0).then_some((tail, arc.head));
        let reverse = (network.flow(arc) > 0).then_some((arc.head, tail));
        forward.into_iter().chain(reverse)
    });
    let labels = components(&Lists::grouped(network.excess.len() as u32, arcs));
    edges.retain(|&(tail, arc)| labels[tail as usize] == labels[arc.head as usize]);
}

/// An arc has all that a scan reads in one place, since large graphs outgrow the cache.
#[derive(Clone, Copy, Default)]
struct Arc {
    head: u32,
    /// The twin is the arc in the other direction.
    twin: u32,
    residual: u32,
    cost: i16,
    twin_is_residual: bool,
}

/// This is the residual graph of some of a network's edges.
struct Graph {
    /// Each node of the network is this node here.
    node_of: Vec<u32>,
    arcs: Lists<Arc>,
    excess: Vec<i32>,
    /// Potentials count a cost of 1 as this power of two, which exceeds the number of nodes.
    scale: i64,
    potentials: Vec<i64>,
    /// None of a node's arcs before this many has a negative reduced cost and residual capacity.
    current_arc: Vec<u32>,
}

impl Graph {
    /// Also returns the index of each edge's forward arc, or `NONE` for a free one within a node.
    fn new(
        network: &Network,
        edges: &[Link],
        node_of: Vec<u32>,
        part: impl Fn(i32) -> i32,
    ) -> (Self, Vec<u32>) {
        let nodes = node_of.iter().max().map_or(0, |&last| last as usize + 1);
        let (mut excess, mut degrees) = (vec![0; nodes], vec![0; nodes]);
        for (&node, own) in node_of.iter().zip(&network.excess) {
            excess[node as usize] += own;
        }
        let ends = |&(tail, arc): &Link| {
            let ends = [tail, arc.head].map(|node| node_of[node as usize]);
            (ends[0] != ends[1] || network.cost(arc) != 0).then_some(ends)
        };
        (edges.iter().filter_map(ends).flatten()).for_each(|node| degrees[node as usize] += 1);
        let mut arcs = Lists::with_capacity(nodes, 2 * edges.len());
        (degrees.iter()).for_each(|&degree| arcs.push(iter::repeat_n(Arc::default(), degree)));
        let mut unset: Vec<_> = (0..arcs.len())
            .map(|node| arcs.range(node).start as u32)
            .collect();
        let forward_arcs = edges.iter().map(|&(tail, arc)| {
            let Some([tail, head]) = ends(&(tail, arc)) else {
                return NONE;
            };
            let (residual, flow) = (network.residual(arc), network.flow(arc));
            let cost = i16::try_from(part(network.cost(arc))).expect("each part is small");
            let [forward, reverse] = [tail, head].map(|node| {
                unset[node as usize] += 1;
                unset[node as usize] - 1
            });
            let new = |head, twin, residual, cost, twin_residual: u32| Arc {
                head,
                twin,
                residual,
                cost,
                twin_is_residual: twin_residual > 0,
            };
            arcs.items_mut()[forward as usize] = new(head, reverse, residual, cost, flow);
            arcs.items_mut()[reverse as usize] = new(tail, forward, flow, -cost, residual);
            forward
        });
        let forward_arcs = forward_arcs.collect();
        let graph = Self {
            node_of,
            arcs,
            excess,
            scale: (nodes + 1).next_power_of_two() as i64,
            potentials: vec![0; nodes],
            current_arc: vec![0; nodes],
        };
        (graph, forward_arcs)
    }

    #[inline]
    fn reduced(&self, tail: u32, arc: &Arc) -> i64 {
        i64::from(arc.cost) * self.scale + self.potentials[tail as usize]
            - self.potentials[arc.head as usize]
    }

    #[inline]
    fn push(&mut self, tail: u32, index: usize, amount: u32) {
        let arcs = self.arcs.items_mut();
        arcs[index].residual -= amount;
        arcs[index].twin_is_residual = true;
        let arc = arcs[index];
        arcs[arc.twin as usize].residual += amount;
        arcs[arc.twin as usize].twin_is_residual = arc.residual > 0;
        self.excess[tail as usize] -= amount as i32;
        self.excess[arc.head as usize] += amount as i32;
    }

    /// Moves all excess, and leaves no residual arc with a reduced cost below -1.
    fn move_excess(&mut self) {
        self.fill_negative_arcs();
        let mut active: VecDeque<u32> = self.nodes_with(1).into();
        // Between updates potentials only fall, and an excess has a path that bounds how far.
        for update in 0.. {
            if active.is_empty() {
                return;
            } else if update >= ONE_SIDED_UPDATES {
                self.update_potentials::<true>();
            }
            self.update_potentials::<false>();
            // The next update is due when relabelling has cost about as much as one.
            let mut until_update = self.arcs.items().len();
            while until_update > 0
                && let Some(&node) = active.front()
            {
                if self.discharge(node, &mut active) {
                    active.pop_front();
                } else {
                    self.relabel(node);
                    until_update = until_update.saturating_sub(self.arcs[node].len() + 4);
                }
            }
        }
    }

    /// Lists the nodes whose excess has this sign.
    fn nodes_with(&self, sign: i32) -> Vec<u32> {
        let nodes = 0..self.arcs.len();
        nodes
            .filter(|&node| self.excess[node as usize].signum() == sign)
            .collect()
    }

    /// Fills every residual arc of negative cost. None of those is unbounded.
    fn fill_negative_arcs(&mut self) {
        for tail in 0..self.arcs.len() {
            for index in self.arcs.range(tail) {
                let arc = self.arcs.items()[index];
                if arc.residual > 0 && arc.cost < 0 {
                    self.push(tail, index, arc.residual);
                }
            }
        }
    }

    /// Pushes a node's excess along arcs of negative reduced cost, and says whether all of it went.
    #[inline]
    fn discharge(&mut self, node: u32, active: &mut VecDeque<u32>) -> bool {
        let range = self.arcs.range(node);
        for index in range.start + self.current_arc[node as usize] as usize..range.end {
            let arc = self.arcs.items()[index];
            if arc.residual == 0 || self.reduced(node, &arc) >= 0 {
                continue;
            }
            let amount = arc.residual.min(self.excess[node as usize] as u32);
            self.push(node, index, amount);
            if (1..=amount as i32).contains(&self.excess[arc.head as usize]) {
                active.push_back(arc.head);
            }
            if self.excess[node as usize] == 0 {
                self.current_arc[node as usize] = (index - range.start) as u32;
                return true;
            }
        }
        false
    }

    /// Lowers a node's potential until its cheapest residual arc has a reduced cost of -1.
    #[inline]
    fn relabel(&mut self, node: u32) {
        let residual = self.arcs[node]
            .iter()
            .zip(0..)
            .filter(|(arc, _)| arc.residual > 0 && arc.head != node);
        let least = residual
            .map(|(arc, index)| (self.reduced(node, arc), index))
            .min();
        let (least, index) = least.expect("excess has a path");
        self.potentials[node as usize] -= least + 1;
        self.current_arc[node as usize] = index;
    }

    /// Changes all potentials at once. Going `FORWARD` from the excesses, it gives every deficit a
    /// path of negative reduced costs from one of them. Going backward it does the converse.
    fn update_potentials<const FORWARD: bool>(&mut self) {
        let sign = if FORWARD { 1 } else { -1 };
        let mut search = Distances::new(self.excess.len(), self.nodes_with(sign));
        let mut unreached = self.nodes_with(-sign).len();
        while unreached > 0 {
            let node = search.next_node().expect("excess has a path");
            unreached -= usize::from(self.excess[node as usize] * sign < 0);
            for arc in &self.arcs[node] {
                let is_residual = if FORWARD {
                    arc.residual > 0
                } else {
                    arc.twin_is_residual
                };
                if is_residual && search.is_farther(arc.head as usize) {
                    search.relax(arc.head, i64::from(sign) * self.reduced(node, arc) + 1);
                }
            }
        }
        for (potential, distance) in self.potentials.iter_mut().zip(search.capped()) {
            *potential += i64::from(sign) * distance;
        }
        self.current_arc.fill(0);
    }

    /// Returns unscaled potentials for the network's nodes that leave no reduced cost negative, by
    /// Bellman and Ford's method from the rounded ones. A path's errors add up to less than a cost
    /// of 1, so no potential falls more than once.
    fn whole_potentials(&self) -> Vec<i64> {
        let rounded = |potential| potential >> self.scale.trailing_zeros();
        let mut potentials: Vec<i64> = self.potentials.iter().copied().map(rounded).collect();
        let mut unscanned: Vec<u32> = (0..self.arcs.len()).rev().collect();
        while let Some(tail) = unscanned.pop() {
            for arc in self.arcs[tail].iter().filter(|arc| arc.residual > 0) {
                let bound = potentials[tail as usize] + i64::from(arc.cost);
                if bound < potentials[arc.head as usize] {
                    potentials[arc.head as usize] = bound;
                    unscanned.push(arc.head);
                }
            }
        }
        self.node_of
            .iter()
            .map(|&node| potentials[node as usize])
            .collect()
    }
}
