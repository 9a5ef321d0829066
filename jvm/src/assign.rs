//! One round of a strategy, on a group as `FlatGroup.java` writes it.

use assignor::numbered::{MemberSpec, NumberedGroup, NumberedGroupBuilder};
use assignor::protocol::Subscription;
use assignor::{Assignor, Error, RebalanceProtocol, Share, Weighted, verify};

use crate::message::{NONE, Reply, Request};

/// Replies with the owner of each partition, and then each member's user data.
pub fn assign(mut request: Request<'_>) -> Result<Reply, Error> {
    let strategy = read_strategy(&mut request)?;
    let mut builder = NumberedGroup::builder();
    read_topics(&mut request, &mut builder);
    let ids = read_members(&mut request, &mut builder, &strategy);
    let numbered = builder.build()?;

    let owners = (0..).zip(request.numbers());
    let rivals = request.numbers().zip(request.numbers());
    let claims = owners.filter(|&(_, member)| member != NONE).chain(rivals);
    let (group, previous) = (numbered.group(), numbered.previous(claims)?);
    let result = strategy.assign(group, &previous)?;
    // The broker's plug-in checks its results in Java, where that costs less.
    if strategy.protocol() == RebalanceProtocol::Cooperative {
        verify(group, &previous, &result, strategy.protocol())?;
    }

    let mut reply = Reply::new();
    let owners = numbered.owners(&result)?;
    reply.numbers(owners.iter().map(|owner| owner.unwrap_or(NONE)));
    for id in ids {
        reply.bytes(result.member(id).and_then(Share::user_data));
    }
    Ok(reply)
}

fn read_strategy(request: &mut Request<'_>) -> Result<Box<dyn Assignor>, Error> {
    match request.text() {
        "cooperative-weighted" => {
            let weighted = Weighted::new().with_tolerance_percent(request.number());
            Ok(Box::new(weighted.cooperative()))
        }
        name => assignor::strategy(name),
    }
}

fn read_topics<'a>(request: &mut Request<'a>, builder: &mut NumberedGroupBuilder<'a>) {
    for _ in 0..request.number() {
        builder.rack_set((0..request.number()).map(|_| request.text()));
    }
    for _ in 0..request.number() {
        let (name, partitions, rack_sets) = (request.text(), request.signed(), request.numbers());
        match rack_sets.len() {
            0 => builder.topic(name, partitions),
            _ => builder.topic_with_racks(name, rack_sets),
        };
    }
}

/// Returns the members' ids.
fn read_members<'a>(
    request: &mut Request<'a>,
    builder: &mut NumberedGroupBuilder<'a>,
    strategy: &dyn Assignor,
) -> Vec<&'a str> {
    for _ in 0..request.number() {
        builder.subscription(request.numbers());
    }
    let count = request.number();
    let read_member = |_| {
        let (id, subscription, rack) = (request.text(), request.number(), request.text());
        let mut generation = request.signed();
        let mut member = MemberSpec::new(id, subscription).with_rack(rack);
        if let Some(user_data) = request.bytes() {
            member = member.with_user_data(user_data);
            if generation < 0 {
                generation = generation_in(user_data, strategy);
            }
        }
        builder.member(member.with_generation(generation));
        id
    };
    (0..count).map(read_member).collect()
}

/// An older client has no field for its generation, and sends it in its user data.
fn generation_in(user_data: &[u8], strategy: &dyn Assignor) -> i32 {
    let subscription = Subscription::new([""; 0]).with_user_data(user_data);
    subscription.claim(strategy).generation()
}
