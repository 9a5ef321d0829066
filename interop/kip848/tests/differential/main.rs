//! Plays seeded histories on Kafka's `GroupCoordinatorShard` and on this crate's coordinator, and
//! compares every answer.
//!
//! With `INTEROP_RECORD=1` it also rewrites the sample that `cargo test` replays without Java.

mod histories;
#[path = "../../../../tests/reconcile/kafka/player.rs"]
mod player;

use std::collections::BTreeMap;
use std::{env, fs};

use harness::{interop_dir, java, output_of, whole_matrix};

const SAMPLE_SIZE: usize = 25;

#[test]
fn every_answer_agrees_with_kafka() {
    let count = if whole_matrix() { 10_000 } else { 2_000 };
    let histories: Vec<_> = (0..count).map(histories::history).collect();
    let lines = histories.iter().flatten();
    let script: String = lines.clone().flat_map(|(line, _)| [line, "\n"]).collect();
    let output = output_of(&mut java("kip848.Player"), script.as_bytes());
    assert_eq!(output.lines().count(), lines.count());

    let mut answers = output.lines();
    let (mut sample, mut faults) = (String::new(), Vec::new());
    let mut kinds = BTreeMap::<&str, usize>::new();
    for (seed, history) in histories.iter().enumerate() {
        let (mut transcript, mut agrees) = (String::new(), true);
        for ((line, ours), kafka) in history.iter().zip(&mut answers) {
            transcript += &format!("{line} => {kafka}\n");
            if agrees && ours != kafka {
                faults.push(format!("{transcript}but in history {seed} ours is {ours}"));
                agrees = false;
            }
            let error = kafka.split(' ').next().filter(|word| word.contains('_'));
            let kind = error.or(line.split(' ').next()).unwrap();
            *kinds.entry(kind).or_default() += 1;
        }
        if seed < SAMPLE_SIZE {
            sample += &transcript;
        }
    }
    faults.sort_by_key(String::len);
    let shortest = faults[..faults.len().min(5)].join("\n\n");
    assert!(faults.is_empty(), "{} differ:\n{shortest}", faults.len());
    println!("{} answers agree: {kinds:#?}", output.lines().count());
    assert_eq!(kinds.len(), 8 + 9, "a kind of line or of error is missing");
    assert!(kinds.values().all(|&count| count > 100), "{kinds:?}");

    let path = interop_dir().join("../tests/reconcile/kafka/sample.txt");
    if env::var_os("INTEROP_RECORD").is_some() {
        fs::write(&path, &sample).unwrap();
    }
    let recorded = fs::read_to_string(&path).unwrap();
    assert!(
        recorded.lines().eq(sample.lines()),
        "the recorded sample is out of date: run this with INTEROP_RECORD=1"
    );
}
