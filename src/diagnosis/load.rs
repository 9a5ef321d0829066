//! Findings about how the work is spread.

use super::case::{Case, named};
use super::finding::{Finding, FindingKind};
use super::reading::Reading;
use super::remedy::{self, Spread};
use super::sizing::{self, UNEVEN, exceeds};
use crate::words::{agreeing, counted, paragraph, percent, rounded};

/// With fewer records than this between two looks, chance decides which member is the busiest.
const FEWEST_RECORDS: f64 = 200.0;

pub fn hot_partition(case: &Case<'_>) -> Option<Finding> {
    let hot = sizing::too_heavy(&case.group, case.limit()?);
    let (capacity, &(.., hottest)) = (case.capacity?.per_second, hot.first()?);
    let partitions = hot.iter().map(|&(topic, number, _)| (topic, number));
    let rate = hottest * case.growth;
    let text = format!(
        "At {}, {} {} {} records a second, and a member handles {}. A partition has one reader, so \
         no strategy and no number of members is enough. Split the busiest keys over at least {} \
         partitions, or make the consumer faster.",
        case.traffic(),
        named(partitions.clone()),
        agreeing(hot.len(), "alone gets", "each get up to"),
        rounded(rate),
        rounded(capacity),
        rounded((rate / capacity).ceil()),
    );
    let mut owners = Vec::from_iter(
        partitions
            .clone()
            .filter_map(|it| case.owned.owner(it.0, it.1)),
    );
    owners.sort_unstable();
    owners.dedup();
    let finding = Finding::new(FindingKind::HotPartition, text).with_members(owners);
    Some(finding.with_partitions(partitions.collect()))
}

/// Where no owners are shown, only the number of members can be judged.
pub fn too_few_members(case: &Case<'_>, needed: Option<usize>) -> Option<Finding> {
    let members = case.readings.len();
    let is_unknown = !case.shows_owners() && !case.is_seen_as_it_is();
    let needed = needed.filter(|&needed| is_unknown && (1..needed).contains(&members))?;
    let text = format!(
        "At {}, lag would grow: the group needs at least {needed} members, and it has {members}.",
        case.traffic()
    );
    Some(Finding::new(FindingKind::FallingBehind, text))
}

pub fn uneven_load(case: &Case<'_>, best: &Spread) -> Option<Finding> {
    // Uneven counts are the very purpose of a weighted strategy.
    if case.is_on("weighted") && !case.has_rates() && !case.group.is_weighted() {
        return None;
    }
    let utilization = |id| case.group.weight_of(case.share(id)) / case.size(id);
    let members = case.readings.iter().map(Reading::member);
    let (busiest, peak) = members
        .map(|id| (id, utilization(id)))
        .max_by(|a, b| a.1.total_cmp(&b.1))?;
    let would_mend = case
        .limit()
        .is_some_and(|it| exceeds(peak, it) && !exceeds(best.peak, it));
    let apart = case.state.apart().filter(|_| case.has_rates());
    let is_chance = apart.is_some_and(|apart| peak * apart.as_secs_f64() < FEWEST_RECORDS);
    if !would_mend && (is_chance || peak <= best.peak * UNEVEN) {
        return None;
    }
    let load = peak * case.size(busiest);
    let what = match (case.has_rates(), case.group.is_weighted()) {
        (true, _) => "traffic",
        (false, true) => "weight",
        (false, false) => "partitions",
    };
    let text = format!(
        "Of {}, {} has {} of the {what}. Moving {} would take {} off the busiest member's load.",
        counted(case.readings.len(), "member"),
        case.name(busiest),
        percent(load / sizing::total_weight(&case.group)),
        counted(best.moved, "partition"),
        percent(1.0 - best.peak / peak)
    );
    let text = paragraph([Some(text), remedy::other_strategy(case)])?;
    let finding = Finding::new(FindingKind::UnevenLoad, text).with_members([busiest]);
    Some(finding.with_partitions(case.share(busiest).collect()))
}
