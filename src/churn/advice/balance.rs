//! Idle members, uneven load, and traffic that is less even than the figures assume.

use super::evidence::{Entry, Evidence};
use super::ranking::is_uneven;
use crate::churn::Figures;
use crate::words::{agreeing, counted, listed, rounded};

/// A partition stands out if it has received this many times the records of its topic's median.
const BUSIER: f64 = 2.0;
/// Below this many records, chance can make one partition look busier than another.
const FEWEST_RECORDS: u64 = 500;

/// Speaks of the last point at which some strategy balances worse than another, or else of members
/// that every strategy leaves idle.
pub fn balance(evidence: &Evidence<'_>) -> Option<String> {
    let mut steps = vec![Vec::new(); evidence.events.len() + 1];
    for &entry in &evidence.entries {
        let figures = steps.iter_mut().zip(entry.steps());
        figures.for_each(|(step, figures)| step.push((entry, figures)));
    }
    let uneven = steps.iter().rev().find_map(|step| uneven(step));
    uneven.or_else(|| idle_under_all(steps.last()?))
}

fn uneven(step: &[(Entry<'_>, &Figures)]) -> Option<String> {
    let (worse, others): (Vec<_>, Vec<_>) = step
        .iter()
        .partition(|(_, own)| step.iter().any(|(_, other)| is_uneven(own, other)));
    let worst = |side: &[&(Entry<'_>, &Figures)], figure: fn(&Figures) -> usize| {
        side.iter().map(|(_, figures)| figure(figures)).max()
    };
    let [idle, load] = [Figures::idle_members, Figures::max_load]
        .map(|figure| Some((worst(&worse, figure)?, worst(&others, figure)?)));
    let ((idle, others_idle), (load, others_load)) = (idle?, load?);
    let names = listed(worse.iter().map(|(entry, _)| entry.label()), usize::MAX);
    let members = counted(worse[0].1.members(), "member");
    let up_to = if worse.len() > 1 { "up to " } else { "" };
    let load = counted(load, "partition");
    Some(match idle > others_idle {
        true => format!(
            "With {members}, {names} {} {up_to}{idle} idle, and the busiest has {load}. The other \
             strategies leave {} idle, and the busiest has at most {others_load}.",
            agreeing(worse.len(), "leaves", "leave"),
            if others_idle == 0 {
                "none".to_owned()
            } else {
                others_idle.to_string()
            },
        ),
        false => format!(
            "With {members}, the busiest has {up_to}{load} under {names}, and at most \
             {others_load} under the other strategies."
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

/// An end offset counts the records that a partition has ever received. Topics differ in age, so
/// only partitions of one topic are compared.
pub fn uneven_traffic(evidence: &Evidence<'_>) -> Option<String> {
    let read = evidence
        .group
        .topics()
        .filter(|topic| topic.subscribers().len() > 0);
    let unmeasured = read.filter(|topic| topic.rate(0).is_none() && topic.weight(0).is_none());
    let mut busy = Vec::new();
    for topic in unmeasured {
        let offset = |number| Some((evidence.state.end_offset(topic.name(), number)?, number));
        let mut offsets = Vec::from_iter((0..topic.partition_count()).filter_map(offset));
        offsets.sort_unstable();
        let Some(&(median, _)) = offsets.get(offsets.len().saturating_sub(1) / 2) else {
            continue;
        };
        offsets.retain(|&(end, _)| end >= FEWEST_RECORDS && end as f64 >= median as f64 * BUSIER);
        let times = |end| end as f64 / median.max(1) as f64;
        busy.extend(
            offsets
                .iter()
                .map(|&(end, number)| (times(end), topic.name(), number)),
        );
    }
    busy.sort_by(|a, b| b.0.total_cmp(&a.0));
    let (most, ..) = busy.first()?;
    let names = busy
        .iter()
        .map(|(_, topic, number)| format!("{topic}-{number}"));
    let consequence = match evidence.options.traffic {
        Some(_) => "so lag may grow where these figures say that it drains",
        None => "so equal counts of partitions may not be equal work",
    };
    Some(format!(
        "The figures assume even traffic, but the end offsets say otherwise: {} {} received up to \
         {} times as many records as a typical partition of the topic, {consequence}. Measure the \
         rates from two describes, with --apart.",
        listed(names, 3),
        agreeing(busy.len(), "has", "have"),
        rounded(*most)
    ))
}
