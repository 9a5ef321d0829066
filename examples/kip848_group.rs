//! A KIP-848 coordinator and three members, with no broker and a clock that jumps.
//!
//! Members join at 0, 10 and 20 s. The first leaves at 30 s, and the second crashes at 40 s.

use std::time::Duration;

use assignor::reconcile::{Action, Config, Coordinator, Membership, TopicId, Topics};
use assignor::{Error, Member, Sticky, Topic};

/// Does all that a member asks for at this time. A real client would use the network here.
fn drive(
    now: Duration,
    member: &mut Membership,
    coordinator: &mut Coordinator<Sticky>,
    topics: &Topics,
) {
    while let Some(action) = member.poll(now) {
        let who = format!("{:>3} s  {}", now.as_secs(), member.id());
        match action {
            Action::Send(request, heartbeat) => {
                let response = coordinator.heartbeat(now, &heartbeat);
                member.handle_response(now, request, response.map_err(Into::into));
            }
            Action::LookUp(id) => {
                if let Some(topic) = topics.get(id) {
                    member.name_topic(id, topic.name());
                }
            }
            Action::Assign(partitions) => println!("{who} starts reading {partitions}"),
            Action::Revoke(revocation) => {
                println!("{who} commits and gives up {}", revocation.partitions());
                member.revoked(revocation);
            }
            Action::Lose(partitions) => println!("{who} has lost {partitions}"),
            Action::Left => println!("{who} has left"),
            other => println!("{who} stops: {other:?}"),
        }
    }
}

/// Runs the group for 100 s, and returns the members that are still running.
fn run() -> Result<Vec<Membership>, Error> {
    let topics = Topics::new([(TopicId::from_u128(1), Topic::new("orders", 6))])?;
    let mut coordinator = Coordinator::new(Config::new("uniform", Sticky::new()), topics.clone());
    let mut members = Vec::new();
    for second in 0..100 {
        let now = Duration::from_secs(second);
        match second {
            0 | 10 | 20 => {
                let member = Member::new(format!("C{}", second / 10), ["orders"]);
                members.push(Membership::new(&member));
            }
            30 => members[0].leave(),
            40 => members.retain(|member| member.id() == "C2"),
            _ => {}
        }
        for expired in coordinator.handle_timeout(now) {
            println!("{second:>3} s  {} has timed out", expired.member_id);
        }
        for member in &mut members {
            drive(now, member, &mut coordinator, &topics);
        }
    }
    Ok(members)
}

fn main() -> Result<(), Error> {
    run().map(drop)
}

#[test]
fn the_last_member_ends_with_everything() {
    assert_eq!(run().unwrap()[0].owned().to_string(), "orders[0-5]");
}
