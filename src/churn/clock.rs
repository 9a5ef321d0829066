//! The virtual clock, and the timers that run on it.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap};
use std::time::Duration;

/// A time since the start of an event, or a length of time, in milliseconds.
pub(super) type Millis = u64;

/// Heartbeats fall on at most this many moments, since each moment costs a pass over the backlog.
const MOST_HEARTBEAT_PHASES: u64 = 29;

/// Options are checked to be at most a day long, so nothing is lost but fractions of a millisecond.
pub(super) fn millis(duration: Duration) -> Millis {
    duration.as_millis() as Millis
}

pub(super) fn seconds(time: Millis) -> f64 {
    time as f64 / 1000.0
}

/// Spreads the next heartbeats of `members` evenly over the interval, and returns them in order.
pub(super) fn staggered(members: usize, interval: Millis) -> impl Iterator<Item = Millis> {
    let count = members as u64;
    let phases = count.min(MOST_HEARTBEAT_PHASES);
    (0..count).map(move |index| interval * (index * phases / count + 1) / (phases + 1))
}

/// The time, and at most one timer for each index. Timers that are due together fire in the order
/// of their indices.
#[derive(Default)]
pub(super) struct Clock {
    pub now: Millis,
    /// Many timers share each time. A cancelled one stays until it is first, and is dropped then.
    queue: BTreeMap<Millis, BinaryHeap<Reverse<usize>>>,
    timers: Vec<Option<Millis>>,
}

impl Clock {
    /// Sets a timer to fire after `delay`, in place of any earlier setting.
    pub fn set(&mut self, timer: usize, delay: Millis) {
        self.cancel(timer);
        self.timers.resize(self.timers.len().max(timer + 1), None);
        self.timers[timer] = Some(self.now + delay);
        let timers = self.queue.entry(self.now + delay).or_default();
        timers.push(Reverse(timer));
    }

    pub fn cancel(&mut self, timer: usize) {
        if self.timers.get_mut(timer).and_then(Option::take).is_none() {
            return;
        }
        while let Some(mut first) = self.queue.first_entry() {
            match first.get().peek() {
                Some(&Reverse(timer)) if self.timers[timer] == Some(*first.key()) => break,
                Some(_) => drop(first.get_mut().pop()),
                None => drop(first.remove()),
            }
        }
    }

    /// Returns the time at which the next timer fires.
    pub fn next(&self) -> Option<Millis> {
        self.queue.first_key_value().map(|(&at, _)| at)
    }

    /// Takes the first timer whose time has come.
    pub fn take_due(&mut self) -> Option<usize> {
        let first = self.queue.first_key_value();
        let &Reverse(timer) = first.filter(|(at, _)| **at <= self.now)?.1.peek()?;
        self.cancel(timer);
        Some(timer)
    }
}
