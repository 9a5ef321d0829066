//! Several looks at a group, in one file or many, with dates or `--apart`.

use std::sync::Arc;

use assignor::history::{Commit, History, Status};
use serde_json::json;

use crate::run::{Outcome, run, run_on};

const A: &str = "a-74c9df6a-cc01-4cdd-9474-031b7f26144b";
const B: &str = "b-f1d69ed6-17f5-4837-9708-20fe119a72d1";
const STATE: &str =
    "GROUP COORDINATOR (ID) ASSIGNMENT-STRATEGY STATE #MEMBERS\ng b:1 (1) range Stable 2\n";

fn date(seconds: u64) -> String {
    format!(
        "Tue Mar  3 09:{:02}:{:02} UTC 2026\n",
        seconds / 60,
        seconds % 60
    )
}

/// The offsets view at a time, of a partition that gets 10 records a second.
fn offsets(seconds: u64, owner: &str) -> String {
    format!(
        "GROUP TOPIC PARTITION CURRENT-OFFSET LOG-END-OFFSET LAG CONSUMER-ID HOST CLIENT-ID\n\
         g t 0 {} {} 5 {owner} /192.0.2.1 app\n",
        seconds * 10 + 95,
        seconds * 10 + 100
    )
}

fn dated(seconds: u64) -> String {
    date(seconds) + &offsets(seconds, A)
}

fn members() -> String {
    format!(
        "GROUP CONSUMER-ID GROUP-INSTANCE-ID HOST CLIENT-ID #PARTITIONS CURRENT-ASSIGNMENT\n\
         g {A} a /192.0.2.1 app 1 t:0\ng {B} b /192.0.2.2 app 0 -\n"
    )
}

fn show(options: &str, files: &[String]) -> Outcome {
    run_on(format!("show --format json {options}").trim(), files)
}

#[track_caller]
fn history(options: &str, files: &[String]) -> History {
    serde_json::from_value(show(options, files).json()).unwrap()
}

fn rate(history: &History) -> Option<f64> {
    history.state().topic("t").unwrap().rate(0)
}

#[test]
fn undated_looks_are_apart_from_each_to_the_next() {
    let looks = [0, 20, 40, 60].map(|seconds| offsets(seconds, A));
    let series = history("--apart 20s", &looks);
    assert_eq!((series.looks().len(), rate(&series)), (4, Some(10.0)));
    assert_eq!(history("--apart 20s", &[looks.concat()]), series);
    let shuffled = [0, 2, 1, 3].map(|index| looks[index].clone());
    show("--apart 20s", &shuffled).is_refused_with(&["earlier file first"]);
    assert_eq!(rate(&history("", &looks)), None);
    show("", &looks).says("give --apart TIME");
}

#[test]
fn a_look_that_lacks_a_group_still_takes_its_time() {
    let other = |seconds| offsets(seconds, A).replace("g t", "h t");
    let files = [
        offsets(0, A) + &other(0),
        other(20),
        offsets(40, A) + &other(40),
    ];
    assert_eq!(rate(&history("--apart 20s --group g", &files)), Some(10.0));
    let by_group = [offsets(0, A), offsets(20, A), other(0), other(20)];
    for group in ["g", "h"] {
        assert_eq!(
            rate(&history(&format!("--apart 20s --group {group}"), &by_group)),
            Some(10.0)
        );
    }
}

#[test]
fn dated_files_give_the_same_series_in_any_order() {
    let mut files = [
        dated(0),
        date(4) + "t:0:7\nother:0:9\n",
        dated(25),
        date(25) + &members(),
        dated(70),
        date(72) + STATE,
    ];
    let series = history("", &[files.concat()]);
    assert_eq!((series.span().as_secs(), rate(&series)), (70, Some(10.0)));
    let starts = series.looks().iter().map(|look| look.offsets("t", 0).start);
    assert!(starts.eq([Some(7), None, None]));
    for seed in 0..8 {
        fastrand::Rng::with_seed(seed).shuffle(&mut files);
        assert_eq!(history("", &files), series);
    }
}

#[test]
fn a_date_may_follow_its_look() {
    let after = [0, 25, 70].map(|seconds| offsets(seconds, A) + &date(seconds));
    assert_eq!(
        history("", &[after.concat()]),
        history("", &[0, 25, 70].map(dated))
    );
}

#[test]
fn dates_that_contradict_apart_are_refused() {
    let files = [0, 22, 44].map(dated);
    assert_eq!(history("--apart 20s", &files), history("", &files));
    show("--apart 3min", &files).is_refused_with(&["--apart is 3m", "22s apart", "line 3"]);
}

#[test]
fn a_missing_or_doubtful_date_is_not_guessed() {
    let files = [dated(0), offsets(20, A), dated(40)];
    show("", &files).is_refused_with(&["-1, line 2", "no date"]);
    assert_eq!(rate(&history("--apart 20s", &files)), Some(10.0));
    let in_zone = |seconds, zone| dated(seconds).replace("UTC", zone);
    assert_eq!(
        rate(&history("", &[in_zone(0, "IST"), in_zone(20, "IST")])),
        Some(10.0)
    );
    show("", &[in_zone(0, "IST"), dated(20)]).is_refused_with(&["\"IST\"", "date -Is"]);
    let summer = in_zone(20, "CEST").replace(" 09:", " 10:");
    assert_eq!(rate(&history("", &[in_zone(0, "CET"), summer])), Some(10.0));
}

#[test]
fn a_view_seen_once_informs_the_looks_that_have_the_same_members() {
    let other = "c-11111111-17f5-4837-9708-20fe119a72d1";
    let files = [
        dated(0),
        dated(20) + &members(),
        dated(40) + STATE,
        dated(60),
        date(80) + &offsets(80, other),
    ];
    let series = history("", &files);
    let (last, same) = series.looks().split_last().unwrap();
    for look in same {
        assert!(Arc::ptr_eq(look.state(), same[0].state()));
        assert!(!look.hidden().idle_members && !look.hidden().instance_ids);
    }
    assert_eq!(same[0].state().member(B).unwrap().instance_id(), Some("b"));
    assert_eq!(same[0].state().strategy(), Some("range"));
    assert!(last.state().members().map(|member| member.id()).eq([other]));
    assert!(last.hidden().idle_members);
}

#[test]
fn a_later_state_view_does_not_hide_a_rebalance() {
    let rebalancing = "Warning: Consumer group 'g' is rebalancing.\n".to_owned()
        + &offsets(0, "-").replace("/192.0.2.1 app", "- -");
    let series = history("", &[rebalancing, STATE.into()]);
    assert_eq!(series.latest().status(), Status::Rebalancing);
    assert_eq!(series.state().members().len(), 0);
}

#[test]
fn only_the_earliest_offsets_are_log_starts() {
    let start = |above: &str, offset: u64| {
        let file = format!("{}{above}t:0:{offset}\n", offsets(0, A));
        history("", &[file]).latest().offsets("t", 0).start
    };
    assert_eq!(
        start("$ kafka-get-offsets.sh --topic t --time earliest\n", 98),
        Some(98)
    );
    assert_eq!(start("$ kafka-get-offsets.sh --topic t\n", 98), None);
    assert_eq!(start("", 100), Some(100));
    assert_eq!(start("", 130), None);
}

#[test]
fn a_dash_for_a_commit_is_no_commit_and_saving_keeps_it() {
    let file = offsets(0, A).replace("95 100 5", "- 100 -");
    assert_eq!(
        history("", &[file]).latest().offsets("t", 0).commit,
        Commit::Never
    );
}

#[test]
fn kafka_1_runs_a_long_id_into_the_host() {
    let id = format!("long-name-of-a-client-{A}");
    let file = format!(
        "TOPIC  PARTITION  CURRENT-OFFSET  LOG-END-OFFSET  LAG  {:50}HOST            CLIENT-ID\n\
         t      0          4               9               5    {id}/192.0.2.1      app\n",
        "CONSUMER-ID"
    );
    let member = &show("", &[file]).json()["members"][id];
    assert_eq!(
        [&member["host"], &member["client_id"]],
        ["/192.0.2.1", "app"]
    );
}

#[test]
fn the_member_that_steers_a_group_is_left_out() {
    let steered = members().replace(B, &B.replace("b-", "assignor-balancer-"));
    let state = history("", &[offsets(0, A), steered, STATE.into()]).state();
    assert!(state.members().map(|member| member.id()).eq([A]));
}

#[test]
fn saved_series_join_up_by_their_dates() {
    let saved = |times: [u64; 2]| show("", &times.map(dated)).stdout;
    assert_eq!(
        history("", &[saved([40, 60]), saved([0, 20])]),
        history("", &[0, 20, 40, 60].map(dated))
    );
}

#[test]
fn added_members_join_the_looks_that_have_the_latest_members() {
    let files = [date(0) + &offsets(0, B), dated(20), dated(40)];
    let series = history("--members 3", &files);
    assert!(
        series
            .looks()
            .iter()
            .map(|look| look.state().members().len())
            .eq([1, 3, 3])
    );
}

#[test]
fn groups_are_chosen_by_names_and_patterns() {
    let chosen = |options: &str| {
        let arguments = format!("show tests/command/captures/lag-t0.txt --format json {options}");
        let list = run(&arguments, "").json();
        let groups = list["groups"].as_array().unwrap().iter();
        json!(Vec::from_iter(groups.map(|group| &group["group"])))
    };
    assert_eq!(
        chosen("--all-groups --group lagr*"),
        json!(["lagrange", "lagrr"])
    );
    assert_eq!(
        chosen("--group lagrr --group *848"),
        json!(["lag848", "lagrr"])
    );
    run("assign tests/command/captures/lag-t0.txt --group lagr*", "")
        .is_refused_with(&["2 groups"]);
    run("show tests/command/captures/lag-t0.txt --group x*", "")
        .is_refused_with(&["no group \"x*\""]);
}

#[test]
fn a_look_that_failed_costs_only_itself() {
    let failed = date(20) + "Error: Executing consumer group command failed due to a timeout\n";
    let files = [dated(0), failed, dated(40)];
    show("", &files).says("-1: nothing follows the date");
    assert_eq!(history("", &files), history("", &[0, 40].map(dated)));
    show("", &[date(0) + "t:0:7"]).is_refused_with(&["holds no group"]);
}

#[test]
fn a_spreadsheets_numbers_are_whole_numbers() {
    let table = |row: &str| format!("TOPIC;PARTITION;CURRENT-OFFSET;LOG-END-OFFSET;LAG\nt;{row}");
    let plain = history("", &[table("0;1200000;1201886;1886")]);
    for row in [
        "0;1,200,000;1,201,886;1,886",
        "0;1.200.000;1.201.886;1.886",
        "0;1 200 000;1 201 886;1 886",
        "0.0;1200000.0;1201886.0;1886.0",
    ] {
        assert_eq!(history("", &[table(row)]), plain, "{row}");
    }
    show("", &[table("0;1;3;1.5")]).is_refused_with(&["line 2", "\"1.5\""]);
}

#[test]
fn the_sample_has_the_rates_that_its_first_and_last_looks_give() {
    let sample = include_str!("../../samples/uneven.txt");
    let rows = sample
        .lines()
        .map(|line| Vec::from_iter(line.split_whitespace()));
    let ends = rows
        .filter(|row| row.get(1..3) == Some(&["orders", "0"]))
        .map(|row| row[4].parse().unwrap());
    let ends: Vec<f64> = ends.collect();
    let group = show("", &[sample.into()]).json();
    let rate = group["topics"]["orders"]["rates"][0].as_f64().unwrap();
    assert!((rate - (ends[5] - ends[0]) / 150.0).abs() < 1e-9, "{rate}");
}

#[test]
fn bare_times_of_day_serve_unless_they_may_cross_midnight() {
    let looks = |first: &str, second: &str| {
        [
            format!("{first}\n{}", offsets(0, A)),
            format!("{second}\n{}", offsets(20, A)),
        ]
    };
    assert_eq!(
        rate(&history("", &looks("09:59:50", "10:00:10"))),
        Some(10.0)
    );
    show("", &looks("23:59:50", "00:00:10")).is_refused_with(&["midnight"]);
}
