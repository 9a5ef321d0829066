//! Whether the group keeps up, and whether more consumers would help.

use super::evidence::{Evidence, growth};
use crate::churn::measure::TOLERANCE;
use crate::churn::{Figures, Traffic};
use crate::words::{counted, listed, rounded};

/// Lag that nobody is left to read has advice of its own, and says nothing of capacity.
fn never_drains(figures: &Figures) -> bool {
    let backlog = figures.backlog();
    figures.unread() == 0 && backlog.is_some_and(|backlog| backlog.drain_time().is_none())
}

pub fn unread(evidence: &Evidence<'_>) -> Option<String> {
    let mut events = evidence.entries.first()?.outcome.events();
    let (event, figures) = events.find(|(_, figures)| figures.unread() > 0)?;
    Some(format!(
        "After {event}, no member is left to read {}. That pause has no end, and the figures \
             count only its start.",
        counted(figures.unread(), "partition")
    ))
}

/// Speaks of the last event after which even the strategy that copes best is in trouble, or
/// else of the strategies that alone are.
pub fn capacity(evidence: &Evidence<'_>) -> Option<String> {
    let traffic = evidence.options.traffic?;
    let best_after = |index: usize| {
        let all = evidence
            .entries
            .iter()
            .filter_map(|entry| entry.outcome.events().nth(index));
        all.min_by(|(_, a), (_, b)| {
            growth(a)
                .total_cmp(&growth(b))
                .then(never_drains(a).cmp(&never_drains(b)))
        })
    };
    let bests: Vec<_> = (0..evidence.events.len())
        .rev()
        .filter_map(best_after)
        .collect();
    if let Some((event, figures)) = bests.iter().find(|(_, figures)| growth(figures) > 0.0) {
        return Some(format!(
            "The group cannot keep up after {event}, with {}: lag grows by at least {} records a \
                 minute. {}",
            counted(figures.members(), "member"),
            rounded(growth(figures) * 60.0),
            remedy(traffic, figures, 1.0 + TOLERANCE)
        ));
    }
    if let Some((event, figures)) = bests.iter().find(|(_, figures)| never_drains(figures)) {
        return Some(format!(
            "After {event} the group keeps up with nothing to spare, so its lag never drains. {}",
            remedy(traffic, figures, 1.0 - TOLERANCE)
        ));
    }
    let struggling = evidence.entries.iter().filter(|entry| {
        entry
            .outcome
            .events()
            .any(|(_, figures)| never_drains(figures))
    });
    let struggling: Vec<_> = struggling.map(|entry| entry.label()).collect();
    (!struggling.is_empty() && !evidence.broker_assigns()).then(|| {
        format!(
            "Under {} some member gets more than it can catch up with. The other strategies \
                 manage with the same consumers.",
            listed(&struggling, usize::MAX)
        )
    })
}

/// What it takes for no consumer to be asked for more than `margin` times its capacity.
fn remedy(traffic: Traffic, figures: &Figures, margin: f64) -> String {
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
