//! What holds for every partitioner: precedence, errors, and sharing between threads.

use std::io;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, mpsc};
use std::thread;
use std::time::Duration;

use assignor::partitioner::{
    Keyed, Partitioner, PartitionerError, Preset, Record, RoundRobin, StickyBatch,
};

use crate::{orders, picks, tally};

/// A custom partitioner with a fixed answer.
struct Always(i32);

impl Partitioner for Always {
    fn choose(&self, _: &Record<'_>) -> Result<i32, PartitionerError> {
        Ok(self.0)
    }
}

#[test]
fn an_explicit_partition_outranks_the_key_which_outranks_the_rule() {
    let partitioner = Keyed::default().with_keyless(Always(6));
    let keyed = orders(7).with_key(b"order-1");
    assert_eq!(partitioner.partition(&keyed.with_partition(1)).unwrap(), 1);
    assert_eq!(partitioner.partition(&keyed).unwrap(), 4);
    assert_eq!(partitioner.partition(&orders(7).with_key(b"")).unwrap(), 2);
    assert_eq!(partitioner.partition(&orders(7)).unwrap(), 6);
}

#[test]
fn an_explicit_partition_stands_though_unavailable_and_takes_no_turn() {
    let partitioner = RoundRobin::new();
    let named = orders(7).with_partition(5).with_availability(&|_| false);
    assert_eq!(partitioner.partition(&named).unwrap(), 5);
    assert_eq!(partitioner.partition(&orders(7)).unwrap(), 0);
}

#[test]
fn an_explicit_partition_out_of_range_is_an_error() {
    for named in [i32::MIN, -1, 7, i32::MAX] {
        assert!(matches!(
            Keyed::default().partition(&orders(7).with_partition(named)),
            Err(PartitionerError::PartitionOutOfRange { partition, count: 7, .. }) if partition == named
        ));
    }
}

#[test]
fn a_topic_without_partitions_is_an_error() {
    for given in [0, -1, i32::MIN] {
        let check = |error| {
            assert!(matches!(error, PartitionerError::NoPartitions { count, .. } if count == given))
        };
        check(Record::new("orders", given).unwrap_err());
        for preset in Preset::all() {
            check(preset.partition_for_key(Some(b"a"), given).unwrap_err());
            check(preset.partition_for_key(None, given).unwrap_err());
        }
    }
}

#[test]
fn a_custom_partitioner_is_checked() {
    for chosen in [-1, 7] {
        assert!(matches!(
            Always(chosen).partition(&orders(7)),
            Err(PartitionerError::ChoiceOutOfRange { partition, count: 7, .. }) if partition == chosen
        ));
    }
}

#[test]
fn a_custom_partitioners_own_error_reaches_the_producer() {
    struct Refuses;
    impl Partitioner for Refuses {
        fn choose(&self, _: &Record<'_>) -> Result<i32, PartitionerError> {
            Err(PartitionerError::custom(io::Error::other("no key")))
        }
    }
    let error = Refuses.partition(&orders(7)).unwrap_err();
    assert_eq!(error.to_string(), "no key");
    assert!(std::error::Error::source(&error).is_none());
    assert!(matches!(error, PartitionerError::Custom { cause, .. } if cause.is::<io::Error>()));
}

/// An async producer holds these across an `await`.
const _: () = {
    const fn shareable<T: Send + Sync>() {}
    shareable::<(Record<'_>, PartitionerError, Box<dyn Partitioner>)>();
};

#[test]
fn a_boxed_partitioner_can_be_a_field_of_a_debug_struct() {
    let boxed: Box<dyn Partitioner> = Box::new(Always(0));
    assert_eq!(format!("{boxed:?}"), "Partitioner { .. }");
}

#[test]
fn the_client_is_never_asked_about_a_partition_that_does_not_exist() {
    let (flags, queues) = ([true, false], [3, 4]);
    let flag = |partition: i32| flags[partition as usize];
    let queue = |partition: i32| queues[partition as usize];
    let record = orders(2)
        .with_availability(&flag)
        .with_open_batches(&flag)
        .with_queue_lengths(&queue);
    assert_eq!(record.available().collect::<Vec<_>>(), [0]);
    assert_eq!(record.queue_length(1), Some(4));
    for partition in [-1, 2] {
        assert!(!record.is_available(partition));
        assert!(!record.has_open_batch(partition));
        assert_eq!(record.queue_length(partition), None);
    }
}

#[test]
fn the_batch_hook_reaches_a_rule_behind_pointers() {
    let boxed: Box<dyn Partitioner> = Box::new(StickyBatch::seeded(1));
    let partitioner = Keyed::default().with_keyless(Arc::new(boxed));
    let first = partitioner.partition(&orders(2)).unwrap();
    partitioner.on_new_batch("orders", first);
    assert_eq!(partitioner.partition(&orders(2)).unwrap(), 1 - first);
}

#[test]
fn threads_share_one_turn() {
    let partitioner = RoundRobin::new();
    let all_picks = thread::scope(|scope| {
        let send = || picks(&partitioner, &orders(7), 7_001);
        [(); 4]
            .map(|()| scope.spawn(send))
            .map(|thread| thread.join().unwrap())
    });
    assert_eq!(
        tally(all_picks.concat(), 7),
        [4001, 4001, 4001, 4001, 4000, 4000, 4000]
    );
}

#[test]
fn a_keyed_call_takes_no_lock() {
    let partitioner = Arc::new(Keyed::default());
    // This runs while the rule for records without a key holds its lock.
    let send_a_key_from_another_thread = |_| {
        let (sender, receiver) = mpsc::channel();
        let partitioner = Arc::clone(&partitioner);
        thread::spawn(move || sender.send(partitioner.partition(&orders(7).with_key(b"order-1"))));
        assert_eq!(
            receiver
                .recv_timeout(Duration::from_secs(60))
                .unwrap()
                .unwrap(),
            4
        );
        true
    };
    let record = orders(1).with_availability(&send_a_key_from_another_thread);
    assert_eq!(partitioner.partition(&record).unwrap(), 0);
}

#[test]
fn a_keyed_call_allocates_nothing() {
    for preset in Preset::all().filter(|&preset| preset != Preset::LibrdkafkaRandom) {
        let partitioner = Keyed::new(preset);
        let allocations = allocation_counter::measure(|| {
            for length in 1..300 {
                let record = orders(7).with_key(&[0xa5; 300][..length]);
                partitioner.partition(&record).unwrap();
            }
        });
        assert_eq!(allocations.count_total, 0, "{preset}");
    }
}

#[test]
fn only_the_first_record_without_a_key_allocates() {
    let partitioner = Keyed::default();
    let record = orders(7)
        .with_size(5000)
        .with_queue_lengths(&|partition| partition as usize);
    let allocations_in = |times| {
        let send = || (0..times).for_each(|_| assert!(partitioner.partition(&record).is_ok()));
        allocation_counter::measure(send).count_total
    };
    assert!(allocations_in(1) > 0);
    assert_eq!(allocations_in(100), 0);
}

#[test]
fn a_panic_in_the_clients_closure_leaves_the_partitioner_usable() {
    let partitioner = RoundRobin::new();
    assert_eq!(partitioner.partition(&orders(3)).unwrap(), 0);
    let broken = orders(3).with_availability(&|_| panic!("a bug in the client"));
    assert!(catch_unwind(AssertUnwindSafe(|| partitioner.partition(&broken))).is_err());
    assert_eq!(partitioner.partition(&orders(3)).unwrap(), 1);
}
