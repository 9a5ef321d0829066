//! Whether the group keeps up, and whether more consumers would help.

use super::evidence::Evidence;
use super::words::{counted, rounded};
use crate::churn::measure::TOLERANCE;
use crate::churn::{Backlog, Figures, Traffic};

fn growth(figures: &Figures) -> f64 {
    figures.backlog().map_or(0.0, Backlog::growth_per_second)
}

/// Lag that nobody is left to read has advice of its own, and says nothing of capacity.
fn never_drains(figures: &Figures) -> bool {
    let backlog = figures.backlog();
    figures.unread() == 0 && backlog.is_some_and(|backlog| backlog.drain_time().is_none())
}

impl Evidence<'_> {
    pub(super) fn unread(&self) -> Option<String> {
        let mut events = self.outcomes.first()?.events();
        let (event, figures) = events.find(|(_, figures)| figures.unread() > 0)?;
        Some(format!(
            "After {event}, no member is left to read {}. That pause has no end, and the figures \
             count only its start.",
            counted(figures.unread(), "partition")
        ))
    }

    /// Speaks of the last event after which even the strategy that copes best is in trouble, or
    /// else of the strategies that alone are.
    pub(super) fn capacity(&self) -> Option<String> {
        let traffic = self.options.traffic?;
        let best_after = |place: usize| {
            let all = self
                .outcomes
                .iter()
                .filter_map(|outcome| outcome.events().nth(place));
            all.min_by(|(_, a), (_, b)| {
                growth(a)
                    .total_cmp(&growth(b))
                    .then(never_drains(a).cmp(&never_drains(b)))
            })
        };
        let bests: Vec<_> = (0..self.events.len())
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
        let struggling = self
            .outcomes
            .iter()
            .filter(|outcome| outcome.events().any(|(_, figures)| never_drains(figures)));
        let struggling: Vec<_> = struggling.map(|outcome| outcome.strategy()).collect();
        (!struggling.is_empty() && !self.broker_assigns).then(|| {
            format!(
                "Under {} some member gets more than it can catch up with. The other strategies \
                 manage with the same consumers.",
                struggling.join(" and ")
            )
        })
    }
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
