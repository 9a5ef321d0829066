//! `assignor check`: whether one group or all are failing, why, and what would fix it.

mod tables;
#[cfg(feature = "live")]
mod watch;

use std::io::{self, Write};
use std::time::Duration;

use anyhow::{Result, bail};
use assignor::diagnosis::{Diagnosis, Finding, FindingKind, Health, Options, Remedy};
use assignor::history::History;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use serde::Serialize;

use crate::input::{Groups, InputArgs};
use crate::numbers::parse_rate;
use crate::output::{self, Format, FormatArgs, some_of};
use crate::table::DetailArgs;
use crate::usage::{found, misuse};
use crate::wording::check::Report;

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
    /// How often members commit, where the looks cannot show it [default: 5s; 30s for Kafka
    /// Streams, 60s for Kafka Connect]
    #[arg(long, value_name = "TIME", value_parser = crate::numbers::time)]
    commit_interval: Option<Duration>,
    /// Exit with 3 if a group is failing, or has a finding of this kind, and else with 1 if a group
    /// could not be judged; repeat it for several
    #[arg(long, value_name = "KIND", value_delimiter = ',', ignore_case = true, value_parser = FailOn::parser())]
    fail_on: Vec<FailOn>,
    /// Keep looking at the cluster until interrupted, and judge the last --apart [default: 3min]
    #[arg(long, requires = "bootstrap_server", conflicts_with_all = ["files", "fail_on", "topics", "members"])]
    watch: bool,
    #[command(flatten)]
    output: FormatArgs,
    #[command(flatten)]
    detail: DetailArgs,
}

#[derive(Clone, Copy)]
enum FailOn {
    Failing,
    Finding(FindingKind),
}

impl FailOn {
    fn parser() -> impl TypedValueParser<Value = Self> {
        let all = || {
            [Self::Failing]
                .into_iter()
                .chain(FindingKind::all().map(Self::Finding))
        };
        PossibleValuesParser::new(all().map(Self::name)).try_map(move |name| {
            all()
                .find(|sought| sought.name().eq_ignore_ascii_case(&name))
                .ok_or("no such kind")
        })
    }

    fn name(self) -> &'static str {
        match self {
            Self::Failing => "failing",
            Self::Finding(kind) => kind.name(),
        }
    }

    /// Whether a group has what is sought, if that can be told.
    fn is_in(self, group: &Diagnosis) -> Option<bool> {
        match self {
            Self::Failing => {
                (group.status() != Health::Unknown).then(|| group.status() == Health::Failing)
            }
            Self::Finding(kind) => {
                (group.has(kind) || group.can_tell(kind)).then(|| group.has(kind))
            }
        }
    }
}

/// A group's diagnosis, with its history or the reason why it has none.
struct Checked<'a> {
    diagnosis: Diagnosis,
    source: Result<&'a History, String>,
    growth: f64,
}

impl Checked<'_> {
    fn name(&self) -> &str {
        self.diagnosis.group().unwrap_or("the group")
    }

    fn report(&self) -> Option<Report<'_>> {
        let history = self.source.as_ref().ok()?;
        Some(Report {
            history,
            diagnosis: &self.diagnosis,
            growth: self.growth,
        })
    }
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

    fn write(&self, out: &mut dyn Write, groups: &[Checked<'_>]) -> io::Result<()> {
        let only = groups
            .first()
            .filter(|_| groups.len() == 1)
            .and_then(Checked::report);
        match (self.output.format, only) {
            (Format::Json, _) => output::json(
                out,
                &Json {
                    groups: groups.iter().map(GroupJson::new).collect(),
                },
            )?,
            (Format::Table, Some(report)) => tables::one_group(out, report, self.detail)?,
            (Format::Table, None) => tables::all_groups(out, groups, self.growth)?,
        }
        out.flush()
    }
}

pub fn run(args: Args, out: &mut dyn Write) -> Result<()> {
    let options = args.options()?;
    #[cfg(feature = "live")]
    if args.watch {
        return watch::run(&args, &options, out);
    }
    let groups = args.input.read_all()?;
    let groups = diagnose(&groups, &options, args.growth);
    let lacks_capacity = |group: &&Checked<'_>| {
        group.diagnosis.rate().is_some() && group.diagnosis.capacity().is_none()
    };
    let unjudged = Vec::from_iter(groups.iter().filter(lacks_capacity).map(Checked::name));
    if args.growth != 1.0 && !unjudged.is_empty() {
        let names = some_of(unjudged);
        output::warning(format!(
            "--growth needs --capacity where no member falls behind and so shows its own: {names}"
        ));
    }
    let printed = args.write(out, &groups);
    // A script gets its answer even if the reader of the output has stopped early.
    fail_on(&args.fail_on, &groups)?;
    let unread = Vec::from_iter(
        groups
            .iter()
            .filter(|group| group.source.is_err())
            .map(Checked::name),
    );
    if args.input.is_cluster() && !unread.is_empty() {
        bail!("could not read {}", some_of(unread));
    }
    Ok(printed?)
}

/// Diagnoses every group, and puts the worst first.
fn diagnose<'a>(groups: &'a Groups, options: &Options, growth: f64) -> Vec<Checked<'a>> {
    let progress = output::progress_bar("checking");
    let mut all = Vec::new();
    for (name, history) in groups {
        progress(all.len() as f64 / groups.len() as f64);
        let history = history.as_ref().map_err(|error| format!("{error:#}"));
        let (diagnosis, source) = match history.and_then(|history| {
            Ok((
                Diagnosis::of(history, options).map_err(|error| error.to_string())?,
                history,
            ))
        }) {
            Ok((diagnosis, history)) => (diagnosis, Ok(history)),
            Err(reason) => (Diagnosis::unknown(name.clone()), Err(reason)),
        };
        all.push(Checked {
            diagnosis,
            source,
            growth,
        });
    }
    all.sort_by(|a, b| a.diagnosis.worst_first(&b.diagnosis));
    all
}

/// A check that could not be made must not pass for one that found nothing.
fn fail_on(sought: &[FailOn], groups: &[Checked<'_>]) -> Result<()> {
    let with_answer = |answer: Option<bool>| {
        let lists = sought.iter().filter_map(|sought| {
            let groups = groups
                .iter()
                .filter(|group| sought.is_in(&group.diagnosis) == answer);
            let names = Vec::from_iter(groups.map(Checked::name));
            (!names.is_empty()).then(|| format!("{} in {}", sought.name(), some_of(names)))
        });
        Some(Vec::from_iter(lists).join("; ")).filter(|lists| !lists.is_empty())
    };
    match (with_answer(Some(true)), with_answer(None)) {
        (Some(lists), _) => Err(found(format!("found {lists}"))),
        (None, Some(lists)) => bail!("the input does not show enough to rule out {lists}"),
        (None, None) => Ok(()),
    }
}

#[derive(Serialize)]
struct Json<'a> {
    groups: Vec<GroupJson<'a>>,
}

#[derive(Serialize)]
struct GroupJson<'a> {
    #[serde(flatten)]
    diagnosis: &'a Diagnosis,
    findings: Vec<FindingJson<'a>>,
    remedies: Vec<RemedyJson<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    error: Option<&'a String>,
}

#[derive(Serialize)]
struct FindingJson<'a> {
    #[serde(flatten)]
    finding: &'a Finding,
    text: String,
}

#[derive(Serialize)]
struct RemedyJson<'a> {
    #[serde(flatten)]
    remedy: &'a Remedy,
    text: String,
}

impl<'a> GroupJson<'a> {
    fn new(group: &'a Checked<'_>) -> Self {
        let (diagnosis, report) = (&group.diagnosis, group.report());
        let finding = |finding| {
            Some(FindingJson {
                finding,
                text: report?.finding(finding),
            })
        };
        let remedy = |remedy| {
            Some(RemedyJson {
                remedy,
                text: report?.remedy(remedy),
            })
        };
        Self {
            diagnosis,
            findings: diagnosis.findings().iter().filter_map(finding).collect(),
            remedies: diagnosis.remedies().iter().filter_map(remedy).collect(),
            error: group.source.as_ref().err(),
        }
    }
}
