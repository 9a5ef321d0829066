//! The classic group protocol on a virtual clock: the coordinator's states, and what each member
//! does in them.
//!
//! A rebalance first *gathers*: it waits until every member that the coordinator knows has
//! rejoined or expired, and all changes up to then share it. Then comes the *round*, at whose end
//! members get their shares. A change during the round calls for another rebalance.

use std::collections::BTreeSet;

use fastrand::Rng;

use super::leader::{Leader, Shares};
use crate::churn::clock::{Millis, millis};
use crate::churn::engine::{Engine, Protocol};
use crate::churn::error::MAX_WORK;
use crate::churn::scenario::{Action, ConsumerId, InitialGroup, Roster, Slot, below, shuffle};
use crate::churn::{Error, Options, Shutdown};
use crate::protocol::revoke::{keeps_through_join, reconcile};
use crate::{Assignment, Assignor, Group};

/// A cooperative assignor that needs more rounds than this for one change is taken not to settle.
const MOST_ROUNDS_IN_A_ROW: u64 = 1000;
/// Heartbeats fall on at most this many moments, since each moment costs a pass over the backlog.
const MOST_HEARTBEAT_PHASES: u64 = 29;

#[derive(Clone, Copy, Default, PartialEq)]
enum Status {
    /// Not known to the coordinator.
    #[default]
    Outside,
    /// In the group, and unaware of any rebalance.
    Running,
    /// Waiting for the next round.
    Joined,
    /// Stopped while waiting for the next round. Its request and claims stand, and it gets a share.
    Abandoned,
    /// Taking part in the round under way.
    Syncing,
    /// Stopped, but its session has yet to expire.
    Silent,
}

#[derive(Clone, Default)]
struct Process {
    status: Status,
    /// Its last share, which the coordinator keeps for a static member that comes back.
    share: Vec<Slot>,
    /// Whether it is reading that share.
    reading: bool,
    /// Whether it received that share itself, and so can tell the leader of it.
    remembers: bool,
    /// When its heartbeat timer was last set; `None` if that was before this event.
    last_synced: Option<Millis>,
}

enum Phase {
    Stable,
    /// The first rebalance of an empty group, which waits for as long as members keep arriving.
    Delayed {
        until: Millis,
        arrivals: bool,
    },
    Gathering,
    Round {
        until: Millis,
        shares: Shares,
        again: bool,
    },
}

/// One run of one assignor. A member's timer says when it will notice the rebalance or, if it is
/// silent, expire. So the group has gathered once no timer is left.
pub struct Classic<'a> {
    options: &'a Options,
    leader: Leader<'a>,
    random: Rng,
    phase: Phase,
    /// The state of each consumer in the roster.
    processes: Vec<Process>,
    /// The consumers that the coordinator knows.
    members: BTreeSet<ConsumerId>,
    /// The member that leads: the first, and after it any, as a broker takes its hash order.
    elected: Option<ConsumerId>,
    rounds_in_a_row: u64,
}

impl Protocol for Classic<'_> {
    fn begin_event(&mut self, _: &mut Engine) {
        for consumer in &self.members {
            self.processes[consumer.index()].last_synced = None;
        }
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
            Phase::Delayed { until, .. } | Phase::Round { until, .. } => Some(until),
            Phase::Stable | Phase::Gathering => None,
        };
        Ok(deadline.into_iter().chain(engine.clock.next()).min())
    }

    fn result(&self) -> Option<&(Group, Assignment)> {
        self.leader.last_round.as_ref()
    }
}

impl<'a> Classic<'a> {
    /// Starts as a stable group whose members read what they own in the input.
    pub fn new(
        assignor: &'a dyn Assignor,
        initial: &'a InitialGroup,
        roster: &'a Roster<'a>,
        options: &'a Options,
        random: Rng,
    ) -> Self {
        let running = initial.owned.iter().map(|share| Process {
            status: Status::Running,
            share: share.clone(),
            reading: true,
            remembers: true,
            last_synced: None,
        });
        let mut processes: Vec<Process> = running.collect();
        let members: BTreeSet<_> = roster.ids().take(processes.len()).collect();
        processes.resize(roster.len(), Process::default());
        Self {
            options,
            leader: Leader::new(assignor, initial, roster),
            random,
            phase: Phase::Stable,
            processes,
            elected: members.first().copied(),
            members,
            rounds_in_a_row: 0,
        }
    }

    fn start(&mut self, consumer: ConsumerId, engine: &mut Engine) {
        let was_empty = self.members.is_empty();
        let is_new = self.members.insert(consumer);
        self.elected.get_or_insert(consumer);
        engine.clock.cancel(consumer.index());
        let process = &mut self.processes[consumer.index()];
        (process.status, process.remembers) = (Status::Joined, false);
        match &mut self.phase {
            // A static member that is back in time is handed its old share, and nobody else knows.
            Phase::Stable if !is_new => {
                process.status = Status::Running;
                process.last_synced = Some(engine.clock.now);
                (process.reading, process.remembers) = (true, true);
                engine.ledger.resume(consumer, &process.share);
            }
            Phase::Stable if was_empty => {
                self.phase = Phase::Delayed {
                    until: engine.clock.now + millis(self.options.initial_delay),
                    arrivals: false,
                };
            }
            Phase::Delayed { arrivals, .. } => *arrivals = true,
            _ => self.call_rebalance(engine),
        }
    }

    fn stop(&mut self, consumer: ConsumerId, shutdown: Shutdown, engine: &mut Engine) {
        let process = &mut self.processes[consumer.index()];
        engine.ledger.pause(consumer, &process.share);
        process.reading = false;
        if shutdown == Shutdown::Clean && !self.leader.roster.is_static(consumer) {
            self.remove(consumer, engine);
        } else if process.status == Status::Joined {
            process.status = Status::Abandoned;
        } else {
            self.fall_silent(consumer, engine);
        }
    }

    fn fall_silent(&mut self, consumer: ConsumerId, engine: &mut Engine) {
        self.processes[consumer.index()].status = Status::Silent;
        engine
            .clock
            .set(consumer.index(), millis(self.options.session_timeout));
    }

    fn remove(&mut self, consumer: ConsumerId, engine: &mut Engine) {
        engine.clock.cancel(consumer.index());
        self.processes[consumer.index()] = Process::default();
        self.members.remove(&consumer);
        if self.elected == Some(consumer) {
            let index = below(self.members.len().max(1), &mut self.random);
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
        let process = &mut self.processes[consumer.index()];
        process.status = Status::Joined;
        if process.reading && !keeps_through_join(self.leader.assignor.protocol()) {
            process.reading = false;
            engine.ledger.revoke(consumer, &process.share);
        }
    }

    fn call_rebalance(&mut self, engine: &mut Engine) {
        match &mut self.phase {
            Phase::Stable => self.gather(engine),
            Phase::Round { again, .. } => *again = true,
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
        let interval = millis(self.options.heartbeat);
        let mut drifted = Vec::new();
        for consumer in Vec::from_iter(self.members.iter().copied()) {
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
        shuffle(&mut drifted, &mut self.random);
        let count = drifted.len() as u64;
        let phases = count.min(MOST_HEARTBEAT_PHASES);
        for (index, consumer) in (0..).zip(drifted) {
            let phase = index * phases / count + 1;
            engine
                .clock
                .set(consumer.index(), interval * phase / (phases + 1));
        }
    }

    /// Moves on to the next phase if its time has come, and says whether it did.
    fn advance_phase(&mut self, engine: &mut Engine) -> Result<bool, Error> {
        match &mut self.phase {
            Phase::Delayed { until, arrivals } if *until <= engine.clock.now => {
                if std::mem::take(arrivals) {
                    *until += millis(self.options.initial_delay);
                } else {
                    self.phase = Phase::Gathering;
                }
            }
            Phase::Gathering if engine.clock.next().is_none() => self.begin_round(engine)?,
            Phase::Round {
                until,
                shares,
                again,
            } if *until <= engine.clock.now => {
                let (shares, again) = (std::mem::take(shares), *again);
                self.end_round(shares, again, engine);
            }
            _ => return Ok(false),
        }
        Ok(true)
    }

    fn begin_round(&mut self, engine: &mut Engine) -> Result<(), Error> {
        // A session does not run while a request waits for its answer, so theirs start only now.
        let is_abandoned =
            |consumer: &ConsumerId| self.processes[consumer.index()].status == Status::Abandoned;
        for consumer in Vec::from_iter(self.members.iter().copied().filter(is_abandoned)) {
            self.fall_silent(consumer, engine);
        }
        let Some(leader) = self.elected else {
            self.leader.last_round = None;
            self.phase = Phase::Stable;
            return Ok(());
        };
        if self.processes[leader.index()].status == Status::Silent {
            // No assignment will come, and everybody waits for the dead to expire.
            return Ok(());
        }
        let affordable = (MAX_WORK / self.leader.size().max(1)).max(2);
        if self.rounds_in_a_row == MOST_ROUNDS_IN_A_ROW.min(affordable) {
            return Err(Error::NeverSettles {
                strategy: self.leader.assignor.label().to_owned(),
                rounds: self.rounds_in_a_row,
            });
        }
        self.rounds_in_a_row += 1;
        for consumer in &self.members {
            let status = &mut self.processes[consumer.index()].status;
            if *status == Status::Joined {
                *status = Status::Syncing;
            }
        }
        let claims = self.members.iter().map(|&consumer| {
            let process = &self.processes[consumer.index()];
            (consumer, process.remembers.then_some(&process.share[..]))
        });
        self.phase = Phase::Round {
            until: engine.clock.now + millis(self.options.round),
            shares: self.leader.assign(&engine.topics, claims.collect())?,
            again: false,
        };
        Ok(())
    }

    fn end_round(&mut self, shares: Shares, mut again: bool, engine: &mut Engine) {
        engine.ledger.count_rebalance();
        for (consumer, share) in shares {
            again |= self.deliver(consumer, share, engine);
        }
        self.phase = Phase::Stable;
        if again {
            self.gather(engine);
        }
    }

    /// Hands a member its share, and says whether that calls for another round.
    fn deliver(&mut self, consumer: ConsumerId, share: Vec<Slot>, engine: &mut Engine) -> bool {
        let process = &mut self.processes[consumer.index()];
        let keeps = keeps_through_join(self.leader.assignor.protocol());
        let old = std::mem::replace(&mut process.share, share);
        if process.status != Status::Syncing {
            // It has stopped. What was withheld for its sake still needs an owner.
            return keeps && reconcile(&old, &process.share).rejoin();
        }
        let owned = if process.reading { old } else { Vec::new() };
        let change = reconcile(owned, process.share.iter().copied());
        engine.ledger.revoke(consumer, &change.revoke);
        engine.ledger.resume(consumer, &change.add);
        (process.reading, process.remembers) = (true, true);
        process.last_synced = Some(engine.clock.now);
        process.status = match change.rejoin() {
            true => Status::Joined,
            false => Status::Running,
        };
        change.rejoin()
    }
}
