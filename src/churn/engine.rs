//! The event loop: it moves the clock from one moment to the next, whatever the group's protocol.

use super::clock::{Clock, Millis};
use super::measure::Ledger;
use super::scenario::{Action, Step};
use super::{Error, Figures};
use crate::Quality;

/// A coordinator and its members. It sets timers on the engine's clock, and tells the engine's
/// ledger whenever a member starts or stops reading.
pub(super) trait Protocol {
    /// Prepares for an event that comes after the group has long been quiet.
    fn begin_event(&mut self, engine: &mut Engine);

    fn perform(&mut self, action: Action, engine: &mut Engine) -> Result<(), Error>;

    /// Does all that is due now. Returns when it next has something to do, or `None` if the group
    /// has settled.
    fn run_due(&mut self, engine: &mut Engine) -> Result<Option<Millis>, Error>;

    /// Returns the number of members, and the quality of their assignment if there are any.
    fn result(&self) -> Result<(usize, Option<Quality>), Error>;
}

pub(super) struct Engine {
    pub clock: Clock,
    pub ledger: Ledger,
}

impl Engine {
    /// Plays the steps of one event, and calls `progress` after each action.
    pub fn play(
        &mut self,
        protocol: &mut dyn Protocol,
        steps: &[Step],
        progress: &mut dyn FnMut(),
    ) -> Result<Figures, Error> {
        self.clock = Clock::default();
        self.ledger.open();
        protocol.begin_event(self);
        for step in steps {
            self.settle(protocol, step, progress)?;
        }
        let (tally, backlog) = self.ledger.close();
        let (members, quality) = protocol.result()?;
        Ok(Figures::new(&tally, members, quality.as_ref(), backlog))
    }

    /// The loop ends because a step is finite, and a protocol fails if it does not settle.
    fn settle(
        &mut self,
        protocol: &mut dyn Protocol,
        step: &Step,
        progress: &mut dyn FnMut(),
    ) -> Result<(), Error> {
        let start = self.clock.now;
        let mut actions = step.iter().peekable();
        loop {
            while let Some((_, action)) = actions.next_if(|(at, _)| start + at <= self.clock.now) {
                protocol.perform(*action, self)?;
                progress();
            }
            let due = protocol.run_due(self)?;
            let action = actions.peek().map(|(at, _)| start + at);
            let Some(next) = due.into_iter().chain(action).min() else {
                return Ok(());
            };
            self.clock.now = next;
            self.ledger.advance_to(next);
        }
    }
}
