//! Dijkstra's search finds each node's distance from the nearest of some origins.
//!
//! The caller scans the arcs. Most have length zero, and those bypass the heap.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

pub struct Distances {
    /// A node that has not been reached has `i64::MAX`.
    distances: Vec<i64>,
    /// These nodes' distances are final, and the first `scanned` have been handed to the caller.
    settled: Vec<u32>,
    scanned: usize,
    /// The last settled node is this far from the origins.
    radius: i64,
    queue: BinaryHeap<Reverse<(i64, u32)>>,
}

impl Distances {
    pub fn new(nodes: usize, origins: Vec<u32>) -> Self {
        let mut distances = vec![i64::MAX; nodes];
        (origins.iter()).for_each(|&node| distances[node as usize] = 0);
        Self {
            distances,
            settled: origins,
            scanned: 0,
            radius: 0,
            queue: BinaryHeap::new(),
        }
    }

    /// Returns the nearest node whose arcs are yet to be scanned.
    #[inline]
    pub fn next_node(&mut self) -> Option<u32> {
        while self.scanned == self.settled.len() {
            let Reverse((distance, node)) = self.queue.pop()?;
            if distance == self.distances[node as usize] {
                self.radius = distance;
                self.settled.push(node);
            }
        }
        self.scanned += 1;
        Some(self.settled[self.scanned - 1])
    }

    /// Says whether an arc of the node being scanned could bring `head` nearer.
    #[inline]
    pub fn is_farther(&self, head: usize) -> bool {
        self.distances[head] > self.radius
    }

    /// Follows an arc of the node being scanned. Its length must not be negative.
    #[inline]
    pub fn relax(&mut self, head: u32, length: i64) {
        let distance = self.radius + length;
        if distance < self.distances[head as usize] {
            self.distances[head as usize] = distance;
            if length == 0 {
                self.settled.push(head);
            } else {
                self.queue.push(Reverse((distance, head)));
            }
        }
    }

    /// Lists each node's distance. A node that the search has not settled counts as the farthest.
    pub fn capped(&self) -> impl Iterator<Item = i64> {
        (self.distances.iter()).map(|&distance| distance.min(self.radius))
    }
}
