//! What holds for any sequence of records.

use std::collections::BTreeMap;
use std::sync::Mutex;

use assignor::partitioner::{
    Keyed, Partitioner, Preset, Random, Record, RoundRobin, StickyBatch, StickyBytes,
};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::{assert_in_proportion, orders, picks, tally};

const TOPICS: [&str; 3] = ["orders", "refunds", "users"];

fn config(cases: u32) -> ProptestConfig {
    ProptestConfig {
        cases,
        rng_seed: RngSeed::Fixed(794),
        failure_persistence: None,
        ..ProptestConfig::default()
    }
}

/// One record, and the state of its topic at that moment.
#[derive(Clone, Debug)]
struct Step {
    topic: &'static str,
    key: Option<Vec<u8>>,
    size: usize,
    /// Whether each partition is available, and its queue length.
    partitions: Vec<(bool, usize)>,
    finishes_batch: bool,
}

impl Step {
    fn count(&self) -> i32 {
        self.partitions.len() as i32
    }

    /// Calls the rule itself, so that no check in `partition` stands between it and the test.
    fn send(&self, partitioner: &dyn Partitioner) -> i32 {
        let is_available = |partition: i32| self.partitions[partition as usize].0;
        let queue_length = |partition: i32| self.partitions[partition as usize].1;
        let record = Record::new(self.topic, self.count())
            .unwrap()
            .with_optional_key(self.key.as_deref())
            .with_size(self.size)
            .with_availability(&is_available)
            .with_queue_lengths(&queue_length);
        let partition = partitioner.choose(&record).unwrap();
        if self.finishes_batch {
            partitioner.on_new_batch(self.topic, partition);
        }
        partition
    }
}

prop_compose! {
    fn step()(
        topic in prop::sample::select(&TOPICS[..]),
        key in prop::option::of(vec(any::<u8>(), 0..6)),
        size in 0..10_000_usize,
        partitions in vec((prop::bool::weighted(0.3), 0..5_usize), 1..12),
        finishes_batch in any::<bool>(),
    ) -> Step {
        Step { topic, key, size, partitions, finishes_batch }
    }
}

/// Which partitions are available: at least one.
fn availability() -> impl Strategy<Value = Vec<bool>> {
    vec(any::<bool>(), 1..12).prop_filter("none is available", |flags| flags.contains(&true))
}

fn rules(seed: u64) -> Vec<Box<dyn Partitioner>> {
    vec![
        Box::new(RoundRobin::new()),
        Box::new(RoundRobin::seeded(seed)),
        Box::new(Random::seeded(seed)),
        Box::new(StickyBatch::seeded(seed)),
        Box::new(StickyBytes::seeded(seed)),
        Box::new(StickyBytes::seeded(seed).with_batch_size(0)),
    ]
}

fn rules_and_presets(seed: u64) -> impl Iterator<Item = Box<dyn Partitioner>> {
    let presets = Preset::all().map(move |preset| Box::new(Keyed::seeded(preset, seed)) as _);
    rules(seed).into_iter().chain(presets)
}

proptest! {
    #![proptest_config(config(256))]

    #[test]
    fn results_are_in_range_as_topics_grow_and_shrink(seed: u64, steps in vec(step(), 1..40)) {
        for partitioner in rules_and_presets(seed) {
            for step in &steps {
                prop_assert!((0..step.count()).contains(&step.send(&partitioner)));
            }
        }
    }

    #[test]
    fn results_are_in_range_for_huge_topics(
        seed: u64,
        key: Option<Vec<u8>>,
        count in prop_oneof![1..=i32::MAX, Just(i32::MAX)],
    ) {
        let record = orders(count).with_optional_key(key.as_deref());
        for partitioner in rules_and_presets(seed) {
            prop_assert!((0..count).contains(&partitioner.choose(&record).unwrap()));
        }
    }

    #[test]
    fn results_are_in_range_when_answers_change_during_a_call(seed: u64, count in 1..6) {
        let rng = Mutex::new(fastrand::Rng::with_seed(seed));
        let flip = |_| rng.lock().unwrap().u8(0..8) == 0;
        let queue = |_| rng.lock().unwrap().usize(0..9);
        let record = orders(count)
            .with_size(9000)
            .with_availability(&flip)
            .with_queue_lengths(&queue);
        for partitioner in rules(seed) {
            for _ in 0..10 {
                prop_assert!((0..count).contains(&partitioner.choose(&record).unwrap()));
            }
        }
    }

    #[test]
    fn rules_avoid_unavailable_partitions(seed: u64, steps in vec(step(), 1..40)) {
        for rule in rules(seed) {
            for step in &steps {
                let (is_available, _) = step.partitions[step.send(&rule) as usize];
                prop_assert!(is_available || step.partitions.iter().all(|&(other, _)| !other));
            }
        }
    }

    #[test]
    fn a_key_goes_to_one_place_whatever_else_happens(seed: u64, steps in vec(step(), 1..40)) {
        for preset in Preset::all() {
            let partitioner = Keyed::seeded(preset, seed);
            for step in &steps {
                let partition = step.send(&partitioner);
                let hashed = preset.partition_for_key(step.key.as_deref(), step.count()).unwrap();
                prop_assert!(hashed.is_none_or(|hashed| hashed == partition));
            }
        }
    }

    #[test]
    fn round_robin_is_always_even_to_within_one_for_each_topic(
        seed: Option<u64>,
        layouts in prop::array::uniform3(availability()),
        sends in vec((0..TOPICS.len(), any::<bool>()), 1..100),
    ) {
        let partitioner = seed.map_or_else(RoundRobin::new, RoundRobin::seeded);
        let mut counts = BTreeMap::new();
        for (topic, finishes_batch) in sends {
            let step = Step {
                topic: TOPICS[topic],
                key: None,
                size: 0,
                partitions: layouts[topic].iter().map(|&flag| (flag, 0)).collect(),
                finishes_batch,
            };
            *counts.entry((topic, step.send(&partitioner))).or_insert(0) += 1;
            let loads = (0..step.count())
                .filter(|&partition| layouts[topic][partition as usize])
                .map(|partition| counts.get(&(topic, partition)).copied().unwrap_or(0));
            prop_assert!(loads.clone().max().unwrap() - loads.min().unwrap() <= 1);
        }
    }
}

proptest! {
    #![proptest_config(config(24))]

    #[test]
    fn sticky_batch_is_even_in_the_long_run(seed: u64, flags in availability()) {
        let is_available = |partition: i32| flags[partition as usize];
        let record = orders(flags.len() as i32).with_availability(&is_available);
        let partitioner = StickyBatch::seeded(seed);
        let batches = (0..5000).map(|_| {
            let batch = picks(&partitioner, &record, 2);
            assert_eq!(batch[0], batch[1]);
            partitioner.on_new_batch("orders", batch[0]);
            batch[0]
        });
        let weights: Vec<_> = flags.iter().map(|&flag| flag.into()).collect();
        assert_in_proportion(&tally(batches, record.partition_count()), &weights);
    }

    #[test]
    fn sticky_bytes_is_even_in_the_long_run(seed: u64, flags in availability()) {
        let is_available = |partition: i32| flags[partition as usize];
        let record = orders(flags.len() as i32)
            .with_size(50)
            .with_availability(&is_available)
            .with_queue_lengths(&|_| 2);
        let partitioner = StickyBytes::seeded(seed).with_batch_size(100);
        let records = tally(picks(&partitioner, &record, 10_000), record.partition_count());
        let batches: Vec<_> = records.iter().map(|records| records / 2).collect();
        let weights: Vec<_> = flags.iter().map(|&flag| flag.into()).collect();
        assert_in_proportion(&batches, &weights);
    }
}
