//! A limit on the records a second, which stands for the work that a real consumer does on each.

use std::time::Instant;

/// A token bucket that holds one second's worth.
pub struct Throttle {
    per_second: f64,
    tokens: f64,
    refilled: Instant,
}

impl Throttle {
    pub fn new(per_second: f64) -> Throttle {
        Throttle {
            per_second,
            tokens: per_second,
            refilled: Instant::now(),
        }
    }

    /// Adds what the time since the last call has earned, and says whether a fetch is worth it.
    pub fn refill(&mut self) -> bool {
        let earned = self.refilled.elapsed().as_secs_f64() * self.per_second;
        self.refilled = Instant::now();
        self.tokens = (self.tokens + earned).min(self.per_second);
        self.tokens >= self.per_second / 10.0
    }

    /// Whether one more record may be consumed now.
    pub fn take(&mut self) -> bool {
        let is_allowed = self.tokens >= 1.0;
        self.tokens -= f64::from(is_allowed);
        is_allowed
    }
}
