//! The virtual clock's unit.

use std::time::Duration;

/// A time since the start of an event, or a length of time, in milliseconds.
pub(super) type Millis = u64;

/// Options are checked to be at most a day long, so nothing is lost but fractions of a millisecond.
pub(super) fn millis(duration: Duration) -> Millis {
    duration.as_millis() as Millis
}

pub(super) fn seconds(time: Millis) -> f64 {
    time as f64 / 1000.0
}
