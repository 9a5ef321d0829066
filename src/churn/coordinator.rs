//! The classic group protocol on a virtual clock: the coordinator's states, and what each member
//! does in them.
//!
//! A rebalance first *gathers*: it waits until every member that the coordinator knows has
//! rejoined or expired, and all changes up to then share it. Then comes the *round*, at whose end
//! members get their shares. A change during the round calls for another rebalance.

use std::collections::BTreeSet;

use fastrand::Rng;

use super::cast::{ActorId, below, shuffle};
use super::clock::{Millis, millis};
use super::figures::Figures;
use super::leader::{Leader, Shares};
use super::ledger::{Ledger, Slot};
use super::script::{Act, Action};
use super::{Error, MAX_WORK, Options, Shutdown};
use crate::protocol::revoke::{keeps_through_join, reconcile};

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
    /// When it will notice the rebalance or, if it is silent, expire.
    alarm: Option<Millis>,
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

/// One run of one assignor.
pub(super) struct Coordinator<'a> {
    options: &'a Options,
    leader: Leader<'a>,
    ledger: Ledger,
    random: Rng,
    now: Millis,
    phase: Phase,
    /// By actor.
    processes: Vec<Process>,
    /// Those that the coordinator knows.
    members: BTreeSet<ActorId>,
    /// The one of them that leads: the first, and after it any, as a broker takes its hash order.
    elected: Option<ActorId>,
    /// While gathering, every member that has yet to rejoin has an alarm here.
    alarms: BTreeSet<(Millis, ActorId)>,
    rounds_in_a_row: u64,
}

impl<'a> Coordinator<'a> {
    /// A stable group whose members are reading `shares`.
    pub fn new(
        options: &'a Options,
        leader: Leader<'a>,
        mut ledger: Ledger,
        shares: Shares,
        random: Rng,
    ) -> Self {
        let mut processes = vec![Process::default(); leader.cast().len()];
        let mut members = BTreeSet::new();
        for (actor, share) in shares {
            ledger.resume(actor, &share);
            members.insert(actor);
            processes[actor.index()] = Process {
                status: Status::Running,
                share,
                reading: true,
                remembers: true,
                ..Process::default()
            };
        }
        Self {
            options,
            leader,
            ledger,
            random,
            now: 0,
            phase: Phase::Stable,
            processes,
            elected: members.first().copied(),
            members,
            alarms: BTreeSet::new(),
            rounds_in_a_row: 0,
        }
    }

    pub fn ledger(&mut self) -> &mut Ledger {
        &mut self.ledger
    }

    /// Plays the acts of one event, each once the group has settled from the one before.
    pub fn play(&mut self, acts: &[Act], progress: &mut dyn FnMut()) -> Result<Figures, Error> {
        self.now = 0;
        self.ledger.open();
        for actor in &self.members {
            self.processes[actor.index()].last_synced = None;
        }
        for act in acts {
            self.settle(act, progress)?;
        }
        let (tally, backlog) = self.ledger.close();
        let (members, quality) = (self.members.len(), self.leader.quality());
        Ok(Figures::new(&tally, members, quality.as_ref(), backlog))
    }

    /// Ends because an act is finite, and the rounds that follow each other unprompted are counted.
    fn settle(&mut self, act: &Act, progress: &mut dyn FnMut()) -> Result<(), Error> {
        let start = self.now;
        let mut cues = act.iter().peekable();
        loop {
            while let Some((_, action)) = cues.next_if(|(at, _)| start + at <= self.now) {
                self.perform(*action);
                progress();
            }
            self.ring_alarms();
            if self.advance_phase()? {
                continue;
            }
            let cue = cues.peek().map(|(at, _)| start + at);
            let alarm = self.alarms.first().map(|(at, _)| *at);
            let deadline = match self.phase {
                Phase::Delayed { until, .. } | Phase::Round { until, .. } => Some(until),
                Phase::Stable | Phase::Gathering => None,
            };
            let Some(next) = [cue, alarm, deadline].into_iter().flatten().min() else {
                return Ok(());
            };
            self.now = next;
            self.ledger.advance_to(next);
        }
    }

    fn perform(&mut self, action: Action) {
        self.rounds_in_a_row = 0;
        match action {
            Action::Start(actor) => self.start(actor),
            Action::Stop(actor, shutdown) => self.stop(actor, shutdown),
            Action::Rebalance => self.leader_rejoins(),
            Action::Grow { topic, partitions } => {
                let added = self.leader.grow(topic, partitions);
                self.ledger.create(added);
                self.leader_rejoins();
            }
        }
    }

    fn start(&mut self, actor: ActorId) {
        let was_empty = self.members.is_empty();
        let is_new = self.members.insert(actor);
        self.elected.get_or_insert(actor);
        self.set_alarm(actor, None);
        let process = &mut self.processes[actor.index()];
        (process.status, process.remembers) = (Status::Joined, false);
        match &mut self.phase {
            // A static member that is back in time is handed its old share, and nobody else knows.
            Phase::Stable if !is_new => {
                process.status = Status::Running;
                process.last_synced = Some(self.now);
                (process.reading, process.remembers) = (true, true);
                self.ledger.resume(actor, &process.share);
            }
            Phase::Stable if was_empty => {
                self.phase = Phase::Delayed {
                    until: self.now + millis(self.options.initial_delay),
                    arrivals: false,
                };
            }
            Phase::Delayed { arrivals, .. } => *arrivals = true,
            _ => self.call_rebalance(),
        }
    }

    fn stop(&mut self, actor: ActorId, shutdown: Shutdown) {
        let process = &mut self.processes[actor.index()];
        self.ledger.pause(actor, &process.share);
        process.reading = false;
        if shutdown == Shutdown::Clean && !self.leader.cast().is_static(actor) {
            self.remove(actor);
        } else if process.status == Status::Joined {
            process.status = Status::Abandoned;
        } else {
            self.fall_silent(actor);
        }
    }

    fn fall_silent(&mut self, actor: ActorId) {
        self.processes[actor.index()].status = Status::Silent;
        self.set_alarm(actor, Some(self.now + millis(self.options.session_timeout)));
    }

    fn remove(&mut self, actor: ActorId) {
        self.set_alarm(actor, None);
        self.processes[actor.index()] = Process::default();
        self.members.remove(&actor);
        if self.elected == Some(actor) {
            let place = below(self.members.len().max(1), &mut self.random);
            self.elected = self.members.iter().nth(place).copied();
        }
        self.call_rebalance();
    }

    fn leader_rejoins(&mut self) {
        if let Some(leader) = self.elected {
            self.rejoin(leader);
            self.call_rebalance();
        }
    }

    fn rejoin(&mut self, actor: ActorId) {
        self.set_alarm(actor, None);
        let process = &mut self.processes[actor.index()];
        process.status = Status::Joined;
        if process.reading && !keeps_through_join(self.leader.protocol()) {
            process.reading = false;
            self.ledger.revoke(actor, &process.share);
        }
    }

    fn call_rebalance(&mut self) {
        match &mut self.phase {
            Phase::Stable => self.gather(),
            Phase::Round { again, .. } => *again = true,
            Phase::Delayed { .. } | Phase::Gathering => {}
        }
    }

    /// Sets each running member to notice the rebalance at its next heartbeat.
    ///
    /// Clients restart their heartbeat timer after a rebalance, so the members of a round beat
    /// together. Those of a group that has long been quiet have drifted apart: they are spread
    /// evenly over the interval, in a random order.
    fn gather(&mut self) {
        self.phase = Phase::Gathering;
        let interval = millis(self.options.heartbeat);
        let mut drifted = Vec::new();
        for actor in Vec::from_iter(self.members.iter().copied()) {
            let process = &self.processes[actor.index()];
            match (process.status, process.last_synced) {
                (Status::Running, Some(synced)) => {
                    let into_interval = (self.now - synced).checked_rem(interval).unwrap_or(0);
                    self.set_alarm(actor, Some(self.now + interval - into_interval));
                }
                (Status::Running, None) => drifted.push(actor),
                _ => {}
            }
        }
        shuffle(&mut drifted, &mut self.random);
        let count = drifted.len() as u64;
        let phases = count.min(MOST_HEARTBEAT_PHASES);
        for (place, actor) in (0..).zip(drifted) {
            let phase = place * phases / count + 1;
            self.set_alarm(actor, Some(self.now + interval * phase / (phases + 1)));
        }
    }

    fn set_alarm(&mut self, actor: ActorId, alarm: Option<Millis>) {
        if let Some(old) = std::mem::replace(&mut self.processes[actor.index()].alarm, alarm) {
            self.alarms.remove(&(old, actor));
        }
        self.alarms.extend(alarm.map(|at| (at, actor)));
    }

    fn ring_alarms(&mut self) {
        while let Some(&(_, actor)) = self.alarms.first().filter(|(at, _)| *at <= self.now) {
            match self.processes[actor.index()].status {
                Status::Silent => self.remove(actor),
                _ => self.rejoin(actor),
            }
        }
    }

    /// Moves on to the next phase if its time has come, and says whether it did.
    fn advance_phase(&mut self) -> Result<bool, Error> {
        match &mut self.phase {
            Phase::Delayed { until, arrivals } if *until <= self.now => {
                if std::mem::take(arrivals) {
                    *until += millis(self.options.initial_delay);
                } else {
                    self.phase = Phase::Gathering;
                }
            }
            Phase::Gathering if self.alarms.is_empty() => self.begin_round()?,
            Phase::Round {
                until,
                shares,
                again,
            } if *until <= self.now => {
                let (shares, again) = (std::mem::take(shares), *again);
                self.end_round(shares, again);
            }
            _ => return Ok(false),
        }
        Ok(true)
    }

    fn begin_round(&mut self) -> Result<(), Error> {
        // A session does not run while a request waits for its answer, so theirs start only now.
        let is_abandoned =
            |actor: &ActorId| self.processes[actor.index()].status == Status::Abandoned;
        for actor in Vec::from_iter(self.members.iter().copied().filter(is_abandoned)) {
            self.fall_silent(actor);
        }
        let Some(leader) = self.elected else {
            self.leader.disband();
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
                strategy: self.leader.label().to_owned(),
                rounds: self.rounds_in_a_row,
            });
        }
        self.rounds_in_a_row += 1;
        for actor in &self.members {
            let status = &mut self.processes[actor.index()].status;
            if *status == Status::Joined {
                *status = Status::Syncing;
            }
        }
        let claims = self.members.iter().map(|&actor| {
            let process = &self.processes[actor.index()];
            (actor, process.remembers.then_some(&process.share[..]))
        });
        self.phase = Phase::Round {
            until: self.now + millis(self.options.round),
            shares: self.leader.assign(claims.collect())?,
            again: false,
        };
        Ok(())
    }

    fn end_round(&mut self, shares: Shares, mut again: bool) {
        self.ledger.count_rebalance();
        for (actor, share) in shares {
            again |= self.deliver(actor, share);
        }
        self.phase = Phase::Stable;
        if again {
            self.gather();
        }
    }

    /// Hands a member its share, and says whether that calls for another round.
    fn deliver(&mut self, actor: ActorId, share: Vec<Slot>) -> bool {
        let process = &mut self.processes[actor.index()];
        let keeps = keeps_through_join(self.leader.protocol());
        let old = std::mem::replace(&mut process.share, share);
        if process.status != Status::Syncing {
            // It has stopped. What was withheld for its sake still needs an owner.
            return keeps && reconcile(&old, &process.share).rejoin();
        }
        let owned = if process.reading { old } else { Vec::new() };
        let change = reconcile(owned, process.share.iter().copied());
        self.ledger.revoke(actor, &change.revoke);
        self.ledger.resume(actor, &change.add);
        (process.reading, process.remembers) = (true, true);
        process.last_synced = Some(self.now);
        process.status = match change.rejoin() {
            true => Status::Joined,
            false => Status::Running,
        };
        change.rejoin()
    }
}
