//! `assignor compare --report`: one HTML page that needs nothing else, not even a script.
//!
//! All text goes through `maud`, which escapes it.

mod axis;
mod lag;
mod owners;
mod save;

use anyhow::Result;
use assignor::Member;
use assignor::churn::{Outcome, Row, Timeline};
use maud::{DOCTYPE, Markup, PreEscaped, html};

use super::facts::labelled;
use super::tables::{Fold, Grid, Presentation};
use crate::numbers::decimal;
use crate::output::safe;
use crate::wording::compare::Facts;
use axis::Axis;
use owners::Palette;
pub use save::save;

const MOST_ROWS: usize = 512;
const FEWEST_ROWS: usize = 16;
/// Rows times rebalances. It bounds the shapes in one timeline, and so the page's size.
const MOST_CELLS: u64 = 100_000;
const MOST_OPEN: usize = 3;

/// Plays one run again for each strategy, and draws it.
pub fn page(presentation: &Presentation, results: &[(Row<'_>, Outcome)]) -> Result<String> {
    let (facts, folds) = (presentation.facts, &presentation.rows);
    let rebalances = folds.iter().map(|fold| fold.outcome.total().rebalances());
    let tracks =
        ((MOST_CELLS / rebalances.fold(1, u64::max)) as usize).clamp(FEWEST_ROWS, MOST_ROWS);
    let play = |fold: &Fold| facts.simulation.timelines(&results[fold.index].0, tracks);
    let runs = folds.iter().map(play).collect::<Result<Vec<_>, _>>()?;
    let charts = Charts {
        presentation,
        axis: Axis::new(&runs, |event| facts.event(event)),
        palette: Palette::new(&runs, |id| member_name(facts, id)),
        highest_lag: lag::highest(&runs),
    };
    let title = match facts.state.name() {
        Some(name) => format!("Rebalance cost of {}", safe(name)),
        None => "Rebalance cost".to_owned(),
    };
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { (title) }
                style { (PreEscaped(include_str!("style.css"))) }
            }
            body {
                h1 { (title) }
                (summary(presentation))
                h2 { "A typical run, moment by moment" }
                (charts.key(runs.first().map_or(&[], Vec::as_slice)))
                @for (row, run) in presentation.rows.iter().zip(&runs) { (charts.section(row, run)) }
            }
        }
    };
    Ok(page.into_string())
}

/// Under KIP-848 a member's id names no process, so its client id comes first.
fn member_name(facts: &Facts, id: &str) -> String {
    let client = facts.state.member(id).and_then(Member::client_id);
    match client.filter(|client| !id.starts_with(client)) {
        Some(client) => format!("{client} ({})", facts.ids.get(id)),
        None => facts.ids.get(id).to_owned(),
    }
}

fn summary(presentation: &Presentation) -> Markup {
    let advice = presentation.paragraphs(true);
    html! {
        dl { @for (label, fact) in &labelled(presentation.facts) { dt { (label) } dd { (safe(fact)) } } }
        section {
            (table(&presentation.totals()))
            p.note { (safe(&presentation.notes(true).join(" "))) }
        }
        @if !advice.is_empty() {
            h2 { "Advice" }
            section { ul { @for piece in &advice { li { (safe(piece)) } } } }
        }
    }
}

fn table(grid: &Grid) -> Markup {
    html! {
        div.scroll { table {
            thead { tr { @for title in &grid[0] { th { (title) } } } }
            tbody { @for row in &grid[1..] { tr { @for cell in row { td { (safe(cell)) } } } } }
        } }
    }
}

/// What the charts of all strategies share, so that they can be compared by eye.
struct Charts<'a> {
    presentation: &'a Presentation<'a>,
    axis: Axis,
    palette: Palette,
    highest_lag: f64,
}

impl Charts<'_> {
    fn key(&self, run: &[Timeline]) -> Markup {
        let shown = run.first().map_or(0, |timeline| timeline.tracks.len());
        let outcome = self.presentation.facts.comparison.outcomes().first();
        let partitions = outcome.map_or(0, |outcome| outcome.total().partitions());
        html! {
            p.note {
                "Each row is a partition, in the colour of the member that reads it, and red while nobody does. "
                "A mark above the rows is a rebalance. Each event has its own clock; all strategies share the scales. "
                @if shown < partitions { "The rows are an even sample: " (shown) " of " (partitions) " partitions. " }
                @if shown > owners::MOST_LABELLED_ROWS { "Rows are grouped by their first owner. " }
                @if self.presentation.facts.simulation.options().traffic.is_none() { "Give --rate and --capacity to draw the lag too." }
            }
            (self.palette.legend())
        }
    }

    /// With more than a few rows, only the group's own and the recommended one are open.
    fn section(&self, row: &Fold, run: &[Timeline]) -> Markup {
        let (presentation, outcome) = (self.presentation, row.outcome);
        let (comparison, rows) = (presentation.facts.comparison, &presentation.rows);
        let events = presentation.facts.simulation.events().iter();
        let names = events.map(|event| presentation.facts.event(event));
        let paused = decimal(outcome.total().paused_partition_seconds());
        let own = comparison.current().unwrap_or(rows[0].outcome.strategy());
        let is_open = rows.len() <= MOST_OPEN
            || [Some(own), comparison.recommended()].contains(&Some(outcome.strategy()));
        let has_lag = run.iter().any(|timeline| !timeline.lag.is_empty());
        html! {
            section { details open[is_open] {
                summary { h3 {
                    (safe(outcome.strategy())) " "
                    small {
                        (paused) " partition-seconds paused"
                        @if !row.others.is_empty() { "; the same figures as " (safe(&row.others.join(", "))) }
                    }
                    @if comparison.current() == Some(outcome.strategy()) { " " mark.now { "now" } }
                    @if comparison.recommended() == Some(outcome.strategy()) { " " mark { "recommended" } }
                } }
                @if outcome.total().clumping().is_none() {
                    p.note { "The broker would move as many partitions, but pick other ones." }
                }
                div.scroll {
                    (owners::chart(run, &self.axis, &self.palette))
                    @if has_lag { (lag::chart(run, &self.axis, self.highest_lag)) }
                }
                (table(&presentation.grid("EVENT", names.zip(row.events.clone()))))
            } }
        }
    }
}
