//! The member of a classic group. It waits in line or takes over, and then leads.
//!
//! A coordinator keeps a leader until it leaves, and then takes the first member of its list.

use std::time::Duration;

use assignor::protocol::{BALANCER_ID, MemberAssignment, is_balancer};
use assignor::{GroupProtocol, RebalanceProtocol};

use super::advisor::Advisor;
use super::event::{Event, Refusal};
use super::leader::{Owners, offers, steerable};
use super::link::{Answer, Described, Fault, Joined, Link, Roster, SESSION_TIMEOUT};

const HEARTBEAT: Duration = Duration::from_secs(1);
const REVIEW: Duration = Duration::from_secs(3);
const QUICKLY: Duration = Duration::from_millis(200);

/// A leader that cannot see its group for this long would miss new partitions, so it leaves.
const BLIND_LIMIT: Duration = Duration::from_secs(60);
/// A removed member is waited for as long as one that crashed would be, at Kafka's defaults.
const RETURN_LIMIT: Duration = Duration::from_secs(45);

/// A new member id is a new place in line, and costs no rebalance. The front may be out of reach,
/// so after this many tries it accepts one more member ahead of it.
const TRIES_FOR_EACH_PLACE: usize = 48;
/// A take-over removes the leader, and at most this many members that are ahead in line.
const MOST_AHEAD: usize = 2;
/// What has failed this often in a row is given up.
const ATTEMPTS: u32 = 3;

enum Phase {
    /// It joins under a new member id.
    Entering,
    Joining,
    Seated,
    /// It has removed these members, which read on until their next heartbeat. A round cannot end
    /// until all have joined, so by not joining it keeps their partitions from anybody else.
    Holding {
        removed: Vec<Described>,
        before: Roster,
        until: Duration,
    },
}

pub struct Classic {
    take_over: bool,
    phase: Phase,
    joined: Joined,
    owners: Owners,
    /// Why it wants the lead. The rebalances on the way there must not make it forget.
    need: Option<String>,
    /// Whether another leader has given it partitions.
    is_given: bool,
    /// Whether its last round withheld partitions, so that another must follow.
    is_handing_over: bool,
    review_at: Duration,
    seen_at: Duration,
    unowned_since: Option<Duration>,
    tries: usize,
    /// How many members were ahead of it when it last stopped trying.
    settled_behind: Option<usize>,
    failed_syncs: u32,
    repairs: u32,
    take_overs: u32,
}

/// Whether the group's leader may be one of Java's sticky assignors, which can give a full share
/// to a member with no topics.
pub fn may_give_share(roster: &Roster) -> bool {
    // Under the cooperative one Java sends a generation, which is never 0, or else nothing.
    // franz-go and librdkafka send a list of partitions, whose length may be 0.
    let may_be_java = |member: &Described| match member.user_data.as_deref() {
        Some(bytes) => bytes.len() == 4 && bytes != [0; 4],
        None => true,
    };
    steerable(&roster.strategy).is_ok_and(|strategy| {
        let is_eager = strategy.protocol() == RebalanceProtocol::Eager;
        strategy.is_sticky() && (is_eager || roster.consumers().any(may_be_java))
    })
}

impl Classic {
    /// A member that is ready to join this stable group, if it has a way to the lead.
    pub fn new(roster: &Roster, advisor: &mut Advisor, take_over: bool) -> Result<Self, Refusal> {
        advisor.keep_joins(steerable(&roster.strategy)?.keeps_joins());
        // The place that an earlier copy left may be the leader's.
        if !take_over && roster.balancer().is_none() {
            if may_give_share(roster) {
                return Err(Refusal::StickyLeader);
            }
            if roster
                .consumers()
                .all(|member| member.instance_id.is_some())
            {
                return Err(Refusal::StaticLeader);
            }
        }
        let mut owners = Owners::default();
        owners.update(roster);
        Ok(Self {
            take_over,
            phase: Phase::Entering,
            joined: Joined {
                strategy: roster.strategy.clone(),
                ..Joined::default()
            },
            owners,
            need: advisor.wish().filter(|_| may_give_share(roster)),
            is_given: false,
            is_handing_over: false,
            review_at: Duration::ZERO,
            seen_at: Duration::ZERO,
            unowned_since: None,
            tries: 0,
            settled_behind: None,
            failed_syncs: 0,
            repairs: 0,
            take_overs: 0,
        })
    }

    /// A broker before 3.2 names a leader that returns by its former id.
    pub fn leads(&self) -> bool {
        is_balancer(&self.joined.leader)
    }

    /// Whether the group is waiting for nothing from this member.
    pub fn is_at_rest(&self) -> bool {
        matches!(self.phase, Phase::Seated) && !self.is_handing_over && !self.is_given
    }

    pub fn leave(&self, link: &mut dyn Link) -> Answer<()> {
        match &*self.joined.id {
            // With no id, the request would remove whichever copy has the place.
            "" => Ok(()),
            id => link.remove(&[(id, Some(BALANCER_ID))]),
        }
    }

    /// Gives the time until the next step.
    pub fn step(
        &mut self,
        link: &mut dyn Link,
        advisor: &mut Advisor,
        is_stopping: bool,
    ) -> Answer<Duration> {
        let outcome = match self.phase {
            Phase::Entering | Phase::Joining => self.join(link, advisor),
            Phase::Seated => self.attend(link, advisor, is_stopping),
            Phase::Holding { .. } => self.hold(link),
        };
        match outcome {
            Err(Fault::Rebalancing) => Ok(self.go_to(Phase::Joining)),
            Err(Fault::Failed(_)) if self.is_given => Err(Refusal::GivenPartitions.into()),
            outcome => outcome,
        }
    }

    fn go_to(&mut self, phase: Phase) -> Duration {
        self.phase = phase;
        Duration::ZERO
    }

    fn join(&mut self, link: &mut dyn Link, advisor: &mut Advisor) -> Answer<Duration> {
        let is_entering = matches!(self.phase, Phase::Entering);
        let id = if is_entering { "" } else { &self.joined.id };
        self.joined = match link.join(id, &offers(&self.joined.strategy)) {
            // It may have a new id that it never heard of, so it must look from outside.
            Err(Fault::Failed(cause)) if is_entering => {
                link.tell(Event::Trouble(cause));
                return Err(Fault::Removed);
            }
            joined => joined?,
        };
        self.phase = Phase::Joining;
        (self.is_given, self.is_handing_over) = (false, false);
        let plan = match self.joined.members.len() {
            0 => None,
            1 => return Err(Refusal::Empty.into()),
            _ => Some(self.owners.plan(link, advisor, &self.joined)?),
        };
        let assignments = plan.as_ref().map(|plan| plan.assignments.clone());
        let own = match link.sync(&self.joined, assignments.unwrap_or_default()) {
            Err(Fault::Failed(cause)) => {
                self.failed_syncs += 1;
                return Err(match self.failed_syncs < ATTEMPTS {
                    true => Fault::Failed(cause),
                    false => Refusal::Unable(cause).into(),
                });
            }
            own => own?,
        };
        self.is_given =
            !MemberAssignment::decode(&own).is_ok_and(|own| own.partitions().is_empty());
        if let Some(plan) = plan {
            let (generation, moved) = (self.joined.generation, plan.moved);
            link.tell(Event::Assigned { generation, moved });
            // The round has carried out any wish, also one that came during it.
            advisor.catch_up(link, false);
            advisor.take_wish();
            self.is_handing_over = plan.withholds;
            self.owners = plan.target;
        }
        (self.review_at, self.seen_at) = (link.now(), link.now());
        (self.failed_syncs, self.unowned_since) = (0, None);
        Ok(self.go_to(Phase::Seated))
    }

    fn attend(
        &mut self,
        link: &mut dyn Link,
        advisor: &mut Advisor,
        is_stopping: bool,
    ) -> Answer<Duration> {
        link.heartbeat(&self.joined.id, self.joined.generation)?;
        if link.now() < self.review_at || (is_stopping && self.is_at_rest()) {
            return Ok(HEARTBEAT);
        }
        match self.review(link, advisor, is_stopping) {
            Err(Fault::Failed(cause)) if link.now() > self.seen_at + BLIND_LIMIT => {
                Err(Refusal::Unable(cause).into())
            }
            Ok(wait) => {
                (self.review_at, self.seen_at) = (link.now() + REVIEW, link.now());
                Ok(wait)
            }
            fault => fault,
        }
    }

    fn review(
        &mut self,
        link: &mut dyn Link,
        advisor: &mut Advisor,
        is_stopping: bool,
    ) -> Answer<Duration> {
        let roster = link.describe()?;
        roster.confirm(&self.joined.id)?;
        if roster.protocol != GroupProtocol::Classic {
            return Err(Refusal::Migrating.into());
        }
        if !roster.is_stable {
            return Err(Fault::Rebalancing);
        }
        advisor.keep_joins(steerable(&roster.strategy)?.keeps_joins());
        self.owners.update(&roster);
        if self.leads() {
            (self.need, self.take_overs) = (None, 0);
            self.lead(link, advisor, &roster)
        } else if is_stopping {
            // It gets here only if it has partitions, which it must not take with it.
            Err(Refusal::GivenPartitions.into())
        } else {
            self.follow(link, advisor, roster)
        }
    }

    /// Starts a rebalance if the balancer wants one, or for what a broker leaves to the leader:
    /// partitions that are new, or that a static member has newly subscribed to.
    fn lead(
        &mut self,
        link: &mut dyn Link,
        advisor: &mut Advisor,
        roster: &Roster,
    ) -> Answer<Duration> {
        let mut unowned = 0;
        for (topic, _) in link.topics(&roster.topics())? {
            let owned = roster
                .consumers()
                .flat_map(|member| member.owned.topic(topic.name()));
            unowned += (topic.partition_count() as usize).saturating_sub(owned.count());
        }
        if unowned == 0 {
            (self.unowned_since, self.repairs, self.is_handing_over) = (None, 0, false);
            let Some(reason) = advisor.take_wish() else {
                return Ok(HEARTBEAT);
            };
            link.tell(Event::Moving(reason));
            return Ok(self.go_to(Phase::Joining));
        }
        // Between cooperative rounds, the members that give up partitions start the next one.
        let since = *self.unowned_since.get_or_insert(link.now());
        if self.is_handing_over && link.now() < since + SESSION_TIMEOUT {
            return Ok(HEARTBEAT);
        }
        self.repairs += 1;
        if self.repairs > ATTEMPTS {
            return Err(Refusal::Unable("its rounds leave partitions with no owner".into()).into());
        }
        link.tell(Event::Unowned(unowned));
        Ok(self.go_to(Phase::Joining))
    }

    /// Moves up the line, and takes over if it may and has reason to.
    fn follow(
        &mut self,
        link: &mut dyn Link,
        advisor: &mut Advisor,
        roster: Roster,
    ) -> Answer<Duration> {
        let leads = |member: &&Described| member.id == self.joined.leader;
        let earlier = roster
            .members
            .iter()
            .take_while(|member| !is_balancer(&member.id));
        let mut behind: Vec<&Described> = earlier.filter(|member| !leads(member)).collect();
        let ahead = behind.len();
        behind.extend(roster.members.iter().find(leads));
        // A static leader that restarts has a new id, which only another join tells.
        let knows_leader = behind.len() > ahead;

        let need = self.need.clone().or_else(|| advisor.wish());
        let need = need.filter(|_| self.take_over && self.take_overs < ATTEMPTS);
        let can_take_over = need.is_some() && knows_leader && ahead <= MOST_AHEAD;
        if self.is_given && !can_take_over {
            return Err(Refusal::GivenPartitions.into());
        }
        if need.is_none() && may_give_share(&roster) {
            return Err(Refusal::StickyLeader.into());
        }

        if self
            .settled_behind
            .is_some_and(|settled| ahead > settled || !knows_leader)
        {
            self.tries = 0;
        }
        let accepted = self.tries / TRIES_FOR_EACH_PLACE;
        if !self.is_given && (ahead > accepted || !knows_leader) && accepted <= MOST_AHEAD {
            (self.tries, self.settled_behind) = (self.tries + 1, None);
            return Ok(self.go_to(Phase::Entering));
        }
        self.settled_behind = Some(ahead);

        let ids = behind.iter().map(|member| member.id.clone()).collect();
        let Some(reason) = need.filter(|_| can_take_over) else {
            if may_give_share(&roster) {
                return Err(
                    Refusal::Unable("it found no place near the front of the line".into()).into(),
                );
            }
            let is_static = behind.iter().any(|member| member.instance_id.is_some());
            link.tell(Event::InLine {
                behind: ids,
                is_static,
            });
            return Ok(HEARTBEAT);
        };
        link.tell(Event::TakingOver {
            removed: ids,
            reason,
        });
        self.take_overs += 1;
        let removed: Vec<Described> = behind.into_iter().cloned().collect();
        let members = removed
            .iter()
            .map(|member| (&*member.id, member.instance_id.as_deref()));
        let outcome = link.remove(&Vec::from_iter(members));
        // It holds the round even if the answer was lost, since the members may be gone.
        let until = link.now() + RETURN_LIMIT;
        self.phase = Phase::Holding {
            removed,
            before: roster,
            until,
        };
        self.is_given = false;
        outcome.map(|()| QUICKLY)
    }

    fn hold(&mut self, link: &mut dyn Link) -> Answer<Duration> {
        let Phase::Holding {
            removed,
            before,
            until,
        } = &self.phase
        else {
            return Ok(Duration::ZERO);
        };
        if link.now() >= *until {
            return Ok(self.go_to(Phase::Joining));
        }
        match link.heartbeat(&self.joined.id, self.joined.generation) {
            Ok(()) | Err(Fault::Rebalancing) => {}
            Err(fault) => return Err(fault),
        }
        // A member comes back under a new id, but with the same client id and host.
        let like = |roster: &Roster, gone: &Described| {
            let is_like = |member: &&Described| match &gone.instance_id {
                Some(_) => member.instance_id == gone.instance_id,
                None => (&member.client_id, &member.host) == (&gone.client_id, &gone.host),
            };
            roster.consumers().filter(is_like).count()
        };
        let now = link.describe()?;
        match removed
            .iter()
            .all(|gone| like(&now, gone) >= like(before, gone))
        {
            true => Ok(self.go_to(Phase::Joining)),
            false => Ok(QUICKLY),
        }
    }
}
