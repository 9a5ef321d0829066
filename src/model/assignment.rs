//! Who has which partitions.

use std::borrow::{Borrow, Cow};
use std::collections::BTreeMap;
use std::fmt;
use std::sync::{Arc, OnceLock};

use super::{Error, Group, Layout, Lists, NONE, Partitions, SlotSet, SortedNames, limits, text};

/// The partitions of each member of a group.
///
/// It is a value of its own: it outlives its [`Group`], and can be the `previous` of a group with
/// other members, topics or partition counts. [`Assignment::default`] is the empty one, for a
/// group with no history.
///
/// Its `Display` has a line for each member and never changes between releases, so it suits a
/// snapshot. In serde it is a map, `{"C0": {"orders": [0, 1, 2]}}`. The user data that an assignor
/// attaches and what a round [withholds](Self::withheld) take no part in these or in `==`.
///
/// ```
/// use assignor::{Assignment, Assignor, Group, Member, Range, Topic};
///
/// let members = ["C0", "C1"].map(|id| Member::new(id, ["orders"]));
/// let group = Group::new([Topic::new("orders", 5)], members)?;
/// let assignment = Range::new().assign(&group, &Assignment::default())?;
/// assert_eq!(assignment.to_string(), "C0: orders[0-2]\nC1: orders[3,4]");
/// assert_eq!(assignment.owner("orders", 3), Some("C1"));
/// # Ok::<(), assignor::Error>(())
/// ```
#[derive(Clone, Default)]
pub struct Assignment {
    pub(crate) layout: Arc<Layout>,
    pub(crate) ids: Arc<SortedNames>,
    /// Each member's slots, sorted and free of repeats.
    pub(crate) slots: Lists,
    /// This is false only if no slot is in two lists.
    pub(crate) may_overlap: bool,
    /// There is an entry for each member, or none at all if no member has any.
    pub(crate) user_data: Vec<Option<Vec<u8>>>,
    /// The slots that a cooperative round leaves for the next, in no order.
    pub(crate) withheld: Vec<u32>,
    /// Each slot's member is worked out when it is first asked for.
    owners: OnceLock<Vec<u32>>,
}

/// In `Assignment::owners`, this marks a slot that several members have.
const TIED: u32 = NONE - 1;

impl Assignment {
    /// An assignment from each member's id and partitions, such as a broker's stored target.
    /// For what members themselves report, use [`from_claims`](Self::from_claims).
    ///
    /// # Errors
    ///
    /// A repeated member, a negative partition, or more than any group within the
    /// [`limits`] could have.
    pub fn new(
        members: impl IntoIterator<Item = (impl AsRef<str>, impl Borrow<Partitions>)>,
    ) -> Result<Self, Error> {
        let members: Vec<_> = members.into_iter().take(limits::MEMBERS + 1).collect();
        let members = members
            .iter()
            .map(|(id, partitions)| (id.as_ref(), partitions.borrow()));
        Self::from_named(members.collect())
    }

    fn from_named(mut members: Vec<(&str, &Partitions)>) -> Result<Self, Error> {
        limits::check(members.len(), limits::MEMBERS, "members", || {
            "the assignment".into()
        })?;
        members.sort_unstable_by_key(|&(id, _)| id);
        let ids = SortedNames::from_sorted(members.iter().map(|&(id, _)| id));
        let mut sizes = BTreeMap::new();
        for (number, &(id, partitions)) in members.iter().enumerate() {
            limits::check_name("member id", id)?;
            if ids.get(number + 1) == Some(id) {
                return Err(Error::RepeatedMember { member: id.into() });
            }
            for (topic, list) in partitions.topics() {
                if list[0] < 0 {
                    return Err(unknown_partition(id, topic, list[0]));
                }
                let size = sizes.entry(topic).or_insert(0);
                *size = (list[list.len() - 1] as usize + 1).max(*size);
            }
        }
        let layout = Layout::new(sizes.into_iter())?;
        let mut slots = Lists::default();
        for (_, partitions) in members {
            slots.push(layout.slots_of(partitions));
        }
        Ok(Self::from_parts(Arc::new(layout), Arc::new(ids), slots).allowing_overlap())
    }

    /// Wraps sorted lists of slots, one for each member of `group`, that share no slot.
    pub(crate) fn from_slots(group: &Group, slots: Lists) -> Self {
        Self::from_parts(group.layout.clone(), group.ids.clone(), slots)
    }

    /// Every member of `group`, with no partitions.
    pub(crate) fn nothing_of(group: &Group) -> Self {
        Self::from_slots(group, Lists::positions(&[], group.member_count()))
    }

    fn from_parts(layout: Arc<Layout>, ids: Arc<SortedNames>, slots: Lists) -> Self {
        debug_assert_eq!(slots.len() as usize, ids.len());
        debug_assert!(slots.iter().all(|list| list.is_sorted_by(|a, b| a < b)));
        Self {
            layout,
            ids,
            slots,
            may_overlap: false,
            user_data: Vec::new(),
            withheld: Vec::new(),
            owners: OnceLock::new(),
        }
    }

    /// Finds out whether the lists share slots, as lists from outside may.
    pub(crate) fn allowing_overlap(mut self) -> Self {
        let mut seen = SlotSet::new(self.layout.slot_count());
        seen.extend(self.slots.items());
        self.may_overlap = seen.len() < self.slots.items().len();
        self
    }

    /// Every member, idle or not, in the order of their ids.
    pub fn members(&self) -> impl ExactSizeIterator<Item = Share<'_>> + Clone {
        (0..self.slots.len()).map(|member| self.share(member))
    }

    /// The member with this id.
    pub fn member(&self, id: &str) -> Option<Share<'_>> {
        Some(self.share(self.ids.find(id)?))
    }

    fn share(&self, member: u32) -> Share<'_> {
        let assignment = self;
        Share { assignment, member }
    }

    /// The id of the member that has a partition. `None` if nobody has it, or several claim it.
    ///
    /// The first call builds an index, and later ones take constant time.
    pub fn owner(&self, topic: &str, partition: i32) -> Option<&str> {
        let slot = self.layout.slot(self.layout.find(topic)?, partition)?;
        let owners = self.owners.get_or_init(|| {
            let mut owners = vec![NONE; self.layout.slot_count() as usize];
            for (slots, member) in self.slots.iter().zip(0..) {
                for &slot in slots {
                    let owner = &mut owners[slot as usize];
                    *owner = if *owner == NONE { member } else { TIED };
                }
            }
            owners
        });
        self.ids.get(owners[slot as usize] as usize)
    }

    /// The partitions that this cooperative round gives to nobody, because a member must first
    /// give them up. The next round grants them, and
    /// [`Assignor::rebalance`](crate::Assignor::rebalance) runs both. A settled or a deserialized
    /// assignment has none.
    pub fn withheld(&self) -> Partitions {
        let slots = self.withheld.iter();
        slots.map(|&slot| self.layout.locate(slot)).collect()
    }

    /// Records what this verified result withholds, unless its assignor did.
    pub(crate) fn find_withheld(&mut self, group: &Group) {
        let topics = 0..group.layout.topic_count();
        let topics = topics.filter(|&topic| group.subscriber_count(topic) > 0);
        let wanted: u32 = topics.clone().map(|topic| group.layout.size(topic)).sum();
        if self.slots.items().len() + self.withheld.len() == wanted as usize {
            return;
        }
        // An assignment that was made from names may lack the withheld partitions altogether.
        self.slots = self.slots_in(&group.layout).into_owned();
        (self.layout, self.owners) = (group.layout.clone(), OnceLock::new());
        let mut granted = SlotSet::new(group.layout.slot_count());
        granted.extend(self.slots.items());
        let slots = topics.flat_map(|topic| group.layout.slots(topic));
        self.withheld = slots.filter(|&slot| !granted.contains(slot)).collect();
    }

    /// This assignment of the group `old`, with each static member under the id that it has in `new`.
    ///
    /// A static member gets a new id when it restarts. Follow it before a [`Diff`](crate::Diff), or
    /// before passing a stored assignment as `previous`, and it counts as the same member. An id
    /// that the assignment has already is not taken over.
    #[must_use]
    pub fn follow_static_members(&self, old: &Group, new: &Group) -> Self {
        let statics = new
            .members()
            .filter_map(|member| Some((member.instance_id()?, member.id())));
        let new_ids: BTreeMap<&str, &str> = statics.collect();
        let renamed = |id: &str| {
            let new_id = *new_ids.get(old.member(id)?.instance_id()?)?;
            self.member(new_id).is_none().then_some(new_id)
        };
        let ids = self.ids.iter().map(|id| renamed(id).unwrap_or(id));
        let mut members: Vec<(&str, u32)> = ids.zip(0..).collect();
        members.sort_unstable();
        let mut slots = Lists::with_capacity(members.len(), self.slots.items().len());
        for &(_, member) in &members {
            slots.push(self.slots[member].iter().copied());
        }
        let ids = Arc::new(SortedNames::from_sorted(members.iter().map(|&(id, _)| id)));
        Self {
            may_overlap: self.may_overlap,
            ..Self::from_parts(self.layout.clone(), ids, slots)
        }
    }

    /// Each member's slots in another layout, less the partitions that it does not have.
    pub(crate) fn slots_in(&self, layout: &Layout) -> Cow<'_, Lists> {
        if self.slots.items().is_empty() || self.layout.matches(layout) {
            return Cow::Borrowed(&self.slots);
        }
        let topics = 0..self.layout.topic_count();
        let topics: Vec<_> = topics
            .map(|topic| layout.find(self.layout.name(topic)))
            .collect();
        let mut moved = Lists::with_capacity(self.ids.len(), self.slots.items().len());
        for slots in self.slots.iter() {
            moved.push(slots.iter().filter_map(|&slot| {
                let topic = self.layout.topic_of(slot);
                let partition = slot - self.layout.slots(topic).start;
                layout.slot(topics[topic as usize]?, partition as i32)
            }));
        }
        Cow::Owned(moved)
    }
}

pub(super) fn unknown_partition(member: &str, topic: &str, partition: i32) -> Error {
    Error::UnknownPartition {
        member: member.into(),
        topic: topic.into(),
        partition,
    }
}

impl PartialEq for Assignment {
    fn eq(&self, other: &Self) -> bool {
        self.ids == other.ids
            && self.slots.items().len() == other.slots.items().len()
            && *self.slots_in(&other.layout) == other.slots
    }
}

impl Eq for Assignment {}

/// Writes a line for each member, such as `C0: orders[0-2,5] refunds[1]`, or `C1: -` if it is idle.
impl fmt::Display for Assignment {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (line, share) in self.members().enumerate() {
            f.write_str(if line > 0 { "\n" } else { "" })?;
            text::write_name(f, share.id())?;
            write!(f, ": {share}")?;
        }
        Ok(())
    }
}

impl fmt::Debug for Assignment {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_map()
            .entries(self.members().map(|share| (share.id(), share)))
            .finish()?;
        if !self.withheld.is_empty() {
            write!(f, " withholding {}", self.withheld())?;
        }
        Ok(())
    }
}

/// One member's part of an [`Assignment`].
#[derive(Clone, Copy)]
pub struct Share<'a> {
    assignment: &'a Assignment,
    member: u32,
}

impl<'a> Share<'a> {
    /// The member id.
    pub fn id(self) -> &'a str {
        &self.assignment.ids[self.member as usize]
    }

    /// The number of partitions.
    pub fn len(self) -> usize {
        self.slots().len()
    }

    /// Whether the member is idle.
    pub fn is_empty(self) -> bool {
        self.slots().is_empty()
    }

    /// Whether the member has this partition.
    pub fn contains(self, topic: &str, partition: i32) -> bool {
        let layout = &self.assignment.layout;
        let slot = layout
            .find(topic)
            .and_then(|topic| layout.slot(topic, partition));
        slot.is_some_and(|slot| self.slots().binary_search(&slot).is_ok())
    }

    /// Each partition, by topic name and then by number.
    pub fn iter(self) -> ShareIter<'a> {
        ShareIter {
            layout: &self.assignment.layout,
            slots: self.slots().iter(),
        }
    }

    /// Each topic that the member has partitions of, with their numbers.
    pub fn topics(
        self,
    ) -> impl Iterator<Item = (&'a str, impl ExactSizeIterator<Item = i32> + Clone)> + Clone {
        let layout = &*self.assignment.layout;
        layout.runs(self.slots()).map(|(topic, slots)| {
            let first = layout.slots(topic).start;
            (
                layout.name(topic),
                slots.iter().map(move |slot| (slot - first) as i32),
            )
        })
    }

    /// A copy of the partitions.
    pub fn to_partitions(self) -> Partitions {
        self.assignment.layout.partitions(self.slots())
    }

    /// The bytes that the assignor attached for this member.
    pub fn user_data(self) -> Option<&'a [u8]> {
        self.assignment
            .user_data
            .get(self.member as usize)?
            .as_deref()
    }

    pub(crate) fn slots(self) -> &'a [u32] {
        &self.assignment.slots[self.member]
    }
}

/// Writes the partitions as [`Partitions`] does.
impl fmt::Display for Share<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        text::write_topics(f, self.topics())
    }
}

impl fmt::Debug for Share<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl<'a> IntoIterator for Share<'a> {
    type Item = (&'a str, i32);
    type IntoIter = ShareIter<'a>;

    fn into_iter(self) -> Self::IntoIter {
        self.iter()
    }
}

/// The iterator of [`Share::iter`].
#[derive(Clone)]
#[must_use = "iterators are lazy"]
pub struct ShareIter<'a> {
    layout: &'a Layout,
    slots: std::slice::Iter<'a, u32>,
}

impl<'a> Iterator for ShareIter<'a> {
    type Item = (&'a str, i32);

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        Some(self.layout.locate(*self.slots.next()?))
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        self.slots.size_hint()
    }
}

impl ExactSizeIterator for ShareIter<'_> {}

impl fmt::Debug for ShareIter<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.clone()).finish()
    }
}
