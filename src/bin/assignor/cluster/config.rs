//! Turns the file of `--command-config` into the client's security settings.

use anyhow::{Context, Result, bail, ensure};
use krafka::auth::{AuthConfig, TlsConfig};
use pem::Pem;

use super::settings::{Settings, read_file};
use super::{ClusterArgs, keystore, login};
use crate::input::Note;

pub struct Config {
    pub client_id: String,
    pub security: AuthConfig,
}

impl Config {
    /// Reads the file that the options name, if any.
    pub fn of(args: &ClusterArgs, notes: &mut Vec<Note>) -> Result<Self> {
        let servers = args.bootstrap_server.as_deref().unwrap_or_default();
        let Some(path) = &args.command_config else {
            return Self::from_settings(Settings::default(), servers, notes);
        };
        let mut read = || {
            let settings = Settings::parse(&read_file(path).context("cannot read it")?)?;
            ensure!(
                settings.is_for_a_client(),
                "it lacks the keys of Kafka's tools and librdkafka; write security.protocol=..., \
                 with no prefix such as spring.kafka. or KAFKA_"
            );
            Self::from_settings(settings, servers, notes)
        };
        read().with_context(|| path.display().to_string())
    }

    fn from_settings(mut settings: Settings, servers: &str, notes: &mut Vec<Note>) -> Result<Self> {
        let protocol = settings.take("security.protocol");
        let (has_sasl, has_tls) = match protocol.map(|name| name.to_uppercase()).as_deref() {
            None | Some("PLAINTEXT") => (false, false),
            Some("SSL") => (false, true),
            Some("SASL_PLAINTEXT") => (true, false),
            Some("SASL_SSL") => (true, true),
            _ => bail!("security.protocol must be PLAINTEXT, SSL, SASL_PLAINTEXT or SASL_SSL"),
        };
        let (mut security, mut trusted) = (AuthConfig::plaintext(), None);
        if has_tls {
            trusted = trusted_certificates(&mut settings)?;
        }
        if has_sasl {
            security = login::sasl(&mut settings, trusted.as_deref(), servers)?;
        }
        if has_tls {
            security = security.with_tls(tls(&mut settings, trusted, notes)?);
        }
        let unused = settings.unused().join(", ");
        if !unused.is_empty() {
            notes.push(Note::Warning(format!(
                "--command-config: ignored, as we cannot honour them or security.protocol does not \
                 call for them: {unused}"
            )));
        }
        let client_id = settings.take("client.id").unwrap_or("assignor".into());
        Ok(Self {
            client_id,
            security,
        })
    }
}

fn tls(
    settings: &mut Settings,
    trusted: Option<String>,
    notes: &mut Vec<Note>,
) -> Result<TlsConfig> {
    let host_check = settings.take("ssl.endpoint.identification.algorithm");
    if host_check.is_some_and(|name| !name.eq_ignore_ascii_case("https")) {
        notes.push(Note::Warning(
            "--command-config: cannot honour ssl.endpoint.identification.algorithm: a broker's \
             host name is always checked against its certificate"
                .into(),
        ));
    }
    let tls = match trusted {
        Some(certificates) => TlsConfig::new().with_ca_cert_pem(certificates),
        None => TlsConfig::new().with_native_roots(),
    };
    settings.take("ssl.keystore.type");
    let password = settings.take("ssl.keystore.password").unwrap_or_default();
    let key_password = settings.take("ssl.key.password");
    let opener = key_password.as_deref().unwrap_or(&password);
    let sources: [&[&str]; 3] = [
        &["ssl.keystore.location"],
        &[
            "ssl.keystore.certificate.chain",
            "ssl.certificate.location",
            "ssl.certificate.pem",
        ],
        &["ssl.keystore.key", "ssl.key.location", "ssl.key.pem"],
    ];
    let found = Vec::from_iter(sources.iter().filter_map(|keys| settings.take_any(keys)));
    if found.is_empty() {
        return Ok(tls);
    }
    let mut blocks = Vec::new();
    for (key, value) in &found {
        blocks.extend(open(key, value, &password, Some(opener))?);
    }
    let keys = Vec::from_iter(found.iter().map(|(key, _)| *key)).join(" with ");
    let identity = keystore::identity(blocks, opener);
    let (chain, key) = identity.with_context(|| format!("cannot use {keys}"))?;
    Ok(tls.with_client_cert_pem(chain, key.into_bytes()))
}

/// Gives the certificates to trust as PEM, unless they are the system's.
pub fn trusted_certificates(settings: &mut Settings) -> Result<Option<String>> {
    settings.take("ssl.truststore.type");
    let password = settings.take("ssl.truststore.password").unwrap_or_default();
    let keys = [
        "ssl.truststore.location",
        "ssl.truststore.certificates",
        "ssl.ca.location",
        "ssl.ca.pem",
    ];
    // To librdkafka, `probe` means the system's.
    let Some((key, value)) = settings
        .take_any(&keys)
        .filter(|(_, value)| value != "probe")
    else {
        return Ok(None);
    };
    let certificates = keystore::certificates(open(key, &value, &password, None)?);
    Ok(Some(
        certificates.with_context(|| format!("cannot use {key}"))?,
    ))
}

/// Opens a setting that names a file, or that holds PEM itself.
fn open(key: &str, value: &str, password: &str, key_password: Option<&str>) -> Result<Vec<Pem>> {
    let blocks = match key.ends_with(".location") {
        true => read_file(value).and_then(|store| keystore::open(&store, password, key_password)),
        false => (pem::parse_many(value)
            .ok()
            .filter(|blocks| !blocks.is_empty()))
        .context("it is not PEM"),
    };
    blocks.with_context(|| format!("cannot read {key}"))
}
