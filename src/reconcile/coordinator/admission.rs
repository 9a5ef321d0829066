//! Every reason to refuse a request. Nothing here changes the group.

use std::sync::Arc;

use super::config::Config;
use super::record::{Record, gained_at};
use super::roster::{MemberIndex, Roster};
use crate::model::{Error, limits};
use crate::reconcile::messages::{ErrorCode, Heartbeat, Refusal};
use crate::strategy::Assignor;

fn invalid(message: impl Into<String>) -> Refusal {
    Refusal::new(ErrorCode::INVALID_REQUEST, message)
}

fn past_limit(error: Error) -> Refusal {
    invalid(error.to_string())
}

/// Checks what can be judged without the group.
pub(super) fn check_form<A: Assignor>(
    request: &Heartbeat,
    config: &Config<A>,
) -> Result<(), Refusal> {
    check_sizes(request).map_err(past_limit)?;
    for (what, name) in [
        ("member id", Some(&request.member_id)),
        ("instance id", request.instance_id.as_ref()),
        ("rack", request.rack.as_ref()),
    ] {
        // Kafka counts spaces and control characters as nothing.
        if name.is_some_and(|name| name.bytes().all(|byte| byte <= b' ')) {
            return Err(invalid(format!("the {what} is empty")));
        }
    }
    let owns_nothing = request.owned.as_ref().is_some_and(|owned| owned.is_empty());
    let fault = match request.member_epoch {
        Heartbeat::JOIN if request.rebalance_timeout.is_none() => {
            Some("a member that joins must give its rebalance timeout")
        }
        Heartbeat::JOIN if !owns_nothing => {
            Some("a member that joins must give an empty list of owned partitions")
        }
        Heartbeat::JOIN if !request.is_full() => {
            Some("a member that joins must give topic names or a regex")
        }
        Heartbeat::PARK if request.instance_id.is_none() => Some("epoch -2 needs an instance id"),
        ..Heartbeat::PARK => Some("a member epoch cannot be below -2"),
        _ if request.capacity == Some(0) => Some("a capacity must be at least 1"),
        _ => None,
    };
    if let Some(fault) = fault {
        return Err(invalid(fault));
    }
    match &request.assignor {
        Some(name) if config.find(name).is_none() => {
            let known: Vec<_> = config.assignors.iter().map(|(name, _)| name).collect();
            let message = format!("there is no assignor {name:?}; the assignors are {known:?}");
            Err(Refusal::new(ErrorCode::UNSUPPORTED_ASSIGNOR, message))
        }
        _ => Ok(()),
    }
}

fn check_sizes(request: &Heartbeat) -> Result<(), Error> {
    limits::check_name("member id", &request.member_id)?;
    for (what, name) in [
        ("instance id", &request.instance_id),
        ("rack", &request.rack),
        ("regex", &request.regex),
        ("assignor", &request.assignor),
    ] {
        limits::check_name(what, name.as_deref().unwrap_or_default())?;
    }
    let place = || "the heartbeat".into();
    let owned = request.owned.as_ref().map_or(0, |owned| owned.len());
    limits::check(owned, limits::PARTITIONS, "partitions", place)?;
    let topics = request.topics.as_deref().unwrap_or_default();
    limits::check(topics.len(), limits::TOPICS, "topics", place)
}

pub(super) fn find_member(roster: &Roster, member_id: &str) -> Result<MemberIndex, Refusal> {
    roster.find(member_id).ok_or_else(|| {
        let message = format!("the group has no member {member_id:?}");
        Refusal::new(ErrorCode::UNKNOWN_MEMBER_ID, message)
    })
}

/// The member that sent a request other than a join.
pub(super) fn find_sender(roster: &Roster, request: &Heartbeat) -> Result<MemberIndex, Refusal> {
    let Some(instance_id) = &request.instance_id else {
        return find_member(roster, &request.member_id);
    };
    let Some(index) = roster.find_instance(instance_id) else {
        let message = format!("no member has the instance id {instance_id:?}");
        return Err(Refusal::new(ErrorCode::UNKNOWN_MEMBER_ID, message));
    };
    let holder = &roster[index].id;
    if *holder != request.member_id {
        let message = format!("member {holder:?} has the instance id {instance_id:?} now");
        return Err(Refusal::new(ErrorCode::FENCED_INSTANCE_ID, message));
    }
    Ok(index)
}

/// The record that a join or an ordinary heartbeat continues, or `None` for a newcomer.
pub(super) fn admit(
    roster: &Roster,
    request: &Heartbeat,
    max_members: usize,
) -> Result<Option<MemberIndex>, Refusal> {
    let by_id = || roster.find(&request.member_id);
    let by_instance = || roster.find_instance(request.instance_id.as_ref()?);
    if roster.records().len() >= max_members && by_id().or_else(by_instance).is_none() {
        let message = format!("the group is at its limit of {max_members} members");
        return Err(Refusal::new(ErrorCode::GROUP_MAX_SIZE_REACHED, message));
    }
    if request.member_epoch != Heartbeat::JOIN {
        let index = find_sender(roster, request)?;
        check_epoch(&roster[index], request)?;
        return Ok(Some(index));
    }
    let Some(holder) = by_instance() else {
        return Ok(by_id());
    };
    if roster[holder].epoch != Heartbeat::PARK {
        let holder = &roster[holder].id;
        let message = format!("member {holder:?} has this instance id, and has not stopped");
        return Err(Refusal::new(ErrorCode::UNRELEASED_INSTANCE_ID, message));
    }
    if by_id().is_some_and(|index| index != holder) {
        // Kafka overwrites the other member, and so frees partitions that are being read.
        return Err(invalid(
            "the member id and the instance id belong to two different members",
        ));
    }
    Ok(Some(holder))
}

fn check_epoch(record: &Record, request: &Heartbeat) -> Result<(), Refusal> {
    let (sent, current) = (request.member_epoch, record.epoch);
    let missed_a_response = || {
        let is_assigned = |partition| gained_at(&record.assigned, partition).is_some();
        let owned = request.owned.as_ref();
        sent < current
            && sent == record.previous_epoch
            && owned.is_some_and(|owned| owned.iter().all(is_assigned))
    };
    if sent == current || missed_a_response() {
        return Ok(());
    }
    let message = format!(
        "the member sent epoch {sent} but is at {current}, so it must give up its partitions and \
         join again"
    );
    Err(Refusal::new(ErrorCode::FENCED_MEMBER_EPOCH, message))
}

/// The request's topic names as a sorted set, if they differ from the member's `current` ones.
pub(super) fn new_topics(
    roster: &Roster,
    request: &Heartbeat,
    current: &[String],
) -> Result<Option<Arc<[String]>>, Refusal> {
    let Some(sent) = &request.topics else {
        return Ok(None);
    };
    if std::ptr::eq(&**sent, current) || **sent == *current {
        return Ok(None);
    }
    let mut names: Vec<&str> = sent.iter().map(String::as_str).collect();
    names.sort_unstable();
    names.dedup();
    if *current == *names {
        return Ok(None);
    }
    let check = |name: &&str| limits::check_name("topic", name);
    names.iter().try_for_each(check).map_err(past_limit)?;
    let room = roster.subscriptions.check_room(current, &names);
    room.map_err(past_limit)?;
    if **sent == *names {
        return Ok(Some(sent.clone()));
    }
    Ok(Some(names.into_iter().map(String::from).collect()))
}
