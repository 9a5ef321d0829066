//! A flow network.
//!
//! There is no source or sink. Each node has an *excess*, or a *deficit* if that is negative.
//!
//! Most edges of a large group never carry flow, so the layout is made for passing over them: a
//! search reads four bytes of each, and an edge's reverse arc is listed only once it is used.

use std::ops::Range;
use std::slice;

use crate::model::{Lists, ListsFiller, SlotSet};

#[derive(Clone, Copy, PartialEq)]
pub struct Edge {
    pub capacity: u32,
    pub cost: i32,
}

impl Edge {
    /// This edge costs nothing, and no flow can fill it.
    pub const FREE: Self = Self {
        capacity: 1 << 30,
        cost: 0,
    };
}

/// An arc of the residual graph is one direction of an edge.
#[derive(Clone, Copy)]
pub struct Arc {
    pub head: u32,
    pub edge: u32,
    pub forward: bool,
}

pub struct Network {
    pub excess: Vec<i32>,
    /// Each node has a list of the heads of its edges. An edge's index is its position here.
    heads: Lists,
    /// Only the first edges have their capacity and cost listed. The rest are [`Edge::FREE`].
    listed: Vec<Edge>,
    flows: Vec<u32>,
    /// An edge is used once it has carried flow.
    used: SlotSet,
    /// Each node has a list of the used edges that lead to it, as their tail and their index.
    reverse: ListsFiller<(u32, u32)>,
}

impl Network {
    pub fn new(excess: Vec<i32>, heads: Lists, listed: Vec<Edge>) -> Self {
        let mut in_degrees = vec![0; excess.len()];
        for &head in heads.items() {
            in_degrees[head as usize] += 1;
        }
        let edges = heads.items().len();
        Self {
            excess,
            heads,
            listed,
            flows: vec![0; edges],
            used: SlotSet::new(edges as u32),
            reverse: ListsFiller::new(in_degrees),
        }
    }

    /// Returns the indices of the edges that leave a node.
    #[inline]
    pub fn edges(&self, node: u32) -> Range<usize> {
        self.heads.range(node)
    }

    /// Puts the nodes with the fewest edges first, as they have the least choice. Where all have
    /// about as many that gains little, and they stay in the order in which memory is best read.
    pub fn sort_by_degree(&self, nodes: &mut [u32]) {
        let degree = |&node: &u32| self.edges(node).len();
        let least = nodes.iter().map(degree).min().unwrap_or(0);
        if nodes.iter().any(|node| degree(node) > 4 * least) {
            nodes.sort_by_key(degree);
        }
    }

    #[inline]
    pub fn heads(&self, node: u32) -> &[u32] {
        &self.heads[node]
    }

    #[inline]
    pub fn flows(&self, node: u32) -> &[u32] {
        &self.flows[self.edges(node)]
    }

    /// Lists the head and the flow of each edge that carries flow from a node.
    #[inline]
    pub fn outflows(&self, node: u32) -> impl Iterator<Item = (u32, u32)> {
        let edges = self.heads(node).iter().zip(self.flows(node));
        edges.filter_map(|(&head, &flow)| (flow > 0).then_some((head, flow)))
    }

    /// Lists the tail and the flow of each used edge that leads to a node.
    #[inline]
    pub fn inflows(&self, node: u32) -> impl Iterator<Item = (u32, u32)> {
        (self.reverse.filled(node).iter()).map(|&(tail, edge)| (tail, self.flows[edge as usize]))
    }

    /// Lists a node's forward arcs and then its reverse arcs, less the first `skipped`.
    #[inline(always)]
    pub fn arcs(&self, node: u32, skipped: usize) -> Arcs<'_> {
        let heads = self.heads(node);
        let skipped_edges = skipped.min(heads.len());
        Arcs {
            heads: heads[skipped_edges..].iter(),
            end: self.edges(node).end as u32,
            reverse: self.reverse.filled(node)[skipped - skipped_edges..].iter(),
        }
    }

    #[inline]
    pub fn edge(&self, arc: Arc) -> Edge {
        *self.listed.get(arc.edge as usize).unwrap_or(&Edge::FREE)
    }

    #[inline]
    pub fn flow(&self, arc: Arc) -> u32 {
        self.flows[arc.edge as usize]
    }

    /// Returns an arc's residual capacity, which is how much more it can carry.
    #[inline]
    pub fn residual(&self, arc: Arc) -> u32 {
        if arc.forward {
            self.edge(arc).capacity - self.flow(arc)
        } else {
            self.flow(arc)
        }
    }

    #[inline]
    pub fn cost(&self, arc: Arc) -> i32 {
        let cost = self.edge(arc).cost;
        if arc.forward { cost } else { -cost }
    }

    #[inline]
    pub fn forward(&self, edge: usize) -> Arc {
        Arc {
            head: self.heads.items()[edge],
            edge: edge as u32,
            forward: true,
        }
    }

    /// Sends as much of `tail`'s excess along one of its edges as the head's deficit takes.
    #[inline]
    pub fn fill_deficit(&mut self, tail: u32, edge: usize) {
        let arc = self.forward(edge);
        let amount = self.excess[tail as usize].min(-self.excess[arc.head as usize]);
        if amount > 0 {
            self.push(tail, arc, amount.min(self.residual(arc) as i32));
        }
    }

    /// Sends `amount` from `tail` along an arc, or takes it back if it is negative.
    #[inline(always)]
    pub fn push(&mut self, tail: u32, arc: Arc, amount: i32) {
        let flow = &mut self.flows[arc.edge as usize];
        *flow = flow.wrapping_add_signed(if arc.forward { amount } else { -amount });
        if arc.forward && self.used.insert(arc.edge) {
            self.reverse.add(arc.head, (tail, arc.edge));
        }
        self.excess[tail as usize] -= amount;
        self.excess[arc.head as usize] += amount;
    }
}

/// These are the arcs of one node that a search has yet to look at.
pub struct Arcs<'a> {
    heads: slice::Iter<'a, u32>,
    /// The node's last edge has the index before this one.
    end: u32,
    reverse: slice::Iter<'a, (u32, u32)>,
}

impl Arcs<'_> {
    #[inline]
    pub fn len(&self) -> usize {
        self.heads.len() + self.reverse.len()
    }

    /// Returns the next arc whose head is of `interest`.
    #[inline]
    pub fn next_to(&mut self, interest: impl Fn(usize) -> bool) -> Option<Arc> {
        let (head, edge, forward) = match self.heads.find(|&&head| interest(head as usize)) {
            Some(&head) => (head, self.end - self.heads.len() as u32 - 1, true),
            None => {
                let &(head, edge) = self.reverse.find(|&&(head, _)| interest(head as usize))?;
                (head, edge, false)
            }
        };
        Some(Arc {
            head,
            edge,
            forward,
        })
    }
}
