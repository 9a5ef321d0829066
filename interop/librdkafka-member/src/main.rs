//! librdkafka's consumer as a test member. CONTRIBUTING.md gives its arguments and its log.

use std::time::{Duration, UNIX_EPOCH};
use std::{env, io, thread};

use anyhow::{Context, Result};
use rdkafka::consumer::{BaseConsumer, CommitMode, Consumer, ConsumerContext, Rebalance};
use rdkafka::{ClientConfig, ClientContext, Message};

fn main() -> Result<()> {
    let mut config = ClientConfig::new();
    config
        .set("group.protocol", "classic")
        .set("auto.offset.reset", "earliest")
        .set("enable.auto.commit", "false")
        // A consumer that closes polls on, and would commit the records that it throws away.
        .set("enable.auto.offset.store", "false")
        .set("enable.metrics.push", "false")
        .set("topic.metadata.refresh.interval.ms", "2000");
    let (mut topics, mut work_percent) = (String::new(), None::<u32>);
    for argument in env::args().skip(1) {
        match argument.split_once('=').context("expected KEY=VALUE")? {
            ("topics", names) => topics = names.to_owned(),
            ("work.percent", percent) => work_percent = Some(percent.parse()?),
            (key @ "partition.assignment.strategy", names) => {
                config.set(key, names.replace("roundrobin-java", "roundrobin"));
            }
            (key, value) => _ = config.set(key, value),
        }
    }
    let commits_each = config.get("enable.auto.commit") == Some("false");
    let consumer: BaseConsumer<LogChanges> = config.create_with_context(LogChanges)?;
    consumer.subscribe(&topics.split(',').collect::<Vec<_>>())?;

    let input = thread::spawn(|| io::copy(&mut io::stdin(), &mut io::sink()));
    while !input.is_finished() {
        match consumer.poll(Duration::from_millis(100)) {
            Some(Ok(record)) => {
                let (topic, partition) = (record.topic(), record.partition());
                log(&format!("consumed {} {topic}:{partition}", record.offset()));
                if let Some(percent) = work_percent {
                    let cost = str::from_utf8(record.payload().unwrap_or_default())?.parse()?;
                    thread::sleep(Duration::from_millis(cost) * percent / 100);
                }
                let done = match commits_each {
                    true => consumer.commit_message(&record, CommitMode::Sync),
                    false => consumer.store_offset_from_message(&record),
                };
                if let Err(error) = done {
                    // The next commit covers this record, or its next owner reads it again.
                    eprintln!("not committed: {error}");
                }
            }
            Some(Err(error)) => eprintln!("{error}"),
            None => {}
        }
    }
    Ok(())
}

struct LogChanges;

impl ClientContext for LogChanges {}

impl ConsumerContext for LogChanges {
    fn pre_rebalance(&self, consumer: &BaseConsumer<Self>, rebalance: &Rebalance<'_>) {
        let (event, partitions) = match rebalance {
            Rebalance::Assign(partitions) => ("assigned", partitions),
            Rebalance::Revoke(partitions) if consumer.assignment_lost() => ("lost", partitions),
            Rebalance::Revoke(partitions) => ("revoked", partitions),
            Rebalance::Error(error) => return eprintln!("{error}"),
        };
        // The rdkafka crate does not tell the generation.
        let mut line = format!("{event} -1");
        for element in partitions.elements() {
            line += &format!(" {}:{}", element.topic(), element.partition());
        }
        log(&line);
    }
}

fn log(line: &str) {
    let now = UNIX_EPOCH.elapsed().unwrap_or_default();
    println!("{} {line}", now.as_micros());
}
