//! Who is reading each partition, and the running counts that follow from that.

use std::ops::Range;

use super::lag::{Backlog, Lag};
use super::reading::Reading;
use super::timeline::Recorder;
use crate::churn::clock::Millis;
use crate::churn::scenario::{ConsumerId, InitialGroup, Slot};

/// The counts of one event.
#[derive(Debug, Default)]
pub struct Tally {
    pub rebalances: u64,
    pub moved: u64,
    pub revoked: u64,
    pub paused: Millis,
    pub longest_pause: Millis,
    pub duration: Millis,
    pub partitions: usize,
    pub unread: usize,
}

impl Tally {
    fn end_pause(&mut self, since: Millis) {
        let length = self.duration - since;
        self.paused += length;
        self.longest_pause = self.longest_pause.max(length);
    }
}

pub struct Ledger {
    slots: Vec<Reading>,
    /// Its `duration` is the time now.
    tally: Tally,
    pub lag: Option<Lag>,
    pub recorder: Option<Recorder>,
}

impl Ledger {
    /// Starts with the group's partitions, each read by its owner in the input.
    pub fn new(initial: &InitialGroup) -> Self {
        let mut ledger = Self {
            slots: vec![Reading::NotYet; initial.layout.slot_count() as usize],
            tally: Tally::default(),
            lag: None,
            recorder: None,
        };
        for topic in &initial.topics {
            ledger.create(initial.slots(topic.name(), 0, topic.partition_count()));
        }
        for (index, share) in initial.owned.iter().enumerate() {
            ledger.resume(ConsumerId::new(index), share);
        }
        ledger
    }

    /// Starts an event, with the clock at 0.
    pub fn open(&mut self) {
        self.tally = Tally::default();
        if let Some(lag) = &mut self.lag {
            lag.open();
        }
        if let Some(recorder) = &mut self.recorder {
            recorder.open(&self.slots);
        }
    }

    /// Ends an event. A partition that is left unread starts the next one without an owner.
    pub fn close(&mut self) -> (Tally, Option<Backlog>) {
        for reading in &mut self.slots {
            self.tally.partitions += usize::from(*reading != Reading::NotYet);
            if let Reading::Paused { since, owner } = reading {
                self.tally.end_pause(*since);
                self.tally.unread += 1;
                (*since, *owner) = (0, None);
            }
        }
        let backlog = self.lag.as_mut().map(|lag| lag.close(&self.slots));
        (std::mem::take(&mut self.tally), backlog)
    }

    pub fn advance_to(&mut self, now: Millis) {
        if let Some(lag) = &mut self.lag {
            lag.advance(&self.slots, now - self.tally.duration);
        }
        self.tally.duration = now;
    }

    pub fn count_rebalance(&mut self) {
        self.tally.rebalances += 1;
        if let Some(recorder) = &mut self.recorder {
            recorder.rebalance(self.tally.duration);
        }
    }

    pub fn create(&mut self, slots: Range<Slot>) {
        let since = self.tally.duration;
        slots.for_each(|slot| self.set(slot, Reading::Paused { since, owner: None }));
    }

    /// A member that stays in the group gives partitions up.
    pub fn revoke(&mut self, consumer: ConsumerId, slots: &[Slot]) {
        self.tally.revoked += slots.len() as u64;
        self.pause(consumer, slots);
    }

    /// A member stops reading those of `slots` that it was reading.
    pub fn pause(&mut self, consumer: ConsumerId, slots: &[Slot]) {
        let (since, owner) = (self.tally.duration, Some(consumer));
        for &slot in slots {
            if self.slots[slot as usize] == Reading::By(consumer) {
                self.set(slot, Reading::Paused { since, owner });
            }
        }
    }

    pub fn resume(&mut self, consumer: ConsumerId, slots: &[Slot]) {
        for &slot in slots {
            if let Reading::Paused { since, owner } = self.slots[slot as usize] {
                self.tally.end_pause(since);
                self.tally.moved += u64::from(owner.is_some_and(|owner| owner != consumer));
            }
            self.set(slot, Reading::By(consumer));
        }
    }

    #[inline]
    fn set(&mut self, slot: Slot, reading: Reading) {
        self.slots[slot as usize] = reading;
        if let Some(recorder) = &mut self.recorder {
            recorder.record(slot, self.tally.duration, reading);
        }
    }
}
