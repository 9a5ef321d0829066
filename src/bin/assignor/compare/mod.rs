//! `assignor compare`: every strategy through the same events.

mod columns;
mod facts;
mod options;
mod report;
mod settings;
mod tables;

use std::collections::HashSet;
use std::io::Write;
use std::path::PathBuf;

use anyhow::{Context, Result};
use assignor::churn::{Comparison, Event, Inquiry, Row, Simulation};
use assignor::{GroupState, Member};
use serde::Serialize;

use crate::input::InputArgs;
use crate::member_ids::find_member;
use crate::output::{self, Format, FormatArgs, progress_bar};
use crate::usage::misuse;
use options::SettingsArgs;
use settings::Settings;
use tables::Presentation;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    input: InputArgs,
    /// What happens, in order: join, leave[:MEMBER], crash[:MEMBER], restart[:MEMBER], scale:N,
    /// rolling-restart or partitions:TOPIC=N [default: join, leave, rolling-restart]
    #[arg(long = "event", short, value_name = "EVENT", value_delimiter = ',')]
    #[allow(rustdoc::broken_intra_doc_links, reason = "this is help text")]
    events: Vec<Event>,
    /// Compare only this strategy; repeat it for several [default: the usual ones for the group]
    #[arg(long = "strategy", value_name = "NAME", value_delimiter = ',')]
    strategies: Vec<String>,
    /// Also write a page with each strategy's timeline, lag chart and table
    #[arg(long, value_name = "FILE.html")]
    report: Option<PathBuf>,
    /// Save time by not trying other settings, such as a shorter heartbeat
    #[arg(long)]
    no_trials: bool,
    /// Print a table for each event, and not only its pause
    #[arg(long)]
    full: bool,
    #[command(flatten)]
    output: FormatArgs,
    #[command(flatten)]
    settings: SettingsArgs,
}

#[derive(Serialize)]
struct Json<'a> {
    group: Option<&'a str>,
    #[serde(flatten)]
    comparison: &'a Comparison,
    settings: Settings,
}

pub fn run(args: Args, out: &mut dyn Write) -> Result<()> {
    let mut options = args.settings.options()?;
    let named = named_rows(&args.strategies)?;
    if let Some(path) = args.report.as_deref().filter(|path| args.input.reads(path)) {
        return Err(misuse(format!(
            "--report {} would overwrite the input",
            path.display()
        )));
    }
    let input = args.input.read()?;
    let mut inquiry = Inquiry::default();
    inquiry.round_is_guessed = args.settings.round_is_guessed();
    let looks_static = input.state.members().any(crate::member_ids::looks_static);
    inquiry.membership_is_unknown = (input.history.latest().hidden().instance_ids || looks_static)
        && !options.static_membership;
    if inquiry.membership_is_unknown && looks_static {
        output::warning(
            "the members are simulated as dynamic, but their ids look static; if they are, add --static",
        );
    }
    inquiry.tries_settings = !args.no_trials;
    let state = &input.state;
    if options.traffic.is_none() {
        options.traffic = args.settings.measured_traffic(state)?;
    }
    let simulation = Simulation::new(state, events(args.events, state)?, options)?;
    let rows = if named.is_empty() {
        usual_rows(&simulation)
    } else {
        named
    };
    let comparison = simulation.inquire(&rows, &inquiry, progress_bar("simulating"))?;
    let presentation = Presentation::new(&input, &simulation, &inquiry, &comparison);
    let reported = args.report.map_or(Ok(()), |path| {
        let page = report::page(&presentation, &rows, progress_bar("drawing"))?;
        report::save(&path, &page)
            .with_context(|| format!("cannot write the report to {}", path.display()))
    });
    let json = Json {
        group: state.name(),
        comparison: &comparison,
        settings: Settings::new(&simulation),
    };
    let printed = match args.output.format {
        Format::Table => presentation.write(out, args.full),
        Format::Json => output::json(out, &json),
    };
    // The figures may have taken long, so neither result is lost because the other fails.
    reported?;
    Ok(printed?)
}

fn named_rows(names: &[String]) -> Result<Vec<Row<'static>>> {
    let named = names.iter().map(|name| Row::named(name));
    let mut rows = named.collect::<Result<Vec<_>, _>>().map_err(misuse)?;
    let mut seen = HashSet::new();
    rows.retain(|row| seen.insert(row.label().to_owned()));
    Ok(rows)
}

/// A row that nobody asked for by name does not cost the others their figures.
fn usual_rows(simulation: &Simulation) -> Vec<Row<'static>> {
    let rows = simulation.usual_rows().into_iter();
    let (rows, too_large): (Vec<_>, Vec<_>) =
        rows.partition(|row| simulation.check_row(row).is_ok());
    if !too_large.is_empty() {
        let labels = output::some_of(too_large.iter().map(Row::label));
        output::note(format!(
            "too large to simulate, and left out: {labels}; try fewer events or runs"
        ));
    }
    rows
}

/// The events to play, with each part of a member's id replaced by the whole.
fn events(mut events: Vec<Event>, state: &GroupState) -> Result<Vec<Event>> {
    if events.is_empty() {
        return Ok(Event::standard());
    }
    let mut may_have_grown = false;
    for event in &mut events {
        may_have_grown |= matches!(event, Event::Join | Event::Scale(_));
        let (Event::Leave(Some(name)) | Event::Crash(Some(name)) | Event::Restart(Some(name))) =
            event
        else {
            continue;
        };
        if may_have_grown && is_like_a_newcomer(name) {
            continue;
        }
        *name = find_member(state.members().map(Member::id), name)?.to_owned();
    }
    Ok(events)
}

/// Such a name is meant whole: after a join, C3 is not short for C30.
fn is_like_a_newcomer(name: &str) -> bool {
    let number = name.strip_prefix('C').or(name.strip_prefix("new-"));
    number.is_some_and(|number| number.parse::<u32>().is_ok())
}
