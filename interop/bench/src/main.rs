//! The command behind `interop/run bench`.

use std::fs;
use std::time::Duration;

use anyhow::{Context, Result};
use bench::race::{self, Races};
use bench::report::{self, Section};
use bench::workloads::Workload;
use bench::{chart, first_call, quality, scaling, setup, solver};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Parser, ValueEnum, value_parser};

/// Measures assignor beside Java and franz-go, and prints Markdown tables.
#[derive(Parser)]
#[command(
    bin_name = "interop/run bench",
    after_help = "`interop/run bench partitioner` times the producer's keyed call instead, and \
                  `interop/run bench kip848` the coordinator. With no arguments at all, those run last."
)]
struct Args {
    /// What to measure [default: everything]
    parts: Vec<Part>,
    /// Time only this workload (repeatable)
    #[arg(long, value_parser = workload_parser(), conflicts_with = "publish")]
    workload: Vec<Workload>,
    /// Give up on a peer's call after this long
    #[arg(long, value_name = "SECONDS", default_value_t = 10, value_parser = value_parser!(u64).range(1..=3600))]
    limit: u64,
    /// Small groups of each kind to score for quality
    #[arg(long, value_name = "N", default_value_t = 1000, value_parser = value_parser!(u64).range(1..))]
    groups: u64,
    /// Also rewrite the tables in docs/performance.md, and docs/speed.svg
    #[arg(long)]
    publish: bool,
}

impl Args {
    fn limit(&self) -> Duration {
        Duration::from_secs(self.limit)
    }
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Part {
    /// Sticky's assign call
    Assign,
    /// The leader's round, bytes to bytes
    Round,
    /// Range and RoundRobin
    Classic,
    /// The jar's plug-in for brokers, beside the broker's own assignor
    Plugin,
    /// The first call of each of those two in a new JVM
    FirstCall,
    /// The jar's assignor for consumers, beside Java's own
    JarClassic,
    /// Sticky beside a general min-cost-flow solver, on hard shapes
    Solver,
    /// Our time and memory as groups grow
    Scaling,
    /// Every implementation's results against the optimum
    Quality,
}

fn workload_parser() -> impl TypedValueParser<Value = Workload> {
    PossibleValuesParser::new(Workload::ALL.map(Workload::name)).map(|name| {
        let mut all = Workload::ALL.into_iter();
        all.find(|workload| workload.name() == name)
            .expect("a listed name")
    })
}

fn main() -> Result<()> {
    let mut args = Args::parse();
    if args.parts.is_empty() {
        args.parts = Part::value_variants().to_vec();
    }
    if args.workload.is_empty() {
        args.workload = Workload::ALL.to_vec();
    }
    let limit = args.limit();
    let mut races = Races::new(&args.workload, limit);
    if args.parts != [Part::Quality] {
        show(&setup::describe(limit)?, &args)?;
    }
    // Each part is published as it ends, so that a run cut short keeps what it measured.
    for &part in &args.parts {
        for section in measure(part, &mut races, &args)? {
            show(&section, &args)?;
        }
    }
    Ok(())
}

fn measure(part: Part, races: &mut Races, args: &Args) -> Result<Vec<Section>> {
    Ok(match part {
        Part::Assign => {
            let results = races.run(&race::ASSIGN)?;
            if args.publish {
                fs::write(harness::interop_dir().join(CHART), chart::draw(&results))?;
            }
            vec![results.section()]
        }
        Part::Round => vec![races.run(&race::ROUND)?.section()],
        Part::Classic => vec![
            races.run(&race::RANGE)?.section(),
            races.run(&race::ROUND_ROBIN)?.section(),
        ],
        Part::Plugin => vec![races.run(&race::PLUGIN)?.section()],
        Part::FirstCall => vec![first_call::race(&args.workload)?],
        Part::JarClassic => vec![races.run(&race::JAR_CLASSIC)?.section()],
        Part::Solver => vec![solver::race(&args.workload)?],
        Part::Scaling => scaling::measure(&args.workload)?,
        Part::Quality => vec![quality::score(args.groups, args.limit())?],
    })
}

const CHART: &str = "../docs/speed.svg";
const PAGE: &str = "../docs/performance.md";
/// The page has these tables whole. It sums up the others in words.
const PUBLISHED: [&str; 5] = ["assign", "round", "plugin", "first call", "solver"];

fn show(section: &Section, args: &Args) -> Result<()> {
    println!("## {}\n\n{}", section.name, section.markdown);
    if args.publish && PUBLISHED.contains(&section.name) {
        let path = harness::interop_dir().join(PAGE);
        let page = fs::read_to_string(&path).with_context(|| format!("cannot read {PAGE}"))?;
        fs::write(&path, report::replace_section(&page, section)?)?;
    }
    Ok(())
}
