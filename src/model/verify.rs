//! The rules that every assignor's result must keep.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::assignment::unknown_partition;
use super::{Assignment, Error, Group, Holdings, NONE, SlotSet};

/// Who assigns a group's partitions: the consumers' `group.protocol` setting.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum GroupProtocol {
    /// One of the members does, with a strategy that they all offer.
    Classic,
    /// The broker does, as KIP-848 lays down.
    Consumer,
}

/// How members hand partitions over in a rebalance.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum RebalanceProtocol {
    /// Every member gives up everything before it rejoins.
    Eager,
    /// Members keep reading. A partition that changes hands is revoked in one round and granted in
    /// the next.
    Cooperative,
}

/// Checks the `result` of any assignor, for one round of `protocol`.
///
/// - The result has exactly the group's members, and only partitions that exist.
/// - A partition has one owner at most, and that owner subscribes to its topic.
/// - A partition that has a subscriber has an owner, unless the round is cooperative and a member
///   still holds it in `previous`.
/// - A cooperative round grants nothing that another member still holds in `previous`.
///
/// # Errors
///
/// The first broken rule, with the member and partition that break it.
pub fn verify(
    group: &Group,
    previous: &Assignment,
    result: &Assignment,
    protocol: RebalanceProtocol,
) -> Result<(), Error> {
    result.check_names(group)?;
    let granted = Holdings::new(group, result);
    if let [(slot, first), (_, second), ..] = *granted.tied() {
        let (topic, partition) = locate(group, slot);
        return Err(Error::AssignedTwice {
            topic,
            partition,
            first: id(group, first),
            second: id(group, second),
        });
    }
    check_subscribers(group, &granted)?;
    let mut accounted_for = granted.held();
    if protocol == RebalanceProtocol::Cooperative && !previous.slots.items().is_empty() {
        let holdings = Holdings::new(group, previous);
        let held = holdings.held();
        check_released(group, &granted, &holdings, &held)?;
        accounted_for.union(&held);
    }
    check_complete(group, &accounted_for)
}

impl Assignment {
    /// Checks that this has exactly the members of `group`, and only partitions that it has.
    pub(crate) fn check_names(&self, group: &Group) -> Result<(), Error> {
        if !Arc::ptr_eq(&group.ids, &self.ids) {
            if let Some(member) = self.ids.first_missing_from(&group.ids) {
                let member = member.to_string();
                return Err(Error::UnknownMember { member });
            }
            if let Some(member) = group.ids.first_missing_from(&self.ids) {
                let member = member.to_string();
                return Err(Error::MissingMember { member });
            }
        }
        if group.layout.matches(&self.layout) {
            return Ok(());
        }
        for share in self.members() {
            for (topic, partitions) in share.topics() {
                let count = group
                    .topic(topic)
                    .map_or(0, |topic| topic.partition_count());
                if let Some(partition) = partitions.last().filter(|&last| last >= count) {
                    return Err(unknown_partition(share.id(), topic, partition));
                }
            }
        }
        Ok(())
    }
}

fn check_subscribers(group: &Group, granted: &Holdings<'_>) -> Result<(), Error> {
    let subscriptions = &group.subscriptions;
    let mut subscribed_by = vec![NONE; group.layout.topic_count() as usize];
    for (topics, subscription) in subscriptions.topics.iter().zip(0..) {
        if topics.len() == subscribed_by.len() {
            continue;
        }
        topics
            .iter()
            .for_each(|&topic| subscribed_by[topic as usize] = subscription);
        let foreign =
            |&&slot: &&u32| subscribed_by[group.layout.topic_of(slot) as usize] != subscription;
        for &member in &subscriptions.members[subscription] {
            if let Some(&slot) = granted.owned(member).iter().find(foreign) {
                let (topic, partition) = locate(group, slot);
                return Err(Error::NotSubscribed {
                    member: id(group, member),
                    topic,
                    partition,
                });
            }
        }
    }
    Ok(())
}

fn check_released(
    group: &Group,
    granted: &Holdings<'_>,
    holdings: &Holdings<'_>,
    held: &SlotSet,
) -> Result<(), Error> {
    for (slots, member) in granted.iter().zip(0..) {
        let Some(slot) = holdings
            .gains(member, slots)
            .find(|&slot| held.contains(slot))
        else {
            continue;
        };
        let holds = |&other: &u32| {
            holdings.owned(other).binary_search(&slot).is_ok()
                || holdings.tied().binary_search(&(slot, other)).is_ok()
        };
        let holder = (0..group.member_count())
            .filter(|&other| other != member)
            .find(holds);
        let (topic, partition) = locate(group, slot);
        return Err(Error::StillHeld {
            member: id(group, member),
            topic,
            partition,
            holder: id(
                group,
                holder.expect("a held slot that is not its own has another holder"),
            ),
        });
    }
    Ok(())
}

fn check_complete(group: &Group, accounted_for: &SlotSet) -> Result<(), Error> {
    let mut missing = Vec::new();
    for topic in (0..group.layout.topic_count()).filter(|&topic| group.subscriber_count(topic) > 0)
    {
        accounted_for.append_missing(group.layout.slots(topic), &mut missing);
        if let Some(&slot) = missing.first() {
            let (topic, partition) = locate(group, slot);
            return Err(Error::Unassigned { topic, partition });
        }
    }
    Ok(())
}

fn locate(group: &Group, slot: u32) -> (String, i32) {
    let (topic, partition) = group.layout.locate(slot);
    (topic.into(), partition)
}

fn id(group: &Group, member: u32) -> String {
    group.ids[member as usize].to_string()
}
