//! Sets each row against the group's own strategy, by the simulated figures alone.
//!
//! Whether the real group is healthy is not decided here: the [`Inquiry`] says that.

use std::time::Duration;

use super::trials::Replays;
use super::{Backlog, Condition, Figures, Inquiry, Outcome, Row};
use crate::GroupProtocol;

/// Figures within this factor of each other count as equal, since chance alone does as much.
pub(super) const ALIKE: f64 = 1.1;
/// A strategy that Kafka lacks means new code in the consumers, so it must cut the pause by this
/// factor.
const NEW_CODE: f64 = 1.5;

/// Whether a group should change to a strategy, and why. At most one row of each protocol is
/// [advised](Self::is_advised).
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Verdict {
    /// It is the strategy that the others are set against.
    Own,
    /// Advised, since the [`Inquiry`] says that the real group needs it.
    Needed,
    /// Advised: after some event lag grows under the group's strategy, and never under this one.
    KeepsUp,
    /// Advised: after some event it leaves fewer members idle, and it never leaves more.
    FewerIdle,
    /// Advised: it saves at least this share of the pause, with each round that was tried.
    PausesLess(f64),
    /// It may be better than the group's strategy, but another row is advised, or the group
    /// has a fault to fix first.
    Outranked,
    /// It does not pause clearly less.
    NoGain,
    /// It pauses less, but may leave the busiest member with more to do, or more members idle.
    Busier,
    /// It means going back: from cooperative to eager, which takes stopping the group, or from
    /// KIP-848 to the classic protocol.
    GoesBack,
    /// It lacks the balance by weight, or the joins, for which the group chose its strategy.
    LosesGuarantee,
    /// Kafka lacks it, and it gains too little for the new code.
    NotWorthNewCode,
    /// It pauses less with the round of the options, but not clearly with another.
    DependsOnRound {
        /// That other round.
        round: Duration,
        /// Its pause with that round, over that of the group's strategy. It is `None` if that was too
        /// much work to simulate.
        ratio: Option<f64>,
    },
}

impl Verdict {
    /// Whether the change is worth making.
    pub fn is_advised(self) -> bool {
        use Verdict::*;
        matches!(self, Needed | KeepsUp | FewerIdle | PausesLess(_))
    }

    pub(super) fn saving(self) -> f64 {
        match self {
            Self::PausesLess(share) => share,
            _ => 0.0,
        }
    }
}

/// A row with its figures.
#[derive(Clone, Copy)]
pub(super) struct Played<'a> {
    pub row: &'a Row<'a>,
    pub outcome: &'a Outcome,
}

impl<'a> Played<'a> {
    pub fn label(self) -> &'a str {
        self.row.label()
    }

    pub fn pause(self) -> f64 {
        self.outcome.total().paused_partition_seconds()
    }

    pub fn is_needed(self, inquiry: &Inquiry) -> bool {
        matches!(&inquiry.condition, Condition::Failing(Some(label)) if label == self.label())
    }

    fn figures(self) -> impl Iterator<Item = &'a Figures> + Clone {
        self.outcome.events().map(|(_, figures)| figures)
    }
}

/// Gives every row its verdict, the least pause first.
pub(super) fn rank<'a>(
    played: &[Played<'a>],
    own: Played<'a>,
    inquiry: &Inquiry,
    replays: &mut Replays<'a>,
) -> Vec<(Played<'a>, Verdict)> {
    let judged = played.iter().map(|&row| (row, verdict(row, own, inquiry)));
    let mut ranking = Vec::from_iter(judged);
    // Where weights are the trouble, a strategy that only counts does well by chance alone.
    // Otherwise what Kafka ships comes first, and then what never stops the whole group.
    let has_weights = own.outcome.total().peak().is_some();
    let preference = |&(Played { row, .. }, verdict): &(Played<'_>, Verdict)| {
        let reason = match verdict {
            Verdict::Needed => 0,
            Verdict::KeepsUp if has_weights && row.is_weighted() => 1,
            Verdict::KeepsUp => 2,
            Verdict::FewerIdle => 3,
            _ => 4,
        };
        let migrates = row.protocol() != own.row.protocol();
        (
            migrates,
            reason,
            row.needs_new_code(),
            !row.is_cooperative(),
        )
    };
    ranking.sort_by(|a, b| a.0.pause().total_cmp(&b.0.pause()));
    ranking.sort_by_key(preference);
    let mut advised = Vec::<Played>::new();
    for (other, verdict) in ranking.iter_mut().filter(|(_, one)| one.is_advised()) {
        let is_needless =
            matches!(inquiry.condition, Condition::Failing(_)) && *verdict != Verdict::Needed;
        // A migration must also beat the change that needs none.
        let outranks = |first: &Played<'_>| {
            first.row.protocol() == other.row.protocol() || first.pause() <= other.pause() * ALIKE
        };
        if is_needless || advised.iter().any(outranks) {
            *verdict = Verdict::Outranked;
        } else if let Verdict::PausesLess(_) = verdict {
            *verdict = replays.confirm(own, *other, None, other.pause());
        }
        advised.extend(verdict.is_advised().then_some(*other));
    }
    ranking.sort_by(|a, b| a.0.pause().total_cmp(&b.0.pause()));
    ranking
}

/// What the figures say of one row, before other rows and other rounds are considered.
fn verdict(other: Played<'_>, own: Played<'_>, inquiry: &Inquiry) -> Verdict {
    let (new, old) = (other.row, own.row);
    if new.label() == old.label() {
        return Verdict::Own;
    }
    if other.is_needed(inquiry) {
        return Verdict::Needed;
    }
    let mut events = other.figures().zip(own.figures());
    let growth = |figures: &Figures| figures.backlog().map(Backlog::growth_per_second);
    let keeps_up = other.figures().all(|figures| growth(figures) == Some(0.0))
        && own.figures().any(|figures| growth(figures) > Some(0.0));
    let is_busier = events.clone().any(|(new, old)| {
        let busiest = |figures: &Figures| figures.peak().unwrap_or(figures.max_load() as f64);
        new.idle_members() > old.idle_members()
            || new.peak().is_some() != old.peak().is_some()
            || busiest(new) > busiest(old) * ALIKE
            || growth(new) > growth(old).map(|growth| growth * ALIKE)
    });
    let has_fewer_idle = events.any(|(new, old)| new.idle_members() < old.idle_members());
    let verdict = match () {
        _ if keeps_up => Verdict::KeepsUp,
        _ if has_fewer_idle && !is_busier => Verdict::FewerIdle,
        _ if other.pause() * ALIKE >= own.pause() => return Verdict::NoGain,
        _ if is_busier => return Verdict::Busier,
        _ => Verdict::PausesLess(1.0 - other.pause() / own.pause()),
    };
    let is_worth_new_code = match verdict {
        Verdict::KeepsUp => !new.is_weighted() || inquiry.condition == Condition::Unknown,
        _ if new.is_weighted() => false,
        _ => other.pause() * NEW_CODE < own.pause(),
    };
    // A built-in strategy that Kafka lacks is advised only as a cooperative one, which the jar has.
    let is_worth_new_code = is_worth_new_code && new.is_cooperative();
    let is_chosen_for_joins = old.keeps_joins() && old.needs_new_code();
    match () {
        _ if old.is_cooperative() && !new.is_cooperative() => Verdict::GoesBack,
        _ if new.protocol() != old.protocol() && new.protocol() == GroupProtocol::Classic => {
            Verdict::GoesBack
        }
        _ if old.is_weighted() && !new.is_weighted() => Verdict::LosesGuarantee,
        _ if is_chosen_for_joins && !new.keeps_joins() => Verdict::LosesGuarantee,
        _ if new.needs_new_code() && !is_worth_new_code => Verdict::NotWorthNewCode,
        _ => verdict,
    }
}
