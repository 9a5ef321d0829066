//! Minimum-cost flow, by the primal-dual method.
//!
//! Each node has a price, and an arc's *reduced cost* is its cost less the rise in price along it.
//! No arc with room that excess can reach has a negative one, so there is never a cheaper way to
//! move what has moved. A phase fills the arcs of reduced cost zero, and then Dijkstra's search
//! raises prices until every node has such a path from its nearest source.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::maximum::{Search, Usable};
use super::network::{Arc, Network};

/// Ordinary handovers happen in the first phases. Later ones have little choice of path.
const RATIONED_PHASES: u32 = 4;

/// Moves all excess to the wanting nodes at the least cost. There must be a way to move it all,
/// and at the start no arc with room may have a negative cost.
///
/// The first phases open with one pass in which an arc takes only what `ration` allows. That
/// decides between equally cheap flows, and cannot make the result dearer.
pub(super) fn solve(network: &mut Network, ration: Option<impl Usable>) {
    let mut prices = Prices::new(network.excess.len());
    let mut search = Search::new(network);
    search.find_sources(network);
    // After a rise in prices some excess has a free path, so each phase lessens the total.
    for phase in 0.. {
        let is_free = |network: &Network, tail, arc| prices.reduced(network, tail, arc) == 0;
        let free = |network: &Network, tail, arc| {
            if is_free(network, tail, arc) {
                network.room(arc)
            } else {
                0
            }
        };
        let ration = ration.as_ref().filter(|_| phase < RATIONED_PHASES);
        let has_path = ration.is_none_or(|ration| {
            search.advance(network, &free, &|network: &Network, tail, arc| {
                if is_free(network, tail, arc) {
                    ration(network, tail, arc)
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
        prices.raise(network, &search.sources);
    }
}

struct Prices {
    prices: Vec<i64>,
    /// Between searches, `i64::MAX` everywhere.
    distance: Vec<i64>,
    /// The nodes whose distance is final. Those past the search's place are still to be scanned.
    settled: Vec<u32>,
    farther: BinaryHeap<Reverse<(i64, u32)>>,
}

impl Prices {
    fn new(nodes: usize) -> Self {
        Self {
            prices: vec![0; nodes],
            distance: vec![i64::MAX; nodes],
            settled: Vec::new(),
            farther: BinaryHeap::new(),
        }
    }

    #[inline]
    fn reduced(&self, network: &Network, tail: u32, arc: Arc) -> i64 {
        i64::from(network.cost(arc)) + self.prices[tail as usize] - self.prices[arc.head as usize]
    }

    /// Raises each price by the node's distance from the sources. A node that they cannot reach
    /// keeps its price: no flow will ever come to it again.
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
                if there < self.distance[arc.head as usize] && network.room(arc) > 0 {
                    self.distance[arc.head as usize] = there;
                    if there == here {
                        self.settled.push(arc.head);
                    } else {
                        self.farther.push(Reverse((there, arc.head)));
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
            self.prices[node as usize] +=
                std::mem::replace(&mut self.distance[node as usize], i64::MAX);
        }
    }

    fn settle_nearest(&mut self) -> Option<u32> {
        let mut entries = std::iter::from_fn(|| self.farther.pop());
        let Reverse((_, node)) =
            entries.find(|&Reverse((at, node))| at == self.distance[node as usize])?;
        self.settled.push(node);
        Some(node)
    }
}
