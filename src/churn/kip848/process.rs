//! One consumer under KIP-848: a [`Membership`], and the application around it.
//!
//! The application stops reading at once, and starts one round after it is told to, as it does in a
//! classic rebalance. It runs one callback at a time, so a revocation waits for an earlier start.

use std::collections::VecDeque;
use std::time::Duration;

use crate::churn::clock::Millis;
use crate::churn::engine::Engine;
use crate::churn::scenario::{ConsumerId, Slot};
use crate::reconcile::{Membership, Revocation};
use crate::{Member, Partitions};

enum Callback {
    Assigned(Vec<Slot>),
    Revoked(Revocation),
}

pub struct Process {
    pub member: Member,
    pub membership: Membership,
    /// The callbacks that have yet to finish, in order, each with the time at which it does.
    callbacks: VecDeque<(Millis, Callback)>,
}

impl Process {
    /// The model has no network faults and no stuck members, so the member's own timeouts never end.
    pub fn new(member: Member) -> Self {
        let membership = Membership::new(&member)
            .with_session_timeout(Duration::MAX)
            .with_rebalance_timeout(Duration::MAX);
        let callbacks = VecDeque::new();
        Self {
            member,
            membership,
            callbacks,
        }
    }

    /// A new member makes up an id at random, so its client id has no say in where it sorts.
    pub fn start(me: ConsumerId, engine: &mut Engine) -> Self {
        let mut member = engine.roster[me].member.clone();
        if me.index() >= engine.initial.members().len() && member.instance_id().is_none() {
            let number = engine.random.u128(..);
            member.id = engine.roster.random_id(number, &mut engine.random);
        }
        // A broker refuses a blank rack.
        member
            .rack
            .take_if(|rack| !engine.row.reads_racks() || rack.trim().is_empty());
        Self::new(member)
    }

    pub fn assign(&mut self, partitions: &Partitions, delay: Millis, engine: &Engine) {
        let callback = Callback::Assigned(engine.initial.layout.slots_of(partitions).collect());
        self.callbacks
            .push_back((engine.clock.now + delay, callback));
    }

    pub fn revoke(&mut self, revocation: Revocation, engine: &Engine) {
        let callback = Callback::Revoked(revocation);
        self.callbacks.push_back((engine.clock.now, callback));
    }

    pub fn stop_reading(&self, me: ConsumerId, engine: &mut Engine) {
        let slots = Vec::from_iter(engine.initial.layout.slots_of(&self.membership.owned()));
        engine.ledger.pause(me, &slots);
    }

    /// Returns when the next callback finishes.
    pub fn next_callback(&self) -> Option<Millis> {
        self.callbacks.front().map(|&(at, _)| at)
    }

    /// Finishes the next callback if its time has come, and says whether it did.
    pub fn finish_callback(&mut self, me: ConsumerId, engine: &mut Engine) -> bool {
        if self.next_callback().is_none_or(|at| at > engine.clock.now) {
            return false;
        }
        match self.callbacks.pop_front() {
            Some((_, Callback::Assigned(slots))) => engine.ledger.resume(me, &slots),
            Some((_, Callback::Revoked(revocation))) => {
                let slots = engine.initial.layout.slots_of(revocation.partitions());
                engine.ledger.revoke(me, &Vec::from_iter(slots));
                self.membership.revoked(revocation);
            }
            None => {}
        }
        true
    }
}
