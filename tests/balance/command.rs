//! `assignor balance` on saved series.

use assignor::history::History;
use fastrand::Rng;
use serde_json::{Value, json};

use crate::run::run;
use crate::world::World;

fn series(slowness: f64, strategy: Option<&str>) -> (Value, Value) {
    let mut world = World::new(&mut Rng::with_seed(1), 4, &[("a", 12), ("b", 12)], 0.6);
    (world.consumers[0].slowness, world.look_every) = (slowness, 10.0);
    let history = History::from_looks(world.record(90.0)).unwrap().unwrap();
    let mut file = serde_json::to_value(history).unwrap();
    file["strategy"] = json!(strategy);
    (file, json!(world.state.previous().unwrap()))
}

fn answer(file: &Value) -> Value {
    run("balance - --format json", file.to_string()).json()
}

#[test]
fn a_group_that_keeps_up_keeps_its_assignment() {
    let (file, today) = series(1.0, None);
    let expected = json!({
        "rebalance": false, "reason": "The group keeps up.", "kind": "keeps_up",
        "moved": 0, "peak": null, "assignment": today,
    });
    assert_eq!(answer(&file), expected);
}

#[test]
fn a_slow_member_gets_less_and_range_keeps_its_joins() {
    let answer = answer(&series(3.0, Some("range")).0);
    assert_eq!(
        (&answer["rebalance"], &answer["kind"]),
        (&json!(true), &json!("falls_behind"))
    );
    let shares = answer["assignment"].as_object().unwrap();
    assert!(shares.values().all(|share| share["a"] == share["b"]));
    assert!(shares["C0000"]["a"].as_array().unwrap().len() < 3);
}

#[test]
fn the_table_says_what_moves_and_why() {
    let outcome = run("balance samples/uneven.txt", "");
    assert!(outcome.stdout.contains("GAINS"), "{outcome:?}");
    assert!(outcome.stdout.contains("falls behind"), "{outcome:?}");
}

#[test]
fn one_look_is_too_few_and_it_says_what_to_give() {
    let file = json!({"topics": {"a": 1}, "members": {"C0": {"owned": {"a": [0]}}}});
    let outcome = run("balance - --format json", file.to_string());
    assert_eq!(outcome.says("give 4 or more").json()["kind"], "watching");
}
