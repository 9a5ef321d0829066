//! The rate meter, on samples whose true rate is known.

use std::time::Duration;

use assignor::Meter;

/// A meter with a window of 10 s, fed `(offset, second)` pairs, and its rounded rate.
fn rate(samples: impl IntoIterator<Item = (i64, i64)>) -> Option<f64> {
    let meter = Meter::with_window(Duration::from_secs(10));
    for (offset, second) in samples {
        meter.record("orders", 0, offset, second * 1000);
    }
    meter.rate("orders", 0).map(f64::round)
}

fn steady(rate: i64, seconds: std::ops::Range<i64>) -> impl Iterator<Item = (i64, i64)> + Clone {
    seconds.map(move |second| (rate * second, second))
}

#[test]
fn a_rate_is_known_after_most_of_a_window_however_sparse_the_samples() {
    assert_eq!(rate(steady(80, 0..5)), None);
    assert_eq!(rate(steady(80, 0..11)), Some(80.0));
    assert_eq!(rate(steady(80, 0..1000).step_by(300)), Some(80.0));
}

#[test]
fn a_change_shows_within_a_few_windows_and_an_idle_log_fades_to_zero() {
    let then = |seconds: i64, new: i64| {
        let later = (1..=seconds).map(|it| (100 * 99 + new * it, 99 + it));
        rate(steady(100, 0..100).chain(later)).unwrap()
    };
    // Each second keeps 10/11 of the old rate: 200 - 100 * (10/11)^n.
    assert_eq!(
        [then(1, 200), then(10, 200), then(60, 200)],
        [109.0, 161.0, 200.0]
    );
    assert_eq!(then(60, 0), 0.0);
}

#[test]
fn old_records_do_not_disturb_end_offsets() {
    let behind = steady(50, 500..560).zip(steady(50, 0..60));
    assert_eq!(rate(behind.flat_map(<[_; 2]>::from)), Some(50.0));
}

#[test]
fn producers_clocks_may_differ_a_little() {
    let jittered = steady(100, 5..200).map(|(offset, second)| (offset, second - 2 * (second % 2)));
    assert_eq!(rate(jittered.chain([(20_000, 200)])), Some(100.0));
}

#[test]
fn a_cut_log_or_a_wild_timestamp_restarts_the_measurement() {
    let recreated = steady(30, 0..30).map(|(offset, second)| (offset, second + 100));
    assert_eq!(rate(steady(100, 0..100).chain(recreated)), Some(30.0));
    let wild = steady(100, 0..50).chain([(5_000, i64::MAX / 1000)]);
    assert_eq!(rate(wild.chain(steady(100, 51..70))), Some(100.0));
    assert_eq!(
        rate(steady(100, 0..50).chain([(9_000, -1), (-1, 60)])),
        Some(100.0)
    );
}
