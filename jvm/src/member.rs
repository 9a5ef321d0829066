//! A classic member's part: what it tells the leader when it joins.

use std::cell::OnceCell;
use std::num::NonZeroU32;
use std::time::Duration;

use assignor::{Assignor, Error, LastAssignment, Meter, Partitions, Weighted};

use crate::message::{Reply, Request};

thread_local! {
    /// Each weighted consumer has an instance of this module to itself.
    static METER: OnceCell<Meter> = const { OnceCell::new() };
}

/// Replies with the user data of the member's next subscription.
pub fn user_data(mut request: Request<'_>) -> Result<Reply, Error> {
    let strategy = assignor::strategy(request.text())?;
    let last = read_last_assignment(&mut request);
    let mut reply = Reply::new();
    reply.bytes(strategy.user_data(last.as_ref()).as_deref());
    Ok(reply)
}

/// Gives a weighted member's meter new samples. Replies with the user data that the member would
/// send now, and with 1 if what it sent last is stale.
pub fn report(mut request: Request<'_>) -> Reply {
    let window = Duration::from_millis(request.number().into());
    let meter = METER.with(|meter| meter.get_or_init(|| Meter::with_window(window)).clone());
    for _ in 0..request.number() {
        let (topic, partition) = (request.text(), request.signed());
        meter.record(topic, partition, request.long(), request.long());
    }
    let weighted = Weighted::new()
        .with_capacity(NonZeroU32::new(request.number()).expect("Java checks the capacity"))
        .with_tolerance_percent(request.number())
        .with_meter(meter);
    let sent = request.bytes().unwrap_or_default();
    let last = read_last_assignment(&mut request);
    let owned = last.as_ref().map(LastAssignment::partitions);
    let is_stale = owned.is_some_and(|owned| weighted.report_is_stale(sent, owned));

    let mut reply = Reply::new();
    reply.bytes(weighted.cooperative().user_data(last.as_ref()).as_deref());
    reply.number(is_stale.into());
    reply
}

/// The last assignment comes at the end of a request. A member that has had none has no generation.
fn read_last_assignment(request: &mut Request<'_>) -> Option<LastAssignment> {
    let generation = Some(request.signed()).filter(|&generation| generation >= 0)?;
    let partitions = (0..request.number()).map(|_| (request.text(), request.signed()));
    let last = LastAssignment::new(Partitions::from_iter(partitions), generation);
    Some(match request.bytes() {
        Some(user_data) => last.with_user_data(user_data),
        None => last,
    })
}
