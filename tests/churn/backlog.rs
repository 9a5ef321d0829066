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

/// Partitions 0 and 1 get 60 records a second, and the other ten get 5.
fn skewed() -> GroupState {
    let mut group = orders(12, 4);
    let rates = (0..12).map(|partition| if partition < 2 { 60.0 } else { 5.0 });
    group.set_topic(Topic::new("orders", 12).with_rates(rates));
    group
}

fn under(traffic: Traffic) -> Options {
    let mut options = instant();
    options.traffic = Some(traffic);
    options
}

fn growth(group: &GroupState, text: &str, name: &str, traffic: Traffic) -> f64 {
    let backlog = backlog(group, text, name, under(traffic));
    (backlog.growth_per_second() * 1e6).round() / 1e6
}

#[test]
fn each_partition_gets_its_own_rate() {
    let measured = Traffic::measured(&skewed(), 80.0).unwrap();
    assert_eq!(measured.rate(), 170.0);
    // Range gives one member 60 + 60 + 5, and round-robin gives nobody more than 60 + 5 + 5.
    for (name, behind, peak) in [("range", 45.0, 125.0), ("roundrobin-java", 0.0, 70.0)] {
        assert_eq!(growth(&skewed(), "scale:4", name, measured), behind);
        let figures = total(&skewed(), "scale:4", name, instant());
        assert_eq!(
            (figures.least_utilization(), figures.peak()),
            (Some(15.0), Some(peak))
        );
    }
    assert_eq!(
        total(&orders(12, 4), "join", "range", instant()).peak(),
        None
    );
}

#[test]
fn a_given_rate_scales_the_rates_or_else_the_weights() {
    let doubled = Traffic::per_second(340.0, 80.0).unwrap();
    assert_eq!(growth(&skewed(), "scale:4", "range", doubled), 170.0);
    let mut weighted = orders(2, 2);
    weighted.set_topic(Topic::new("orders", 2).with_weights([3, 1]));
    assert_eq!(growth(&weighted, "scale:2", "range", doubled), 175.0 + 5.0);
    let error = Traffic::measured(&weighted, 80.0).unwrap_err();
    assert!(error.to_string().contains("measured rates"), "{error}");
    // A topic that was quiet when it was measured says nothing of where traffic would fall.
    weighted.set_topic(Topic::new("orders", 2).with_rates([0.0, 0.0]));
    assert_eq!(Traffic::measured(&weighted, 80.0).unwrap().rate(), 0.0);
    assert_eq!(growth(&weighted, "scale:2", "range", doubled), 2.0 * 90.0);
}

#[test]
fn an_unknown_rate_is_the_mean_of_its_topic_or_else_of_the_group() {
    let mut group = group_of(&[("a", 3), ("b", 1), ("c", 2)], 2);
    group.set_topic(Topic::new("a", 3).with_rates([Some(1.0), None, Some(3.0)]));
    group.set_topic(Topic::new("b", 1).with_rates([8.0]));
    group.set_topic(Topic::new("nobody-reads", 1).with_rates([100.0]));
    let traffic = Traffic::measured(&group, 1.0).unwrap();
    assert_eq!(traffic.rate(), 6.0 + 8.0 + 2.0 * 4.0);
}

#[test]
fn a_member_handles_as_much_as_its_capacity_says_also_after_a_restart() {
    let mut group = orders(2, 2);
    group
        .set_member(Member::new("C0", ["orders"]).with_capacity(3))
        .unwrap();
    // Each gets 100 a second. C0 handles 90 of them, and C1 30.
    let traffic = Traffic::per_second(200.0, 30.0).unwrap();
    assert_eq!(growth(&group, "rolling-restart", "range", traffic), 80.0);
    assert_eq!(growth(&group, "leave:C1", "range", traffic), 110.0);
}

#[test]
fn a_crash_builds_lag_at_the_rate_of_the_partitions_that_it_leaves() {
    // C0 has 125 a second under range, unread for 45 s. The first of the three others then has
    // 130 a second, with all 5,625 records of lag and 70 a second to spare.
    let traffic = Traffic::measured(&skewed(), 200.0).unwrap();
    let crash = backlog(&skewed(), "crash:C0", "range", under(traffic));
    assert_eq!(rounded(&crash), (5625.0, Some(80.0), 0.0));
}

#[test]
fn a_topic_that_grows_keeps_its_traffic() {
    let members = [Member::new("C0", ["a"]), Member::new("C1", ["b"])];
    let topics =
        [("a", 30.0), ("b", 50.0)].map(|(name, rate)| Topic::new(name, 1).with_rates([rate]));
    let group = GroupState::new(topics, members).unwrap();
    let traffic = Traffic::measured(&group, 40.0).unwrap();
    assert_eq!(growth(&group, "partitions:a=3", "range", traffic), 10.0);
}
