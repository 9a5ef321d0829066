//! The simulator's figures, counted from the broker's and the members' own logs.

use std::collections::BTreeMap;
use std::fmt::{self, Display};
use std::time::Duration;

use assignor::churn::Figures;
use harness::{Action, Event, Group, Owners, Partition, now};

#[derive(Debug, Default)]
pub struct Cost {
    /// A real KIP-848 group has no rounds to count.
    pub rebalances: Option<u64>,
    pub moved: u64,
    pub revoked: u64,
    pub paused: f64,
    pub longest_pause: Duration,
}

impl Cost {
    /// Follows each partition from its owner `before` through `events`. `closing` says when
    /// members were told to close.
    pub fn count(before: &Owners, events: &[Event], closing: &BTreeMap<String, Duration>) -> Self {
        let mut cost = Self::default();
        for (partition, owner) in before {
            cost.follow(partition, owner, events, closing);
        }
        cost
    }

    fn follow<'a>(
        &mut self,
        partition: &Partition,
        mut owner: &'a str,
        events: &'a [Event],
        closing: &BTreeMap<String, Duration>,
    ) {
        let mut paused_since = None;
        for event in events {
            let is_listed = event.partitions.contains(partition);
            match event.action {
                Action::Killed if event.member == owner => _ = paused_since.get_or_insert(event.at),
                Action::Revoked | Action::Lost if is_listed => {
                    paused_since = Some(event.at);
                    let closing = closing.get(&event.member);
                    self.revoked += u64::from(closing.is_none_or(|told| event.at < *told));
                }
                Action::Assigned if is_listed => {
                    let pause =
                        event.at - paused_since.take().expect("a partition is released first");
                    self.paused += pause.as_secs_f64();
                    self.longest_pause = self.longest_pause.max(pause);
                    self.moved += u64::from(event.member != owner);
                    owner = &event.member;
                }
                _ => {}
            }
        }
    }
}

impl From<&Figures> for Cost {
    fn from(figures: &Figures) -> Self {
        Self {
            rebalances: Some(figures.rebalances()),
            moved: figures.moved(),
            revoked: figures.revoked(),
            paused: figures.paused_partition_seconds(),
            longest_pause: figures.longest_pause(),
        }
    }
}

impl Display for Cost {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            formatter,
            "{:>2} rebalances, {:3} moved, {:3} revoked, {:6.1} paused, longest {:4.1}",
            self.rebalances
                .map_or("-".to_owned(), |count| count.to_string()),
            self.moved,
            self.revoked,
            self.paused,
            self.longest_pause.as_secs_f64()
        )
    }
}

pub fn report(label: &str, event: &str, predicted: &Cost, observed: &Cost) {
    println!("{label}, {event}\n  predicted {predicted}\n  observed  {observed}");
}

/// Watches a group from one settled state to the next.
pub struct Watch {
    pub before: Owners,
    since: Duration,
    rounds: usize,
    /// When each member was told to close. What it revokes from then on is its own leaving.
    closing: BTreeMap<String, Duration>,
}

impl Watch {
    pub fn new(group: &mut Group) -> Self {
        Self {
            before: group.settle(),
            rounds: group.rounds().len(),
            since: now(),
            closing: BTreeMap::new(),
        }
    }

    pub fn close(&mut self, group: &mut Group, names: &[&str]) {
        self.closing
            .extend(names.iter().map(|&name| (name.to_owned(), now())));
        group.leave_together(names);
    }

    pub fn finish(&self, group: &mut Group) -> Cost {
        group.settle();
        let rounds = group.rounds().len();
        let events = group.events();
        let events = &events[events.partition_point(|event| event.at < self.since)..];
        Cost {
            rebalances: (rounds > 0).then_some((rounds - self.rounds) as u64),
            ..Cost::count(&self.before, events, &self.closing)
        }
    }
}
