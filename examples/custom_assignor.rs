//! A strategy of your own: each topic has one reader, and its other subscribers stand by.
//!
//! Run it with `cargo run --example custom_assignor`.

use assignor::{Assignment, Assignor, Error, Group, Member, Topic, verify};

struct Failover;

impl Assignor for Failover {
    fn name(&self) -> &str {
        "failover"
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
    let mut previous = Assignment::default();
    for ids in [&["C0", "C1"][..], &["C1"], &["C0", "C1"]] {
        let members = ids.iter().map(|&id| Member::new(id, ["orders"]));
        let group = Group::new([Topic::new("orders", 3)], members)?;
        let result = Failover.assign(&group, &previous)?;
        verify(&group, &previous, &result, Failover.protocol())?;
        println!("With {}:\n{result}\n", ids.join(" and "));
        previous = result;
    }
    Ok(())
}
