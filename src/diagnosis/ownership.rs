//! Findings about who owns what, whatever the traffic.

use super::case::{Case, named};
use super::finding::{Finding, FindingKind};
use super::joins;
use crate::words::{agreeing, counted};
use crate::{Assignor, GroupProtocol, Partitions, Quality, Sticky};

pub fn rebalancing(case: &Case<'_>) -> Option<Finding> {
    let text = "The group was rebalancing, so who owns what is not judged. If it still is when you \
        look again, members keep joining or failing.";
    let finding = || Finding::new(FindingKind::Rebalancing, text.to_owned());
    case.is_rebalancing().then(finding)
}

pub fn unread(case: &Case<'_>) -> Option<Finding> {
    let is_unowned = |&(topic, number): &(&str, i32)| case.owned.owner(topic, number).is_none();
    let unowned: Partitions = case.partitions().filter(is_unowned).collect();
    let text = format!(
        "No member owns {}, though members read the topic. New partitions wait until the group \
         learns of them, which can take metadata.max.age.ms.",
        named(unowned.iter())
    );
    (!unowned.is_empty()).then(|| Finding::new(FindingKind::Unread, text).with_partitions(unowned))
}

pub fn idle_members(case: &Case<'_>) -> Option<Finding> {
    let idle = case.readings.iter().filter(|it| it.partitions() == 0);
    let idle = Vec::from_iter(idle.map(|it| it.member()));
    if idle.is_empty() || case.is_rebalancing() {
        return None;
    }
    let balanced = Sticky::new().assign(&case.group, &case.owned).ok()?;
    let unavoidable = Quality::of(&case.group, &balanced).idle_members();
    if !case.shows_owners() {
        let members = counted(case.readings.len(), "member");
        let text = format!("Of {members}, {unavoidable} can get no partition under any strategy.");
        return (unavoidable > 0).then(|| Finding::new(FindingKind::IdleMembers, text));
    }
    let cause = match unavoidable < idle.len() {
        true if case.is_streams() => {
            "Kafka Streams needs no more threads than it has tasks.".to_owned()
        }
        true => format!(
            "A strategy that evens out the counts over all topics would give work to {} of them.",
            idle.len() - unavoidable
        ),
        false => format!(
            "The group has {} for {}, so they serve only as standbys.",
            counted(case.whole.partitions(), "partition"),
            counted(case.readings.len(), "member")
        ),
    };
    let text = format!(
        "{} {} no partition: {}. {cause}",
        counted(idle.len(), "member"),
        agreeing(idle.len(), "has", "have"),
        case.names(&idle)
    );
    Some(Finding::new(FindingKind::IdleMembers, text).with_members(idle))
}

pub fn split_pairs(case: &Case<'_>) -> Option<Finding> {
    // Kafka Streams knows which topics it joins, and keeps those together.
    (!case.is_streams()).then_some(())?;
    let pair = joins::pairs(&case.group, &case.owned).find(|pair| !pair.split.is_empty())?;
    let [first, second] = pair.topics;
    let remedy = match case.state.protocol() {
        Some(GroupProtocol::Consumer) => "group.remote.assignor=range",
        _ => "range or cooperative-copartitioned",
    };
    let text = format!(
        "For {} of the partition numbers, {first:?} and {second:?} have different owners. That \
         matters only if the application joins them, and then {remedy} keeps them together.",
        pair.split.len()
    );
    let split = pair
        .split
        .iter()
        .flat_map(|&number| pair.topics.map(|topic| (topic, number)));
    Some(Finding::new(FindingKind::SplitPairs, text).with_partitions(split.collect()))
}
