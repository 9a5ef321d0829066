//! `assignor compare --report`: one HTML page that needs nothing else, not even a script.
//!
//! All text goes through `maud`, which escapes it.

mod axis;
mod lag;
mod owners;
mod save;

use anyhow::Result;
use assignor::Member;
use assignor::churn::{Comparison, Error, Figures, Outcome, Row, Timeline, Traffic};
use maud::{DOCTYPE, Markup, PreEscaped, html};

use super::columns::{Grid, grid};
use super::facts::{partitions, read_topics};
use super::tables::{Fold, Presentation};
use crate::numbers::decimal;
use crate::output::safe;
use axis::Axis;
use owners::Palette;
pub use save::save;

const MOST_ROWS: usize = 512;
const FEWEST_ROWS: usize = 16;
/// Rows times rebalances. It bounds the shapes in one timeline, and so the page's size.
const MOST_CELLS: u64 = 100_000;
/// The longest bar leaves the rest of its line to its figure and a badge.
const BAR_PERCENT: f64 = 70.0;
const MOST_OPEN: usize = 3;

/// Plays one run again for each strategy, telling `progress` the share done, and draws it.
pub fn page(
    presentation: &Presentation,
    results: &[(Row<'_>, Outcome)],
    progress: impl Fn(f64),
) -> Result<String> {
    let (input, outcomes) = (presentation.input, presentation.comparison.outcomes());
    let (simulation, rows) = (presentation.simulation, rows(outcomes));
    let play = |load| {
        let runs = presentation.rows.iter().zip(1..).map(|(fold, done)| {
            let run = simulation.timelines(&results[fold.index].0, rows, load);
            progress(f64::from(done) / presentation.rows.len() as f64);
            run
        });
        runs.collect::<Result<Vec<_>, _>>()
    };
    let example = simulation.options().traffic.is_none().then(|| {
        example_load(
            outcomes,
            input
                .group
                .weight_of(partitions(&read_topics(&input.state))),
        )
    });
    let (runs, has_lag) = match play(example.transpose()?) {
        Err(Error::TooLarge { .. }) => (play(None)?, false),
        runs => (runs?, true),
    };
    let charts = Charts {
        presentation,
        axis: Axis::new(&runs, |event| presentation.event(event)),
        palette: Palette::new(&runs, |id| member_name(presentation, id)),
        highest_lag: has_lag.then(|| lag::highest(&runs)),
    };
    let title = match input.state.name() {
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
fn member_name(presentation: &Presentation, id: &str) -> String {
    let client = presentation
        .input
        .state
        .member(id)
        .and_then(Member::client_id);
    match client.filter(|client| !id.starts_with(client)) {
        Some(client) => format!("{client} ({})", presentation.ids.get(id)),
        None => presentation.ids.get(id).to_owned(),
    }
}

fn rows(outcomes: &[Outcome]) -> usize {
    let rebalances = outcomes
        .iter()
        .map(|outcome| outcome.total().rebalances())
        .max();
    ((MOST_CELLS / rebalances.unwrap_or(0).max(1)) as usize).clamp(FEWEST_ROWS, MOST_ROWS)
}

/// A record a second for the average partition, with the busiest consumer half idle.
fn example_load(outcomes: &[Outcome], total_weight: f64) -> Result<Traffic, Error> {
    let events = outcomes.iter().flat_map(Outcome::events);
    let figures = events.map(|(_, figures)| figures);
    let partitions = figures
        .clone()
        .map(|it| it.partitions())
        .fold(0, usize::max);
    // With weights, the busiest consumer gets its share of the weight and not of the partitions.
    let load = |it: &Figures| match it.peak() {
        Some(peak) if total_weight > 0.0 => peak / total_weight * partitions as f64,
        _ => it.max_load() as f64,
    };
    let busiest = figures.map(load).fold(1.0, f64::max);
    Traffic::per_second(partitions as f64, 2.0 * busiest)
}

fn summary(presentation: &Presentation) -> Markup {
    let advice = presentation.paragraphs(true);
    html! {
        dl { @for (label, fact) in &presentation.facts { dt { (label) } dd { (safe(fact)) } } }
        section {
            (pause_bars(presentation))
            (table(&presentation.totals()))
            p.note { (safe(&presentation.notes(true).join(" "))) }
        }
        @if !advice.is_empty() {
            h2 { "Advice" }
            section { ul { @for piece in &advice { li { (safe(piece)) } } } }
        }
    }
}

fn pause_bars(presentation: &Presentation) -> Markup {
    let comparison = presentation.comparison;
    let paused = |outcome: &Outcome| outcome.total().paused_partition_seconds();
    let outcomes = comparison.outcomes();
    let most = outcomes
        .iter()
        .map(paused)
        .fold(f64::MIN_POSITIVE, f64::max);
    html! {
        h3 { "Time unread " small { "in partition-seconds, over all events" } }
        div.bars {
            @for Fold { outcome, .. } in &presentation.rows {
                @let width = (BAR_PERCENT * paused(outcome) / most).round();
                span { (safe(outcome.strategy())) }
                span {
                    i.paused style={ "width:" (width) "%" } {}
                    (decimal(paused(outcome))) (badge(comparison, outcome))
                }
            }
        }
    }
}

fn badge(comparison: &Comparison, outcome: &Outcome) -> Markup {
    html! {
        @if comparison.current() == Some(outcome.strategy()) { " " mark.now { "now" } }
        @if comparison.recommended() == Some(outcome.strategy()) { " " mark { "recommended" } }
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
    /// `None` if there is no lag to draw.
    highest_lag: Option<f64>,
}

impl Charts<'_> {
    fn key(&self, run: &[Timeline]) -> Markup {
        let shown = run.first().map_or(0, |timeline| timeline.tracks().len());
        let outcome = self.presentation.comparison.outcomes().first();
        let partitions = outcome.map_or(0, |outcome| outcome.total().partitions());
        html! {
            p.note {
                "Each row is a partition, in the colour of the member that reads it, and red while nobody does. "
                "A mark above the rows is a rebalance. Each event has its own clock; all strategies share the scales. "
                @if shown < partitions { "The rows are an even sample: " (shown) " of " (partitions) " partitions. " }
                @if shown > owners::MOST_LABELLED_ROWS { "Rows are grouped by their first owner. " }
                @if self.highest_lag.is_none() {
                    "The simulation is too large to draw its lag as well."
                } @else if self.presentation.simulation.options().traffic.is_none() {
                    "Lag is drawn for an example load, a record a second for the average partition with the busiest consumer "
                    "half idle; give --rate and --capacity for your own."
                }
            }
            (self.palette.legend())
        }
    }

    /// With more than a few rows, only the group's own and the recommended one are open.
    fn section(&self, row: &Fold, run: &[Timeline]) -> Markup {
        let (presentation, outcome) = (self.presentation, row.outcome);
        let (comparison, rows) = (presentation.comparison, &presentation.rows);
        let names = Vec::from_iter(outcome.events().map(|(event, _)| presentation.event(event)));
        let cells = outcome
            .events()
            .map(|(event, figures)| presentation.columns.event(event, figures));
        let paused = decimal(outcome.total().paused_partition_seconds());
        let own = comparison.current().unwrap_or(rows[0].outcome.strategy());
        let is_open = rows.len() <= MOST_OPEN
            || [Some(own), comparison.recommended()].contains(&Some(outcome.strategy()));
        let has_lag = run.iter().any(|timeline| !timeline.lag().is_empty());
        html! {
            section { details open[is_open] {
                summary { h3 {
                    (safe(outcome.strategy())) " "
                    small {
                        (paused) " partition-seconds paused"
                        @if !row.others.is_empty() { "; the same figures as " (safe(&row.others.join(", "))) }
                    }
                    (badge(comparison, outcome))
                } }
                @if outcome.total().clumping().is_none() {
                    p.note { "The broker would move as many partitions, but pick other ones." }
                }
                div.scroll {
                    (owners::chart(run, &self.axis, &self.palette))
                    @if let (Some(highest), true) = (self.highest_lag, has_lag) { (lag::chart(run, &self.axis, highest)) }
                }
                (table(&grid("EVENT", names.iter().map(String::as_str).zip(cells))))
            } }
        }
    }
}
