//! A simulated group whose costs and speeds are hidden from its balancer.
//!
//! Members work as Java's consumer does. Each fetches what its partitions have, works through one
//! partition's records after another, commits every few seconds, and only then fetches again.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use assignor::balance::{Balancer, Decision};
use assignor::history::{Commit, Look, Offsets, Status};
use assignor::{Assignment, Assignor, GroupState, Member, Partitions, Sticky, Topic};
use fastrand::Rng;

/// The simulation's step, in seconds.
const STEP: f64 = 0.25;

/// A partition that changes hands is read by nobody for this many seconds.
const HANDOVER: f64 = 4.0;

#[derive(Clone, Debug, Default)]
pub struct Partition {
    pub topic: &'static str,
    pub number: i32,
    /// The records a second that arrive, before `surge`.
    pub rate: f64,
    pub surge: f64,
    /// The seconds that a usual member takes for a record.
    pub cost: f64,
    pub end: f64,
    pub position: f64,
    pub commit: u64,
    pub start: u64,
    /// The last stable offset, while a transaction is open.
    pub stable: Option<f64>,
    pub is_paused: bool,
    /// The ends of the last steps, oldest first, if records must wait that long by design.
    pub delay: VecDeque<f64>,
    pub owner: usize,
}

impl Partition {
    pub fn load(&self) -> f64 {
        self.rate * self.cost
    }

    /// Makes every record wait this long before it may be read.
    pub fn delay_by(&mut self, seconds: f64) {
        let ends =
            (0..(seconds / STEP) as u32).map(|step| self.end + f64::from(step) * STEP * self.rate);
        self.delay = ends.collect();
        self.end += seconds * self.rate;
    }

    fn readable(&self) -> f64 {
        let limit = self.stable.or(self.delay.front().copied());
        if self.is_paused {
            0.0
        } else {
            limit.unwrap_or(self.end).floor()
        }
    }
}

#[derive(Clone, Debug, Default)]
pub struct Consumer {
    pub slowness: f64,
    pub is_gone: bool,
    /// The rest of its last fetch: partitions, and the offsets that it has them up to.
    fetched: VecDeque<(usize, f64)>,
    next_commit: f64,
}

pub struct World {
    pub rng: Rng,
    pub now: f64,
    pub partitions: Vec<Partition>,
    pub consumers: Vec<Consumer>,
    pub state: Arc<GroupState>,
    pub commit_interval: f64,
    /// The most records of one partition in a fetch.
    pub fetch_size: f64,
    /// The seconds of work in a second that all members together can get done.
    pub shared_limit: f64,
    /// Whether each partition has a thread to itself.
    pub has_threads: bool,
    pub look_every: f64,
    /// The times of the balancer's own rebalances, and how many partitions those moved.
    pub rebalances: Vec<f64>,
    pub moves: usize,
    pub last_decision: Option<Decision>,
    next_look: f64,
    withheld: Vec<usize>,
    withheld_until: f64,
}

pub fn id(consumer: usize) -> String {
    format!("C{consumer:04}")
}

impl World {
    /// An even group that is this busy, with 10 records a second on each partition.
    pub fn new(rng: &mut Rng, members: usize, topics: &[(&'static str, i32)], busy: f64) -> Self {
        let count: i32 = topics.iter().map(|&(_, count)| count).sum();
        let partitions = topics.iter().flat_map(|&(topic, size)| {
            (0..size).map(move |number| Partition {
                topic,
                number,
                rate: 10.0,
                surge: 1.0,
                cost: busy * members as f64 / f64::from(count) / 10.0,
                end: 1e5,
                position: 1e5,
                commit: 100_000,
                ..Partition::default()
            })
        });
        let names = || topics.iter().map(|&(name, _)| name);
        let state = GroupState::new(
            topics.iter().map(|&(name, size)| Topic::new(name, size)),
            (0..members).map(|member| Member::new(id(member), names())),
        );
        let consumer = |_| Consumer {
            slowness: 1.0,
            next_commit: 5.0 * rng.f64(),
            ..Consumer::default()
        };
        let mut world = Self {
            consumers: (0..members).map(consumer).collect(),
            partitions: partitions.collect(),
            state: Arc::new(state.unwrap()),
            commit_interval: 5.0,
            fetch_size: *rng.choice(&[500.0, 5000.0]).unwrap(),
            look_every: *rng.choice(&[3.0, 10.0]).unwrap(),
            shared_limit: f64::MAX,
            has_threads: false,
            rng: rng.fork(),
            now: 0.0,
            rebalances: Vec::new(),
            moves: 0,
            last_decision: None,
            next_look: 0.0,
            withheld: Vec::new(),
            withheld_until: 0.0,
        };
        world.rebalance(&Sticky::new());
        world.withheld.clear();
        world
    }

    /// Shuffles who owns what, and keeps the counts, as a history of joins and leaves would.
    pub fn deal_at_random(&mut self) {
        let mut owners = Vec::from_iter(self.partitions.iter().map(|partition| partition.owner));
        self.rng.shuffle(&mut owners);
        let mut shares = vec![Vec::new(); self.consumers.len()];
        for (partition, owner) in self.partitions.iter_mut().zip(owners) {
            partition.owner = owner;
            shares[owner].push((partition.topic, partition.number));
        }
        let shares = shares.into_iter().map(Partitions::from_iter).enumerate();
        let owners = Assignment::new(shares.map(|(member, share)| (id(member), share)));
        Arc::make_mut(&mut self.state).adopt(&owners.unwrap());
    }

    /// The share of each member's time that its partitions truly need.
    pub fn loads(&self) -> Vec<f64> {
        let mut loads = vec![0.0; self.consumers.len()];
        for partition in &self.partitions {
            loads[partition.owner] += partition.load() * self.consumers[partition.owner].slowness;
        }
        loads
    }

    pub fn peak(&self) -> f64 {
        self.loads().into_iter().fold(0.0, f64::max)
    }

    /// The seconds of work that wait.
    pub fn backlog(&self) -> f64 {
        let work = |partition: &Partition| (partition.end - partition.position) * partition.cost;
        self.partitions.iter().map(work).sum()
    }

    /// Runs the rounds of one rebalance, and returns how many partitions changed hands. Members
    /// send no user data, as in a client whose hook has none.
    pub fn rebalance(&mut self, leader: &dyn Assignor) -> usize {
        let state = Arc::make_mut(&mut self.state);
        let group = state.group().unwrap();
        for _ in 0..2 {
            let previous = state.previous().unwrap();
            let result = leader.assign(&group, &previous).unwrap();
            assignor::verify(&group, &previous, &result, leader.protocol()).unwrap();
            state.adopt(&result);
        }
        let owners = state.previous().unwrap();
        self.withheld.clear();
        for (index, partition) in self.partitions.iter_mut().enumerate() {
            let owner = owners.owner(partition.topic, partition.number).unwrap();
            let owner = owner[1..].parse().unwrap();
            if std::mem::replace(&mut partition.owner, owner) != owner {
                partition.commit = partition.position as u64;
                self.withheld.push(index);
            }
        }
        for consumer in &mut self.consumers {
            consumer
                .fetched
                .retain(|(index, _)| !self.withheld.contains(index));
        }
        self.withheld_until = self.now + HANDOVER;
        self.withheld.len()
    }

    pub fn join(&mut self, leader: &dyn Assignor) -> usize {
        let member = self.state.members().next().unwrap().clone();
        let state = Arc::make_mut(&mut self.state);
        state
            .add_member(member.with_id(id(self.consumers.len())))
            .unwrap();
        self.consumers.push(Consumer {
            slowness: 1.0,
            ..Consumer::default()
        });
        self.rebalance(leader)
    }

    pub fn leave(&mut self, consumer: usize, leader: &dyn Assignor) -> usize {
        Arc::make_mut(&mut self.state)
            .remove_member(&id(consumer))
            .unwrap();
        self.consumers[consumer].is_gone = true;
        self.rebalance(leader)
    }

    /// Drops what the members have fetched, as after a seek.
    pub fn drop_fetches(&mut self) {
        self.consumers
            .iter_mut()
            .for_each(|consumer| consumer.fetched.clear());
    }

    pub fn look(&self) -> Look {
        let status = if self.withheld.is_empty() {
            Status::Stable
        } else {
            Status::Rebalancing
        };
        let time = Duration::from_secs_f64(self.now);
        let mut look = Look::new(self.state.clone()).at(time).with_status(status);
        for topic in self.partitions.chunk_by(|a, b| a.topic == b.topic) {
            let offsets = topic.iter().map(|partition| Offsets {
                end: Some(partition.end as u64),
                commit: Commit::At(partition.commit),
                start: (partition.start > 0).then_some(partition.start),
                stable: partition.stable.map(|stable| stable as u64),
                ..Offsets::default()
            });
            look = look.with_offsets(topic[0].topic, offsets).unwrap();
        }
        look
    }

    /// Lets time pass, with the balancer as the leader. `events` is called before each step.
    pub fn run(&mut self, balancer: &Balancer, seconds: f64, mut events: impl FnMut(&mut Self)) {
        let end = self.now + seconds;
        while self.now < end {
            events(self);
            if self.now >= self.next_look {
                self.next_look = self.now + self.look_every;
                let decision = balancer.observe(self.look()).unwrap();
                if decision.rebalance() {
                    let moved = self.rebalance(balancer);
                    assert_eq!(decision.assignment(), Some(&self.state.previous().unwrap()));
                    assert_eq!(decision.moved(), moved);
                    self.moves += moved;
                    self.rebalances.push(self.now);
                }
                self.last_decision = Some(decision);
            }
            self.step();
        }
    }

    /// Lets time pass with no balancer, and returns the looks.
    pub fn record(&mut self, seconds: f64) -> Vec<Look> {
        let count = (seconds / self.look_every) as u32;
        let look = |_| {
            (0..(self.look_every / STEP) as u32).for_each(|_| self.step());
            self.look()
        };
        (0..count).map(look).collect()
    }

    pub fn step(&mut self) {
        self.now += STEP;
        if self.now >= self.withheld_until {
            self.withheld.clear();
        }
        for partition in &mut self.partitions {
            partition.end += poisson(&mut self.rng, partition.rate * partition.surge * STEP);
            if partition.delay.pop_front().is_some() {
                partition.delay.push_back(partition.end);
            }
        }
        let mut owned = vec![Vec::new(); self.consumers.len()];
        for (index, partition) in self.partitions.iter().enumerate() {
            owned[partition.owner].extend((!self.withheld.contains(&index)).then_some(index));
        }
        // Members queue for what they share, so one that needs less leaves more to the others.
        let mut shared = self.shared_limit * STEP;
        let mut order = Vec::from_iter(0..self.consumers.len());
        order.sort_by_key(|&member| !self.consumers[member].fetched.is_empty());
        for (place, &member) in order.iter().enumerate() {
            let time = STEP.min(shared / (order.len() - place) as f64);
            shared -= self.work(member, &mut owned[member], time);
            let consumer = &mut self.consumers[member];
            if self.now >= consumer.next_commit {
                consumer.next_commit = self.now + self.commit_interval + self.rng.f64() * 0.4 - 0.2;
                for &index in &owned[member] {
                    self.partitions[index].commit = self.partitions[index].position as u64;
                }
            }
        }
    }

    /// Lets a member work for at most this long, and returns how long it did.
    fn work(&mut self, member: usize, owned: &mut [usize], time: f64) -> f64 {
        let consumer = &mut self.consumers[member];
        let slowness = consumer.slowness;
        let read = |partition: &mut Partition, limit: f64, time: f64| {
            let cost = partition.cost * slowness;
            let records = (limit - partition.position).clamp(0.0, time / cost);
            partition.position += records;
            records * cost
        };
        if self.has_threads {
            for &index in &*owned {
                let limit = self.partitions[index].readable();
                read(&mut self.partitions[index], limit, time);
            }
            return time;
        }
        let mut left = time;
        while left > 1e-9 && !consumer.is_gone {
            if consumer.fetched.is_empty() {
                self.rng.shuffle(owned);
                consumer.fetched.extend(owned.iter().filter_map(|&index| {
                    let partition = &self.partitions[index];
                    let limit = partition
                        .readable()
                        .min(partition.position + self.fetch_size);
                    (limit > partition.position).then_some((index, limit))
                }));
            }
            let Some(&(index, limit)) = consumer.fetched.front() else {
                break;
            };
            left -= read(&mut self.partitions[index], limit, left);
            if left > 1e-9 {
                self.partitions[index].position = limit;
                consumer.fetched.pop_front();
            }
        }
        time - left
    }
}

fn poisson(rng: &mut Rng, mean: f64) -> f64 {
    if mean > 20.0 {
        let normal = (rng.f64() + rng.f64() + rng.f64() - 1.5) * 2.0;
        return (mean + normal * mean.sqrt()).round();
    }
    let (mut count, mut product, limit) = (0.0, rng.f64(), (-mean).exp());
    while product > limit {
        (count, product) = (count + 1.0, product * rng.f64());
    }
    count
}
