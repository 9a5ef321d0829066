//! Co-partitioning: bundle, assign, expand.
//!
//! Partition n of every topic in a *set* is one *bundle*. The inner assignor is given a smaller
//! group that has one topic for each set, and its result is expanded again. The bundling takes time
//! linear in the partitions and the member-topic pairs.

mod bundles;
mod sets;

use self::bundles::Bundles;
use super::cooperative::hand_over;
use super::weighted::report::informed;
use super::{Assignor, LastAssignment, catalog};
use crate::model::{Assignment, Error, Group, RebalanceProtocol, sorted_set};

/// Keeps joined topics together, around any sticky assignor: partition n of every topic in a *set*
/// is one *bundle*, and always has one owner.
///
/// By default a set is the topics that have the same subscribers and partition count, as under
/// [`Range`](crate::Range). The inner assignor decides where the bundles go. To it a bundle weighs
/// the sum of its parts, was owned by whoever owned most of them, and is in the racks that hold most
/// of them. Around [`Sticky`](crate::Sticky), a group with one set gets the exact optimum.
///
/// ```
/// use assignor::{Assignment, Assignor, CoPartitioned, Group, Member, Sticky, Topic};
///
/// let topics = ["orders", "payments"].map(|name| Topic::new(name, 3));
/// let members = ["C0", "C1"].map(|id| Member::new(id, ["orders", "payments"]));
/// let strategy = CoPartitioned::new(Sticky::new());
/// let result = strategy.assign(&Group::new(topics, members)?, &Assignment::default())?;
/// assert_eq!(strategy.name(), "copartitioned");
/// assert_eq!(result.to_string(), "C0: orders[0,2] payments[0,2]\nC1: orders[1] payments[1]");
/// # Ok::<(), assignor::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct CoPartitioned<A> {
    name: String,
    inner: A,
    named_sets: Vec<Vec<String>>,
}

impl<A: Assignor> CoPartitioned<A> {
    /// Wraps `inner`, and follows its protocol. Around `sticky` the name is `copartitioned`, and
    /// around `cooperative-sticky` it is `cooperative-copartitioned`. Any other name gets
    /// `-copartitioned` at its end.
    pub fn new(inner: A) -> Self {
        let name = catalog::copartitioned_name(inner.name());
        Self {
            name,
            inner,
            named_sets: Vec::new(),
        }
    }

    /// Names a set. Once one is named there are no default sets, and a topic in no set stands alone.
    ///
    /// A named set goes to the members that take all of it. If there are none, its topics stay
    /// together where they have the same subscribers. Sets that share a topic are one set, and a
    /// topic that does not exist or has no subscriber is passed over. The topics may differ in
    /// their partition counts. Only the leader's sets count, so give every member the same.
    #[must_use]
    pub fn with_set(mut self, topics: impl IntoIterator<Item: AsRef<str>>) -> Self {
        self.named_sets.push(sorted_set(topics));
        self
    }
}

impl<A: Assignor> Assignor for CoPartitioned<A> {
    fn name(&self) -> &str {
        &self.name
    }

    fn protocol(&self) -> RebalanceProtocol {
        self.inner.protocol()
    }

    fn wants_history(&self) -> bool {
        true
    }

    fn assign(&self, group: &Group, previous: &Assignment) -> Result<Assignment, Error> {
        let informed = informed(group);
        let bundles = Bundles::new(&informed, sets::find(group, &self.named_sets))?;
        let inner_round = |previous: &Assignment| self.inner.assign(bundles.group(), previous);
        if self.protocol() == RebalanceProtocol::Eager {
            return bundles.expand(inner_round(&bundles.owners(previous))?);
        }
        // The inner assignor withholds whole bundles, but it is their parts that members hold.
        // Its second round says where those bundles are going.
        hand_over(self, group, previous, |previous| {
            bundles.expand(inner_round(&inner_round(&bundles.owners(previous))?)?)
        })
    }

    /// The inner assignor's, unless that is only the history, which is carried anyway.
    fn user_data(&self, last: Option<&LastAssignment>) -> Option<Vec<u8>> {
        let own = self.inner.user_data(last)?;
        let history = last.and_then(LastAssignment::to_sticky_bytes);
        (history.as_ref() != Some(&own)).then_some(own)
    }
}
