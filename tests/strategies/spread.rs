//! Sticky's tie-break: each topic is spread over the members.

use assignor::{Assignment, Group, Member, Quality, Sticky, Topic};
use fastrand::Rng;

use crate::round;

/// A fresh group of 2-8 topics of 3-64 partitions and 3-12 identical members, and then a dozen
/// joins and leaves. Returns the group and Sticky's result at each step.
pub fn history(seed: u64) -> Vec<(Group, Assignment)> {
    let mut rng = Rng::with_seed(seed);
    let topics: Vec<_> = (0..rng.u32(2..=8))
        .map(|at| Topic::new(format!("t{at}"), rng.i32(3..=64)))
        .collect();
    let member =
        |rng: &mut Rng| Member::new(format!("m{}", rng.u64(..)), topics.iter().map(Topic::name));
    let mut members: Vec<_> = (0..rng.u32(3..=12)).map(|_| member(&mut rng)).collect();
    let mut previous = Assignment::default();
    let step = |_| {
        let group = Group::new(&topics, &members).unwrap();
        previous = round(&Sticky::new(), &group, &previous);
        if members.len() == 3 || members.len() < 12 && rng.bool() {
            members.push(member(&mut rng));
        } else {
            members.swap_remove(rng.u32(..members.len() as u32) as usize);
        }
        (group, previous.clone())
    };
    (0..=12).map(step).collect()
}

#[test]
fn clumping_is_zero_when_fresh_and_under_two_percent_along_joins_and_leaves() {
    let mut later = Vec::new();
    for seed in 0..300 {
        let steps = history(seed);
        let mut clumping = steps
            .iter()
            .map(|(group, result)| Quality::of(group, result).clumping());
        assert_eq!(clumping.next(), Some(0.0), "seed {seed}");
        later.extend(clumping);
    }
    let mean = later.iter().sum::<f64>() / later.len() as f64;
    println!("mean clumping: {:.2}%", 100.0 * mean);
    assert!(mean < 0.02, "{mean}");
}
