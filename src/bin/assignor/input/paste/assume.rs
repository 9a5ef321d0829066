//! Makes a whole group of what the views show, and says what had to be assumed.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Result, bail};
use assignor::{Claim, GroupProtocol, GroupState, Member, Partitions, Topic};

use super::facts::{Facts, MemberFacts, PartitionFacts};
use super::statement::Place;
use crate::detail::brief;
use crate::input::ids::{id_prefix, is_kip_848_id, is_streams_id, looks_static};
use crate::input::{note::Note, size::check_size, snapshot::Snapshot};
use crate::output::{count, some_of};

/// `place` is where the first statement about the group stands.
pub fn snapshot(facts: &Facts, name: Option<&str>, place: Place) -> Result<Snapshot> {
    check_there_are_partitions(facts, name, place)?;
    let subscription = assumed_subscription(facts);
    let mut state = state(facts, &subscription)?;
    state.set_name(name.map(str::to_owned));
    let mut notes = gaps(facts, &subscription);
    notes.extend(read_ids(facts, &mut state)?);

    let members = || facts.members.values();
    let shows_static = members().all(|member| member.shows_static);
    if !shows_static && state.members().any(looks_static) {
        notes.push(
            "this view does not show instance ids, but the member ids look like those of static \
             members; add the output of --describe --members"
                .into(),
        );
    }
    let shows_owners = facts.status() == Some("empty")
        || facts.partitions().any(|(.., facts)| facts.owner.is_some())
        || members().any(|member| member.holding.listed_at.is_some());
    if !shows_owners {
        notes.push("owners are not shown, so no partition is taken to have one".into());
    }
    let notes = notes.into_iter().map(Note::Info);
    let has_members_view = members().any(|member| member.holding.counted.is_some());
    Ok(Snapshot {
        state,
        member_count: (facts.member_count).or(has_members_view.then_some(facts.members.len())),
        hides_static: !shows_static || (!shows_owners && facts.members.is_empty()),
        hides_owners: !shows_owners,
        notes: notes.chain(disagreements(facts, shows_owners)).collect(),
    })
}

fn check_there_are_partitions(facts: &Facts, name: Option<&str>, place: Place) -> Result<()> {
    if !facts.topics.is_empty() {
        return Ok(());
    }
    let mut counts = facts.members.values().filter_map(|it| it.holding.counted);
    if counts.any(|(count, _)| count > 0) {
        bail!(
            "{place}: this view counts each member's partitions but does not list them; \
             run the command again with --members --verbose"
        );
    }
    let group = name.map_or("the group".into(), |name| format!("group {name:?}"));
    let cause = match facts.status() {
        Some("dead") => "the broker says that it does not exist",
        Some("empty") => "it has no members, and no offsets are shown",
        Some("rebalancing") => "it was rebalancing, so describe it again",
        _ => "add the output of a plain --describe, or of --describe --members --verbose",
    };
    bail!("{place}: no partition of {group} is listed: {cause}")
}

/// Gives the topics that some member subscribes to, has a part of or is about to. If there are
/// none, it gives them all.
fn assumed_subscription<'a>(facts: &Facts<'a>) -> BTreeSet<&'a str> {
    let mut active = BTreeSet::new();
    for member in facts.members.values() {
        let target = member
            .holding
            .target
            .into_iter()
            .flat_map(Partitions::topics);
        active.extend(target.map(|(topic, _)| topic));
        active.extend(member.holding.owned.iter().map(|(topic, _)| topic));
        active.extend(
            member
                .subscription
                .into_iter()
                .flatten()
                .map(String::as_str),
        );
    }
    if active.is_empty() {
        active.extend(facts.topics.keys());
    }
    active
}

fn state(facts: &Facts, subscription: &BTreeSet<&str>) -> Result<GroupState> {
    check_size(facts.members.len(), subscription.len())?;
    let topics = (facts.topics.iter()).map(|(name, seen)| Topic::new(*name, partition_count(seen)));
    let subscriber = Member::new("", subscription);
    let members = (facts.members.iter()).map(|(id, facts)| member(id, facts, &subscriber));
    let mut state = GroupState::new(topics, members)?;
    for (id, MemberFacts { holding, .. }) in &facts.members {
        let owned = holding.owned.iter().copied().collect();
        state.set_claim(id, Claim::new(owned, holding.epoch.unwrap_or(-1)))?;
        state.set_target(id, holding.target.cloned())?;
    }
    for (topic, partition, facts) in facts.partitions() {
        // The tools read the two offsets at different moments, so a lag can be below zero.
        if let Some(lag) = facts.lag {
            state.set_lag(topic, partition, lag.try_into().unwrap_or(0))?;
        }
        if let Some(offset) = facts.end_offset {
            state.set_end_offset(topic, partition, offset)?;
        }
    }
    state.set_status(facts.status().map(str::to_owned));
    state.set_strategy(facts.strategy.map(str::to_owned));
    state.set_protocol(facts.protocol);
    Ok(state)
}

fn member(id: &str, facts: &MemberFacts, subscriber: &Member) -> Member {
    let mut member = match facts.subscription {
        Some(topics) => Member::new(id, topics),
        None => subscriber.clone().with_id(id),
    };
    member = (facts.instance_id.into_iter()).fold(member, Member::with_instance_id);
    member = (facts.client_id.into_iter()).fold(member, Member::with_client_id);
    member = facts.host.into_iter().fold(member, Member::with_host);
    facts.rack.into_iter().fold(member, Member::with_rack)
}

/// Fills in from the form of the member ids what no view states.
fn read_ids(facts: &Facts, state: &mut GroupState) -> Result<Vec<String>> {
    let mut notes = Vec::new();
    let ids = || facts.members.keys().copied();
    if state.protocol().is_none() && ids().any(is_kip_848_id) {
        state.set_protocol(Some(GroupProtocol::Consumer));
        notes.push("the form of the member ids shows a KIP-848 group".into());
    }
    if state.strategy().is_none() && ids().any(is_streams_id) {
        state.set_strategy(Some("stream".into()));
        notes.push("the form of the member ids shows a Kafka Streams application".into());
    }
    if state.protocol() == Some(GroupProtocol::Consumer) {
        for (id, member) in &facts.members {
            if !member.is_upgraded.unwrap_or(id_prefix(id).is_none()) {
                state.set_member_protocol(id, Some(GroupProtocol::Classic))?;
            }
        }
    }
    Ok(notes)
}

/// Says how the gaps in the views were filled.
fn gaps(facts: &Facts, subscription: &BTreeSet<&str>) -> Vec<String> {
    let ends = "each topic ends at its highest partition shown (--topic NAME=N corrects that)";
    let unshown = facts
        .members
        .values()
        .filter(|it| it.subscription.is_none());
    let topics = some_of(subscription);
    let mut notes = vec![match unshown.count() {
        all if all == facts.members.len() => {
            format!("assumed that every member subscribes to {topics}, and that {ends}")
        }
        0 => format!("assumed that {ends}"),
        _ => format!(
            "assumed that a member with no subscription shown takes {topics}, and that {ends}"
        ),
    }];
    let unread = some_of(facts.topics.keys().filter(|it| !subscription.contains(*it)));
    if !unread.is_empty() {
        let treatment = "taken as leftover offsets, and not assigned";
        notes.push(format!("no member reads {unread}: {treatment}"));
    }
    let unlisted = Partitions::from_iter(facts.topics.iter().flat_map(|(topic, seen)| {
        let unseen = (0..partition_count(seen)).filter(|it| !seen.contains_key(it));
        unseen.map(move |partition| (*topic, partition))
    }));
    if !unlisted.is_empty() {
        let unlisted = brief(&unlisted);
        notes.push(format!("no row lists {unlisted}: taken to have no owner"));
    }
    let negative = facts.partitions().filter(|it| it.2.lag.unwrap_or(0) < 0);
    let negative: Partitions = negative.map(|it| (it.0, it.1)).collect();
    if !negative.is_empty() {
        let negative = brief(&negative);
        notes.push(format!("the negative lag of {negative} is taken as 0"));
    }
    notes
}

/// Warns of counts in one view that the rows of the others do not bear out.
fn disagreements(facts: &Facts, shows_owners: bool) -> Vec<Note> {
    let mut notes = Vec::new();
    let counted = facts.members.values().filter_map(|member| {
        let (count, place) = member.holding.counted?;
        Some((count, member.holding.owned.len(), place))
    });
    let differing = (counted.clone()).filter(|(count, owned, _)| shows_owners && count != owned);
    if let Some((listed, owned, place)) = differing.clone().next() {
        notes.push(Note::Warning(format!(
            "the views disagree on {}: the one at {place} has {}, and elsewhere {owned}",
            count(differing.count(), "member"),
            count(listed, "partition"),
        )));
    }
    let stated = facts
        .member_count
        .or(Some(counted.count()).filter(|it| *it > 0));
    if let Some(stated) = stated.filter(|stated| *stated < facts.members.len()) {
        let (stated, found) = (count(stated, "member"), facts.members.len());
        notes.push(Note::Warning(format!(
            "one view has {stated}, but together they name {found}; all are kept"
        )));
    }
    notes
}

fn partition_count(seen: &BTreeMap<i32, PartitionFacts>) -> i32 {
    seen.last_key_value().map_or(0, |(highest, _)| highest + 1)
}
