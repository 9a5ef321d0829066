//! The best move or swap between two members.
//!
//! Both lists are sorted by weight, and what makes an exchange worthwhile is a range for the weight
//! that it shifts. So one pass over the two lists finds it.

use super::loads::{Loads, Margin};
use super::problem::Item;

/// How many more takers a giver looks at once it has found an exchange.
const SECOND_OPINIONS: usize = 7;

/// How many of a giver's partitions of rare topics look for a taker of their own.
const RARE_PARTITIONS: usize = 2;

/// Which exchanges a search may make.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Scope {
    /// Those that take no partition from its owner, and none out of its rack.
    Harmless,
    /// Those that take no partition from its owner.
    Free,
    All,
}

impl Scope {
    /// Whether a partition may leave the member that holds it.
    #[inline(always)]
    pub fn frees(self, item: &Item, holder: u32) -> bool {
        self == Self::All || item.owner != holder
    }
}

/// A move of one partition, or a swap of two, that takes weight off a giver.
#[derive(Clone, Copy, Debug)]
pub(super) struct Exchange {
    pub taker: u32,
    pub given: Item,
    pub returned: Option<Item>,
    /// How far the higher of the two ends below where the giver began, for each partition moved.
    pub score: u64,
}

/// A member that looks for an exchange, and what would make one worthwhile.
pub(super) struct Giver<'a> {
    loads: &'a Loads<'a>,
    pub member: u32,
    pub scope: Scope,
    margin: Margin,
    /// The highest utilization at which a taker may end.
    pub ceiling: u64,
    /// The least weight that a swap must take off the giver.
    pub least_swap: u64,
}

impl<'a> Giver<'a> {
    pub fn new(loads: &'a Loads<'a>, member: u32, scope: Scope, margin: Margin) -> Self {
        let utilization = loads.utilization(member);
        Self {
            loads,
            member,
            scope,
            margin,
            ceiling: margin.below(utilization),
            least_swap: (margin.half().of(utilization)).div_ceil(loads.pace(member)),
        }
    }

    /// The weight of the lightest partition that the giver may part with.
    pub fn lightest(&self) -> Option<u64> {
        let item = match self.scope {
            Scope::All => self.loads.of(self.member).first(),
            Scope::Harmless | Scope::Free => self.loads.lightest_gained(self.member),
        };
        Some(item?.weight)
    }

    /// The best exchange with the first of `takers` that offers any, or with the next few.
    pub fn best_among(&self, takers: impl Iterator<Item = (u64, u32)>) -> Option<Exchange> {
        let (lightest, mut best, mut second_opinions) = (self.lightest()?, None, 0);
        for (_, taker) in takers.filter(|&(utilization, _)| utilization < self.ceiling) {
            let mut items = self.loads.of(self.member).iter();
            if lightest * self.loads.pace(taker) <= self.ceiling
                && items.any(|item| self.loads.problem.subscribes(taker, item.audience))
            {
                self.consider(taker, &mut best);
            }
            second_opinions += usize::from(best.is_some());
            if second_opinions > SECOND_OPINIONS {
                break;
            }
        }
        best
    }

    /// The least utilized subscriber of each of the heaviest partitions that somebody has room for,
    /// if few members subscribe to those. The least utilized members of all would then be offered
    /// only the odd light partition, and it would take many more moves to fill them.
    pub fn rare_takers(&self) -> impl Iterator<Item = (u64, u32)> {
        let loads = self.loads;
        let room =
            |(utilization, taker)| self.ceiling.saturating_sub(utilization) / loads.pace(taker);
        let most = loads.ranking().next().map_or(0, room);
        let items = loads.of(self.member);
        let fitting = items[..items.partition_point(|item| item.weight <= most)].iter();
        let count = if self.scope == Scope::All {
            RARE_PARTITIONS
        } else {
            0
        };
        (fitting.rev().take(count))
            .filter_map(|item| loads.few_subscribers(&[*item])?.first().copied())
    }

    #[inline(always)]
    fn may_pass(&self, item: &Item, from: u32, to: u32) -> bool {
        let problem = self.loads.problem;
        let is_harmless = || !problem.is_local(from, item) || problem.is_local(to, item);
        self.scope.frees(item, from)
            && (self.scope != Scope::Harmless || is_harmless())
            && problem.subscribes(to, item.audience)
    }

    /// Replaces `best` if the taker, which is below the ceiling, offers a better exchange.
    fn consider(&self, taker: u32, best: &mut Option<Exchange>) {
        let (loads, giver) = (self.loads, self.member);
        let most = (self.ceiling - loads.utilization(taker)) / loads.pace(taker);
        let gap = loads.utilization(giver) - loads.utilization(taker);
        let ideal = (gap / (loads.pace(giver) + loads.pace(taker))).min(most);
        let mut offer = |given: &Item, returned: Option<&Item>| {
            let shifted = given.weight - returned.map_or(0, |item| item.weight);
            let gain = (shifted * loads.pace(giver)).min(gap - shifted * loads.pace(taker));
            let back = returned.map_or(0, |item| self.cost(item, taker, giver));
            let cost = (self.cost(given, giver, taker) + back).max(0) + 1;
            let score = gain * 8 / cost as u64;
            if best.is_none_or(|best| score > best.score) {
                *best = Some(Exchange {
                    taker,
                    given: *given,
                    returned: returned.copied(),
                    score,
                });
            }
        };
        let swaps = (self.least_swap <= most).then(|| ideal.max(self.least_swap));
        let mut returnable = (loads.of(taker).iter()).filter(|it| self.may_pass(it, taker, giver));
        // These are the taker's partitions on either side of the one that would suit best.
        let (mut lighter, mut heavier) = (None, swaps.and_then(|_| returnable.next()));
        for given in loads.of(giver) {
            if swaps.is_none() && given.weight > most {
                break;
            }
            if !self.may_pass(given, giver, taker) {
                continue;
            }
            if given.weight <= most {
                offer(given, None);
            }
            let Some(aim) = swaps.filter(|_| given.weight > ideal) else {
                continue;
            };
            while heavier.is_some_and(|item| item.weight + aim <= given.weight) {
                (lighter, heavier) = (heavier, returnable.next());
            }
            for returned in [lighter, heavier].into_iter().flatten() {
                let shifted = given.weight.saturating_sub(returned.weight);
                if (self.least_swap..=most).contains(&shifted) {
                    offer(given, Some(returned));
                }
            }
        }
    }

    /// What passing a partition costs. Taking it from its owner costs most, and taking it out of
    /// its rack a little. The reverse of either is a saving.
    #[inline]
    fn cost(&self, item: &Item, from: u32, to: u32) -> i32 {
        let at_home = |member| {
            let is_local = self.loads.problem.is_local(member, item);
            4 * i32::from(item.owner == member) + i32::from(is_local)
        };
        2 + at_home(from) - at_home(to)
    }

    /// The partitions that a move takes along, lightest first. Where each is tiny, one search
    /// for each would take quadratic time. So the next lighter ones go too, while together they
    /// lower the giver by less than a quarter of the margin, and each is worthwhile in its turn.
    pub fn batch(&self, exchange: &Exchange) -> Vec<Item> {
        let (loads, giver, taker) = (self.loads, self.member, exchange.taker);
        let mut batch = vec![exchange.given];
        if exchange.returned.is_some() {
            return batch;
        }
        let drop = self.margin.half().half().of(loads.utilization(giver));
        let ceiling = (self.margin).below(loads.utilization(giver).saturating_sub(drop));
        let room = ceiling.saturating_sub(loads.utilization(taker)) / loads.pace(taker);
        let most = room.min(drop / loads.pace(giver));
        let cost = self.cost(&exchange.given, giver, taker);
        let mut weight = exchange.given.weight;
        let items = loads.of(giver);
        let lighter = items[..items.partition_point(|item| *item < exchange.given)].iter();
        for item in lighter.rev() {
            if weight + item.weight > most {
                break;
            }
            if self.may_pass(item, giver, taker) && self.cost(item, giver, taker) <= cost {
                weight += item.weight;
                batch.push(*item);
            }
        }
        batch.reverse();
        batch
    }
}
