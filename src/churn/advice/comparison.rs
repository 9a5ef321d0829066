//! Runs several strategies through the same events, and gathers the advice.

use std::fmt::{self, Display};

use serde::Serialize;

use super::evidence::{Entry, Evidence};
use super::inquiry::Inquiry;
use super::piece::{Advice, AdviceKind};
use super::ranking::Ranking;
use super::{balance, capacity, clients, membership, strategy};
use crate::churn::{Error, Outcome, Simulation};
use crate::diagnosis::joins;
use crate::{Assignment, Assignor, CoPartitioned, CooperativeSticky, Weighted};

/// Several strategies through the same events, and what follows from their figures.
///
/// It displays as a table of the totals, followed by the advice, whose wording may change.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Comparison {
    strategies: Vec<Outcome>,
    recommended: Option<String>,
    qualified_by: Vec<AdviceKind>,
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

    /// The kinds of advice to read before acting on the [recommendation](Self::recommended).
    pub fn qualified_by(&self) -> &[AdviceKind] {
        &self.qualified_by
    }

    /// What to change and what to beware of, the most important first.
    pub fn advice(&self) -> &[Advice] {
        &self.advice
    }
}

impl Display for Comparison {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let labels = self.strategies.iter().map(Outcome::strategy);
        let width = labels
            .map(|label| label.chars().count())
            .fold(8, usize::max)
            .min(100);
        let titles = "REBALANCES    MOVED  REVOKED      PAUSED  LONGEST       LOAD  IDLE";
        write!(formatter, "{:width$}  {titles}", "STRATEGY")?;
        for outcome in &self.strategies {
            let total = outcome.total();
            write!(
                formatter,
                "\n{:width$}  {:10}  {:7}  {:7}  {:10.1}  {:6.1}s  {:>9}  {:4}",
                outcome.strategy(),
                total.rebalances(),
                total.moved(),
                total.revoked(),
                total.paused_partition_seconds(),
                total.longest_pause().as_secs_f64(),
                format!("{}-{}", total.min_load(), total.max_load()),
                total.idle_members()
            )?;
        }
        let mut pieces = self.advice.iter();
        pieces.try_for_each(|advice| write!(formatter, "\n- {advice}"))
    }
}

impl Simulation {
    /// The strategies that are worth comparing for this group: the [`strategies`](crate::strategies),
    /// then `cooperative-weighted` if it has weights, rates or capacities, and
    /// `cooperative-copartitioned` if two of its topics could be joined.
    pub fn usual_strategies(&self) -> Vec<Box<dyn Assignor>> {
        let mut all = crate::strategies();
        let Ok(group) = self.state().group() else {
            return all;
        };
        if group.is_weighted() {
            all.push(Box::new(Weighted::new().cooperative()));
        }
        if joins::pairs(&group, &Assignment::default())
            .next()
            .is_some()
        {
            all.push(Box::new(CoPartitioned::new(CooperativeSticky::new())));
        }
        all
    }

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
        progress: impl FnMut(f64),
    ) -> Result<Comparison, Error> {
        self.inquire(assignors, &Inquiry::default(), progress)
    }

    /// Like [`compare_with_progress`](Self::compare_with_progress), with advice that answers
    /// `inquiry`.
    ///
    /// # Errors
    ///
    /// The first that a run gives.
    pub fn inquire(
        &self,
        assignors: &[impl Assignor],
        inquiry: &Inquiry,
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
        let entries = assignors.iter().zip(&outcomes);
        let entries = entries.map(|(assignor, outcome)| Entry { assignor, outcome });
        let (recommended, advice) = advise(&Evidence::new(self, inquiry, entries.collect())?);
        let kinds = advice.iter().map(Advice::kind);
        Ok(Comparison {
            strategies: outcomes,
            qualified_by: kinds
                .filter(|kind| recommended.is_some() && kind.qualifies())
                .collect(),
            recommended,
            advice,
        })
    }
}

/// Gives the label of the strategy to recommend, and the advice.
fn advise(evidence: &Evidence<'_>) -> (Option<String>, Vec<Advice>) {
    use AdviceKind::*;
    let mut pieces = vec![(Unread, capacity::unread(evidence))];
    let mut recommended = None;
    if let Some(text) = clients::own_assignor(evidence) {
        pieces.insert(0, (OwnAssignor, Some(text)));
    } else if evidence.broker_assigns() {
        let text = "This group uses the consumer protocol of KIP-848: the broker assigns, \
            partition.assignment.strategy has no effect, and this model does not hold. The figures \
            are those of the same members on the classic protocol.";
        pieces.insert(0, (BrokerAssigns, Some(text.to_owned())));
        pieces.push((UnevenTraffic, balance::uneven_traffic(evidence)));
        pieces.push((Capacity, capacity::capacity(evidence)));
    } else {
        let ranking = Ranking::new(evidence);
        recommended = ranking.best.map(|best| best.entry.label().to_owned());
        pieces.extend([
            (UnevenTraffic, balance::uneven_traffic(evidence)),
            (Capacity, capacity::capacity(evidence)),
            (Strategy, strategy::verdict(evidence, &ranking)),
            (GuessedRound, strategy::guessed_round(evidence, &ranking)),
            (CoPartitioning, clients::co_partitioning(evidence, &ranking)),
            (Balance, balance::balance(evidence)),
            (
                StaticMembership,
                membership::static_membership(evidence, ranking.outlook()),
            ),
            (SessionTimeout, membership::session_timeout(evidence)),
            (OtherClients, clients::other_clients(evidence)),
        ]);
    }
    let advice = |(kind, text): (_, Option<String>)| Some(Advice { kind, text: text? });
    (recommended, pieces.into_iter().filter_map(advice).collect())
}
