//! Three brokers in three racks and their controller, each in a JVM of its own on loopback.

use std::collections::BTreeMap;
use std::net::TcpListener;
use std::ops::Deref;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Mutex, PoisonError};
use std::time::Duration;
use std::{fs, thread};

use crate::{Broker, output_of, wait_for};

const CLUSTER_ID: &str = "5L6g3nShT-eMCtK--X86sw";
const KEYSTORE_PASSWORD: &str = "broker-keystore";

const SETTINGS: &str = "
default.replication.factor=3
offsets.topic.replication.factor=3
share.coordinator.state.topic.num.partitions=1
# A killed broker is fenced after this long, and a live one on a busy machine should not be.
broker.session.timeout.ms=15000
listener.security.protocol.map=PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT,SASL_SSL:SASL_SSL
";

/// Only the SASL_SSL listener names its users. All others are anonymous, and may do anything.
const AUTHORIZER: &str = "
authorizer.class.name=org.apache.kafka.metadata.authorizer.StandardAuthorizer
allow.everyone.if.no.acl.found=true
super.users=User:ANONYMOUS
";

/// A running cluster. Brokers 1, 2 and 3 are in racks `a`, `b` and `c`.
///
/// It has all the methods of a [`Broker`], and a [`Group`](crate::Group) takes it as one. Its topics
/// have a replica on each broker, unless they are made by [`Cluster::create_topic_on`]. Its
/// address is that of broker 1, since not every test member takes a list.
pub struct Cluster {
    brokers: Mutex<BTreeMap<i32, Broker>>,
    /// This JVM runs the controller and answers requests, so that any broker can be killed.
    controller: Broker,
    secure_address: Option<String>,
}

/// The choices for a [`Cluster`].
#[derive(Default)]
pub struct ClusterBuilder {
    settings: String,
    jars: Vec<PathBuf>,
    is_secured: bool,
    is_alone: bool,
}

impl ClusterBuilder {
    /// Adds a setting to every node, or replaces one of the harness's.
    pub fn setting(mut self, key: &str, value: &str) -> Self {
        self.settings += &format!("{key}={value}\n");
        self
    }

    /// Adds a jar to every node's class path.
    pub fn jar(mut self, path: impl Into<PathBuf>) -> Self {
        self.jars.push(path.into());
        self
    }

    /// Adds a SASL_SSL listener to each broker. See [`Cluster::secure_address`].
    pub fn secured(mut self) -> Self {
        self.is_secured = true;
        self
    }

    /// Leaves out brokers 2 and 3.
    pub fn alone(mut self) -> Self {
        self.is_alone = true;
        self.setting("default.replication.factor", "1")
            .setting("offsets.topic.replication.factor", "1")
            .setting("share.coordinator.state.topic.replication.factor", "1")
            .setting("share.coordinator.state.topic.min.isr", "1")
            .setting("transaction.state.log.replication.factor", "1")
            .setting("transaction.state.log.min.isr", "1")
            .setting("transaction.state.log.num.partitions", "1")
    }

    /// Starts the nodes, and waits until they can coordinate groups.
    pub fn start(self) -> Cluster {
        let mut controller = Broker::spawn(&self.jars, None);
        // They share one log, so that a group's rounds are found whoever coordinates it.
        let spawn = |id| (id, Broker::spawn(&self.jars, Some(&controller.log_file())));
        let count = if self.is_alone { 1 } else { 3 };
        let brokers = BTreeMap::from_iter((1..=count as i32).map(spawn));
        let security = match self.is_secured {
            true => security_settings(&controller.folder),
            false => String::new(),
        };
        let addresses = free_addresses();
        let (quorum, plain, secure) = (
            &addresses[0],
            &addresses[1..][..count],
            &addresses[4..][..count],
        );
        let start = |node: &Broker, own: String| {
            let common = format!("{SETTINGS}{security}controller.quorum.voters=0@{quorum}\n");
            let settings = format!("{common}{own}\n{}", self.settings);
            fs::write(node.folder.join("node.properties"), settings).expect("a settings file");
            node.ask(&format!("node {CLUSTER_ID}"));
        };
        thread::scope(|scope| {
            for (index, (id, broker)) in brokers.iter().enumerate() {
                let mut listeners = format!("PLAINTEXT://{}", plain[index]);
                if self.is_secured {
                    listeners += &format!(",SASL_SSL://{}", secure[index]);
                }
                let rack = Cluster::rack(*id);
                let own = format!(
                    "process.roles=broker\nnode.id={id}\nbroker.rack={rack}\nlisteners={listeners}"
                );
                scope.spawn(|| start(broker, own));
            }
            let own =
                format!("process.roles=controller\nnode.id=0\nlisteners=CONTROLLER://{quorum}");
            start(&controller, own);
        });
        controller.ask(&format!("connect {}", plain.join(",")));
        controller.address = plain[0].clone();
        Cluster {
            brokers: Mutex::new(brokers),
            controller,
            secure_address: self.is_secured.then(|| secure.join(",")),
        }
    }
}

impl Cluster {
    /// SASL PLAIN knows only this user and password.
    pub const PLAIN_LOGIN: (&str, &str) = ("plain-user", "plain-secret");

    pub fn builder() -> ClusterBuilder {
        ClusterBuilder::default()
    }

    /// The rack of broker 1, 2 or 3.
    pub fn rack(broker: i32) -> &'static str {
        ["a", "b", "c"][broker as usize - 1]
    }

    /// Creates a topic with these brokers as each partition's replicas, equally many for each. The
    /// first of them leads.
    pub fn create_topic_on(&self, name: &str, replicas: &[&[i32]]) {
        let list = |brokers: &&[i32]| Vec::from_iter(brokers.iter().map(i32::to_string)).join(",");
        let lists = Vec::from_iter(replicas.iter().map(list)).join(" ");
        self.ask(&format!("place {name} {lists}"));
    }

    /// The broker that coordinates a consumer group.
    pub fn coordinator_of(&self, group: &str) -> i32 {
        let id = self.ask(&format!("coordinator {group}"));
        id.parse().expect("a broker's id")
    }

    /// Halts a broker with no warning to the others, and waits until the controller has fenced it.
    pub fn kill(&self, broker: i32) {
        let mut brokers = self.brokers.lock().unwrap_or_else(PoisonError::into_inner);
        drop(brokers.remove(&broker).expect("a running broker"));
        wait_for(&format!("broker {broker} to be fenced"), || {
            let nodes = self.ask("nodes");
            let is_listed = nodes.split(' ').any(|id| id == broker.to_string());
            if is_listed { Err(nodes) } else { Ok(()) }
        });
    }

    /// Makes `groups` with no members, each at `offset` in the first `partitions` of `topic`.
    pub fn commit(&self, groups: &[String], topic: &str, partitions: i32, offset: i64) {
        let groups = groups.join(" ");
        self.ask(&format!("commit {topic} {partitions} {offset} {groups}"));
    }

    /// Writes one record to a topic's first partition, in a transaction that stays open.
    pub fn open_transaction(&self, topic: &str) {
        self.ask(&format!("transaction {} {topic}", self.address()));
    }

    /// Sets how long a topic keeps its records.
    pub fn retain(&self, topic: &str, time: Duration) {
        self.ask(&format!("retain {topic} {}", time.as_millis()));
    }

    /// Starts an OAuth server with the brokers' certificate, and gives its URL. See `Logins.java`.
    pub fn serve_tokens(&self) -> String {
        let keystore = self.folder.join("broker.p12");
        self.ask(&format!(
            "tokens {} {KEYSTORE_PASSWORD}",
            keystore.display()
        ))
    }

    /// Starts a member of a share group, without waiting for it to join.
    pub fn start_share_group(&self, group: &str, topic: &str) {
        self.ask(&format!("share {} {group} {topic}", self.address()));
    }

    /// The brokers' SASL_SSL listeners, which take PLAIN, SCRAM-SHA-256 and SCRAM-SHA-512.
    pub fn secure_address(&self) -> &str {
        self.secure_address.as_deref().expect("a secured cluster")
    }

    /// The self-signed certificate of those listeners, as a PEM file.
    pub fn certificate(&self) -> PathBuf {
        self.folder.join("broker.pem")
    }

    /// Adds a user for SCRAM. The brokers learn of it a moment later.
    pub fn add_user(&self, name: &str, password: &str) {
        self.ask(&format!("user {name} {password}"));
    }

    /// Forbids a user everything on one resource, whose `kind` is `group` or `topic`.
    pub fn deny(&self, user: &str, kind: &str, name: &str) {
        self.ask(&format!("deny {user} {kind} {name}"));
    }
}

impl Deref for Cluster {
    type Target = Broker;

    fn deref(&self) -> &Broker {
        &self.controller
    }
}

/// All are bound at once, so that no two are the same.
fn free_addresses() -> [String; 7] {
    let sockets = [(); 7].map(|()| TcpListener::bind("127.0.0.1:0").expect("a free port"));
    sockets.map(|socket| socket.local_addr().expect("an address").to_string())
}

/// Makes a key and its certificate in `folder`, and gives the settings that use them.
fn security_settings(folder: &Path) -> String {
    for action in [
        "-genkeypair -keyalg EC -dname CN=broker -ext SAN=ip:127.0.0.1",
        "-exportcert -rfc -file broker.pem",
    ] {
        let mut keytool = Command::new("keytool");
        keytool.current_dir(folder).args(action.split(' '));
        keytool.args(["-keystore", "broker.p12", "-storepass", KEYSTORE_PASSWORD]);
        output_of(&mut keytool, b"");
    }
    let (keystore, (user, password)) = (folder.join("broker.p12"), Cluster::PLAIN_LOGIN);
    let (listener, modules) = ("listener.name.sasl_ssl", "org.apache.kafka.common.security");
    format!(
        "{AUTHORIZER}
ssl.keystore.type=PKCS12
ssl.keystore.location={}
ssl.keystore.password={KEYSTORE_PASSWORD}
sasl.enabled.mechanisms=PLAIN,SCRAM-SHA-256,SCRAM-SHA-512
{listener}.plain.sasl.jaas.config={modules}.plain.PlainLoginModule required user_{user}=\"{password}\";
{listener}.scram-sha-256.sasl.jaas.config={modules}.scram.ScramLoginModule required;
{listener}.scram-sha-512.sasl.jaas.config={modules}.scram.ScramLoginModule required;
",
        keystore.display()
    )
}
