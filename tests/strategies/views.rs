//! The order in which a group and an assignment show their parts.

use assignor::{Group, Member, Partitions, Topic};

use crate::parse;

#[test]
fn racks_are_in_name_order_whatever_racks_the_members_have() {
    let topics = [
        Topic::new("a", 2).with_racks([vec!["z", "y"], vec![]]),
        Topic::new("b", 2).with_racks([vec!["y", "z"], vec!["z", "x", "y"]]),
    ];
    for rack in ["", "x", "y", "z"] {
        let group = Group::new(&topics, [Member::new("C0", ["a"]).with_rack(rack)]).unwrap();
        let racks: Vec<String> = (group.topics())
            .flat_map(|topic| (0..3).map(move |partition| topic.racks(partition).collect()))
            .collect();
        assert_eq!(racks, ["yz", "", "", "yz", "xyz", ""], "{rack}");
    }
}

#[test]
fn a_share_and_a_set_iterate_by_topic_and_number() {
    let assignment = parse(r#"{"C0": {"b": [1], "c": [], "a": [3, 0]}}"#);
    let share = assignment.member("C0").unwrap();
    let expected = [("a", 0), ("a", 3), ("b", 1)];
    assert_eq!(share.iter().len(), 3);
    assert_eq!(Vec::from_iter(share), expected);
    assert_eq!(Vec::from_iter(&Partitions::from_iter(share)), expected);
    assert_eq!(Vec::from_iter(&Partitions::new()), []);
}
