//! Runs several strategies through the same events.

use std::collections::HashSet;
use std::fmt::{self, Display};

use serde::Serialize;

use super::ranking::{self, Played, Verdict};
use super::trials::{Advice, Replays, Trial};
use super::{Error, Outcome, Row, Simulation};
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
    /// What a diagnosis says of the real group.
    pub condition: Condition,
}

/// What a diagnosis says of a real group. It overrules the simulated figures.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Condition {
    /// There is no diagnosis, so the figures decide.
    #[default]
    Unknown,
    /// It is not seen to fail, so it is not advised to take up a weighted strategy.
    NotFailing,
    /// It fails. No strategy is recommended but the one with this label, if any fixes it.
    Failing(Option<String>),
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
    ranking: Vec<(String, Verdict)>,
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

    /// Each row's label, and its verdict against the group's strategy, or Kafka's default if the
    /// input names none. The least pause comes first. It is empty if that strategy was not compared.
    pub fn ranking(&self) -> &[(String, Verdict)] {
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
        let labels = self.strategies.iter().map(Outcome::strategy);
        let width = labels.map(str::len).fold(8, usize::max).min(100);
        let titles = "REBALANCES      MOVED    REVOKED     PAUSED    LONGEST       LOAD       IDLE";
        let more = "  PEAK-LOAD   PEAK-LAG     GROWTH";
        write!(formatter, "{:width$} {titles}{more}", "STRATEGY")?;
        for outcome in &self.strategies {
            let (total, lag) = (outcome.total(), outcome.total().backlog());
            let cells = [
                Some(total.rebalances().to_string()),
                Some(total.moved().to_string()),
                Some(total.revoked().to_string()),
                Some(format!("{:.1}", total.paused_partition_seconds())),
                Some(format!("{:.1}s", total.longest_pause().as_secs_f64())),
                Some(format!("{}-{}", total.min_load(), total.max_load())),
                Some(total.idle_members().to_string()),
                total.peak().map(|peak| format!("{peak:.1}")),
                lag.map(|lag| format!("{:.0}", lag.peak_lag())),
                lag.map(|lag| format!("{:.1}/s", lag.growth_per_second())),
            ];
            write!(formatter, "\n{:width$}", outcome.strategy())?;
            for cell in cells {
                write!(formatter, " {:>10}", cell.as_deref().unwrap_or("-"))?;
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
        let results = results.collect::<Result<Vec<_>, _>>()?;
        self.rank(&results, &Inquiry::default())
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
            return Err(Error::RepeatedLabel(repeated.label().to_owned()));
        }
        let (protocol, own) = self.own_row(&played);
        let current = own.filter(|_| self.state.strategy().is_some());
        let mut replays = Replays::new(self, inquiry, &played);
        let ranking = own.map(|own| ranking::rank(&played, own, inquiry, &mut replays));
        let ranking = ranking.unwrap_or_default();
        let is_rival = |one: &Played<'_>| one.row.protocol() == protocol;
        let advised = ranking.iter().filter(|(_, verdict)| verdict.is_advised());
        let needed = played.iter().copied().find(|row| row.is_needed(inquiry));
        let best = needed.or(advised.clone().map(|(one, _)| *one).find(is_rival));
        let changes = advised.filter_map(|(other, verdict)| {
            Some(Advice {
                setting: None,
                before: own?.outcome.clone(),
                after: other.outcome.clone(),
                least_saving: verdict.saving(),
            })
        });
        let mut advice = Vec::from_iter(changes);
        if let Some(outlook) = best.or(own).or(played.iter().copied().find(is_rival)) {
            advice.extend(replays.try_settings(outlook));
        }
        let label = |played: Played<'_>| played.label().to_owned();
        advice.sort_by(|a, b| b.least_saving.total_cmp(&a.least_saving));
        advice.sort_by_key(|one| one.setting.is_some() || one.after.protocol() != protocol);
        // A failing group is not told to keep its strategy, nor is one for which the round decides.
        let mut rivals = ranking.iter().filter(|(one, _)| is_rival(one));
        let stays = !matches!(inquiry.condition, Condition::Failing(_))
            && !rivals.any(|(_, verdict)| matches!(verdict, Verdict::DependsOnRound { .. }));
        let ranking = ranking.iter().map(|&(one, verdict)| (label(one), verdict));
        Ok(Comparison {
            current: current.map(label),
            recommended: best.or(current.filter(|_| stays)).map(label),
            ranking: ranking.collect(),
            is_long: replays.is_long,
            trials: replays.trials,
            strategies: played.iter().map(|one| one.outcome.clone()).collect(),
            protocol,
            advice,
        })
    }

    /// The group's protocol, and the row of its strategy or else of Kafka's default.
    fn own_row<'a>(&self, played: &[Played<'a>]) -> (GroupProtocol, Option<Played<'a>>) {
        let (name, stated) = (self.state.strategy(), self.state.protocol());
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
