//! The assign call of every strategy on every workload.
//!
//! Names are `strategy/workload/phase`, so `cargo bench --bench assign -- '^sticky/racks'` picks two.

mod workloads;

use std::cell::LazyCell;
use std::time::Duration;

use assignor::strategies;
use criterion::{Criterion, SamplingMode, criterion_group, criterion_main};

use workloads::Workload;

fn assign(criterion: &mut Criterion) {
    for workload in Workload::ALL {
        for &phase in workload.phases() {
            // Lazy, so that a filtered run generates only what it times.
            let arguments = LazyCell::new(|| {
                let input = workload.input(workload.size(), phase);
                let group = input.group();
                let previous = input.previous(&group);
                (group, previous)
            });
            for strategy in &strategies()[..5] {
                criterion
                    .benchmark_group(strategy.label())
                    .sampling_mode(SamplingMode::Flat)
                    .bench_function(workload.label(phase).replace(", ", "/"), |bencher| {
                        let (group, previous) = &*arguments;
                        bencher.iter(|| strategy.assign(group, previous).expect("a valid group"));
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
    targets = assign
}
criterion_main!(benches);
