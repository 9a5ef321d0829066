//! The rules for records without a key, case by case.

use assignor::partitioner::{
    Keyed, Partitioner, Preset, Random, Record, RoundRobin, StickyBatch, StickyBytes,
};

use crate::{assert_in_proportion, orders, picks, tally};

/// So many partitions that two picks in a row are all but never the same.
const MANY: i32 = i32::MAX;

/// How many records in a row went to each partition.
fn stays(partitioner: &dyn Partitioner, record: &Record<'_>, times: usize) -> Vec<usize> {
    picks(partitioner, record, times)
        .chunk_by(PartialEq::eq)
        .map(<[i32]>::len)
        .collect()
}

fn sticky_rules(seed: u64) -> [Box<dyn Partitioner>; 3] {
    [
        Box::new(StickyBatch::seeded(seed)),
        Box::new(StickyBytes::seeded(seed)),
        Box::new(Keyed::seeded(Preset::Java, seed)),
    ]
}

#[test]
fn round_robin_skips_nothing_for_other_topics_or_new_batches() {
    let partitioner = RoundRobin::new();
    for expected in [0, 1, 0, 1] {
        for topic in ["orders", "refunds"] {
            let record = Record::new(topic, 2).unwrap();
            assert_eq!(partitioner.partition(&record).unwrap(), expected);
            partitioner.on_new_batch(topic, expected);
        }
    }
}

#[test]
fn round_robin_goes_on_when_nothing_is_available_or_the_topic_grows() {
    let partitioner = RoundRobin::new();
    let all_down = orders(3).with_availability(&|_| false);
    assert_eq!(picks(&partitioner, &all_down, 5), [0, 1, 2, 0, 1]);
    assert_eq!(picks(&partitioner, &orders(5), 4), [2, 3, 4, 0]);
}

#[test]
fn a_rule_used_alone_ignores_keys() {
    let record = orders(7).with_key(b"order-1");
    assert_eq!(picks(&RoundRobin::new(), &record, 3), [0, 1, 2]);
}

#[test]
fn sticky_rules_leave_a_partition_that_becomes_unavailable() {
    for partitioner in (0..20).flat_map(sticky_rules) {
        let only_three = orders(7).with_availability(&|partition| partition == 3);
        assert_eq!(partitioner.partition(&only_three).unwrap(), 3);
        assert_eq!(partitioner.partition(&orders(7)).unwrap(), 3);
        let all_down = orders(7).with_availability(&|_| false);
        assert_eq!(partitioner.partition(&all_down).unwrap(), 3);
        let first_two = orders(7).with_availability(&|partition| partition < 2);
        assert!(matches!(partitioner.partition(&first_two), Ok(0 | 1)));
    }
}

#[test]
fn sticky_batch_moves_only_when_its_own_batch_is_finished() {
    let partitioner = StickyBatch::seeded(1);
    let mut current = partitioner.partition(&orders(3)).unwrap();
    for _ in 0..100 {
        partitioner.on_new_batch("orders", (current + 1) % 3);
        partitioner.on_new_batch("refunds", current);
        assert_eq!(partitioner.partition(&orders(3)).unwrap(), current);

        let finished = current;
        partitioner.on_new_batch("orders", finished);
        current = partitioner.partition(&orders(3)).unwrap();
        assert_ne!(current, finished);

        // A second thread reports the same batch, late.
        partitioner.on_new_batch("orders", finished);
        assert_eq!(partitioner.partition(&orders(3)).unwrap(), current);
    }
}

#[test]
fn sticky_bytes_stays_for_a_batch_of_bytes() {
    let partitioner = || StickyBytes::seeded(1).with_batch_size(100);
    let quarter = orders(MANY).with_key(&[0; 5]).with_value(&[0; 20]);
    assert_eq!(stays(&partitioner(), &quarter, 12), [4, 4, 4]);
    assert_eq!(stays(&partitioner(), &quarter.with_size(49), 6), [3, 3]);
    assert_eq!(
        stays(&partitioner(), &quarter.with_size(usize::MAX), 2),
        [1, 1]
    );
    assert_eq!(stays(&partitioner(), &orders(MANY), 200), [100, 100]);
}

#[test]
fn sticky_bytes_waits_for_an_open_batch_up_to_twice_the_size() {
    let partitioner = || StickyBytes::seeded(1).with_batch_size(100);
    let finished = orders(MANY).with_size(25);
    let open = finished.with_open_batches(&|_| true);
    assert_eq!(stays(&partitioner(), &open, 16), [8, 8]);

    let partitioner = partitioner();
    let current = picks(&partitioner, &open, 5)[4];
    assert_ne!(partitioner.partition(&finished).unwrap(), current);
}

#[test]
fn sticky_bytes_with_a_batch_size_of_zero_picks_for_every_record() {
    let partitioner = StickyBytes::seeded(1).with_batch_size(0);
    assert_eq!(stays(&partitioner, &orders(MANY), 3), [1, 1, 1]);
    assert_eq!(picks(&partitioner, &orders(1), 3), [0, 0, 0]);
}

#[test]
fn the_java_preset_stays_for_sixteen_kibibytes() {
    let partitioner = Keyed::seeded(Preset::Java, 1);
    let record = orders(MANY).with_value(&[0; 1024]);
    assert_eq!(stays(&partitioner, &record, 32), [16, 16]);
}

#[test]
fn queue_lengths_weigh_partitions() {
    // The longest queue is on an unavailable partition, and must not flatten the others' weights.
    let record = orders(4)
        .with_size(16 * 1024)
        .with_availability(&|partition| partition != 3)
        .with_queue_lengths(&|partition| [2, 7, 5, 1000][partition as usize]);
    let counts = |partitioner: &dyn Partitioner| tally(picks(partitioner, &record, 20_000), 4);
    assert_in_proportion(&counts(&Keyed::seeded(Preset::Java, 1)), &[6, 1, 3, 0]);
}

#[test]
fn absurd_queue_lengths_do_not_overflow() {
    let partitioner = StickyBytes::seeded(1).with_batch_size(0);
    let record = orders(3).with_queue_lengths(&|partition| [0, usize::MAX, 0][partition as usize]);
    assert_in_proportion(&tally(picks(&partitioner, &record, 1000), 3), &[1, 0, 1]);
}

#[test]
fn random_is_even_among_a_few_survivors() {
    let survives = |partition| partition % 20 == 0;
    let record = orders(60).with_availability(&survives);
    let weights: Vec<_> = (0..60)
        .map(|partition| survives(partition).into())
        .collect();
    assert_in_proportion(
        &tally(picks(&Random::seeded(1), &record, 6000), 60),
        &weights,
    );
}

#[test]
fn librdkafka_draws_twice_and_sarama_only_among_the_available() {
    let record = orders(2).with_availability(&|partition| partition == 0);
    let counts = |preset| tally(picks(&Keyed::seeded(preset, 1), &record, 10_000), 2);
    assert_in_proportion(&counts(Preset::Librdkafka), &[3, 1]);
    assert_in_proportion(&counts(Preset::Sarama), &[1, 0]);
}

#[test]
fn a_seed_repeats_its_picks_whatever_other_topics_get() {
    let (alone, busy) = (Random::seeded(7), Random::seeded(7));
    let refunds = Record::new("refunds", MANY).unwrap();
    let other_topic = picks(&busy, &refunds, 10);
    let expected = picks(&alone, &orders(MANY), 10);
    assert_eq!(picks(&busy, &orders(MANY), 10), expected);
    assert_ne!(other_topic, expected);
}

#[test]
fn producers_with_neighbouring_seeds_start_evenly() {
    let first = |partitioner: &dyn Partitioner| partitioner.partition(&orders(7)).unwrap();
    let sticky = (0..3500).map(|seed| first(&StickyBytes::seeded(seed)));
    assert_in_proportion(&tally(sticky, 7), &[1; 7]);
    let round_robin = (0..3500).map(|seed| first(&RoundRobin::seeded(seed)));
    assert_in_proportion(&tally(round_robin, 7), &[1; 7]);
}

#[test]
fn producers_without_a_seed_do_not_all_start_on_one_partition() {
    let makers: [fn() -> Box<dyn Partitioner>; 5] = [
        || Box::new(Keyed::default()),
        || Box::new(Random::default()),
        || Box::new(RoundRobin::staggered()),
        || Box::new(StickyBatch::default()),
        || Box::new(StickyBytes::default()),
    ];
    for make in makers {
        let starts = [(); 3].map(|()| make().partition(&orders(MANY)).unwrap());
        assert_ne!(starts, [starts[0]; 3]);
    }
}
