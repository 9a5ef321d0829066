//! The topics, subscriptions and racks of each workload, for a group of any size.

use assignor::{Member, Partitions, Topic};
use fastrand::Rng;

use super::{distinct, draw, draw_racks, member_id, topic_name};

/// A shape of group. Below, `n` is the number of members that it starts with.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Workload {
    /// 10 topics of `2n` partitions; everybody takes them all.
    Typical,
    /// 500 topics of `n` partitions; everybody takes them all.
    Uniform,
    /// As `Uniform`, but one member takes only one topic.
    OddOne,
    /// `n` topics of 1 to 200 partitions; each member takes a random tenth, 100 at most.
    Random,
    /// 100 topics of `n` partitions; everybody takes them all. Each partition and each member
    /// is in one of 3 racks.
    Racks,
    /// `n + 1` topics of 100 partitions; member `i` takes topics `i` and `i + 1`.
    Chain,
    /// `n` topics of 200 partitions; member `i` takes topics 0 to `i`.
    Stairs,
    /// `n` topics of 100 partitions, taken as in `Random`. Each partition is in 3 of 12 racks.
    ManyRacks,
    /// As `Chain` with 49 to 51 partitions a topic, and member `i` starts out owning topic `i`.
    LongChain,
    /// As `Stairs`, with each partition and each member in one of 3 racks.
    RackedStairs,
}

impl Workload {
    /// The seven that are raced against other clients, then the three that watch weak spots.
    pub const ALL: [Self; 10] = [
        Self::Typical,
        Self::Uniform,
        Self::OddOne,
        Self::Random,
        Self::Racks,
        Self::Chain,
        Self::Stairs,
        Self::ManyRacks,
        Self::LongChain,
        Self::RackedStairs,
    ];

    /// The name in tables and on the command line.
    pub fn name(self) -> &'static str {
        match self {
            Self::Typical => "typical",
            Self::Uniform => "uniform",
            Self::OddOne => "odd-one",
            Self::Random => "random",
            Self::Racks => "racks",
            Self::Chain => "chain",
            Self::Stairs => "stairs",
            Self::ManyRacks => "many-racks",
            Self::LongChain => "long-chain",
            Self::RackedStairs => "racked-stairs",
        }
    }

    /// The number of members in the published figures.
    pub fn size(self) -> usize {
        match self {
            Self::Typical => 32,
            Self::Stairs | Self::RackedStairs => 500,
            Self::Random | Self::Racks | Self::Chain | Self::ManyRacks => 1_000,
            Self::Uniform | Self::OddOne => 2_000,
            Self::LongChain => 10_000,
        }
    }

    pub(super) fn topics(self, size: usize, rng: &mut Rng) -> Vec<Topic> {
        let (topics, fewest, most) = match self {
            Self::Typical => (10, 2 * size, 2 * size),
            Self::Uniform | Self::OddOne => (500, size, size),
            Self::Random => (size, 1, 200),
            Self::Racks => (100, size, size),
            Self::Chain => (size + 1, 100, 100),
            Self::Stairs | Self::RackedStairs => (size, 200, 200),
            Self::ManyRacks => (size, 100, 100),
            Self::LongChain => (size + 1, 49, 51),
        };
        let topic = |number| {
            let partitions = draw(rng, fewest, most + 1);
            let topic = Topic::new(topic_name(number), partitions as i32);
            match self.replicas_and_racks() {
                Some((replicas, racks)) => {
                    topic.with_racks((0..partitions).map(|_| draw_racks(rng, replicas, racks)))
                }
                None => topic,
            }
        };
        (0..topics).map(topic).collect()
    }

    pub(super) fn member(self, position: usize, topics: &[Topic], rng: &mut Rng) -> Member {
        let count = topics.len();
        let numbers = match self {
            Self::OddOne if position == 0 => vec![0],
            Self::Typical | Self::Uniform | Self::OddOne | Self::Racks => (0..count).collect(),
            Self::Random | Self::ManyRacks => distinct(rng, (count / 10).clamp(1, 100), count),
            Self::Chain | Self::LongChain => vec![position, position + 1],
            Self::Stairs | Self::RackedStairs => (0..=position).collect(),
        };
        let names = numbers.iter().map(|&topic| topics[topic].name());
        let member = Member::new(member_id(rng), names);
        match self.replicas_and_racks() {
            Some((_, racks)) => member.with_rack(draw_racks(rng, 1, racks).remove(0)),
            None => member,
        }
    }

    pub(super) fn owned_at_start(self, topics: &[Topic], position: usize) -> Partitions {
        if self != Self::LongChain {
            return Partitions::default();
        }
        let topic = &topics[position];
        (0..topic.partition_count())
            .map(|partition| (topic.name(), partition))
            .collect()
    }

    fn replicas_and_racks(self) -> Option<(usize, usize)> {
        match self {
            Self::Racks | Self::RackedStairs => Some((1, 3)),
            Self::ManyRacks => Some((3, 12)),
            _ => None,
        }
    }
}
