//! The coordinator's state, and everything that changes it.

use std::cmp::Reverse;
use std::sync::Arc;
use std::time::Duration;

use super::config::Config;
use super::record::{Interest, Progress, Record, Step, partitions_of};
use super::roster::{Expired, MemberIndex, Roster};
use super::{admission, target};
use crate::model::{Error, sorted_set};
use crate::reconcile::messages::{ErrorCode, Heartbeat, Refusal, Response};
use crate::reconcile::topics::Topics;
use crate::strategy::Assignor;

/// The coordinator of one KIP-848 group. It answers as Apache Kafka 4.4.0's does.
///
/// A broker passes it each [`heartbeat`](Self::heartbeat), calls
/// [`handle_timeout`](Self::handle_timeout) when [`poll_timeout`](Self::poll_timeout) says, and
/// calls [`set_topics`](Self::set_topics) when the cluster's topics change. To survive a failover,
/// it stores the [`state`](Self::state) before it answers, whenever the
/// [`revision`](Self::revision) has risen.
#[derive(Debug)]
pub struct Coordinator<A = Arc<dyn Assignor>> {
    pub(super) config: Config<A>,
    pub(super) roster: Roster,
    /// Whether any member has ever joined.
    pub(super) exists: bool,
    pub(super) group_epoch: i32,
    pub(super) target_epoch: i32,
    /// When the target was computed.
    pub(super) assigned_at: Option<Duration>,
    /// The subscribed topics' fingerprint when the group epoch last rose.
    pub(super) fingerprint: u64,
    /// Whether the next heartbeat must compare the fingerprint.
    topics_may_differ: bool,
    /// Whether no subscription or topic has changed since the target was computed.
    target_is_current: bool,
    /// Why the assignor's last run failed, and when it may run again.
    pub(super) failure: Option<(Error, Duration)>,
    /// How many members are stable at the target epoch.
    pub(super) reconciled: usize,
    pub(super) revision: u64,
}

impl<A: Assignor> Coordinator<A> {
    /// The coordinator of a group that nobody has joined yet.
    pub fn new(config: Config<A>, topics: Topics) -> Self {
        let mut roster = Roster::default();
        roster.subscriptions.set_existing(topics);
        Self {
            config,
            roster,
            exists: false,
            group_epoch: 1,
            target_epoch: 1,
            assigned_at: None,
            fingerprint: 0,
            topics_may_differ: true,
            target_is_current: false,
            failure: None,
            reconciled: 0,
            revision: 0,
        }
    }

    /// Handles a heartbeat, and runs the assignor if a new target is due.
    ///
    /// A heartbeat that changes nothing takes the same time in a group of any size.
    ///
    /// # Errors
    ///
    /// The error code that Kafka gives the request, or `INVALID_REQUEST` if it is past one of the
    /// [`limits`](crate::limits). The group is then unchanged.
    pub fn heartbeat(&mut self, now: Duration, request: &Heartbeat) -> Result<Response, Refusal> {
        let session_ends = now.saturating_add(self.config.session_timeout);
        let interval = self.config.heartbeat_interval;
        if let Some(index) = self.steady_sender(request) {
            self.roster[index].session_ends = session_ends;
            return Ok(Response::new(request.member_epoch, interval, None));
        }
        admission::check_form(request, &self.config)?;
        let joins = request.member_epoch == Heartbeat::JOIN;
        if !joins {
            self.check_exists()?;
        }
        if request.member_epoch < Heartbeat::JOIN {
            return self.leave(request);
        }
        let known = admission::admit(&self.roster, request, self.config.max_members)?;
        let current = known.map_or(&[][..], |index| &self.roster[index].interest.topics);
        let topics = admission::new_topics(&self.roster, request, current)?;

        // Nothing is refused from here on.
        let index = known.unwrap_or_else(|| {
            (self.exists, self.revision) = (true, self.revision + 1);
            let record = Record::new(&request.member_id);
            self.roster.insert(Record {
                session_ends,
                ..record
            })
        });
        self.roster[index].session_ends = session_ends;
        if joins && let Some(instance_id) = &request.instance_id {
            self.take_instance_id(index, &request.member_id, instance_id);
        }
        let resubscribed = self.merge(index, request, topics);
        self.update_target(now);
        let changed = self.reconcile(now, index, request, resubscribed);
        let record = &self.roster[index];
        let assignment = (changed || request.is_full()).then(|| partitions_of(&record.assigned));
        Ok(Response::new(record.epoch, interval, assignment))
    }

    /// The sender of a heartbeat that can only renew its session, as nearly all heartbeats do: it
    /// is bare, and its member already has the latest target.
    fn steady_sender(&self, request: &Heartbeat) -> Option<MemberIndex> {
        let epoch = request.member_epoch;
        if epoch != self.group_epoch || self.topics_may_differ || !request.is_bare() {
            return None;
        }
        let index = self.roster.find(&request.member_id)?;
        let record = &self.roster[index];
        (record.is_reconciled(epoch) && record.instance_id == request.instance_id).then_some(index)
    }

    /// When [`handle_timeout`](Self::handle_timeout) is next needed. It may then find nothing to
    /// do. Ask again after every call that takes the time.
    pub fn poll_timeout(&self) -> Option<Duration> {
        self.roster.next_wake()
    }

    /// Removes the members whose time has run out, and returns them, earliest first.
    pub fn handle_timeout(&mut self, now: Duration) -> Vec<Expired> {
        let mut expired = Vec::new();
        while let Some((index, timeout)) = self.roster.next_expired(now) {
            let member_id = self.remove(index).id;
            expired.push(Expired { member_id, timeout });
        }
        expired
    }

    /// Replaces the cluster's topics. If a subscribed one was created, deleted, grown or moved to
    /// other racks, the next heartbeat starts a rebalance. New weights alone do not.
    pub fn set_topics(&mut self, topics: Topics) {
        let before = self.roster.subscriptions.fingerprint();
        self.roster.subscriptions.set_existing(topics);
        if self.roster.subscriptions.fingerprint() != before {
            (self.topics_may_differ, self.target_is_current) = (true, false);
        }
    }

    /// Says which topics match one of the [`regexes`](Self::regexes). Call it for each new regex,
    /// and for all of them when topics are created or deleted. Any other regex is ignored.
    pub fn resolve_regex(&mut self, regex: &str, topics: impl IntoIterator<Item: AsRef<str>>) {
        let matches = sorted_set(topics);
        let is_known = self
            .regexes()
            .any(|known| known == (regex, Some(&*matches)));
        if let Some(before) = self.roster.subscriptions.resolve(regex, matches.clone()) {
            self.target_is_current &= is_known;
            self.revision += u64::from(!is_known);
            self.review_inputs(before != matches);
        }
    }

    /// Every regex that a member subscribes to, with the topics that match it. Those are `None`
    /// until [`resolve_regex`](Self::resolve_regex) has been called for it.
    pub fn regexes(&self) -> impl Iterator<Item = (&str, Option<&[String]>)> {
        self.roster.subscriptions.regexes()
    }

    /// Has the assignor run again at a coming heartbeat, as is needed after weights change.
    pub fn request_rebalance(&mut self) {
        if !self.roster.records().is_empty() {
            self.review_inputs(true);
        }
    }

    pub(super) fn check_exists(&self) -> Result<(), Refusal> {
        let refusal = || Refusal::new(ErrorCode::GROUP_ID_NOT_FOUND, "nobody has joined the group");
        self.exists.then_some(()).ok_or_else(refusal)
    }

    fn leave(&mut self, request: &Heartbeat) -> Result<Response, Refusal> {
        let index = admission::find_sender(&self.roster, request)?;
        if request.member_epoch == Heartbeat::LEAVE {
            self.remove(index);
        } else {
            let (record, taken, _) = self.roster.split(index);
            self.reconciled -= usize::from(record.is_reconciled(self.target_epoch));
            record.release_revoking(taken);
            record.assigned.iter_mut().for_each(|grant| grant.1 = 0);
            (record.epoch, record.revocation_ends) = (Heartbeat::PARK, None);
            self.revision += 1;
        }
        Ok(Response::new(request.member_epoch, Duration::ZERO, None))
    }

    fn remove(&mut self, index: MemberIndex) -> Record {
        let record = self.roster.remove(index);
        self.reconciled -= usize::from(record.is_reconciled(self.target_epoch));
        self.review_inputs(true);
        if self.roster.records().is_empty() {
            (self.target_epoch, self.assigned_at, self.failure) = (self.group_epoch, None, None);
        }
        record
    }

    /// Makes a joining member static. If it is back from a stop, it inherits what it had.
    fn take_instance_id(&mut self, index: MemberIndex, member_id: &str, instance_id: &str) {
        if self.roster.find_instance(instance_id).is_some() {
            let record = &mut self.roster[index];
            (record.epoch, record.previous_epoch) = (0, 0);
        }
        self.roster.rename(index, member_id, instance_id);
        self.revision += 1;
    }

    /// Takes in the fields that a request carries, and says whether the subscription changed.
    fn merge(
        &mut self,
        index: MemberIndex,
        request: &Heartbeat,
        topics: Option<Arc<[String]>>,
    ) -> bool {
        let record = &mut self.roster[index];
        let capacity = request.capacity.unwrap_or(record.capacity);
        let timeout = request.rebalance_timeout;
        let timeout = timeout.unwrap_or(record.rebalance_timeout);
        let moved = request.rack.is_some() && request.rack != record.rack;
        let mut inputs_changed = capacity != record.capacity;
        if moved || (capacity, timeout) != (record.capacity, record.rebalance_timeout) {
            (record.capacity, record.rebalance_timeout) = (capacity, timeout);
            record.rack = request.rack.clone().or(record.rack.take());
            self.revision += 1;
        }

        let old = &record.interest;
        let regex = request.regex.as_ref().or(old.regex.as_ref());
        let regex = regex.filter(|regex| !regex.is_empty());
        let assignor = request.assignor.as_ref().or(old.assignor.as_ref());
        let (new_topics, new_regex) = (topics.is_some(), regex != old.regex.as_ref());
        if new_topics || new_regex || assignor != old.assignor.as_ref() {
            let interest = Interest {
                topics: topics.unwrap_or_else(|| old.topics.clone()),
                regex: regex.cloned(),
                assignor: assignor.cloned(),
            };
            // A regex that is new to the group counts only when it has been resolved.
            let regex_counts =
                interest.regex.is_none() || self.roster.subscriptions.matches(&interest).is_some();
            let elected = self.elect();
            self.roster.set_interest(index, interest);
            inputs_changed |= new_topics || new_regex && regex_counts || self.elect() != elected;
            (self.target_is_current, self.revision) = (false, self.revision + 1);
        }
        if inputs_changed || self.topics_may_differ {
            self.review_inputs(inputs_changed);
            self.topics_may_differ = false;
        }
        new_topics || new_regex
    }

    /// Raises the group epoch if the subscribed topics, or something else, have changed.
    fn review_inputs(&mut self, something_else_changed: bool) {
        let fingerprint = self.roster.subscriptions.fingerprint();
        if something_else_changed || fingerprint != self.fingerprint {
            self.fingerprint = fingerprint;
            self.group_epoch = self.group_epoch.saturating_add(1);
            self.revision += 1;
        }
    }

    /// The index of the assignor that most members ask for.
    pub(super) fn elect(&self) -> usize {
        let votes = |at: usize| {
            self.roster
                .subscriptions
                .votes(&self.config.assignors[at].0)
        };
        let candidates = 0..self.config.assignors.len();
        let elected = candidates.min_by_key(|&at| Reverse(votes(at)));
        elected.expect("there is a default assignor")
    }

    fn update_target(&mut self, now: Duration) {
        if self.target_epoch == self.group_epoch {
            return;
        }
        let interval = self.config.assignment_interval;
        let too_soon = (self.assigned_at).is_some_and(|at| now < at.saturating_add(interval));
        if too_soon || self.failure.as_ref().is_some_and(|&(_, retry)| now < retry) {
            return;
        }
        let (_, assignor) = &self.config.assignors[self.elect()];
        if let Err(error) = target::recompute(assignor, &mut self.roster) {
            // Without a wait, every member's heartbeat would run a failing assignor.
            let wait = interval.max(self.config.heartbeat_interval);
            self.failure = Some((error, now.saturating_add(wait)));
            return;
        }
        (self.target_epoch, self.assigned_at) = (self.group_epoch, Some(now));
        (self.target_is_current, self.failure) = (true, None);
        (self.reconciled, self.revision) = (0, self.revision + 1);
    }

    /// Takes a member one step towards its target, and says whether what it may read changed.
    fn reconcile(
        &mut self,
        now: Duration,
        index: MemberIndex,
        request: &Heartbeat,
        resubscribed: bool,
    ) -> bool {
        let (record, taken, subscriptions) = self.roster.split(index);
        let was_reconciled = record.is_reconciled(self.target_epoch);
        if was_reconciled && !resubscribed {
            return false;
        }
        let subscribes = |interest: &Interest, id| subscriptions.includes(interest, id);
        let matches = subscriptions.matches(&record.interest).unwrap_or_default();
        let step = Step {
            target_epoch: self.target_epoch,
            owned: request.owned.as_ref(),
            resubscribed,
            subscribes_to_nothing: record.interest.topics.is_empty() && matches.is_empty(),
            subscribes: &subscribes,
            target_is_current: self.target_is_current,
        };
        let change = record.reconcile(&step, taken);
        if change.anything {
            self.revision += 1;
            self.reconciled += usize::from(record.is_reconciled(self.target_epoch));
            self.reconciled -= usize::from(was_reconciled);
            let revokes = record.progress == Progress::Unrevoked;
            record.revocation_ends = revokes.then(|| now.saturating_add(record.rebalance_timeout));
            if record.deadline() < record.wake {
                self.roster.reset_timer(index);
            }
        }
        change.assigned
    }
}
