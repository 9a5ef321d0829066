//! Trimming: takes back moves that a rebalance turns out not to need.
//!
//! The search takes the best exchange at each step, and so may use two moves where one would do.
//! This sends partitions back to their owners, and mends the balance with a few other moves. It
//! keeps a change if fewer partitions then move, every member is still within the highest and
//! lowest utilization, and the group is still settled. Its work is limited, so it does little for
//! a large group.

use super::loads::{Loads, Move};
use super::problem::Item;
use crate::model::NONE;

/// The most moves in one change.
const DEPTH: u32 = 4;

/// How many moves may be looked at in all.
const WORK: usize = 60_000;

pub(super) fn trim<'a>(loads: &mut Loads<'a>, is_settled: &dyn Fn(Loads<'a>) -> bool) {
    let members = 0..loads.problem.paces.len() as u32;
    let size: usize = members.clone().map(|it| 1 + loads.of(it).len()).sum();
    let mut work_left = WORK;
    // Each turn saves a move, or is the last.
    while let Some(work) = work_left.checked_sub(size) {
        let utilizations = members.clone().map(|member| loads.utilization(member));
        let placed = |member| loads.of(member).iter().map(move |item| (*item, member));
        let mut trimmer = Trimmer {
            loads,
            placed: &Vec::from_iter(members.clone().flat_map(placed)),
            is_settled,
            least: utilizations.clone().min().unwrap_or(0),
            most: utilizations.clone().max().unwrap_or(0),
            utilizations: utilizations.collect(),
            moves: Vec::new(),
            work_left: work,
        };
        if !(1..=DEPTH).any(|depth| trimmer.extend(depth, 0)) {
            return;
        }
        work_left = trimmer.work_left;
        for change in trimmer.moves {
            loads.apply(change);
        }
    }
}

struct Trimmer<'a, 'b> {
    loads: &'b Loads<'a>,
    /// Every partition, with the member that has it in `loads`.
    placed: &'b [(Item, u32)],
    is_settled: &'b dyn Fn(Loads<'a>) -> bool,
    least: u64,
    most: u64,
    /// These include `moves`, which `loads` does not.
    utilizations: Vec<u64>,
    moves: Vec<Move>,
    work_left: usize,
}

impl Trimmer<'_, '_> {
    /// Adds at most `depth` moves, to a change that so far brings `saved` more partitions home
    /// than it takes away. Returns whether the change is then one to keep.
    fn extend(&mut self, depth: u32, saved: i32) -> bool {
        let touched = self.moves.iter().flat_map(|it| [it.taker, it.giver]);
        let window = self.least..=self.most;
        let outside = { touched }.find(|&it| !window.contains(&self.utilizations[it as usize]));
        if outside.is_none() && saved > 0 {
            return self.leaves_it_settled();
        }
        if depth == 0 || saved + depth as i32 <= 0 || !self.spend(self.placed.len()) {
            return false;
        }
        let (loads, mut placed) = (self.loads, self.placed.iter());
        let is_over = outside.is_some_and(|it| self.utilizations[it as usize] > self.most);
        let takers = 0..self.utilizations.len() as u32;
        let mut attempt =
            |item: &Item, giver, taker| self.attempt(item, giver, taker, depth, saved);
        match outside {
            None => placed.any(|(item, at)| item.owner != NONE && attempt(item, *at, item.owner)),
            Some(member) if is_over => (loads.of(member).iter())
                .any(|item| takers.clone().any(|it| attempt(item, member, it))),
            Some(member) => placed.any(|(item, at)| attempt(item, *at, member)),
        }
    }

    fn attempt(&mut self, item: &Item, giver: u32, taker: u32, depth: u32, saved: i32) -> bool {
        let saved = saved + i32::from(item.owner == taker) - i32::from(item.owner == giver);
        let is_possible = giver != taker
            && saved + depth as i32 > 1
            && self.loads.problem.subscribes(taker, item.audience)
            && self.moves.iter().all(|it| it.item.slot != item.slot);
        if !is_possible || !self.spend(1) {
            return false;
        }
        let pair = [giver, taker].map(|member| member as usize);
        let before = pair.map(|member| self.utilizations[member]);
        self.utilizations[pair[0]] -= item.weight * self.loads.pace(giver);
        self.utilizations[pair[1]] += item.weight * self.loads.pace(taker);
        let item = *item;
        self.moves.push(Move { item, giver, taker });
        if self.extend(depth - 1, saved) {
            return true;
        }
        self.moves.pop();
        [self.utilizations[pair[0]], self.utilizations[pair[1]]] = before;
        false
    }

    fn leaves_it_settled(&mut self) -> bool {
        if !self.spend(self.placed.len() * self.utilizations.len()) {
            return false;
        }
        let mut loads = self.loads.clone();
        self.moves.iter().for_each(|&change| loads.apply(change));
        (self.is_settled)(loads)
    }

    fn spend(&mut self, work: usize) -> bool {
        self.work_left = self.work_left.saturating_sub(work);
        self.work_left > 0
    }
}
