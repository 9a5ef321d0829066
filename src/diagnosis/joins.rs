//! Topics that an application could be joining. The diagnosis and the simulator's advice share this.

use foldhash::HashMap;

use crate::{Assignment, Group};

/// Two topics with the same subscribers and the same partition count.
pub struct Pair<'a> {
    pub topics: [&'a str; 2],
    /// The partition numbers for which the two topics have different owners.
    pub split: Vec<i32>,
}

/// Pairs each topic with the last one before it that it could be joined with.
pub fn pairs<'a>(group: &'a Group, owned: &Assignment) -> impl Iterator<Item = Pair<'a>> {
    let mut last_alike = HashMap::default();
    let topics = group.topics().zip(&group.audiences.of_topic);
    let topics = topics.filter(|(topic, _)| topic.subscribers().len() > 0);
    topics.filter_map(move |(topic, audience)| {
        let (count, second) = (topic.partition_count(), topic.name());
        let first = last_alike.insert((audience, count), second)?;
        let is_split = |&number: &i32| {
            let owners = owned.owner(first, number).zip(owned.owner(second, number));
            owners.is_some_and(|(first, second)| first != second)
        };
        Some(Pair {
            topics: [first, second],
            split: (0..count).filter(is_split).collect(),
        })
    })
}

/// Finds two topics whose join would work today, and which another strategy might break.
pub fn joined<'a>(group: &'a Group, owned: &Assignment) -> Option<[&'a str; 2]> {
    Some(
        pairs(group, owned)
            .find(|pair| pair.split.is_empty())?
            .topics,
    )
}
