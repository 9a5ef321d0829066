//! The figures of one strategy, over all events and runs.

use serde::Serialize;

use super::figures::Figures;
use crate::GroupProtocol;
use crate::churn::{Event, Row};

/// What the events cost under one strategy. Each figure is the median over the runs.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Outcome {
    strategy: String,
    #[serde(skip)]
    protocol: GroupProtocol,
    #[serde(flatten)]
    total: Figures,
    switch: Figures,
    events: Vec<EventFigures>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
struct EventFigures {
    event: Event,
    #[serde(flatten)]
    figures: Figures,
}

impl Outcome {
    /// Each of `runs` has the figures of the switch, and then those of each event.
    pub(in crate::churn) fn new(row: &Row<'_>, events: &[Event], runs: &[Vec<Figures>]) -> Self {
        let median =
            |index: usize| Figures::median(&Vec::from_iter(runs.iter().map(|run| &run[index])));
        let switch = median(0);
        let events = events.iter().zip(1..).map(|(event, index)| EventFigures {
            event: event.clone(),
            figures: median(index),
        });
        let events: Vec<_> = events.collect();
        Self {
            strategy: row.label().to_owned(),
            protocol: row.protocol(),
            total: events
                .iter()
                .map(|event| &event.figures)
                .fold(switch.at_rest(), Figures::then),
            switch,
            events,
        }
    }

    /// The label of the assignor, or of the [`Row`].
    pub fn strategy(&self) -> &str {
        &self.strategy
    }

    /// The protocol under which the assignor ran.
    pub fn protocol(&self) -> GroupProtocol {
        self.protocol
    }

    /// The sum of the events' costs, without the switch, and the state after the last event.
    pub fn total(&self) -> &Figures {
        &self.total
    }

    /// The rebalance that takes the group from the input's ownership to this strategy's, before
    /// any event. It has no backlog.
    pub fn switch(&self) -> &Figures {
        &self.switch
    }

    /// Each event, in order, with its figures.
    pub fn events(&self) -> impl ExactSizeIterator<Item = (&Event, &Figures)> + Clone {
        self.events
            .iter()
            .map(|event| (&event.event, &event.figures))
    }
}
