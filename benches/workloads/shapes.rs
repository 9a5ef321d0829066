//! The topics, subscriptions and racks of each workload, for a group of any size.

use std::collections::HashMap;

use assignor::{Member, Partitions, Topic};
use fastrand::Rng;

use super::draw::{distinct, draw, draw_racks, member_id, topic_name};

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
    /// As `Stairs`, with each partition and each member in one of 3 racks.
    RackedStairs,
    /// As `Stairs` with 300 partitions a topic, each in 3 of 30 racks.
    Nested30,
    /// As `Stairs`, with each partition in 3 of 12 racks.
    Nested12,
    /// `n` topics of 10 partitions, each in one of 3 racks; each member takes 3 random topics.
    Sparse,
    /// As `Chain` with 49 to 51 partitions a topic, and member `i` starts out owning topic `i`.
    LongChain,
    /// As `Nested30` with 270 to 330 partitions a topic, so that balance leaves some choice.
    Ragged,
    /// As `Chain` with 45 to 55 partitions a topic, each in one of 3 racks.
    RackedChain,
}

impl Workload {
    /// The seven that are raced against other clients, then those that are hard for our method.
    pub const ALL: [Self; 15] = [
        Self::Typical,
        Self::Uniform,
        Self::OddOne,
        Self::Random,
        Self::Racks,
        Self::Chain,
        Self::Stairs,
        Self::ManyRacks,
        Self::RackedStairs,
        Self::Nested30,
        Self::Nested12,
        Self::Sparse,
        Self::LongChain,
        Self::Ragged,
        Self::RackedChain,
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
            Self::Nested30 => "nested-30",
            Self::Nested12 => "nested-12",
            Self::Sparse => "sparse",
            Self::Ragged => "ragged",
            Self::RackedChain => "racked-chain",
        }
    }

    /// The number of members in the published figures.
    pub fn size(self) -> usize {
        match self {
            Self::Typical => 32,
            Self::Nested30 | Self::Ragged => 300,
            Self::Stairs | Self::RackedStairs | Self::Nested12 => 500,
            Self::Random | Self::Racks | Self::Chain | Self::ManyRacks => 1_000,
            Self::Uniform | Self::OddOne => 2_000,
            Self::LongChain | Self::RackedChain => 10_000,
            Self::Sparse => 20_000,
        }
    }

    pub(super) fn topics(self, size: usize, rng: &mut Rng) -> Vec<Topic> {
        let (topics, fewest, most) = match self {
            Self::Typical => (10, 2 * size, 2 * size),
            Self::Uniform | Self::OddOne => (500, size, size),
            Self::Random => (size, 1, 200),
            Self::Racks => (100, size, size),
            Self::Chain => (size + 1, 100, 100),
            Self::Stairs | Self::RackedStairs | Self::Nested12 => (size, 200, 200),
            Self::Nested30 => (size, 300, 300),
            Self::Ragged => (size, 270, 330),
            Self::Sparse => (size, 10, 10),
            Self::RackedChain => (size + 1, 45, 55),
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
            Self::Sparse => distinct(rng, 3, count),
            Self::Chain | Self::LongChain | Self::RackedChain => vec![position, position + 1],
            Self::Stairs | Self::RackedStairs | Self::Nested30 | Self::Nested12 | Self::Ragged => {
                (0..=position).collect()
            }
        };
        let names = numbers.iter().map(|&topic| topics[topic].name());
        let member = Member::new(member_id(rng), names);
        match self.replicas_and_racks() {
            Some((_, racks)) => member.with_rack(draw_racks(rng, 1, racks).remove(0)),
            None => member,
        }
    }

    /// Says whether members own partitions even in the first rebalance.
    pub fn starts_owned(self) -> bool {
        use Workload::{LongChain, Nested12, Nested30, RackedChain, Ragged, Sparse};
        matches!(
            self,
            Nested30 | Nested12 | Sparse | LongChain | Ragged | RackedChain
        )
    }

    /// Lists what each member starts with. A topic's subscribers own its partitions in turns,
    /// except that in `LongChain` member `i` owns topic `i`.
    pub(super) fn owned_at_start(self, topics: &[Topic], members: &[Member]) -> Vec<Partitions> {
        let mut owned = vec![Partitions::default(); members.len()];
        if !self.starts_owned() {
            return owned;
        }
        let mut subscribers = HashMap::<_, Vec<_>>::new();
        for (index, member) in members.iter().enumerate() {
            (member.topics()).for_each(|topic| subscribers.entry(topic).or_default().push(index));
        }
        for (number, topic) in topics.iter().enumerate() {
            let owners = match self {
                Self::LongChain => Vec::from_iter((number < members.len()).then_some(number)),
                _ => subscribers.remove(topic.name()).unwrap_or_default(),
            };
            for (partition, &owner) in (0..topic.partition_count()).zip(owners.iter().cycle()) {
                owned[owner].insert(topic.name(), partition);
            }
        }
        owned
    }

    fn replicas_and_racks(self) -> Option<(usize, usize)> {
        match self {
            Self::Racks | Self::RackedStairs | Self::Sparse | Self::RackedChain => Some((1, 3)),
            Self::ManyRacks | Self::Nested12 => Some((3, 12)),
            Self::Nested30 | Self::Ragged => Some((3, 30)),
            _ => None,
        }
    }
}
