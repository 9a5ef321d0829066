//! Bad groups, broken results, and the model's small operations.

use assignor::{
    Assignment, Assignor, Claim, CooperativeSticky, Diff, Error, Group, LastAssignment, Member,
    Partitions, Quality, Range, RebalanceProtocol, Sticky, Topic, limits, strategies, strategy,
    verify,
};

use crate::{fresh, identical, parse, round};

fn member(id: &str) -> Member {
    Member::new(id, ["orders"])
}

#[track_caller]
fn refusal(
    topics: impl IntoIterator<Item = Topic>,
    members: impl IntoIterator<Item = Member>,
) -> String {
    Group::new(topics, members).unwrap_err().to_string()
}

#[test]
fn a_bad_group_is_refused_with_its_cause() {
    let orders = |partitions| Topic::new("orders", partitions);
    assert_eq!(
        refusal([orders(-1)], []),
        r#"topic "orders" has a negative partition count, -1"#
    );
    assert_eq!(
        refusal([orders(1), orders(0)], []),
        r#"topic "orders" is given twice"#
    );
    assert_eq!(
        refusal([], [member("C0"), member("C0")]),
        r#"member "C0" is given twice"#
    );
    assert_eq!(
        refusal(
            [],
            ["C1", "C0"].map(|id| member(id).with_instance_id("pod"))
        ),
        r#"members "C0" and "C1" have the same instance id, "pod""#
    );
    assert_eq!(
        refusal([orders(2).with_racks([["a"]])], []),
        r#"topic "orders" has 2 partitions, but racks for 1"#
    );
}

#[test]
fn a_group_past_a_limit_is_refused() {
    assert_eq!(
        refusal([Topic::new("orders", i32::MAX)], []),
        r#"topic "orders" goes past the limit of 10000000 partitions in a group"#
    );
    let numbered = |at: usize| Topic::new(at.to_string(), 1);
    assert!(refusal((0..).map(numbered), []).ends_with("1000000 topics"));
    assert!(refusal([], (0..).map(|at| member(&at.to_string()))).ends_with("100000 members"));
    let alone = |at: usize| Member::new(at.to_string(), [at.to_string()]);
    assert!(
        refusal((0..20_001).map(numbered), (0..20_001).map(alone))
            .ends_with("20000 distinct subscriptions")
    );
    let all = Member::new("", (0..501).map(|at| at.to_string()));
    let copies = (0..100_000).map(|at| all.clone().with_id(at.to_string()));
    assert!(refusal((0..501).map(numbered), copies).ends_with("50000000 member-topic pairs"));
    let long = "é".repeat(limits::NAME_BYTES / 2 + 1);
    for message in [
        refusal([Topic::new(&long, 1)], []),
        refusal([Topic::new("orders", 1).with_racks([[&long]])], []),
        refusal([], [member(&long)]),
        refusal([], [member("C0").with_rack(&long)]),
        refusal([], [member("C0").with_instance_id(&long)]),
    ] {
        assert!(
            message.ends_with("32767 bytes in a name") && message.len() < 200,
            "{message}"
        );
    }
}

#[test]
fn empty_groups_are_ordinary() {
    for assignor in strategies() {
        assert_eq!(
            fresh(&assignor, &identical(&[], &[])),
            Assignment::default()
        );
        assert_eq!(
            fresh(&assignor, &identical(&[("orders", 3)], &[])),
            Assignment::default()
        );
        assert_eq!(
            fresh(&assignor, &identical(&[("orders", 0)], &["C0"])).to_string(),
            "C0: -"
        );
    }
}

/// Every member must pass one partition down the chain, so the one path is as long as the group.
#[test]
fn a_chain_of_twenty_thousand_fits_a_two_megabyte_stack() {
    const LENGTH: usize = 20_000;
    let run = || {
        let name = |at: usize| format!("{at:05}");
        let topics =
            (0..LENGTH).map(|at| Topic::new(name(at + 1), 1 + i32::from(at + 1 == LENGTH)));
        let members =
            (0..=LENGTH).map(|at| Member::new(name(at), [name(at), name((at + 1).min(LENGTH))]));
        // The last two subscribe alike, to stay within the limit on distinct subscriptions.
        let last = Member::new(name(LENGTH), [name(LENGTH - 1), name(LENGTH)]);
        let group = Group::new(topics, members.take(LENGTH).chain([last])).unwrap();
        let owned = (1..=LENGTH).map(|at| {
            (
                name(at),
                Partitions::from_iter([(name(at), 0), (name(at), 1)]),
            )
        });
        let previous = Assignment::new(owned).unwrap();
        let result = round(&Sticky::new(), &group, &previous);
        assert!(result.members().all(|share| share.len() == 1));
        assert_eq!(Diff::new(&previous, &result).moved(), LENGTH);
    };
    std::thread::Builder::new()
        .stack_size(2 << 20)
        .spawn(run)
        .unwrap()
        .join()
        .unwrap();
}

#[test]
fn verify_names_each_broken_rule() {
    let members = [member("C0"), member("C1"), Member::new("C2", ["audit"])];
    let group = Group::new([Topic::new("orders", 2)], members).unwrap();
    let previous = parse(r#"{"C0": {"orders": [0]}, "gone": {"orders": [1]}}"#);
    let check = |shares: [&str; 3], protocol| {
        let [a, b, c] = shares.map(|list| format!(r#"{{"orders": [{list}]}}"#));
        let result = parse(&format!(r#"{{"C0": {a}, "C1": {b}, "C2": {c}}}"#));
        verify(&group, &previous, &result, protocol)
            .err()
            .map_or("ok".into(), |error| error.to_string())
    };
    let (eager, cooperative) = (RebalanceProtocol::Eager, RebalanceProtocol::Cooperative);
    for (shares, protocol, expected) in [
        (["1", "0", ""], eager, "ok"),
        (["", "1", ""], cooperative, "ok"),
        (
            ["", "1", ""],
            eager,
            r#"partition 0 of "orders" is given to nobody"#,
        ),
        (
            ["0", "", ""],
            cooperative,
            r#"partition 1 of "orders" is given to nobody"#,
        ),
        (
            ["0,1", "1", ""],
            eager,
            r#"partition 1 of "orders" is given to both "C0" and "C1""#,
        ),
        (
            ["0", "", "1"],
            eager,
            r#"member "C2" is given partition 1 of "orders" but does not subscribe to it"#,
        ),
        (
            ["0", "1,2", ""],
            eager,
            r#"member "C1" is given partition 2 of "orders", which does not exist"#,
        ),
        (
            ["1", "0", ""],
            cooperative,
            r#"partition 0 of "orders" is given to "C1" while "C0" still holds it"#,
        ),
    ] {
        assert_eq!(check(shares, protocol), expected);
    }
    let other = |json| {
        verify(&group, &previous, &parse(json), eager)
            .unwrap_err()
            .to_string()
    };
    assert_eq!(
        other(r#"{"C0": {}, "C9": {}}"#),
        r#"the group has no member "C9""#
    );
    assert_eq!(
        other(r#"{"C0": {}, "C1": {}}"#),
        r#"member "C2" is missing from the assignment"#
    );
}

#[test]
fn a_tie_is_held_against_both_members_until_one_leaves() {
    let tie = parse(r#"{"C0": {"orders": [0]}, "C1": {"orders": [0]}}"#);
    let both = identical(&[("orders", 1)], &["C0", "C1"]);
    let granted = parse(r#"{"C0": {"orders": [0]}, "C1": {}}"#);
    let fault = verify(&both, &tie, &granted, RebalanceProtocol::Cooperative);
    assert!(matches!(fault, Err(Error::StillHeld { holder, .. }) if holder == "C1"));
    let without_c0 = identical(&[("orders", 1)], &["A", "C1"]);
    assert_eq!(
        round(&CooperativeSticky::new(), &without_c0, &tie).to_string(),
        "A: -\nC1: orders[0]"
    );
}

#[test]
fn a_diff_spans_changed_members_and_topics() {
    let before = parse(r#"{"C0": {"orders": [0, 1], "old": [0]}, "C1": {"orders": [2]}}"#);
    let after = parse(r#"{"C0": {"orders": [0, 2, 3]}, "C2": {"orders": [1]}}"#);
    let diff = Diff::new(&before, &after);
    assert_eq!(diff.moved(), 2);
    assert_eq!(diff.revoked(RebalanceProtocol::Eager), 3);
    assert_eq!(diff.revoked(RebalanceProtocol::Cooperative), 2);
    let lines = diff.members().map(|one| {
        format!(
            "{}: {} / {} / {}",
            one.id(),
            one.kept(),
            one.gained(),
            one.lost()
        )
    });
    assert_eq!(
        lines.collect::<Vec<_>>(),
        [
            "C0: orders[0] / orders[2,3] / old[0] orders[1]",
            "C1: - / - / orders[2]",
            "C2: - / orders[1] / -"
        ]
    );
}

#[test]
fn a_static_member_is_the_same_member_under_a_new_id() {
    let group = |id| {
        Group::new(
            [Topic::new("orders", 3)],
            [member(id).with_instance_id("pod"), member("m")],
        )
        .unwrap()
    };
    let (old, new) = (group("a"), group("z"));
    let (before, after) = (fresh(&Range::new(), &old), fresh(&Range::new(), &new));
    assert_eq!(Diff::new(&before, &after).moved(), 2);
    assert_eq!(before.follow_static_members(&old, &new), after);
}

#[test]
fn members_sort_as_java_strings_do() {
    let group = identical(&[("orders", 2)], &["\u{ff21}", "\u{1f600}"]);
    assert_eq!(
        fresh(&Range::new(), &group).owner("orders", 0),
        Some("\u{1f600}")
    );
}

#[test]
fn quality_worked_by_hand() {
    let topics = [
        Topic::new("orders", 4).with_racks([&["a"][..], &["b"], &[], &["a"]]),
        Topic::new("refunds", 2),
    ];
    let all = |id| Member::new(id, ["orders", "refunds"]);
    let group = Group::new(topics, [all("C0").with_rack("a"), all("C1"), all("C2")]).unwrap();
    let assignment =
        parse(r#"{"C0": {"orders": [0, 1, 2], "refunds": [0, 1]}, "C1": {"orders": [3]}}"#);
    let quality = Quality::of(&group, &assignment);
    assert_eq!(
        (
            quality.min_load(),
            quality.max_load(),
            quality.idle_members()
        ),
        (0, 5, 1)
    );
    assert_eq!(
        (
            quality.sum_of_squared_loads(),
            quality.local(),
            quality.cross_rack()
        ),
        (26, 1, 1)
    );
    assert_eq!(quality.clumping(), 2.0 / 6.0);
}

#[test]
fn a_stored_assignment_is_checked_when_read() {
    for (json, expected) in [
        (r#"{"C0": {}, "C0": {}}"#, r#"member "C0" is given twice"#),
        (
            r#"{"C0": {"t": [0], "t": [1]}}"#,
            r#"topic "t" is given twice"#,
        ),
        (r#"{"C0": {"t": [-1]}}"#, "partition -1"),
        (
            r#"{"C0": {"t": [2147483647]}}"#,
            "limit of 10000000 partitions",
        ),
    ] {
        let message = serde_json::from_str::<Assignment>(json)
            .unwrap_err()
            .to_string();
        assert!(message.contains(expected), "{message}");
    }
}

#[test]
fn display_escapes_what_would_steer_a_terminal() {
    let assignment = parse(r#"{"a\nb": {"\u001b[2J": [0, 1, 2, 4, 6, 7]}}"#);
    assert_eq!(assignment.to_string(), r"a\nb: \u{1b}[2J[0-2,4,6,7]");
}

#[test]
fn the_builder_refuses_what_cannot_be() {
    let group = identical(&[("orders", 1)], &["C0", "C1"]);
    let mut builder = Assignment::builder(&group);
    builder.assign("C0", "orders", 0).unwrap();
    assert!(matches!(
        builder.assign("C1", "orders", 0),
        Err(Error::AssignedTwice { .. })
    ));
    assert!(matches!(
        builder.assign("C1", "orders", -1),
        Err(Error::UnknownPartition { .. })
    ));
    assert!(matches!(
        builder.assign("C1", "audit", 0),
        Err(Error::UnknownPartition { .. })
    ));
    assert!(matches!(
        builder.user_data("C9", []),
        Err(Error::UnknownMember { .. })
    ));
    let twice =
        Assignment::from_claims(&group, [("C0", Claim::default()), ("C0", Claim::default())]);
    assert!(matches!(twice, Err(Error::RepeatedMember { .. })));
}

#[test]
fn the_cooperative_wrapper_keeps_user_data() {
    struct Echo;
    impl Assignor for Echo {
        fn name(&self) -> &str {
            "echo"
        }

        fn protocol(&self) -> RebalanceProtocol {
            RebalanceProtocol::Eager
        }

        fn wants_history(&self) -> bool {
            false
        }

        fn user_data(&self, _last: Option<&LastAssignment>) -> Option<Vec<u8>> {
            None
        }

        fn assign(&self, group: &Group, _: &Assignment) -> Result<Assignment, Error> {
            let mut result = Assignment::builder(group);
            result.assign("C1", "orders", 0)?;
            result.user_data("C1", group.member("C0").unwrap().user_data().unwrap())?;
            Ok(result.build())
        }
    }
    let group = Group::new(
        [Topic::new("orders", 1)],
        [member("C0").with_user_data([7]), member("C1")],
    )
    .unwrap();
    let result = round(
        &Echo.cooperative().with_name("wrapped"),
        &group,
        &parse(r#"{"C0": {"orders": [0]}}"#),
    );
    assert_eq!(result.to_string(), "C0: -\nC1: -");
    assert!(
        result
            .members()
            .map(|share| share.user_data())
            .eq([None, Some(&[7][..])])
    );
}

#[test]
fn the_sticky_pair_sends_javas_user_data() {
    let last = LastAssignment::new(Partitions::from_iter([("t", 2)]), 7);
    let v1 = [0, 0, 0, 1, 0, 1, b't', 0, 0, 0, 1, 0, 0, 0, 2, 0, 0, 0, 7];
    assert_eq!(Sticky::new().user_data(Some(&last)).unwrap(), v1);
    assert_eq!(Sticky::new().user_data(None), None);
    assert_eq!(
        CooperativeSticky::new().user_data(Some(&last)).unwrap(),
        [0, 0, 0, 7]
    );
    assert_eq!(CooperativeSticky::new().user_data(None).unwrap(), [0xff; 4]);
}

#[test]
fn strategies_are_found_by_label_or_java_class() {
    for (name, label, wire) in [
        (" Range", "range", "range"),
        ("roundrobin", "roundrobin", "roundrobin"),
        (
            "org.apache.kafka.clients.consumer.RoundRobinAssignor",
            "roundrobin-java",
            "roundrobin",
        ),
        (
            "CooperativeStickyAssignor",
            "cooperative-sticky",
            "cooperative-sticky",
        ),
    ] {
        let found = std::sync::Arc::new(strategy(name).unwrap());
        assert_eq!((found.label(), found.name()), (label, wire));
    }
    let error = strategy("stiky").unwrap_err().to_string();
    let listed = error.strip_prefix(r#"unknown strategy "stiky"; the strategies are "#);
    let all = assignor::strategies();
    assert!(
        listed
            .unwrap()
            .split(", ")
            .eq(all.iter().map(|it| it.label()))
    );
}
