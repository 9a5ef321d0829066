//! Every kind of group, played for 15 minutes with the balancer in the loop.
//!
//! `BALANCE_GROUPS` sets how many groups of each kind are played. Each test prints its figures.

use std::collections::BTreeMap;
use std::time::Duration;

use assignor::balance::Balancer;
use fastrand::Rng;

use crate::kinds::{self, Kind};
use crate::world::World;

const QUARTER_HOUR: f64 = 900.0;

/// With fewer groups than this, a mean says too little to be held to a bound.
const FULL_RUN: usize = 100;

fn seeds() -> impl Iterator<Item = Rng> {
    let count = std::env::var("BALANCE_GROUPS").map_or(2, |count| count.parse().unwrap());
    (0..count).map(|seed| Rng::with_seed(seed).fork())
}

fn play(name: &str, kind: Kind, seconds: f64) -> Vec<World> {
    let worlds = Vec::from_iter(seeds().map(|mut rng| {
        let (mut world, events) = kind(&mut rng);
        world.run(&Balancer::new(), seconds, events);
        world
    }));
    let spread = |figure: fn(&World) -> f64| {
        let mut figures = Vec::from_iter(worlds.iter().map(figure));
        figures.sort_by(f64::total_cmp);
        let mean = figures.iter().sum::<f64>() / figures.len() as f64;
        let (median, most) = (figures[figures.len() / 2], figures[figures.len() - 1]);
        format!("median {median}, mean {mean:.1}, most {most}")
    };
    let mut endings = BTreeMap::new();
    worlds
        .iter()
        .for_each(|world| *endings.entry(ending(world)).or_insert(0) += 1);
    println!(
        "{name}: {} of {} keep up, {} under 95%; rebalances: {}; moves: {}; first at: {}; {endings:?}",
        worlds.iter().filter(|world| world.peak() < 1.0).count(),
        worlds.len(),
        worlds.iter().filter(|world| world.peak() < 0.95).count(),
        spread(|world| world.rebalances.len() as f64),
        spread(|world| world.moves as f64),
        spread(|world| world.rebalances.first().copied().unwrap_or(0.0)),
    );
    worlds
}

fn ending(world: &World) -> &'static str {
    world.last_decision.as_ref().unwrap().reason().kind()
}

fn most_rebalances(worlds: &[World]) -> usize {
    worlds
        .iter()
        .map(|world| world.rebalances.len())
        .max()
        .unwrap()
}

fn is_nearly_all(worlds: &[World], test: impl Fn(&World) -> bool) -> bool {
    worlds.iter().filter(|world| test(world)).count() * 100 >= worlds.len() * 95
}

/// `moves` bounds the mean number of partitions that change hands. A few groups may have twice that.
fn is_fixed(name: &str, kind: Kind, moves: usize) {
    let worlds = play(name, kind, QUARTER_HOUR);
    assert!(is_nearly_all(&worlds, |world| world.peak() < 1.0));
    assert!(most_rebalances(&worlds) <= 8);
    let allowed = if worlds.len() < FULL_RUN {
        2 * moves
    } else {
        moves
    };
    assert!(worlds.iter().map(|world| world.moves).sum::<usize>() <= allowed * worlds.len());
}

fn is_left_alone(name: &str, kind: Kind) {
    assert_eq!(most_rebalances(&play(name, kind, QUARTER_HOUR)), 0);
}

/// These are played for twice as long, to show that the balancer stays still.
fn is_given_up(name: &str, kind: Kind, rebalances: usize, reasons: &[&str]) {
    let worlds = play(name, kind, 2.0 * QUARTER_HOUR);
    assert!(most_rebalances(&worlds) <= rebalances);
    assert!(is_nearly_all(&worlds, |world| reasons.contains(&ending(world))));
}

macro_rules! kinds {
    ($($kind:ident: $check:ident($($argument:expr),*);)*) => {$(
        #[test]
        fn $kind() {
            $check(stringify!($kind), kinds::$kind, $($argument),*);
        }
    )*};
}

const NO_HELP: &[&str] = &[
    "too_few_members",
    "hot_partition",
    "no_better_assignment",
    "gave_up",
];

kinds! {
    skew: is_fixed(10);
    shifting_skew: is_fixed(16);
    costly_partitions: is_fixed(26);
    costly_topic: is_fixed(12);
    slow_member: is_fixed(7);
    all_at_once: is_fixed(20);

    healthy: is_left_alone();
    noisy: is_left_alone();
    bursty: is_left_alone();
    cheap_and_costly_topics: is_left_alone();
    rare_commits: is_left_alone();
    delay_topic: is_left_alone();
    paused_partition: is_left_alone();
    open_transaction: is_left_alone();
    offset_reset: is_left_alone();
    leap: is_left_alone();

    too_few_members: is_given_up(4, &["too_few_members"]);
    hot_partition: is_given_up(4, &["hot_partition"]);
    stuck_record: is_given_up(0, &["stalled"]);
    shared_database: is_given_up(8, NO_HELP);
    slow_thread: is_given_up(8, NO_HELP);
}

#[test]
fn a_backlog_drains_in_half_the_time() {
    let mut ratios = Vec::from_iter(seeds().map(|mut rng| {
        let (mut world, _) = kinds::backlog(&mut rng);
        let alone = world.backlog() / (1.0 - world.peak());
        let balancer = Balancer::new();
        while world.backlog() > 5.0 && world.now < alone {
            world.run(&balancer, 5.0, |_| ());
        }
        assert!(world.rebalances.len() <= 8);
        assert!(world.peak() < 1.0);
        world.now / alone
    }));
    ratios.sort_by(f64::total_cmp);
    let (median, most) = (ratios[ratios.len() / 2], ratios[ratios.len() - 1]);
    println!("backlog: drained in this share of the time: median {median:.2}, most {most:.2}");
    assert!(most <= 0.5);
}

/// Offsets cannot tell a member that is 97% busy from one at 93%, and both keep up. So only where
/// rates show the cause must it leave room to spare.
#[test]
fn a_slight_overload_gets_a_move_within_90_seconds_and_ends_within_ten_minutes() {
    let skewed = play("slight skew", kinds::slight_skew, 600.0);
    let costly = play("slightly costly", kinds::slightly_costly, 600.0);
    for world in skewed.iter().chain(&costly) {
        assert!(world.rebalances[0] <= 90.0 && world.peak() < 1.0);
    }
    assert!(is_nearly_all(&skewed, |world| world.peak() < 0.95));
}

/// A lag that is there at the first look, in partitions that are all read, resembles a delay topic's.
#[test]
fn a_group_that_was_behind_before_the_first_look_is_not_said_to_keep_up() {
    for mut rng in seeds() {
        let (mut world, _) = kinds::slow_member(&mut rng);
        (world.fetch_size, world.commit_interval, world.look_every) = (1.0, 1.0, 3.0);
        let absent = Balancer::new().with_window(Duration::from_secs(3600));
        world.run(&absent, 120.0, |_| ());
        let balancer = Balancer::new();
        world.run(&balancer, 6.0, |_| ());
        // Some looks are lost, as when a login fails.
        world.run(&absent, 9.0, |_| ());
        while world.rebalances.is_empty() {
            world.run(&balancer, 3.0, |_| ());
            assert_ne!(ending(&world), "keeps_up", "at {} s", world.now);
            assert!(world.now < QUARTER_HOUR);
        }
    }
}

/// Plays a change in groups that the balancer has fixed.
fn survives(name: &str, change: fn(&mut World, Balancer) -> Balancer) -> Vec<World> {
    let (mut at_once, mut worlds) = (0, Vec::new());
    for mut rng in seeds() {
        let kinds = [
            kinds::skew as Kind,
            kinds::costly_partitions,
            kinds::slow_member,
        ];
        let (mut world, balancer) = (rng.choice(kinds).unwrap()(&mut rng).0, Balancer::new());
        world.run(&balancer, 600.0, |_| ());
        let balancer = change(&mut world, balancer);
        at_once += usize::from(world.peak() < 1.0);
        world.run(&balancer, QUARTER_HOUR, |_| ());
        worlds.push(world);
    }
    let later = worlds.iter().filter(|world| world.peak() < 1.0).count();
    println!(
        "{name}: of {}, {at_once} keep up at once and {later} after 15 minutes",
        worlds.len()
    );
    worlds
}

#[test]
fn a_group_survives_a_join() {
    let worlds = survives("join", |world, balancer| {
        world.join(&balancer);
        balancer
    });
    assert!(is_nearly_all(&worlds, |world| world.peak() < 1.0));
}

#[test]
fn a_group_survives_a_join_under_a_new_leader() {
    let worlds = survives("join under a new leader", |world, _| {
        let balancer = Balancer::new();
        assert_eq!(world.rebalance(&balancer), 0);
        world.join(&balancer);
        balancer
    });
    assert!(is_nearly_all(&worlds, |world| world.peak() < 1.0));
}

/// The join comes first, since these groups are too busy to lose a member.
#[test]
fn a_group_survives_a_leave() {
    let worlds = survives("join and leave", |world, balancer| {
        world.join(&balancer);
        world.run(&balancer, 60.0, |_| ());
        world.leave(1, &balancer);
        balancer
    });
    // An overload of one percent takes longer than this to show in the offsets.
    assert!(worlds.iter().all(|world| world.peak() < 1.02));
    assert!(worlds.len() < FULL_RUN || is_nearly_all(&worlds, |world| world.peak() < 1.0));
}
