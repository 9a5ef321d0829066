//! Runs several strategies through the same events, and gathers the advice.

use std::fmt::{self, Display};

use serde::Serialize;

use super::evidence::{Entry, Evidence};
use super::inquiry::Inquiry;
use super::piece::{Advice, AdviceKind};
use super::ranking::Ranking;
use super::trials::{Trial, Trials};
use super::{balance, capacity, clients, membership, migration, strategy};
use crate::Assignor;
use crate::churn::{Error, Outcome, Row, Simulation};

/// Several strategies through the same events, and what follows from their figures.
///
/// It displays as a table of the totals, followed by the advice, whose wording may change.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Comparison {
    strategies: Vec<Outcome>,
    current: Option<String>,
    recommended: Option<String>,
    qualified_by: Vec<AdviceKind>,
    advice: Vec<Advice>,
    trials: Vec<Trial>,
}

impl Comparison {
    /// The outcome for each assignor, in the order they were given.
    pub fn outcomes(&self) -> &[Outcome] {
        &self.strategies
    }

    /// The label of the row that describes the group as it is, if the input names its strategy and
    /// that was compared.
    pub fn current(&self) -> Option<&str> {
        self.current.as_deref()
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
        let rows = Vec::from_iter(assignors.iter().map(Row::classic));
        self.inquire(&rows, &Inquiry::default(), progress)
    }

    /// Like [`compare_with_progress`](Self::compare_with_progress), for rows of either protocol,
    /// and with advice that answers `inquiry`. Only a row of the group's own protocol is recommended.
    ///
    /// # Errors
    ///
    /// The first that a run gives.
    pub fn inquire(
        &self,
        rows: &[Row<'_>],
        inquiry: &Inquiry,
        mut progress: impl FnMut(f64),
    ) -> Result<Comparison, Error> {
        let total = self.steps() * rows.len();
        let mut done = 0;
        let mut count = || {
            done += 1;
            progress(f64::from(done) / total as f64);
        };
        let outcomes = rows
            .iter()
            .map(|row| self.run_row_counting(row, &mut count));
        let outcomes = outcomes.collect::<Result<Vec<_>, _>>()?;
        let entries = Vec::from_iter(
            rows.iter()
                .zip(&outcomes)
                .map(|(row, outcome)| Entry { row, outcome }),
        );
        let evidence = Evidence::new(self, inquiry, &entries)?;
        let ranking = Ranking::new(&evidence);
        let mut trials = Trials::default();
        let advice = advise(&evidence, &ranking, &mut trials);
        let kinds = advice.iter().map(Advice::kind);
        let best = ranking
            .best
            .filter(|_| kinds.clone().all(|kind| kind != AdviceKind::OwnAssignor));
        let own = ranking.baseline.filter(|_| evidence.current.is_some());
        Ok(Comparison {
            current: own.map(|own| own.entry.label().to_owned()),
            recommended: best.map(|best| best.entry.label().to_owned()),
            qualified_by: kinds
                .filter(|kind| best.is_some() && kind.qualifies())
                .collect(),
            strategies: outcomes,
            advice,
            trials: trials.0,
        })
    }
}

fn advise(evidence: &Evidence<'_>, ranking: &Ranking<'_>, trials: &mut Trials) -> Vec<Advice> {
    use AdviceKind::*;
    let mut pieces = vec![
        (OwnAssignor, clients::own_assignor(evidence)),
        (Unread, capacity::unread(evidence)),
    ];
    if pieces[0].1.is_none() {
        pieces.insert(
            0,
            (BrokerAssigns, migration::broker_assigns(evidence, ranking)),
        );
        pieces.extend([
            (UnevenTraffic, balance::uneven_traffic(evidence)),
            (Capacity, capacity::capacity(evidence)),
            (Strategy, strategy::verdict(evidence, ranking)),
            (GuessedRound, strategy::guessed_round(evidence, ranking)),
            (CoPartitioning, clients::co_partitioning(evidence, ranking)),
            (Balance, balance::balance(evidence)),
            (CrossRack, balance::cross_rack(evidence)),
        ]);
        let settings = trials.advise(evidence, &ranking.subjects());
        pieces.extend(settings.into_iter().map(|text| (Setting, Some(text))));
        pieces.extend([
            (
                StaticMembership,
                membership::static_membership(evidence, ranking.outlook()),
            ),
            (SessionTimeout, membership::session_timeout(evidence)),
            (Migration, migration::migration(evidence, ranking, trials)),
            (OtherClients, clients::other_clients(evidence)),
        ]);
    }
    let advice = |(kind, text): (_, Option<String>)| Some(Advice { kind, text: text? });
    pieces.into_iter().filter_map(advice).collect()
}
