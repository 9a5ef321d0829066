//! One consumer's side of a classic rebalance.
//!
//! It follows the same rules as [`Membership`](crate::protocol::Membership), on slots in place of
//! bytes, and a test holds the two together.

use crate::churn::Error;
use crate::churn::clock::Millis;
use crate::churn::engine::Engine;
use crate::churn::scenario::{ConsumerId, Slot};
use crate::model::{Lists, difference};
use crate::strategy::round;
use crate::{Assignment, Group, LastAssignment, RebalanceProtocol};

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

/// Does the leader's part, and returns each member's new share.
///
/// `members` come in the order of their ids, as a group numbers
/// them. Each has its last share, if it knows of one, which it got in `generation`. The input's
/// ownership is generation 0.
pub fn lead(
    engine: &mut Engine,
    generation: i32,
    members: &[(ConsumerId, Option<&[Slot]>)],
) -> Result<Lists, Error> {
    let (initial, roster) = (engine.initial, engine.roster);
    let joined = members
        .iter()
        .map(|&(consumer, _)| &roster[consumer].member);
    let mut group = Group::new(&engine.topics, joined)?;

    let mut slots = Lists::with_capacity(members.len(), initial.layout.slot_count() as usize);
    for (_, share) in members {
        slots.push(share.unwrap_or_default().iter().copied());
    }
    let mut held = Assignment::from_slots(&group, slots);
    held.layout = initial.layout.clone();
    // Of the built-in strategies, only the weighted ones read what members say of the last round.
    let reads_last = !engine.row.is_built_in || engine.row.is_weighted();
    let last = members.iter().map(|&(consumer, share)| {
        let share = share.filter(|share| reads_last && (generation > 0 || !share.is_empty()))?;
        let last = LastAssignment::new(initial.layout.partitions(share), generation);
        let id = roster[consumer].member.id();
        let sent = (engine.result.as_ref()).and_then(|(_, it)| it.member(id)?.user_data());
        Some(sent.into_iter().fold(last, LastAssignment::with_user_data))
    });
    let assignor = &*engine.row.assignor;
    let result = round::play(assignor, &mut group, &held.allowing_overlap(), last);
    let result = result.map_err(|failure| Error::Assignor {
        strategy: assignor.label().to_owned(),
        cause: failure.into(),
    })?;
    let shares = result.slots_in(&initial.layout).into_owned();
    engine.result = Some((group, result));
    Ok(shares)
}
