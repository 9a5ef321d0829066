//! A *stretch*: a run of looks with the same owners, in which no offset jumps. Only its last looks
//! are kept, and what they showed is its [`Lesson`].

use std::sync::Arc;
use std::time::Duration;

use super::reading::{Equation, Reading, Track};
use super::shape::Shape;
use crate::history::{History, HistoryError, Look};

/// The looks that are kept span this many windows, or are this many, whichever is more.
const WINDOWS_KEPT: u32 = 6;
const LOOKS_KEPT: usize = 8;

/// Where a partition's lag came from. It is `Unknown` again once the partition has caught up.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Origin {
    Unknown,
    /// A reset, a leap, a pause or an open transaction, for which nothing should move.
    Excused,
    /// Too much work. It is no delay by design, however level it looks after a move.
    Work,
}

/// What one stretch showed. Its lists follow the slots and members of its shape.
#[derive(Clone, Debug)]
pub(super) struct Lesson {
    pub shape: Arc<Shape>,
    /// The records a second that arrived in the last window.
    pub rates: Vec<f64>,
    /// The records that wait because their member is busy.
    pub backlog: Vec<f64>,
    /// Each member's equations, and when they were last seen to hold.
    pub equations: Vec<(Duration, Vec<Equation>)>,
}

/// A member that has not been idle for a while, and is not now.
#[derive(Debug)]
pub(super) struct Busy {
    pub member: u32,
    pub since: Duration,
    pub length: Duration,
    /// The records a second by which its lag fell in that time. It is negative if the lag rose.
    pub drain: f64,
    pub backlog: f64,
    /// Whether its lag rose in the last third of a window. After a burst it does not.
    pub is_still_rising: bool,
}

#[derive(Debug)]
pub(super) struct Stretch {
    pub history: History,
    pub began: Duration,
    pub lesson: Lesson,
    pub busy: Vec<Busy>,
    /// Whether records have waited for a window with no commit, at a member that is not busy.
    pub has_standstill: bool,
    /// Whether records wait at a member that has not committed often enough to be judged, or in a
    /// lag that has not been level for long enough to be a delay.
    pub has_unjudged: bool,
}

impl Stretch {
    pub fn new(look: Look, shape: Arc<Shape>) -> Self {
        let slots = shape.group.layout.slot_count() as usize;
        Self {
            began: look.time().unwrap_or_default(),
            history: History::new(look),
            lesson: Lesson {
                rates: vec![0.0; slots],
                backlog: vec![0.0; slots],
                equations: vec![Default::default(); shape.group.ids.len()],
                shape,
            },
            busy: Vec::new(),
            has_standstill: false,
            has_unjudged: false,
        }
    }

    pub fn length(&self) -> Duration {
        self.time(self.history.looks().len() - 1) - self.began
    }

    fn time(&self, look: usize) -> Duration {
        self.history.looks()[look].time().unwrap_or_default()
    }

    /// Adds a look, and brings the findings, the lesson and each slot's origin up to date.
    pub fn push(
        &mut self,
        look: Look,
        window: Duration,
        origins: &mut [Origin],
    ) -> Result<(), HistoryError> {
        let now = look.time().unwrap_or_default();
        self.history.push(look)?;
        let oldest = self.time(self.history.looks().len().saturating_sub(LOOKS_KEPT));
        (self.history).keep_last((now - oldest).max(window.saturating_mul(WINDOWS_KEPT)));
        let looks = 0..self.history.looks().len();
        if looks.len() < 2 {
            return Ok(());
        }
        let seconds = looks
            .clone()
            .map(|look| (self.time(look) - self.began).as_secs_f64());
        let seconds: Vec<f64> = seconds.collect();
        let window_start = { looks }.rfind(|&look| now - self.time(look) >= window);
        (self.busy, self.has_standstill, self.has_unjudged) = (Vec::new(), false, false);
        for (tracks, member) in self.tracks(origins).into_iter().zip(0..) {
            self.read(
                member,
                &Reading::new(&seconds, tracks),
                window_start,
                origins,
            );
        }
        Ok(())
    }

    /// Each member's partitions over the looks.
    fn tracks(&self, origins: &[Origin]) -> Vec<Vec<Track>> {
        let Shape { group, owners } = &*self.lesson.shape;
        let of_topic =
            |name| Vec::from_iter(self.history.looks().iter().map(|look| look.topic(name)));
        let topics = Vec::from_iter(group.topics().map(|topic| of_topic(topic.name())));
        let track = |&slot: &u32| {
            let topic = group.layout.topic_of(slot);
            let partition = (slot - group.layout.slots(topic).start) as i32;
            let looks = topics[topic as usize].iter().map(|all| all.get(partition));
            Track::new(slot, looks, origins[slot as usize] != Origin::Work)
        };
        let members = owners.slots.iter();
        members
            .map(|slots| slots.iter().map(track).collect())
            .collect()
    }

    fn read(
        &mut self,
        member: u32,
        reading: &Reading<'_>,
        window_start: Option<usize>,
        origins: &mut [Origin],
    ) {
        let (from, last) = (window_start.unwrap_or(0), self.history.looks().len() - 1);
        let (busy_looks, is_committing) = (reading.busy_looks(), reading.is_committing());
        let (start, end) = busy_looks.unwrap_or((0, last));
        let (mut backlog, mut drain, mut is_recovering) = (0.0, 0.0, false);
        // No look has been dropped yet, so more of them may still show a slow rise.
        let is_young = self.time(0) == self.began;
        for track in &reading.tracks {
            let (slot, origin) = (track.slot as usize, &mut origins[track.slot as usize]);
            if window_start.is_some() && busy_looks.is_none() && track.stands_still(from) {
                self.has_standstill = true;
                if is_committing || track.is_blocked(from) {
                    *origin = Origin::Excused;
                }
            } else if reading.has_caught_up(track) {
                *origin = Origin::Unknown;
            }
            let waits = busy_looks.is_some() && *origin != Origin::Excused && !track.is_delayed;
            self.lesson.backlog[slot] = if waits { track.lag(last) } else { 0.0 };
            self.lesson.rates[slot] = track.arrived(from, last) / reading.seconds(from, last);
            self.has_unjudged |=
                !is_committing && track.waits(last) || track.is_delayed && is_young;
            is_recovering |= *origin == Origin::Excused && track.done(0, last) > 0.0;
            backlog += self.lesson.backlog[slot];
            drain +=
                (track.done(start, end) - track.arrived(start, end)) / reading.seconds(start, end);
        }
        // Records that are replayed, aborted or deleted may cost anything.
        if is_recovering && drain > 0.0 {
            return;
        }
        // A member's limit says more than its calm, so it stays when the member has caught up.
        let worth = |equations: &[Equation]| equations.first().map(|first| first.is_full);
        let new = (self.time(last), reading.equations());
        let old = &mut self.lesson.equations[member as usize];
        if worth(&new.1) >= worth(&old.1) {
            *old = new;
        }
        if busy_looks.is_some() {
            self.busy.push(Busy {
                member,
                since: self.time(start),
                length: self.time(end) - self.time(start),
                drain,
                is_still_rising: reading.has_risen_lately(reading.seconds(from, last) / 3.0),
                backlog,
            });
        }
    }
}
