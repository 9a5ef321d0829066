//! The decisions about one group: whether it can be steered, and when to join and to leave.
//!
//! This is a state machine over a [`Link`], and does no I/O of its own. Whatever goes wrong, its
//! answer is to leave or to fall silent, and the group then goes on under its own strategy.

use std::time::Duration;

use assignor::GroupProtocol;

use super::advisor::Advisor;
use super::classic::{self, Classic};
use super::event::{Event, Refusal};
use super::kip848::{self, Kip848};
use super::link::{Answer, Fault, Link};

const RETRY: Duration = Duration::from_secs(1);
const WATCH: Duration = Duration::from_secs(2);

/// Each join costs the group a rebalance, so the rest before the next doubles with each setback.
const FIRST_REST: Duration = Duration::from_secs(15);
const LONGEST_REST: Duration = Duration::from_secs(3600);

#[derive(Clone, Copy, Debug, Default)]
pub struct Options {
    pub dry_run: bool,
    pub take_over: bool,
}

/// What follows a step.
#[derive(Debug, PartialEq)]
pub enum Next {
    Wait(Duration),
    Stopped,
    Fenced,
    Refused(Refusal),
}

enum Place {
    Outside,
    Classic(Box<Classic>),
    Kip848(Kip848),
}

pub struct Machine {
    options: Options,
    advisor: Advisor,
    place: Place,
    /// A refusal ends the run only if it is the first answer. Later the group may well recover.
    has_started: bool,
    rest: Duration,
    rest_until: Duration,
}

impl Machine {
    pub fn new(options: Options, advisor: Advisor) -> Self {
        Self {
            options,
            advisor,
            place: Place::Outside,
            has_started: false,
            rest: FIRST_REST,
            rest_until: Duration::ZERO,
        }
    }

    pub fn is_steering(&self) -> bool {
        match &self.place {
            Place::Outside => false,
            Place::Classic(member) => member.leads(),
            Place::Kip848(member) => member.has_won_vote(),
        }
    }

    /// Makes a few requests. Once `is_stopping`, it starts nothing new, and stops when no round
    /// is under way. It keeps its place then, so that a quick restart changes nothing.
    pub fn step(&mut self, link: &mut dyn Link, is_stopping: bool) -> Next {
        self.advisor.catch_up(link, self.options.dry_run);
        let was_steering = self.is_steering();
        let outcome = match &mut self.place {
            Place::Outside if is_stopping => return Next::Stopped,
            Place::Outside => self.consider(link),
            Place::Classic(member) => member.step(link, &mut self.advisor, is_stopping),
            Place::Kip848(member) if is_stopping => {
                member.park(link);
                return Next::Stopped;
            }
            Place::Kip848(member) => member.step(link, &mut self.advisor),
        };
        if self.is_steering() && !was_steering && outcome.is_ok() {
            link.tell(Event::Steering);
        }
        let is_at_rest = matches!(&self.place, Place::Classic(member) if member.is_at_rest());
        match outcome {
            Ok(_) if is_stopping && is_at_rest => Next::Stopped,
            Err(Fault::Failed(_)) if is_stopping => Next::Stopped,
            Ok(wait) => Next::Wait(wait),
            Err(Fault::Rebalancing) => Next::Wait(RETRY),
            Err(Fault::Failed(cause)) => {
                link.tell(Event::Trouble(cause));
                Next::Wait(RETRY)
            }
            Err(Fault::Fenced) => Next::Fenced,
            Err(Fault::Removed) => {
                link.tell(Event::Dropped);
                self.place = Place::Outside;
                self.take_rest(link.now());
                Next::Wait(RETRY)
            }
            Err(Fault::Refused(refusal)) => self.withdraw(link, refusal),
        }
    }

    /// Says whether the group can be steered, and enters it if the time is right.
    fn consider(&mut self, link: &mut dyn Link) -> Answer<Duration> {
        let roster = link.describe()?;
        if roster.consumers().next().is_none() {
            return Err(Refusal::Empty.into());
        }
        // A join in the middle of a rebalance could end another copy's take-over too early, or have
        // the plug-in, with no weights yet, leave new consumers idle. A place that an earlier copy
        // left in a KIP-848 group itself keeps that group from being stable.
        let resumes = roster.protocol != GroupProtocol::Classic && roster.balancer().is_some();
        if !roster.is_stable && !resumes {
            if !self.has_started {
                link.tell(Event::AwaitsStable);
            }
            return Ok(RETRY);
        }
        link.topics(&roster.topics())?;
        let (place, may_join) = match roster.protocol {
            GroupProtocol::Classic => {
                let member = Classic::new(&roster, &mut self.advisor, self.options.take_over)?;
                let may_join = roster.balancer().is_some()
                    || !classic::may_give_share(&roster)
                    || self.advisor.wish().is_some();
                (Place::Classic(Box::new(member)), may_join)
            }
            _ => {
                kip848::check(link, &roster)?;
                self.advisor.keep_joins(false);
                (Place::Kip848(Kip848::new(&roster)), true)
            }
        };
        self.has_started = true;
        link.tell(Event::CanSteer {
            protocol: roster.protocol,
            consumers: roster.consumers().count(),
            strategy: roster.strategy.clone(),
        });
        // Taking up a place that is still there costs no rebalance.
        let is_rested = link.now() >= self.rest_until || roster.balancer().is_some();
        if !may_join {
            link.tell(Event::AwaitsNeed);
        } else if is_rested && !self.options.dry_run {
            self.place = place;
            return Ok(Duration::ZERO);
        }
        Ok(WATCH)
    }

    fn withdraw(&mut self, link: &mut dyn Link, refusal: Refusal) -> Next {
        // If the request is lost, the end of the session does the same.
        let left = match std::mem::replace(&mut self.place, Place::Outside) {
            Place::Outside => None,
            Place::Classic(member) => Some(member.leave(link)),
            Place::Kip848(member) => Some(member.leave(link)),
        };
        // Only joining shows the vote, and joining again and again would disturb the group.
        if !self.has_started || matches!(refusal, Refusal::Outvoted(_)) {
            return Next::Refused(refusal);
        }
        if left.is_some() && refusal != Refusal::Empty {
            self.take_rest(link.now());
        }
        link.tell(match left {
            Some(_) => Event::Left(refusal),
            None => Event::CannotSteer(refusal),
        });
        match left {
            // The place must lapse, or it would be taken up again at once.
            Some(Err(_)) => Next::Wait(kip848::USUAL_SESSION_TIMEOUT),
            _ => Next::Wait(WATCH),
        }
    }

    fn take_rest(&mut self, now: Duration) {
        if now > self.rest_until + LONGEST_REST {
            self.rest = FIRST_REST;
        }
        self.rest_until = now + self.rest;
        self.rest = LONGEST_REST.min(self.rest * 2);
    }
}
