//! `Weighted` on each shape of group, at two sizes.
//!
//! The change is that of the other benchmarks: 1% of the members leave and 10% more join.

#[path = "workloads/rated.rs"]
mod rated;

use std::cell::LazyCell;
use std::time::Duration;

use assignor::{Assignment, Assignor, Group, Member, Weighted};
use criterion::{Criterion, SamplingMode, criterion_group, criterion_main};
use fastrand::Rng;

use rated::Shape;

/// The group at first, and after the change.
fn groups(shape: Shape, size: usize) -> [Group; 2] {
    let rng = &mut Rng::with_seed(0x5eed);
    let topics = shape.topics(size, rng).into_iter();
    let topics = Vec::from_iter(topics.map(|(topic, rates)| topic.with_weights(rates)));
    let members = (0..size + size / 10).map(|number| shape.member(number, &topics, rng));
    let members: Vec<Member> = members.collect();
    [&members[..size], &members[size / 100..]]
        .map(|members| Group::new(&topics, members).expect("a valid group"))
}

fn weighted(criterion: &mut Criterion) {
    let assign = |group: &Group, previous: &Assignment| {
        Weighted::new().assign(group, previous).expect("no failure")
    };
    use Shape::{Chain, Identical, Level, Own, Random, Unequal};
    for shape in [Identical, Random, Unequal, Chain, Own, Level] {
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
                    .bench_function(
                        format!("{shape:?}/{phase}/{size}").to_lowercase(),
                        |bencher| {
                            let (group, previous) = &phases[at];
                            bencher.iter(|| assign(group, previous));
                        },
                    );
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
