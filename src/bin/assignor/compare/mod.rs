//! `assignor compare`: every strategy through the same events.

mod columns;
mod facts;
mod options;
mod report;
mod tables;

use std::collections::{BTreeMap, HashSet};
use std::io::Write;
use std::path::PathBuf;
use std::sync::Mutex;
use std::thread::ScopedJoinHandle;
use std::{iter, thread};

use anyhow::{Context, Result};
use assignor::GroupProtocol;
use assignor::catalog::{self, Entry};
use assignor::churn::{Comparison, Event, Inquiry, Outcome, Row, Simulation};
use assignor::diagnosis::Diagnosis;
use serde::Serialize;

use crate::input::{Input, InputArgs};
use crate::member_ids::ShortIds;
use crate::output::{self, Format, FormatArgs, progress_bar};
use crate::usage::misuse;
use crate::wording::compare::{Facts, Kind, Piece};
use facts::Settings;
use options::SettingsArgs;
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
    /// Print a table for each event, and all of the advice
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
    qualified_by: Vec<Kind>,
    advice: &'a [Piece],
    settings: Settings,
}

pub fn run(args: Args, out: &mut dyn Write) -> Result<()> {
    let mut options = args.settings.options()?;
    let named = args.strategies.iter().map(|name| catalog::find(name));
    let named = named.collect::<Result<Vec<_>, _>>().map_err(misuse)?;
    if let Some(path) = args.report.as_deref().filter(|path| args.input.reads(path)) {
        return Err(misuse(format!(
            "--report {} would overwrite the input",
            path.display()
        )));
    }
    let input = args.input.read()?;
    let state = &input.state;
    let looks_static = state.members().any(crate::member_ids::looks_static);
    let hides_ids = input.history.latest().hidden().instance_ids;
    let hides_static = (hides_ids || looks_static) && !options.static_membership;
    if hides_static && looks_static {
        output::warning(
            "the members are simulated as dynamic, but their ids look static; if they are, add --static",
        );
    }
    let diagnosis = args.settings.diagnose(&input)?;
    if options.traffic.is_none() {
        options.traffic = args.settings.measured_traffic(state, &diagnosis)?;
    }
    let mut inquiry = Inquiry::default();
    inquiry.round_is_guessed = args.settings.round_is_guessed();
    inquiry.tries_settings =
        !args.no_trials && state.strategy().and_then(catalog::foreign).is_none();
    let events = match args.events.is_empty() {
        true => Event::standard(),
        false => args.events,
    };
    let simulation = Simulation::new(state, events, options)?;
    let rows = match named.is_empty() {
        true => usual_rows(&input, &simulation, &diagnosis),
        false => rows_of(named),
    };
    let results = run_all(&simulation, rows)?;
    let comparison = simulation.rank(&results, &inquiry)?;
    let ids = ShortIds::new(state.members().map(|member| member.id()));
    let facts = Facts {
        simulation: &simulation,
        inquiry: &inquiry,
        comparison: &comparison,
        history: &input.history,
        diagnosis: &diagnosis,
        strategy: state.strategy(),
        hides_static,
        event_name: &|event| tables::event_name(event, &ids),
    };
    let presentation = Presentation::new(&input, &ids, &facts);
    let reported = args.report.map_or(Ok(()), |path| {
        let page = report::page(&presentation, &results, progress_bar("drawing"))?;
        report::save(&path, &page)
            .with_context(|| format!("cannot write the report to {}", path.display()))
    });
    let kinds = presentation.advice.iter().map(|piece| piece.kind);
    let qualifies = |kind: &Kind| kind.qualifies() && comparison.recommended().is_some();
    let mut qualified_by = Vec::from_iter(kinds.filter(qualifies));
    qualified_by.dedup();
    let json = Json {
        group: state.name(),
        comparison: &comparison,
        qualified_by,
        advice: &presentation.advice,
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

/// Runs the rows on as many threads as there are cores.
fn run_all(
    simulation: &Simulation,
    rows: Vec<Row<'static>>,
) -> Result<Vec<(Row<'static>, Outcome)>> {
    let (show, count) = (progress_bar("simulating"), rows.len());
    let shares = Mutex::new(vec![0.0; count]);
    let run = |(index, row): (usize, Row<'static>)| {
        let outcome = simulation.run_with_progress(&row, |share| {
            let mut shares = shares.lock().expect("no thread panics");
            shares[index] = share;
            show(shares.iter().sum::<f64>() / count as f64);
        });
        (index, outcome.map(|outcome| (row, outcome)))
    };
    // The last rows, which are the broker's, take longest and so start first.
    let waiting = Mutex::new(rows.into_iter().enumerate().rev());
    let next = || waiting.lock().expect("no thread panics").next();
    let work = || Vec::from_iter(iter::from_fn(next).map(run));
    let cores = thread::available_parallelism().map_or(1, usize::from);
    let results: BTreeMap<_, _> = thread::scope(|scope| {
        let workers = Vec::from_iter((0..cores.min(count)).map(|_| scope.spawn(work)));
        let finish = |worker: ScopedJoinHandle<_>| worker.join().expect("no thread panics");
        workers.into_iter().flat_map(finish).collect()
    });
    Ok(results.into_values().collect::<Result<_, _>>()?)
}

/// A row for each entry, once.
fn rows_of(entries: impl IntoIterator<Item = &'static Entry>) -> Vec<Row<'static>> {
    let mut seen = HashSet::new();
    let entries = entries
        .into_iter()
        .filter(|entry| seen.insert(entry.name()));
    entries.map(Row::from).collect()
}

/// What Kafka ships, what else suits the group, and its own strategy. One that is too much work
/// does not cost the others their figures.
fn usual_rows(input: &Input, simulation: &Simulation, diagnosis: &Diagnosis) -> Vec<Row<'static>> {
    let state = &input.state;
    let own = (state.strategy()).and_then(|name| catalog::in_use(name, state.protocol()));
    let protocol = state.protocol().or(own.map(Entry::group_protocol));
    let has_weights = input.group.is_weighted();
    let suited = [
        (catalog::ROUND_ROBIN, true),
        (catalog::COOPERATIVE_WEIGHTED, has_weights),
        (
            catalog::COOPERATIVE_COPARTITIONED,
            diagnosis.joined().is_some(),
        ),
        (
            catalog::KIP848_WEIGHTED,
            has_weights && protocol == Some(GroupProtocol::Consumer),
        ),
    ];
    let is_usual = |&entry: &&'static Entry| entry.is_stock() || suited.contains(&(entry, true));
    let rows = rows_of(catalog::all().filter(is_usual).chain(own)).into_iter();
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
