//! Java consumers catch up on skewed traffic, with nothing changed but their settings.

use std::sync::Arc;
use std::sync::atomic::{AtomicI64, Ordering};
use std::thread::{self, sleep};
use std::time::{Duration, Instant};

use harness::{Broker, Client, Group, Member, Owners, wait_for};

use crate::classic::class;
use crate::programs::build;
use crate::versions::on_oldest_client;

/// Each member handles 100 records a second. One starts out with 3 hot partitions and a cold one,
/// or 140 a second, while the whole group gets 180.
const HANDLED: f64 = 100.0;
const HOT: f64 = 45.0;
const COLD: f64 = 5.0;

fn working(name: &str, strategy: &str) -> Member {
    Member::new(name, Client::Java, strategy)
        .with("interceptor.classes", "jar.Work")
        .with("work.records.per.second", &HANDLED.to_string())
        .with("max.poll.records", "20")
}

/// A consumer with the two settings that the docs of 0.1 gave, and short times.
fn weighted(name: &str) -> Member {
    let interceptors = class("RateInterceptor") + ",jar.Work";
    let strategies = class("CooperativeWeighted") + ",cooperative-sticky";
    working(name, &strategies)
        .with("interceptor.classes", &interceptors)
        .with("assignor.window.ms", "10000")
        .with("assignor.rebalance.interval.ms", "10000")
}

/// Consumers a, b and c on a topic of their own, and the traffic to it. The leader is a.
struct Trial {
    name: &'static str,
    group: Group<'static>,
    rates: Vec<f64>,
    /// The traffic ends when this is dropped.
    produced: Arc<AtomicI64>,
}

impl Trial {
    fn new(name: &'static str, member: impl Fn(&str) -> Member) -> Self {
        build();
        let mut group = Group::new(Broker::shared(), name, &[(name, 12)]);
        group.start(&member("a"));
        group.settle();
        group.start(&member("b"));
        group.start(&member("c"));
        let mut rates = vec![COLD; 12];
        let owners = group.settle();
        for ((_, partition), _) in owners.iter().filter(|(_, owner)| *owner == "b").take(3) {
            rates[*partition as usize] = HOT;
        }
        Self {
            name,
            group,
            rates,
            produced: Arc::default(),
        }
    }

    fn start_traffic(&self) {
        let (topic, rates) = (self.name, self.rates.clone());
        let total = Arc::downgrade(&self.produced);
        thread::spawn(move || {
            let (start, mut produced) = (Instant::now(), vec![0; rates.len()]);
            while let Some(total) = total.upgrade() {
                for ((produced, rate), partition) in produced.iter_mut().zip(&rates).zip(0..) {
                    let due = (rate * start.elapsed().as_secs_f64()) as u32 - *produced;
                    if due > 0 {
                        Broker::shared().produce(topic, partition, due);
                        *produced += due;
                        total.fetch_add(due.into(), Ordering::Relaxed);
                    }
                }
                sleep(Duration::from_millis(400));
            }
        });
    }

    fn lag(&self) -> i64 {
        self.produced.load(Ordering::Relaxed) - Broker::shared().committed(self.name)
    }

    /// The records a second that the busiest member gets.
    fn peak(&self, owners: &Owners) -> f64 {
        let rate_of = |name: &String| {
            let owned = owners.iter().filter(|(_, owner)| *owner == name);
            owned
                .map(|((_, partition), _)| self.rates[*partition as usize])
                .sum()
        };
        owners.values().map(rate_of).fold(0.0, f64::max)
    }

    /// Waits until no member gets more than it handles, and the backlog is gone.
    fn keeps_up(&mut self, after: &str) {
        let start = Instant::now();
        let peak = wait_for(&format!("{} to keep up after {after}", self.name), || {
            let owners = self.group.settle();
            match (self.peak(&owners), self.lag()) {
                (peak @ ..=HANDLED, ..200) => Ok(peak),
                (peak, lag) => Err(format!("the peak is {peak}, and the lag {lag}")),
            }
        });
        let (seconds, rounds) = (start.elapsed().as_secs(), self.group.rounds().len());
        println!("{seconds} s after {after}: peak {peak}, {rounds} rounds in all");
    }
}

/// The leader runs on the oldest client, whose admin calls it must make do with.
#[test]
fn weighted_catches_up_where_kafkas_cooperative_sticky_falls_behind() {
    let mut kafkas = Trial::new("skew-kafka", |name| working(name, "cooperative-sticky"));
    let mut ours = Trial::new("skew-jar", |name| match name {
        "a" => weighted(name).started_by(on_oldest_client),
        _ => weighted(name),
    });
    kafkas.start_traffic();
    ours.start_traffic();
    ours.keeps_up("the skew");
    // 40 records a second are too many for one member.
    wait_for("Kafka's to fall behind", || match kafkas.lag() {
        1_500.. => Ok(()),
        lag => Err(format!("its lag is {lag}")),
    });
    let owners = kafkas.group.settle();
    assert_eq!(kafkas.peak(&owners), 140.0);
    ours.keeps_up("that");
}

mod long {
    use super::*;
    use crate::classic::{either_leading, load};
    use crate::versions::on_released_jar;

    #[test]
    fn a_balanced_group_keeps_up_through_a_join_a_leave_and_a_change_of_leader() {
        let mut trial = Trial::new("changes", weighted);
        trial.start_traffic();
        trial.keeps_up("the skew");
        let stays_balanced = |trial: &mut Trial, after| {
            let owners = trial.group.settle();
            assert!(trial.peak(&owners) <= HANDLED, "{after}: {owners:?}");
            trial.keeps_up(after);
        };
        trial.group.start(&weighted("d"));
        stays_balanced(&mut trial, "a join");
        trial.group.leave("b");
        stays_balanced(&mut trial, "a leave");
        trial.group.start(&weighted("e"));
        stays_balanced(&mut trial, "another join");

        let before = trial.group.settle();
        trial.group.leave("a");
        let after = trial.group.settle();
        for (partition, owner) in before.iter().filter(|(_, owner)| *owner != "a") {
            assert_eq!(&after[partition], owner, "the new leader undoes nothing");
        }
        trial.keeps_up("a change of leader");
    }

    #[test]
    fn a_static_leader_that_restarts_goes_on_balancing() {
        let fixed = |name: &str| weighted(name).with_instance_id(name);
        let mut trial = Trial::new("fixed", fixed);
        let rounds = trial.group.rounds().len();
        trial.group.leave("a");
        trial.group.start(&fixed("a"));
        trial.group.settle();
        assert_eq!(trial.group.rounds().len(), rounds, "it has led no round");
        trial.start_traffic();
        trial.keeps_up("the skew");
    }

    #[test]
    fn a_group_keeps_up_through_a_rolling_upgrade_from_the_released_jar() {
        let mut trial = Trial::new("upgrade", |name| weighted(name).started_by(on_released_jar));
        trial.start_traffic();
        trial.keeps_up("the skew");
        // A new pod comes before an old one goes. The first follows an old leader, and the last old
        // member follows a new one or leads.
        for (new, old) in [("d", "b"), ("e", "a"), ("f", "c")] {
            trial.group.start(&weighted(new));
            trial.group.settle();
            trial.group.leave(old);
            trial.keeps_up(&format!("{new} replaced {old}"));
        }
    }

    #[test]
    fn the_released_jar_and_this_one_read_each_others_reports() {
        let member = |name| Member::new(name, Client::Java, &class("CooperativeWeighted"));
        let old = member("old").started_by(on_released_jar);
        let (old, new) = (old.with("assignor.capacity", "6"), member("new"));
        for owners in either_leading("reports", &old, &new.with("assignor.capacity", "2")) {
            assert_eq!(load(&owners, "old"), 9);
        }
    }
}
