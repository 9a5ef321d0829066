//! The timings and circumstances under which events are played.

use std::fmt::{self, Display};
use std::str::FromStr;
use std::time::Duration;

use super::error::invalid;
use super::{Error, Traffic};

/// No timing may be longer, which keeps sums of them far from overflow.
const LONGEST_TIMING: Duration = Duration::from_secs(24 * 60 * 60);
const MOST_RUNS: u32 = 99;

/// The timings and circumstances under which events are played. The clock counts milliseconds.
///
/// ```
/// use std::time::Duration;
/// use assignor::churn::{Options, Shutdown};
///
/// let mut options = Options::default();
/// options.session_timeout = Duration::from_secs(10);
/// options.shutdown = Shutdown::Kill;
/// ```
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Options {
    /// `session.timeout.ms`: how long the coordinator waits for a silent member. 45 s by default.
    pub session_timeout: Duration,
    /// `heartbeat.interval.ms`: members learn of a rebalance at their next heartbeat. 3 s by
    /// default; zero makes them learn at once.
    pub heartbeat: Duration,
    /// The broker's `group.initial.rebalance.delay.ms`: how long an empty group waits for more
    /// members once one has joined. 3 s by default.
    pub initial_delay: Duration,
    /// The broker's timings for KIP-848 groups, which take the place of the three above.
    pub kip848: Kip848Timings,
    /// From the moment when the last member has rejoined until all are reading what they were
    /// given. Under KIP-848 it counts from when a member is given partitions. 1 s by default.
    pub round: Duration,
    /// From launching a process until it asks to join. 10 s by default.
    pub restart: Duration,
    /// In a [`Rollout::Deployment`], each process takes a random time up to this much longer, so
    /// that those launched together do not all arrive together. 5 s by default.
    pub jitter: Duration,
    /// How a rolling restart proceeds. One by one by default.
    pub rollout: Rollout,
    /// How members stop when they restart or the group is scaled down. Cleanly by default.
    pub shutdown: Shutdown,
    /// Gives every member an instance id. Members that have one in the input are static anyway.
    pub static_membership: bool,
    /// The load on the group, without which no [`Backlog`](super::Backlog) is worked out.
    pub traffic: Option<Traffic>,
    /// Decides everything that is left to chance. 0 by default.
    pub seed: u64,
    /// Of how many runs each figure is the median, from 1 to 99. By default 9, and fewer for
    /// simulations so long that chance evens out within a run.
    pub runs: Option<u32>,
    /// A one-by-one rollout ends after this many members, which makes it a sample of itself.
    pub(super) most_restarts: usize,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            session_timeout: Duration::from_secs(45),
            heartbeat: Duration::from_secs(3),
            initial_delay: Duration::from_secs(3),
            kip848: Kip848Timings::default(),
            round: Duration::from_secs(1),
            restart: Duration::from_secs(10),
            jitter: Duration::from_secs(5),
            rollout: Rollout::OneByOne,
            shutdown: Shutdown::Clean,
            static_membership: false,
            traffic: None,
            seed: 0,
            runs: None,
            most_restarts: usize::MAX,
        }
    }
}

/// The broker's timings for groups on the consumer protocol of KIP-848, with Kafka's defaults.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Kip848Timings {
    /// `group.consumer.session.timeout.ms`: how long the coordinator waits for a silent member.
    /// 45 s by default.
    pub session_timeout: Duration,
    /// `group.consumer.heartbeat.interval.ms`: a member learns what to revoke or add only at its
    /// own heartbeat. 5 s by default, and at least 1 ms.
    pub heartbeat: Duration,
    /// `group.consumer.assignment.interval.ms`: the least time between two targets. 1 s by default.
    pub assignment_interval: Duration,
}

impl Default for Kip848Timings {
    fn default() -> Self {
        Self {
            session_timeout: Duration::from_secs(45),
            heartbeat: Duration::from_secs(5),
            assignment_interval: Duration::from_secs(1),
        }
    }
}

impl Options {
    pub(super) fn check(&self) -> Result<(), Error> {
        let kip848 = &self.kip848;
        let timings = [
            ("session timeout", self.session_timeout),
            ("initial delay", self.initial_delay),
            ("KIP-848 session timeout", kip848.session_timeout),
            ("KIP-848 assignment interval", kip848.assignment_interval),
            ("round", self.round),
            ("restart", self.restart),
            ("jitter", self.jitter),
        ];
        if let Some((name, _)) = timings.iter().find(|(_, time)| *time > LONGEST_TIMING) {
            return invalid(format!("the {name} is over the limit of 24 hours"));
        }
        let (heartbeat, timeout) = (self.heartbeat, self.session_timeout);
        if heartbeat >= timeout {
            let reason = format!(
                "the heartbeat ({heartbeat:?}) must be shorter than the session timeout ({timeout:?})"
            );
            return invalid(reason);
        }
        let (heartbeat, timeout) = (kip848.heartbeat, kip848.session_timeout);
        if !(1..timeout.as_millis()).contains(&heartbeat.as_millis()) {
            let reason = format!(
                "the KIP-848 heartbeat ({heartbeat:?}) must be at least 1 ms, and shorter than the \
                 KIP-848 session timeout ({timeout:?})"
            );
            return invalid(reason);
        }
        if self.runs.is_some_and(|runs| runs == 0 || runs > MOST_RUNS) {
            return invalid(format!("the number of runs must be from 1 to {MOST_RUNS}"));
        }
        match self.rollout {
            Rollout::Deployment {
                max_surge,
                max_unavailable,
            } if max_surge.is_zero() && max_unavailable.is_zero() => {
                invalid("a rollout cannot proceed if max surge and max unavailable are both 0")
            }
            _ => Ok(()),
        }
    }
}

/// How a rolling restart proceeds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Rollout {
    /// Each member stops once the one before is back and the group has settled.
    OneByOne,
    /// As a Kubernetes Deployment replaces pods, without waiting for the group to settle.
    ///
    /// An instance id cannot run twice, so a group with static members rolls as a StatefulSet does,
    /// whatever the bounds: one pod at a time, highest ordinal first.
    ///
    /// [`Rollout::deployment`] makes one.
    #[non_exhaustive]
    Deployment {
        /// How many processes may run beyond the group's size. A percentage is rounded up.
        max_surge: Allowance,
        /// How many of the group's size may be missing. A percentage is rounded down.
        max_unavailable: Allowance,
    },
}

impl Rollout {
    /// A [`Deployment`](Self::Deployment) with these bounds.
    pub const fn deployment(max_surge: Allowance, max_unavailable: Allowance) -> Self {
        Self::Deployment {
            max_surge,
            max_unavailable,
        }
    }
}

/// A number of members, written `3`, or a share of them, written `25%`. The default is Kubernetes'
/// 25%.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Allowance {
    /// This many members.
    Members(u32),
    /// This percentage of the members.
    Percent(u32),
}

impl Allowance {
    fn is_zero(self) -> bool {
        matches!(self, Self::Members(0) | Self::Percent(0))
    }

    /// The allowance in hundredths of a member, for the caller to round.
    pub(super) fn hundredths(self, members: usize) -> u64 {
        match self {
            Self::Members(count) => u64::from(count) * 100,
            Self::Percent(percent) => u64::from(percent) * members as u64,
        }
    }
}

impl Default for Allowance {
    fn default() -> Self {
        Self::Percent(25)
    }
}

impl FromStr for Allowance {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        match text.trim().strip_suffix('%') {
            Some(percent) => percent.trim().parse().map(Self::Percent),
            None => text.trim().parse().map(Self::Members),
        }
        .or_else(|_| {
            invalid(format!(
                "{text:?} is neither a number of members, such as 2, nor a percentage, such as 25%"
            ))
        })
    }
}

impl Display for Allowance {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Members(count) => write!(formatter, "{count}"),
            Self::Percent(percent) => write!(formatter, "{percent}%"),
        }
    }
}

/// How a process stops.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Shutdown {
    /// It closes its consumer. A dynamic member tells the coordinator; a static one does not.
    Clean,
    /// It is killed, and the coordinator hears nothing.
    Kill,
}
