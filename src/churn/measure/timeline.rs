//! A record of one run, for drawing.

use std::sync::Arc;
use std::time::Duration;

use super::ledger::Reading;
use crate::churn::Event;
use crate::churn::clock::Millis;
use crate::churn::scenario::{ConsumerId, InitialGroup, Roster, Slot};

/// One event of one run, moment by moment. Times count from the start of the event.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Timeline {
    /// The event.
    pub event: Event,
    /// The time until the group had settled.
    pub duration: Duration,
    /// When each round ended.
    pub rebalances: Vec<Duration>,
    /// The partitions that were followed: the same ones, in the same order, for every event.
    pub tracks: Vec<Track>,
    /// The corners of the curve of total lag, in records. It goes on after the group has settled:
    /// until the lag is gone or, if it never is, for as long again. Empty without traffic.
    pub lag: Vec<(Duration, f64)>,
}

/// Who read one partition during one event.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Track {
    /// The partition's topic.
    pub topic: String,
    /// The partition's number.
    pub partition: i32,
    readers: Vec<(Duration, Option<Arc<str>>)>,
}

impl Track {
    /// From each time on, the name of the member that reads it, or `None` while it is paused. The
    /// first entry is the state before the event. There are none until the partition exists.
    pub fn readers(&self) -> impl ExactSizeIterator<Item = (Duration, Option<&str>)> + Clone {
        self.readers.iter().map(|(at, name)| (*at, name.as_deref()))
    }
}

/// Records who reads an evenly spaced sample of the partitions, one in every `stride`.
pub struct Recorder {
    stride: usize,
    tracks: Vec<Vec<(Millis, Option<ConsumerId>)>>,
    pub rebalances: Vec<Duration>,
}

impl Recorder {
    pub fn new(initial: &InitialGroup, most_partitions: usize) -> Self {
        let partitions = initial.layout.slot_count() as usize;
        let stride = partitions.div_ceil(most_partitions.max(1)).max(1);
        Self {
            stride,
            tracks: vec![Vec::new(); partitions.div_ceil(stride).min(most_partitions)],
            rebalances: Vec::new(),
        }
    }

    pub fn open(&mut self, slots: &[Reading]) {
        for (&reading, slot) in slots.iter().zip(0..).step_by(self.stride) {
            self.record(slot, 0, reading);
        }
    }

    pub fn record(&mut self, slot: Slot, at: Millis, reading: Reading) {
        let reader = match reading {
            Reading::NotYet => return,
            Reading::By(consumer) => Some(consumer),
            Reading::Paused { .. } => None,
        };
        if (slot as usize).is_multiple_of(self.stride)
            && let Some(track) = self.tracks.get_mut(slot as usize / self.stride)
        {
            track.push((at, reader));
        }
    }

    /// Takes what was recorded since the event opened.
    pub fn take(
        &mut self,
        event: &Event,
        duration: Duration,
        curve: &[(f64, f64)],
        roster: &Roster<'_>,
    ) -> Timeline {
        let name = |consumer| roster[consumer].name.clone();
        let named =
            |(at, reader): (Millis, Option<_>)| (Duration::from_millis(at), reader.map(name));
        let slots = (0..).step_by(self.stride);
        let tracks = self.tracks.iter_mut().zip(slots).map(|(track, slot)| {
            let (topic, partition) = roster.initial.layout.locate(slot);
            Track {
                topic: topic.to_owned(),
                partition,
                readers: track.drain(..).map(named).collect(),
            }
        });
        let time = |seconds| Duration::try_from_secs_f64(seconds).unwrap_or(Duration::MAX);
        Timeline {
            event: event.clone(),
            duration,
            tracks: tracks.collect(),
            rebalances: std::mem::take(&mut self.rebalances),
            lag: curve.iter().map(|&(at, lag)| (time(at), lag)).collect(),
        }
    }
}
