//! Idle members, uneven load, and traffic that is less even than the figures assume.

use super::evidence::{Entry, Evidence, peak};
use super::ranking::is_uneven;
use crate::Quality;
use crate::churn::Figures;
use crate::diagnosis::end_offsets;
use crate::words::{agreeing, counted, listed, rounded};

/// Speaks of the last point at which some strategy balances worse than another, or else of members
/// that every strategy leaves idle.
pub fn balance(evidence: &Evidence<'_>) -> Option<String> {
    let mut steps = vec![Vec::new(); evidence.events.len() + 1];
    for entry in evidence.candidates() {
        let figures = steps
            .iter_mut()
            .zip(entry.steps())
            .filter(|(_, it)| evidence.shows_load(it));
        figures.for_each(|(step, figures)| step.push((entry, figures)));
    }
    let uneven = steps.iter().rev().find_map(|step| uneven(step));
    uneven.or_else(|| idle_under_all(steps.last()?))
}

fn uneven(step: &[(Entry<'_>, &Figures)]) -> Option<String> {
    let (worse, others): (Vec<_>, Vec<_>) = step
        .iter()
        .partition(|(_, own)| step.iter().any(|(_, other)| is_uneven(own, other)));
    let worst = |figure: fn(&Figures) -> f64| {
        let most =
            |side: &[&(Entry<'_>, &Figures)]| side.iter().map(|it| figure(it.1)).reduce(f64::max);
        most(&worse).zip(most(&others))
    };
    let (idle, others_idle) = worst(|figures| figures.idle_members() as f64)?;
    let (load, others_load) = worst(peak)?;
    let names = listed(worse.iter().map(|(entry, _)| entry.label()), usize::MAX);
    let (_, figures) = worse[0];
    let members = counted(figures.members(), "member");
    let are_alike = worse
        .iter()
        .all(|(_, it)| (it.idle_members() as f64, peak(it)) == (idle, load));
    let up_to = if are_alike { "" } else { "up to " };
    let load = match figures.peak() {
        Some(_) => format!("a weight of {up_to}{}", rounded(load)),
        None => format!("{up_to}{}", counted(load as usize, "partition")),
    };
    let rest = match others.len() {
        ..3 => listed(others.iter().map(|(entry, _)| entry.label()), 2),
        _ => "the other strategies".to_owned(),
    };
    let others_load = rounded(others_load);
    Some(match idle > others_idle {
        true => format!(
            "With {members}, {names} {} {up_to}{idle} idle, and the busiest has {load}. Under {rest}, \
             {} idle, and the busiest has at most {others_load}.",
            agreeing(worse.len(), "leaves", "leave"),
            match others_idle {
                0.0 => "none is".to_owned(),
                some => format!("at most {some} are"),
            },
        ),
        false => format!(
            "With {members}, the busiest has {load} under {names}, and at most {others_load} under {rest}."
        ),
    })
}

fn idle_under_all(step: &[(Entry<'_>, &Figures)]) -> Option<String> {
    let (_, figures) = step.iter().min_by_key(|(_, it)| it.idle_members())?;
    let idle = Some(figures.idle_members()).filter(|&idle| idle > 0)?;
    Some(format!(
        "Of {}, {idle} {} idle under every strategy here. The group has {}, and each has one reader.",
        counted(figures.members(), "member"),
        agreeing(idle, "is", "are"),
        counted(figures.partitions(), "partition")
    ))
}

pub fn uneven_traffic(evidence: &Evidence<'_>) -> Option<String> {
    let busy = end_offsets::busy_partitions(evidence.state, &evidence.group)?;
    let consequence = match evidence.options.traffic {
        Some(_) => "so lag may grow where these figures say that it drains",
        None => "so equal counts of partitions may not be equal work",
    };
    Some(format!(
        "The figures assume even traffic, but {busy}, {consequence}. Measure the rates from two \
         describes, with --apart."
    ))
}

/// Compares what is read across racks now with what the switch to each strategy would leave.
pub fn cross_rack(evidence: &Evidence<'_>) -> Option<String> {
    let quality = Quality::of(&evidence.group, &evidence.owned);
    let now = Some(quality.cross_rack()).filter(|&now| now > 0)?;
    let after = |entry: &Entry<'_>| entry.outcome.switch().cross_rack();
    let least = evidence.candidates().map(|it| after(&it)).min()?;
    let best = evidence
        .candidates()
        .filter(|it| after(it) == least)
        .map(Entry::label);
    let remedy = match least < now {
        true => format!(
            "This library leaves {least} under {}. That saves traffic if consumers fetch from the \
             nearest replica, for which the brokers need replica.selector.class.",
            listed(best, usize::MAX)
        ),
        false if evidence.broker_assigns() => {
            "The broker's own assignors read no racks, and kip848-sticky does.".to_owned()
        }
        false => "No strategy here leaves fewer.".to_owned(),
    };
    let all = counted(now + quality.local(), "partition");
    Some(format!(
        "Of {all}, {now} now {} no replica in their member's rack. {remedy}",
        agreeing(now, "has", "have")
    ))
}
