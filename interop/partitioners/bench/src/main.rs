//! Times a keyed call beside Java's, on the same keys, and prints a Markdown table.
//!
//! Our side builds a `Record` and makes the whole `partition` call. Java's is only its innermost
//! step, `BuiltInPartitioner.partitionForKey`, in a fresh JVM for each kind of key.

use std::hint::black_box;
use std::time::Instant;

use assignor::partitioner::{Keyed, Partitioner, Record};
use fastrand::Rng;
use harness::{java_with, output_of};

const KEYS: usize = 16_384;
const PARTITIONS: i32 = 48;
/// The first half of a run's passes are its warm-up.
const PASSES: usize = 1500;
/// The two sides take turns, so that a busy moment on the machine does not fall on one alone.
const RUNS: usize = 21;

type MakeKey = fn(&mut Rng) -> Vec<u8>;

const WORKLOADS: [(&str, MakeKey); 5] = [
    ("8-byte integers", |rng| bytes(rng, 8)),
    ("`order-` and a number", |rng| {
        format!("order-{}", rng.u32(..2_000_000)).into()
    }),
    ("36 bytes, as a UUID's text", |rng| bytes(rng, 36)),
    ("0 to 64 bytes", |rng| {
        let length = rng.usize(..=64);
        bytes(rng, length)
    }),
    ("256 bytes", |rng| bytes(rng, 256)),
];

fn bytes(rng: &mut Rng, length: usize) -> Vec<u8> {
    (0..length).map(|_| rng.u8(..)).collect()
}

/// One trip through the keys.
struct Pass {
    nanoseconds: u64,
    sum_of_partitions: i64,
}

fn main() {
    println!("| Keys | assignor, ns | Java, ns | Java / assignor |");
    println!("|---|--:|--:|--:|");
    for (name, make_key) in WORKLOADS {
        let mut rng = Rng::with_seed(1);
        let keys: Vec<_> = (0..KEYS).map(|_| make_key(&mut rng)).collect();
        let (mut ours, mut javas) = (Vec::new(), Vec::new());
        for _ in 0..RUNS {
            ours.extend(run_ours(&keys).split_off(PASSES / 2));
            javas.extend(run_java(&keys).split_off(PASSES / 2));
        }
        let sum = javas[0].sum_of_partitions;
        let agrees = |pass: &Pass| pass.sum_of_partitions == sum;
        assert!(ours.iter().all(agrees), "the two sides' results differ");
        let (ours, javas) = (median_call(ours), median_call(javas));
        println!("| {name} | {ours:.1} | {javas:.1} | {:.2} |", javas / ours);
    }
}

fn median_call(mut passes: Vec<Pass>) -> f64 {
    passes.sort_by_key(|pass| pass.nanoseconds);
    passes[passes.len() / 2].nanoseconds as f64 / KEYS as f64
}

fn run_ours(keys: &[Vec<u8>]) -> Vec<Pass> {
    let partitioner = Keyed::default();
    let pass = |_| {
        let start = Instant::now();
        // Hidden from the optimizer, as Java's arguments are from its compiler.
        let (partitioner, keys, count) = black_box((&partitioner, keys, PARTITIONS));
        let sum_of_partitions = black_box(sum_of_partitions(partitioner, keys, count));
        Pass {
            nanoseconds: start.elapsed().as_nanos() as u64,
            sum_of_partitions,
        }
    };
    (0..PASSES).map(pass).collect()
}

fn sum_of_partitions(partitioner: &Keyed, keys: &[Vec<u8>], count: i32) -> i64 {
    let partition = |key: &Vec<u8>| {
        let record = Record::new("orders", count).unwrap().with_key(key);
        i64::from(partitioner.partition(&record).unwrap())
    };
    keys.iter().map(partition).sum()
}

fn run_java(keys: &[Vec<u8>]) -> Vec<Pass> {
    let lines: String = keys.iter().map(|key| hex::encode(key) + "\n").collect();
    let mut java = java_with(&["-Xmx1g"], "KeyBench");
    java.args([PARTITIONS.to_string(), PASSES.to_string()]);
    let pass = |line: &str| {
        let (nanoseconds, sum) = line.split_once(' ').expect("two numbers");
        Pass {
            nanoseconds: nanoseconds.parse().expect("a time"),
            sum_of_partitions: sum.parse().expect("a sum"),
        }
    };
    let output = output_of(&mut java, lines.as_bytes());
    output.lines().map(pass).collect()
}
