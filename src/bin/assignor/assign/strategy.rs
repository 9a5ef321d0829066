//! Finds the strategy that a name means for a group, be it a client's or the broker's.

use anyhow::{Context, Result, anyhow};
use assignor::{Assignment, Assignor, Group, GroupProtocol, GroupState, RebalanceProtocol, verify};

use crate::input::Input;
use crate::output::{note, some_of};

/// An assignor that a broker runs for a KIP-848 group.
pub struct BrokerAssignor {
    /// Consumers give this name as `group.remote.assignor`.
    name: &'static str,
    /// The broker's `group.consumer.assignors` also takes these.
    classes: &'static [&'static str],
    /// Ours with this label is run in its place.
    stand_in: &'static str,
    reads_racks: bool,
    /// Whether the stand-in picks the very partitions that the broker would.
    is_exact: bool,
    explanation: &'static str,
}

const BROKER_ASSIGNORS: &[BrokerAssignor] = &[
    BrokerAssignor {
        name: "uniform",
        classes: &[
            "org.apache.kafka.coordinator.group.assignor.UniformAssignor",
            "UniformAssignor",
        ],
        stand_in: "sticky",
        reads_racks: false,
        is_exact: false,
        explanation: "sticky with racks hidden stands in for the broker's uniform: where members \
            subscribe alike the loads and the number of moves match, but the broker picks other \
            partitions",
    },
    BrokerAssignor {
        name: "range",
        classes: &["org.apache.kafka.coordinator.group.assignor.RangeAssignor"],
        stand_in: "range",
        reads_racks: false,
        is_exact: true,
        explanation: "range with racks hidden stands in for the broker's range",
    },
    BrokerAssignor {
        name: "sticky",
        classes: &["assignor.kafka.broker.Sticky"],
        stand_in: "sticky",
        reads_racks: true,
        is_exact: true,
        explanation: "a broker runs sticky only if it has this project's jar",
    },
    BrokerAssignor {
        name: "copartitioned",
        classes: &["assignor.kafka.broker.CoPartitioned"],
        stand_in: "copartitioned",
        reads_racks: true,
        is_exact: true,
        explanation: "a broker runs copartitioned only if it has this project's jar",
    },
];

impl BrokerAssignor {
    fn label(&self) -> String {
        format!("kip848-{}", self.name)
    }

    /// A name that clients use too means the broker's assignor only in a KIP-848 group.
    fn is_called(&self, name: &str, is_kip_848: bool) -> bool {
        let is = |known: &str| known.eq_ignore_ascii_case(name.trim());
        is(&self.label())
            || self.classes.iter().any(|class| is(class))
            || (is(self.name) && (is_kip_848 || self.name != self.stand_in))
    }
}

pub struct Strategy {
    assignor: Box<dyn Assignor>,
    broker: Option<&'static BrokerAssignor>,
    label: String,
}

impl Strategy {
    pub fn named(name: &str, is_kip_848: bool) -> Result<Self> {
        let broker = (BROKER_ASSIGNORS.iter()).find(|it| it.is_called(name, is_kip_848));
        let assignor = assignor::strategy(broker.map_or(name, |it| it.stand_in))
            .map_err(|_| anyhow!("there is no strategy {name:?}; the names are {}", names()))?;
        // Programs that ask for `range` or `sticky` rely on finding that same name in the JSON.
        let renamed = broker.filter(|it| !it.stand_in.eq_ignore_ascii_case(name.trim()));
        let label = renamed.map_or_else(|| assignor.label().into(), BrokerAssignor::label);
        Ok(Self {
            assignor,
            broker,
            label,
        })
    }

    /// Finds the strategy called `name`, or else the group's own, and notes what stands in for it.
    pub fn for_group(name: Option<&str>, state: &GroupState) -> Result<Self> {
        let is_kip_848 = state.protocol() == Some(GroupProtocol::Consumer);
        let strategy = match name {
            Some(name) => Self::named(name, is_kip_848)?,
            None => Self::own(state, is_kip_848)?,
        };
        match strategy.broker {
            Some(broker) => note(broker.explanation),
            None if is_kip_848 => note(
                "the broker assigns a KIP-848 group; this is what a classic group's leader would do",
            ),
            None => {}
        }
        Ok(strategy)
    }

    fn own(state: &GroupState, is_kip_848: bool) -> Result<Self> {
        let name = match state.strategy() {
            // What other clients call round-robin is Java's order.
            Some("roundrobin") => "roundrobin-java",
            Some(name) => name,
            None => anyhow::bail!(
                "the input does not show a strategy; give --strategy with one of {}",
                names()
            ),
        };
        let strategy = Self::named(name, is_kip_848)
            .context("give --strategy, as the group's own is not built in")?;
        note(format!("using the group's own strategy, {name}"));
        Ok(strategy)
    }

    pub fn label(&self) -> String {
        self.label.clone()
    }

    /// Gives the classic protocol that the strategy follows, or `None` if the broker runs it.
    pub fn classic_protocol(&self) -> Option<RebalanceProtocol> {
        self.broker.is_none().then(|| self.assignor.protocol())
    }

    /// Whether the result's choice of partitions is the real one, and not only their numbers.
    pub fn is_exact(&self) -> bool {
        self.broker.is_none_or(|broker| broker.is_exact)
    }

    /// Runs one round. For the broker's assignor the result is the target.
    pub fn assign(&self, input: &Input) -> Result<Assignment> {
        if self.broker.is_none_or(|broker| broker.reads_racks) {
            return Ok(input
                .state
                .clone()
                .rebalance(&*self.assignor)?
                .first_round()
                .clone());
        }
        let members = input.state.members().map(|it| it.clone().with_rack(""));
        let group = Group::new(input.state.topics(), &Vec::from_iter(members))?;
        let result = self.assignor.assign(&group, &input.previous)?;
        verify(&group, &input.previous, &result, self.assignor.protocol())?;
        Ok(result)
    }
}

fn names() -> String {
    let ours = assignor::strategies();
    let ours = Vec::from_iter(ours.iter().map(|it| it.label())).join(", ");
    let brokers = some_of(BROKER_ASSIGNORS.iter().map(BrokerAssignor::label));
    format!("{ours}, and for the broker's assignors {brokers}")
}
