//! The facts from which all advice is drawn.

use super::inquiry::Inquiry;
use super::rows::{self, HASH_SORTED, KIP848_UNIFORM, RANGE};
use crate::churn::{Backlog, Error, Event, Figures, Options, Outcome, Row, Shutdown, Simulation};
use crate::diagnosis::sizing;
use crate::{Assignment, Assignor, Group, GroupProtocol, GroupState, Member, RebalanceProtocol};

/// Pauses within this factor of each other count as equal, since chance alone does as much.
pub const ALIKE: f64 = 1.1;

const MOST_WORK_TO_REPEAT: u64 = 5_000_000;

/// One row of a comparison, with its figures.
#[derive(Clone, Copy)]
pub struct Entry<'a> {
    pub row: &'a Row<'a>,
    pub outcome: &'a Outcome,
}

impl<'a> Entry<'a> {
    pub fn label(self) -> &'a str {
        self.row.label()
    }

    pub fn is_cooperative(self) -> bool {
        is_cooperative(self.row)
    }

    /// Whether this is a built-in strategy that no other client or broker has.
    pub fn is_ours_only(self) -> bool {
        crate::catalog::find(self.label())
            .is_ok_and(|entry| !entry.is_stock() && entry != crate::catalog::ROUND_ROBIN)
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

/// Under KIP-848 every member reads on through a rebalance, whatever the assignor.
fn is_cooperative(row: &Row<'_>) -> bool {
    row.protocol() == GroupProtocol::Consumer
        || row.assignor.protocol() == RebalanceProtocol::Cooperative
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
    fn new(state: &GroupState, entries: &[Entry<'_>]) -> Option<Self> {
        let name = state.strategy()?;
        let built_in = rows::own_row(state);
        let mut compared = entries.iter().map(|entry| entry.row);
        let row = built_in
            .as_ref()
            .or_else(|| compared.find(|it| [&it.name, it.label()].contains(&name)));
        Some(Self {
            label: row.map_or(name, Row::label).to_owned(),
            is_cooperative: row.is_some_and(is_cooperative),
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
    /// Some topic has weights and some has rates, so a peak by weight says nothing of traffic.
    has_two_scales: bool,
    pub events: &'a [Event],
    pub options: &'a Options,
    /// The rows of the group's own protocol.
    pub entries: Vec<Entry<'a>>,
    /// The rows of the other protocol.
    pub others: Vec<Entry<'a>>,
    pub current: Option<Current>,
}

impl<'a> Evidence<'a> {
    pub fn new(
        simulation: &'a Simulation,
        inquiry: &'a Inquiry,
        all: &[Entry<'a>],
    ) -> Result<Self, Error> {
        let state = simulation.state();
        let group = sizing::weighted_by_rates(state)?;
        let traffic = simulation.options().traffic;
        let rate_of_weight = traffic.map(|it| it.rate() / sizing::total_weight(&group));
        let is_own = |entry: &&Entry<'_>| entry.row.protocol() == rows::protocol_of(state);
        let (entries, others): (Vec<Entry<'a>>, _) = all.iter().partition(is_own);
        Ok(Self {
            simulation,
            inquiry,
            state,
            owned: state.resolve_claims(&group)?,
            rate_of_weight: rate_of_weight.filter(|rate| rate.is_normal()),
            has_two_scales: state.topics().any(|it| it.has_rates())
                && state.topics().any(|it| it.has_weights()),
            group,
            events: simulation.events(),
            options: simulation.options(),
            current: Current::new(state, &entries),
            entries,
            others,
        })
    }

    pub fn broker_assigns(&self) -> bool {
        rows::protocol_of(self.state) == GroupProtocol::Consumer
    }

    /// The label of the group's strategy, or of Kafka's default if the input names none.
    pub fn own_label(&self) -> &str {
        let default = if self.broker_assigns() {
            KIP848_UNIFORM
        } else {
            RANGE
        };
        self.current.as_ref().map_or(default, |it| &it.label)
    }

    /// An empty group counts one static member if those that join it will be static.
    pub fn static_members(&self) -> usize {
        match self.options.static_membership {
            true => self.state.members().len().max(1),
            false => self.state.members().filter_map(Member::instance_id).count(),
        }
    }

    pub fn has_dynamic_members(&self) -> bool {
        self.static_members() < self.state.members().len().max(1)
    }

    pub fn crashes(&self) -> bool {
        self.events
            .iter()
            .any(|event| matches!(event, Event::Crash(_)))
    }

    /// Whether members are killed that could have told the broker that they were leaving.
    pub fn kills(&self) -> bool {
        let stops = |event: &Event| event.is_restart() || matches!(event, Event::Scale(_));
        self.options.shutdown == Shutdown::Kill
            && self.has_dynamic_members()
            && self.events.iter().any(stops)
    }

    pub fn is_current(&self, label: &str) -> bool {
        self.current.as_ref().is_some_and(|it| it.label == label)
    }

    pub fn entry(&self, label: &str) -> Option<Entry<'a>> {
        let mut all = self.entries.iter().chain(&self.others).copied();
        all.find(|it| it.label() == label)
    }

    /// The rows of the group's protocol that it could use.
    pub fn candidates(&self) -> impl Iterator<Item = Entry<'a>> + Clone {
        self.entries
            .iter()
            .copied()
            .filter(|it| it.label() != HASH_SORTED)
    }

    /// Whether the figures tell how busy the members are. A stand-in for the broker's assignor
    /// gets the counts right, but not the weights.
    pub fn shows_load(&self, figures: &Figures) -> bool {
        figures.is_placement_known() || !self.group.is_weighted()
    }

    /// The records a second by which lag goes on growing. The switch has no backlog, so for it this
    /// is what the busiest member cannot handle.
    pub fn growth(&self, figures: &Figures) -> f64 {
        let excess = || {
            let load = peak(figures) * self.rate_of_weight.filter(|_| !self.has_two_scales)?;
            let capacity = self.options.traffic?.capacity();
            sizing::exceeds(load, capacity).then_some(load - capacity)
        };
        let simulated = figures.backlog().map(Backlog::growth_per_second);
        simulated.or_else(excess).unwrap_or(0.0)
    }

    /// Whether playing the events again and again would take more than a few seconds. A member
    /// costs a rebalance about as much time as 25 partitions do.
    pub fn is_long(&self) -> bool {
        let work = self.entries.iter().map(|entry| {
            let total = entry.outcome.total();
            total.rebalances() * (total.partitions() + 25 * total.members()) as u64
        });
        work.max().unwrap_or(0) * u64::from(self.simulation.runs()) > MOST_WORK_TO_REPEAT
    }

    /// Plays a row again under other options. The comparison stands without the result, so a
    /// failure, such as too much work, costs only the advice that would have used it.
    pub fn replay(&self, entry: Entry<'_>, change: impl FnOnce(&mut Options)) -> Option<Outcome> {
        let mut options = self.options.clone();
        // No advice needs the lag of a replay, and it takes time to work out.
        options.traffic = None;
        change(&mut options);
        self.simulation
            .with_options(options)
            .ok()?
            .run_row(entry.row)
            .ok()
    }
}
