//! A comparison in words and cells, for the terminal and the report alike.

use std::io::{self, Write};
use std::time::Duration;

use assignor::churn::{Backlog, Event, Figures, Outcome};
use assignor::{GroupProtocol, catalog};

use super::facts::labelled;
use crate::numbers::{decimal, figure, period, whole};
use crate::output::{paragraph, safe};
use crate::table::Table;
use crate::wording::compare::{Facts, Piece};

const MOST_ADVISED: usize = 3;

/// Each column's title, and what the legend says of it.
const COLUMNS: [(&str, &str); 14] = [
    ("REBALANCES", ""),
    ("MOVED", ""),
    ("REVOKED", ""),
    ("PAUSED", "partition-seconds unread"),
    ("LONGEST", "one partition's longest pause"),
    ("ROLLOUT", "how long a rolling restart takes"),
    ("LOAD", "partitions per member afterwards"),
    ("WEIGHT", "weight per member, over its capacity"),
    (
        "CLUMPING",
        "partitions above a member's even share of their topic",
    ),
    ("IDLE", ""),
    ("CROSS-RACK", ""),
    ("UNREAD", ""),
    ("PEAK-LAG", "in records, + if still growing"),
    ("DRAIN", "from settling until no lag is left"),
];

/// A cell for each of the [`COLUMNS`], if there is something to put in it.
type Cells = [Option<String>; COLUMNS.len()];

/// A table's text, with the titles in the first row and a name in the first column.
pub type Grid = Vec<Vec<String>>;

/// A row of the tables, which stands for all strategies that have its figures in every event.
pub struct Fold<'a> {
    /// The row's index among the comparison's outcomes.
    pub index: usize,
    pub outcome: &'a Outcome,
    pub events: Vec<Cells>,
    pub others: Vec<&'a str>,
}

pub struct Presentation<'a> {
    pub facts: &'a Facts<'a>,
    pub rows: Vec<Fold<'a>>,
    pub advice: Vec<Piece>,
    /// The indices of the columns that have something in them.
    columns: Vec<usize>,
}

impl<'a> Presentation<'a> {
    pub fn new(facts: &'a Facts<'a>) -> Self {
        let (rows, advice) = (fold(facts), facts.advice());
        let events = rows.iter().flat_map(|row| &row.events);
        let is_used = |&column: &usize| events.clone().any(|cells| cells[column].is_some());
        let columns = (0..COLUMNS.len()).filter(is_used).collect();
        Self {
            facts,
            rows,
            advice,
            columns,
        }
    }

    /// The advice, with each caveat in the paragraph that it limits. Remarks come only if `full`.
    pub fn paragraphs(&self, full: bool) -> Vec<String> {
        let groups = self.advice.chunk_by(|_, next| next.kind.is_caveat());
        let groups = groups.filter(|pieces| full || !pieces[0].kind.is_remark());
        let groups = groups.take(if full { usize::MAX } else { MOST_ADVISED });
        let texts = groups.map(|pieces| Vec::from_iter(pieces.iter().map(|piece| &*piece.text)));
        texts.map(|texts| texts.join(" ")).collect()
    }

    /// `title` is that of the first column, which has each row's name.
    pub fn grid(&self, title: &str, rows: impl Iterator<Item = (String, Cells)>) -> Grid {
        let titles = COLUMNS.map(|(title, _)| Some(title.to_owned()));
        let line = |(name, mut cells): (String, Cells)| {
            let shown = self.columns.iter().map(|&column| {
                let is_blank = matches!(COLUMNS[column].0, "ROLLOUT" | "UNREAD");
                let blank = if is_blank { "-" } else { "?" };
                cells[column].take().unwrap_or_else(|| blank.to_owned())
            });
            [name].into_iter().chain(shown).collect()
        };
        let header = [(title.to_owned(), titles)];
        header.into_iter().chain(rows).map(line).collect()
    }

    pub fn totals(&self) -> Grid {
        let total = |Fold { outcome, .. }: &Fold| {
            let rollout = outcome.events().filter_map(rollout).max();
            (outcome.strategy().into(), cells(outcome.total(), rollout))
        };
        self.grid("STRATEGY", self.rows.iter().map(total))
    }

    /// The sentences below the table of totals. With `full`, they give the cost of switching too.
    pub fn notes(&self, full: bool) -> Vec<String> {
        let mut notes = Vec::new();
        for row in self.rows.iter().filter(|row| !row.others.is_empty()) {
            let (name, others) = (row.outcome.strategy(), row.others.join(", "));
            notes.push(format!("The same as {name}: {others}."));
        }
        let explained = self.columns.iter().map(|&column| COLUMNS[column]);
        let explained = explained.filter(|(_, meaning)| !meaning.is_empty());
        let legend = explained.map(|(title, meaning)| format!("{title}: {meaning}. "));
        let mut totals = self.rows.iter().map(|row| row.outcome.total());
        let unknown = "?: depends on which partitions the broker's uniform picks.".to_owned();
        let has_unknowns = totals.any(|total| total.clumping().is_none());
        notes.push(legend.chain(has_unknowns.then_some(unknown)).collect());
        let outcomes = self.facts.comparison.outcomes().iter();
        let moves = outcomes.map(|outcome| (outcome.strategy(), outcome.switch().moved()));
        if full && moves.clone().any(|(_, moved)| moved > 0) {
            let moves = moves.map(|(name, moved)| format!("{name} {}", whole(moved as f64)));
            let moves = Vec::from_iter(moves).join(", ");
            notes.push(format!(
                "Switching is not counted above. It would move: {moves}."
            ));
        }
        notes
    }

    /// With `full`, each event has a table, and all the advice follows.
    pub fn write(&self, out: &mut dyn Write, full: bool) -> io::Result<()> {
        for (label, fact) in labelled(self.facts) {
            paragraph(out, &format!("{label:10}"), &fact)?;
        }
        writeln!(out)?;
        let events = self.facts.simulation.events();
        if full && events.len() > 1 {
            for (index, event) in events.iter().enumerate() {
                writeln!(out, "{}. {}", index + 1, safe(&self.facts.event(event)))?;
                let row = |row: &Fold| (row.outcome.strategy().into(), row.events[index].clone());
                table(out, self.grid("STRATEGY", self.rows.iter().map(row)))?;
            }
            writeln!(out, "All events")?;
        }
        table(out, self.totals())?;
        for note in self.notes(full) {
            paragraph(out, "", &note)?;
        }
        let advice = self.paragraphs(full);
        match self.paragraphs(true).len() - advice.len() {
            0 if advice.is_empty() => {}
            0 => writeln!(out, "\nAdvice")?,
            more => writeln!(out, "\nAdvice (--full shows {more} more)")?,
        }
        let mut advice = advice.iter();
        advice.try_for_each(|text| paragraph(out, "- ", text))
    }
}

fn rollout((event, figures): (&Event, &Figures)) -> Option<Duration> {
    (*event == Event::RollingRestart).then(|| figures.duration())
}

fn cells(figures: &Figures, rollout: Option<Duration>) -> Cells {
    let count = |number: usize| whole(number as f64);
    let weights = figures.least_utilization().zip(figures.peak());
    let peak_lag = |lag: &Backlog| match lag.growth_per_second() {
        0.0 => whole(lag.peak_lag()),
        _ => whole(lag.peak_lag()) + "+",
    };
    let drain = |lag: &Backlog| lag.drain_time().map_or("never".into(), period);
    [
        Some(whole(figures.rebalances() as f64)),
        Some(whole(figures.moved() as f64)),
        Some(whole(figures.revoked() as f64)),
        Some(decimal(figures.paused_partition_seconds())),
        Some(period(figures.longest_pause())),
        rollout.map(period),
        Some(format!("{}-{}", figures.min_load(), figures.max_load())),
        weights.map(|(least, most)| format!("{}-{}", figure(least), figure(most))),
        (figures.clumping()).map(|share| format!("{:.0}%", share * 100.0)),
        Some(count(figures.idle_members())),
        figures.cross_rack().map(count),
        (figures.unread() > 0).then(|| count(figures.unread())),
        figures.backlog().map(peak_lag),
        figures.backlog().map(drain),
    ]
}

/// Orders the rows, and folds those that say the same. A KIP-848 group has its own row first, and
/// then the others of its protocol. The group's own row and the recommended one always stay.
fn fold<'a>(Facts { comparison, .. }: &Facts<'a>) -> Vec<Fold<'a>> {
    let is_current = |outcome: &Outcome| comparison.current() == Some(outcome.strategy());
    let mut outcomes = Vec::from_iter(comparison.outcomes().iter().enumerate());
    // No other client has hash-sorted round-robin, so it stands for no other row.
    outcomes.sort_by_key(|(_, outcome)| outcome.strategy() == catalog::ROUND_ROBIN.name());
    let mut rows = Vec::<Fold>::new();
    for (index, outcome) in outcomes {
        let events = Vec::from_iter(outcome.events().map(|one| cells(one.1, rollout(one))));
        let stays = is_current(outcome) || comparison.recommended() == Some(outcome.strategy());
        let mut twins = rows.iter_mut().filter(|row| row.events == events);
        match twins.find(|row| row.outcome.protocol() == outcome.protocol()) {
            Some(twin) if !stays => twin.others.push(outcome.strategy()),
            _ => rows.push(Fold {
                index,
                outcome,
                events,
                others: Vec::new(),
            }),
        }
    }
    rows.sort_by_key(|row| row.index);
    if comparison.protocol() == GroupProtocol::Consumer {
        let is_classic = |row: &Fold| row.outcome.protocol() == GroupProtocol::Classic;
        rows.sort_by_key(|row| (!is_current(row.outcome), is_classic(row)));
    }
    rows
}

fn table(out: &mut dyn Write, grid: Grid) -> io::Result<()> {
    let mut table = Table::new(&grid[0]).numeric(1..grid[0].len());
    grid[1..].iter().for_each(|row| table.row(row));
    writeln!(out, "{table}")
}
