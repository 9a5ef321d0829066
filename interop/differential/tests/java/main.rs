//! Puts seeded groups to Java's kafka-clients and to this crate, and compares the answers.
//!
//! With `INTEROP_RECORD=1` it also rewrites the sample that `cargo test` replays without Java.

mod groups;
#[path = "../../../../tests/protocol/java/record.rs"]
mod record;

use std::{env, fs};

use harness::{interop_dir, java, output_of};

const GROUPS: usize = 10_000;

#[test]
fn assignments_and_bytes_agree_with_java() {
    let questions: Vec<_> = (0..GROUPS as u64).map(groups::question).collect();
    let asked: Vec<_> = questions
        .iter()
        .map(|it| serde_json::to_string(it).unwrap())
        .collect();
    let answers = output_of(&mut java("Differential"), asked.join("\n").as_bytes());
    assert_eq!(answers.lines().count(), GROUPS);
    for (seed, (question, answer)) in questions.iter().zip(answers.lines()).enumerate() {
        record::check(seed, question, &serde_json::from_str(answer).unwrap());
    }

    let moved_by_racks = questions
        .iter()
        .filter(|it| it.racks_change_range())
        .count();
    println!("{GROUPS} groups agree; racks change the range result of {moved_by_racks}");
    assert!(
        moved_by_racks > GROUPS / 4,
        "too few groups test the rack logic"
    );

    let pairs = asked.iter().zip(answers.lines()).take(record::SAMPLE_SIZE);
    let sample: String = pairs
        .map(|(question, answer)| format!("[{question},{answer}]\n"))
        .collect();
    let path = interop_dir().join("../tests/protocol/java/sample.jsonl");
    if env::var_os("INTEROP_RECORD").is_some() {
        fs::write(&path, &sample).unwrap();
    }
    let current = fs::read_to_string(&path)
        .unwrap()
        .lines()
        .eq(sample.lines());
    assert!(
        current,
        "the recorded sample is out of date: run this with INTEROP_RECORD=1"
    );
}
