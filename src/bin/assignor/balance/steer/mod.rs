//! Steers running groups whose consumers know nothing of it.
//!
//! `machine` decides for one group, with `classic`, `leader` and `kip848` for each protocol's part,
//! and does so through a `Link`. This file gives each group two threads: one steps the machine,
//! and one reads and judges offsets, so that neither delays a heartbeat.

mod advisor;
mod classic;
mod event;
mod kafka;
mod kip848;
mod leader;
mod link;
mod log;
mod machine;
mod session;
#[cfg(test)]
mod tests;

use std::collections::BTreeSet;
use std::io::Write;
use std::net::ToSocketAddrs;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{Sender, channel};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};

use metrics_exporter_prometheus::PrometheusBuilder;
use signal_hook::consts::{SIGINT, SIGTERM};

use self::advisor::{Advisor, MakeBalancer};
use self::event::Event;
use self::kafka::Kafka;
use self::link::Link;
use self::log::Log;
use self::machine::{Machine, Next, Options};
use self::session::{Session, Watcher};
use super::steer_args::SteerArgs;
use crate::cluster::{ClusterArgs, Config};
use crate::input::Note;
use crate::output::{Format, some_of};

/// How soon a waiting group notices a signal.
const SLICE: Duration = Duration::from_millis(250);

/// What all the groups share.
#[derive(Clone)]
struct Job {
    cluster: Arc<ClusterArgs>,
    options: Options,
    format: Format,
    make_balancer: MakeBalancer,
    is_stopping: Arc<AtomicBool>,
    lines: Sender<String>,
}

/// Runs until a signal, or until no group is left that it can steer.
pub fn run(
    args: SteerArgs,
    cluster: ClusterArgs,
    groups: Vec<String>,
    format: Format,
    make_balancer: MakeBalancer,
    out: &mut dyn Write,
) -> Result<()> {
    let mut notes = Vec::new();
    Config::of(&cluster, &mut notes)?;
    notes.iter().for_each(Note::tell);
    if let Some(address) = &args.metrics {
        serve_metrics(address).with_context(|| format!("cannot serve metrics at {address}"))?;
    }
    let is_stopping = Arc::new(AtomicBool::new(false));
    for signal in [SIGTERM, SIGINT] {
        // A second signal does not wait for a round to end.
        signal_hook::flag::register_conditional_shutdown(signal, 1, is_stopping.clone())?;
        signal_hook::flag::register(signal, is_stopping.clone())?;
    }
    let (lines, log) = channel();
    let options = Options {
        dry_run: args.dry_run,
        take_over: args.take_over,
    };
    let job = Job {
        cluster: Arc::new(cluster),
        options,
        format,
        make_balancer,
        is_stopping,
        lines,
    };
    let start = move |group: String| {
        let job = job.clone();
        thread::spawn(move || job.steer(&group))
    };
    let threads = Vec::from_iter(BTreeSet::from_iter(groups).into_iter().map(start));
    for line in log {
        // A log that nobody reads any more is no reason to abandon a group.
        let _ = writeln!(out, "{line}").and_then(|()| out.flush());
    }
    let mut faults = BTreeSet::new();
    for thread in threads {
        let outcome = thread
            .join()
            .unwrap_or_else(|panic| std::panic::resume_unwind(panic));
        faults.extend(outcome.err().map(|error| format!("{error:#}")));
    }
    ensure!(faults.is_empty(), "{}", some_of(faults));
    Ok(())
}

fn serve_metrics(address: &str) -> Result<()> {
    let address = address
        .to_socket_addrs()?
        .next()
        .context("it has no address")?;
    PrometheusBuilder::new()
        .with_http_listener(address)
        .install()?;
    log::describe_metrics();
    Ok(())
}

impl Job {
    fn steer(self, group: &str) -> Result<()> {
        let session = Session::open(&self.cluster)?;
        let watcher = Watcher::start(Session::open(&self.cluster)?, group, (self.make_balancer)());
        let mut kafka = Kafka::new(
            group,
            session,
            watcher,
            Log::new(group, self.format, self.lines),
        );
        let mut machine = Machine::new(self.options, Advisor::new(self.make_balancer));
        let is_stopping = || self.is_stopping.load(Ordering::Relaxed);
        loop {
            let was_stopping = is_stopping();
            let next = machine.step(&mut kafka, was_stopping);
            kafka
                .log
                .set_steering(machine.is_steering() && matches!(next, Next::Wait(_)));
            let until = match next {
                Next::Wait(time) => Instant::now() + time,
                Next::Stopped => {
                    kafka.tell(Event::Stopped);
                    return Ok(());
                }
                Next::Fenced => {
                    kafka.tell(Event::Fenced);
                    bail!("another copy has taken over group {group:?}");
                }
                Next::Refused(refusal) => {
                    kafka.tell(Event::CannotSteer(refusal));
                    bail!("cannot steer group {group:?}");
                }
            };
            while Instant::now() < until && is_stopping() == was_stopping {
                kafka
                    .session
                    .sleep(SLICE.min(until.saturating_duration_since(Instant::now())));
            }
        }
    }
}
