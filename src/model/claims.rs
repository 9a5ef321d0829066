//! From what members say they own to one previous assignment.

use std::borrow::Borrow;

use super::{Assignment, Error, Group, Lists, Partitions};

/// What a member says it owns, and the generation in which it got that.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Claim {
    partitions: Partitions,
    generation: i32,
}

impl Claim {
    /// A claim. Any negative generation means that it is unknown, and becomes -1.
    pub fn new(partitions: Partitions, generation: i32) -> Self {
        let generation = generation.max(-1);
        Self {
            partitions,
            generation,
        }
    }

    /// The partitions claimed.
    pub fn partitions(&self) -> &Partitions {
        &self.partitions
    }

    /// The generation, or -1 if it is unknown.
    pub fn generation(&self) -> i32 {
        self.generation
    }
}

/// Nothing, in an unknown generation.
impl Default for Claim {
    fn default() -> Self {
        Self::new(Partitions::new(), -1)
    }
}

impl Assignment {
    /// Resolves the members' claims, given by member id, into a `previous` for `group`.
    ///
    /// - For each partition the highest generation wins. An old claim that nobody contests stands.
    /// - A tie stays under every tied member: the partition has no owner to stick to, and counts
    ///   as still held.
    /// - Claims on partitions that do not exist, and those of members that have left, are dropped.
    ///
    /// ```
    /// use assignor::{Assignment, Claim, Group, Member, Partitions, Topic};
    ///
    /// let members = ["C0", "C1"].map(|id| Member::new(id, ["orders"]));
    /// let group = Group::new([Topic::new("orders", 2)], members)?;
    /// let stale = Claim::new(Partitions::from_iter([("orders", 0), ("orders", 1)]), 3);
    /// let current = Claim::new(Partitions::from_iter([("orders", 0)]), 5);
    /// let previous = Assignment::from_claims(&group, [("C0", stale), ("C1", current)])?;
    /// assert_eq!(previous.to_string(), "C0: orders[1]\nC1: orders[0]");
    /// # Ok::<(), assignor::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// Two claims for one member.
    pub fn from_claims(
        group: &Group,
        claims: impl IntoIterator<Item = (impl AsRef<str>, impl Borrow<Claim>)>,
    ) -> Result<Self, Error> {
        let mut by_member: Vec<_> = group.members().map(|_| None).collect();
        for (id, claim) in claims {
            if let Some(member) = group.find_member(id.as_ref())
                && by_member[member as usize].replace(claim).is_some()
            {
                let member = id.as_ref().into();
                return Err(Error::RepeatedMember { member });
            }
        }
        let (mut resolver, nothing) = (ClaimResolver::new(group), Claim::default());
        for claim in &by_member {
            let claim = claim.as_ref().map_or(&nothing, Borrow::borrow);
            for (name, partitions) in claim.partitions.topics() {
                if let Some(topic) = group.layout.find(name) {
                    resolver.claim_partitions(topic, partitions.iter().copied());
                }
            }
            resolver.end_member(claim.generation);
        }
        Ok(resolver.finish())
    }
}

/// Takes the claims of every member of a group, in the group's order.
pub(crate) struct ClaimResolver<'a> {
    group: &'a Group,
    claimed: Lists,
    generations: Vec<i32>,
}

impl<'a> ClaimResolver<'a> {
    pub fn new(group: &'a Group) -> Self {
        Self {
            group,
            claimed: Lists::with_capacity(group.ids.len(), 0),
            generations: Vec::with_capacity(group.ids.len()),
        }
    }

    /// Adds those of a topic's `partitions` that exist to the current member's claim. Order and
    /// repeats do not matter.
    #[inline]
    pub fn claim_partitions(&mut self, topic: u32, partitions: impl Iterator<Item = i32>) {
        let slots = self.group.layout.slots(topic);
        // A negative number becomes one above any topic's size.
        for partition in partitions.map(i32::cast_unsigned) {
            if partition < slots.end - slots.start {
                self.claimed.add(slots.start + partition);
            }
        }
    }

    /// Ends the current member's claim, which may be empty.
    pub fn end_member(&mut self, generation: i32) {
        self.claimed.close();
        self.generations.push(generation);
    }

    pub fn finish(self) -> Assignment {
        Self::resolve(self.group, self.claimed, &self.generations)
    }

    /// Does the same for claims that are already listed, with a generation for each member.
    pub fn resolve(group: &Group, claimed: Lists, generations: &[i32]) -> Assignment {
        let all = Assignment::from_slots(group, claimed.into_sets()).allowing_overlap();
        if !all.may_overlap {
            return all;
        }
        let claims =
            (all.slots.iter()).zip(generations.iter().map(|&generation| generation.max(-1)));
        let mut highest = vec![-1; group.layout.slot_count() as usize];
        for (slots, generation) in claims.clone() {
            for &slot in slots {
                highest[slot as usize] = generation.max(highest[slot as usize]);
            }
        }
        let mut winners = Lists::with_capacity(all.ids.len(), all.slots.items().len());
        for (slots, generation) in claims {
            winners.push(
                slots
                    .iter()
                    .copied()
                    .filter(|&slot| highest[slot as usize] == generation),
            );
        }
        Assignment::from_slots(group, winners).allowing_overlap()
    }
}
