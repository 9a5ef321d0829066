//! `assignor balance`: what the balancer would do with a group.

#[cfg(feature = "live")]
mod steer;
mod steer_args;

use std::collections::BTreeMap;
use std::io::Write;
use std::time::Duration;

use anyhow::Result;
use assignor::balance::{Balancer, Decision, Reason};
use assignor::{Assignment, CoPartitioned, Diff, Member, Partitions, Weighted, catalog};
use serde::Serialize;

use crate::input::{Input, InputArgs};
use crate::output::{self, Format, FormatArgs, count, paragraph};
use crate::table::{DetailArgs, MemberTable, Table};

#[derive(Debug, clap::Args)]
#[command(
    mut_arg("bootstrap_server", |arg| arg.help(steer_args::CLUSTER_HELP)),
    mut_arg("group", |arg| arg.help(steer_args::GROUP_HELP)),
)]
pub struct Args {
    #[command(flatten)]
    input: InputArgs,
    #[command(flatten)]
    steering: steer_args::SteerArgs,
    #[command(flatten)]
    settings: Settings,
    #[command(flatten)]
    output: FormatArgs,
    #[command(flatten)]
    detail: DetailArgs,
}

#[derive(Clone, Copy, Debug, clap::Args)]
struct Settings {
    /// For how long a member must be behind before anything moves [default: 45s]
    #[arg(long, value_name = "TIME", value_parser = crate::numbers::wait)]
    window: Option<Duration>,
    /// The least time from one rebalance to the next [default: 30s]
    #[arg(long, value_name = "TIME", value_parser = crate::numbers::time)]
    interval: Option<Duration>,
    /// Also even out a group that keeps up, by records a second
    #[arg(long)]
    even_out: bool,
}

impl Settings {
    fn balancer(self) -> Balancer {
        Balancer::new()
            .with_window(self.window.unwrap_or(Balancer::WINDOW))
            .with_interval(self.interval.unwrap_or(Balancer::INTERVAL))
            .with_evening(self.even_out)
    }
}

/// Its fields are the keys of the JSON output, which scripts rely on.
#[derive(Serialize)]
struct Answer<'a> {
    rebalance: bool,
    reason: String,
    kind: &'static str,
    moved: usize,
    peak: Option<f64>,
    assignment: &'a Assignment,
}

pub fn run(args: Args, out: &mut dyn Write) -> Result<()> {
    #[cfg(feature = "live")]
    if args.input.is_cluster() {
        let (cluster, groups) = args.input.into_running_groups()?;
        let balancer = std::sync::Arc::new(move || args.settings.balancer());
        return steer::run(
            args.steering,
            cluster,
            groups,
            args.output.format,
            balancer,
            out,
        );
    }
    let input = args.input.read()?;
    let history = &input.history;
    let strategy = input.state.strategy();
    let strategy = strategy.and_then(|name| catalog::in_use(name, input.state.protocol()));
    let mut balancer = args.settings.balancer();
    if strategy.is_some_and(|entry| entry.keeps_joins()) {
        balancer = balancer.with_strategy(CoPartitioned::new(Weighted::new()));
    }
    let decision = balancer.review(history)?;
    let window = args.settings.window.unwrap_or(Balancer::WINDOW);
    if *decision.reason() == Reason::Watching
        && (history.looks().len() < LEAST_LOOKS || history.span() < 2 * window)
    {
        output::note(format!(
            "the input has {} over {} s; give {LEAST_LOOKS} or more over {} s, best {} s apart",
            count(history.looks().len(), "look"),
            history.span().as_secs(),
            2 * window.as_secs(),
            (window / 4).as_secs().max(1),
        ));
    }
    match args.output.format {
        Format::Json => output::json(out, &answer(&input, &decision))?,
        Format::Table => write_text(out, &input, &decision, args.detail)?,
    }
    Ok(())
}

/// Three commits, and the look before the first.
const LEAST_LOOKS: usize = 4;

fn answer<'a>(input: &'a Input, decision: &'a Decision) -> Answer<'a> {
    Answer {
        rebalance: decision.rebalance(),
        reason: decision.reason().to_string(),
        kind: decision.reason().kind(),
        moved: decision.moved(),
        peak: (decision.peak()).map(|peak| (peak * 100.0).round() / 100.0),
        assignment: decision.assignment().unwrap_or(&input.previous),
    }
}

fn write_text(
    out: &mut dyn Write,
    input: &Input,
    decision: &Decision,
    detail: DetailArgs,
) -> Result<()> {
    match decision.assignment() {
        Some(target) => {
            writeln!(out, "{}", table(input, target, detail))?;
            writeln!(out, "Move {}.", count(decision.moved(), "partition"))?;
        }
        None => writeln!(out, "Move nothing.")?,
    }
    Ok(paragraph(out, "", &decision.reason().to_string())?)
}

fn table(input: &Input, target: &Assignment, detail: DetailArgs) -> Table {
    let diff = Diff::new(&input.previous, target);
    let changes = BTreeMap::from_iter(diff.members().map(|change| (change.id(), change)));
    let cell =
        |partitions: &Partitions| (!partitions.is_empty()).then(|| detail.partitions(partitions));
    let change = |member: &Member| changes.get(member.id());
    MemberTable::new(&input.state, detail)
        .load(target)
        .text("GAINS", |member| cell(change(member)?.gained()))
        .text("LOSES", |member| cell(change(member)?.lost()))
        .finish()
}
