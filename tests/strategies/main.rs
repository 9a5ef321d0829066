//! The model and the strategies, through the public API.

mod cases;
mod catalog;
mod copartitioned;
mod documented;
mod generate;
mod large;
mod model;
mod numbered;
mod optimum;
mod properties;
mod rebalance;
mod released;
mod spread;
mod stability;
mod state;
mod text;
mod views;
mod weights;

use assignor::{Assignment, Assignor, Group, Member, Topic, verify};

/// A group whose members all subscribe to every topic.
fn identical(topics: &[(&str, i32)], ids: &[&str]) -> Group {
    let names = topics.iter().map(|&(name, _)| name);
    Group::new(
        topics
            .iter()
            .map(|&(name, partitions)| Topic::new(name, partitions)),
        ids.iter().map(|&id| Member::new(id, names.clone())),
    )
    .unwrap()
}

/// One round, which must pass `verify`.
#[track_caller]
fn round(assignor: &dyn Assignor, group: &Group, previous: &Assignment) -> Assignment {
    let result = assignor.assign(group, previous).unwrap();
    verify(group, previous, &result, assignor.protocol()).unwrap();
    result
}

fn fresh(assignor: &dyn Assignor, group: &Group) -> Assignment {
    round(assignor, group, &Assignment::default())
}

/// An assignment from its JSON.
fn parse(json: &str) -> Assignment {
    serde_json::from_str(json).unwrap()
}
