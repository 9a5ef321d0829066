//! Joins, frameworks and other clients.

use assignor::{Claim, GroupProtocol};

use super::*;

fn join_warning(group: GroupState) -> String {
    let comparison = compare(&group, "leave:C0", Options::default());
    let warning = said(&comparison, AdviceKind::CoPartitioning);
    let qualifies = comparison
        .qualified_by()
        .contains(&AdviceKind::CoPartitioning);
    assert_eq!(qualifies, !warning.is_empty());
    warning
}

#[test]
fn leaving_range_warns_of_joins_only_where_there_can_be_any() {
    let equal = || group_of(&[("a", 6), ("b", 5), ("c", 6)], 3);
    for group in [equal(), on("range", equal())] {
        let warning = join_warning(group);
        assert!(warning.contains(r#""a""#) && warning.contains(r#""c""#));
        // With 6 partitions and 3 members, round-robin happens to keep the pairs together too.
        assert!(!warning.contains("only range"));
    }
    assert_eq!(join_warning(on("roundrobin", equal())), "");
    assert_eq!(join_warning(group_of(&[("a", 6), ("b", 5)], 3)), "");
}

#[test]
fn topics_that_no_member_reads_together_are_not_joined() {
    let members = (0..6).map(|number| Member::new(format!("C{number}"), [["a", "b"][number / 3]]));
    let group = GroupState::new(["a", "b"].map(|name| Topic::new(name, 6)), members).unwrap();
    assert_eq!(join_warning(group), "");

    let mut split = group_of(&[("a", 6), ("b", 6)], 3);
    for (id, owned) in [("C0", "a[0]"), ("C1", "b[0]")] {
        split
            .set_claim(id, Claim::new(owned.parse().unwrap(), 1))
            .unwrap();
    }
    assert_eq!(join_warning(split), "");
}

#[test]
fn kafka_streams_is_told_to_change_nothing() {
    let comparison = compare(
        &on("stream", orders(7, 3)),
        "leave rolling-restart",
        Options::default(),
    );
    let kinds = Vec::from_iter(comparison.advice().iter().map(|it| it.kind()));
    assert_eq!(
        (comparison.recommended(), kinds),
        (None, vec![AdviceKind::OwnAssignor])
    );
}

#[test]
fn a_kip_848_group_is_given_no_classic_setting() {
    let mut group = orders(7, 3);
    group.set_protocol(Some(GroupProtocol::Consumer));
    let comparison = compare(&group, "rolling-restart", Options::default());
    let kinds = Vec::from_iter(comparison.advice().iter().map(|it| it.kind()));
    assert_eq!(
        (comparison.recommended(), kinds),
        (None, vec![AdviceKind::BrokerAssigns])
    );
}

#[test]
fn other_clients_are_named_where_they_differ_from_a_row() {
    let mut group = group_of(&[("a", 4), ("b", 4)], 2);
    let advice = |names, group: &GroupState| {
        said(
            &compare_only(names, group, "join", instant()),
            AdviceKind::OtherClients,
        )
    };
    assert_eq!(advice("range", &group), "");
    assert!(advice("roundrobin-java", &group).contains("sarama"));
    assert!(advice("sticky", &group).contains("franz-go"));
    let alike = advice("cooperative-sticky", &group);
    assert!(!alike.is_empty() && !alike.contains("franz-go"));
    group.add_member(Member::new("C2", ["a"])).unwrap();
    assert_ne!(advice("cooperative-sticky", &group), alike);
}
