//! The greedy start: each free partition, heaviest first, goes to the subscriber that it leaves
//! least utilized.
//!
//! Members are the leaves of a tournament tree, in order of capacity. A node knows the least
//! utilization and the least pace below it, which bound what any of its members can offer. A
//! search therefore takes about `log m` steps for `m` members, when most of them subscribe.

use super::loads::{Loads, Margin};
use super::problem::{Item, Problem};
use crate::model::{Lists, NONE};

/// The nodes that the search for a member in the partition's rack may visit.
const RACK_SEARCH_STEPS: u32 = 200;

/// The subscribers of a small audience are compared this many at a time, which is one cache line.
const SUBSCRIBERS_AT_ONCE: usize = 16;

/// The subscribers of this many partitions are fetched from memory together.
const BATCH: usize = 16;

/// Where members have more partitions than this, counting them says no more than the mean does.
const CROWD: usize = 20;

/// Leaves what is owned with its owner, and places the rest. A member in the partition's rack is
/// preferred if it ends no further above the best than `rack_margin` of the mean utilization.
pub(super) fn place<'a>(
    problem: &'a Problem<'a>,
    items: &'a [Item],
    rack_margin: Margin,
) -> Loads<'a> {
    let mut utilizations = vec![0; problem.paces.len()];
    for item in items.iter().filter(|item| item.owner != NONE) {
        utilizations[item.owner as usize] += item.weight * problem.paces[item.owner as usize];
    }
    let level = level(problem, items);
    let (slack, rack_slack) = (Margin::FINE.of(level), rack_margin.of(level));
    let mut tree = Tree::new(problem, &utilizations);
    let mut holders: Vec<u32> = items.iter().map(|item| item.owner).collect();
    let mut free = Vec::from_iter((0..items.len()).rev().filter(|&at| holders[at] == NONE));
    // Partitions of equal weight go in the order of their slots, which spreads each topic.
    (free.chunk_by_mut(|&a, &b| items[a].weight == items[b].weight)).for_each(<[_]>::reverse);
    for batch in free.chunks(BATCH) {
        tree.prefetch(batch.iter().map(|&at| &items[at]));
        for &at in batch {
            let item = &items[at];
            let mut best = tree.best_subscriber(item, slack);
            if problem.has_racks && !problem.is_local(best.member, item) {
                let ceiling = best.utilization.saturating_add(rack_slack);
                best = tree.best_local(item, ceiling).unwrap_or(best);
            }
            tree.set(best.member, best.utilization);
            holders[at] = best.member;
        }
    }
    let floor = level.max(crowding(problem, items));
    Loads::new(problem, items, &holders, floor)
}

/// Of the heaviest `k` times as many partitions as there are members, and one more, some member has
/// over `k`. Returns the highest utilization that follows from that.
fn crowding(problem: &Problem<'_>, items: &[Item]) -> u64 {
    let starts = (0..items.len()).rev().step_by(problem.paces.len().max(1));
    let lightest = starts
        .zip(0..)
        .map(|(start, k)| items[start..=start + k].iter());
    let weights = lightest
        .take(CROWD)
        .map(|items| items.map(|item| item.weight).sum());
    weights.max().unwrap_or(0_u64) * problem.fastest
}

/// The utilization of every member under a perfect balance, once each partition that is above
/// that level has been given one of the largest members to itself.
fn level(problem: &Problem<'_>, items: &[Item]) -> u64 {
    let capacities = &problem.group.capacities;
    let largest = u128::from(capacities.iter().copied().max().unwrap_or(1));
    let mut capacity: u128 = capacities.iter().map(|&it| u128::from(it)).sum();
    let mut weight: u128 = items.iter().map(|item| u128::from(item.weight)).sum();
    for item in items.iter().rev() {
        if capacity <= largest || u128::from(item.weight) * capacity <= weight * largest {
            break;
        }
        weight -= u128::from(item.weight);
        capacity -= largest;
    }
    (weight * largest * u128::from(problem.fastest) / capacity.max(1)) as u64
}

/// A member, and its utilization if it takes the partition.
#[derive(Clone, Copy)]
struct Offer {
    utilization: u64,
    member: u32,
}

#[derive(Clone, Copy)]
struct Node {
    utilization: u64,
    pace: u64,
}

struct Tree<'a> {
    problem: &'a Problem<'a>,
    /// Node `n` has the children `2n` and `2n + 1`. The second half are the leaves.
    nodes: Vec<Node>,
    member_of_leaf: Vec<u32>,
    node_of_member: Vec<usize>,
    /// The leaves of each audience that is small enough to look at whole, and else no leaves.
    few: Lists,
}

/// One walk down the tree.
struct Walk<F> {
    weight: u64,
    accepts: F,
    /// The member is `NONE` until one is found below the utilization that the walk starts with.
    best: Offer,
    steps_left: u32,
}

impl<'a> Tree<'a> {
    fn new(problem: &'a Problem<'a>, utilizations: &[u64]) -> Self {
        let mut member_of_leaf: Vec<u32> = (0..utilizations.len() as u32).collect();
        member_of_leaf.sort_by_key(|&member| problem.paces[member as usize]);
        let leaves = utilizations.len().next_power_of_two();
        // A leaf without a member offers nothing. It has the last pace, so it lowers no bound.
        let vacant = Node {
            utilization: u64::MAX,
            pace: problem.paces.iter().copied().max().unwrap_or(1),
        };
        let mut nodes = vec![vacant; 2 * leaves];
        let mut node_of_member = vec![0; utilizations.len()];
        for (&member, node) in member_of_leaf.iter().zip(leaves..) {
            node_of_member[member as usize] = node;
            nodes[node] = Node {
                utilization: utilizations[member as usize],
                pace: problem.paces[member as usize],
            };
        }
        for node in (1..leaves).rev() {
            let (left, right) = (nodes[2 * node], nodes[2 * node + 1]);
            nodes[node] = Node {
                utilization: left.utilization.min(right.utilization),
                pace: left.pace,
            };
        }
        // A walk passes about `members / size` others before it meets a subscriber, and each of
        // those costs far more than a look at one subscriber does.
        let (group, mut few) = (problem.group, Lists::default());
        for (&size, audience) in group.audiences.sizes.iter().zip(0..) {
            if u64::from(size).pow(2) <= 32 * u64::from(group.member_count()) {
                let members = group.audience_members(audience);
                members.for_each(|member| few.add(node_of_member[member as usize] as u32));
            }
            few.close();
        }
        Self {
            problem,
            few,
            nodes,
            member_of_leaf,
            node_of_member,
        }
    }

    fn set(&mut self, member: u32, mut utilization: u64) {
        let mut node = self.node_of_member[member as usize];
        while node > 0 {
            self.nodes[node].utilization = utilization;
            utilization = utilization.min(self.nodes[node ^ 1].utilization);
            node /= 2;
        }
    }

    /// No member below the node ends lower than this if it takes the weight.
    #[inline]
    fn bound(&self, node: usize, weight: u64) -> u64 {
        let Node { utilization, pace } = self.nodes[node];
        utilization.saturating_add(weight * pace)
    }

    /// Brings these partitions' lists of subscribers into the cache. In a large group each is a
    /// cache miss, and misses that do not depend on each other overlap.
    fn prefetch<'i>(&self, items: impl Iterator<Item = &'i Item>) {
        let lines = items.flat_map(|it| self.few[it.audience].iter().step_by(SUBSCRIBERS_AT_ONCE));
        std::hint::black_box(lines.fold(0, |all, leaf| all ^ leaf));
    }

    /// A look at a small audience stops early, at a member within `slack` of what any could offer.
    fn best_subscriber(&self, item: &Item, slack: u64) -> Offer {
        let good_enough = self.bound(1, item.weight).saturating_add(slack);
        let mut best = (u64::MAX, NONE);
        for leaves in self.few[item.audience].chunks(SUBSCRIBERS_AT_ONCE) {
            for &leaf in leaves {
                let utilization = self.bound(leaf as usize, item.weight);
                best = if utilization < best.0 {
                    (utilization, leaf)
                } else {
                    best
                };
            }
            if best.0 <= good_enough {
                break;
            }
        }
        let (utilization, leaf) = best;
        if leaf != NONE {
            let member = self.member_of_leaf[leaf as usize - self.nodes.len() / 2];
            return Offer {
                utilization,
                member,
            };
        }
        let subscribes = |member| self.problem.subscribes(member, item.audience);
        (self.best(item, u64::MAX, u32::MAX, subscribes)).expect("an item has a subscriber")
    }

    fn best_local(&self, item: &Item, ceiling: u64) -> Option<Offer> {
        self.best(item, ceiling, RACK_SEARCH_STEPS, |member| {
            self.problem.is_local(member, item) && self.problem.subscribes(member, item.audience)
        })
    }

    /// The accepted member that ends lowest, if that is below `ceiling`.
    fn best(
        &self,
        item: &Item,
        ceiling: u64,
        steps_left: u32,
        accepts: impl Fn(u32) -> bool,
    ) -> Option<Offer> {
        let mut walk = Walk {
            weight: item.weight,
            accepts,
            best: Offer {
                utilization: ceiling,
                member: NONE,
            },
            steps_left,
        };
        self.descend(1, self.bound(1, item.weight), &mut walk);
        (walk.best.member != NONE).then_some(walk.best)
    }

    fn descend(&self, node: usize, bound: u64, walk: &mut Walk<impl Fn(u32) -> bool>) {
        if bound >= walk.best.utilization || walk.steps_left == 0 {
            return;
        }
        walk.steps_left -= 1;
        if let Some(leaf) = node.checked_sub(self.nodes.len() / 2) {
            let member = self.member_of_leaf[leaf];
            if (walk.accepts)(member) {
                let utilization = bound;
                walk.best = Offer {
                    utilization,
                    member,
                };
            }
            return;
        }
        let [left, right] = [2 * node, 2 * node + 1].map(|child| self.bound(child, walk.weight));
        let first = 2 * node + usize::from(right < left);
        self.descend(first, left.min(right), walk);
        self.descend(first ^ 1, left.max(right), walk);
    }
}
