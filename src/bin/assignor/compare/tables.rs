//! A comparison in words and cells, for the terminal and the report alike.

use std::io::{self, Write};

use assignor::GroupProtocol;
use assignor::churn::{AdviceKind, Comparison, Event, Inquiry, Outcome, Simulation};

use super::columns::{Columns, Grid, grid};
use super::facts::facts;
use crate::input::Input;
use crate::member_ids::ShortIds;
use crate::numbers::{decimal, whole};
use crate::output::safe;
use crate::paragraph::paragraph;
use crate::table::Table;

/// With more events than this, a column for each would not fit on a line.
const MOST_EVENT_COLUMNS: usize = 6;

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
    pub ids: ShortIds,
    pub columns: Columns,
    pub facts: Vec<(&'static str, String)>,
    pub rows: Vec<Fold<'a>>,
}

impl<'a> Presentation<'a> {
    pub fn new(
        input: &'a Input,
        simulation: &'a Simulation,
        inquiry: &Inquiry,
        comparison: &'a Comparison,
    ) -> Self {
        let ids = ShortIds::new(input.state.members().map(|member| member.id()));
        let columns = Columns::new(input, simulation, comparison);
        let protocols = Vec::from_iter(comparison.outcomes().iter().map(Outcome::protocol));
        Self {
            facts: facts(input, simulation, inquiry, &protocols, |event| {
                name(event, &ids)
            }),
            rows: fold(comparison, &columns),
            input,
            simulation,
            comparison,
            ids,
            columns,
        }
    }

    pub fn event(&self, event: &Event) -> String {
        name(event, &self.ids)
    }

    /// The advice, with the ids of the events' members shortened.
    pub fn advice(&self) -> Vec<String> {
        let shorten =
            |text: String, event: &Event| text.replace(&event.to_string(), &self.event(event));
        let events = self
            .simulation
            .events()
            .iter()
            .filter(|it| it.member().is_some());
        let advice = self.comparison.advice().iter();
        advice
            .map(|advice| events.clone().fold(advice.to_string(), shorten))
            .collect()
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

    /// The sentences below the table of totals.
    pub fn notes(&self) -> Vec<String> {
        let folded = self
            .rows
            .iter()
            .filter(|row| !row.others.is_empty())
            .map(|row| {
                format!(
                    "The same as {}: {}.",
                    row.outcome.strategy(),
                    row.others.join(", ")
                )
            });
        folded
            .chain([self.columns.legend()])
            .chain(self.switching())
            .collect()
    }

    /// The cost of switching, unless the input's members own nothing to switch from.
    fn switching(&self) -> Option<String> {
        let mut members = self.input.state.members();
        members.find(|it| {
            self.input
                .previous
                .member(it.id())
                .is_some_and(|it| !it.is_empty())
        })?;
        let moves = self.comparison.outcomes().iter().map(|outcome| {
            format!(
                "{} {}",
                outcome.strategy(),
                whole(outcome.switch().moved() as f64)
            )
        });
        let moves = Vec::from_iter(moves).join(", ");
        Some(format!(
            "Switching to a strategy is not counted above. It would move: {moves}."
        ))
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
        self.notes()
            .iter()
            .try_for_each(|note| paragraph(out, "", note))?;
        let advice = self.advice();
        if !advice.is_empty() {
            writeln!(out, "\nAdvice")?;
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
                .map(|(event, it)| (self.event(event), decimal(it.paused_partition_seconds())))
                .collect()
        });
        table(out, pauses)?;
        writeln!(out, "\nAll events")
    }

    fn write_each_event(&self, out: &mut dyn Write) -> io::Result<()> {
        let mut rows = Vec::from_iter(
            self.rows
                .iter()
                .map(|it| (it.outcome.strategy(), it.outcome.events())),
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
fn name(event: &Event, ids: &ShortIds) -> String {
    let text = event.to_string();
    match (event.member(), text.split_once(':')) {
        (Some(id), Some((kind, _))) => format!("{kind}:{}", ids.get(id)),
        _ => text,
    }
}

/// Orders the rows, and folds those that say the same. A KIP-848 group has its own row first, and
/// then the others of its protocol. The group's own row and the recommended one always stay.
fn fold<'a>(comparison: &'a Comparison, columns: &Columns) -> Vec<Fold<'a>> {
    let mut outcomes = Vec::from_iter(comparison.outcomes().iter().enumerate());
    let is_current = |it: &Outcome| comparison.current() == Some(it.strategy());
    if comparison
        .advice()
        .iter()
        .any(|it| it.kind() == AdviceKind::BrokerAssigns)
    {
        outcomes.sort_by_key(|(_, it)| (!is_current(it), it.protocol() == GroupProtocol::Classic));
    }
    let (mut rows, mut contents) = (Vec::<Fold>::new(), Vec::new());
    for (index, outcome) in outcomes {
        let events = outcome
            .events()
            .map(|(event, figures)| columns.event(event, figures));
        let content = (outcome.protocol(), Vec::from_iter(events));
        let stays = is_current(outcome) || comparison.recommended() == Some(outcome.strategy());
        match contents.iter().position(|known| *known == content) {
            // No other client has hash-sorted round-robin, so it stands for no other row.
            Some(twin) if rows[twin].outcome.strategy() == "roundrobin" => {
                rows[twin] = Fold {
                    index,
                    outcome,
                    others: vec!["roundrobin"],
                };
            }
            Some(twin) if !stays => rows[twin].others.push(outcome.strategy()),
            _ => {
                contents.push(content);
                rows.push(Fold {
                    index,
                    outcome,
                    others: Vec::new(),
                });
            }
        }
    }
    rows
}

fn table(out: &mut dyn Write, grid: Grid) -> io::Result<()> {
    let mut table = Table::new(&grid[0]).numeric(1..grid[0].len());
    grid[1..].iter().for_each(|row| table.row(row));
    write!(out, "{table}")
}
