//! The strategy and its options.

use super::loads::Margin;
use super::report::{self, Report, informed};
use super::rule;
use crate::model::{Assignment, Error, Group, RebalanceProtocol};
use crate::strategy::{Assignor, Cooperative, LastAssignment};

/// `weighted`: balances the members' *utilization*, which is the weight of a member's partitions
/// over its capacity.
///
/// Partitions stay with their owners until moving one, or swapping two, would leave the taker
/// more than the [tolerance](Self::with_tolerance_percent) below where the giver began. It then
/// balances to within half of that, so that noise in the weights moves nothing. Assigning a settled
/// group again changes nothing. A later release may give other results that keep this rule.
///
/// ```
/// use assignor::{Assignment, Assignor, Group, Member, Topic, Weighted};
///
/// let topics = [Topic::new("orders", 4).with_weights([60, 10, 30, 20])];
/// let group = Group::new(topics, ["C0", "C1"].map(|id| Member::new(id, ["orders"])))?;
/// let assignment = Weighted::new().assign(&group, &Assignment::default())?;
/// assert_eq!(assignment.to_string(), "C0: orders[0]\nC1: orders[1-3]");
/// # Ok::<(), assignor::Error>(())
/// ```
///
/// In a live group a [`Balancer`](crate::balance::Balancer) finds the weights and capacities.
#[derive(Clone, Debug)]
pub struct Weighted {
    tolerance_percent: u32,
    /// This is 0 if the member does not say.
    capacity: u32,
}

impl Default for Weighted {
    fn default() -> Self {
        Self::new()
    }
}

impl Weighted {
    /// The eager strategy, with a tolerance of 10%.
    pub const fn new() -> Self {
        Self {
            tolerance_percent: 10,
            capacity: 0,
        }
    }

    /// Sets how much imbalance is not worth a move. Zero leaves a thousandth. The leader's
    /// tolerance is the one that counts.
    #[must_use]
    pub fn with_tolerance_percent(mut self, percent: u32) -> Self {
        self.tolerance_percent = percent;
        self
    }

    /// Sets the capacity that this member reports to its leader, where the others' is 1 by default.
    /// In a group that has [capacities of its own](crate::Member::with_capacity), those stand.
    ///
    /// # Errors
    ///
    /// The capacity is 0.
    pub fn with_capacity(mut self, capacity: u32) -> Result<Self, Error> {
        self.capacity = capacity;
        (capacity > 0).then_some(self).ok_or(Error::ZeroCapacity)
    }

    /// `cooperative-weighted`: the same result, reached without stopping the members. While the
    /// weights stay the same, a rebalance ends in two rounds at most.
    pub fn cooperative(self) -> Cooperative<Self> {
        Cooperative::around(self)
    }
}

impl Assignor for Weighted {
    fn name(&self) -> &str {
        "weighted"
    }

    fn wants_history(&self) -> bool {
        true
    }

    fn protocol(&self) -> RebalanceProtocol {
        RebalanceProtocol::Eager
    }

    fn assign(&self, group: &Group, previous: &Assignment) -> Result<Assignment, Error> {
        let tolerance = Margin::percent(self.tolerance_percent);
        rule::assign(&informed(group), previous, tolerance)
    }

    /// The member's report: its capacity, and what its leader promised it.
    fn user_data(&self, last: Option<&LastAssignment>) -> Option<Vec<u8>> {
        let promise = last.and_then(|last| Report::read(last.user_data()?));
        let promised = promise.map(|promise| promise.promised.to_partitions());
        report::write(self.capacity, &promised.unwrap_or_default())
    }
}
