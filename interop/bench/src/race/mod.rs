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
use crate::timing::{JVM_WARM_UP, WARM_UP, median_times, repeat};
use crate::workloads::{Input, Phase, Workload};

pub use results::{Results, Row};

/// One table: our call, and the peers' calls that do the same job.
pub struct Race {
    name: &'static str,
    /// One phase is enough for strategies that ignore what members own.
    phases: &'static [Phase],
    /// Ratios are for the first. Any other is there for comparison.
    pub ours: &'static [Contender],
    /// The one that is usually fastest comes first.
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
    timed_out: Vec<Contender>,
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
}

impl Races {
    pub fn new(workloads: &[Workload], limit: Duration) -> Self {
        let raced = workloads.iter().filter(|workload| RACED.contains(workload));
        let cases = raced.flat_map(|&workload| {
            Phase::ALL.map(|phase| Case {
                workload,
                phase,
                input: OnceCell::new(),
                timed_out: Vec::new(),
            })
        });
        Self {
            cases: cases.collect(),
            limit,
        }
    }

    pub fn run(&mut self, race: &'static Race) -> Result<Results> {
        // Ours take turns with the first peer, and each other peer runs alone.
        let (first, others) = race.peers.split_at(1);
        let mut rows = Vec::new();
        for (name, mut times) in self.columns(race, &[race.ours, first].concat())? {
            let peers = times.split_off(race.ours.len());
            let ours = Option::from_iter(times).context("our call timed out")?;
            rows.push(Row { name, ours, peers });
        }
        for &peer in others {
            for (row, (_, times)) in rows.iter_mut().zip(self.columns(race, &[peer])?) {
                row.peers.extend(times);
            }
        }
        let limit = self.limit;
        Ok(Results { race, limit, rows })
    }

    /// Returns each case's name and some contenders' times. Only their processes are alive meanwhile.
    fn columns(&mut self, race: &Race, contenders: &[Contender]) -> Result<Vec<(String, Times)>> {
        let mut idle: Vec<_> = contenders.iter().map(|_| None).collect();
        let mut rows = Vec::new();
        let cases = self.cases.iter_mut();
        for case in cases.filter(|case| race.phases.contains(&case.phase)) {
            let name = case.name();
            let times = time_case(contenders, &mut idle, case, self.limit)
                .with_context(|| format!("{}: {contenders:?} on {name}", race.name))?;
            for (contender, time) in contenders.iter().zip(&times) {
                let shown = time.map_or("timed out".into(), |it| milliseconds(it) + " ms");
                eprintln!("{}: {} on {name}: {shown}", race.name, contender.title());
            }
            rows.push((name, times));
        }
        Ok(rows)
    }
}

/// Each contender's time on one case, or `None` if it timed out.
type Times = Vec<Option<Duration>>;

/// Times some contenders in turns. `idle` holds their runners between cases. One that times out
/// is not put back.
fn time_case(
    contenders: &[Contender],
    idle: &mut [Option<Box<dyn Runner>>],
    case: &mut Case,
    limit: Duration,
) -> Result<Times> {
    let mut entered = Vec::new();
    for (index, &contender) in contenders.iter().enumerate() {
        let timed_out = |part| case.timed_out.contains(&part);
        if !contender.includes().is_some_and(timed_out) {
            entered.push((index, prepare(contender, idle[index].take(), case)?));
        }
    }
    let mut runners: Vec<(&mut dyn Runner, _)> = (entered.iter_mut())
        .map(|(_, (runner, warm_up))| (&mut **runner as _, *warm_up))
        .collect();
    let medians = median_times(&mut runners, limit)?;
    let mut times = vec![None; contenders.len()];
    for ((index, (mut runner, _)), time) in entered.into_iter().zip(medians) {
        times[index] = time;
        if time.is_some() {
            check_result(contenders[index], &mut *runner, case.input())?;
            idle[index] = Some(runner);
        } else {
            case.timed_out.push(contenders[index]);
        }
    }
    Ok(times)
}

/// Returns a runner that has the case loaded, and the time that it needs to warm up.
fn prepare(
    contender: Contender,
    idle: Option<Box<dyn Runner>>,
    case: &Case,
) -> Result<(Box<dyn Runner>, Duration)> {
    let (mut runner, rehearsal) = match idle {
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
    Ok((runner, warm_up))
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
