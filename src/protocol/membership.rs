//! One consumer's side of every rebalance.

use std::mem;

use super::dialect::Dialect;
use super::{MemberAssignment, ProtocolError, Strategies, Subscription, Version};
use crate::model::sorted_set;
use crate::wire::UNKNOWN_GENERATION;
use crate::{Assignor, LastAssignment, Partitions, RebalanceProtocol};

/// One consumer's part in its group: what it offers, what it subscribes to and what it owns.
///
/// Call [`join`](Self::join) before each JoinGroup request, [`joined`](Self::joined) after its
/// response, and [`sync`](Self::sync) after each SyncGroup response, and do what they return. The
/// same calls serve eager and cooperative strategies. The [module's documentation](super) shows a whole round.
#[derive(Clone, Debug)]
pub struct Membership {
    strategies: Strategies,
    /// The topics are sorted, with no repeats.
    topics: Vec<String>,
    rack: String,
    version: Version,
    owned: Partitions,
    /// The generation in which the member was given what it owns. Its claims carry this one.
    owned_since: i32,
    generation: i32,
    /// The last assignment applied, and its strategy. It outlasts a revocation, as `sticky` needs
    /// it then.
    last: Option<(LastAssignment, String)>,
    /// Whether the group has yet to hear of the current `topics`.
    resubscribed: bool,
}

impl Membership {
    /// A member that has not joined yet. The order of `topics`, and repeats in it, do not matter.
    pub fn new(strategies: Strategies, topics: impl IntoIterator<Item: AsRef<str>>) -> Self {
        Self {
            strategies,
            topics: sorted_set(topics),
            rack: String::new(),
            version: Version::default(),
            owned: Partitions::new(),
            owned_since: UNKNOWN_GENERATION,
            generation: UNKNOWN_GENERATION,
            last: None,
            resubscribed: false,
        }
    }

    /// Sets the member's `client.rack`. An empty one means no rack.
    #[must_use]
    pub fn with_rack(mut self, rack: impl Into<String>) -> Self {
        self.rack = rack.into();
        self
    }

    /// Writes subscriptions in an older version, for a leader that refuses the latest, as sarama
    /// 1.41.0 does. A cooperative strategy gets [`Version::V1`] at least: version 0 cannot say
    /// what the member is still reading.
    #[must_use]
    pub fn with_version(mut self, version: Version) -> Self {
        self.version = version;
        self
    }

    /// The strategies that the member offers.
    pub fn strategies(&self) -> &Strategies {
        &self.strategies
    }

    /// The subscribed topics, sorted.
    pub fn topics(&self) -> impl ExactSizeIterator<Item = &str> + Clone {
        self.topics.iter().map(String::as_str)
    }

    /// The partitions that the member may read.
    pub fn owned(&self) -> &Partitions {
        &self.owned
    }

    /// The generation that SyncGroup, heartbeats and offset commits carry: that of the last
    /// [`joined`](Self::joined). It is -1 before the first, and after [`lose`](Self::lose) or
    /// [`leave`](Self::leave).
    pub fn generation(&self) -> i32 {
        self.generation
    }

    /// Replaces the subscribed topics, and says whether that is a change. If so, rejoin: the next
    /// [`join`](Self::join) revokes the partitions of topics that were dropped.
    #[must_use = "a changed subscription needs a rejoin"]
    pub fn subscribe(&mut self, topics: impl IntoIterator<Item: AsRef<str>>) -> bool {
        let before = mem::replace(&mut self.topics, sorted_set(topics));
        let changed = before != self.topics;
        self.resubscribed |= changed;
        changed
    }

    /// Prepares a JoinGroup request, and gives up what the member may not hold meanwhile.
    ///
    /// Calling it again for a retry revokes nothing more and gives the same bytes.
    ///
    /// # Errors
    ///
    /// [`ProtocolError::TooLong`] for a topic name, rack or user data that the wire cannot carry. The
    /// member is then unchanged.
    pub fn join(&mut self) -> Result<Join, ProtocolError> {
        let reads_on = self.strategies.protocol() == RebalanceProtocol::Cooperative;
        let (kept, revoke): (Partitions, Partitions) =
            (self.owned.iter()).partition(|&(topic, _)| reads_on && self.subscribes_to(topic));
        let subscription = Subscription::new(&self.topics)
            .with_owned(kept.clone())
            .with_generation(self.owned_since)
            .with_rack(&self.rack);
        let protocols = self.strategies.iter().map(|strategy| {
            let metadata = self.metadata(strategy, subscription.clone())?;
            Ok((strategy.name().to_owned(), metadata))
        });
        let protocols = protocols.collect::<Result<_, ProtocolError>>()?;
        self.owned = kept;
        self.resubscribed = false;
        Ok(Join { revoke, protocols })
    }

    /// Takes the `generation_id` of a successful JoinGroup response.
    ///
    /// The broker moves to that generation at once, and stays there even if SyncGroup then fails.
    /// Without this call a heartbeat or commit in between would get `ILLEGAL_GENERATION`.
    pub fn joined(&mut self, generation: i32) {
        self.generation = generation;
    }

    /// Applies the `assignment` bytes of a SyncGroup response. `strategy` and `generation` are
    /// the `protocol_name` and `generation_id` of the JoinGroup response before it.
    ///
    /// An assignment with a topic that the member does not subscribe to is ignored as a whole, and
    /// the member rejoins.
    ///
    /// # Errors
    ///
    /// If the member did not offer `strategy`, was not told of `generation` with
    /// [`joined`](Self::joined), or cannot read the bytes. The member is then unchanged.
    pub fn sync(
        &mut self,
        strategy: &str,
        generation: i32,
        assignment: &[u8],
    ) -> Result<Change, ProtocolError> {
        self.strategies.get(strategy)?;
        if generation != self.generation {
            let current = self.generation;
            return Err(ProtocolError::NotJoined {
                generation,
                current,
            });
        }
        let assignment = MemberAssignment::decode(assignment)?;
        // This advances even if the assignment is ignored, because the coordinator starts a
        // rebalance only for bytes that differ from the last ones.
        self.owned_since = generation;
        let assigned = assignment.partitions();
        if !assigned.topics().all(|(name, _)| self.subscribes_to(name)) {
            let (revoke, add) = Default::default();
            return Ok(Change {
                revoke,
                add,
                rejoin: true,
            });
        }
        let (revoke, add) = (
            self.owned.difference(assigned),
            assigned.difference(&self.owned),
        );
        // The leader gave what is revoked to nobody, and only another round will assign it.
        let rejoin = !revoke.is_empty() || self.resubscribed;
        self.owned = assigned.clone();
        let last = LastAssignment::new(assigned.clone(), generation);
        let last = (assignment.user_data().into_iter()).fold(last, LastAssignment::with_user_data);
        self.last = Some((last, strategy.to_owned()));
        Ok(Change {
            revoke,
            add,
            rejoin,
        })
    }

    /// The group has gone on without this member: the broker said `UNKNOWN_MEMBER_ID`,
    /// `ILLEGAL_GENERATION` or `FENCED_INSTANCE_ID`, or the session ran out.
    ///
    /// Returns the partitions to stop reading at once. Do not commit their offsets, since others
    /// may own them already. Under `sticky` the member still asks to get them back.
    #[must_use = "stop reading the lost partitions"]
    pub fn lose(&mut self) -> Partitions {
        (self.generation, self.owned_since) = (UNKNOWN_GENERATION, UNKNOWN_GENERATION);
        mem::take(&mut self.owned)
    }

    /// The member is about to leave the group. Returns the partitions to stop reading and to
    /// commit. If it joins again, it does so with no history.
    #[must_use = "stop reading the partitions, and commit their offsets"]
    pub fn leave(&mut self) -> Partitions {
        self.last = None;
        self.lose()
    }

    fn subscribes_to(&self, topic: &str) -> bool {
        (self.topics.binary_search_by_key(&topic, String::as_str)).is_ok()
    }

    fn metadata(
        &self,
        strategy: &dyn Assignor,
        mut subscription: Subscription,
    ) -> Result<Vec<u8>, ProtocolError> {
        // Every strategy may know the partitions, but user data is for the one that wrote it.
        let last = self
            .last
            .as_ref()
            .map(|(last, writer)| match writer == strategy.name() {
                true => last.clone(),
                false => LastAssignment::new(last.partitions().clone(), last.generation()),
            });
        let own = strategy.user_data(last.as_ref());
        if let Some(user_data) = Dialect::of(strategy).user_data(own, last.as_ref())? {
            subscription = subscription.with_user_data(user_data);
        }
        subscription.encode(match strategy.protocol() {
            RebalanceProtocol::Eager => self.version,
            RebalanceProtocol::Cooperative => self.version.max(Version::V1),
        })
    }
}

/// What to do for a JoinGroup request: first [`revoke`](Self::revoke), then send the
/// [`protocols`](Self::protocols).
#[derive(Clone, Debug, PartialEq, Eq)]
#[must_use = "stop reading the revoked partitions, then send the protocols"]
pub struct Join {
    revoke: Partitions,
    protocols: Vec<(String, Vec<u8>)>,
}

impl Join {
    /// The partitions to stop reading, and to commit, **before** the request is sent: all of an
    /// eager member's, and those of topics that a cooperative member has dropped.
    pub fn revoke(&self) -> &Partitions {
        &self.revoke
    }

    /// The `protocols` of the request, in order: each strategy's name and metadata.
    pub fn protocols(&self) -> impl ExactSizeIterator<Item = (&str, &[u8])> + Clone {
        self.protocols
            .iter()
            .map(|(name, bytes)| (&**name, &**bytes))
    }
}

/// What to do after a SyncGroup response: [`revoke`](Self::revoke), [`add`](Self::add), and then
/// perhaps [`rejoin`](Self::rejoin).
#[derive(Clone, Debug, PartialEq, Eq)]
#[must_use = "revoke, add, and rejoin if asked to"]
pub struct Change {
    revoke: Partitions,
    add: Partitions,
    rejoin: bool,
}

impl Change {
    /// The partitions to stop reading, and to commit. Only a cooperative member has any.
    pub fn revoke(&self) -> &Partitions {
        &self.revoke
    }

    /// The partitions to start reading, from their committed offsets.
    pub fn add(&self) -> &Partitions {
        &self.add
    }

    /// Whether to join again as soon as the revocation is done. Until then nobody reads the
    /// revoked partitions.
    pub fn rejoin(&self) -> bool {
        self.rejoin
    }
}
