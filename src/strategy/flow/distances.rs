//! Dijkstra's search finds each node's distance from the nearest of some origins.
//!
//! The caller scans the arcs. Most have length zero, and those bypass the heap.

pub struct Distances {
    /// A node that has not been reached has `i64::MAX`.
    distances: Vec<i64>,
    /// These nodes' distances are final, and the first `scanned` have been handed to the caller.
    settled: Vec<u32>,
    scanned: usize,
    /// The last settled node is this far from the origins.
    radius: i64,
    /// This is a radix heap. A node waits at the highest bit in which its distance is not `radius`.
    waiting: [Vec<(i64, u32)>; 63],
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
            waiting: [const { Vec::new() }; 63],
        }
    }

    /// Returns the nearest node whose arcs are yet to be scanned.
    #[inline]
    pub fn next_node(&mut self) -> Option<u32> {
        while self.scanned == self.settled.len() {
            let nearest = self.waiting.iter().position(|nodes| !nodes.is_empty())?;
            let mut nodes = std::mem::take(&mut self.waiting[nearest]);
            nodes.retain(|&(distance, node)| distance == self.distances[node as usize]);
            self.radius = nodes.iter().min().map_or(self.radius, |least| least.0);
            (nodes.drain(..)).for_each(|(distance, node)| self.enqueue(distance, node));
            self.waiting[nearest] = nodes;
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
            self.enqueue(distance, head);
        }
    }

    #[inline]
    fn enqueue(&mut self, distance: i64, node: u32) {
        match (distance ^ self.radius).checked_ilog2() {
            Some(bit) => self.waiting[bit as usize].push((distance, node)),
            None => self.settled.push(node),
        }
    }

    /// Lists each node's distance. A node that the search has not settled counts as the farthest.
    pub fn capped(&self) -> impl Iterator<Item = i64> {
        (self.distances.iter()).map(|&distance| distance.min(self.radius))
    }
}
