//! Each method is checked on small networks, against arithmetic by hand or the plainest other method.

use fastrand::Rng;

use super::components::components;
use super::distances::Distances;
use super::max_flow::{MaxFlow, WithinParts};
use super::network::{Edge, Network};
use super::{min_cost, push_relabel};
use crate::model::Lists;

const WEIGHT: i32 = 10_000;
const UNBOUNDED: u32 = Edge::FREE.capacity;

/// An edge is its tail, head, capacity and cost.
type Plain = (u32, u32, u32, i32);

fn network(excess: &[i32], edges: &[Plain]) -> Network {
    let mut edges = edges.to_vec();
    edges.sort_by_key(|&(tail, ..)| tail);
    let ends = edges.iter().map(|&(tail, head, ..)| (tail, head));
    let listed = (edges.iter()).map(|&(.., capacity, cost)| Edge { capacity, cost });
    let heads = Lists::grouped(excess.len() as u32, ends);
    Network::new(excess.to_vec(), heads, listed.collect())
}

/// Returns the cost of the flow, which must keep within the capacities and move all of `excess`.
fn checked_cost(network: &Network, excess: &[i32]) -> i64 {
    let (mut left, mut cost) = (excess.to_vec(), 0);
    for tail in 0..excess.len() as u32 {
        for arc in network.edges(tail).map(|edge| network.forward(edge)) {
            let flow = network.flow(arc);
            assert!(flow <= flow + network.residual(arc));
            left[tail as usize] -= flow as i32;
            left[arc.head as usize] += flow as i32;
            cost += i64::from(flow) * i64::from(network.cost(arc));
        }
    }
    assert!(left.iter().all(|&excess| excess == 0), "{left:?}");
    cost
}

/// Moves one unit at a time along a cheapest path, which Bellman and Ford's method finds. Returns
/// how many units moved, and their cost.
fn unit_by_unit(excess: &[i32], edges: &[Plain]) -> (i32, i64) {
    let both_ways = |&(tail, head, capacity, cost): &Plain| {
        let (tail, head, cost) = (tail as usize, head as usize, i64::from(cost));
        [(tail, head, capacity, cost), (head, tail, 0, -cost)]
    };
    let mut arcs: Vec<_> = edges.iter().flat_map(both_ways).collect();
    let (mut excess, mut moved, mut total) = (excess.to_vec(), 0, 0);
    loop {
        let mut distance: Vec<_> = excess.iter().map(|&e| (e > 0).then_some(0)).collect();
        let mut last_arc = vec![None; excess.len()];
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for (index, &(tail, head, residual, cost)) in arcs.iter().enumerate() {
                let Some(here) = distance[tail] else { continue };
                if residual > 0 && distance[head].is_none_or(|there| here + cost < there) {
                    (distance[head], last_arc[head], changed) =
                        (Some(here + cost), Some(index), true);
                }
            }
        }
        let deficits = (0..excess.len()).filter(|&node| excess[node] < 0);
        let Some((cost, mut node)) = deficits
            .filter_map(|node| Some((distance[node]?, node)))
            .min()
        else {
            return (moved, total);
        };
        (moved, total) = (moved + 1, total + cost);
        excess[node] += 1;
        while let Some(index) = last_arc[node] {
            arcs[index].2 -= 1;
            arcs[index ^ 1].2 += 1;
            node = arcs[index].0;
        }
        excess[node] -= 1;
    }
}

/// Draws a network whose edges lead at most `reach` nodes away, and the excess of some flow in it.
fn random(rng: &mut Rng, nodes: u32, reach: u32) -> (Vec<i32>, Vec<Plain>) {
    let mut excess = vec![0; nodes as usize];
    let edge = |_| {
        let tail = rng.u32(..nodes);
        let head = (tail + rng.u32(1..=reach.min(nodes - 1))) % nodes;
        let (tail, head) = if rng.bool() {
            (tail, head)
        } else {
            (head, tail)
        };
        let capacity = if rng.u8(..4) == 0 {
            UNBOUNDED
        } else {
            rng.u32(..4)
        };
        let flow = rng.u32(..=capacity.min(3)) as i32;
        excess[tail as usize] += flow;
        excess[head as usize] -= flow;
        (tail, head, capacity, rng.i32(0..3) * WEIGHT + rng.i32(0..3))
    };
    let edges = (0..3 * nodes).map(edge).collect();
    (excess, edges)
}

fn solve(network: &mut Network) {
    min_cost::solve(network, WEIGHT, None::<WithinParts<'_>>);
}

#[test]
fn the_cheapest_flow_undoes_a_greedy_choice() {
    // Node 0 is nearest to 2, but 1 can reach 3 only at a major cost.
    let edges = [(0, 2, 1, 0), (0, 3, 1, 5), (1, 2, 1, 1), (1, 3, 1, WEIGHT)];
    for method in [solve, |network: &mut Network| {
        push_relabel::finish(network, WEIGHT)
    }] {
        let mut network = network(&[1, 1, -1, -1], &edges);
        method(&mut network);
        assert_eq!([network.flows(0), network.flows(1)], [[0, 1], [1, 0]]);
    }
}

#[test]
fn every_method_finds_the_least_cost() {
    for seed in 0..300 {
        let rng = &mut Rng::with_seed(seed);
        let (nodes, reach) = (rng.u32(2..40), rng.u32(1..20));
        let (excess, edges) = random(rng, nodes, reach);
        let methods: [fn(&mut Network); 3] = [
            solve,
            |network| push_relabel::finish(network, WEIGHT),
            |network| {
                let one_at_a_time = |network: &Network, _, arc| {
                    network.residual(arc).min(u32::from(network.flow(arc) == 0))
                };
                min_cost::solve(network, WEIGHT, Some(one_at_a_time));
            },
        ];
        let (_, least) = unit_by_unit(&excess, &edges);
        for method in methods {
            let mut network = network(&excess, &edges);
            method(&mut network);
            assert_eq!(checked_cost(&network, &excess), least, "seed {seed}");
        }
    }
}

#[test]
fn push_relabel_does_not_settle_for_a_short_path_that_costs_one_more() {
    // The slack on 2,000 free edges must add up to less than the one that costs something.
    const LAST: u32 = 2_000;
    let mut excess = vec![0; LAST as usize + 1];
    (excess[0], excess[LAST as usize]) = (1, -1);
    for cost in [1, WEIGHT] {
        let mut edges = Vec::from_iter((0..LAST).map(|node| (node, node + 1, 1, 0)));
        edges.push((0, LAST, 1, cost));
        let mut network = network(&excess, &edges);
        push_relabel::finish(&mut network, WEIGHT);
        assert_eq!(checked_cost(&network, &excess), 0);
    }
}

#[test]
fn a_maximum_flow_moves_all_that_can_move_within_parts() {
    for seed in 0..300 {
        let rng = &mut Rng::with_seed(seed);
        let (excess, mut edges) = random(rng, 20, 5);
        let parts: Vec<_> = excess.iter().map(|_| u32::from(rng.u8(..4) == 0)).collect();
        let mut network = network(&excess, &edges);
        let mut search = MaxFlow::new(&network);
        search.find_sources(&network);
        search.maximize(&mut network, &WithinParts(&parts));
        edges.retain(|&(tail, head, ..)| parts[tail as usize] == parts[head as usize]);
        let total = |excess: &[i32]| excess.iter().map(|&excess| excess.max(0)).sum::<i32>();
        let moved = total(&excess) - total(&network.excess);
        assert_eq!(moved, unit_by_unit(&excess, &edges).0, "seed {seed}");
    }
}

#[test]
fn what_excess_still_reaches_is_one_side_of_a_minimum_cut() {
    let mut network = network(&[5, 0, 0, -5], &[(0, 1, 4, 0), (1, 2, 2, 0), (2, 3, 4, 0)]);
    let mut search = MaxFlow::new(&network);
    search.find_sources(&network);
    search.maximize(&mut network, &WithinParts(&[0; 4]));
    assert_eq!(network.excess, [3, 0, 0, -3]);
    let reached = [0, 1, 2, 3].map(|node| search.is_reached(node));
    assert_eq!(reached, [true, true, false, false]);
}

#[test]
fn nodes_share_a_component_exactly_when_each_reaches_the_other() {
    const NODES: usize = 12;
    for seed in 0..300 {
        let rng = &mut Rng::with_seed(seed);
        let count = rng.usize(..30);
        let mut node = || rng.u32(..NODES as u32);
        let arcs: Vec<_> = (0..count).map(|_| (node(), node())).collect();
        let mut reaches: [u32; NODES] = std::array::from_fn(|node| 1 << node);
        for &(tail, head) in arcs.iter().cycle().take(NODES * count) {
            reaches[tail as usize] |= reaches[head as usize];
        }
        let labels = components(&Lists::grouped(NODES as u32, arcs.into_iter()));
        for (a, b) in (0..NODES).flat_map(|a| (0..a).map(move |b| (a, b))) {
            assert_eq!(
                labels[a] == labels[b],
                reaches[a] == reaches[b],
                "seed {seed}"
            );
        }
    }
}

#[test]
fn a_long_cycle_needs_no_deep_stack() {
    const NODES: u32 = 200_000;
    let ring = (0..NODES).map(|node| (node, (node + 1) % NODES));
    let labels = components(&Lists::grouped(NODES, ring));
    assert!(labels.iter().all(|&label| label == labels[0]));
}

#[test]
fn distances_take_the_shorter_way_and_are_capped_at_the_farthest() {
    let arcs = [(0, 1, 7), (0, 2, 2), (2, 3, 0), (3, 1, 3)];
    let mut search = Distances::new(5, vec![0]);
    while let Some(node) = search.next_node() {
        for &(_, head, length) in arcs.iter().filter(|arc| arc.0 == node) {
            search.relax(head, length);
        }
    }
    assert_eq!(search.capped().collect::<Vec<_>>(), [0, 5, 2, 2, 5]);
}
