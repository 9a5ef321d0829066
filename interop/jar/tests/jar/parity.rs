//! The jar decides exactly as the native library does, however long and however it is used.

use harness::whole_matrix;

use crate::cases::{CLASSES, Case, outcome};
use crate::programs::run;

/// These many seeded groups for each of the jar's classes, with their lines.
fn cases(groups: u64) -> (Vec<Case>, Vec<String>) {
    let each = |seed| {
        CLASSES.map(|(class, label)| {
            let case = Case::seeded(seed, label);
            let line = case.line(class);
            (case, line)
        })
    };
    (0..groups).flat_map(each).unzip()
}

#[test]
fn results_equal_the_native_ones_on_one_thread_and_on_four() {
    let (cases, lines) = cases(if whole_matrix() { 10_000 } else { 500 });
    let native: Vec<_> = cases.iter().map(Case::native).collect();
    let promises = native
        .iter()
        .filter(|(_, data)| data.iter().any(Option::is_some));
    assert!(promises.count() > 100, "user data is compared too");
    for job in ["assign", "assign-on-threads"] {
        let output = run(&[job], &lines);
        assert!(!output.log.contains("simple assignment"), "{}", output.log);
        assert_eq!(output.lines.len(), lines.len());
        for ((printed, expected), line) in output.lines.iter().zip(&native).zip(&lines) {
            assert_eq!(&outcome(printed), expected, "{job} of {line}");
        }
    }
}

#[test]
fn memory_stays_flat() {
    let (cases, mut lines) = cases(49);
    // The first group is a large one, which would only take time here.
    lines.drain(..CLASSES.len());
    // A failure discards an instance, which must not linger either.
    lines.push(cases[10].line("assignor.kafka.broker.Faults$Trap"));
    let calls = if whole_matrix() { 100_000 } else { 10_000 };
    let output = run(&["memory", &format!("calls={calls}")], &lines);
    let bytes: Vec<i64> = output.lines.iter().map(|it| it.parse().unwrap()).collect();
    println!("live bytes over {calls} calls: {bytes:?}");
    assert!(bytes[10] - bytes[0] < 500_000, "{bytes:?}");
}
