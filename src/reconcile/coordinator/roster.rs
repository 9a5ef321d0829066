//! A group's members, with the indexes and timers that must stay in step with them.

use std::collections::BTreeSet;
use std::mem;
use std::ops::{Index, IndexMut};
use std::time::Duration;

use foldhash::HashMap;

use super::record::{Interest, Record, Taken};
use super::subscriptions::Subscriptions;

/// A member that the coordinator removed because its time ran out.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Expired {
    /// The member's id.
    pub member_id: String,
    /// Which time ran out.
    pub timeout: Timeout,
}

/// The two times that a member must keep.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Timeout {
    /// No heartbeat came for the session timeout.
    Session,
    /// The member did not give up partitions within its rebalance timeout.
    Rebalance,
}

/// A member's index in the roster. It holds until some member is removed.
pub(super) type Seat = usize;

#[derive(Clone, Debug, Default)]
pub(super) struct Roster {
    records: Vec<Record>,
    by_id: HashMap<String, Seat>,
    by_instance_id: HashMap<String, Seat>,
    /// One entry for each member, at or before its deadline. A heartbeat only moves the deadline
    /// in the record, and the entry follows when it comes due, so the heartbeat takes constant time.
    timers: BTreeSet<(Duration, Seat)>,
    pub taken: Taken,
    pub subscriptions: Subscriptions,
}

impl Roster {
    pub fn records(&self) -> &[Record] {
        &self.records
    }

    pub fn find(&self, member_id: &str) -> Option<Seat> {
        self.by_id.get(member_id).copied()
    }

    pub fn find_instance(&self, instance_id: &str) -> Option<Seat> {
        self.by_instance_id.get(instance_id).copied()
    }

    /// A record, with the two indexes that reconciling it needs.
    pub fn split(&mut self, seat: Seat) -> (&mut Record, &mut Taken, &Subscriptions) {
        let record = &mut self.records[seat];
        (record, &mut self.taken, &self.subscriptions)
    }

    /// Adds a member whose id, instance id and partitions no other member has.
    pub fn insert(&mut self, mut record: Record) -> Seat {
        let seat = self.records.len();
        self.subscriptions.add(&mut record.interest);
        self.taken.extend(record.held());
        record.wake = record.deadline();
        self.records.push(record);
        self.enter(seat);
        seat
    }

    /// Removes a member and frees its partitions. The last member moves to its seat.
    pub fn remove(&mut self, seat: Seat) -> Record {
        let last = self.records.len() - 1;
        self.withdraw(seat);
        self.withdraw(last);
        let record = self.records.swap_remove(seat);
        if seat != last {
            self.enter(seat);
        }
        self.subscriptions.remove(&record.interest);
        for partition in record.held() {
            self.taken.remove(&partition);
        }
        record
    }

    /// Gives a member an id and an instance id that no other member has.
    pub fn rename(&mut self, seat: Seat, member_id: &str, instance_id: &str) {
        self.withdraw(seat);
        let record = &mut self.records[seat];
        (record.id, record.instance_id) = (member_id.into(), Some(instance_id.into()));
        self.enter(seat);
    }

    /// Changes what a member asks for, and returns what it asked for before.
    pub fn set_interest(&mut self, seat: Seat, mut interest: Interest) -> Interest {
        // Adding first keeps the matches of a regex that only this member has, and keeps.
        self.subscriptions.add(&mut interest);
        let before = mem::replace(&mut self.records[seat].interest, interest);
        self.subscriptions.remove(&before);
        before
    }

    /// Enters a record in the indexes that hold its seat.
    fn enter(&mut self, seat: Seat) {
        let record = &self.records[seat];
        self.by_id.insert(record.id.clone(), seat);
        if let Some(instance_id) = &record.instance_id {
            self.by_instance_id.insert(instance_id.clone(), seat);
        }
        self.timers.insert((record.wake, seat));
    }

    fn withdraw(&mut self, seat: Seat) {
        let record = &self.records[seat];
        self.by_id.remove(&record.id);
        if let Some(instance_id) = &record.instance_id {
            self.by_instance_id.remove(instance_id);
        }
        self.timers.remove(&(record.wake, seat));
    }

    /// Moves a member's timer to its deadline. This is needed only if that came nearer.
    pub fn reset_timer(&mut self, seat: Seat) {
        let record = &mut self.records[seat];
        self.timers.remove(&(record.wake, seat));
        record.wake = record.deadline();
        self.timers.insert((record.wake, seat));
    }

    pub fn next_wake(&self) -> Option<Duration> {
        self.timers.first().map(|&(wake, _)| wake)
    }

    /// A member whose time has run out, if there is one.
    pub fn next_expired(&mut self, now: Duration) -> Option<(Seat, Timeout)> {
        // Each turn moves one timer to its deadline, after which it is returned or not due.
        loop {
            let &(wake, seat) = self.timers.first().filter(|&&(wake, _)| wake <= now)?;
            let record = &self.records[seat];
            if record.deadline() > wake {
                self.reset_timer(seat);
            } else if record.session_ends <= wake {
                return Some((seat, Timeout::Session));
            } else {
                return Some((seat, Timeout::Rebalance));
            }
        }
    }
}

impl Index<Seat> for Roster {
    type Output = Record;

    fn index(&self, seat: Seat) -> &Record {
        &self.records[seat]
    }
}

/// A record's ids, interest and held partitions are indexed, so change those through the roster.
impl IndexMut<Seat> for Roster {
    fn index_mut(&mut self, seat: Seat) -> &mut Record {
        &mut self.records[seat]
    }
}
