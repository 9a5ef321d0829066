//! A consumer group with no broker: two members join, and then a third.
//!
//! `round` plays the coordinator. Each call that it makes on a member is one that a real client
//! makes around its JoinGroup and SyncGroup requests.
//!
//! Run it with `cargo run --example whole_round`.

use std::collections::BTreeMap;

use assignor::Topic;
use assignor::protocol::{JoinedMember, Membership, ProtocolError, Round, vote};

/// The members by id. The first one leads.
type Members = BTreeMap<&'static str, Membership>;

/// Runs one round, and says whether a member asks for another.
fn round(members: &mut Members, generation: i32) -> Result<bool, ProtocolError> {
    // JoinGroup requests: each member offers bytes for each of its strategies.
    let mut joins = BTreeMap::new();
    for (&id, member) in members.iter_mut() {
        // A real client stops reading `join.revoke()` before it sends the request.
        joins.insert(id, member.join()?);
    }

    // JoinGroup responses: the coordinator picks a strategy, and gives the leader its bytes.
    members
        .values_mut()
        .for_each(|member| member.joined(generation));
    let offers = (joins.iter()).map(|(id, join)| (id, join.protocols().map(|(name, _)| name)));
    let strategy = vote(offers)?;
    let joined = joins.iter().filter_map(|(id, join)| {
        let (_, metadata) = join.protocols().find(|&(name, _)| name == strategy)?;
        Some(JoinedMember::new(id, None, metadata))
    });
    println!("generation {generation}, {strategy}");

    // The leader fetches the metadata that the round asks for, and assigns.
    let leader = members.values().next().expect("the vote had members");
    let round = Round::new(leader.strategies().get(strategy)?, generation, joined)?;
    let plan = round.assign(round.topics().map(|name| Topic::new(name, 6)))?;

    // SyncGroup responses: each member gets its own bytes.
    let mut rejoin = false;
    for (id, bytes) in plan.encoded_assignments() {
        let member = members.get_mut(id).expect("the plan is for these members");
        let change = member.sync(strategy, generation, bytes)?;
        let (revoke, add, owned) = (change.revoke(), change.add(), member.owned());
        println!("  {id} revokes {revoke}, adds {add}, and reads {owned}");
        rejoin |= change.rejoin();
    }
    Ok(rejoin)
}

/// Adds members, and runs rounds until the group is stable. Returns its generation then.
fn join(
    members: &mut Members,
    ids: &[&'static str],
    mut generation: i32,
) -> Result<i32, ProtocolError> {
    for &id in ids {
        let strategies = "cooperative-sticky".parse()?;
        members.insert(id, Membership::new(strategies, ["orders"]));
    }
    loop {
        generation += 1;
        if !round(members, generation)? {
            return Ok(generation);
        }
    }
}

fn main() -> Result<(), ProtocolError> {
    let mut members = Members::new();
    let generation = join(&mut members, &["C0", "C1"], 0)?;
    join(&mut members, &["C2"], generation)?;
    Ok(())
}

#[test]
fn a_third_member_takes_one_partition_from_each_in_two_rounds() -> Result<(), ProtocolError> {
    let mut members = Members::new();
    assert_eq!(join(&mut members, &["C0", "C1"], 0)?, 1);
    let before = members.clone();
    assert_eq!(join(&mut members, &["C2"], 1)?, 3);
    assert!(members.values().all(|member| member.owned().len() == 2));
    for (id, old) in &before {
        assert_eq!(old.owned().difference(members[id].owned()).len(), 1);
    }
    Ok(())
}
