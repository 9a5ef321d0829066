//! The diagnosis of groups in which every member handles only four fifths of its traffic.

#[allow(dead_code, reason = "the other benchmarks use the rest")]
#[path = "workloads/rated.rs"]
mod rated;

use std::cell::LazyCell;
use std::sync::Arc;
use std::time::Duration;

use assignor::diagnosis::{Diagnosis, Options};
use assignor::history::{Commit, History, Look, Offsets, Status};
use assignor::{GroupState, Sticky};
use criterion::{Criterion, SamplingMode, criterion_group, criterion_main};
use fastrand::Rng;

use rated::Shape;

/// Four looks, a minute apart, at a group that is balanced by count.
fn behind(shape: Shape, size: usize, rng: &mut Rng) -> History {
    let (topics, rates): (Vec<_>, Vec<_>) = shape.topics(size, rng).into_iter().unzip();
    let members = (0..size).map(|number| shape.member(number, &topics, rng));
    let mut state = GroupState::new(topics.clone(), members).expect("a valid group");
    state.rebalance(&Sticky::new()).expect("no failure");
    let state = Arc::new(state);
    let look = |seconds: u64| {
        let offsets = |rate: &u64| Offsets {
            end: Some(rate * seconds),
            commit: Commit::At(rate * seconds * 4 / 5),
            ..Offsets::default()
        };
        let look = Look::new(state.clone()).at(Duration::from_secs(seconds));
        (topics.iter().zip(&rates))
            .try_fold(look.with_status(Status::Stable), |look, (topic, rates)| {
                look.with_offsets(topic.name(), rates.iter().map(offsets))
            })
    };
    let looks = [60, 120, 180, 240].map(|seconds| look(seconds).expect("valid offsets"));
    (History::from_looks(looks).expect("in order")).expect("not empty")
}

fn check(criterion: &mut Criterion) {
    let large = [Shape::Chain, Shape::Own, Shape::Level];
    let large = large
        .into_iter()
        .flat_map(|shape| [(shape, 1_000, 1), (shape, 10_000, 1)]);
    for (shape, size, groups) in large.chain([(Shape::Level, 4, 10_000)]) {
        // This is lazy, so that a filtered run generates only what it times.
        let histories = LazyCell::new(|| {
            let rng = &mut Rng::with_seed(0x5eed);
            Vec::from_iter((0..groups).map(|_| behind(shape, size, rng)))
        });
        let diagnose = |history: &History| {
            let diagnosis = Diagnosis::of(history, &Options::new()).expect("a valid group");
            assert!(diagnosis.cause().is_some());
        };
        criterion
            .benchmark_group("check")
            .sampling_mode(SamplingMode::Flat)
            .bench_function(
                format!("{shape:?}/{groups}x{size}").to_lowercase(),
                |bencher| {
                    let histories = &*histories;
                    bencher.iter(|| histories.iter().for_each(diagnose));
                },
            );
    }
}

criterion_group! {
    name = benches;
    config = Criterion::default()
        .sample_size(10)
        .nresamples(2_000)
        .warm_up_time(Duration::from_millis(100))
        .measurement_time(Duration::from_millis(500));
    targets = check
}
criterion_main!(benches);
