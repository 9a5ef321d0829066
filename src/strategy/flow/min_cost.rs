//! A minimum-cost flow is found by the primal-dual method, where that is quick.
//!
//! Each node has a potential, and an arc's *reduced cost* is its cost less the rise in potential
//! along it. No residual arc has a negative one, so there is never a cheaper way to move what has
//! moved. A phase fills the arcs of reduced cost zero, and then Dijkstra's search raises potentials
//! until every deficit has such a path from its nearest source.
//!
//! An ordinary group is done in a few passes over the network, with nothing to set up. But each cost
//! of path needs a phase of its own, so a flow that takes longer is left to [`push_relabel`].

use super::distances::Distances;
use super::max_flow::{MaxFlow, Usable};
use super::network::{Arc, Network};
use super::push_relabel;

/// Ordinary groups need fewer passes than this.
const PASSES: usize = 10;

/// Moves all excess to the deficits at the least cost. There must be a way to move it all,
/// and at the start no residual arc may have a negative cost.
///
/// An edge's cost is a small *major* part times `weight`, plus a small *minor* part. The minor parts
/// along a cycle must add up to less than `weight`, and neither part of an unbounded edge's cost
/// may be negative.
///
/// Each phase opens with one pass in which an arc takes only what `quota` allows. That decides
/// between equally cheap flows, and cannot make the result dearer.
pub fn solve(network: &mut Network, weight: i32, quota: Option<impl Usable>) {
    if !primal_dual(network, quota) {
        push_relabel::finish(network, weight);
    }
}

/// Says whether all excess has moved within [`PASSES`].
fn primal_dual(network: &mut Network, quota: Option<impl Usable>) -> bool {
    let mut potentials = Potentials(vec![0; network.excess.len()]);
    let mut search = MaxFlow::new(network);
    search.find_sources(network);
    let mut opens_phase = true;
    for _ in 0..PASSES {
        let has_path = {
            let free = potentials.if_free(&|network: &Network, _, arc| network.residual(arc));
            match quota.as_ref().filter(|_| opens_phase) {
                Some(quota) => search.advance(network, &free, &potentials.if_free(quota)),
                None => search.advance(network, &free, &free),
            }
        };
        if search.sources.is_empty() {
            return true;
        }
        if !has_path {
            potentials.raise(network, &search.sources);
        }
        opens_phase = !has_path;
    }
    false
}

struct Potentials(Vec<i64>);

impl Potentials {
    #[inline]
    fn reduced(&self, network: &Network, tail: u32, arc: Arc) -> i64 {
        i64::from(network.cost(arc)) + self.0[tail as usize] - self.0[arc.head as usize]
    }

    /// Confines what is `usable` to the arcs of reduced cost zero.
    fn if_free(&self, usable: &impl Usable) -> impl Usable {
        move |network: &Network, tail, arc| match self.reduced(network, tail, arc) {
            0 => usable.amount(network, tail, arc),
            _ => 0,
        }
    }

    /// Raises each potential by the node's distance from the sources, up to the farthest deficit's.
    fn raise(&mut self, network: &Network, sources: &[u32]) {
        let mut search = Distances::new(self.0.len(), sources.to_vec());
        let mut deficits = network.excess.iter().filter(|&&excess| excess < 0).count();
        while let Some(node) = search.next_node() {
            deficits -= usize::from(network.excess[node as usize] < 0);
            if deficits == 0 {
                break;
            }
            let mut arcs = network.arcs(node, 0);
            while let Some(arc) = arcs.next_to(|head| search.is_farther(head)) {
                if network.residual(arc) > 0 {
                    search.relax(arc.head, self.reduced(network, node, arc));
                }
            }
        }
        for (potential, distance) in self.0.iter_mut().zip(search.capped()) {
            *potential += distance;
        }
    }
}
