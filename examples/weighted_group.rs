//! A group that finds its slow member by itself, and gives it less to do.
//!
//! It adds two things to `whole_round.rs`: each member's strategy is a `Balancer`, and the leader
//! shows its own the group's offsets, and rejoins when that calls for a rebalance.

use std::collections::BTreeMap;
use std::error::Error;
use std::sync::Arc;
use std::time::Duration;

use assignor::Topic;
use assignor::balance::Balancer;
use assignor::history::{Commit, Look, Offsets};
use assignor::protocol::{JoinedMember, Membership, ProtocolError, Round, Strategies};

const STRATEGY: &str = "cooperative-weighted";
const PARTITIONS: usize = 12;

/// The records a second that each partition gets, and that each member can handle. The balancer
/// is told neither.
const RATE: u64 = 30;
const SPEEDS: [(&str, u64); 3] = [("C0", 200), ("C1", 200), ("C2", 80)];

type Members = BTreeMap<&'static str, Membership>;

/// Runs rounds, with C0 as the leader, until nobody rejoins.
fn rebalance(members: &mut Members) -> Result<(), ProtocolError> {
    loop {
        let generation = members["C0"].generation().max(0) + 1;
        let mut joins = Vec::new();
        for (&id, member) in members.iter_mut() {
            joins.push((id, member.join()?));
            member.joined(generation);
        }
        let joined = joins.iter().flat_map(|(id, join)| {
            (join.protocols()).map(|(_, metadata)| JoinedMember::new(id, None, metadata))
        });
        let strategy = members["C0"].strategies().get(STRATEGY)?;
        let topics = [Topic::new("orders", PARTITIONS as i32)];
        let plan = Round::new(strategy, generation, joined)?.assign(topics)?;
        println!("generation {generation}\n{}", plan.assignment());

        let mut rejoin = false;
        for (member, (_, bytes)) in members.values_mut().zip(plan.encoded_assignments()) {
            member.joined(generation);
            rejoin |= member.sync(STRATEGY, generation, bytes)?.rejoin();
        }
        if !rejoin {
            return Ok(());
        }
    }
}

/// Runs the group for ten minutes, and returns the records that are then unread.
fn run() -> Result<u64, Box<dyn Error>> {
    let balancers = SPEEDS.map(|_| Arc::new(Balancer::new()));
    let mut members = Members::new();
    for ((id, _), balancer) in SPEEDS.into_iter().zip(&balancers) {
        let strategies = Strategies::new(vec![Box::new(balancer.clone())])?;
        members.insert(id, Membership::new(strategies, ["orders"]));
    }
    rebalance(&mut members)?;

    let (leader, mut commits, mut end) = (&balancers[0], [0; PARTITIONS], 0);
    for second in 1..=600 {
        end += RATE;
        for (id, mut left) in SPEEDS {
            let mut owned = Vec::from_iter(members[id].owned().iter().map(|(_, at)| at as usize));
            owned.sort_by_key(|&partition| commits[partition]);
            for partition in owned {
                let read = left.min(end - commits[partition]);
                (commits[partition], left) = (commits[partition] + read, left - read);
            }
        }
        if second % leader.look_every().as_secs() != 0 {
            continue;
        }
        // A real leader gets these from ListOffsets and OffsetFetch.
        let offsets = commits.map(|commit| Offsets {
            end: Some(end),
            commit: Commit::At(commit),
            ..Offsets::default()
        });
        let Some(state) = leader.state() else {
            continue;
        };
        let look = Look::new(state).at(Duration::from_secs(second));
        let decision = leader.observe(look.with_offsets("orders", offsets)?)?;
        if decision.rebalance() {
            println!("after {second} s: {}", decision.reason());
            rebalance(&mut members)?;
        }
    }
    Ok(commits.iter().map(|commit| end - commit).sum())
}

fn main() -> Result<(), Box<dyn Error>> {
    println!("unread after ten minutes: {}", run()?);
    Ok(())
}

#[test]
fn the_group_catches_up() {
    assert_eq!(run().unwrap(), 0);
}
