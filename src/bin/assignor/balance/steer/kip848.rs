//! The member of a KIP-848 group. Its vote switches the group to the broker's `weighted` plug-in,
//! and its rack carries the weights there.

use std::collections::{BTreeSet, HashMap};
use std::time::Duration;

use assignor::catalog::{self, KIP848_WEIGHTED};
use assignor::protocol::BALANCER_ID;
use assignor::{GroupProtocol, rack_weights};

use super::advisor::{Advisor, TOLERANCE_PERCENT};
use super::event::{Event, Refusal};
use super::link::{Answer, Beat, Fault, Link, Roster};

/// A new rack starts no rebalance. Subscribing to this missing topic does, as does dropping it.
pub const NUDGE_TOPIC: &str = "assignor-balancer-nudge";
pub const USUAL_SESSION_TIMEOUT: Duration = Duration::from_secs(45);

/// The coordinator writes each new rack to its log, so weights are not sent with every heartbeat.
const WEIGHTS_LAST: Duration = Duration::from_secs(60);

const JOINING: i32 = 0;
const LEAVING: i32 = -1;
const PARKED: i32 = -2;

pub struct Kip848 {
    id: String,
    epoch: i32,
    /// The id of the copy that has the place, which must be parked before another can join.
    predecessor: Option<String>,
    has_won_vote: bool,
    is_subscribed: bool,
    /// The consumers as of the last weights, or of the join.
    consumers: BTreeSet<String>,
    weighed_at: Option<Duration>,
    /// Weights that the coordinator has not confirmed yet.
    rack: Option<String>,
}

/// Finds out all that can be known without joining.
pub fn check(link: &mut dyn Link, roster: &Roster) -> Answer<()> {
    check_members(roster)?;
    let assignor = catalog::in_use(&roster.strategy, Some(GroupProtocol::Consumer));
    if assignor.is_none_or(|assignor| assignor.keeps_joins()) {
        return Err(Refusal::Assignor(roster.strategy.clone()).into());
    }
    if !link.topics(&[NUDGE_TOPIC].into())?.is_empty() {
        return Err(Refusal::NudgeTopicExists.into());
    }
    // A broker checks the rights and the assignor before it finds that it has no such member.
    let probe = Beat {
        id: &new_id(),
        epoch: 1,
        assignor: Some(KIP848_WEIGHTED.wire_name()),
        ..Beat::default()
    };
    match link.beat(probe) {
        Ok(_) | Err(Fault::Removed | Fault::Fenced) => Ok(()),
        Err(fault) => Err(fault),
    }
}

/// A group goes back to the classic protocol only when no member speaks the new one.
fn check_members(roster: &Roster) -> Result<(), Refusal> {
    let is_migrated = roster.consumers().all(|member| member.epoch.is_some());
    match roster.protocol == GroupProtocol::Consumer && is_migrated {
        true => Ok(()),
        false => Err(Refusal::Migrating),
    }
}

/// An id of the form that a coordinator gives the classic member, so that one test finds both.
fn new_id() -> String {
    let hex = format!("{:032x}", fastrand::u128(..));
    let parts = [
        &hex[..8],
        &hex[8..12],
        &hex[12..16],
        &hex[16..20],
        &hex[20..],
    ];
    format!("{BALANCER_ID}-{}", parts.join("-"))
}

fn consumer_ids(roster: &Roster) -> BTreeSet<String> {
    roster.consumers().map(|member| member.id.clone()).collect()
}

impl Kip848 {
    pub fn new(roster: &Roster) -> Self {
        let earlier = roster.balancer();
        Self {
            id: new_id(),
            epoch: JOINING,
            predecessor: earlier
                .filter(|copy| copy.epoch > Some(PARKED))
                .map(|copy| copy.id.clone()),
            has_won_vote: false,
            is_subscribed: earlier.is_some_and(|copy| !copy.topics.is_empty()),
            consumers: consumer_ids(roster),
            weighed_at: None,
            rack: None,
        }
    }

    pub fn has_won_vote(&self) -> bool {
        self.has_won_vote
    }

    pub fn leave(&self, link: &mut dyn Link) -> Answer<()> {
        end(link, &self.id, LEAVING)
    }

    /// Keeps the place and the vote until the session ends, for a copy that starts soon.
    pub fn park(&self, link: &mut dyn Link) {
        if let Err(Fault::Failed(cause)) = end(link, &self.id, PARKED) {
            link.tell(Event::Trouble(cause));
        }
    }

    /// Gives the time until the next step.
    pub fn step(&mut self, link: &mut dyn Link, advisor: &mut Advisor) -> Answer<Duration> {
        if self.epoch == JOINING {
            return self.join(link);
        }
        // It sends no heartbeat while it cannot see the group, so its place lapses then.
        let roster = link.describe()?;
        roster.confirm(&self.id)?;
        check_members(&roster)?;
        if roster.strategy != KIP848_WEIGHTED.wire_name() {
            return Err(Refusal::Outvoted(roster.strategy).into());
        }
        self.has_won_vote = true;

        let (consumers, now) = (consumer_ids(&roster), link.now());
        let has_changed = consumers != self.consumers;
        let wants_move = roster.is_stable && advisor.wish().is_some();
        let is_stale = self
            .weighed_at
            .is_none_or(|then| now >= then + WEIGHTS_LAST);
        if wants_move
            || (roster.is_stable && (has_changed || is_stale))
            || self.weighed_at.is_none()
        {
            self.rack = Some(weights(link, advisor, &roster)?);
            // The plug-in gives nothing to a consumer that joins before it has weights.
            let mut shares = roster.consumers().map(|member| member.owned.len());
            let has_idle = shares.clone().any(|share| share == 0) && shares.any(|share| share > 1);
            let is_first = self.weighed_at.is_none();
            let reason = if wants_move {
                advisor.take_wish()
            } else {
                let may_be_left_out =
                    (has_idle && (has_changed || is_first)) || (has_changed && is_first);
                may_be_left_out.then(|| "a consumer may have been left without a share".into())
            };
            if let Some(reason) = reason {
                link.tell(Event::Moving(reason));
                self.is_subscribed = !self.is_subscribed;
            }
            (self.consumers, self.weighed_at) = (consumers, Some(now));
        }
        self.beat(link)
    }

    /// It joins with no weights, so the plug-in leaves every partition where it is.
    fn join(&mut self, link: &mut dyn Link) -> Answer<Duration> {
        if let Some(id) = &self.predecessor {
            match end(link, id, PARKED) {
                Ok(()) | Err(Fault::Removed) => self.predecessor = None,
                Err(fault) => return Err(fault),
            }
        }
        match self.beat(link) {
            // A second join would be refused if the first went through, so it looks from outside.
            Err(Fault::Failed(cause)) => {
                link.tell(Event::Trouble(cause));
                Err(Fault::Removed)
            }
            outcome => outcome.map(|_| Duration::ZERO),
        }
    }

    /// Each heartbeat names the plug-in, so that a new coordinator that lacks it says so.
    fn beat(&mut self, link: &mut dyn Link) -> Answer<Duration> {
        let reply = link.beat(Beat {
            id: &self.id,
            epoch: self.epoch,
            assignor: Some(KIP848_WEIGHTED.wire_name()),
            topic: self.is_subscribed.then_some(NUDGE_TOPIC),
            rack: self.rack.as_deref(),
        })?;
        (self.epoch, self.rack) = (reply.epoch, None);
        match reply.has_partitions {
            true => Err(Refusal::NudgeTopicExists.into()),
            false => Ok(reply.interval),
        }
    }
}

fn end(link: &mut dyn Link, id: &str, epoch: i32) -> Answer<()> {
    link.beat(Beat {
        id,
        epoch,
        ..Beat::default()
    })
    .map(drop)
}

fn weights(link: &mut dyn Link, advisor: &Advisor, roster: &Roster) -> Answer<String> {
    let topics = link.topics(&roster.topics())?;
    let ids: HashMap<&str, _> = topics
        .iter()
        .map(|(topic, id)| (topic.name(), *id))
        .collect();
    let group = advisor.weigh(topics.iter().map(|(topic, _)| topic.clone()), roster);
    let rack = group.and_then(|group| {
        rack_weights::write(&group, TOLERANCE_PERCENT, |name| ids.get(name).copied())
    });
    rack.map_err(|error| Refusal::Unable(error.to_string()).into())
}
