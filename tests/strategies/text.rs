//! Sets of partitions, and the forms in which they and an assignment's figures are written.

use assignor::{Diff, Partitions, Quality};
use serde_json::{json, to_value};

use crate::{identical, parse};

fn set(text: &str) -> Partitions {
    text.parse().unwrap()
}

#[test]
fn partitions_read_back_what_they_display() {
    for text in ["-", "a[0]", "a.b-c[0-2,5,6] z[2147483647]"] {
        assert_eq!(set(text).to_string(), text);
    }
    assert_eq!(
        set(" b[ 3, 1 - 2 ], a[0] b[1] c[] ").to_string(),
        "a[0] b[1-3]"
    );
    assert_eq!(set(""), Partitions::new());
}

#[test]
fn unreadable_partitions_name_the_part_at_fault() {
    for part in [
        "b",
        "b[1",
        "[1]",
        "b c[1]",
        "b[x]",
        "b[-1]",
        "b[3-1]",
        "b[1,,2]",
        "b[2147483648]",
    ] {
        let error = format!("a[0] {part}").parse::<Partitions>().unwrap_err();
        assert!(error.to_string().contains(&format!("{part:?}")), "{error}");
    }
    let error = "a[0-2147483647]".parse::<Partitions>().unwrap_err();
    assert!(error.to_string().contains("limit of 10000000"), "{error}");
}

#[test]
fn set_operations() {
    let (mut left, right) = (set("a[0-2] b[0]"), set("a[2,3] c[1]"));
    assert_eq!(left.union(&right), set("a[0-3] b[0] c[1]"));
    assert_eq!(left.intersection(&right), set("a[2]"));
    assert!(set("a[2]").is_subset(&right) && !left.is_subset(&right));
    assert!(left.remove("b", 0) && !left.remove("b", 0) && left.remove("a", 1));
    assert_eq!(left, set("a[0,2]"));
}

#[test]
fn a_share_knows_its_partitions() {
    let assignment = parse(r#"{"C0": {"a": [1], "b": [0]}, "C1": {"a": [0]}}"#);
    let share = assignment.member("C0").unwrap();
    let asked = [("a", 1), ("b", 0), ("a", 0), ("a", 2), ("a", -1), ("c", 0)];
    let answers = asked.map(|(topic, partition)| share.contains(topic, partition));
    assert_eq!(answers, [true, true, false, false, false, false]);
}

#[test]
fn a_diff_and_a_quality_serialize() {
    let before = parse(r#"{"C0": {"a": [0, 1, 2, 3]}}"#);
    let after = parse(r#"{"C0": {"a": [0, 1, 2]}, "C1": {"a": [3]}}"#);
    let diff = json!({"moved": 1, "members": {
        "C0": {"kept": {"a": [0, 1, 2]}, "gained": {}, "lost": {"a": [3]}},
        "C1": {"kept": {}, "gained": {"a": [3]}, "lost": {}},
    }});
    assert_eq!(to_value(Diff::new(&before, &after)).unwrap(), diff);
    let quality = json!({
        "min_load": 1, "max_load": 3, "sum_of_squared_loads": 10, "idle_members": 0,
        "local": 0, "cross_rack": 0, "clumping": 0.25,
    });
    let group = identical(&[("a", 4)], &["C0", "C1"]);
    assert_eq!(to_value(Quality::of(&group, &after)).unwrap(), quality);
}
