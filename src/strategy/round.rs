//! The one way to run a round, which decides what an assignor gets to see, and the rounds of a
//! whole rebalance.
//!
//! A real leader has the members' bytes, and calls [`lead`]. The simulator and a stored group have
//! no members to send any, and call [`play`], which does the members' part first.

use std::fmt;

use super::assignor::last_of;
use super::{Assignor, LastAssignment};
use crate::model::{Assignment, Diff, Error, Group, RebalanceProtocol, verify};

/// The built-in strategies take two rounds at most.
const MOST_ROUNDS: usize = 1000;

/// A whole rebalance: the assignment that the group settles on, and how it gets there. Its
/// `Display` is that of the settled assignment.
///
/// ```
/// use assignor::{Assignment, Assignor, CooperativeSticky, Group, Member, Topic};
///
/// let members = ["C0", "C1"].map(|id| Member::new(id, ["orders"]));
/// let group = Group::new([Topic::new("orders", 2)], members)?;
/// let owned = Assignment::new([("C0", "orders[0,1]".parse::<assignor::Partitions>()?)])?;
///
/// let join = CooperativeSticky::new().rebalance(&group, &owned)?;
/// assert_eq!(join.to_string(), "C0: orders[0]\nC1: orders[1]");
/// assert_eq!((join.moved(), join.rounds()), (1, 2));
/// assert_eq!(join.first_round().withheld().to_string(), "orders[1]");
/// # Ok::<(), assignor::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Rebalance {
    pub(crate) before: Assignment,
    first_round: Assignment,
    /// This is `None` if the first round was the last.
    last_round: Option<Assignment>,
    rounds: usize,
    protocol: RebalanceProtocol,
}

impl Rebalance {
    pub(crate) fn run(
        assignor: &dyn Assignor,
        group: &Group,
        before: Assignment,
        last: impl IntoIterator<Item = Option<LastAssignment>>,
    ) -> Result<Self, Error> {
        let mut rebalance = Self {
            first_round: play(assignor, &mut group.clone(), &before, last)?,
            before,
            last_round: None,
            rounds: 1,
            protocol: assignor.protocol(),
        };
        while !rebalance.assignment().withheld.is_empty() {
            let (held, rounds) = (rebalance.assignment(), rebalance.rounds);
            if rounds == MOST_ROUNDS {
                return Err(Error::Unsettled { rounds });
            }
            let last = last_of(group, held, rounds as i32);
            rebalance.last_round = Some(play(assignor, &mut group.clone(), held, last)?);
            rebalance.rounds += 1;
        }
        Ok(rebalance)
    }

    /// The settled assignment.
    pub fn assignment(&self) -> &Assignment {
        self.last_round.as_ref().unwrap_or(&self.first_round)
    }

    /// The settled assignment, to keep as the next rebalance's `previous`.
    pub fn into_assignment(self) -> Assignment {
        self.last_round.unwrap_or(self.first_round)
    }

    /// The result of the first round, which may [withhold](Assignment::withheld) partitions.
    pub fn first_round(&self) -> &Assignment {
        &self.first_round
    }

    /// How many rounds it takes.
    pub fn rounds(&self) -> usize {
        self.rounds
    }

    /// What changes from before the rebalance to after it.
    pub fn diff(&self) -> Diff<'_> {
        Diff::new(&self.before, self.assignment())
    }

    /// How many partitions change owner, those of a departed member included.
    pub fn moved(&self) -> usize {
        self.diff().moved()
    }

    /// How many partitions the remaining members give up: what they lose under the cooperative
    /// protocol, and all that they held under the eager one.
    pub fn revoked(&self) -> usize {
        self.diff().revoked(self.protocol)
    }
}

impl fmt::Display for Rebalance {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.assignment().fmt(f)
    }
}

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
    let mut result = assignor
        .assign(group, previous)
        .map_err(Failure::Assignor)?;
    verify(group, previous, &result, assignor.protocol()).map_err(Failure::Invalid)?;
    result.find_withheld(group);
    Ok(result)
}
