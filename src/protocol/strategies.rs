//! The list of strategies that a member offers, and the coordinator's vote among the lists.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::str::FromStr;
use std::sync::Arc;

use super::ProtocolError;
use crate::{Assignor, CooperativeSticky, Range, RebalanceProtocol, catalog};

/// The strategies that a member offers, most preferred first. Never empty, and cheap to clone.
///
/// The default is Kafka's: `range`, then `cooperative-sticky`. The text of a
/// `partition.assignment.strategy` setting parses, with short names or Java's class names.
///
/// ```
/// use assignor::RebalanceProtocol;
/// use assignor::protocol::Strategies;
///
/// let upgrading: Strategies =
///     "cooperative-sticky, org.apache.kafka.clients.consumer.RangeAssignor".parse()?;
/// assert_eq!(upgrading.protocol(), RebalanceProtocol::Eager);
///
/// let upgraded: Strategies = "cooperative-sticky".parse()?;
/// assert_eq!(upgraded.protocol(), RebalanceProtocol::Cooperative);
/// # Ok::<(), assignor::protocol::ProtocolError>(())
/// ```
#[derive(Clone)]
pub struct Strategies(Arc<[Box<dyn Assignor>]>);

impl Strategies {
    /// A list of any assignors, your own included.
    ///
    /// ```
    /// use assignor::protocol::Strategies;
    /// use assignor::{Range, Sticky};
    ///
    /// let strategies = Strategies::new(vec![Box::new(Sticky::new()), Box::new(Range::new())])?;
    /// assert_eq!(strategies.to_string(), "sticky,range");
    /// # Ok::<(), assignor::protocol::ProtocolError>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If the list is empty, two of its strategies have the same [name](Assignor::name), or one
    /// has a built-in strategy's name but another protocol, or lacks its history.
    pub fn new(assignors: Vec<Box<dyn Assignor>>) -> Result<Self, ProtocolError> {
        for (at, name) in assignors.iter().map(Assignor::name).enumerate() {
            if assignors[..at].iter().any(|earlier| earlier.name() == name) {
                return Err(ProtocolError::RepeatedStrategy { name: name.into() });
            }
        }
        assignors
            .iter()
            .try_for_each(|assignor| check_name(assignor))?;
        if assignors.is_empty() {
            return Err(ProtocolError::NoStrategies);
        }
        Ok(Self(assignors.into()))
    }

    /// The strategy with the protocol name that a JoinGroup response gave.
    ///
    /// # Errors
    ///
    /// [`ProtocolError::NotOffered`] if there is none.
    pub fn get(&self, name: &str) -> Result<&dyn Assignor, ProtocolError> {
        let found = self.iter().find(|strategy| strategy.name() == name);
        found.ok_or_else(|| ProtocolError::NotOffered {
            name: name.to_owned(),
            offered: self.iter().map(|offer| offer.name().to_owned()).collect(),
        })
    }

    /// The strategies, most preferred first.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = &dyn Assignor> {
        self.0.iter().map(|strategy| &**strategy)
    }

    /// How a member with this list rebalances: cooperatively only if every strategy does, since
    /// it must decide what to give up before it learns which one the group chose.
    pub fn protocol(&self) -> RebalanceProtocol {
        let cooperative = RebalanceProtocol::Cooperative;
        if self.iter().all(|each| each.protocol() == cooperative) {
            cooperative
        } else {
            RebalanceProtocol::Eager
        }
    }
}

/// Members that share a name must agree on how partitions change hands, and on where history goes.
fn check_name(assignor: &dyn Assignor) -> Result<(), ProtocolError> {
    let Some(entry) = catalog::on_the_wire(assignor.name()) else {
        return Ok(());
    };
    let expected = match (entry.protocol(), assignor.protocol()) {
        (RebalanceProtocol::Cooperative, RebalanceProtocol::Eager) => "be cooperative",
        (RebalanceProtocol::Eager, RebalanceProtocol::Cooperative) => "be eager",
        (RebalanceProtocol::Eager, _) if entry.is_sticky() && !assignor.wants_history() => {
            "carry its history"
        }
        _ => return Ok(()),
    };
    let name = assignor.name().into();
    Err(ProtocolError::MisleadingName { name, expected })
}

impl Default for Strategies {
    fn default() -> Self {
        let range: Box<dyn Assignor> = Box::new(Range::new());
        Self(Arc::new([range, Box::new(CooperativeSticky::new())]))
    }
}

impl FromStr for Strategies {
    type Err = ProtocolError;

    /// Reads names separated by commas. The form in which a Java consumer logs the setting,
    /// `[class a.B, class c.D]`, is read too.
    ///
    /// **`roundrobin` is not the round-robin of other clients.** It is
    /// [`RoundRobin::new`](crate::RoundRobin::new), which sorts by hash, so in a mixed group
    /// partitions move when the leader changes. For Java's order write `roundrobin-java` or
    /// `RoundRobinAssignor`. All three are `roundrobin` on the wire.
    fn from_str(text: &str) -> Result<Self, ProtocolError> {
        let text = text.trim();
        let unbracketed = text
            .strip_prefix('[')
            .and_then(|rest| rest.strip_suffix(']'));
        let names = (unbracketed.unwrap_or(text).split(','))
            .map(|name| name.trim().trim_start_matches("class "))
            .filter(|name| !name.is_empty());
        let assignors: Result<_, _> = names.map(crate::strategy).collect();
        Self::new(assignors.map_err(|cause| ProtocolError::UnknownStrategy { cause })?)
    }
}

/// Writes the [labels](Assignor::label), such as `range,cooperative-sticky`. A list of built-in
/// strategies parses back to the same list.
impl fmt::Display for Strategies {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let labels: Vec<_> = self.iter().map(Assignor::label).collect();
        f.pad(&labels.join(","))
    }
}

impl fmt::Debug for Strategies {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let labels = self.iter().map(Assignor::label);
        f.debug_list().entries(labels).finish()
    }
}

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
