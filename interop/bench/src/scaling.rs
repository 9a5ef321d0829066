//! Our own time and memory: as groups grow, at a million partitions, and on the weak spots.

use std::collections::HashMap;
use std::env;
use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result};
use assignor::Sticky;

use crate::contender::Runner;
use crate::ours::Assign;
use crate::race::RACED;
use crate::report::{Section, Table, milliseconds, significant, thousands};
use crate::solver::SOLVED;
use crate::timing::median_time;
use crate::workloads::{Phase, Workload};

/// Each of these workloads is measured with this many members, and with ten times as many.
const SCALED: [(Workload, usize); 5] = [
    (Workload::Uniform, 1_000),
    (Workload::Random, 1_000),
    (Workload::Racks, 1_000),
    (Workload::Chain, 1_000),
    (Workload::Sparse, 2_000),
];
/// The two sizes take turns, since a shared machine's speed drifts from one second to the next.
const TURNS: usize = 5;

/// The members that give each workload a million partitions, or close to it.
const MILLION: [(Workload, usize); 5] = [
    (Workload::Uniform, 2_000),
    (Workload::OddOne, 2_000),
    (Workload::Random, 10_000),
    (Workload::Racks, 10_000),
    (Workload::Chain, 10_000),
];

pub fn measure(wanted: &[Workload]) -> Result<Vec<Section>> {
    let mut heaps = Heaps::default();
    Ok(vec![
        growth(wanted, &mut heaps)?,
        million(wanted, &mut heaps)?,
        weak_spots(wanted, &mut heaps)?,
    ])
}

fn growth(wanted: &[Workload], heaps: &mut Heaps) -> Result<Section> {
    let mut table = Table::new(["Workload", "Members", "Time grows", "Memory grows"], 1);
    for (workload, size) in SCALED.into_iter().filter(|it| wanted.contains(&it.0)) {
        for &phase in workload.phases() {
            let mut heap = |size| heaps.megabytes("sticky", workload, size, phase);
            table.row([
                workload.label(phase),
                format!("{} to {}", thousands(size), thousands(10 * size)),
                format!("{}×", significant(time_growth(workload, size, phase)?)),
                format!("{}×", significant(heap(10 * size)? / heap(size)?)),
            ]);
        }
    }
    Ok(table.into_section("scaling"))
}

fn million(wanted: &[Workload], heaps: &mut Heaps) -> Result<Section> {
    let strategies = ["sticky", "cooperative-sticky", "range", "roundrobin"];
    let mut header = vec!["Workload".to_owned(), "Members".to_owned()];
    header.extend(strategies.map(|strategy| format!("{strategy}, MB")));
    let mut table = Table::new(header, 1);
    for (workload, size) in MILLION.into_iter().filter(|it| wanted.contains(&it.0)) {
        for phase in Phase::ALL {
            let mut cells = vec![workload.label(phase), thousands(size)];
            for strategy in strategies {
                cells.push(significant(
                    heaps.megabytes(strategy, workload, size, phase)?,
                ));
            }
            table.row(cells);
        }
    }
    Ok(table.into_section("memory"))
}

fn weak_spots(wanted: &[Workload], heaps: &mut Heaps) -> Result<Section> {
    let mut table = Table::new(["Workload", "sticky, ms", "sticky, MB"], 1);
    for &workload in wanted
        .iter()
        .filter(|it| !RACED.contains(it) && !SOLVED.contains(it))
    {
        for &phase in workload.phases() {
            let size = workload.size();
            table.row([
                workload.label(phase),
                milliseconds(Case::new(workload, size, phase)?.time()?),
                significant(heaps.megabytes("sticky", workload, size, phase)?),
            ]);
        }
    }
    Ok(table.into_section("weak spots"))
}

/// Returns the median over the turns of how many times as long ten times the members take.
fn time_growth(workload: Workload, size: usize, phase: Phase) -> Result<f64> {
    let mut small = Case::new(workload, size, phase)?;
    let mut large = Case::new(workload, 10 * size, phase)?;
    let turns = (0..TURNS).map(|_| Ok(large.time()?.div_duration_f64(small.time()?)));
    let mut turns = turns.collect::<Result<Vec<_>>>()?;
    turns.sort_by(f64::total_cmp);
    Ok(turns[TURNS / 2])
}

/// `Sticky`, loaded with one group.
struct Case {
    name: String,
    runner: Assign,
}

impl Case {
    fn new(workload: Workload, size: usize, phase: Phase) -> Result<Self> {
        let mut runner = Assign::new(Box::new(Sticky::new()));
        runner.load(&workload.input(size, phase))?;
        let name = format!("{}, {size} members", workload.label(phase));
        Ok(Self { name, runner })
    }

    fn time(&mut self) -> Result<Duration> {
        let time = median_time(&mut self.runner)?;
        eprintln!("scaling: {}: {} ms", self.name, milliseconds(time));
        Ok(time)
    }
}

/// What the `heap` program printed, by its arguments. One run of it measures every strategy.
#[derive(Default)]
struct Heaps(HashMap<[String; 3], String>);

impl Heaps {
    fn megabytes(
        &mut self,
        strategy: &str,
        workload: Workload,
        size: usize,
        phase: Phase,
    ) -> Result<f64> {
        let program = env::current_exe()?.with_file_name("heap");
        let arguments = [workload.name().into(), size.to_string(), phase.to_string()];
        let output = self.0.entry(arguments).or_insert_with_key(|arguments| {
            harness::output_of(Command::new(program).args(arguments), b"")
        });
        let bytes = (output.lines())
            .find_map(|line| line.strip_prefix(strategy)?.strip_prefix(' '))
            .with_context(|| format!("no heap figure for {strategy}"))?;
        Ok(bytes.parse::<f64>()? / 1e6)
    }
}
