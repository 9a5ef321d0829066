//! Which strategy to use, and why.

use std::time::Duration;

use super::evidence::{ALIKE, Evidence};
use super::ranking::{Flaw, Ranked, Ranking};
use super::rows::{HASH_SORTED, JAVA_ROUND_ROBIN};
use super::switching;
use crate::words::{paragraph, percent, time};

/// The round that was measured on a real broker, with members that do no work in it.
const QUICK_ROUND: Duration = Duration::from_millis(20);
/// A saving depends on the round if it changes by this share of the pause.
const NOTABLE: f64 = 0.05;
pub const ABOUT_AS_MUCH: &str = "about as much";

pub fn verdict(evidence: &Evidence<'_>, ranking: &Ranking<'_>) -> Option<String> {
    let verdict = (ranking.all.len() > 1).then(|| {
        if ranking.is_level() {
            let protocol = match (evidence.others.is_empty(), evidence.broker_assigns()) {
                (true, _) => "",
                (false, true) => "broker's ",
                (false, false) => "classic ",
            };
            return format!("The {protocol}strategies pause alike in these events, so that is no reason to change yours.");
        }
        format!("By pause: {}.", order(&ranking.all))
    });
    let choice = match (ranking.change(), ranking.best) {
        (Some((best, other)), _) => paragraph([
            Some(change(evidence, best, other)),
            without_new_code(ranking, best, other),
        ]),
        (None, Some(own)) => Some(keep(own, ranking)),
        _ if ranking.is_level() || ranking.baseline.is_none() => None,
        _ if evidence.broker_assigns() => Some(format!(
            "No assignor of the broker does clearly better than {}.",
            evidence.own_label()
        )),
        _ => Some(format!(
            "Nothing does clearly better than {}, Kafka's default.",
            evidence.own_label()
        )),
    };
    paragraph([verdict, choice, not_compared(evidence, ranking)])
}

/// Writes "a < b ≈ c", where each of a run of equals is alike to the first of them.
fn order(ranked: &[Ranked<'_>]) -> String {
    let (mut text, mut first_of_run) = (String::new(), 0.0);
    for (index, Ranked { entry, flaw }) in ranked.iter().enumerate() {
        if index > 0 && entry.pause() <= first_of_run * ALIKE {
            text += " ≈ ";
        } else {
            text += if index > 0 { " < " } else { "" };
            first_of_run = entry.pause();
        }
        text += entry.label();
        text += match flaw {
            Some(Flaw::FallsBehind) => " (falls behind)",
            Some(Flaw::Uneven) => " (uneven)",
            None => "",
        };
    }
    text
}

fn keep(own: Ranked<'_>, ranking: &Ranking<'_>) -> String {
    let pauses_less =
        |it: &&Ranked<'_>| it.flaw <= own.flaw && it.entry.pause() * ALIKE < own.entry.pause();
    let reason = match ranking.all.iter().find(pauses_less) {
        Some(it) if it.entry.is_ours_only() => {
            " The shorter pause is not worth new code in the consumers."
        }
        Some(_) => {
            " The shorter pause is not worth going back to an eager strategy, which means stopping \
             the whole group."
        }
        None => "",
    };
    let label = own.entry.label();
    format!("Keep {label}, which the group uses now.{reason}")
}

fn change(evidence: &Evidence<'_>, best: Ranked<'_>, other: Ranked<'_>) -> String {
    let (name, other_name) = (best.entry.label(), other.entry.label());
    let keeps_up = best
        .entry
        .steps()
        .all(|it| evidence.shows_load(it) && evidence.growth(it) == 0.0);
    let pause = difference(best.entry.pause(), other.entry.pause());
    let gain = match other.flaw.filter(|_| other.flaw > best.flaw) {
        Some(Flaw::FallsBehind) if keeps_up => {
            format!(
                "The group keeps up under {name}, and not under {other_name}. It pauses {pause}."
            )
        }
        Some(Flaw::FallsBehind) => {
            format!("Less lag builds up under {name} than under {other_name}. It pauses {pause}.")
        }
        Some(Flaw::Uneven) => {
            format!(
                "The load is more even under {name} than under {other_name}. The group pauses {pause}."
            )
        }
        None => format!("The group pauses {pause} under {name} than under {other_name}."),
    };
    format!("{gain} {}", switching::steps(evidence, best.entry))
}

/// Names the best of the strategies that other clients have, if it too mends what is wrong.
fn without_new_code(ranking: &Ranking<'_>, best: Ranked<'_>, other: Ranked<'_>) -> Option<String> {
    let mends = |it: &&Ranked<'_>| !it.entry.is_ours_only() && it.flaw < other.flaw;
    let common = ranking.all.iter().filter(mends).min_by_key(|it| it.flaw)?;
    best.entry.is_ours_only().then(|| {
        format!(
            "Of the strategies that other clients have, {} does best. It knows nothing of weights, \
             so that may change with the members.",
            common.entry.label()
        )
    })
}

/// Says how the pause `new` compares with `old`, as in "40% less".
pub fn difference(new: f64, old: f64) -> String {
    if new * ALIKE < old {
        format!("{} less", percent(1.0 - new / old))
    } else if new <= old * ALIKE {
        ABOUT_AS_MUCH.to_owned()
    } else if old == 0.0 {
        "more".to_owned()
    } else {
        format!("{} more", percent(new / old - 1.0))
    }
}

fn not_compared(evidence: &Evidence<'_>, ranking: &Ranking<'_>) -> Option<String> {
    let current = evidence
        .current
        .as_ref()
        .filter(|_| ranking.baseline.is_none())?;
    if current.label == JAVA_ROUND_ROBIN && evidence.entry(HASH_SORTED).is_some() {
        return Some(format!(
            "The group's roundrobin is called {JAVA_ROUND_ROBIN} here: add that to the strategies \
             to compare with it."
        ));
    }
    let label = &current.label;
    (!ranking.is_level()).then(|| {
        format!("The group's own strategy, {label:?}, was not compared: check what depends on it.")
    })
}

/// Says how the saving that the verdict names changes with a quick round.
pub fn guessed_round(evidence: &Evidence<'_>, ranking: &Ranking<'_>) -> Option<String> {
    let (best, other) = ranking
        .change()
        .filter(|_| evidence.inquiry.round_is_guessed)?;
    let guess = format!(
        "That saving rests on a round of {}, which is a guess.",
        time(evidence.options.round)
    );
    if evidence.is_long() {
        return Some(format!("{guess} Measure yours, and set the round."));
    }
    let quick = |it: Ranked<'_>| {
        let outcome = evidence.replay(it.entry, |options| options.round = QUICK_ROUND)?;
        Some(outcome.total().paused_partition_seconds())
    };
    let (new, old) = (quick(best)?, quick(other)?);
    let shift = new / old - best.entry.pause() / other.entry.pause();
    (shift.abs() >= NOTABLE).then(|| {
        format!(
            "{guess} If members need only {} to commit and start reading again, the group pauses {} \
             under {}. Measure yours, and set the round.",
            time(QUICK_ROUND),
            difference(new, old),
            best.entry.label()
        )
    })
}
