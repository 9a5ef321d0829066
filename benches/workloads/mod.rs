//! Seeded benchmark groups, built on the public API alone.
//!
//! `benches/assign.rs` and the race against other clients in `interop/bench` share them.
//! docs/performance.md describes each.

pub mod draw;
mod shapes;

use std::fmt;

use assignor::{Assignment, Assignor, Claim, Group, Member, Partitions, Sticky, Topic};
use fastrand::Rng;

use draw::draw;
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
    /// The rebalances that are measured. One is enough where members own something from the start.
    pub fn phases(self) -> &'static [Phase] {
        if self.starts_owned() {
            &[Phase::Fresh]
        } else {
            &Phase::ALL
        }
    }

    /// The name of one rebalance in tables.
    pub fn label(self, phase: Phase) -> String {
        match self.phases() {
            [_] => self.name().to_owned(),
            _ => format!("{}, {phase}", self.name()),
        }
    }

    /// Generates this workload for a group that starts with `size` members.
    pub fn input(self, size: usize, phase: Phase) -> Input {
        let mut rng = Rng::with_seed(0x5eed);
        let topics = self.topics(size, &mut rng);
        let member = |position| self.member(position, &topics, &mut rng);
        let members: Vec<_> = (0..size).map(member).collect();
        let owned = self.owned_at_start(&topics, &members);
        let members = members.into_iter().zip(owned).collect();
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
