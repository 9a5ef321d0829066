//! Who has which partitions while the search goes on.

use std::collections::BTreeSet;

use super::problem::{Item, Problem};

/// Subscribers are few if they are at most one in this many members.
const FEW: u32 = 32;

/// How much lower one utilization must be than another for the difference to count.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Margin {
    ten_thousandths: u64,
}

impl Margin {
    const ONE: u128 = 10_000;

    /// The least margin, a thousandth. Without one the search could go on for very long.
    pub const FINE: Self = Self {
        ten_thousandths: 10,
    };

    pub fn percent(percent: u32) -> Self {
        let ten_thousandths = u64::from(percent) * 100;
        Self { ten_thousandths }.max(Self::FINE)
    }

    pub fn half(self) -> Self {
        let ten_thousandths = self.ten_thousandths / 2;
        Self { ten_thousandths }
    }

    /// This share of a utilization, rounded up.
    pub fn of(self, utilization: u64) -> u64 {
        let share = u128::from(utilization) * u128::from(self.ten_thousandths);
        u64::try_from(share.div_ceil(Self::ONE)).unwrap_or(u64::MAX)
    }

    /// The highest utilization that is a factor of 1 plus the margin below this one.
    pub fn below(self, utilization: u64) -> u64 {
        let factor = Self::ONE + u128::from(self.ten_thousandths);
        (u128::from(utilization) * Self::ONE / factor) as u64
    }
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Move {
    pub item: Item,
    pub giver: u32,
    pub taker: u32,
}

#[derive(Clone)]
pub(super) struct Loads<'a> {
    pub problem: &'a Problem<'a>,
    /// All partitions, lightest first.
    pub all: &'a [Item],
    /// No assignment has a lower peak than this.
    pub floor: u64,
    /// Each member's partitions, lightest first.
    items: Vec<Vec<Item>>,
    /// Each member's weight times its pace.
    utilizations: Vec<u64>,
    ranking: BTreeSet<(u64, u32)>,
    /// Whether each member was ever given a partition that it does not own.
    has_gained: Vec<bool>,
}

impl<'a> Loads<'a> {
    /// Gives each of `items`, which are sorted, to the member at the same position in `holders`.
    pub fn new(problem: &'a Problem<'a>, items: &'a [Item], holders: &[u32], floor: u64) -> Self {
        let mut counts = vec![0; problem.paces.len()];
        holders.iter().for_each(|&it| counts[it as usize] += 1);
        let mut loads = Self {
            problem,
            all: items,
            floor,
            ranking: BTreeSet::new(),
            utilizations: vec![0; counts.len()],
            has_gained: vec![false; counts.len()],
            items: counts.into_iter().map(Vec::with_capacity).collect(),
        };
        for (item, &member) in items.iter().zip(holders) {
            loads.items[member as usize].push(*item);
            loads.has_gained[member as usize] |= item.owner != member;
            loads.utilizations[member as usize] += item.weight * loads.pace(member);
        }
        loads.ranking = loads.utilizations.iter().copied().zip(0..).collect();
        loads
    }

    /// Each member's utilization and number, from the least utilized.
    pub fn ranking(&self) -> impl DoubleEndedIterator<Item = (u64, u32)> {
        self.ranking.iter().copied()
    }

    /// The part of the ranking that subscribes to any of these partitions, if those members are few.
    pub fn few_subscribers(&self, items: &[Item]) -> Option<Vec<(u64, u32)>> {
        let group = self.problem.group;
        let (mut audiences, mut room) = (Vec::new(), group.member_count() / FEW);
        for item in items {
            if !audiences.contains(&item.audience) {
                room = room.checked_sub(group.audiences.sizes[item.audience as usize])?;
                audiences.push(item.audience);
            }
        }
        let members = (audiences.into_iter()).flat_map(|audience| group.audience_members(audience));
        let mut ranking = Vec::from_iter(members.map(|member| (self.utilization(member), member)));
        ranking.sort_unstable();
        ranking.dedup();
        Some(ranking)
    }

    #[inline]
    pub fn of(&self, member: u32) -> &[Item] {
        &self.items[member as usize]
    }

    /// Returns the lightest partition that the member has and does not own.
    pub fn lightest_gained(&self, member: u32) -> Option<&Item> {
        // Most members have gained nothing, and reading all their lists would miss the cache.
        if !self.has_gained[member as usize] {
            return None;
        }
        self.of(member).iter().find(|item| item.owner != member)
    }

    #[inline]
    pub fn utilization(&self, member: u32) -> u64 {
        self.utilizations[member as usize]
    }

    #[inline]
    pub fn pace(&self, member: u32) -> u64 {
        self.problem.paces[member as usize]
    }

    pub fn apply(&mut self, change: Move) {
        self.transfer(change.giver, change.taker, &[change.item]);
    }

    /// Moves some of the giver's partitions, which are sorted, to the taker.
    pub fn transfer(&mut self, giver: u32, taker: u32, moved: &[Item]) {
        let weight: u64 = moved.iter().map(|item| item.weight).sum();
        self.set(giver, self.utilization(giver) - weight * self.pace(giver));
        self.set(taker, self.utilization(taker) + weight * self.pace(taker));
        let mut rest = moved.iter().peekable();
        self.items[giver as usize].retain(|item| rest.next_if_eq(&item).is_none());
        self.has_gained[taker as usize] |= moved.iter().any(|item| item.owner != taker);
        let taken = &mut self.items[taker as usize];
        if let [item] = moved {
            taken.insert(taken.partition_point(|other| other < item), *item);
        } else {
            // The stable sort merges two sorted runs in linear time.
            taken.extend_from_slice(moved);
            taken.sort();
        }
    }

    fn set(&mut self, member: u32, utilization: u64) {
        self.ranking.remove(&(self.utilization(member), member));
        self.ranking.insert((utilization, member));
        self.utilizations[member as usize] = utilization;
    }
}
