//! Relief: lowers the peak with a few moves that only pay together.
//!
//! No single move or swap brings a hot partition from a small member to a large one that is full
//! of light ones, or passes load along a chain of subscriptions. So the most utilized member may
//! overload a taker, provided that the taker can shed enough in its turn. This is an ejection chain.
//! It succeeds if everybody that it touches ends a margin below the old peak.
//!
//! The search is limited in depth and in work, so it can miss a chain. Unless it is confined to
//! free partitions it ignores who owns what, so that its answer is the same in the next round.

use super::exchange::Scope;
use super::loads::{Loads, Margin, Move};
use super::problem::Item;

/// How many members in a row a chain may overload.
const DEPTH: u32 = 3;

/// How many of the least utilized members that could take a partition are tried.
const TAKERS: usize = 8;

/// How many pairs of a partition and a member one search may look at, beside
/// [`WORK_FOR_EACH_MEMBER`].
const WORK: usize = 30_000;
const WORK_FOR_EACH_MEMBER: usize = 200;

/// Lowers the most utilized member by the margin, or else changes nothing and returns false.
pub(super) fn relieve(loads: &mut Loads<'_>, scope: Scope, margin: Margin) -> bool {
    let Some((peak, member)) = loads.ranking().next_back().filter(|&(peak, _)| peak > 0) else {
        return false;
    };
    let mut chain = Chain {
        work_left: WORK + WORK_FOR_EACH_MEMBER * loads.problem.paces.len(),
        loads,
        scope,
        ceiling: margin.below(peak),
        moves: Vec::new(),
    };
    chain.ceiling >= chain.loads.floor && (1..=DEPTH).any(|depth| chain.shed(member, depth))
}

struct Chain<'a, 'b> {
    loads: &'a mut Loads<'b>,
    scope: Scope,
    ceiling: u64,
    /// These are the moves so far. No partition moves twice.
    moves: Vec<Move>,
    work_left: usize,
}

impl Chain<'_, '_> {
    /// Brings the member down to the ceiling, or else changes nothing and returns false.
    fn shed(&mut self, member: u32, depth: u32) -> bool {
        let start = self.moves.len();
        // Each turn moves a partition that has not moved yet, so the loop ends.
        while self.loads.utilization(member) > self.ceiling {
            let items = self.candidates(member);
            let moved = items.iter().any(|item| self.pass_on(item, member, 0))
                || depth > 0 && items.iter().any(|item| self.pass_on(item, member, depth));
            if !moved {
                self.undo_to(start);
                return false;
            }
        }
        true
    }

    /// What the member may give: first the partitions that are enough alone, from the lightest,
    /// and then the others, from the heaviest. It is empty if all of them together are too little.
    fn candidates(&mut self, member: u32) -> Vec<Item> {
        let own = self.loads.of(member);
        self.work_left = self.work_left.saturating_sub(own.len() + self.moves.len());
        if self.work_left == 0 {
            return Vec::new();
        }
        let mut items = own.to_vec();
        items.retain(|item| self.scope.frees(item, member));
        for taken in self.moves.iter().filter(|it| it.taker == member) {
            items.retain(|item| *item != taken.item);
        }
        let excess = self.loads.utilization(member) - self.ceiling;
        let needed = excess.div_ceil(self.loads.pace(member));
        if items.iter().map(|item| item.weight).sum::<u64>() < needed {
            return Vec::new();
        }
        let too_light = items.partition_point(|item| item.weight < needed);
        items[..too_light].reverse();
        items.rotate_left(too_light);
        items
    }

    /// Moves the partition to a member that has room for it, or can make room within `depth`.
    fn pass_on(&mut self, item: &Item, giver: u32, depth: u32) -> bool {
        for taker in self.takers(item, giver, depth > 0) {
            let start = self.moves.len();
            let change = Move {
                item: *item,
                giver,
                taker,
            };
            self.loads.apply(change);
            self.moves.push(change);
            if self.shed(taker, depth.saturating_sub(1)) {
                return true;
            }
            self.undo_to(start);
        }
        false
    }

    fn takers(&mut self, item: &Item, giver: u32, may_overload: bool) -> Vec<u32> {
        let (problem, mut takers) = (self.loads.problem, Vec::new());
        let few = self.loads.few_subscribers(&[*item]);
        let all = few.is_none().then(|| self.loads.ranking());
        for (utilization, taker) in few.into_iter().flatten().chain(all.into_iter().flatten()) {
            let kept = if may_overload { 0 } else { utilization };
            let is_hopeless = kept + item.weight * problem.fastest > self.ceiling;
            if is_hopeless || takers.len() == TAKERS || self.work_left == 0 {
                break;
            }
            self.work_left -= 1;
            if taker != giver
                && kept + item.weight * self.loads.pace(taker) <= self.ceiling
                && problem.subscribes(taker, item.audience)
            {
                takers.push(taker);
            }
        }
        takers
    }

    fn undo_to(&mut self, length: usize) {
        for Move { item, giver, taker } in self.moves.drain(length..).rev() {
            self.loads.transfer(taker, giver, &[item]);
        }
    }
}
