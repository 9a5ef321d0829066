//! Three consumers on two topics of nine partitions, at Kafka's default timings.
//!
//! Each load puts 130% or more of its time on one member, and has an assignment with at most 65%
//! on any, also if partition n of both topics must stay together.

use std::collections::{BTreeMap, BTreeSet};
use std::thread::sleep;
use std::time::{Duration, Instant};

use harness::{
    Action, Broker, Client, Event, Group, Member, Owners, Partition, now, replay, wait_for,
};

use crate::Balancer;
use crate::traffic::{Stream, Traffic};

const PARTITIONS: i32 = 9;
const MEMBERS: [&str; 3] = ["a", "b", "c"];
/// The member that has the hot or costly partitions at first, or is slow.
const UNLUCKY: &str = "c";
/// Records a second. Six hot partitions are 130% of what a member can handle.
const HOT_RATE: f64 = 10.8;
const COLD_RATE: f64 = 2.7;
const COST_MS: u32 = 20;

/// A settled group has been still for longer than a KIP-848 heartbeat takes to come.
const STILL: Duration = Duration::from_secs(7);
/// A member has caught up when it has less than this many seconds of work waiting.
const CAUGHT_UP: f64 = 2.0;
const CATCH_UP_LIMIT: Duration = Duration::from_secs(360);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Load {
    Healthy,
    /// One member's partitions get four times as many records.
    Skew,
    /// One member's records take four times as long.
    Cost,
    /// One member takes three times as long for any record.
    SlowPod,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Protocol {
    Classic(&'static str),
    Kip848,
}

#[derive(Clone, Copy, Debug)]
pub struct Setup {
    pub client: Client,
    pub protocol: Protocol,
    pub is_static: bool,
    pub load: Load,
}

pub struct Stage<'a> {
    pub name: String,
    pub group: Group<'a>,
    /// What the next member is started with.
    pub setup: Setup,
    broker: &'a Broker,
    traffic: Traffic,
}

impl<'a> Stage<'a> {
    /// Starts the members, and then the traffic once they have settled.
    pub fn start(broker: &'a Broker, name: &str, setup: Setup) -> Stage<'a> {
        let topics = ["orders", "payments"].map(|topic| format!("{name}-{topic}"));
        let mut stage = Stage {
            name: name.to_owned(),
            group: Group::new(
                broker,
                name,
                &[(&topics[0], PARTITIONS), (&topics[1], PARTITIONS)],
            ),
            setup,
            broker,
            traffic: Traffic::start(broker.address()),
        };
        MEMBERS
            .into_iter()
            .for_each(|name| stage.start_member(name));
        let owners = stage.settle();
        for (partition, owner) in owners {
            let (rate, cost_ms) = match (setup.load, owner == UNLUCKY) {
                (Load::Skew, true) => (HOT_RATE, COST_MS),
                (Load::Cost, true) => (COLD_RATE, 4 * COST_MS),
                (Load::Skew | Load::Cost, false) => (COLD_RATE, COST_MS),
                (Load::Healthy | Load::SlowPod, _) => (3.75, COST_MS),
            };
            stage.traffic.streams().insert(
                partition,
                Stream {
                    rate,
                    cost_ms,
                    due: 0.0,
                    sent: 0,
                },
            );
        }
        stage
    }

    fn work_percent(&self, member: &str) -> u32 {
        if self.setup.load == Load::SlowPod && member == UNLUCKY {
            300
        } else {
            100
        }
    }

    pub fn start_member(&mut self, name: &str) {
        let member = match self.setup.protocol {
            Protocol::Kip848 => Member::kip848(name, self.setup.client),
            Protocol::Classic(strategies) => Member::new(name, self.setup.client, strategies)
                .without("session.timeout.ms")
                .without("heartbeat.interval.ms"),
        };
        let member = match self.setup.client {
            Client::Librdkafka => member
                .with("enable.auto.commit", "true")
                .with("auto.commit.interval.ms", "1000"),
            _ => member.with("max.poll.records", "10"),
        };
        let member = member.with("work.percent", &self.work_percent(name).to_string());
        self.group.start(&if self.setup.is_static {
            member.with_instance_id(name)
        } else {
            member
        });
    }

    /// Replaces each member in turn, as a rolling deploy does.
    pub fn roll(&mut self) {
        for name in MEMBERS {
            self.group.leave(name);
            self.start_member(name);
            self.settle();
        }
    }

    /// Moves the skew to six partitions of the member that has the most.
    pub fn shift_skew(&mut self) {
        let owners = self.settle();
        let shares =
            MEMBERS.map(|name| Vec::from_iter(owners.keys().filter(|&key| owners[key] == name)));
        let mut hot = shares.into_iter().max_by_key(Vec::len).expect("a member");
        hot.sort_by_key(|(_, number)| number);
        for (partition, stream) in self.traffic.streams().iter_mut() {
            stream.rate = if hot[..6].contains(&partition) {
                HOT_RATE
            } else {
                COLD_RATE
            };
        }
    }

    /// Adds three partitions to each topic, with a little traffic.
    pub fn grow(&mut self) {
        let topics: BTreeSet<String> = self
            .group
            .partitions()
            .into_iter()
            .map(|(topic, _)| topic)
            .collect();
        topics
            .iter()
            .for_each(|topic| self.group.grow(topic, PARTITIONS + 3));
        let stream = Stream {
            rate: 0.5,
            cost_ms: COST_MS,
            due: 0.0,
            sent: 0,
        };
        self.settle();
        for partition in self.group.partitions() {
            self.traffic.streams().entry(partition).or_insert(stream);
        }
    }

    pub fn balancer(&self, options: &[&str]) -> Balancer {
        Balancer::start(self.broker.address(), &self.name, options)
    }

    /// The events that are known whole, since logs are read one after another.
    fn events(&mut self) -> &[Event] {
        let known_until = now();
        let events = self.group.events();
        &events[..events.partition_point(|event| event.at < known_until)]
    }

    /// Who holds what now. Panics if two members ever held a partition at once.
    pub fn owners(&mut self) -> Owners {
        replay(self.events()).unwrap_or_else(|fault| panic!("{fault}"))
    }

    /// Waits until every member holds something, consumers hold everything, and nothing changes.
    pub fn settle(&mut self) -> Owners {
        let started = now();
        wait_for("the group to settle", || {
            sleep(Duration::from_secs(1));
            let owners = self.owners();
            let changed = self
                .changes(started)
                .last()
                .map_or(started, |event| event.at);
            let is_whole = owners.len() == self.group.partitions().len()
                && self
                    .group
                    .running()
                    .all(|name| owners.values().any(|owner| owner == name));
            match is_whole && now() > changed + STILL {
                true => Ok(owners),
                false => Err(format!("{owners:?}")),
            }
        })
    }

    /// What members logged of rebalances since a time.
    pub fn changes(&mut self, since: Duration) -> Vec<Event> {
        let is_change =
            |event: &&Event| event.at >= since && !matches!(event.action, Action::Consumed(_));
        self.events().iter().filter(is_change).cloned().collect()
    }

    /// The longest that a partition has gone without an owner since a time.
    pub fn longest_pause(&mut self, since: Duration) -> Duration {
        let (mut released, mut longest) = (BTreeMap::new(), Duration::ZERO);
        for event in self.changes(since) {
            for partition in event.partitions {
                if event.action != Action::Assigned {
                    released.entry(partition).or_insert(event.at);
                } else if let Some(then) = released.remove(&partition) {
                    longest = longest.max(event.at - then);
                }
            }
        }
        longest
    }

    /// For each partition, the offsets that some member has read.
    fn read(&mut self) -> BTreeMap<&Partition, BTreeSet<i64>> {
        let mut read = BTreeMap::<_, BTreeSet<_>>::new();
        for event in self.events() {
            if let Action::Consumed(offset) = event.action {
                read.entry(&event.partitions[0]).or_default().insert(offset);
            }
        }
        read
    }

    /// The records that no member has read yet, in each partition.
    pub fn lag(&mut self) -> BTreeMap<Partition, i64> {
        let streams = self.traffic.streams().clone();
        let read = self.read();
        let unread = |(partition, stream): (Partition, Stream)| {
            let read = read
                .get(&partition)
                .map_or(0, |read| read.range(..stream.sent).count());
            (partition, stream.sent - read as i64)
        };
        streams.into_iter().map(unread).collect()
    }

    /// The seconds that each member needs for these many records of each of its partitions.
    fn work(&mut self, records: impl Fn(&Partition, &Stream) -> f64) -> BTreeMap<String, f64> {
        let mut work = BTreeMap::new();
        for (partition, owner) in self.owners() {
            let stream = self.traffic.streams()[&partition];
            let seconds = f64::from(stream.cost_ms * self.work_percent(&owner)) / 1e5;
            *work.entry(owner).or_default() += records(&partition, &stream) * seconds;
        }
        work
    }

    /// The share of its time that the busiest member needs, by arithmetic.
    pub fn peak(&mut self) -> f64 {
        self.work(|_, stream| stream.rate)
            .into_values()
            .fold(0.0, f64::max)
    }

    /// The seconds of work that wait for each member.
    pub fn backlogs(&mut self) -> BTreeMap<String, f64> {
        let lag = self.lag();
        self.work(|partition, _| lag[partition] as f64)
    }

    /// Waits until the group keeps up: by arithmetic no member has too much, and over a stretch
    /// with the same owners each one's backlog is gone or shrinks.
    pub fn catch_up(&mut self) {
        let deadline = Instant::now() + CATCH_UP_LIMIT;
        loop {
            let (owners, before) = (self.owners(), self.backlogs());
            let can_keep_up = owners.len() == self.group.partitions().len() && self.peak() < 1.0;
            sleep(Duration::from_secs(if can_keep_up { 15 } else { 2 }));
            let keeps_up =
                |(member, now): (&String, &f64)| *now < CAUGHT_UP || before.get(member) > Some(now);
            if can_keep_up && self.backlogs().iter().all(keeps_up) && self.owners() == owners {
                return;
            }
            assert!(
                Instant::now() < deadline,
                "still behind at a peak of {:.2}: {before:?}",
                self.peak()
            );
        }
    }

    /// Ends the traffic, and checks that every record was read and no partition was held twice.
    pub fn finish(&mut self) {
        self.traffic
            .streams()
            .values_mut()
            .for_each(|stream| stream.rate = 0.0);
        wait_for("every record to be read", || {
            sleep(Duration::from_secs(1));
            let lag = self.lag();
            let is_whole = self.owners().len() == self.group.partitions().len();
            if is_whole && lag.values().all(|&unread| unread == 0) {
                Ok(())
            } else {
                Err(format!("{lag:?}"))
            }
        });
    }
}
