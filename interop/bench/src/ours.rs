//! This library's side of each race.

use std::hint::black_box;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use assignor::protocol::{JoinedMember, MemberAssignment, Plan, Round, Subscription, Version};
use assignor::{Assignment, Assignor, CooperativeSticky, Group, Member, Partitions, Topic};

use crate::contender::Runner;
use crate::workloads::{GENERATION, Input, generation_of};

/// Times `calls` calls, each with the freeing of the result before it: the peers' collectors do
/// that work for them.
fn time_calls<T>(
    calls: u32,
    last: &mut Option<T>,
    mut call: impl FnMut() -> Result<T>,
) -> Result<Option<Vec<Duration>>> {
    let time = |_| {
        let start = Instant::now();
        *last = None;
        *last = Some(black_box(call()?));
        Ok(start.elapsed())
    };
    (0..calls).map(time).collect::<Result<_>>().map(Some)
}

/// [`Assignor::assign`].
pub struct Assign {
    strategy: Box<dyn Assignor>,
    arguments: Option<(Group, Assignment)>,
    last: Option<Assignment>,
}

impl Assign {
    pub fn new(strategy: Box<dyn Assignor>) -> Self {
        Self {
            strategy,
            arguments: None,
            last: None,
        }
    }
}

impl Runner for Assign {
    fn load(&mut self, input: &Input) -> Result<()> {
        let group = input.group();
        let previous = input.previous(&group);
        self.arguments = Some((group, previous));
        Ok(())
    }

    fn time(&mut self, calls: u32, _: Duration) -> Result<Option<Vec<Duration>>> {
        let (group, previous) = self.arguments.as_ref().context("nothing is loaded")?;
        time_calls(calls, &mut self.last, || {
            Ok(self.strategy.assign(black_box(group), previous)?)
        })
    }

    fn result(&mut self, _: &Input, _: &Group) -> Result<Assignment> {
        self.last.take().context("nothing was timed")
    }
}

/// The leader's round for `cooperative-sticky`, from JoinGroup bytes to SyncGroup bytes.
#[derive(Default)]
pub struct LeaderRound {
    topics: Vec<Topic>,
    join_group: Vec<(String, Vec<u8>)>,
    last: Option<Plan>,
}

impl Runner for LeaderRound {
    fn load(&mut self, input: &Input) -> Result<()> {
        self.topics = input.topics.clone();
        self.join_group = (input.members.iter())
            .map(|(member, owned)| Ok((member.id().to_owned(), subscription(member, owned)?)))
            .collect::<Result<_>>()?;
        Ok(())
    }

    fn time(&mut self, calls: u32, _: Duration) -> Result<Option<Vec<Duration>>> {
        let strategy = CooperativeSticky::new();
        time_calls(calls, &mut self.last, || {
            let members = (black_box(&self.join_group).iter())
                .map(|(id, metadata)| JoinedMember::new(id, None, metadata));
            let round = Round::new(&strategy, GENERATION + 1, members)?;
            let plan = round.assign(&self.topics)?;
            plan.encoded_assignments()
                .for_each(|bytes| _ = black_box(bytes));
            Ok(plan)
        })
    }

    fn result(&mut self, _: &Input, group: &Group) -> Result<Assignment> {
        let plan = self.last.take().context("nothing was timed")?;
        let mut result = Assignment::builder(group);
        for (member, bytes) in plan.encoded_assignments() {
            for (topic, partition) in MemberAssignment::decode(bytes)?.partitions().iter() {
                result.assign(member, topic, partition)?;
            }
        }
        Ok(result.build())
    }
}

/// The bytes that a Java member would send.
fn subscription(member: &Member, owned: &Partitions) -> Result<Vec<u8>> {
    let generation = generation_of(owned);
    let mut subscription = Subscription::new(member.topics())
        .with_owned(owned.clone())
        .with_generation(generation)
        .with_user_data(generation.to_be_bytes());
    if let Some(rack) = member.rack() {
        subscription = subscription.with_rack(rack);
    }
    Ok(subscription.encode(Version::V3)?)
}
