//! The file of `--command-config`. The logins themselves are tried on a real broker, in `interop`.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use crate::mock::{Group, World};
use crate::{Outcome, command};

const SCRAM: &str = "security.protocol = sasl_plaintext \r\n# A comment\r\nsasl.mechanism: SCRAM-SHA-512\r\n\
    sasl.jaas.config=a.ScramLoginModule required \\\r\n  username=\"alice\" \\\r\n  password=\"hunter\";\r\n";

/// Runs the command against brokers that take no login, and checks that no secret is echoed.
fn run(settings: &str) -> Outcome {
    static FILES: AtomicUsize = AtomicUsize::new(0);
    let name = format!(
        "{}-{}.properties",
        std::process::id(),
        FILES.fetch_add(1, Relaxed)
    );
    let path = std::path::Path::new(env!("CARGO_TARGET_TMPDIR")).join(name);
    std::fs::write(&path, settings).unwrap();
    let mock = World::of([Group::healthy("a")]).serve();
    let mut command = command(&mock.address(), "show");
    command.env_clear().env("AWS_EC2_METADATA_DISABLED", "true");
    let outcome = Outcome::of(command.arg("--command-config").arg(&path));
    std::fs::remove_file(path).unwrap();
    assert!(
        !outcome.stderr.to_lowercase().contains("hunter"),
        "{outcome:?}"
    );
    outcome
}

#[test]
fn a_file_as_users_save_it_gets_as_far_as_the_login() {
    for settings in [
        format!("\u{feff}{SCRAM}client.id=ops\r\nretries=5"),
        SCRAM.replace(";\r\n", "; # Alice's own\n"),
        SCRAM.replace(";\r\n", "; // rotated \"monthly\n"),
        "security.protocol=SASL_PLAINTEXT\nsasl.mechanisms=PLAIN\nsasl.username=a\nsasl.password=\\uhunter\\".into(),
    ] {
        let outcome = run(&settings);
        assert!(outcome.stderr.starts_with("error: cannot connect"), "{outcome:?}");
    }
    assert_eq!(run("request.timeout.ms=60000").json()["group"], "a");
}

#[test]
fn a_file_with_no_key_that_we_know_is_an_error() {
    for settings in [
        "spring.kafka.security.protocol=SASL_SSL",
        "export KAFKA_SECURITY_PROTOCOL=SSL\nKAFKA_SASL_PASSWORD=hunter",
        "client.id=ops\nconsumer.security.protocol=SSL",
        "",
    ] {
        run(settings).is_refused_with("write security.protocol=");
    }
}

#[test]
fn a_security_setting_that_is_not_used_is_named_unless_it_may_hold_a_secret() {
    run(&format!(
        "{SCRAM}ssl.cipher.suites=A\nsasl.passwordhunter\nsasl.password.hunter=="
    ))
    .says(": line 9, line 8, ssl.cipher.suites on line 7\n");
    run(&SCRAM.replace("sasl_plaintext", "plaintext"))
        .says("sasl.jaas.config on line 4, sasl.mechanism on line 3");
}

#[test]
fn a_setting_that_cannot_work_is_named_and_no_secret_is() {
    let with = |lines: &str| format!("{}{lines}", SCRAM.replace("sasl_plaintext", "SASL_SSL"));
    let oauth = |url| {
        with(&format!(
            "sasl.mechanism=OAUTHBEARER\nsasl.oauthbearer.token.endpoint.url={url}"
        ))
    };
    for (settings, words) in [
        (with("sasl.mechanism=GSSAPI"), "sasl.mechanism=GSSAPI"),
        (
            with("sasl.mechanism=hunter"),
            "cannot honour sasl.mechanism;",
        ),
        (
            "security.protocol=SASL_SSL".into(),
            "sasl.mechanism is not set",
        ),
        (SCRAM.replace("\r\n", " "), "security.protocol must be"),
        (SCRAM.replace("\\\r\n", "\r\n"), "sasl.jaas.config is not"),
        (SCRAM.replace("\";", ";"), "sasl.jaas.config is not"),
        (SCRAM.replace("password=", ""), "sasl.jaas.config is not"),
        (SCRAM.replace("username", "user"), "no username"),
        (
            with("ssl.truststore.location=hunter"),
            "ssl.truststore.location",
        ),
        (with("ssl.ca.location=hunter"), "ssl.ca.location"),
        (
            with("ssl.keystore.location=Cargo.toml"),
            "ssl.keystore.location",
        ),
        (with("ssl.keystore.key=hunter"), "ssl.keystore.key"),
        (with("x=\\uhunter"), "line 7"),
        (oauth("http://127.0.0.1:0/"), "needs an https://"),
        (oauth("https://me:hunter@127.0.0.1:0/"), "needs an https://"),
        (oauth("https://127.0.0.1:0/"), "no clientId"),
        (with("sasl.mechanism=AWS_MSK_IAM"), "set AWS_REGION"),
    ] {
        run(&settings).is_refused_with(words);
    }
}
