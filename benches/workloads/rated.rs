//! Seeded groups whose partitions have rates, for `Weighted` and for what calls it.

use assignor::{Member, Topic};
use fastrand::Rng;

/// A shape of group. Rates follow Zipf's law, in random order, unless the shape says otherwise.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    /// Everybody takes the same 100 topics, which have a partition for each member.
    Identical,
    /// There is a topic of 100 partitions for each member, and each takes a random 100 topics.
    Random,
    /// As `Identical`, with capacities from 1 to 100 and everything in one of three racks.
    Unequal,
    /// Member `i` takes topics `i` and `i + 1`, which have 1 to 20 partitions.
    Chain,
    /// Each member has its own topic of 1 to 20 partitions.
    Own,
    /// One topic has 2.5 partitions for each member, with rates within 10% of each other.
    Level,
}

impl Shape {
    /// Returns each topic with its partitions' rates, for a group of `size` members.
    pub fn topics(self, size: usize, rng: &mut Rng) -> Vec<(Topic, Vec<u64>)> {
        let sizes = match self {
            Self::Identical | Self::Unequal => vec![size; 100],
            Self::Random => vec![100; size],
            Self::Chain => (0..=size).map(|_| rng.u32(1..=20) as usize).collect(),
            Self::Own => (0..size).map(|_| rng.u32(1..=20) as usize).collect(),
            Self::Level => vec![size * 5 / 2],
        };
        let rate = |rank| match self {
            Self::Level => rng.u64(1_000..=1_100),
            _ => 1_000_000_000 / rank as u64,
        };
        let mut rates: Vec<u64> = (1..=sizes.iter().sum::<usize>()).map(rate).collect();
        rng.shuffle(&mut rates);
        let topic = |(number, &partitions): (usize, &usize)| {
            let mut topic = Topic::new(format!("t{number}"), partitions as i32);
            if self == Self::Unequal {
                topic = topic.with_racks((0..partitions).map(|_| [rack(rng)]));
            }
            (topic, rates.split_off(rates.len() - partitions))
        };
        sizes.iter().enumerate().map(topic).collect()
    }

    /// Returns the member with this number. Past the last topic, members start again at the first.
    pub fn member(self, number: usize, topics: &[Topic], rng: &mut Rng) -> Member {
        let (id, names) = (format!("C{number}"), topics.iter().map(Topic::name));
        let name = |number: usize| topics[number % topics.len()].name();
        match self {
            Self::Identical | Self::Level => Member::new(id, names),
            Self::Random => Member::new(id, rng.choose_multiple(names, 100)),
            Self::Unequal => {
                (Member::new(id, names).with_capacity(rng.u32(1..=100))).with_rack(rack(rng))
            }
            Self::Chain => Member::new(id, [name(number), name(number + 1)]),
            Self::Own => Member::new(id, [name(number)]),
        }
    }
}

fn rack(rng: &mut Rng) -> &'static str {
    ["a", "b", "c"][rng.u32(..3) as usize]
}
