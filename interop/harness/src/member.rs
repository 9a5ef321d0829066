//! A consumer to start: which client, and with which settings.

use std::collections::BTreeMap;
use std::process::Command;
use std::time::Duration;

use crate::programs::cargo_built;
use crate::{go, java};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Client {
    /// `interop/consumer`: assignor's decisions, kafka-protocol's requests.
    Ours,
    Java,
    Librdkafka,
    FranzGo,
    /// barnabas, with assignor's strategies through an adapter.
    Barnabas,
}

impl Client {
    /// The command that starts this client's test member, built first if need be.
    pub fn command(self) -> Command {
        // `--workspace` picks the features that `cargo test` does, so no dependency builds twice.
        match self {
            Client::Ours => cargo_built("--workspace --bin=consumer"),
            Client::Java => java("GroupMember"),
            Client::Librdkafka => cargo_built("--workspace --bin=librdkafka-member"),
            Client::FranzGo => go("member"),
            Client::Barnabas => cargo_built("--workspace --bin=barnabas-member"),
        }
    }
}

/// A consumer for [`Group::start`](crate::Group::start).
#[derive(Clone, Debug)]
pub struct Member {
    pub(crate) name: String,
    client: Client,
    program: Option<fn() -> Command>,
    pub(crate) settings: BTreeMap<String, String>,
}

impl Member {
    /// `name` is the client id, so dynamic members' ids sort as their names do. `strategies` are
    /// assignor's labels, separated by commas.
    ///
    /// It subscribes to all the group's topics and sends a heartbeat every 300 ms. Its session
    /// lasts 30 s, so that a busy machine does not end it.
    pub fn new(name: &str, client: Client, strategies: &str) -> Member {
        let member = Member {
            name: name.to_owned(),
            client,
            program: None,
            settings: BTreeMap::new(),
        };
        member
            .with("client.id", name)
            .with("partition.assignment.strategy", strategies)
            .with_session_timeout(Duration::from_secs(30))
            .with_heartbeat(Duration::from_millis(300))
    }

    /// A member of a KIP-848 group. The broker sets its timings, so see
    /// [`Broker::configure_group`](crate::Broker::configure_group).
    pub fn kip848(name: &str, client: Client) -> Member {
        let member = Member {
            name: name.to_owned(),
            client,
            program: None,
            settings: BTreeMap::new(),
        };
        member
            .with("client.id", name)
            .with("group.protocol", "consumer")
    }

    /// Starts it with another command than its client's, such as one with other jars.
    pub fn started_by(mut self, program: fn() -> Command) -> Member {
        self.program = Some(program);
        self
    }

    pub(crate) fn command(&self) -> Command {
        (self.program).map_or_else(|| self.client.command(), |program| program())
    }

    pub(crate) fn is_kip848(&self) -> bool {
        let protocol = self.settings.get("group.protocol");
        protocol.is_some_and(|protocol| protocol == "consumer")
    }

    pub fn with_instance_id(self, id: &str) -> Member {
        self.with("group.instance.id", id)
    }

    pub fn with_session_timeout(self, timeout: Duration) -> Member {
        self.with("session.timeout.ms", &timeout.as_millis().to_string())
    }

    pub fn with_heartbeat(self, interval: Duration) -> Member {
        self.with("heartbeat.interval.ms", &interval.as_millis().to_string())
    }

    /// Sets `topics`, or any setting that the client knows by its Java name.
    pub fn with(mut self, key: &str, value: &str) -> Member {
        self.settings.insert(key.to_owned(), value.to_owned());
        self
    }

    /// Leaves a setting to the client's default.
    pub fn without(mut self, key: &str) -> Member {
        self.settings.remove(key);
        self
    }
}
