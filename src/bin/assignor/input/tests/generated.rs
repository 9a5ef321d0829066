//! Seeded groups are written in each tool's layout and each style of editing, and read back.

use assignor::{Claim, GroupState, Member, Partitions, Topic};
use fastrand::Rng;

use super::support::read;

/// Most of these names are also a title, a key of rpk's summary, or the start of a log line.
const GROUPS: [&str; 9] = [
    "billing",
    "state",
    "members",
    "coordinator",
    "balancer",
    "group",
    "STATE",
    "2024-q1",
    "lag",
];
const TOPICS: [&str; 7] = [
    "orders", "ERROR", "INFO", "state", "members", "group", "a.b-c_d",
];

fn group(rng: &mut Rng) -> GroupState {
    let names = rng.choose_multiple(TOPICS, 3);
    let topics = Vec::from_iter(names.iter().map(|name| Topic::new(*name, rng.i32(1..12))));
    let mut members = Vec::new();
    for number in 0..rng.usize(1..5) {
        let client = format!("{}-{number}", rng.choice(["app", "rdkafka"]).unwrap());
        let instance = rng.bool().then(|| format!("pod-{number}"));
        let prefix = instance.as_ref().unwrap_or(&client);
        let id = format!("{prefix}-{:08x}-cc01-4cdd-9474-031b7f26144b", rng.u32(..));
        let member = Member::new(id, &names).with_client_id(client);
        let member = member.with_host(format!("/192.0.2.{}", rng.u8(..)));
        members.push(instance.into_iter().fold(member, Member::with_instance_id));
    }
    let mut state = GroupState::new(topics.clone(), members.clone()).unwrap();
    state.set_name(rng.choice(GROUPS).map(str::to_owned));
    let mut owned = vec![Partitions::new(); members.len()];
    for topic in &topics {
        for partition in 0..topic.partition_count() {
            let (lag, name) = (rng.u64(..900), topic.name());
            state.set_lag(name, partition, lag).unwrap();
            state
                .set_end_offset(name, partition, lag + rng.u64(..1 << 40))
                .unwrap();
            // A topic that nobody owns a part of would be taken for leftover offsets.
            if partition == 0 || rng.u8(..8) > 0 {
                owned[rng.usize(..members.len())].insert(name, partition);
            }
        }
    }
    for (member, owned) in members.iter().zip(owned) {
        state.set_claim(member.id(), Claim::new(owned, -1)).unwrap();
    }
    state
}

type Table = Vec<Vec<String>>;

fn cells(line: &str) -> Vec<String> {
    line.split('|').map(str::to_owned).collect()
}

fn offsets_view(state: &GroupState, rng: &mut Rng) -> Table {
    let (group, previous) = (state.name().unwrap(), state.previous().unwrap());
    let mut rows = Vec::new();
    for (topic, count) in state.topics().map(|it| (it.name(), it.partition_count())) {
        for number in 0..count {
            let (end, lag) = (
                state.end_offset(topic, number).unwrap(),
                state.lag(topic, number).unwrap(),
            );
            let owner = previous
                .owner(topic, number)
                .and_then(|id| state.member(id));
            let owner = owner.map_or("-|-|-".into(), |it| {
                format!(
                    "{}|{}|{}",
                    it.id(),
                    it.host().unwrap(),
                    it.client_id().unwrap()
                )
            });
            rows.push(cells(&format!(
                "{group}|{topic}|{number}|{}|{end}|{lag}|{owner}",
                end - lag
            )));
        }
    }
    rng.shuffle(&mut rows);
    rows.insert(0, cells(&super::support::HEADER.replace(' ', "|")));
    rows
}

fn members_view(state: &GroupState, is_kafka_4: bool) -> Table {
    let title = if is_kafka_4 {
        "CURRENT-ASSIGNMENT"
    } else {
        "ASSIGNMENT"
    };
    let header = format!("GROUP|CONSUMER-ID|GROUP-INSTANCE-ID|HOST|CLIENT-ID|#PARTITIONS|{title}");
    let row = |member: &Member| {
        let owned = state.claim(member.id()).unwrap().partitions();
        let lists = owned.topics().map(|(topic, numbers)| {
            let numbers = Vec::from_iter(numbers.iter().map(i32::to_string)).join(",");
            match is_kafka_4 {
                true => format!("{topic}:{numbers}"),
                false => format!("{topic}({numbers})"),
            }
        });
        let list = Vec::from_iter(lists).join(if is_kafka_4 { ";" } else { ", " });
        let names = [
            state.name(),
            Some(member.id()),
            member.instance_id(),
            member.host(),
            member.client_id(),
        ];
        let list = if list.is_empty() { "-" } else { &list };
        cells(&format!(
            "{}|{}|{list}",
            names.map(Option::unwrap_or_default).join("|"),
            owned.len()
        ))
    };
    [cells(&header)]
        .into_iter()
        .chain(state.members().map(row))
        .collect()
}

const STYLES: usize = 7;

fn write(table: &Table, style: usize) -> String {
    let width = |column: usize| table.iter().map(|row| row[column].len()).max().unwrap() + 1;
    let line = |row: &Vec<String>| {
        let padded = (row.iter().enumerate()).map(|(at, cell)| format!("{cell:0$}", width(at)));
        let aligned = String::from_iter(padded);
        let quoted = Vec::from_iter(row.iter().map(|cell| format!("\"{cell}\"")));
        match style {
            0 => aligned + "\n",
            1 => format!("    {}\r\n\r\n", aligned.trim_end()),
            2 => Vec::from_iter(aligned.split_whitespace()).join(" ") + "\n",
            3 => row.join("\t") + "\n",
            4 => quoted.join(",") + "\n",
            5 => quoted.join(";") + "\r\n",
            _ => format!("| {} |\n", row.join(" | ")),
        }
    };
    table.iter().map(line).collect()
}

fn paste(state: &GroupState, rng: &mut Rng) -> String {
    let mut views = [offsets_view(state, rng), members_view(state, rng.bool())];
    rng.shuffle(&mut views);
    if rng.bool() {
        (views[0][0].iter_mut()).for_each(|title| title.make_ascii_lowercase());
    }
    let text = views
        .map(|view| write(&view, rng.usize(..STYLES)))
        .join("\n");
    let mark = rng.choice(["", "", "# ", "> "]).unwrap();
    text.lines().map(|line| format!("{mark}{line}\n")).collect()
}

#[test]
fn every_layout_and_style_reads_back_as_the_same_group() {
    for seed in 0..150 {
        let rng = &mut Rng::with_seed(seed);
        let state = group(rng);
        let text = paste(&state, rng);
        let reading = read(&[&text]).unwrap_or_else(|error| panic!("{error:#}\n{text}"));
        assert_eq!(reading.state, state, "\n{text}");
        assert_eq!(super::support::warnings(&reading), [""; 0], "\n{text}");
    }
}

#[test]
fn a_row_that_lost_a_cell_before_its_owner_is_an_error_with_its_line() {
    for seed in 0..150 {
        let rng = &mut Rng::with_seed(seed);
        let mut view = offsets_view(&group(rng), rng);
        let row = rng.usize(1..view.len());
        view[row][rng.usize(1..6)].clear();
        let text = write(&view, rng.choice([0, 2]).unwrap());
        // Squeezed, a row of dashes can pass for one that has lost only its CLIENT-ID.
        if view[row][6] != "-" {
            let error = read(&[&text]).err().map(|error| error.to_string());
            assert_eq!(error, Some(format!("1, line {}", row + 1)), "\n{text}");
        }
    }
}
