//! A seeded group just before a rebalance, and the ways to make it smaller.

use fastrand::Rng;

use crate::{Claim, Member, Partitions, Topic};

const RACKS: [&str; 3] = ["a", "b", "c"];
const MOST: u32 = 8;

/// Every name in a case is made of letters, digits and hyphens.
#[derive(Clone, Debug)]
pub(super) struct Case {
    pub topics: Vec<Topic>,
    pub members: Vec<(Member, Claim)>,
}

impl Case {
    /// Only fixed-width numbers are drawn, so that a seed gives one group on every platform.
    pub fn draw(seed: u64) -> Self {
        let rng = &mut Rng::with_seed(seed);
        let (has_racks, has_weights, alike) = (rng.bool(), rng.bool(), rng.bool());
        let rack = |rng: &mut Rng| RACKS[usize::from(rng.u8(..3))];
        let usual_size = rng.i32(1..=MOST as i32);
        let topics = (0..rng.u32(1..=MOST)).map(|number| {
            let size = if rng.bool() {
                usual_size
            } else {
                rng.i32(0..=MOST as i32)
            };
            let mut topic = Topic::new(format!("t{number}"), size);
            if has_racks {
                topic = topic.with_racks((0..size).map(|_| [rack(rng), rack(rng)]));
            }
            if has_weights && size > 0 {
                topic = topic.with_weights((0..size).map(|_| rng.u64(..10).pow(2)));
            }
            topic
        });
        let topics: Vec<Topic> = topics.collect();
        let count = rng.u32(1..=MOST);
        let members = (0..count)
            .zip(draw_claims(rng, &topics, count))
            .map(|(number, claim)| {
                let taken = topics.iter().filter(|_| alike || rng.bool());
                let mut member = Member::new(format!("C{number}"), taken.map(Topic::name));
                if has_racks && rng.u8(..8) > 0 {
                    member = member.with_rack(rack(rng));
                }
                if rng.u8(..4) == 0 {
                    member = member.with_instance_id(format!("pod-{}", MOST - number));
                }
                (member, claim)
            });
        let members = members.collect();
        Self { topics, members }
    }

    /// The cases that lack one thing that this has, those that lack most first.
    pub fn smaller(&self) -> Vec<Self> {
        let mut cases = Vec::new();
        let mut edit = |change: &dyn Fn(&mut Self)| {
            let mut case = self.clone();
            change(&mut case);
            if !case.members.is_empty()
                && (&case.topics, &case.members) != (&self.topics, &self.members)
            {
                cases.push(case);
            }
        };
        for (index, (member, claim)) in self.members.iter().enumerate() {
            edit(&|case| drop(case.members.remove(index)));
            edit(&|case| case.members[index].1 = Claim::default());
            edit(&|case| case.members[index].0 = Member::new(member.id(), member.topics()));
            for (topic, partition) in claim.partitions() {
                let mut rest = claim.partitions().clone();
                rest.remove(topic, partition);
                edit(&|case| case.members[index].1 = Claim::new(rest.clone(), claim.generation()));
            }
        }
        for (index, topic) in self.topics.iter().enumerate() {
            let count = topic.partition_count();
            edit(&|case| {
                case.topics.remove(index);
                for (member, _) in &mut case.members {
                    let others = member.topics().filter(|name| *name != topic.name());
                    *member = member.clone().with_topics(others);
                }
            });
            edit(&|case| {
                case.topics[index] = topic
                    .clone()
                    .with_partition_count(count.min((count - 1).max(1)))
            });
            edit(&|case| case.topics[index] = Topic::new(topic.name(), count));
        }
        cases
    }
}

/// The first few members own most partitions, as before others join. Now and then a partition has a
/// second claimant, and one past the end of each topic is claimed too.
fn draw_claims(rng: &mut Rng, topics: &[Topic], members: u32) -> Vec<Claim> {
    let mut owned = vec![Partitions::new(); members as usize];
    let owners = rng.u32(..=members);
    for topic in topics.iter().filter(|_| owners > 0) {
        for partition in 0..=topic.partition_count() {
            for _ in 0..[0, 1, 1, 1, 1, 1, 1, 2][usize::from(rng.u8(..8))] {
                owned[rng.u32(..owners) as usize].insert(topic.name(), partition);
            }
        }
    }
    let claim = |owned: Partitions| match owned.is_empty() {
        true => Claim::default(),
        false => Claim::new(owned, rng.i32(4..=5)),
    };
    owned.into_iter().map(claim).collect()
}
