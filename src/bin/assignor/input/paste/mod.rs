//! Reads what `kafka-consumer-groups.sh --describe` and `rpk group describe` print.
//!
//! `scan` turns lines into facts, with the help of `header`, `row` and `fact`. This module picks
//! one group's facts, and `merge` makes a group of them.

mod cells;
mod fact;
mod header;
mod merge;
mod row;
mod scan;
mod shapes;

use std::collections::BTreeSet;

use anyhow::{Result, bail, ensure};

use self::fact::Statement;
use super::{note::Note, snapshot::Snapshot, source::Source};
use crate::output::some_of;

/// Reads the group called `wanted`, or else the only one, from all the views in `sources`.
pub fn read(sources: &[Source], wanted: Option<&str>, notes: &mut Vec<Note>) -> Result<Snapshot> {
    let mut statements: Vec<Statement> = Vec::new();
    for Source { name, text } in sources {
        let first_table = statements.last().map_or(0, |last| last.table + 1);
        let mut scan = scan::scan(name, text, first_table)?;
        ensure!(
            !scan.statements.is_empty(),
            "{name} holds no group: it is not a JSON object, and has no table of \
             `kafka-consumer-groups.sh --describe` or `rpk group describe` with rows in it"
        );
        if !scan.skipped.is_empty() {
            let plural = if scan.skipped.len() == 1 { "" } else { "s" };
            let lines = some_of(&scan.skipped);
            notes.push(Note::Info(format!(
                "{name}: skipped text that is no part of a table, on line{plural} {lines}"
            )));
        }
        if !scan.unknown_titles.is_empty() {
            let titles = some_of(&scan.unknown_titles);
            notes.push(Note::Info(format!(
                "{name}: ignored unknown columns: {titles}"
            )));
        }
        statements.append(&mut scan.statements);
    }
    let name = choose_group(&statements, wanted)?;
    statements.retain(|statement| statement.group.is_none() || statement.group == name);
    merge::merge(name, &statements)
}

fn choose_group(statements: &[Statement], wanted: Option<&str>) -> Result<Option<String>> {
    let names: BTreeSet<&str> = statements
        .iter()
        .filter_map(|it| it.group.as_deref())
        .collect();
    let nameless = statements
        .iter()
        .find(|statement| statement.group.is_none());
    if let Some(statement) = nameless.filter(|_| names.len() > 1) {
        let place = statement.place;
        bail!(
            "{place}: the input holds several groups, and this row does not say which is its own"
        );
    }
    // The message lists them all, since any may be the one that the user is after.
    let list = Vec::from_iter(names.iter().map(|name| format!("{name:?}"))).join(", ");
    match (wanted, names.len()) {
        (Some(name), count) if count == 0 || names.contains(name) => Ok(Some(name.to_owned())),
        (Some(name), _) => bail!("there is no group {name:?}; the input holds {list}"),
        (None, 0 | 1) => Ok(names.first().map(|name| (*name).to_owned())),
        (None, count) => bail!("the input holds {count} groups; pick one with --group: {list}"),
    }
}
