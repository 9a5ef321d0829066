//! A rolling restart of 200 members over 10,000 partitions, compared across all strategies.

use assignor::churn::{Allowance, Event, Options, Rollout, Simulation};
use assignor::{GroupState, Member, Topic, strategies};
use criterion::{Criterion, SamplingMode, criterion_group, criterion_main};

fn group() -> GroupState {
    let names: Vec<String> = (0..10).map(|topic| format!("topic-{topic}")).collect();
    let topics = names.iter().map(|name| Topic::new(name, 1000));
    let members = (0..200).map(|member| Member::new(format!("C{member}"), &names));
    GroupState::new(topics, members).expect("a valid group")
}

fn rolling_restart(criterion: &mut Criterion) {
    let deployment = Rollout::deployment(Allowance::default(), Allowance::default());
    let (group, strategies) = (group(), strategies());
    let mut benches = criterion.benchmark_group("rolling-restart");
    benches.sample_size(10).sampling_mode(SamplingMode::Flat);
    for (name, rollout) in [
        ("one-by-one", Rollout::OneByOne),
        ("deployment", deployment),
    ] {
        let mut options = Options::default();
        options.rollout = rollout;
        benches.bench_function(name, |bencher| {
            bencher.iter(|| {
                Simulation::new(&group, [Event::RollingRestart], options.clone())
                    .and_then(|simulation| simulation.compare(&strategies))
                    .expect("the simulation runs")
            });
        });
    }
    benches.finish();
}

criterion_group!(benches, rolling_restart);
criterion_main!(benches);
