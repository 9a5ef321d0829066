//! `assignor check`: what is wrong with one group or with all, and what would mend it.

mod cells;
mod detail;
mod summary;

use std::io::Write;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use assignor::diagnosis::{Diagnosis, FindingKind, Options};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use serde::Serialize;

use crate::detail::DetailArgs;
use crate::input::{Input, InputArgs};
use crate::numbers::parse_rate;
use crate::output::{self, Format, FormatArgs, some_of};
use crate::units;
use crate::usage::{found, misuse};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    input: InputArgs,
    /// Records that one member can handle, as in 80/s [default: what a member that falls behind
    /// is seen to handle]
    #[arg(long, value_name = "RATE", value_parser = parse_rate)]
    capacity: Option<f64>,
    /// Multiply the traffic by this, to see how the groups would cope
    #[arg(
        long,
        value_name = "X",
        default_value_t = 1.0,
        allow_negative_numbers = true
    )]
    growth: f64,
    /// How often members commit, which makes a healthy lag rise and fall [default: 5s; 30s for
    /// Kafka Streams, 60s for Kafka Connect]
    #[arg(long, value_name = "TIME", value_parser = units::time)]
    commit_interval: Option<Duration>,
    /// Exit with 3 if a group has a finding of this kind; repeat it for several
    #[arg(long, value_name = "KIND", value_delimiter = ',', ignore_case = true, value_parser = kind())]
    fail_on: Vec<FindingKind>,
    #[command(flatten)]
    output: FormatArgs,
    #[command(flatten)]
    detail: DetailArgs,
}

fn kind() -> impl TypedValueParser<Value = FindingKind> {
    PossibleValuesParser::new(FindingKind::all().map(FindingKind::name)).try_map(|name| {
        let mut kinds = FindingKind::all();
        kinds
            .find(|kind| kind.name().eq_ignore_ascii_case(&name))
            .ok_or("no such kind")
    })
}

impl Args {
    fn options(&self) -> Result<Options> {
        let mut options = Options::new().with_growth(self.growth).map_err(misuse)?;
        if let Some(capacity) = self.capacity {
            options = options.with_capacity(capacity).map_err(misuse)?;
        }
        if let Some(interval) = self.commit_interval {
            options = options.with_commit_interval(interval);
        }
        Ok(options)
    }
}

#[derive(Serialize)]
struct Json<'a> {
    groups: &'a [&'a Diagnosis],
}

pub fn run(args: Args, out: &mut dyn Write) -> Result<()> {
    let options = args.options()?;
    let inputs = crate::input::readable(args.input.read_all()?)?;
    let diagnoses = diagnose(&inputs, &options)?;
    let mut groups = Vec::from_iter(&diagnoses);
    groups.sort_by(|a, b| a.worst_first(b));
    say_what_is_missing(&groups, &args);
    let printed = match (args.output.format, &groups[..]) {
        (Format::Json, groups) => output::json(out, &Json { groups }),
        (Format::Table, [only]) => {
            detail::write(out, &inputs[0].state, only, args.growth, args.detail)
        }
        (Format::Table, groups) => summary::write(out, groups, args.growth),
    };
    let printed = printed.and_then(|()| out.flush());
    // A script gets its answer even if the reader of the output has stopped early.
    fail_on(&args.fail_on, &groups)?;
    ensure_judged(&groups, &args)?;
    Ok(printed?)
}

fn diagnose(inputs: &[Input], options: &Options) -> Result<Vec<Diagnosis>> {
    let progress = output::progress_bar("checking");
    let diagnoses = inputs.iter().enumerate().map(|(done, input)| {
        progress(done as f64 / inputs.len() as f64);
        let options = options
            .clone()
            .with_hidden_members(input.history.latest().hidden().owners);
        let name = || input.state.name().unwrap_or("the group").to_owned();
        Diagnosis::of(&input.state, &options).with_context(name)
    });
    diagnoses.collect()
}

fn can_predict(group: &Diagnosis) -> bool {
    group.rate().is_some() && group.capacity().is_some()
}

/// A check that could not be made must not pass for one that found nothing.
fn ensure_judged(groups: &[&Diagnosis], args: &Args) -> Result<()> {
    use FindingKind::{FallingBehind, HotPartition, SlowMember, Stalled};
    let is_measured = groups.iter().any(|group| group.trend().is_some());
    let is_predicted = groups.iter().any(|group| can_predict(group));
    for kind in &args.fail_on {
        let lack = match kind {
            FallingBehind | HotPartition if is_predicted => continue,
            FallingBehind | HotPartition if is_measured && args.growth != 1.0 => {
                "--capacity, with --growth"
            }
            FallingBehind | HotPartition | SlowMember | Stalled if !is_measured => {
                "two looks, with --apart"
            }
            _ => continue,
        };
        bail!(
            "no group could be checked for {}: that takes {lack}",
            kind.name()
        );
    }
    Ok(())
}

fn say_what_is_missing(groups: &[&Diagnosis], args: &Args) {
    if !groups
        .iter()
        .any(|it| it.trend().is_some() || can_predict(it))
    {
        output::note(
            "one look at a group cannot tell whether its lag grows or how many members it needs; \
             take two, a minute apart, and give --apart",
        );
    }
    let lacks_capacity = |it: &&&Diagnosis| it.rate().is_some() && it.capacity().is_none();
    let unjudged = groups.iter().filter(lacks_capacity).map(|it| name(it));
    if args.growth != 1.0 && unjudged.clone().next().is_some() {
        output::warning(format!(
            "--growth needs --capacity where no member falls behind and so shows its own: {}",
            some_of(unjudged)
        ));
    }
}

fn name(group: &Diagnosis) -> &str {
    group.group().unwrap_or("the group")
}

fn fail_on(kinds: &[FindingKind], groups: &[&Diagnosis]) -> Result<()> {
    let faults = kinds.iter().filter_map(|&kind| {
        let names = groups.iter().filter(|it| it.has(kind)).map(|it| name(it));
        names.clone().next()?;
        Some(format!("{} in {}", kind.name(), some_of(names)))
    });
    match Vec::from_iter(faults) {
        faults if faults.is_empty() => Ok(()),
        faults => Err(found(format!("found {}", faults.join("; ")))),
    }
}
