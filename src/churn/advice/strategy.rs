//! Which strategy to use, and what to know before changing to it.

use std::collections::HashMap;

use super::{Evidence, rounded};
use crate::churn::{Backlog, Outcome};

/// The label of hash-sorted round-robin, which no other client has.
const HASH_SORTED: &str = "roundrobin";
/// Pauses within this factor of each other are taken as equal: chance alone does as much.
const ALIKE: f64 = 1.05;

fn pause(outcome: &Outcome) -> f64 {
    outcome.total().paused_partition_seconds()
}

fn falls_behind(outcome: &Outcome) -> bool {
    let mut backlogs = outcome
        .events()
        .filter_map(|(_, figures)| figures.backlog());
    backlogs.any(|backlog: &Backlog| backlog.growth_per_second() > 0.0)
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

    /// The place of the outcome to recommend, if the figures give a reason to prefer one.
    pub fn best(&self) -> Option<usize> {
        let front = self.front_runners();
        if self.broker_assigns || front.len() == self.ranked().len() {
            return None;
        }
        let best = front.into_iter().min_by_key(|(_, outcome)| {
            let total = outcome.total();
            (
                !self.is_current(outcome),
                total.moved() + total.revoked(),
                total.max_load(),
            )
        });
        best.map(|(place, _)| place)
    }

    fn is_current(&self, outcome: &Outcome) -> bool {
        let on_the_wire = outcome
            .strategy()
            .strip_suffix("-java")
            .unwrap_or(outcome.strategy());
        self.current_strategy == Some(on_the_wire)
    }

    pub(super) fn ranking(&self) -> Option<String> {
        let ranked = self.ranked();
        if ranked.len() < 2 {
            return None;
        }
        let Some(best) = self.best().map(|place| &self.outcomes[place]) else {
            return Some(
                "The strategies pause alike, so these events are no reason to change yours.".into(),
            );
        };
        let entries = ranked.iter().map(|(_, outcome)| {
            let behind = if falls_behind(outcome) {
                " (falls behind)"
            } else {
                ""
            };
            format!("{} {}{behind}", outcome.strategy(), rounded(pause(outcome)))
        });
        let entries = entries.collect::<Vec<_>>().join(", ");
        let mut text = format!(
            "By pause, in partition-seconds: {entries}. {}",
            self.setting(best)
        );
        let lightest = ranked
            .iter()
            .map(|(_, outcome)| outcome.total().max_load())
            .min()?;
        if best.total().max_load() > lightest {
            let load = best.total().max_load();
            text += &format!(
                " Its busiest member has {load} partitions, where {lightest} is possible."
            );
        }
        Some(text)
    }

    fn setting(&self, best: &Outcome) -> String {
        let label = best.strategy();
        if self.is_current(best) {
            return format!("Keep {label}, which the group uses now.");
        }
        let (name, class, caveat) = match label {
            "range" => (label, "Range", ""),
            "roundrobin-java" => ("roundrobin", "RoundRobin", ""),
            "sticky" => (label, "Sticky", " librdkafka does not have it."),
            "cooperative-sticky" => (
                label,
                "CooperativeSticky",
                " From an eager strategy, Java needs two rolling restarts: add it to the list, then \
                 remove the old one.",
            ),
            _ => return format!("Use {label}."),
        };
        format!(
            "Set partition.assignment.strategy to {name} \
             (in Java, org.apache.kafka.clients.consumer.{class}Assignor).{caveat}"
        )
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
            .stage
            .topics
            .iter()
            .find_map(|topic| Some((by_count.insert(topic.partitions(), topic)?, topic)))?;
        Some(format!(
            "Leaving range breaks joins across topics with equal partition counts, such as {:?} and \
             {:?}: only range gives partition N of both to the same member.",
            first.name(),
            second.name()
        ))
    }

    pub(super) fn other_clients(&self) -> Option<String> {
        let shows = |label| {
            self.outcomes
                .iter()
                .any(|outcome| outcome.strategy() == label)
        };
        let sticky = (shows("sticky") || shows("cooperative-sticky")).then(|| {
            let verdict = match self.stage.subscribes_alike() && !self.stage.has_racks {
                true => "as in this input",
                false => "so here they may move more or balance worse",
            };
            format!(
                "The sticky rows are this library's results. Other clients match them only with \
                 identical subscriptions and no racks, {verdict}."
            )
        });
        let round_robin = shows(HASH_SORTED).then(|| {
            "What other clients call roundrobin is the roundrobin-java row; only this library sorts by hash.".to_owned()
        });
        let sentences: Vec<String> = sticky.into_iter().chain(round_robin).collect();
        (!sentences.is_empty()).then(|| sentences.join(" "))
    }
}
