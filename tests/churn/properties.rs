//! What holds for any group, events and timings.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use assignor::catalog;
use assignor::churn::{Allowance, Rollout, Row, Shutdown, Timeline, Traffic};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;

fn any_options() -> impl Strategy<Value = Options> {
    let time = |most: u64| prop_oneof![Just(0), 0..most].prop_map(Duration::from_millis);
    let timings = (time(4000), time(3000), time(9000), time(5000), time(3000));
    let rollout = prop::option::of((0..60_u32, 1..4_u32));
    (timings, rollout, any::<(bool, bool, u64)>()).prop_map(
        |(timings, rollout, (kill, fixed, seed))| {
            options(|options| {
                (
                    options.heartbeat,
                    options.round,
                    options.restart,
                    options.jitter,
                    options.initial_delay,
                ) = timings;
                options.session_timeout = Duration::from_secs(6);
                options.kip848.session_timeout = options.session_timeout;
                options.kip848.heartbeat = options.heartbeat + Duration::from_millis(500);
                options.kip848.assignment_interval = options.initial_delay;
                if let Some((surge, unavailable)) = rollout {
                    options.rollout = Rollout::deployment(
                        Allowance::Percent(surge),
                        Allowance::Members(unavailable),
                    );
                }
                options.shutdown = if kill {
                    Shutdown::Kill
                } else {
                    Shutdown::Clean
                };
                options.traffic = Some(Traffic::per_second(10.0, 4.0).unwrap());
                (options.static_membership, options.seed, options.runs) = (fixed, seed, Some(1));
            })
        },
    )
}

/// The paused partition-seconds that a timeline shows, counted apart from the simulator's own tally.
fn recount(timeline: &Timeline) -> f64 {
    let mut paused = Duration::ZERO;
    for track in &timeline.tracks {
        let readers: Vec<_> = track.readers().collect();
        for pair in readers.windows(2) {
            assert!(
                pair[0].1.is_none() || pair[1].1.is_none(),
                "handed over while held: {track:?}"
            );
            if pair[0].1.is_none() {
                paused += pair[1].0 - pair[0].0;
            }
        }
        assert!(
            readers.last().is_none_or(|(_, reader)| reader.is_some()),
            "left unread: {track:?}"
        );
    }
    paused.as_millis() as f64 / 1000.0
}

fn rows() -> Vec<Row<'static>> {
    let classic = STRATEGIES.map(|name| Row::classic(strategy(name).unwrap()));
    let new = [
        Row::from(catalog::KIP848_UNIFORM),
        Row::from(catalog::KIP848_RANGE),
        Row::from(catalog::KIP848_STICKY),
    ];
    classic.into_iter().chain(new).collect()
}

/// Works out the peak lag of the first event from its timeline, partition by partition, with 10
/// records a second in all and 4 for each consumer.
fn peak_lag(timeline: &Timeline) -> f64 {
    let tracks = timeline
        .tracks
        .iter()
        .map(|track| Vec::from_iter(track.readers()));
    let tracks = Vec::from_iter(tracks.filter(|readers| !readers.is_empty()));
    let moments = tracks.iter().flatten().map(|&(at, _)| at);
    let moments = Vec::from_iter(BTreeSet::from_iter(moments.chain([timeline.duration])));
    let (mut lag, mut peak) = (vec![0.0; tracks.len()], 0.0_f64);
    let rate = 10.0 / tracks.len() as f64;
    for pair in moments.windows(2) {
        let seconds = (pair[1] - pair[0]).as_secs_f64();
        let mut shares = BTreeMap::<_, Vec<usize>>::new();
        for (partition, readers) in tracks.iter().enumerate() {
            let (_, reader) = readers.iter().rfind(|(at, _)| *at <= pair[0]).unwrap();
            shares.entry(*reader).or_default().push(partition);
        }
        for (reader, share) in shares {
            let count = share.len() as f64;
            let growth = (count * rate - reader.map_or(0.0, |_| 4.0)) * seconds;
            let before: f64 = share.iter().map(|&partition| lag[partition]).sum();
            for partition in share {
                if growth >= 0.0 {
                    lag[partition] += growth / count;
                } else if before > 0.0 {
                    lag[partition] *= (before + growth).max(0.0) / before;
                }
            }
        }
        peak = peak.max(lag.iter().sum());
    }
    peak
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 300, rng_seed: RngSeed::Fixed(5), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn every_event_ends_with_every_partition_read(
        members in 4..9_usize,
        partitions in 1..14,
        chosen in prop::collection::vec(prop::sample::select(vec![
            "join", "leave", "crash", "restart", "scale:5", "scale:11", "rolling-restart", "rolling-restart", "partitions:a=15",
        ]), 1..4),
        row in prop::sample::select(rows()),
        options in any_options(),
    ) {
        let group = group_of(&[("a", partitions), ("b", 3)], members);
        let simulation = Simulation::new(&group, events(&chosen.join(" ")), options).unwrap();

        let outcome = simulation.run_row(&row).unwrap();
        prop_assert_eq!(&outcome, &simulation.run_row(&row).unwrap());
        let timelines = simulation.timelines(&row, 100).unwrap();
        // A timeline gives an old pod and its replacement one name, so it cannot tell their lag apart.
        if chosen[0] != "rolling-restart" || simulation.options().rollout == Rollout::OneByOne {
            let peak = outcome.events().next().unwrap().1.backlog().unwrap().peak_lag();
            prop_assert!((peak - peak_lag(&timelines[0])).abs() < 1e-6);
        }
        for ((_, figures), timeline) in outcome.events().zip(timelines) {
            prop_assert_eq!(figures.unread(), 0);
            prop_assert_eq!(figures.paused_partition_seconds(), recount(&timeline));
            prop_assert_eq!(figures.rebalances(), timeline.rebalances.len() as u64);
            prop_assert!(row.label().ends_with("range") || figures.max_load() - figures.min_load() <= 1);
        }
    }
}

#[test]
fn figures_are_medians_and_the_seed_decides_them() {
    // Range moves more for a member at either end of the order than for one in the middle.
    let moved = |seed, runs| {
        let options = options(|options| (options.seed, options.runs) = (seed, Some(runs)));
        total(&orders(60, 6), "leave", "range", options).moved()
    };
    let mut each: Vec<u64> = (0..6)
        .map(|member| {
            total(
                &orders(60, 6),
                &format!("leave:C{member}"),
                "range",
                instant(),
            )
            .moved()
        })
        .collect();
    each.sort_unstable();
    assert_eq!(each, [18, 18, 22, 22, 30, 30]);
    let single: BTreeSet<u64> = (0..20).map(|seed| moved(seed, 1)).collect();
    assert_eq!(Vec::from_iter(single), [18, 22, 30]);
    assert_eq!([0, 1, 2].map(|seed| moved(seed, 99)), [22; 3]);
}
