//! A maximum flow moves as much excess as possible to the nodes with a deficit.
//!
//! The method is Dinic's, with one change: a pass serves every deficit that it reaches,
//! however far. A chain then takes a few passes, not one for each distance. A pass is
//! O(nodes × arcs) at worst, and close to linear in practice.

use super::network::{Arc, Network};
use crate::model::NONE;

/// Says which arcs a search may use.
pub trait Usable {
    /// Says how much may be sent along an arc. That is at most its residual capacity.
    fn amount(&self, network: &Network, tail: u32, arc: Arc) -> u32;

    /// Rules out arcs from `tail` by their head alone, which is much quicker.
    #[inline]
    fn heads(&self, _tail: u32) -> impl Fn(usize) -> bool {
        |_| true
    }
}

impl<F: Fn(&Network, u32, Arc) -> u32> Usable for F {
    #[inline]
    fn amount(&self, network: &Network, tail: u32, arc: Arc) -> u32 {
        self(network, tail, arc)
    }
}

/// Each node is in the part with this number, and an arc is usable if it stays within its part.
pub struct WithinParts<'a>(pub &'a [u32]);

impl Usable for WithinParts<'_> {
    #[inline]
    fn amount(&self, network: &Network, _: u32, arc: Arc) -> u32 {
        network.residual(arc)
    }

    #[inline]
    fn heads(&self, tail: u32) -> impl Fn(usize) -> bool {
        let (parts, part) = (self.0, self.0[tail as usize]);
        move |head| parts[head] == part
    }
}

pub struct MaxFlow {
    /// The sources are the nodes that had an excess after the last pass.
    pub sources: Vec<u32>,
    /// A node in `reached` is this many arcs from a source. The others have `NONE`.
    level: Vec<u32>,
    reached: Vec<u32>,
    /// This pass has given up on this many arcs of each node in `reached`.
    current_arc: Vec<u32>,
    /// Flow is on its way through these nodes. Each has the arc and the amount that it sent on.
    path: Vec<(u32, Arc, i32)>,
}

impl MaxFlow {
    pub fn new(network: &Network) -> Self {
        let nodes = network.excess.len();
        Self {
            sources: Vec::new(),
            level: vec![NONE; nodes],
            reached: Vec::with_capacity(nodes),
            current_arc: vec![0; nodes],
            path: Vec::new(),
        }
    }

    /// Notes which nodes have an excess. Call it first, and after any change from outside.
    pub fn find_sources(&mut self, network: &Network) {
        let nodes = 0..self.level.len() as u32;
        self.sources.clear();
        self.sources
            .extend(nodes.filter(|&node| network.excess[node as usize] > 0));
        network.sort_by_degree(&mut self.sources);
    }

    pub fn maximize(&mut self, network: &mut Network, usable: &impl Usable) {
        // Each pass that finds a path lessens the total excess.
        while self.advance(network, usable, usable) {}
    }

    /// Says whether excess can get to a node, if [`Self::maximize`] has left some deficit.
    pub fn is_reached(&self, node: u32) -> bool {
        self.level[node as usize] != NONE
    }

    /// Makes one pass, which sends only what `quota` allows. Returns false if no `usable` path leads
    /// from an excess to a deficit.
    pub fn advance(
        &mut self,
        network: &mut Network,
        usable: &impl Usable,
        quota: &impl Usable,
    ) -> bool {
        if !self.label(network, usable) {
            return false;
        }
        for index in 0..self.sources.len() {
            self.drain(network, self.sources[index], quota);
        }
        self.sources
            .retain(|&node| network.excess[node as usize] > 0);
        true
    }

    /// Searches breadth first from the sources, and says whether it came to a deficit.
    fn label(&mut self, network: &Network, usable: &impl Usable) -> bool {
        let (level, reached) = (&mut self.level[..], &mut self.reached);
        for node in reached.drain(..) {
            level[node as usize] = NONE;
            self.current_arc[node as usize] = 0;
        }
        reached.extend(&self.sources);
        reached.iter().for_each(|&node| level[node as usize] = 0);
        let deficits = network.excess.iter().filter(|&&excess| excess < 0).count();
        let (mut found, mut done, mut deepest) = (0, 0, NONE);
        while let Some(&node) = reached.get(done)
            && found < deficits
            && reached.len() < level.len()
        {
            done += 1;
            let next = level[node as usize] + 1;
            let (mut arcs, allowed) = (network.arcs(node, 0), usable.heads(node));
            while let Some(arc) = arcs.next_to(|head| level[head] == NONE && allowed(head)) {
                if usable.amount(network, node, arc) > 0 {
                    level[arc.head as usize] = next;
                    reached.push(arc.head);
                    if network.excess[arc.head as usize] < 0 {
                        (found, deepest) = (found + 1, next);
                    }
                }
            }
        }
        // Carrying flow to any other node as deep as the deepest deficit would be in vain.
        for &node in reached.iter().rev() {
            if level[node as usize] < deepest {
                break;
            }
            level[node as usize] = NONE;
        }
        found > 0
    }

    /// Carries a source's excess down the levels, and brings back what finds no deficit. Every step
    /// moves flow or passes an arc. The path is a list, as it can be as long as the group.
    fn drain(&mut self, network: &mut Network, source: u32, usable: &impl Usable) {
        let mut node = source;
        loop {
            if let Some((arc, amount)) = self.step(network, node, usable) {
                self.path.push((node, arc, amount));
                node = arc.head;
                continue;
            }
            let Some((tail, arc, sent)) = self.path.pop() else {
                return;
            };
            let stuck = network.excess[node as usize].min(sent);
            if stuck > 0 {
                self.level[node as usize] = NONE;
                network.push(tail, arc, -stuck);
                self.current_arc[tail as usize] += 1;
            }
            node = tail;
        }
    }

    /// Hands a node's excess to neighbours with a deficit until some must be carried further, and
    /// then returns the arc that it went along and the amount.
    #[inline]
    fn step(
        &mut self,
        network: &mut Network,
        node: u32,
        usable: &impl Usable,
    ) -> Option<(Arc, i32)> {
        let (next, allowed) = (self.level[node as usize] + 1, usable.heads(node));
        while network.excess[node as usize] > 0 {
            let current_arc = &mut self.current_arc[node as usize];
            let mut arcs = network.arcs(node, *current_arc as usize);
            let (level, excess) = (&self.level[..], &network.excess[..self.level.len()]);
            let before = arcs.len();
            let (arc, residual) = loop {
                let arc = arcs
                    .next_to(|head| allowed(head) && (level[head] == next || excess[head] < 0))?;
                if let residual @ 1.. = usable.amount(network, node, arc) {
                    break (arc, residual);
                }
            };
            *current_arc += (before - arcs.len() - 1) as u32;
            let mut amount = network.excess[node as usize].min(residual as i32);
            if self.level[arc.head as usize] != next {
                amount = amount.min(-network.excess[arc.head as usize]);
            }
            network.push(node, arc, amount);
            if network.excess[arc.head as usize] > 0 {
                return Some((arc, amount));
            }
        }
        None
    }
}
