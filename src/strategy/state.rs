//! Running a strategy on a stored group.

use super::Assignor;
use crate::model::{Assignment, Error, GroupState, verify};

impl GroupState {
    /// Runs one round of `assignor` and checks its result with [`verify`]. The
    /// state does not change until you [`adopt`](Self::adopt) that result.
    ///
    /// # Errors
    ///
    /// Those of [`group`](Self::group), the assignor's own, or a rule that its result breaks.
    pub fn assign(&self, assignor: &dyn Assignor) -> Result<Assignment, Error> {
        let group = self.group()?;
        let previous = self.resolve_claims(&group)?;
        let result = assignor.assign(&group, &previous)?;
        verify(&group, &previous, &result, assignor.protocol())?;
        Ok(result)
    }
}
