//! The one way to run a round.

use super::Assignor;
use crate::model::{Assignment, Error, Group, verify};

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
