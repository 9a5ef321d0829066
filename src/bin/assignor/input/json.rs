//! Reads a JSON group.

use anyhow::{Context, Result, anyhow, bail};
use assignor::GroupState;

use super::snapshot::Snapshot;
use super::source::Source;

pub fn read(Source { name, text }: &Source, wanted: Option<&str>) -> Result<Snapshot> {
    let mut state = parse(text).with_context(|| name.clone())?;
    match (state.name(), wanted) {
        (Some(found), Some(wanted)) if found != wanted => {
            bail!("there is no group {wanted:?}; the input holds {found:?}")
        }
        (None, wanted) => state.set_name(wanted.map(str::to_owned)),
        (Some(_), _) => {}
    }
    let member_count = Some(state.members().len());
    Ok(Snapshot {
        state,
        member_count,
        notes: Vec::new(),
    })
}

fn parse(text: &str) -> Result<GroupState> {
    serde_json::from_str(text).map_err(|error| {
        if !error.is_syntax() {
            return error.into();
        }
        // "Expected value" alone does not tell that the trouble is a comment or a code fence.
        let line = text.lines().nth(error.line().saturating_sub(1));
        let characters = line.unwrap_or_default().char_indices();
        let rest = characters.skip_while(|(at, it)| at + it.len_utf8() < error.column());
        let near: String = rest.map(|(_, it)| it).take(20).collect();
        anyhow!("not valid JSON at {near:?}: {error}")
    })
}
