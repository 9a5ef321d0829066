//! Who is reading each partition, and the running counts that follow from that.

use std::collections::BTreeMap;
use std::ops::Range;
use std::time::Duration;

use super::figures::{Backlog, Cost};
use super::lag::Lag;
use super::timeline::Recorder;
use crate::Topic;
use crate::churn::clock::Millis;
use crate::churn::scenario::{ConsumerId, InitialGroup, Slot};

/// The state of one partition during a run.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Reading {
    /// A later event will create the partition.
    NotYet,
    By(ConsumerId),
    Paused {
        since: Millis,
        /// This consumer read it last.
        owner: Option<ConsumerId>,
    },
}

pub struct Ledger {
    slots: Vec<Reading>,
    cost: Cost,
    pub lag: Option<Lag>,
    pub recorder: Option<Recorder>,
}

impl Ledger {
    /// Starts with the group's partitions, each read by its owner in the input.
    pub fn new(initial: &InitialGroup) -> Self {
        let mut ledger = Self {
            slots: vec![Reading::NotYet; initial.layout.slot_count() as usize],
            cost: Cost::default(),
            lag: None,
            recorder: None,
        };
        for topic in &initial.topics {
            ledger.create(initial.slots(topic.name(), 0..topic.partition_count()));
        }
        for (index, share) in initial.owned.iter().enumerate() {
            ledger.resume(ConsumerId::new(index), share);
        }
        ledger
    }

    /// Starts an event, with the clock at 0.
    pub fn open(&mut self) {
        self.cost = Cost::default();
        if let Some(lag) = &mut self.lag {
            lag.open(&self.slots);
        }
        if let Some(recorder) = &mut self.recorder {
            recorder.open(&self.slots);
        }
    }

    /// Ends an event. A partition that is left unread starts the next one without an owner.
    pub fn close(&mut self) -> (Cost, Option<Backlog>) {
        for reading in &mut self.slots {
            if let Reading::Paused { since, owner } = reading {
                self.cost.end_pause(*since);
                (*since, *owner) = (0, None);
            }
        }
        let backlog = self
            .lag
            .as_mut()
            .map(|lag| lag.close(self.cost.duration, &self.slots));
        (std::mem::take(&mut self.cost), backlog)
    }

    /// Counts the partitions that exist, and those of them that nobody reads.
    pub fn partitions(&self) -> (usize, usize) {
        let existing = self.slots.iter().filter(|&&it| it != Reading::NotYet);
        let unread = existing.clone().filter(|it| !matches!(it, Reading::By(_)));
        (existing.count(), unread.count())
    }

    /// Returns the slots that each consumer is reading.
    pub fn shares(&self) -> BTreeMap<ConsumerId, Vec<Slot>> {
        let mut shares = BTreeMap::<_, Vec<_>>::new();
        for (reading, slot) in self.slots.iter().zip(0..) {
            if let Reading::By(consumer) = *reading {
                shares.entry(consumer).or_default().push(slot);
            }
        }
        shares
    }

    pub fn advance_to(&mut self, now: Millis) {
        self.cost.duration = now;
    }

    pub fn count_rebalance(&mut self) {
        self.cost.rebalances += 1;
        if let Some(recorder) = &mut self.recorder {
            recorder
                .rebalances
                .push(Duration::from_millis(self.cost.duration));
        }
    }

    /// A topic has grown by these slots, and `topics` are all the topics as they now are.
    pub fn grow(&mut self, slots: Range<Slot>, initial: &InitialGroup, topics: &[Topic]) {
        self.create(slots);
        if let Some(lag) = &mut self.lag {
            lag.grow(self.cost.duration, initial, topics, &self.slots);
        }
    }

    fn create(&mut self, slots: Range<Slot>) {
        let since = self.cost.duration;
        slots.for_each(|slot| self.set(slot, Reading::Paused { since, owner: None }));
    }

    /// A member that stays in the group gives partitions up.
    pub fn revoke(&mut self, consumer: ConsumerId, slots: &[Slot]) {
        self.cost.revoked += slots.len() as u64;
        self.pause(consumer, slots);
    }

    /// A member stops reading those of `slots` that it was reading.
    pub fn pause(&mut self, consumer: ConsumerId, slots: &[Slot]) {
        let (since, owner) = (self.cost.duration, Some(consumer));
        for &slot in slots {
            if self.slots[slot as usize] == Reading::By(consumer) {
                self.set(slot, Reading::Paused { since, owner });
            }
        }
        if let Some(lag) = self.lag.as_mut().filter(|_| !slots.is_empty()) {
            lag.change(since, consumer, &[], &self.slots);
        }
    }

    pub fn resume(&mut self, consumer: ConsumerId, slots: &[Slot]) {
        for &slot in slots {
            if let Reading::Paused { since, owner } = self.slots[slot as usize] {
                self.cost.end_pause(since);
                self.cost.moved += u64::from(owner.is_some_and(|owner| owner != consumer));
            }
            self.set(slot, Reading::By(consumer));
        }
        if let Some(lag) = self.lag.as_mut().filter(|_| !slots.is_empty()) {
            lag.change(self.cost.duration, consumer, slots, &self.slots);
        }
    }

    #[inline]
    fn set(&mut self, slot: Slot, reading: Reading) {
        self.slots[slot as usize] = reading;
        if let Some(recorder) = &mut self.recorder {
            recorder.record(slot, self.cost.duration, reading);
        }
    }
}
