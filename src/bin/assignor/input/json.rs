//! Reads a JSON group, or the list of groups that `show --all-groups` writes.

use std::collections::BTreeMap;

use anyhow::{Context, Result, anyhow, bail, ensure};
use assignor::GroupState;
use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};

use super::choice::Choice;
use super::snapshot::{Snapshot, Snapshots};
use super::source::{ACCEPTED, Source};

/// This is the stored form of several groups.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct GroupList<T> {
    pub groups: Vec<T>,
}

pub fn read(Source { name, text }: &Source, choice: Choice) -> Result<Snapshots> {
    let states = parse(text).with_context(|| name.clone())?;
    ensure!(!states.is_empty(), "{name} holds no group");
    let (is_alone, mut groups) = (states.len() == 1, BTreeMap::new());
    for (number, state) in (1..).zip(states) {
        let group = state.name().map(str::to_owned);
        ensure!(
            is_alone || group.is_some(),
            "{name}: group {number} of the list has no \"group\" key to name it"
        );
        if let Some(twin) = groups.insert(group, state) {
            bail!(
                "{name}: group {:?} is given twice",
                twin.name().unwrap_or_default()
            );
        }
    }
    let chosen = choice.among(&groups.keys().flatten().map(String::as_str).collect())?;
    let snapshots = chosen.into_iter().filter_map(|name| {
        let mut state = groups.remove(&name).or_else(|| groups.remove(&None))?;
        state.set_name(name.clone());
        Some((name, Ok(Snapshot::whole(state))))
    });
    Ok(snapshots.collect())
}

fn parse(text: &str) -> Result<Vec<GroupState>> {
    let error = match serde_json::from_str(text) {
        Ok(state) => return Ok(vec![state]),
        Err(error) if error.is_syntax() => return Err(syntax_error(text, &error)),
        Err(error) => error,
    };
    match serde_json::from_str::<BTreeMap<String, IgnoredAny>>(text) {
        Ok(keys) if keys.contains_key("topics") => Err(error.into()),
        Ok(keys) if keys.contains_key("groups") => {
            Ok(serde_json::from_str::<GroupList<_>>(text)?.groups)
        }
        Err(error) if !error.is_data() => Err(error.into()),
        _ => bail!("this is no JSON group: {error}; {ACCEPTED}"),
    }
}

/// "Expected value" alone does not tell that the trouble is a comment or a code fence.
fn syntax_error(text: &str, error: &serde_json::Error) -> anyhow::Error {
    let line = text.lines().nth(error.line().saturating_sub(1));
    let characters = line.unwrap_or_default().char_indices();
    let rest = characters.skip_while(|(at, it)| at + it.len_utf8() < error.column());
    let near: String = rest.map(|(_, it)| it).take(20).collect();
    anyhow!("not valid JSON at {near:?}: {error}")
}
