//! The facts from which all advice is drawn.

use super::inquiry::Inquiry;
use crate::churn::{Backlog, Error, Event, Figures, Options, Outcome, Simulation};
use crate::diagnosis::sizing;
use crate::{Assignment, Assignor, Group, GroupProtocol, GroupState, RebalanceProtocol};

/// The label of hash-sorted round-robin, which no other client has. On the wire, it is also the
/// name of every other client's round-robin.
pub const HASH_SORTED: &str = "roundrobin";
pub const JAVA_ROUND_ROBIN: &str = "roundrobin-java";
pub const RANGE: &str = "range";
pub const STICKY: &str = "sticky";
pub const COOPERATIVE_STICKY: &str = "cooperative-sticky";
pub const COOPERATIVE_WEIGHTED: &str = "cooperative-weighted";
pub const COOPERATIVE_CO_PARTITIONED: &str = "cooperative-copartitioned";

/// Pauses within this factor of each other count as equal, since chance alone does as much.
pub const ALIKE: f64 = 1.1;

/// One strategy of a comparison, with its figures.
#[derive(Clone, Copy)]
pub struct Entry<'a> {
    pub assignor: &'a dyn Assignor,
    pub outcome: &'a Outcome,
}

impl<'a> Entry<'a> {
    pub fn label(self) -> &'a str {
        self.outcome.strategy()
    }

    pub fn is_cooperative(self) -> bool {
        self.assignor.protocol() == RebalanceProtocol::Cooperative
    }

    /// Whether this is a built-in strategy that no other client has.
    pub fn is_ours_only(self) -> bool {
        let has_it = |all: Vec<Box<dyn Assignor>>| all.iter().any(|it| it.label() == self.label());
        has_it(crate::all_strategies()) && !has_it(crate::strategies())
    }

    pub fn pause(self) -> f64 {
        self.outcome.total().paused_partition_seconds()
    }

    /// The figures of the switch to this strategy, and then those of each event.
    pub fn steps(self) -> impl Iterator<Item = &'a Figures> {
        let events = self.outcome.events().map(|(_, figures)| figures);
        [self.outcome.switch()].into_iter().chain(events)
    }
}

/// The busiest member's weight over its capacity, or else its number of partitions.
pub fn peak(figures: &Figures) -> f64 {
    figures.peak().unwrap_or(figures.max_load() as f64)
}

/// The strategy that the input says the group uses.
pub struct Current {
    pub label: String,
    pub is_cooperative: bool,
}

impl Current {
    fn new(name: &str, entries: &[Entry<'_>]) -> Self {
        let of = |assignor: &dyn Assignor| Self {
            label: assignor.label().to_owned(),
            is_cooperative: assignor.protocol() == RebalanceProtocol::Cooperative,
        };
        let name = match name.trim().eq_ignore_ascii_case(HASH_SORTED) {
            true => JAVA_ROUND_ROBIN,
            false => name,
        };
        let mut compared = entries.iter().map(|entry| entry.assignor);
        let built_in = crate::strategy(name).ok();
        let known = built_in.as_deref();
        let known = known.or_else(|| compared.find(|it| [it.name(), it.label()].contains(&name)));
        known.map(of).unwrap_or_else(|| Self {
            label: name.to_owned(),
            is_cooperative: false,
        })
    }
}

pub struct Evidence<'a> {
    pub simulation: &'a Simulation,
    pub inquiry: &'a Inquiry,
    pub state: &'a GroupState,
    /// The group, with its rates as its weights if it has any.
    pub group: Group,
    pub owned: Assignment,
    /// The records a second that one unit of weight stands for, if there is traffic.
    pub rate_of_weight: Option<f64>,
    pub events: &'a [Event],
    pub options: &'a Options,
    pub entries: Vec<Entry<'a>>,
    pub current: Option<Current>,
}

impl<'a> Evidence<'a> {
    pub fn new(
        simulation: &'a Simulation,
        inquiry: &'a Inquiry,
        entries: Vec<Entry<'a>>,
    ) -> Result<Self, Error> {
        let state = simulation.state();
        let group = sizing::weighted_by_rates(state)?;
        let traffic = simulation.options().traffic;
        let rate_of_weight = traffic.map(|it| it.rate() / sizing::total_weight(&group));
        Ok(Self {
            simulation,
            inquiry,
            state,
            owned: state.resolve_claims(&group)?,
            rate_of_weight: rate_of_weight.filter(|rate| rate.is_normal()),
            group,
            events: simulation.events(),
            options: simulation.options(),
            current: state.strategy().map(|name| Current::new(name, &entries)),
            entries,
        })
    }

    pub fn broker_assigns(&self) -> bool {
        self.state.protocol() == Some(GroupProtocol::Consumer)
    }

    /// The records a second by which lag goes on growing. The switch has no backlog, so for it this
    /// is what the busiest member cannot handle.
    pub fn growth(&self, figures: &Figures) -> f64 {
        let excess = || {
            let has_both = self
                .state
                .topics()
                .any(|it| it.has_rates() && it.has_weights());
            let load = peak(figures) * self.rate_of_weight.filter(|_| !has_both)?;
            let capacity = self.options.traffic?.capacity();
            sizing::exceeds(load, capacity).then_some(load - capacity)
        };
        let simulated = figures.backlog().map(Backlog::growth_per_second);
        simulated.or_else(excess).unwrap_or(0.0)
    }

    pub fn entry(&self, label: &str) -> Option<Entry<'a>> {
        self.entries.iter().copied().find(|it| it.label() == label)
    }

    pub fn is_current(&self, label: &str) -> bool {
        self.current.as_ref().is_some_and(|it| it.label == label)
    }

    /// Plays a strategy again under other options. The comparison stands without the result, so a
    /// failure, such as too much work, costs only the advice that would have used it.
    pub fn replay(&self, entry: Entry<'_>, change: impl FnOnce(&mut Options)) -> Option<Outcome> {
        let mut options = self.options.clone();
        change(&mut options);
        let simulation = self.simulation.with_options(options).ok()?;
        simulation.run(entry.assignor).ok()
    }
}
