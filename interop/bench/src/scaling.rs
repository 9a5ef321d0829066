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
use crate::timing::{PATIENCE, WARM_UP, median_time};
use crate::workloads::{Phase, Workload};

const SCALED: [Workload; 4] = [
    Workload::Uniform,
    Workload::Random,
    Workload::Racks,
    Workload::Chain,
];
const SMALL: usize = 1_000;
const LARGE: usize = 10_000;
/// The two sizes take turns, since a shared machine's speed drifts from one second to the next.
const TURNS: usize = 9;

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
    let [small, large] = [SMALL, LARGE].map(thousands);
    let columns = |unit| [&small, &large].map(|size| format!("{size} members, {unit}"));
    let mut header = vec!["Workload".to_owned()];
    for unit in ["ms", "MB"] {
        header.extend(columns(unit));
        header.push("Growth".into());
    }
    let mut table = Table::new(header, 1);
    for workload in SCALED.into_iter().filter(|it| wanted.contains(it)) {
        for phase in Phase::ALL {
            let mut heap = |size| heaps.megabytes("sticky", workload, size, phase);
            let mut cells = vec![format!("{}, {phase}", workload.name())];
            for [small, large] in [
                times_in_turn(workload, phase)?.map(|time| time.as_secs_f64() * 1e3),
                [heap(SMALL)?, heap(LARGE)?],
            ] {
                cells.extend([small, large].map(significant));
                cells.push(format!("{}×", significant(large / small)));
            }
            table.row(cells);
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
            let mut cells = vec![format!("{}, {phase}", workload.name()), thousands(size)];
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
    for &workload in wanted.iter().filter(|it| !RACED.contains(it)) {
        for phase in Phase::ALL {
            let size = workload.size();
            table.row([
                format!("{}, {phase}", workload.name()),
                milliseconds(Case::new(workload, size, phase)?.time()?),
                significant(heaps.megabytes("sticky", workload, size, phase)?),
            ]);
        }
    }
    Ok(table.into_section("weak spots"))
}

/// The times of the small and the large group, in the turn whose ratio is the median.
fn times_in_turn(workload: Workload, phase: Phase) -> Result<[Duration; 2]> {
    let mut small = Case::new(workload, SMALL, phase)?;
    let mut large = Case::new(workload, LARGE, phase)?;
    let turns = (0..TURNS).map(|_| Ok([small.time()?, large.time()?]));
    let mut turns = turns.collect::<Result<Vec<_>>>()?;
    let growth = |[small, large]: &[Duration; 2]| large.div_duration_f64(*small);
    turns.sort_by(|a, b| growth(a).total_cmp(&growth(b)));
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
        let name = format!("{}, {phase}, {size} members", workload.name());
        Ok(Self { name, runner })
    }

    fn time(&mut self) -> Result<Duration> {
        let time = median_time(&mut self.runner, WARM_UP, PATIENCE)?.expect("ours are waited for");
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
