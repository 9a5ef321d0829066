//! A member's side, alone and in groups.

use assignor::protocol::{
    Change, MemberAssignment, Membership, ProtocolError, Strategies, Subscription, Version,
};
use assignor::{Assignment, Assignor, Error, Group, LastAssignment, Partitions, Topic};

use crate::support::{Coordinator, Outcome, hex, member, orders};

/// Gives the member these partitions in generation 7, under its first strategy.
fn give(member: &mut Membership, partitions: Partitions) -> Change {
    let strategy = member.strategies().iter().next().unwrap().name().to_owned();
    let bytes = MemberAssignment::new(partitions)
        .encode(Version::V3)
        .unwrap();
    member.joined(7);
    member.sync(&strategy, 7, &bytes).unwrap()
}

/// Joins, and returns what was revoked and the bytes for the first strategy.
fn join(member: &mut Membership) -> (Partitions, Vec<u8>) {
    let join = member.join().unwrap();
    let (_, bytes) = join.protocols().next().unwrap();
    (join.revoke().clone(), bytes.to_vec())
}

fn holding(strategies: &str, partitions: Partitions) -> Membership {
    let mut member = member(strategies);
    assert_eq!(give(&mut member, partitions.clone()).add(), &partitions);
    member
}

fn group(strategies: &str, partitions: i32, ids: &[&str]) -> Coordinator {
    let mut group = Coordinator::new([Topic::new("orders", partitions)]);
    ids.iter().for_each(|id| group.add(id, member(strategies)));
    group.settle();
    group
}

fn revoked(rounds: &[Outcome], id: &str) -> usize {
    let count =
        |round: &Outcome| round.revoked_at_join[id].len() + round.changes[id].revoke().len();
    rounds.iter().map(count).sum()
}

#[test]
fn a_new_member_offers_each_strategy_in_order() {
    let mut member = member("range, sticky, cooperative-sticky").with_rack("a");
    let join = member.join().unwrap();
    let rest = "00000000 ffffffff 0001 61";
    let null = hex(&format!("0003 00000001 S ffffffff {rest}"));
    let no_generation = hex(&format!("0003 00000001 S 00000004 ffffffff {rest}"));
    let expected = [
        ("range", &*null),
        ("sticky", &null),
        ("cooperative-sticky", &no_generation),
    ];
    assert_eq!(join.protocols().collect::<Vec<_>>(), expected);
}

#[test]
fn an_eager_member_revokes_everything_before_it_joins() {
    let mut member = holding("sticky", orders([2]));
    let history = "00000018 00000001 S 00000001 00000002 00000007";
    let bytes = hex(&format!("0003 00000001 S {history} 00000000 00000007 ffff"));
    assert_eq!(join(&mut member), (orders([2]), bytes.clone()));
    assert!(member.owned().is_empty());
    assert_eq!(join(&mut member), (orders([]), bytes), "a retry");

    let change = give(&mut member, orders([2, 3]));
    assert_eq!((change.add(), change.rejoin()), (&orders([2, 3]), false));
}

#[test]
fn a_cooperative_member_revokes_after_sync_and_rejoins() {
    let mut member = holding("cooperative-sticky", orders([1, 2]));
    let owned = "00000001 S 00000002 00000001 00000002";
    let bytes = hex(&format!(
        "0003 00000001 S 00000004 00000007 {owned} 00000007 ffff"
    ));
    assert_eq!(join(&mut member), (orders([]), bytes));

    let change = give(&mut member, orders([0, 2]));
    assert_eq!(
        (change.revoke(), change.add()),
        (&orders([1]), &orders([0]))
    );
    assert!(change.rejoin());
    assert!(!give(&mut member, orders([0, 2, 3])).rejoin());
}

#[test]
fn the_version_is_selectable_but_cooperative_needs_version_1() {
    let mut member = member("range, cooperative-sticky").with_version(Version::V0);
    let join = member.join().unwrap();
    assert!(
        join.protocols()
            .map(|(_, bytes)| &bytes[..2])
            .eq([[0, 0], [0, 1]])
    );
}

#[test]
fn a_lost_member_owns_nothing_but_keeps_its_sticky_history() {
    for (strategy, history) in [("cooperative-sticky", orders([])), ("sticky", orders([2]))] {
        let mut member = holding(strategy, orders([2]));
        assert_eq!(member.lose(), orders([2]));
        let (revoked, bytes) = join(&mut member);
        let sent = Subscription::decode(&bytes).unwrap();
        assert!(revoked.is_empty() && sent.owned().is_empty());
        assert_eq!(sent.generation(), -1);
        let claim = sent.claim(member.strategies().get(strategy).unwrap());
        assert_eq!(claim.partitions(), &history);
    }
}

#[test]
fn a_member_that_left_is_as_new() {
    let mut left = holding("sticky", orders([2]));
    assert_eq!(left.leave(), orders([2]));
    assert_eq!(join(&mut left), join(&mut member("sticky")));
}

#[test]
fn a_dropped_topic_is_revoked_before_the_join() {
    let mut member = holding("cooperative-sticky", orders([0]));
    assert!(!member.subscribe(["orders", "orders"]));
    assert!(member.subscribe(["refunds", "orders"]));
    assert!(join(&mut member).0.is_empty());
    let both = Partitions::from_iter([("orders", 0), ("refunds", 0)]);
    assert!(!give(&mut member, both).rejoin());

    assert!(member.subscribe(["refunds"]));
    let (revoked, bytes) = join(&mut member);
    assert_eq!(revoked, orders([0]));
    assert_eq!(
        Subscription::decode(&bytes).unwrap().owned().to_string(),
        "refunds[0]"
    );
}

#[test]
fn a_subscription_changed_during_a_round_causes_another() {
    let mut member = member("range");
    join(&mut member);
    assert!(member.subscribe(["orders", "refunds"]));
    let change = give(&mut member, orders([0]));
    assert_eq!((change.add(), change.rejoin()), (&orders([0]), true));
}

#[test]
fn an_assignment_outside_the_subscription_is_ignored() {
    let mut member = member("range");
    let (_, before) = join(&mut member);
    let change = give(
        &mut member,
        Partitions::from_iter([("orders", 0), ("refunds", 0)]),
    );
    assert!(change.rejoin() && change.add().is_empty() && member.owned().is_empty());
    assert_ne!(
        join(&mut member).1,
        before,
        "the same bytes would start no rebalance"
    );
}

#[test]
fn a_member_that_the_leader_left_out_revokes_everything() {
    let mut member = holding("cooperative-sticky", orders([0]));
    member.joined(8);
    let change = member.sync("cooperative-sticky", 8, &[]).unwrap();
    assert_eq!((change.revoke(), change.rejoin()), (&orders([0]), true));
}

#[test]
fn an_error_leaves_the_member_unchanged() {
    let mut member = holding("range", orders([0]));
    member.joined(8);
    let error = member.sync("sticky", 8, &[]).unwrap_err().to_string();
    assert_eq!(
        error,
        r#"strategy "sticky" is not one that this member offers: ["range"]"#
    );
    let error = member
        .sync("range", 8, &hex("0003 00"))
        .unwrap_err()
        .to_string();
    assert_eq!(
        error,
        "the list of assigned partitions at byte 2 is cut off"
    );
    assert!(member.subscribe(["t".repeat(40_000)]));
    member.join().unwrap_err();
    assert_eq!(member.owned(), &orders([0]));
}

#[test]
fn a_joiner_stops_only_the_partitions_that_it_takes() {
    let mut group = group("cooperative-sticky", 6, &["C0", "C1"]);
    group.add("C2", member("cooperative-sticky"));
    let rounds = group.settle();
    assert_eq!(rounds.len(), 2);
    assert!(rounds[0].plan.assignment().member("C2").unwrap().is_empty());
    assert_eq!([revoked(&rounds, "C0"), revoked(&rounds, "C1")], [1, 1]);
    assert_eq!(group.loads(), [2, 2, 2]);
}

#[test]
fn eager_sticky_members_get_their_partitions_back() {
    let mut group = group("sticky", 7, &["C0", "C1", "C2"]);
    group.members.remove("C0");
    let round = group.round();
    for (id, change) in &round.changes {
        assert_eq!(round.revoked_at_join[id].len(), 2);
        assert!(
            round.revoked_at_join[id]
                .difference(change.add())
                .is_empty()
        );
    }
}

#[test]
fn two_rolling_restarts_upgrade_a_group_to_cooperative() {
    let ids = ["C0", "C1", "C2"];
    let mut group = group("range", 6, &ids);
    let mut chosen = Vec::new();
    for strategies in ["cooperative-sticky, range", "cooperative-sticky"] {
        for id in ids {
            group.members.remove(id);
            let without = group.settle();
            assert_eq!(group.loads(), [3, 3]);
            for (id, member) in &group.members {
                let eager = member.strategies().get("range").is_ok();
                assert_eq!(revoked(&without, id), if eager { 2 } else { 0 });
            }
            group.add(id, member(strategies));
            chosen.push(group.settle().remove(0).strategy);
            assert_eq!(group.loads(), [2, 2, 2]);
        }
    }
    assert_eq!(chosen[..2], ["range"; 2]);
    assert_eq!(chosen[2..], ["cooperative-sticky"; 4]);
}

/// Gives everything to the first member, and sends each member's user data back one byte longer.
struct Echo(&'static str);

impl Assignor for Echo {
    fn name(&self) -> &str {
        self.0
    }

    fn user_data(&self, last: Option<&LastAssignment>) -> Option<Vec<u8>> {
        Some(
            last.and_then(LastAssignment::user_data)
                .unwrap_or(b"hi")
                .to_vec(),
        )
    }

    fn protocol(&self) -> assignor::RebalanceProtocol {
        assignor::RebalanceProtocol::Eager
    }

    fn wants_history(&self) -> bool {
        false
    }

    fn assign(&self, group: &Group, _: &Assignment) -> Result<Assignment, Error> {
        let mut result = Assignment::builder(group);
        result.assign("C0", "orders", 0)?;
        for member in group.members() {
            result.user_data(member.id(), [member.user_data().unwrap(), b"!"].concat())?;
        }
        Ok(result.build())
    }
}

#[test]
fn a_custom_assignors_user_data_travels_both_ways_and_to_it_alone() {
    let echoes = Strategies::new(vec![Box::new(Echo("chosen")), Box::new(Echo("other"))]);
    let mut group = Coordinator::new([Topic::new("orders", 1)]);
    group.add("C0", Membership::new(echoes.unwrap(), ["orders"]));
    group.round();
    group.round();
    let join = group.members.get_mut("C0").unwrap().join().unwrap();
    let sent = |(_, bytes)| {
        Subscription::decode(bytes)
            .unwrap()
            .user_data()
            .unwrap()
            .to_vec()
    };
    assert_eq!(
        join.protocols().map(sent).collect::<Vec<_>>(),
        [&b"hi!!"[..], b"hi"]
    );
}

#[test]
fn the_generation_is_that_of_the_last_sync_until_the_member_is_lost() {
    let mut member = member("range");
    assert_eq!(member.generation(), -1);
    assert!(!give(&mut member, orders([2])).rejoin());
    join(&mut member);
    assert_eq!(member.generation(), 7);
    assert!(member.lose().is_empty());
    assert_eq!(member.generation(), -1);
}

#[test]
fn the_generation_advances_with_the_join_and_the_claim_only_with_the_sync() {
    let mut member = holding("cooperative-sticky", orders([0, 1]));
    let (_, first) = join(&mut member);
    member.joined(8);
    // SyncGroup now answers REBALANCE_IN_PROGRESS. Commits need 8, but 7 gave it the partitions.
    assert_eq!(member.generation(), 8);
    let (_, again) = join(&mut member);
    assert_eq!(Subscription::decode(&again).unwrap().generation(), 7);
    assert_eq!(again, first);
    assert_eq!(member.lose(), orders([0, 1]));
    assert_eq!(member.generation(), -1);
}

#[test]
fn a_client_that_skips_joined_is_told_so() {
    let mut member = holding("cooperative-sticky", orders([0]));
    join(&mut member);
    let error = member.sync("cooperative-sticky", 8, &[]).unwrap_err();
    assert!(
        matches!(
            error,
            ProtocolError::NotJoined {
                generation: 8,
                current: 7,
                ..
            }
        ),
        "{error}"
    );
    assert_eq!(member.owned(), &orders([0]));
}
