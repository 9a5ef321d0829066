//! Findings about how the work is spread, and the cheapest remedy for a group that has too much.

use super::case::{Case, named};
use super::finding::{Finding, FindingKind};
use super::joins;
use super::reading::Reading;
use super::sizing::{self, UNEVEN, exceeds};
use crate::words::{agreeing, counted, paragraph, percent, rounded};
use crate::{Assignor, Diff, GroupProtocol, Quality, RoundRobin, Sticky, Weighted};

/// A member that uses more than this share of its capacity takes long to catch up after a pause.
const TIGHT: f64 = 0.9;
/// With fewer records than this between two looks, chance decides which member is the busiest.
const FEWEST_RECORDS: f64 = 200.0;

/// What the group's own members would get under another strategy.
pub struct Spread {
    peak: f64,
    moved: usize,
}

impl Spread {
    /// The most even spread that the library finds, starting from what the members own.
    pub fn best(case: &Case<'_>) -> Option<Self> {
        match case.group.is_weighted() {
            true => Self::under(&Weighted::new(), case),
            false => Self::under(&Sticky::new(), case),
        }
    }

    fn under(assignor: &dyn Assignor, case: &Case<'_>) -> Option<Self> {
        let result = assignor.assign(&case.group, &case.owned).ok()?;
        Some(Self {
            peak: Quality::of(&case.group, &result).peak(),
            moved: Diff::new(&case.owned, &result).moved(),
        })
    }
}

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
    let text = paragraph([Some(text), other_strategy(case), joins_at_risk(case)])?;
    let finding = Finding::new(FindingKind::UnevenLoad, text).with_members([busiest]);
    Some(finding.with_partitions(case.share(busiest).collect()))
}

fn broker_assigns(case: &Case<'_>) -> bool {
    case.state.protocol() == Some(GroupProtocol::Consumer)
}

/// Names the strategy that gives the best spread, and what it takes to run it.
fn other_strategy(case: &Case<'_>) -> Option<String> {
    let text = match (case.group.is_weighted(), broker_assigns(case)) {
        _ if case.is_streams() => "Kafka Streams has its own assignor, and cannot use another.",
        (true, true) => {
            "No assignor on the broker knows the traffic. cooperative-weighted does, on the classic \
             protocol, in Rust clients and in Java consumers with this project's jar."
        }
        (true, false) => {
            "cooperative-weighted does that, in Rust clients and in Java consumers with this \
             project's jar."
        }
        (false, true) => "The broker's uniform assignor evens out the counts.",
        (false, false) => "cooperative-sticky evens out the counts.",
    };
    Some(text.to_owned())
}

fn joins_at_risk(case: &Case<'_>) -> Option<String> {
    let [first, second] = joins::joined(&case.group, &case.owned).filter(|_| !case.is_streams())?;
    Some(format!(
        "Do not change to it if the application joins {first:?} with {second:?}."
    ))
}

/// The cheapest remedy for a group that falls behind: another strategy, or else more members. A
/// partition that is too hot for both has a finding of its own.
pub fn remedy(case: &Case<'_>, best: &Spread, needed: Option<usize>) -> Option<String> {
    let (limit, needed) = (case.limit()?, needed?);
    let members = case.readings.len();
    if !exceeds(Quality::of(&case.group, &case.owned).peak(), limit) {
        return None;
    }
    let by_count = sizing::members_needed_by_count(&case.group, limit);
    let by_count = by_count.filter(|&count| count > members);
    if exceeds(best.peak, limit) {
        let total = format!("At {} the group needs", case.traffic());
        return Some(match by_count {
            _ if needed <= members => format!(
                "There are enough members in all, but too few of them take the busiest topics, or \
                 the partitions are badly packed: {needed} would do."
            ),
            Some(count) if count == needed || case.is_streams() => {
                format!("{total} {count} members, and it has {members}: add more.")
            }
            Some(count) => format!(
                "{total} {needed} members under cooperative-weighted, and it has {members}. A \
                 strategy that only counts partitions may need {count}."
            ),
            None => format!(
                "{total} {needed} members under cooperative-weighted, and it has {members}."
            ),
        });
    }
    let by_count = by_count.map(|count| {
        format!("A strategy that only counts partitions may need as many as {count} members.")
    });
    if case.is_streams() {
        return by_count;
    }
    let busiest = |spread: &Spread| rounded(spread.peak * case.growth);
    let spare = if best.peak > limit * TIGHT {
        ", with little to spare"
    } else {
        ""
    };
    let at = if case.growth == 1.0 {
        String::new()
    } else {
        format!(" with {}", case.traffic())
    };
    let weighted = format!(
        "The same {} would keep up{at} under cooperative-weighted{spare}: the busiest would get {} a \
         second.",
        counted(members, "member"),
        busiest(best)
    );
    let round_robin = Spread::under(&RoundRobin::java(), case);
    let round_robin = round_robin.filter(|it| !exceeds(it.peak, limit) && !broker_assigns(case));
    let round_robin = round_robin.map(|spread| {
        format!(
            "So would they under roundrobin, with {}, but only as the busy partitions happen to fall.",
            busiest(&spread)
        )
    });
    paragraph([Some(weighted), round_robin, by_count])
}
