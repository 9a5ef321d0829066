//! A classic member's part: what it tells the leader when it joins.

use assignor::{Assignor, Error, LastAssignment, Weighted};

use crate::message::{Reply, Request};

/// Replies with the user data of the member's next subscription.
pub fn user_data(mut request: Request<'_>) -> Result<Reply, Error> {
    let strategy = assignor::strategy(request.text())?;
    Ok(reply(&strategy, request))
}

/// The same for a weighted member, whose capacity is 0 if it gives none.
pub fn report(mut request: Request<'_>) -> Result<Reply, Error> {
    let weighted = match request.number() {
        0 => Weighted::new(),
        capacity => Weighted::new().with_capacity(capacity)?,
    };
    Ok(reply(&weighted.cooperative(), request))
}

fn reply(strategy: &dyn Assignor, request: Request<'_>) -> Reply {
    let last = read_last_assignment(request);
    let mut reply = Reply::new();
    reply.bytes(strategy.user_data(last.as_ref()).as_deref());
    reply
}

/// The last assignment comes at the end of a request. A member that has had none has no generation.
fn read_last_assignment(mut request: Request<'_>) -> Option<LastAssignment> {
    let generation = Some(request.signed()).filter(|&generation| generation >= 0)?;
    let last = LastAssignment::new(request.partitions(), generation);
    Some(match request.bytes() {
        Some(user_data) => last.with_user_data(user_data),
        None => last,
    })
}
