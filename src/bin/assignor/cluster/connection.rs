//! The connection to a cluster, and how long a request is waited for.

use std::cell::RefCell;
use std::collections::{BTreeMap, HashMap, VecDeque};
use std::ops::RangeInclusive;
use std::time::{Duration, Instant};

use anyhow::{Result, bail};
use krafka::__private::metadata::BrokerInfo;
use krafka::__private::network::BrokerConnection;
use krafka::__private::protocol::{ApiKey, VersionedDecode, VersionedEncode};
use krafka::__private::{kafka_metadata, kafka_pool};
use krafka::{Kafka, KrafkaError};

use super::fault::{Answer, Fault, NEEDS_SECURITY, connection_cause};
use super::{ClusterArgs, Config};

/// An answer that takes longer than this is slow.
pub const SLOW: Duration = Duration::from_secs(1);
/// The wait before a request is made again.
pub const PAUSE: Duration = Duration::from_millis(250);

/// A kind of request, and the versions of it that will do.
pub type Api = (ApiKey, RangeInclusive<i16>);

pub struct Cluster {
    kafka: Kafka,
    pub(super) timeout: Duration,
    /// The addresses to try for a request that any broker can answer. One that fails goes last.
    brokers: RefCell<VecDeque<String>>,
    /// The address of each group's coordinator, where it is known.
    pub(super) coordinators: RefCell<BTreeMap<String, String>>,
    pub(super) waits: RefCell<HashMap<String, Wait>>,
}

/// How long a broker has kept the present look waiting, until when, and last for which request.
#[derive(Clone, Copy)]
pub struct Wait(Duration, Instant, ApiKey);

impl Cluster {
    pub async fn connect(args: &ClusterArgs, config: Config) -> Result<Self> {
        let (servers, timeout) = (
            args.bootstrap_server.as_deref().unwrap_or_default(),
            args.timeout,
        );
        // Like Java's client, we take a listener's name before an address, and ignore it.
        let addresses = servers
            .split(',')
            .flat_map(|server| server.rsplit("://").next());
        let builder = Kafka::builder(Vec::from_iter(addresses).join(","))
            .client_id(config.client_id)
            .security(config.security)
            .max_in_flight_requests(super::look::BATCH)
            .connect_timeout(timeout)
            .request_timeout(timeout);
        let kafka = match tokio::time::timeout(timeout, builder.connect()).await {
            Ok(Ok(kafka)) => kafka,
            Ok(Err(error)) => bail!("cannot connect to {servers}: {}", connection_cause(&error)),
            Err(_) => {
                let timeout = humantime::format_duration(timeout);
                bail!("cannot connect to {servers}: no answer within {timeout}; {NEEDS_SECURITY}")
            }
        };
        let metadata = kafka_metadata(&kafka);
        let brokers = metadata
            .brokers()
            .into_iter()
            .map(|broker| broker.address().into());
        Ok(Self {
            brokers: RefCell::new(brokers.chain(metadata.bootstrap_servers()).collect()),
            kafka,
            timeout,
            coordinators: RefCell::default(),
            waits: RefCell::default(),
        })
    }

    pub fn kafka(&self) -> &Kafka {
        &self.kafka
    }

    /// Asks one broker, and once more if no answer comes.
    pub(super) async fn ask<R: VersionedDecode>(
        &self,
        address: &str,
        api: Api,
        request: &impl VersionedEncode,
    ) -> Answer<R> {
        match self.ask_once(address, api.clone(), request).await {
            Err(fault) if fault.is_passing => tokio::time::sleep(PAUSE).await,
            answer => return answer,
        }
        self.ask_once(address, api, request).await
    }

    /// Asks up to three brokers in turn.
    pub(super) async fn ask_any<R: VersionedDecode>(
        &self,
        api: Api,
        request: &impl VersionedEncode,
    ) -> Answer<R> {
        let mut tries = 1..3;
        loop {
            let address = self.brokers.borrow()[0].clone();
            let answer = self.ask_once(&address, api.clone(), request).await;
            if answer.is_err() && self.brokers.borrow()[0] == address {
                self.brokers.borrow_mut().rotate_left(1);
            }
            if answer.is_ok() || tries.next().is_none() {
                return answer;
            }
            tokio::time::sleep(PAUSE).await;
        }
    }

    /// A broker whose slow answers add up to two timeouts is asked no more in this look.
    async fn ask_once<R: VersionedDecode>(
        &self,
        address: &str,
        api: Api,
        request: &impl VersionedEncode,
    ) -> Answer<R> {
        if let Some(Wait(total, _, key)) = self.waits.borrow().get(address)
            && *total >= self.timeout.mul_f64(1.9)
        {
            let text = format!("{address} did not answer {key:?} in time, and was asked no more");
            return Err(Fault::new(text));
        }
        let (asked, key) = (Instant::now(), api.0);
        let answer = tokio::time::timeout(self.timeout, async {
            let connection = kafka_pool(&self.kafka).get_connection(address).await?;
            exchange(&connection, api.0, api.1, request).await
        });
        let answer = (answer.await).unwrap_or_else(|_| Err(KrafkaError::timeout("no answer")));
        if asked.elapsed() > SLOW.min(self.timeout / 2) {
            let mut waits = self.waits.borrow_mut();
            let none = Wait(Duration::ZERO, asked, key);
            let wait = waits.entry(address.into()).or_insert(none);
            // Requests that wait side by side count once.
            *wait = Wait(wait.0 + asked.max(wait.1).elapsed(), Instant::now(), key);
        }
        answer.map_err(|error| Fault::unanswered(address, key, &error))
    }
}

/// Sends a request in the newest of `versions` that the broker has, and decodes its answer.
pub async fn exchange<R: VersionedDecode>(
    connection: &BrokerConnection,
    key: ApiKey,
    versions: RangeInclusive<i16>,
    request: &impl VersionedEncode,
) -> krafka::Result<R> {
    let version = connection.negotiate_api_version(key, *versions.end(), *versions.start());
    let unsupported = krafka::error::ErrorCode::UnsupportedVersion;
    let version = version.ok_or_else(|| KrafkaError::broker(unsupported, format!("{key:?}")))?;
    let answer = connection.send_request(key, version, |bytes| {
        request.encode_versioned(version, bytes)
    });
    R::decode_versioned(version, &mut answer.await?)
}

pub fn address(host: String, port: i32) -> String {
    BrokerInfo::new(0, host, port, None).address().into()
}

/// Runs `work` on this thread.
pub fn block_on<T>(work: impl Future<Output = Result<T>>) -> Result<T> {
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build()?;
    let result = runtime.block_on(work);
    // A name lookup that has timed out may still be running, and is not worth waiting for.
    runtime.shutdown_background();
    result
}
