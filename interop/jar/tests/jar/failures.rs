//! Whatever goes wrong in the broker's plug-in, it logs why and returns a valid assignment.

use assignor::{
    Assignment, Claim, Diff, Member, Partitions, RebalanceProtocol, Share, Topic, verify,
};

use crate::cases::{Case, STICKY, outcome};
use crate::generate::Scene;
use crate::programs::run;

/// Each class of `Faults.java`, and what the log must say of it.
pub const FAULTS: [(&str, &str); 5] = [
    (
        "Trap",
        "because the library trapped: panicked at src/message.rs",
    ),
    (
        "Memory",
        "because the group needs more than 2097152 bytes of memory.",
    ),
    (
        "Limit",
        "goes past the limit of 10000000 partitions in a group.",
    ),
    ("Late", "because the deadline of 1 ms has passed."),
    ("Invalid", "is unknown, out of order or given twice."),
];

pub fn class_of(fault: &str) -> String {
    format!("assignor.kafka.broker.Faults${fault}")
}

/// Runs a class on the scenes, and checks that each result is valid. Returns them and the log.
pub fn assign(class: &str, scenes: &[Scene], settings: &[&str]) -> (Vec<Assignment>, String) {
    let line = |scene: &Scene| Case::new(scene.clone(), "sticky", 0).line(class);
    let lines: Vec<_> = scenes.iter().map(line).collect();
    let output = run(&[&["assign"], settings].concat(), &lines);
    let results: Vec<_> = output.lines.iter().map(|line| outcome(line).0).collect();
    assert_eq!(results.len(), scenes.len());
    for (scene, result) in scenes.iter().zip(&results) {
        let verdict = verify(
            &scene.group(),
            &scene.previous(),
            result,
            RebalanceProtocol::Eager,
        );
        verdict.unwrap_or_else(|fault| panic!("{class}: {fault} in {scene:?}"));
    }
    (results, output.log)
}

pub fn seeded(count: u64) -> impl Iterator<Item = Scene> {
    (0..count).map(|seed| Scene::random(seed, 8))
}

/// Three members that all take one topic.
pub fn one_topic(partitions: i32) -> Scene {
    Scene {
        topics: vec![Topic::new("t0", partitions)],
        members: ["C0", "C1", "C2"].map(|id| Member::new(id, ["t0"])).into(),
        claims: Vec::new(),
    }
}

#[test]
fn each_failure_is_logged_and_gives_a_valid_assignment() {
    let scenes: Vec<_> = seeded(100).collect();
    for (fault, reason) in FAULTS {
        let (_, log) = assign(&class_of(fault), &scenes, &[]);
        assert!(log.contains(reason), "{fault}: {log}");
    }
}

#[test]
fn the_simple_assignment_is_even_and_leaves_a_settled_group_alone() {
    let mut scenes: Vec<_> = seeded(300).map(Scene::made_identical).collect();
    let (results, _) = assign(&class_of("Trap"), &scenes, &[]);
    for (scene, result) in scenes.iter_mut().zip(&results) {
        let loads = result.members().map(|share| share.len());
        assert!(
            loads.clone().max() <= loads.min().map(|least| least + 1),
            "{result}"
        );
        let claim =
            |share: Share<'_>| (share.id().to_owned(), Claim::new(share.to_partitions(), -1));
        scene.claims = result.members().map(claim).collect();
    }
    let (again, _) = assign(&class_of("Trap"), &scenes, &[]);
    for (before, after) in results.iter().zip(&again) {
        assert_eq!(Diff::new(before, after).moved(), 0, "{before}\n{after}");
    }
}

#[test]
fn the_simple_assignment_of_copartitioned_keeps_pairs_together() {
    let scenes: Vec<_> = seeded(100).map(Scene::made_identical).collect();
    let (results, log) = assign(&class_of("PairedTrap"), &scenes, &[]);
    assert!(log.contains("The copartitioned assignor gave a simple assignment"));
    for result in &results {
        for share in result.members() {
            for (_, partition) in share {
                let in_first = result.owner("t0", partition);
                assert!(in_first.is_none_or(|id| id == share.id()), "{result}");
            }
        }
    }
}

#[test]
fn the_settings_bound_a_large_group_and_the_next_is_served() {
    let scenes = [one_topic(200_000), one_topic(7)];
    let (results, log) = assign(STICKY, &scenes, &["assignor.memory.bytes=2097152"]);
    assert_eq!(log.matches("more than 2097152 bytes").count(), 1, "{log}");
    assert!(results[1].to_string().starts_with("C0: t0[0,3,6]"));
    let (_, log) = assign(STICKY, &scenes[..1], &["assignor.deadline.ms=1"]);
    assert!(log.contains("the deadline of 1 ms has passed"), "{log}");
}

#[test]
fn a_late_call_stops_using_the_processor() {
    let output = run(&["stop"], &[]);
    assert_eq!(output.log.trim(), "the deadline of 5 ms has passed");
    let [stopped, whole] = [0, 1].map(|line| output.lines[line].parse::<u64>().unwrap());
    assert!(stopped * 2 < whole, "{stopped} ns beside {whole} ns");
}

/// A broker does so while one member's pattern is yet to be resolved.
#[test]
fn a_group_that_is_wrongly_called_homogeneous_is_assigned_by_its_subscriptions() {
    let lines = [0, 1, 2].map(|late| {
        let mut scene = one_topic(6);
        scene.members[late] = Member::new(format!("C{late}"), [""; 0]);
        Case::new(scene, "sticky", 0).line(STICKY)
    });
    let output = run(&["assign-as-homogeneous"], &lines);
    let loads = |line: &String| Vec::from_iter(outcome(line).0.members().map(|share| share.len()));
    let loads = Vec::from_iter(output.lines.iter().map(loads));
    assert_eq!(loads, [[0, 3, 3], [3, 0, 3], [3, 3, 0]]);
    assert_eq!(output.log, "");
}

#[test]
fn members_keep_their_partitions_if_the_broker_cannot_describe_the_topics() {
    let mut scene = one_topic(3);
    let owned = Partitions::from_iter([("t0", 0), ("t0", 2)]);
    scene.claims = vec![("C1".into(), Claim::new(owned, -1))];
    let output = run(
        &["assign-unreadable"],
        &[Case::new(scene, "sticky", 0).line(STICKY)],
    );
    assert!(output.log.contains("each keeps the partitions that it has"));
    assert_eq!(
        outcome(&output.lines[0]).0.to_string(),
        "C0: -\nC1: t0[0,2]\nC2: -"
    );
}
