//! Range with racks, step for step as Java decides it.
//!
//! A first pass gives members partitions in their own rack, and a second hands out the rest. Balance
//! within a topic, and splitting equal topics alike, both come before locality.

use std::collections::VecDeque;

use foldhash::{HashMap, HashSet};

use crate::model::{Group, Lists, NONE};

/// Each member's slots, or `None` if racks make no difference to any topic.
pub(super) fn assign(group: &Group, ranks: &Lists) -> Option<Lists> {
    if group.racks.set_of_slot.is_empty() {
        return None;
    }
    let members_of = |audience| {
        ranks[audience]
            .iter()
            .map(|&rank| group.kafka_order[rank as usize])
    };
    let mut needs_racks = vec![false; group.audiences.of_topic.len()];
    for (topics, audience) in group.audiences.topics.iter().zip(0..) {
        let racks = members_of(audience).map(|member| group.racks.of_member[member as usize]);
        let racks = racks.collect();
        for &topic in topics {
            needs_racks[topic as usize] = racks_matter(group, topic, &racks);
        }
    }
    if !needs_racks.contains(&true) {
        return None;
    }
    let mut owners = vec![NONE; group.layout.slot_count() as usize];
    for (topics, audience) in group.audiences.topics.iter().zip(0..) {
        let members: Vec<u32> = members_of(audience).collect();
        let mut topics = if members.is_empty() {
            Vec::new()
        } else {
            topics.to_vec()
        };
        topics.sort_by_key(|&topic| group.layout.size(topic));
        for alike in topics.chunk_by(|&a, &b| group.layout.size(a) == group.layout.size(b)) {
            let mut split = Split::new(group, alike, &members, &mut owners);
            match *alike {
                [topic] if needs_racks[topic as usize] => split.local_runs(topic),
                [_] => {}
                _ => split.local_columns(),
            }
            split.hand_out_rest();
        }
    }
    Some(Lists::positions(&owners, group.member_count()))
}

/// Whether some subscriber is in a replica's rack, and the partitions differ in their racks.
fn racks_matter(group: &Group, topic: u32, member_racks: &HashSet<u32>) -> bool {
    let slots = group.layout.slots(topic);
    let sets = &group.racks.set_of_slot[slots.start as usize..slots.end as usize];
    let mut racks = sets.iter().flat_map(|&set| &group.racks.sets[set]);
    sets.iter().any(|&set| set != sets[0]) && racks.any(|rack| member_racks.contains(rack))
}

/// Topics with the same subscribers and size, which all get the same split.
struct Split<'a> {
    group: &'a Group,
    topics: &'a [u32],
    /// The subscribers in Kafka's order. A member's *rank* is its index here.
    members: &'a [u32],
    owners: &'a mut [u32],
    size: u32,
    each: u32,
    /// How many more members may go above `each`.
    extras: u32,
    held: Vec<u32>,
}

impl<'a> Split<'a> {
    fn new(group: &'a Group, topics: &'a [u32], members: &'a [u32], owners: &'a mut [u32]) -> Self {
        let (size, count) = (group.layout.size(topics[0]), members.len() as u32);
        Self {
            group,
            topics,
            members,
            owners,
            size,
            each: size / count,
            extras: size % count,
            held: vec![0; members.len()],
        }
    }

    fn rack(&self, rank: usize) -> u32 {
        self.group.racks.of_member[self.members[rank] as usize]
    }

    fn slot(&self, topic: u32, partition: u32) -> u32 {
        self.group.layout.slots(topic).start + partition
    }

    /// Once this is false for a member, it stays false.
    fn has_room(&self, rank: usize) -> bool {
        self.held[rank] < self.each + u32::from(self.extras > 0)
    }

    fn give(&mut self, rank: usize, partition: u32) {
        for &topic in self.topics {
            self.owners[self.slot(topic, partition) as usize] = self.members[rank];
        }
        self.held[rank] += 1;
        self.extras -= u32::from(self.held[rank] > self.each);
    }

    /// Gives the member of this rank the first free ones of `partitions`.
    fn fill(&mut self, rank: usize, partitions: &mut impl Iterator<Item = u32>) {
        while self.has_room(rank)
            && let Some(partition) = partitions.next()
        {
            if self.owners[self.slot(self.topics[0], partition) as usize] == NONE {
                self.give(rank, partition);
            }
        }
    }

    /// In a lone topic, each member in turn takes the lowest partitions in its rack.
    /// A member without a rack matches every partition.
    fn local_runs(&mut self, topic: u32) {
        let mut in_rack: HashMap<u32, VecDeque<u32>> = HashMap::default();
        for partition in 0..self.size {
            for &rack in self.group.racks.of_slot(self.slot(topic, partition)) {
                in_rack.entry(rack).or_default().push_back(partition);
            }
        }
        in_rack.insert(NONE, (0..self.size).collect());
        for rank in 0..self.members.len() {
            if let Some(partitions) = in_rack.get_mut(&self.rack(rank)) {
                self.fill(rank, &mut std::iter::from_fn(|| partitions.pop_front()));
            }
        }
    }

    /// With several topics, a partition number goes to the first member that is local to it in all.
    fn local_columns(&mut self) {
        let mut in_rack: HashMap<u32, VecDeque<usize>> = HashMap::default();
        for rank in 0..self.members.len() {
            in_rack.entry(self.rack(rank)).or_default().push_back(rank);
        }
        for partition in 0..self.size {
            let racks = |&topic: &u32| self.group.racks.of_slot(self.slot(topic, partition));
            let in_all = |rack: &&u32| {
                self.topics
                    .iter()
                    .all(|topic| racks(topic).binary_search(rack).is_ok())
            };
            let shared = racks(&self.topics[0]).iter().filter(in_all);
            let candidates = shared.chain([&NONE]).filter_map(|rack| {
                let ranks = in_rack.get_mut(rack)?;
                while !self.has_room(*ranks.front()?) {
                    ranks.pop_front();
                }
                ranks.front().copied()
            });
            if let Some(rank) = candidates.min() {
                self.give(rank, partition);
            }
        }
    }

    fn hand_out_rest(&mut self) {
        let mut partitions = 0..self.size;
        for rank in 0..self.members.len() {
            self.fill(rank, &mut partitions);
        }
    }
}
