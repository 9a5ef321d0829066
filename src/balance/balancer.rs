//! The state machine that a leader feeds with looks, and runs its rounds with.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use super::BalanceError;
use super::decision::{Decision, Reason};
use super::estimate::Estimate;
use super::evidence::Evidence;
use super::policy::{self, Need, Plan};
use super::shape::Shape;
use super::stretch::Busy;
use super::workload::{Workload, has_given_capacities};
use crate::history::{History, Look};
use crate::model::{Assignment, Group, Holdings, Lists, Member, NONE, RebalanceProtocol, Topic};
use crate::state::GroupState;
use crate::strategy::{Assignor, LastAssignment, Weighted, hand_over, informed};

const LOOKS_IN_A_WINDOW: u32 = 15;

/// What was learned this long ago is dropped if it stands in the way of a move.
const STALE: Duration = Duration::from_secs(3600);

/// Finds a group's costly partitions and slow members, and says when a rebalance would help.
///
/// The leader passes it a [`Look`] [every few seconds](Self::look_every), and rejoins if the
/// [`Decision`] says so. The balancer is also the [`Assignor`] for the leader's rounds, so that they
/// use what it has learned. It takes `&self` throughout: share it in an [`Arc`].
///
/// - A group that keeps up is left alone, unless [evening](Self::with_evening) is on.
/// - It makes at most 8 moves for one spell of lag, and says why if none would help.
/// - A round that it did not ask for moves only what a join or a leave requires. Until it has seen
///   a member at its limit, it takes the present shares as equal work.
/// - Weights and capacities that you give stand. The same looks give the same decisions.
///
/// ```
/// use std::time::Duration;
/// use assignor::balance::Balancer;
/// use assignor::history::{Commit, Look, Offsets};
/// use assignor::{Assignment, Assignor, Group, Member, Topic};
///
/// let members = ["C0", "C1"].map(|id| Member::new(id, ["orders"]));
/// let group = Group::new([Topic::new("orders", 4)], members)?;
/// let balancer = Balancer::new();
/// let first = balancer.assign(&group, &Assignment::default())?;
/// assert_eq!(first.to_string(), "C0: orders[0,2]\nC1: orders[1,3]");
///
/// // C0's partitions get 100 records a second each, of which it handles 70.
/// let look = |second: u64| {
///     let offsets = [(100, 70), (10, 10), (100, 70), (10, 10)].map(|(written, read)| Offsets {
///         end: Some(written * second),
///         commit: Commit::At(read * second),
///         ..Offsets::default()
///     });
///     let look = Look::new(balancer.state().unwrap()).at(Duration::from_secs(second));
///     balancer.observe(look.with_offsets("orders", offsets).unwrap()).unwrap()
/// };
/// let decision = (0..90).step_by(3).map(look).find(|decision| decision.rebalance()).unwrap();
/// assert_eq!(decision.reason().kind(), "falls_behind");
/// let target = decision.assignment().unwrap();
/// assert_ne!(target.owner("orders", 0), target.owner("orders", 2));
/// # Ok::<(), assignor::Error>(())
/// ```
#[derive(Debug)]
pub struct Balancer {
    strategy: Box<dyn Assignor>,
    window: Duration,
    interval: Duration,
    evens_out: bool,
    memory: Mutex<Memory>,
}

#[derive(Debug)]
struct Memory {
    evidence: Evidence,
    /// That of the last decision or round, for as long as no look contradicts it.
    plan: Option<Plan>,
    /// Whether the plan comes from a decision, and no look has shown it in place yet.
    is_asking: bool,
    /// The time of the last look before the last round, or the last call for one.
    last_rebalance: Duration,
    /// An answer that took an estimate, and until when it is repeated.
    standing: Option<(Duration, Decision)>,
    /// What the last round granted if it withheld nothing, and the same as a state.
    granted: Option<(Shape, Option<Arc<GroupState>>)>,
}

impl Default for Balancer {
    fn default() -> Self {
        Self::new()
    }
}

impl Balancer {
    /// The default [window](Self::with_window).
    pub const WINDOW: Duration = Duration::from_secs(45);

    /// The default [interval](Self::with_interval).
    pub const INTERVAL: Duration = Duration::from_secs(30);

    /// A balancer that leads `cooperative-weighted`, and knows nothing yet.
    pub fn new() -> Self {
        Self {
            strategy: Box::new(Weighted::new().cooperative()),
            window: Self::WINDOW,
            interval: Self::INTERVAL,
            evens_out: false,
            memory: Mutex::new(Memory::new(Self::WINDOW)),
        }
    }

    /// Sets the strategy that gets its weights and capacities: [`Weighted`], alone or in a wrapper.
    /// The balancer takes that strategy's name, protocol and user data.
    #[must_use]
    pub fn with_strategy(mut self, strategy: impl Assignor + 'static) -> Self {
        self.strategy = Box::new(strategy);
        self
    }

    /// Sets the time over which it judges, of a second at least. A member must have been busy for
    /// this long before anything moves, so a longer window sits out longer bursts. Members must
    /// commit at least three times in six windows.
    #[must_use]
    pub fn with_window(mut self, window: Duration) -> Self {
        self.window = window.max(Duration::from_secs(1));
        self.memory().evidence.window = self.window;
        self
    }

    /// Sets the least time from any rebalance, or any call for one, until it calls for the next.
    #[must_use]
    pub fn with_interval(mut self, interval: Duration) -> Self {
        self.interval = interval;
        self
    }

    /// Sets whether it also evens out a group that keeps up. It goes by records a second until it
    /// has seen a member at its limit, so this can overload one if records differ in cost.
    #[must_use]
    pub fn with_evening(mut self, evens_out: bool) -> Self {
        self.evens_out = evens_out;
        self
    }

    /// How often to pass it a look. It works with fewer, but takes longer to be sure.
    pub fn look_every(&self) -> Duration {
        self.window / LOOKS_IN_A_WINDOW
    }

    /// Takes in a look, which needs a time, the owners, the end offsets and the commits.
    ///
    /// A call for a rebalance commits to nothing. If none follows, it calls again after the
    /// interval. Only a change of owners that the looks show counts as a move.
    ///
    /// # Errors
    ///
    /// The look has no time, is older than the last, or shows no valid group. It is then ignored.
    pub fn observe(&self, look: Look) -> Result<Decision, BalanceError> {
        look.time().ok_or(crate::history::HistoryError::NoTime)?;
        let mut memory = self.memory();
        memory.take_in(&look)?;
        self.decide(&mut memory)
    }

    /// Takes in a saved series, and gives the decision at its last look.
    ///
    /// # Errors
    ///
    /// A look is older than the last that it took in, or shows no valid group.
    pub fn review(&self, history: &History) -> Result<Decision, BalanceError> {
        let mut memory = self.memory();
        for look in history.looks() {
            memory.take_in(look)?;
        }
        self.decide(&mut memory)
    }

    /// The group as the last round left it, to make looks from. There is none before the first
    /// round, or while a round withholds partitions for the next.
    pub fn state(&self) -> Option<Arc<GroupState>> {
        let mut memory = self.memory();
        let (Shape { group, owners }, state) = memory.granted.as_mut()?;
        if state.is_none() {
            let (topics, members) = (group.topics().map(Topic::from), group.members());
            let mut new = GroupState::new(topics, members.map(Member::from)).ok()?;
            new.adopt(owners);
            *state = Some(Arc::new(new));
        }
        state.clone()
    }

    /// The group with the weights and capacities that a round would use now, for a strategy that
    /// runs elsewhere. After a call for a rebalance, they are those that gave its assignment.
    pub fn weigh(&self, group: &Group, previous: &Assignment) -> Group {
        let (group, memory) = (informed(group), self.memory());
        let start = memory.starting_point(&group, previous);
        self.workload(&memory, &group, &start).0.weigh(&group)
    }

    fn decide(&self, memory: &mut Memory) -> Result<Decision, BalanceError> {
        let (evidence, now) = (&memory.evidence, memory.evidence.now());
        let in_need = match policy::need(evidence)? {
            Need::Relief(members) => members,
            Need::Nothing(Reason::KeepsUp) if self.evens_out => Vec::new(),
            Need::Nothing(reason) => {
                if reason == Reason::KeepsUp {
                    memory.withdraw();
                }
                return Ok(reason.into());
            }
        };
        let began = evidence
            .stretch
            .as_ref()
            .map_or(now, |stretch| stretch.began);
        if now - began.max(memory.last_rebalance) < self.interval {
            let reason = if in_need.is_empty() {
                Reason::KeepsUp
            } else {
                Reason::TooSoon
            };
            return Ok(reason.into());
        }
        if let Some((_, decision)) = memory.standing.as_ref().filter(|(until, _)| now < *until) {
            return Ok(decision.clone());
        }
        let lessons = evidence.lessons();
        // Only the last looks are kept, so a member that was busy in all of them may have been before.
        let kept =
            (evidence.stretch.as_ref()).map_or(Duration::ZERO, |stretch| stretch.history.span());
        let is_unrelieved = in_need
            .iter()
            .any(|busy| busy.since - (now - kept) < self.window);
        let failures = if is_unrelieved { evidence.moves } else { 0 };
        // A member that is behind with a single partition has no suspects left to shed.
        let has_several = |busy: &&Busy| lessons[0].shape.owners.slots[busy.member].len() > 1;
        let hopes = failures > 0 && in_need.iter().all(has_several);
        let Some(estimate) = Estimate::from_lessons(&lessons, hopes) else {
            return Ok(Reason::Watching.into());
        };
        let (decision, plan) = match in_need.is_empty() {
            true => policy::even_out(&self.strategy, &estimate, lessons[0], self.window)?,
            false => policy::relieve(&self.strategy, &estimate, lessons[0], &in_need, failures)?,
        };
        if plan.is_some() {
            (memory.plan, memory.is_asking, memory.last_rebalance) = (plan, true, now);
            let until = now.saturating_add(self.window / 2);
            memory.standing = Some((until, Reason::TooSoon.into()));
        } else {
            let waited = if in_need.is_empty() {
                Duration::ZERO
            } else {
                now - began
            };
            if !in_need.is_empty() {
                memory.evidence.forget_before(now.saturating_sub(STALE));
            }
            memory.withdraw();
            // The longer that nothing has helped, the less likely it is that something will.
            let rest = (waited / 4).clamp(self.window / 2, self.window.saturating_mul(2));
            memory.standing = Some((now.saturating_add(rest), decision.clone()));
        }
        Ok(decision)
    }

    /// The target of a round. What is only a guess is no reason to disturb members that keep up.
    fn round(
        &self,
        memory: &Memory,
        group: &Group,
        start: &Assignment,
    ) -> Result<Plan, crate::Error> {
        let (workload, is_measured) = self.workload(memory, group, start);
        let plan = Plan::new(&self.strategy, workload, group, start)?;
        // These need moves between old members, whatever the work is.
        let subscriptions = group.subscriptions.topics.iter();
        let must_move = subscriptions.filter(|topics| !topics.is_empty()).count() > 1
            || has_given_capacities(group);
        if must_move || self.evens_out {
            return Ok(plan);
        }
        let peak = |other: &Plan| {
            let shares = plan.workload.shares(group, &other.target.owners);
            shares.into_iter().fold(policy::COMFORTABLE, f64::max)
        };
        let holdings = Holdings::new(group, start);
        let is_newcomer = |_, taker| holdings.owned(taker).is_empty();
        let Some((workload, kept)) = plan.confined(start, is_newcomer) else {
            return Ok(plan);
        };
        let milder = Plan::new(&self.strategy, workload, group, &kept)?;
        let is_enough = !is_measured || peak(&milder) <= peak(&plan);
        Ok(if is_enough { milder } else { plan })
    }

    /// What a round goes by from this starting point, and whether that is in shares of time.
    fn workload(&self, memory: &Memory, group: &Group, start: &Assignment) -> (Workload, bool) {
        let is_unchanged = |shape: &Shape| shape.has_readers_of(group);
        let plan = memory.plan.as_ref();
        if let Some(plan) = plan.filter(|plan| is_unchanged(&plan.target)) {
            return (plan.workload.clone(), false);
        }
        let estimate = Estimate::from_lessons(&memory.evidence.lessons(), false);
        let is_measured = estimate.as_ref().is_some_and(|known| known.is_measured);
        let known = estimate.as_ref().map(|estimate| &estimate.workload);
        let mut workload = match known.or(plan.map(|plan| &plan.workload)) {
            Some(known) => known.fitted_to(group),
            None => Workload::even(group),
        };
        let is_trusted = is_measured || self.evens_out && known.is_some();
        if !is_trusted && known.is_some() {
            workload.level_topics();
        }
        let seen = memory.evidence.shape.as_deref();
        if !is_trusted || plan.is_none() && seen.is_some_and(is_unchanged) {
            workload.level_members(group, start);
        }
        (workload, is_measured)
    }

    fn memory(&self) -> MutexGuard<'_, Memory> {
        // Only a strategy can panic here, and the memory is whole whenever one runs.
        self.memory.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Memory {
    fn new(window: Duration) -> Self {
        Self {
            evidence: Evidence::new(window),
            plan: None,
            is_asking: false,
            last_rebalance: Duration::ZERO,
            standing: None,
            granted: None,
        }
    }

    fn take_in(&mut self, look: &Look) -> Result<(), BalanceError> {
        let before = self.evidence.shape.clone();
        self.evidence.push(look)?;
        let Some(after) = self.evidence.shape.as_ref() else {
            return Ok(());
        };
        let is_same =
            |before: Arc<Shape>| Arc::ptr_eq(&before, after) || before.has_owners_of(after);
        if !before.is_some_and(is_same) {
            self.plan.take_if(|plan| !plan.target.has_owners_of(after));
            (self.is_asking, self.standing) = (false, None);
        }
        Ok(())
    }

    /// Drops a call for a rebalance that nobody has followed.
    fn withdraw(&mut self) {
        if std::mem::take(&mut self.is_asking) {
            self.plan = None;
        }
    }

    /// Where a round starts: at the target that was called for, or else at what the members own.
    /// A partition that nobody owns counts as its last known owner's. That carries a target into
    /// the second cooperative round, and the owners through an eager one, without user data.
    fn starting_point(&self, group: &Group, previous: &Assignment) -> Assignment {
        let known = self.plan.as_ref().map(|plan| &plan.target);
        let Some(known) = known.or(self.evidence.shape.as_deref()) else {
            return previous.clone();
        };
        let known = known.owners.follow_static_members(&known.group, group);
        let mut owners = vec![NONE; group.layout.slot_count() as usize];
        let weakest_first = if self.is_asking {
            [previous, &known]
        } else {
            [&known, previous]
        };
        for assignment in weakest_first {
            for (slots, member) in Holdings::new(group, assignment).iter().zip(0..) {
                slots
                    .iter()
                    .for_each(|&slot| owners[slot as usize] = member);
            }
        }
        Assignment::from_slots(group, Lists::positions(&owners, group.member_count()))
    }
}

impl Assignor for Balancer {
    fn name(&self) -> &str {
        self.strategy.name()
    }

    fn protocol(&self) -> RebalanceProtocol {
        self.strategy.protocol()
    }

    fn wants_history(&self) -> bool {
        self.strategy.wants_history()
    }

    fn user_data(&self, last: Option<&LastAssignment>) -> Option<Vec<u8>> {
        self.strategy.user_data(last)
    }

    fn assign(&self, group: &Group, previous: &Assignment) -> Result<Assignment, crate::Error> {
        let (informed, mut memory) = (informed(group), self.memory());
        let mut target = |previous: &Assignment| {
            let start = memory.starting_point(&informed, previous);
            let plan = self.round(&memory, &informed, &start)?;
            Ok(memory.plan.insert(plan).target.owners.clone())
        };
        let owners = match self.protocol() {
            RebalanceProtocol::Cooperative => hand_over(self, group, previous, target)?,
            _ => target(previous)?,
        };
        memory.last_rebalance = memory.evidence.now();
        memory.evidence.note_capacities(&informed);
        let granted = Shape {
            group: informed.into_owned(),
            owners: owners.clone(),
        };
        memory.granted = granted.is_complete().then_some((granted, None));
        Ok(owners)
    }
}
