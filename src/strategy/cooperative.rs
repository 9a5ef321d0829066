//! The cooperative protocol, as a step after any sticky assignor.

use super::weighted::promise;
use super::{Assignor, LastAssignment, Sticky};
use crate::model::{Assignment, Error, Group, Holdings, Lists, RebalanceProtocol};

/// Makes a sticky assignor cooperative.
///
/// It takes the inner result, less each partition that another member still holds and each one
/// that several members claim. Their holders revoke them and rejoin, and the next round grants
/// them. The inner assignor must leave partitions with their owners where it can, or the rounds
/// may never end. Around [`Weighted`](crate::Weighted), also inside another wrapper, it tells each
/// member what was withheld for it, so that the second round is the last.
///
/// ```
/// use assignor::{Assignor, Cooperative, RebalanceProtocol, Sticky};
///
/// let mine = Cooperative::new("my-cooperative", Sticky::new());
/// assert_eq!(mine.protocol(), RebalanceProtocol::Cooperative);
/// ```
#[derive(Clone, Debug)]
pub struct Cooperative<A> {
    name: String,
    inner: A,
}

impl<A: Assignor> Cooperative<A> {
    /// Wraps `inner`. The protocol differs from the inner one's, so it needs its own `name`.
    pub fn new(name: impl Into<String>, inner: A) -> Self {
        let name = name.into();
        Self { name, inner }
    }
}

impl<A: Assignor> Assignor for Cooperative<A> {
    fn name(&self) -> &str {
        &self.name
    }

    fn protocol(&self) -> RebalanceProtocol {
        RebalanceProtocol::Cooperative
    }

    fn assign(&self, subscriptions: &Group, previous: &Assignment) -> Result<Assignment, Error> {
        hand_over(self, subscriptions, previous, |previous| {
            self.inner.assign(subscriptions, previous)
        })
    }

    fn user_data(&self, last: Option<&LastAssignment>) -> Option<Vec<u8>> {
        self.inner.user_data(last)
    }
}

/// `cooperative-sticky`: [`Sticky`]'s result, reached without stopping the members.
///
/// A partition that changes hands goes to nobody until its holder has revoked it. A rebalance ends
/// in two rounds at most, since the first round's target is still optimal in the second.
///
/// ```
/// use assignor::{Assignment, Assignor, CooperativeSticky, Group, Member, Partitions, Topic};
///
/// let members = ["C0", "C1"].map(|id| Member::new(id, ["orders"]));
/// let group = Group::new([Topic::new("orders", 2)], members)?;
/// let owned = Assignment::new([("C0", Partitions::from_iter([("orders", 0), ("orders", 1)]))])?;
///
/// let first = CooperativeSticky::new().assign(&group, &owned)?;
/// assert_eq!(first.to_string(), "C0: orders[0]\nC1: -");
/// let second = CooperativeSticky::new().assign(&group, &first)?;
/// assert_eq!(second.to_string(), "C0: orders[0]\nC1: orders[1]");
/// # Ok::<(), assignor::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct CooperativeSticky {
    sticky: Sticky,
}

impl CooperativeSticky {
    /// The strategy.
    pub const fn new() -> Self {
        let sticky = Sticky::new();
        Self { sticky }
    }
}

impl Assignor for CooperativeSticky {
    fn name(&self) -> &str {
        "cooperative-sticky"
    }

    fn protocol(&self) -> RebalanceProtocol {
        RebalanceProtocol::Cooperative
    }

    fn assign(&self, subscriptions: &Group, previous: &Assignment) -> Result<Assignment, Error> {
        let target = self.sticky.assign(subscriptions, previous)?;
        withhold(subscriptions, previous, target)
    }

    /// The generation of the last assignment, as Java sends it.
    fn user_data(&self, last: Option<&LastAssignment>) -> Option<Vec<u8>> {
        Some(
            last.map_or(-1, LastAssignment::generation)
                .to_be_bytes()
                .into(),
        )
    }
}

/// One cooperative round of `assignor`, towards the target that `decide` finds from what members own.
pub(super) fn hand_over(
    assignor: &impl Assignor,
    group: &Group,
    previous: &Assignment,
    decide: impl FnOnce(&Assignment) -> Result<Assignment, Error>,
) -> Result<Assignment, Error> {
    if !promise::are_returned_by(assignor) {
        return withhold(group, previous, decide(previous)?);
    }
    let target = decide(&promise::as_if_kept(group, previous))?;
    let mut granted = withhold(group, previous, target.clone())?;
    promise::attach(group, &target, &mut granted);
    Ok(granted)
}

/// Takes out of `target` each partition that another member holds in `previous`.
fn withhold(group: &Group, previous: &Assignment, target: Assignment) -> Result<Assignment, Error> {
    let holdings = Holdings::new(group, previous);
    if holdings.is_empty() {
        return Ok(target);
    }
    // A member or partition from outside the group would otherwise vanish here unreported.
    target.check_names(group)?;
    let held = holdings.held();
    let wanted = target.slots_in(&group.layout);
    let mut granted = Lists::with_capacity(group.ids.len(), wanted.items().len());
    let mut withheld = Vec::new();
    for (slots, member) in wanted.iter().zip(0..) {
        withheld.clear();
        withheld.extend(
            holdings
                .gains(member, slots)
                .filter(|&slot| held.contains(slot)),
        );
        granted.push_without(slots, &withheld);
    }
    let mut result = Assignment::from_slots(group, granted);
    result.may_overlap = target.may_overlap;
    result.user_data = target.user_data;
    Ok(result)
}
