//! The answer for keys given on the command line: a row for each.

use std::io::Write;
use std::path::Path;

use anyhow::{Context, Result};
use serde::Serialize;

use super::keys::{Notation, quoted};
use super::{Placement, Question};
use crate::output::{self, Format};
use crate::table::Table;

#[derive(Serialize)]
struct Row<'a> {
    key: &'a str,
    partitions: Placement,
    #[serde(skip_serializing_if = "Option::is_none")]
    grown: Option<Placement>,
    disagree: bool,
}

/// Writes where each client puts each of `keys`.
pub fn write(
    keys: &[String],
    notation: Notation,
    question: &Question,
    format: Format,
    out: &mut dyn Write,
) -> Result<()> {
    let rows = keys
        .iter()
        .map(|key| Row::new(key, notation, question).with_context(|| format!("key {key:?}")))
        .collect::<Result<Vec<_>>>()?;
    if let [key] = keys
        && Path::new(key).is_file()
    {
        output::note(format!(
            "{key} was taken as a key; to read that file, use --keys"
        ));
    }
    match format {
        Format::Json => Ok(output::json(out, &rows)?),
        Format::Table => write_table(&rows, question, out),
    }
}

fn write_table(rows: &[Row], question: &Question, out: &mut dyn Write) -> Result<()> {
    let names = question.clients.iter().map(|client| client.name());
    let header = ["KEY"].into_iter().chain(names).chain([""]);
    let mut table = Table::new(header).numeric(1..=question.clients.len());
    for row in rows {
        let cells = (0..question.clients.len()).map(|client| row.cell(client));
        let mark = if row.disagree { "disagree" } else { "" };
        table.row(
            [quoted(row.key)]
                .into_iter()
                .chain(cells)
                .chain([mark.into()]),
        );
    }
    Ok(write!(out, "{table}")?)
}

impl<'a> Row<'a> {
    fn new(key: &'a str, notation: Notation, question: &Question) -> Result<Self> {
        let bytes = notation.bytes(key)?;
        let among = |count| question.place(&bytes, count);
        let partitions = among(question.partitions)?;
        Ok(Self {
            key,
            disagree: question.disagree(&partitions),
            partitions,
            grown: question.grow_to.map(among).transpose()?,
        })
    }

    fn cell(&self, client: usize) -> String {
        let grown = self.grown.as_ref().and_then(|grown| grown.of(client));
        match (self.partitions.of(client), grown) {
            (None, _) => "random".into(),
            (Some(now), Some(grown)) if grown != now => format!("{now} -> {grown}"),
            (Some(now), _) => now.to_string(),
        }
    }
}
