//! Sticky on groups of a few hundred members, in the shapes that need its cost scaling.
//!
//! They are too large for the matching in `optimum`. The solver here adds one partition at a time
//! along the cheapest chain of handovers, and shares no code with the library either.

use std::collections::VecDeque;

use assignor::{Assignment, Group, Member, Sticky, Topic};
use fastrand::Rng;

use crate::optimum::{Owner, figures, is_local, subscribes};
use crate::round;

/// This exceeds the number of partitions, and so ranks each figure above the next.
const WEIGHT: i64 = 1 << 16;

/// Gives each partition to one of its `choices`, which are members and what each would cost, so
/// that the squared loads and then those costs are least. Returns each partition's member.
fn solve(choices: &[Vec<(usize, i64)>], members: usize) -> Vec<usize> {
    // Each member has a list of its partitions, with what they cost there.
    let mut held: Vec<Vec<(usize, i64)>> = vec![Vec::new(); members];
    for new in 0..choices.len() {
        // The cheapest way to hand a member one more has this total, and this last handover.
        let (mut total, mut last) = (vec![i64::MAX; members], vec![None; members]);
        let mut givers = VecDeque::from([None]);
        while let Some(giver) = givers.pop_front() {
            let offered = giver.map_or(vec![(new, 0)], |giver: usize| held[giver].clone());
            for (partition, refund) in offered {
                let so_far = giver.map_or(0, |giver| total[giver]) - refund;
                for &(taker, cost) in &choices[partition] {
                    if so_far + cost < total[taker] {
                        (total[taker], last[taker]) =
                            (so_far + cost, Some((giver, partition, cost)));
                        if !givers.contains(&Some(taker)) {
                            givers.push_back(Some(taker));
                        }
                    }
                }
            }
        }
        let reached = (0..members).filter(|&member| last[member].is_some());
        let mut next = reached.min_by_key(|&member| (held[member].len(), total[member]));
        while let Some(taker) = next {
            let (giver, partition, cost) = last[taker].unwrap();
            held[taker].push((partition, cost));
            if let Some(giver) = giver {
                held[giver].retain(|&(other, _)| other != partition);
            }
            next = giver;
        }
    }
    let mut owners = vec![0; choices.len()];
    for (member, partitions) in held.iter().enumerate() {
        (partitions.iter()).for_each(|&(partition, _)| owners[partition] = member);
    }
    owners
}

/// Compares Sticky with [`solve`] on `size` members and topics. Each topic has 1 to `most`
/// partitions, which its subscribers own at random.
fn check(seed: u64, size: u32, most: i32, subscription: impl Fn(u32, &mut Rng) -> Vec<u32>) {
    let rng = &mut Rng::with_seed(seed);
    let rack = |rng: &mut Rng| rng.char('a'..='c').to_string();
    let topic = |number: u32| {
        let partitions = rng.i32(1..=most);
        Topic::new(number.to_string(), partitions).with_racks((0..partitions).map(|_| [rack(rng)]))
    };
    let topics: Vec<_> = (0..size).map(topic).collect();
    let member = |number: u32| {
        let names = subscription(number, rng)
            .into_iter()
            .map(|topic| topic.to_string());
        Member::new(number.to_string(), names).with_rack(rack(rng))
    };
    let members: Vec<_> = (0..size).map(member).collect();
    let group = Group::new(&topics, &members).unwrap();

    let mut previous = Assignment::builder(&group);
    let (mut partitions, mut choices) = (Vec::new(), Vec::new());
    for topic in &topics {
        let takers: Vec<_> = (0..members.len())
            .filter(|&at| subscribes(&members[at], topic))
            .collect();
        for partition in 0..topic.partition_count() {
            let Some(&owner) = rng.choice(&takers) else {
                continue;
            };
            previous
                .assign(members[owner].id(), topic.name(), partition)
                .unwrap();
            let choice = |&at: &usize| {
                let far = !is_local(&members[at], topic, partition);
                (at, i64::from(far) * WEIGHT + i64::from(at != owner))
            };
            choices.push(takers.iter().map(choice).collect());
            partitions.push((topic.name(), partition));
        }
    }
    let previous = previous.build();
    let (best, ours) = (
        solve(&choices, members.len()),
        round(&Sticky::new(), &group, &previous),
    );
    let before: Owner<'_> = &|topic, partition| previous.owner(topic, partition)?.parse().ok();
    let figures = |result: Owner<'_>| figures(&topics, &members, before, result);
    assert_eq!(
        figures(&|topic, partition| ours.owner(topic, partition)?.parse().ok()),
        figures(&|topic, partition| Some(
            best[partitions.iter().position(|&p| p == (topic, partition))?]
        )),
        "seed {seed}"
    );
}

#[test]
fn sticky_is_optimal_on_nested_subscriptions() {
    check(1, 200, 4, |member, _| (0..=member).collect());
}

#[test]
fn sticky_is_optimal_on_sparse_subscriptions() {
    for seed in 0..3 {
        check(seed, 300, 8, |_, rng| {
            (0..3).map(|_| rng.u32(..300)).collect()
        });
    }
}

#[test]
fn sticky_is_optimal_on_chains_and_bands() {
    for width in 2..5 {
        check(width.into(), 300, 8, |member, _| {
            (member..member + width).collect()
        });
    }
}
