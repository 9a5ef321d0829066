//! A question put to kafka-clients, its answer, and the checks on the pair.
//! `interop/differential` shares this file, and `Differential.java` there answers.

use std::collections::BTreeMap;

use assignor::protocol::{
    JoinedMember, MemberAssignment, Membership, Round, Subscription, Version,
};
use assignor::{Assignment, Assignor, Group, Partitions, Range, RoundRobin, Topic, strategy};
use serde::{Deserialize, Serialize};

/// How many of the first groups are kept for `cargo test`.
pub const SAMPLE_SIZE: usize = 30;

const VERSIONS: [Version; 4] = [Version::V0, Version::V1, Version::V2, Version::V3];

/// A group, and our bytes for its first member.
#[derive(Debug, Serialize, Deserialize)]
pub struct Question {
    /// The racks of each partition of each topic.
    pub topics: BTreeMap<String, Vec<Vec<String>>>,
    pub members: Vec<Member>,
    pub written: Written,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Member {
    pub id: String,
    pub instance_id: Option<String>,
    pub subscription: Fields,
}

/// The fields of a subscription. Its owned partitions and user data also serve as an assignment.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Fields {
    pub topics: Vec<String>,
    pub user_data: Option<Hex>,
    pub owned: Partitions,
    pub generation: i32,
    pub rack: Option<String>,
}

/// One member's messages, as one side writes them.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct Written {
    /// At versions 0 to 3.
    subscriptions: [Hex; 4],
    assignments: [Hex; 4],
    /// The version 1 subscription that follows that assignment, under each sticky strategy.
    sticky: Hex,
    cooperative: Hex,
}

/// What one side finds in a [`Written`].
#[derive(Debug, PartialEq, Deserialize)]
struct Read {
    subscriptions: [Fields; 4],
    assignments: [(Partitions, Option<Hex>); 4],
    sticky: (Partitions, i32),
    cooperative: (Partitions, i32),
}

/// What Java makes of a [`Question`].
#[derive(Debug, Deserialize)]
pub struct Answer {
    /// Every member's subscription.
    joins: Vec<Hex>,
    range: Assignment,
    roundrobin: Assignment,
    written: Written,
    read: Read,
}

/// Panics unless both sides assign alike, and each reads what the other wrote.
pub fn check(seed: usize, question: &Question, java: &Answer) {
    let first = &question.members[0].subscription;
    let expected = first.expected_reading();
    assert_eq!(
        first.write(),
        question.written,
        "group {seed}: our bytes have changed"
    );
    assert_eq!(java.read, expected, "group {seed}: Java reads our bytes");
    assert_eq!(
        java.written.read(),
        expected,
        "group {seed}: we read Java's bytes"
    );
    // Java keeps a repeated topic, and does not sort an assignment or sticky user data.
    if first.topics.len() == expected.subscriptions[0].topics.len() {
        let (ours, theirs) = (&question.written, &java.written);
        assert_eq!(ours.subscriptions, theirs.subscriptions, "group {seed}");
        assert_eq!(ours.cooperative, theirs.cooperative, "group {seed}");
    }

    let range = question.lead(&Range::new(), &java.joins);
    assert_eq!(range, java.range, "group {seed}: range of {question:?}");
    let round_robin = question.lead(&RoundRobin::java(), &java.joins);
    assert_eq!(
        round_robin, java.roundrobin,
        "group {seed}: roundrobin of {question:?}"
    );
}

impl Question {
    /// Whether this group tests Range's rack logic.
    pub fn racks_change_range(&self) -> bool {
        let range = |with_racks: bool| {
            let members = self.members.iter().map(|member| {
                let Fields { topics, rack, .. } = &member.subscription;
                let rack = rack.clone().filter(|_| with_racks).unwrap_or_default();
                let plain = assignor::Member::new(&member.id, topics).with_rack(rack);
                (member.instance_id.iter()).fold(plain, assignor::Member::with_instance_id)
            });
            let group = Group::new(self.metadata(), members).unwrap();
            Range::new().assign(&group, &Assignment::default()).unwrap()
        };
        range(true) != range(false)
    }

    fn metadata(&self) -> impl Iterator<Item = Topic> {
        let topics = self.topics.iter();
        topics.map(|(name, racks)| Topic::new(name, racks.len() as i32).with_racks(racks))
    }

    /// What the members receive when we lead, and they join with these bytes.
    fn lead(&self, strategy: &dyn Assignor, joins: &[Hex]) -> Assignment {
        let members = self.members.iter().zip(joins).map(|(member, Hex(bytes))| {
            JoinedMember::new(&member.id, member.instance_id.as_deref(), bytes)
        });
        let round = Round::new(strategy, 1, members).unwrap();
        let plan = round.assign(self.metadata()).unwrap();
        let read = |bytes| {
            MemberAssignment::decode(bytes)
                .unwrap()
                .partitions()
                .clone()
        };
        Assignment::new(
            plan.encoded_assignments()
                .map(|(id, bytes)| (id, read(bytes))),
        )
        .unwrap()
    }
}

impl Fields {
    pub fn write(&self) -> Written {
        let mut assignment = MemberAssignment::new(self.owned.clone());
        let mut subscription = Subscription::new(&self.topics)
            .with_owned(self.owned.clone())
            .with_generation(self.generation)
            .with_rack(self.rack.clone().unwrap_or_default());
        if let Some(Hex(user_data)) = &self.user_data {
            assignment = assignment.with_user_data(user_data.clone());
            subscription = subscription.with_user_data(user_data.clone());
        }
        let rejoin = |strategy: &str| {
            let member = Membership::new(strategy.parse().unwrap(), &self.topics);
            let mut member = member.with_version(Version::V1);
            let bytes = assignment.encode(Version::V3).unwrap();
            member.joined(self.generation);
            let change = member.sync(strategy, self.generation, &bytes).unwrap();
            assert_eq!(change.add(), &self.owned);
            Hex(member.join().unwrap().protocols().next().unwrap().1.into())
        };
        Written {
            subscriptions: VERSIONS.map(|version| Hex(subscription.encode(version).unwrap())),
            assignments: VERSIONS.map(|version| Hex(assignment.encode(version).unwrap())),
            sticky: rejoin("sticky"),
            cooperative: rejoin("cooperative-sticky"),
        }
    }

    /// Worked out from Kafka's schemas, with neither side's codec.
    fn expected_reading(&self) -> Read {
        let mut v3 = self.clone();
        v3.topics.sort();
        v3.topics.dedup();
        let v2 = Self {
            rack: None,
            ..v3.clone()
        };
        let v1 = Self {
            generation: -1,
            ..v2.clone()
        };
        let v0 = Self {
            owned: Partitions::new(),
            ..v1.clone()
        };
        Read {
            subscriptions: [v0, v1, v2, v3],
            assignments: VERSIONS.map(|_| (self.owned.clone(), self.user_data.clone())),
            sticky: (self.owned.clone(), self.generation),
            cooperative: (self.owned.clone(), self.generation),
        }
    }
}

impl Written {
    fn read(&self) -> Read {
        let claim = |Hex(bytes): &Hex, name| {
            let claim = Subscription::decode(bytes)
                .unwrap()
                .claim(&strategy(name).unwrap());
            (claim.partitions().clone(), claim.generation())
        };
        let subscriptions = self.subscriptions.each_ref().map(|Hex(bytes)| {
            let read = Subscription::decode(bytes).unwrap();
            Fields {
                topics: read.topics().map(String::from).collect(),
                user_data: read.user_data().map(|bytes| Hex(bytes.into())),
                owned: read.owned().clone(),
                generation: read.generation(),
                rack: read.rack().map(String::from),
            }
        });
        let assignments = self.assignments.each_ref().map(|Hex(bytes)| {
            let read = MemberAssignment::decode(bytes).unwrap();
            (
                read.partitions().clone(),
                read.user_data().map(|bytes| Hex(bytes.into())),
            )
        });
        Read {
            subscriptions,
            assignments,
            sticky: claim(&self.sticky, "sticky"),
            cooperative: claim(&self.cooperative, "cooperative-sticky"),
        }
    }
}

/// Bytes, which are hexadecimal text in JSON.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Hex(#[serde(with = "hex")] pub Vec<u8>);
