//! Which of an input's groups are wanted.

use std::collections::BTreeSet;

use anyhow::{Result, bail};

/// A message lists this many groups, since any may be the one that the user is after.
const MOST_LISTED: usize = 100;

#[derive(Clone, Copy, Debug)]
pub enum Choice<'a> {
    Named(&'a str),
    /// There must be just one.
    Only,
    All,
}

impl Choice<'_> {
    /// Picks at least one of `names`. No names at all stand for one group whose name is not shown.
    pub fn among(self, names: &BTreeSet<&str>) -> Result<Vec<Option<String>>> {
        let list = || {
            let quoted = names.iter().take(MOST_LISTED).map(|it| format!("{it:?}"));
            let rest = (names.len() > MOST_LISTED).then(|| "...".to_owned());
            Vec::from_iter(quoted.chain(rest)).join(", ")
        };
        match (self, names.len()) {
            (Self::Named(name), count) if count == 0 || names.contains(name) => {
                Ok(vec![Some(name.into())])
            }
            (Self::Named(name), _) => {
                bail!("there is no group {name:?}; the input holds {}", list())
            }
            (_, 0) => Ok(vec![None]),
            (Self::Only, count @ 2..) => {
                bail!(
                    "the input holds {count} groups; pick one with --group: {}",
                    list()
                )
            }
            _ => Ok(names.iter().map(|name| Some((*name).into())).collect()),
        }
    }
}
