//! One consumer under KIP-848: a [`Membership`], and the application around it.
//!
//! The application stops reading at once, and starts one round after it is told to, as it does in a
//! classic rebalance. It runs one callback at a time, so a revocation waits for an earlier start.

use std::collections::VecDeque;
use std::time::Duration;

use crate::Member;
use crate::churn::clock::Millis;
use crate::churn::engine::Engine;
use crate::churn::scenario::{ConsumerId, Slot};
use crate::reconcile::{Membership, Revocation};

enum Callback {
    Assigned(Vec<Slot>),
    Revoked(Vec<Slot>, Revocation),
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

    pub fn assign(&mut self, slots: Vec<Slot>, at: Millis) {
        self.callbacks.push_back((at, Callback::Assigned(slots)));
    }

    pub fn revoke(&mut self, slots: Vec<Slot>, revocation: Revocation, now: Millis) {
        self.callbacks
            .push_back((now, Callback::Revoked(slots, revocation)));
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
            Some((_, Callback::Revoked(slots, revocation))) => {
                engine.ledger.revoke(me, &slots);
                self.membership.revoked(revocation);
            }
            None => {}
        }
        true
    }
}
