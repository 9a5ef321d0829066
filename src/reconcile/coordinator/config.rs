//! A coordinator's settings.

use std::time::Duration;

use crate::model::limits;
use crate::strategy::Assignor;

/// A [`Coordinator`](crate::reconcile::Coordinator)'s assignors and timings, with Kafka's defaults.
///
/// For assignors of several types, let `A` be `Arc<dyn Assignor>` or `&dyn Assignor`.
///
/// ```
/// use std::{sync::Arc, time::Duration};
/// use assignor::{Assignor, Range, Sticky, reconcile::Config};
///
/// let config = Config::<Arc<dyn Assignor>>::new("uniform", Arc::new(Sticky::new()))
///     .with_assignor("range", Arc::new(Range::new()))
///     .with_heartbeat_interval(Duration::from_secs(1));
/// ```
#[derive(Clone, Debug)]
pub struct Config<A> {
    /// Never empty. The first is the default.
    pub(super) assignors: Vec<(String, A)>,
    pub(super) heartbeat_interval: Duration,
    pub(super) session_timeout: Duration,
    pub(super) assignment_interval: Duration,
    pub(super) max_members: usize,
}

impl<A: Assignor> Config<A> {
    /// Settings with one assignor, the default, which members ask for by `name`.
    pub fn new(name: impl Into<String>, assignor: A) -> Self {
        Self {
            assignors: vec![(name.into(), assignor)],
            heartbeat_interval: Duration::from_secs(5),
            session_timeout: Duration::from_secs(45),
            assignment_interval: Duration::from_secs(1),
            max_members: limits::MEMBERS,
        }
    }

    /// Adds an assignor, or replaces the one of that name. A group runs the one that most of its
    /// members ask for, and the one added first wins a tie.
    #[must_use]
    pub fn with_assignor(mut self, name: impl Into<String>, assignor: A) -> Self {
        let name = name.into();
        match self.find(&name) {
            Some(at) => self.assignors[at].1 = assignor,
            None => self.assignors.push((name, assignor)),
        }
        self
    }

    /// Sets `group.consumer.heartbeat.interval.ms`, which is 5 s by default.
    #[must_use]
    pub fn with_heartbeat_interval(mut self, interval: Duration) -> Self {
        self.heartbeat_interval = interval;
        self
    }

    /// Sets `group.consumer.session.timeout.ms`, which is 45 s by default.
    #[must_use]
    pub fn with_session_timeout(mut self, timeout: Duration) -> Self {
        self.session_timeout = timeout;
        self
    }

    /// Sets `group.consumer.assignment.interval.ms`, the least time between two runs of the
    /// assignor. It is 1 s by default.
    #[must_use]
    pub fn with_assignment_interval(mut self, interval: Duration) -> Self {
        self.assignment_interval = interval;
        self
    }

    /// Sets `group.consumer.max.size`. It is [`limits::MEMBERS`] by default, and at most.
    #[must_use]
    pub fn with_max_members(mut self, members: usize) -> Self {
        self.max_members = members.min(limits::MEMBERS);
        self
    }

    pub(super) fn find(&self, name: &str) -> Option<usize> {
        self.assignors.iter().position(|(known, _)| known == name)
    }
}
