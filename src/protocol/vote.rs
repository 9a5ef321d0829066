//! How a coordinator chooses a group's strategy.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use super::ProtocolError;

/// Chooses a group's strategy as Kafka's coordinator does, from each member's id and the names
/// that it offers, most preferred first.
///
/// The candidates are the names that every member offers. Each member votes for the first
/// candidate in its own list, and the most votes win. Kafka leaves a tie to the order of a hash
/// map; here the name that sorts first wins, so the order of the members does not matter.
///
/// ```
/// use assignor::protocol::vote;
///
/// let winner = vote([
///     ("C0", vec!["range", "cooperative-sticky"]),
///     ("C1", vec!["range", "cooperative-sticky"]),
///     ("C2", vec!["cooperative-sticky"]),
/// ])?;
/// assert_eq!(winner, "cooperative-sticky");
/// # Ok::<(), assignor::protocol::ProtocolError>(())
/// ```
///
/// # Errors
///
/// [`ProtocolError::NoCommonStrategy`] names the first member that shares nothing with those before it.
/// A coordinator puts a joiner last, and answers that error with `INCONSISTENT_GROUP_PROTOCOL`.
/// [`ProtocolError::NoVoters`] if there are no members.
pub fn vote<'a>(
    members: impl IntoIterator<Item = (impl AsRef<str>, impl IntoIterator<Item = &'a str>)>,
) -> Result<&'a str, ProtocolError> {
    let mut ballots: Vec<Vec<&str>> = Vec::new();
    let mut candidates = BTreeSet::new();
    for (member, offered) in members {
        let offered: Vec<&str> = offered.into_iter().collect();
        let common: BTreeSet<&str> = (offered.iter().copied())
            .filter(|name| ballots.is_empty() || candidates.contains(name))
            .collect();
        if common.is_empty() {
            return Err(ProtocolError::NoCommonStrategy {
                member: member.as_ref().to_owned(),
                offered: offered.into_iter().map(str::to_owned).collect(),
                shared: candidates.into_iter().map(str::to_owned).collect(),
            });
        }
        candidates = common;
        ballots.push(offered);
    }

    let mut votes = BTreeMap::<&str, usize>::new();
    for ballot in ballots {
        if let Some(choice) = ballot.into_iter().find(|name| candidates.contains(name)) {
            *votes.entry(choice).or_default() += 1;
        }
    }
    let winner = (votes.into_iter()).min_by_key(|&(name, count)| (Reverse(count), name));
    winner.map(|(name, _)| name).ok_or(ProtocolError::NoVoters)
}
