//! Skewed traffic and rate-limited members on a real broker.
//!
//! Three members each handle 150 records a second. Once the group has settled, the two partitions
//! of one member get 100 a second each, and the other four get 20. Nobody is told which are hot.

use std::collections::BTreeSet;
use std::thread;
use std::time::{Duration, Instant};

use harness::{Action, Broker, Client, Group, Member, Owners, PATIENCE, Partition};

const LIMIT: f64 = 150.0;
const HOT: f64 = 100.0;
const COLD: f64 = 20.0;
const TICK: Duration = Duration::from_millis(200);

/// A lag of about a third of a second's traffic counts as having caught up.
const CAUGHT_UP: i64 = 100;

struct Skewed {
    name: &'static str,
    group: Group<'static>,
    /// Each partition's rate, and how many records it has had.
    traffic: Vec<(Partition, f64, u32)>,
    started: Instant,
}

impl Skewed {
    /// With several topics, each has six partitions and an equal part of the traffic.
    fn start(strategy: &'static str, topics: &[&str]) -> Skewed {
        let sizes: Vec<_> = topics.iter().map(|&topic| (topic, 6)).collect();
        let mut group = Group::new(Broker::shared(), strategy, &sizes);
        for name in ["a", "b", "c"] {
            let member = Member::new(name, Client::Ours, strategy)
                .with("max.records.per.second", &LIMIT.to_string())
                .with("assignor.window.ms", "15000");
            group.start(&member);
        }
        let owners = group.settle();
        let leader = group.rounds().last().unwrap().leader.clone();
        // The leader must find a skew that is not among its own partitions.
        let unlucky = owners.values().find(|it| !leader.starts_with(*it)).unwrap();
        let traffic = owners.iter().map(|(partition, owner)| {
            let rate = if owner == unlucky { HOT } else { COLD };
            (partition.clone(), rate / topics.len() as f64, 0)
        });
        Skewed {
            name: strategy,
            traffic: traffic.collect(),
            group,
            started: Instant::now(),
        }
    }

    /// Produces what is due, and returns the group's lag.
    fn tick(&mut self) -> i64 {
        thread::sleep(TICK);
        let produced: u32 = self.traffic.iter().map(|it| it.2).sum();
        let lag = i64::from(produced) - Broker::shared().committed(self.name);
        let elapsed = self.started.elapsed().as_secs_f64();
        for ((topic, partition), rate, sent) in &mut self.traffic {
            let due = (*rate * elapsed) as u32;
            if due > *sent {
                Broker::shared().produce(topic, *partition, due - *sent);
                *sent = due;
            }
        }
        lag
    }

    /// The lag at each tick of the next seconds.
    fn run_for(&mut self, seconds: u64) -> Vec<i64> {
        let end = Instant::now() + Duration::from_secs(seconds);
        Vec::from_iter(std::iter::from_fn(|| {
            (Instant::now() < end).then(|| self.tick())
        }))
    }

    fn run_until(&mut self, what: &str, mut is_done: impl FnMut(&mut Group, i64) -> bool) {
        let end = Instant::now() + PATIENCE;
        loop {
            let lag = self.tick();
            if is_done(&mut self.group, lag) {
                let elapsed = self.started.elapsed();
                return println!("{}: {what} at {elapsed:.1?}, lag {lag}", self.name);
            }
            assert!(Instant::now() < end, "never {what}, with a lag of {lag}");
        }
    }

    fn heaviest_load(&self, owners: &Owners) -> f64 {
        let load = |member| {
            let own = self.traffic.iter().filter(|it| &owners[&it.0] == member);
            own.map(|it| it.1).sum()
        };
        owners.values().map(load).fold(0.0, f64::max)
    }
}

fn revocations(group: &mut Group) -> usize {
    let events = group.events().iter();
    let revoked = events.filter(|event| event.action == Action::Revoked);
    revoked.map(|event| event.partitions.len()).sum()
}

#[test]
fn cooperative_sticky_falls_behind() {
    let mut skewed = Skewed::start("cooperative-sticky", &["clicks"]);
    let rounds = skewed.group.rounds().len();
    let lags = skewed.run_for(20);
    // One member gets 200 a second and handles 150, so the lag grows by 50 a second.
    let lag = lags[lags.len() - 1];
    println!("cooperative-sticky: a lag of {lag} after 20 s");
    assert!(lag > 600 && lag > lags[lags.len() / 2] + 200, "{lags:?}");
    assert_eq!(skewed.group.rounds().len(), rounds);
}

/// Returns the owners at the end. `Group::settle` fails if a partition was ever held twice.
fn finds_the_skew_and_catches_up(strategy: &'static str, topics: &[&str]) -> Owners {
    let mut skewed = Skewed::start(strategy, topics);
    let (rounds, revoked) = (skewed.group.rounds().len(), revocations(&mut skewed.group));
    skewed.run_until("behind", |_, lag| lag > 2 * CAUGHT_UP);
    skewed.run_until("rebalanced", |group, _| group.rounds().len() >= rounds + 2);
    skewed.run_until("caught up", |_, lag| lag < CAUGHT_UP);
    let (rounds_then, revoked_then) = (skewed.group.rounds().len(), revocations(&mut skewed.group));
    let (took, moved) = (rounds_then - rounds, revoked_then - revoked);
    println!("{strategy}: {took} rounds, {moved} partitions moved");

    skewed.run_for(20);
    assert_eq!(skewed.group.rounds().len(), rounds_then);
    assert_eq!(revocations(&mut skewed.group), revoked_then);
    skewed.run_until("still keeping up", |_, lag| lag < CAUGHT_UP);
    let owners = skewed.group.settle();
    assert!(skewed.heaviest_load(&owners) < LIMIT);
    owners
}

#[test]
fn cooperative_weighted_catches_up_and_then_stays() {
    finds_the_skew_and_catches_up("cooperative-weighted", &["views"]);
}

#[test]
fn joined_topics_catch_up_and_stay_together() {
    let strategy = "cooperative-weighted-copartitioned";
    let owners = finds_the_skew_and_catches_up(strategy, &["orders", "payments"]);
    let bundles = owners.iter().map(|((_, number), owner)| (number, owner));
    assert_eq!(BTreeSet::from_iter(bundles).len(), 6);
}
