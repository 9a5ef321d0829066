//! What a user should know about how their input was read.

use std::collections::BTreeMap;

use crate::output::{self, some_of};

/// Of the notes on several groups, this many of each level are printed.
const MOST_TOLD: usize = 10;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Note {
    /// Something was assumed or left out.
    Info(String),
    /// A result may mislead.
    Warning(String),
}

impl Note {
    /// Prints the note on standard error.
    pub fn tell(&self) {
        match self {
            Self::Info(text) => output::note(text),
            Self::Warning(text) => output::warning(text),
        }
    }
}

/// Makes a short list of the notes on each named group. Groups with the same note share a line.
pub fn fold(mut groups: Vec<(String, Vec<Note>)>) -> Vec<Note> {
    if groups.len() == 1 {
        return groups.remove(0).1;
    }
    let mut names_of = BTreeMap::<&Note, Vec<&str>>::new();
    for (name, notes) in &groups {
        for note in notes {
            names_of.entry(note).or_default().push(name);
        }
    }
    let (mut infos, mut warnings) = (Vec::new(), Vec::new());
    for (note, names) in names_of {
        let who = match names.len() == groups.len() {
            true => "all groups".into(),
            false => some_of(&names),
        };
        match note {
            Note::Info(text) => infos.push((names.len(), format!("{who}: {text}"))),
            Note::Warning(text) => warnings.push((names.len(), format!("{who}: {text}"))),
        }
    }
    let cut = |mut lines: Vec<(usize, String)>| {
        lines.sort_by_key(|(groups, _)| std::cmp::Reverse(*groups));
        let more = lines.len().saturating_sub(MOST_TOLD);
        let rest =
            (more > 0).then(|| format!("and {more} more; --group NAME gives all of one group's"));
        lines
            .into_iter()
            .take(MOST_TOLD)
            .map(|(_, line)| line)
            .chain(rest)
    };
    let infos = cut(infos).map(Note::Info);
    infos.chain(cut(warnings).map(Note::Warning)).collect()
}
