//! The cooperative protocol, as a step after any sticky assignor.

use std::borrow::Cow;

use super::weighted::promise;
use super::{Assignor, LastAssignment, Sticky, catalog};
use crate::model::{Assignment, Error, Group, Holdings, Lists, RebalanceProtocol};

/// A sticky assignor on the cooperative protocol. [`Assignor::cooperative`] makes one.
///
/// It takes the inner result, and [withholds](Assignment::withheld) each partition that another
/// member still holds or that several members claim. Their holders revoke them and rejoin, and the
/// next round grants them. The inner assignor must leave partitions with their owners where it can,
/// or the rounds may never end. Around the built-in strategies the second round is the last.
///
/// ```
/// use assignor::{Assignor, RebalanceProtocol, Sticky};
///
/// let strategy = Sticky::new().cooperative();
/// assert_eq!(strategy.name(), "cooperative-sticky");
/// assert_eq!(strategy.protocol(), RebalanceProtocol::Cooperative);
/// ```
#[derive(Clone, Debug)]
pub struct Cooperative<A> {
    name: Cow<'static, str>,
    inner: A,
}

/// `cooperative-sticky`: [`Sticky`]'s result, reached without stopping the members.
pub type CooperativeSticky = Cooperative<Sticky>;

impl CooperativeSticky {
    /// The strategy.
    pub const fn new() -> Self {
        Self {
            name: Cow::Borrowed("cooperative-sticky"),
            inner: Sticky::new(),
        }
    }
}

impl Default for CooperativeSticky {
    fn default() -> Self {
        Self::new()
    }
}

impl<A: Assignor> Cooperative<A> {
    pub(super) fn around(inner: A) -> Self {
        let name = format!("cooperative-{}", inner.name()).into();
        Self { name, inner }
    }

    /// Sets the name on the wire, to join a group that knows the strategy by another.
    #[must_use]
    pub fn with_name(mut self, name: impl Into<String>) -> Self {
        self.name = name.into().into();
        self
    }
}

impl<A: Assignor> Assignor for Cooperative<A> {
    fn name(&self) -> &str {
        &self.name
    }

    fn protocol(&self) -> RebalanceProtocol {
        RebalanceProtocol::Cooperative
    }

    fn wants_history(&self) -> bool {
        true
    }

    /// The inner assignor's. Under `cooperative-sticky` it is the generation, as Java sends it.
    fn user_data(&self, last: Option<&LastAssignment>) -> Option<Vec<u8>> {
        if catalog::on_the_wire(&self.name) != Some(catalog::COOPERATIVE_STICKY) {
            return self.inner.user_data(last);
        }
        let generation = last.map_or(-1, LastAssignment::generation);
        Some(generation.to_be_bytes().into())
    }

    fn assign(&self, subscriptions: &Group, previous: &Assignment) -> Result<Assignment, Error> {
        hand_over(self, subscriptions, previous, |previous| {
            self.inner.assign(subscriptions, previous)
        })
    }
}

/// One cooperative round of `assignor`, towards the target that `decide` finds from what members own.
pub(crate) fn hand_over(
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
        let start = withheld.len();
        withheld.extend(
            holdings
                .gains(member, slots)
                .filter(|&slot| held.contains(slot)),
        );
        granted.push_without(slots, &withheld[start..]);
    }
    let mut result = Assignment::from_slots(group, granted);
    result.may_overlap = target.may_overlap;
    result.user_data = target.user_data;
    result.withheld = withheld;
    Ok(result)
}
