//! How a cooperative rebalance ends in two rounds, although the search is a heuristic.
//!
//! Started from what the first round left, the search could find another target and revoke again.
//! So the leader tells each member what was withheld for it, the member says that back in its
//! report, and the second round starts from the first one's target. That target is settled, so
//! nothing more moves, and the second round's assignments carry no user data.

use std::borrow::Cow;

use super::report::{self, Report, reports};
use crate::model::{Assignment, Group, Holdings, Lists, Partitions, difference};
use crate::strategy::Assignor;
use crate::wire::text;

/// Whether the assignor's members send reports, which is how promises come back.
pub(crate) fn are_returned_by(assignor: &impl Assignor) -> bool {
    (assignor.user_data(None)).is_some_and(|bytes| Report::read(&bytes).is_some())
}

/// `previous`, with each promised partition that nobody holds under the member that expects it.
///
/// A caller that has no members to send reports passes the last result as `previous`, and the
/// promises are then read from that.
pub(crate) fn as_if_kept<'a>(group: &Group, previous: &'a Assignment) -> Cow<'a, Assignment> {
    let attached = previous.members().filter_map(|share| {
        let report = Report::read(share.user_data()?)?;
        Some((report, group.find_member(share.id())?))
    });
    let mut promises = Vec::new();
    for (report, member) in reports(group).chain(attached) {
        for (name, partitions) in report.promised.topics() {
            let Some(topic) = group.layout.find(text(name)) else {
                continue;
            };
            let slots = partitions.filter_map(|partition| group.layout.slot(topic, partition));
            promises.extend(slots.map(|slot| (slot, member)));
        }
    }
    if promises.is_empty() {
        return Cow::Borrowed(previous);
    }
    let holdings = Holdings::new(group, previous);
    let mut taken = holdings.held();
    promises.retain(|&(slot, _)| taken.insert(slot));
    let extra = promises.iter().chain(holdings.tied());
    let extra = extra.map(|&(slot, member)| (member, slot));
    let extra = Lists::grouped(group.member_count(), extra);
    let mut slots = Lists::default();
    for (owned, extra) in holdings.iter().zip(extra.iter()) {
        owned.iter().chain(extra).for_each(|&slot| slots.add(slot));
        slots.close_as_set();
    }
    Cow::Owned(Assignment::from_slots(group, slots).allowing_overlap())
}

/// Tells each member which of its partitions in `target` are missing from `granted`.
pub(crate) fn attach(group: &Group, target: &Assignment, granted: &mut Assignment) {
    let wanted = target.slots_in(&group.layout);
    if wanted.items().len() == granted.slots.items().len() {
        return;
    }
    let promises = wanted.iter().zip(granted.slots.iter()).map(|(all, now)| {
        let withheld = difference(all, now).map(|slot| group.layout.locate(slot));
        let promised = Partitions::from_iter(withheld);
        report::write(0, &promised).filter(|_| !promised.is_empty())
    });
    granted.user_data = promises.collect();
}
