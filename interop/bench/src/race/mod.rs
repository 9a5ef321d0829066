//! Times our call and the peers' on the same workloads, and checks every result.

mod results;
#[cfg(test)]
mod tests;

use std::cell::OnceCell;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use assignor::{Assignment, Diff, Quality, RebalanceProtocol, verify};

use crate::contender::{Contender, Jvm, Runner};
use crate::report::milliseconds;
use crate::timing::{JVM_WARM_UP, WARM_UP, median_time, repeat};
use crate::workloads::{Input, Phase, Workload};

pub use results::{Results, Row};

/// One table: our call, and the peers' calls that do the same job.
pub struct Race {
    name: &'static str,
    /// One phase is enough for strategies that ignore what members own.
    phases: &'static [Phase],
    /// Ratios are for the first. Any other is there for comparison.
    pub ours: &'static [Contender],
    pub peers: &'static [Contender],
}

pub const ASSIGN: Race = Race {
    name: "assign",
    phases: &Phase::ALL,
    ours: &[
        Contender::Ours("sticky"),
        Contender::Ours("cooperative-sticky"),
    ],
    peers: &[
        Contender::BrokerUniform,
        Contender::FranzSticky,
        Contender::JavaCooperative,
    ],
};

pub const ROUND: Race = Race {
    name: "round",
    phases: &Phase::ALL,
    ours: &[Contender::OurRound],
    peers: &[Contender::FranzRound, Contender::JavaRound],
};

pub const RANGE: Race = Race {
    name: "range",
    phases: &[Phase::Fresh],
    ours: &[Contender::Ours("range")],
    peers: &[Contender::JavaRange],
};

pub const ROUND_ROBIN: Race = Race {
    name: "roundrobin",
    phases: &[Phase::Fresh],
    ours: &[
        Contender::Ours("roundrobin"),
        Contender::Ours("roundrobin-java"),
    ],
    peers: &[Contender::JavaRoundRobin],
};

pub const PLUGIN: Race = Race {
    name: "plugin",
    phases: &Phase::ALL,
    ours: &[Contender::JarPlugin],
    peers: &[Contender::BrokerUniform],
};

pub const JAR_CLASSIC: Race = Race {
    name: "jar-classic",
    phases: &Phase::ALL,
    ours: &[Contender::JarClassic],
    peers: &[Contender::JavaCooperative],
};

/// The other workloads watch weak spots of our own method.
pub const RACED: &[Workload] = Workload::ALL.split_at(7).0;

/// The size of the group on which a JVM compiles a workload's code before the real one is timed.
const REHEARSAL_MEMBERS: usize = 20;
const FIRST_REHEARSAL: Duration = Duration::from_millis(2_000);
const LATER_REHEARSAL: Duration = Duration::from_millis(200);

struct Case {
    workload: Workload,
    phase: Phase,
    input: OnceCell<Input>,
}

impl Case {
    fn name(&self) -> String {
        self.workload.label(self.phase)
    }

    fn input(&self) -> &Input {
        let generate = || self.workload.input(self.workload.size(), self.phase);
        self.input.get_or_init(generate)
    }
}

/// What the races of one run share: the inputs, and who has timed out on which.
pub struct Races {
    cases: Vec<Case>,
    limit: Duration,
    timed_out: Vec<(Contender, usize)>,
}

impl Races {
    pub fn new(workloads: &[Workload], limit: Duration) -> Self {
        let raced = workloads.iter().filter(|workload| RACED.contains(workload));
        let cases = raced.flat_map(|&workload| {
            Phase::ALL.map(|phase| Case {
                workload,
                phase,
                input: OnceCell::new(),
            })
        });
        Self {
            cases: cases.collect(),
            limit,
            timed_out: Vec::new(),
        }
    }

    pub fn run(&mut self, race: &'static Race) -> Result<Results> {
        let row = |case: &Case| Row {
            name: case.name(),
            ours: Vec::new(),
            peers: Vec::new(),
        };
        let mut rows: Vec<_> = self
            .cases
            .iter()
            .filter(|case| race.phases.contains(&case.phase))
            .map(row)
            .collect();
        for &contender in race.ours {
            for (row, time) in rows.iter_mut().zip(self.column(race, contender)?) {
                row.ours.push(time.expect("ours are waited for"));
            }
        }
        for &contender in race.peers {
            for (row, time) in rows.iter_mut().zip(self.column(race, contender)?) {
                row.peers.push(time);
            }
        }
        let limit = self.limit;
        Ok(Results { race, limit, rows })
    }

    /// One contender on every case. Only its process is alive meanwhile.
    fn column(&mut self, race: &Race, contender: Contender) -> Result<Vec<Option<Duration>>> {
        let mut runner = None;
        let mut times = Vec::new();
        let cases = self.cases.iter().enumerate();
        for (index, case) in cases.filter(|(_, case)| race.phases.contains(&case.phase)) {
            let what = format!("{}: {} on {}", race.name, contender.title(), case.name());
            let time = match contender.includes() {
                Some(part) if self.timed_out.contains(&(part, index)) => None,
                _ => time_case(contender, &mut runner, case, self.limit).context(what.clone())?,
            };
            match time {
                Some(time) => eprintln!("{what}: {} ms", milliseconds(time)),
                None => {
                    eprintln!("{what}: timed out");
                    self.timed_out.push((contender, index));
                }
            }
            times.push(time);
        }
        Ok(times)
    }
}

/// `idle` holds the runner between cases. One that times out is not put back, which stops it.
fn time_case(
    contender: Contender,
    idle: &mut Option<Box<dyn Runner>>,
    case: &Case,
    limit: Duration,
) -> Result<Option<Duration>> {
    let (mut runner, rehearsal) = match idle.take() {
        Some(runner) => (runner, LATER_REHEARSAL),
        None => (contender.start(Jvm::Fast)?, FIRST_REHEARSAL),
    };
    let warm_up = if contender.runs_on_jvm() {
        runner.load(&case.workload.input(REHEARSAL_MEMBERS, case.phase))?;
        repeat(&mut *runner, rehearsal, 1)?;
        JVM_WARM_UP
    } else {
        WARM_UP
    };
    runner.load(case.input())?;
    let time = median_time(&mut *runner, warm_up, limit)?;
    if time.is_some() {
        check_result(contender, &mut *runner, case.input())?;
        *idle = Some(runner);
    }
    Ok(time)
}

/// Fails unless the result is valid and shows that the contender was given this very group.
fn check_result(contender: Contender, runner: &mut dyn Runner, input: &Input) -> Result<()> {
    let group = input.group();
    let previous = input.previous(&group);
    let result = runner.result(input, &group)?;
    verify(&group, &previous, &result, contender.protocol())?;
    let ours = |strategy| assignor::strategy(strategy)?.assign(&group, &previous);
    match contender {
        Contender::JavaRange => ensure!(result == ours("range")?, "it differs from ours"),
        Contender::JavaRoundRobin => {
            ensure!(result == ours("roundrobin-java")?, "it differs from ours");
        }
        Contender::Ours("range" | "roundrobin" | "roundrobin-java") => {}
        Contender::JarClassic => {
            ensure!(
                result == ours("cooperative-sticky")?,
                "it differs from ours"
            );
        }
        // Its topics have ids in place of names, so it breaks ties in another order.
        Contender::JarPlugin => ensure!(
            kept(&previous, &result) == kept(&previous, &ours("sticky")?)
                && Quality::of(&group, &result).local()
                    == Quality::of(&group, &ours("sticky")?).local(),
            "it is not as good as ours"
        ),
        // Far above what chance keeps, and far below what any sticky assignor does.
        _ => ensure!(
            kept(&previous, &result) * 4 >= kept(&previous, &ours("sticky")?),
            "it takes no notice of what the members own"
        ),
    }
    Ok(())
}

/// How many partitions stay with their owner.
fn kept(previous: &Assignment, result: &Assignment) -> usize {
    let diff = Diff::new(previous, result);
    diff.revoked(RebalanceProtocol::Eager) - diff.revoked(RebalanceProtocol::Cooperative)
}
