//! A strategy of your own: each topic has one reader, and its other subscribers stand by.
//!
//! Run it with `cargo run --example custom_assignor`.

use assignor::{
    Assignment, Assignor, Error, Group, GroupState, LastAssignment, Member, RebalanceProtocol,
    Topic,
};

struct Failover;

impl Assignor for Failover {
    fn name(&self) -> &str {
        "failover"
    }

    /// `Failover.cooperative()` is the cooperative form.
    fn protocol(&self) -> RebalanceProtocol {
        RebalanceProtocol::Eager
    }

    /// Eager members own nothing when they join, so with `false` here `previous` would be empty.
    fn wants_history(&self) -> bool {
        true
    }

    fn user_data(&self, _last: Option<&LastAssignment>) -> Option<Vec<u8>> {
        None
    }

    fn assign(&self, group: &Group, previous: &Assignment) -> Result<Assignment, Error> {
        let mut result = Assignment::builder(group);
        for topic in group.topics() {
            // Whoever read the topic carries on. Otherwise the first subscriber takes over.
            let last = previous.owner(topic.name(), 0);
            let reader = topic
                .subscribers()
                .min_by_key(|member| Some(member.id()) != last);
            let Some(reader) = reader else { continue };
            for partition in 0..topic.partition_count() {
                result.assign(reader.id(), topic.name(), partition)?;
            }
        }
        Ok(result.build())
    }
}

fn main() -> Result<(), Error> {
    let mut state = GroupState::new([Topic::new("orders", 3)], [])?;
    for id in ["C1", "C0"] {
        state.add_member(Member::new(id, ["orders"]))?;
        let result = state.rebalance(&Failover)?;
        println!("After {id} joins:\n{result}\n");
    }
    Ok(())
}

#[test]
fn a_topic_stays_with_its_reader() -> Result<(), Error> {
    let mut state = GroupState::new([Topic::new("orders", 3)], [Member::new("C1", ["orders"])])?;
    state.rebalance(&Failover)?;
    state.add_member(Member::new("C0", ["orders"]))?;
    assert_eq!(
        state.rebalance(&Failover)?.to_string(),
        "C0: -\nC1: orders[0-2]"
    );
    Ok(())
}

#[test]
fn it_is_safe_in_a_real_group() -> Result<(), assignor::conformance::Failure> {
    assignor::conformance::check(Failover)
}
