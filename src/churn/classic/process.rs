//! One consumer's side of a classic rebalance.
//!
//! It follows the same rules as [`Membership`](crate::protocol::Membership), on slots in place of
//! bytes, and a test holds the two together.

use crate::RebalanceProtocol;
use crate::churn::clock::Millis;
use crate::churn::engine::Engine;
use crate::churn::scenario::{ConsumerId, Slot};
use crate::model::difference;

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Status {
    /// The coordinator does not know it.
    #[default]
    Outside,
    /// It is in the group, and unaware of any rebalance.
    Running,
    /// It has asked to join, and waits for its share.
    Joined,
    /// It stopped while it waited, and counts as present until its join is answered.
    Abandoned,
    /// It has stopped, but its session has yet to expire.
    Silent,
}

#[derive(Clone, Default)]
pub struct Process {
    pub status: Status,
    /// The coordinator keeps a member's last share, for a static member that comes back.
    share: Vec<Slot>,
    /// These slots of the share are of topics that the member no longer takes.
    unsubscribed: Vec<Slot>,
    is_reading: bool,
    /// Whether it received that share itself, and so can tell the leader of it.
    remembers: bool,
    /// Its heartbeat timer was last set at this time, or before this event if it is `None`.
    pub last_synced: Option<Millis>,
}

impl Process {
    pub fn running(share: Vec<Slot>, unsubscribed: Vec<Slot>) -> Self {
        Self {
            status: Status::Running,
            share,
            unsubscribed,
            is_reading: true,
            remembers: true,
            last_synced: None,
        }
    }

    /// Returns its last share, if it knows of one.
    pub fn claim(&self) -> Option<&[Slot]> {
        self.remembers.then_some(&self.share)
    }

    pub fn start(&mut self) {
        (self.status, self.remembers) = (Status::Joined, false);
    }

    pub fn stop(&mut self, me: ConsumerId, engine: &mut Engine) {
        engine.ledger.pause(me, &self.share);
        self.is_reading = false;
    }

    /// Gives up what a member may not hold while it joins.
    pub fn rejoin(&mut self, me: ConsumerId, engine: &mut Engine) {
        self.status = Status::Joined;
        let unsubscribed = std::mem::take(&mut self.unsubscribed);
        if self.is_reading && engine.row.assignor.protocol() == RebalanceProtocol::Eager {
            self.is_reading = false;
            engine.ledger.revoke(me, &self.share);
        } else if !unsubscribed.is_empty() {
            engine.ledger.revoke(me, &unsubscribed);
            self.share
                .retain(|slot| unsubscribed.binary_search(slot).is_err());
        }
    }

    /// A static member that is back in time is handed its old share.
    pub fn resume(&mut self, me: ConsumerId, engine: &mut Engine) {
        self.sync(me, &self.share.clone(), engine);
    }

    /// Takes a round's result, and says whether that calls for another round.
    pub fn deliver(&mut self, me: ConsumerId, share: &[Slot], engine: &mut Engine) -> bool {
        if self.status == Status::Joined {
            return self.sync(me, share, engine);
        }
        // It has stopped, but what was withheld for its sake still needs an owner.
        let old = std::mem::replace(&mut self.share, share.to_vec());
        engine.row.assignor.protocol() == RebalanceProtocol::Cooperative
            && difference(&old, &self.share).next().is_some()
    }

    fn sync(&mut self, me: ConsumerId, share: &[Slot], engine: &mut Engine) -> bool {
        let mut revoke = Vec::new();
        if !self.is_reading {
            engine.ledger.resume(me, share);
        } else if self.share != share {
            revoke.extend(difference(&self.share, share));
            engine.ledger.revoke(me, &revoke);
            let gained = Vec::from_iter(difference(share, &self.share));
            engine.ledger.resume(me, &gained);
        }
        share.clone_into(&mut self.share);
        (self.is_reading, self.remembers) = (true, true);
        self.last_synced = Some(engine.clock.now);
        self.status = match revoke.is_empty() {
            true => Status::Running,
            false => Status::Joined,
        };
        !revoke.is_empty()
    }
}
