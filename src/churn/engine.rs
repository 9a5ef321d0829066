//! The event loop: it moves the clock from one moment to the next, whatever the group's protocol.

use fastrand::Rng;

use super::clock::{Clock, Millis};
use super::measure::Ledger;
use super::scenario::{Action, InitialGroup, Roster, Step};
use super::{Error, Figures, Options, Row};
use crate::{Assignment, Group, Topic};

/// A coordinator and its members. It sets timers on the engine's clock, and tells the engine's
/// ledger whenever a member starts or stops reading.
pub(super) trait Protocol {
    /// Prepares for an event that comes after the group has long been quiet.
    fn begin_event(&mut self, engine: &mut Engine) -> Result<(), Error>;

    fn perform(&mut self, action: Action, engine: &mut Engine) -> Result<(), Error>;

    /// Does all that is due now. Returns when it next has something to do, if it has.
    fn run_due(&mut self, engine: &mut Engine) -> Result<Option<Millis>, Error>;

    /// Says whether the group has settled though something is due, as a heartbeat always is.
    fn is_idle(&self) -> bool {
        false
    }

    /// Brings the engine's `result` up to date, once the group has settled.
    fn end_event(&mut self, _: &mut Engine) -> Result<(), Error> {
        Ok(())
    }
}

/// All that one run has, whatever its protocol.
pub(super) struct Engine<'a> {
    pub row: &'a Row<'a>,
    pub initial: &'a InitialGroup,
    pub roster: &'a Roster<'a>,
    pub options: &'a Options,
    /// It decides the order of heartbeats, and whatever else the protocol leaves to chance.
    pub random: Rng,
    /// The topics as they are now.
    pub topics: Vec<Topic>,
    pub clock: Clock,
    pub ledger: Ledger,
    /// The group and its last assignment, or `None` if it has no members.
    pub result: Option<(Group, Assignment)>,
    /// Whether the assignor has placed a partition under KIP-848, where it may be a stand-in.
    pub has_placed: bool,
}

impl<'a> Engine<'a> {
    pub fn new(
        row: &'a Row<'a>,
        roster: &'a Roster<'a>,
        options: &'a Options,
        random: Rng,
    ) -> Self {
        Self {
            row,
            initial: roster.initial,
            roster,
            options,
            random,
            topics: roster.initial.topics.clone(),
            clock: Clock::default(),
            ledger: Ledger::new(roster.initial),
            result: None,
            has_placed: false,
        }
    }

    /// Plays the steps of one event.
    pub fn play(&mut self, protocol: &mut dyn Protocol, steps: &[Step]) -> Result<Figures, Error> {
        self.clock = Clock::default();
        self.ledger.open();
        protocol.begin_event(self)?;
        for step in steps {
            self.settle(protocol, step)?;
        }
        protocol.end_event(self)?;
        let is_known = !self.has_placed || self.row.entry.is_none_or(|entry| entry.is_exact());
        Ok(Figures::new(&mut self.ledger, &self.result, is_known))
    }

    /// The loop ends because a step is finite, and a protocol fails if it does not settle.
    fn settle(&mut self, protocol: &mut dyn Protocol, step: &Step) -> Result<(), Error> {
        let start = self.clock.now;
        let mut actions = step.iter().peekable();
        loop {
            while let Some((_, action)) = actions.next_if(|(at, _)| start + at <= self.clock.now) {
                if let Action::Grow { topic, partitions } = *action {
                    self.grow(topic, partitions);
                }
                protocol.perform(*action, self)?;
            }
            let due = protocol.run_due(self)?;
            let action = actions.peek().map(|(at, _)| start + at);
            let due = due.filter(|_| action.is_some() || !protocol.is_idle());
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
