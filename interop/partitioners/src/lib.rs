//! Asks the real Java, librdkafka and sarama code where it puts keys.
//!
//! Each client has a small program. It reads a line for each case: a partition count, and the key
//! as `0x` and its bytes, or `null` for none. It writes a line of preset names, then a line for
//! each case with each of those partitioners' answers: a partition, or `-` for a random one.

use std::fmt::{self, Display};
use std::process::Command;

use assignor::partitioner::Preset;
use fastrand::Rng;
use harness::{go, java, output_of};

/// Keys take every length up to this in turn.
pub const LONGEST_KEY: usize = 64;

/// A key, or none, and a partition count.
#[derive(Debug)]
pub struct Case {
    pub count: i32,
    pub key: Option<Vec<u8>>,
}

impl Display for Case {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.key {
            Some(key) => write!(f, "{} 0x{}", self.count, hex::encode(key)),
            None => write!(f, "{} null", self.count),
        }
    }
}

/// Seeded keys of every length. Two in three are arbitrary bytes, and the rest text.
pub fn keys(how_many: usize) -> Vec<Vec<u8>> {
    let mut rng = Rng::with_seed(480);
    let key = |index| {
        let byte = |_| match index % 3 {
            0 => rng.alphanumeric() as u8,
            _ => rng.u8(..),
        };
        (0..index % (LONGEST_KEY + 1)).map(byte).collect()
    };
    (0..how_many).map(key).collect()
}

/// The known hard cases, then [`keys`] with seeded partition counts.
pub fn cases(seeded_keys: usize) -> Vec<Case> {
    let hard_keys: [Option<&[u8]>; 6] = [
        None,
        Some(b""),
        Some(b"order-1"),
        Some(b"order-3"),
        Some(b"\xff\xfe\x80"),
        // Its FNV-1a is the one i32 without an absolute value.
        Some(b"1468509572224"),
    ];
    let hard = hard_keys.into_iter().flat_map(|key| {
        [1, 7, 64, i32::MAX].map(|count| Case {
            count,
            key: key.map(Vec::from),
        })
    });
    let mut rng = Rng::with_seed(794);
    let seeded = keys(seeded_keys).into_iter().map(|key| Case {
        count: partition_count(&mut rng),
        key: Some(key),
    });
    hard.chain(seeded).collect()
}

fn partition_count(rng: &mut Rng) -> i32 {
    match rng.u8(0..8) {
        0 => rng.i32(1..=i32::MAX),
        1 => 1 << rng.u32(0..31),
        2 | 3 => rng.i32(1..=10_000),
        _ => rng.i32(1..=128),
    }
}

/// What one real partitioner did with each case; `None` where it picked at random.
pub struct Answers {
    pub preset: Preset,
    pub partitions: Vec<Option<i32>>,
}

/// The answers of every partitioner of the three clients.
pub fn ask_the_clients(cases: &[Case]) -> Vec<Answers> {
    let input: String = cases.iter().map(|case| format!("{case}\n")).collect();
    let librdkafka = Command::new(concat!(env!("OUT_DIR"), "/librdkafka"));
    let all: Vec<_> = [java("KeyPartitions"), librdkafka, go("partitioners")]
        .into_iter()
        .flat_map(|mut program| columns(&output_of(&mut program, input.as_bytes())))
        .collect();
    for answers in &all {
        let preset = answers.preset;
        assert_eq!(answers.partitions.len(), cases.len(), "answers of {preset}");
    }
    all
}

fn columns(output: &str) -> Vec<Answers> {
    let mut lines = output.lines().map(str::split_whitespace);
    let column = |name: &str| Answers {
        preset: name.parse().expect("a preset's name"),
        partitions: Vec::new(),
    };
    let mut columns: Vec<_> = lines.next().expect("a header").map(column).collect();
    for line in lines {
        for (column, word) in columns.iter_mut().zip(line) {
            let partition = (word != "-").then(|| word.parse().expect("a partition"));
            column.partitions.push(partition);
        }
    }
    columns
}
