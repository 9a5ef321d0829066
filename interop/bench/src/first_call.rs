//! The first call of a broker's assignor, in a new JVM that has only made and configured it.

use std::time::Duration;

use anyhow::{Context, Result};

use crate::contender::{Contender, Jvm};
use crate::report::{Section, Table, milliseconds, significant};
use crate::workloads::{Input, Phase, Workload};

/// Each figure is the median over this many JVMs.
const JVMS: usize = 3;

pub fn race(wanted: &[Workload]) -> Result<Section> {
    let header = [
        "First call",
        "Jar sticky, ms",
        "Broker uniform, ms",
        "Ours ÷ theirs",
    ];
    let mut table = Table::new(header, 1);
    for workload in [Workload::Typical, Workload::Racks] {
        if wanted.contains(&workload) {
            let input = workload.input(workload.size(), Phase::Fresh);
            let ours = median(Contender::JarPlugin, &input)?;
            let theirs = median(Contender::BrokerUniform, &input)?;
            table.row([
                workload.label(Phase::Fresh),
                milliseconds(ours),
                milliseconds(theirs),
                format!("{}×", significant(ours.div_duration_f64(theirs))),
            ]);
        }
    }
    Ok(table.into_section("first call"))
}

fn median(contender: Contender, input: &Input) -> Result<Duration> {
    let mut times = Vec::new();
    for _ in 0..JVMS {
        let mut runner = contender.start_cold(Jvm::Fast)?;
        runner.load(input)?;
        runner.collect_garbage()?;
        let time = runner.time(1, Duration::from_secs(60))?;
        times.extend(time.context("the call is stuck")?);
    }
    times.sort_unstable();
    Ok(times[JVMS / 2])
}
