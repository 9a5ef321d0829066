//! The running counts of an event.

use serde::{Serialize, Serializer};

use super::median::median;
use crate::churn::clock::{Millis, seconds};

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
pub struct Cost {
    pub rebalances: u64,
    pub moved: u64,
    pub revoked: u64,
    #[serde(rename = "paused_partition_seconds", serialize_with = "in_seconds")]
    pub paused: Millis,
    #[serde(rename = "longest_pause_seconds", serialize_with = "in_seconds")]
    pub longest_pause: Millis,
    /// During the event, this is the time now.
    #[serde(rename = "duration_seconds", serialize_with = "in_seconds")]
    pub duration: Millis,
}

fn in_seconds<S: Serializer>(time: &Millis, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_f64(seconds(*time))
}

impl Cost {
    pub fn end_pause(&mut self, since: Millis) {
        let length = self.duration - since;
        self.paused += length;
        self.longest_pause = self.longest_pause.max(length);
    }

    pub fn then(self, next: Self) -> Self {
        Self {
            rebalances: self.rebalances + next.rebalances,
            moved: self.moved + next.moved,
            revoked: self.revoked + next.revoked,
            paused: self.paused + next.paused,
            longest_pause: self.longest_pause.max(next.longest_pause),
            duration: self.duration + next.duration,
        }
    }

    pub fn median(runs: &[Self]) -> Self {
        Self {
            rebalances: median(runs, |run| run.rebalances),
            moved: median(runs, |run| run.moved),
            revoked: median(runs, |run| run.revoked),
            paused: median(runs, |run| run.paused),
            longest_pause: median(runs, |run| run.longest_pause),
            duration: median(runs, |run| run.duration),
        }
    }
}
