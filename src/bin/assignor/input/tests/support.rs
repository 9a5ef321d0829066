use anyhow::Result;

use assignor::GroupState;

use crate::input::{Choice, Note, note::GroupNotes, read_files, source::Source};

#[derive(Debug)]
pub struct Reading {
    pub state: GroupState,
    pub notes: Vec<Note>,
}

pub const HEADER: &str =
    "GROUP TOPIC PARTITION CURRENT-OFFSET LOG-END-OFFSET LAG CONSUMER-ID HOST CLIENT-ID";
pub const A: &str = "a-74c9df6a-cc01-4cdd-9474-031b7f26144b";
pub const B: &str = "b-f1d69ed6-17f5-4837-9708-20fe119a72d1";

/// Reads the one group of these files, which are named 1, 2 and so on.
pub fn read(files: &[&str]) -> Result<Reading> {
    let sources = (1..).zip(files).map(|(number, text)| Source {
        name: format!("{number}"),
        text: text.to_string(),
    });
    let (choice, mut notes) = (
        Choice {
            patterns: &[],
            only_one: true,
        },
        GroupNotes::new(),
    );
    let mut groups = read_files(
        &Vec::from_iter(sources),
        choice,
        None,
        &mut Vec::new(),
        &mut notes,
    )?;
    Ok(Reading {
        state: groups.pop_first().unwrap().1?.state(),
        notes: notes.into_values().flatten().collect(),
    })
}

/// Writes the offsets view of group `g` and topic `t`. Each row has an end offset, a lag and an
/// owner.
pub fn offsets(rows: &[(u64, u64, &str)]) -> String {
    let row = |(partition, (end, lag, owner)): (usize, &(u64, u64, &str))| {
        let rest = owner.split_once('-').filter(|(name, _)| !name.is_empty());
        let rest = rest.map_or("- -".into(), |(name, _)| format!("/192.0.2.1 {name}"));
        format!("g t {partition} {} {end} {lag} {owner} {rest}\n", end - lag)
    };
    format!(
        "{HEADER}\n{}",
        String::from_iter(rows.iter().enumerate().map(row))
    )
}

/// Lists what each member owns, in the order of their ids.
pub fn shares(reading: &Reading) -> Vec<String> {
    let state = &reading.state;
    let share = |id| state.claim(id).unwrap().partitions().to_string();
    state.members().map(|member| share(member.id())).collect()
}

pub fn warnings(reading: &Reading) -> Vec<&str> {
    let warnings = reading.notes.iter().filter_map(|note| match note {
        Note::Warning(text) => Some(text.as_str()),
        Note::Info(_) => None,
    });
    warnings.collect()
}
