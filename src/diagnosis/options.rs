//! What the caller knows about a group beyond its state.

use std::ops::RangeInclusive;
use std::time::Duration;

const CAPACITIES: RangeInclusive<f64> = 1e-12..=1e12;
const GROWTHS: RangeInclusive<f64> = 1e-6..=1e6;

/// What a [`Diagnosis`](super::Diagnosis) should assume.
#[derive(Clone, Debug, PartialEq)]
pub struct Options {
    pub(super) capacity: Option<f64>,
    pub(super) growth: f64,
    pub(super) commit_interval: Option<Duration>,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            capacity: None,
            growth: 1.0,
            commit_interval: None,
        }
    }
}

impl Options {
    /// Takes the traffic as it is, and a member's capacity from what the group shows.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets the records a second that a member of [capacity](crate::Member::capacity) 1 can
    /// handle. Without this, it is what a member that falls behind is seen to handle.
    ///
    /// # Errors
    ///
    /// It is not from 10^-12 to 10^12.
    pub fn with_capacity(mut self, per_second: f64) -> Result<Self, DiagnosisError> {
        self.capacity = Some(per_second);
        let reason = "a member's capacity must be from 10^-12 to 10^12 records a second";
        self.valid_if(CAPACITIES.contains(&per_second), reason)
    }

    /// Multiplies the traffic, to see how the group would cope.
    ///
    /// # Errors
    ///
    /// `factor` is not from 10^-6 to 10^6.
    pub fn with_growth(mut self, factor: f64) -> Result<Self, DiagnosisError> {
        self.growth = factor;
        let reason = "the growth must be a factor from 10^-6 to 10^6, such as 3";
        self.valid_if(GROWTHS.contains(&factor), reason)
    }

    /// Sets how often members commit their offsets, where the looks are too far apart to show it. A
    /// healthy member's lag rises and falls by that much traffic. The default is Kafka's: 5 s for consumers, 30 s for Kafka Streams, and 60 s
    /// for a group whose name starts with `connect-`, as those of Kafka Connect's sinks do.
    #[must_use]
    pub fn with_commit_interval(mut self, interval: Duration) -> Self {
        self.commit_interval = Some(interval);
        self
    }

    fn valid_if(self, is_valid: bool, reason: &'static str) -> Result<Self, DiagnosisError> {
        is_valid
            .then_some(self)
            .ok_or(DiagnosisError::InvalidOption { reason })
    }
}

/// Why there is no diagnosis.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum DiagnosisError {
    /// An option is out of range.
    #[error("{reason}")]
    #[non_exhaustive]
    InvalidOption {
        /// Which one, and its range.
        reason: &'static str,
    },
    /// The group is not valid.
    #[error("{cause}")]
    #[non_exhaustive]
    Group {
        /// What is wrong with it.
        cause: crate::Error,
    },
}

impl From<crate::Error> for DiagnosisError {
    fn from(cause: crate::Error) -> Self {
        Self::Group { cause }
    }
}
