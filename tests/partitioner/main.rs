//! Tests of `assignor::partitioner` and `assignor partition`.

#[cfg(feature = "cli")]
mod command;
mod contract;
mod keyless;
mod keys;
mod properties;

use assignor::partitioner::{Partitioner, Record};

/// A record with no key and no value, for the topic `orders`.
fn orders<'a>(partition_count: i32) -> Record<'a> {
    Record::new("orders", partition_count).unwrap()
}

/// Where the same record goes, sent `times` times.
fn picks(partitioner: &dyn Partitioner, record: &Record<'_>, times: usize) -> Vec<i32> {
    (0..times)
        .map(|_| partitioner.partition(record).unwrap())
        .collect()
}

/// How often each partition was picked.
fn tally(picks: impl IntoIterator<Item = i32>, partition_count: i32) -> Vec<usize> {
    let mut counts = vec![0; partition_count as usize];
    for partition in picks {
        counts[partition as usize] += 1;
    }
    counts
}

/// Asserts that independent draws fell in proportion to `weights`, within five standard
/// deviations. A weight of zero allows no draw at all.
#[track_caller]
fn assert_in_proportion(counts: &[usize], weights: &[usize]) {
    assert_eq!(counts.len(), weights.len());
    let draws = counts.iter().sum::<usize>() as f64;
    let total_weight = weights.iter().sum::<usize>() as f64;
    for (&count, &weight) in counts.iter().zip(weights) {
        let chance = weight as f64 / total_weight;
        let deviation = (draws * chance * (1.0 - chance)).sqrt();
        assert!(
            (count as f64 - draws * chance).abs() <= 5.0 * deviation,
            "{counts:?} is not in proportion to {weights:?}"
        );
    }
}
