//! Advice that follows from the figures, with the caveats that keep it honest.

mod capacity;
mod membership;
mod strategy;

use std::fmt::{self, Display};

use serde::Serialize;

use super::stage::Stage;
use super::{Event, Options, Outcome};

/// One piece of advice, in a sentence or three. The wording may change between releases.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Advice {
    kind: AdviceKind,
    text: String,
}

impl Advice {
    /// What it is about.
    pub fn kind(&self) -> AdviceKind {
        self.kind
    }
}

impl Display for Advice {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.text)
    }
}

/// What a piece of [`Advice`] is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum AdviceKind {
    /// The group uses the KIP-848 protocol, so the figures do not hold for it.
    BrokerAssigns,
    /// Partitions are left with no member to read them.
    Unread,
    /// The group cannot keep up with its traffic, or cannot catch up.
    Capacity,
    /// The strategies in order of pause, and the setting to change.
    Strategy,
    /// Leaving range would break joins across topics.
    CoPartitioning,
    /// What static membership would save, or what it takes.
    StaticMembership,
    /// Members that die without a word are waited for.
    SessionTimeout,
    /// Which rows hold for other clients.
    OtherClients,
}

/// What advice is drawn from.
pub(super) struct Evidence<'a> {
    pub stage: &'a Stage,
    pub events: &'a [Event],
    pub options: &'a Options,
    pub outcomes: &'a [Outcome],
    /// The name on the wire, if the input gives it.
    pub current_strategy: Option<&'a str>,
    pub broker_assigns: bool,
    pub static_stops: StaticStops,
}

/// What some static member does in some run, of the things that cost a dynamic one differently.
/// A crash is not among them.
#[derive(Clone, Copy, Default)]
pub(super) struct StaticStops {
    pub restarts: bool,
    /// It closes cleanly, for good.
    pub leaves: bool,
}

/// `if_static` is the outcome of the best strategy with every member static.
pub(super) fn advise(evidence: &Evidence<'_>, if_static: Option<&Outcome>) -> Vec<Advice> {
    let mut pieces = vec![
        (AdviceKind::Unread, evidence.unread()),
        (AdviceKind::Capacity, evidence.capacity()),
    ];
    if evidence.broker_assigns {
        let text = "This group uses the consumer protocol of KIP-848: the broker assigns, \
            partition.assignment.strategy has no effect, and this model does not hold. The figures \
            are those of the same members on the classic protocol.";
        pieces.insert(0, (AdviceKind::BrokerAssigns, Some(text.to_owned())));
    } else {
        let static_membership = evidence.static_membership(if_static);
        pieces.extend([
            (AdviceKind::Strategy, evidence.ranking()),
            (AdviceKind::CoPartitioning, evidence.co_partitioning()),
            (AdviceKind::StaticMembership, static_membership),
            (AdviceKind::SessionTimeout, evidence.session_timeout()),
            (AdviceKind::OtherClients, evidence.other_clients()),
        ]);
    }
    let advice = |(kind, text): (_, Option<String>)| Some(Advice { kind, text: text? });
    pieces.into_iter().filter_map(advice).collect()
}

/// Three figures or so: more would claim a precision that the model does not have.
fn rounded(number: f64) -> String {
    let decimals = match number {
        10.0.. => 0,
        0.1.. => 1,
        _ => 3,
    };
    let scale = 10_f64.powi(decimals);
    ((number * scale).round() / scale).to_string()
}

fn percent(share: f64) -> String {
    format!("{:.0}%", share * 100.0)
}

fn counted(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}
