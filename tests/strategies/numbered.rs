//! A group that is built from numbers behaves as the same group built from names.

use assignor::numbered::{MemberSpec, NumberedGroup, NumberedGroupBuilder};
use assignor::{Assignment, Error, Partitions, Topic, limits, strategies};
use fastrand::Rng;

use crate::generate::Scene;

/// Describes `scene` in the order in which its topics and members stand.
fn numbered(scene: &Scene) -> NumberedGroup {
    let mut builder = NumberedGroup::builder();
    for topic in &scene.topics {
        if topic.has_racks() {
            let partitions = 0..topic.partition_count();
            let sets = Vec::from_iter(partitions.map(|it| builder.rack_set(topic.racks(it))));
            builder.topic_with_racks(topic.name(), sets);
        } else {
            builder.topic(topic.name(), topic.partition_count());
        }
    }
    for member in &scene.members {
        let topics = member.topics().filter_map(|name| topic_number(scene, name));
        let mut spec = MemberSpec::new(member.id(), builder.subscription(topics))
            .with_rack(member.rack().unwrap_or_default());
        if let Some(instance_id) = member.instance_id() {
            spec = spec.with_instance_id(instance_id);
        }
        if let Some((_, claim)) = scene.claims.iter().find(|(id, _)| id == member.id()) {
            spec = spec.with_generation(claim.generation());
        }
        builder.member(spec);
    }
    builder.build().unwrap()
}

fn topic_number(scene: &Scene, name: &str) -> Option<u32> {
    let position = scene.topics.iter().position(|it| it.name() == name)?;
    Some(position as u32)
}

/// The claims that are of a member of the group, on a partition that exists.
fn claims(scene: &Scene, group: &NumberedGroup) -> Vec<(u32, u32)> {
    let mut pairs = Vec::new();
    for (id, claim) in &scene.claims {
        pairs.extend(claim.partitions().iter().filter_map(|(topic, partition)| {
            let mut numbers = group.partitions(topic_number(scene, topic)?)?;
            let partition = numbers.nth(partition.try_into().ok()?)?;
            Some((partition, scene.position(id)? as u32))
        }));
    }
    pairs
}

#[test]
fn every_strategy_gives_what_it_gives_from_names_in_any_order() {
    for seed in 0..400 {
        let mut scene = Scene::random(seed, 12);
        Rng::with_seed(seed).shuffle(&mut scene.topics);
        Rng::with_seed(seed).shuffle(&mut scene.members);
        let numbered = numbered(&scene);
        let previous = numbered.previous(claims(&scene, &numbered)).unwrap();
        assert_eq!(previous, scene.previous(), "seed {seed}");
        for strategy in strategies() {
            let expected = strategy.assign(&scene.group(), &previous).unwrap();
            let owners = |topic: &Topic| {
                let owner = |it| Some(scene.position(expected.owner(topic.name(), it)?)? as u32);
                Vec::from_iter((0..topic.partition_count()).map(owner))
            };
            let result = strategy.assign(numbered.group(), &previous).unwrap();
            assert_eq!(
                numbered.owners(&result).unwrap(),
                Vec::from_iter(scene.topics.iter().flat_map(owners)),
                "{} on seed {seed}",
                strategy.label()
            );
        }
    }
}

#[test]
fn a_number_that_was_never_given_out_is_refused() {
    let refusal = |add: fn(&mut NumberedGroupBuilder<'_>) -> u32| {
        let mut builder = NumberedGroup::builder();
        add(&mut builder);
        builder.build().unwrap_err().to_string()
    };
    assert_eq!(
        refusal(|it| it.subscription([3])),
        "the group has no topic with the number 3"
    );
    assert_eq!(
        refusal(|it| it.topic_with_racks("orders", [0])),
        "the group has no set of racks with the number 0"
    );
    assert_eq!(
        refusal(|it| it.member(MemberSpec::new("C0", 0))),
        "the group has no subscription with the number 0"
    );

    let mut builder = NumberedGroup::builder();
    builder.topic("orders", 2);
    let group = builder.build().unwrap();
    assert_eq!(
        (group.partitions(0), group.partitions(1)),
        (Some(0..2), None)
    );
    let refusal = |pair| group.previous([pair]).unwrap_err().to_string();
    assert!(refusal((2, 0)).ends_with("no partition with the number 2"));
    assert!(refusal((1, 0)).ends_with("no member with the number 0"));
    let foreign = Assignment::new([("C0", Partitions::new())]).unwrap();
    assert!(matches!(
        group.owners(&foreign),
        Err(Error::UnknownMember { .. })
    ));
}

#[test]
fn racks_without_end_are_past_the_limit() {
    let mut builder = NumberedGroup::builder();
    let set = builder.rack_set(["a"]);
    builder.topic_with_racks("orders", std::iter::repeat(set));
    let limit = limits::PARTITIONS.to_string();
    assert!(builder.build().unwrap_err().to_string().contains(&limit));
}
