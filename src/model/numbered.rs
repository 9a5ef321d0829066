//! Groups that are described, and results that are read, in the caller's own numbers.
//!
//! A broker already holds its groups as arrays. Here it names each topic, member and set of racks
//! once, and from then on refers to it by number, so nothing is looked up by name for a partition
//! or for a member-topic pair. The result is the same as from [`Group::new`](crate::Group::new).
//!
//! Topics, sets of racks, subscriptions and members are each numbered from 0, in the order they
//! are added. Partitions are numbered end to end, in the order of their topics.
//!
//! ```
//! use assignor::numbered::{MemberSpec, NumberedGroup};
//! use assignor::{Assignor, Sticky};
//!
//! let mut builder = NumberedGroup::builder();
//! let (east, west) = (builder.rack_set(["east"]), builder.rack_set(["west"]));
//! let orders = builder.topic_with_racks("orders", [west, east]); // Partitions 0 and 1.
//! let refunds = builder.topic("refunds", 2); // Partitions 2 and 3.
//! let both = builder.subscription([orders, refunds]);
//! let first = builder.member(MemberSpec::new("C0", both).with_rack("east"));
//! let second = builder.member(MemberSpec::new("C1", both).with_rack("west"));
//! let numbered = builder.build()?;
//!
//! let previous = numbered.previous([(3, first)])?;
//! let result = Sticky::new().assign(numbered.group(), &previous)?;
//! assert_eq!(numbered.owners(&result)?, [second, first, second, first].map(Some));
//! # Ok::<(), assignor::Error>(())
//! ```

use std::fmt;
use std::ops::Range;

use super::group::Racks;
use super::group_builder::RackSets;
use super::{
    Assignment, ClaimResolver, Error, Group, GroupBuilder, Holdings, Lists, MemberEntry, NONE,
    Topic, intern, limits,
};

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

        let slots_of = |topic: &Option<u32>| topic.map_or(0..0, |topic| group.layout.slots(topic));
        let ranges: Vec<_> = topics.iter().map(slots_of).collect();
        self.add_racks(&mut group.racks, &ranges)?;
        let mut starts = vec![0];
        for range in &ranges {
            starts.push(starts[starts.len() - 1] + range.len() as u32);
        }
        let is_in_place =
            |(range, &start): (&Range<u32>, _)| range.is_empty() || range.start == start;
        let is_in_order = ranges.iter().zip(&starts).all(is_in_place);
        let slots = (!is_in_order).then(|| ranges.into_iter().flatten().collect());

        let mut by_id = Vec::from_iter(self.members.iter().zip(0..));
        by_id.sort_unstable_by_key(|(member, _)| member.id);
        let mut members = vec![0; by_id.len()];
        for (&(_, theirs), ours) in by_id.iter().zip(0..) {
            members[theirs] = ours;
        }
        Ok(NumberedGroup {
            generations: by_id.iter().map(|(member, _)| member.generation).collect(),
            members,
            group,
            starts,
            slots,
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

/// A [`Group`] that remembers the numbers by which its caller knows its members and partitions.
/// The [module's documentation](self) has an example.
#[derive(Clone)]
pub struct NumberedGroup {
    group: Group,
    /// Each topic's first partition, and then the number of partitions.
    starts: Vec<u32>,
    /// The slot of each of the caller's partitions, unless each is its own number.
    slots: Option<Vec<u32>>,
    /// The group's number for each of the caller's members.
    members: Vec<u32>,
    /// The generation of each member, in the group's order.
    generations: Vec<i32>,
}

impl NumberedGroup {
    /// The group, for [`Assignor::assign`](crate::Assignor::assign).
    pub fn group(&self) -> &Group {
        &self.group
    }

    /// The numbers of a topic's partitions, or `None` if no topic has this number.
    pub fn partitions(&self, topic: u32) -> Option<Range<u32>> {
        let bounds = self.starts.get(topic as usize..)?.first_chunk::<2>()?;
        Some(bounds[0]..bounds[1])
    }

    /// The `previous` assignment, from pairs of a partition and a member that has or claims it.
    ///
    /// Several claims on one partition are settled as [`Assignment::from_claims`] settles them, by
    /// the members' [generations](MemberSpec::with_generation). The pairs may come in any
    /// order. They are read fastest in the order of their topics' names and their partitions.
    ///
    /// # Errors
    ///
    /// [`Error::UnknownNumber`] for a partition or a member that the group does not have.
    pub fn previous(
        &self,
        claims: impl IntoIterator<Item = (u32, u32)>,
    ) -> Result<Assignment, Error> {
        let (claims, count) = (claims.into_iter(), self.group.layout.slot_count());
        let most = claims.size_hint().1.unwrap_or(0).min(count as usize);
        let mut pairs = Vec::with_capacity(most);
        for (number, member) in claims {
            if number >= count {
                let what = "partition";
                return Err(Error::UnknownNumber { what, number });
            }
            let slot = self
                .slots
                .as_ref()
                .map_or(number, |slots| slots[number as usize]);
            pairs.push((*look_up(&self.members, member, "member")?, slot));
        }
        let claimed = Lists::grouped(self.group.member_count(), pairs.iter().copied());
        Ok(ClaimResolver::resolve(
            &self.group,
            claimed,
            &self.generations,
        ))
    }

    /// For each partition, the member that has it in `assignment`.
    ///
    /// As in [`Assignment::owner`], it is `None` if nobody has the partition or several members
    /// claim it.
    ///
    /// # Errors
    ///
    /// If `assignment` has other members than the group, or a partition that the group lacks.
    pub fn owners(&self, assignment: &Assignment) -> Result<Vec<Option<u32>>, Error> {
        let mut owners = vec![None; self.group.layout.slot_count() as usize];
        for (share, member) in self.shares(assignment)?.zip(0..) {
            for partition in share {
                owners[partition as usize] = Some(member);
            }
        }
        Ok(owners)
    }

    /// For each member, the partitions that it [owns](Self::owners) in `assignment`, in the order
    /// of their topics' names.
    ///
    /// # Errors
    ///
    /// If `assignment` has other members than the group, or a partition that the group lacks.
    pub fn shares(&self, assignment: &Assignment) -> Result<impl Iterator<Item = Vec<u32>>, Error> {
        assignment.check_names(&self.group)?;
        let holdings = Holdings::new(&self.group, assignment);
        let numbers =
            (self.slots.as_ref()).map(|slots| Lists::positions(slots, slots.len() as u32));
        Ok(self.members.iter().map(move |&member| {
            let slots = holdings.owned(member);
            match &numbers {
                Some(numbers) => slots.iter().map(|&slot| numbers[slot][0]).collect(),
                None => slots.to_vec(),
            }
        }))
    }
}

impl fmt::Debug for NumberedGroup {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("NumberedGroup").field(&self.group).finish()
    }
}

/// The item with this number. `what` says what kind of item it is.
#[inline]
fn look_up<'a, T>(items: &'a [T], number: u32, what: &'static str) -> Result<&'a T, Error> {
    match items.get(number as usize) {
        Some(item) => Ok(item),
        None => Err(Error::UnknownNumber { what, number }),
    }
}
