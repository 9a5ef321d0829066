//! Users snapshot results, so these never change between releases or platforms. A digest here may
//! be rewritten only to correct a result that was wrong.

use assignor::{Assignment, strategy};

use crate::generate::Scene;
use crate::round;
use crate::spread::history;

fn digest(results: impl Iterator<Item = Assignment>) -> String {
    let mut hasher = crc32fast::Hasher::new();
    results.for_each(|result| hasher.update(format!("{result}\n\n").as_bytes()));
    format!("{:08x}", hasher.finalize())
}

#[test]
fn range_and_round_robin_never_change() {
    let digests = ["range", "roundrobin", "roundrobin-java"].map(|name| {
        let assignor = strategy(name).unwrap();
        let scenes = (0..500).map(|seed| Scene::random(seed, 12));
        digest(scenes.map(|scene| round(&assignor, &scene.group(), &scene.previous())))
    });
    assert_eq!(digests, ["c3ee19c0", "55588c4e", "c4ee1257"]);
}

#[test]
fn sticky_never_changes_with_identical_subscriptions_and_no_racks() {
    let settled = (0..100).flat_map(history).map(|(_, result)| result);
    let irregular = (0..500).map(|seed| {
        let scene = Scene::random(seed, 12).made_identical();
        round(&assignor::Sticky::new(), &scene.group(), &scene.previous())
    });
    assert_eq!(
        [digest(settled), digest(irregular)],
        ["f23d9b44", "cef0d958"]
    );
}
