//! A flow network, and maximum flow on it.
//!
//! There is no source or sink. Each node has an *excess*, which is negative where flow is wanted,
//! and flow moves from the one kind to the other. The method is Dinic's, with one change: a pass
//! serves every wanting node that it reaches, however far. A chain then takes a few passes, not one
//! for each distance. A pass is O(nodes × arcs) at worst, and close to linear in practice.

use crate::model::{Lists, ListsFiller, NONE};

/// The capacity of an arc that no flow can fill.
pub(super) const UNBOUNDED: u32 = 1 << 30;

/// One direction of an edge. The room of the backward arc is the edge's flow.
#[derive(Clone, Copy, Default)]
pub(super) struct Arc {
    pub head: u32,
    /// The position of the opposite arc.
    twin: u32,
    pub room: u32,
    pub cost: i32,
}

#[derive(Clone, Copy)]
pub(super) struct Edge {
    pub tail: u32,
    pub head: u32,
    pub capacity: u32,
    pub cost: i32,
}

impl Edge {
    pub fn unbounded(tail: u32, head: u32) -> Self {
        Self {
            tail,
            head,
            capacity: UNBOUNDED,
            cost: 0,
        }
    }
}

/// Something that can list a network's edges, the same ones each time.
pub(super) trait Edges {
    fn for_each(&self, visit: impl FnMut(Edge));
}

pub(super) struct Network {
    /// Each node's arcs, in the order in which their edges were listed.
    pub arcs: Lists<Arc>,
    pub excess: Vec<i32>,
    /// The nodes that have an excess, as of the last pass.
    pub sources: Vec<u32>,
    /// How many arcs from a source each node in `reached` is. `NONE` for the others.
    level: Vec<u32>,
    reached: Vec<u32>,
    /// For each node in `reached`, the first arc that this pass has not given up on.
    cursor: Vec<u32>,
    /// The nodes that flow is being carried through, and how much each sent to the next.
    path: Vec<(u32, i32)>,
}

impl Network {
    /// Edges of negative cost start full, so that the flow starts as the cheapest of its kind.
    pub fn new(mut excess: Vec<i32>, edges: &impl Edges) -> Self {
        let nodes = excess.len();
        let mut degrees = vec![0; nodes];
        edges.for_each(|edge| {
            degrees[edge.tail as usize] += 1;
            degrees[edge.head as usize] += 1;
        });
        let mut arcs = ListsFiller::new(degrees);
        edges.for_each(|edge| {
            let flow = if edge.cost < 0 { edge.capacity } else { 0 };
            if flow > 0 {
                excess[edge.tail as usize] -= flow as i32;
                excess[edge.head as usize] += flow as i32;
            }
            let arc = |head, twin, room, cost| Arc {
                head,
                twin,
                room,
                cost,
            };
            let (forward, backward) =
                (arcs.next_position(edge.tail), arcs.next_position(edge.head));
            arcs.add(
                edge.tail,
                arc(edge.head, backward, edge.capacity - flow, edge.cost),
            );
            arcs.add(edge.head, arc(edge.tail, forward, flow, -edge.cost));
        });
        Self {
            arcs: arcs.finish(),
            excess,
            sources: Vec::new(),
            level: vec![NONE; nodes],
            reached: Vec::with_capacity(nodes),
            cursor: vec![0; nodes],
            path: Vec::new(),
        }
    }

    /// Sends `amount` from `tail` along the arc at `position`, or takes it back if it is negative.
    #[inline]
    pub fn push(&mut self, tail: u32, position: usize, amount: i32) {
        let arcs = self.arcs.items_mut();
        let Arc { head, twin, .. } = arcs[position];
        arcs[position].room = arcs[position].room.wrapping_add_signed(-amount);
        arcs[twin as usize].room = arcs[twin as usize].room.wrapping_add_signed(amount);
        self.excess[tail as usize] -= amount;
        self.excess[head as usize] += amount;
    }

    /// Notes which nodes have an excess. Call it after changing `excess` by hand or by `push`.
    /// Those with the fewest arcs go first, as they have the least choice.
    pub fn find_sources(&mut self) {
        self.sources.clear();
        self.sources
            .extend((0..self.arcs.len()).filter(|&node| self.excess[node as usize] > 0));
        self.sources
            .sort_by_key(|&node| self.arcs.range(node).len());
    }

    /// Moves as much excess as possible. `usable` says how much of an arc's room may be used,
    /// given its tail.
    pub fn maximize(&mut self, usable: impl Fn(u32, &Arc) -> u32) {
        // Each pass that finds a way lessens the total excess.
        while self.advance(&usable) {}
    }

    /// After [`Self::maximize`]: whether the excess that is left can get to a node.
    pub fn is_reached(&self, node: u32) -> bool {
        self.level[node as usize] != NONE
    }

    /// One pass. False if no excess can get to a wanting node.
    pub fn advance(&mut self, usable: &impl Fn(u32, &Arc) -> u32) -> bool {
        if !self.label(usable) {
            return false;
        }
        for index in 0..self.sources.len() {
            self.drain(self.sources[index], usable);
        }
        self.sources.retain(|&node| self.excess[node as usize] > 0);
        true
    }

    /// Searches breadth first from the sources, and says whether it came to a wanting node.
    fn label(&mut self, usable: &impl Fn(u32, &Arc) -> u32) -> bool {
        for node in self.reached.drain(..) {
            self.level[node as usize] = NONE;
        }
        self.reached.extend(&self.sources);
        self.sources
            .iter()
            .for_each(|&node| self.level[node as usize] = 0);
        let wanting = self.excess.iter().filter(|&&excess| excess < 0).count();
        let (mut found, mut done) = (0, 0);
        while let Some(&node) = self.reached.get(done)
            && (found == 0 || found < wanting)
        {
            done += 1;
            let next = self.level[node as usize] + 1;
            for arc in &self.arcs[node] {
                if self.level[arc.head as usize] == NONE && usable(node, arc) > 0 {
                    self.level[arc.head as usize] = next;
                    self.reached.push(arc.head);
                    found += usize::from(self.excess[arc.head as usize] < 0);
                }
            }
        }
        for &node in &self.reached {
            self.cursor[node as usize] = self.arcs.range(node).start as u32;
        }
        found > 0
    }

    /// Carries a source's excess down the levels, and brings back what finds no taker. Every step
    /// moves flow or a cursor forward. The path is a list, as it can be as long as the group.
    fn drain(&mut self, source: u32, usable: &impl Fn(u32, &Arc) -> u32) {
        let mut node = source;
        loop {
            if let Some((head, amount)) = self.step(node, usable) {
                self.path.push((node, amount));
                node = head;
                continue;
            }
            let Some((tail, sent)) = self.path.pop() else {
                return;
            };
            let unplaced = self.excess[node as usize].min(sent);
            if unplaced > 0 {
                self.level[node as usize] = NONE;
                self.push(tail, self.cursor[tail as usize] as usize, -unplaced);
                self.cursor[tail as usize] += 1;
            }
            node = tail;
        }
    }

    /// Hands a node's excess to wanting neighbours until some must be carried further, and then
    /// returns the neighbour that has it and the amount sent.
    #[inline]
    fn step(&mut self, node: u32, usable: &impl Fn(u32, &Arc) -> u32) -> Option<(u32, i32)> {
        let next = self.level[node as usize] + 1;
        let end = self.arcs.range(node).end;
        while self.excess[node as usize] > 0 {
            let start = self.cursor[node as usize] as usize;
            let (offset, arc) =
                self.arcs.items()[start..end]
                    .iter()
                    .enumerate()
                    .find(|(_, arc)| {
                        let head = arc.head as usize;
                        (self.level[head] == next || self.excess[head] < 0) && usable(node, arc) > 0
                    })?;
            let head = arc.head;
            let mut amount = self.excess[node as usize].min(usable(node, arc) as i32);
            if self.level[head as usize] != next {
                amount = amount.min(-self.excess[head as usize]);
            }
            self.cursor[node as usize] = (start + offset) as u32;
            self.push(node, start + offset, amount);
            if self.excess[head as usize] > 0 {
                return Some((head, amount));
            }
        }
        None
    }
}
