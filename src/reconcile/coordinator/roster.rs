//! A group's members, with the tables and timers that must stay in step with them.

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
pub(super) type MemberIndex = usize;

#[derive(Clone, Debug, Default)]
pub(super) struct Roster {
    records: Vec<Record>,
    by_id: HashMap<String, MemberIndex>,
    by_instance_id: HashMap<String, MemberIndex>,
    /// One entry for each member, at or before its deadline. A heartbeat only moves the deadline
    /// in the record, and the entry follows when it comes due, so the heartbeat takes constant time.
    timers: BTreeSet<(Duration, MemberIndex)>,
    pub taken: Taken,
    pub subscriptions: Subscriptions,
}

impl Roster {
    pub fn records(&self) -> &[Record] {
        &self.records
    }

    #[inline]
    pub fn find(&self, member_id: &str) -> Option<MemberIndex> {
        self.by_id.get(member_id).copied()
    }

    pub fn find_instance(&self, instance_id: &str) -> Option<MemberIndex> {
        self.by_instance_id.get(instance_id).copied()
    }

    /// A record, with the two tables that reconciling it needs.
    pub fn split(&mut self, index: MemberIndex) -> (&mut Record, &mut Taken, &Subscriptions) {
        let record = &mut self.records[index];
        (record, &mut self.taken, &self.subscriptions)
    }

    /// Adds a member whose id, instance id and partitions no other member has.
    pub fn insert(&mut self, mut record: Record) -> MemberIndex {
        let index = self.records.len();
        self.subscriptions.add(&mut record.interest);
        self.taken.extend(record.held());
        record.wake = record.deadline();
        self.records.push(record);
        self.enter(index);
        index
    }

    /// Removes a member and frees its partitions. The last member moves to its index.
    pub fn remove(&mut self, index: MemberIndex) -> Record {
        let last = self.records.len() - 1;
        self.withdraw(index);
        self.withdraw(last);
        let record = self.records.swap_remove(index);
        if index != last {
            self.enter(index);
        }
        self.subscriptions.remove(&record.interest);
        for partition in record.held() {
            self.taken.remove(&partition);
        }
        record
    }

    /// Gives a member an id and an instance id that no other member has.
    pub fn rename(&mut self, index: MemberIndex, member_id: &str, instance_id: &str) {
        self.withdraw(index);
        let record = &mut self.records[index];
        (record.id, record.instance_id) = (member_id.into(), Some(instance_id.into()));
        self.enter(index);
    }

    /// Changes what a member asks for, and returns what it asked for before.
    pub fn set_interest(&mut self, index: MemberIndex, mut interest: Interest) -> Interest {
        // Adding first keeps the matches of a regex that only this member has, and keeps.
        self.subscriptions.add(&mut interest);
        let before = mem::replace(&mut self.records[index].interest, interest);
        self.subscriptions.remove(&before);
        before
    }

    /// Enters a record in the tables that hold its index.
    fn enter(&mut self, index: MemberIndex) {
        let record = &self.records[index];
        self.by_id.insert(record.id.clone(), index);
        if let Some(instance_id) = &record.instance_id {
            self.by_instance_id.insert(instance_id.clone(), index);
        }
        self.timers.insert((record.wake, index));
    }

    fn withdraw(&mut self, index: MemberIndex) {
        let record = &self.records[index];
        self.by_id.remove(&record.id);
        if let Some(instance_id) = &record.instance_id {
            self.by_instance_id.remove(instance_id);
        }
        self.timers.remove(&(record.wake, index));
    }

    /// Moves a member's timer to its deadline. This is needed only if that came nearer.
    pub fn reset_timer(&mut self, index: MemberIndex) {
        let record = &mut self.records[index];
        self.timers.remove(&(record.wake, index));
        record.wake = record.deadline();
        self.timers.insert((record.wake, index));
    }

    pub fn next_wake(&self) -> Option<Duration> {
        self.timers.first().map(|&(wake, _)| wake)
    }

    /// A member whose time has run out, if there is one.
    pub fn next_expired(&mut self, now: Duration) -> Option<(MemberIndex, Timeout)> {
        // Each turn moves one timer to its deadline, after which it is returned or not due.
        loop {
            let &(wake, index) = self.timers.first().filter(|&&(wake, _)| wake <= now)?;
            let record = &self.records[index];
            if record.deadline() > wake {
                self.reset_timer(index);
            } else if record.session_ends <= wake {
                return Some((index, Timeout::Session));
            } else {
                return Some((index, Timeout::Rebalance));
            }
        }
    }
}

impl Index<MemberIndex> for Roster {
    type Output = Record;

    fn index(&self, index: MemberIndex) -> &Record {
        &self.records[index]
    }
}

/// A record's ids, interest and held partitions are indexed, so change those through the roster.
impl IndexMut<MemberIndex> for Roster {
    fn index_mut(&mut self, index: MemberIndex) -> &mut Record {
        &mut self.records[index]
    }
}
