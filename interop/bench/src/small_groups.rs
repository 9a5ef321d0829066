//! Seeded small groups in mid-rebalance, on which results are scored.

use assignor::{Member, Partitions, Topic};
use fastrand::Rng;

use crate::workloads::Input;
use crate::workloads::draw::{distinct, draw, draw_racks, member_id, topic_name};

/// A kind of group.
#[derive(Clone, Copy)]
pub struct Kind {
    /// Each member takes a random part of the topics, not all of them.
    mixed: bool,
    /// How many racks each partition is in, out of how many.
    racks: Option<(usize, usize)>,
}

impl Kind {
    pub fn all() -> impl Iterator<Item = Self> {
        let racks = [None, Some((1, 3)), Some((3, 6))].into_iter();
        racks.flat_map(|racks| [false, true].map(|mixed| Self { mixed, racks }))
    }

    pub fn name(self) -> String {
        let subscriptions = if self.mixed { "mixed" } else { "identical" };
        match self.racks {
            Some((replicas, racks)) => format!("{subscriptions}, {replicas} of {racks} racks"),
            None => format!("{subscriptions}, no racks"),
        }
    }

    /// 3 to 12 members settle on 2 to 8 topics of 3 to 32 partitions. Then up to 2 leave and up
    /// to 3 join, at least one in all.
    pub fn generate(self, seed: u64) -> Input {
        let rng = &mut Rng::with_seed(seed);
        let topics: Vec<_> = (0..draw(rng, 2, 9))
            .map(|number| self.topic(number, rng))
            .collect();
        let members = (0..draw(rng, 3, 13))
            .map(|_| self.member(&topics, rng))
            .collect();
        let mut input = Input { topics, members };
        input.settle();
        let leavers = draw(rng, 0, 3);
        for _ in 0..leavers {
            input.members.remove(draw(rng, 0, input.members.len()));
        }
        for _ in 0..draw(rng, usize::from(leavers == 0), 4) {
            input.members.push(self.member(&input.topics, rng));
        }
        // A leader fetches metadata only for the topics that somebody wants.
        let Input { topics, members } = &mut input;
        topics.retain(|topic| {
            let mut wanted = members.iter().flat_map(|(member, _)| member.topics());
            wanted.any(|name| name == topic.name())
        });
        input
    }

    fn topic(self, number: usize, rng: &mut Rng) -> Topic {
        let partitions = rng.i32(3..=32);
        let topic = Topic::new(topic_name(number), partitions);
        match self.racks {
            Some((replicas, racks)) => {
                topic.with_racks((0..partitions).map(|_| draw_racks(rng, replicas, racks)))
            }
            None => topic,
        }
    }

    fn member(self, topics: &[Topic], rng: &mut Rng) -> (Member, Partitions) {
        let all = topics.len();
        let count = if self.mixed {
            draw(rng, 1, all + 1)
        } else {
            all
        };
        let numbers = distinct(rng, count, all).into_iter();
        let names = numbers.map(|number| topics[number].name());
        let mut member = Member::new(member_id(rng), names);
        if let Some((_, racks)) = self.racks {
            member = member.with_rack(draw_racks(rng, 1, racks).remove(0));
        }
        (member, Partitions::default())
    }
}
