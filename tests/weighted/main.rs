//! The weighted strategies: their rule, their distance from the optimum, and a live group.

mod cases;
mod contracts;
mod examples;
mod live;
mod optimum;
mod rack;
#[allow(dead_code, reason = "the protocol's tests use the rest")]
#[path = "../protocol/support.rs"]
mod support;

use assignor::{Assignment, Assignor, Group, Member, Topic, Weighted, verify};

/// One round, checked.
fn round(assignor: &dyn Assignor, group: &Group, previous: &Assignment) -> Assignment {
    let result = assignor.assign(group, previous).unwrap();
    verify(group, previous, &result, assignor.protocol()).unwrap();
    result
}

fn fresh(group: &Group) -> Assignment {
    round(&Weighted::new(), group, &Assignment::default())
}

/// One topic, "orders", and the members C0, C1 and so on with these capacities.
fn orders(weights: &[u64], capacities: &[u32]) -> Group {
    let topic = Topic::new("orders", weights.len() as i32).with_weights(weights.iter().copied());
    let member = |(at, &it)| Member::new(format!("C{at}"), ["orders"]).with_capacity(it);
    Group::new([topic], capacities.iter().enumerate().map(member)).unwrap()
}

/// The members C0, C1 and so on, with these partitions of "orders".
fn owning(shares: &[&[i32]]) -> Assignment {
    let share = |(at, it): (_, &&[i32])| (format!("C{at}"), support::orders(it.to_vec()));
    Assignment::new(shares.iter().enumerate().map(share)).unwrap()
}

fn counts(assignment: &Assignment) -> Vec<usize> {
    assignment.members().map(|share| share.len()).collect()
}
