//! What depends on the application and its client library: frameworks, joins, and strategies that
//! differ under one name.

use std::collections::HashMap;

use super::evidence::{COOPERATIVE_STICKY, Evidence, HASH_SORTED, JAVA_ROUND_ROBIN, RANGE, STICKY};
use super::ranking::Ranking;
use crate::words::paragraph;
use crate::{Assignment, TopicView};

/// The name on the wire of Kafka Streams' assignor.
const STREAMS: &str = "stream";

pub fn own_assignor(evidence: &Evidence<'_>) -> Option<String> {
    evidence.is_current(STREAMS).then(|| {
        "This is a Kafka Streams application, which has its own assignor and cannot use another. \
         No row describes it, so nothing is recommended: the figures are those of plain consumers \
         on the same partitions."
            .to_owned()
    })
}

/// Warns where the advice takes the group from range to a strategy that may split a join.
pub fn co_partitioning(evidence: &Evidence<'_>, ranking: &Ranking<'_>) -> Option<String> {
    let best = ranking.best?.entry.label();
    if best == RANGE
        || evidence
            .current
            .as_ref()
            .is_some_and(|it| it.label != RANGE)
    {
        return None;
    }
    let [first, second] = joined_topics(evidence)?;
    Some(format!(
        "If the application joins {first:?} with {second:?}, do not leave range for {best}: range \
         always gives partition N of both to one member, and {best} need not."
    ))
}

/// Finds two topics that the group could be joining: they have the same subscribers and the same
/// partition count, and no two members own partitions of the same number.
fn joined_topics<'a>(evidence: &'a Evidence<'_>) -> Option<[&'a str; 2]> {
    let owned = evidence.state.previous().ok()?;
    let mut alike = HashMap::<_, TopicView<'_>>::new();
    let topics = evidence
        .group
        .topics()
        .zip(&evidence.group.audiences.of_topic);
    for (topic, audience) in topics.filter(|(topic, _)| topic.subscribers().len() > 0) {
        match alike.insert((audience, topic.partition_count()), topic) {
            Some(first) if are_together(first, topic, &owned) => {
                return Some([first.name(), topic.name()]);
            }
            _ => {}
        }
    }
    None
}

fn are_together(first: TopicView<'_>, second: TopicView<'_>, owned: &Assignment) -> bool {
    (0..first.partition_count()).all(|number| {
        let owners = owned
            .owner(first.name(), number)
            .zip(owned.owner(second.name(), number));
        owners.is_none_or(|(first, second)| first == second)
    })
}

pub fn other_clients(evidence: &Evidence<'_>) -> Option<String> {
    let shows = |label| evidence.entry(label).is_some();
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
