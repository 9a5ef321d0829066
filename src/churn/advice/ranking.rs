//! Picks the strategy to recommend: first by whether it keeps up, then by balance, then by pause.

use super::evidence::{ALIKE, Entry, Evidence, peak};
use super::rows::COOPERATIVE_WEIGHTED;
use crate::churn::Figures;
use crate::diagnosis::sizing::UNEVEN;

/// Where lag grows under every strategy, one is worse if it grows this many times as fast.
const FASTER_GROWTH: f64 = 1.25;
/// Going back from a cooperative strategy to an eager one means stopping the group, so it must
/// cut the pause by this factor.
const BACK_TO_EAGER: f64 = 2.0;
/// A strategy that only this library has means new code in the consumers, so it must cut the pause
/// by this factor.
const NEW_CODE: f64 = 1.5;

/// What a strategy does worse than another, whatever they pause. The worst comes last.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Flaw {
    Uneven,
    FallsBehind,
}

#[derive(Clone, Copy)]
pub struct Ranked<'a> {
    pub entry: Entry<'a>,
    pub flaw: Option<Flaw>,
}

pub struct Ranking<'a> {
    /// The strategies that may be recommended, least pause first.
    pub all: Vec<Ranked<'a>>,
    /// What a change is measured against: the group's strategy, or Kafka's default if the input
    /// names none.
    pub baseline: Option<Ranked<'a>>,
    /// The strategy to recommend, if the figures give a reason to prefer one.
    pub best: Option<Ranked<'a>>,
}

impl<'a> Ranking<'a> {
    pub fn new(evidence: &Evidence<'a>) -> Self {
        let mut entries = Vec::from_iter(evidence.candidates());
        entries.sort_by(|a, b| a.pause().total_cmp(&b.pause()));
        let ranked = |&entry: &Entry<'a>| Ranked {
            entry,
            flaw: flaw(evidence, entry, &entries),
        };
        let all = Vec::from_iter(entries.iter().map(ranked));
        let own = evidence.own_label();
        let mut ranking = Self {
            baseline: all.iter().copied().find(|it| it.entry.label() == own),
            best: None,
            all,
        };
        // A KIP-848 group that falls behind is not told to stay, since a classic strategy may save it.
        let stays_behind = |best: &Ranked<'_>| {
            evidence.broker_assigns()
                && best.entry.label() == own
                && evidence.growth(best.entry.outcome.switch()) > 0.0
        };
        ranking.best = ranking.choose(evidence).filter(|best| !stays_behind(best));
        ranking
    }

    /// Whether nothing sets one strategy apart from another.
    pub fn is_level(&self) -> bool {
        let is_like_first = |other: &Ranked<'_>| {
            other.flaw == self.all[0].flaw
                && other.entry.pause() <= self.all[0].entry.pause() * ALIKE
        };
        self.all.iter().all(is_like_first)
    }

    /// The recommended strategy, if it is a change, and the one that it is measured against.
    pub fn change(&self) -> Option<(Ranked<'a>, Ranked<'a>)> {
        let best = self.best?;
        let worst = self.all.iter().copied().max_by_key(|it| it.flaw);
        let other = self.baseline.or(worst)?;
        (other.entry.label() != best.entry.label()).then_some((best, other))
    }

    /// The strategy that the group will be on if it follows the advice.
    pub fn outlook(&self) -> Option<Entry<'a>> {
        let first = self.all.first().copied();
        Some(self.best.or(self.baseline).or(first)?.entry)
    }

    /// The group's own strategy and the recommended one, each once.
    pub fn subjects(&self) -> Vec<Entry<'a>> {
        let own = self.baseline.map(|it| it.entry);
        let mut subjects = Vec::from_iter(own.into_iter().chain(self.outlook()));
        subjects.dedup_by_key(|entry| entry.label());
        subjects
    }

    fn choose(&self, evidence: &Evidence<'_>) -> Option<Ranked<'a>> {
        if self.is_level() {
            return None;
        }
        let is_cooperative = evidence
            .current
            .as_ref()
            .is_some_and(|it| it.is_cooperative);
        let goes_back = |it: &Ranked<'_>| is_cooperative && !it.entry.is_cooperative();
        let cost = |it: &Ranked<'_>| {
            let is_new_code = it.entry.is_ours_only() && !evidence.is_current(it.entry.label());
            let factors = [(goes_back(it), BACK_TO_EAGER), (is_new_code, NEW_CODE)];
            let factors = factors
                .into_iter()
                .filter_map(|(applies, it)| applies.then_some(it));
            it.entry.pause() * factors.product::<f64>()
        };
        let mut front = self.all.clone();
        // Without the figures of the group's own strategy, nothing shows that going back pays.
        front.retain(|it| self.baseline.is_some() || !goes_back(it));
        let least_flaw = front.iter().map(|it| it.flaw).min()?;
        front.retain(|it| it.flaw == least_flaw);
        // Where weights are the trouble, a strategy that only counts does well by chance alone.
        let by_weight = front
            .iter()
            .find(|it| it.entry.label() == COOPERATIVE_WEIGHTED);
        if let Some(&by_weight) = by_weight
            && evidence.group.is_weighted()
            && self.baseline.is_some_and(|own| own.flaw > least_flaw)
        {
            return Some(by_weight);
        }
        let least_cost = front.iter().map(cost).fold(f64::INFINITY, f64::min);
        front.retain(|it| cost(it) <= least_cost * ALIKE);
        if let Some(baseline) = self.baseline
            && front
                .iter()
                .any(|it| it.entry.label() == baseline.entry.label())
        {
            return evidence.current.is_some().then_some(baseline);
        }
        front.into_iter().min_by_key(|it| {
            let total = it.entry.outcome.total();
            let churn = total.moved() + total.revoked();
            (
                it.entry.is_ours_only(),
                churn,
                total.max_load(),
                !it.entry.is_cooperative(),
            )
        })
    }
}

/// Whether a strategy gives a worse balance than another does at the same point.
pub fn is_uneven(own: &Figures, other: &Figures) -> bool {
    own.idle_members() > other.idle_members() || peak(own) > peak(other) * UNEVEN
}

fn flaw(evidence: &Evidence<'_>, entry: Entry<'_>, rivals: &[Entry<'_>]) -> Option<Flaw> {
    let steps = rivals.iter().flat_map(|it| entry.steps().zip(it.steps()));
    let steps = steps.filter(|(own, other)| evidence.shows_load(own) && evidence.shows_load(other));
    let flaws = steps.map(|(own, other)| {
        if evidence.growth(own) > evidence.growth(other) * FASTER_GROWTH {
            return Some(Flaw::FallsBehind);
        }
        is_uneven(own, other).then_some(Flaw::Uneven)
    });
    flaws.max().flatten()
}
