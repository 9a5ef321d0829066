//! Whether the group keeps up, and whether more consumers would help.

use super::evidence::{Entry, Evidence};
use super::rows::{COOPERATIVE_WEIGHTED, HASH_SORTED};
use super::switching::who_can_run;
use crate::churn::measure::TOLERANCE;
use crate::churn::{Figures, Traffic};
use crate::diagnosis::{self, Diagnosis, FindingKind, sizing};
use crate::words::{agreeing, counted, listed, paragraph, rounded};

/// Lag that nobody is left to read has advice of its own, and says nothing of capacity.
fn never_drains(figures: &Figures) -> bool {
    let backlog = figures.backlog();
    figures.unread() == 0 && backlog.is_some_and(|backlog| backlog.drain_time().is_none())
}

pub fn unread(evidence: &Evidence<'_>) -> Option<String> {
    let mut events = evidence
        .entries
        .iter()
        .chain(&evidence.others)
        .next()?
        .outcome
        .events();
    let (event, figures) = events.find(|(_, figures)| figures.unread() > 0)?;
    Some(format!(
        "After {event}, no member is left to read {}. That pause has no end, and the figures \
         count only its start.",
        counted(figures.unread(), "partition")
    ))
}

pub fn capacity(evidence: &Evidence<'_>) -> Option<String> {
    let traffic = evidence.options.traffic?;
    // A KIP-848 group has no assignor that knows the traffic, so the classic rows matter to it too.
    let classic = evidence.others.iter().filter(|_| evidence.broker_assigns());
    let mut rows = Vec::from_iter(evidence.entries.iter().chain(classic).copied());
    rows.retain(|row| row.steps().all(|figures| evidence.shows_load(figures)));
    let trouble = under_every_strategy(evidence, &rows, traffic)
        .or_else(|| under_some(evidence, &rows, traffic));
    let text = paragraph([
        sick_member(evidence, traffic),
        as_assigned(evidence, traffic),
        trouble,
    ])?;
    let is_even = !evidence
        .state
        .topics()
        .any(|it| it.has_rates() || it.has_weights());
    let assumption =
        is_even.then(|| "That is with the same traffic on every partition.".to_owned());
    paragraph([Some(text), assumption])
}

/// The simulator's members all work at full speed, which the real ones may be seen not to do.
fn sick_member(evidence: &Evidence<'_>, traffic: Traffic) -> Option<String> {
    evidence.state.apart()?;
    let options = diagnosis::Options::new()
        .with_capacity(traffic.capacity())
        .ok()?;
    let diagnosis = Diagnosis::of(evidence.state, &options).ok()?;
    (diagnosis.has(FindingKind::SlowMember) || diagnosis.has(FindingKind::Stalled)).then(|| {
        "A member of the real group is slow or stuck, and `assignor check` names it. These figures \
         assume that this is cured."
            .to_owned()
    })
}

/// Gives a rate by the second, or by the minute if that is how the traffic was given.
fn records(per_second: f64, traffic: Traffic) -> String {
    match traffic.capacity().fract() == 0.0 || traffic.capacity() > 10.0 {
        true => format!("{} records a second", rounded(per_second)),
        false => format!("{} records a minute", rounded(per_second * 60.0)),
    }
}

/// Says how fast the group falls behind before any event or change of strategy.
fn as_assigned(evidence: &Evidence<'_>, traffic: Traffic) -> Option<String> {
    let rate_of_weight = evidence.rate_of_weight?;
    let excess = evidence.group.members().filter_map(|member| {
        let load = evidence
            .group
            .weight_of(evidence.owned.member(member.id())?)
            * rate_of_weight;
        let limit = traffic.capacity() * f64::from(member.capacity());
        sizing::exceeds(load, limit).then_some(load - limit)
    });
    let growth = records(excess.reduce(|a, b| a + b)?, traffic);
    Some(format!(
        "As its partitions lie now, the group falls behind by {growth}."
    ))
}

/// Speaks of the last event after which even the strategy that copes best is in trouble.
fn under_every_strategy(
    evidence: &Evidence<'_>,
    rows: &[Entry<'_>],
    traffic: Traffic,
) -> Option<String> {
    let growth = |figures| evidence.growth(figures);
    let trouble = |figures| (growth(figures), never_drains(figures));
    let mut bests = Vec::from_iter(rows.first()?.outcome.events());
    for row in rows {
        for (best, step) in bests.iter_mut().zip(row.outcome.events()) {
            if trouble(step.1) < trouble(best.1) {
                *best = step;
            }
        }
    }
    bests.reverse();
    if let Some((event, figures)) = bests.iter().find(|(_, figures)| growth(figures) > 0.0) {
        let fact = format!(
            "No strategy here keeps up after {event}, with {}: lag grows by at least {}.",
            counted(figures.members(), "member"),
            records(growth(figures), traffic)
        );
        return paragraph([
            Some(fact),
            remedy(evidence, traffic, figures, 1.0 + TOLERANCE),
        ]);
    }
    let (event, figures) = bests.iter().find(|(_, figures)| never_drains(figures))?;
    let fact =
        format!("After {event} the group keeps up with nothing to spare, so its lag never drains.");
    paragraph([
        Some(fact),
        remedy(evidence, traffic, figures, 1.0 - TOLERANCE),
    ])
}

/// Names the strategies that are in trouble at some point, and those that never are.
fn under_some(evidence: &Evidence<'_>, rows: &[Entry<'_>], traffic: Traffic) -> Option<String> {
    let mut troubles = Vec::<(String, Vec<&str>)>::new();
    let mut coping = Vec::new();
    // Trouble before the first event says nothing of a strategy if all have it.
    let all_start_behind = rows
        .iter()
        .all(|it| evidence.growth(it.outcome.switch()) > 0.0);
    for entry in rows.iter().filter(|it| it.label() != HASH_SORTED) {
        let steps = Vec::from_iter(entry.steps().skip(all_start_behind.into()));
        let Some(trouble) = trouble(evidence, &steps, traffic) else {
            coping.push(entry.label());
            continue;
        };
        match troubles.iter_mut().find(|(known, _)| *known == trouble) {
            Some((_, labels)) => labels.push(entry.label()),
            None => troubles.push((trouble, vec![entry.label()])),
        }
    }
    let sentences = troubles.iter().map(|(trouble, labels)| {
        Some(format!(
            "Under {}, lag {trouble}.",
            listed(labels, usize::MAX)
        ))
    });
    let own_copes = evidence
        .entries
        .iter()
        .any(|it| coping.contains(&it.label()));
    let needs_classic = !own_copes && coping.contains(&COOPERATIVE_WEIGHTED);
    let terms = needs_classic.then(|| {
        format!(
            "No assignor on the broker knows the traffic, so that takes the classic protocol. {}",
            who_can_run(COOPERATIVE_WEIGHTED)
        )
    });
    let coping = (!coping.is_empty()).then(|| {
        format!(
            "The same consumers keep up under {}.",
            listed(coping, usize::MAX)
        )
    });
    paragraph([Some(paragraph(sentences)?), coping, terms])
}

fn trouble(evidence: &Evidence<'_>, steps: &[&Figures], traffic: Traffic) -> Option<String> {
    let growths = Vec::from_iter(steps.iter().map(|figures| evidence.growth(figures)));
    let most = growths.iter().copied().fold(0.0, f64::max);
    if most == 0.0 {
        return steps
            .iter()
            .copied()
            .any(never_drains)
            .then(|| "never drains".to_owned());
    }
    let is_constant = growths
        .iter()
        .all(|&growth| rounded(growth) == rounded(most));
    let up_to = if is_constant { "" } else { "up to " };
    Some(format!("grows by {up_to}{}", records(most, traffic)))
}

/// Says what it takes for no consumer to be asked for more than `margin` times its capacity.
fn remedy(
    evidence: &Evidence<'_>,
    traffic: Traffic,
    figures: &Figures,
    margin: f64,
) -> Option<String> {
    if !evidence.group.is_weighted() {
        return Some(remedy_by_count(traffic, figures, margin));
    }
    // The weights are those of the input, which no longer hold once a topic has grown.
    let first = evidence
        .entries
        .iter()
        .chain(&evidence.others)
        .next()?
        .outcome
        .switch();
    let rate_of_weight = evidence
        .rate_of_weight
        .filter(|_| first.partitions() == figures.partitions())?;
    let limit = traffic.capacity() * margin / rate_of_weight;
    let hot = sizing::too_heavy(&evidence.group, limit);
    if let Some((.., heaviest)) = hot.first() {
        return Some(format!(
            "{} {} {}, which is more than any member can handle. No strategy and no number of \
             members helps: split the busiest keys, or make the consumer faster.",
            listed(
                hot.iter()
                    .map(|(topic, number, _)| format!("{topic}-{number}")),
                3
            ),
            agreeing(hot.len(), "alone gets", "each get up to"),
            records(heaviest * rate_of_weight, traffic)
        ));
    }
    let needed = sizing::members_needed(&evidence.group, limit)?;
    Some(match needed > figures.members() {
        true => format!(
            "More consumers would help: it takes at least {needed}, if they share the traffic evenly."
        ),
        false => format!(
            "{} would be enough, if the traffic were shared evenly.",
            counted(needed, "consumer")
        ),
    })
}

fn remedy_by_count(traffic: Traffic, figures: &Figures, margin: f64) -> String {
    let consumers = traffic.rate() / (traffic.capacity() * margin);
    let partitions_each = (figures.partitions() as f64 / consumers.max(1.0)).floor() as usize;
    if partitions_each == 0 {
        return format!(
            "More consumers would not {}: one partition alone takes all that a consumer can handle. \
             It takes faster consumers, or at least {} partitions with a consumer each.",
            if figures.members() < figures.partitions() {
                "be enough"
            } else {
                "help"
            },
            consumers.ceil()
        );
    }
    let needed = figures.partitions().div_ceil(partitions_each);
    let each = counted(partitions_each, "partition");
    if needed > figures.members() {
        return format!(
            "More consumers would help: it takes at least {needed}, as one can handle {each}."
        );
    }
    format!(
        "There are enough consumers, but one can handle only {each} and the busiest has {}: add \
         subscribers to its topics, or spread them better.",
        figures.max_load()
    )
}
