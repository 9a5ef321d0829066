//! What holds for every group. Set `PROPTEST_CASES` to run more of them.

use assignor::{
    Assignment, Assignor, CooperativeSticky, Diff, Member, Quality, RebalanceProtocol, Sticky,
    strategies,
};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::generate::Scene;
use crate::optimum::{Figures, figures, optimum};
use crate::round;

fn scenes(largest: usize) -> impl Strategy<Value = Scene> {
    (1..=largest, any::<u64>().no_shrink()).prop_map(|(size, seed)| Scene::random(seed, size))
}

fn figures_of(scene: &Scene, result: &Assignment) -> Figures {
    let now = |topic: &str, partition| scene.position(result.owner(topic, partition)?);
    figures(
        &scene.topics,
        &scene.members,
        &|topic, partition| scene.owner(topic, partition),
        &now,
    )
}

fn best(scene: &Scene) -> Figures {
    optimum(&scene.topics, &scene.members, &|topic, partition| {
        scene.owner(topic, partition)
    })
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(7),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn sticky_equals_the_independent_optimum(scene in scenes(8)) {
        let result = round(&Sticky::new(), &scene.group(), &scene.previous());
        prop_assert_eq!(figures_of(&scene, &result), best(&scene));
    }

    #[test]
    fn every_result_verifies_and_quality_measures_it(scene in scenes(12)) {
        let (group, previous) = (scene.group(), scene.previous());
        for assignor in strategies() {
            let result = round(&assignor, &group, &previous);
            if assignor.protocol() == RebalanceProtocol::Eager {
                let (quality, figures) = (Quality::of(&group, &result), figures_of(&scene, &result));
                prop_assert_eq!(quality.sum_of_squared_loads(), figures.sum_of_squared_loads);
                prop_assert_eq!(quality.local(), figures.local);
            }
        }
    }

    #[test]
    fn claims_resolve_to_the_highest_generation(scene in scenes(8)) {
        let previous = scene.previous();
        for topic in &scene.topics {
            for partition in 0..topic.partition_count() {
                let owner = previous.owner(topic.name(), partition).and_then(|id| scene.position(id));
                prop_assert_eq!(owner, scene.owner(topic.name(), partition));
            }
        }
    }

    #[test]
    fn input_order_changes_nothing(scene in scenes(12), seed: u64) {
        let mut rng = fastrand::Rng::with_seed(seed);
        let mut shuffled = scene.clone();
        rng.shuffle(&mut shuffled.topics);
        rng.shuffle(&mut shuffled.members);
        rng.shuffle(&mut shuffled.claims);
        for topic in shuffled.topics.iter_mut().filter(|topic| topic.has_racks()) {
            let mut racks: Vec<Vec<_>> = (0..topic.partition_count()).map(|at| topic.racks(at).collect()).collect();
            racks.iter_mut().for_each(|replicas| rng.shuffle(replicas));
            *topic = topic.clone().with_racks(racks);
        }
        for member in &mut shuffled.members {
            let mut topics: Vec<_> = member.topics().chain(member.topics().take(1)).collect();
            rng.shuffle(&mut topics);
            let again = Member::new(member.id(), topics).with_rack(member.rack().unwrap_or(""));
            *member = member.instance_id().into_iter().fold(again, Member::with_instance_id);
        }
        for assignor in strategies() {
            let result = |scene: &Scene| round(&assignor, &scene.group(), &scene.previous()).to_string();
            prop_assert_eq!(result(&shuffled), result(&scene));
        }
    }

    #[test]
    fn a_settled_group_stays_as_it_is(scene in scenes(20)) {
        let group = scene.group();
        for assignor in strategies() {
            let settled = round(&assignor, &group, &round(&assignor, &group, &scene.previous()));
            prop_assert_eq!(round(&assignor, &group, &settled), settled);
        }
    }

    #[test]
    fn a_cooperative_rebalance_is_safe_and_optimal_in_two_rounds(scene in scenes(6)) {
        let (group, previous) = (scene.group(), scene.previous());
        let first = round(&CooperativeSticky::new(), &group, &previous);
        for share in first.members() {
            for other in previous.members().filter(|other| other.id() != share.id()) {
                let held = other.to_partitions();
                prop_assert!(share.iter().all(|(topic, partition)| !held.contains(topic, partition)));
            }
        }
        let second = round(&CooperativeSticky::new(), &group, &first);
        prop_assert_eq!(Diff::new(&first, &second).revoked(RebalanceProtocol::Cooperative), 0);
        // A tied partition is withheld and has no owner, so `kept` cannot gain by it either.
        prop_assert_eq!(figures_of(&scene, &second), best(&scene));
        if Diff::new(&previous, &first).revoked(RebalanceProtocol::Cooperative) == 0 {
            prop_assert_eq!(&second, &first, "nobody revokes, so no second round would happen");
        }
        prop_assert_eq!(round(&Sticky::new().cooperative(), &group, &previous), first);
    }

    #[test]
    fn a_previous_of_another_group_is_ordinary(scene in scenes(6), other in scenes(6)) {
        // The other group's ties stay in its assignment, some with members that this one lacks.
        let previous = other.previous();
        let claims = previous.members().map(|share| (share.id().into(), assignor::Claim::new(share.to_partitions(), 1)));
        let scene = Scene { claims: claims.collect(), ..scene };
        let result = round(&Sticky::new(), &scene.group(), &previous);
        prop_assert_eq!(figures_of(&scene, &result), best(&scene));
        round(&CooperativeSticky::new(), &scene.group(), &previous);
    }

    #[test]
    fn an_assignment_survives_serde(scene in scenes(8)) {
        let previous = scene.previous();
        let read: Assignment = serde_json::from_str(&serde_json::to_string(&previous).unwrap()).unwrap();
        prop_assert_eq!(read.to_string(), previous.to_string());
        prop_assert_eq!(&read, &previous);
        prop_assert_eq!(Sticky::new().assign(&scene.group(), &read).unwrap(), round(&Sticky::new(), &scene.group(), &previous));
    }
}
