//! The columns of a comparison's tables.

use std::time::Duration;

use assignor::churn::{Backlog, Comparison, Event, Figures, Outcome, Simulation};

use crate::numbers::{decimal, figure, period, whole};

/// A table's cells, with the titles in the first row. The first column names the row, and the
/// others are figures.
pub type Grid = Vec<Vec<String>>;

/// The cell of a figure that the simulator cannot know.
const UNKNOWN: &str = "?";

/// Which of the optional columns a comparison needs.
pub struct Columns {
    racks: bool,
    weights: bool,
    traffic: bool,
    unread: bool,
    rollout: bool,
    unknowns: bool,
}

impl Columns {
    pub fn new(simulation: &Simulation, comparison: &Comparison) -> Self {
        let events = comparison.outcomes().iter().flat_map(Outcome::events);
        let mut figures = events.map(|(_, figures)| figures);
        Self {
            racks: figures
                .clone()
                .any(|figures| figures.cross_rack().is_some()),
            weights: figures.clone().any(|figures| figures.peak().is_some()),
            traffic: simulation.options().traffic.is_some(),
            unread: figures.clone().any(|figures| figures.unread() > 0),
            rollout: simulation.events().contains(&Event::RollingRestart),
            unknowns: figures.any(|figures| figures.clumping().is_none()),
        }
    }

    /// The titles and the cells of the figures of all events.
    pub fn total(&self, outcome: &Outcome) -> Vec<(&'static str, String)> {
        let rollouts = outcome
            .events()
            .filter(|(event, _)| **event == Event::RollingRestart);
        let rollout = rollouts.map(|(_, figures)| figures.duration()).max();
        self.cells(outcome.total(), rollout)
    }

    /// The titles and the cells of the figures of one event.
    pub fn event(&self, event: &Event, figures: &Figures) -> Vec<(&'static str, String)> {
        self.cells(
            figures,
            (*event == Event::RollingRestart).then(|| figures.duration()),
        )
    }

    fn cells(&self, figures: &Figures, rollout: Option<Duration>) -> Vec<(&'static str, String)> {
        let count = |number: usize| Some(whole(number as f64));
        let weights = figures.least_utilization().zip(figures.peak());
        let weight = weights.map(|(least, most)| format!("{}-{}", figure(least), figure(most)));
        let load = format!("{}-{}", figures.min_load(), figures.max_load());
        let clumping = figures
            .clumping()
            .map(|share| format!("{:.0}%", share * 100.0));
        let cells = [
            ("REBALANCES", true, Some(whole(figures.rebalances() as f64))),
            ("MOVED", true, Some(whole(figures.moved() as f64))),
            ("REVOKED", true, Some(whole(figures.revoked() as f64))),
            (
                "PAUSED",
                true,
                Some(decimal(figures.paused_partition_seconds())),
            ),
            ("LONGEST", true, Some(period(figures.longest_pause()))),
            (
                "ROLLOUT",
                self.rollout,
                Some(rollout.map_or("-".into(), period)),
            ),
            ("LOAD", true, Some(load)),
            ("WEIGHT", self.weights, weight),
            ("CLUMPING", true, clumping),
            ("IDLE", true, count(figures.idle_members())),
            (
                "CROSS-RACK",
                self.racks,
                figures.cross_rack().and_then(count),
            ),
            ("UNREAD", self.unread, count(figures.unread())),
            ("PEAK-LAG", self.traffic, figures.backlog().map(peak_lag)),
            ("DRAIN", self.traffic, figures.backlog().map(drain)),
        ];
        let shown = cells.into_iter().filter(|(_, is_shown, _)| *is_shown);
        shown
            .map(|(title, _, cell)| (title, cell.unwrap_or(UNKNOWN.into())))
            .collect()
    }

    pub fn legend(&self) -> String {
        let parts = [
            (true, "PAUSED: partition-seconds unread."),
            (true, "LONGEST: one partition's longest pause."),
            (self.rollout, "ROLLOUT: how long a rolling restart takes."),
            (true, "LOAD: partitions per member afterwards."),
            (
                self.weights,
                "WEIGHT: weight per member, over its capacity.",
            ),
            (
                true,
                "CLUMPING: partitions above a member's even share of their topic.",
            ),
            (self.traffic, "PEAK-LAG: in records, + if still growing."),
            (self.traffic, "DRAIN: from settling until no lag is left."),
            (
                self.unknowns,
                "?: depends on which partitions the broker's uniform picks.",
            ),
        ];
        let parts = parts.iter().filter(|(applies, _)| *applies);
        Vec::from_iter(parts.map(|(_, part)| *part)).join(" ")
    }
}

fn peak_lag(backlog: &Backlog) -> String {
    let is_growing = backlog.growth_per_second() > 0.0;
    whole(backlog.peak_lag()) + if is_growing { "+" } else { "" }
}

fn drain(backlog: &Backlog) -> String {
    backlog.drain_time().map_or("never".into(), period)
}

/// `title` is that of the first column, which has each row's name.
pub fn grid<'a, T: ToString>(
    title: &str,
    rows: impl Iterator<Item = (&'a str, Vec<(T, String)>)>,
) -> Grid {
    let mut grid = vec![vec![title.to_owned()]];
    for (name, cells) in rows {
        if grid.len() == 1 {
            grid[0].extend(cells.iter().map(|(title, _)| title.to_string()));
        }
        let cells = cells.into_iter().map(|(_, cell)| cell);
        grid.push([name.to_owned()].into_iter().chain(cells).collect());
    }
    grid
}
