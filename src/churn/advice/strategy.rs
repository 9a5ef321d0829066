//! Which strategy to use, and what to know before changing to it.

use std::collections::HashMap;

use super::evidence::Evidence;
use super::words::percent;
use crate::Topic;
use crate::churn::{Backlog, Outcome};
use crate::strategy::java_class;

/// The label of hash-sorted round-robin, which no other client has.
const HASH_SORTED: &str = "roundrobin";
/// Pauses within this factor of each other are taken as equal: chance alone does as much.
pub(super) const ALIKE: f64 = 1.1;
const COOPERATIVE: &str = "cooperative-sticky";

fn pause(outcome: &Outcome) -> f64 {
    outcome.total().paused_partition_seconds()
}

fn falls_behind(outcome: &Outcome) -> bool {
    let mut backlogs = outcome
        .events()
        .filter_map(|(_, figures)| figures.backlog());
    backlogs.any(|backlog: &Backlog| backlog.growth_per_second() > 0.0)
}

/// As in "a < b ≈ c", where each of a run of equals is alike to the first of them.
fn order(ranked: &[(usize, &Outcome)]) -> String {
    let some_keep_up = ranked.iter().any(|(_, outcome)| !falls_behind(outcome));
    let (mut text, mut first_of_run) = (String::new(), 0.0);
    for (place, (_, outcome)) in ranked.iter().enumerate() {
        if place > 0 && pause(outcome) <= first_of_run * ALIKE {
            text += " ≈ ";
        } else {
            text += if place > 0 { " < " } else { "" };
            first_of_run = pause(outcome);
        }
        text += outcome.strategy();
        if some_keep_up && falls_behind(outcome) {
            text += " (falls behind)";
        }
    }
    text
}

/// Why `best` is better than `other`, which is no front runner.
fn gain(best: &Outcome, other: &Outcome) -> String {
    let (name, other_name) = (best.strategy(), other.strategy());
    if falls_behind(other) && !falls_behind(best) {
        return format!("The group keeps up under {name}, and not under {other_name}.");
    }
    let saving = percent(1.0 - pause(best) / pause(other));
    format!("The group pauses {saving} less under {name} than under {other_name}.")
}

impl Evidence<'_> {
    /// The outcomes that may be recommended, with their places, least pause first.
    pub(super) fn ranked(&self) -> Vec<(usize, &Outcome)> {
        let all = self.outcomes.iter().enumerate();
        let mut ranked: Vec<_> = all
            .filter(|(_, outcome)| outcome.strategy() != HASH_SORTED)
            .collect();
        ranked.sort_by(|a, b| pause(a.1).total_cmp(&pause(b.1)));
        ranked
    }

    /// The ranked outcomes that keep up and pause as little as any other that does.
    fn front_runners(&self) -> Vec<(usize, &Outcome)> {
        let mut ranked = self.ranked();
        if !ranked.iter().all(|(_, outcome)| falls_behind(outcome)) {
            ranked.retain(|(_, outcome)| !falls_behind(outcome));
        }
        let least = ranked.first().map_or(0.0, |(_, outcome)| pause(outcome));
        ranked.retain(|(_, outcome)| pause(outcome) <= least * ALIKE);
        ranked
    }

    /// What a change is measured against: the group's strategy, or Kafka's default if the input
    /// names none.
    pub(super) fn baseline(&self) -> Option<(usize, &Outcome)> {
        let mut ranked = self.ranked().into_iter();
        ranked.find(|(_, outcome)| match self.current_strategy {
            Some(_) => self.is_current(outcome),
            None => outcome.strategy() == "range",
        })
    }

    /// The place of the outcome to recommend, if the figures give a reason to prefer one.
    pub fn best(&self) -> Option<usize> {
        let front = self.front_runners();
        if self.broker_assigns || front.len() == self.ranked().len() {
            return None;
        }
        if let Some(baseline) = self.baseline().filter(|it| front.contains(it)) {
            return self.current_strategy.and(Some(baseline.0));
        }
        let best = front.into_iter().min_by_key(|(_, outcome)| {
            let total = outcome.total();
            (total.moved() + total.revoked(), total.max_load())
        });
        best.map(|(place, _)| place)
    }

    fn is_current(&self, outcome: &Outcome) -> bool {
        self.current_strategy == Some(&outcome.name)
    }

    fn shows(&self, label: &str) -> bool {
        let mut outcomes = self.outcomes.iter();
        outcomes.any(|outcome| outcome.strategy() == label)
    }

    /// Whether the group is on Java's round-robin, and that was left out. The hash-sorted one has
    /// its name, and so is easily taken for it.
    fn lacks_own_round_robin(&self) -> bool {
        self.current_strategy == Some(HASH_SORTED) && self.baseline().is_none()
    }

    pub(super) fn ranking(&self) -> Option<String> {
        const HINT: &str = "The group's roundrobin is called roundrobin-java here: add that to the \
            strategies to compare with it.";
        match (self.verdict(), self.lacks_own_round_robin()) {
            (Some(verdict), true) => Some(format!("{verdict} {HINT}")),
            (None, true) if self.shows(HASH_SORTED) => Some(HINT.to_owned()),
            (verdict, _) => verdict,
        }
    }

    fn verdict(&self) -> Option<String> {
        let (ranked, front) = (self.ranked(), self.front_runners());
        if ranked.len() < 2 {
            return None;
        }
        if front.len() == ranked.len() {
            return Some(
                "The strategies pause alike, so these events are no reason to change yours.".into(),
            );
        }
        let verdict = match self.best().map(|place| &self.outcomes[place]) {
            None => "Nothing does clearly better than range, Kafka's default.".to_owned(),
            Some(best) if self.is_current(best) => {
                format!("Keep {}, which the group uses now.", best.strategy())
            }
            Some(best) => {
                let worst = ranked.iter().rfind(|it| !front.contains(it));
                let (_, other) = self.baseline().or(worst.copied())?;
                let caveats = self.caveats(best, other);
                format!("{} {}{caveats}", gain(best, other), Self::setting(best))
            }
        };
        Some(format!("By pause: {}. {verdict}", order(&ranked)))
    }

    /// What would be lost by changing from `other` to `best`.
    fn caveats(&self, best: &Outcome, other: &Outcome) -> String {
        let mut text = String::new();
        let (load, lighter) = (best.total().max_load(), other.total().max_load());
        if load > lighter {
            text += &format!(" Its busiest member has {load} partitions, against {lighter}.");
        }
        if other.strategy() == COOPERATIVE {
            text +=
                " That lead rests on a quick round: eager members all stop for the whole of it.";
        }
        if let (Some(current), None) = (self.current_strategy, self.baseline())
            && !self.lacks_own_round_robin()
        {
            text += &format!(
                " The group's own strategy, {current:?}, was not compared: check what depends on it."
            );
        }
        text
    }

    fn setting(best: &Outcome) -> String {
        let label = best.strategy();
        let Some(class) = java_class(label) else {
            return format!("Use {label}.");
        };
        let caveat = match label {
            "sticky" => " librdkafka does not have it.",
            COOPERATIVE => {
                " From an eager strategy, Java needs two rolling restarts: add it to the list, then \
                 remove the old one."
            }
            _ => "",
        };
        let name = &best.name;
        format!("Set partition.assignment.strategy to {name} (in Java, {class}).{caveat}")
    }

    pub(super) fn co_partitioning(&self) -> Option<String> {
        let leaves_range = self.outcomes[self.best()?].strategy() != "range";
        if !leaves_range
            || self
                .current_strategy
                .is_some_and(|current| current != "range")
        {
            return None;
        }
        let mut by_count = HashMap::new();
        let (first, second) = self
            .group
            .topics()
            .filter(|topic| topic.subscribers().len() > 0 || self.state.members().len() == 0)
            .find_map(|topic| Some((by_count.insert(topic.partition_count(), topic)?, topic)))?;
        Some(format!(
            "Leaving range breaks joins across topics with equal partition counts, such as {:?} and \
             {:?}: only range gives partition N of both to the same member.",
            first.name(),
            second.name()
        ))
    }

    pub(super) fn other_clients(&self) -> Option<String> {
        let sticky = (self.shows("sticky") || self.shows(COOPERATIVE)).then(|| {
            let has_racks = self.state.topics().any(Topic::has_racks)
                && self.state.members().any(|member| member.rack().is_some());
            let alike = self.group.subscriptions.of_member.iter().all(|&it| it == 0);
            let verdict = match alike && !has_racks {
                true => "Check that this holds: a describe output shows neither.",
                false => "Here they may move more or balance worse.",
            };
            format!(
                "The sticky rows are this library's results. Other clients match their balance and \
                 moves if subscriptions are identical and there are no racks. {verdict}"
            )
        });
        let round_robin = self
            .shows(HASH_SORTED)
            .then(|| "What other clients call roundrobin is the roundrobin-java row.".to_owned());
        let sentences: Vec<String> = sticky.into_iter().chain(round_robin).collect();
        (!sentences.is_empty()).then(|| sentences.join(" "))
    }
}
