//! Runs several strategies through the same events, and gathers the advice.

use serde::Serialize;

use super::evidence::Evidence;
use super::piece::{Advice, AdviceKind};
use crate::Assignor;
use crate::churn::{Error, Outcome, Simulation};

/// Several strategies through the same events, and what follows from their figures.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Comparison {
    strategies: Vec<Outcome>,
    recommended: Option<String>,
    advice: Vec<Advice>,
}

impl Comparison {
    /// The outcome for each assignor, in the order they were given.
    pub fn outcomes(&self) -> &[Outcome] {
        &self.strategies
    }

    /// The label of the strategy that the advice recommends, if it recommends one.
    pub fn recommended(&self) -> Option<&str> {
        self.recommended.as_deref()
    }

    /// What to change and what to beware of, the most important first.
    pub fn advice(&self) -> &[Advice] {
        &self.advice
    }
}

impl Simulation {
    /// [Runs](Self::run) each of `assignors` through the same events, and draws advice from that.
    ///
    /// # Errors
    ///
    /// The first that a run gives.
    pub fn compare(&self, assignors: &[impl Assignor]) -> Result<Comparison, Error> {
        self.compare_with_progress(assignors, |_| {})
    }

    /// Like [`compare`](Self::compare), and tells `progress` the share that is done, from 0 to 1.
    ///
    /// # Errors
    ///
    /// The first that a run gives.
    pub fn compare_with_progress(
        &self,
        assignors: &[impl Assignor],
        mut progress: impl FnMut(f64),
    ) -> Result<Comparison, Error> {
        let total = self.steps() * assignors.len();
        let mut done = 0;
        let mut count = || {
            done += 1;
            progress(f64::from(done) / total as f64);
        };
        let outcomes = assignors
            .iter()
            .map(|assignor| self.run_counting(assignor, &mut count));
        let outcomes = outcomes.collect::<Result<Vec<_>, _>>()?;
        let evidence = Evidence::new(self, &outcomes)?;
        let best = evidence.best();
        let if_static = evidence.worth_trying_static();
        // The figures stand without this advice, so a failure here costs only the advice.
        let if_static = if_static.and_then(|index| {
            let mut options = self.options().clone();
            options.static_membership = true;
            self.with_options(options).ok()?.run(&assignors[index]).ok()
        });
        Ok(Comparison {
            advice: advise(&evidence, if_static.as_ref()),
            recommended: best.map(|best| outcomes[best].strategy().to_owned()),
            strategies: outcomes,
        })
    }
}

/// `if_static` is the outcome of the best strategy with every member static.
fn advise(evidence: &Evidence<'_>, if_static: Option<&Outcome>) -> Vec<Advice> {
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
