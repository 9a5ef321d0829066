//! The group of bundles, and the way there and back.

use super::sets::Sets;
use crate::model::{
    Assignment, Error, Group, GroupBuilder, Holdings, Lists, MemberEntry, NONE, Topic,
};

/// A group in which each set is one topic, named after its first. The members are the same, and
/// keep their numbers.
pub(super) struct Bundles<'a> {
    whole: &'a Group,
    sets: Sets,
    bundled: Group,
}

impl<'a> Bundles<'a> {
    pub fn new(whole: &'a Group, sets: Sets) -> Result<Self, Error> {
        let shift = weight_shift(whole, &sets);
        let topics = sets
            .topics
            .iter()
            .map(|set| bundled_topic(whole, set, shift));
        let topics: Vec<Topic> = topics.collect();
        let mut builder = GroupBuilder::new(&topics)?;
        let lists = sets.of_subscription.iter();
        let subscriptions: Vec<_> = lists
            .map(|sets| builder.subscription_of(sets.iter().copied()))
            .collect();
        for (member, &subscription) in whole.members().zip(&whole.subscriptions.of_member) {
            builder.member(MemberEntry {
                id: member.id(),
                instance_id: member.instance_id(),
                rack: member.rack(),
                user_data: member.user_data(),
                capacity: member.capacity(),
                subscription: subscriptions[subscription as usize],
            })?;
        }
        let bundled = builder.build()?;
        Ok(Self {
            whole,
            sets,
            bundled,
        })
    }

    pub fn group(&self) -> &Group {
        &self.bundled
    }

    /// Gives each bundle to whoever owns most of its parts, among the members that may read it.
    /// A tie goes to the one whose id is first.
    pub fn owners(&self, previous: &Assignment) -> Assignment {
        let mut owner_of_part = vec![NONE; self.whole.layout.slot_count() as usize];
        for (slots, member) in Holdings::new(self.whole, previous).iter().zip(0..) {
            slots
                .iter()
                .for_each(|&slot| owner_of_part[slot as usize] = member);
        }
        let mut owners = Vec::with_capacity(self.bundled.layout.slot_count() as usize);
        let mut votes = Vec::new();
        for (topics, set) in self.sets.topics.iter().zip(0..) {
            for number in 0..self.bundled.layout.size(set) as i32 {
                votes.clear();
                votes.extend(
                    parts(self.whole, topics, number).map(|slot| owner_of_part[slot as usize]),
                );
                votes.retain(|&member| member != NONE && self.may_read(member, set));
                owners.push(most_common(&mut votes).next().unwrap_or(NONE));
            }
        }
        Assignment::from_slots(
            &self.bundled,
            Lists::positions(&owners, self.whole.member_count()),
        )
    }

    fn may_read(&self, member: u32, set: u32) -> bool {
        let subscription = self.whole.subscriptions.of_member[member as usize];
        self.sets.of_subscription[subscription]
            .binary_search(&set)
            .is_ok()
    }

    /// Turns an assignment of bundles into one of their parts.
    pub fn expand(&self, result: Assignment) -> Result<Assignment, Error> {
        // A member or bundle from outside the group would otherwise vanish here unreported.
        result.check_names(&self.bundled)?;
        let layout = &self.bundled.layout;
        let mut slots = Lists::with_capacity(
            self.whole.ids.len(),
            self.whole.layout.slot_count() as usize,
        );
        for bundles in result.slots_in(layout).iter() {
            for (set, run) in layout.runs(bundles) {
                let numbers = run
                    .iter()
                    .map(|bundle| (bundle - layout.slots(set).start) as i32);
                for &topic in &self.sets.topics[set] {
                    let parts = numbers
                        .clone()
                        .filter_map(|number| self.whole.layout.slot(topic, number));
                    parts.for_each(|slot| slots.add(slot));
                }
            }
            slots.close_as_set();
        }
        let mut expanded = Assignment::from_slots(self.whole, slots);
        expanded.may_overlap = result.may_overlap;
        expanded.user_data = result.user_data;
        Ok(expanded)
    }
}

/// The slots of partition `number` in those of `topics` that have it.
fn parts(group: &Group, topics: &[u32], number: i32) -> impl Iterator<Item = u32> {
    topics
        .iter()
        .filter_map(move |&topic| group.layout.slot(topic, number))
}

fn size(group: &Group, topics: &[u32]) -> i32 {
    topics
        .iter()
        .map(|&topic| group.layout.size(topic))
        .max()
        .unwrap_or(0) as i32
}

fn weights(group: &Group, topics: &[u32]) -> impl Iterator<Item = u128> {
    let weight = |slot| u128::from(group.weights.of_slot(slot));
    (0..size(group, topics)).map(move |number| parts(group, topics, number).map(weight).sum())
}

/// How many low bits all bundles' weights must lose for the heaviest to fit in 64.
fn weight_shift(group: &Group, sets: &Sets) -> u32 {
    let heaviest = sets.topics.iter().flat_map(|set| weights(group, set)).max();
    64_u32.saturating_sub(heaviest.unwrap_or(0).leading_zeros())
}

fn bundled_topic(group: &Group, topics: &[u32], shift: u32) -> Topic {
    let size = size(group, topics);
    let weights = weights(group, topics).map(|weight| (weight >> shift) as u64);
    let topic = Topic::new(group.layout.name(topics[0]), size).with_weights(weights);
    if group.racks.set_of_slot.is_empty() {
        return topic;
    }
    let mut votes = Vec::new();
    topic.with_racks((0..size).map(|number| {
        votes.clear();
        votes.extend(parts(group, topics, number).flat_map(|slot| group.racks.of_slot(slot)));
        Vec::from_iter(most_common(&mut votes).map(|rack| &group.racks.names[rack as usize]))
    }))
}

/// The values that occur most often in `votes`, lowest first.
fn most_common(votes: &mut [u32]) -> impl Iterator<Item = u32> {
    votes.sort_unstable();
    let most = votes.chunk_by(u32::eq).map(<[u32]>::len).max();
    let runs = votes.chunk_by(u32::eq);
    runs.filter(move |run| Some(run.len()) == most)
        .map(|run| run[0])
}
