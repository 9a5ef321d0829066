//! Makes a whole look of what the views show, and says what had to be assumed.

use std::cmp::Ordering;
use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use anyhow::{Result, bail};
use assignor::history::{Commit, Hidden, History, Look, Offsets, Status};
use assignor::{Claim, GroupProtocol, GroupState, Member, Partitions, Topic};

use super::amend::{add_idle_members, check_size};
use super::note::Note;
use super::view::{ByPartition, MemberFacts, PartitionSet, View};
use crate::member_ids::{id_prefix, is_kip_848_id, is_streams_id, looks_static};
use crate::output::{count, some_of};
use crate::table::brief;

/// Makes the history of a single look. Unlike a series, it can keep a lag that has no offsets.
pub fn lone_look(
    view: &View,
    name: &Option<String>,
    time: Option<Duration>,
    starts: &[&ByPartition<u64>],
    notes: &mut Vec<Note>,
) -> Result<History> {
    let history = History::new(look(view, name, time, starts, notes)?);
    let bare = view
        .rows()
        .filter(|(.., row)| row.offsets.lag().is_none() && row.offsets.commit != Commit::Never);
    let lags =
        Vec::from_iter(bare.filter_map(|(topic, number, row)| Some((topic, number, row.lag?))));
    if lags.is_empty() {
        return Ok(history);
    }
    let mut state = history.state();
    for (topic, number, lag) in lags {
        state.set_lag(topic, number, lag)?;
    }
    History::from(state).amend(|_, hidden| {
        *hidden = history.latest().hidden();
        Ok(())
    })
}

/// `starts` are the views of log start offsets that belong to the look.
pub fn look(
    view: &View,
    name: &Option<String>,
    time: Option<Duration>,
    starts: &[&ByPartition<u64>],
    notes: &mut Vec<Note>,
) -> Result<Look> {
    if let Some(saved) = &view.saved {
        let mut state = GroupState::clone(saved.state());
        state.set_name(name.clone());
        return Ok(time
            .into_iter()
            .fold(saved.clone().with_state(state), Look::at));
    }
    check_there_are_partitions(view, name)?;
    let mut state = state(view, notes)?;
    state.set_name(name.clone());
    let members = || view.members.values();
    let shows_owners = view.status == Status::Empty
        || view.rows().any(|(.., row)| row.shows_owner)
        || members().any(|member| member.is_listed);
    let hidden = Hidden {
        owners: !shows_owners,
        idle_members: view.stated_members().is_none(),
        instance_ids: members().any(|member| !member.shows_static)
            || (!shows_owners && view.members.is_empty()),
        subscriptions: members().any(|member| member.subscription.is_none()),
    };
    if hidden.instance_ids && state.members().any(looks_static) {
        notes.push(Note::Info(
            "this view does not show instance ids, but the member ids look like those of static \
             members; add the output of --describe --members"
                .into(),
        ));
    }
    if hidden.owners {
        notes.push(Note::Info(
            "owners are not shown, so no partition is taken to have one".into(),
        ));
    } else if let Some((id, member)) = view.members.iter().find(|(_, member)| {
        member
            .count
            .is_some_and(|count| count != member.owned.len())
    }) {
        notes.push(Note::Warning(format!(
            "the views disagree on {id:?}: one counts {}, and the others list {}",
            count(member.count.unwrap_or(0), "partition"),
            member.owned.len()
        )));
    }
    match (view.stated_members(), view.members.len()) {
        (Some(stated), found) if stated < found => notes.push(Note::Warning(format!(
            "one view has {}, but together they name {found}; all are kept",
            count(stated, "member")
        ))),
        (Some(stated), _) => notes.extend(add_idle_members(&mut state, stated)?),
        (None, _) => {}
    }
    // The member that steers a group reads nothing, and is not idle either.
    for id in view
        .members
        .keys()
        .filter(|id| assignor::protocol::is_balancer(id))
    {
        state.remove_member(id)?;
    }
    notes.extend(view.notes.iter().cloned());

    let look = Look::new(state)
        .with_status(view.status)
        .with_hidden(hidden);
    let mut look = time.into_iter().fold(look, Look::at);
    // Without `--time earliest` the tool prints end offsets, in the same form.
    let (starts, ends): (Vec<&ByPartition<u64>>, Vec<_>) = starts.iter().partition(|starts| {
        let pairs = view.rows().filter_map(|(topic, number, row)| {
            Some(starts.get(topic)?.get(&number)?.cmp(&row.offsets.end?))
        });
        pairs.clone().any(Ordering::is_lt) || pairs.clone().all(Ordering::is_eq)
    });
    if !ends.is_empty() {
        notes.push(Note::Warning("ignored a list of offsets that are past the log's end; kafka-get-offsets.sh needs --time earliest".into()));
    }
    for (topic, number, row) in view.rows() {
        // Of several, the lowest is the one that was taken closest to the look.
        let start = starts
            .iter()
            .filter_map(|starts| starts.get(topic)?.get(&number))
            .min();
        let start = row.offsets.start.or(start.copied());
        look.set_offsets(
            topic,
            number,
            Offsets {
                start,
                ..row.offsets
            },
        )?;
    }
    Ok(look)
}

fn check_there_are_partitions(view: &View, name: &Option<String>) -> Result<()> {
    let cause = match view.status {
        _ if !view.partitions.is_empty() => return Ok(()),
        _ if view.is_missing => "the broker says that it does not exist",
        _ if view.members.values().any(|member| member.count > Some(0)) => {
            "this view only counts them; run the command again with --members --verbose"
        }
        Status::Empty => "it has no members, and no offsets are shown",
        Status::Rebalancing => "it was rebalancing, so describe it again",
        _ => "add the output of a plain --describe, or of --describe --members --verbose",
    };
    let group = name
        .as_ref()
        .map_or("the group".into(), |name| format!("group {name:?}"));
    bail!("{}: no partition of {group} is listed: {cause}", view.place)
}

fn state(view: &View, notes: &mut Vec<Note>) -> Result<GroupState> {
    let subscription = assumed_subscription(view);
    check_size(view.members.len(), subscription.len())?;
    let subscriber = Member::new("", &subscription);
    let topics = view
        .partitions
        .iter()
        .map(|(name, rows)| Topic::new(name, partition_count(rows)));
    let members = view
        .members
        .iter()
        .map(|(id, facts)| member(id, facts, &subscriber));
    let mut state = GroupState::new(topics, members)?;
    notes.extend(gaps(view, &subscription).map(Note::Info));

    let (mut protocol, mut strategy) = (view.protocol, view.strategy.clone());
    if protocol.is_none() && view.members.keys().any(|id| is_kip_848_id(id)) {
        protocol = Some(GroupProtocol::Consumer);
        notes.push(Note::Info(
            "the form of the member ids shows a KIP-848 group".into(),
        ));
    }
    if strategy.is_none() && view.members.keys().any(|id| is_streams_id(id)) {
        strategy = Some("stream".into());
        notes.push(Note::Info(
            "the form of the member ids shows a Kafka Streams application".into(),
        ));
    }
    state.set_protocol(protocol);
    state.set_strategy(strategy);
    let list = |set: &PartitionSet| Partitions::from_iter(set.iter().cloned());
    for (id, facts) in &view.members {
        state.set_claim(
            id,
            Claim::new(list(&facts.owned), facts.epoch.unwrap_or(-1)),
        )?;
        state.set_target(id, facts.target.as_ref().map(list))?;
        let is_upgraded = facts.is_upgraded.unwrap_or(id_prefix(id).is_none());
        if protocol == Some(GroupProtocol::Consumer) && !is_upgraded {
            state.set_member_protocol(id, Some(GroupProtocol::Classic))?;
        }
    }
    Ok(state)
}

/// Gives the topics that some member subscribes to, has a part of or is about to. If there are
/// none, it gives them all.
fn assumed_subscription(view: &View) -> BTreeSet<&String> {
    let mut active = BTreeSet::new();
    for member in view.members.values() {
        let held = member.owned.iter().chain(member.target.iter().flatten());
        active.extend(
            held.map(|(topic, _)| topic)
                .chain(member.subscription.iter().flatten()),
        );
    }
    if active.is_empty() {
        active.extend(view.partitions.keys());
    }
    active
}

fn member(id: &str, facts: &MemberFacts, subscriber: &Member) -> Member {
    let mut member = match &facts.subscription {
        Some(topics) => Member::new(id, topics),
        None => subscriber.clone().with_id(id),
    };
    member = facts
        .instance_id
        .iter()
        .fold(member, Member::with_instance_id);
    member = facts.client_id.iter().fold(member, Member::with_client_id);
    member = facts.host.iter().fold(member, Member::with_host);
    facts.rack.iter().fold(member, Member::with_rack)
}

/// Says how the gaps in the views were filled.
fn gaps(view: &View, subscription: &BTreeSet<&String>) -> impl Iterator<Item = String> {
    let is_guessed = view
        .members
        .values()
        .any(|member| member.subscription.is_none());
    let guess = "every member subscribes to each topic that some member reads, and that ";
    let assumed = format!(
        "assumed that {}each topic ends at its highest partition shown (--topic NAME=N corrects that)",
        if is_guessed { guess } else { "" }
    );
    let unread = some_of(
        view.partitions
            .keys()
            .filter(|topic| !subscription.contains(topic)),
    );
    let unread =
        (!unread.is_empty()).then(|| format!("no member reads {unread}, which is not assigned"));
    let unlisted = Partitions::from_iter(view.partitions.iter().flat_map(|(topic, rows)| {
        let unseen = (0..partition_count(rows)).filter(|number| !rows.contains_key(number));
        unseen.map(move |number| (topic, number))
    }));
    let unlisted = (!unlisted.is_empty())
        .then(|| format!("no row lists {}: taken to have no owner", brief(&unlisted)));
    let odd = view.rows().filter(|(.., row)| {
        row.lag
            .zip(row.offsets.lag())
            .is_some_and(|(one, other)| one != other)
    });
    let odd = Partitions::from_iter(odd.map(|(topic, number, _)| (topic, number)));
    let odd = (!odd.is_empty()).then(|| {
        format!(
            "the LAG of {} does not fit its offsets, which stand",
            brief(&odd)
        )
    });
    [Some(assumed), unread, unlisted, odd].into_iter().flatten()
}

fn partition_count<T>(rows: &BTreeMap<i32, T>) -> i32 {
    rows.last_key_value().map_or(0, |(highest, _)| highest + 1)
}
