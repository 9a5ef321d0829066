//! What moving between the classic protocol and KIP-848 would gain or cost.

use std::time::Duration;

use super::evidence::{ALIKE, Entry, Evidence};
use super::ranking::Ranking;
use super::rows::{HASH_SORTED, KIP848_RANGE, KIP848_UNIFORM, STICKY};
use super::strategy::{ABOUT_AS_MUCH, difference};
use super::trials::Trials;
use crate::diagnosis::joins;
use crate::words::{paragraph, rounded, time};

/// By default a broker allows no shorter heartbeat interval under KIP-848, and no shorter session.
const SHORTEST_HEARTBEAT: Duration = Duration::from_secs(5);
const SHORTEST_SESSION: Duration = Duration::from_secs(45);

/// Speaks to a group that is on KIP-848 already.
pub fn broker_assigns(evidence: &Evidence<'_>, ranking: &Ranking<'_>) -> Option<String> {
    let protocol = evidence.broker_assigns().then_some(
        "This group uses the consumer protocol of KIP-848: the broker assigns, and \
         partition.assignment.strategy has no effect.",
    )?;
    let Some(own) = ranking.baseline.map(|it| it.entry) else {
        return Some(format!("{protocol} No row here has its own assignor."));
    };
    let classic = evidence
        .others
        .iter()
        .filter(|it| it.label() != HASH_SORTED && !it.is_ours_only());
    let classic = classic
        .min_by(|a, b| a.pause().total_cmp(&b.pause()))
        .map(|best| {
            format!(
                "Only the kip848 rows describe it. Back on the classic protocol, it would pause {} \
             under {}, the best there.",
                difference(best.pause(), own.pause()),
                best.label()
            )
        });
    let joins = splits_joins(evidence).filter(|_| own.label() == KIP848_UNIFORM);
    paragraph([
        Some(protocol.to_owned()),
        classic,
        joins,
        refused_timings(evidence),
    ])
}

/// Speaks to a classic group.
pub fn migration(
    evidence: &Evidence<'_>,
    ranking: &Ranking<'_>,
    trials: &mut Trials,
) -> Option<String> {
    let first = evidence
        .others
        .first()
        .copied()
        .filter(|_| !evidence.broker_assigns())?;
    let new = evidence.entry(KIP848_UNIFORM).unwrap_or(first);
    let classic = ranking.subjects();
    let against = classic.iter().map(|old| {
        let difference = difference(new.pause(), old.pause());
        let than = if difference == ABOUT_AS_MUCH {
            "as"
        } else {
            "than"
        };
        format!("{difference} {than} under {}", old.label())
    });
    let own = *classic.first()?;
    let effect = format!(
        "On KIP-848 ({}) the group would pause {}.",
        new.label(),
        Vec::from_iter(against).join(", and ")
    );
    let quicker = trials
        .quick_heartbeat(evidence, new)
        .map(|(interval, pause)| {
            format!(
                "Its members act only at their heartbeats, {} apart. With {}, which the broker's \
             group.consumer.min.heartbeat.interval.ms must allow, its pause falls from {} to {}.",
                time(evidence.options.kip848.heartbeat),
                time(interval),
                rounded(new.pause()),
                rounded(pause)
            )
        });
    let steps = match classic.iter().any(|it| it.label().contains("weighted")) {
        true => Some(
            "It would lose its balance by traffic, which no assignor on the broker knows."
                .to_owned(),
        ),
        false => (new.pause() <= own.pause() * ALIKE).then(|| steps(own)),
    };
    let joins = splits_joins(evidence).filter(|_| new.label() != KIP848_RANGE);
    paragraph([
        Some(effect),
        quicker,
        refused_timings(evidence),
        steps,
        joins,
    ])
}

fn steps(from: Entry<'_>) -> String {
    let user_data = match from.label() == STICKY {
        true => {
            " A broker refuses to convert a group whose assignments carry user data, as they \
            may under this strategy, so change to cooperative-sticky first."
        }
        false => "",
    };
    format!(
        "Migrating takes Kafka 4.0, a client that speaks it, and one rolling restart with \
         group.protocol=consumer and without the strategy, session timeout and heartbeat \
         settings.{user_data}"
    )
}

fn splits_joins(evidence: &Evidence<'_>) -> Option<String> {
    let [first, second] = joins::pairs(&evidence.group, &evidence.owned)
        .next()?
        .topics;
    Some(format!(
        "uniform splits joined topics: if the application joins {first:?} with {second:?}, set \
         group.remote.assignor=range."
    ))
}

fn refused_timings(evidence: &Evidence<'_>) -> Option<String> {
    let timings = &evidence.options.kip848;
    let too_short = [
        (
            timings.heartbeat < SHORTEST_HEARTBEAT,
            "group.consumer.min.heartbeat.interval.ms",
        ),
        (
            timings.session_timeout < SHORTEST_SESSION,
            "group.consumer.min.session.timeout.ms",
        ),
    ];
    let bounds = Vec::from_iter(too_short.iter().filter(|it| it.0).map(|it| it.1));
    (!bounds.is_empty()).then(|| {
        format!(
            "The KIP-848 timings used here need a lower {} on the broker.",
            bounds.join(" and ")
        )
    })
}
