//! Draws a [`Load`]: a bar for each partition and client, then each client's figures.

use std::io::Write;
use std::ops::Range;

use anyhow::Result;

use super::keys::quoted;
use super::load::{ClientLoad, Load};
use crate::output::count;
use crate::table::Table;

/// Beyond this, a row stands for several partitions.
const MOST_ROWS: usize = 64;
/// Three clients' bars fit in 80 columns.
const LONGEST_BAR: u64 = 14;
const EVENNESS: [&str; 5] = ["CLIENT", "LEAST", "MOST", "MOST/MEAN", "EMPTY"];

/// Picks one of a client's loads: the one now, or the one after growing.
type Counts = fn(&ClientLoad) -> &[u64];

/// Writes the chart, the figures and the hottest keys, and then the same chart after growing.
pub fn write(load: &Load, out: &mut dyn Write) -> Result<()> {
    let keys = count(load.keys as usize, "key");
    writeln!(
        out,
        "{keys} over {}.",
        count(load.partitions as usize, "partition")
    )?;
    write_bars(load, |client| &client.load, out)?;
    write!(out, "\n{}", figures(load))?;
    if !load.hottest.is_empty() {
        write!(out, "\n{}", hottest(load))?;
    }
    if load.clients.len() > 1 {
        let disagreements = share(load.disagreements, load.keys);
        writeln!(
            out,
            "\nThe clients disagree on {disagreements} of the keys."
        )?;
    }
    if let grown @ 1.. = load.clients[0].grown_load.len() {
        writeln!(out, "\nAfter growing to {}:", count(grown, "partition"))?;
        write_bars(load, |client| &client.grown_load, out)?;
        let mut table = Table::new(EVENNESS).numeric(1..EVENNESS.len());
        (load.clients.iter()).for_each(|client| table.row(evenness(client, &client.grown_load)));
        write!(out, "\n{table}")?;
    }
    Ok(())
}

fn write_bars(load: &Load, counts: Counts, out: &mut dyn Write) -> Result<()> {
    let partitions = counts(&load.clients[0]).len();
    let per_row = partitions.div_ceil(MOST_ROWS);
    if per_row > 1 {
        writeln!(out, "Each row shows the busiest partition of its range.")?;
    }
    let names = load.clients.iter().map(|client| client.preset.name());
    let mut table = Table::new(["PARTITION"].into_iter().chain(names)).numeric([0]);
    // All clients share one scale, so that their bars can be compared.
    let peaks = load.clients.iter().map(|client| busiest(counts(client)));
    let scale = peaks.max().unwrap_or(0).max(1);
    let digits = scale.to_string().len();
    for start in (0..partitions).step_by(per_row) {
        let range = start..partitions.min(start + per_row);
        let cells = load.clients.iter().map(|client| {
            let keys = busiest(&counts(client)[range.clone()]);
            format!("{keys:>digits$} {}", bar(keys, scale))
        });
        table.row([label(&range)].into_iter().chain(cells));
    }
    Ok(write!(out, "\n{table}")?)
}

/// Lists the hottest keys, each with its records and the partition that each client gives it.
fn hottest(load: &Load) -> Table {
    let names = load.clients.iter().map(|client| client.preset.name());
    let header = ["HOTTEST KEY", "RECORDS"].into_iter().chain(names);
    let mut table = Table::new(header).numeric(1..load.clients.len() + 2);
    for hot in &load.hottest {
        let bound = if hot.records < hot.records_at_most {
            "at least "
        } else {
            ""
        };
        let records = format!("{bound}{}", share(hot.records, load.keys));
        let partitions = (0..load.clients.len()).map(|client| hot.partitions.of(client));
        let cells =
            partitions.map(|place| place.map_or("random".into(), |number| format!("on {number}")));
        table.row([quoted(&hot.key), records].into_iter().chain(cells));
    }
    table
}

/// The length is rounded up, so that only an empty partition has no bar.
fn bar(keys: u64, scale: u64) -> String {
    "#".repeat((keys * LONGEST_BAR).div_ceil(scale) as usize)
}

fn label(range: &Range<usize>) -> String {
    match range.len() {
        1 => range.start.to_string(),
        _ => format!("{}-{}", range.start, range.end - 1),
    }
}

fn figures(load: &Load) -> Table {
    let mut header = Vec::from(EVENNESS.map(String::from));
    let any_random = load.clients.iter().any(|client| client.random > 0);
    header.extend(any_random.then(|| "RANDOM".into()));
    header.extend(
        load.grow_to
            .map(|grown| format!("MOVED BY GROWING TO {grown}")),
    );
    let mut table = Table::new(&header).numeric(1..header.len());
    for client in &load.clients {
        let random = any_random.then(|| client.random.to_string());
        let moved = client.moved.map(|moved| share(moved, load.keys));
        table.row(
            evenness(client, &client.load)
                .into_iter()
                .chain(random)
                .chain(moved),
        );
    }
    table
}

fn evenness(client: &ClientLoad, load: &[u64]) -> [String; 5] {
    let most = busiest(load);
    let over_mean = match load.iter().sum::<u64>() {
        0 => "-".into(),
        hashed => format!("{:.2}", most as f64 * load.len() as f64 / hashed as f64),
    };
    [
        client.preset.to_string(),
        load.iter().min().unwrap_or(&0).to_string(),
        most.to_string(),
        over_mean,
        load.iter().filter(|&&keys| keys == 0).count().to_string(),
    ]
}

fn busiest(load: &[u64]) -> u64 {
    load.iter().copied().max().unwrap_or(0)
}

/// Writes a part of a positive `whole` as "12 (3.4%)".
fn share(part: u64, whole: u64) -> String {
    format!("{part} ({:.1}%)", 100.0 * part as f64 / whole as f64)
}
