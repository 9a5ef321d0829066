//! The one way to run a round, which decides what an assignor gets to see.
//!
//! A real leader has the members' bytes, and calls [`lead`]. The simulator and a stored group have
//! no members to send any, and call [`play`], which does the members' part first.

use super::{Assignor, LastAssignment};
use crate::model::{Assignment, Error, Group, RebalanceProtocol, verify};

/// Why a round has no result.
#[derive(Debug)]
pub(crate) enum Failure {
    /// The assignor returned this error.
    Assignor(Error),
    /// The assignor's result breaks this rule.
    Invalid(Error),
}

impl From<Failure> for Error {
    fn from((Failure::Assignor(cause) | Failure::Invalid(cause)): Failure) -> Self {
        cause
    }
}

/// Does the members' part and then the leader's, with the outcome that a real group would have.
///
/// `held` is what the members had before the round, and `last` gives the last assignment of each,
/// in the group's order. A member that has no user data in `group` gets the assignor's.
pub(crate) fn play(
    assignor: &dyn Assignor,
    group: &mut Group,
    held: &Assignment,
    last: impl IntoIterator<Item = Option<LastAssignment>>,
) -> Result<Assignment, Failure> {
    for (user_data, last) in group.user_data.iter_mut().zip(last) {
        if user_data.is_none() {
            *user_data = assignor.user_data(last.as_ref()).map(Box::from);
        }
    }
    if assignor.protocol() == RebalanceProtocol::Cooperative || assignor.wants_history() {
        return lead(assignor, group, held);
    }
    // Eager members have given everything up by the time they join.
    lead(assignor, group, &Assignment::nothing_of(group))
}

/// Does the leader's part: runs the assignor on what the members sent, and verifies its result.
pub(crate) fn lead(
    assignor: &dyn Assignor,
    group: &Group,
    previous: &Assignment,
) -> Result<Assignment, Failure> {
    let result = assignor
        .assign(group, previous)
        .map_err(Failure::Assignor)?;
    verify(group, previous, &result, assignor.protocol()).map_err(Failure::Invalid)?;
    Ok(result)
}
