//! Java consumers with the jar's classes share classic groups with other members.

use harness::{Broker, Client, Group, Member, Owners};

use crate::programs::build;

pub fn class(name: &str) -> String {
    format!("assignor.kafka.consumer.{name}")
}

pub fn load(owners: &Owners, name: &str) -> usize {
    owners.values().filter(|owner| *owner == name).count()
}

/// Starts `leader` and then `follower` on two topics of 6 partitions, and returns the owners.
pub fn share(name: &str, leader: &Member, follower: &Member) -> Owners {
    build();
    let topics = ["left", "right"].map(|side| format!("{name}-{side}"));
    let mut group = Group::new(Broker::shared(), name, &[(&topics[0], 6), (&topics[1], 6)]);
    group.start(leader);
    group.settle();
    let first = group.running().next().unwrap().to_owned();
    group.start(follower);
    let owners = group.settle();
    let rounds = group.rounds();
    assert_eq!(rounds.len(), 3, "a join takes two rounds: {rounds:?}");
    assert!(rounds.iter().all(|round| round.leader.starts_with(&first)));
    owners
}

/// The owners with the jar's member leading, and with the other leading.
pub fn either_leading(name: &str, jar: &Member, other: &Member) -> [Owners; 2] {
    [
        share(&format!("{name}-led"), jar, other),
        share(&format!("{name}-following"), other, jar),
    ]
}

#[test]
fn cooperative_sticky_shares_a_group_with_ours_and_with_kafkas() {
    let jar = Member::new("jar", Client::Java, &class("CooperativeSticky"));
    let mut others = vec![Client::Ours];
    if harness::whole_matrix() {
        others.extend([Client::Java, Client::Librdkafka, Client::FranzGo]);
    }
    for client in others {
        let other = Member::new("other", client, "cooperative-sticky");
        for owners in either_leading(&format!("sticky-{client:?}"), &jar, &other) {
            assert_eq!(load(&owners, "jar"), 6);
        }
    }
}

#[test]
fn cooperative_copartitioned_keeps_pairs_together_whichever_leads() {
    let jar = Member::new("jar", Client::Java, &class("CooperativeCoPartitioned"));
    let ours = Member::new("ours", Client::Ours, "cooperative-copartitioned");
    for owners in either_leading("pairs", &jar, &ours) {
        let in_order: Vec<_> = owners.values().collect();
        assert_eq!(in_order[..6], in_order[6..]);
        assert_eq!(load(&owners, "jar"), 6);
    }
}

#[test]
fn cooperative_weighted_honours_a_capacity_whichever_leads() {
    let jar = Member::new("jar", Client::Java, &class("CooperativeWeighted"));
    let ours = Member::new("ours", Client::Ours, "cooperative-weighted");
    for owners in either_leading("capacity", &jar.with("assignor.capacity", "3"), &ours) {
        assert_eq!(load(&owners, "jar"), 9);
    }
}

mod long {
    use super::*;

    /// The rollout of docs/jar.md. Only the weighted strategy reads a capacity.
    #[test]
    fn a_group_changes_over_with_its_last_member_and_back_with_its_first() {
        build();
        let mut group = Group::new(Broker::shared(), "rollout", &[("rollout", 12)]);
        let both = class("CooperativeWeighted") + ",cooperative-sticky";
        let old = Member::new("b", Client::Java, "cooperative-sticky");
        group.start(&Member::new("a", Client::Java, &both).with("assignor.capacity", "3"));
        group.start(&old);
        assert_eq!(load(&group.settle(), "a"), 6);
        for (restarted, expected) in [(Member::new("b", Client::Java, &both), 9), (old, 6)] {
            group.leave("b");
            group.start(&restarted);
            assert_eq!(load(&group.settle(), "a"), expected);
        }
    }
}
