//! Seeded weighted groups as plain numbers. `interop/weighted` draws the same ones.

use std::ops::RangeInclusive;

use assignor::{Assignment, Group, Member, Partitions, Topic};
use fastrand::Rng;

/// For each partition of a case, the position of the member that has it.
pub type Holders = Vec<Option<usize>>;

#[derive(Clone, Debug)]
pub struct Case {
    /// Each partition's topic and weight. A topic's partitions are consecutive.
    pub partitions: Vec<(usize, u64)>,
    pub members: Vec<Reader>,
}

#[derive(Clone, Debug)]
pub struct Reader {
    pub id: String,
    pub capacity: u32,
    pub topics: Vec<usize>,
}

impl Case {
    /// Draws Zipf, log-normal or hot weights. Half of the groups have capacities from 1 to 4, and
    /// half, independently, have mixed subscriptions.
    pub fn draw(
        rng: &mut Rng,
        members: RangeInclusive<u32>,
        partitions_each: RangeInclusive<u32>,
    ) -> Self {
        let members = rng.u32(members);
        let count = rng.u32(members * partitions_each.start()..=members * partitions_each.end());
        let topic_count = rng.u32(2..=4).min(count);
        let mut topics: Vec<u32> = (0..topic_count).collect();
        topics.extend((topic_count..count).map(|_| rng.u32(..topic_count)));
        topics.sort_unstable();
        let weights = draw_weights(rng, count);
        let (most_capacity, is_mixed) = (if rng.bool() { 4 } else { 1 }, rng.bool());
        let members = (0..members).map(|number| Reader {
            id: format!("C{number}"),
            capacity: rng.u32(1..=most_capacity),
            // Every topic keeps a subscriber through any one leave, and every member has a topic.
            topics: (0..topic_count)
                .filter(|&topic| {
                    let is_needed = [topic, topic + 1].iter().any(|it| it % members == number);
                    !is_mixed || is_needed || topic == number % topic_count || rng.bool()
                })
                .map(|topic| topic as usize)
                .collect(),
        });
        Self {
            members: members.collect(),
            partitions: (topics.iter().map(|&it| it as usize).zip(weights)).collect(),
        }
    }

    /// The group after a join, a leave or a tripled partition.
    pub fn changed(&self, rng: &mut Rng) -> Self {
        let mut case = self.clone();
        let member = rng.u32(..self.members.len() as u32) as usize;
        match rng.u32(..3) {
            0 => case.members.push(Reader {
                id: "joiner".into(),
                ..self.members[member].clone()
            }),
            1 => drop(case.members.remove(member)),
            _ => case.partitions[rng.u32(..self.partitions.len() as u32) as usize].1 *= 3,
        }
        case
    }

    /// The group after every weight has shifted by up to 2%.
    pub fn with_noise(&self, rng: &mut Rng) -> Self {
        let mut case = self.clone();
        for (_, weight) in &mut case.partitions {
            *weight = (*weight as f64 * (0.98 + 0.04 * rng.f64())).round() as u64;
        }
        case
    }

    pub fn group(&self) -> Group {
        let topics = self.partitions.chunk_by(|a, b| a.0 == b.0).map(|list| {
            let topic = Topic::new(topic_name(list[0].0), list.len() as i32);
            topic.with_weights(list.iter().map(|&(_, weight)| weight))
        });
        let members = self.members.iter().map(|reader| {
            let topics = reader.topics.iter().map(|&topic| topic_name(topic));
            Member::new(&*reader.id, topics).with_capacity(reader.capacity)
        });
        Group::new(topics, members).expect("drawn groups are valid")
    }

    pub fn may_read(&self, member: usize, partition: usize) -> bool {
        (self.members[member].topics).contains(&self.partitions[partition].0)
    }

    fn name(&self, partition: usize) -> (String, i32) {
        let topic = self.partitions[partition].0;
        let first = self.partitions.partition_point(|it| it.0 < topic);
        (topic_name(topic), (partition - first) as i32)
    }

    pub fn holders(&self, assignment: &Assignment) -> Holders {
        let holder = |partition| {
            let (topic, number) = self.name(partition);
            let id = assignment.owner(&topic, number)?;
            self.members.iter().position(|reader| reader.id == id)
        };
        (0..self.partitions.len()).map(holder).collect()
    }

    pub fn assignment(&self, holders: &Holders) -> Assignment {
        let shares = self.members.iter().enumerate().map(|(member, reader)| {
            let held = (0..holders.len()).filter(|&it| holders[it] == Some(member));
            let names: Vec<_> = held.map(|partition| self.name(partition)).collect();
            let names = names.iter().map(|(topic, number)| (&**topic, *number));
            (&reader.id, Partitions::from_iter(names))
        });
        Assignment::new(shares).expect("the ids differ")
    }

    /// What one unit of weight adds to a member's utilization, in twelfths so that it is whole.
    pub fn pace(&self, member: usize) -> u64 {
        12 / u64::from(self.members[member].capacity)
    }

    /// Each member's utilization, in twelfths.
    pub fn utilizations(&self, holders: &Holders) -> Vec<u64> {
        let mut utilizations = vec![0; self.members.len()];
        for (&(_, weight), holder) in self.partitions.iter().zip(holders) {
            if let Some(member) = *holder {
                utilizations[member] += weight * self.pace(member);
            }
        }
        utilizations
    }

    pub fn peak(&self, holders: &Holders) -> u64 {
        self.utilizations(holders).into_iter().max().unwrap_or(0)
    }
}

/// The partitions that leave a member that is still there.
pub fn moves(before: &Holders, after: &Holders) -> usize {
    let pairs = before.iter().zip(after);
    pairs
        .filter(|(old, new)| old.is_some() && old != new)
        .count()
}

fn topic_name(topic: usize) -> String {
    format!("t{topic}")
}

fn draw_weights(rng: &mut Rng, count: u32) -> Vec<u64> {
    let kind = rng.u32(..3);
    let hot = rng.u32(1..=3);
    let weight = |rank: u32| match kind {
        0 => 10_000.0 / f64::from(rank),
        1 => {
            let radius = (-2.0 * (1.0 - rng.f64()).ln()).sqrt();
            1_000.0 * (radius * (std::f64::consts::TAU * rng.f64()).cos()).exp()
        }
        _ if rank <= hot => 2_500.0 + 7_500.0 * rng.f64(),
        _ => 400.0 + 200.0 * rng.f64(),
    };
    let mut weights: Vec<u64> = (1..=count).map(weight).map(|it| it.ceil() as u64).collect();
    for index in 1..count {
        weights.swap(index as usize, rng.u32(..=index) as usize);
    }
    weights
}
