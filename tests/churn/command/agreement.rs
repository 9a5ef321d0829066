//! `check`, `compare` and `assign` never contradict each other, on seeded groups whose offsets
//! follow from their rates.

use std::time::Duration;

use assignor::history::{Commit, History, Look, Offsets};
use assignor::{GroupState, Member, Topic, catalog};
use fastrand::Rng;

use super::*;

/// Records a second that each member handles.
const CAPACITY: f64 = 100.0;

struct Case {
    members: usize,
    rates: Vec<f64>,
    /// The busiest member's records a second.
    peak: f64,
    series: String,
}

/// One topic, read under its strategy for two minutes. The traffic may be a trickle, fit, be badly
/// spread, or be too much.
fn draw(random: &mut Rng) -> Case {
    let members = random.u32(3..=4) as usize;
    let partitions = members * random.u32(2..=3) as usize;
    // Each has the share of all members' capacity that arrives, and what two partitions get instead.
    let kinds = [
        (0.002, 0.5),
        (0.6, 20.0),
        (0.1, 60.0),
        (0.1, 60.0),
        (0.3, 150.0),
        (1.4, 70.0),
    ];
    let (share, hot) = kinds[random.u32(..6) as usize];
    let mut rates = vec![share * CAPACITY * members as f64 / partitions as f64; partitions];
    rates[..2].fill(hot * (1.0 + random.f64() / 10.0));

    let ids = (0..members).map(|number| Member::new(format!("C{number}"), ["t"]));
    let mut state = GroupState::new([Topic::new("t", partitions as i32)], ids).unwrap();
    let strategies = [catalog::RANGE, catalog::RANGE, catalog::COOPERATIVE_STICKY];
    let strategy = strategies[random.u32(..3) as usize];
    let owners = state
        .rebalance(&*strategy.build())
        .unwrap()
        .into_assignment();
    state.set_strategy(Some(strategy.wire_name().into()));
    let load_with = |partition: usize| -> f64 {
        let share = owners.member(owners.owner("t", partition as i32).unwrap());
        let share = share.unwrap().iter();
        share.map(|(_, number)| rates[number as usize]).sum()
    };
    let looks = (0..=12).map(|look| {
        let offsets = rates.iter().enumerate().map(|(partition, rate)| {
            let arrived = rate * 10.0 * f64::from(look);
            let done = arrived * (CAPACITY / load_with(partition)).min(1.0);
            Offsets {
                end: Some(1000 + arrived as u64),
                commit: Commit::At(1000 + done as u64),
                ..Offsets::default()
            }
        });
        let look = Look::new(state.clone()).at(Duration::from_secs(10) * look);
        look.with_offsets("t", offsets).unwrap()
    });
    Case {
        members,
        peak: (0..partitions).map(load_with).fold(0.0, f64::max),
        series: serde_json::to_string(&History::from_looks(looks).unwrap()).unwrap(),
        rates,
    }
}

fn ask(arguments: &str, case: &Case) -> Value {
    let arguments = format!("{arguments} - --format json");
    serde_json::from_str(&succeeded(assignor(arguments.split(' '), &case.series))).unwrap()
}

fn row<'a>(compare: &'a Value, label: &Value) -> &'a Value {
    let mut rows = compare["strategies"].as_array().unwrap().iter();
    rows.find(|row| row["strategy"] == *label).unwrap()
}

fn falls_behind(row: &Value) -> bool {
    row["backlog"]["growth_per_second"].as_f64().unwrap() > 0.0
}

#[test]
fn check_compare_and_assign_agree() {
    let (mut healthy, mut switched, mut short) = (0, 0, 0);
    let cases = (0..36).map(|seed| (seed, draw(&mut Rng::with_seed(seed))));
    // Whole offsets cannot place a member that is within a few percent of its limit.
    for (seed, case) in cases.filter(|(_, case)| (case.peak / CAPACITY - 1.0).abs() > 0.05) {
        let check = &ask("check --capacity 100/s", &case)["groups"][0];
        let common = "compare --capacity 100/s --runs 1 --no-trials --event";
        let at_rest = ask(&format!("{common} scale:{}", case.members), &case);
        let churned = ask(&format!("{common} join,leave"), &case);
        let context = format!("seed {seed}: {:?}\n{check}\n{at_rest}", case.rates);

        let is_failing = check["status"] == "failing";
        assert_eq!(is_failing, case.peak > CAPACITY, "{context}");
        let own = row(&at_rest, &at_rest["current"]);
        assert_eq!(falls_behind(own), is_failing, "{context}");
        let remedies = check["remedies"].as_array().unwrap();
        let mut own_remedies = remedies.iter().filter(|one| one["action"] != "balance");
        let wanted = own_remedies.next().and_then(|one| one["strategy"].as_str());
        for compare in [&at_rest, &churned] {
            let recommended = compare["recommended"].as_str();
            let recommended = recommended.map(|label| catalog::find(label).unwrap());
            let capacity = said(compare, "capacity");
            assert_eq!(capacity.contains("failing"), is_failing, "{context}");
            match is_failing {
                true => assert_eq!(recommended.map(|one| one.wire_name()), wanted, "{context}"),
                false => assert!(
                    !recommended.is_some_and(|one| one.is_weighted()),
                    "{context}"
                ),
            }
            if let Some((_, rest)) = capacity.split_once("traffic needs at least ") {
                let needed = format!("{} members", check["members_needed"]);
                assert!(rest.starts_with(&needed), "{context}");
            }
        }

        let label = match &at_rest["recommended"] {
            Value::Null => &at_rest["current"],
            recommended => recommended,
        };
        let assign = ask(
            &format!("assign --strategy {}", label.as_str().unwrap()),
            &case,
        );
        let settled = assign.get("settled").unwrap_or(&assign);
        let row = row(&at_rest, label);
        for key in ["moved", "min_load", "max_load", "idle_members"] {
            assert_eq!(settled[key], row["switch"][key], "{key}, {context}");
        }
        let shares = settled["assignment"].as_object().unwrap().values();
        let loads = shares
            .filter_map(|share| share["t"].as_array())
            .map(|numbers| {
                let rate = |number: &Value| case.rates[number.as_u64().unwrap() as usize];
                numbers.iter().map(rate).sum::<f64>()
            });
        let peak = loads.fold(0.0, f64::max);
        let is_enough = !is_failing || remedies.iter().any(|one| one["peak"].is_number());
        if is_enough && wanted.is_some() == is_failing {
            assert!(peak <= CAPACITY && !falls_behind(row), "{peak}, {context}");
        }
        match (is_failing, wanted) {
            (false, _) => healthy += 1,
            (true, Some(_)) => switched += 1,
            (true, None) => short += 1,
        }
    }
    assert!(
        healthy.min(switched).min(short) >= 4,
        "{healthy} {switched} {short}"
    );
}

#[test]
fn a_trickle_of_uneven_traffic_is_no_reason_for_weights() {
    // The group gets 14 records a minute, nearly all on C0's partitions.
    let group = r#"{"strategy": "range", "apart_seconds": 600,
        "topics": {"t": {"partitions": 4, "rates": [0.1, 0.1, 0.02, 0.02], "lag": {"0": 0, "1": 0, "2": 0, "3": 0}}},
        "members": {"C0": {"owned": {"t": [0, 1]}}, "C1": {"owned": {"t": [2, 3]}}}}"#;
    let json = json_of("- --round 1s", group);
    assert!(column(&json, "strategy").to_string().contains("weighted"));
    assert!(!json["recommended"].to_string().contains("weighted"));
}
