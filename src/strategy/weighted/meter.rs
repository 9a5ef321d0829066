//! Produce rates, from the offsets and timestamps that a consumer sees anyway.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use super::report::{RawReport, Reading, Report, informed_with};
use crate::model::{Assignment, Group, Holdings, Partitions};
use crate::strategy::Assignor;

/// A partition that the member no longer owns is reported for this many windows.
const WINDOWS_REMEMBERED: f64 = 10.0;

/// A difference counts once it is this many standard deviations of the counting noise.
const DEVIATIONS: f64 = 3.0;

/// Measures how fast records are *produced* to partitions, for [`Weighted`](crate::Weighted).
///
/// A member that is behind consumes less than is produced, so counting what it consumes would hide
/// the very partitions that are too much for it. The meter divides offsets by timestamps instead.
/// It reads no clock. Clones share their measurements, also between threads.
///
/// ```
/// let meter = assignor::Meter::new();
/// for second in 0..=60 {
///     meter.record("orders", 0, 250 * second, 1_000 * second);
/// }
/// assert_eq!(meter.rate("orders", 0).map(f64::round), Some(250.0));
/// ```
#[derive(Clone, Debug)]
pub struct Meter {
    window_ms: f64,
    topics: Arc<Mutex<Gauges>>,
}

type Gauges = BTreeMap<Box<str>, BTreeMap<i32, Gauge>>;

/// One partition's last sample, and the records and time before it. Both fade at the same pace.
#[derive(Clone, Copy, Debug)]
struct Gauge {
    offset: i64,
    timestamp_ms: i64,
    records: f64,
    elapsed_ms: f64,
}

impl Default for Meter {
    fn default() -> Self {
        Self::new()
    }
}

impl Meter {
    /// A meter with a window of one minute.
    pub fn new() -> Self {
        Self::with_window(Duration::from_secs(60))
    }

    /// A meter that averages over about this long, and over a millisecond at least. A longer
    /// window ignores longer bursts, and takes longer to notice a change.
    pub fn with_window(window: Duration) -> Self {
        Self {
            window_ms: window.as_millis().max(1) as f64,
            topics: Arc::default(),
        }
    }

    /// Notes that the partition's log reached `offset` at `timestamp_ms`, in Kafka's milliseconds
    /// since 1970. A negative number, Kafka's "unknown", makes it ignore the sample.
    ///
    /// Pass the offset and timestamp of a consumed record: the last of each batch is enough. Or
    /// pass the log's end offset and the time now, which also works for a partition that is idle,
    /// far behind, or another member's. The two kinds can be mixed.
    pub fn record(&self, topic: &str, partition: i32, offset: i64, timestamp_ms: i64) {
        if partition < 0 || offset < 0 || timestamp_ms < 0 {
            return;
        }
        let first = Gauge {
            offset,
            timestamp_ms,
            records: 0.0,
            elapsed_ms: 0.0,
        };
        let mut topics = self.gauges();
        let gauges = match topics.get_mut(topic) {
            Some(gauges) => gauges,
            None => topics.entry(topic.into()).or_default(),
        };
        let gauge = gauges.entry(partition).or_insert(first);
        let records = (offset - gauge.offset) as f64;
        let elapsed_ms = (timestamp_ms - gauge.timestamp_ms) as f64;
        if records >= 0.0 && elapsed_ms > 0.0 {
            let kept = self.window_ms / (self.window_ms + elapsed_ms);
            *gauge = Gauge {
                records: (gauge.records + records) * kept,
                elapsed_ms: (gauge.elapsed_ms + elapsed_ms) * kept,
                ..first
            };
        } else if records != 0.0 && records.signum() * elapsed_ms < -self.window_ms {
            // Offsets and time disagree by more than producers' clocks do. The log was cut, or
            // a timestamp was wrong, so the measurement starts again.
            *gauge = first;
        }
    }

    /// The partition's smoothed rate in records a second, once its samples span most of a window.
    pub fn rate(&self, topic: &str, partition: i32) -> Option<f64> {
        self.rate_of(self.gauges().get(topic)?.get(&partition)?)
    }

    /// The leader's question between rounds: would `strategy` relieve some member, by more than
    /// counting noise, if the group rebalanced now? If so, the leader should rejoin.
    ///
    /// `group` and `current` are those of the last round, and
    /// [`Plan::needs_rebalance`](crate::protocol::Plan::needs_rebalance) passes them for you. The
    /// members' reports date from that round, so first give this meter the end offsets of all the
    /// group's partitions. The question sees the rates that the strategy would report, so this
    /// must be the strategy's own meter. It costs one assignment.
    pub fn calls_for_rebalance(
        &self,
        strategy: &dyn Assignor,
        group: &Group,
        current: &Assignment,
    ) -> bool {
        let own = strategy.user_data(None).unwrap_or_default();
        let group = informed_with(group, RawReport::read(&own));
        let Ok(next) = strategy.assign(&group, current) else {
            return false;
        };
        let (before, after) = (Holdings::new(&group, current), Holdings::new(&group, &next));
        let rate = |slots: &[u32]| group.weights.total(slots.iter().copied());
        let mut members = before.iter().zip(after.iter());
        group.weights.are_known()
            && members.any(|(before, after)| rate(before) - rate(after) > self.noise(rate(before)))
    }

    /// How far chance alone may take a measured rate, if records arrive independently.
    pub(super) fn noise(&self, rate: f64) -> f64 {
        DEVIATIONS * (rate * 1000.0 / self.window_ms).sqrt()
    }

    /// A report of the known rates, less those of partitions that are not `owned` and have had no
    /// sample for long.
    pub(super) fn report(&self, owned: &Partitions) -> Report {
        let topics = self.gauges();
        let gauges = topics.values().flat_map(BTreeMap::values);
        let newest = gauges.map(|gauge| gauge.timestamp_ms).max().unwrap_or(0);
        let oldest = newest as f64 - WINDOWS_REMEMBERED * self.window_ms;
        let (mut measured, mut readings) = (Vec::new(), Vec::new());
        for (topic, gauges) in topics.iter() {
            for (&partition, gauge) in gauges {
                let is_current =
                    gauge.timestamp_ms as f64 >= oldest || owned.contains(topic, partition);
                if let Some(rate) = self.rate_of(gauge).filter(|_| is_current) {
                    measured.push((&**topic, partition));
                    readings.push(Reading {
                        rate: rate as f32,
                        time: u32::try_from(gauge.timestamp_ms / 1000).unwrap_or(u32::MAX),
                    });
                }
            }
        }
        Report {
            measured: Partitions::from_iter(measured),
            readings,
            ..Report::default()
        }
    }

    fn rate_of(&self, gauge: &Gauge) -> Option<f64> {
        let rate = gauge.records / gauge.elapsed_ms * 1000.0;
        // Half of the limit stays within it when a report rounds the rate.
        (gauge.elapsed_ms >= self.window_ms / 2.0).then(|| rate.min(crate::limits::RATE / 2.0))
    }

    fn gauges(&self) -> MutexGuard<'_, Gauges> {
        // A gauge is replaced whole, so a panic elsewhere cannot leave one half written.
        self.topics.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
