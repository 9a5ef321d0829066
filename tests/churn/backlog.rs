//! Lag, against values worked out by hand.

use assignor::churn::{Backlog, Traffic};

use super::*;

fn per_minute(rate: f64, capacity: f64) -> Options {
    let mut options = instant();
    options.traffic = Some(Traffic::per_second(rate / 60.0, capacity / 60.0).unwrap());
    options
}

fn backlog(group: &GroupState, text: &str, name: &str, options: Options) -> Backlog {
    total(group, text, name, options).backlog().unwrap().clone()
}

fn rounded(backlog: &Backlog) -> (f64, Option<f64>, f64) {
    let drain = backlog.drain_time().map(|time| time.as_secs_f64().round());
    (
        backlog.peak_lag().round(),
        drain,
        (backlog.growth_per_second() * 60.0).round(),
    )
}

#[test]
fn three_partitions_and_consumers_that_handle_400_a_minute() {
    for name in STRATEGIES {
        let at = |members: usize, rate| {
            let figures = total(
                &orders(3, 2),
                &format!("scale:{members}"),
                name,
                per_minute(rate, 400.0),
            );
            (rounded(figures.backlog().unwrap()), figures.idle_members())
        };
        assert_eq!(at(1, 400.0), ((0.0, Some(0.0), 0.0), 0), "{name}");
        assert_eq!(at(3, 1200.0), ((0.0, Some(0.0), 0.0), 0), "{name}");
        assert_eq!(at(3, 1600.0), ((0.0, None, 400.0), 0), "{name}");
        assert_eq!(at(4, 1600.0), ((0.0, None, 400.0), 1), "{name}");
    }
}

#[test]
fn a_crash_builds_lag_that_the_survivors_drain() {
    // A record a second for each partition: C0's two gather 45 each. Each survivor takes one,
    // and then has 4 - 3 records a second to spare.
    let crash = backlog(
        &orders(6, 3),
        "crash:C0",
        "sticky",
        per_minute(360.0, 240.0),
    );
    assert_eq!(rounded(&crash), (90.0, Some(45.0), 0.0));
    // With nothing to spare, they keep up and never catch up.
    let crash = backlog(
        &orders(6, 3),
        "crash:C0",
        "sticky",
        per_minute(360.0, 180.0),
    );
    assert_eq!(rounded(&crash), (90.0, None, 0.0));
}

#[test]
fn lag_starts_from_the_inputs() {
    let mut group = orders(2, 2);
    group.set_lag("orders", 0, 100).unwrap();
    group.set_lag("orders", 1, 30).unwrap();
    let mut options = per_minute(120.0, 180.0);
    options.static_membership = true;
    // For 10 s one partition gains 1 a second and the other loses 2, so the total only falls.
    // Partition 0 then has 110 to drain at 2 a second. The next event starts from no lag.
    let outcome = outcome(&group, "restart:C0 restart:C0", "range", options);
    let each: Vec<_> = outcome
        .events()
        .map(|(_, figures)| rounded(figures.backlog().unwrap()))
        .collect();
    assert_eq!(each, [(130.0, Some(55.0), 0.0), (10.0, Some(5.0), 0.0)]);
    assert_eq!(
        rounded(outcome.total().backlog().unwrap()),
        (130.0, Some(55.0), 0.0)
    );
}

#[test]
fn lag_that_cannot_drain_is_left_to_the_next_event() {
    // Alone, C1 can only stay level. The newcomer's partition has at most the 45 records.
    let both = backlog(
        &orders(2, 2),
        "crash:C0 join",
        "sticky",
        per_minute(120.0, 120.0),
    );
    assert_eq!(rounded(&both), (45.0, Some(45.0), 0.0));
}

#[test]
fn groups_that_read_the_same_topic_do_not_affect_each_other() {
    let (mut billing, mut audit) = (orders(6, 3), orders(6, 2));
    billing.set_lag("orders", 0, 1000).unwrap();
    audit.set_lag("orders", 0, 7).unwrap();
    // One assignor serves both, and each has members named C0 and C1.
    let assignor = strategy("cooperative-sticky").unwrap();
    let run = |group, text| {
        let simulation = Simulation::new(group, events(text), per_minute(360.0, 600.0)).unwrap();
        simulation.run(&assignor).unwrap().total().clone()
    };
    let before = run(&audit, "scale:2");
    assert_eq!(pauses(&run(&billing, "crash:C0")).0, 90.0);
    assert_eq!(run(&audit, "scale:2"), before);
    assert_eq!(
        (counts(&before), rounded(before.backlog().unwrap())),
        ((0, 0, 0), (7.0, Some(1.0), 0.0))
    );
}
