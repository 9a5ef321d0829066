//! What a series of looks has shown, in memory that does not grow with time.

use std::sync::Arc;
use std::time::Duration;

use super::BalanceError;
use super::shape::{Shape, readers};
use super::stretch::{Lesson, Origin, Stretch};
use crate::history::{self, Look, Offsets, Status};
use crate::model::Group;
use crate::state::GroupState;
use crate::strategy::informed;

/// Looks that come faster than this many in a window are passed over.
const MOST_LOOKS_IN_A_WINDOW: u32 = 30;

/// How many lessons of earlier stretches are kept.
const LESSONS_KEPT: usize = 12;

/// A shorter stretch leaves no lesson, since its rates are too rough.
const LESSONS_IN_A_WINDOW: u32 = 3;

/// A spell of lag is over once no member has been busy for this many windows.
const CALM_WINDOWS: u32 = 3;

#[derive(Debug)]
pub(super) struct Evidence {
    pub window: Duration,
    /// The last look that was taken in.
    latest: Option<Look>,
    /// The group in the last look that showed it settled.
    pub shape: Option<Arc<Shape>>,
    /// There is none while the group rebalances.
    pub stretch: Option<Stretch>,
    earlier: Vec<Lesson>,
    /// How often partitions have moved among the same members in this spell of lag.
    pub moves: u32,
    last_busy: Duration,
    /// There is one for each slot of `shape`.
    origins: Vec<Origin>,
    capacities: Vec<(Box<str>, u32)>,
}

impl Evidence {
    pub fn new(window: Duration) -> Self {
        Self {
            window,
            latest: None,
            shape: None,
            stretch: None,
            earlier: Vec::new(),
            moves: 0,
            last_busy: Duration::ZERO,
            origins: Vec::new(),
            capacities: Vec::new(),
        }
    }

    pub fn now(&self) -> Duration {
        let time = self.latest.as_ref().and_then(Look::time);
        time.unwrap_or_default()
    }

    /// The lessons, newest first.
    pub fn lessons(&self) -> Vec<&Lesson> {
        let present = self.stretch.iter().filter(|stretch| self.is_long(stretch));
        let present = present.map(|stretch| &stretch.lesson);
        present.chain(self.earlier.iter().rev()).collect()
    }

    fn is_long(&self, stretch: &Stretch) -> bool {
        stretch.length() >= self.window / LESSONS_IN_A_WINDOW
    }

    /// Drops the equations that were last seen to hold before this time.
    pub fn forget_before(&mut self, time: Duration) {
        let present = self.stretch.iter_mut().map(|stretch| &mut stretch.lesson);
        for lesson in present.chain(&mut self.earlier) {
            let old = lesson.equations.iter_mut().filter(|(seen, _)| *seen < time);
            old.for_each(|(_, equations)| equations.clear());
        }
    }

    /// Keeps the capacities that a round's members reported, which looks need not show.
    pub fn note_capacities(&mut self, group: &Group) {
        let given = group.members().filter(|member| member.capacity() != 1);
        let given = given.map(|member| (member.id().into(), member.capacity()));
        self.capacities = given.collect();
    }

    pub fn push(&mut self, look: &Look) -> Result<(), BalanceError> {
        let mut is_same = false;
        if let Some(latest) = &self.latest {
            let (then, now) =
                (latest.time().zip(look.time())).ok_or(history::HistoryError::NoTime)?;
            let gap = now.checked_sub(then);
            let gap = gap.ok_or_else(|| history::HistoryError::TimeWentBack { by: then - now })?;
            is_same = self.stretch.is_some()
                && (Arc::ptr_eq(latest.state(), look.state()) || latest.state() == look.state());
            if is_same && gap <= self.window / MOST_LOOKS_IN_A_WINDOW {
                return Ok(());
            }
        }
        let is_settled = look.status() != Status::Rebalancing
            && !look.hidden().owners
            && (is_same || self.reshape(self.shape_of(look.state())?));
        if !is_settled || self.excuse_jumps(look) {
            self.end_stretch();
        }
        self.latest = Some(look.clone());
        let Some(shape) = self.shape.clone().filter(|_| is_settled) else {
            return Ok(());
        };
        let Some(stretch) = &mut self.stretch else {
            self.stretch = Some(Stretch::new(look.clone(), shape));
            return Ok(());
        };
        stretch.lesson.shape = shape;
        stretch.push(look.clone(), self.window, &mut self.origins)?;
        let now = stretch.began + stretch.length();
        let calm = now - self.last_busy.max(stretch.began);
        if !stretch.busy.is_empty() {
            self.last_busy = now;
        } else if calm >= self.window.saturating_mul(CALM_WINDOWS) && !stretch.has_unjudged {
            self.moves = 0;
        }
        Ok(())
    }

    fn shape_of(&self, state: &GroupState) -> Result<Shape, crate::Error> {
        let mut group = informed(&state.group()?).into_owned();
        for &(ref id, capacity) in &self.capacities {
            if let Some(member) = group.find_member(id) {
                group.capacities[member as usize] = capacity;
            }
        }
        let owners = state.resolve_claims(&group)?;
        Ok(Shape { group, owners })
    }

    /// Takes in a group that may have changed, and returns whether it is settled.
    fn reshape(&mut self, new: Shape) -> bool {
        if !new.is_complete() || readers(&new.group).next().is_none() {
            return false;
        }
        let old = self.shape.take();
        let holds = |test: &dyn Fn(&Shape) -> bool| old.as_deref().is_some_and(test);
        let is_kept = holds(&|old| old.has_owners_of(&new));
        self.moves += u32::from(!is_kept && holds(&|old| old.has_readers_of(&new.group)));
        if !is_kept || !holds(&|old| old.group.ids == new.group.ids) {
            self.end_stretch();
        }
        if !holds(&|old| old.group.layout.matches(&new.group.layout)) {
            self.origins = vec![Origin::Unknown; new.group.layout.slot_count() as usize];
        }
        self.shape = Some(Arc::new(new));
        true
    }

    fn end_stretch(&mut self) {
        let Some(stretch) = self.stretch.take().filter(|stretch| self.is_long(stretch)) else {
            return;
        };
        for (origin, &backlog) in self.origins.iter_mut().zip(&stretch.lesson.backlog) {
            if backlog > 0.0 && *origin == Origin::Unknown {
                *origin = Origin::Work;
            }
        }
        self.earlier.push(stretch.lesson);
        self.earlier
            .drain(..self.earlier.len().saturating_sub(LESSONS_KEPT));
    }

    /// Marks the partitions whose offsets have jumped since the last look, and says if any has.
    fn excuse_jumps(&mut self, look: &Look) -> bool {
        let (Some(latest), Some(shape)) = (&self.latest, &self.shape) else {
            return false;
        };
        let (layout, mut has_jumped) = (&shape.group.layout, false);
        for topic in 0..layout.topic_count() {
            let [before, after] = [latest, look].map(|look| look.topic(layout.name(topic)));
            for (slot, partition) in layout.slots(topic).zip(0..) {
                if jumps(before.get(partition), after.get(partition)) {
                    (self.origins[slot as usize], has_jumped) = (Origin::Excused, true);
                }
            }
        }
        has_jumped
    }
}

/// Whether the log began anew, the commit went back, or it leapt past deleted records.
fn jumps(before: Offsets, after: Offsets) -> bool {
    let is_below = |low: Option<u64>, high: Option<u64>| low.is_some() && low < high;
    let (old, new) = (before.commit.offset(), after.commit.offset());
    let has_leapt = is_below(old, after.start) && new != old;
    is_below(after.end, before.end) || is_below(new, old) || has_leapt
}
