//! `CoPartitioned`. The bundles here are worked out from plain topics and members.

use std::collections::BTreeMap;

use assignor::{
    Assignment, Assignor, CoPartitioned, CooperativeSticky, Diff, Error, Group, Member,
    RebalanceProtocol, Sticky, Topic,
};

use crate::generate::Scene;
use crate::optimum::{figures, optimum};
use crate::{fresh, identical, parse, round};

/// A seeded group whose topics have few different sizes, so that many are in one set.
fn scene(seed: u64, sizes: i32) -> Scene {
    let mut scene = Scene::random(seed, 6);
    for topic in &mut scene.topics {
        *topic = topic
            .clone()
            .with_partition_count(5 + topic.partition_count() % sizes);
    }
    scene
}

fn subscribers<'a>(scene: &'a Scene, topic: &Topic) -> Vec<&'a str> {
    let takes = |member: &&Member| member.topics().any(|name| name == topic.name());
    scene.members.iter().filter(takes).map(Member::id).collect()
}

#[test]
fn no_bundle_is_ever_split() {
    let mut pairs = 0;
    for scene in (0..500).map(|seed| scene(seed, 2)) {
        let (group, previous) = (scene.group(), scene.previous());
        let eager = round(&CoPartitioned::new(Sticky::new()), &group, &previous);
        let cooperative = CoPartitioned::new(CooperativeSticky::new());
        let first = round(&cooperative, &group, &previous);
        let second = round(&cooperative, &group, &first);
        assert_eq!(
            Diff::new(&first, &second).revoked(RebalanceProtocol::Cooperative),
            0
        );
        for (a, b) in scene
            .topics
            .iter()
            .flat_map(|a| scene.topics.iter().map(move |b| (a, b)))
        {
            let key = |topic: &Topic| (topic.partition_count(), subscribers(&scene, topic));
            if a.name() >= b.name() || key(a) != key(b) {
                continue;
            }
            pairs += 1;
            for number in 0..a.partition_count() {
                let owners = |it: &Assignment| {
                    [a, b].map(|topic| it.owner(topic.name(), number).map(String::from))
                };
                for [one, other] in [owners(&eager), owners(&second)] {
                    assert_eq!(one, other, "{scene:?}");
                }
                if let [Some(one), Some(other)] = owners(&first) {
                    assert_eq!(one, other, "{scene:?}");
                }
            }
        }
    }
    assert!(pairs > 300, "only {pairs} pairs of topics were in one set");
}

/// The values that occur most often, in order.
fn commonest<T: Ord>(values: impl Iterator<Item = T>) -> Vec<T> {
    let mut counts = BTreeMap::new();
    values.for_each(|value| *counts.entry(value).or_insert(0) += 1);
    let most = counts.values().copied().max();
    counts.retain(|_, count| Some(*count) == most);
    counts.into_keys().collect()
}

#[test]
fn one_set_gets_the_independent_optimum() {
    for mut scene in (0..500).map(|seed| scene(seed, 1)) {
        let names = Vec::from_iter(scene.topics.iter().map(|topic| topic.name().to_owned()));
        for member in &mut scene.members {
            *member = member.clone().with_topics(&names);
        }
        let topics = scene.topics.iter();
        let racks = (0..5).map(|at| commonest(topics.clone().flat_map(|topic| topic.racks(at))));
        let bundles = [Topic::new(&names[0], 5).with_racks(racks)];
        let before = |_: &str, at| {
            let owners = names.iter().filter_map(|name| scene.owner(name, at));
            commonest(owners).first().copied()
        };
        let result = round(
            &CoPartitioned::new(Sticky::new()),
            &scene.group(),
            &scene.previous(),
        );
        let after = |name: &str, at| scene.position(result.owner(name, at)?);
        assert_eq!(
            figures(&bundles, &scene.members, &before, &after),
            optimum(&bundles, &scene.members, &before),
            "{scene:?}"
        );
    }
}

fn with_sets(sets: &[&[&str]], members: &[(&str, &[&str])]) -> String {
    let strategy =
        (sets.iter().copied()).fold(CoPartitioned::new(Sticky::new()), CoPartitioned::with_set);
    let topics = [("a", 2), ("b", 3), ("c", 2)].map(|(name, size)| Topic::new(name, size));
    let members = members.iter().map(|&(id, topics)| Member::new(id, topics));
    fresh(&strategy, &Group::new(topics, members).unwrap()).to_string()
}

#[test]
fn a_named_set_goes_to_the_members_that_take_all_of_it() {
    let members: [(&str, &[&str]); 2] = [("C0", &["a"]), ("C1", &["a", "b"])];
    // Nobody takes c, and d does not exist.
    assert_eq!(
        with_sets(&[&["a", "b", "c", "d"]], &members),
        "C0: -\nC1: a[0,1] b[0-2]"
    );
}

#[test]
fn a_named_set_that_nobody_takes_whole_stays_together_where_it_can() {
    let members: [(&str, &[&str]); 3] = [("C0", &["a", "b"]), ("C1", &["a", "b"]), ("C2", &["c"])];
    assert_eq!(
        with_sets(&[&["a", "b", "c"]], &members),
        "C0: a[0] b[0,2]\nC1: a[1] b[1]\nC2: c[0,1]"
    );
}

#[test]
fn named_sets_that_share_a_topic_are_one() {
    let all: &[&str] = &["a", "b", "c"];
    assert_eq!(
        with_sets(&[&["c", "b"], &["a", "c"]], &[("C0", all), ("C1", all)]),
        "C0: a[0] b[0,2] c[0]\nC1: a[1] b[1] c[1]"
    );
}

#[test]
fn a_split_bundle_goes_to_whoever_has_most_of_it() {
    let group = identical(&[("a", 2), ("b", 2), ("c", 2)], &["C0", "C1"]);
    let previous = parse(r#"{"C0": {"a": [0, 1], "b": [1]}, "C1": {"b": [0], "c": [0, 1]}}"#);
    let first = round(
        &CoPartitioned::new(CooperativeSticky::new()),
        &group,
        &previous,
    );
    assert_eq!(first.to_string(), "C0: a[1] b[1]\nC1: b[0] c[0]");
}

/// Fails with the ratio of the first two bundles' weights.
struct Scales;

impl Assignor for Scales {
    fn name(&self) -> &str {
        "scales"
    }

    fn protocol(&self) -> RebalanceProtocol {
        RebalanceProtocol::Eager
    }

    fn wants_history(&self) -> bool {
        false
    }

    fn user_data(&self, _last: Option<&assignor::LastAssignment>) -> Option<Vec<u8>> {
        None
    }

    fn assign(&self, group: &Group, _previous: &Assignment) -> Result<Assignment, Error> {
        let [first, second] = [0, 1].map(|at| group.topic("a").unwrap().effective_weight(at));
        Err(Error::custom((first / second).to_string()))
    }
}

#[test]
fn a_bundle_weighs_the_sum_of_its_parts_however_large() {
    for unit in [1, u64::MAX / 4] {
        let topics = [("a", [4, 1]), ("b", [2, 1])]
            .map(|(name, weights)| Topic::new(name, 2).with_weights(weights.map(|it| it * unit)));
        let group = Group::new(topics, [Member::new("C0", ["a", "b"])]).unwrap();
        let ratio = CoPartitioned::new(Scales).assign(&group, &Assignment::default());
        assert_eq!(ratio.unwrap_err().to_string(), "3");
    }
}
