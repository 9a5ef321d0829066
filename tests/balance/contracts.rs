//! What the balancer promises beside fixing a group: its rounds, its settings and its memory.

use std::sync::Arc;
use std::time::Duration;

use assignor::balance::{Balancer, Reason};
use assignor::history::{Commit, History, Look, Offsets};
use assignor::{
    Assignment, Assignor, CoPartitioned, Group, GroupState, Member, Sticky, Topic, Weighted,
};
use fastrand::Rng;

use crate::kinds::{self, Kind};
use crate::world::{World, id};

/// Four members that are 60% busy, of which the first then becomes three times as slow.
fn with_a_slow_member() -> World {
    let mut world = World::new(&mut Rng::with_seed(1), 4, &[("a", 24)], 0.6);
    (world.consumers[0].slowness, world.look_every) = (3.0, 5.0);
    world
}

fn balanced(kind: Kind, seed: u64) -> (World, Balancer) {
    let (mut world, balancer) = (kind(&mut Rng::with_seed(seed).fork()).0, Balancer::new());
    world.run(&balancer, 600.0, |_| ());
    assert!(world.peak() < 1.0);
    (world, balancer)
}

fn history(looks: Vec<Look>) -> History {
    History::from_looks(looks).unwrap().unwrap()
}

fn edit(world: &mut World, change: impl FnOnce(&mut GroupState)) {
    change(Arc::make_mut(&mut world.state));
}

#[test]
fn a_leave_gives_a_slow_member_less_than_the_others() {
    let (mut world, balancer) = (with_a_slow_member(), Balancer::new());
    world.run(&balancer, 300.0, |_| ());
    assert_eq!(world.rebalance(&balancer), 0);
    world.join(&balancer);
    assert!(world.loads()[4] > 0.3);
    world.leave(1, &balancer);
    assert!(world.peak() < 1.0);
}

#[test]
fn a_new_leader_undoes_nothing() {
    for kind in [kinds::costly_partitions as Kind, kinds::slow_member] {
        let (mut world, _) = balanced(kind, 0);
        let (rebalances, leader) = (world.rebalances.len(), Balancer::new());
        assert_eq!(world.rebalance(&leader), 0);
        world.run(&leader, 120.0, |_| ());
        assert_eq!(
            (world.rebalance(&leader), world.rebalances.len()),
            (0, rebalances)
        );
        let before = world.loads();
        world.join(&Balancer::new());
        assert!(
            world
                .loads()
                .iter()
                .zip(before)
                .all(|(&now, then)| now <= then + 1e-9)
        );
    }
}

#[test]
fn a_join_does_not_weigh_a_healthy_group_by_rates() {
    let (mut world, balancer) = balanced(kinds::cheap_and_costly_topics, 0);
    world.join(&balancer);
    assert!(world.peak() < 1.0);
}

#[test]
fn an_even_group_that_was_never_measured_is_assigned_as_sticky_would() {
    let topics = [Topic::new("a", 7), Topic::new("b", 5)];
    let members = ["C0", "C1", "C2"].map(|id| Member::new(id, ["a", "b"]));
    let (balancer, mut previous) = (Balancer::new(), Assignment::default());
    for count in 1..=3 {
        let group = Group::new(&topics, &members[..count]).unwrap();
        let expected = Sticky::new().assign(&group, &previous).unwrap();
        previous = balancer
            .rebalance(&group, &previous)
            .unwrap()
            .into_assignment();
        assert_eq!(previous, expected);
    }
}

#[test]
fn it_finds_the_load_and_then_the_slow_member() {
    let (mut world, balancer) = (with_a_slow_member(), Balancer::new());
    let first = balancer.review(&history(world.record(90.0))).unwrap();
    assert!((first.peak().unwrap() - 1.8).abs() < 0.2);

    world.deal_at_random();
    balancer.review(&history(world.record(90.0))).unwrap();
    let weighed = balancer.weigh(
        &world.state.group().unwrap(),
        &world.state.previous().unwrap(),
    );
    let capacity = |member| f64::from(weighed.member(&id(member)).unwrap().capacity());
    let slowness = capacity(1) / capacity(0);
    assert!((2.0..4.0).contains(&slowness), "{slowness}");
}

#[test]
fn a_group_that_keeps_up_shows_no_peak() {
    let (mut world, _) = kinds::healthy(&mut Rng::with_seed(0));
    let decision = Balancer::new().review(&history(world.record(90.0)));
    assert_eq!(decision.unwrap().peak(), None);
}

#[test]
fn the_same_looks_give_the_same_answer_and_its_weights_give_it_again() {
    let mut world = with_a_slow_member();
    let (series, balancer) = (history(world.record(90.0)), Balancer::new());
    let [first, second] = [&balancer, &Balancer::new()].map(|each| each.review(&series).unwrap());
    assert!(first.rebalance());
    assert_eq!(
        (first.assignment(), first.reason()),
        (second.assignment(), second.reason())
    );

    let (group, previous) = (
        world.state.group().unwrap(),
        world.state.previous().unwrap(),
    );
    let elsewhere = Weighted::new().assign(&balancer.weigh(&group, &previous), &previous);
    assert_eq!(first.assignment(), Some(&elsewhere.unwrap()));
}

#[test]
fn an_eager_round_in_which_nobody_claims_anything_reaches_the_target() {
    let mut world = with_a_slow_member();
    let balancer = Balancer::new().with_strategy(Weighted::new());
    let decision = balancer.review(&history(world.record(90.0))).unwrap();
    let result = balancer.assign(&world.state.group().unwrap(), &Assignment::default());
    assert_eq!(decision.assignment(), Some(&result.unwrap()));
}

#[test]
fn an_unheeded_call_is_repeated_after_the_interval() {
    let mut world = with_a_slow_member();
    let balancer = Balancer::new().with_interval(Duration::from_secs(100));
    let looks = world.record(320.0).into_iter();
    let calls = looks.filter(|look| balancer.observe(look.clone()).unwrap().rebalance());
    let times = Vec::from_iter(calls.map(|look| look.time().unwrap().as_secs()));
    assert_eq!(times, [105, 205, 305]);
}

#[test]
fn it_gives_up_after_eight_moves_whoever_made_them() {
    let (mut world, mut looks) = (with_a_slow_member(), Vec::new());
    for _ in 0..8 {
        looks.extend(world.record(20.0));
        world.deal_at_random();
    }
    looks.extend(world.record(90.0));
    let decision = Balancer::new().review(&history(looks)).unwrap();
    assert_eq!(decision.reason(), &Reason::GaveUp { moves: 8 });
}

#[test]
fn given_weights_and_capacities_stand() {
    let mut world = World::new(&mut Rng::with_seed(1), 4, &[("a", 12), ("b", 12)], 0.6);
    world.consumers[0].slowness = 3.0;
    edit(&mut world, |state| {
        state.set_topic(Topic::new("a", 12).with_weights((1..=12).map(|step| 5000 + step)));
        let member = state.member(&id(1)).unwrap().clone();
        state.set_member(member.with_capacity(2)).unwrap();
    });
    let balancer = Balancer::new();
    assert!(
        balancer
            .review(&history(world.record(90.0)))
            .unwrap()
            .rebalance()
    );
    let weighed = balancer.weigh(
        &world.state.group().unwrap(),
        &world.state.previous().unwrap(),
    );
    let capacities = Vec::from_iter(weighed.members().map(|member| member.capacity()));
    assert_eq!(capacities, [1, 2, 1, 1]);
    let weight = |topic, partition| weighed.topic(topic).unwrap().effective_weight(partition);
    assert_eq!([weight("a", 0), weight("a", 11)], [5001.0, 5012.0]);
    // The other topic is measured, and put in the same unit.
    assert!((500.0..50_000.0).contains(&weight("b", 1)));
}

#[test]
fn joined_partitions_stay_together() {
    let mut world = World::new(&mut Rng::with_seed(1), 4, &[("a", 16), ("b", 16)], 0.6);
    let balancer = Balancer::new().with_strategy(CoPartitioned::new(Weighted::new().cooperative()));
    world.rebalance(&balancer);
    world.consumers[0].slowness = 3.0;
    world.run(&balancer, 300.0, |_| ());
    assert!(world.peak() < 1.0);
    let owners = Vec::from_iter(world.partitions.iter().map(|partition| partition.owner));
    assert_eq!(owners[..16], owners[16..]);
}

#[test]
fn evening_moves_a_skewed_group_once_and_an_even_one_never() {
    for (hot_rate, expected) in [(60.0, 1), (10.0, 0)] {
        let mut world = World::new(&mut Rng::with_seed(1), 4, &[("a", 24)], 0.3);
        world.partitions[0].rate = hot_rate;
        world.run(&Balancer::new().with_evening(true), 400.0, |_| ());
        assert_eq!(world.rebalances.len(), expected);
        assert!(world.peak() < 0.42);
    }
}

#[test]
fn a_look_that_cannot_be_used_is_an_error_and_changes_nothing() {
    let mut world = with_a_slow_member();
    let (mut looks, balancer) = (world.record(90.0), Balancer::new());
    let last = looks.pop().unwrap();
    let error = |look| balancer.observe(look).unwrap_err().to_string();
    assert!(error(Look::new(world.state.clone())).contains("needs a time"));
    balancer.observe(last).unwrap();
    assert!(error(looks.remove(0)).contains("older"));
    let decision = balancer.review(&history(world.record(90.0))).unwrap();
    assert_eq!(decision.reason().kind(), "falls_behind");
}

#[test]
fn offsets_that_make_no_sense_cause_no_panic() {
    let (mut rng, world) = (Rng::with_seed(0), with_a_slow_member());
    for _ in 0..4 {
        let (balancer, mut offset) = (Balancer::new().with_evening(true), 0);
        for second in (0..300).step_by(10) {
            offset += 1 << rng.u32(..58);
            let offsets = (0..24).map(|_| Offsets {
                end: (rng.u8(..) > 20).then_some(offset * 2),
                commit: *rng
                    .choice(&[Commit::Never, Commit::Unknown, Commit::At(offset)])
                    .unwrap(),
                ..Offsets::default()
            });
            let look = Look::new(world.state.clone()).at(Duration::from_secs(second));
            balancer
                .observe(look.with_offsets("a", offsets).unwrap())
                .unwrap();
        }
        let (group, previous) = (
            world.state.group().unwrap(),
            world.state.previous().unwrap(),
        );
        let result = balancer
            .rebalance(&group, &previous)
            .unwrap()
            .into_assignment();
        assert_eq!(result.members().map(|share| share.len()).sum::<usize>(), 24);
    }
}

#[test]
fn a_day_of_looks_takes_no_more_memory_than_an_hour() {
    // Two members fall behind for ever, and swap their partitions every four minutes.
    let state = |first: i32| {
        let owned = |partition| serde_json::json!({"owned": {"a": [partition]}});
        let members = serde_json::json!({"C0": owned(first), "C1": owned(1 - first)});
        let state = serde_json::json!({"topics": {"a": 2}, "members": members});
        Arc::new(serde_json::from_value::<GroupState>(state).unwrap())
    };
    let states = [state(0), state(1)];
    let bytes_after = |hours: u64| {
        let balancer = Balancer::new();
        let feed = || {
            for second in (0..hours * 3600).step_by(15) {
                let offsets = Offsets {
                    end: Some(100 * second),
                    commit: Commit::At(70 * second),
                    ..Offsets::default()
                };
                let look = Look::new(states[(second / 240 + hours % 2) as usize % 2].clone());
                let look = look
                    .at(Duration::from_secs(second))
                    .with_offsets("a", [offsets; 2]);
                balancer.observe(look.unwrap()).unwrap();
            }
        };
        allocation_counter::measure(feed).bytes_current
    };
    let (hour, day) = (bytes_after(1), bytes_after(24));
    assert!(
        hour > 0 && day <= hour,
        "{hour} bytes after an hour, {day} after a day"
    );
}
