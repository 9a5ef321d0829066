//! A comparison in words and cells, for the terminal and the report alike.

use std::io::{self, Write};

use assignor::churn::{Comparison, Event, Outcome, Simulation};
use assignor::{GroupProtocol, catalog};

use super::columns::{Columns, Grid, grid};
use super::facts::labelled;
use crate::input::Input;
use crate::member_ids::ShortIds;
use crate::numbers::{decimal, whole};
use crate::output::{paragraph, safe};
use crate::table::Table;
use crate::wording::compare::{Facts, Piece};

/// With more events than this, a column for each would not fit on a line.
const MOST_EVENT_COLUMNS: usize = 6;
const MOST_RECOMMENDATIONS: usize = 3;

/// A row of the tables, which stands for all strategies that have its figures in every event.
pub struct Fold<'a> {
    /// The row's index among the comparison's outcomes.
    pub index: usize,
    pub outcome: &'a Outcome,
    pub others: Vec<&'a str>,
}

pub struct Presentation<'a> {
    pub input: &'a Input,
    pub simulation: &'a Simulation,
    pub comparison: &'a Comparison,
    pub ids: &'a ShortIds,
    pub columns: Columns,
    pub facts: Vec<(&'static str, String)>,
    pub rows: Vec<Fold<'a>>,
    pub advice: Vec<Piece>,
}

impl<'a> Presentation<'a> {
    pub fn new(input: &'a Input, ids: &'a ShortIds, facts: &Facts<'a>) -> Self {
        let columns = Columns::new(facts.simulation, facts.comparison);
        Self {
            facts: labelled(&input.state, facts),
            rows: fold(facts.comparison, &columns),
            advice: facts.advice(),
            simulation: facts.simulation,
            comparison: facts.comparison,
            input,
            ids,
            columns,
        }
    }

    pub fn event(&self, event: &Event) -> String {
        event_name(event, self.ids)
    }

    /// The advice, with each caveat in the paragraph that it limits. Remarks come only if `full`.
    pub fn paragraphs(&self, full: bool) -> Vec<String> {
        let groups = self.advice.chunk_by(|_, next| next.kind.is_caveat());
        let groups = groups.filter(|pieces| full || !pieces[0].kind.is_remark());
        let join =
            |pieces: &[Piece]| Vec::from_iter(pieces.iter().map(|piece| &*piece.text)).join(" ");
        let most = if full {
            usize::MAX
        } else {
            MOST_RECOMMENDATIONS
        };
        groups.take(most).map(join).collect()
    }

    fn by_strategy<T: ToString>(
        &self,
        mut cells: impl FnMut(&Outcome) -> Vec<(T, String)>,
    ) -> Grid {
        let rows = self
            .rows
            .iter()
            .map(|row| (row.outcome.strategy(), cells(row.outcome)));
        grid("STRATEGY", rows)
    }

    pub fn totals(&self) -> Grid {
        self.by_strategy(|outcome| self.columns.total(outcome))
    }

    /// The sentences below the table of totals. With `full`, they give the cost of switching too.
    pub fn notes(&self, full: bool) -> Vec<String> {
        let folded = self.rows.iter().filter(|row| !row.others.is_empty());
        let mut notes = Vec::from_iter(folded.map(
            |Fold {
                 outcome, others, ..
             }| {
                format!("The same as {}: {}.", outcome.strategy(), others.join(", "))
            },
        ));
        notes.push(self.columns.legend());
        if full && self.input.previous.members().any(|share| !share.is_empty()) {
            let moves = self.comparison.outcomes().iter().map(|outcome| {
                let moved = whole(outcome.switch().moved() as f64);
                format!("{} {moved}", outcome.strategy())
            });
            let moves = Vec::from_iter(moves).join(", ");
            notes.push(format!(
                "Switching to a strategy is not counted above. It would move: {moves}."
            ));
        }
        notes
    }

    /// With `full`, each event has a table. Otherwise it has only its pause.
    pub fn write(&self, out: &mut dyn Write, full: bool) -> io::Result<()> {
        for (label, fact) in &self.facts {
            paragraph(out, &format!("{label:10}"), fact)?;
        }
        match self.simulation.events().len() {
            0 | 1 => writeln!(out)?,
            _ if full => self.write_each_event(out)?,
            2..=MOST_EVENT_COLUMNS => self.write_pauses(out)?,
            _ => writeln!(out, "\nAll events (--full shows each)")?,
        }
        table(out, self.totals())?;
        writeln!(out)?;
        for note in self.notes(full) {
            paragraph(out, "", &note)?;
        }
        let advice = self.paragraphs(full);
        match self.paragraphs(true).len() - advice.len() {
            0 if advice.is_empty() => {}
            0 => writeln!(out, "\nAdvice")?,
            more => writeln!(out, "\nAdvice (--full shows {more} more)")?,
        }
        advice
            .iter()
            .try_for_each(|text| paragraph(out, "- ", text))
    }

    fn write_pauses(&self, out: &mut dyn Write) -> io::Result<()> {
        writeln!(out, "\nPAUSED in each event (--full shows all figures)")?;
        let pauses = self.by_strategy(|outcome| {
            let events = outcome.events();
            events
                .map(|(event, cost)| (self.event(event), decimal(cost.paused_partition_seconds())))
                .collect()
        });
        table(out, pauses)?;
        writeln!(out, "\nAll events")
    }

    fn write_each_event(&self, out: &mut dyn Write) -> io::Result<()> {
        let mut rows = Vec::from_iter(
            self.rows
                .iter()
                .map(|row| (row.outcome.strategy(), row.outcome.events())),
        );
        for (number, event) in (1..).zip(self.simulation.events()) {
            writeln!(out, "\n{number}. {}", safe(&self.event(event)))?;
            let cells = rows.iter_mut().filter_map(|(name, events)| {
                Some((*name, self.columns.event(event, events.next()?.1)))
            });
            table(out, grid("STRATEGY", cells))?;
        }
        writeln!(out, "\nAll events")
    }
}

/// Writes an event with its member's id shortened.
pub fn event_name(event: &Event, ids: &ShortIds) -> String {
    let text = event.to_string();
    match (event.member(), text.split_once(':')) {
        (Some(id), Some((kind, _))) => format!("{kind}:{}", ids.get(id)),
        _ => text,
    }
}

/// Orders the rows, and folds those that say the same. A KIP-848 group has its own row first, and
/// then the others of its protocol. The group's own row and the recommended one always stay.
fn fold<'a>(comparison: &'a Comparison, columns: &Columns) -> Vec<Fold<'a>> {
    let is_current = |outcome: &Outcome| comparison.current() == Some(outcome.strategy());
    let mut outcomes = Vec::from_iter(comparison.outcomes().iter().enumerate());
    // No other client has hash-sorted round-robin, so it stands for no other row.
    outcomes.sort_by_key(|(_, outcome)| outcome.strategy() == catalog::ROUND_ROBIN.name());
    let (mut rows, mut contents) = (Vec::<Fold>::new(), Vec::new());
    for (index, outcome) in outcomes {
        let events = outcome.events();
        let events = events.map(|(event, figures)| columns.event(event, figures));
        let content = (outcome.protocol(), Vec::from_iter(events));
        let stays = is_current(outcome) || comparison.recommended() == Some(outcome.strategy());
        match contents.iter().position(|known| *known == content) {
            Some(twin) if !stays => rows[twin].others.push(outcome.strategy()),
            _ => {
                contents.push(content);
                let others = Vec::new();
                rows.push(Fold {
                    index,
                    outcome,
                    others,
                });
            }
        }
    }
    rows.sort_by_key(|row| row.index);
    if comparison.protocol() == GroupProtocol::Consumer {
        rows.sort_by_key(|row| {
            (
                !is_current(row.outcome),
                row.outcome.protocol() != comparison.protocol(),
            )
        });
    }
    rows
}

fn table(out: &mut dyn Write, grid: Grid) -> io::Result<()> {
    let mut table = Table::new(&grid[0]).numeric(1..grid[0].len());
    grid[1..].iter().for_each(|row| table.row(row));
    write!(out, "{table}")
}
