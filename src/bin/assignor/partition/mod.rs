//! `assignor partition`: where each client's producer puts a key.

mod hot_keys;
mod keys;
mod listed;
mod load;
mod load_chart;

use std::io::Write;
use std::path::PathBuf;

use anyhow::{Context, Result};
use assignor::partitioner::{PartitionerError, Preset};
use indexmap::IndexSet;
use serde::{Serialize, Serializer};

use crate::output::{self, Format, FormatArgs};
use crate::usage::misuse;
use keys::Notation;
use load::Load;

const USUAL_CLIENTS: [Preset; 3] = [Preset::Java, Preset::Librdkafka, Preset::Sarama];

/// The arguments of `assignor partition`.
#[derive(clap::Args)]
pub struct Args {
    /// Keys, each hashed as UTF-8 text; put `--` before keys that start with a dash
    #[arg(value_name = "KEY", required_unless_present = "key_file")]
    keys: Vec<String>,

    /// The topic's partition count
    #[arg(long, value_name = "N", allow_negative_numbers = true, value_parser = clap::value_parser!(i32).range(1..))]
    partitions: i32,

    /// Draw each partition's load, and name the hottest keys, from this file, one key a line; `-` is standard input
    #[arg(long = "keys", value_name = "FILE", conflicts_with = "keys")]
    key_file: Option<PathBuf>,

    /// Show which keys would change partition, and the load afterwards, if the topic grew to N partitions
    #[arg(long, value_name = "N", allow_negative_numbers = true)]
    grow_to: Option<i32>,

    /// Partitioners to compare, such as java,murmur2_random, or `all` [default: java,librdkafka,sarama]
    #[arg(long = "client", value_name = "NAME", value_delimiter = ',')]
    clients: Vec<String>,

    /// Read each key as hexadecimal bytes, for keys that are not serialized as text
    #[arg(long)]
    hex: bool,

    #[command(flatten)]
    output: FormatArgs,
}

/// Runs the subcommand.
pub fn run(args: Args, out: &mut dyn Write) -> Result<()> {
    let question = args.question()?;
    let notation = if args.hex {
        Notation::Hex
    } else {
        Notation::Text
    };
    let Some(path) = &args.key_file else {
        return listed::write(&args.keys, notation, &question, args.output.format, out);
    };
    let load = Load::of_file(path, notation, &question)?;
    match args.output.format {
        Format::Table => load_chart::write(&load, out),
        Format::Json => Ok(output::json(out, &load)?),
    }
}

impl Args {
    fn question(&self) -> Result<Question> {
        let partitions = self.partitions;
        if let Some(grown) = self.grow_to.filter(|grown| *grown < partitions) {
            return Err(misuse(format!(
                "--grow-to {grown} is below --partitions {partitions}, and Kafka cannot remove partitions"
            )));
        }
        Ok(Question {
            clients: clients(&self.clients).map_err(misuse).context("--client")?,
            partitions,
            grow_to: self.grow_to,
        })
    }
}

fn clients(names: &[String]) -> Result<Vec<Preset>, PartitionerError> {
    if names.is_empty() {
        return Ok(USUAL_CLIENTS.into());
    }
    let mut clients = IndexSet::<Preset>::new();
    for name in names {
        if name.eq_ignore_ascii_case("all") {
            clients.extend(Preset::all());
        } else {
            clients.insert(name.parse()?);
        }
    }
    Ok(clients.into_iter().collect())
}

/// What is asked about every key.
pub struct Question {
    pub clients: Vec<Preset>,
    pub partitions: i32,
    pub grow_to: Option<i32>,
}

/// Each client's partition for one key, which is `None` where the client picks at random.
#[derive(Clone)]
pub struct Placement(Vec<(Preset, Option<i32>)>);

impl Question {
    /// Where the clients put `key` in a topic of `partitions`.
    pub fn place(&self, key: &[u8], partitions: i32) -> Result<Placement, PartitionerError> {
        let place =
            |&client: &Preset| Ok((client, client.partition_for_key(Some(key), partitions)?));
        self.clients
            .iter()
            .map(place)
            .collect::<Result<_, _>>()
            .map(Placement)
    }

    /// Whether the clients may put a key in different partitions. One that picks at random agrees
    /// with no other, unless there is only one partition to pick.
    pub fn disagree(&self, Placement(each): &Placement) -> bool {
        let differ = |pair: &[(_, Option<i32>)]| pair[0].1.is_none() || pair[0].1 != pair[1].1;
        self.partitions > 1 && each.windows(2).any(differ)
    }
}

impl Placement {
    /// The partition of the client at this index of the question.
    pub fn of(&self, client: usize) -> Option<i32> {
        self.0[client].1
    }
}

impl Serialize for Placement {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(
            self.0
                .iter()
                .map(|(client, partition)| (client.name(), partition)),
        )
    }
}
