//! Sticky: the exact optimum of balance, then locality, then stickiness.
//!
//! Members that subscribe alike are one class, and so are topics with the same subscribers, which
//! makes the graphs below tiny for an ordinary group. The stages are:
//!
//! 1. [`tiers`]: which loads are best, by maximum flows between the classes.
//! 2. [`pools`]: which partitions are interchangeable, and who owns how many of each kind.
//! 3. [`placement`]: how many of each kind every member keeps and takes, by one minimum-cost flow.
//!    The commonest groups need only the arithmetic of [`alike`].
//! 4. [`release`] and [`deal`]: which partitions those are, chosen so as to spread each topic.
//!
//! `docs/sticky.md` says why the result is optimal.

mod alike;
mod deal;
mod placement;
mod pools;
mod proportions;
mod release;
mod routes;
mod tiers;

use super::{Assignor, LastAssignment};
use crate::model::{Assignment, Error, Group, Holdings, RebalanceProtocol};

/// `sticky`: the best possible result for any subscriptions, under the eager protocol.
///
/// It is exactly optimal, in this order:
///
/// 1. **Balance**: the least sum of squared loads, which also gives the lowest maximum and the
///    highest minimum.
/// 2. **Locality**: the most partitions on a member whose rack holds one of their replicas.
/// 3. **Stickiness**: the most partitions left with their previous owner.
///
/// Among such results it spreads each topic over the members. Assigning a settled group again
/// changes nothing. With identical subscriptions and no racks the result never changes between
/// releases; on other groups a later release may pick another one that is just as good.
///
/// ```
/// use assignor::{Assignment, Assignor, Group, Member, Sticky, Topic};
///
/// let group = |ids: &[&str]| {
///     Group::new([Topic::new("orders", 7)], ids.iter().map(|&id| Member::new(id, ["orders"])))
/// };
/// let before = Sticky::new().assign(&group(&["C0", "C1", "C2"])?, &Assignment::default())?;
/// assert_eq!(before.to_string(), "C0: orders[0,3,6]\nC1: orders[1,4]\nC2: orders[2,5]");
///
/// let after = Sticky::new().assign(&group(&["C1", "C2"])?, &before)?;
/// assert_eq!(after.to_string(), "C1: orders[0,1,4,6]\nC2: orders[2,3,5]");
/// # Ok::<(), assignor::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Sticky {}

impl Sticky {
    /// The strategy.
    pub const fn new() -> Self {
        Self {}
    }
}

impl Assignor for Sticky {
    fn name(&self) -> &str {
        "sticky"
    }

    fn protocol(&self) -> RebalanceProtocol {
        RebalanceProtocol::Eager
    }

    fn wants_history(&self) -> bool {
        true
    }

    fn assign(&self, group: &Group, previous: &Assignment) -> Result<Assignment, Error> {
        let holdings = Holdings::new(group, previous);
        let tiers = tiers::Tiers::find(group);
        let pools = pools::Pools::new(group);
        let stakes = pools.stakes(&holdings, &tiers);
        let placement = if group.subscriptions.members.len() == 1 && !pools.use_racks() {
            alike::place(group, tiers.tiers[0], stakes)
        } else {
            placement::place(group, &tiers, &pools, stakes)
        };
        let kept = release::release(group, &holdings, &pools, &placement);
        let slots = deal::deal(group, &pools, &placement, kept);
        Ok(Assignment::from_slots(group, slots))
    }

    /// The last assignment and its generation, as Java sends them. An eager member owns nothing
    /// when it joins, so this is the leader's only record of what it had.
    fn user_data(&self, last: Option<&LastAssignment>) -> Option<Vec<u8>> {
        last?.to_sticky_bytes()
    }
}
