//! `KEY=VALUE` arguments, under the names that Java's consumer uses.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use assignor::balance::Balancer;
use assignor::protocol::Strategies;
use assignor::{Assignor, CoPartitioned, Weighted};

pub struct Settings {
    pub broker: String,
    pub client_id: String,
    pub group: String,
    pub instance_id: Option<String>,
    pub topics: Vec<String>,
    pub is_kip848: bool,
    pub remote_assignor: Option<String>,
    pub strategies: Strategies,
    /// The weighted ones among the strategies.
    pub balancers: Vec<Arc<Balancer>>,
    pub max_records_per_second: f64,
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
        let remote_assignor = given.remove("group.remote.assignor");
        let mut take = |key: &str, default: Option<&str>| {
            let value = given.remove(key).or(default.map(str::to_owned));
            value.with_context(|| format!("{key} is missing"))
        };
        let window = take("assignor.window.ms", Some("45000"))?.parse();
        let window = Duration::from_millis(window.context("assignor.window.ms")?);
        let capacity = take("assignor.capacity", Some("1"))?.parse();
        let weighted = Weighted::new().with_capacity(capacity.context("assignor.capacity")?)?;
        let (strategies, balancers) = match strategies {
            Some(names) => find_strategies(&names, &weighted, window)?,
            None => Default::default(),
        };
        let settings = Settings {
            broker: take("bootstrap.servers", None)?,
            client_id: take("client.id", Some("assignor"))?,
            group: take("group.id", None)?,
            instance_id,
            is_kip848: match &*take("group.protocol", Some("classic"))?.to_lowercase() {
                "classic" => false,
                "consumer" => true,
                other => bail!("group.protocol is {other:?}, and must be classic or consumer"),
            },
            remote_assignor,
            topics: take("topics", None)?.split(',').map(Into::into).collect(),
            strategies,
            balancers,
            max_records_per_second: (take("max.records.per.second", Some("inf"))?.parse())
                .context("max.records.per.second")?,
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

/// Each weighted strategy runs inside a balancer.
fn find_strategies(
    names: &str,
    weighted: &Weighted,
    window: Duration,
) -> Result<(Strategies, Vec<Arc<Balancer>>)> {
    let mut balancers = Vec::new();
    let find = |name: &str| -> Result<Box<dyn Assignor>> {
        let (weighted, balancer) = (weighted.clone(), Balancer::new());
        let balancer = match name {
            "weighted" => balancer.with_strategy(weighted),
            "cooperative-weighted" => balancer.with_strategy(weighted.cooperative()),
            "cooperative-weighted-copartitioned" => {
                balancer.with_strategy(CoPartitioned::new(weighted.cooperative()))
            }
            _ => return Ok(assignor::strategy(name)?),
        };
        let balancer = Arc::new(balancer.with_window(window).with_interval(window));
        balancers.push(balancer.clone());
        Ok(Box::new(balancer))
    };
    let assignors = names.split(',').map(str::trim).map(find);
    let assignors: Vec<_> = assignors.collect::<Result<_>>()?;
    Ok((Strategies::new(assignors)?, balancers))
}
