//! The properties file of `--command-config`, in Java's form or librdkafka's.
//!
//! A mistyped line can put a secret anywhere, even in a key. So messages give line numbers and the
//! keys that we know, and quote nothing else.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::Read;
use std::path::Path;

use anyhow::{Result, anyhow, ensure};
use java_properties::{LineContent, PropertiesIter};

const MOST_MEBIBYTES: u64 = 16;

/// Only librdkafka has these keys. Its values are UTF-8, and a backslash in them escapes nothing.
const LITERAL_KEYS: &str = "sasl.username sasl.password sasl.oauthbearer.client.secret \
                            ssl.ca.location ssl.certificate.location ssl.key.location";

/// A key that starts with one of these belongs to a Kafka client.
const CLIENT_PREFIXES: &str = "security. ssl. sasl. bootstrap. client. group. request. default.api. \
    retries retry. reconnect. metadata. socket. connections. session. auto. enable. acks key. value.";

/// A message shows a key only if it is made of these words.
const KEY_WORDS: &str = "security protocol ssl sasl config providers mechanism mechanisms jaas \
    username password truststore keystore location type key certificate certificates chain ca pem \
    cipher suites enabled enable protocols provider endpoint identification algorithm verification \
    kerberos service name login client callback handler class oauthbearer token url id secret";

/// Each key has its line and its value. It is taken out when used, so that the rest can be named.
#[derive(Default)]
pub struct Settings(BTreeMap<String, (usize, String)>);

impl Settings {
    pub fn parse(bytes: &[u8]) -> Result<Self> {
        let (mut settings, mut rest) = (BTreeMap::new(), Vec::<u8>::new());
        for (number, bytes) in (1..).zip(bytes.split_inclusive(|&byte| byte == b'\n')) {
            let line = String::from_utf8_lossy(bytes);
            match (line.split_once('=')).map(|(key, value)| (key.trim(), value)) {
                Some((key, value)) if LITERAL_KEYS.split(' ').any(|known| known == key) => {
                    settings.insert(key.into(), (number, value.into()));
                    rest.push(b'\n');
                }
                _ => rest.extend(bytes),
            }
        }
        for line in PropertiesIter::new(&rest[..]) {
            let line = line.map_err(|error| {
                let number = error.line_number().unwrap_or(1);
                anyhow!("line {number} is not valid in a Java properties file")
            })?;
            if let LineContent::KVPair(key, value) = line.content() {
                settings.insert(key.clone(), (line.line_number(), value.clone()));
            }
        }
        Ok(Self(settings))
    }

    /// Whether the file has a client's keys, and not the likes of `KAFKA_SECURITY_PROTOCOL`.
    pub fn is_for_a_client(&self) -> bool {
        let is_known = |key: &String| CLIENT_PREFIXES.split(' ').any(|to| key.starts_with(to));
        let is_disguised = |key: &String| {
            let key = key.to_lowercase().replace(['_', '-'], ".");
            key.ends_with("security.protocol")
        };
        self.0.contains_key("security.protocol")
            || (self.0.keys().any(is_known) && !self.0.keys().any(is_disguised))
    }

    pub fn take(&mut self, key: &str) -> Option<String> {
        self.0.remove(key).map(|(_, value)| value.trim().to_owned())
    }

    /// Takes the first of `keys` that has a value, and gives it with that key.
    pub fn take_any<'a>(&mut self, keys: &[&'a str]) -> Option<(&'a str, String)> {
        let mut found = keys.iter().filter_map(|&key| Some((key, self.take(key)?)));
        found.find(|(_, value)| !value.is_empty())
    }

    /// Names the settings about security that nothing has taken.
    pub fn unused(&self) -> Vec<String> {
        let marks = ["security", "ssl", "sasl", "config.providers"];
        let settings = self.0.iter();
        let unused = settings.filter(|(key, _)| marks.iter().any(|mark| key.contains(mark)));
        let name = |(key, (line, _)): (&String, &(usize, _))| {
            let is_known = |word| KEY_WORDS.split(' ').any(|known| known == word);
            match key.split('.').all(is_known) {
                true => format!("{key} on line {line}"),
                false => format!("line {line}"),
            }
        };
        unused.map(name).collect()
    }
}

impl FromIterator<(String, String)> for Settings {
    fn from_iter<T: IntoIterator<Item = (String, String)>>(pairs: T) -> Self {
        Self((pairs.into_iter().map(|(key, value)| (key, (0, value)))).collect())
    }
}

pub fn read_file(path: impl AsRef<Path>) -> Result<Vec<u8>> {
    let (mut bytes, limit) = (Vec::new(), MOST_MEBIBYTES << 20);
    let length = File::open(path)?.take(limit + 1).read_to_end(&mut bytes)?;
    ensure!(
        length as u64 <= limit,
        "it goes past the limit of {MOST_MEBIBYTES} MiB"
    );
    Ok(bytes)
}
