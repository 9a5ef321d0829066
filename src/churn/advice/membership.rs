//! Static membership and the session timeout, which matter whatever the strategy.

use std::time::Duration;

use super::evidence::Evidence;
use super::strategy::ALIKE;
use super::words::{counted, percent, rounded};
use crate::Member;
use crate::churn::{Event, Figures, Outcome, Rollout, Shutdown};

fn seconds(time: Duration) -> String {
    format!("{} s", rounded(time.as_secs_f64()))
}

fn rebalances(figures: &Figures) -> f64 {
    figures.rebalances() as f64
}

fn in_restarts(outcome: &Outcome, figure: fn(&Figures) -> f64) -> f64 {
    let restarts = outcome.events().filter(|(event, _)| event.is_restart());
    restarts.map(|(_, figures)| figure(figures)).sum()
}

/// How the restarts' cost changes once all members are static.
fn static_effect(dynamic: &Outcome, if_static: &Outcome) -> String {
    let both = |figure| [dynamic, if_static].map(|outcome| in_restarts(outcome, figure));
    let [before, after] = both(rebalances);
    let pause = match both(Figures::paused_partition_seconds) {
        [before, after] if after * ALIKE < before => {
            format!("and pause {} less", percent(1.0 - after / before))
        }
        [before, after] if after <= before * ALIKE => "and pause about as much".to_owned(),
        [0.0, _] => "but pause more".to_owned(),
        [before, after] => format!("but pause {} more", percent(after / before - 1.0)),
    };
    format!(
        "With static membership (group.instance.id) for all, the restarts under {} take {} in \
         place of {before}, {pause}",
        dynamic.strategy(),
        counted(after as usize, "rebalance")
    )
}

impl Evidence<'_> {
    /// An empty group counts as one member, since those that join it are all alike.
    fn members(&self) -> usize {
        self.state.members().len().max(1)
    }

    fn static_members(&self) -> usize {
        match self.options.static_membership {
            true => self.members(),
            false => self.state.members().filter_map(Member::instance_id).count(),
        }
    }

    /// The place of the outcome to try again with static members, if that could change anything.
    pub fn worth_trying_static(&self) -> Option<usize> {
        let has_dynamic = self.static_members() < self.members();
        let unchanged = self.baseline().or(self.ranked().first().copied());
        let place = self.best().or(unchanged.map(|(place, _)| place))?;
        let restarts_rebalance = in_restarts(&self.outcomes[place], rebalances) > 0.0;
        (has_dynamic && restarts_rebalance && !self.broker_assigns).then_some(place)
    }

    pub(super) fn static_membership(&self, if_static: Option<&Outcome>) -> Option<String> {
        let terms = format!(
            "It needs stable names (a StatefulSet, not a Deployment) and a restart within the {} \
             session timeout, and a member's partitions still pause while it is down",
            seconds(self.options.session_timeout)
        );
        if let Some(if_static) = if_static {
            let dynamic = &self.outcomes[self.worth_trying_static()?];
            let effect = static_effect(dynamic, if_static);
            return Some(format!("{effect}. {terms}.{}", self.slow_restarts()));
        }
        let stops = || self.static_stops.iter();
        let restarts = stops().any(|(event, _)| event.is_restart());
        let leaves = stops().any(|(event, how)| !event.is_restart() && *how == Shutdown::Clean);
        if !restarts && !leaves {
            return None;
        }
        let share = match (self.static_members(), self.members()) {
            (some, all) if some < all => format!(" for {some} of {all} members"),
            _ => String::new(),
        };
        let mut text =
            format!("These figures rest on static membership (group.instance.id){share}. {terms}.");
        if restarts {
            text += &self.slow_restarts();
        }
        if leaves {
            text += " One that leaves for good is waited for until that timeout.";
        }
        Some(text)
    }

    fn slow_restarts(&self) -> String {
        let options = self.options;
        let deploys =
            options.rollout != Rollout::OneByOne && self.events.contains(&Event::RollingRestart);
        let slowest = options.restart
            + if deploys {
                options.jitter
            } else {
                Duration::ZERO
            };
        if slowest <= options.session_timeout {
            return String::new();
        }
        format!(
            " Here a restart takes up to {}, which exceeds the session timeout and so causes \
             rebalances: raise session.timeout.ms.",
            seconds(slowest)
        )
    }

    pub(super) fn session_timeout(&self) -> Option<String> {
        let crashes = self
            .events
            .iter()
            .any(|event| matches!(event, Event::Crash(_)));
        let kills = self.options.shutdown == Shutdown::Kill
            && self.static_members() < self.members()
            && self
                .events
                .iter()
                .any(|event| event.is_restart() || matches!(event, Event::Scale(_)));
        let timeout = seconds(self.options.session_timeout);
        if kills {
            return Some(format!(
                "A killed member's partitions go unread for the {timeout} session timeout under every \
                 strategy, and any rebalance waits for it, with eager members stopped. Close the \
                 consumer on SIGTERM."
            ));
        }
        crashes.then(|| {
            format!(
                "A crashed member's partitions go unread for the {timeout} session timeout under \
                 every strategy. A lower session.timeout.ms shortens that, but expels members that \
                 only stall."
            )
        })
    }
}
