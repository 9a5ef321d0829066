//! The event loop: it moves the clock from one moment to the next, whatever the group's protocol.

use super::clock::{Clock, Millis};
use super::measure::Ledger;
use super::scenario::{Action, InitialGroup, Step};
use super::{Error, Figures};
use crate::{Assignment, Group, Topic};

/// A coordinator and its members. It sets timers on the engine's clock, and tells the engine's
/// ledger whenever a member starts or stops reading.
pub(super) trait Protocol {
    /// Prepares for an event that comes after the group has long been quiet.
    fn begin_event(&mut self, engine: &mut Engine) -> Result<(), Error>;

    fn perform(&mut self, action: Action, engine: &mut Engine) -> Result<(), Error>;

    /// Does all that is due now. Returns when it next has something to do, if it has.
    fn run_due(&mut self, engine: &mut Engine) -> Result<Option<Millis>, Error>;

    /// Says whether nothing more will change without another action.
    fn is_settled(&self, engine: &Engine) -> bool;

    /// Returns the settled group and its assignment, or `None` if it has no members.
    fn result(&mut self, engine: &Engine) -> Result<Option<&(Group, Assignment)>, Error>;

    /// Says whether a real group would have the same partitions on each member.
    fn is_placement_known(&self) -> bool {
        true
    }
}

pub(super) struct Engine<'a> {
    initial: &'a InitialGroup,
    /// The topics as they are now.
    pub topics: Vec<Topic>,
    pub clock: Clock,
    pub ledger: Ledger,
}

impl<'a> Engine<'a> {
    pub fn new(initial: &'a InitialGroup) -> Self {
        Self {
            initial,
            topics: initial.topics.clone(),
            clock: Clock::default(),
            ledger: Ledger::new(initial),
        }
    }

    /// Plays the steps of one event, and calls `progress` after each action.
    pub fn play(
        &mut self,
        protocol: &mut dyn Protocol,
        steps: &[Step],
        progress: &mut dyn FnMut(),
    ) -> Result<Figures, Error> {
        self.clock.restart();
        self.ledger.open();
        protocol.begin_event(self)?;
        for step in steps {
            self.settle(protocol, step, progress)?;
        }
        let is_placement_known = protocol.is_placement_known();
        let result = protocol.result(self)?;
        Ok(Figures::new(&mut self.ledger, result, is_placement_known))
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
                if let Action::Grow { topic, partitions } = *action {
                    self.grow(topic, partitions);
                }
                protocol.perform(*action, self)?;
                progress();
            }
            let due = protocol.run_due(self)?;
            let action = actions.peek().map(|(at, _)| start + at);
            let due = due.filter(|_| action.is_some() || !protocol.is_settled(self));
            let Some(next) = due.into_iter().chain(action).min() else {
                return Ok(());
            };
            self.clock.now = next;
            self.ledger.advance_to(next);
        }
    }

    /// New partitions repeat the topic's pattern of racks. A topic with measured rates keeps their
    /// sum, and each new partition takes an even share of it.
    fn grow(&mut self, topic: usize, partitions: i32) {
        let old = &self.topics[topic];
        let mut grown = old.clone().with_partition_count(partitions);
        if old.has_racks() {
            let period = old.partition_count().max(1);
            grown = grown.with_racks((0..partitions).map(|number| old.racks(number % period)));
        }
        if old.has_rates() {
            let share = f64::from(old.partition_count()) / f64::from(partitions);
            grown = grown.with_rates((0..partitions).map(|number| Some(old.rate(number)? * share)));
        }
        let added = self
            .initial
            .slots(old.name(), old.partition_count()..partitions);
        self.topics[topic] = grown;
        self.ledger.grow(added, self.initial, &self.topics);
    }
}
