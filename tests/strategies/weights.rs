//! Weights, rates and capacities in the model.

use assignor::{Group, GroupState, Member, Quality, Topic};
use serde_json::{Value, from_value, json, to_value};

use crate::parse;

fn effective(topics: &[Topic]) -> Vec<f64> {
    let group = Group::new(topics, [Member::new("C0", ["a"])]).unwrap();
    let weights = group.topics().flat_map(|topic| {
        (0..topic.partition_count()).map(move |partition| topic.effective_weight(partition))
    });
    weights.collect()
}

#[test]
fn an_unknown_weight_is_the_mean_of_its_topic_or_else_of_the_group() {
    let topics = [
        Topic::new("a", 3)
            .with_weights([Some(1), None, Some(2)])
            .with_rates([9.0; 3]),
        Topic::new("b", 1).with_rates([4.5]),
        Topic::new("c", 1),
    ];
    assert_eq!(effective(&topics), [1.0, 1.5, 2.0, 0.75, 1.25]);
    assert_eq!(effective(&topics[2..]), [1.0]);
}

#[test]
fn rates_are_converted_to_the_unit_of_the_weights() {
    let weighed = Topic::new("a", 2).with_weights([1, 3]);
    let measured = Topic::new("b", 2).with_rates([500.0, 1500.0]);
    assert_eq!(
        effective(&[weighed.clone(), measured.clone()]),
        [1.0, 3.0, 1.0, 3.0]
    );
    // 4 units of weight are 200 records a second.
    let both = weighed.with_rates([100.0, 100.0]);
    assert_eq!(effective(&[both, measured]), [1.0, 3.0, 10.0, 30.0]);
}

#[test]
fn the_largest_weights_do_not_overflow() {
    let topics = [Topic::new("a", 3).with_weights([Some(u64::MAX), Some(u64::MAX), None])];
    assert_eq!(effective(&topics), [u64::MAX as f64; 3]);
    let group = Group::new(topics, [Member::new("C0", ["a"])]).unwrap();
    let quality = Quality::of(&group, &parse(r#"{"C0": {"a": [0, 1, 2]}}"#));
    assert_eq!(quality.peak(), 3.0 * u64::MAX as f64);
}

#[test]
fn utilization_is_weight_over_capacity() {
    let members = [
        Member::new("C0", ["a"]).with_capacity(4),
        Member::new("C1", ["a"]),
    ];
    let group = Group::new([Topic::new("a", 3).with_weights([7, 3, 6])], members).unwrap();
    let assignment = parse(r#"{"C0": {"a": [0, 1]}, "C1": {"a": [2]}}"#);
    assert_eq!(group.weight_of(assignment.member("C0").unwrap()), 10.0);
    let quality = Quality::of(&group, &assignment);
    assert_eq!((quality.least_utilization(), quality.peak()), (2.5, 6.0));
    assert!(quality.to_string().contains("utilization 2.50-6.00"));
    assert_eq!(to_value(&quality).unwrap()["peak"], 6.0);
}

#[test]
fn they_survive_copies_and_growth() {
    let topic = Topic::new("a", 2)
        .with_weights([3, 4])
        .with_rates([Some(0.5), None]);
    let topic = topic.with_racks([["x"], ["y"]]);
    let member = Member::new("C0", ["a"]).with_capacity(2).with_rack("x");
    let member = member.with_instance_id("pod").with_user_data([1]);
    let group = Group::new([&topic], [&member]).unwrap();
    assert_eq!(Topic::from(group.topic("a").unwrap()), topic);
    assert_eq!(Member::from(group.member("C0").unwrap()), member);

    let grown = topic.clone().with_partition_count(3);
    assert_eq!(
        [0, 1, 2].map(|it| grown.weight(it)),
        [Some(3), Some(4), None]
    );
    assert_eq!([0, 1, 2].map(|it| grown.rate(it)), [Some(0.5), None, None]);
    assert_eq!(
        [0, 1, 2].map(|it| grown.racks(it).next()),
        [Some("x"), Some("y"), None]
    );
    assert_eq!(grown.with_partition_count(2), topic);
    let alike = Topic::new("a", 1).with_weight(9).with_partition_count(2);
    assert_eq!(
        [0, 1, 2].map(|it| alike.weight(it)),
        [Some(9), Some(9), None]
    );
    let past_the_limit = Group::new([topic.with_partition_count(i32::MAX)], [member]);
    assert!(past_the_limit.unwrap_err().to_string().contains("limit"));
}

#[test]
fn a_file_keeps_them_and_what_was_observed() {
    let file = json!({
        "apart_seconds": 1.5,
        "topics": {
            "a": {"partitions": 2, "weights": [u64::MAX, null], "rates": 0.25},
            "b": {"partitions": 1, "weights": 3, "lag_growth": {"0": -4.5}, "leader_racks": {"0": "x"}},
        },
        "members": {"C0": {"topics": ["a"], "owned": {}, "capacity": 2, "host": "/h", "client_id": "c"}},
    });
    let mut state: GroupState = from_value(file.clone()).unwrap();
    assert_eq!(state.topic("a").unwrap().rate(1), Some(0.25));
    assert_eq!(
        (state.lag_growth("b", 0), state.leader_rack("b", 0)),
        (Some(-4.5), Some("x"))
    );
    state.set_topic(state.topic("b").unwrap().clone());
    assert_eq!(to_value(&state).unwrap(), file);
}

#[test]
fn a_wrong_figure_is_an_error_that_names_its_place() {
    let refused = |topic: Value, member: Value, expected: &str| {
        let file = json!({"topics": {"a": topic}, "members": {"C0": member}});
        let error = from_value::<GroupState>(file).unwrap_err().to_string();
        assert!(error.contains(expected), "{error}");
    };
    for (key, figures, expected) in [
        (
            "weights",
            json!([1, -2]),
            r#"partition 1 of "a" has weight -2"#,
        ),
        (
            "weights",
            json!([0.5, 1]),
            r#"partition 0 of "a" has weight 0.5"#,
        ),
        (
            "weights",
            json!([1]),
            r#"topic "a" has 2 partitions, but 1 weights"#,
        ),
        ("weights", json!("heavy"), "must be one number, or a list"),
        (
            "rates",
            json!([1, 2, 3]),
            r#"topic "a" has 2 partitions, but 3 rates"#,
        ),
        (
            "rates",
            json!([1, -0.5]),
            r#"partition 1 of "a" has rate -0.5"#,
        ),
        (
            "lag_growth",
            json!({"2": 1}),
            r#"lag growth of partition 2 of "a""#,
        ),
    ] {
        refused(json!({"partitions": 2, key: figures}), json!({}), expected);
    }
    for capacity in [json!(0), json!(-1), json!(1.5), json!(1_u64 << 32)] {
        let expected = format!(r#"member "C0" has capacity {capacity},"#);
        refused(json!(2), json!({"capacity": capacity}), &expected);
    }
    for rate in [f64::NAN, f64::INFINITY] {
        let error = GroupState::new([Topic::new("a", 2).with_rates([1.0, rate])], []).unwrap_err();
        assert!(
            error
                .to_string()
                .starts_with(r#"partition 1 of "a" has rate"#),
            "{error}"
        );
    }
}
