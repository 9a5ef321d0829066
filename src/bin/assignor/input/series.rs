//! Puts what the files hold in the order of time, and makes a history of each group.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use assignor::history::{History, Look};

use super::note::{GroupNotes, Note};
use super::view::{ByPartition, View};
use super::{
    Choice, Groups, assume,
    date::{Date, NO_DAY},
};

/// Views that were taken together: in one file, under one date, and of no partition twice.
#[derive(Default)]
pub struct Capture {
    pub date: Option<Date>,
    /// Old versions of Kafka do not print the group's name.
    pub groups: BTreeMap<Option<String>, View>,
    /// The log start offsets, which belong to no group.
    pub starts: ByPartition<u64>,
}

impl Capture {
    /// Gives the place of the first offsets view, if there is one.
    pub fn offsets_place(&self) -> Option<&str> {
        Some(&self.groups.values().find(|view| view.has_offsets)?.place)
    }
}

/// Reads the chosen groups. Undated looks are `apart` from each to the next.
pub fn read(
    mut captures: Vec<Capture>,
    choice: Choice,
    apart: Option<Duration>,
    notes: &mut GroupNotes,
) -> Result<Groups> {
    let names = captures
        .iter()
        .flat_map(|capture| capture.groups.keys().flatten());
    let names = BTreeSet::from_iter(names.map(String::as_str));
    let (chosen, is_alone) = (choice.among(&names)?, names.len() <= 1);
    for capture in &mut captures {
        if let Some(view) = capture.groups.remove(&None) {
            ensure!(
                is_alone,
                "{}: the input holds several groups, and this does not say which is its own",
                view.place
            );
            capture
                .groups
                .entry(chosen[0].clone())
                .or_default()
                .merge(view);
        }
    }
    let is_dated = sort_by_date(&mut captures, apart)?;
    let times = match apart {
        Some(apart) if !is_dated => {
            Vec::from_iter(rounds(&captures).iter().map(|round| Some(apart * *round)))
        }
        _ => Vec::from_iter(captures.iter().map(|capture| {
            capture
                .date
                .as_ref()
                .filter(|_| is_dated)
                .map(|date| date.time)
        })),
    };
    apart.map_or(Ok(()), |apart| check_apart(&captures, apart))?;
    let is_series = times.iter().any(Option::is_some) && rounds(&captures).last() > Some(&0);
    let histories = chosen.into_iter().map(|name| {
        let notes = notes.entry(name.clone()).or_default();
        let history = history(&name, &mut captures, &times, is_series, notes).and_then(|history| {
            ensure!(
                is_dated
                    || !history
                        .looks()
                        .windows(2)
                        .any(|pair| runs_backwards(&pair[0], &pair[1])),
                "every end offset that changed is lower in one look than in the one before; give \
                 the earlier file first (a shell puts 10 before 2)"
            );
            Ok(history)
        });
        (name, history)
    });
    Ok(histories.collect())
}

/// Sorts the captures if every look has a date, and says whether it did.
fn sort_by_date(captures: &mut Vec<Capture>, apart: Option<Duration>) -> Result<bool> {
    let looks = captures
        .iter()
        .filter_map(|capture| Some((capture.offsets_place()?, &capture.date)));
    let dated = Vec::from_iter(
        looks
            .clone()
            .filter_map(|(place, date)| Some((place, date.as_ref()?))),
    );
    if let Some([(here, one), (there, other)]) = dated
        .windows(2)
        .find(|pair| pair[0].1.unclear != pair[1].1.unclear)
    {
        let unclear = Vec::from_iter(
            [&one.unclear, &other.unclear]
                .into_iter()
                .filter(|text| !text.is_empty())
                .map(|text| format!("{:?}", text.trim())),
        );
        bail!(
            "the dates above {here} and {there} cannot be compared, because of {}; write them as \
             `date -Is` does",
            unclear.join(" and ")
        );
    }
    let times = dated.iter().map(|(_, date)| date.time);
    if let Some(((place, date), (first, last))) =
        dated.first().zip(times.clone().min().zip(times.max()))
    {
        ensure!(
            !date.unclear.starts_with(NO_DAY) || (last - first).as_secs() < 12 * 3600,
            "{place}: the looks' times have no day, and may cross midnight; write them as `date -Is` does"
        );
    }
    let differ = dated.windows(2).any(|pair| pair[0].1 != pair[1].1);
    if let Some((place, _)) = looks.clone().find(|(_, date)| date.is_none()) {
        ensure!(
            !differ || apart.is_some(),
            "{place}: these offsets have no date, but others do; put a line of `date` above them, \
             or give --apart TIME"
        );
        return Ok(false);
    }
    // One date on every file is a title, and no reason to doubt the time that the user gave.
    if apart.is_some() && !differ {
        return Ok(false);
    }
    let mut time = None;
    let mut timed = Vec::from_iter(captures.drain(..).map(|capture| {
        time = capture.date.as_ref().map(|date| date.time).or(time);
        ((time, capture.offsets_place().is_none()), capture)
    }));
    timed.sort_by_key(|(key, _)| *key);
    captures.extend(timed.into_iter().map(|(_, capture)| capture));
    Ok(true)
}

/// Numbers the captures from 0. Those that repeat nothing, such as files of different groups,
/// share a number.
fn rounds(captures: &[Capture]) -> Vec<u32> {
    let (mut round, mut seen) = (0, BTreeMap::<_, Vec<&View>>::new());
    let mut rounds = Vec::new();
    for capture in captures {
        let mut earlier = capture
            .groups
            .iter()
            .filter_map(|(name, view)| Some((view, seen.get(name)?)));
        if earlier.any(|(view, earlier)| earlier.iter().any(|other| view.repeats(other))) {
            round += 1;
            seen.clear();
        }
        for (name, view) in &capture.groups {
            seen.entry(name).or_default().push(view);
        }
        rounds.push(round);
    }
    rounds
}

fn check_apart(captures: &[Capture], apart: Duration) -> Result<()> {
    let rounds = rounds(captures);
    ensure!(
        rounds.last() > Some(&0),
        "--apart needs the end offsets of the same partitions at two times or more: give the \
         output of a plain --describe for each"
    );
    let dated = captures.iter().zip(rounds).filter_map(|(capture, round)| {
        Some((
            round,
            capture.date.as_ref()?.time.as_secs_f64(),
            capture.offsets_place()?,
        ))
    });
    let mut dated = Vec::from_iter(dated);
    dated.dedup_by_key(|(round, ..)| *round);
    let gaps = dated.iter().zip(dated.iter().skip(1));
    let gaps = gaps.map(|(old, new)| ((new.1 - old.1) / f64::from(new.0 - old.0), old.2, new.2));
    let mut gaps = Vec::from_iter(gaps.filter(|(gap, ..)| *gap != 0.0));
    gaps.sort_by(|one, other| one.0.total_cmp(&other.0));
    // A loop that sleeps for `apart` also waits some seconds for Kafka's tool to start.
    let (wanted, slack) = (apart.as_secs_f64(), (apart.as_secs_f64() / 4.0).max(5.0));
    match gaps.get(gaps.len() / 2) {
        Some((gap, old, new)) if (gap - wanted).abs() > slack => bail!(
            "--apart is {}, but the dates above {old} and {new} put the looks {gap:.0}s apart; \
             leave --apart out, and the dates are used",
            humantime::format_duration(apart)
        ),
        _ => Ok(()),
    }
}

/// Takes one group's views out of the captures, each of which has one of the `times`.
fn history(
    name: &Option<String>,
    captures: &mut [Capture],
    times: &[Option<Duration>],
    is_series: bool,
    notes: &mut Vec<Note>,
) -> Result<History> {
    let mut looks = Vec::new();
    let (mut time, mut view, mut starts) = (None, View::default(), Vec::new());
    for (capture, &taken) in captures.iter_mut().zip(times) {
        if let Some(new) = capture.groups.remove(name) {
            if new.has_offsets {
                if view.has_offsets && taken != time {
                    looks.push((time, std::mem::take(&mut view), std::mem::take(&mut starts)));
                }
                time = taken;
            }
            let saved = [&view, &new].into_iter().find(|view| view.saved.is_some());
            if let Some(View { place, .. }) = saved.filter(|_| !view.place.is_empty()) {
                bail!(
                    "{place} is a whole group in JSON, and merges with no other file; for a series, give --apart TIME"
                );
            }
            view.merge(new);
        }
        starts.extend(Some(&capture.starts).filter(|starts| !starts.is_empty()));
    }
    looks.push((time, view, starts));

    let mut views = Vec::from_iter(looks.iter_mut().map(|(_, view, _)| view));
    for _direction in ["forward", "back"] {
        let mut known = None::<&View>;
        for view in &mut views {
            known.inspect(|known| view.learn_from(known));
            known = if view.members.is_empty() {
                known
            } else {
                Some(view)
            };
        }
        views.reverse();
    }

    if let [(time, view, starts)] = &looks[..] {
        if is_series {
            notes.push(Note::Warning(
                "only one look shows the group, so it has no rates".into(),
            ));
        }
        return assume::lone_look(view, name, *time, starts, notes);
    }
    // Only what was assumed of the latest look is worth telling.
    let mut series = Vec::new();
    for (time, view, starts) in &looks {
        notes.clear();
        series.push(assume::look(view, name, *time, starts, notes)?);
    }
    History::from_looks(series)?.context("the input holds no look")
}

fn runs_backwards(old: &Look, new: &Look) -> bool {
    let ends = new.state().topics().flat_map(|topic| {
        let (old, new) = (old.topic(topic.name()), new.topic(topic.name()));
        (0..topic.partition_count())
            .filter_map(|number| old.get(number).end.zip(new.get(number).end))
    });
    let mut changed = ends.filter(|(old, new)| old != new).peekable();
    changed.peek().is_some() && changed.all(|(old, new)| new < old)
}
