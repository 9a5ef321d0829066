//! The group leader's part in a round: build the group, run the assignor, check its result.

use std::borrow::Cow;
use std::ops::Range;

use super::Error;
use super::cast::{ActorId, Cast};
use super::ledger::Slot;
use super::stage::{Stage, shares};
use crate::model::{ClaimResolver, GroupBuilder, MemberEntry};
use crate::{
    Assignment, Assignor, Group, LastAssignment, Partitions, Quality, RebalanceProtocol, Topic,
    verify,
};

/// The slots that each member is given.
pub(super) type Shares = Vec<(ActorId, Vec<Slot>)>;

/// A member in a round, and its last share if it knows of one.
pub(super) type Joined<'s> = (ActorId, Option<&'s [Slot]>);

pub(super) struct Leader<'a> {
    assignor: &'a dyn Assignor,
    stage: &'a Stage,
    cast: &'a Cast<'a>,
    topics: Cow<'a, [Topic]>,
    generation: i32,
    last_round: Option<(Group, Assignment)>,
}

impl<'a> Leader<'a> {
    pub fn new(assignor: &'a dyn Assignor, stage: &'a Stage, cast: &'a Cast<'a>) -> Self {
        Self {
            assignor,
            stage,
            cast,
            topics: Cow::Borrowed(&stage.topics),
            generation: 0,
            last_round: None,
        }
    }

    pub fn cast(&self) -> &'a Cast<'a> {
        self.cast
    }

    pub fn label(&self) -> &str {
        self.assignor.label()
    }

    /// The cost of the last round, as [`MAX_WORK`](super::MAX_WORK) counts it.
    pub fn size(&self) -> u64 {
        let last = self.last_round.as_ref();
        self.stage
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
            .stage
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
        members.sort_unstable_by_key(|&(actor, _)| &self.cast[actor].id);
        let group = self.group(&members)?;
        let previous = self.previous(&group, &members);
        let checked = |result| verify(&group, &previous, &result, self.protocol()).map(|()| result);
        let result = self.assignor.assign(&group, &previous).and_then(checked);
        let result = result.map_err(|cause| Error::Assignor {
            strategy: self.label().to_owned(),
            cause,
        })?;
        let actors = members.iter().map(|&(actor, _)| actor);
        let shares = actors.zip(shares(&result, &self.stage.layout)).collect();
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
        let mut subscriptions = vec![None; self.stage.templates.len()];
        for (&(actor, _), user_data) in members.iter().zip(&user_data) {
            let actor = &self.cast[actor];
            let template = &self.stage.templates[actor.template];
            let subscription =
                &mut subscriptions[self.stage.subscription_of[actor.template] as usize];
            let subscription =
                *subscription.get_or_insert_with(|| builder.subscription(template.topics()));
            builder.member(MemberEntry {
                id: &actor.id,
                instance_id: actor.instance_id.as_deref(),
                rack: template.rack(),
                capacity: template.capacity(),
                user_data: template.user_data().or(user_data.as_deref()),
                subscription,
            })?;
        }
        builder.build()
    }

    /// What the assignor has a member send, given what the last round told it.
    fn user_data(&self, (actor, share): Joined<'_>) -> Option<Vec<u8>> {
        let layout = &self.stage.layout;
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
                match result.and_then(|result| result.member(&self.cast[actor].id)?.user_data()) {
                    Some(bytes) => last.with_user_data(bytes),
                    None => last,
                }
            });
        self.assignor.user_data(last.as_ref())
    }

    fn previous(&self, group: &Group, members: &[Joined<'_>]) -> Assignment {
        let (ours, theirs) = (&self.stage.layout, &*group.layout);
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
