//! `History` and its stored form, through the library.

use std::sync::Arc;
use std::time::Duration;

use assignor::history::{Commit, Hidden, History, HistoryError, Look, Offsets, Status};
use assignor::{GroupState, Member, Topic};
use serde_json::{Value, json};

fn group(members: &[&str], partitions: i32) -> GroupState {
    let members = members.iter().map(|id| Member::new(*id, ["t"]));
    GroupState::new([Topic::new("t", partitions)], members).unwrap()
}

/// Each partition has a committed and an end offset.
fn look(seconds: u64, partitions: &[(u64, u64)]) -> Look {
    let offsets = partitions.iter().map(|&(commit, end)| Offsets {
        end: Some(end),
        commit: Commit::At(commit),
        ..Offsets::default()
    });
    let look = Look::new(group(&["C0"], partitions.len() as i32)).at(Duration::from_secs(seconds));
    look.with_offsets("t", offsets).unwrap()
}

fn series(looks: impl IntoIterator<Item = Look>) -> History {
    History::from_looks(looks).unwrap().unwrap()
}

fn stored(value: &impl serde::Serialize) -> Value {
    serde_json::to_value(value).unwrap()
}

#[test]
fn times_only_rise() {
    let mut history = series([look(10, &[(0, 1)]), look(20, &[(0, 2)])]);
    let by = Duration::from_secs(5);
    assert_eq!(
        history.push(look(15, &[(0, 3)])),
        Err(HistoryError::TimeWentBack { by })
    );
    assert_eq!(
        history.push(Look::new(group(&[], 1))),
        Err(HistoryError::NoTime)
    );
    history.push(look(20, &[(0, 4)])).unwrap();
    history.push(look(30, &[(0, 5)])).unwrap();
    history.keep_last(Duration::from_secs(10));
    assert_eq!(history.looks(), [look(20, &[(0, 4)]), look(30, &[(0, 5)])]);
    assert!(Arc::ptr_eq(
        history.looks()[0].state(),
        history.latest().state()
    ));
}

#[test]
fn offsets_of_a_partition_that_does_not_exist_are_refused() {
    let error = look(0, &[(0, 1)]).with_offsets("t", [Offsets::default(); 2]);
    let topic = "t".into();
    assert_eq!(
        error,
        Err(HistoryError::UnknownPartition {
            topic,
            partition: 1
        })
    );
}

#[test]
fn rates_count_from_the_last_fall_of_an_offset() {
    // Partition 1 is made anew after the first look, and partition 2 is rewound.
    let state = series([
        look(0, &[(0, 100), (900, 900), (80, 100)]),
        look(10, &[(50, 400), (0, 10), (0, 200)]),
        look(20, &[(100, 500), (40, 60), (150, 300)]),
    ])
    .state();
    let topic = &stored(&state)["topics"]["t"];
    assert_eq!(topic["rates"], json!([20.0, 5.0, 10.0]));
    assert_eq!(topic["lag_growth"], json!({"0": 15.0, "1": 1.0, "2": -5.0}));
    assert_eq!(state.apart(), Some(Duration::from_secs(20)));
}

#[test]
fn a_look_takes_sixteen_bytes_a_partition() {
    let state = Arc::new(group(&["C0"], 8192));
    let offsets = Offsets {
        end: Some(9),
        commit: Commit::Never,
        ..Offsets::default()
    };
    let mut look = None;
    let cost = allocation_counter::measure(|| {
        look = Look::new(state.clone())
            .with_offsets("t", vec![offsets; 8192])
            .ok();
    });
    assert_eq!(look.unwrap().offsets("t", 8191), offsets);
    assert!(cost.bytes_current < 17 * 8192, "{cost:?}");
}

fn random_look(rng: &mut fastrand::Rng, time: Duration) -> Look {
    let partitions = rng.i32(2..4);
    let members = &["C0", "C1"][..rng.usize(1..=2)];
    let statuses = [
        Status::Stable,
        Status::Rebalancing,
        Status::Empty,
        Status::Unknown,
    ];
    let hidden = Hidden {
        idle_members: rng.bool(),
        ..Hidden::default()
    };
    let look = Look::new(group(members, partitions))
        .at(time)
        .with_hidden(hidden);
    let look = look.with_status(rng.choice(statuses).unwrap());
    let mut value = || rng.bool().then(|| rng.u64(..1000));
    let offsets = (0..partitions).map(|_| Offsets {
        end: value().or(value()),
        commit: value()
            .map(Commit::At)
            .or(value().map(|_| Commit::Never))
            .unwrap_or_default(),
        start: value(),
        stable: value(),
        age: value().map(Duration::from_millis),
    });
    look.with_offsets("t", offsets).unwrap()
}

#[test]
fn a_saved_history_is_the_same_history_and_loads_as_its_state() {
    for seed in 0..300 {
        let rng = &mut fastrand::Rng::with_seed(seed);
        let time = |step| Duration::new(1_800_000_000 + step * 7, 123_456_789 * step as u32);
        let history = series((0..rng.u64(1..6)).map(|step| random_look(rng, time(step))));
        let text = serde_json::to_string(&history).unwrap();
        assert_eq!(
            serde_json::from_str::<History>(&text).unwrap(),
            history,
            "{text}"
        );
        let state: GroupState = serde_json::from_value(stored(&history)).unwrap();
        assert_eq!(state, history.state());
    }
}

#[test]
fn edits_to_a_saved_history_stand() {
    let saved = stored(&series([
        look(0, &[(0, 0)]),
        look(10, &[(5, 20)]),
        look(20, &[(9, 40)]),
    ]));
    let edited = |edit: fn(&mut Value)| {
        let mut file = saved.clone();
        edit(&mut file);
        serde_json::from_value::<History>(file).unwrap()
    };
    let with_rack = edited(|file| file["members"]["C0"]["rack"] = json!("a"));
    let racks = with_rack
        .looks()
        .iter()
        .map(|look| look.state().member("C0").unwrap().rack());
    assert!(racks.eq([Some("a"); 3]));

    let busier = edited(|file| file["topics"]["t"]["rates"] = json!([50]));
    assert!(busier.was_edited() && !with_rack.was_edited());
    assert_eq!(busier.state().topic("t").unwrap().rate(0), Some(50.0));
    let ends = busier
        .looks()
        .iter()
        .map(|look| look.offsets("t", 0).end.unwrap());
    assert_eq!(ends.reduce(|old, new| new - old), Some(50 * 20));
}

/// The second release, commit 9345a53, wrote `release-2/`, which must never be written again.
#[test]
fn a_released_group_file_opens_whole() {
    let list: Value = serde_json::from_str(include_str!("release-2/all-groups.json")).unwrap();
    let files = [
        include_str!("release-2/rates.json"),
        include_str!("release-2/every-key.json"),
        include_str!("../strategies/release-1/every-key.group.json"),
    ];
    let files = files.map(|text| serde_json::from_str::<Value>(text).unwrap());
    for file in files.iter().chain(list["groups"].as_array().unwrap()) {
        let history: History = serde_json::from_value(file.clone()).unwrap();
        assert_eq!(&stored(&history), file);
    }
    // The file was made from two describes, which had these lags.
    let history: History = serde_json::from_value(files[0].clone()).unwrap();
    let lags = history
        .looks()
        .iter()
        .map(|look| look.offsets("orders", 0).lag());
    assert!(lags.eq([Some(200), Some(1720)]));
    assert_eq!(history.span(), Duration::from_secs(62));
}

#[test]
fn a_brokers_name_for_a_rebalance_is_understood() {
    for name in [
        "PreparingRebalance",
        "COMPLETING_REBALANCE",
        "Reconciling",
        "rebalancing",
    ] {
        let history: History =
            serde_json::from_value(json!({"state": name, "topics": {}})).unwrap();
        assert_eq!(history.latest().status(), Status::Rebalancing);
        assert_eq!(history.state().status(), Some("rebalancing"));
    }
}
