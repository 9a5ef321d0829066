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
            let time = |size| Ok::<_, anyhow::Error>(time(workload, size, phase)?.as_secs_f64());
            let mut heap = |size| heaps.megabytes("sticky", workload, size, phase);
            let mut cells = vec![format!("{}, {phase}", workload.name())];
            for [small, large] in [
                [time(SMALL)? * 1e3, time(LARGE)? * 1e3],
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
                milliseconds(time(workload, size, phase)?),
                significant(heaps.megabytes("sticky", workload, size, phase)?),
            ]);
        }
    }
    Ok(table.into_section("weak spots"))
}

fn time(workload: Workload, size: usize, phase: Phase) -> Result<Duration> {
    let mut runner = Assign::new(Box::new(Sticky::new()));
    runner.load(&workload.input(size, phase))?;
    let time = median_time(&mut runner, WARM_UP, PATIENCE)?.expect("ours are waited for");
    let (name, shown) = (workload.name(), milliseconds(time));
    eprintln!("scaling: {name}, {phase}, {size} members: {shown} ms");
    Ok(time)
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
