//! The rule for what a member gives up, and when. [`Membership`](super::Membership) and the
//! churn simulator both follow it, each with its own way to name a partition.

use std::cmp::Ordering;

use crate::RebalanceProtocol;

/// Whether a member goes on reading the topics that it still subscribes to while it rejoins.
pub(crate) fn keeps_through_join(protocol: RebalanceProtocol) -> bool {
    protocol == RebalanceProtocol::Cooperative
}

/// What a member does to get from what it owns to what it was assigned.
#[derive(Debug)]
pub(crate) struct Reconciled<T> {
    pub(crate) revoke: Vec<T>,
    pub(crate) add: Vec<T>,
}

impl<T> Reconciled<T> {
    /// The leader gave what is revoked to nobody, and only another round will place it.
    pub(crate) fn rejoin(&self) -> bool {
        !self.revoke.is_empty()
    }
}

/// Compares what a member kept through its join with its new assignment. Both ascend.
pub(crate) fn reconcile<T: Ord>(
    owned: impl IntoIterator<Item = T>,
    assigned: impl IntoIterator<Item = T>,
) -> Reconciled<T> {
    let mut owned = owned.into_iter().peekable();
    let mut assigned = assigned.into_iter().peekable();
    let (mut revoke, mut add) = (Vec::new(), Vec::new());
    while let (Some(old), Some(new)) = (owned.peek(), assigned.peek()) {
        match old.cmp(new) {
            Ordering::Less => revoke.extend(owned.next()),
            Ordering::Greater => add.extend(assigned.next()),
            Ordering::Equal => {
                owned.next();
                assigned.next();
            }
        }
    }
    revoke.extend(owned);
    add.extend(assigned);
    Reconciled { revoke, add }
}
