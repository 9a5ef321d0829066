//! Seeded groups that lean towards the cases where two implementations could differ.

use std::collections::{BTreeMap, BTreeSet};

use fastrand::Rng;

use crate::record::{Fields, Hex, Member, Question};

/// Their order by name differs from their order by number and by letter.
const TOPICS: [&str; 8] = [
    "orders",
    "Orders",
    "orders.eu",
    "orders-eu",
    "t10",
    "t2",
    "_t",
    "audit",
];
/// The last two sort one way in UTF-8, and the other way in Java's UTF-16.
const ID_STEMS: [&str; 6] = ["c", "C", "consumer-", "é", "\u{ff5e}", "\u{1f600}"];
const RACKS: [&str; 5] = ["a", "b", "c", "d", "e"];

pub fn question(seed: u64) -> Question {
    let rng = &mut Rng::with_seed(seed);
    let racks = &RACKS[..rng.usize(2..=RACKS.len())];
    let topics = topics(rng, racks);
    let members = members(rng, racks, &topics);
    let written = members[0].subscription.write();
    Question {
        topics,
        members,
        written,
    }
}

fn topics(rng: &mut Rng, racks: &[&str]) -> BTreeMap<String, Vec<Vec<String>>> {
    // Range keeps equal-sized topics together, so sizes often agree, and layouts too.
    let usual_size = rng.usize(1..=12);
    let usual_layout = layout(rng, usual_size, racks);
    let count = rng.usize(1..=5);
    let names = rng.choose_multiple(TOPICS, count).into_iter();
    let topic = |name: &str| {
        let size = rng.usize(0..=16);
        let partitions = match rng.u8(..8) {
            0..3 => usual_layout.clone(),
            3..5 => layout(rng, usual_size, racks),
            _ => layout(rng, size, racks),
        };
        (name.to_owned(), partitions)
    };
    names.map(topic).collect()
}

/// The racks of each partition. A few have none, and some topics are on every rack.
fn layout(rng: &mut Rng, partitions: usize, racks: &[&str]) -> Vec<Vec<String>> {
    let replicas = pick(rng, &[0, 1, 1, 1, 2, 2, 2, 3]);
    let partition = |_| {
        let replicas = if rng.u8(..20) == 0 { 0 } else { replicas };
        rng.choose_multiple(racks.iter().map(|&rack| rack.to_owned()), replicas)
    };
    (0..partitions).map(partition).collect()
}

fn members(
    rng: &mut Rng,
    racks: &[&str],
    topics: &BTreeMap<String, Vec<Vec<String>>>,
) -> Vec<Member> {
    let share_static = pick(rng, &[0.0, 0.5, 0.5, 1.0]);
    let share_in_racks = pick(rng, &[0.0, 0.7, 1.0, 1.0, 1.0]);
    let share_subscribed = pick(rng, &[0.5, 0.8, 1.0, 1.0]);
    let count = rng.usize(1..=9);
    let ids = distinct_ids(rng, count).into_iter();
    let member = |(id, instance_id)| {
        let subscribed = topics.keys().filter(|_| rng.f64() < share_subscribed);
        let subscribed = subscribed.cloned().collect();
        let rack = if rng.u8(..20) == 0 {
            "far"
        } else {
            pick(rng, racks)
        };
        let rack = (rng.f64() < share_in_racks).then(|| rack.to_owned());
        Member {
            id,
            instance_id: (rng.f64() < share_static).then_some(instance_id),
            subscription: subscription(rng, subscribed, rack),
        }
    };
    ids.map(member).collect()
}

/// Pairs of a member id and an instance id, in no order.
fn distinct_ids(rng: &mut Rng, count: usize) -> Vec<(String, String)> {
    let mut draw = || {
        let mut ids = BTreeSet::new();
        while ids.len() < count {
            ids.insert(format!("{}{}", pick(rng, &ID_STEMS), rng.u8(..12)));
        }
        let mut ids = Vec::from_iter(ids);
        rng.shuffle(&mut ids);
        ids
    };
    draw().into_iter().zip(draw()).collect()
}

fn subscription(rng: &mut Rng, mut topics: Vec<String>, rack: Option<String>) -> Fields {
    // Either a repeat, or a topic that the others do not take or that does not exist.
    if rng.u8(..8) == 0 {
        topics.push(pick(rng, &TOPICS).to_owned());
    }
    rng.shuffle(&mut topics);
    let mut owned = Vec::new();
    for topic in &topics {
        owned.extend((0..rng.u8(..3)).map(|_| (topic, small_or_huge(rng))));
    }
    let user_data = (0..rng.u8(..5)).map(|_| rng.u8(..)).collect();
    Fields {
        owned: owned.into_iter().collect(),
        user_data: rng.bool().then_some(Hex(user_data)),
        generation: small_or_huge(rng) - 1,
        topics,
        rack,
    }
}

fn small_or_huge(rng: &mut Rng) -> i32 {
    if rng.u8(..8) == 0 {
        rng.i32(0..)
    } else {
        rng.i32(0..12)
    }
}

fn pick<T: Copy>(rng: &mut Rng, choices: &[T]) -> T {
    choices[rng.usize(..choices.len())]
}
