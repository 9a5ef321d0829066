//! Comparisons of all strategies: on a large group, and on long lists of events.

use assignor::churn::{Allowance, Event, Options, Rollout, Simulation, Traffic};
use assignor::{GroupState, Member, Topic, strategies};
use criterion::{Criterion, SamplingMode, criterion_group, criterion_main};

/// 200 members read 10,000 partitions.
fn group() -> GroupState {
    let names: Vec<String> = (0..10).map(|topic| format!("topic-{topic}")).collect();
    let topics = names.iter().map(|name| Topic::new(name, 1000));
    let members = (0..200).map(|member| Member::new(format!("C{member}"), &names));
    GroupState::new(topics, members).expect("a valid group")
}

fn rolling_restart(criterion: &mut Criterion) {
    let deployment = Rollout::deployment(Allowance::default(), Allowance::default());
    let (group, strategies) = (group(), &strategies()[..5]);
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
                    .and_then(|simulation| simulation.compare(strategies))
                    .expect("the simulation runs")
            });
        });
    }
    benches.finish();
}

/// Ten times the events should take ten times as long.
fn long_event_lists(criterion: &mut Criterion) {
    let members = ["C0", "C1", "C2"].map(|id| Member::new(id, ["orders"]));
    let group = GroupState::new([Topic::new("orders", 7)], members).expect("a valid group");
    let mut options = Options::default();
    options.runs = Some(1);
    options.traffic = Traffic::per_second(100.0, 80.0).ok();
    let mut benches = criterion.benchmark_group("restarts");
    benches.sample_size(10).sampling_mode(SamplingMode::Flat);
    for count in [1_600, 16_000] {
        let events = vec![Event::Restart(None); count];
        benches.bench_function(count.to_string(), |bencher| {
            bencher.iter(|| {
                Simulation::new(&group, events.clone(), options.clone())
                    .and_then(|simulation| simulation.compare(&strategies()[..5]))
                    .expect("the simulation runs")
            });
        });
    }
    benches.finish();
}

criterion_group!(benches, rolling_restart, long_event_lists);
criterion_main!(benches);
