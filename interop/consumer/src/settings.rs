//! `KEY=VALUE` arguments, under the names that Java's consumer uses.

use std::collections::BTreeMap;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use assignor::protocol::Strategies;

pub struct Settings {
    pub broker: String,
    pub client_id: String,
    pub group: String,
    pub instance_id: Option<String>,
    pub topics: Vec<String>,
    pub strategies: Strategies,
    pub session_timeout_ms: i32,
    pub heartbeat: Duration,
}

impl Settings {
    pub fn parse(arguments: impl Iterator<Item = String>) -> Result<Settings> {
        let mut given = BTreeMap::new();
        for argument in arguments {
            let pair = argument.split_once('=');
            let (key, value) = pair.with_context(|| format!("{argument:?} is not KEY=VALUE"))?;
            given.insert(key.to_owned(), value.to_owned());
        }
        let instance_id = given.remove("group.instance.id");
        let strategies = given.remove("partition.assignment.strategy");
        let mut take = |key: &str, default: Option<&str>| {
            let value = given.remove(key).or(default.map(str::to_owned));
            value.with_context(|| format!("{key} is missing"))
        };
        let settings = Settings {
            broker: take("bootstrap.servers", None)?,
            client_id: take("client.id", Some("assignor"))?,
            group: take("group.id", None)?,
            instance_id,
            topics: take("topics", None)?.split(',').map(Into::into).collect(),
            strategies: strategies.map_or(Ok(Strategies::default()), |names| names.parse())?,
            session_timeout_ms: (take("session.timeout.ms", Some("45000"))?.parse())
                .context("session.timeout.ms")?,
            heartbeat: (take("heartbeat.interval.ms", Some("3000"))?.parse())
                .map(Duration::from_millis)
                .context("heartbeat.interval.ms")?,
        };
        if let Some(key) = given.keys().next() {
            bail!("unknown setting {key}");
        }
        Ok(settings)
    }
}
