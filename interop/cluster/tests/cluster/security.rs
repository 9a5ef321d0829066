//! `--command-config`: TLS, SASL and permissions.

use std::fs;
use std::process::Command;

use harness::{Cluster, ClusterBuilder, output_of, wait_for};
use tempfile::TempDir;

use crate::command::{Outcome, run, show};
use crate::groups::NAMES;

const STORE_PASSWORD: &str = "store-secret";
const SHOW: &str = "show --group classic --format json";

/// Stores that `keytool` made: `client`, `stranger` and `curve` have keys, and `trust` has the
/// brokers' certificate.
pub struct Keys(TempDir);

impl Keys {
    pub fn new() -> Self {
        let keys = Self(TempDir::new().unwrap());
        keys.keytool("-genkeypair -keyalg RSA -keysize 2048 -dname CN=client -keystore client.p12");
        keys.keytool(
            "-genkeypair -keyalg RSA -keysize 2048 -dname CN=stranger -keystore stranger.p12",
        );
        keys.keytool("-genkeypair -keyalg EC -dname CN=curve -keystore curve.p12");
        keys.keytool(&format!(
            "-importkeystore -srckeystore client.p12 -srcstorepass {STORE_PASSWORD} \
             -destkeystore client.jks -deststoretype JKS"
        ));
        keys
    }

    /// Has the brokers ask for a client's certificate, and accept only `client`'s or none.
    pub fn trusted_by(&self, builder: ClusterBuilder) -> ClusterBuilder {
        builder
            .setting("ssl.truststore.location", &self.path("client.jks"))
            .setting("ssl.truststore.password", STORE_PASSWORD)
            .setting("listener.name.sasl_ssl.ssl.client.auth", "requested")
    }

    /// Makes the trust stores, and the users `admin` and `guest`.
    pub fn trust(&self, cluster: &Cluster) {
        fs::copy(cluster.certificate(), self.path("trust.pem")).unwrap();
        self.keytool("-importcert -noprompt -file trust.pem -keystore trust.p12");
        self.keytool("-importcert -noprompt -file trust.pem -keystore trust.jks -storetype JKS");
        cluster.add_user("admin", "admin-secret");
        cluster.add_user("guest", "guest-secret");
    }

    fn keytool(&self, arguments: &str) {
        let mut keytool = Command::new("keytool");
        keytool.current_dir(&self.0).args(arguments.split(' '));
        output_of(keytool.args(["-storepass", STORE_PASSWORD]), b"");
    }

    fn path(&self, name: &str) -> String {
        self.0.path().join(name).display().to_string()
    }

    /// Gives the settings for a `truststore` or a `keystore`.
    fn store(&self, kind: &str, name: &str) -> String {
        let path = self.path(name);
        format!("ssl.{kind}.location={path}\nssl.{kind}.password={STORE_PASSWORD}\n")
    }

    fn run(&self, address: &str, settings: &str, arguments: &str) -> Outcome {
        let path = self.path("client.properties");
        fs::write(&path, settings).unwrap();
        run(address, &format!("{arguments} --command-config {path}"))
    }
}

fn login(mechanism: &str, user: &str, password: &str) -> String {
    let module = match mechanism {
        "PLAIN" => "plain.PlainLoginModule",
        _ => "scram.ScramLoginModule",
    };
    format!(
        "security.protocol=SASL_SSL\nsasl.mechanism={mechanism}\n\
         sasl.jaas.config=org.apache.kafka.common.security.{module} required \\\n\
         username=\"{user}\" password=\"{password}\";\n"
    )
}

fn admin() -> String {
    login("SCRAM-SHA-512", "admin", "admin-secret")
}

pub fn every_login_reads_the_same(cluster: &Cluster, keys: &Keys) {
    let expected = show(cluster.address(), "classic");
    let (user, password) = Cluster::PLAIN_LOGIN;
    let certificate = fs::read_to_string(cluster.certificate()).unwrap();
    let certificate = Vec::from_iter(certificate.lines()).join(" \\\n");
    let trust = |name| keys.store("truststore", name);
    for settings in [
        admin() + &trust("trust.pem"),
        admin() + "ssl.truststore.type=PEM\nssl.truststore.certificates=" + &certificate,
        login("SCRAM-SHA-256", "admin", "admin-secret") + &trust("trust.p12"),
        login("PLAIN", user, password) + &trust("trust.jks"),
        admin() + &trust("trust.pem") + &keys.store("keystore", "client.p12"),
        admin() + &trust("trust.pem") + &keys.store("keystore", "client.jks"),
    ] {
        let outcome = keys.run(cluster.secure_address(), &settings, SHOW);
        assert_eq!(
            (outcome.json(), &*outcome.stderr),
            (expected.clone(), ""),
            "{settings}"
        );
    }
}

pub fn a_bad_login_is_explained(cluster: &Cluster, keys: &Keys) {
    let trust = keys.store("truststore", "trust.p12");
    for (settings, words) in [
        (
            login("SCRAM-SHA-512", "admin", "wrong-secret") + &trust,
            "authentication failed",
        ),
        (
            login("PLAIN", "admin", "wrong-secret") + &trust,
            "authentication failed",
        ),
        (admin(), "certificate is not trusted"),
        (
            admin() + &keys.store("truststore", "stranger.p12"),
            "certificate is not trusted",
        ),
        (
            admin() + &trust + &keys.store("keystore", "stranger.p12"),
            "ssl.keystore",
        ),
        (
            admin() + &trust.replace(STORE_PASSWORD, "wrong-secret"),
            "password is wrong",
        ),
        (
            admin() + &trust + &keys.store("keystore", "curve.p12"),
            "use an RSA key",
        ),
        (String::new(), "security.protocol"),
    ] {
        (keys.run(cluster.secure_address(), &settings, SHOW)).is_refused_with(words);
    }
    let by_name = cluster.secure_address().replace("127.0.0.1", "localhost");
    (keys.run(&by_name, &(admin() + &trust), SHOW)).is_refused_with("another host name");
    (keys.run(cluster.address(), &(admin() + &trust), SHOW)).is_refused_with("security.protocol");
}

pub fn a_denial_costs_only_itself(cluster: &Cluster, keys: &Keys) {
    let settings =
        login("SCRAM-SHA-256", "guest", "guest-secret") + &keys.store("truststore", "trust.pem");
    let run = |arguments| keys.run(cluster.secure_address(), &settings, arguments);
    cluster.deny("guest", "topic", "refunds");
    cluster.deny("guest", "group", "static");
    // Each broker learns of a denial in its own time.
    let all = wait_for("the denials to hold", || {
        let all = run("show --all-groups --format json");
        let holds = all.stderr.contains("static") && all.stderr.contains("refunds");
        if holds { Ok(all) } else { Err(all.stderr) }
    });
    all.says("warning: static: left out")
        .says("warning: classic: topic refunds is left out");
    assert_eq!(all.group_names(), NAMES[..4]);
    assert_eq!(all.json()["groups"][0]["topics"]["orders"]["partitions"], 6);
    run("check --group static").is_refused_with("may not describe the group");
}
