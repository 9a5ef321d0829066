//! Seeded benchmark groups, built on the public API alone.
//!
//! `benches/assign.rs` and the race against other clients in `interop/bench` share them.
//! docs/performance.md describes each.

mod shapes;

use std::fmt;

use assignor::{Assignment, Assignor, Claim, Group, Member, Partitions, Sticky, Topic};
use fastrand::Rng;

pub use shapes::Workload;

/// The generation in which members came to own what they own.
pub const GENERATION: i32 = 7;

/// The generation that a member reports along with `owned`. A new member has none.
pub fn generation_of(owned: &Partitions) -> i32 {
    if owned.is_empty() { -1 } else { GENERATION }
}

/// Which of a workload's two rebalances is meant.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Phase {
    /// The group's first.
    Fresh,
    /// The first's result is owned, then 1% of the members leave and 10% more join.
    After,
}

impl Phase {
    /// Both, in order.
    pub const ALL: [Self; 2] = [Self::Fresh, Self::After];
}

impl fmt::Display for Phase {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(match self {
            Self::Fresh => "fresh",
            Self::After => "after",
        })
    }
}

/// A group as its leader finds it.
#[derive(Clone, Debug)]
pub struct Input {
    /// The topics.
    pub topics: Vec<Topic>,
    /// The members in the order they joined, each with what it owns.
    pub members: Vec<(Member, Partitions)>,
}

impl Input {
    /// The first argument of [`Assignor::assign`].
    pub fn group(&self) -> Group {
        let members = self.members.iter().map(|(member, _)| member);
        Group::new(&self.topics, members).expect("generated groups are valid")
    }

    /// The second argument of [`Assignor::assign`].
    pub fn previous(&self, group: &Group) -> Assignment {
        let claims: Vec<_> = (self.members.iter())
            .map(|(member, owned)| (member.id(), Claim::new(owned.clone(), generation_of(owned))))
            .collect();
        Assignment::from_claims(group, claims.iter().map(|(id, claim)| (*id, claim)))
            .expect("claims are of members")
    }

    /// Makes each member own its share of `assignment`.
    pub fn adopt(&mut self, assignment: &Assignment) {
        for (member, owned) in &mut self.members {
            let share = assignment.member(member.id());
            *owned = share.map(|share| share.to_partitions()).unwrap_or_default();
        }
    }

    /// Makes each member own what [`Sticky`] gives it.
    pub fn settle(&mut self) {
        let group = self.group();
        let result = Sticky::new().assign(&group, &self.previous(&group));
        self.adopt(&result.expect("sticky assigns any valid group"));
    }
}

impl Workload {
    /// Generates this workload for a group that starts with `size` members.
    pub fn input(self, size: usize, phase: Phase) -> Input {
        let mut rng = Rng::with_seed(0x5eed);
        let topics = self.topics(size, &mut rng);
        let members = (0..size)
            .map(|position| {
                let member = self.member(position, &topics, &mut rng);
                (member, self.owned_at_start(&topics, position))
            })
            .collect();
        let mut input = Input { topics, members };
        if phase == Phase::After {
            input.settle();
            self.change_members(&mut input, &mut rng);
        }
        input
    }

    fn change_members(self, input: &mut Input, rng: &mut Rng) {
        let size = input.members.len();
        // The first member stays and nobody takes its position: without the one member that
        // differs, `odd-one` would be `uniform`.
        for _ in 0..(size / 100).max(1) {
            input.members.remove(draw(rng, 1, input.members.len()));
        }
        for _ in 0..(size / 10).max(1) {
            let member = self.member(draw(rng, 1, size), &input.topics, rng);
            input.members.push((member, Partitions::default()));
        }
    }
}

/// A number from `start` up to but excluding `end`, the same on 32-bit and 64-bit platforms.
pub fn draw(rng: &mut Rng, start: usize, end: usize) -> usize {
    rng.u64(start as u64..end as u64) as usize
}

/// An id as a broker makes it for a Java consumer: the client id, then a random UUID.
pub fn member_id(rng: &mut Rng) -> String {
    format!(
        "consumer-order-fulfilment-service-1-{:08x}-{:04x}-4{:03x}-{:04x}-{:012x}",
        rng.u32(..),
        rng.u16(..),
        rng.u16(..0x1000),
        rng.u16(0x8000..0xc000),
        rng.u64(..1 << 48),
    )
}

/// The name of the topic with this number. Names do not sort in the order of their numbers.
pub fn topic_name(number: usize) -> String {
    const DOMAINS: [&str; 5] = ["orders", "payments", "inventory", "shipping", "customers"];
    format!("prod.{}.events-{number}", DOMAINS[number % DOMAINS.len()])
}

/// `count` different racks out of `racks`, named like availability zones.
pub fn draw_racks(rng: &mut Rng, count: usize, racks: usize) -> Vec<String> {
    let name = |rack| format!("us-east-1{}", char::from(b'a' + rack as u8));
    distinct(rng, count, racks).into_iter().map(name).collect()
}

/// `count` different numbers below `end`, in random order.
pub fn distinct(rng: &mut Rng, count: usize, end: usize) -> Vec<usize> {
    let mut numbers: Vec<_> = (0..end).collect();
    for index in 0..count {
        numbers.swap(index, draw(rng, index, end));
    }
    numbers.truncate(count);
    numbers
}
