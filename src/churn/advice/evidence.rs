//! The facts from which all advice is drawn.

use crate::churn::{Error, Event, Options, Outcome, Shutdown, Simulation};
use crate::{Group, GroupProtocol, GroupState};

pub struct Evidence<'a> {
    pub state: &'a GroupState,
    pub group: Group,
    pub events: &'a [Event],
    pub options: &'a Options,
    pub outcomes: &'a [Outcome],
    /// The name of the group's strategy on the wire, if the input gives it.
    pub current_strategy: Option<&'a str>,
    pub broker_assigns: bool,
    pub static_stops: Vec<(&'a Event, Shutdown)>,
}

impl<'a> Evidence<'a> {
    pub fn new(simulation: &'a Simulation, outcomes: &'a [Outcome]) -> Result<Self, Error> {
        let state = simulation.state();
        Ok(Self {
            state,
            group: state.group()?,
            events: simulation.events(),
            options: simulation.options(),
            outcomes,
            current_strategy: state.strategy(),
            broker_assigns: state.protocol() == Some(GroupProtocol::Consumer),
            static_stops: simulation.static_stops()?,
        })
    }
}
