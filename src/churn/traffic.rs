//! The load on a group, and how it falls on the partitions.

use std::collections::HashSet;

use super::Error;
use super::error::invalid;
use crate::{GroupState, Member, Topic};

const HIGHEST_RATE: f64 = 1e12;

/// The load on a group, in records a second.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Traffic {
    rate: f64,
    capacity: f64,
}

impl Traffic {
    /// Producers write `rate` records a second in all, and a consumer can handle `capacity` records
    /// a second, times its own [`capacity`](crate::Member::capacity).
    ///
    /// The records fall on the subscribed partitions in proportion to their
    /// [rates](Topic::with_rates), or else their [weights](Topic::with_weights), or else evenly.
    ///
    /// # Errors
    ///
    /// If `rate` is negative, `capacity` is below 10^-12, or either is above 10^12.
    pub fn per_second(rate: f64, capacity: f64) -> Result<Self, Error> {
        if !(0.0..=HIGHEST_RATE).contains(&rate) {
            return invalid("the produce rate must be from 0 to 10^12 records a second");
        }
        if !(1.0 / HIGHEST_RATE..=HIGHEST_RATE).contains(&capacity) {
            return invalid("a consumer's capacity must be from 10^-12 to 10^12 records a second");
        }
        Ok(Self { rate, capacity })
    }

    /// Each partition gets the [rate](Topic::with_rates) that was measured for it. One whose rate
    /// is unknown gets the mean of its topic, or else of the group.
    ///
    /// # Errors
    ///
    /// If no topic that the group reads has rates, and as for [`per_second`](Self::per_second).
    pub fn measured(state: &GroupState, capacity: f64) -> Result<Self, Error> {
        let topics = subscribed_topics(state);
        if !topics.iter().any(Topic::has_rates) {
            return invalid("no topic that the group reads has measured rates");
        }
        let is_busy =
            |topic: &Topic| (0..topic.partition_count()).any(|it| topic.rate(it) > Some(0.0));
        match topics.iter().any(is_busy) {
            true => Self::per_second(proportions(&topics).iter().sum(), capacity),
            false => Self::per_second(0.0, capacity),
        }
    }

    /// Returns `state` with this traffic as its rates, which nobody has then measured.
    pub fn spread_over(&self, state: &GroupState) -> GroupState {
        let (topics, mut state) = (subscribed_topics(state), state.clone());
        let proportions = proportions(&topics);
        let scale = self.rate / proportions.iter().sum::<f64>();
        let mut rates = proportions.iter().map(|proportion| proportion * scale);
        for topic in topics {
            let count = topic.partition_count() as usize;
            state.set_topic(topic.with_rates(rates.by_ref().take(count)));
        }
        state.set_apart(None);
        state
    }

    /// Records produced each second, over all partitions.
    pub fn rate(&self) -> f64 {
        self.rate
    }

    /// Records that a consumer of capacity 1 can handle each second.
    pub fn capacity(&self) -> f64 {
        self.capacity
    }
}

/// Returns the topics that the group reads: those with a subscriber, or all if it has no members.
pub(super) fn subscribed_topics(state: &GroupState) -> Vec<Topic> {
    // Members that subscribe alike mostly share one list, which then is read once.
    let mut lists = HashSet::new();
    let members = state
        .members()
        .filter(|it| lists.insert(it.topics.as_ptr()));
    let names: HashSet<&str> = members.flat_map(Member::topics).collect();
    let is_read = |topic: &&Topic| state.members().len() == 0 || names.contains(topic.name());
    state.topics().filter(is_read).cloned().collect()
}

/// Returns a number for each partition, topic by topic, to which its traffic is proportional: its
/// rate, or its weight if no topic has rates. One that is unknown is the mean of the known ones in
/// its topic, or else in the group. If there is no traffic to go by, all are equal.
pub(super) fn proportions(topics: &[Topic]) -> Vec<f64> {
    let given: fn(&Topic, i32) -> Option<f64> = match topics.iter().any(Topic::has_rates) {
        true => Topic::rate,
        false => |topic, partition| Some(topic.weight(partition)? as f64),
    };
    let each = |topic| (0..Topic::partition_count(topic)).map(move |number| given(topic, number));
    let overall = mean(topics.iter().flat_map(each)).filter(|&mean| mean > 0.0);
    let Some(overall) = overall else {
        return topics.iter().flat_map(each).map(|_| 1.0).collect();
    };
    let filled = topics.iter().flat_map(|topic| {
        let mean = mean(each(topic)).unwrap_or(overall);
        each(topic).map(move |value| value.unwrap_or(mean))
    });
    filled.collect()
}

fn mean(values: impl Iterator<Item = Option<f64>>) -> Option<f64> {
    let (sum, count) =
        (values.flatten()).fold((0.0, 0.0), |(sum, count), it| (sum + it, count + 1.0));
    (count > 0.0).then(|| sum / count)
}
