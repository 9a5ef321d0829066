//! Which topics stay together, and who may read them.

use crate::model::{Group, Lists, NONE, Numbered};

/// The sets of a group, numbered by their first topic. Every topic is in one.
pub(super) struct Sets {
    pub topics: Lists,
    /// For each of the group's subscriptions, the sets that it has all the topics of, in order.
    pub of_subscription: Lists,
}

pub(super) fn find(group: &Group, named: &[Vec<String>]) -> Sets {
    let topics = 0..group.layout.topic_count();
    let audience = |topic: u32| group.audiences.of_topic[topic as usize];
    if named.is_empty() {
        return Sets::by_key(
            group,
            topics.map(|topic| (audience(topic), group.layout.size(topic))),
        );
    }
    let joined = join(group, named);
    let whole = Sets::by_key(group, joined.iter().map(|&root| (root, NONE)));
    let mut has_readers = vec![false; joined.len()];
    for &set in whole.of_subscription.items() {
        has_readers[joined[whole.topics[set][0] as usize] as usize] = true;
    }
    // A set that no member takes whole falls apart by its topics' subscribers.
    let keys = joined.iter().zip(topics).map(|(&root, topic)| {
        (
            root,
            if has_readers[root as usize] {
                NONE
            } else {
                audience(topic)
            },
        )
    });
    Sets::by_key(group, keys)
}

/// Merges the named sets that share a topic, and gives each topic the root of its set.
fn join(group: &Group, named: &[Vec<String>]) -> Vec<u32> {
    fn root(parents: &mut [u32], mut topic: u32) -> u32 {
        while parents[topic as usize] != topic {
            parents[topic as usize] = parents[parents[topic as usize] as usize];
            topic = parents[topic as usize];
        }
        topic
    }
    let topics = 0..group.layout.topic_count();
    let mut parents: Vec<u32> = topics.clone().collect();
    for names in named {
        let known = names.iter().filter_map(|name| group.layout.find(name));
        let read: Vec<u32> = known.filter(|&it| group.subscriber_count(it) > 0).collect();
        for pair in read.windows(2) {
            let child = root(&mut parents, pair[1]);
            parents[child as usize] = root(&mut parents, pair[0]);
        }
    }
    topics.map(|topic| root(&mut parents, topic)).collect()
}

impl Sets {
    /// Puts the topics that have the same key into one set.
    fn by_key(group: &Group, keys: impl Iterator<Item = (u32, u32)>) -> Self {
        let mut distinct = Numbered::default();
        let set_of: Vec<u32> = keys.map(|key| distinct.insert_full(key).0 as u32).collect();
        let topics = Lists::positions(&set_of, distinct.len() as u32);
        let mut of_subscription = Lists::default();
        let mut taken = vec![0; distinct.len()];
        for subscribed in group.subscriptions.topics.iter() {
            let sets = subscribed.iter().map(|&topic| set_of[topic as usize]);
            sets.clone().for_each(|set| taken[set as usize] += 1);
            // Each count is cleared at its set's first topic, so that a set is listed once.
            of_subscription.push(
                sets.filter(|&set| std::mem::take(&mut taken[set as usize]) == topics[set].len()),
            );
        }
        Self {
            topics,
            of_subscription,
        }
    }
}
