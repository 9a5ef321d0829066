//! Seeded small groups in mid-rebalance, with every irregularity that the model allows.

use assignor::{Assignment, Claim, Group, Member, Partitions, Topic};
use fastrand::Rng;

const RACKS: [&str; 4] = ["a", "b", "c", "d"];

#[derive(Clone, Debug)]
pub struct Scene {
    pub topics: Vec<Topic>,
    pub members: Vec<Member>,
    /// Some are of members that have left.
    pub claims: Vec<(String, Claim)>,
}

impl Scene {
    /// A group of up to `size` topics, of up to `size + 2` partitions, and as many members.
    pub fn random(seed: u64, size: usize) -> Self {
        let rng = &mut Rng::with_seed(seed);
        let racks = if rng.bool() {
            2 + below(rng, RACKS.len() - 1)
        } else {
            0
        };
        let topics: Vec<_> = (0..1 + below(rng, size))
            .map(|number| topic(rng, number, size, racks))
            .collect();
        let count = below(rng, size + 3);
        let lists = subscriptions(rng, topics.len(), count);
        let members = lists.into_iter().enumerate().map(|(number, list)| {
            let mut member = Member::new(
                format!("C{number}"),
                list.iter().map(|topic| format!("t{topic}")),
            );
            if racks > 0 && rng.u8(..8) > 0 {
                member = member.with_rack(RACKS[below(rng, racks)]);
            }
            if rng.u8(..4) == 0 {
                member = member.with_instance_id(format!("pod-{}", 20 * size - number));
            }
            member
        });
        let members: Vec<_> = members.collect();
        let claims = claims(rng, &topics, &members);
        Self {
            topics,
            members,
            claims,
        }
    }

    /// The same topics and claims, with every member on every topic and in no rack.
    pub fn made_identical(mut self) -> Self {
        for member in &mut self.members {
            *member = Member::new(member.id(), self.topics.iter().map(Topic::name));
        }
        self
    }

    pub fn group(&self) -> Group {
        Group::new(&self.topics, &self.members).unwrap()
    }

    pub fn previous(&self) -> Assignment {
        Assignment::from_claims(
            &self.group(),
            self.claims.iter().map(|(id, claim)| (id, claim)),
        )
        .unwrap()
    }

    pub fn position(&self, id: &str) -> Option<usize> {
        self.members.iter().position(|member| member.id() == id)
    }

    /// The member with the one highest claim on a partition, worked out without the library.
    pub fn owner(&self, topic: &str, partition: i32) -> Option<usize> {
        let claims = self
            .claims
            .iter()
            .filter(|(_, claim)| claim.partitions().contains(topic, partition));
        let present =
            claims.filter_map(|(id, claim)| Some((claim.generation(), self.position(id)?)));
        let mut claims: Vec<_> = present.collect();
        claims.sort_unstable();
        match claims[..] {
            [.., (second, _), (first, _)] if first == second => None,
            [.., (_, member)] => Some(member),
            [] => None,
        }
    }
}

/// `Rng::usize` draws differently on 32-bit targets, and the digests must hold there too.
fn below(rng: &mut Rng, bound: usize) -> usize {
    rng.u32(..bound as u32) as usize
}

fn topic(rng: &mut Rng, number: usize, size: usize, racks: usize) -> Topic {
    let partitions = rng.i32(0..=size as i32 + 2);
    let topic = Topic::new(format!("t{number}"), partitions);
    if racks == 0 || rng.u8(..8) == 0 {
        return topic;
    }
    let replicas = |_| {
        (0..below(rng, 4))
            .map(|_| RACKS[below(rng, racks)])
            .collect::<Vec<_>>()
    };
    topic.with_racks((0..partitions).map(replicas))
}

/// Topic numbers for each member. One past the last is a topic that does not exist.
fn subscriptions(rng: &mut Rng, topics: usize, members: usize) -> Vec<Vec<usize>> {
    let subset = |rng: &mut Rng| (0..=topics).filter(|_| rng.bool()).collect::<Vec<_>>();
    let (shape, few) = (rng.u8(..5), [subset(rng), subset(rng), subset(rng)]);
    let list = |_| {
        let at = below(rng, topics);
        match shape {
            0 => (0..topics).collect(),
            1 => few[below(rng, few.len())].clone(),
            2 => vec![at, at + 1],
            3 => (0..=at).collect(),
            _ => subset(rng),
        }
    };
    (0..members).map(list).collect()
}

fn claims(rng: &mut Rng, topics: &[Topic], members: &[Member]) -> Vec<(String, Claim)> {
    let claimants = 1 + below(rng, members.len() + 1);
    let mut owned = vec![Partitions::new(); claimants];
    let owned_in_eight = [0, 5, 8, 8][below(rng, 4)];
    for topic in topics {
        let subscribes = |&at: &usize| {
            members
                .get(at)
                .is_none_or(|m| m.topics().any(|t| t == topic.name()))
        };
        let subscribers: Vec<_> = (0..claimants).filter(subscribes).collect();
        for partition in -1..=topic.partition_count() {
            if !subscribers.is_empty() && rng.u8(..8) < owned_in_eight {
                owned[subscribers[below(rng, subscribers.len())]].insert(topic.name(), partition);
            }
            while rng.u8(..8) == 0 {
                owned[below(rng, claimants)].insert(topic.name(), partition);
            }
        }
    }
    let claim = |(at, partitions)| {
        (
            format!("C{at}"),
            Claim::new(partitions, [-1, 4, 5, 5][below(rng, 4)]),
        )
    };
    owned.into_iter().enumerate().map(claim).collect()
}
