//! The cheapest remedy for a group that falls behind: another strategy, or else more members. A
//! partition that is too hot for both has a finding of its own.

use super::case::Case;
use super::joins;
use super::sizing::{self, exceeds};
use crate::words::{counted, paragraph, rounded};
use crate::{Assignor, Diff, GroupProtocol, Quality, RoundRobin, Sticky, Weighted};

/// A member that uses more than this share of its capacity takes long to catch up after a pause.
const TIGHT: f64 = 0.9;

/// What the group's own members would get under another strategy.
pub struct Spread {
    pub peak: f64,
    pub moved: usize,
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

fn broker_assigns(case: &Case<'_>) -> bool {
    case.state.protocol() == Some(GroupProtocol::Consumer)
}

/// Two topics that the group may be joining, if its strategy may be what keeps them together.
fn joined<'a>(case: &'a Case<'_>) -> Option<[&'a str; 2]> {
    let keeps_pairs =
        case.state.strategy().is_none() || case.is_on("range") || case.is_on("copartitioned");
    keeps_pairs.then(|| joins::joined(&case.group, &case.owned))?
}

/// Names the strategy that gives the best spread, what it takes to run it, and what it puts at risk.
pub fn other_strategy(case: &Case<'_>) -> Option<String> {
    let is_weighted = case.group.is_weighted();
    let text = match (is_weighted, broker_assigns(case)) {
        _ if case.is_streams() => "Kafka Streams has its own assignor, and cannot use another.",
        _ if case.is_on("weighted") => {
            "The group is on a weighted strategy already. Either its members report no rates (in \
             Java they need the RateInterceptor), or it has not rebalanced since the traffic changed."
        }
        (true, true) => {
            "No assignor on the broker knows the traffic. cooperative-weighted does, on the classic \
             protocol, in Rust clients and in Java consumers with this project's jar."
        }
        (true, false) => {
            "cooperative-weighted runs in Rust clients, and in Java consumers with this project's jar."
        }
        _ if case.is_on("sticky") || case.is_on("uniform") => {
            "Its strategy should even out the counts, so check whether all members take the same topics."
        }
        (false, true) => "The broker's uniform assignor evens out the counts.",
        (false, false) => "cooperative-sticky evens out the counts.",
    };
    let at_risk = joined(case)
        .filter(|_| !case.is_on("weighted"))
        .map(|[first, second]| {
            let remedy = match is_weighted {
                true => "; in Rust clients, cooperative-weighted-copartitioned keeps them together",
                false => "",
            };
            format!(
                "Do not change to it if the application joins {first:?} with {second:?}{remedy}."
            )
        });
    paragraph([Some(text.to_owned()), at_risk])
}

/// `terms` is what [`other_strategy`] says, unless another finding says it already.
pub fn cheapest(
    case: &Case<'_>,
    best: &Spread,
    needed: Option<usize>,
    terms: Option<String>,
) -> Option<String> {
    let (limit, needed) = (case.limit()?, needed?);
    let members = case.readings.len();
    if !exceeds(Quality::of(&case.group, &case.owned).peak(), limit) {
        return None;
    }
    let by_count =
        sizing::members_needed_by_count(&case.group, limit).filter(|&count| count > members);
    let counting = by_count.filter(|_| !case.is_on("weighted")).map(|count| {
        format!("A strategy that only counts partitions may need as many as {count} members.")
    });
    if !exceeds(best.peak, limit) {
        return match case.is_streams() {
            true => counting,
            false => paragraph([
                Some(same_members(case, best, limit)),
                terms,
                round_robin(case, limit),
                counting,
            ]),
        };
    }
    if needed <= members {
        return Some(format!(
            "There are enough members in all, but too few of them take the busiest topics, or the \
             partitions are badly packed: {needed} would do."
        ));
    }
    let needs = format!("At {} the group needs", case.traffic());
    if case.is_streams() || case.is_on("weighted") || by_count == Some(needed) {
        let needed = by_count.filter(|_| case.is_streams()).unwrap_or(needed);
        return Some(format!(
            "{needs} at least {needed} members, and it has {members}: add more."
        ));
    }
    let weighted =
        format!("{needs} {needed} members under cooperative-weighted, and it has {members}.");
    paragraph([Some(weighted), terms, counting])
}

fn same_members(case: &Case<'_>, best: &Spread, limit: f64) -> String {
    let at = match case.growth {
        1.0 => String::new(),
        _ => format!(" with {}", case.traffic()),
    };
    let how = if case.is_on("weighted") {
        "if they shared it evenly"
    } else {
        "under cooperative-weighted"
    };
    let spare = if best.peak > limit * TIGHT {
        ", with little to spare"
    } else {
        ""
    };
    format!(
        "The same {} would keep up{at} {how}{spare}: the busiest would get {} a second.",
        counted(case.readings.len(), "member"),
        rounded(best.peak * case.growth)
    )
}

/// Every client has round-robin, but it is eager and may split a join.
fn round_robin(case: &Case<'_>, limit: f64) -> Option<String> {
    let is_safe = !broker_assigns(case) && !case.is_on("cooperative") && joined(case).is_none();
    let spread = is_safe.then(|| Spread::under(&RoundRobin::java(), case))??;
    let condition = match case.state.strategy() {
        Some(_) => "",
        None => " It is eager, so a cooperative group would have to stop for it.",
    };
    (!exceeds(spread.peak, limit)).then(|| {
        format!(
            "Under roundrobin they would keep up too, with {}, but only as the busy partitions \
             happen to fall.{condition}",
            rounded(spread.peak * case.growth)
        )
    })
}
