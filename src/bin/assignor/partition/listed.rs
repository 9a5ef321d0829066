//! The answer for keys given on the command line: a row for each.

use std::io::Write;
use std::path::Path;

use anyhow::{Context, Result};
use assignor::partitioner::Preset;
use serde::{Serialize, Serializer};

use super::key::Notation;
use super::{Question, disagree};
use crate::output::{self, Format};
use crate::table::Table;

#[derive(Serialize)]
struct Row<'a> {
    key: &'a str,
    partitions: Places<'a>,
    #[serde(skip_serializing_if = "Option::is_none")]
    grown: Option<Places<'a>>,
    disagree: bool,
}

/// Each client's partition for one key; `None` where it picks at random.
struct Places<'a> {
    clients: &'a [Preset],
    places: Vec<Option<i32>>,
}

impl Serialize for Places<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let names = self.clients.iter().map(|client| client.name());
        serializer.collect_map(names.zip(&self.places))
    }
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
        let places = (0..question.clients.len()).map(|client| row.cell(client));
        let mark = if row.disagree { "disagree" } else { "" };
        table.row(
            [shown(row.key)]
                .into_iter()
                .chain(places)
                .chain([mark.into()]),
        );
    }
    Ok(write!(out, "{table}")?)
}

/// A key in quotes, where it or its ends would otherwise be invisible.
fn shown(key: &str) -> String {
    if key.is_empty() || key.trim() != key {
        format!("\"{key}\"")
    } else {
        key.into()
    }
}

impl<'a> Row<'a> {
    fn new(key: &'a str, notation: Notation, question: &'a Question) -> Result<Self> {
        let bytes = notation.bytes(key)?;
        let clients = &question.clients;
        let among = |count| -> Result<Places<'a>> {
            let place = |client: &Preset| client.partition_for_key(Some(&bytes), count);
            let places = clients.iter().map(place).collect::<Result<_, _>>()?;
            Ok(Places { clients, places })
        };
        let partitions = among(question.partitions)?;
        Ok(Self {
            key,
            disagree: disagree(&partitions.places, question.partitions),
            partitions,
            grown: question.grow_to.map(among).transpose()?,
        })
    }

    fn cell(&self, client: usize) -> String {
        let grown = self.grown.as_ref().and_then(|grown| grown.places[client]);
        match (self.partitions.places[client], grown) {
            (None, _) => "random".into(),
            (Some(now), Some(grown)) if grown != now => format!("{now} -> {grown}"),
            (Some(now), _) => now.to_string(),
        }
    }
}
