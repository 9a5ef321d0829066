//! The diagnosis, and `assignor check`.

#[cfg(feature = "cli")]
mod command;
#[cfg(feature = "cli")]
mod incidents;
mod lag;
mod load;
mod racks;
mod series;

use assignor::GroupState;
use assignor::diagnosis::{Diagnosis, Finding, FindingKind, Options};
use serde_json::{Value, json};

fn diagnose(group: Value, options: &Options) -> Diagnosis {
    let state: GroupState = serde_json::from_value(group).unwrap();
    Diagnosis::of(&state, options).unwrap()
}

fn capacity(per_second: f64) -> Options {
    Options::new().with_capacity(per_second).unwrap()
}

fn kinds(diagnosis: &Diagnosis) -> Vec<&'static str> {
    diagnosis
        .findings()
        .iter()
        .map(|finding| finding.kind().name())
        .collect()
}

#[track_caller]
fn finding(diagnosis: &Diagnosis, kind: FindingKind) -> &Finding {
    let found = diagnosis
        .findings()
        .iter()
        .find(|finding| finding.kind() == kind);
    found.unwrap_or_else(|| panic!("no {kind:?} in {diagnosis:#?}"))
}

/// Members C0, C1, ... that own these partitions of the topic `t`.
fn owning(shares: &[&[i32]]) -> Value {
    let member = |(number, share)| (format!("C{number}"), json!({"owned": {"t": share}}));
    Value::Object(shares.iter().enumerate().map(member).collect())
}
