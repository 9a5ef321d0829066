//! The coordinator and its members on a network that drops, delays and repeats messages, while
//! members crash and the coordinator fails over.
//!
//! `HISTORIES=100000 cargo test --release --test reconcile faults -- --nocapture` runs more.

mod world;

use world::{Flaw, Tally, World};

#[test]
fn no_partition_has_two_readers_and_the_group_settles() {
    let histories = std::env::var("HISTORIES").map_or(150, |count| count.parse().unwrap());
    let mut tally = Tally::new();
    for seed in 0..histories {
        if let Err(fault) = World::new(seed, None, &mut tally).run() {
            panic!("history {seed}: {fault}");
        }
    }
    println!("{histories} histories: {tally:#?}");
    assert_eq!(tally.len(), 14, "a kind of fault is missing: {tally:?}");
}

#[test]
fn each_broken_rule_is_caught() {
    for flaw in [
        Flaw::SilenceReleases,
        Flaw::AcknowledgesEarly,
        Flaw::OutlivesSession,
    ] {
        let run = |seed| World::new(seed, Some(flaw), &mut Tally::new()).run().err();
        let mut faults = (0..500).filter_map(run);
        let is_caught = faults.any(|fault| fault.contains("two readers"));
        assert!(is_caught, "{flaw:?} went unnoticed");
    }
}
