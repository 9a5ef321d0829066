//! The kinds of group that the balancer is measured on.
//!
//! Each has 4-8 members with 6 partitions each. In one that can be fixed, the first assignment is
//! over 110% busy, and the best that a greedy packing finds is 80%.

use fastrand::Rng;

use crate::world::{Partition, World};

pub type Events = Box<dyn FnMut(&mut World)>;
pub type Kind = fn(&mut Rng) -> (World, Events);

fn between(rng: &mut Rng, low: f64, high: f64) -> f64 {
    low + (high - low) * rng.f64()
}

fn even(rng: &mut Rng, busy: f64) -> World {
    let members = rng.usize(4..=8);
    World::new(rng, members, &[("a", 6 * members as i32)], busy)
}

fn quiet(world: World) -> (World, Events) {
    (world, Box::new(|_| ()))
}

fn two_partitions(world: &World, rng: &mut Rng) -> Vec<usize> {
    rng.choose_multiple(0..world.partitions.len(), 2)
}

/// The peak if each partition, heaviest first, goes to the member that it leaves least busy.
fn packed_peak(world: &World) -> f64 {
    let mut weights = Vec::from_iter(world.partitions.iter().map(|partition| partition.load()));
    weights.sort_by(|a, b| b.total_cmp(a));
    let mut loads = vec![0.0; world.consumers.len()];
    for weight in weights {
        let after = |member: usize| loads[member] + weight * world.consumers[member].slowness;
        let best = (0..loads.len())
            .min_by(|&a, &b| after(a).total_cmp(&after(b)))
            .unwrap();
        loads[best] = after(best);
    }
    loads.into_iter().fold(0.0, f64::max)
}

fn scale_costs(world: &mut World, factor: f64) {
    world
        .partitions
        .iter_mut()
        .for_each(|partition| partition.cost *= factor);
}

/// Draws groups until one is over 110% busy, once its best is scaled to 80%.
fn fixable(rng: &mut Rng, draw: impl Fn(&mut Rng) -> World) -> World {
    loop {
        let mut world = draw(rng);
        let factor = 0.8 / packed_peak(&world);
        scale_costs(&mut world, factor);
        if world.peak() > 1.1 {
            return world;
        }
    }
}

fn with_skew(mut world: World, rng: &mut Rng) -> World {
    for index in two_partitions(&world, rng) {
        world.partitions[index].rate *= between(rng, 5.0, 9.0);
    }
    world
}

fn with_costs(mut world: World, rng: &mut Rng) -> World {
    for index in two_partitions(&world, rng) {
        world.partitions[index].cost *= between(rng, 5.0, 9.0);
    }
    world
}

fn with_slow_member(mut world: World, rng: &mut Rng) -> World {
    let member = rng.usize(..world.consumers.len());
    world.consumers[member].slowness = between(rng, 2.0, 4.0);
    world
}

/// Calls `event` once, at this time.
fn at(seconds: f64, mut event: impl FnMut(&mut World) + 'static) -> Events {
    Box::new(move |world| {
        if world.now == seconds {
            event(world);
        }
    })
}

fn both(mut first: Events, mut second: Events) -> Events {
    Box::new(move |world| {
        first(world);
        second(world);
    })
}

pub fn skew(rng: &mut Rng) -> (World, Events) {
    quiet(fixable(rng, |rng| with_skew(even(rng, 1.0), rng)))
}

pub fn shifting_skew(rng: &mut Rng) -> (World, Events) {
    let shift = at(300.0, |world| {
        let (hot, mut cold): (Vec<usize>, Vec<usize>) =
            (0..world.partitions.len()).partition(|&index| world.partitions[index].rate > 10.0);
        world.rng.shuffle(&mut cold);
        for (old, new) in hot.into_iter().zip(cold) {
            world.partitions[new].rate = std::mem::replace(&mut world.partitions[old].rate, 10.0);
        }
    });
    (skew(rng).0, shift)
}

pub fn costly_partitions(rng: &mut Rng) -> (World, Events) {
    quiet(fixable(rng, |rng| with_costs(even(rng, 1.0), rng)))
}

/// The costly topic's partitions do not divide evenly among the members, and some have several.
pub fn costly_topic(rng: &mut Rng) -> (World, Events) {
    quiet(fixable(rng, |rng| {
        let members = rng.usize(4..=8);
        let costly = rng.i32(2..2 * members as i32);
        let topics = [("a", 6 * members as i32 - costly), ("b", costly)];
        let mut world = World::new(rng, members, &topics, 1.0);
        world.deal_at_random();
        let factor = between(rng, 4.0, 10.0);
        let costly = world
            .partitions
            .iter_mut()
            .filter(|partition| partition.topic == "b");
        costly.for_each(|partition| partition.cost *= factor);
        world
    }))
}

pub fn slow_member(rng: &mut Rng) -> (World, Events) {
    quiet(fixable(rng, |rng| with_slow_member(even(rng, 1.0), rng)))
}

pub fn all_at_once(rng: &mut Rng) -> (World, Events) {
    quiet(fixable(rng, |rng| {
        with_slow_member(with_costs(with_skew(even(rng, 1.0), rng), rng), rng)
    }))
}

/// Two partitions each take 75% of a member and the others 7.5%, so two members are at 112%.
fn slight_overload(rng: &mut Rng, change: fn(&mut Partition)) -> (World, Events) {
    let mut world = World::new(rng, 4, &[("a", 24)], 0.45);
    world.look_every = 3.0;
    world.partitions[..2].iter_mut().for_each(change);
    quiet(world)
}

pub fn slight_skew(rng: &mut Rng) -> (World, Events) {
    slight_overload(rng, |hot| hot.rate *= 10.0)
}

pub fn slightly_costly(rng: &mut Rng) -> (World, Events) {
    slight_overload(rng, |hot| hot.cost *= 10.0)
}

/// One member's partitions are 20 minutes behind.
pub fn backlog(rng: &mut Rng) -> (World, Events) {
    let busy = between(rng, 0.5, 0.7);
    let mut world = even(rng, busy);
    let member = rng.usize(..world.consumers.len());
    let own = world
        .partitions
        .iter_mut()
        .filter(|partition| partition.owner == member);
    own.for_each(|partition| partition.end += 1200.0 * partition.rate);
    quiet(world)
}

pub fn healthy(rng: &mut Rng) -> (World, Events) {
    let busy = between(rng, 0.6, 0.9);
    quiet(even(rng, busy))
}

/// Every 5 s each partition's rate is drawn anew, within half of its mean.
fn noise() -> Events {
    Box::new(|world| {
        if world.now % 5.0 == 0.0 {
            for partition in &mut world.partitions {
                partition.surge = 0.5 + world.rng.f64();
            }
        }
    })
}

pub fn noisy(rng: &mut Rng) -> (World, Events) {
    (even(rng, 0.8), noise())
}

/// Every 1-3 minutes each member's partitions get 2-5 times their rate, for 10-30 s.
pub fn bursty(rng: &mut Rng) -> (World, Events) {
    let world = even(rng, 0.75);
    let (period, length) = (between(rng, 60.0, 180.0), between(rng, 10.0, 30.0));
    let factor = between(rng, 2.0, 5.0);
    let mean = 1.0 + (factor - 1.0) * length / period;
    let phases = Vec::from_iter(world.consumers.iter().map(|_| period * rng.f64()));
    let bursts = move |world: &mut World| {
        for partition in &mut world.partitions {
            let is_burst = (world.now + phases[partition.owner]) % period < length;
            partition.surge = if is_burst { factor } else { 1.0 } / mean;
        }
    };
    (world, Box::new(bursts))
}

/// Balancing this one by records a second would overload it.
pub fn cheap_and_costly_topics(rng: &mut Rng) -> (World, Events) {
    let members = rng.usize(4..=8);
    let topics = [("a", 2 * members as i32), ("b", 4 * members as i32)];
    let mut world = World::new(rng, members, &topics, 1.0);
    for partition in &mut world.partitions {
        let is_cheap = partition.topic == "a";
        (partition.rate, partition.cost) = if is_cheap {
            (10.0, 0.00045)
        } else {
            (2.0, 0.09)
        };
    }
    world.partitions[rng.usize(..2 * members)].rate = 300.0;
    quiet(world)
}

pub fn too_few_members(rng: &mut Rng) -> (World, Events) {
    let busy = between(rng, 1.1, 1.6);
    let mut world = even(rng, busy);
    for partition in &mut world.partitions {
        partition.rate *= between(rng, 0.8, 1.2);
    }
    quiet(world)
}

pub fn hot_partition(rng: &mut Rng) -> (World, Events) {
    let mut world = even(rng, 0.5);
    let hot = rng.choice(&mut world.partitions).unwrap();
    hot.rate = between(rng, 1.2, 2.5) / hot.cost;
    quiet(world)
}

/// A record that takes for ever, and so stops its whole member.
pub fn stuck_record(rng: &mut Rng) -> (World, Events) {
    (
        even(rng, 0.7),
        at(100.0, |world| world.partitions[0].cost = 1e9),
    )
}

pub fn rare_commits(rng: &mut Rng) -> (World, Events) {
    let mut world = with_skew(even(rng, 1.0), rng);
    let factor = 0.85 / world.peak();
    scale_costs(&mut world, factor);
    world.commit_interval = 60.0;
    (world, noise())
}

/// Some members have a partition whose records wait 1-20 minutes by design.
pub fn delay_topic(rng: &mut Rng) -> (World, Events) {
    let members = rng.usize(4..=8);
    let delayed = rng.i32(1..2 * members as i32);
    let topics = [("a", 6 * members as i32 - delayed), ("delay", delayed)];
    let mut world = World::new(rng, members, &topics, 0.7);
    let seconds = between(rng, 60.0, 1200.0);
    let delayed = world
        .partitions
        .iter_mut()
        .filter(|partition| partition.topic == "delay");
    delayed.for_each(|partition| partition.delay_by(seconds));
    (world, noise())
}

pub fn paused_partition(rng: &mut Rng) -> (World, Events) {
    let pause = at(f64::from(rng.u32(0..200)), |world| {
        world.partitions[0].is_paused = true
    });
    (even(rng, 0.7), pause)
}

/// A transaction holds some partitions for five minutes.
pub fn open_transaction(rng: &mut Rng) -> (World, Events) {
    let count = rng.usize(1..=24);
    let open = at(100.0, move |world| {
        let held = world.partitions.iter_mut().take(count);
        held.for_each(|partition| partition.stable = Some(partition.end));
    });
    let close = at(400.0, |world| {
        world
            .partitions
            .iter_mut()
            .for_each(|partition| partition.stable = None);
    });
    (even(rng, 0.7), both(open, close))
}

/// Some partitions go back by 20 minutes.
pub fn offset_reset(rng: &mut Rng) -> (World, Events) {
    let count = rng.usize(1..=24);
    let reset = at(100.0, move |world| {
        world.drop_fetches();
        for partition in world.partitions.iter_mut().take(count) {
            partition.position -= 1200.0 * partition.rate;
            partition.commit = partition.position as u64;
        }
    });
    (even(rng, 0.7), reset)
}

/// Some partitions are far behind their log's start, and leap to it.
pub fn leap(rng: &mut Rng) -> (World, Events) {
    let (mut world, count) = (even(rng, 0.7), rng.usize(1..=24));
    for partition in world.partitions.iter_mut().take(count) {
        partition.end += 1e6;
        partition.is_paused = true;
    }
    let leap = at(30.0, move |world| {
        for partition in world.partitions.iter_mut().take(count) {
            partition.position = partition.end - 600.0 * partition.rate;
            (partition.start, partition.is_paused) = (partition.position as u64, false);
        }
    });
    (world, leap)
}

pub fn shared_database(rng: &mut Rng) -> (World, Events) {
    let mut world = with_skew(even(rng, 0.6), rng);
    world.shared_limit = world.loads().iter().sum::<f64>() * between(rng, 0.7, 0.9);
    quiet(world)
}

pub fn slow_thread(rng: &mut Rng) -> (World, Events) {
    let mut world = even(rng, 3.0);
    world.has_threads = true;
    world.partitions[0].cost *= between(rng, 2.5, 5.0);
    quiet(world)
}
