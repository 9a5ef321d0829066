//! The balancer of a consumer that leads. `Leader.java` is the other half.

use std::cell::OnceCell;
use std::error::Error;
use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

use assignor::balance::Balancer;
use assignor::history::{Commit, Hidden, Look, Offsets, Status};
use assignor::{Claim, CooperativeSticky, GroupState, Member, Topic, Weighted};

use crate::assign::Round;
use crate::message::{Reply, Request};

thread_local! {
    /// Each leader has an instance of this module to itself.
    static BALANCER: OnceCell<Rc<Balancer>> = const { OnceCell::new() };
}

/// Runs a round with what the balancer has learned, and replies as to any other.
pub fn lead(mut request: Request<'_>) -> Result<Reply, assignor::Error> {
    let balancer = read_balancer(&mut request);
    Round::read(&mut request, &*balancer)?.assign(&*balancer)
}

/// Runs a weighted group's round as `cooperative-sticky` would.
pub fn lead_by_count(mut request: Request<'_>) -> Result<Reply, assignor::Error> {
    let round = Round::read(&mut request, &Weighted::new().cooperative())?;
    round.assign(&CooperativeSticky::new())
}

/// Shows the balancer a stable group's offsets. Replies with the milliseconds until the next look,
/// and with the decision.
pub fn look(mut request: Request<'_>) -> Result<Reply, Box<dyn Error>> {
    let balancer = read_balancer(&mut request);
    let time = read_time(&mut request).unwrap_or_default();
    let topics = Vec::from_iter((0..request.number()).map(|_| read_offsets(&mut request)));
    let mut look = match balancer.state() {
        Some(state) => Look::new(state),
        None => read_described(&mut request, &topics)?,
    };
    let state = Arc::clone(look.state());
    for (name, offsets) in topics {
        if let Some(topic) = state.topic(name) {
            let offsets = offsets.into_iter().take(topic.partition_count() as usize);
            look = look.with_offsets(name, offsets)?;
        }
    }
    let decision = balancer.observe(look.at(time).with_status(Status::Stable))?;

    let mut reply = Reply::new();
    reply.long(balancer.look_every().as_millis() as u64);
    reply.number(decision.rebalance().into());
    reply.number(decision.moved() as u32);
    reply.long(decision.peak().unwrap_or(f64::NAN).to_bits());
    reply.bytes(Some(decision.reason().kind().as_bytes()));
    reply.bytes(Some(decision.reason().to_string().as_bytes()));
    Ok(reply)
}

/// Every request has the settings, since a failure takes the balancer with it.
fn read_balancer(request: &mut Request<'_>) -> Rc<Balancer> {
    let strategy = Weighted::new().with_tolerance_percent(request.number());
    let window = read_time(request).unwrap_or(Balancer::WINDOW);
    let interval = read_time(request).unwrap_or(Balancer::INTERVAL);
    let evens_out = request.number() != 0;
    let new = || {
        let balancer = Balancer::new().with_strategy(strategy.cooperative());
        let balancer = balancer.with_window(window).with_interval(interval);
        Rc::new(balancer.with_evening(evens_out))
    };
    BALANCER.with(|balancer| Rc::clone(balancer.get_or_init(new)))
}

fn read_time(request: &mut Request<'_>) -> Option<Duration> {
    read_known(request).map(Duration::from_millis)
}

/// A negative number stands for none.
fn read_known(request: &mut Request<'_>) -> Option<u64> {
    request.long().try_into().ok()
}

fn read_offsets<'a>(request: &mut Request<'a>) -> (&'a str, Vec<Offsets>) {
    let (name, partitions) = (request.text(), request.number());
    let read = |_| Offsets {
        end: read_known(request),
        commit: read_known(request).map_or(Commit::Never, Commit::At),
        start: read_known(request),
        stable: read_known(request),
        ..Offsets::default()
    };
    (name, (0..partitions).map(read).collect())
}

/// The group as the broker describes it, for a leader that has not run the last round, such as a
/// static one that has restarted. That shows no subscriptions, so all are taken to be alike.
fn read_described(
    request: &mut Request<'_>,
    topics: &[(&str, Vec<Offsets>)],
) -> Result<Look, assignor::Error> {
    let topic = |(name, offsets): &(&str, Vec<_>)| Topic::new(*name, offsets.len() as i32);
    let mut state = GroupState::new(topics.iter().map(topic), [])?;
    for _ in 0..request.number() {
        let (id, instance_id) = (request.text(), request.text());
        let member = Member::new(id, topics.iter().map(|&(name, _)| name));
        state.add_member(match instance_id {
            "" => member,
            _ => member.with_instance_id(instance_id),
        })?;
        state.set_claim(id, Claim::new(request.partitions(), -1))?;
    }
    Ok(Look::new(state).with_hidden(Hidden {
        subscriptions: true,
        ..Hidden::default()
    }))
}
