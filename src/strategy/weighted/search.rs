//! The local search: exchanges from the most utilized giver first, until none is worthwhile.
//!
//! Each exchange leaves both members below where the giver began. So the utilizations, sorted from
//! the highest, fall in dictionary order, and the search ends.

use std::collections::BinaryHeap;

use super::exchange::{Exchange, Giver, Scope};
use super::loads::{Loads, Margin};

/// How many more takers a giver looks at once it has found an exchange.
const SECOND_OPINIONS: usize = 7;

/// How many takers a giver looks at in all, where the search only adds polish.
const POLISH_TAKERS: usize = 16;

pub(super) struct Search<'a> {
    pub loads: Loads<'a>,
    fastest: u64,
    /// For each subscription, the last look for an exchange in which it had no use for any of the
    /// giver's partitions.
    ruled_out: Vec<u64>,
    looks: u64,
}

impl<'a> Search<'a> {
    pub fn new(loads: Loads<'a>) -> Self {
        let problem = loads.problem;
        Self {
            fastest: problem.paces.iter().copied().min().unwrap_or(1),
            ruled_out: vec![0; problem.group.subscriptions.topics.len() as usize],
            looks: 0,
            loads,
        }
    }

    /// Whether any exchange at all is worthwhile at the margin.
    pub fn finds_any(&mut self, margin: Margin) -> bool {
        let givers: Vec<u32> = self.loads.ranking().map(|(_, member)| member).collect();
        (givers.into_iter().rev()).any(|giver| self.best(giver, Scope::All, margin).is_some())
    }

    /// Makes exchanges until none within the scope is worthwhile at the margin.
    pub fn settle(&mut self, scope: Scope, margin: Margin) {
        // An exchange can open one for a giver that had none, so the last pass must make none.
        while self.pass(scope, margin) {}
    }

    fn pass(&mut self, scope: Scope, margin: Margin) -> bool {
        let mut givers: BinaryHeap<(u64, u32)> = self.loads.ranking().collect();
        let mut changed = false;
        while let Some((utilization, giver)) = givers.pop() {
            if utilization != self.loads.utilization(giver) {
                continue;
            }
            let Some(exchange) = self.best(giver, scope, margin) else {
                continue;
            };
            let batch = Giver::new(&self.loads, giver, scope, margin).batch(&exchange);
            self.loads.transfer(giver, exchange.taker, &batch);
            if let Some(returned) = exchange.returned {
                self.loads.transfer(exchange.taker, giver, &[returned]);
            }
            givers.extend([giver, exchange.taker].map(|it| (self.loads.utilization(it), it)));
            changed = true;
        }
        changed
    }

    /// The giver's best exchange with the least utilized takers that offer any.
    fn best(&mut self, member: u32, scope: Scope, margin: Margin) -> Option<Exchange> {
        let giver = Giver::new(&self.loads, member, scope, margin);
        // A taker ends with at least the partition that it takes. This dismisses at once a member
        // that has only a partition too hot for anybody.
        let lightest = giver.lightest()?;
        if lightest * self.fastest > giver.ceiling {
            return None;
        }
        self.looks += 1;
        let subscriptions = &self.loads.problem.group.subscriptions.of_member;
        let mut takers_left = match scope {
            Scope::Harmless => POLISH_TAKERS,
            Scope::Free | Scope::All => usize::MAX,
        };
        let mut best = None;
        let is_below = |&(utilization, _): &(u64, u32)| utilization < giver.ceiling;
        // A taker with less room than this can take nothing, and neither can any after it.
        let least_room = lightest.min(giver.least_swap) * self.fastest;
        let has_room = |it: &(u64, u32)| is_below(it) && least_room <= giver.ceiling - it.0;
        let lowest = self.loads.ranking().take_while(has_room);
        for (_, taker) in giver.rare_takers().filter(is_below).chain(lowest) {
            let ruled_out = &mut self.ruled_out[subscriptions[taker as usize] as usize];
            if *ruled_out != self.looks && lightest * self.loads.pace(taker) <= giver.ceiling {
                if giver.can_give_to(taker) {
                    giver.consider(taker, &mut best);
                } else {
                    *ruled_out = self.looks;
                }
            }
            takers_left -= 1;
            if best.is_some() {
                takers_left = takers_left.min(SECOND_OPINIONS);
            }
            if takers_left == 0 {
                break;
            }
        }
        best
    }
}
