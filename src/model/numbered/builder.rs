//! Collects a group in the caller's numbers, and checks it when it is complete.

use std::ops::Range;

use super::group::{NumberedGroup, look_up};
use crate::model::group::Racks;
use crate::model::rack_sets::RackSets;
use crate::model::{Error, GroupBuilder, Lists, MemberEntry, NONE, Topic, intern, limits};

/// A member for [`NumberedGroupBuilder::member`].
#[derive(Clone, Copy, Debug)]
pub struct MemberSpec<'a> {
    id: &'a str,
    subscription: u32,
    instance_id: Option<&'a str>,
    rack: Option<&'a str>,
    user_data: Option<&'a [u8]>,
    generation: i32,
}

impl<'a> MemberSpec<'a> {
    /// A dynamic member with no rack, which has the subscription with this number.
    pub fn new(id: &'a str, subscription: u32) -> Self {
        Self {
            id,
            subscription,
            instance_id: None,
            rack: None,
            user_data: None,
            generation: -1,
        }
    }

    /// Makes the member static, with this `group.instance.id`.
    #[must_use]
    pub fn with_instance_id(mut self, instance_id: &'a str) -> Self {
        self.instance_id = Some(instance_id);
        self
    }

    /// Sets the member's `client.rack`. An empty one means no rack.
    #[must_use]
    pub fn with_rack(mut self, rack: &'a str) -> Self {
        self.rack = Some(rack);
        self
    }

    /// Sets the bytes that the member sent for the assignor to read.
    #[must_use]
    pub fn with_user_data(mut self, user_data: &'a [u8]) -> Self {
        self.user_data = Some(user_data);
        self
    }

    /// Sets the generation of the member's claims in [`NumberedGroup::previous`].
    #[must_use]
    pub fn with_generation(mut self, generation: i32) -> Self {
        self.generation = generation;
        self
    }
}

/// Builds a [`NumberedGroup`]. Each method adds one thing and returns its number, and
/// [`build`](Self::build) checks them all.
#[derive(Clone, Debug, Default)]
pub struct NumberedGroupBuilder<'a> {
    topics: Vec<Topic>,
    /// For each topic, the set of racks of each partition, or nothing.
    sets_of_topic: Lists,
    rack_sets: Lists<&'a str>,
    subscriptions: Lists,
    members: Vec<MemberSpec<'a>>,
}

impl NumberedGroup {
    /// Starts a group that has no topics and no members.
    pub fn builder<'a>() -> NumberedGroupBuilder<'a> {
        NumberedGroupBuilder::default()
    }
}

impl<'a> NumberedGroupBuilder<'a> {
    /// Adds a set of racks in which partitions have their replicas. An empty name is skipped.
    pub fn rack_set(&mut self, racks: impl IntoIterator<Item = &'a str>) -> u32 {
        let mut racks: Vec<_> = racks.into_iter().filter(|rack| !rack.is_empty()).collect();
        racks.sort_unstable();
        racks.dedup();
        self.rack_sets.push(racks);
        self.rack_sets.len() - 1
    }

    /// Adds a topic whose racks are unknown. Any distinct text serves as its name, such as its id.
    pub fn topic(&mut self, name: &str, partitions: i32) -> u32 {
        self.sets_of_topic.close();
        self.topics.push(Topic::new(name, partitions));
        self.topics.len() as u32 - 1
    }

    /// Adds a topic with one partition for each number of a [`rack_set`](Self::rack_set).
    pub fn topic_with_racks(&mut self, name: &str, sets: impl IntoIterator<Item = u32>) -> u32 {
        // One more than the limit is enough to refuse, also an iterator that never ends.
        let room = (limits::PARTITIONS + 1).saturating_sub(self.sets_of_topic.items().len());
        self.sets_of_topic.push(sets.into_iter().take(room));
        let topic = self.topics.len() as u32;
        let partitions = self.sets_of_topic[topic].len() as i32;
        self.topics.push(Topic::new(name, partitions));
        topic
    }

    /// Adds a set of topics, which any number of members can subscribe to.
    pub fn subscription(&mut self, topics: impl IntoIterator<Item = u32>) -> u32 {
        self.subscriptions.push(topics);
        self.subscriptions.len() - 1
    }

    /// Adds a member.
    pub fn member(&mut self, member: MemberSpec<'a>) -> u32 {
        self.members.push(member);
        self.members.len() as u32 - 1
    }

    /// Checks and indexes the group.
    ///
    /// # Errors
    ///
    /// Those of [`Group::new`](crate::Group::new), and [`Error::UnknownNumber`] for a topic, a set
    /// of racks or a subscription that is in use and was never added.
    pub fn build(&self) -> Result<NumberedGroup, Error> {
        let mut builder = GroupBuilder::new(&self.topics)?;
        let names = self.topics.iter().map(Topic::name);
        let topics: Vec<_> = names.map(|name| builder.find_topic(name)).collect();
        self.add_members(&mut builder, &topics)?;
        let mut group = builder.build()?;

        let slots_of = |topic: &Option<u32>| topic.map_or(0..0, |it| group.layout.slots(it));
        let ranges: Vec<_> = topics.iter().map(slots_of).collect();
        self.add_racks(&mut group.racks, &ranges)?;
        let mut slots = Vec::with_capacity(group.layout.slot_count() as usize);
        let mut starts = vec![0];
        for range in ranges {
            slots.extend(range);
            starts.push(slots.len() as u32);
        }

        let mut generations = vec![0; self.members.len()];
        let members = self.members.iter().map(|member| {
            let number = group.find_member(member.id).expect("it was just added");
            generations[number as usize] = member.generation;
            number
        });
        Ok(NumberedGroup {
            members: members.collect(),
            group,
            starts,
            slots,
            generations,
        })
    }

    /// `topics` has the group's number for each of the caller's topics that has partitions.
    fn add_members<'b>(
        &'b self,
        builder: &mut GroupBuilder<'b>,
        topics: &[Option<u32>],
    ) -> Result<(), Error> {
        if let Some(&highest) = self.subscriptions.items().iter().max() {
            look_up(topics, highest, "topic")?;
        }
        let mut known = vec![None; self.subscriptions.len() as usize];
        for member in &self.members {
            let known_already = *look_up(&known, member.subscription, "subscription")?;
            let subscription = known_already.unwrap_or_else(|| {
                let listed = self.subscriptions[member.subscription].iter();
                builder.subscription_of(listed.filter_map(|&topic| topics[topic as usize]))
            });
            known[member.subscription as usize] = Some(subscription);
            builder.member(MemberEntry {
                id: member.id,
                instance_id: member.instance_id,
                rack: member.rack,
                user_data: member.user_data,
                capacity: 1,
                subscription,
            })?;
        }
        Ok(())
    }

    /// Numbers racks and their sets in the order of the slots, as a group made from names does.
    /// `ranges` has the slots of each of the caller's topics.
    fn add_racks(&self, racks: &mut Racks, ranges: &[Range<u32>]) -> Result<(), Error> {
        if self.sets_of_topic.items().is_empty() {
            return Ok(());
        }
        let mut names = self.rack_sets.items().iter();
        names.try_for_each(|rack| limits::check_name("rack", rack))?;
        let mut topics: Vec<_> = ranges.iter().zip(self.sets_of_topic.iter()).collect();
        topics.sort_unstable_by_key(|(slots, _)| slots.start);

        let mut distinct = RackSets::new();
        let mut numbers = vec![NONE; self.rack_sets.len() as usize];
        racks.set_of_slot = vec![0; ranges.iter().map(Range::len).sum()];
        for (slots, sets) in topics {
            let places = racks.set_of_slot[slots.start as usize..].iter_mut();
            for (place, &set) in places.zip(sets) {
                if *look_up(&numbers, set, "set of racks")? == NONE {
                    let names = self.rack_sets[set].iter();
                    let by_name = names.map(|name| intern(&mut racks.names, name));
                    numbers[set as usize] = distinct.number(Vec::from_iter(by_name).into_iter());
                }
                *place = numbers[set as usize];
            }
        }
        (racks.sets, racks.sets_by_name) = distinct.finish();
        Ok(())
    }
}
