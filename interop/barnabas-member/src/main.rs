//! The barnabas client as a test member. CONTRIBUTING.md gives its arguments and its log.

mod adapter;

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};
use std::time::{Duration, UNIX_EPOCH};
use std::{env, io, thread};

use anyhow::{Context, Result};
use barnabas_core::group::TopicPartition;
use barnabas_tokio::{Consumer, EARLIEST, IsolationLevel, RebalanceListener, Tokio};

use adapter::Adapter;

fn main() -> Result<()> {
    let mut runtime = tokio::runtime::Builder::new_current_thread();
    runtime.enable_all().build()?.block_on(run())
}

async fn run() -> Result<()> {
    let arguments: Vec<String> = env::args().skip(1).collect();
    let pairs = arguments.iter().map(|argument| argument.split_once('='));
    let settings: BTreeMap<_, _> = pairs.collect::<Option<_>>().context("expected KEY=VALUE")?;
    let get = |key| settings.get(key).with_context(|| format!("no {key}"));
    let duration = |key| anyhow::Ok(Duration::from_millis(get(key)?.parse()?));

    let brokers = [get("bootstrap.servers")?.to_string()];
    let isolation = IsolationLevel::ReadUncommitted;
    let mut consumer = Consumer::new(Tokio, &brokers, get("client.id")?, isolation).await?;
    consumer.set_group_timeouts(duration("session.timeout.ms")?, Duration::from_secs(60));
    // Each poll sends one heartbeat.
    let heartbeat = duration("heartbeat.interval.ms")?;
    consumer.set_max_wait(heartbeat);
    let reading = Reading::default();
    consumer.set_rebalance_listener(Box::new(reading.clone()));

    let strategy = assignor::strategy(get("partition.assignment.strategy")?)?;
    let adapter = Box::new(Adapter::new(strategy));
    let topics = get("topics")?.split(',').map(str::to_owned).collect();
    let group = get("group.id")?;
    consumer.subscribe(group, topics, adapter, EARLIEST).await?;

    let input = thread::spawn(|| io::copy(&mut io::stdin(), &mut io::sink()));
    while !input.is_finished() {
        consume(&mut consumer, &reading).await?;
        if consumer.assignments().next().is_none() {
            tokio::time::sleep(heartbeat).await;
        }
    }
    reading.stop();
    Ok(consumer.unsubscribe().await?)
}

async fn consume(consumer: &mut Consumer, reading: &Reading) -> Result<()> {
    let batches = consumer.poll().await?;
    let is_settled = consumer.group_metadata().is_some();
    if is_settled {
        reading.start(consumer);
    }
    for batch in &batches {
        let (topic, partition) = (&batch.topic, batch.partition);
        for record in batch.iter() {
            log(&format!("consumed {} {topic}:{partition}", record.offset()));
        }
    }
    if batches.iter().any(|batch| !batch.is_empty())
        && let Err(error) = consumer.commit().await
    {
        // The next commit covers these records, or their next owner reads them again.
        eprintln!("not committed: {error}");
    }
    Ok(())
}

/// The partitions that the log shows as held, or `None` during a rebalance.
///
/// The listener's arguments cannot be logged as they are: barnabas 0.2.0 never tells it what a
/// cooperative member loses. But it calls `on_revoked` as each rebalance begins, and fetches nothing
/// until that is over, so the log gives up everything then and takes up what is left afterwards.
#[derive(Clone, Default)]
struct Reading(Arc<Mutex<Option<Vec<TopicPartition>>>>);

impl Reading {
    fn start(&self, consumer: &Consumer) {
        self.0.lock().expect("one thread").get_or_insert_with(|| {
            let partitions = Vec::from_iter(consumer.positions().into_keys());
            log_change("assigned", &partitions);
            partitions
        });
    }

    fn stop(&self) {
        if let Some(partitions) = self.0.lock().expect("one thread").take() {
            log_change("revoked", &partitions);
        }
    }
}

impl RebalanceListener for Reading {
    fn on_revoked(&mut self, _: &[TopicPartition]) {
        self.stop();
    }

    fn on_assigned(&mut self, _: &[TopicPartition]) {}
}

fn log_change(action: &str, partitions: &[TopicPartition]) {
    let mut line = format!("{action} -1");
    for TopicPartition { topic, partition } in partitions {
        line += &format!(" {topic}:{partition}");
    }
    log(&line);
}

fn log(line: &str) {
    let now = UNIX_EPOCH.elapsed().unwrap_or_default();
    println!("{} {line}", now.as_micros());
}
