//! Tests any [`Assignor`] on seeded groups, through the bytes that a real group sends.
//!
//! ```
//! assignor::conformance::check(assignor::CooperativeSticky::new())?;
//! # Ok::<(), assignor::conformance::Failure>(())
//! ```
//!
//! The groups have up to 8 topics and 8 members, with unequal subscriptions, racks, weights, static
//! members, and claims that are stale or out of range. Each member is a
//! [`Membership`](crate::protocol::Membership), and the leader runs a
//! [`Round`](crate::protocol::Round). [`Rule`] lists what must hold. How good a result is, is for
//! you to test with [`Quality`](crate::Quality).

mod case;
mod failure;
mod rebalance;

use std::ops::Range;
use std::sync::Arc;

use self::case::Case;
pub use self::failure::{Failure, Rule};
use crate::Assignor;

/// Checks every [`Rule`] on 300 groups.
///
/// # Errors
///
/// The first rule that is broken, with a small group that shows it.
pub fn check(assignor: impl Assignor + 'static) -> Result<(), Failure> {
    check_seeds(assignor, 0..300)
}

/// Checks every [`Rule`] on one group for each seed. A later release may draw other groups.
///
/// # Errors
///
/// The first rule that is broken, with a small group that shows it.
pub fn check_seeds(assignor: impl Assignor + 'static, seeds: Range<u64>) -> Result<(), Failure> {
    let assignor: Arc<dyn Assignor> = Arc::new(assignor);
    for mut case in seeds.map(Case::draw) {
        let Err(mut broken) = rebalance::check(&assignor, &case) else {
            continue;
        };
        // Each step takes something out of the group, so the loop ends.
        while let Some(smaller) = case.smaller().into_iter().find_map(|smaller| {
            let again = rebalance::check(&assignor, &smaller).err()?;
            (again.rule == broken.rule).then_some((smaller, again))
        }) {
            (case, broken) = smaller;
        }
        return Err(Failure::new(assignor.label(), broken, &case));
    }
    Ok(())
}
