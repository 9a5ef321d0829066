//! Measures rates from two snapshots of the same groups.

use std::time::Duration;

use anyhow::{Context, Result, ensure};
use assignor::{GroupState, Partitions, Topic};

use super::note::Note;
use super::snapshot::{Snapshot, Snapshots};
use crate::detail::brief;
use crate::output::some_of;

/// Gives the `later` snapshots, with each partition's rate and the growth of its lag.
///
/// A group that `earlier` lacks, or has no offsets for, stays as it is and gets a warning.
pub fn measure(
    earlier: &Snapshots,
    mut later: Snapshots,
    apart: Duration,
    notes: &mut Vec<Note>,
) -> Result<Snapshots> {
    // An old version of Kafka's tool, or a JSON file, may not name its one group.
    let is_lone = |all: &Snapshots| all.len() == 1 && all.contains_key(&None);
    let is_one_group =
        earlier.len() == 1 && later.len() == 1 && (is_lone(earlier) || is_lone(&later));
    let gone = earlier.keys().filter(|name| !later.contains_key(name));
    let gone = some_of(gone.flatten().map(|name| format!("{name:?}")));
    if !gone.is_empty() && !is_one_group {
        notes.push(Note::Warning(format!(
            "left out, as they are gone at the later time: {gone}"
        )));
    }
    let mut total = Tally::default();
    for (name, snapshot) in &mut later {
        let Ok(snapshot) = snapshot else { continue };
        let before = earlier
            .get(name)
            .or(earlier.values().next().filter(|_| is_one_group));
        let tally = match before {
            Some(Ok(before)) => measure_group(&before.state, snapshot, apart)?,
            _ => Tally::default(),
        };
        if tally.measured + tally.fallen == 0 {
            let text = "no partition has an end offset at both times, so no rate is known";
            snapshot.notes.push(Note::Warning(text.into()));
        }
        total.measured += tally.measured;
        total.risen += tally.risen;
        total.fallen += tally.fallen;
    }
    // If no group could be read at all, their own errors say more.
    ensure!(
        total.measured + total.fallen > 0 || later.values().all(Result::is_err),
        "--apart needs the end offsets of the same partitions at two times: give the output of a \
         plain --describe twice, the earlier file first"
    );
    ensure!(
        total.risen > 0 || total.fallen == 0,
        "every end offset that changed is lower in the second file than in the first; give the \
         earlier file first"
    );
    if total.risen == 0 && total.measured > 0 {
        notes.push(Note::Warning(
            "no end offset moved between the two times, so every rate is 0".into(),
        ));
    }
    Ok(later)
}

/// Counts the partitions that have a rate, and those whose end offsets went up and down.
#[derive(Default)]
struct Tally {
    measured: usize,
    risen: usize,
    fallen: usize,
}

fn measure_group(before: &GroupState, later: &mut Snapshot, apart: Duration) -> Result<Tally> {
    let (state, seconds) = (&mut later.state, apart.as_secs_f64());
    let topics: Vec<Topic> = state.topics().cloned().collect();
    let mut tally = Tally::default();
    let (mut fallen, mut rewound) = (Vec::new(), Vec::new());
    let mut one_sided = offsets_missing_from(state, before);
    let name_of = |topic: &str, number| (topic.to_owned(), number);
    for topic in topics {
        let name = topic.name();
        let mut rates = vec![None; topic.partition_count() as usize];
        for (number, rate) in (0..).zip(&mut rates) {
            let (old, new) = match (
                before.end_offset(name, number),
                state.end_offset(name, number),
            ) {
                (Some(old), Some(new)) => (old, new),
                (None, Some(_)) => {
                    one_sided.push(name_of(name, number));
                    continue;
                }
                (_, None) => continue,
            };
            let Some(produced) = new.checked_sub(old) else {
                fallen.push(name_of(name, number));
                continue;
            };
            *rate = Some(produced as f64 / seconds);
            tally.measured += 1;
            tally.risen += usize::from(produced > 0);
            if let Some((old, new)) = before.lag(name, number).zip(state.lag(name, number)) {
                let growth = i128::from(new) - i128::from(old);
                // A lag can outgrow what was produced only if the committed offset went back.
                match growth > produced.into() {
                    true => rewound.push(name_of(name, number)),
                    false => state.set_lag_growth(name, number, growth as f64 / seconds)?,
                }
            }
        }
        if rates.iter().any(Option::is_some) {
            state.set_topic(topic.with_rates(rates));
        }
    }
    tally.fallen = fallen.len();
    if tally.measured > 0 {
        state.set_apart(Some(apart));
        state.group().context("the measured rates cannot be used")?;
    }
    let list = |partitions: Vec<(String, i32)>| {
        (!partitions.is_empty()).then(|| brief(&partitions.into_iter().collect::<Partitions>()))
    };
    later.notes.extend(list(fallen).map(|list| {
        Note::Warning(format!(
            "the end offset of {list} went backwards, as when a topic is made anew, so the rate there is unknown"
        ))
    }));
    later.notes.extend(list(rewound).map(|list| {
        Note::Warning(format!(
            "the committed offset of {list} went backwards, as after a reset, so the growth of the lag there is unknown"
        ))
    }));
    later.notes.extend(list(one_sided).map(|list| {
        Note::Info(format!(
            "only one of the two times has an end offset for {list}, so the rate there is unknown"
        ))
    }));
    Ok(tally)
}

/// Finds the partitions that have an end offset in `other` but none in `state`.
fn offsets_missing_from(state: &GroupState, other: &GroupState) -> Vec<(String, i32)> {
    let all =
        (other.topics()).flat_map(|it| (0..it.partition_count()).map(move |n| (it.name(), n)));
    let missing = all.filter(|&(topic, number)| {
        other.end_offset(topic, number).is_some() && state.end_offset(topic, number).is_none()
    });
    missing
        .map(|(topic, number)| (topic.into(), number))
        .collect()
}
