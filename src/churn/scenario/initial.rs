//! What every run of a simulation starts from, worked out once.

use std::collections::{BTreeMap, HashSet};
use std::ops::Range;
use std::sync::Arc;

use crate::churn::traffic::subscribed_topics;
use crate::churn::{Error, Event};
use crate::model::Layout;
use crate::{Group, GroupState, Member, Topic};

/// A partition's number in [`InitialGroup::layout`].
pub type Slot = u32;

/// A member costs a round about as much time as this many partitions.
const MEMBER_WEIGHT: u64 = 25;
/// In the slowest shapes measured, a pool costs the sticky solver as much as this many partitions.
const MOST_POOL_WEIGHT: u64 = 256;

/// The input group, less the topics that nobody subscribes to.
#[derive(Debug)]
pub struct InitialGroup {
    /// The topics, in name order.
    pub topics: Vec<Topic>,
    /// New members are modelled on these: the input's members, or one for all topics if it has none.
    pub templates: Vec<Member>,
    /// The topics as large as they will ever be, so that a partition keeps its slot throughout.
    pub layout: Arc<Layout>,
    /// What each of the input's members owns.
    pub owned: Vec<Vec<Slot>>,
    subscribed_topics: u64,
    /// This part of the [size](Self::size) is what it costs to place partitions by rack.
    pub rack_work: u64,
}

impl InitialGroup {
    pub fn new(state: &GroupState, events: &[Event]) -> Result<Self, Error> {
        let mut templates: Vec<Member> = state.members().cloned().collect();
        if templates.is_empty() {
            templates.push(Member::new("new", state.topics().map(Topic::name)));
        }
        let topics = subscribed_topics(state);
        let group = Group::new(&topics, &templates)?;
        // Members that share one list of topics cost a round as much as one does.
        for members in group.subscriptions.members.iter() {
            for &member in members {
                templates[member as usize].topics = templates[members[0] as usize].topics.clone();
            }
        }
        let layout = Layout::new(largest_sizes(&topics, events).into_iter())?;
        let previous = state.previous()?;
        Ok(Self {
            owned: previous.slots_in(&layout).iter().map(Vec::from).collect(),
            subscribed_topics: group.subscriptions.topics.items().len() as u64,
            rack_work: rack_work(&group),
            topics,
            templates,
            layout: Arc::new(layout),
        })
    }

    /// Returns the input's members, in the order of their ids.
    pub fn members(&self) -> &[Member] {
        &self.templates[..self.owned.len()]
    }

    /// The cost of one round with this many members, as the limit on work counts it.
    pub fn size(&self, members: usize) -> u64 {
        u64::from(self.layout.slot_count())
            + MEMBER_WEIGHT * members as u64
            + self.subscribed_topics
            + self.rack_work
    }

    /// Returns the slots in `share` of topics that `member` does not subscribe to.
    pub fn unsubscribed(&self, member: &Member, share: &[Slot]) -> Vec<Slot> {
        let takes = |name| {
            member
                .topics
                .binary_search_by_key(&name, String::as_str)
                .is_ok()
        };
        let runs = self.layout.runs(share);
        let dropped = runs.filter(|&(topic, _)| !takes(self.layout.name(topic)));
        dropped.flat_map(|(_, slots)| slots).copied().collect()
    }

    /// The slots of some of a topic's partitions.
    pub fn slots(&self, topic: &str, partitions: Range<i32>) -> Range<Slot> {
        let topic = self.layout.find(topic);
        let first = topic.map_or(0, |topic| self.layout.slots(topic).start);
        first + partitions.start as Slot..first + partitions.end as Slot
    }
}

/// With racks, the sticky solver's time depends on its pools: the classes of partitions that have the
/// same subscribers and the same racks. The more there are, the longer each takes.
fn rack_work(group: &Group) -> u64 {
    if group.members().all(|member| member.rack().is_none()) {
        return 0;
    }
    let audience = |slot| group.audiences.of_topic[group.layout.topic_of(slot) as usize];
    let sets = group.racks.set_of_slot.iter().zip(0..);
    let pools: HashSet<_> = sets.map(|(set, slot)| (audience(slot), set)).collect();
    let pools = pools.len() as u64;
    let work = pools * (pools / 16).min(MOST_POOL_WEIGHT);
    // Members that subscribe alike make a far smaller network.
    match group.subscriptions.members.len() {
        1 => work / 8,
        _ => work,
    }
}

/// Returns the most partitions that each topic will have.
fn largest_sizes<'a>(topics: &'a [Topic], events: &[Event]) -> BTreeMap<&'a str, usize> {
    let size = |topic: &'a Topic| (topic.name(), topic.partition_count() as usize);
    let mut sizes: BTreeMap<_, _> = topics.iter().map(size).collect();
    for event in events {
        if let Event::Partitions(name, count) = event
            && let Some(size) = sizes.get_mut(name.as_str())
        {
            *size = usize::try_from(*count).unwrap_or(0).max(*size);
        }
    }
    sizes
}
