//! What depends on the application and its client library: frameworks, joins, and strategies that
//! differ under one name.

use super::evidence::{ALIKE, Evidence};
use super::ranking::Ranking;
use super::rows::{
    COOPERATIVE_CO_PARTITIONED, COOPERATIVE_STICKY, COOPERATIVE_WEIGHTED, HASH_SORTED,
    JAVA_ROUND_ROBIN, KIP848_RANGE, RANGE, STICKY,
};
use super::strategy::difference;
use super::switching::who_can_run;
use crate::diagnosis::{STREAMS, joins};
use crate::words::paragraph;

pub fn own_assignor(evidence: &Evidence<'_>) -> Option<String> {
    (evidence.state.strategy() == Some(STREAMS)).then(|| {
        "This is a Kafka Streams application, which has its own assignor and cannot use another. \
         No row describes it, so nothing is recommended: the figures are those of plain consumers \
         on the same partitions."
            .to_owned()
    })
}

fn keeps_pairs(label: &str) -> bool {
    [RANGE, KIP848_RANGE].contains(&label) || label.ends_with("copartitioned")
}

/// Warns where the advice takes the group to a strategy that may split a join.
pub fn co_partitioning(evidence: &Evidence<'_>, ranking: &Ranking<'_>) -> Option<String> {
    let best = ranking.best?.entry.label();
    let from = evidence.own_label();
    if keeps_pairs(best) || !keeps_pairs(from) {
        return None;
    }
    let [first, second] = joins::joined(&evidence.group, &evidence.owned)?;
    let warning = format!(
        "If the application joins {first:?} with {second:?}, do not change to {best}: {from} always \
         gives partition N of both to one member, and {best} need not."
    );
    let remedy = evidence
        .entry(COOPERATIVE_CO_PARTITIONED)
        .zip(ranking.baseline);
    let remedy = remedy.filter(|(remedy, own)| {
        !evidence.broker_assigns() && remedy.pause() * ALIKE < own.entry.pause()
    });
    let remedy = remedy.map(|(remedy, own)| {
        format!(
            "{COOPERATIVE_CO_PARTITIONED} keeps them together too, and pauses {}. {}",
            difference(remedy.pause(), own.entry.pause()),
            who_can_run(COOPERATIVE_CO_PARTITIONED)
        )
    });
    let remedy = match best {
        COOPERATIVE_WEIGHTED => Some(format!("In Rust clients, {best}-copartitioned does both.")),
        _ => remedy,
    };
    paragraph([Some(warning), remedy])
}

pub fn other_clients(evidence: &Evidence<'_>) -> Option<String> {
    let shows = |label| evidence.entries.iter().any(|it| it.label() == label);
    let sticky = (shows(STICKY) || shows(COOPERATIVE_STICKY)).then(|| {
        let group = &evidence.group;
        let has_racks = evidence.state.topics().any(|topic| topic.has_racks())
            && group.members().any(|member| member.rack().is_some());
        let subscribe_alike = group.subscriptions.of_member.iter().all(|&it| it == 0);
        let verdict = match subscribe_alike && !has_racks {
            true => {
                "match their balance and moves if all members take the same topics and have \
                no rack, which a describe output does not show"
            }
            false => "may move more or balance worse here, where members differ in topics or racks",
        };
        let franz_go = match shows(STICKY) {
            true => " Under eager sticky, franz-go does not keep its partitions.",
            false => "",
        };
        format!("The sticky rows are this library's. Other clients {verdict}.{franz_go}")
    });
    let round_robin = (shows(HASH_SORTED) || shows(JAVA_ROUND_ROBIN)).then(|| {
        format!(
            "The roundrobin of Java, librdkafka and franz-go is {JAVA_ROUND_ROBIN} here. sarama's \
             deals in another order."
        )
    });
    paragraph([sticky, round_robin])
}
