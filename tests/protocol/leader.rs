//! The leader's round, from bytes to bytes.

use assignor::protocol::{
    JoinedMember, Membership, Plan, ProtocolError, Round, Subscription, Version,
};
use assignor::{Assignment, Assignor, CooperativeSticky, Group, Range, Sticky, Topic};

use crate::support::{hex, orders};

const GENERATION: i32 = 8;
const IDS: [&str; 3] = ["C0", "C1", "C2"];

/// Members C0, C1, ..., listed backwards, since a broker lists them in any order.
fn joined(members: &[Vec<u8>]) -> impl Iterator<Item = JoinedMember<'_>> {
    let members = IDS.into_iter().zip(members).rev();
    members.map(|(id, bytes)| JoinedMember::new(id, None, bytes))
}

fn encode<const N: usize>(members: [Subscription; N]) -> [Vec<u8>; N] {
    members.map(|member| member.encode(Version::V3).unwrap())
}

fn lead(strategy: &dyn Assignor, members: &[Vec<u8>], partitions: i32) -> Plan {
    let round = Round::new(strategy, GENERATION, joined(members)).unwrap();
    round.assign([Topic::new("orders", partitions)]).unwrap()
}

fn fresh() -> Subscription {
    Subscription::new(["orders"])
}

fn owning(partitions: &[i32], generation: i32) -> Subscription {
    fresh()
        .with_owned(orders(partitions.iter().copied()))
        .with_generation(generation)
}

fn sent(plan: &Plan) -> Vec<&[u8]> {
    plan.encoded_assignments().map(|(_, bytes)| bytes).collect()
}

#[test]
fn the_leader_asks_for_every_members_topics() {
    let members = encode([fresh(), Subscription::new(["refunds", "deleted"])]);
    let range = Range::new();
    let round = Round::new(&range, GENERATION, joined(&members)).unwrap();
    assert!(round.topics().eq(["deleted", "orders", "refunds"]));

    // The count of a topic that nobody asked for does not even have to be valid.
    let cache = [
        Topic::new("refunds", 2),
        Topic::new("other", -1),
        Topic::new("orders", 2),
    ];
    let plan = round.assign(&cache).unwrap();
    assert_eq!(
        plan.assignment().to_string(),
        "C0: orders[0,1]\nC1: refunds[0,1]"
    );
}

#[test]
fn every_member_is_answered_in_its_own_version_even_if_idle() {
    let members = [Version::V3, Version::V0, Version::V1].map(|it| fresh().encode(it).unwrap());
    let plan = lead(&Range::new(), &members, 2);
    assert!(plan.encoded_assignments().map(|(id, _)| id).eq(IDS));
    let expected = [
        hex("0003 00000001 S 00000001 00000000 ffffffff"),
        hex("0000 00000001 S 00000001 00000001 ffffffff"),
        hex("0001 00000000 ffffffff"),
    ];
    assert_eq!(sent(&plan), expected);
}

#[test]
fn instance_ids_and_racks_reach_the_strategy() {
    let [a, b] = encode([fresh().with_rack("a"), fresh().with_rack("b")]);
    let members = [
        JoinedMember::new("C0", None, &a),
        JoinedMember::new("C1", Some("pod"), &b),
    ];
    let range = Range::new();
    let round = Round::new(&range, GENERATION, members).unwrap();
    let assigned = |topic| round.assign([topic]).unwrap().assignment().to_string();
    assert_eq!(
        assigned(Topic::new("orders", 2)),
        "C0: orders[1]\nC1: orders[0]"
    );
    let placed = Topic::new("orders", 2).with_racks([["a"], ["b"]]);
    assert_eq!(assigned(placed), "C0: orders[0]\nC1: orders[1]");
}

#[test]
fn ownership_survives_the_trip_through_the_bytes() {
    let owned = [[4, 5], [0, 3], [1, 2]];
    let in_field = encode(owned.map(|partitions| owning(&partitions, 7)));
    let in_user_data = encode(owned.map(|[first, second]| {
        let history = format!("00000001 S 00000002 {first:08x} {second:08x} 00000007");
        fresh().with_user_data(hex(&history))
    }));
    for plan in [
        lead(&CooperativeSticky::new(), &in_field, 6),
        lead(&Sticky::new(), &in_field, 6),
        lead(&Sticky::new(), &in_user_data, 6),
    ] {
        let unmoved = "C0: orders[4,5]\nC1: orders[0,3]\nC2: orders[1,2]";
        assert_eq!(plan.assignment().to_string(), unmoved);
    }
}

#[test]
fn bad_sticky_user_data_costs_only_that_members_history() {
    let history = hex("00000001 S 00000002 00000000 00000001 00000007");
    let members = encode([fresh().with_user_data([0]), fresh().with_user_data(history)]);
    let plan = lead(&Sticky::new(), &members, 4);
    assert_eq!(
        plan.assignment().to_string(),
        "C0: orders[2,3]\nC1: orders[0,1]"
    );
}

#[test]
fn only_members_that_may_be_sarama_find_their_history_in_their_assignment() {
    let list = "00000001 S 00000001 00000000";
    let sent_in = |version| {
        let members = [owning(&[0], 7), fresh()].map(|it| it.encode(version).unwrap());
        let plan = lead(&Sticky::new(), &members, 1);
        sent(&plan).into_iter().map(Vec::from).collect::<Vec<_>>()
    };
    let with_history = [
        hex(&format!("0002 {list} 00000018 {list} 00000008")),
        hex("0002 00000000 00000008 00000000 00000008"),
    ];
    assert_eq!(sent_in(Version::V2), with_history);
    // A broker will not move a group to KIP-848 while an assignment has user data.
    let without = [
        hex(&format!("0003 {list} ffffffff")),
        hex("0003 00000000 ffffffff"),
    ];
    assert_eq!(sent_in(Version::V3), without);
}

#[test]
fn a_cooperative_round_withholds_only_what_the_owned_field_reports() {
    let history = hex("00000001 S 00000002 00000000 00000001 00000007");
    let granted = |first| {
        let plan = lead(&CooperativeSticky::new(), &encode([first, fresh()]), 2);
        plan.assignment()
            .members()
            .map(|share| share.len())
            .collect::<Vec<_>>()
    };
    assert_eq!(granted(fresh().with_user_data(history)), [1, 1]);
    assert_eq!(granted(owning(&[0, 1], 7)), [1, 0]);
}

#[test]
fn a_generation_from_user_data_settles_a_contest() {
    let stale = owning(&[0], 5).encode(Version::V3).unwrap();
    let current = owning(&[0], -1)
        .with_user_data(hex("00000006"))
        .encode(Version::V1)
        .unwrap();
    let plan = lead(&CooperativeSticky::new(), &[stale, current], 2);
    assert_eq!(
        plan.assignment().to_string(),
        "C0: orders[1]\nC1: orders[0]"
    );
}

#[test]
fn claims_on_partitions_that_do_not_exist_are_dropped() {
    let owned = [
        ("deleted", 0),
        ("orders", -1),
        ("orders", 2),
        ("orders", i32::MAX),
        ("x", 0),
    ];
    let confused = Subscription::new(["deleted", "orders"]).with_owned(owned.into_iter().collect());
    let members = encode([confused, Subscription::new(["refunds"])]);
    let strategy = CooperativeSticky::new();
    let round = Round::new(&strategy, GENERATION, joined(&members)).unwrap();
    let plan = round
        .assign([Topic::new("orders", 2), Topic::new("refunds", 1)])
        .unwrap();
    assert_eq!(
        plan.assignment().to_string(),
        "C0: orders[0,1]\nC1: refunds[0]"
    );
}

#[test]
fn an_unreadable_member_fails_the_round_unless_it_is_skipped() {
    let members = [fresh().encode(Version::V3).unwrap(), hex("0000 00000002 S")];
    let range = Range::new();
    assert_eq!(
        Round::new(&range, GENERATION, joined(&members))
            .unwrap_err()
            .to_string(),
        r#"cannot read the subscription of member "C1": the topic name at byte 14 is cut off"#
    );

    let round = Round::skipping_unreadable(&range, GENERATION, joined(&members));
    assert!(
        round
            .skipped()
            .map(|(id, cause)| (id, cause.offset()))
            .eq([("C1", 14)])
    );
    let plan = round.assign([Topic::new("orders", 2)]).unwrap();
    assert_eq!(plan.assignment().to_string(), "C0: orders[0,1]");
    assert_eq!(
        plan.encoded_assignments().last(),
        Some(("C1", &hex("0000 00000000 ffffffff")[..]))
    );
}

#[test]
fn skipped_members_count_towards_the_limit() {
    let readable = Subscription::new(["orders"]).encode(Version::V0).unwrap();
    let unreadable = std::iter::repeat_n(
        JoinedMember::new("C0", None, &[]),
        assignor::limits::MEMBERS,
    );
    let members = unreadable.chain(["C1", "C2"].map(|id| JoinedMember::new(id, None, &readable)));
    let strategy = Range::new();
    let round = Round::skipping_unreadable(&strategy, GENERATION, members);
    let error = round.assign([Topic::new("orders", 2)]).unwrap_err();
    assert!(
        matches!(
            error,
            ProtocolError::Group {
                cause: assignor::Error::LimitExceeded { .. },
                ..
            }
        ),
        "{error}"
    );
}

#[test]
fn a_repeated_member_is_refused() {
    let [bytes] = encode([fresh()]);
    let range = Range::new();
    let round = Round::new(
        &range,
        GENERATION,
        [JoinedMember::new("C0", None, &bytes); 2],
    )
    .unwrap();
    let error = round.assign([Topic::new("orders", 2)]).unwrap_err();
    assert_eq!(error.to_string(), r#"member "C0" is given twice"#);
}

#[test]
fn a_strategy_that_fails_is_named_and_its_cause_is_told_once() {
    struct Weighted;
    impl Assignor for Weighted {
        fn name(&self) -> &str {
            "weighted"
        }
        fn protocol(&self) -> assignor::RebalanceProtocol {
            assignor::RebalanceProtocol::Eager
        }

        fn wants_history(&self) -> bool {
            false
        }

        fn user_data(&self, _last: Option<&assignor::LastAssignment>) -> Option<Vec<u8>> {
            None
        }

        fn assign(&self, _: &Group, _: &Assignment) -> Result<Assignment, assignor::Error> {
            Err(assignor::Error::custom("no weights"))
        }
    }
    let members = encode([fresh()]);
    let round = Round::new(&Weighted, GENERATION, joined(&members)).unwrap();
    let error = round.assign([Topic::new("orders", 1)]).unwrap_err();
    assert!(matches!(error, ProtocolError::Assignor { .. }));
    assert_eq!(
        error.to_string(),
        r#"strategy "weighted" failed: no weights"#
    );
    assert!(std::error::Error::source(&error).is_none());
}

#[test]
fn an_invalid_result_is_never_sent() {
    struct Forgetful;
    impl Assignor for Forgetful {
        fn name(&self) -> &str {
            "forgetful"
        }
        fn protocol(&self) -> assignor::RebalanceProtocol {
            assignor::RebalanceProtocol::Eager
        }

        fn wants_history(&self) -> bool {
            false
        }

        fn user_data(&self, _last: Option<&assignor::LastAssignment>) -> Option<Vec<u8>> {
            None
        }

        fn assign(&self, group: &Group, _: &Assignment) -> Result<Assignment, assignor::Error> {
            Ok(Assignment::builder(group).build())
        }
    }
    let members = encode([fresh()]);
    let round = Round::new(&Forgetful, GENERATION, joined(&members)).unwrap();
    let error = round.assign([Topic::new("orders", 1)]).unwrap_err();
    assert!(matches!(error, ProtocolError::InvalidAssignment { .. }));
    assert_eq!(
        error.to_string(),
        r#"strategy "forgetful" returned an invalid assignment: partition 0 of "orders" is given to nobody"#
    );
}

#[test]
fn the_leader_rejoins_when_a_subscribed_topic_changes() {
    let members = encode([fresh(), Subscription::new(["future"])]);
    let range = Range::new();
    let round = Round::new(&range, GENERATION, joined(&members)).unwrap();
    let topic = Topic::new("orders", 2);
    let skipped = round.skip_assignment([&topic]).unwrap();
    assert_eq!(skipped.encoded_assignments().len(), 0);

    for plan in [round.assign([&topic]).unwrap(), skipped] {
        assert!(plan.topics().eq(["future", "orders"]));
        assert!(!plan.needs_rejoin([&topic]));
        assert!(!plan.needs_rejoin([&topic, &Topic::new("other", 1), &Topic::new("future", 0)]));
        assert!(plan.needs_rejoin([Topic::new("orders", 3)]), "grown");
        assert!(
            plan.needs_rejoin([&topic, &Topic::new("future", 1)]),
            "created"
        );
        assert!(plan.needs_rejoin([Topic::new("other", 2)]), "deleted");
    }
}

#[test]
fn moved_replicas_matter_only_if_a_member_has_a_rack() {
    let on = |racks: &[&str]| [Topic::new("orders", 1).with_racks([racks])];
    let range = Range::new();
    for (rack, matters) in [("", false), ("b", true)] {
        let members = encode([fresh(), fresh().with_rack(rack)]);
        let round = Round::new(&range, GENERATION, joined(&members)).unwrap();
        let plan = round.assign(on(&["a", "b"])).unwrap();
        assert!(!plan.needs_rejoin(on(&["b", "a", "a"])));
        assert_eq!(plan.needs_rejoin(on(&["a", "c"])), matters);
        assert_eq!(plan.needs_rejoin(on(&["a"])), matters);
    }
}

/// An async client holds these while it waits for the broker.
const _: () = {
    const fn shareable<T: Send + Sync>() {}
    shareable::<(Round<'_>, Plan, ProtocolError, Membership)>();
};
