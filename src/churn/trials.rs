//! Plays the events again: with other rounds to see whether a saving holds, and with other
//! settings to find more.

use std::collections::HashMap;
use std::fmt::{self, Display};
use std::time::Duration;

use serde::Serialize;

use super::ranking::{ALIKE, Played, Verdict};
use super::{Allowance, Event, Figures, Inquiry, Options, Outcome, Rollout, Shutdown, Simulation};
use crate::GroupProtocol;

/// The rounds with which a saving must hold if the real one is not known, in milliseconds. The
/// first was measured on a broker, with members that do no work.
const ROUNDS: [u64; 3] = [20, 1000, 150];
/// Above this, playing the events again for every setting would take more than a few seconds.
const MOST_WORK_TO_REPEAT: u64 = 5_000_000;
/// A long simulation tries other rounds on this many of the restarts of a one-by-one rollout.
const SAMPLED_RESTARTS: usize = 25;

const QUICK_HEARTBEAT: Duration = Duration::from_secs(1);
/// This was Java's default before Kafka 3.0, and is still sarama's.
const SHORT_SESSION: Duration = Duration::from_secs(10);
const ALL_AT_ONCE: Rollout = Rollout::deployment(Allowance::Percent(100), Allowance::Members(0));

/// A change to the [`Options`] that may shorten the pause.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Setting {
    /// A Deployment starts all new pods at once, and keeps the old ones until then.
    Surge,
    /// Members close their consumers, and are not killed.
    CleanShutdown,
    /// Heartbeats are 1 s apart.
    Heartbeat,
    /// A classic session ends after 10 s.
    SessionTimeout,
    /// A KIP-848 broker computes a new target at once.
    AssignmentInterval,
    /// Every member has an instance id.
    StaticMembership,
}

impl Setting {
    fn apply(self, options: &mut Options) {
        match self {
            Self::Surge => options.rollout = ALL_AT_ONCE,
            Self::CleanShutdown => options.shutdown = Shutdown::Clean,
            Self::Heartbeat => {
                options.heartbeat = options.heartbeat.min(QUICK_HEARTBEAT);
                options.kip848.heartbeat = options.kip848.heartbeat.min(QUICK_HEARTBEAT);
            }
            Self::SessionTimeout => options.session_timeout = SHORT_SESSION,
            Self::AssignmentInterval => options.kip848.assignment_interval = Duration::ZERO,
            Self::StaticMembership => options.static_membership = true,
        }
    }

    /// The settings that could matter in these events, and that the group does not have already.
    fn worth_trying(simulation: &Simulation, protocol: GroupProtocol) -> Vec<Self> {
        let (options, events) = (simulation.options(), simulation.events());
        let mut members = simulation.state.members();
        let all_dynamic = members.clone().all(|member| member.instance_id().is_none());
        let some_dynamic = all_dynamic || members.any(|member| member.instance_id().is_none());
        let [all_dynamic, some_dynamic] =
            [all_dynamic, some_dynamic].map(|dynamic| dynamic && !options.static_membership);
        let restarts = events.iter().any(Event::is_restart);
        let stops = restarts || events.iter().any(|event| matches!(event, Event::Scale(_)));
        let kills = options.shutdown == Shutdown::Kill && some_dynamic && stops;
        let waits = kills || events.iter().any(|event| matches!(event, Event::Crash(_)));
        let rolls = events.contains(&Event::RollingRestart) && options.rollout != ALL_AT_ONCE;
        let is_classic = protocol == GroupProtocol::Classic;
        let heartbeat = match is_classic {
            true => options.heartbeat,
            false => options.kip848.heartbeat,
        };
        // A session must outlast three heartbeats, and a static member's whole restart.
        let may_shorten = is_classic && all_dynamic && heartbeat * 3 <= SHORT_SESSION;
        let may_shorten = may_shorten && options.session_timeout > SHORT_SESSION;
        let has_interval = !is_classic && !options.kip848.assignment_interval.is_zero();
        let settings = [
            (Self::Surge, rolls && all_dynamic),
            (Self::CleanShutdown, kills),
            (Self::Heartbeat, heartbeat > QUICK_HEARTBEAT),
            (Self::SessionTimeout, waits && may_shorten),
            (Self::AssignmentInterval, has_interval),
            (Self::StaticMembership, restarts && some_dynamic),
        ];
        let settings = settings.into_iter().filter(|(_, applies)| *applies);
        settings.map(|(setting, _)| setting).collect()
    }
}

/// A change that is worth making, with its figures. It displays as one line of them.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Advice {
    /// The setting to change. Without one, the change is to the strategy of `after`.
    pub setting: Option<Setting>,
    /// The events without the change. For a setting, that is under the recommended strategy.
    pub before: Outcome,
    /// The events with the change.
    pub after: Outcome,
    /// The least share of the pause that it saves, over the rounds that were tried. It is 0 for a
    /// strategy that is advised for [another reason](Verdict).
    pub least_saving: f64,
}

impl Display for Advice {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let change = self.setting.map(|setting| format!("+ {setting:?}"));
        let change = change.unwrap_or_else(|| format!("-> {}", self.after.strategy()));
        let from = self.before.strategy();
        let [before, after] = [&self.before, &self.after].map(paused);
        write!(
            formatter,
            "{from} {change}: paused {before:.1} -> {after:.1}"
        )
    }
}

/// What the events cost under one strategy with one setting changed.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub(super) struct Trial {
    setting: Setting,
    strategy: String,
    paused_partition_seconds: f64,
    duration_seconds: f64,
}

pub(super) struct Replays<'a> {
    simulation: &'a Simulation,
    inquiry: &'a Inquiry,
    pub is_long: bool,
    /// The pauses with other rounds, by label and setting.
    known: HashMap<(&'a str, Option<Setting>, Duration), Option<f64>>,
    pub trials: Vec<Trial>,
}

impl<'a> Replays<'a> {
    pub fn new(simulation: &'a Simulation, inquiry: &'a Inquiry, played: &[Played<'_>]) -> Self {
        let work = played.iter().map(|played| {
            let total = played.outcome.total();
            total.rebalances()
                * simulation.initial.size(total.members())
                * u64::from(simulation.runs())
        });
        Self {
            simulation,
            inquiry,
            is_long: work.max() > Some(MOST_WORK_TO_REPEAT),
            known: HashMap::new(),
            trials: Vec::new(),
        }
    }

    /// Tries each setting by itself, and advises those that help. A long simulation tries only
    /// static membership, under which a restart takes no rebalance.
    pub fn try_settings(&mut self, played: Played<'a>) -> Vec<Advice> {
        let mut settings = Setting::worth_trying(self.simulation, played.row.protocol());
        settings.retain(|&setting| !self.is_long || setting == Setting::StaticMembership);
        settings.retain(|_| self.inquiry.tries_settings);
        let advise = |setting| {
            let after = self.play(played, Some(setting), |_| {})?;
            self.trials.push(Trial {
                setting,
                strategy: played.label().to_owned(),
                paused_partition_seconds: paused(&after),
                duration_seconds: after.total().duration().as_secs_f64(),
            });
            let verdict = self.confirm(played, played, Some(setting), paused(&after));
            verdict.is_advised().then(|| Advice {
                setting: Some(setting),
                before: played.outcome.clone(),
                least_saving: verdict.saving(),
                after,
            })
        };
        settings.into_iter().filter_map(advise).collect()
    }

    /// Says whether `new` with `setting`, which pauses for `pause`, beats `old` with every round
    /// that the group may have.
    pub fn confirm(
        &mut self,
        old: Played<'a>,
        new: Played<'a>,
        setting: Option<Setting>,
        pause: f64,
    ) -> Verdict {
        if pause * ALIKE >= old.pause() {
            return Verdict::NoGain;
        }
        let mut least = 1.0 - pause / old.pause();
        for round in ROUNDS.map(Duration::from_millis) {
            if !self.inquiry.round_is_guessed || round == self.simulation.options().round {
                continue;
            }
            let before = self.pause(old, None, round);
            let pauses = before.zip(self.pause(new, setting, round));
            match pauses.map(|(before, after)| after / before) {
                Some(ratio) if ratio * ALIKE < 1.0 => least = least.min(1.0 - ratio),
                ratio => return Verdict::DependsOnRound { round, ratio },
            }
        }
        Verdict::PausesLess(least)
    }

    /// The pause with another round.
    fn pause(
        &mut self,
        played: Played<'a>,
        setting: Option<Setting>,
        round: Duration,
    ) -> Option<f64> {
        let key = (played.label(), setting, round);
        if let Some(&known) = self.known.get(&key) {
            return known;
        }
        let is_sampled = self.is_long && self.simulation.options().rollout == Rollout::OneByOne;
        let sample = if is_sampled {
            SAMPLED_RESTARTS
        } else {
            usize::MAX
        };
        let outcome = self.play(played, setting, |options| {
            (options.round, options.most_restarts) = (round, sample);
        });
        let whole = |(event, figures): (&Event, &Figures)| {
            let restarts = if *event == Event::RollingRestart {
                figures.members()
            } else {
                1
            };
            figures.paused_partition_seconds() * (restarts as f64 / sample as f64).max(1.0)
        };
        let pause = outcome.map(|outcome| outcome.events().map(whole).sum());
        *self.known.entry(key).or_insert(pause)
    }

    /// The comparison stands without a replay, so one that fails, as from too much work, costs
    /// only the advice that needed it.
    fn play(
        &self,
        played: Played,
        setting: Option<Setting>,
        change: impl FnOnce(&mut Options),
    ) -> Option<Outcome> {
        let mut options = self.simulation.options().clone();
        options.runs = Some(self.simulation.runs());
        change(&mut options);
        // No advice needs the lag of a replay, and it takes time to work out.
        options.traffic = None;
        setting.inspect(|setting| setting.apply(&mut options));
        let events = self.simulation.events().to_vec();
        let simulation = Simulation::new(&self.simulation.state, events, options);
        simulation.ok()?.run_row(played.row).ok()
    }
}

fn paused(outcome: &Outcome) -> f64 {
    outcome.total().paused_partition_seconds()
}
