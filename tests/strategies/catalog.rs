//! The catalog says of each strategy what it does, and finds it under each of its names.

use assignor::catalog::{self, Foreign};
use assignor::{Assignment, Assignor, Group, GroupProtocol, Member, Topic};

use crate::{identical, parse};

#[test]
fn each_entry_builds_what_it_describes() {
    for entry in catalog::all() {
        let built = entry.build();
        assert_eq!(
            (built.label(), built.name()),
            (entry.name(), entry.wire_name())
        );
        if entry.group_protocol() == GroupProtocol::Classic {
            assert_eq!(built.protocol(), entry.protocol(), "{entry}");
        }
        for name in entry.java_classes().iter().chain([&entry.name()]) {
            assert_eq!(catalog::find(name).unwrap(), entry);
        }
    }
}

#[test]
fn each_entry_behaves_as_it_says() {
    let ids = ["C0", "C1"];
    let settle = |entry: &'static catalog::Entry, group: &Group, previous: &Assignment| {
        entry.build().rebalance(group, previous).unwrap()
    };
    let nothing = Assignment::default();
    let owned = [
        r#"{"C0": {"a": [1]}, "C1": {"a": [0]}}"#,
        r#"{"C0": {"a": [0]}, "C1": {"a": [1]}}"#,
    ];
    let racked = |racks: [&str; 2]| {
        let members = [0, 1].map(|at| Member::new(ids[at], ["a"]).with_rack(racks[at]));
        Group::new([Topic::new("a", 2).with_racks([["x"], ["y"]])], members).unwrap()
    };
    let heavy = Topic::new("a", 4).with_weights([3, 1, 1, 1]);
    let weighted = Group::new([heavy], ids.map(|id| Member::new(id, ["a"]))).unwrap();
    for entry in catalog::all() {
        let pair = identical(&[("a", 2)], &ids);
        let stays = owned
            .iter()
            .all(|owned| settle(entry, &pair, &parse(owned)).moved() == 0);
        assert_eq!(stays, entry.is_sticky(), "{entry}");

        let joined = settle(entry, &identical(&[("a", 3), ("b", 3)], &ids), &nothing);
        let owner = |topic, number| joined.assignment().owner(topic, number);
        let together = (0..3).all(|number| owner("a", number) == owner("b", number));
        assert_eq!(together, entry.keeps_joins(), "{entry}");

        let [one, other] =
            [["x", "y"], ["y", "x"]].map(|racks| settle(entry, &racked(racks), &nothing));
        assert_eq!(
            one.assignment() != other.assignment(),
            entry.reads_racks(),
            "{entry}"
        );

        let by_weight = settle(entry, &weighted, &nothing);
        let is_uneven = by_weight
            .assignment()
            .members()
            .any(|share| share.len() == 3);
        assert_eq!(is_uneven, entry.is_weighted(), "{entry}");
    }
}

#[test]
fn a_name_that_a_client_and_the_broker_share_follows_the_protocol() {
    for name in ["range", " RangeAssignor"] {
        assert_eq!(catalog::find(name).unwrap(), catalog::RANGE);
        let found = catalog::find_for(name, GroupProtocol::Consumer);
        assert_eq!(found.unwrap(), catalog::KIP848_RANGE);
    }
    for name in ["uniform", "UniformAssignor", "KIP848-uniform"] {
        let found = catalog::find_for(name, GroupProtocol::Classic);
        assert_eq!(found.unwrap(), catalog::KIP848_UNIFORM);
        assert!(assignor::strategy(name).is_err());
    }
    assert!(catalog::find("com.example.RangeAssignor").is_err());
}

#[test]
fn a_running_group_reports_wire_names() {
    let classic = Some(GroupProtocol::Classic);
    assert_eq!(
        catalog::in_use("roundrobin", classic),
        Some(catalog::ROUND_ROBIN_JAVA)
    );
    assert_eq!(
        catalog::in_use("uniform", None),
        Some(catalog::KIP848_UNIFORM)
    );
    assert_eq!(catalog::in_use("stream", classic), None);
    let foreign = ["stream", "sessioned", "range"].map(catalog::foreign);
    assert_eq!(
        foreign,
        [Some(Foreign::Streams), Some(Foreign::Connect), None]
    );
}
