//! Lag that grows, swings, shrinks or stands still.

use std::time::Duration;

use assignor::diagnosis::Trend;
use assignor::history::History;

use super::*;

/// Two looks 60 s apart. Each partition has its rate, its lag at first, and its lag at last.
fn measured(partitions: &[(f64, u64, u64)], shares: &[&[i32]]) -> Value {
    let each = |figure: fn(&(f64, u64, u64)) -> Value| {
        let figures = partitions.iter().enumerate();
        Value::Object(
            figures
                .map(|(number, partition)| (number.to_string(), figure(partition)))
                .collect(),
        )
    };
    let topic = json!({
        "partitions": partitions.len(),
        "rates": Vec::from_iter(partitions.iter().map(|&(rate, ..)| rate)),
        "lag": each(|(.., last)| json!(last)),
        "lag_growth": each(|&(_, first, last)| json!((last as f64 - first as f64) / 60.0)),
    });
    json!({"apart_seconds": 60, "topics": {"t": topic}, "members": owning(shares)})
}

fn alone(rate: f64, first: u64, last: u64) -> Diagnosis {
    diagnose(measured(&[(rate, first, last)], &[&[0]]), &Options::new())
}

#[test]
fn a_lag_within_one_commit_interval_is_healthy_however_it_moved() {
    // At 1,000 a second, 5,000 records build up between two commits.
    for (first, last) in [(0, 5000), (5000, 0), (2500, 2500)] {
        let diagnosis = alone(1000.0, first, last);
        assert_eq!(
            (diagnosis.trend(), kinds(&diagnosis)),
            (Some(Trend::KeepingUp), vec![])
        );
    }
}

#[test]
fn a_backlog_is_told_apart_by_which_way_it_goes() {
    let growing = alone(100.0, 10_000, 11_200);
    assert_eq!(
        (growing.trend(), growing.capacity()),
        (Some(Trend::FallingBehind), Some(80.0))
    );
    let level = alone(100.0, 10_000, 10_400);
    assert_eq!(
        (level.trend(), kinds(&level)),
        (Some(Trend::Level), vec!["backlog"])
    );
    // It shrinks by 100 a second.
    let shrinking = alone(100.0, 12_000, 6000);
    assert_eq!(shrinking.trend(), Some(Trend::CatchingUp));
    let seconds = finding(&shrinking, FindingKind::Backlog).figures().seconds;
    assert_eq!(seconds.round(), 60.0);
}

#[test]
fn rarer_commits_explain_a_larger_lag() {
    let mut group = measured(&[(100.0, 0, 2900)], &[&[0]]);
    assert!(diagnose(group.clone(), &Options::new()).has(FindingKind::FallingBehind));
    let rare = Options::new().with_commit_interval(Duration::from_secs(30));
    assert!(kinds(&diagnose(group.clone(), &rare)).is_empty());
    group["strategy"] = json!("stream");
    assert!(kinds(&diagnose(group, &Options::new())).is_empty());
}

#[test]
fn one_member_that_falls_behind_is_not_lost_in_a_large_groups_total() {
    let mut partitions = vec![(100.0, 400, 300); 20];
    partitions[7] = (100.0, 0, 1200);
    let shares = Vec::from_iter((0..20).map(|number| [number]));
    let shares = Vec::from_iter(shares.iter().map(|share| &share[..]));
    let diagnosis = diagnose(measured(&partitions, &shares), &Options::new());
    assert!(diagnosis.lag_growth() < Some(0.0));
    assert_eq!(
        finding(&diagnosis, FindingKind::FallingBehind).members(),
        ["C7"]
    );
}

#[test]
fn a_member_that_handles_far_less_than_another_is_slow_and_the_partition_is_not_hot() {
    let group = measured(&[(100.0, 0, 4200), (100.0, 0, 0)], &[&[0], &[1]]);
    let diagnosis = diagnose(group, &Options::new());
    assert_eq!(kinds(&diagnosis), ["falling_behind", "slow_member"]);
    assert_eq!(
        finding(&diagnosis, FindingKind::SlowMember).members(),
        ["C0"]
    );
}

#[test]
fn a_partition_without_a_commit_is_stalled_and_shows_no_capacity() {
    let group = measured(&[(10.0, 50, 650), (10.0, 0, 0)], &[&[0, 1]]);
    let diagnosis = diagnose(group, &Options::new());
    assert_eq!(
        finding(&diagnosis, FindingKind::Stalled)
            .partitions()
            .to_string(),
        "t[0]"
    );
    assert_eq!(diagnosis.capacity(), None);
    // A transaction's marker leaves a lag of 1 for good.
    assert!(kinds(&alone(0.0, 1, 1)).is_empty());
}

#[test]
fn a_dead_group_is_not_a_slow_one() {
    let dead = measured(&[(100.0, 1000, 7000)], &[]);
    assert_eq!(
        kinds(&diagnose(dead.clone(), &Options::new())),
        ["no_members"]
    );
    let mut hidden = dead;
    hidden["hidden"] = json!({"owners": true});
    let hidden: History = serde_json::from_value(hidden).unwrap();
    assert_eq!(
        kinds(&Diagnosis::of(&hidden, &Options::new()).unwrap()),
        ["falling_behind", "stalled"]
    );

    let self_assigned = diagnose(measured(&[(100.0, 1000, 3000)], &[]), &Options::new());
    assert_eq!(kinds(&self_assigned), ["falling_behind"]);
}

#[test]
fn a_member_that_keeps_up_overrules_a_capacity_that_is_too_low() {
    let diagnosis = diagnose(measured(&[(120.0, 300, 300)], &[&[0]]), &capacity(80.0));
    assert!(kinds(&diagnosis).is_empty());
    assert_eq!(
        (diagnosis.capacity(), diagnosis.capacity_is_observed()),
        (Some(120.0), true)
    );
}

#[test]
fn one_look_gives_no_growth_and_names_only_a_large_lag() {
    let look = |lag: u64| {
        let topics = json!({"t": {"partitions": 1, "lag": {"0": lag}}});
        diagnose(
            json!({"topics": topics, "members": owning(&[&[0]])}),
            &capacity(80.0),
        )
    };
    assert_eq!(
        (kinds(&look(200)), kinds(&look(5000))),
        (vec![], vec!["backlog"])
    );
    assert_eq!(
        (look(5000).lag_growth(), look(5000).members_needed()),
        (None, None)
    );
}

#[test]
fn lag_that_grows_where_nobody_reads_is_falling_behind() {
    let group = measured(&[(10.0, 0, 0), (10.0, 100, 700)], &[&[0]]);
    assert_eq!(
        kinds(&diagnose(group, &Options::new())),
        ["falling_behind", "unread"]
    );
}
