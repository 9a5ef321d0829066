//! `--command-config`: TLS, SASL and permissions.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::process::Command;
use std::time::Instant;

use harness::{Cluster, ClusterBuilder, output_of, wait_for};
use tempfile::TempDir;

use crate::command::{Outcome, command, run, show, timeless};
use crate::groups::NAMES;

const STORE_PASSWORD: &str = "store-secret";
const SHOW: &str = "show --group classic --format json";

/// Stores that `keytool` made, and keys that OpenSSL made. The broker accepts all but `stranger`.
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
        let encrypt = format!("-in plain.key -passout pass:{STORE_PASSWORD}");
        for arguments in [
            "req -x509 -newkey rsa:2048 -nodes -subj /CN=plain -keyout plain.key -out plain.pem",
            &format!("pkcs8 -topk8 -v2 des3 {encrypt} -out des3.key"),
            &format!("pkcs8 -topk8 -v2 aes256 {encrypt} -out aes.key"),
            &format!("pkcs8 -topk8 -v1 PBE-SHA1-3DES {encrypt} -out pbe.key"),
            &format!("rsa -traditional -des3 {encrypt} -out traditional.key"),
        ] {
            let mut openssl = Command::new("openssl");
            output_of(openssl.current_dir(&keys.0).args(arguments.split(' ')), b"");
        }
        // Newer versions of OpenSSL no longer make such a certificate.
        fs::write(keys.path("version-1.pem"), include_str!("version-1.pem")).unwrap();
        keys.keytool("-exportcert -keystore client.p12 -file client.der");
        keys.keytool("-exportcert -keystore curve.p12 -file curve.der");
        for file in ["client.der", "curve.der", "plain.pem"] {
            keys.keytool(&format!(
                "-importcert -noprompt -alias {file} -file {file} -keystore clients.p12"
            ));
        }
        keys
    }

    /// Has the brokers ask for a client's certificate, and accept only those or none. They also
    /// take OAuth's unsigned tokens, and AWS's signatures.
    pub fn trusted_by(&self, builder: ClusterBuilder) -> ClusterBuilder {
        builder
            .setting("ssl.truststore.location", &self.path("clients.p12"))
            .setting("ssl.truststore.password", STORE_PASSWORD)
            .setting("listener.name.sasl_ssl.ssl.client.auth", "requested")
            .setting(
                "sasl.enabled.mechanisms",
                "PLAIN,SCRAM-SHA-256,SCRAM-SHA-512,OAUTHBEARER,AWS_MSK_IAM",
            )
            .setting(
                "listener.name.sasl_ssl.aws_msk_iam.sasl.jaas.config",
                "Logins$Iam required;",
            )
            .setting(
                "listener.name.sasl_ssl.oauthbearer.sasl.jaas.config",
                "org.apache.kafka.common.security.oauthbearer.OAuthBearerLoginModule required \
                 unsecuredLoginStringClaim_sub=\"broker\";",
            )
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

    /// Gives librdkafka's settings for a certificate and a key.
    fn pem_pair(&self, certificate: &str, key: &str) -> String {
        let (certificate, key) = (self.path(certificate), self.path(key));
        format!(
            "ssl.certificate.location={certificate}\nssl.key.location={key}\nssl.key.password={STORE_PASSWORD}\n"
        )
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

fn oauth(url: &str, secret: &str) -> String {
    format!(
        "security.protocol=SASL_SSL\nsasl.mechanism=OAUTHBEARER\nsasl.oauthbearer.token.endpoint.url={url}\n\
         sasl.login.callback.handler.class=org.apache.kafka.common.security.oauthbearer.OAuthBearerLoginCallbackHandler\n\
         sasl.jaas.config=org.apache.kafka.common.security.oauthbearer.OAuthBearerLoginModule required \
         clientId=\"ops\" clientSecret=\"{secret}\" scope=\"kafka\" extension_logicalCluster=\"one\";\n"
    )
}

pub fn every_login_reads_the_same(cluster: &Cluster, keys: &Keys) {
    let expected = timeless(show(cluster.address(), "classic"));
    let url = cluster.serve_tokens();
    let (user, password) = Cluster::PLAIN_LOGIN;
    let certificate = fs::read_to_string(cluster.certificate()).unwrap();
    let certificate = Vec::from_iter(certificate.lines()).join(" \\\n");
    let trust = |name| keys.store("truststore", name);
    for settings in [
        admin() + &trust("trust.pem"),
        admin() + "ssl.truststore.type=PEM\nssl.truststore.certificates=" + &certificate,
        login("SCRAM-SHA-256", "admin", "admin-secret") + &trust("trust.p12"),
        login("PLAIN", user, password) + &trust("trust.jks"),
        admin() + "ssl.truststore.location=" + &keys.path("trust.jks"),
        format!(
            "security.protocol=sasl_ssl\nsasl.mechanisms=PLAIN\nsasl.username={user}\n\
             sasl.password={password}\nssl.ca.location={}",
            keys.path("trust.pem")
        ),
        oauth(&url, "oauth-secret") + &trust("trust.p12"),
        format!(
            "security.protocol=sasl_ssl\nsasl.mechanisms=OAUTHBEARER\nsasl.oauthbearer.method=oidc\n\
             sasl.oauthbearer.client.id=ops\nsasl.oauthbearer.client.secret=oauth-secret\n\
             sasl.oauthbearer.scope=kafka\nsasl.oauthbearer.extensions=logicalCluster=one\n\
             sasl.oauthbearer.token.endpoint.url={url}\nssl.ca.location={0}\nhttps.ca.location={0}",
            keys.path("trust.pem")
        ),
    ] {
        let outcome = keys.run(cluster.secure_address(), &settings, SHOW);
        assert_eq!(
            (timeless(outcome.json()), &*outcome.stderr),
            (expected.clone(), ""),
            "{settings}"
        );
    }
}

/// The broker checks any certificate that it is shown, as `stranger` proves below.
pub fn every_kind_of_client_key_is_presented(cluster: &Cluster, keys: &Keys) {
    let stores = ["client.p12", "client.jks", "curve.p12"].map(|name| keys.store("keystore", name));
    let pairs = ["plain.key", "aes.key", "des3.key"].map(|key| keys.pem_pair("plain.pem", key));
    for identity in stores.iter().chain(&pairs) {
        let settings = admin() + &keys.store("truststore", "trust.pem") + identity;
        let outcome = keys.run(cluster.secure_address(), &settings, SHOW);
        assert_eq!(
            (&outcome.json()["group"], &*outcome.stderr),
            (&"classic".into(), ""),
            "{identity}"
        );
    }
}

/// The command sees only made-up keys and a stand-in for `aws`, so nothing can reach AWS.
pub fn aws_keys_sign_a_login(cluster: &Cluster, keys: &Keys) {
    let script = r#"#!/bin/sh
[ "$*" = "configure export-credentials --profile=ops" ] || { echo no such profile >&2; exit 1; }
echo '{"Version": 1, "AccessKeyId": "MADEUP", "SecretAccessKey": "aws-secret", "SessionToken": "token-secret"}'
"#;
    fs::write(keys.path("aws"), script).unwrap();
    fs::set_permissions(keys.path("aws"), fs::Permissions::from_mode(0o755)).unwrap();
    let run = |options: &str, secret: &str| {
        let settings = format!(
            "security.protocol=SASL_SSL\nsasl.mechanism=AWS_MSK_IAM\n\
             sasl.jaas.config=software.amazon.msk.auth.iam.IAMLoginModule required {options};\n\
             sasl.client.callback.handler.class=software.amazon.msk.auth.iam.IAMClientCallbackHandler\n"
        );
        let path = keys.path("aws.properties");
        fs::write(&path, settings + &keys.store("truststore", "trust.pem")).unwrap();
        let mut command = command(
            cluster.secure_address(),
            &format!("{SHOW} --command-config {path}"),
        );
        command.env_clear().env("PATH", keys.0.path()).envs([
            ("AWS_EC2_METADATA_DISABLED", "true"),
            ("AWS_REGION", "eu-west-1"),
            ("AWS_ACCESS_KEY_ID", "MADEUP"),
            ("AWS_SECRET_ACCESS_KEY", secret),
            ("AWS_SESSION_TOKEN", "token-secret"),
        ]);
        let start = Instant::now();
        Outcome::of(command.output().unwrap(), start)
    };
    assert_eq!(run("", "aws-secret").json()["group"], "classic");
    assert_eq!(
        run("awsProfileName=ops", "wrong-secret").json()["group"],
        "classic"
    );
    run("", "wrong-secret").is_refused_with("authentication failed");
    run("awsProfileName=other", "aws-secret").is_refused_with("no such profile");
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
            admin() + &trust + &keys.pem_pair("plain.pem", "pbe.key"),
            "openssl pkcs8 -topk8",
        ),
        (
            admin() + &trust + &keys.pem_pair("plain.pem", "traditional.key"),
            "openssl pkcs8 -topk8",
        ),
        (
            admin()
                + &trust
                + &keys.pem_pair("plain.pem", "aes.key")
                + "ssl.key.password=wrong-secret",
            "does not open it",
        ),
        (
            admin() + &trust + &keys.pem_pair("version-1.pem", "plain.key"),
            "X.509 version 1",
        ),
        (
            admin()
                + &keys.store("truststore", "trust.jks")
                + "ssl.truststore.password=wrong-secret",
            "password is wrong",
        ),
        (
            oauth(&cluster.serve_tokens(), "wrong-secret") + &trust,
            "invalid_client",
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
    all.says("\"static\": this user may not describe the group")
        .says("warning: classic: the lag of refunds is unknown");
    assert_eq!(all.group_names(), NAMES[..4]);
    assert_eq!(all.json()["groups"][0]["topics"]["orders"]["partitions"], 6);
    let checked = run("check --group static --group classic --format json");
    let statuses = [0, 1].map(|place| checked.printed()["groups"][place]["status"].clone());
    assert_eq!(statuses, ["unknown"; 2]);
    run("show --group static").is_refused_with("may not describe the group");
}
