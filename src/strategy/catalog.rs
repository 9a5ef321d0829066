//! Every strategy that this library knows by name: what it is called, who can run it, and what
//! it does.
//!
//! ```
//! use assignor::{GroupProtocol, catalog};
//!
//! let entry = catalog::find("org.apache.kafka.clients.consumer.RoundRobinAssignor")?;
//! assert_eq!((entry.name(), entry.wire_name()), ("roundrobin-java", "roundrobin"));
//! assert!(entry.is_stock() && !entry.is_sticky());
//!
//! let reported = catalog::in_use("range", Some(GroupProtocol::Consumer));
//! assert_eq!(reported, Some(catalog::KIP848_RANGE));
//! # Ok::<(), assignor::Error>(())
//! ```

use std::fmt;

use super::{
    Assignor, CoPartitioned, CooperativeSticky, LastAssignment, Range, RoundRobin, Sticky, Weighted,
};
use crate::model::{Assignment, Error, Group, GroupProtocol, NONE, RebalanceProtocol};

/// One strategy, as a classic group's leader or a KIP-848 group's broker runs it.
pub struct Entry {
    name: &'static str,
    wire_name: &'static str,
    java_classes: &'static [&'static str],
    group_protocol: GroupProtocol,
    protocol: RebalanceProtocol,
    runners: &'static [Runner],
    build: fn() -> Box<dyn Assignor>,
    is_sticky: bool,
    keeps_joins: bool,
    is_weighted: bool,
    reads_racks: bool,
    is_exact: bool,
}

/// Software that can run a strategy.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Runner {
    /// Kafka's Java consumer, as it ships.
    Java,
    /// librdkafka, and the clients that wrap it.
    Librdkafka,
    /// franz-go.
    FranzGo,
    /// Kafka's broker, as it ships.
    Broker,
    /// A Java consumer or a broker that has this project's jar.
    Jar,
    /// A client or broker that links this library.
    Library,
}

const EVERY_CLIENT: &[Runner] = &[
    Runner::Java,
    Runner::Librdkafka,
    Runner::FranzGo,
    Runner::Library,
];
const JAR: &[Runner] = &[Runner::Jar, Runner::Library];
const LIBRARY: &[Runner] = &[Runner::Library];

/// `range`: one run of each topic for each subscriber.
pub const RANGE: &Entry = &Entry {
    name: "range",
    wire_name: "range",
    java_classes: &["org.apache.kafka.clients.consumer.RangeAssignor"],
    group_protocol: GroupProtocol::Classic,
    protocol: RebalanceProtocol::Eager,
    runners: EVERY_CLIENT,
    build: || Box::new(Range::new()),
    is_sticky: false,
    keeps_joins: true,
    is_weighted: false,
    reads_racks: true,
    is_exact: true,
};

/// `roundrobin`: round-robin in hash order, which no other client has.
pub const ROUND_ROBIN: &Entry = &Entry {
    name: "roundrobin",
    java_classes: &[],
    runners: LIBRARY,
    build: || Box::new(RoundRobin::new()),
    ..*ROUND_ROBIN_JAVA
};

/// `roundrobin-java`: what other clients call `roundrobin`.
pub const ROUND_ROBIN_JAVA: &Entry = &Entry {
    name: "roundrobin-java",
    wire_name: "roundrobin",
    java_classes: &["org.apache.kafka.clients.consumer.RoundRobinAssignor"],
    build: || Box::new(RoundRobin::java()),
    keeps_joins: false,
    reads_racks: false,
    ..*RANGE
};

/// `sticky`: the best balance with the fewest moves, on the eager protocol.
pub const STICKY: &Entry = &Entry {
    name: "sticky",
    wire_name: "sticky",
    java_classes: &["org.apache.kafka.clients.consumer.StickyAssignor"],
    runners: &[Runner::Java, Runner::FranzGo, Runner::Library],
    build: || Box::new(Sticky::new()),
    is_sticky: true,
    keeps_joins: false,
    ..*RANGE
};

/// `cooperative-sticky`.
pub const COOPERATIVE_STICKY: &Entry = &Entry {
    name: "cooperative-sticky",
    wire_name: "cooperative-sticky",
    java_classes: &[
        "org.apache.kafka.clients.consumer.CooperativeStickyAssignor",
        "assignor.kafka.consumer.CooperativeSticky",
    ],
    protocol: RebalanceProtocol::Cooperative,
    runners: &[
        Runner::Java,
        Runner::Librdkafka,
        Runner::FranzGo,
        Runner::Jar,
        Runner::Library,
    ],
    build: || Box::new(CooperativeSticky::new()),
    ..*STICKY
};

/// `copartitioned`: sticky, with partition n of joined topics on one member.
pub const COPARTITIONED: &Entry = &Entry {
    name: "copartitioned",
    wire_name: "copartitioned",
    java_classes: &[],
    runners: LIBRARY,
    build: || Box::new(CoPartitioned::new(Sticky::new())),
    keeps_joins: true,
    ..*STICKY
};

/// `cooperative-copartitioned`.
pub const COOPERATIVE_COPARTITIONED: &Entry = &Entry {
    name: "cooperative-copartitioned",
    wire_name: "cooperative-copartitioned",
    java_classes: &["assignor.kafka.consumer.CooperativeCoPartitioned"],
    protocol: RebalanceProtocol::Cooperative,
    runners: JAR,
    build: || Box::new(CoPartitioned::new(CooperativeSticky::new())),
    ..*COPARTITIONED
};

/// `weighted`: balance by the partitions' weights and the members' capacities.
pub const WEIGHTED: &Entry = &Entry {
    name: "weighted",
    wire_name: "weighted",
    java_classes: &[],
    runners: LIBRARY,
    build: || Box::new(Weighted::new()),
    is_weighted: true,
    ..*STICKY
};

/// `cooperative-weighted`.
pub const COOPERATIVE_WEIGHTED: &Entry = &Entry {
    name: "cooperative-weighted",
    wire_name: "cooperative-weighted",
    java_classes: &["assignor.kafka.consumer.CooperativeWeighted"],
    protocol: RebalanceProtocol::Cooperative,
    runners: JAR,
    build: || Box::new(Weighted::new().cooperative()),
    ..*WEIGHTED
};

/// `cooperative-weighted-copartitioned`.
pub const COOPERATIVE_WEIGHTED_COPARTITIONED: &Entry = &Entry {
    name: "cooperative-weighted-copartitioned",
    wire_name: "cooperative-weighted-copartitioned",
    java_classes: &[],
    runners: LIBRARY,
    build: || Box::new(CoPartitioned::new(Weighted::new().cooperative())),
    keeps_joins: true,
    ..*COOPERATIVE_WEIGHTED
};

/// `kip848-uniform`: the broker's default. [`Sticky`] with racks hidden stands in for it.
pub const KIP848_UNIFORM: &Entry = &Entry {
    name: "kip848-uniform",
    wire_name: "uniform",
    java_classes: &["org.apache.kafka.coordinator.group.assignor.UniformAssignor"],
    runners: &[Runner::Broker],
    reads_racks: false,
    is_exact: false,
    ..*KIP848_STICKY
};

/// `kip848-range`: the broker's `range`, which reads no racks.
pub const KIP848_RANGE: &Entry = &Entry {
    name: "kip848-range",
    java_classes: &["org.apache.kafka.coordinator.group.assignor.RangeAssignor"],
    group_protocol: GroupProtocol::Consumer,
    protocol: RebalanceProtocol::Cooperative,
    runners: &[Runner::Broker, Runner::Library],
    reads_racks: false,
    ..*RANGE
};

/// `kip848-sticky`: `sticky` as a plug-in of the broker.
pub const KIP848_STICKY: &Entry = &Entry {
    name: "kip848-sticky",
    java_classes: &[
        "assignor.kafka.broker.Sticky",
        "assignor.kafka.broker.StickyAsUniform",
    ],
    group_protocol: GroupProtocol::Consumer,
    protocol: RebalanceProtocol::Cooperative,
    runners: JAR,
    ..*STICKY
};

/// `kip848-copartitioned`: `copartitioned` as a plug-in of the broker.
pub const KIP848_COPARTITIONED: &Entry = &Entry {
    name: "kip848-copartitioned",
    java_classes: &[
        "assignor.kafka.broker.CoPartitioned",
        "assignor.kafka.broker.CoPartitionedAsRange",
    ],
    group_protocol: GroupProtocol::Consumer,
    protocol: RebalanceProtocol::Cooperative,
    runners: JAR,
    ..*COPARTITIONED
};

/// `kip848-weighted`: `weighted` as a plug-in of the broker.
pub const KIP848_WEIGHTED: &Entry = &Entry {
    name: "kip848-weighted",
    java_classes: &["assignor.kafka.broker.Weighted"],
    group_protocol: GroupProtocol::Consumer,
    protocol: RebalanceProtocol::Cooperative,
    runners: JAR,
    ..*WEIGHTED
};

const ALL: [&Entry; 15] = [
    RANGE,
    ROUND_ROBIN,
    ROUND_ROBIN_JAVA,
    STICKY,
    COOPERATIVE_STICKY,
    COPARTITIONED,
    COOPERATIVE_COPARTITIONED,
    WEIGHTED,
    COOPERATIVE_WEIGHTED,
    COOPERATIVE_WEIGHTED_COPARTITIONED,
    KIP848_UNIFORM,
    KIP848_RANGE,
    KIP848_STICKY,
    KIP848_COPARTITIONED,
    KIP848_WEIGHTED,
];

impl Entry {
    /// The name that no other entry has. It is the [label](Assignor::label) of what it builds.
    pub fn name(&self) -> &'static str {
        self.name
    }

    /// The name that members send in JoinGroup, or give as `group.remote.assignor`.
    pub fn wire_name(&self) -> &'static str {
        self.wire_name
    }

    /// The Java classes that do this, in full: Kafka's own first, and then the jar's.
    pub fn java_classes(&self) -> &'static [&'static str] {
        self.java_classes
    }

    /// Whether a member or the broker runs it.
    pub fn group_protocol(&self) -> GroupProtocol {
        self.group_protocol
    }

    /// How members hand partitions over. Under KIP-848 that is always cooperative.
    pub fn protocol(&self) -> RebalanceProtocol {
        self.protocol
    }

    /// Whether this software has the strategy. Another client's sticky strategy has the same
    /// goals as ours, but may give another result.
    pub fn runs_in(&self, runner: Runner) -> bool {
        self.runners.contains(&runner)
    }

    /// Whether Kafka ships it, so that it needs neither this library nor the jar.
    pub fn is_stock(&self) -> bool {
        self.runs_in(Runner::Java) || self.runs_in(Runner::Broker)
    }

    /// Whether it leaves partitions with their owners where it can.
    pub fn is_sticky(&self) -> bool {
        self.is_sticky
    }

    /// Whether partition n of topics with the same subscribers and partition count always goes to
    /// one member, as a join needs.
    pub fn keeps_joins(&self) -> bool {
        self.keeps_joins
    }

    /// Whether it balances by weight, and not by the number of partitions.
    pub fn is_weighted(&self) -> bool {
        self.is_weighted
    }

    /// Whether it prefers partitions with a replica in the member's rack.
    pub fn reads_racks(&self) -> bool {
        self.reads_racks
    }

    /// Whether [`build`](Self::build) picks the very partitions that the strategy does. If not,
    /// only the loads and the number of moves match, and only where members subscribe alike.
    pub fn is_exact(&self) -> bool {
        self.is_exact
    }

    /// Makes the assignor, with its default settings.
    ///
    /// For a broker's entry it gives the whole target in one round, so its own
    /// [`protocol`](Assignor::protocol) is eager. The broker then hands the partitions over, so
    /// count what is [revoked](crate::Diff::revoked) with the entry's protocol.
    pub fn build(&'static self) -> Box<dyn Assignor> {
        let inner = (self.build)();
        match self.group_protocol {
            GroupProtocol::Classic => inner,
            GroupProtocol::Consumer => Box::new(InBroker { entry: self, inner }),
        }
    }

    /// A class may be given without its package, or without the front of it.
    fn is_called(&self, name: &str) -> bool {
        let is_class = |class: &&str| {
            let tails = class.match_indices('.').map(|(dot, _)| &class[dot + 1..]);
            tails
                .chain([*class])
                .any(|tail| tail.eq_ignore_ascii_case(name))
        };
        self.name.eq_ignore_ascii_case(name)
            || self.wire_name.eq_ignore_ascii_case(name)
            || self.java_classes.iter().any(is_class)
    }
}

impl PartialEq for Entry {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}

impl Eq for Entry {}

/// Writes the [name](Entry::name).
impl fmt::Display for Entry {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name)
    }
}

impl fmt::Debug for Entry {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name)
    }
}

/// Every entry: those that a classic group's leader runs, and then the broker's.
pub fn all() -> impl Iterator<Item = &'static Entry> + Clone {
    ALL.into_iter()
}

fn of_protocol(protocol: GroupProtocol) -> impl Iterator<Item = &'static Entry> + Clone {
    all().filter(move |entry| entry.group_protocol == protocol)
}

fn find_among(
    entries: impl Iterator<Item = &'static Entry> + Clone,
    name: &str,
) -> Result<&'static Entry, Error> {
    let found = entries.clone().find(|entry| entry.is_called(name.trim()));
    found.ok_or_else(|| Error::UnknownStrategy {
        name: name.into(),
        known: Vec::from_iter(entries.map(Entry::name)).join(", "),
    })
}

/// The entry that a user means by a name, a wire name or a Java class, in any letter case. Where
/// both a client and the broker have the name, it is the client's.
///
/// # Errors
///
/// [`Error::UnknownStrategy`], which lists the names.
pub fn find(name: &str) -> Result<&'static Entry, Error> {
    find_among(all(), name)
}

/// As [`find`], but where both a client and the broker have the name, `protocol` decides.
///
/// # Errors
///
/// [`Error::UnknownStrategy`], which lists the names.
pub fn find_for(name: &str, protocol: GroupProtocol) -> Result<&'static Entry, Error> {
    find_among(of_protocol(protocol), name).or_else(|_| find(name))
}

/// The entry for the strategy that a running group reports, with its protocol if that is known.
/// Here `roundrobin` is [`ROUND_ROBIN_JAVA`], as it is in every other client.
pub fn in_use(name: &str, protocol: Option<GroupProtocol>) -> Option<&'static Entry> {
    let found = match protocol {
        Some(protocol) => find_among(of_protocol(protocol), name),
        None => find(name),
    };
    match found.ok()? {
        entry if entry == ROUND_ROBIN => Some(ROUND_ROBIN_JAVA),
        entry => Some(entry),
    }
}

/// A framework that assigns its own work, and can use none of these strategies.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Foreign {
    /// A Kafka Streams application.
    Streams,
    /// The workers of a Kafka Connect cluster. A sink connector's consumers are an ordinary group.
    Connect,
}

/// Writes the product's name, such as `Kafka Streams`.
impl fmt::Display for Foreign {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Streams => "Kafka Streams",
            Self::Connect => "Kafka Connect",
        })
    }
}

/// The framework whose groups report this strategy or protocol type.
pub fn foreign(name: &str) -> Option<Foreign> {
    match name.trim().to_ascii_lowercase().as_str() {
        "stream" | "streams" => Some(Foreign::Streams),
        "connect" | "sessioned" | "compatible" | "default" => Some(Foreign::Connect),
        _ => None,
    }
}

/// Builds every strategy that a classic group's leader can run, to compare or test them.
///
/// No member can offer them all, since two are `roundrobin` on the wire:
///
/// ```compile_fail,E0308
/// assignor::protocol::Strategies::new(assignor::strategies());
/// ```
pub fn strategies() -> Box<[Box<dyn Assignor>]> {
    (of_protocol(GroupProtocol::Classic).map(Entry::build)).collect()
}

/// Builds the strategy for a classic group's leader that has this name or Java class.
///
/// ```
/// assert_eq!(assignor::strategy("sticky")?.name(), "sticky");
/// assert_eq!(assignor::strategy("RoundRobinAssignor")?.label(), "roundrobin-java");
/// # Ok::<(), assignor::Error>(())
/// ```
///
/// # Errors
///
/// [`Error::UnknownStrategy`], which lists the names.
pub fn strategy(name: &str) -> Result<Box<dyn Assignor>, Error> {
    find_among(of_protocol(GroupProtocol::Classic), name).map(Entry::build)
}

/// The entry whose protocol and bytes other members expect of a strategy with this wire name.
pub(crate) fn on_the_wire(name: &str) -> Option<&'static Entry> {
    of_protocol(GroupProtocol::Classic).find(|entry| entry.wire_name == name)
}

/// The wire name of [`CoPartitioned`] around a strategy that has this one.
pub(super) fn copartitioned_name(inner: &str) -> String {
    match on_the_wire(inner) {
        Some(entry) if entry == STICKY => COPARTITIONED.wire_name.into(),
        Some(entry) if entry == COOPERATIVE_STICKY => COOPERATIVE_COPARTITIONED.wire_name.into(),
        _ => format!("{inner}-copartitioned"),
    }
}

/// An assignor as a broker runs it: always with the last target, and perhaps without racks.
struct InBroker {
    entry: &'static Entry,
    inner: Box<dyn Assignor>,
}

impl Assignor for InBroker {
    fn name(&self) -> &str {
        self.entry.wire_name()
    }

    fn label(&self) -> &str {
        self.entry.name
    }

    fn protocol(&self) -> RebalanceProtocol {
        self.inner.protocol()
    }

    fn wants_history(&self) -> bool {
        true
    }

    fn user_data(&self, _last: Option<&LastAssignment>) -> Option<Vec<u8>> {
        None
    }

    fn assign(&self, group: &Group, previous: &Assignment) -> Result<Assignment, Error> {
        if self.entry.reads_racks || group.racks.of_member.iter().all(|&rack| rack == NONE) {
            return self.inner.assign(group, previous);
        }
        let mut group = group.clone();
        group.racks.of_member.fill(NONE);
        self.inner.assign(&group, previous)
    }
}
