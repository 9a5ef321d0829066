//! Puts the views of a group in the order in which they were taken.

use std::collections::HashMap;

use super::statement::{Fact, PartitionRow, Statement};
use crate::input::note::Note;

/// A view is one table's statements about one group, with the messages above it. It is never empty.
pub type View<'a> = &'a [Statement<'a>];

/// A later view has a greater time.
type Time = (i128, i128);

/// Sorts `views` by their offsets or, failing that, by their epochs, and says so if these differ.
///
/// A view that shows neither stays with the one above it in its file, or else goes with the newest.
pub fn put_in_order(views: &mut Vec<View>) -> Option<Note> {
    let differ =
        |times: &Vec<Option<Time>>| times.iter().flatten().min() < times.iter().flatten().max();
    let mut clocks = [("offsets", by_offsets(views)), ("epochs", by_epochs(views))].into_iter();
    let (sign, times) = clocks.find(|(_, times)| differ(times))?;
    let timed =
        || (times.iter().zip(&*views)).filter_map(|(time, view)| Some(((*time)?, view[0].place)));
    let (_, oldest) = timed().min_by_key(|(time, _)| *time)?;
    let (newest_time, newest) = timed().max_by_key(|(time, _)| *time)?;
    let text = format!(
        "by its {sign}, the view at {oldest} is older than the one at {newest}, which stands"
    );
    let note = match timed().is_sorted_by_key(|(time, _)| time) {
        true if sign == "offsets" => Note::Info(format!(
            "{text}; --apart TIME measures rates from two files"
        )),
        true => Note::Info(text),
        false => Note::Warning(format!("{text} although it is not given last")),
    };

    let mut keyed = Vec::new();
    let mut above = ("", newest_time);
    for (time, view) in times.iter().zip(&*views) {
        let file = view[0].place.file;
        above = (
            file,
            time.unwrap_or(if above.0 == file {
                above.1
            } else {
                newest_time
            }),
        );
        keyed.push((above.1, *view));
    }
    keyed.sort_by_key(|(time, _)| *time);
    *views = keyed.into_iter().map(|(_, view)| view).collect();
    Some(note)
}

/// End offsets grow with time, and while they stand still lags shrink. Only the partitions that
/// all such views list are summed.
fn by_offsets<'a>(views: &[View<'a>]) -> Vec<Option<Time>> {
    if views.len() < 2 {
        return Vec::new();
    }
    let rows_of = |view: &View<'a>| {
        let rows = view.iter().filter_map(|statement| match &statement.fact {
            Fact::Partition(row) if row.end_offset.is_some() => {
                Some(((&*row.topic, row.partition), row))
            }
            _ => None,
        });
        rows.collect::<HashMap<_, _>>()
    };
    let tables: Vec<_> = views.iter().map(rows_of).collect();
    let filled = tables.iter().filter(|rows| !rows.is_empty()).count();
    let mut listings = HashMap::<_, usize>::new();
    for partition in tables.iter().flat_map(HashMap::keys) {
        *listings.entry(partition).or_default() += 1;
    }
    let time_of = |row: &PartitionRow| {
        (
            i128::from(row.end_offset.unwrap_or(0)),
            -i128::from(row.lag.unwrap_or(0)),
        )
    };
    let sum = |rows: &HashMap<(&str, i32), &PartitionRow>| {
        let common = rows
            .iter()
            .filter(|(partition, _)| listings[partition] == filled);
        common
            .map(|(_, row)| time_of(row))
            .reduce(|a, b| (a.0 + b.0, a.1 + b.1))
    };
    tables.iter().map(sum).collect()
}

fn by_epochs(views: &[View]) -> Vec<Option<Time>> {
    let epoch = |statement: &Statement| match &statement.fact {
        Fact::Member(row) => Some((row.epoch?.into(), 0)),
        _ => None,
    };
    (views.iter().map(|view| view.iter().filter_map(epoch).max())).collect()
}
