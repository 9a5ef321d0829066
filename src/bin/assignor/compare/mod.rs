//! `assignor compare`: every strategy through the same events.

mod facts;
mod options;
mod report;
mod tables;

use std::collections::{BTreeMap, HashSet};
use std::io::Write;
use std::path::PathBuf;
use std::sync::Mutex;
use std::thread;

use anyhow::{Context, Result};
use assignor::GroupProtocol;
use assignor::catalog::{self, Entry};
use assignor::churn::{Comparison, Condition, Event, Inquiry, Outcome, Row, Simulation};
use assignor::diagnosis::{Diagnosis, FindingKind, Remedy};
use assignor::history::History;
use serde::Serialize;

use crate::input::{Input, InputArgs};
use crate::member_ids::ShortIds;
use crate::output::{self, Format, FormatArgs, progress_bar};
use crate::usage::misuse;
use crate::wording::check::Report;
use crate::wording::compare::{Facts, Kind, Piece};
use options::SettingsArgs;
use tables::Presentation;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    input: InputArgs,
    /// What happens, in order: join, leave[:MEMBER], crash[:MEMBER], restart[:MEMBER], scale:N,
    /// rolling-restart or partitions:TOPIC=N
    #[arg(default_value = "join,leave,rolling-restart")]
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
    settings: serde_json::Value,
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
    let diagnosis = args.settings.diagnose(&input.history)?;
    let assumed = options
        .traffic
        .map(|traffic| History::from(traffic.spread_over(state)));
    let assumption = assumed
        .as_ref()
        .map(|history| args.settings.diagnose(history))
        .transpose()?;
    if options.traffic.is_none() {
        options.traffic = args.settings.measured_traffic(state, &diagnosis)?;
    }
    let mut diagnoses = [Some(&diagnosis), assumption.as_ref()]
        .into_iter()
        .flatten();
    let failing = diagnoses.find(|diagnosis| diagnosis.cause().is_some());
    let needed = failing.and_then(needed_strategy);
    // With no owners, the diagnosis cannot say whether a classic strategy spreads the given rate.
    let cannot_tell = |assumption: &Diagnosis| !assumption.can_tell(FindingKind::UnevenLoad);
    let is_classic = state.protocol() != Some(GroupProtocol::Consumer);
    let is_open = is_classic && assumption.as_ref().is_some_and(cannot_tell);
    let mut inquiry = Inquiry::default();
    inquiry.round_is_guessed = args.settings.round.is_none();
    inquiry.tries_settings =
        !args.no_trials && state.strategy().and_then(catalog::foreign).is_none();
    inquiry.condition = match failing {
        Some(_) => Condition::Failing(needed.map(Entry::to_string)),
        None if is_open => Condition::Unknown,
        None => Condition::NotFailing,
    };
    let simulation = Simulation::new(state, args.events, options)?;
    let rows = match named.is_empty() {
        true => affordable(
            rows_of(usual(&input, &diagnosis).chain(needed)),
            &simulation,
        ),
        false => rows_of(named),
    };
    let results = run_all(&simulation, rows)?;
    let comparison = simulation.rank(&results, &inquiry)?;
    let report = |(history, diagnosis)| Report {
        history,
        diagnosis,
        growth: 1.0,
    };
    let facts = Facts {
        simulation: &simulation,
        inquiry: &inquiry,
        comparison: &comparison,
        state,
        real: report((&input.history, &diagnosis)),
        assumed: assumed.as_ref().zip(assumption.as_ref()).map(report),
        hides_static,
        ids: ShortIds::new(state.members().map(|member| member.id())),
    };
    let presentation = Presentation::new(&facts);
    let reported = args.report.map_or(Ok(()), |path| {
        let page = report::page(&presentation, &results)?;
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
        settings: facts::settings(&simulation),
    };
    let printed = match args.output.format {
        Format::Table => presentation.write(out, args.full),
        Format::Json => output::json(out, &json),
    };
    // The figures may have taken long, so neither result is lost because the other fails.
    reported?;
    Ok(printed?)
}

/// The strategy that the diagnosis' best remedy names, not counting one that steers from outside.
fn needed_strategy(diagnosis: &Diagnosis) -> Option<&'static Entry> {
    let mut remedies = diagnosis.remedies().iter();
    match remedies.find(|remedy| **remedy != Remedy::Balance)? {
        Remedy::ChangeStrategy { strategy, .. } => Some(strategy),
        _ => None,
    }
}

/// What Kafka ships, what else suits the group, and its own strategy.
fn usual(input: &Input, diagnosis: &Diagnosis) -> impl Iterator<Item = &'static Entry> {
    let (state, has_weights) = (&input.state, input.group.is_weighted());
    let own = (state.strategy()).and_then(|name| catalog::in_use(name, state.protocol()));
    let is_kip848 = state.protocol() == Some(GroupProtocol::Consumer);
    let may_join = diagnosis.joined().is_some();
    let suited = [
        (catalog::ROUND_ROBIN, true),
        (catalog::COOPERATIVE_COPARTITIONED, may_join),
        (catalog::COOPERATIVE_WEIGHTED, has_weights),
        (catalog::KIP848_WEIGHTED, has_weights && is_kip848),
    ];
    let all = catalog::all();
    all.filter(move |&entry| entry.is_stock() || suited.contains(&(entry, true)))
        .chain(own)
}

/// A row for each entry, once.
fn rows_of(entries: impl IntoIterator<Item = &'static Entry>) -> Vec<Row<'static>> {
    let (mut seen, entries) = (HashSet::new(), entries.into_iter());
    let entries = entries.filter(|entry| seen.insert(entry.name()));
    entries.map(Row::from).collect()
}

/// A row that nobody asked for by name does not cost the others their figures.
fn affordable<'a>(mut rows: Vec<Row<'a>>, simulation: &Simulation) -> Vec<Row<'a>> {
    for row in rows.extract_if(.., |row| simulation.check_row(row).is_err()) {
        let label = row.label();
        output::note(format!(
            "{label} is too large to simulate; try fewer events or runs"
        ));
    }
    rows
}

/// Runs the rows on as many threads as there are cores.
fn run_all<'a>(simulation: &Simulation, rows: Vec<Row<'a>>) -> Result<Vec<(Row<'a>, Outcome)>> {
    let (show, count) = (progress_bar("simulating"), rows.len());
    // The last rows, which are the broker's, take longest and so start first.
    let waiting = Mutex::new(rows.into_iter().enumerate().rev());
    let next = || waiting.lock().expect("no thread panics").next();
    let results = Mutex::new(BTreeMap::new());
    let work = || {
        while let Some((index, row)) = next() {
            let result = simulation.run_row(&row).map(|outcome| (row, outcome));
            let mut results = results.lock().expect("no thread panics");
            results.insert(index, result);
            show(results.len() as f64 / count as f64);
        }
    };
    let cores = thread::available_parallelism().map_or(1, usize::from);
    thread::scope(|scope| (0..cores.min(count)).for_each(|_| drop(scope.spawn(work))));
    let results = results.into_inner().expect("no thread panics");
    Ok(results.into_values().collect::<Result<_, _>>()?)
}
