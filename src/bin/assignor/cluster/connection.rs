//! The requests to a cluster. Each step ends within the timeout.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::time::{Duration, Instant};

use anyhow::{Result, anyhow, bail, ensure};
use futures_util::future::join_all;
use krafka::admin::{AdminClient, ConsumerGroupDescription, ConsumerGroupListing, GroupType};
use krafka::admin::{OffsetSpec, TopicDescription, TopicPartition};
use krafka::error::ErrorCode;
use krafka::{Kafka, KrafkaError};

use super::config::Config;
use super::fault::{NEEDS_SECURITY, cause, code, connection_cause};
use super::sample::{GroupSample, Sample};
use crate::input::{Choice, Note};
use crate::output::{progress_bar, some_of};

/// One request to a broker names at most this many groups or topics.
const BATCH: usize = 100;

pub struct Cluster {
    admin: AdminClient,
}

impl Cluster {
    pub async fn connect(servers: &str, config: Config, timeout: Duration) -> Result<Self> {
        let builder = Kafka::builder(servers)
            .client_id(config.client_id)
            .security(config.security)
            .connect_timeout(timeout)
            .request_timeout(timeout);
        let cause = match tokio::time::timeout(timeout, builder.connect()).await {
            Ok(Ok(kafka)) => {
                let admin = kafka.admin().default_api_timeout(timeout);
                return Ok(Self { admin });
            }
            Ok(Err(error)) => connection_cause(&error),
            Err(_) => {
                let timeout = humantime::format_duration(timeout);
                format!("no answer within {timeout}; {NEEDS_SECURITY}")
            }
        };
        bail!("cannot connect to {servers}: {cause}")
    }

    /// Reads the chosen groups, and then their topics once for all of them.
    pub async fn sample(&self, choice: Choice<'_>, notes: &mut Vec<Note>) -> Result<Sample> {
        let names = match choice.exact_names() {
            Some(names) => names.to_vec(),
            _ => self.consumer_groups(choice, notes).await?,
        };
        let (mut groups, progress) = (BTreeMap::new(), progress_bar("reading groups"));
        for batch in names.chunks(BATCH) {
            let described = self
                .admin
                .describe_consumer_groups(batch, Default::default());
            let described = described.await?.into_iter();
            let read = described.map(|(name, description)| async move {
                let group = self.group(&name, description).await;
                (name, group)
            });
            let read = join_all(read).await;
            // A cluster that has gone would otherwise be waited for again in every batch.
            if read.iter().any(|(_, group)| group.is_err()) {
                self.racks().await?;
            }
            groups.extend(read);
            progress(groups.len() as f64 / names.len() as f64);
        }
        let wanted = groups.values().flatten().flat_map(GroupSample::topics);
        let topics = self.topics(wanted.collect()).await?;
        let racks = self.racks().await?;
        // End offsets are read after the committed ones, so that no lag is negative.
        let taken_at = Instant::now();
        let end_offsets = self.end_offsets(topics.values().flatten()).await?;
        Ok(Sample {
            taken_at,
            groups,
            topics,
            racks,
            end_offsets,
        })
    }

    /// Gives the rack of each broker that has one.
    async fn racks(&self) -> Result<HashMap<i32, String>> {
        let cluster = self.admin.describe_cluster(Default::default()).await;
        let fault = |error| anyhow!("the cluster does not list its brokers: {}", cause(&error));
        let brokers = cluster.map_err(fault)?.brokers.into_iter();
        Ok(brokers.filter_map(|it| Some((it.id, it.rack?))).collect())
    }

    async fn consumer_groups(
        &self,
        choice: Choice<'_>,
        notes: &mut Vec<Note>,
    ) -> Result<Vec<String>> {
        let listings = self.listings(notes).await?;
        let others = (listings.iter())
            .filter_map(|it| Some(format!("{} ({})", it.group_id, other_kind(it)?)));
        let others = some_of(others.collect::<BTreeSet<_>>());
        if !others.is_empty() {
            notes.push(Note::Info(format!(
                "left out, as they are not consumer groups: {others}"
            )));
        }
        let ours = listings.iter().filter(|it| other_kind(it).is_none());
        let names: BTreeSet<&str> = ours.map(|it| &*it.group_id).collect();
        ensure!(
            !names.is_empty(),
            "the cluster has no consumer group that this user may list"
        );
        Ok(choice.among(&names)?.into_iter().flatten().collect())
    }

    async fn listings(&self, notes: &mut Vec<Note>) -> Result<Vec<ConsumerGroupListing>> {
        let answers = self.admin.list_consumer_groups(Default::default()).await?;
        let mut listings = Vec::new();
        for (broker, answer) in BTreeMap::from_iter(answers) {
            match answer {
                Ok(groups) => listings.extend(groups),
                Err(error) => notes.push(Note::Warning(format!(
                    "the groups that broker {broker} coordinates are left out: {}",
                    cause(&error)
                ))),
            }
        }
        Ok(listings)
    }

    /// Adds a group's committed offsets to its description.
    async fn group(
        &self,
        name: &str,
        description: Result<ConsumerGroupDescription, KrafkaError>,
    ) -> Result<GroupSample> {
        let unreadable = |error| anyhow!("cannot read group {name:?}: {}", cause(&error));
        let description = match description {
            // Brokers before 4.0 describe a group that they do not have as dead.
            Ok(description) if description.state != "Dead" => description,
            Err(error) if code(&error) != Some(ErrorCode::GroupIdNotFound) => {
                return Err(unreadable(error));
            }
            _ => return Err(self.why_missing(name).await),
        };
        if let Some(kind) = other_protocol(description.protocol_type.as_deref()) {
            bail!("group {name:?} is a {kind} group, and not a consumer group");
        }
        let offsets = self
            .admin
            .list_consumer_group_offsets(name, Default::default());
        let offsets = offsets.await.map_err(unreadable)?.into_iter();
        let committed =
            offsets.filter_map(|(at, it)| Some((at, it.ok()?.offset?.try_into().ok()?)));
        Ok(GroupSample {
            description,
            committed: committed.collect(),
        })
    }

    async fn why_missing(&self, name: &str) -> anyhow::Error {
        let listings = self.listings(&mut Vec::new()).await.unwrap_or_default();
        let listing = listings.iter().find(|it| it.group_id == name);
        match listing.and_then(other_kind) {
            Some(kind) => anyhow!("group {name:?} is a {kind} group, and not a consumer group"),
            None => anyhow!("there is no group {name:?} on the cluster"),
        }
    }

    /// Describes the topics that exist, or says why one cannot be described.
    async fn topics(
        &self,
        names: BTreeSet<&str>,
    ) -> Result<BTreeMap<String, Result<TopicDescription, String>>> {
        // A member can subscribe to any name, and one that no topic can have fails a whole request.
        let is_legal = |it: char| it.is_ascii_alphanumeric() || "._-".contains(it);
        let may_exist = |name: &&str| (1..=249).contains(&name.len()) && name.chars().all(is_legal);
        let names = Vec::from_iter(names.into_iter().filter(may_exist));
        let mut topics = BTreeMap::new();
        for batch in names.chunks(BATCH) {
            for (name, topic) in self
                .admin
                .describe_topics(batch, Default::default())
                .await?
            {
                if topic.as_ref().err().and_then(code) != Some(ErrorCode::UnknownTopicOrPartition) {
                    topics.insert(name, topic.map_err(|error| cause(&error)));
                }
            }
        }
        Ok(topics)
    }

    /// A partition with no leader is not asked, since the request would wait for one.
    async fn end_offsets(
        &self,
        topics: impl Iterator<Item = &TopicDescription>,
    ) -> Result<HashMap<TopicPartition, Result<u64, String>>> {
        let led = topics.flat_map(|topic| {
            let led = topic.partitions.iter().filter(|it| it.leader.is_some());
            led.map(|it| {
                (
                    TopicPartition::new(&topic.name, it.partition),
                    OffsetSpec::Latest,
                )
            })
        });
        let answers = self.admin.list_offsets(led, Default::default()).await?;
        let offsets = answers.into_iter().map(|(partition, answer)| {
            let offset = answer
                .map_err(|error| cause(&error))
                .map(|it| it.offset.try_into());
            (
                partition,
                offset.and_then(|it| it.map_err(|_| "its leader gave none".into())),
            )
        });
        Ok(offsets.collect())
    }
}

/// Names the kind of a group that is no consumer group, such as `share` or `connect`.
fn other_kind(listing: &ConsumerGroupListing) -> Option<String> {
    match &listing.group_type {
        Some(GroupType::Unknown(kind))
            if !["consumer", "classic"].contains(&&*kind.to_lowercase()) =>
        {
            Some(kind.to_lowercase())
        }
        _ => other_protocol(Some(&listing.protocol_type)).map(str::to_owned),
    }
}

/// A group that only stores offsets has an empty protocol type.
fn other_protocol(protocol_type: Option<&str>) -> Option<&str> {
    protocol_type.filter(|kind| !matches!(*kind, "" | "consumer"))
}
