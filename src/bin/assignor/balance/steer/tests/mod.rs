//! The machine that ships, with the real balancer, in a simulated group.

mod world;

use std::sync::Arc;
use std::time::Duration;

use assignor::Partitions;
use assignor::balance::Balancer;
use assignor::catalog::{self, COOPERATIVE_STICKY, KIP848_UNIFORM, RANGE};

use self::world::{Mishap, World};
use super::advisor::Advisor;
use super::event::{Event, Refusal};
use super::link::{Fault, Link, SESSION_TIMEOUT};
use super::machine::{Machine, Next, Options};

/// The last consumer gets 144% of what it can handle, and 72% for each is possible.
const SKEWED: f64 = 4.0;
/// It gets 72%, and 48% is possible. Evening that out needs no estimate of costs, which is slow.
const UNEVEN: f64 = 2.0;
const HEALTHY: f64 = 1.0;
const IN_LINE: Options = Options {
    dry_run: false,
    take_over: false,
};
const TAKE_OVER: Options = Options {
    dry_run: false,
    take_over: true,
};

fn start(options: Options) -> Machine {
    start_with(options, false)
}

fn start_with(options: Options, evens_out: bool) -> Machine {
    let short = Duration::from_secs(15);
    Machine::new(
        options,
        Advisor::new(Arc::new(move || {
            Balancer::new()
                .with_window(short)
                .with_interval(short)
                .with_evening(evens_out)
        })),
    )
}

/// Steps the machine for this long, or until it ends or dies.
fn run(machine: &mut Machine, world: &mut World, seconds: u64) -> Option<Next> {
    let until = world.now() + Duration::from_secs(seconds);
    while world.now() < until && !world.is_dead {
        match machine.step(world, false) {
            Next::Wait(_) if world.is_dead => {}
            Next::Wait(time) => world.pass(time),
            end => return Some(end),
        }
    }
    None
}

/// A skewed group that a balancer leads, and has fixed.
fn led(strategy: &'static catalog::Entry) -> (Machine, World) {
    let (mut machine, mut world) = (start(TAKE_OVER), World::new(strategy, SKEWED));
    assert_eq!(run(&mut machine, &mut world, 120), None);
    assert!(
        machine.is_steering() && world.peak() < 1.0,
        "{:#?}",
        world.events
    );
    (machine, world)
}

fn shares(world: &World) -> Vec<Partitions> {
    world
        .consumers
        .iter()
        .map(|consumer| consumer.reads.clone())
        .collect()
}

/// Takes over, and later starts a round of its own for partitions that are new.
fn play(machine: &mut Machine, world: &mut World, pause: Duration) {
    for partitions in [9, 10] {
        world.grow_to(partitions);
        assert_eq!(run(machine, world, 40), None);
        if world.is_dead {
            world.pass(pause);
            world.revive();
            *machine = start_with(TAKE_OVER, true);
        }
    }
}

#[test]
fn a_mishap_at_any_step_leaves_the_group_whole() {
    for strategy in [RANGE, COOPERATIVE_STICKY] {
        let mut undisturbed = World::new(strategy, UNEVEN);
        play(
            &mut start_with(TAKE_OVER, true),
            &mut undisturbed,
            Duration::ZERO,
        );
        assert!(undisturbed.steps.len() > 15, "{:?}", undisturbed.steps);
        for &step in &undisturbed.steps {
            let mishaps = [
                (Mishap::Death, 0),
                (Mishap::Death, 30),
                (Mishap::Freeze, 0),
                (Mishap::LostAnswer, 0),
            ];
            for (mishap, pause) in mishaps {
                let (mut machine, mut world) =
                    (start_with(TAKE_OVER, true), World::new(strategy, UNEVEN));
                world.mishap = Some((step, mishap));
                play(&mut machine, &mut world, Duration::from_secs(pause));
                assert_eq!(run(&mut machine, &mut world, 60), None);
                let case = format!("{strategy}, {mishap:?} at {step:?}: {:?}", world.events);
                assert!(
                    world.mishap.is_none()
                        && world.is_all_read()
                        && world.peak() < 0.7
                        && world.balancer().is_some(),
                    "{case}"
                );
                // Its session, and a heartbeat each for the round before and the one after.
                let limit = SESSION_TIMEOUT + Duration::from_secs(7);
                assert!(
                    world.longest_pause <= limit,
                    "{:?} for {case}",
                    world.longest_pause
                );
            }
        }
    }
}

#[test]
fn a_healthy_group_sees_one_rebalance_that_moves_nothing() {
    for strategy in [RANGE, COOPERATIVE_STICKY] {
        let mut world = World::new(strategy, HEALTHY);
        let before = shares(&world);
        run(&mut start(TAKE_OVER), &mut world, 600);
        assert_eq!((world.generation, shares(&world)), (2, before));
    }
}

#[test]
fn it_waits_at_the_front_of_the_line_and_leads_after_the_leaders_restart() {
    let (mut machine, mut world) = (start(IN_LINE), World::new(COOPERATIVE_STICKY, SKEWED));
    run(&mut machine, &mut world, 120);
    let in_line = Event::InLine {
        behind: vec!["c0-1".into()],
        is_static: false,
    };
    assert!(world.events.contains(&in_line) && world.generation == 2 && world.peak() > 1.0);
    world.close(0);
    run(&mut machine, &mut world, 120);
    assert!(
        machine.is_steering() && world.peak() < 1.0,
        "{:#?}",
        world.events
    );
}

#[test]
fn a_take_over_from_the_back_of_the_line_removes_those_ahead_too() {
    let (mut machine, mut world) = (start(TAKE_OVER), World::new(RANGE, SKEWED));
    world.places.clear();
    run(&mut machine, &mut world, 120);
    assert!(
        machine.is_steering() && world.peak() < 1.0,
        "{:#?}",
        world.events
    );
}

#[test]
fn a_restart_or_a_second_copy_costs_no_rebalance() {
    let (mut first, mut world) = led(RANGE);
    let (generation, mut second, mut third) = (world.generation, start(IN_LINE), start(IN_LINE));
    run(&mut second, &mut world, 2);
    assert_eq!(run(&mut first, &mut world, 2), Some(Next::Fenced));
    assert_eq!(second.step(&mut world, true), Next::Stopped);
    world.pass(SESSION_TIMEOUT / 2);
    run(&mut third, &mut world, 60);
    assert!(third.is_steering() && world.generation == generation);
}

#[test]
fn it_ends_both_cooperative_rounds_before_it_stops() {
    let (mut machine, mut world) = (start(TAKE_OVER), World::new(COOPERATIVE_STICKY, SKEWED));
    loop {
        let is_stopping = world
            .events
            .iter()
            .any(|event| matches!(event, Event::TakingOver { .. }));
        let Next::Wait(time) = machine.step(&mut world, is_stopping) else {
            break;
        };
        world.pass(time);
        assert!(world.now() < Duration::from_secs(120));
    }
    world.pass(Duration::from_secs(1));
    assert!(world.is_all_read() && world.peak() < 1.0 && world.balancer().is_some());
}

#[test]
fn it_leaves_a_group_that_it_would_harm() {
    let forbidden = Refusal::Forbidden("DESCRIBE".into());
    let changes: [&dyn Fn(&mut World); 5] = [
        &|world| {
            (0..3)
                .rev()
                .for_each(|last| drop((world.close(last), world.consumers.pop())))
        },
        &|world| world.strategy = catalog::COOPERATIVE_COPARTITIONED,
        &|world| world.broken = Some(("topics", forbidden.clone().into())),
        &|world| world.broken = Some(("describe", Fault::Failed("timed out".into()))),
        &|world| {
            world.broken = Some(("topics", Fault::Failed("timed out".into())));
            world.close(1);
        },
    ];
    for change in changes {
        let (mut machine, mut world) = led(COOPERATIVE_STICKY);
        change(&mut world);
        assert_eq!(run(&mut machine, &mut world, 90), None);
        assert!(
            world
                .events
                .iter()
                .any(|event| matches!(event, Event::Left(_)))
        );
        assert!(world.balancer().is_none() && world.is_all_read() != world.consumers.is_empty());
    }
}

#[test]
fn it_keeps_no_partition_and_joins_ever_more_seldom() {
    let (mut machine, mut world) = (start(IN_LINE), World::new(RANGE, HEALTHY));
    world.gives_share = true;
    run(&mut machine, &mut world, 3600);
    let left = Event::Left(Refusal::GivenPartitions);
    // The rests are 15 s, 30 s and so on, and seven of them fit into the hour.
    assert_eq!(
        world.events.iter().filter(|event| **event == left).count(),
        8
    );
    assert!(world.longest_pause < SESSION_TIMEOUT && world.is_all_read());
}

#[test]
fn it_refuses_at_once_and_without_joining() {
    let refusal = |strategy, change: &dyn Fn(&mut World)| {
        let mut world = World::new(strategy, SKEWED);
        change(&mut world);
        let next = start(IN_LINE).step(&mut world, false);
        assert_eq!(world.balancer(), None);
        let Next::Refused(refusal) = next else {
            panic!("{next:?}")
        };
        refusal
    };
    let java = |world: &mut World| world.members[1].user_data = Some(vec![0, 0, 0, 7]);
    let all_static = |world: &mut World| {
        world
            .members
            .iter_mut()
            .for_each(|member| member.instance_id = Some(member.id.clone()))
    };
    assert_eq!(
        refusal(RANGE, &|world| world.members.clear()),
        Refusal::Empty
    );
    assert_eq!(refusal(RANGE, &all_static), Refusal::StaticLeader);
    assert_eq!(refusal(COOPERATIVE_STICKY, &java), Refusal::StickyLeader);
    assert_eq!(refusal(catalog::STICKY, &|_| {}), Refusal::StickyLeader);
    assert_eq!(
        refusal(catalog::WEIGHTED, &|_| {}),
        Refusal::Strategy("weighted".into())
    );
    assert_eq!(
        refusal(catalog::KIP848_RANGE, &|_| {}),
        Refusal::Assignor("range".into())
    );
    assert_eq!(
        refusal(KIP848_UNIFORM, &|world| world.members[0].epoch = None),
        Refusal::Migrating
    );
    assert_eq!(
        refusal(KIP848_UNIFORM, &|world| world.broken =
            Some(("beat", Refusal::NoPlugin.into()))),
        Refusal::NoPlugin
    );
    assert_eq!(
        super::leader::steerable("stream"),
        Err(Refusal::OtherKind("Kafka Streams".into()))
    );
}

#[test]
fn a_dry_run_only_says_what_it_would_move() {
    let mut world = World::new(RANGE, SKEWED);
    run(
        &mut start(Options {
            dry_run: true,
            ..TAKE_OVER
        }),
        &mut world,
        120,
    );
    assert!(
        world
            .events
            .iter()
            .any(|event| matches!(event, Event::WouldMove { moves, .. } if !moves.is_empty()))
    );
    assert!(
        world
            .steps
            .iter()
            .all(|(name, ..)| ["describe", "topics"].contains(name))
    );
}

#[test]
fn under_kip848_it_joins_without_weights_and_sends_them_with_each_nudge() {
    for (load, nudges) in [(HEALTHY, false), (SKEWED, true)] {
        let mut world = World::new(KIP848_UNIFORM, load);
        run(&mut start(IN_LINE), &mut world, 120);
        assert_eq!(world.beats[..2], [(0, false, false), (1, false, true)]);
        let mut changes = world
            .beats
            .windows(2)
            .filter(|pair| pair[0].1 != pair[1].1)
            .peekable();
        assert_eq!(changes.peek().is_some(), nudges);
        assert!(changes.all(|pair| pair[1].2));
    }
}

#[test]
fn under_kip848_it_gives_way_to_a_new_copy_a_downgrade_and_a_vote() {
    let (mut first, mut second, mut world) = (
        start(IN_LINE),
        start(IN_LINE),
        World::new(KIP848_UNIFORM, HEALTHY),
    );
    run(&mut first, &mut world, 10);
    run(&mut second, &mut world, 10);
    assert_eq!(run(&mut first, &mut world, 10), Some(Next::Fenced));

    world
        .members
        .iter_mut()
        .find(|member| member.id == "c0-1")
        .unwrap()
        .epoch = None;
    assert_eq!(
        (run(&mut second, &mut world, 60), world.balancer()),
        (None, None)
    );

    world.members[0].epoch = Some(1);
    world.elected = KIP848_UNIFORM;
    let outvoted = Next::Refused(Refusal::Outvoted("uniform".into()));
    assert_eq!(
        (run(&mut second, &mut world, 60), world.balancer()),
        (Some(outvoted), None)
    );
}

#[test]
fn under_kip848_it_leaves_no_new_consumer_idle() {
    let (mut machine, mut world) = (start(IN_LINE), World::new(KIP848_UNIFORM, HEALTHY));
    world.state = world::State::Joining;
    assert!(matches!(machine.step(&mut world, false), Next::Wait(_)));
    assert_eq!(world.events, [Event::AwaitsStable]);

    world.state = world::State::Stable;
    world.members[2].owned = Partitions::new();
    run(&mut machine, &mut world, 1);
    assert_eq!(world.beats, [(0, false, false), (1, true, true)]);
}
