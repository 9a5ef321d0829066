//! Cost scaling finishes a minimum-cost flow that has long paths of many different costs.
//!
//! The method is Goldberg and Tarjan's. It lets a residual arc's reduced cost fall to -ε, so that
//! each node can push its excess on or lower its potential by itself, with no phase for each cost
//! of path. The flow is then nearly the cheapest. It is accepted once whole potentials are found
//! that leave no reduced cost negative, which proves it the cheapest. Otherwise ε shrinks.
//! At worst that takes O(nodes² × arcs × log nodes) steps.

use std::collections::VecDeque;
use std::iter;

use super::components::components;
use super::distances::Distances;
use super::network::{Edge, Network};
use crate::model::Lists;

/// The first ε is this part of a cost of 1. It is so small that one round is usually enough.
const FIRST_DIVISOR: i64 = 128;
/// Each further round divides ε by this.
const DIVISOR: i64 = 8;
/// The search for a proof gives up once it has read each arc this often, on average.
const SCANS_PER_PROOF: usize = 8;

/// Moves all excess to the deficits at the least cost, from any flow. A cost is a small major
/// part times `weight`, plus a small minor part.
///
/// The major costs are minimized first. All flows that do so agree on the edges whose reduced cost
/// is then not zero, so the minor costs are minimized on the other edges alone.
pub fn finish(network: &mut Network, weight: i32) {
    let major = |cost: i32| (cost + weight / 2).div_euclid(weight);
    let nodes = 0..network.excess.len() as u32;
    let mut edges: Vec<_> = nodes
        .flat_map(|tail| network.edges(tail).map(move |edge| (tail, edge as u32)))
        .collect();
    let cost = |&(_, edge): &(u32, u32)| network.cost(network.forward(edge as usize));
    if edges.iter().any(|edge| major(cost(edge)) != 0) {
        minimize(network, &mut edges, major);
        keep_cycles(network, &mut edges);
    }
    minimize(network, &mut edges, |cost| cost - major(cost) * weight);
}

/// Minimizes one part of the cost by changing the flow on `edges`, which are given as their tail
/// and their index. Then drops from them those whose reduced cost is not zero.
fn minimize(network: &mut Network, edges: &mut Vec<(u32, u32)>, part: impl Fn(i32) -> i32) {
    let (mut graph, forward_arcs) = Graph::new(network, edges, part);
    let mut epsilon = (graph.scale / FIRST_DIVISOR).max(1);
    // A proof is always found when ε is 1.
    let potentials = loop {
        graph.refine(epsilon);
        match graph.proof() {
            Some(potentials) => break potentials,
            None => epsilon = (epsilon / DIVISOR).max(1),
        }
    };
    let mut forward_arcs = forward_arcs.into_iter();
    edges.retain(|&(tail, edge)| {
        let arc = graph.arcs.items()[forward_arcs.next().expect("one for each edge") as usize];
        let in_network = network.forward(edge as usize);
        let change = network.residual(in_network) as i32 - arc.residual as i32;
        if change != 0 {
            network.push(tail, in_network, change);
        }
        potentials[tail as usize] + i64::from(arc.cost) == potentials[arc.head as usize]
    });
}

/// Drops those of `edges` that lie on no cycle of their residual arcs, as their flow cannot change.
fn keep_cycles(network: &Network, edges: &mut Vec<(u32, u32)>) {
    let arcs = edges.iter().flat_map(|&(tail, edge)| {
        let arc = network.forward(edge as usize);
        let forward = (network.residual(arc) > 0).then_some((tail, arc.head));
        forward
            .into_iter()
            .chain((network.flow(arc) > 0).then_some((arc.head, tail)))
    });
    let labels = components(&Lists::grouped(network.excess.len() as u32, arcs));
    edges.retain(|&(tail, edge)| {
        labels[tail as usize] == labels[network.forward(edge as usize).head as usize]
    });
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
    arcs: Lists<Arc>,
    excess: Vec<i32>,
    /// Potentials and ε count a cost of 1 as this power of two, which exceeds the number of nodes.
    scale: i64,
    potentials: Vec<i64>,
    /// None of a node's arcs before this many has a negative reduced cost and residual capacity.
    current_arc: Vec<u32>,
}

impl Graph {
    /// Also returns the index of each edge's forward arc.
    fn new(network: &Network, edges: &[(u32, u32)], part: impl Fn(i32) -> i32) -> (Self, Vec<u32>) {
        let nodes = network.excess.len();
        let mut degrees = vec![0; nodes];
        for &(tail, edge) in edges {
            degrees[tail as usize] += 1;
            degrees[network.forward(edge as usize).head as usize] += 1;
        }
        let mut arcs = Lists::with_capacity(nodes, 2 * edges.len());
        (degrees.iter()).for_each(|&degree| arcs.push(iter::repeat_n(Arc::default(), degree)));
        let mut unset: Vec<_> = (0..arcs.len())
            .map(|node| arcs.range(node).start as u32)
            .collect();
        let forward_arcs = edges.iter().map(|&(tail, edge)| {
            let arc = network.forward(edge as usize);
            let (residual, flow) = (network.residual(arc), network.flow(arc));
            let cost = i16::try_from(part(network.cost(arc))).expect("each part is small");
            let [forward, reverse] = [tail, arc.head].map(|node| {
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
            arcs.items_mut()[forward as usize] = new(arc.head, reverse, residual, cost, flow);
            arcs.items_mut()[reverse as usize] = new(tail, forward, flow, -cost, residual);
            forward
        });
        let forward_arcs = forward_arcs.collect();
        let graph = Self {
            arcs,
            excess: network.excess.clone(),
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

    /// Moves all excess, and leaves no residual arc with a reduced cost below -ε.
    fn refine(&mut self, epsilon: i64) {
        self.clear_negative_arcs();
        let has_excess = |&node: &u32| self.excess[node as usize] > 0;
        let mut active: VecDeque<u32> = (0..self.arcs.len()).filter(has_excess).collect();
        // A global update is due when relabelling has cost about as much as one.
        let mut until_update = 0;
        // Potentials only fall, and that of a node with excess is bounded by its path to a deficit.
        while let Some(&node) = active.front() {
            if until_update == 0 {
                self.update_potentials(epsilon, active.len());
                until_update = self.arcs.items().len();
            }
            if self.discharge(node, &mut active) {
                active.pop_front();
            } else {
                self.relabel(node, epsilon);
                until_update = until_update.saturating_sub(self.arcs[node].len() + 4);
            }
        }
    }

    /// Fills every residual arc of negative reduced cost. An unbounded one cannot be filled, so its
    /// head's potential is lowered first. That ends, since no unbounded arc has a negative cost.
    fn clear_negative_arcs(&mut self) {
        let mut lowered = true;
        while std::mem::take(&mut lowered) {
            for tail in 0..self.arcs.len() {
                for arc in &self.arcs[tail] {
                    if arc.residual > Edge::FREE.capacity / 2 && self.reduced(tail, arc) < 0 {
                        self.potentials[arc.head as usize] += self.reduced(tail, arc);
                        lowered = true;
                    }
                }
            }
        }
        for tail in 0..self.arcs.len() {
            for index in self.arcs.range(tail) {
                let arc = self.arcs.items()[index];
                if arc.residual > 0 && self.reduced(tail, &arc) < 0 {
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

    /// Lowers a node's potential until its cheapest residual arc has a reduced cost of -ε.
    #[inline]
    fn relabel(&mut self, node: u32, epsilon: i64) {
        let residual = self.arcs[node].iter().filter(|arc| arc.residual > 0);
        let least = residual.map(|arc| self.reduced(node, arc)).min();
        self.potentials[node as usize] -= least.expect("excess has a path") + epsilon;
        self.current_arc[node as usize] = 0;
    }

    /// Lowers all potentials at once, until each of the `active` nodes with excess has a path of
    /// negative reduced costs to a deficit. The search runs backwards from the deficits.
    fn update_potentials(&mut self, epsilon: i64, mut active: usize) {
        let deficits = (0..self.arcs.len()).filter(|&node| self.excess[node as usize] < 0);
        let mut search = Distances::new(self.excess.len(), deficits.collect());
        while active > 0 {
            let node = search.next_node().expect("excess has a path");
            active -= usize::from(self.excess[node as usize] > 0);
            for arc in &self.arcs[node] {
                if arc.twin_is_residual && search.is_farther(arc.head as usize) {
                    // The twin's reduced cost turns negative after this many steps of ε.
                    let steps = (-self.reduced(node, arc) >> epsilon.trailing_zeros()) + 1;
                    search.relax(arc.head, steps);
                }
            }
        }
        for (potential, steps) in self.potentials.iter_mut().zip(search.capped()) {
            *potential -= steps * epsilon;
        }
        self.current_arc.fill(0);
    }

    /// Looks for unscaled potentials that leave no reduced cost negative, by Bellman and Ford's
    /// method from the rounded ones. When ε is 1 a path's errors add up to less than a cost of 1,
    /// so no potential falls more than once and the search cannot run out of scans.
    fn proof(&self) -> Option<Vec<i64>> {
        let rounded = |potential| potential >> self.scale.trailing_zeros();
        let mut potentials: Vec<i64> = self.potentials.iter().copied().map(rounded).collect();
        let mut queue: VecDeque<u32> = (0..self.arcs.len()).collect();
        let mut is_queued = vec![true; queue.len()];
        let mut budget = SCANS_PER_PROOF * self.arcs.items().len();
        while let Some(tail) = queue.pop_front() {
            is_queued[tail as usize] = false;
            budget = budget.checked_sub(self.arcs[tail].len())?;
            for arc in self.arcs[tail].iter().filter(|arc| arc.residual > 0) {
                let bound = potentials[tail as usize] + i64::from(arc.cost);
                if bound < potentials[arc.head as usize] {
                    potentials[arc.head as usize] = bound;
                    if !std::mem::replace(&mut is_queued[arc.head as usize], true) {
                        queue.push_back(arc.head);
                    }
                }
            }
        }
        Some(potentials)
    }
}
