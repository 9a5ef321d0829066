//! The advice of `assignor compare`. Every figure in it is one of the tables', or of a replay that
//! the sentence names, and all that it says of the real group is the diagnosis'.

use std::time::Duration;

use assignor::churn::{
    Advice, Backlog, Comparison, Condition, Event, Figures, Inquiry, Outcome, Setting, Simulation,
    Verdict,
};
use assignor::diagnosis::{FindingKind, Remedy};
use assignor::{GroupProtocol, GroupState, catalog};
use serde::Serialize;

use super::check::Report;
use super::switching::how_to_switch;
use super::{counted, paragraph, percent, rounded, time};
use crate::member_ids::ShortIds;
use crate::numbers::decimal;

/// What a piece of advice is about.
#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    OwnAssignor,
    Capacity,
    Unread,
    UnevenTraffic,
    Strategy,
    GuessedRound,
    CoPartitioning,
    Migration,
    Setting,
    StaticMembership,
    CrossRack,
    SessionTimeout,
    OtherClients,
}

impl Kind {
    /// Whether such advice can be a reason not to follow the recommendation, or to do more.
    pub fn qualifies(self) -> bool {
        use Kind::*;
        matches!(self, Capacity | Unread | UnevenTraffic | CoPartitioning)
    }

    /// Whether it is a condition of the piece before it, and so must be printed with that.
    pub fn is_caveat(self) -> bool {
        matches!(self, Self::CoPartitioning | Self::UnevenTraffic)
    }

    /// Whether it only explains the figures, and recommends nothing.
    pub fn is_remark(self) -> bool {
        matches!(self, Self::CrossRack | Self::OtherClients)
    }
}

#[derive(Serialize)]
pub struct Piece {
    pub kind: Kind,
    pub text: String,
}

/// All that the advice is drawn from.
pub struct Facts<'a> {
    pub simulation: &'a Simulation,
    pub inquiry: &'a Inquiry,
    pub comparison: &'a Comparison,
    pub state: &'a GroupState,
    /// What `check` says of the group.
    pub real: Report<'a>,
    /// What it would say at the rate that the user gave, if any.
    pub assumed: Option<Report<'a>>,
    /// The input cannot show instance ids, so members may be static all the same.
    pub hides_static: bool,
    pub ids: ShortIds,
}

impl Facts<'_> {
    /// The advice, the most important first.
    pub fn advice(&self) -> Vec<Piece> {
        let mut pieces = Vec::new();
        let mut add =
            |kind, text: Option<String>| pieces.extend(text.map(|text| Piece { kind, text }));
        add(
            Kind::Capacity,
            paragraph([self.failing(), self.falls_behind()]),
        );
        add(Kind::UnevenTraffic, self.uneven_traffic());
        add(Kind::Unread, self.unread());
        if let Some(framework) = self.state.strategy().and_then(catalog::foreign) {
            let text = format!(
                "{framework} has its own assignor, and cannot use another. No row describes this \
                 group: the figures are those of plain consumers on the same partitions."
            );
            add(Kind::OwnAssignor, Some(text));
            return pieces;
        }
        add(Kind::SessionTimeout, self.refused_timings());
        if let Some((kind, text)) = self.no_change() {
            add(kind, Some(text));
        }
        for advice in self.comparison.advice() {
            let kind = match advice.setting {
                Some(Setting::StaticMembership) => Kind::StaticMembership,
                Some(_) => Kind::Setting,
                None if advice.after.protocol() == advice.before.protocol() => Kind::Strategy,
                None => Kind::Migration,
            };
            add(
                kind,
                self.setting(advice).or_else(|| Some(self.change(advice))),
            );
            add(Kind::CoPartitioning, self.splits_joins(advice));
        }
        let is_untried = self.comparison.is_long() && self.inquiry.tries_settings;
        let untried = "The simulation is too long to repeat with other settings. To try one, such as \
            a shorter heartbeat, give its option.";
        add(Kind::Setting, is_untried.then(|| untried.to_owned()));
        add(Kind::CrossRack, self.cross_rack());
        add(Kind::OtherClients, self.other_clients());
        pieces
    }

    fn outcome(&self, label: &str) -> Option<&Outcome> {
        let mut outcomes = self.comparison.outcomes().iter();
        outcomes.find(|outcome| outcome.strategy() == label)
    }

    /// The row of the group's strategy, or of Kafka's default if the input names none.
    fn own(&self) -> Option<&Outcome> {
        let (own, _) = self
            .ranking()
            .find(|(_, verdict)| *verdict == Verdict::Own)?;
        Some(own)
    }

    /// The group's own row by name, with a warning if the input does not say that it is.
    fn named(&self, own: &Outcome) -> String {
        match self.state.strategy() {
            Some(_) => own.strategy().to_owned(),
            None => format!("{} (Kafka's default, which is assumed)", own.strategy()),
        }
    }

    fn ranking(&self) -> impl Iterator<Item = (&Outcome, Verdict)> + Clone {
        let ranking = self.comparison.ranking().iter();
        ranking.filter_map(|(label, verdict)| Some((self.outcome(label)?, *verdict)))
    }

    /// Writes an event with its member's id shortened.
    pub fn event(&self, event: &Event) -> String {
        let text = event.to_string();
        match (event.member(), text.split_once(':')) {
            (Some(id), Some((kind, _))) => format!("{kind}:{}", self.ids.get(id)),
            _ => text,
        }
    }

    /// The diagnosis' cause and first remedy. A change of strategy has a paragraph of its own.
    fn failing(&self) -> Option<String> {
        let (opening, report) = match self.real.cause() {
            Some(_) => ("`assignor check` finds the group failing.", &self.real),
            None => ("The group would fail at this rate.", self.assumed.as_ref()?),
        };
        let cause = report.finding(report.cause()?);
        let is_advised = self
            .ranking()
            .any(|(_, verdict)| verdict == Verdict::Needed);
        let mut remedies = report.diagnosis.remedies().iter();
        let remedy = remedies
            .next()
            .filter(|remedy| !(is_advised && matches!(remedy, Remedy::ChangeStrategy { .. })));
        paragraph([
            Some(format!("{opening} {cause}")),
            remedy.map(|remedy| report.remedy(remedy)),
        ])
    }

    /// Speaks of the last event after which lag does not drain under the strategy that the group
    /// would end up with.
    fn falls_behind(&self) -> Option<String> {
        let recommended = self.comparison.recommended();
        let outcome = recommended.and_then(|label| self.outcome(label));
        let outcome = outcome
            .or(self.own())
            .or(self.comparison.outcomes().first())?;
        // Lag that nobody is left to read has advice of its own.
        let never_drains = |(_, figures): &(_, &Figures)| {
            figures.unread() == 0
                && figures
                    .backlog()
                    .is_some_and(|lag| lag.drain_time().is_none())
        };
        let (event, figures) = outcome.events().filter(never_drains).last()?;
        let lag = match growth(figures) {
            0.0 => "never drains".to_owned(),
            growth => format!("grows by {} records a second", rounded(growth)),
        };
        let needed = self
            .assumed
            .as_ref()
            .unwrap_or(&self.real)
            .diagnosis
            .members_needed();
        // The remedy of a failing group has its own number, which leaves room to catch up.
        let needed =
            needed.filter(|&needed| needed > figures.members() && self.failing().is_none());
        paragraph([
            Some(format!(
                "After {}, with {} under {}, lag {lag}.",
                self.event(event),
                counted(figures.members(), "member"),
                outcome.strategy(),
            )),
            needed.map(|needed| format!("This traffic needs at least {needed} members.")),
        ])
    }

    fn uneven_traffic(&self) -> Option<String> {
        self.simulation.options().traffic?;
        self.real.diagnosis.has(FindingKind::UnevenTraffic).then(|| {
            "The lag here assumes even traffic, but the end offsets show that some partitions get \
             far more. Measure the rates, from several describes."
                .to_owned()
        })
    }

    fn unread(&self) -> Option<String> {
        let mut events = self.comparison.outcomes().first()?.events();
        let (event, figures) = events.find(|(_, figures)| figures.unread() > 0)?;
        Some(format!(
            "After {}, no member is left to read {}. That pause has no end, and the figures count \
             only its start.",
            self.event(event),
            counted(figures.unread(), "partition")
        ))
    }

    /// Says why no other strategy of the group's protocol is recommended, if none is.
    fn no_change(&self) -> Option<(Kind, String)> {
        if matches!(self.inquiry.condition, Condition::Failing(_)) {
            return None;
        }
        let Some(own) = self.own() else {
            let name = self.state.strategy().unwrap_or("Kafka's default");
            let text = format!("No row has the group's strategy ({name}), so none is recommended.");
            return Some((Kind::Strategy, text));
        };
        let mut rivals = self.ranking().filter(|(outcome, verdict)| {
            outcome.protocol() == own.protocol() && *verdict != Verdict::Own
        });
        if rivals.clone().any(|(_, verdict)| verdict.is_advised()) {
            return None;
        }
        let is_open = |(_, verdict): &(_, _)| matches!(verdict, Verdict::DependsOnRound { .. });
        let (rival, verdict) = rivals.clone().find(is_open).or(rivals.next())?;
        let (name, own_name) = (rival.strategy(), self.named(own));
        let gain = format!("{name} pauses {}", difference(paused(rival), paused(own)));
        let objection = match verdict {
            Verdict::DependsOnRound { round, ratio } => {
                let quick =
                    ratio.map_or("an unknown amount".into(), |ratio| difference(ratio, 1.0));
                let text = format!(
                    "Measure how long a rebalance takes, and give it as --round, before you leave \
                     {own_name}: {gain} with the guessed round of {}, but {quick} with {}.",
                    time(self.simulation.options().round),
                    time(round)
                );
                return Some((Kind::GuessedRound, text));
            }
            Verdict::Busier => format!("{gain}, but it may spread the load worse"),
            Verdict::GoesBack => {
                format!("{gain}, but going back to eager means stopping the group")
            }
            Verdict::LosesGuarantee => format!("{gain}, but it lacks the weights or the joins"),
            Verdict::NotWorthNewCode => {
                format!("{gain}, but Kafka lacks it, and the group can do without")
            }
            _ => "no other strategy of its protocol pauses clearly less".to_owned(),
        };
        let text = match self.state.strategy() {
            Some(_) => format!("Keep {own_name}: {objection}."),
            None => format!("Nothing is recommended over {own_name}: {objection}."),
        };
        Some((Kind::Strategy, text))
    }

    fn change(&self, advice: &Advice) -> String {
        let (old, new) = (advice.before.strategy(), advice.after.strategy());
        let standing = self
            .ranking()
            .find(|(outcome, _)| outcome.strategy() == new);
        let verdict = standing.map(|(_, verdict)| verdict);
        let pause = difference(paused(&advice.after), paused(&advice.before));
        let reason = match verdict {
            Some(Verdict::Needed) => {
                format!("That is a remedy for the fault above. It pauses {pause}.")
            }
            Some(Verdict::KeepsUp) => {
                format!("It keeps up after every event, and {old} does not. It pauses {pause}.")
            }
            Some(Verdict::FewerIdle) => {
                format!("It leaves fewer members idle, and pauses {pause}.")
            }
            _ => format!("It {}.", self.saving(advice)),
        };
        let [from, to] = [old, new].map(|label| catalog::find(label).ok());
        let steps = to.map(|to| {
            how_to_switch(
                from.filter(|_| self.state.strategy().is_some()),
                self.comparison.protocol(),
                to,
            )
        });
        format!(
            "Change from {} to {new}. {reason} {}",
            self.named(&advice.before),
            steps.unwrap_or_default()
        )
    }

    fn saving(&self, advice: &Advice) -> String {
        let [before, after] = [&advice.before, &advice.after].map(paused);
        // A pause that remains is never rounded away.
        let most = if after > 0.0 { 0.99 } else { 1.0 };
        let shares = [1.0 - after / before, advice.least_saving];
        let [share, least] = shares.map(|share: f64| percent(share.min(most)));
        let range = match self.inquiry.round_is_guessed && least != share {
            true => format!(", and at least {least} with any round from 20 ms to 1 s"),
            false => String::new(),
        };
        let [before, after] = [before, after].map(decimal);
        format!("takes {share} off the pause ({before} to {after}){range}")
    }

    fn splits_joins(&self, advice: &Advice) -> Option<String> {
        let (old, new) = (advice.before.strategy(), advice.after.strategy());
        let keeps_joins = |label| catalog::find(label).is_ok_and(catalog::Entry::keeps_joins);
        let [first, second] = self.real.diagnosis.joined()?;
        (keeps_joins(old) && !keeps_joins(new)).then(|| {
            format!(
                "Do not change to {new} if the application joins {first:?} with {second:?}: it may \
                 give partition N of the two to different members."
            )
        })
    }

    fn setting(&self, advice: &Advice) -> Option<String> {
        let is_classic = advice.after.protocol() == GroupProtocol::Classic;
        let (action, price) = match advice.setting? {
            Setting::Surge => (
                "Start all new pods at once (a Deployment with maxSurge 100% and maxUnavailable 0)",
                "It takes room for twice the pods, and a bad release reaches all partitions at once",
            ),
            Setting::CleanShutdown => (
                "Close the consumer on SIGTERM",
                "It takes a shutdown hook, and a grace period in which that can finish",
            ),
            Setting::Heartbeat if is_classic => (
                "Set heartbeat.interval.ms=1000",
                "The broker has more heartbeats to answer",
            ),
            Setting::Heartbeat => (
                "Set the group's consumer.heartbeat.interval.ms=1000, on the broker",
                "The broker's group.consumer.min.heartbeat.interval.ms must be lowered to allow it",
            ),
            Setting::SessionTimeout => (
                "Set session.timeout.ms=10000",
                "A member that stalls or is cut off for 10 s is then expelled",
            ),
            Setting::AssignmentInterval => (
                "Set the group's consumer.assignment.interval.ms=0, on a broker from Kafka 4.3",
                "The broker then runs its assignor for every single change",
            ),
            Setting::StaticMembership => (
                match self.hides_static {
                    true => "Give every member a group.instance.id, unless it has one already",
                    false => "Give every member a group.instance.id",
                },
                "It takes stable names (a StatefulSet), and restarts within the session timeout",
            ),
            _ => return None,
        };
        let (strategy, saving) = (advice.before.strategy(), self.saving(advice));
        Some(format!(
            "{action}. Under {strategy} that {saving}. {price}."
        ))
    }

    /// Warns of a session timeout outside what a broker allows by default.
    fn refused_timings(&self) -> Option<String> {
        let options = self.simulation.options();
        let (timeout, seconds, prefix) = match self.comparison.protocol() {
            GroupProtocol::Classic => (options.session_timeout, [6, 1800], "group"),
            _ => (options.kip848.session_timeout, [45, 60], "group.consumer"),
        };
        let [shortest, longest] = seconds.map(Duration::from_secs);
        (!(shortest..=longest).contains(&timeout)).then(|| {
            format!(
                "A broker refuses a session timeout of {}: by default it allows {} to {} \
                 ({prefix}.min.session.timeout.ms and {prefix}.max.session.timeout.ms).",
                time(timeout),
                time(shortest),
                time(longest)
            )
        })
    }

    fn cross_rack(&self) -> Option<String> {
        self.real.diagnosis.has(FindingKind::CrossRack).then(|| {
            "The group reads across racks, and `assignor check` says how much. A lower CROSS-RACK \
             saves traffic only if the brokers have a replica.selector.class."
                .to_owned()
        })
    }

    fn other_clients(&self) -> Option<String> {
        let rows = [catalog::STICKY, catalog::COOPERATIVE_STICKY];
        rows.iter().find_map(|entry| self.outcome(entry.name()))?;
        Some(
            "The sticky rows are this library's. Other clients match their balance and moves only \
             if all members take the same topics and have no rack."
                .to_owned(),
        )
    }
}

fn paused(outcome: &Outcome) -> f64 {
    outcome.total().paused_partition_seconds()
}

fn growth(figures: &Figures) -> f64 {
    figures.backlog().map_or(0.0, Backlog::growth_per_second)
}

/// Says how the pause `new` compares with `old`, as in "40% less".
fn difference(new: f64, old: f64) -> String {
    match new / old {
        ratio if ratio < 0.995 => format!("{} less", percent(1.0 - ratio)),
        f64::INFINITY => "more".to_owned(),
        ratio if ratio > 1.005 => format!("{} more", percent(ratio - 1.0)),
        _ => "as much".to_owned(),
    }
}
