//! The options of a simulation: how they are given, and how the output states them.

use std::time::Duration;

use anyhow::Result;
use assignor::churn::{Allowance, Options, Rollout, Shutdown, Simulation, Traffic};
use assignor::diagnosis::{self, Diagnosis};
use assignor::{GroupState, Topic};
use serde::Serialize;

use crate::numbers::{self, parse_rate};
use crate::output::note;
use crate::units::time;
use crate::usage::misuse;

#[derive(clap::Args)]
pub struct SettingsArgs {
    /// Give every member a group.instance.id
    #[arg(long = "static", help_heading = "Restarts")]
    static_membership: bool,
    /// Members that restart or are scaled away are killed, and do not close cleanly
    #[arg(long, help_heading = "Restarts")]
    kill: bool,
    /// Roll as a Kubernetes Deployment does, and not one by one
    #[arg(long, help_heading = "Restarts")]
    deployment: bool,
    /// Pods allowed above the group's size; implies --deployment [default: 25%]
    #[arg(long, value_name = "N|N%", help_heading = "Restarts")]
    max_surge: Option<Allowance>,
    /// Pods allowed to be missing; implies --deployment [default: 25%]
    #[arg(long, value_name = "N|N%", help_heading = "Restarts")]
    max_unavailable: Option<Allowance>,

    /// session.timeout.ms [default: 45s]
    #[arg(long, value_name = "TIME", value_parser = time, help_heading = "Timings")]
    session_timeout: Option<Duration>,
    /// heartbeat.interval.ms [default: 3s]
    #[arg(long, value_name = "TIME", value_parser = time, help_heading = "Timings")]
    heartbeat: Option<Duration>,
    /// From the last member's rejoin until all are reading again [default: 1s]
    #[arg(long, value_name = "TIME", value_parser = time, help_heading = "Timings")]
    round: Option<Duration>,
    /// From launching a process until it asks to join [default: 10s]
    #[arg(long, value_name = "TIME", value_parser = time, help_heading = "Timings")]
    restart: Option<Duration>,
    /// How much longer a Deployment's pod may take, at random [default: 5s]
    #[arg(long, value_name = "TIME", value_parser = time, help_heading = "Timings")]
    jitter: Option<Duration>,
    /// group.initial.rebalance.delay.ms, which an empty group waits [default: 3s]
    #[arg(long, value_name = "TIME", value_parser = time, help_heading = "Timings")]
    initial_delay: Option<Duration>,

    /// Records produced over all partitions, as in 2000/s, 1600/min or 50000/h. It scales any
    /// measured rates [default: their sum]
    #[arg(long, value_name = "RATE", value_parser = parse_rate, requires = "capacity", help_heading = "Backlog")]
    rate: Option<f64>,
    /// Records that one consumer can handle, as in 400/min [default with --apart: what one that
    /// falls behind is seen to handle]
    #[arg(long, value_name = "RATE", value_parser = parse_rate, help_heading = "Backlog")]
    capacity: Option<f64>,

    /// Decides everything that is left to chance
    #[arg(long, value_name = "N", default_value_t = 0, help_heading = "Chance")]
    seed: u64,
    /// Report the median of this many runs [default: 9, fewer for long simulations]
    #[arg(long, value_name = "N", help_heading = "Chance")]
    runs: Option<u32>,
}

impl SettingsArgs {
    pub fn round_is_guessed(&self) -> bool {
        self.round.is_none()
    }

    pub fn options(&self) -> Result<Options> {
        let mut options = Options::default();
        options.session_timeout = self.session_timeout.unwrap_or(options.session_timeout);
        options.heartbeat = self.heartbeat.unwrap_or(options.heartbeat);
        options.round = self.round.unwrap_or(options.round);
        options.restart = self.restart.unwrap_or(options.restart);
        options.jitter = self.jitter.unwrap_or(options.jitter);
        options.initial_delay = self.initial_delay.unwrap_or(options.initial_delay);
        if self.deployment || self.max_surge.is_some() || self.max_unavailable.is_some() {
            options.rollout = Rollout::deployment(
                self.max_surge.unwrap_or_default(),
                self.max_unavailable.unwrap_or_default(),
            );
        }
        if self.kill {
            options.shutdown = Shutdown::Kill;
        }
        if let (Some(rate), Some(capacity)) = (self.rate, self.capacity) {
            options.traffic = Some(Traffic::per_second(rate, capacity)?);
        }
        options.static_membership = self.static_membership;
        options.seed = self.seed;
        options.runs = self.runs;
        Ok(options)
    }

    /// The traffic that was measured, for use where no `--rate` is given.
    pub fn measured_traffic(&self, state: &GroupState) -> Result<Option<Traffic>> {
        let capacity = match self.capacity {
            Some(given) => Some(given),
            None => observed_capacity(state)?,
        };
        let traffic = capacity.map(|capacity| Traffic::measured(state, capacity));
        traffic
            .transpose()
            .map_err(|error| match state.topics().any(Topic::has_rates) {
                true => error.into(),
                false => misuse(
                    "--capacity needs --rate, or rates that --apart measures from two describes",
                ),
            })
    }
}

fn observed_capacity(state: &GroupState) -> Result<Option<f64>> {
    if state.apart().is_none() {
        return Ok(None);
    }
    let capacity = Diagnosis::of(state, &diagnosis::Options::new())?.capacity();
    note(match capacity {
        Some(capacity) => format!(
            "a member that falls behind handles {}, which is taken as every member's; --capacity sets another",
            numbers::rate(capacity.round().max(1.0))
        ),
        None => "no member falls behind and so shows its capacity; give --capacity to see the lag"
            .into(),
    });
    Ok(capacity)
}

/// The values that a simulation used.
#[derive(Serialize)]
pub struct Settings {
    session_timeout_seconds: f64,
    heartbeat_seconds: f64,
    round_seconds: f64,
    restart_seconds: f64,
    jitter_seconds: f64,
    initial_delay_seconds: f64,
    deployment: Option<Deployment>,
    kill: bool,
    #[serde(rename = "static")]
    static_membership: bool,
    rate_per_second: Option<f64>,
    capacity_per_second: Option<f64>,
    seed: u64,
    runs: u32,
}

#[derive(Serialize)]
struct Deployment {
    max_surge: String,
    max_unavailable: String,
}

impl Settings {
    pub fn new(simulation: &Simulation) -> Self {
        let options = simulation.options();
        let deployment = match options.rollout {
            Rollout::Deployment {
                max_surge,
                max_unavailable,
                ..
            } => Some(Deployment {
                max_surge: max_surge.to_string(),
                max_unavailable: max_unavailable.to_string(),
            }),
            _ => None,
        };
        Self {
            session_timeout_seconds: options.session_timeout.as_secs_f64(),
            heartbeat_seconds: options.heartbeat.as_secs_f64(),
            round_seconds: options.round.as_secs_f64(),
            restart_seconds: options.restart.as_secs_f64(),
            jitter_seconds: options.jitter.as_secs_f64(),
            initial_delay_seconds: options.initial_delay.as_secs_f64(),
            deployment,
            kill: options.shutdown == Shutdown::Kill,
            static_membership: options.static_membership,
            rate_per_second: options.traffic.map(|traffic| traffic.rate()),
            capacity_per_second: options.traffic.map(|traffic| traffic.capacity()),
            seed: options.seed,
            runs: simulation.runs(),
        }
    }

    pub fn timings(&self, round_is_guessed: bool) -> String {
        let guess = if round_is_guessed { " (a guess)" } else { "" };
        format!(
            "session timeout {}s, heartbeat {}s, round {}s{guess}, restart {}s, initial delay {}s",
            self.session_timeout_seconds,
            self.heartbeat_seconds,
            self.round_seconds,
            self.restart_seconds,
            self.initial_delay_seconds
        )
    }

    pub fn restarts(&self, has_static_members: bool) -> String {
        let order = match &self.deployment {
            None => "one by one".to_owned(),
            Some(_) if has_static_members => {
                "as a StatefulSet, one at a time, since members are static".to_owned()
            }
            Some(deployment) => format!(
                "as a Deployment (max surge {}, max unavailable {}, jitter {}s)",
                deployment.max_surge, deployment.max_unavailable, self.jitter_seconds
            ),
        };
        let shutdown = if self.kill {
            "killed"
        } else {
            "closed cleanly"
        };
        format!("{order}, {shutdown}")
    }

    pub fn chance(&self) -> String {
        match self.runs {
            1 => format!("one run, seed {}", self.seed),
            runs => format!("the median of {runs} runs, seed {}", self.seed),
        }
    }
}
