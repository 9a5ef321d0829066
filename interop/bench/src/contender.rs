//! The calls that are measured, ours and the peers', behind one interface.

use std::process::Command;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use assignor::{Assignment, Group, RebalanceProtocol};

use crate::ours::{Assign, LeaderRound};
use crate::peer::Peer;
use crate::workloads::{Input, Phase, Workload};

/// A heap that never grows or faults during a call, and the collector with most throughput.
const JVM_OPTIONS: [&str; 6] = [
    "-Xms6g",
    "-Xmx6g",
    "-Xmn3g",
    "-XX:+UseParallelGC",
    "-XX:+AlwaysPreTouch",
    "-XX:+UseTransparentHugePages",
];

/// The JVM that a Java peer gets.
#[derive(Clone, Copy)]
pub(crate) enum Jvm {
    /// For timing.
    Fast,
    /// Starts quickly, for when only the results matter.
    Small,
}

impl Jvm {
    pub(crate) fn command(self) -> Command {
        match self {
            Self::Fast => harness::java_with(&JVM_OPTIONS, "bench.Bench"),
            Self::Small => harness::java("bench.Bench"),
        }
    }
}

/// One implementation of one call.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Contender {
    /// Our assign call, by the strategy's label.
    Ours(&'static str),
    OurRound,
    /// The jar's plug-in for brokers.
    JarPlugin,
    /// The jar's `cooperative-sticky` for Java consumers.
    JarClassic,
    BrokerUniform,
    FranzSticky,
    FranzRound,
    JavaCooperative,
    JavaRound,
    JavaRange,
    JavaRoundRobin,
}

impl Contender {
    pub fn title(self) -> String {
        match self {
            Self::Ours(strategy) => format!("assignor {strategy}"),
            Self::OurRound => "assignor".into(),
            Self::JarPlugin => "Jar sticky".into(),
            Self::JarClassic => "Jar cooperative-sticky".into(),
            Self::BrokerUniform => "Broker uniform".into(),
            Self::FranzSticky | Self::FranzRound => "franz-go".into(),
            Self::JavaCooperative | Self::JavaRound => "Java cooperative".into(),
            Self::JavaRange => "Java range".into(),
            Self::JavaRoundRobin => "Java roundrobin".into(),
        }
    }

    /// The rules that its result must obey.
    pub(crate) fn protocol(self) -> RebalanceProtocol {
        match self {
            Self::Ours("cooperative-sticky")
            | Self::OurRound
            | Self::JarClassic
            | Self::FranzRound
            | Self::JavaCooperative
            | Self::JavaRound => RebalanceProtocol::Cooperative,
            _ => RebalanceProtocol::Eager,
        }
    }

    /// The call whose work this one includes, so that it cannot finish where that one did not.
    pub(crate) fn includes(self) -> Option<Self> {
        match self {
            Self::JavaRound => Some(Self::JavaCooperative),
            Self::FranzRound => Some(Self::FranzSticky),
            _ => None,
        }
    }

    pub(crate) fn runs_on_jvm(self) -> bool {
        self.java_job().is_some()
    }

    fn java_job(self) -> Option<&'static str> {
        match self {
            Self::JarPlugin => Some("jar-plugin"),
            Self::JarClassic => Some("jar-classic"),
            Self::BrokerUniform => Some("uniform"),
            Self::JavaCooperative => Some("cooperative-sticky"),
            Self::JavaRound => Some("round"),
            Self::JavaRange => Some("range"),
            Self::JavaRoundRobin => Some("roundrobin"),
            _ => None,
        }
    }

    pub(crate) fn start(self, jvm: Jvm) -> Result<Box<dyn Runner>> {
        let mut runner = self.start_cold(jvm)?;
        if matches!(self, Self::JarPlugin | Self::JarClassic) {
            compile(&mut *runner)?;
        }
        Ok(runner)
    }

    pub(crate) fn start_cold(self, jvm: Jvm) -> Result<Box<dyn Runner>> {
        let go = |job| Peer::start(harness::go("bench").arg(job).env("GOGC", "400"));
        let java = |job| Peer::start(jvm.command().arg(job));
        Ok(match self {
            Self::Ours(strategy) => Box::new(Assign::new(assignor::strategy(strategy)?)),
            Self::OurRound => Box::new(LeaderRound::default()),
            Self::FranzSticky => Box::new(go("assign")?),
            Self::FranzRound => Box::new(go("round")?),
            Self::JarPlugin | Self::JarClassic => {
                jar::install();
                Box::new(java(self.java_job().expect("it is Java's"))?)
            }
            _ => Box::new(java(self.java_job().expect("the rest are Java's"))?),
        })
    }
}

/// Runs the jar on small groups until the JVM has compiled it. It has many times the code of any
/// Java peer, and the usual warm-up would time the compiler.
fn compile(jar: &mut dyn Runner) -> Result<()> {
    let each = Duration::from_secs(4);
    for workload in [Workload::Typical, Workload::Racks, Workload::Chain] {
        for phase in Phase::ALL {
            jar.load(&workload.input(Workload::Typical.size(), phase))?;
            let start = Instant::now();
            while start.elapsed() < each {
                jar.time(20, 100 * each)?.context("the jar is stuck")?;
            }
        }
    }
    Ok(())
}

/// A started [`Contender`].
pub(crate) trait Runner {
    /// Builds the call's arguments, in the implementation's own types.
    fn load(&mut self, input: &Input) -> Result<()>;

    /// Clears away the garbage that loading left, so that no timed call pays for it.
    fn collect_garbage(&mut self) -> Result<()> {
        Ok(())
    }

    /// Times each of `calls` calls. `None` means that a peer took over `limit` for them, and is
    /// of no more use. Ours are always waited for.
    fn time(&mut self, calls: u32, limit: Duration) -> Result<Option<Vec<Duration>>>;

    /// The last call's result. `input` is what was loaded, and `group` is made from it.
    fn result(&mut self, input: &Input, group: &Group) -> Result<Assignment>;
}
