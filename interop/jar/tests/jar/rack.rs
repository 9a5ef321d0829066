//! The `weighted` plug-in, which takes its weights from a member's rack.

use assignor::{Assignment, Claim, Group, Member, Partitions, Topic, rack_weights};

use crate::cases::{Case, STICKY};
use crate::failures::{assign, one_topic, seeded};
use crate::generate::Scene;
use crate::programs::run;

const WEIGHTED: &str = "assignor.kafka.broker.Weighted";

/// The id that `Case.java` gives t0: `t0`, dashes and `A`, decoded by Python's `urlsafe_b64decode`.
const ID: u128 = 0xb74f_befb_efbe_fbef_befb_efbe_fbef_bef8;

/// The rack that gives these weights to t0, and these capacities to C0, C1 and C2.
fn rack(weights: &[u64], capacities: [u32; 3]) -> String {
    let topic = Topic::new("t0", weights.len() as i32).with_weights(weights.iter().copied());
    let members = one_topic(1).members.into_iter().zip(capacities);
    let members = members.map(|(member, capacity)| member.with_capacity(capacity));
    let group = Group::new([topic], members).unwrap();
    rack_weights::write(&group, 10, |_| Some(ID.to_be_bytes())).unwrap()
}

/// C0, C1 and C2 own these partitions of t0, beside a member that has only a rack.
fn steered(partitions: i32, owned: [&[i32]; 3], rack: &str) -> Scene {
    let mut scene = one_topic(partitions);
    let claim = |(member, numbers): (&Member, &[i32])| {
        let partitions = Partitions::from_iter(numbers.iter().map(|&number| ("t0", number)));
        (member.id().to_owned(), Claim::new(partitions, -1))
    };
    scene.claims = scene.members.iter().zip(owned).map(claim).collect();
    scene
        .members
        .push(Member::new("S", [""; 0]).with_rack(rack));
    scene
}

fn loads(result: &Assignment, weights: &[u64]) -> Vec<u64> {
    let load = |share: assignor::Share<'_>| {
        let partitions = share.into_iter();
        partitions.map(|(_, number)| weights[number as usize]).sum()
    };
    result.members().map(load).collect()
}

#[test]
fn it_balances_by_the_weights_and_capacities_in_the_rack() {
    let (skewed, even) = ([4, 4, 1, 1, 1, 1], [1; 6]);
    let pairs: [&[i32]; 3] = [&[0, 1], &[2, 3], &[4, 5]];
    let scenes = [
        steered(6, pairs, &rack(&skewed, [1, 1, 1])),
        steered(6, pairs, &rack(&even, [1, 4, 1])),
        steered(6, pairs, &rack(&even, [1, 1, 1])),
    ];
    let (results, log) = assign(WEIGHTED, &scenes, &[]);
    assert_eq!(log, "");
    assert_eq!(loads(&results[0], &skewed), [4, 4, 4, 0]);
    assert_eq!(loads(&results[1], &even), [1, 4, 1, 0]);
    let unchanged = "C0: t0[0,1]\nC1: t0[2,3]\nC2: t0[4,5]\nS: -";
    assert_eq!(results[2].to_string(), unchanged, "no earlier call counts");
}

#[test]
fn without_readable_weights_members_keep_what_they_own_and_the_rest_goes_by_count() {
    let good = rack(&[9, 9, 9, 9, 9, 1, 1, 1, 1], [1, 1, 1]);
    let racks = ["", "east", &good[..40], &good.replace("/1:", "/2:")];
    let scenes = racks.map(|rack| steered(9, [&[0, 1, 2, 3, 4], &[5], &[]], rack));
    let (results, log) = assign(WEIGHTED, &scenes, &[]);
    assert_eq!(log, "");
    for result in results {
        let expected = "C0: t0[0-4]\nC1: t0[5,7]\nC2: t0[6,8]\nS: -";
        assert_eq!(result.to_string(), expected);
    }
}

#[test]
fn without_weights_no_group_has_a_move() {
    let mut scenes = Vec::from_iter(seeded(300));
    let (first, _) = assign(WEIGHTED, &scenes, &[]);
    for (scene, result) in scenes.iter_mut().zip(&first) {
        let claims = result.members().map(|share| {
            let claim = Claim::new(share.to_partitions(), -1);
            (share.id().to_owned(), claim)
        });
        scene.claims = claims.collect();
        let newcomer = Member::new("new", scene.topics.iter().map(Topic::name));
        scene.members.push(newcomer);
    }
    let (second, _) = assign(WEIGHTED, &scenes, &[]);
    for (before, after) in first.iter().zip(&second) {
        assert_eq!(assignor::Diff::new(before, after).moved(), 0, "{before}");
    }
}

#[test]
fn a_plugin_starts_no_thread() {
    let scene = steered(3, [&[0, 1, 2], &[], &[]], &rack(&[1, 2, 3], [1, 1, 1]));
    let case = Case::new(scene, "sticky", 0);
    let output = run(&["threads"], &[case.line(WEIGHTED), case.line(STICKY)]);
    assert_eq!(output.lines, ["0"]);
}
