//! The largest group that the library accepts.
//!
//! Past a limit comes [`Error::LimitExceeded`], before anything of that size is allocated.
//! A later release may raise a limit, and will not lower one.

use super::Error;

/// Partitions, over all topics.
pub const PARTITIONS: usize = 10_000_000;
/// Topics.
pub const TOPICS: usize = 1_000_000;
/// Members.
pub const MEMBERS: usize = 100_000;
/// Different sets of topics among the members' subscriptions.
pub const DISTINCT_SUBSCRIPTIONS: usize = 20_000;
/// The sum, over all members, of the topics that each subscribes to.
pub const MEMBER_TOPIC_PAIRS: usize = 50_000_000;
/// The length in bytes of a topic name, member id, instance id or rack: what the wire can carry.
pub const NAME_BYTES: usize = i16::MAX as usize;
/// The records a second of one partition.
pub const RATE: f64 = 1e15;

/// Refuses a `count` of `what` above `limit`. `place` says where the count passed it.
pub(crate) fn check(
    count: usize,
    limit: usize,
    what: &'static str,
    place: impl FnOnce() -> String,
) -> Result<(), Error> {
    if count <= limit {
        return Ok(());
    }
    Err(Error::LimitExceeded {
        what,
        limit,
        place: place(),
    })
}

/// Refuses a name that the wire cannot carry. `kind` says what it is the name of.
#[inline]
pub(crate) fn check_name(kind: &str, name: &str) -> Result<(), Error> {
    check(name.len(), NAME_BYTES, "bytes in a name", || {
        format!("{kind} {:?}...", String::from_iter(name.chars().take(40)))
    })
}
