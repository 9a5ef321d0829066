//! Reads the properties file of `--command-config`, as Kafka's tools do.
//!
//! Any value may hold a secret, even a misplaced one, so messages name settings and quote no value
//! but a lone word where a protocol or a mechanism belongs.

use std::collections::HashMap;
use std::fs::File;
use std::io::Read;
use std::path::Path;

use anyhow::{Context, Result, anyhow, bail, ensure};
use krafka::auth::{AuthConfig, TlsConfig};

use super::{jaas, keystore};
use crate::input::note::Note;

const MOST_MEBIBYTES: u64 = 16;

/// A setting that starts with one of these is about security, and is never ignored in silence.
const SECURITY_PREFIXES: [&str; 4] = ["security.", "ssl.", "sasl.", "config.providers"];

pub struct Config {
    pub client_id: String,
    pub security: AuthConfig,
}

impl Default for Config {
    fn default() -> Self {
        Self {
            client_id: "assignor".into(),
            security: AuthConfig::plaintext(),
        }
    }
}

impl Config {
    pub fn read(path: &Path, notes: &mut Vec<Note>) -> Result<Self> {
        Self::parse(&read_file(path).context("cannot read it")?, notes)
    }

    fn parse(bytes: &[u8], notes: &mut Vec<Note>) -> Result<Self> {
        let properties = java_properties::read(bytes).map_err(|error| {
            let line = error.line_number().unwrap_or(1);
            anyhow!("line {line} is not valid in a Java properties file")
        })?;
        let mut settings = Settings(properties);
        let protocol = settings.take("security.protocol");
        let security = match protocol.map(|it| it.to_uppercase()).as_deref() {
            None | Some("PLAINTEXT") => AuthConfig::plaintext(),
            Some("SSL") => AuthConfig::ssl(settings.tls(notes)?),
            Some("SASL_PLAINTEXT") => settings.sasl()?,
            Some("SASL_SSL") => settings.sasl()?.with_tls(settings.tls(notes)?),
            Some(other) => bail!(
                "cannot honour security.protocol{}; it must be PLAINTEXT, SSL, SASL_PLAINTEXT or SASL_SSL",
                quoted(other)
            ),
        };
        let client_id = settings.take("client.id");
        let unused = settings.unused_security_settings();
        if !unused.is_empty() {
            notes.push(Note::Warning(format!(
                "--command-config: ignored, as we cannot honour them or security.protocol does not \
                 call for them: {unused}"
            )));
        }
        Ok(Self {
            client_id: client_id.unwrap_or(Self::default().client_id),
            security,
        })
    }
}

/// A setting is taken out when it is used, so that what is left can be named.
struct Settings(HashMap<String, String>);

impl Settings {
    fn take(&mut self, key: &str) -> Option<String> {
        self.0.remove(key).map(|value| value.trim().to_owned())
    }

    fn sasl(&mut self) -> Result<AuthConfig> {
        let mechanism = self.take("sasl.mechanism").map(|it| it.to_uppercase());
        let login: fn(String, String) -> AuthConfig = match mechanism.as_deref().unwrap_or("GSSAPI")
        {
            "PLAIN" => AuthConfig::sasl_plain,
            "SCRAM-SHA-256" => AuthConfig::sasl_scram_sha256,
            "SCRAM-SHA-512" => AuthConfig::sasl_scram_sha512,
            other => bail!(
                "cannot honour sasl.mechanism{}; it must be PLAIN, SCRAM-SHA-256 or SCRAM-SHA-512",
                quoted(other)
            ),
        };
        let jaas = self.take("sasl.jaas.config");
        let jaas = jaas.context("SASL needs sasl.jaas.config, with a username and a password")?;
        let mut options = jaas::options(&jaas)?;
        let uses_token = options
            .get("tokenauth")
            .is_some_and(|it| it.eq_ignore_ascii_case("true"));
        ensure!(!uses_token, "cannot honour tokenauth in sasl.jaas.config");
        let mut take =
            |key| (options.remove(key)).with_context(|| format!("sasl.jaas.config has no {key}"));
        Ok(login(take("username")?, take("password")?))
    }

    fn tls(&mut self, notes: &mut Vec<Note>) -> Result<TlsConfig> {
        let host_check = self.take("ssl.endpoint.identification.algorithm");
        if host_check.is_some_and(|it| !it.eq_ignore_ascii_case("https")) {
            notes.push(Note::Warning(
                "--command-config: cannot honour ssl.endpoint.identification.algorithm: a broker's \
                 host name is always checked against its certificate"
                    .into(),
            ));
        }
        let mut tls = match self.trusted_certificates()? {
            Some(certificates) => TlsConfig::new().with_ca_cert_pem(certificates),
            None => TlsConfig::new().with_native_roots(),
        };
        let key_password = self.take("ssl.key.password");
        if let Some((chain, key)) = self.identity(key_password.as_deref())? {
            tls = tls.with_client_cert_pem(chain, key);
        }
        Ok(key_password
            .into_iter()
            .fold(tls, TlsConfig::with_client_key_password))
    }

    fn trusted_certificates(&mut self) -> Result<Option<Vec<u8>>> {
        let stored = self.store("ssl.truststore", keystore::certificates)?;
        Ok(stored.or(self.pem("ssl.truststore.certificates")?))
    }

    fn identity(&mut self, key_password: Option<&str>) -> Result<Option<(Vec<u8>, Vec<u8>)>> {
        let open = |store, password: &str| {
            keystore::identity(store, password, key_password.unwrap_or(password))
        };
        let stored = self.store("ssl.keystore", open)?;
        let (chain, key) = (
            self.pem("ssl.keystore.certificate.chain")?,
            self.pem("ssl.keystore.key")?,
        );
        ensure!(
            chain.is_some() == key.is_some(),
            "ssl.keystore.certificate.chain and ssl.keystore.key go together"
        );
        Ok(stored.or(chain.zip(key)))
    }

    /// Opens the file of a trust store or a key store with its password, if one is named.
    fn store<T>(
        &mut self,
        prefix: &str,
        open: impl Fn(Vec<u8>, &str) -> Result<T>,
    ) -> Result<Option<T>> {
        let [location, password, _] =
            ["location", "password", "type"].map(|it| self.take(&format!("{prefix}.{it}")));
        let Some(path) = location.filter(|it| !it.is_empty()) else {
            return Ok(None);
        };
        let opened =
            read_file(path.as_ref()).and_then(|bytes| open(bytes, &password.unwrap_or_default()));
        opened
            .map(Some)
            .with_context(|| format!("cannot read the file at {prefix}.location"))
    }

    fn pem(&mut self, key: &str) -> Result<Option<Vec<u8>>> {
        let text = self.take(key).map(|text| keystore::unfold(&text));
        text.transpose()
            .with_context(|| format!("cannot read {key}"))
    }

    fn unused_security_settings(&self) -> String {
        let is_security = |key: &&String| SECURITY_PREFIXES.iter().any(|it| key.starts_with(it));
        // A key that has run into its value is cut where it stops looking like a key.
        let is_foreign = |it: char| !it.is_ascii_lowercase() && it != '.';
        let keys = self.0.keys().filter(is_security);
        let mut keys = Vec::from_iter(keys.filter_map(|key| key.split(is_foreign).next()));
        keys.sort_unstable();
        keys.join(", ")
    }
}

/// Gives `=WORD` for a value that is one short word, and otherwise nothing.
fn quoted(value: &str) -> String {
    let is_word = value
        .chars()
        .all(|it| it.is_ascii_alphanumeric() || "-_".contains(it));
    match is_word && value.len() <= 16 {
        true => format!("={value}"),
        false => String::new(),
    }
}

fn read_file(path: &Path) -> Result<Vec<u8>> {
    let (mut bytes, limit) = (Vec::new(), MOST_MEBIBYTES << 20);
    let length = File::open(path)?.take(limit + 1).read_to_end(&mut bytes)?;
    ensure!(
        length as u64 <= limit,
        "it goes past the limit of {MOST_MEBIBYTES} MiB"
    );
    Ok(bytes)
}

#[cfg(test)]
mod tests {
    use krafka::auth::{SaslMechanism, SecurityProtocol};

    use super::*;

    const SCRAM: &str = "security.protocol = sasl_ssl \r\n# A comment\r\nsasl.mechanism: SCRAM-SHA-512\r\n\
        sasl.jaas.config=a.ScramLoginModule required \\\r\n  username=\"alice\" \\\r\n  password=\"hunter2\";\r\n";

    fn parse(text: &str) -> (Result<Config>, Vec<Note>) {
        let mut notes = Vec::new();
        (Config::parse(text.as_bytes(), &mut notes), notes)
    }

    #[test]
    fn a_file_saved_on_windows_is_read() {
        let (config, notes) = parse(&format!("\u{feff}{SCRAM}client.id=ops\r\nretries=5"));
        let Config {
            client_id,
            security,
        } = config.unwrap();
        assert_eq!(security.security_protocol(), &SecurityProtocol::SaslSsl);
        assert_eq!(security.sasl_mechanism(), Some(&SaslMechanism::ScramSha512));
        assert_eq!((&*client_id, notes), ("ops", vec![]));
    }

    #[test]
    fn a_security_setting_that_is_not_used_is_named() {
        let names = |text: &str| match &parse(text).1[..] {
            [Note::Warning(text)] => text.rsplit(": ").next().unwrap().to_owned(),
            notes => panic!("{notes:?}"),
        };
        let extra = format!("{SCRAM}ssl.cipher.suites=A\nsasl.password\"hunter2\"");
        assert_eq!(names(&extra), "sasl.password, ssl.cipher.suites");
        assert_eq!(
            names(&SCRAM.replace("sasl_ssl", "ssl")),
            "sasl.jaas.config, sasl.mechanism"
        );
    }

    #[test]
    fn a_setting_that_cannot_work_is_named_and_no_secret_is() {
        let with = |line: &str| format!("{SCRAM}{line}");
        for (text, words) in [
            (
                with("sasl.mechanism=OAUTHBEARER"),
                "sasl.mechanism=OAUTHBEARER",
            ),
            ("security.protocol=SASL_SSL".into(), "sasl.mechanism=GSSAPI"),
            (SCRAM.replace("\r\n", " "), "security.protocol;"),
            (SCRAM.replace("\\\r\n", "\r\n"), "sasl.jaas.config is not"),
            (SCRAM.replace("username", "user"), "no username"),
            (
                with("ssl.truststore.location=hunter2"),
                "ssl.truststore.location",
            ),
            (
                with("ssl.keystore.location=Cargo.toml"),
                "ssl.keystore.location",
            ),
            (with("ssl.keystore.key=hunter2"), "ssl.keystore.key"),
            (with("x=\\uhunter2"), "line 7"),
        ] {
            let message = format!("{:#}", parse(&text).0.err().unwrap());
            assert!(message.contains(words), "{message}");
            assert!(!message.to_lowercase().contains("hunter2"), "{message}");
        }
    }
}
