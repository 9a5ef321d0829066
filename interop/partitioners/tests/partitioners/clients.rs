//! Each preset against the partitioner that it is named after.

use std::collections::HashSet;
use std::{env, fs};

use assignor::partitioner::Preset;
use harness::interop_dir;
use partitioners::{Case, LONGEST_KEY, ask_the_clients, cases};

#[test]
fn a_hundred_thousand_keys_go_where_each_client_puts_them() {
    let cases = cases(100_000);
    let all = ask_the_clients(&cases);
    let covered: HashSet<_> = all.iter().map(|answers| answers.preset).collect();
    assert_eq!(covered, Preset::all().collect());

    for answers in &all {
        let preset = answers.preset;
        for (case, &theirs) in cases.iter().zip(&answers.partitions) {
            let ours = preset.partition_for_key(case.key.as_deref(), case.count);
            assert_eq!(ours.unwrap(), theirs, "{preset}, case {case}");
        }
    }
    let counts: HashSet<_> = cases.iter().map(|case| case.count).collect();
    println!("{} cases, {} partition counts", cases.len(), counts.len());
}

#[test]
fn the_recorded_sample_is_what_the_clients_say() {
    let path = interop_dir().join("../tests/partitioner/recorded.txt");
    let sample = table(&cases(3 * (LONGEST_KEY + 1)));
    if env::var_os("INTEROP_RECORD").is_some() {
        fs::write(&path, &sample).unwrap();
    }
    let recorded = fs::read_to_string(&path).unwrap();
    assert!(
        recorded.lines().eq(sample.lines()),
        "the clients' answers differ from {path:?}; INTEROP_RECORD=1 records them again"
    );
}

fn table(cases: &[Case]) -> String {
    let all = ask_the_clients(cases);
    let names: Vec<_> = all.iter().map(|answers| answers.preset.name()).collect();
    let mut table = format!("count key {}\n", names.join(" "));
    for (index, case) in cases.iter().enumerate() {
        let word = |partition: Option<i32>| partition.map_or("-".into(), |it| it.to_string());
        let words: Vec<_> = all.iter().map(|it| word(it.partitions[index])).collect();
        table += &format!("{case} {}\n", words.join(" "));
    }
    table
}
