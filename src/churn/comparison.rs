//! Runs several strategies through the same events.

use std::collections::HashSet;
use std::fmt::{self, Display};

use serde::Serialize;

use super::ranking::{self, Played, Standing, Verdict};
use super::trials::{Advice, Change, Replays, Trial};
use super::{Error, Figures, Outcome, Row, Simulation};
use crate::{Assignor, GroupProtocol, catalog};

/// What the caller of a comparison knows of the real group, and wants tried. By default the
/// options are taken at their word, and no other setting is tried.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Inquiry {
    /// Nobody has measured [`Options::round`](super::Options::round). A saving then counts only if
    /// it holds with rounds from 20 ms to 1 s, which takes more simulations.
    pub round_is_guessed: bool,
    /// Play the events again with each [`Setting`](super::Setting) that could shorten the pause.
    pub tries_settings: bool,
    /// The real group keeps up, so it is not advised to take up a weighted strategy.
    pub keeps_up: bool,
    /// The label of the strategy that the real group needs in order to keep up. It is recommended
    /// whatever it pauses.
    pub needs: Option<String>,
}

/// Several strategies through the same events, and what follows from their figures.
///
/// It displays as a table of the totals.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Comparison {
    strategies: Vec<Outcome>,
    current: Option<String>,
    recommended: Option<String>,
    trials: Vec<Trial>,
    #[serde(skip)]
    protocol: GroupProtocol,
    #[serde(skip)]
    ranking: Vec<Standing>,
    #[serde(skip)]
    advice: Vec<Advice>,
    #[serde(skip)]
    is_long: bool,
}

impl Comparison {
    /// The outcome for each row, in the order they were given.
    pub fn outcomes(&self) -> &[Outcome] {
        &self.strategies
    }

    /// The protocol that the group uses now.
    pub fn protocol(&self) -> GroupProtocol {
        self.protocol
    }

    /// The label of the row that describes the group as it is, if the input names its strategy and
    /// that was compared.
    pub fn current(&self) -> Option<&str> {
        self.current.as_deref()
    }

    /// The label of the best row of the group's own protocol. That is the [current](Self::current)
    /// one unless another is clearly better.
    pub fn recommended(&self) -> Option<&str> {
        self.recommended.as_deref()
    }

    /// How each row stands against the group's strategy, or against Kafka's default if the input
    /// names none. The least pause comes first. It is empty if that strategy was not compared.
    pub fn ranking(&self) -> &[Standing] {
        &self.ranking
    }

    /// The changes that are worth making. A change to the recommended strategy comes first, and
    /// the rest follow by what they save.
    pub fn advice(&self) -> &[Advice] {
        &self.advice
    }

    /// Whether the simulation is too long to repeat freely. The only setting that is then tried is
    /// static membership, and other rounds are tried on a sample of a one-by-one rollout.
    pub fn is_long(&self) -> bool {
        self.is_long
    }
}

impl Display for Comparison {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        type Cell = fn(&Figures) -> Option<String>;
        let columns: [(&str, Cell); 10] = [
            ("REBALANCES", |total| Some(total.rebalances().to_string())),
            ("MOVED", |total| Some(total.moved().to_string())),
            ("REVOKED", |total| Some(total.revoked().to_string())),
            ("PAUSED", |total| {
                Some(format!("{:.1}", total.paused_partition_seconds()))
            }),
            ("LONGEST", |total| {
                Some(format!("{:.1}s", total.longest_pause().as_secs_f64()))
            }),
            ("LOAD", |total| {
                Some(format!("{}-{}", total.min_load(), total.max_load()))
            }),
            ("IDLE", |total| Some(total.idle_members().to_string())),
            ("PEAK-LOAD", |total| Some(format!("{:.1}", total.peak()?))),
            ("PEAK-LAG", |total| {
                Some(format!("{:.0}", total.backlog()?.peak_lag()))
            }),
            ("GROWTH", |total| {
                Some(format!("{:.1}/s", total.backlog()?.growth_per_second()))
            }),
        ];
        let totals = || self.strategies.iter().map(Outcome::total);
        let is_known = |(_, cell): &&(_, Cell)| totals().any(|total| cell(total).is_some());
        let columns = Vec::from_iter(columns.iter().filter(is_known));
        let labels = self.strategies.iter().map(Outcome::strategy);
        let width = labels.map(str::len).fold(8, usize::max).min(100);
        write!(formatter, "{:width$}", "STRATEGY")?;
        for (title, _) in &columns {
            write!(formatter, " {title:>10}")?;
        }
        for outcome in &self.strategies {
            write!(formatter, "\n{:width$}", outcome.strategy())?;
            for (_, cell) in &columns {
                let cell = cell(outcome.total());
                write!(formatter, " {:>10}", cell.as_deref().unwrap_or("?"))?;
            }
        }
        Ok(())
    }
}

impl Simulation {
    /// [Runs](Self::run) each of `assignors` through the same events, and ranks them.
    ///
    /// # Errors
    ///
    /// Two assignors have one label, or a run fails.
    pub fn compare(&self, assignors: &[impl Assignor]) -> Result<Comparison, Error> {
        let rows = assignors.iter().map(Row::classic);
        let results = rows.map(|row| self.run_row(&row).map(|outcome| (row, outcome)));
        self.rank(
            &results.collect::<Result<Vec<_>, _>>()?,
            &Inquiry::default(),
        )
    }

    /// Ranks rows of either protocol, each with the outcome that [`run_row`](Self::run_row) gave
    /// it. Those runs are independent, so a caller may give each its own thread.
    ///
    /// # Errors
    ///
    /// Two rows have one label.
    pub fn rank(
        &self,
        results: &[(Row<'_>, Outcome)],
        inquiry: &Inquiry,
    ) -> Result<Comparison, Error> {
        let played = Vec::from_iter(results.iter().map(|(row, outcome)| Played { row, outcome }));
        let mut labels = HashSet::new();
        if let Some(repeated) = played.iter().find(|one| !labels.insert(one.label())) {
            let label = repeated.label().to_owned();
            return Err(Error::RepeatedLabel { label });
        }
        let (protocol, own) = self.own_row(&played);
        let current = own.filter(|_| self.state().strategy().is_some());
        let mut replays = Replays::new(self, inquiry, &played);
        let ranking = own.map(|own| ranking::rank(&played, own, inquiry, &mut replays));
        let ranking = ranking.unwrap_or_default();
        let (mut best, mut advice) = (None, Vec::new());
        for (&(other, verdict), own) in ranking.iter().zip(own.iter().cycle()) {
            if verdict.is_advised() {
                let is_own_protocol = other.row.protocol() == protocol;
                best = best.or(is_own_protocol.then_some(other));
                let change = Change::Strategy(other.label().to_owned());
                advice.push(Advice::new(change, *own, other.outcome, verdict.saving()));
            }
        }
        let needed = played.iter().copied().find(|row| row.is_needed(inquiry));
        let best = best.or(needed);
        let of_protocol = played.iter().find(|one| one.row.protocol() == protocol);
        if let Some(outlook) = best.or(own).or(of_protocol.copied()) {
            advice.extend(replays.try_settings(outlook));
        }
        let best_change = best.map(|best| Change::Strategy(best.label().to_owned()));
        advice.sort_by(|a, b| {
            let [a_waits, b_waits] = [a, b].map(|one| Some(&one.change) != best_change.as_ref());
            (a_waits.cmp(&b_waits)).then(b.least_saving.total_cmp(&a.least_saving))
        });
        // A group that needs a strategy is not told to keep its own, nor one that the round decides.
        let is_open = |(_, verdict): &(_, _)| {
            matches!(
                verdict,
                Verdict::DependsOnRound { .. } | Verdict::Unconfirmed
            )
        };
        let mut rivals = ranking
            .iter()
            .filter(|(one, _)| one.row.protocol() == protocol);
        let stays = inquiry.needs.is_none() && !rivals.any(is_open);
        let label = |played: Played<'_>| played.label().to_owned();
        Ok(Comparison {
            current: current.map(label),
            recommended: best.or(current.filter(|_| stays)).map(label),
            ranking: ranking.into_iter().map(Standing::new).collect(),
            is_long: replays.is_long,
            trials: replays.trials,
            strategies: played.iter().map(|one| one.outcome.clone()).collect(),
            protocol,
            advice,
        })
    }

    /// The group's protocol, and the row of its strategy or else of Kafka's default.
    fn own_row<'a>(&self, played: &[Played<'a>]) -> (GroupProtocol, Option<Played<'a>>) {
        let (name, stated) = (self.state().strategy(), self.state().protocol());
        let entry = match (name, stated) {
            (Some(name), _) => catalog::in_use(name, stated),
            (None, Some(GroupProtocol::Consumer)) => Some(catalog::KIP848_UNIFORM),
            (None, _) => Some(catalog::RANGE),
        };
        let protocol = stated.or(entry.map(catalog::Entry::group_protocol));
        let protocol = protocol.unwrap_or(GroupProtocol::Classic);
        let is_own = |Played { row, .. }: &Played<'_>| match entry {
            Some(_) => row.entry == entry,
            None => [Some(row.label()), Some(row.assignor.name())].contains(&name),
        };
        let mut rows = played.iter().filter(|one| one.row.protocol() == protocol);
        (protocol, rows.find(|one| is_own(one)).copied())
    }
}
