//! Which of an input's groups are wanted.

use std::collections::BTreeSet;

use anyhow::{Result, ensure};
use wildmatch::WildMatchPattern;

/// A message lists this many groups, since any may be the one that the user is after.
const MOST_LISTED: usize = 100;

#[derive(Clone, Copy, Debug, Default)]
pub struct Choice<'a> {
    /// The values of `--group`, in which `*` stands for any text. With none, all groups match.
    pub patterns: &'a [String],
    /// It is an error if several groups match.
    pub only_one: bool,
}

impl<'a> Choice<'a> {
    /// Gives the groups' names, if they are known without a list of all groups.
    pub fn exact_names(self) -> Option<&'a [String]> {
        let is_exact = self.patterns.iter().all(|pattern| !pattern.contains('*'));
        Some(self.patterns).filter(|names| is_exact && !names.is_empty())
    }

    /// Picks at least one of `names`. No names at all stand for one group whose name is not shown.
    pub fn among(self, names: &BTreeSet<&str>) -> Result<Vec<Option<String>>> {
        if names.is_empty() {
            ensure!(
                self.patterns.len() < 2,
                "the input holds one group, and does not name it"
            );
            return Ok(vec![self.exact_names().map(|names| names[0].clone())]);
        }
        let mut chosen =
            BTreeSet::from_iter(names.iter().copied().filter(|_| self.patterns.is_empty()));
        for pattern in self.patterns {
            let matcher = WildMatchPattern::<'*', '\0'>::new(pattern);
            let matching = Vec::from_iter(names.iter().filter(|name| matcher.matches(name)));
            ensure!(
                !matching.is_empty(),
                "there is no group {pattern:?}; the input holds {}",
                list(names)
            );
            chosen.extend(matching);
        }
        ensure!(
            !self.only_one || chosen.len() == 1,
            "the input holds {} groups; pick one with --group: {}",
            chosen.len(),
            list(&chosen)
        );
        Ok(chosen.into_iter().map(|name| Some(name.into())).collect())
    }
}

fn list(names: &BTreeSet<&str>) -> String {
    let quoted = names
        .iter()
        .take(MOST_LISTED)
        .map(|name| format!("{name:?}"));
    let rest = (names.len() > MOST_LISTED).then(|| "...".to_owned());
    Vec::from_iter(quoted.chain(rest)).join(", ")
}
