//! The look at which the balancer calls for a group's third move, with the estimate and the plans.
//!
//! One partition in 25 has costly records, one in 25 a high rate, and one member in 10 is slow.

#[allow(dead_code, reason = "the tests use the rest")]
#[path = "../tests/balance/world.rs"]
mod world;

use std::cell::LazyCell;
use std::time::Duration;

use assignor::balance::Balancer;
use assignor::history::{History, Look};
use criterion::{BatchSize, Criterion, SamplingMode, criterion_group, criterion_main};
use fastrand::Rng;

use crate::world::World;

/// The looks before the deciding one, and that one.
fn looks(members: usize, partitions: i32) -> (History, Look) {
    let mut rng = Rng::with_seed(0x5eed);
    let topics = ["a", "b", "c", "d"].map(|name| (name, partitions / 4));
    let mut world = World::new(&mut rng, members, &topics, 0.45);
    for partition in &mut world.partitions {
        match rng.u32(..25) {
            0 => partition.cost *= 8.0,
            1 => partition.rate *= 8.0,
            _ => {}
        }
    }
    let slow = world.consumers.iter_mut().step_by(10);
    slow.for_each(|consumer| consumer.slowness = 3.0);
    world.look_every = 3.0;
    // Two moves that do not help leave the most to explain.
    let mut looks = Vec::new();
    for _ in 0..2 {
        looks.extend(world.record(60.0));
        world.deal_at_random();
    }
    let mut history = History::from_looks(looks)
        .expect("in order")
        .expect("not empty");
    let balancer = Balancer::new();
    balancer.review(&history).expect("valid");
    loop {
        let look = world.record(world.look_every).remove(0);
        if balancer.observe(look.clone()).expect("valid").rebalance() {
            return (history, look);
        }
        history.push(look).expect("in order");
    }
}

fn decision(criterion: &mut Criterion) {
    for (members, partitions) in [(10, 100), (1_000, 10_000)] {
        // This is lazy, so that a filtered run generates only what it times.
        let looks = LazyCell::new(|| looks(members, partitions));
        let informed = || {
            let balancer = Balancer::new();
            balancer.review(&looks.0).expect("valid");
            (balancer, looks.1.clone())
        };
        let decide = |(balancer, look): (Balancer, Look)| {
            assert!(balancer.observe(look).expect("valid").rebalance());
            balancer
        };
        criterion
            .benchmark_group("balance")
            .sampling_mode(SamplingMode::Flat)
            .bench_function(format!("decision/{partitions}"), |bencher| {
                bencher.iter_batched(informed, decide, BatchSize::PerIteration);
            });
    }
}

criterion_group! {
    name = benches;
    config = Criterion::default()
        .sample_size(10)
        .nresamples(2_000)
        .warm_up_time(Duration::from_millis(100))
        .measurement_time(Duration::from_millis(500));
    targets = decision
}
criterion_main!(benches);
