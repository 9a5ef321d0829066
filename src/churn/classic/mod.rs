//! The classic group protocol on a virtual clock: the coordinator's states.
//!
//! A rebalance first *gathers*: it waits until every member that the coordinator knows has
//! rejoined or expired, and all changes up to then share it. Then comes the *round*, at whose end
//! members get their shares. A change during the round aborts it: nothing is delivered, and
//! the members rejoin at once.

mod process;

use std::collections::BTreeSet;

use crate::churn::clock::{Millis, millis, staggered};
use crate::churn::engine::{Engine, Protocol};
use crate::churn::error::MAX_WORK;
use crate::churn::scenario::{Action, ConsumerId, below, shuffle};
use crate::churn::{Error, Shutdown};
use process::{Process, Status};

/// A cooperative assignor that needs more rounds than this for one change is taken not to settle.
const MOST_ROUNDS_IN_A_ROW: u64 = 1000;

#[derive(Default)]
enum Phase {
    #[default]
    Stable,
    /// The first rebalance of an empty group waits for as long as members keep arriving.
    Delayed {
        until: Millis,
        arrivals: bool,
    },
    Gathering,
    Round {
        until: Millis,
    },
}

/// One run of one assignor. A member's timer says when it will notice the rebalance or, if it is
/// silent, expire. So the group has gathered once no timer is left.
#[derive(Default)]
pub struct Classic {
    generation: i32,
    phase: Phase,
    /// The state of each consumer in the roster.
    processes: Vec<Process>,
    /// The consumers that the coordinator knows.
    members: BTreeSet<ConsumerId>,
    /// The same consumers, in the order of their member ids.
    by_id: Vec<ConsumerId>,
    /// The member that leads: the first, and after it any, as a broker takes its hash order.
    elected: Option<ConsumerId>,
    /// The members that stopped while their join waited for its answer, and whether each has a
    /// leave queued behind that.
    abandoned: Vec<(ConsumerId, bool)>,
    rounds_in_a_row: u64,
}

impl Protocol for Classic {
    fn begin_event(&mut self, _: &mut Engine) -> Result<(), Error> {
        for consumer in &self.members {
            self.processes[consumer.index()].last_synced = None;
        }
        Ok(())
    }

    fn perform(&mut self, action: Action, engine: &mut Engine) -> Result<(), Error> {
        self.rounds_in_a_row = 0;
        match action {
            Action::Start(consumer) => self.start(consumer, engine),
            Action::Stop(consumer, shutdown) => self.stop(consumer, shutdown, engine),
            Action::Rebalance | Action::Grow { .. } => self.leader_rejoins(engine),
        }
        Ok(())
    }

    /// The loop ends because the rounds that follow each other unprompted are counted.
    fn run_due(&mut self, engine: &mut Engine) -> Result<Option<Millis>, Error> {
        loop {
            while let Some(consumer) = engine.clock.take_due().map(ConsumerId::new) {
                match self.processes[consumer.index()].status {
                    Status::Silent => self.remove(consumer, engine),
                    _ => self.rejoin(consumer, engine),
                }
            }
            if !self.advance_phase(engine)? {
                break;
            }
        }
        let deadline = match self.phase {
            Phase::Delayed { until, .. } | Phase::Round { until } => Some(until),
            Phase::Stable | Phase::Gathering => None,
        };
        Ok(deadline.into_iter().chain(engine.clock.next()).min())
    }
}

impl Classic {
    /// Starts as a stable group whose members read what they own in the input.
    pub fn new(engine: &Engine) -> Self {
        let initial = engine.initial;
        let mut this = Self::default();
        for ((consumer, member), share) in engine
            .roster
            .ids()
            .zip(initial.members())
            .zip(&initial.owned)
        {
            let unsubscribed = initial.unsubscribed(member, share);
            this.processes
                .push(Process::running(share.clone(), unsubscribed));
            this.members.insert(consumer);
            this.by_id.push(consumer);
        }
        this.processes
            .resize(engine.roster.ids().len(), Process::default());
        this.elected = this.members.first().copied();
        this
    }

    fn start(&mut self, consumer: ConsumerId, engine: &mut Engine) {
        let was_empty = self.members.is_empty();
        let is_new = self.members.insert(consumer);
        if is_new {
            let id = |consumer: ConsumerId| engine.roster[consumer].member.id();
            let place = self
                .by_id
                .partition_point(|&other| id(other) < id(consumer));
            self.by_id.insert(place, consumer);
        }
        self.elected.get_or_insert(consumer);
        engine.clock.cancel(consumer.index());
        let process = &mut self.processes[consumer.index()];
        process.start();
        match &mut self.phase {
            Phase::Stable if !is_new => process.resume(consumer, engine),
            Phase::Stable if was_empty => {
                self.phase = Phase::Delayed {
                    until: engine.clock.now + millis(engine.options.initial_delay),
                    arrivals: false,
                };
            }
            Phase::Delayed { arrivals, .. } => *arrivals = true,
            _ => self.call_rebalance(engine),
        }
    }

    fn stop(&mut self, consumer: ConsumerId, shutdown: Shutdown, engine: &mut Engine) {
        let process = &mut self.processes[consumer.index()];
        process.stop(consumer, engine);
        let leaves = shutdown == Shutdown::Clean && !engine.roster.is_static(consumer);
        // Once the round has begun, the join has been answered.
        if process.status == Status::Joined && !matches!(self.phase, Phase::Round { .. }) {
            process.status = Status::Abandoned;
            self.abandoned.push((consumer, leaves));
        } else {
            self.depart(consumer, leaves, engine);
        }
    }

    /// Takes a stopped member out at once if it leaves, and otherwise lets its session run.
    fn depart(&mut self, consumer: ConsumerId, leaves: bool, engine: &mut Engine) {
        if leaves {
            return self.remove(consumer, engine);
        }
        self.processes[consumer.index()].status = Status::Silent;
        engine
            .clock
            .set(consumer.index(), millis(engine.options.session_timeout));
    }

    fn remove(&mut self, consumer: ConsumerId, engine: &mut Engine) {
        engine.clock.cancel(consumer.index());
        self.processes[consumer.index()] = Process::default();
        self.members.remove(&consumer);
        self.by_id.retain(|&other| other != consumer);
        if self.elected == Some(consumer) {
            let index = below(self.members.len().max(1), &mut engine.random);
            self.elected = self.members.iter().nth(index).copied();
        }
        self.call_rebalance(engine);
    }

    fn leader_rejoins(&mut self, engine: &mut Engine) {
        if let Some(leader) = self.elected {
            self.rejoin(leader, engine);
            self.call_rebalance(engine);
        }
    }

    fn rejoin(&mut self, consumer: ConsumerId, engine: &mut Engine) {
        engine.clock.cancel(consumer.index());
        self.processes[consumer.index()].rejoin(consumer, engine);
    }

    fn call_rebalance(&mut self, engine: &mut Engine) {
        match &mut self.phase {
            Phase::Stable => self.gather(engine),
            Phase::Round { .. } => self.phase = Phase::Gathering,
            Phase::Delayed { .. } | Phase::Gathering => {}
        }
    }

    /// Sets each running member to notice the rebalance at its next heartbeat.
    ///
    /// Clients restart their heartbeat timer after a rebalance, so the members of a round beat
    /// together. Those of a group that has long been quiet have drifted apart: they are spread
    /// evenly over the interval, in a random order.
    fn gather(&mut self, engine: &mut Engine) {
        self.phase = Phase::Gathering;
        let interval = millis(engine.options.heartbeat);
        let mut drifted = Vec::new();
        for consumer in self.members.iter().copied() {
            let process = &self.processes[consumer.index()];
            match (process.status, process.last_synced) {
                (Status::Running, Some(synced)) => {
                    let into_interval = (engine.clock.now - synced)
                        .checked_rem(interval)
                        .unwrap_or(0);
                    engine.clock.set(consumer.index(), interval - into_interval);
                }
                (Status::Running, None) => drifted.push(consumer),
                _ => {}
            }
        }
        shuffle(&mut drifted, &mut engine.random);
        for (delay, consumer) in staggered(drifted.len(), interval).zip(drifted) {
            engine.clock.set(consumer.index(), delay);
        }
    }

    /// Moves on to the next phase if its time has come, and says whether it did.
    fn advance_phase(&mut self, engine: &mut Engine) -> Result<bool, Error> {
        match &mut self.phase {
            Phase::Delayed { until, arrivals } if *until <= engine.clock.now => {
                if std::mem::take(arrivals) {
                    *until += millis(engine.options.initial_delay);
                } else {
                    self.phase = Phase::Gathering;
                }
            }
            Phase::Gathering if engine.clock.next().is_none() => self.begin_round(engine),
            Phase::Round { until } if *until <= engine.clock.now => self.end_round(engine)?,
            _ => return Ok(false),
        }
        Ok(true)
    }

    fn begin_round(&mut self, engine: &mut Engine) {
        let until = engine.clock.now + millis(engine.options.round);
        self.phase = Phase::Round { until };
        // The joins are answered now. Only then does a stopped member's session start to run, or
        // its leave get through, which comes before the leader's sync and aborts the round.
        for (consumer, leaves) in std::mem::take(&mut self.abandoned) {
            if self.processes[consumer.index()].status == Status::Abandoned {
                self.depart(consumer, leaves, engine);
            }
        }
        if self.members.is_empty() {
            (self.phase, engine.result) = (Phase::Stable, None);
        }
    }

    fn end_round(&mut self, engine: &mut Engine) -> Result<(), Error> {
        let is_silent =
            |leader: ConsumerId| self.processes[leader.index()].status == Status::Silent;
        if self.elected.is_some_and(is_silent) {
            // No assignment will come, and everybody waits for the dead to expire.
            self.phase = Phase::Gathering;
            return Ok(());
        }
        let affordable = (MAX_WORK / engine.initial.size(self.members.len()).max(1)).max(2);
        if self.rounds_in_a_row == MOST_ROUNDS_IN_A_ROW.min(affordable) {
            return Err(Error::NeverSettles {
                strategy: engine.row.label().to_owned(),
                rounds: self.rounds_in_a_row,
            });
        }
        self.rounds_in_a_row += 1;
        let claim = |&consumer: &ConsumerId| (consumer, self.processes[consumer.index()].claim());
        let claims = Vec::from_iter(self.by_id.iter().map(claim));
        let shares = process::lead(engine, self.generation, &claims)?;
        self.generation += 1;
        engine.ledger.count_rebalance();
        let mut again = false;
        for (&consumer, share) in self.by_id.iter().zip(shares.iter()) {
            again |= self.processes[consumer.index()].deliver(consumer, share, engine);
        }
        self.phase = Phase::Stable;
        if again {
            self.call_rebalance(engine);
        }
        Ok(())
    }
}
