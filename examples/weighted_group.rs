//! A group that finds its two hot partitions by itself, and moves them apart.
//!
//! It adds three things to `whole_round.rs`: each member has a meter, the leader samples the logs'
//! end offsets, and it asks whether a rebalance would pay.

use std::collections::BTreeMap;

use assignor::protocol::{JoinedMember, Membership, Plan, ProtocolError, Round, Strategies};
use assignor::{Meter, Topic, Weighted};

const STRATEGY: &str = "cooperative-weighted";

/// The records a second that producers write to each partition. No member is told these.
const RATES: [i64; 6] = [20, 100, 20, 20, 100, 20];

type Members = BTreeMap<&'static str, Membership>;

/// Runs rounds, with C0 as the leader, until nobody rejoins. Returns the leader's last plan.
fn rebalance(members: &mut Members) -> Result<Plan, ProtocolError> {
    loop {
        let generation = members["C0"].generation().max(0) + 1;
        let joins = members.iter_mut().map(|(id, it)| Ok((*id, it.join()?)));
        let joins = joins.collect::<Result<Vec<_>, ProtocolError>>()?;
        let joined = joins.iter().flat_map(|(id, join)| {
            (join.protocols()).map(|(_, metadata)| JoinedMember::new(id, None, metadata))
        });
        let strategy = members["C0"].strategies().get(STRATEGY)?;
        let plan = Round::new(strategy, generation, joined)?.assign([Topic::new("orders", 6)])?;
        println!("generation {generation}\n{}", plan.assignment());

        let mut rejoin = false;
        for (member, (_, bytes)) in members.values_mut().zip(plan.encoded_assignments()) {
            member.joined(generation);
            rejoin |= member.sync(STRATEGY, generation, bytes)?.rejoin();
        }
        if !rejoin {
            return Ok(plan);
        }
    }
}

/// Runs the group for ten minutes, and returns what each member then has to handle.
fn run() -> Result<Vec<i64>, ProtocolError> {
    let meters = BTreeMap::from(["C0", "C1", "C2"].map(|id| (id, Meter::new())));
    let mut members = Members::new();
    for (&id, meter) in &meters {
        let strategy = Weighted::new().with_meter(meter.clone()).cooperative();
        let strategies = Strategies::new(vec![Box::new(strategy)])?;
        members.insert(id, Membership::new(strategies, ["orders"]));
    }
    let mut plan = rebalance(&mut members)?;

    for second in (0..600).step_by(10) {
        let offset = |partition: i32| RATES[partition as usize] * second;
        // Each member notes the offset and timestamp of the last record of each fetch.
        for (id, member) in &members {
            for (topic, partition) in member.owned().iter() {
                meters[id].record(topic, partition, offset(partition), second * 1000);
            }
        }
        // The leader also notes every partition's end offset, which ListOffsets gives it.
        for partition in 0..6 {
            meters["C0"].record("orders", partition, offset(partition), second * 1000);
        }
        if plan.needs_rebalance(members["C0"].strategies().get(STRATEGY)?, &meters["C0"]) {
            println!("after {second} s the leader rejoins");
            plan = rebalance(&mut members)?;
        }
    }
    let load = |it: &Membership| it.owned().iter().map(|(_, at)| RATES[at as usize]).sum();
    Ok(members.values().map(load).collect())
}

fn main() -> Result<(), ProtocolError> {
    println!("records a second: {:?}", run()?);
    Ok(())
}

#[test]
fn each_hot_partition_gets_a_member_to_itself() -> Result<(), ProtocolError> {
    let mut loads = run()?;
    loads.sort_unstable();
    assert_eq!(loads, [80, 100, 100]);
    Ok(())
}
