//! The group leader's part in a round: build the group, run the assignor, check its result.

use std::borrow::Cow;
use std::ops::Range;

use crate::churn::Error;
use crate::churn::scenario::{ConsumerId, InitialGroup, Roster, Slot, shares};
use crate::model::{ClaimResolver, GroupBuilder, MemberEntry};
use crate::{
    Assignment, Assignor, Group, LastAssignment, Partitions, Quality, RebalanceProtocol, Topic,
    verify,
};

/// The slots that each member is given.
pub(super) type Shares = Vec<(ConsumerId, Vec<Slot>)>;

/// A member in a round, and its last share if it knows of one.
pub(super) type Joined<'s> = (ConsumerId, Option<&'s [Slot]>);

pub(super) struct Leader<'a> {
    assignor: &'a dyn Assignor,
    initial: &'a InitialGroup,
    roster: &'a Roster<'a>,
    topics: Cow<'a, [Topic]>,
    generation: i32,
    last_round: Option<(Group, Assignment)>,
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
            topics: Cow::Borrowed(&initial.topics),
            generation: 0,
            last_round: None,
        }
    }

    pub fn roster(&self) -> &'a Roster<'a> {
        self.roster
    }

    pub fn label(&self) -> &str {
        self.assignor.label()
    }

    /// The cost of the last round, as the limit on work counts it.
    pub fn size(&self) -> u64 {
        let last = self.last_round.as_ref();
        self.initial
            .size(last.map_or(0, |(group, _)| group.members().len()))
    }

    pub fn protocol(&self) -> RebalanceProtocol {
        self.assignor.protocol()
    }

    /// The quality of the last result, if the group has members.
    pub fn quality(&self) -> Option<Quality> {
        let (group, assignment) = self.last_round.as_ref()?;
        Some(Quality::of(group, assignment))
    }

    pub fn disband(&mut self) {
        self.last_round = None;
    }

    /// Grows a topic, repeating its pattern of racks, and returns the new slots.
    pub fn grow(&mut self, topic: usize, partitions: i32) -> Range<Slot> {
        let old = &self.topics[topic];
        let added = self
            .initial
            .slots(old.name(), old.partition_count(), partitions);
        let mut grown = Topic::new(old.name(), partitions);
        if old.has_racks() {
            let period = old.partition_count().max(1);
            grown =
                grown.with_racks((0..partitions).map(|partition| old.racks(partition % period)));
        }
        self.topics.to_mut()[topic] = grown;
        added
    }

    pub fn assign(&mut self, mut members: Vec<Joined<'_>>) -> Result<Shares, Error> {
        // A group numbers its members in the order of their ids.
        members.sort_unstable_by_key(|&(consumer, _)| &self.roster[consumer].id);
        let group = self.group(&members)?;
        let previous = self.previous(&group, &members);
        let checked = |result| verify(&group, &previous, &result, self.protocol()).map(|()| result);
        let result = self.assignor.assign(&group, &previous).and_then(checked);
        let result = result.map_err(|cause| Error::Assignor {
            strategy: self.label().to_owned(),
            cause,
        })?;
        let consumers = members.iter().map(|&(consumer, _)| consumer);
        let shares = consumers
            .zip(shares(&result, &self.initial.layout))
            .collect();
        self.generation += 1;
        self.last_round = Some((group, result));
        Ok(shares)
    }

    fn group(&self, members: &[Joined<'_>]) -> Result<Group, crate::Error> {
        let user_data: Vec<_> = members
            .iter()
            .map(|&member| self.user_data(member))
            .collect();
        let mut builder = GroupBuilder::new(self.topics.iter())?;
        let mut subscriptions = vec![None; self.initial.templates.len()];
        for (&(consumer, _), user_data) in members.iter().zip(&user_data) {
            let consumer = &self.roster[consumer];
            let template = &self.initial.templates[consumer.template];
            let subscription =
                &mut subscriptions[self.initial.subscription_of[consumer.template] as usize];
            let subscription =
                *subscription.get_or_insert_with(|| builder.subscription(template.topics()));
            builder.member(MemberEntry {
                id: &consumer.id,
                instance_id: consumer.instance_id.as_deref(),
                rack: template.rack(),
                capacity: template.capacity(),
                user_data: template.user_data().or(user_data.as_deref()),
                subscription,
            })?;
        }
        builder.build()
    }

    /// What the assignor has a member send, given what the last round told it.
    fn user_data(&self, (consumer, share): Joined<'_>) -> Option<Vec<u8>> {
        let layout = &self.initial.layout;
        let last = share
            .filter(|share| self.generation > 0 || !share.is_empty())
            .map(|share| {
                let topics = layout.runs(share).map(|(topic, slots)| {
                    let first = layout.slots(topic).start;
                    let numbers = slots.iter().map(|slot| (slot - first) as i32);
                    (layout.name(topic).to_owned(), numbers.collect())
                });
                let last = LastAssignment::new(Partitions::from_topics(topics), self.generation);
                let result = self.last_round.as_ref().map(|(_, result)| result);
                match result
                    .and_then(|result| result.member(&self.roster[consumer].id)?.user_data())
                {
                    Some(bytes) => last.with_user_data(bytes),
                    None => last,
                }
            });
        self.assignor.user_data(last.as_ref())
    }

    fn previous(&self, group: &Group, members: &[Joined<'_>]) -> Assignment {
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
