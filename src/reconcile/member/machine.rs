//! A member's heartbeats: what to send, when, and what to make of the answer.
//!
//! A heartbeat is *bare*, with only the ids and the epoch, or *full*, with everything. The answer
//! to a full one always has the assignment, so it makes up for any lost message. Unlike Java's
//! member, this one sends a full heartbeat with each acknowledgement and once in a session timeout.
//!
//! The member holds its partitions on a *lease*, which ends at the earliest time that the
//! coordinator could have removed it. Both of the coordinator's timers start when a heartbeat
//! arrives, so the lease counts from when heartbeats were sent.

use std::sync::Arc;
use std::time::Duration;

use super::ownership::Ownership;
use super::{Action, RequestId, Revocation};
use crate::model::{Member, Partitions, sorted_set};
use crate::reconcile::ids::{PartitionIds, TopicId};
use crate::reconcile::messages::{ErrorCode, Heartbeat, Response};

/// No timeout or interval is shorter, since at zero `poll` would never run out of actions.
const SHORTEST: Duration = Duration::from_millis(1);
const FIRST_BACKOFF: Duration = Duration::from_millis(100);
const LAST_BACKOFF: Duration = Duration::from_secs(1);

/// One member of a KIP-848 group.
///
/// After every call that changes it, and at the time that [`poll_timeout`](Self::poll_timeout)
/// gives, call [`poll`](Self::poll) until it returns `None`, and carry out each [`Action`].
#[derive(Debug)]
pub struct Membership {
    /// A full heartbeat, but for its epoch, timeout and owned partitions.
    profile: Heartbeat,
    rebalance_timeout: Duration,
    session_timeout: Duration,
    request_timeout: Duration,
    phase: Phase,
    /// The epoch to leave with, once the partitions are given up.
    leaving: Option<i32>,
    ownership: Ownership,
    requests: u64,
    in_flight: Option<InFlight>,
    /// When the next heartbeat is due, if nothing brings it forward.
    due: Duration,
    /// The wait after the last failure, or zero after a success.
    backoff: Duration,
    /// Whether the coordinator may not know the profile, or the member its assignment.
    out_of_step: bool,
    /// Whether a new assignment has yet to be acknowledged.
    owes_acknowledgement: bool,
    /// The coordinator's session timer started no earlier than this.
    session_from: Duration,
    /// If the coordinator's rebalance timer is running, it started no earlier than this.
    rebalance_from: Duration,
    /// The time between heartbeats.
    interval: Duration,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Phase {
    Joining,
    /// A static member was refused its instance id, and stops the holder if that is itself.
    Reclaiming,
    Joined {
        epoch: i32,
    },
    /// The heartbeat that leaves has been sent.
    Departing,
    /// The client has yet to be told that the member is out, and of any error.
    Stopping(Option<ErrorCode>),
    Stopped,
}

#[derive(Debug)]
struct InFlight {
    sent: Duration,
    owned: Option<PartitionIds>,
}

impl Membership {
    /// A member that is about to join, with the id, topics, instance id, rack and capacity of
    /// `member`. Make the id from a random UUID, anew for each run of the program.
    pub fn new(member: &Member) -> Self {
        let mut profile = Heartbeat::new(member.id(), Heartbeat::JOIN);
        profile.instance_id = member.instance_id().map(String::from);
        profile.rack = member.rack().map(String::from);
        profile.topics = Some(member.topics.clone());
        profile.capacity = Some(member.capacity());
        Self {
            profile,
            rebalance_timeout: Duration::from_secs(300),
            session_timeout: Duration::from_secs(45),
            request_timeout: Duration::from_secs(30),
            phase: Phase::Joining,
            leaving: None,
            ownership: Ownership::default(),
            requests: 0,
            in_flight: None,
            due: Duration::ZERO,
            backoff: Duration::ZERO,
            out_of_step: true,
            owes_acknowledgement: false,
            session_from: Duration::ZERO,
            rebalance_from: Duration::ZERO,
            interval: Duration::ZERO,
        }
    }

    /// Sets how long a revocation may take: `max.poll.interval.ms`, which is 5 minutes by default.
    #[must_use]
    pub fn with_rebalance_timeout(mut self, timeout: Duration) -> Self {
        self.rebalance_timeout = timeout.max(SHORTEST);
        self
    }

    /// Sets how long the member reads on with no answer from its coordinator. For no partition ever
    /// to have two readers, this must not exceed the broker's session timeout, which the protocol
    /// does not tell. Both are 45 s by default.
    #[must_use]
    pub fn with_session_timeout(mut self, timeout: Duration) -> Self {
        self.session_timeout = timeout.max(SHORTEST);
        self
    }

    /// Sets how long to wait for a response: `request.timeout.ms`, which is 30 s by default.
    #[must_use]
    pub fn with_request_timeout(mut self, timeout: Duration) -> Self {
        self.request_timeout = timeout;
        self
    }

    /// Asks for one of the broker's assignors: `group.remote.assignor`.
    #[must_use]
    pub fn with_assignor(mut self, name: impl Into<String>) -> Self {
        self.profile.assignor = Some(name.into());
        self
    }

    /// The member id, for commits.
    pub fn id(&self) -> &str {
        &self.profile.member_id
    }

    /// The member epoch, for commits and offset fetches. `None` while it is not in the group.
    pub fn epoch(&self) -> Option<i32> {
        match self.phase {
            Phase::Joined { epoch } => Some(epoch),
            _ => None,
        }
    }

    /// The partitions that the client was told to read, and has not yet given up or lost.
    pub fn owned(&self) -> Partitions {
        self.ownership.held()
    }

    /// Replaces the topics that the member subscribes to by name. The next heartbeat says so.
    pub fn subscribe(&mut self, topics: impl IntoIterator<Item: AsRef<str>>) {
        self.profile.topics = Some(Arc::from(sorted_set(topics)));
        self.out_of_step = true;
    }

    /// Replaces the RE2 regex that the member subscribes to as well. An empty one withdraws it.
    pub fn subscribe_regex(&mut self, regex: impl Into<String>) {
        self.profile.regex = Some(regex.into());
        self.out_of_step = true;
    }

    /// Answers an [`Action::LookUp`].
    pub fn name_topic(&mut self, id: TopicId, name: &str) {
        self.ownership.name_topic(id, name);
    }

    /// Confirms an [`Action::Revoke`]. If the partitions were lost meanwhile, this does nothing.
    pub fn revoked(&mut self, revocation: Revocation) {
        self.ownership.revoked(&revocation);
    }

    /// Revokes everything and leaves. The coordinator keeps a static member's partitions for it
    /// until its session ends.
    pub fn leave(&mut self) {
        let is_static = self.profile.instance_id.is_some();
        let epoch = if is_static {
            Heartbeat::PARK
        } else {
            Heartbeat::LEAVE
        };
        self.leaving.get_or_insert(epoch);
    }

    /// Like [`leave`](Self::leave), but even a static member's partitions go to others at once.
    pub fn leave_for_good(&mut self) {
        self.leaving = Some(Heartbeat::LEAVE);
    }

    /// Like [`leave`](Self::leave), but the partitions are lost, with no wait for a revocation. It
    /// is for an application that has not polled for `max.poll.interval.ms`.
    pub fn abandon(&mut self) {
        self.ownership.lose();
        self.leave();
    }

    /// Joins again after [`Action::Left`] or [`Action::Failed`]. At other times it does nothing.
    pub fn rejoin(&mut self) {
        if self.phase == Phase::Stopped {
            self.leaving = None;
            self.start_over(Phase::Joining);
        }
    }

    /// The next thing for the client to do now, if there is one.
    pub fn poll(&mut self, now: Duration) -> Option<Action> {
        if self.lease_ends().is_some_and(|ends| ends <= now) {
            self.start_over(Phase::Joining);
        }
        if self.request_ends().is_some_and(|ends| ends <= now) {
            let timed_out = Err(ErrorCode::REQUEST_TIMED_OUT);
            self.handle_response(now, RequestId(self.requests), timed_out);
        }
        if let Some(action) = self.ownership.poll(self.leaving.is_some()) {
            return Some(action);
        }
        let epoch = match (self.phase, self.leaving) {
            (Phase::Departing | Phase::Stopped, _) => return None,
            (Phase::Stopping(error), _) => {
                self.phase = Phase::Stopped;
                return Some(error.map_or(Action::Left, Action::Failed));
            }
            (_, Some(epoch)) if self.ownership.holds_nothing() => {
                self.start_over(Phase::Departing);
                return Some(self.send(now, epoch));
            }
            (Phase::Joining, _) => Heartbeat::JOIN,
            (Phase::Reclaiming, _) => Heartbeat::PARK,
            (Phase::Joined { epoch }, _) => epoch,
        };
        let is_due = self.due <= now || self.backoff.is_zero() && self.can_acknowledge();
        (self.in_flight.is_none() && is_due).then(|| self.send(now, epoch))
    }

    /// When [`poll`](Self::poll) is next needed if nothing else happens, once it has returned
    /// `None`. There is no such time for a member that is out of the group.
    pub fn poll_timeout(&self) -> Option<Duration> {
        let next = self.request_ends().unwrap_or(self.due);
        (self.phase != Phase::Stopped).then(|| next.min(self.lease_ends().unwrap_or(next)))
    }

    /// Takes what came of an [`Action::Send`]. Report a broken connection as
    /// [`ErrorCode::NETWORK_EXCEPTION`]. The answer to any but the latest heartbeat is ignored.
    pub fn handle_response(
        &mut self,
        now: Duration,
        request: RequestId,
        response: Result<Response, ErrorCode>,
    ) {
        let Some(in_flight) = self.in_flight.take_if(|_| request.0 == self.requests) else {
            return;
        };
        match (self.phase, response) {
            // If the coordinator did not hear, the session ends by itself.
            (Phase::Departing, _) => self.phase = Phase::Stopping(None),
            (Phase::Reclaiming, Ok(_) | Err(ErrorCode::UNKNOWN_MEMBER_ID)) => {
                self.start_over(Phase::Joining);
            }
            (Phase::Reclaiming, Err(ErrorCode::FENCED_INSTANCE_ID)) => {
                self.start_over(Phase::Stopping(Some(ErrorCode::UNRELEASED_INSTANCE_ID)));
            }
            (Phase::Joining, Err(ErrorCode::UNRELEASED_INSTANCE_ID)) if self.requests > 1 => {
                self.start_over(Phase::Reclaiming);
                self.back_off(now);
            }
            (_, Ok(response)) if response.member_epoch > 0 => self.accept(in_flight, response),
            (_, Err(ErrorCode::FENCED_MEMBER_EPOCH | ErrorCode::UNKNOWN_MEMBER_ID)) => {
                if self.phase == Phase::Joining {
                    self.back_off(now);
                } else {
                    self.start_over(Phase::Joining);
                }
            }
            (
                _,
                Ok(_)
                | Err(
                    ErrorCode::REQUEST_TIMED_OUT
                    | ErrorCode::NETWORK_EXCEPTION
                    | ErrorCode::COORDINATOR_LOAD_IN_PROGRESS
                    | ErrorCode::COORDINATOR_NOT_AVAILABLE
                    | ErrorCode::NOT_COORDINATOR
                    | ErrorCode::TOPIC_AUTHORIZATION_FAILED,
                ),
            ) => self.back_off(now),
            (_, Err(error)) => self.start_over(Phase::Stopping(Some(error))),
        }
    }

    fn accept(&mut self, request: InFlight, response: Response) {
        let answer = request.owned.as_ref().zip(response.assignment.as_ref());
        let nothing_awaited = answer.is_some_and(|(owned, assigned)| owned.is_subset(assigned));
        let is_news = self.ownership.grant(response.assignment);
        // News in the answer to a bare heartbeat is a change that this very heartbeat made.
        if nothing_awaited || is_news && request.owned.is_none() {
            self.rebalance_from = request.sent;
        }
        self.session_from = request.sent;
        self.owes_acknowledgement |= is_news || self.phase == Phase::Joining;
        let epoch = response.member_epoch;
        (self.phase, self.backoff) = (Phase::Joined { epoch }, Duration::ZERO);
        // Heartbeats must be frequent enough to renew the lease, whatever the broker asks for.
        let longest = (self.session_timeout / 2).min(self.rebalance_timeout / 3);
        let interval = response.heartbeat_interval.min(longest);
        self.interval = interval.max(SHORTEST);
        self.due = request.sent.saturating_add(self.interval);
    }

    fn send(&mut self, now: Duration, epoch: i32) -> Action {
        let acknowledges = self.can_acknowledge();
        let longest_unchecked = self.session_timeout.min(self.rebalance_timeout / 2);
        let check_by = self.rebalance_from.saturating_add(longest_unchecked);
        let needs_check = check_by < now.saturating_add(self.interval);
        let heartbeat = if epoch >= 0 && (self.out_of_step || acknowledges || needs_check) {
            self.out_of_step = false;
            self.owes_acknowledgement &= !acknowledges;
            Heartbeat {
                member_epoch: epoch,
                rebalance_timeout: Some(self.rebalance_timeout),
                owned: Some(self.ownership.report()),
                ..self.profile.clone()
            }
        } else {
            Heartbeat {
                instance_id: self.profile.instance_id.clone(),
                ..Heartbeat::new(self.id(), epoch)
            }
        };
        let owned = heartbeat.owned.clone();
        self.in_flight = Some(InFlight { sent: now, owned });
        self.requests += 1;
        Action::Send(RequestId(self.requests), heartbeat)
    }

    fn can_acknowledge(&self) -> bool {
        self.owes_acknowledgement && self.ownership.is_within_grant()
    }

    fn back_off(&mut self, now: Duration) {
        self.backoff = (self.backoff * 2).clamp(FIRST_BACKOFF, LAST_BACKOFF);
        (self.due, self.out_of_step) = (now.saturating_add(self.backoff), true);
    }

    /// Loses any partitions, forgets the heartbeat in flight, and makes the next one due at once.
    fn start_over(&mut self, phase: Phase) {
        self.ownership.lose();
        (self.phase, self.in_flight, self.due) = (phase, None, Duration::ZERO);
        (self.out_of_step, self.owes_acknowledgement) = (true, false);
    }

    fn request_ends(&self) -> Option<Duration> {
        let request = self.in_flight.as_ref()?;
        Some(request.sent.saturating_add(self.request_timeout))
    }

    fn lease_ends(&self) -> Option<Duration> {
        let session = self.session_from.saturating_add(self.session_timeout);
        let rebalance = self.rebalance_from.saturating_add(self.rebalance_timeout);
        (!self.ownership.is_idle()).then_some(session.min(rebalance))
    }
}
