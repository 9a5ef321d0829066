//! The life of a KIP-848 member, with every decision left to `assignor::reconcile`.

use std::time::{Duration, Instant};

use anyhow::{Result, bail};
use assignor::reconcile::{Action, ErrorCode, Membership};
use assignor::{Member, Partitions};
use uuid::Uuid;

use super::requests::Requests;
use crate::log;
use crate::reader::Reader;
use crate::settings::Settings;

/// Short, so that a request to close is noticed soon.
const LONGEST_FETCH: Duration = Duration::from_millis(200);

/// Consumes until `closing` says so, and then leaves the group.
pub fn run(settings: &Settings, closing: impl Fn() -> bool) -> Result<()> {
    let (mut requests, mut reader) = (Requests::connect(settings)?, Reader::connect(settings)?);
    let mut membership = membership(settings)?;
    let clock = Instant::now();
    loop {
        if closing() {
            membership.leave();
        }
        let action = membership.poll(clock.elapsed());
        let epoch = membership.epoch().unwrap_or(-1);
        let mut stop_reading = |event, partitions: &Partitions| {
            reader.stop(partitions);
            log::change(event, epoch, partitions);
        };
        match action {
            Some(Action::Send(request, heartbeat)) => {
                let response = requests.heartbeat(&heartbeat)?;
                membership.handle_response(clock.elapsed(), request, response);
            }
            Some(Action::LookUp(id)) => {
                if let Some(name) = requests.topic_name(id)? {
                    membership.name_topic(id, &name);
                }
            }
            // A client that commits only now and then would commit here. This one commits after
            // every fetch.
            Some(Action::Revoke(revocation)) => {
                stop_reading("revoked", revocation.partitions());
                membership.revoked(revocation);
            }
            Some(Action::Lose(partitions)) => stop_reading("lost", &partitions),
            Some(Action::Assign(partitions)) => {
                reader.start(&partitions)?;
                log::change("assigned", epoch, &partitions);
            }
            Some(Action::Left) => return Ok(()),
            Some(Action::Failed(error)) => bail!("the coordinator refused this member: {error}"),
            Some(other) => bail!("this client does not know {other:?}"),
            None => {
                let wake = membership.poll_timeout().unwrap_or_default();
                let spare = wake.saturating_sub(clock.elapsed());
                let wait = spare.clamp(Duration::from_millis(1), LONGEST_FETCH);
                let offsets = reader.read(wait)?;
                match requests.commit(membership.id(), epoch, &offsets)? {
                    // A member that has fallen out of the group learns so at its next heartbeat.
                    None | Some(ErrorCode::STALE_MEMBER_EPOCH | ErrorCode::UNKNOWN_MEMBER_ID) => {}
                    Some(error) => bail!("a commit failed: {error}"),
                }
            }
        }
    }
}

fn membership(settings: &Settings) -> Result<Membership> {
    let mut member = Member::new(Uuid::new_v4().to_string(), &settings.topics);
    if let Some(instance_id) = &settings.instance_id {
        member = member.with_instance_id(instance_id);
    }
    let session_timeout = Duration::from_millis(settings.session_timeout_ms.try_into()?);
    let membership = Membership::new(&member).with_session_timeout(session_timeout);
    Ok(match &settings.remote_assignor {
        Some(name) => membership.with_assignor(name),
        None => membership,
    })
}
