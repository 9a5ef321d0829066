//! A race's times, the ratios between them, and their table.

use std::time::Duration;

use super::Race;
use crate::report::{Section, Table, milliseconds, significant};

/// The median times on one case. A peer that timed out has `None`.
pub struct Row {
    pub name: String,
    pub ours: Vec<Duration>,
    pub peers: Vec<Option<Duration>>,
}

pub struct Results {
    pub race: &'static Race,
    pub limit: Duration,
    pub rows: Vec<Row>,
}

/// How many times as long a peer took as we did.
#[derive(Clone, Copy)]
pub struct Ratio {
    value: f64,
    /// A time-out went into it at the limit, so the truth is higher.
    at_least: bool,
}

impl Ratio {
    fn geometric_mean(ratios: impl Iterator<Item = Self>) -> Self {
        let ratios: Vec<_> = ratios.collect();
        let logarithms: f64 = ratios.iter().map(|ratio| ratio.value.ln()).sum();
        Self {
            value: (logarithms / ratios.len() as f64).exp(),
            at_least: ratios.iter().any(|ratio| ratio.at_least),
        }
    }
}

impl std::fmt::Display for Ratio {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let bound = if self.at_least { "≥ " } else { "" };
        write!(formatter, "{bound}{}×", significant(self.value))
    }
}

impl Results {
    fn ratio(&self, row: &Row, peer: Option<Duration>) -> Ratio {
        Ratio {
            value: peer.unwrap_or(self.limit).div_duration_f64(row.ours[0]),
            at_least: peer.is_none(),
        }
    }

    /// The row's fastest peer against us.
    pub fn lead(&self, row: &Row) -> Ratio {
        self.ratio(row, row.peers.iter().flatten().min().copied())
    }

    pub fn mean_lead(&self) -> Ratio {
        Ratio::geometric_mean(self.rows.iter().map(|row| self.lead(row)))
    }

    pub fn section(&self) -> Section {
        let contenders = self.race.ours.iter().chain(self.race.peers);
        let mut header = vec!["Workload".to_owned()];
        header.extend(contenders.map(|contender| format!("{}, ms", contender.title())));
        header.push("Fastest peer ÷ ours".into());
        let mut table = Table::new(header, 1);
        for row in &self.rows {
            table.row(self.cells(row));
        }
        if !self.rows.is_empty() {
            table.row(self.means());
        }
        table.into_section(self.race.name)
    }

    fn cells(&self, row: &Row) -> Vec<String> {
        let timed_out = || format!("over {} s", self.limit.as_secs());
        let mut cells = vec![row.name.clone()];
        cells.extend(row.ours.iter().copied().map(milliseconds));
        cells.extend((row.peers.iter()).map(|time| time.map_or_else(timed_out, milliseconds)));
        cells.push(self.lead(row).to_string());
        cells
    }

    fn means(&self) -> Vec<String> {
        let mean = |time: &dyn Fn(&Row) -> Option<Duration>| {
            Ratio::geometric_mean(self.rows.iter().map(|row| self.ratio(row, time(row))))
                .to_string()
        };
        let mut cells = vec!["**Geometric mean ÷ ours**".to_owned()];
        cells.extend((0..self.race.ours.len()).map(|column| mean(&|row| Some(row.ours[column]))));
        cells.extend((0..self.race.peers.len()).map(|column| mean(&|row| row.peers[column])));
        cells.push(format!("**{}**", self.mean_lead()));
        cells
    }
}
