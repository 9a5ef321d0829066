//! Seeded groups as `Case.java` reads them, and its results.

use std::collections::BTreeMap;

use assignor::balance::Balancer;
use assignor::protocol::{JoinedMember, Round, Subscription, Version};
use assignor::{Assignment, Assignor, Claim, LastAssignment, Partitions, Topic, strategy};
use fastrand::Rng;
use serde_json::{Value, json};

use crate::generate::Scene;

pub const STICKY: &str = "assignor.kafka.broker.Sticky";

/// Each of the jar's classes, with the native strategy that it stands for.
pub const CLASSES: [(&str, &str); 5] = [
    (STICKY, "sticky"),
    ("assignor.kafka.broker.CoPartitioned", "copartitioned"),
    (
        "assignor.kafka.consumer.CooperativeSticky",
        "cooperative-sticky",
    ),
    (
        "assignor.kafka.consumer.CooperativeCoPartitioned",
        "cooperative-copartitioned",
    ),
    (
        "assignor.kafka.consumer.CooperativeWeighted",
        "cooperative-weighted",
    ),
];

/// Who gets what, and each member's user data.
pub type Outcome = (Assignment, Vec<Option<Vec<u8>>>);

pub struct Case {
    pub scene: Scene,
    strategy: Box<dyn Assignor>,
    /// Each member's JoinGroup bytes.
    joins: BTreeMap<String, Vec<u8>>,
}

impl Case {
    /// One group in 250 is large enough for the library's memory to grow.
    pub fn seeded(seed: u64, label: &str) -> Self {
        let size = if seed.is_multiple_of(250) { 60 } else { 8 };
        Self::new(Scene::random(seed, size), label, seed)
    }

    pub fn new(mut scene: Scene, label: &str, seed: u64) -> Self {
        let rng = &mut Rng::with_seed(seed);
        let strategy = match label {
            "cooperative-weighted" => Box::new(Balancer::new()),
            _ => strategy(label).unwrap(),
        };
        if !label.starts_with("cooperative") {
            // A broker's old target has no generations.
            for (_, claim) in &mut scene.claims {
                *claim = Claim::new(claim.partitions().clone(), -1);
            }
        }
        let joins = scene.members.iter().map(|member| {
            let claim = scene.claims.iter().find(|(id, _)| id == member.id());
            let claim = claim.map(|(_, claim)| claim.clone()).unwrap_or_default();
            let last = LastAssignment::new(claim.partitions().clone(), claim.generation());
            let user_data = match label {
                "cooperative-weighted" => Some(released_report(claim.partitions(), rng)),
                _ => strategy.user_data(Some(&last)),
            };
            let subscription = Subscription::new(member.topics())
                .with_owned(claim.partitions().clone())
                .with_generation(claim.generation())
                .with_rack(member.rack().unwrap_or_default())
                .with_user_data(user_data.unwrap_or_default());
            // In version 1 the generation is in the user data alone.
            let is_old = member.rack().is_none() && rng.u8(..4) == 0;
            let bytes = subscription.encode(if is_old { Version::V1 } else { Version::V3 });
            (member.id().to_owned(), bytes.unwrap())
        });
        let joins = joins.collect();
        Self {
            scene,
            strategy,
            joins,
        }
    }

    /// Whether every member's subscription is of version 3.
    pub fn has_generation_fields(&self) -> bool {
        self.joins.values().all(|bytes| bytes.starts_with(&[0, 3]))
    }

    /// The case as one line, for this Java class.
    pub fn line(&self, class: &str) -> String {
        let racks = |topic: &Topic| {
            let partitions = 0..topic.partition_count();
            Value::from_iter(partitions.map(|it| Vec::from_iter(topic.racks(it))))
        };
        let topics = self.scene.topics.iter().map(|it| (it.name(), racks(it)));
        let topics = BTreeMap::from_iter(topics);
        json!({"assignor": class, "topics": topics, "members": self.joins}).to_string()
    }

    /// What the native library decides: as a Rust leader does, or as a Rust broker would.
    pub fn native(&self) -> Outcome {
        let result = if self.strategy.name().starts_with("cooperative") {
            let joins = self.joins.iter();
            let members = joins.map(|(id, bytes)| JoinedMember::new(id, None, bytes));
            let round = Round::new(&self.strategy, 6, members).unwrap();
            round
                .assign(&self.scene.topics)
                .unwrap()
                .assignment()
                .clone()
        } else {
            // A broker shows its plug-in only the topics that somebody subscribes to.
            let mut scene = self.scene.clone();
            let is_read = |name: &str| {
                scene
                    .members
                    .iter()
                    .any(|it| it.topics().any(|it| it == name))
            };
            scene.topics.retain(|topic| is_read(topic.name()));
            self.strategy
                .assign(&scene.group(), &scene.previous())
                .unwrap()
        };
        let user_data = result.members().map(|it| it.user_data().map(Vec::from));
        let user_data = user_data.collect();
        (result, user_data)
    }
}

/// The report of a 0.1 member that has a capacity, and has measured skewed rates on what it owns.
fn released_report(owned: &Partitions, rng: &mut Rng) -> Vec<u8> {
    let count = |count: usize| (count as u32).to_be_bytes();
    let mut bytes = b"load\0\x01".to_vec();
    bytes.extend(rng.u32(1..4).to_be_bytes());
    bytes.extend(count(0));
    bytes.extend(count(owned.iter().count()));
    for (topic, partition) in owned.iter() {
        bytes.extend((topic.len() as u16).to_be_bytes());
        bytes.extend(topic.as_bytes());
        bytes.extend(count(1));
        bytes.extend(partition.to_be_bytes());
    }
    for _ in owned.iter() {
        bytes.extend((10_000.0 / rng.u32(1..100) as f32).to_be_bytes());
        bytes.extend(100_u32.to_be_bytes());
    }
    bytes
}

/// Reads a line that `Run.java` printed.
pub fn outcome(line: &str) -> Outcome {
    let shares: BTreeMap<String, Value> = serde_json::from_str(line).unwrap();
    let partitions = shares
        .iter()
        .map(|(id, it)| (id.as_str(), it["partitions"].clone()));
    let user_data = |share: &Value| serde_json::from_value(share["userData"].clone()).unwrap();
    (
        serde_json::from_value(Value::from_iter(partitions)).unwrap(),
        shares.values().map(user_data).collect(),
    )
}
