//! Finds how old each partition's oldest unread record is, without reading records.
//!
//! A broker tells which offset follows a time, so a search over times closes in on a record's age.
//! A request can name a partition only once, so all the groups on a partition share one search.

use std::collections::BTreeMap;
use std::time::Duration;

use assignor::history::{Look, Offsets};

use super::logs::{Logs, Partition, now};

/// The search makes at most this many requests to each leader.
const MOST_PROBES: usize = 32;
/// Ages are compared with this many seconds added, since parts of a second do not matter.
const MARGIN: f64 = 5.0;

/// Each partition has its leader, and the age of the record at each of some offsets.
type Records = BTreeMap<Partition, (i32, BTreeMap<u64, Age>)>;

impl Logs<'_> {
    pub async fn add_ages(&self, looks: Vec<&mut Look>) {
        let unread = |look: &Look| {
            let partitions = (look.state().topics()).flat_map(|topic| self.leaders(topic.name()));
            Vec::from_iter(partitions.filter_map(|(partition, leader)| {
                let offsets = look.offsets(&partition.0, partition.1);
                let oldest = offsets.commit.offset()?.max(offsets.start?);
                let waiting = offsets.end?.saturating_sub(oldest);
                Some((partition, leader, oldest, waiting))
            }))
        };
        let (mut records, now) = (Records::new(), now());
        let all = looks.iter().flat_map(|look| unread(look));
        for (partition, leader, oldest, waiting) in all.filter(|(.., waiting)| *waiting > 0) {
            let (_, ages) = records.entry(partition).or_insert((leader, [].into()));
            ages.insert(oldest, Age((0.0, waiting), None));
        }
        for _ in 0..MOST_PROBES {
            self.probe(&mut records, now.as_secs_f64()).await;
        }
        for look in looks {
            let since = now.saturating_sub(look.time().unwrap_or(now));
            for (partition, _, oldest, waiting) in unread(look) {
                let found = || records.get(&partition)?.1.get(&oldest)?.estimate();
                let age = (waiting == 0).then_some(Duration::ZERO).or_else(found);
                let (age, (topic, number)) = (age.map(|age| age.saturating_sub(since)), partition);
                let offsets = look.offsets(&topic, number);
                (look.set_offsets(&topic, number, Offsets { age, ..offsets }))
                    .expect("the look has offsets there");
            }
        }
    }

    /// Asks about the record of each partition whose age is least sure, if any is in doubt.
    async fn probe(&self, records: &mut Records, now: f64) {
        let asks = Vec::from_iter(records.iter().filter_map(|(partition, (leader, ages))| {
            let widest = ages.values().max_by(|a, b| a.doubt().total_cmp(&b.doubt()));
            let age = widest.filter(|age| age.doubt() > 1.1)?;
            // The search starts with new records, since old ones may be in slow storage.
            let age = (age.0.0 + MARGIN) * age.doubt().sqrt().min(4.0) - MARGIN;
            Some((
                partition.clone(),
                *leader,
                ((now - age).max(0.0) * 1e3) as i64,
            ))
        }));
        let answers = self.list_offsets(&asks, false).await;
        for (partition, _, time) in &asks {
            // Records may have no timestamps at all.
            let found = answers[partition].as_ref().ok();
            let Some(found) = found.filter(|found| found.offset.is_some() || *time > 0) else {
                records.remove(partition);
                continue;
            };
            let [asked, written] =
                [*time, found.timestamp].map(|millis| (now - millis as f64 / 1e3).max(0.0));
            let ages = records.get_mut(partition).into_iter();
            for (&offset, Age(least, most)) in ages.flat_map(|(_, ages)| ages) {
                let is_below = |seconds| most.is_none_or(|most| seconds < most.0);
                match found.offset {
                    // Compaction may have taken the record, and all before it.
                    Some(next) if next == offset || (next > offset && *time == 0) => {
                        (*least, *most) = ((written, 0), Some((written, 0)));
                    }
                    Some(next) if next < offset && is_below(written) => {
                        *most = Some((written, offset - next))
                    }
                    Some(next) if next < offset => {}
                    next if least.0 < asked && is_below(asked) => {
                        *least = (asked, next.map_or(least.1, |next| next - offset))
                    }
                    _ => {}
                }
            }
        }
    }
}

/// The least and the most that a record's age can be. Each bound has its seconds, and how many
/// records away it was measured.
struct Age((f64, u64), Option<(f64, u64)>);

impl Age {
    /// The ratio of the bounds.
    fn doubt(&self) -> f64 {
        let most = self.1.map_or(f64::INFINITY, |(seconds, _)| seconds);
        (most + MARGIN) / (self.0.0 + MARGIN)
    }

    /// Takes records to have come at a steady rate between the bounds, if those are close.
    fn estimate(&self) -> Option<Duration> {
        let ((least, newer), (most, older)) = (self.0, self.1.filter(|_| self.doubt() < 2.0)?);
        let share = newer as f64 / (newer + older).max(1) as f64;
        Duration::try_from_secs_f64(least + (most - least) * share).ok()
    }
}
