//! Agreement with Java's kafka-clients, on a recorded sample of `interop/differential`.
//!
//! To record it again: `INTEROP_RECORD=1 interop/run test -p differential`.

mod record;

use record::{Answer, Question};

#[test]
fn the_recorded_sample_agrees_with_java() {
    let sample = include_str!("sample.jsonl");
    assert_eq!(sample.lines().count(), record::SAMPLE_SIZE);
    let mut moved_by_racks = 0;
    for (seed, line) in sample.lines().enumerate() {
        let (question, answer): (Question, Answer) = serde_json::from_str(line).unwrap();
        record::check(seed, &question, &answer);
        moved_by_racks += usize::from(question.racks_change_range());
    }
    assert!(moved_by_racks > 0);
}
