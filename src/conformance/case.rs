//! A seeded group just before a rebalance, and the ways to make it smaller.

use fastrand::Rng;

use crate::{Claim, GroupState, Member, Partitions, Topic};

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

    pub fn state(&self) -> GroupState {
        let members = self.members.iter().map(|(member, _)| member.clone());
        let mut state = GroupState::new(self.topics.clone(), members).expect("a case is valid");
        for (member, claim) in &self.members {
            (state.set_claim(member.id(), claim.clone())).expect("the group has this member");
        }
        state
    }

    pub fn json(&self) -> String {
        let topics = (self.topics.iter()).map(|topic| (topic.name(), topic_json(topic)));
        let members = self.members.iter();
        let members = members.map(|(member, claim)| (member.id(), member_json(member, claim)));
        object([("topics", object(topics)), ("members", object(members))])
    }

    /// The same case with a letter in front of each topic's name and each member's id.
    pub fn renamed(&self) -> Self {
        let rename = |name: &str| format!("x{name}");
        let topics = self.topics.iter().cloned().map(|mut topic| {
            topic.name = rename(&topic.name);
            topic
        });
        let members = self.members.iter().map(|(member, claim)| {
            let renamed = member.clone().with_id(rename(member.id()));
            let owned = (claim.partitions().iter()).map(|(topic, number)| (rename(topic), number));
            let claim = Claim::new(owned.collect(), claim.generation());
            (renamed.with_topics(member.topics().map(rename)), claim)
        });
        let (topics, members) = (topics.collect(), members.collect());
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

/// The library has no JSON writer. A case's names need no escapes, so `Debug` writes them as JSON.
fn object<'a>(entries: impl IntoIterator<Item = (&'a str, String)>) -> String {
    let entries = entries
        .into_iter()
        .map(|(key, value)| format!("{key:?}: {value}"));
    format!("{{{}}}", Vec::from_iter(entries).join(", "))
}

fn list(items: impl Iterator<Item: std::fmt::Debug>) -> String {
    format!("{:?}", Vec::from_iter(items))
}

fn topic_json(topic: &Topic) -> String {
    let numbers = 0..topic.partition_count();
    let racks = list(
        numbers
            .clone()
            .map(|number| Vec::from_iter(topic.racks(number))),
    );
    let weights = list(numbers.filter_map(|number| topic.weight(number)));
    let entries = [
        Some(("partitions", topic.partition_count().to_string())),
        topic.has_racks().then_some(("racks", racks)),
        topic.has_weights().then_some(("weights", weights)),
    ];
    object(entries.into_iter().flatten())
}

fn member_json(member: &Member, claim: &Claim) -> String {
    let owned =
        object((claim.partitions().topics()).map(|(name, numbers)| (name, list(numbers.iter()))));
    let entries = [
        Some(("topics", list(member.topics()))),
        Some(("owned", owned)),
        (claim.generation() >= 0).then(|| ("generation", claim.generation().to_string())),
        member
            .instance_id()
            .map(|id| ("instance_id", format!("{id:?}"))),
        member.rack().map(|rack| ("rack", format!("{rack:?}"))),
    ];
    object(entries.into_iter().flatten())
}
