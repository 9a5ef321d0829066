//! A group, with the tables that turn its caller's numbers into its own and back.

use std::fmt;
use std::ops::Range;

use crate::model::{Assignment, ClaimResolver, Error, Group, Holdings, Lists};

/// A [`Group`] that remembers the numbers by which its caller knows its members and partitions.
/// The [module's documentation](super) has an example.
#[derive(Clone)]
pub struct NumberedGroup {
    pub(super) group: Group,
    /// Each topic's first partition, and then the number of partitions.
    pub(super) starts: Vec<u32>,
    /// The slot of each of the caller's partitions.
    pub(super) slots: Vec<u32>,
    /// The group's number for each of the caller's members.
    pub(super) members: Vec<u32>,
    /// The generation of each member, in the group's order.
    pub(super) generations: Vec<i32>,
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
    /// the members' [generations](super::MemberSpec::with_generation). The pairs may come in any
    /// order. They are read fastest in the order of their topics' names and their partitions.
    ///
    /// # Errors
    ///
    /// [`Error::UnknownNumber`] for a partition or a member that the group does not have.
    pub fn previous(
        &self,
        claims: impl IntoIterator<Item = (u32, u32)>,
    ) -> Result<Assignment, Error> {
        let claims = claims.into_iter();
        let mut pairs = Vec::with_capacity(claims.size_hint().0.min(self.slots.len()));
        for (partition, member) in claims {
            let slot = *look_up(&self.slots, partition, "partition")?;
            pairs.push((*look_up(&self.members, member, "member")?, slot));
        }
        let claimed = Lists::grouped(self.group.member_count(), pairs.iter().copied());
        let mut resolver = ClaimResolver::new(&self.group);
        for (slots, &generation) in claimed.iter().zip(&self.generations) {
            slots.iter().for_each(|&slot| resolver.claim(slot));
            resolver.end_member(generation);
        }
        Ok(resolver.finish())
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
        assignment.check_names(&self.group)?;
        let holdings = Holdings::new(&self.group, assignment);
        let mut owners = vec![None; self.slots.len()];
        for (&member, number) in self.members.iter().zip(0..) {
            for &slot in holdings.owned(member) {
                owners[slot as usize] = Some(number);
            }
        }
        if self.slots.is_sorted() {
            return Ok(owners);
        }
        let in_callers_order = self.slots.iter().map(|&slot| owners[slot as usize]);
        Ok(in_callers_order.collect())
    }
}

impl fmt::Debug for NumberedGroup {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("NumberedGroup").field(&self.group).finish()
    }
}

/// The item with this number. `what` says what kind of item it is.
#[inline]
pub(super) fn look_up<'a, T>(
    items: &'a [T],
    number: u32,
    what: &'static str,
) -> Result<&'a T, Error> {
    match items.get(number as usize) {
        Some(item) => Ok(item),
        None => Err(Error::UnknownNumber { what, number }),
    }
}
