//! The strategy and its options.

use std::num::NonZeroU32;

use super::loads::Margin;
use super::meter::Meter;
use super::report::{RawReport, Report, informed};
use super::rule;
use crate::model::{Assignment, Error, Group, Partitions, RebalanceProtocol};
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
/// In a live group the members report the weights themselves. Give each a [`Meter`]:
///
/// ```
/// use assignor::{Assignor, Meter, Weighted};
///
/// let meter = Meter::new();
/// let strategy = Weighted::new().with_meter(meter.clone()).cooperative();
/// assert_eq!(strategy.name(), "cooperative-weighted");
/// ```
#[derive(Clone, Debug)]
pub struct Weighted {
    tolerance_percent: u32,
    capacity: Option<NonZeroU32>,
    meter: Option<Meter>,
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
            capacity: None,
            meter: None,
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
    /// To describe a whole group, use [`Member::with_capacity`](crate::Member::with_capacity).
    #[must_use]
    pub fn with_capacity(mut self, capacity: NonZeroU32) -> Self {
        self.capacity = Some(capacity);
        self
    }

    /// Sets the meter whose rates this member reports to its leader. The leader uses reported
    /// rates unless its own metadata has weights or rates.
    #[must_use]
    pub fn with_meter(mut self, meter: Meter) -> Self {
        self.meter = Some(meter);
        self
    }

    /// `cooperative-weighted`: the same result, reached without stopping the members. While the
    /// weights stay the same, a rebalance ends in two rounds at most.
    pub fn cooperative(self) -> Cooperative<Self> {
        Cooperative::around(self)
    }

    /// Whether this member should rejoin to report again, in a group whose leader cannot ask
    /// [`Meter::calls_for_rebalance`]. `sent` is the user data of the member's last join.
    ///
    /// It should if the total rate of what it owns differs from what it reported by more than
    /// half the tolerance plus counting noise. A rate that it has not reported counts as all new.
    /// The rebalance may well move nothing, so leave a few windows between two such rejoins.
    pub fn report_is_stale(&self, sent: &[u8], owned: &Partitions) -> bool {
        let Some(meter) = &self.meter else {
            return false;
        };
        let sent = RawReport::read(sent);
        let rate = |(topic, partition)| meter.rate(topic, partition);
        let now: f64 = owned.iter().filter_map(rate).sum();
        let then: f64 = (sent.iter().flat_map(RawReport::readings))
            .filter(|&(topic, partition, _)| owned.contains(topic, partition))
            .filter(|&(topic, partition, _)| rate((topic, partition)).is_some())
            .map(|(_, _, reading)| f64::from(reading.rate))
            .sum();
        let tolerated = then * f64::from(self.tolerance_percent) / 200.0;
        (now - then).abs() > tolerated + meter.noise(now.max(then))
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

    /// The member's report: its capacity, its meter's rates, and what its leader promised it.
    fn user_data(&self, last: Option<&LastAssignment>) -> Option<Vec<u8>> {
        let nothing = Partitions::new();
        let owned = last.map_or(&nothing, LastAssignment::partitions);
        let rates = self.meter.as_ref().map(|meter| meter.report(owned));
        let promise = last.and_then(|last| RawReport::read(last.user_data()?));
        let report = Report {
            capacity: self.capacity.map_or(0, NonZeroU32::get),
            promised: promise.map_or_else(Partitions::new, |it| it.promised.to_partitions()),
            ..rates.unwrap_or_default()
        };
        report.encode()
    }
}
