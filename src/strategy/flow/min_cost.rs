//! A minimum-cost flow is found by the primal-dual method.
//!
//! Each node has a potential, and an arc's *reduced cost* is its cost less the rise in potential
//! along it. No residual arc that excess can reach has a negative one, so there is never a cheaper
//! way to move what has moved. A phase fills the arcs of reduced cost zero, and then Dijkstra's
//! search raises potentials until every node has such a path from its nearest source.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::max_flow::{MaxFlow, Usable};
use super::network::{Arc, Network};

/// Ordinary handovers happen in the first phases. Later ones have little choice of path.
const QUOTA_PHASES: u32 = 4;

/// Moves all excess to the deficits at the least cost. There must be a way to move it all,
/// and at the start no residual arc may have a negative cost.
///
/// The first phases open with one pass in which an arc takes only what `quota` allows. That
/// decides between equally cheap flows, and cannot make the result dearer.
pub fn solve(network: &mut Network, quota: Option<impl Usable>) {
    let mut potentials = Potentials::new(network.excess.len());
    let mut search = MaxFlow::new(network);
    search.find_sources(network);
    // After a rise in potentials some excess has a free path, so each phase lessens the total.
    for phase in 0.. {
        let is_free = |network: &Network, tail, arc| potentials.reduced(network, tail, arc) == 0;
        let free = |network: &Network, tail, arc| {
            if is_free(network, tail, arc) {
                network.residual(arc)
            } else {
                0
            }
        };
        let quota = quota.as_ref().filter(|_| phase < QUOTA_PHASES);
        let has_path = quota.is_none_or(|quota| {
            search.advance(network, &free, &|network: &Network, tail, arc| {
                if is_free(network, tail, arc) {
                    quota(network, tail, arc)
                } else {
                    0
                }
            })
        });
        if has_path {
            search.maximize(network, &free);
        }
        if search.sources.is_empty() {
            return;
        }
        potentials.raise(network, &search.sources);
    }
}

struct Potentials {
    potentials: Vec<i64>,
    /// Every distance is `i64::MAX` between searches.
    distance: Vec<i64>,
    /// These nodes' distances are final. The search scans their arcs in this order.
    settled: Vec<u32>,
    queue: BinaryHeap<Reverse<(i64, u32)>>,
}

impl Potentials {
    fn new(nodes: usize) -> Self {
        Self {
            potentials: vec![0; nodes],
            distance: vec![i64::MAX; nodes],
            settled: Vec::new(),
            queue: BinaryHeap::new(),
        }
    }

    #[inline]
    fn reduced(&self, network: &Network, tail: u32, arc: Arc) -> i64 {
        i64::from(network.cost(arc)) + self.potentials[tail as usize]
            - self.potentials[arc.head as usize]
    }

    /// Raises each potential by the node's distance from the sources. A node that they cannot reach
    /// keeps its potential: no flow will ever come to it again.
    fn raise(&mut self, network: &Network, sources: &[u32]) {
        self.settled.extend(sources);
        (sources.iter()).for_each(|&node| self.distance[node as usize] = 0);
        let mut done = 0;
        while let Some(node) = self
            .settled
            .get(done)
            .copied()
            .or_else(|| self.settle_nearest())
        {
            done += 1;
            let here = self.distance[node as usize];
            let mut arcs = network.arcs(node, 0);
            while let Some(arc) = arcs.next_to(|head| self.distance[head] > here) {
                let there = here + self.reduced(network, node, arc);
                if there < self.distance[arc.head as usize] && network.residual(arc) > 0 {
                    self.distance[arc.head as usize] = there;
                    if there == here {
                        self.settled.push(arc.head);
                    } else {
                        self.queue.push(Reverse((there, arc.head)));
                    }
                }
            }
        }
        debug_assert!(
            self.settled
                .iter()
                .any(|&node| network.excess[node as usize] < 0)
        );
        for node in self.settled.drain(..) {
            self.potentials[node as usize] +=
                std::mem::replace(&mut self.distance[node as usize], i64::MAX);
        }
    }

    fn settle_nearest(&mut self) -> Option<u32> {
        let mut entries = std::iter::from_fn(|| self.queue.pop());
        let Reverse((_, node)) =
            entries.find(|&Reverse((at, node))| at == self.distance[node as usize])?;
        self.settled.push(node);
        Some(node)
    }
}
