//! A peer's benchmark program (interop/java/src/bench or interop/go/bench), as a child process.
//!
//! Each request on its standard input gets one line in reply:
//!
//! | Request | Reply |
//! |---|---|
//! | `version` | the client's and its runtime's |
//! | `group T M`, then `T` topic lines and `M` member lines | empty, once the arguments are built |
//! | `collect` | empty, after a full garbage collection |
//! | `time N` | the nanoseconds of each of `N` calls |
//! | `result` | each member's partitions from the last call, with a tab after each member |
//!
//! Fields are separated by tabs and list items by spaces. A topic line is its name, its partition
//! count and each partition's racks, joined by commas with the leader's first. A member line is
//! its id, rack, generation, topics and owned partitions. A topic is given by its position, and a
//! partition as `topic:number`.

use std::collections::HashMap;
use std::io::{self, BufRead, BufReader, BufWriter, Write};
use std::process::{Child, ChildStdin, Command, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use assignor::{Assignment, Group};

use crate::contender::Runner;
use crate::workloads::{Input, generation_of};

/// How long a peer may take over anything that is not timed.
const PATIENCE: Duration = Duration::from_secs(300);

pub struct Peer {
    process: Child,
    requests: BufWriter<ChildStdin>,
    replies: Receiver<String>,
}

impl Peer {
    pub fn start(command: &mut Command) -> Result<Self> {
        let piped = command.stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut process = (piped.spawn()).with_context(|| format!("cannot start {command:?}"))?;
        let requests = BufWriter::new(process.stdin.take().expect("piped"));
        let output = BufReader::new(process.stdout.take().expect("piped"));
        let (sender, replies) = mpsc::channel();
        thread::spawn(move || {
            let mut lines = output.lines().map_while(Result::ok);
            lines.try_for_each(|line| sender.send(line))
        });
        Ok(Self {
            process,
            requests,
            replies,
        })
    }

    pub fn version(&mut self) -> Result<String> {
        writeln!(self.requests, "version")?;
        self.reply()
    }

    fn reply(&mut self) -> Result<String> {
        self.reply_within(PATIENCE)?.context("the peer is stuck")
    }

    fn reply_within(&mut self, limit: Duration) -> Result<Option<String>> {
        self.requests.flush()?;
        match self.replies.recv_timeout(limit) {
            Ok(line) => Ok(Some(line)),
            Err(RecvTimeoutError::Timeout) => {
                // It would otherwise slow the calls that are timed next.
                self.process.kill()?;
                Ok(None)
            }
            Err(RecvTimeoutError::Disconnected) => bail!("the peer {}", self.process.wait()?),
        }
    }
}

impl Drop for Peer {
    fn drop(&mut self) {
        // Either fails only if the process is gone already.
        _ = self.process.kill();
        _ = self.process.wait();
    }
}

impl Runner for Peer {
    fn load(&mut self, input: &Input) -> Result<()> {
        write_group(&mut self.requests, input)?;
        self.reply().map(drop)
    }

    fn collect_garbage(&mut self) -> Result<()> {
        writeln!(self.requests, "collect")?;
        self.reply().map(drop)
    }

    fn time(&mut self, calls: u32, limit: Duration) -> Result<Option<Vec<Duration>>> {
        writeln!(self.requests, "time {calls}")?;
        let duration = |word: &str| Ok(Duration::from_nanos(word.parse()?));
        self.reply_within(limit)?
            .map(|reply| reply.split_whitespace().map(duration).collect())
            .transpose()
    }

    fn result(&mut self, input: &Input, group: &Group) -> Result<Assignment> {
        writeln!(self.requests, "result")?;
        let reply = self.reply()?;
        let mut result = Assignment::builder(group);
        for ((member, _), share) in input.members.iter().zip(reply.split('\t')) {
            for pair in share.split_whitespace() {
                let (topic, partition) = pair.split_once(':').context("not topic:number")?;
                let topic = input.topics.get(topic.parse::<usize>()?);
                let topic = topic.context("no such topic")?;
                result.assign(member.id(), topic.name(), partition.parse()?)?;
            }
        }
        Ok(result.build())
    }
}

fn write_group(out: &mut impl Write, input: &Input) -> io::Result<()> {
    writeln!(out, "group {} {}", input.topics.len(), input.members.len())?;
    let mut positions = HashMap::new();
    for (position, topic) in input.topics.iter().enumerate() {
        positions.insert(topic.name(), position);
        write!(out, "{}\t{}\t", topic.name(), topic.partition_count())?;
        for partition in 0..topic.partition_count() {
            let mut racks: Vec<_> = topic.racks(partition).collect();
            if !racks.is_empty() {
                // Racks come in name order. Taking turns spreads the leaders, as a cluster does.
                let leader = partition as usize % racks.len();
                racks.rotate_left(leader);
                write!(out, "{} ", racks.join(","))?;
            }
        }
        writeln!(out)?;
    }
    for (member, owned) in &input.members {
        let rack = member.rack().unwrap_or_default();
        write!(out, "{}\t{rack}\t{}\t", member.id(), generation_of(owned))?;
        for topic in member.topics() {
            write!(out, "{} ", positions[topic])?;
        }
        write!(out, "\t")?;
        for (topic, partition) in owned.iter() {
            write!(out, "{}:{partition} ", positions[topic])?;
        }
        writeln!(out)?;
    }
    Ok(())
}
