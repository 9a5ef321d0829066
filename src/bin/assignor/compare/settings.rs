//! The settings that a simulation used, as the output states them.

use assignor::churn::{Rollout, Shutdown, Simulation};
use serde::Serialize;

/// The values that a simulation used.
#[derive(Serialize)]
pub struct Settings {
    session_timeout_seconds: f64,
    heartbeat_seconds: f64,
    round_seconds: f64,
    restart_seconds: f64,
    jitter_seconds: f64,
    initial_delay_seconds: f64,
    kip848_session_timeout_seconds: f64,
    kip848_heartbeat_seconds: f64,
    kip848_assignment_interval_seconds: f64,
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
            kip848_session_timeout_seconds: options.kip848.session_timeout.as_secs_f64(),
            kip848_heartbeat_seconds: options.kip848.heartbeat.as_secs_f64(),
            kip848_assignment_interval_seconds: options.kip848.assignment_interval.as_secs_f64(),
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
            "round {}s{guess}, restart {}s",
            self.round_seconds, self.restart_seconds
        )
    }

    pub fn classic(&self) -> String {
        format!(
            "session timeout {}s, heartbeat {}s, initial delay {}s",
            self.session_timeout_seconds, self.heartbeat_seconds, self.initial_delay_seconds
        )
    }

    pub fn kip848(&self) -> String {
        format!(
            "session timeout {}s, heartbeat {}s, assignment interval {}s",
            self.kip848_session_timeout_seconds,
            self.kip848_heartbeat_seconds,
            self.kip848_assignment_interval_seconds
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
