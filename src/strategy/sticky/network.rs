//! A flow network.
//!
//! There is no source or sink. Each node has an *excess*, which is negative where flow is wanted.
//!
//! Most edges of a large group never carry flow, so the layout is made for passing over them: a
//! search reads four bytes of each, and the way back along an edge is listed only once it is used.

use std::ops::Range;
use std::slice;

use crate::model::{Lists, ListsFiller, SlotSet};

#[derive(Clone, Copy)]
pub(super) struct Terms {
    pub capacity: u32,
    pub cost: i32,
}

impl Terms {
    /// No cost, and a capacity that no flow can fill.
    pub const FREE: Self = Self {
        capacity: 1 << 30,
        cost: 0,
    };
}

/// One direction of an edge.
#[derive(Clone, Copy)]
pub(super) struct Arc {
    pub head: u32,
    pub edge: u32,
    pub forward: bool,
}

pub(super) struct Network {
    pub excess: Vec<i32>,
    /// Where each node's edges lead. Edges are numbered end to end.
    heads: Lists,
    /// Of the first edges. The rest are [`Terms::FREE`].
    terms: Vec<Terms>,
    flows: Vec<u32>,
    /// The edges that have ever carried flow.
    used: SlotSet,
    /// For each node, the tail and the number of each used edge that leads to it.
    ways_back: ListsFiller<(u32, u32)>,
}

impl Network {
    pub fn new(excess: Vec<i32>, heads: Lists, terms: Vec<Terms>) -> Self {
        let mut arrivals = vec![0; excess.len()];
        for &head in heads.items() {
            arrivals[head as usize] += 1;
        }
        let edges = heads.items().len();
        Self {
            excess,
            heads,
            terms,
            flows: vec![0; edges],
            used: SlotSet::new(edges as u32),
            ways_back: ListsFiller::new(arrivals),
        }
    }

    /// The numbers of the edges that leave a node.
    #[inline]
    pub fn edges(&self, node: u32) -> Range<usize> {
        self.heads.range(node)
    }

    /// Puts the nodes with the fewest edges first, as they have the least choice. Where all have
    /// about as many that gains little, and they stay in the order in which memory is best read.
    pub fn sort_by_choice(&self, nodes: &mut [u32]) {
        let choice = |&node: &u32| self.edges(node).len();
        let least = nodes.iter().map(choice).min().unwrap_or(0);
        if nodes.iter().any(|node| choice(node) > 4 * least) {
            nodes.sort_by_key(choice);
        }
    }

    /// Where the edges that leave a node lead.
    #[inline]
    pub fn heads(&self, node: u32) -> &[u32] {
        &self.heads[node]
    }

    /// The flows on the edges that leave a node.
    #[inline]
    pub fn flows(&self, node: u32) -> &[u32] {
        &self.flows[self.edges(node)]
    }

    /// A node's arcs after the first `skipped`: its edges, and then its ways back.
    #[inline(always)]
    pub fn arcs(&self, node: u32, skipped: usize) -> Arcs<'_> {
        let heads = self.heads(node);
        let skipped_edges = skipped.min(heads.len());
        Arcs {
            heads: heads[skipped_edges..].iter(),
            end: self.edges(node).end as u32,
            ways_back: self.ways_back.filled(node)[skipped - skipped_edges..].iter(),
        }
    }

    #[inline]
    fn terms(&self, arc: Arc) -> Terms {
        *self.terms.get(arc.edge as usize).unwrap_or(&Terms::FREE)
    }

    #[inline]
    pub fn flow(&self, arc: Arc) -> u32 {
        self.flows[arc.edge as usize]
    }

    /// How much more an arc can carry.
    #[inline]
    pub fn room(&self, arc: Arc) -> u32 {
        if arc.forward {
            self.terms(arc).capacity - self.flow(arc)
        } else {
            self.flow(arc)
        }
    }

    #[inline]
    pub fn cost(&self, arc: Arc) -> i32 {
        let cost = self.terms(arc).cost;
        if arc.forward { cost } else { -cost }
    }

    #[inline]
    fn forward(&self, edge: usize) -> Arc {
        Arc {
            head: self.heads.items()[edge],
            edge: edge as u32,
            forward: true,
        }
    }

    /// Sends `amount` along one of the edges that leave `tail`.
    #[inline]
    pub fn send(&mut self, tail: u32, edge: usize, amount: u32) {
        self.push(tail, self.forward(edge), amount as i32);
    }

    /// Sends as much of `tail`'s excess along one of its edges as the other end wants.
    #[inline]
    pub fn send_wanted(&mut self, tail: u32, edge: usize) {
        let arc = self.forward(edge);
        let amount = self.excess[tail as usize].min(-self.excess[arc.head as usize]);
        if amount > 0 {
            self.push(tail, arc, amount.min(self.room(arc) as i32));
        }
    }

    /// Sends `amount` from `tail` along an arc, or takes it back if it is negative.
    #[inline(always)]
    pub fn push(&mut self, tail: u32, arc: Arc, amount: i32) {
        let flow = &mut self.flows[arc.edge as usize];
        *flow = flow.wrapping_add_signed(if arc.forward { amount } else { -amount });
        if self.used.insert(arc.edge) {
            self.ways_back.add(arc.head, (tail, arc.edge));
        }
        self.excess[tail as usize] -= amount;
        self.excess[arc.head as usize] += amount;
    }
}

/// The arcs of one node that a search has yet to look at.
pub(super) struct Arcs<'a> {
    heads: slice::Iter<'a, u32>,
    /// The number after that of the node's last edge.
    end: u32,
    ways_back: slice::Iter<'a, (u32, u32)>,
}

impl Arcs<'_> {
    #[inline]
    pub fn len(&self) -> usize {
        self.heads.len() + self.ways_back.len()
    }

    /// The next arc whose head is of `interest`.
    #[inline]
    pub fn next_to(&mut self, interest: impl Fn(usize) -> bool) -> Option<Arc> {
        let (head, edge, forward) = match self.heads.find(|&&head| interest(head as usize)) {
            Some(&head) => (head, self.end - self.heads.len() as u32 - 1, true),
            None => {
                let &(head, edge) = self.ways_back.find(|&&(head, _)| interest(head as usize))?;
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
