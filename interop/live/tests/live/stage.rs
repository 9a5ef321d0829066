//! A group under traffic, taken through steps, with the checks that hold for every group.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use harness::{Action, Broker, Event, Group, Owners, Partition, now, wait_for};

use crate::traffic::{Traffic, first_unread};

/// For members that will be killed or frozen: as short as a busy machine allows.
pub const SHORT_SESSION: Duration = Duration::from_secs(8);

/// A group on two topics, `<name>.a` with 17 partitions and `<name>.b` with 6. The total is prime,
/// so that there is always a remainder to place.
pub struct Stage {
    pub group: Group<'static>,
    owners: Owners,
}

/// What happened between two settled states.
pub struct Step {
    pub before: Owners,
    pub after: Owners,
    /// Who is running at the end, whether or not it holds anything.
    pub members: Vec<String>,
    pub events: Vec<Event>,
    /// The leader's member id in each round.
    pub leaders: Vec<String>,
}

impl Stage {
    pub fn new(name: &str) -> Stage {
        let (a, b) = (format!("{name}.a"), format!("{name}.b"));
        Stage {
            group: Group::new(Broker::shared(), name, &[(&a, 17), (&b, 6)]),
            owners: Owners::new(),
        }
    }

    /// Makes a change while records flow. The group must then settle, with no partition held twice
    /// on the way, and read every record, down to one written to each partition afterwards.
    pub fn step(&mut self, change: impl FnOnce(&mut Group)) -> Step {
        let (start, earlier_rounds) = (now(), self.group.rounds().len());
        let traffic = Traffic::start(self.group.partitions());
        change(&mut self.group);
        self.group.settle();
        traffic.stop();
        self.read_to_the_end();

        let after = self.group.settle();
        let events = self.group.events().iter().filter(|event| event.at >= start);
        let events = events.cloned().collect();
        let members = self.group.running().map(str::to_owned).collect();
        let rounds = self.group.rounds()[earlier_rounds..].iter();
        Step {
            before: std::mem::replace(&mut self.owners, after.clone()),
            after,
            members,
            events,
            leaders: rounds.map(|round| round.leader.clone()).collect(),
        }
    }

    fn read_to_the_end(&mut self) {
        let ends: BTreeMap<Partition, i64> = (self.group.partitions().into_iter())
            .map(|(topic, p)| ((topic.clone(), p), Broker::shared().produce(&topic, p, 1)))
            .collect();
        wait_for("every record to be read", || {
            let unread = first_unread(&ends, self.group.events());
            unread.map_or(Ok(()), |record| Err(format!("nobody read {record:?}")))
        });
    }
}

impl Step {
    /// There was a rebalance, and by the broker's log this member led each round of it.
    #[track_caller]
    pub fn assert_led_by(&self, name: &str) {
        let Step { leaders, .. } = self;
        let led = |id: &String| id.starts_with(&format!("{name}-"));
        let all = !leaders.is_empty() && leaders.iter().all(led);
        assert!(all, "expected {name} to lead, not {leaders:?}");
    }

    /// No member ends with two partitions more than another.
    #[track_caller]
    pub fn assert_even(&self) {
        let Step { after, members, .. } = self;
        let loads = || members.iter().map(|name| held_by(after, name).len());
        let spread = loads().max().unwrap() - loads().min().unwrap();
        assert!(spread <= 1, "{members:?} share unevenly: {after:?}");
    }

    /// What a member stopped reading during the step, even if it got it back.
    pub fn given_up_by(&self, name: &str) -> BTreeSet<&Partition> {
        (self.events.iter())
            .filter(|event| matches!(event.action, Action::Revoked | Action::Lost))
            .filter(|event| event.member == name)
            .flat_map(|event| &event.partitions)
            .collect()
    }
}

pub fn held_by<'a>(owners: &'a Owners, name: &str) -> BTreeSet<&'a Partition> {
    let held = owners.iter().filter(|(_, owner)| *owner == name);
    held.map(|(partition, _)| partition).collect()
}
