//! Java consumers catch up on skewed traffic, with nothing changed but their settings.

use std::thread::sleep;
use std::time::{Duration, Instant};

use harness::{Broker, Client, Group, Member, Owners, PATIENCE};

use crate::classic::class;
use crate::programs::build;

/// Each member handles 100 records a second. One starts out with 3 hot partitions and a cold one,
/// or 140 a second, while the whole group gets 180.
const HANDLED: &str = "100";
const HOT: f64 = 45.0;
const COLD: f64 = 5.0;

/// Three consumers on a topic of their own, and the traffic to it.
struct Trial {
    name: &'static str,
    group: Group<'static>,
    rates: Vec<f64>,
    produced: Vec<u32>,
}

impl Trial {
    fn start(name: &'static str, configure: impl Fn(&str) -> Member) -> Self {
        let mut group = Group::new(Broker::shared(), name, &[(name, 12)]);
        for member in ["a", "b", "c"].map(configure) {
            let member = member.with("work.records.per.second", HANDLED);
            group.start(&member.with("max.poll.records", "20"));
        }
        let mut rates = vec![COLD; 12];
        let owners = group.settle();
        for ((_, partition), _) in owners.iter().filter(|(_, owner)| *owner == "a").take(3) {
            rates[*partition as usize] = HOT;
        }
        let produced = vec![0; 12];
        Self {
            name,
            group,
            rates,
            produced,
        }
    }

    /// Produces what is due by `elapsed`. Returns the lag of what was produced before.
    fn advance(&mut self, elapsed: Duration) -> i64 {
        let broker = Broker::shared();
        let lag = i64::from(self.produced.iter().sum::<u32>()) - broker.committed(self.name);
        for ((produced, rate), partition) in self.produced.iter_mut().zip(&self.rates).zip(0..) {
            let due = (rate * elapsed.as_secs_f64()) as u32;
            if due > *produced {
                broker.produce(self.name, partition, due - *produced);
                *produced = due;
            }
        }
        lag
    }

    /// The records a second that the busiest member gets.
    fn peak(&self, owners: &Owners) -> f64 {
        let rate_of = |name: &str| {
            let owned = owners.iter().filter(|(_, owner)| *owner == name);
            owned
                .map(|((_, partition), _)| self.rates[*partition as usize])
                .sum()
        };
        ["a", "b", "c"].map(rate_of).into_iter().fold(0.0, f64::max)
    }
}

#[test]
fn weighted_catches_up_where_kafkas_cooperative_sticky_falls_behind() {
    build();
    let mut kafkas = Trial::start("skew-kafka", |name| {
        Member::new(name, Client::Java, "cooperative-sticky")
            .with("interceptor.classes", "jar.Work")
    });
    let mut ours = Trial::start("skew-jar", |name| {
        Member::new(name, Client::Java, &class("CooperativeWeighted"))
            .with(
                "interceptor.classes",
                &(class("RateInterceptor") + ",jar.Work"),
            )
            .with("assignor.window.ms", "5000")
            .with("assignor.rebalance.interval.ms", "15000")
    });

    let (start, mut worst) = (Instant::now(), 0);
    let (theirs, lag) = loop {
        let elapsed = start.elapsed();
        let (theirs, lag) = (kafkas.advance(elapsed), ours.advance(elapsed));
        println!(
            "{:3.0} s: lag {theirs} with Kafka's, {lag} with ours",
            elapsed.as_secs_f64()
        );
        worst = worst.max(lag);
        if elapsed >= Duration::from_secs(45) && lag < 90 {
            break (theirs, lag);
        }
        assert!(elapsed < PATIENCE, "the lag is still {lag}");
        sleep(Duration::from_millis(500));
    };
    // 40 records a second are too many for one member, so 45 s leave it about 1,800 behind.
    assert!(
        theirs > 1_500 && worst > 300,
        "{theirs}, and ours from {worst} to {lag}"
    );
    let (theirs, owners) = (kafkas.group.settle(), ours.group.settle());
    assert_eq!(kafkas.peak(&theirs), 140.0);
    assert!(ours.peak(&owners) <= 70.0, "{owners:?}");
    println!(
        "peak {}, after {} rounds",
        ours.peak(&owners),
        ours.group.rounds().len()
    );
}
