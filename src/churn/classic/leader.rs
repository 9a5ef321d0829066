//! The group leader's part in a round: build the group, run the assignor, check its result.

use crate::churn::Error;
use crate::churn::scenario::{ConsumerId, InitialGroup, Roster, Slot, shares};
use crate::model::ClaimResolver;
use crate::strategy::round;
use crate::{Assignment, Assignor, Group, LastAssignment, Topic};

/// The slots that each member is given.
pub(super) type Shares = Vec<(ConsumerId, Vec<Slot>)>;

/// A member in a round, and its last share if it knows of one.
pub(super) type Joined<'s> = (ConsumerId, Option<&'s [Slot]>);

pub(super) struct Leader<'a> {
    pub assignor: &'a dyn Assignor,
    initial: &'a InitialGroup,
    pub roster: &'a Roster<'a>,
    generation: i32,
    pub last_round: Option<(Group, Assignment)>,
}

impl<'a> Leader<'a> {
    pub fn new(
        assignor: &'a dyn Assignor,
        initial: &'a InitialGroup,
        roster: &'a Roster<'a>,
    ) -> Self {
        Self {
            assignor,
            initial,
            roster,
            generation: 0,
            last_round: None,
        }
    }

    /// The cost of the last round, as the limit on work counts it.
    pub fn size(&self) -> u64 {
        let last = self.last_round.as_ref();
        self.initial
            .size(last.map_or(0, |(group, _)| group.members().len()))
    }

    pub fn assign(
        &mut self,
        topics: &[Topic],
        mut members: Vec<Joined<'_>>,
    ) -> Result<Shares, Error> {
        // A group numbers its members in the order of their ids.
        members.sort_unstable_by_key(|&(consumer, _)| &self.roster[consumer].id);
        let consumers = members.iter().map(|&(consumer, _)| consumer);
        let mut group = self.roster.group(topics, consumers.clone())?;
        let held = self.held(&group, &members);
        let last = members.iter().map(|&member| self.last_assignment(member));
        let result = round::play(self.assignor, &mut group, &held, last);
        let result = result.map_err(|failure| Error::Assignor {
            strategy: self.assignor.label().to_owned(),
            cause: failure.into(),
        })?;
        let shares = consumers
            .zip(shares(&result, &self.initial.layout))
            .collect();
        self.generation += 1;
        self.last_round = Some((group, result));
        Ok(shares)
    }

    /// Returns what a member remembers of the last round, if it took part in one.
    fn last_assignment(&self, (consumer, share): Joined<'_>) -> Option<LastAssignment> {
        let share = share.filter(|share| self.generation > 0 || !share.is_empty())?;
        let last = LastAssignment::new(self.initial.partitions(share), self.generation);
        let result = self.last_round.as_ref().map(|(_, result)| result);
        let sent = result.and_then(|it| it.member(&self.roster[consumer].id)?.user_data());
        Some(sent.into_iter().fold(last, LastAssignment::with_user_data))
    }

    fn held(&self, group: &Group, members: &[Joined<'_>]) -> Assignment {
        let (ours, theirs) = (&self.initial.layout, &*group.layout);
        let is_full_grown = ours.matches(theirs);
        let in_group = |&slot: &Slot| {
            if is_full_grown {
                return Some(slot);
            }
            let (topic, partition) = ours.locate(slot);
            theirs.slot(theirs.find(topic)?, partition)
        };
        let mut claims = ClaimResolver::new(group);
        for (_, share) in members {
            let slots = share.unwrap_or_default().iter().filter_map(in_group);
            slots.for_each(|slot| claims.claim(slot));
            claims.end_member(self.generation);
        }
        claims.finish()
    }
}
