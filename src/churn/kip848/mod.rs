//! KIP-848, played by the very state machines that [`reconcile`] offers. Messages between the
//! [`Coordinator`] and its members take no time.

mod process;
mod work;

use std::time::Duration;

use foldhash::{HashMap, HashSet};

use crate::churn::clock::{Millis, millis, staggered};
use crate::churn::engine::{Engine, Protocol};
use crate::churn::scenario::{Action, ConsumerId, shuffle};
use crate::churn::{Error, Shutdown};
use crate::model::difference;
use crate::reconcile::{self, Config, Coordinator, ErrorCode, GroupStatus, TopicId, Topics};
use crate::{Assignment, Assignor, Group, Member, Topic};
use process::Process;
pub(super) use work::estimate_work;

/// A process that the broker refuses is not started again sooner than this.
const SHORTEST_RETRY: Millis = 1000;

/// One run of one assignor. A consumer's timer is its next heartbeat, callback or try to join.
pub(in crate::churn) struct Kip848<'a> {
    config: Config<&'a dyn Assignor>,
    topics: Topics,
    coordinator: Coordinator<&'a dyn Assignor>,
    /// The consumers that are running.
    processes: HashMap<ConsumerId, Process>,
    /// These processes have a callback to finish, or were refused and will try again.
    busy: HashSet<ConsumerId>,
}

impl Protocol for Kip848<'_> {
    /// Sets the group up anew with what its members own, so that their heartbeats are spread evenly.
    fn begin_event(&mut self, engine: &mut Engine) -> Result<(), Error> {
        let shares = engine.ledger.shares();
        let mut consumers = Vec::from_iter(self.processes.keys().copied());
        consumers.sort_unstable();
        let owned = consumers.iter().map(|&consumer| {
            let process = &self.processes[&consumer];
            let share = shares.get(&consumer).map_or(&[][..], Vec::as_slice);
            // In the input a member may own a topic that it no longer takes, and it gives that up.
            let unsubscribed = engine.initial.unsubscribed(&process.member, share);
            engine.ledger.revoke(consumer, &unsubscribed);
            let kept = Vec::from_iter(difference(share, &unsubscribed));
            (process.member.id(), engine.initial.layout.partitions(&kept))
        });
        let (config, owned) = (self.config.clone(), Assignment::new(owned)?);
        let members = consumers
            .iter()
            .map(|consumer| &self.processes[consumer].member);
        self.coordinator =
            Coordinator::adopt_as_is(config, self.topics.clone(), members, &owned, Duration::ZERO)?;

        shuffle(&mut consumers, &mut engine.random);
        let interval = millis(engine.options.kip848.heartbeat);
        for (delay, consumer) in staggered(consumers.len(), interval).zip(consumers) {
            let now = Duration::from_millis(delay);
            if let Some(process) = self.processes.get_mut(&consumer) {
                *process = Process::new(process.member.clone());
                // The ledger knows already that it reads what it is handed.
                while next_action(process, &mut self.coordinator, &self.topics, now).is_some() {}
            }
            engine.clock.set(consumer.index(), delay);
        }
        Ok(())
    }

    fn perform(&mut self, action: Action, engine: &mut Engine) -> Result<(), Error> {
        self.coordinator.handle_timeout(coordinator_time(engine));
        match action {
            Action::Start(consumer) => {
                let process = Process::start(consumer, engine);
                self.processes.insert(consumer, process);
                self.drive(consumer, engine)?;
            }
            Action::Stop(consumer, shutdown) => self.stop(consumer, shutdown, engine),
            Action::Rebalance => self.coordinator.request_rebalance(),
            Action::Grow { .. } => {
                self.topics = with_ids(&engine.topics)?;
                self.coordinator.set_topics(self.topics.clone());
                // The broker would notice at the next heartbeat, which is also when it assigns.
                self.coordinator.request_rebalance();
            }
        }
        Ok(())
    }

    fn run_due(&mut self, engine: &mut Engine) -> Result<Option<Millis>, Error> {
        // An expiry shows only in the answer to a heartbeat, or by leaving the group empty.
        self.coordinator.handle_timeout(coordinator_time(engine));
        while let Some(consumer) = engine.clock.take_due().map(ConsumerId::new) {
            self.drive(consumer, engine)?;
        }
        let expiry = || Some(clock_time(self.coordinator.poll_timeout()?, engine));
        Ok(engine.clock.next().or_else(expiry))
    }

    /// A member that has stopped keeps the group from settling until its session ends.
    fn is_idle(&self) -> bool {
        matches!(
            self.coordinator.status(),
            GroupStatus::Stable | GroupStatus::Empty
        ) && self.coordinator.members().len() == self.processes.len()
            && self.busy.is_empty()
    }

    fn end_event(&mut self, engine: &mut Engine) -> Result<(), Error> {
        let members = self.processes.keys().map(|&it| &engine.roster[it].member);
        let group = Group::new(&engine.topics, members.clone())?;
        let owned = self.processes.values().map(|it| it.membership.owned());
        let assignment = Assignment::new(members.map(Member::id).zip(owned))?;
        engine.result = (!self.processes.is_empty()).then_some((group, assignment));
        Ok(())
    }
}

impl<'a> Kip848<'a> {
    /// Starts with the input's members, which read what they own there.
    pub fn new(engine: &mut Engine<'a>) -> Result<Self, Error> {
        let topics = with_ids(&engine.topics)?;
        let config = config(engine);
        let members = engine.roster.ids().take(engine.initial.members().len());
        Ok(Self {
            coordinator: Coordinator::new(config.clone(), topics.clone()),
            config,
            topics,
            processes: members.map(|it| (it, Process::start(it, engine))).collect(),
            busy: HashSet::default(),
        })
    }

    fn stop(&mut self, consumer: ConsumerId, shutdown: Shutdown, engine: &mut Engine) {
        let now = coordinator_time(engine);
        engine.clock.cancel(consumer.index());
        self.busy.remove(&consumer);
        let Some(mut process) = self.processes.remove(&consumer) else {
            return;
        };
        process.stop_reading(consumer, engine);
        if shutdown == Shutdown::Clean {
            process.membership.abandon();
            while next_action(&mut process, &mut self.coordinator, &self.topics, now).is_some() {}
        }
    }

    /// Does all that a consumer has to do now, and sets its timer.
    fn drive(&mut self, consumer: ConsumerId, engine: &mut Engine) -> Result<(), Error> {
        let (now, target_epoch) = (coordinator_time(engine), self.coordinator.target_epoch());
        let Some(process) = self.processes.get_mut(&consumer) else {
            return Ok(());
        };
        // A static member that is back in time reads on at once, as it does in a classic group.
        let is_back = process.membership.epoch().is_none()
            && self.coordinator.member(process.member.id()).is_some();
        let round = if is_back {
            0
        } else {
            millis(engine.options.round)
        };
        let mut retry = None;
        // The loop ends because each action answers one response, and only news makes for another.
        while retry.is_none() {
            match next_action(process, &mut self.coordinator, &self.topics, now) {
                Some(reconcile::Action::Assign(partitions)) => {
                    engine.has_placed |= !is_back;
                    process.assign(&partitions, round, engine);
                }
                Some(reconcile::Action::Revoke(revocation)) => process.revoke(revocation, engine),
                // The instance id of a member that was killed is not free until its session ends.
                Some(reconcile::Action::Failed(ErrorCode::UNRELEASED_INSTANCE_ID)) => {
                    *process = Process::new(process.member.clone());
                    retry =
                        Some(engine.clock.now + millis(engine.options.restart).max(SHORTEST_RETRY));
                }
                Some(reconcile::Action::Failed(code)) => {
                    let reason = format!(
                        "the coordinator refuses member {:?}: {code}",
                        process.member.id()
                    );
                    return Err(crate::Error::custom(reason).into());
                }
                None if !process.finish_callback(consumer, engine) => break,
                _ => {}
            }
        }
        let unfinished = retry.or(process.next_callback());
        let heartbeat = process
            .membership
            .poll_timeout()
            .filter(|_| retry.is_none());
        let next = unfinished
            .into_iter()
            .chain(heartbeat.map(|at| clock_time(at, engine)));
        if let Some(next) = next.min() {
            engine.clock.set(consumer.index(), next - engine.clock.now);
        }
        match unfinished {
            Some(_) => self.busy.insert(consumer),
            None => self.busy.remove(&consumer),
        };
        if self.coordinator.target_epoch() != target_epoch {
            engine.ledger.count_rebalance();
        }
        match self.coordinator.assignor_error() {
            None => Ok(()),
            Some(cause) => Err(Error::Assignor {
                strategy: engine.row.label().to_owned(),
                cause: crate::Error::custom(cause.to_string()),
            }),
        }
    }
}

/// Sends a member's heartbeats and answers its questions, until it has something for its application.
fn next_action(
    process: &mut Process,
    coordinator: &mut Coordinator<&dyn Assignor>,
    topics: &Topics,
    now: Duration,
) -> Option<reconcile::Action> {
    let membership = &mut process.membership;
    loop {
        match membership.poll(now)? {
            reconcile::Action::Send(request, heartbeat) => {
                let response = coordinator.heartbeat(now, &heartbeat);
                membership.handle_response(now, request, response.map_err(Into::into));
            }
            reconcile::Action::LookUp(id) => membership.name_topic(id, topics.get(id)?.name()),
            action => return Some(action),
        }
    }
}

/// The coordinator's time runs one heartbeat ahead of the clock's, in which the group was set up.
fn coordinator_time(engine: &Engine) -> Duration {
    Duration::from_millis(engine.clock.now + millis(engine.options.kip848.heartbeat))
}

fn clock_time(time: Duration, engine: &Engine) -> Millis {
    millis(time).saturating_sub(millis(engine.options.kip848.heartbeat))
}

fn config<'a>(engine: &Engine<'a>) -> Config<&'a dyn Assignor> {
    let Engine { row, options, .. } = *engine;
    let whole = |time| Duration::from_millis(millis(time));
    Config::new(row.label(), &*row.assignor)
        .with_heartbeat_interval(whole(options.kip848.heartbeat))
        .with_session_timeout(whole(options.kip848.session_timeout))
        .with_assignment_interval(whole(options.kip848.assignment_interval))
}

fn with_ids(topics: &[Topic]) -> Result<Topics, crate::Error> {
    Topics::new((1..).map(TopicId::from_u128).zip(topics.iter().cloned()))
}
