//! Which strategy and which settings a comparison advises, and why not the others.

use assignor::catalog::{self, Entry};
use assignor::churn::{
    Comparison, Condition, Error, Inquiry, Row, Setting, Shutdown, Traffic, Verdict,
};
use assignor::{GroupProtocol, Weighted};

use super::*;

fn inquire(
    group: &GroupState,
    text: &str,
    options: Options,
    change: impl FnOnce(&mut Inquiry),
) -> Comparison {
    let mut inquiry = Inquiry::default();
    change(&mut inquiry);
    let simulation = Simulation::new(group, events(text), options).unwrap();
    let results = catalog::all().map(|entry| played(&simulation, entry.into()));
    simulation.rank(&Vec::from_iter(results), &inquiry).unwrap()
}

fn played<'a>(simulation: &Simulation, row: Row<'a>) -> (Row<'a>, Outcome) {
    let outcome = simulation.run_row(&row).unwrap();
    (row, outcome)
}

fn compare(group: &GroupState, text: &str, options: Options) -> Comparison {
    inquire(group, text, options, |_| {})
}

fn verdict(comparison: &Comparison, entry: &Entry) -> Verdict {
    let mut ranking = comparison.ranking().iter();
    ranking.find(|(label, _)| label == entry.name()).unwrap().1
}

fn on(strategy: &str, mut group: GroupState) -> GroupState {
    group.set_strategy(Some(strategy.into()));
    group
}

/// Range gives both busy partitions to C0, which then gets 120 records a second.
fn skewed() -> (GroupState, Options) {
    let mut group = on("range", orders(6, 3));
    group.set_topic(Topic::new("orders", 6).with_rates([60.0, 60.0, 5.0, 5.0, 5.0, 5.0]));
    let traffic = Traffic::measured(&group, 80.0).ok();
    (group, options(|options| options.traffic = traffic))
}

#[test]
fn the_least_pause_is_recommended_with_its_saving() {
    let comparison = compare(&orders(7, 3), "leave:C0", Options::default());
    assert_eq!(comparison.recommended(), Some("cooperative-sticky"));
    // Three partitions wait 3 s. Range adds two that wait 2 s and two that wait 1 s.
    let advice = &comparison.advice()[0];
    assert_eq!(advice.least_saving, 1.0 - 9.0 / 15.0);
    let line = "range -> cooperative-sticky: paused 15.0 -> 9.0";
    assert_eq!(advice.to_string(), line);
    assert_eq!(verdict(&comparison, catalog::RANGE), Verdict::Own);
    assert_eq!(verdict(&comparison, catalog::STICKY), Verdict::NoGain);
    let weighted = verdict(&comparison, catalog::COOPERATIVE_WEIGHTED);
    assert_eq!(weighted, Verdict::NotWorthNewCode);
}

#[test]
fn a_group_keeps_its_strategy_unless_another_is_clearly_better() {
    let crash = |group| compare(&group, "crash:C0", instant());
    assert_eq!(crash(orders(7, 3)).recommended(), None);
    assert_eq!(
        crash(on("sticky", orders(7, 3))).recommended(),
        Some("sticky")
    );
}

#[test]
fn a_saving_counts_only_if_it_holds_with_a_quick_round_too() {
    let guessed = |group: &GroupState, text| {
        inquire(group, text, Options::default(), |inquiry| {
            inquiry.round_is_guessed = true;
        })
    };
    // With a round of 20 ms, three partitions wait 2.02 s, and range adds two that wait 1.02 s and
    // two that wait 0.02 s.
    let holds = guessed(&orders(7, 3), "leave:C0");
    assert_eq!(holds.recommended(), Some("cooperative-sticky"));
    assert_eq!(holds.advice()[0].least_saving, 1.0 - 6.06 / 8.14);

    let (group, text) = (on("range", orders(7, 3)), "join leave rolling-restart");
    let given = compare(&group, text, Options::default());
    assert_eq!(given.recommended(), Some("cooperative-sticky"));
    let open = guessed(&group, text);
    assert_eq!(open.recommended(), None);
    let verdict = verdict(&open, catalog::COOPERATIVE_STICKY);
    assert!(
        matches!(verdict, Verdict::DependsOnRound { ratio, .. } if ratio > Some(1.0)),
        "{verdict:?}"
    );
}

#[test]
fn a_cooperative_group_is_not_sent_back_to_eager() {
    // Half of what two members hold changes hands, and waits for a second round if cooperative.
    let quick = options(|options| options.round = Duration::from_millis(100));
    let group = on("cooperative-sticky", orders(8, 2));
    let comparison = compare(&group, "rolling-restart", quick);
    assert_eq!(verdict(&comparison, catalog::RANGE), Verdict::GoesBack);
    assert_eq!(comparison.recommended(), Some("cooperative-sticky"));
}

#[test]
fn a_short_pause_does_not_make_up_for_idle_members() {
    // Range gives every topic of one partition to C0, so the crash of C3 pauses nothing.
    let group = group_of(&[("a", 1), ("b", 1), ("c", 1), ("d", 1)], 4);
    let from = |name| compare(&on(name, group.clone()), "crash:C3", instant());
    let sticky = verdict(&from("range"), catalog::COOPERATIVE_STICKY);
    assert_eq!(sticky, Verdict::FewerIdle);
    assert_eq!(verdict(&from("sticky"), catalog::RANGE), Verdict::Busier);
}

#[test]
fn weighted_is_recommended_only_to_a_group_that_falls_behind() {
    let (group, traffic) = skewed();
    let behind = compare(&group, "restart:C2", traffic.clone());
    assert_eq!(behind.recommended(), Some("cooperative-weighted"));
    let weighted = verdict(&behind, catalog::COOPERATIVE_WEIGHTED);
    assert_eq!(weighted, Verdict::KeepsUp);

    let healthy = inquire(&group, "restart:C2", traffic, |inquiry| {
        inquiry.condition = Condition::NotFailing
    });
    let unknown = compare(&group, "restart:C2", Options::default());
    for comparison in [healthy, unknown] {
        let mut weighted = catalog::all().filter(|entry| entry.is_weighted());
        assert!(!weighted.any(|entry| verdict(&comparison, entry).is_advised()));
    }
}

#[test]
fn the_strategy_that_the_real_group_needs_is_the_only_one_advised() {
    let comparison = inquire(&orders(7, 3), "leave:C0", Options::default(), |inquiry| {
        inquiry.condition = Condition::Failing(Some("roundrobin-java".into()));
    });
    assert_eq!(comparison.recommended(), Some("roundrobin-java"));
    assert_eq!(comparison.advice().len(), 1);
}

#[test]
fn a_group_is_not_led_away_from_its_weights_or_its_joins() {
    let quick = options(|options| options.kip848.heartbeat = Duration::from_millis(100));
    for name in ["cooperative-weighted", "cooperative-copartitioned"] {
        let comparison = compare(&on(name, orders(12, 3)), "leave:C0", quick.clone());
        let uniform = verdict(&comparison, catalog::KIP848_UNIFORM);
        assert_eq!(uniform, Verdict::LosesGuarantee);
    }
}

#[test]
fn the_groups_row_is_found_under_each_of_its_names() {
    let current = |group| {
        compare(&group, "join", instant())
            .current()
            .map(String::from)
    };
    let java = "org.apache.kafka.clients.consumer.RoundRobinAssignor";
    for name in ["roundrobin", "roundrobin-java", "RoundRobin", java] {
        assert_eq!(current(on(name, orders(7, 3))).unwrap(), "roundrobin-java");
    }
    let mut group = on("range", orders(7, 3));
    group.set_protocol(Some(GroupProtocol::Consumer));
    assert_eq!(current(group).unwrap(), "kip848-range");
    let unknown = compare(&on("fair", orders(7, 3)), "leave", Options::default());
    assert_eq!((unknown.recommended(), unknown.ranking()), (None, &[][..]));
}

#[test]
fn settings_are_advised_only_where_they_help() {
    let advised = |text, options| {
        let group = on("cooperative-sticky", orders(6, 3));
        let comparison = inquire(&group, text, options, |inquiry| {
            inquiry.tries_settings = true
        });
        let advice = comparison.advice().iter();
        let settings = advice.filter_map(|one| Some((one.setting?, pauses(one.after.total()).0)));
        Vec::from_iter(settings)
    };
    // Two partitions wait for the session, which is 10 s in place of 45 s.
    assert_eq!(
        advised("crash", instant()),
        [(Setting::SessionTimeout, 20.0)]
    );
    // A static member's partitions would wait 10 s for it, where now they wait for nothing.
    assert_eq!(advised("restart", instant()), []);
    let mut killed = instant();
    killed.shutdown = Shutdown::Kill;
    let helpful = advised("restart", killed);
    assert_eq!(helpful[0], (Setting::CleanShutdown, 0.0));
    assert!(helpful.contains(&(Setting::StaticMembership, 20.0)));
}

#[test]
fn invented_instance_ids_avoid_the_real_ones() {
    let mut group = orders(3, 1);
    for (id, instance_id) in [("a", "C0"), ("b", "C0+")] {
        let member = Member::new(id, ["orders"]).with_instance_id(instance_id);
        group.add_member(member).unwrap();
    }
    let restarts = total(&group, "rolling-restart", "range", all_static(instant()));
    assert_eq!(counts(&restarts), (0, 0, 0));
}

#[test]
fn two_strategies_need_two_labels() {
    let simulation = Simulation::new(&orders(7, 3), events("join"), instant()).unwrap();
    let pair = [5, 50].map(|percent| Weighted::new().with_tolerance_percent(percent));
    let error = simulation.compare(&pair).unwrap_err();
    assert!(matches!(error, Error::RepeatedLabel(label) if label == "weighted"));

    let [strict, lax] = pair.map(Row::classic);
    let rows = [strict, lax.with_label("lax")].map(|row| played(&simulation, row));
    let comparison = simulation.rank(&rows, &Inquiry::default()).unwrap();
    assert_eq!(comparison.outcomes()[1].strategy(), "lax");
}

#[test]
fn the_table_shows_the_load_and_the_lag_that_the_ranking_rests_on() {
    let row = |comparison: Comparison, index| {
        let table = comparison.to_string();
        let cells = table.lines().nth(index).unwrap().split_whitespace();
        Vec::from_iter(cells).join(" ")
    };
    let plain = compare(&orders(7, 3), "leave:C0", Options::default());
    assert_eq!(row(plain, 1), "range 1 4 4 15.0 3.0s 3-4 0 - - -");
    let (group, traffic) = skewed();
    let loaded = compare(&group, "scale:3", traffic);
    assert!(row(loaded.clone(), 0).ends_with("IDLE PEAK-LOAD PEAK-LAG GROWTH"));
    assert_eq!(row(loaded, 1), "range 0 0 0 0.0 0.0s 2-2 0 120.0 0 40.0/s");
}
