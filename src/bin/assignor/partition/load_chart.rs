//! Draws a [`Load`]: a bar for each partition and client, then each client's figures.

use std::io::Write;
use std::ops::Range;

use anyhow::Result;

use super::load::{ClientLoad, Load};
use crate::output::count;
use crate::table::Table;

/// Beyond this, a row stands for several partitions.
const MOST_ROWS: usize = 64;
/// Three clients' bars fit in 80 columns.
const LONGEST_BAR: u64 = 14;

/// Writes the chart and the figures.
pub fn write(load: &Load, out: &mut dyn Write) -> Result<()> {
    let partitions = load.partitions as usize;
    let keys = count(load.keys as usize, "key");
    writeln!(out, "{keys} over {}.", count(partitions, "partition"))?;
    let per_row = partitions.div_ceil(MOST_ROWS);
    if per_row > 1 {
        writeln!(out, "Each row shows the busiest partition of its range.")?;
    }
    write!(out, "\n{}\n{}", bars(load, per_row), figures(load))?;
    if load.clients.len() > 1 {
        let disagreements = share(load.disagreements, load.keys);
        writeln!(
            out,
            "\nThe clients disagree on {disagreements} of the keys."
        )?;
    }
    Ok(())
}

fn bars(load: &Load, per_row: usize) -> Table {
    let names = load.clients.iter().map(|client| client.preset.name());
    let mut table = Table::new(["PARTITION"].into_iter().chain(names)).numeric([0]);
    // One scale for all clients, so that their bars can be compared.
    let peaks = load.clients.iter().map(|client| busiest(&client.load));
    let scale = peaks.max().unwrap_or(0).max(1);
    let digits = scale.to_string().len();
    let partitions = load.partitions as usize;
    for start in (0..partitions).step_by(per_row) {
        let range = start..partitions.min(start + per_row);
        let cells = load.clients.iter().map(|client| {
            let keys = busiest(&client.load[range.clone()]);
            format!("{keys:>digits$} {}", bar(keys, scale))
        });
        table.row([label(&range)].into_iter().chain(cells));
    }
    table
}

/// Rounded up, so that only an empty partition has no bar.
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
    let mut header = Vec::from(["CLIENT", "LEAST", "MOST", "MOST/MEAN", "EMPTY"].map(String::from));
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
        table.row(evenness(client).into_iter().chain(random).chain(moved));
    }
    table
}

fn evenness(client: &ClientLoad) -> [String; 5] {
    let load = &client.load;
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

/// "12 (3.4%)". `whole` is positive.
fn share(part: u64, whole: u64) -> String {
    format!("{part} ({:.1}%)", 100.0 * part as f64 / whole as f64)
}
