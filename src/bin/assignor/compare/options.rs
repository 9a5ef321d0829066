//! The options of a simulation, as the command line gives them.

use std::time::Duration;

use anyhow::Result;
use assignor::churn::{Allowance, Kip848Timings, Options, Rollout, Shutdown, Traffic};
use assignor::diagnosis::{self, Diagnosis};
use assignor::history::History;
use assignor::{GroupState, Topic};

use crate::numbers::{self, parse_rate, time};
use crate::output::note;
use crate::usage::misuse;

/// Under KIP-848 every heartbeat is simulated, so a shorter interval than this would take long.
const SHORTEST_SHARED_HEARTBEAT: Duration = Duration::from_millis(100);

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

    /// session.timeout.ms, under both protocols [default: 45s]
    #[arg(long, value_name = "TIME", value_parser = time, help_heading = "Timings")]
    session_timeout: Option<Duration>,
    /// heartbeat.interval.ms, under both protocols [default: 3s; 5s under KIP-848]
    #[arg(long, value_name = "TIME", value_parser = time, help_heading = "Timings")]
    heartbeat: Option<Duration>,
    /// From the last member's rejoin until all are reading again [default: 1s]
    #[arg(long, value_name = "TIME", value_parser = time, help_heading = "Timings")]
    pub round: Option<Duration>,
    /// From launching a process until it asks to join [default: 10s]
    #[arg(long, value_name = "TIME", value_parser = time, help_heading = "Timings")]
    restart: Option<Duration>,
    /// How much longer a Deployment's pod may take, at random [default: 5s]
    #[arg(long, value_name = "TIME", value_parser = time, help_heading = "Timings")]
    jitter: Option<Duration>,
    /// group.initial.rebalance.delay.ms, which an empty group waits [default: 3s]
    #[arg(long, value_name = "TIME", value_parser = time, help_heading = "Timings")]
    initial_delay: Option<Duration>,

    /// The broker's group.consumer.session.timeout.ms [default: --session-timeout, or 45s]
    #[arg(long, value_name = "TIME", value_parser = time, help_heading = "KIP-848")]
    kip848_session_timeout: Option<Duration>,
    /// The broker's group.consumer.heartbeat.interval.ms [default: --heartbeat, or 5s]
    #[arg(long, value_name = "TIME", value_parser = time, help_heading = "KIP-848")]
    kip848_heartbeat: Option<Duration>,
    /// The broker's group.consumer.assignment.interval.ms [default: 1s]
    #[arg(long, value_name = "TIME", value_parser = time, help_heading = "KIP-848")]
    kip848_assignment_interval: Option<Duration>,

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
    pub fn options(&self) -> Result<Options> {
        let mut options = Options::default();
        options.session_timeout = self.session_timeout.unwrap_or(options.session_timeout);
        options.heartbeat = self.heartbeat.unwrap_or(options.heartbeat);
        options.round = self.round.unwrap_or(options.round);
        options.restart = self.restart.unwrap_or(options.restart);
        options.jitter = self.jitter.unwrap_or(options.jitter);
        options.initial_delay = self.initial_delay.unwrap_or(options.initial_delay);
        self.set_kip848(&mut options.kip848);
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

    /// The classic timings carry over only where they are valid under KIP-848 too, so that options
    /// which suit the classic rows never fail the comparison.
    fn set_kip848(&self, timings: &mut Kip848Timings) {
        let shared_heartbeat = self.heartbeat.filter(|&it| it >= SHORTEST_SHARED_HEARTBEAT);
        let shared_heartbeat = shared_heartbeat.filter(|&it| {
            self.kip848_session_timeout
                .is_none_or(|session| it < session)
        });
        timings.heartbeat = self
            .kip848_heartbeat
            .or(shared_heartbeat)
            .unwrap_or(timings.heartbeat);
        let shared_session = self.session_timeout.filter(|&it| it > timings.heartbeat);
        let session = self.kip848_session_timeout.or(shared_session);
        timings.session_timeout = session.unwrap_or(timings.session_timeout);
        let interval = self.kip848_assignment_interval;
        timings.assignment_interval = interval.unwrap_or(timings.assignment_interval);
    }

    /// What `check` says of a group, given the same capacity.
    pub fn diagnose(&self, history: &History) -> Result<Diagnosis> {
        let options = self
            .capacity
            .map(|capacity| diagnosis::Options::new().with_capacity(capacity));
        let options = options.transpose().map_err(misuse)?.unwrap_or_default();
        Ok(Diagnosis::of(history, &options)?)
    }

    /// The measured rates, and the capacity that the diagnosis goes by.
    pub fn measured_traffic(
        &self,
        state: &GroupState,
        diagnosis: &Diagnosis,
    ) -> Result<Option<Traffic>> {
        if !state.topics().any(Topic::has_rates) {
            let message = "--capacity needs --rate, or rates measured from several describes";
            return self.capacity.map_or(Ok(None), |_| Err(misuse(message)));
        }
        let Some(capacity) = diagnosis.capacity() else {
            note("no member is seen at its limit; give --capacity to see the lag");
            return Ok(None);
        };
        if diagnosis.capacity_is_observed() {
            let seen = numbers::rate(capacity.round().max(1.0));
            note(format!(
                "a member is seen to handle {seen}, which is taken as the capacity"
            ));
        }
        Ok(Some(Traffic::measured(state, capacity)?))
    }
}
