//! Tries other settings under the group's strategy, and advises the few that help most.

use std::time::Duration;

use serde::Serialize;

use super::evidence::{ALIKE, Entry, Evidence};
use crate::churn::{Allowance, Event, Options, Outcome, Rollout, Shutdown};
use crate::words::{listed, percent, rounded, time};

const MOST_ADVISED: usize = 3;
const QUICK_HEARTBEAT: Duration = Duration::from_secs(1);
/// This was Java's default before Kafka 3.0, and is still sarama's.
const SHORT_SESSION: Duration = Duration::from_secs(10);
const ALL_AT_ONCE: Rollout = Rollout::deployment(Allowance::Percent(100), Allowance::Members(0));

/// What the events cost under one strategy with one setting changed.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Trial {
    setting: &'static str,
    strategy: String,
    paused_partition_seconds: f64,
    duration_seconds: f64,
}

struct Setting {
    /// The name in JSON.
    name: &'static str,
    change: fn(&mut Options),
    /// What to set, as the subject of a sentence.
    what: &'static str,
    price: String,
}

/// The trials that have been made.
#[derive(Default)]
pub struct Trials(pub Vec<Trial>);

impl Trials {
    fn play(
        &mut self,
        evidence: &Evidence<'_>,
        entry: Entry<'_>,
        setting: &Setting,
    ) -> Option<Outcome> {
        (evidence.inquiry.tries_settings && !evidence.is_long()).then_some(())?;
        let outcome = evidence.replay(entry, setting.change)?;
        self.0.push(Trial {
            setting: setting.name,
            strategy: entry.label().to_owned(),
            paused_partition_seconds: outcome.total().paused_partition_seconds(),
            duration_seconds: outcome.total().duration().as_secs_f64(),
        });
        Some(outcome)
    }

    /// Gives a shorter heartbeat interval for a KIP-848 row and the pause with it, if that helps.
    pub fn quick_heartbeat(
        &mut self,
        evidence: &Evidence<'_>,
        entry: Entry<'_>,
    ) -> Option<(Duration, f64)> {
        let outcome = self.play(evidence, entry, &kip848_heartbeat(evidence.options)?)?;
        let pause = outcome.total().paused_partition_seconds();
        (pause * ALIKE < entry.pause()).then_some((QUICK_HEARTBEAT, pause))
    }

    /// Tries each setting by itself under each of `subjects`. The one that saves most comes first.
    pub fn advise(&mut self, evidence: &Evidence<'_>, subjects: &[Entry<'_>]) -> Vec<String> {
        if evidence.inquiry.tries_settings && evidence.is_long() {
            return Vec::from_iter(untried(&settings(evidence)));
        }
        let mut helpful = Vec::new();
        for setting in settings(evidence) {
            let tried = subjects
                .iter()
                .filter_map(|&it| Some((it, self.play(evidence, it, &setting)?)));
            helpful.extend(describe(&setting, &Vec::from_iter(tried)));
        }
        helpful.sort_by(|a, b| b.0.total_cmp(&a.0));
        if let (Some((_, first)), true) = (helpful.first_mut(), evidence.inquiry.round_is_guessed) {
            *first += " What a setting saves depends on the round, which is a guess.";
        }
        helpful
            .into_iter()
            .take(MOST_ADVISED)
            .map(|(_, text)| text)
            .collect()
    }
}

fn untried(settings: &[Setting]) -> Option<String> {
    let names = listed(
        settings.iter().map(|it| it.name.replace('_', " ")),
        usize::MAX,
    );
    (!settings.is_empty()).then(|| {
        format!("This simulation is too long to repeat with other settings. Those that may help: {names}.")
    })
}

/// Gives the largest share of the pause that a setting saves, and the advice, if it helps at all.
fn describe(setting: &Setting, tried: &[(Entry<'_>, Outcome)]) -> Option<(f64, String)> {
    let pause = |outcome: &Outcome| outcome.total().paused_partition_seconds();
    let saving = |(before, after): &(Entry<'_>, Outcome)| 1.0 - pause(after) / before.pause();
    let helps = |(before, after): &&(Entry<'_>, Outcome)| pause(after) * ALIKE < before.pause();
    let (helped, others): (Vec<_>, Vec<_>) = tried.iter().partition(helps);
    let most = helped.iter().copied().map(saving).reduce(f64::max)?;
    let savings = helped.iter().map(|trial @ (before, after)| {
        format!(
            "{} off the pause under {} ({} to {})",
            percent(saving(trial)),
            before.label(),
            rounded(before.pause()),
            rounded(pause(after))
        )
    });
    let no_help = others
        .iter()
        .map(|(it, _)| format!(" It does not help under {}.", it.label()));
    let (before, after) = helped[0];
    let [was, is] = [before.outcome, after].map(rollout);
    let length = match is.as_secs_f64() * ALIKE < was.as_secs_f64() || is > was.mul_f64(ALIKE) {
        true => format!(" The rollout takes {} in place of {}.", time(is), time(was)),
        false => String::new(),
    };
    let text = format!(
        "{} takes {}.{}{length} The price: {}.",
        setting.what,
        Vec::from_iter(savings).join(", and "),
        String::from_iter(no_help),
        setting.price
    );
    Some((most, text))
}

fn rollout(outcome: &Outcome) -> Duration {
    let rollouts = outcome
        .events()
        .filter(|(event, _)| **event == Event::RollingRestart);
    rollouts.map(|(_, figures)| figures.duration()).sum()
}

/// The settings that could matter in these events, and that the group does not have already.
fn settings(evidence: &Evidence<'_>) -> Vec<Setting> {
    let options = evidence.options;
    let is_dynamic = evidence.static_members() == 0;
    let can_surge = is_dynamic && evidence.events.contains(&Event::RollingRestart);
    let surge = (can_surge && options.rollout != ALL_AT_ONCE).then(|| Setting {
        name: "surge",
        change: |options| options.rollout = ALL_AT_ONCE,
        what: "Starting all new pods at once (a Deployment with maxSurge 100% and maxUnavailable 0)",
        price: "room for twice the pods, and a bad release reaches all partitions at once".into(),
    });
    let close = evidence.kills().then(|| Setting {
        name: "clean_shutdown",
        change: |options| options.shutdown = Shutdown::Clean,
        what: "Closing the consumer on SIGTERM",
        price: "a shutdown hook, and a grace period in which it can finish".into(),
    });
    let timings = match evidence.broker_assigns() {
        true => [kip848_heartbeat(options), assignment_interval(options)],
        false => [heartbeat(options), session_timeout(evidence)],
    };
    [surge, close]
        .into_iter()
        .chain(timings)
        .flatten()
        .collect()
}

fn more_heartbeats(interval: Duration) -> String {
    let times = rounded(interval.div_duration_f64(QUICK_HEARTBEAT));
    format!("{times} times as many heartbeats for the broker to answer")
}

fn heartbeat(options: &Options) -> Option<Setting> {
    (options.heartbeat > QUICK_HEARTBEAT).then(|| Setting {
        name: "heartbeat",
        change: |options| options.heartbeat = QUICK_HEARTBEAT,
        what: "A 1 s heartbeat (heartbeat.interval.ms=1000)",
        price: more_heartbeats(options.heartbeat),
    })
}

fn session_timeout(evidence: &Evidence<'_>) -> Option<Setting> {
    let options = evidence.options;
    // A session should outlast three heartbeats, and a static member's whole restart.
    let is_safe = options.heartbeat * 3 <= SHORT_SESSION && evidence.static_members() == 0;
    let matters = evidence.kills() || evidence.crashes();
    (matters && is_safe && options.session_timeout > SHORT_SESSION).then(|| Setting {
        name: "session_timeout",
        change: |options| options.session_timeout = SHORT_SESSION,
        what: "A 10 s session timeout (session.timeout.ms=10000)",
        price: "a member that stalls or is cut off for 10 s is expelled".into(),
    })
}

fn kip848_heartbeat(options: &Options) -> Option<Setting> {
    (options.kip848.heartbeat > QUICK_HEARTBEAT).then(|| Setting {
        name: "heartbeat",
        change: |options| options.kip848.heartbeat = QUICK_HEARTBEAT,
        what: "A 1 s heartbeat (the group's consumer.heartbeat.interval.ms=1000, set on the broker)",
        price: more_heartbeats(options.kip848.heartbeat)
            + ", and its group.consumer.min.heartbeat.interval.ms must be lowered to allow it",
    })
}

fn assignment_interval(options: &Options) -> Option<Setting> {
    (!options.kip848.assignment_interval.is_zero()).then(|| Setting {
        name: "assignment_interval",
        change: |options| options.kip848.assignment_interval = Duration::ZERO,
        what: "Assigning at once (the group's consumer.assignment.interval.ms=0, set on the broker)",
        price: "the broker runs its assignor for every single change".into(),
    })
}
