//! `Weighted` on Zipf weights, with 100 partitions for each member, at two sizes.
//!
//! The change is that of the other benchmarks: 1% of the members leave and 10% more join.

use std::cell::LazyCell;
use std::time::Duration;

use assignor::{Assignment, Assignor, Group, Member, Topic, Weighted};
use criterion::{Criterion, SamplingMode, criterion_group, criterion_main};
use fastrand::Rng;

const PARTITIONS_IN_A_TOPIC: usize = 100;

/// With random subscriptions each member takes this many topics.
const TOPICS_TAKEN: usize = 100;

#[derive(Clone, Copy, Debug)]
enum Shape {
    /// Everybody takes every topic. There are 100 topics at either size.
    Identical,
    /// There is a topic for each member, and each takes a random few.
    Random,
    /// As `Identical`, with capacities from 1 to 100 and everything in one of three racks.
    Unequal,
}

/// The group at first, and after the change.
fn groups(shape: Shape, size: usize) -> [Group; 2] {
    let mut rng = Rng::with_seed(0x5eed);
    let ranks = 1..=(size * PARTITIONS_IN_A_TOPIC) as u64;
    let mut weights = Vec::from_iter(ranks.map(|rank| 1_000_000_000 / rank));
    rng.shuffle(&mut weights);
    let topic_size = match shape {
        Shape::Random => PARTITIONS_IN_A_TOPIC,
        Shape::Identical | Shape::Unequal => size,
    };
    let rack = |rng: &mut Rng| ["a", "b", "c"][rng.usize(..3)];
    let topics = weights.chunks(topic_size).enumerate().map(|(at, weights)| {
        let topic =
            Topic::new(format!("t{at}"), weights.len() as i32).with_weights(weights.to_vec());
        match shape {
            Shape::Unequal => topic.with_racks(weights.iter().map(|_| [rack(&mut rng)])),
            Shape::Identical | Shape::Random => topic,
        }
    });
    let topics: Vec<Topic> = topics.collect();
    let members = (0..size + size / 10).map(|at| {
        let (id, names) = (format!("C{at}"), topics.iter().map(Topic::name));
        match shape {
            Shape::Identical => Member::new(id, names),
            Shape::Random => Member::new(id, rng.choose_multiple(names, TOPICS_TAKEN)),
            Shape::Unequal => {
                (Member::new(id, names).with_capacity(rng.u32(1..=100))).with_rack(rack(&mut rng))
            }
        }
    });
    let members: Vec<Member> = members.collect();
    [&members[..size], &members[size / 100..]].map(|it| Group::new(&topics, it).expect("valid"))
}

fn weighted(criterion: &mut Criterion) {
    let assign = |group: &Group, previous: &Assignment| {
        Weighted::new().assign(group, previous).expect("no failure")
    };
    for shape in [Shape::Identical, Shape::Random, Shape::Unequal] {
        for size in [1_000, 10_000] {
            // This is lazy, so that a filtered run generates only what it times.
            let phases = LazyCell::new(|| {
                let [first, second] = groups(shape, size);
                let settled = assign(&first, &Assignment::default());
                [(first, Assignment::default()), (second, settled)]
            });
            for (at, phase) in ["fresh", "after"].into_iter().enumerate() {
                criterion
                    .benchmark_group("weighted")
                    .sampling_mode(SamplingMode::Flat)
                    .bench_function(format!("{shape:?}/{phase}/{size}").to_lowercase(), |it| {
                        let (group, previous) = &phases[at];
                        it.iter(|| assign(group, previous));
                    });
            }
        }
    }
}

criterion_group! {
    name = benches;
    config = Criterion::default()
        .sample_size(10)
        .nresamples(2_000)
        .warm_up_time(Duration::from_millis(100))
        .measurement_time(Duration::from_millis(500));
    targets = weighted
}
criterion_main!(benches);
