//! Lag as a fluid: it flows into each partition at that partition's rate, and out through its reader.
//!
//! A consumer with time to spare drains its partitions in proportion to their lag, so that they
//! empty together. One that cannot keep up falls behind on each in proportion to its rate. Between
//! two changes the total is therefore convex, and peaks only at a change.
//!
//! A partition's own lag is brought up to date only when its reader's share changes, so a change
//! costs as much as that share, and not as much as the group.

use indexmap::IndexMap;

use super::figures::Backlog;
use super::ledger::Reading;
use crate::churn::Traffic;
use crate::churn::clock::{Millis, seconds};
use crate::churn::scenario::{ConsumerId, InitialGroup, Roster, Slot};
use crate::churn::traffic::proportions;
use crate::{GroupState, Topic};

/// Rates that differ by less than this share are equal, but for rounding.
const TOLERANCE: f64 = 1e-9;
/// Between two changes, a curve has a point for at most this many members that catch up.
const CURVE_BENDS: usize = 12;

/// The lag of some partitions together, from a time on. Times are in seconds.
#[derive(Clone, Copy, Default)]
struct Queue {
    since: f64,
    lag: f64,
    /// This is what flows in each second, less what the reader can handle.
    net_rate: f64,
}

impl Queue {
    fn lag_at(&self, time: f64) -> f64 {
        (self.lag + self.net_rate * (time - self.since)).max(0.0)
    }

    fn empty_at(&self) -> Option<f64> {
        let is_level = self.net_rate == 0.0 && self.lag == 0.0;
        let drains = (self.net_rate < 0.0).then(|| self.since + self.lag / -self.net_rate);
        drains.or(is_level.then_some(self.since))
    }

    fn add(&mut self, time: f64, lag: f64, rate: f64) {
        (self.lag, self.since) = (self.lag_at(time) + lag, time);
        self.net_rate += rate;
    }
}

/// The lag of every partition during a run.
#[derive(Default)]
pub struct Lag {
    total_rate: f64,
    /// The records a second that each consumer can handle.
    capacities: Vec<f64>,
    /// Each slot's lag, and its rate as if nobody read it.
    partitions: Vec<Queue>,
    /// Each consumer that reads something has its slots here, and their queue.
    readers: IndexMap<ConsumerId, (Vec<Slot>, Queue), foldhash::fast::RandomState>,
    /// The partitions that nobody reads, together.
    unread: Queue,
    peak: f64,
    /// The time of the last change.
    now: f64,
    /// The total lag at times in seconds, if a timeline is wanted.
    pub curve: Option<Vec<(f64, f64)>>,
}

impl Lag {
    /// Starts from the lag in `state`.
    pub fn new(traffic: Traffic, state: &GroupState, roster: &Roster<'_>) -> Self {
        let capacity = |it| traffic.capacity() * f64::from(roster[it].member.capacity());
        let partitions = (0..roster.initial.layout.slot_count()).map(|slot| {
            let (topic, partition) = roster.initial.layout.locate(slot);
            let lag = state.lag(topic, partition).unwrap_or(0) as f64;
            Queue {
                lag,
                ..Queue::default()
            }
        });
        let mut lag = Self {
            total_rate: traffic.rate(),
            capacities: roster.ids().map(capacity).collect(),
            partitions: partitions.collect(),
            ..Self::default()
        };
        lag.spread(roster.initial, &roster.initial.topics);
        lag
    }

    /// Starts an event, at time 0.
    pub fn open(&mut self, readings: &[Reading]) {
        self.now = 0.0;
        self.partitions.iter_mut().for_each(|it| it.since = 0.0);
        self.gather(readings);
        self.peak = self.total_at(0.0);
        if let Some(curve) = &mut self.curve {
            *curve = vec![(0.0, self.peak)];
        }
    }

    /// Takes note that `consumer` has started to read `gained`, or has stopped reading something.
    pub fn change(
        &mut self,
        time: Millis,
        consumer: ConsumerId,
        gained: &[Slot],
        readings: &[Reading],
    ) {
        self.advance(time);
        let (mut slots, queue) = self.readers.swap_remove(&consumer).unwrap_or_default();
        self.update(&slots, queue);
        slots.retain(|&slot| {
            let (partition, is_kept) = (
                self.partitions[slot as usize],
                readings[slot as usize] == Reading::By(consumer),
            );
            if !is_kept {
                self.unread.add(self.now, partition.lag, partition.net_rate);
            }
            is_kept
        });
        for &slot in gained {
            let partition = &mut self.partitions[slot as usize];
            partition.add(self.now, 0.0, 0.0);
            self.unread
                .add(self.now, -partition.lag, -partition.net_rate);
        }
        slots.extend(gained);
        if !slots.is_empty() {
            let queue = self.queue(consumer, &slots);
            self.readers.insert(consumer, (slots, queue));
        }
    }

    /// Takes note that a topic has grown. The group's traffic in all stays as it was.
    pub fn grow(
        &mut self,
        time: Millis,
        initial: &InitialGroup,
        topics: &[Topic],
        readings: &[Reading],
    ) {
        self.update_all(time, readings);
        self.spread(initial, topics);
        self.gather(readings);
    }

    /// Ends an event, and lets every consumer that can catch up do so before the next.
    pub fn close(&mut self, time: Millis, readings: &[Reading]) -> Backlog {
        self.update_all(time, readings);
        self.gather(readings);
        let later = |latest: f64, queue: &Queue| Some(latest.max(queue.empty_at()?));
        let empty_at = self.queues().try_fold(self.now, later);
        self.draw(empty_at.unwrap_or(self.now + self.now.max(1.0)));
        for (slots, _) in self.readers.values().filter(|(_, it)| it.net_rate < 0.0) {
            for &slot in slots {
                self.partitions[slot as usize].lag = 0.0;
            }
        }
        Backlog {
            peak_lag: self.peak,
            drain_seconds: empty_at.map(|time| time - self.now),
            growth_per_second: self.queues().map(|queue| queue.net_rate.max(0.0)).sum(),
        }
    }

    /// Shares the traffic out among the partitions that exist.
    fn spread(&mut self, initial: &InitialGroup, topics: &[Topic]) {
        let proportions = proportions(topics);
        let sum: f64 = proportions.iter().sum();
        let slots =
            (topics.iter()).flat_map(|it| initial.slots(it.name(), 0..it.partition_count()));
        for (slot, proportion) in slots.zip(proportions) {
            self.partitions[slot as usize].net_rate = self.total_rate * proportion / sum;
        }
    }

    /// Makes all the queues afresh, from partitions that are up to date.
    fn gather(&mut self, readings: &[Reading]) {
        let mut readers = std::mem::take(&mut self.readers);
        readers.clear();
        self.unread = Queue::default();
        for ((reading, partition), slot) in readings.iter().zip(&self.partitions).zip(0..) {
            match *reading {
                Reading::By(consumer) => readers.entry(consumer).or_default().0.push(slot),
                _ => self.unread.add(self.now, partition.lag, partition.net_rate),
            }
        }
        for (&consumer, (slots, queue)) in &mut readers {
            *queue = self.queue(consumer, slots);
        }
        self.readers = readers;
    }

    fn queue(&self, consumer: ConsumerId, slots: &[Slot]) -> Queue {
        let capacity = self.capacities[consumer.index()];
        let partitions = slots.iter().map(|&slot| self.partitions[slot as usize]);
        let net_rate = partitions.clone().map(|it| it.net_rate).sum::<f64>() - capacity;
        Queue {
            since: self.now,
            lag: partitions.map(|it| it.lag).sum(),
            net_rate: if net_rate.abs() > TOLERANCE * capacity {
                net_rate
            } else {
                0.0
            },
        }
    }

    /// Brings the partitions of one reader up to date.
    fn update(&mut self, slots: &[Slot], queue: Queue) {
        let rate: f64 = (slots.iter())
            .map(|&slot| self.partitions[slot as usize].net_rate)
            .sum();
        let lag = queue.lag_at(self.now);
        for &slot in slots {
            let partition = &mut self.partitions[slot as usize];
            partition.since = self.now;
            if queue.net_rate > 0.0 {
                partition.lag += (lag - queue.lag) * partition.net_rate / rate;
            } else if queue.lag > 0.0 {
                partition.lag *= lag / queue.lag;
            }
        }
    }

    fn update_all(&mut self, time: Millis, readings: &[Reading]) {
        self.advance(time);
        for (slots, queue) in std::mem::take(&mut self.readers).into_values() {
            self.update(&slots, queue);
        }
        for (partition, reading) in self.partitions.iter_mut().zip(readings) {
            if !matches!(reading, Reading::By(_)) {
                partition.add(self.now, 0.0, 0.0);
            }
        }
    }

    fn advance(&mut self, time: Millis) {
        let time = seconds(time);
        if time > self.now {
            self.peak = self.peak.max(self.total_at(time));
            self.draw(time);
            self.now = time;
        }
    }

    fn queues(&self) -> impl Iterator<Item = &Queue> {
        let read = self.readers.values().map(|(_, queue)| queue);
        read.chain([&self.unread])
    }

    fn total_at(&self, time: f64) -> f64 {
        self.queues().map(|queue| queue.lag_at(time)).sum()
    }

    /// Extends the curve up to `until`. It bends wherever a consumer catches up.
    fn draw(&mut self, until: f64) {
        let Some(mut curve) = self.curve.take() else {
            return;
        };
        let bends = self.queues().filter_map(Queue::empty_at);
        let mut bends: Vec<f64> = bends.filter(|&it| self.now < it && it < until).collect();
        bends.sort_by(|a, b| b.total_cmp(a));
        let step = bends.len().div_ceil(CURVE_BENDS).max(1);
        let times = bends.into_iter().step_by(step).rev().chain([until]);
        curve.extend(times.map(|time| (time, self.total_at(time))));
        self.curve = Some(curve);
    }
}
