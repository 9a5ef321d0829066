//! Takes pastes through every step, from their text to a snapshot of each group.

use std::collections::BTreeMap;

use anyhow::{Result, bail, ensure};

use super::statement::Statement;
use super::{assume, merge::merge, scan::scan};
use crate::input::choice::Choice;
use crate::input::note::Note;
use crate::input::snapshot::{Snapshot, Snapshots};
use crate::input::source::{ACCEPTED, Source};
use crate::output::some_of;

/// Reads the chosen groups from all the views in `sources`. What is said of the files, and of no
/// one group, goes to `notes`.
pub fn read(sources: &[Source], choice: Choice, notes: &mut Vec<Note>) -> Result<Snapshots> {
    let mut groups = BTreeMap::<Option<String>, Vec<Statement>>::new();
    let statements = statements(sources, notes)?;
    let mut names: Vec<String> = Vec::new();
    for name in statements.iter().filter_map(|it| it.group.as_ref()) {
        if names.last() != Some(name) {
            names.push(name.clone());
        }
    }
    let names = names.iter().map(String::as_str).collect();
    let chosen = choice.among(&names)?;
    for mut statement in statements {
        let group = match statement.group.take() {
            None if names.len() > 1 => bail!(
                "{}: the input holds several groups, and this row does not say which is its own",
                statement.place
            ),
            None => chosen[0].clone(),
            named => named,
        };
        groups.entry(group).or_default().push(statement);
    }
    let snapshots = chosen.into_iter().map(|name| {
        let snapshot = snapshot(name.as_deref(), &groups[&name]);
        (name, snapshot)
    });
    Ok(snapshots.collect())
}

fn snapshot(name: Option<&str>, statements: &[Statement]) -> Result<Snapshot> {
    let mut notes = Vec::new();
    let facts = merge(statements, &mut notes)?;
    let mut snapshot = assume::snapshot(&facts, name, statements[0].place)?;
    snapshot.notes.append(&mut notes);
    Ok(snapshot)
}

fn statements<'a>(sources: &'a [Source], notes: &mut Vec<Note>) -> Result<Vec<Statement<'a>>> {
    let mut statements: Vec<Statement> = Vec::new();
    for Source { name, text } in sources {
        let first_view = statements.last().map_or(0, |last| last.view + 1);
        let mut scan = scan(name, text, first_view)?;
        ensure!(
            !scan.statements.is_empty(),
            "{name} holds no group, or no row of one; {ACCEPTED}"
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
    Ok(statements)
}
