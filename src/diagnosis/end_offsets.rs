//! What end offsets suggest about traffic that was not measured. The diagnosis and the simulator's
//! advice share this.

use crate::words::{agreeing, listed, rounded};
use crate::{Group, GroupState, Topic};

/// A partition stands out if it has received this many times the records of its topic's median.
const BUSIER: f64 = 2.0;
/// Below this many records, chance can make one partition look busier than another.
const FEWEST_RECORDS: u64 = 500;

/// Names the partitions that look far busier than the rest, in a clause.
///
/// An end offset counts the records that a partition has ever received. Topics differ in age, so
/// only partitions of one topic are compared.
pub fn busy_partitions(state: &GroupState, group: &Group) -> Option<String> {
    let is_read = |topic: &&Topic| {
        group
            .topic(topic.name())
            .is_some_and(|it| it.subscribers().len() > 0)
    };
    let unmeasured = state
        .topics()
        .filter(is_read)
        .filter(|it| !it.has_rates() && !it.has_weights());
    let mut busy = Vec::new();
    for topic in unmeasured {
        let offset = |number| Some((state.end_offset(topic.name(), number)?, number));
        let mut offsets = Vec::from_iter((0..topic.partition_count()).filter_map(offset));
        offsets.sort_unstable();
        let Some(&(median, _)) = offsets.get(offsets.len().saturating_sub(1) / 2) else {
            continue;
        };
        offsets.retain(|&(end, _)| end >= FEWEST_RECORDS && end as f64 >= median as f64 * BUSIER);
        let times = |end| end as f64 / median.max(1) as f64;
        busy.extend(
            offsets
                .iter()
                .map(|&(end, number)| (times(end), topic.name(), number)),
        );
    }
    busy.sort_by(|a, b| b.0.total_cmp(&a.0));
    let (most, ..) = busy.first()?;
    Some(format!(
        "the end offsets show that {} {} {} times as many records as a typical partition of the topic",
        listed(
            busy.iter()
                .map(|(_, topic, number)| format!("{topic}-{number}")),
            3
        ),
        agreeing(busy.len(), "has received", "have received up to"),
        rounded(*most)
    ))
}
