//! INPUT, as `show`, `assign` and `compare` take it: files, options, or both.

mod amend;
mod json;
mod note;
mod oddities;
mod paste;
mod size;
mod snapshot;
mod source;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use assignor::{Assignment, Group, GroupState, Topic, limits};
use same_file::Handle;

use self::{note::Note, size::check_size, snapshot::Snapshot, source::Source};
use crate::output::{count, some_of};

/// The arguments that name a group, for a subcommand to flatten into its own.
#[derive(Debug, clap::Args)]
pub struct InputArgs {
    /// A JSON group, or saved output of `kafka-consumer-groups.sh --describe` or
    /// `rpk group describe`; - for standard input. Several views of one group are merged
    #[arg(value_name = "FILE", required_unless_present = "topics")]
    files: Vec<PathBuf>,

    /// The group to read, if the input holds several
    #[arg(long, value_name = "NAME", requires = "files")]
    group: Option<String>,

    /// A topic and its partition count; may be repeated. With a file, it adds or grows the topic
    #[arg(long = "topic", value_name = "NAME=N", value_parser = parse_topic)]
    topics: Vec<Topic>,

    /// How many members the group has: idle ones (C0, C1, ...) are added up to N in all
    #[arg(
        long,
        value_name = "N",
        required_unless_present = "files",
        allow_negative_numbers = true,
        value_parser = parse_members
    )]
    members: Option<usize>,
}

/// A group as it was read and checked.
pub struct Input {
    pub state: GroupState,
    pub group: Group,
    /// Who owns what.
    pub previous: Assignment,
}

impl InputArgs {
    /// Whether `path` is one of the files to be read, under any name.
    pub fn reads(&self, path: &Path) -> bool {
        // Opening anything but a plain file, such as a named pipe, could wait or use it up.
        let open = |path: &Path| path.is_file().then(|| Handle::from_path(path).ok())?;
        let mut inputs = self
            .files
            .iter()
            .filter_map(|file| match file == Path::new("-") {
                true => Handle::stdin().ok(),
                false => open(file),
            });
        open(path).is_some_and(|wanted| inputs.any(|input| input == wanted))
    }

    /// Reads the group that the arguments describe. What was assumed goes to standard error.
    pub fn read(&self) -> Result<Input> {
        let mut notes = Vec::new();
        let snapshot = self.snapshot(&mut notes);
        let input = snapshot.and_then(|snapshot| self.complete(snapshot, &mut notes));
        notes.iter().for_each(Note::tell);
        input
    }

    fn snapshot(&self, notes: &mut Vec<Note>) -> Result<Snapshot> {
        let sources = self.files.iter().map(|path| Source::read(path));
        let sources = sources.collect::<Result<Vec<_>>>()?;
        match sources.iter().find(|it| it.is_json()) {
            _ if sources.is_empty() => Ok(Snapshot::default()),
            Some(json) if sources.len() == 1 => json::read(json, self.group.as_deref()),
            Some(Source { name, .. }) => {
                bail!("{name} is a whole group in JSON, and merges with no other file")
            }
            None => paste::read(&sources, self.group.as_deref(), notes),
        }
    }

    /// Applies the options to a snapshot, and checks the result.
    fn complete(&self, mut snapshot: Snapshot, notes: &mut Vec<Note>) -> Result<Input> {
        notes.append(&mut snapshot.notes);
        let (mut state, stated) = (snapshot.state, snapshot.member_count);
        let listed = state.members().len();
        if stated.or(self.members).is_none() && listed > 0 {
            let text = "the offsets view hides idle members; if there are any, --members N gives the total";
            notes.push(Note::Info(text.into()));
        }
        amend::set_topics(&mut state, &self.topics)?;
        if let Some(wanted) = self.members.or(stated.filter(|stated| *stated > listed)) {
            let added = amend::add_idle_members(&mut state, wanted)?;
            if !added.is_empty() && !self.files.is_empty() {
                let (ids, added) = (some_of(&added), count(added.len(), "idle member"));
                let all = count(wanted, "member");
                notes.push(Note::Info(format!(
                    "the group has {all}: added {added}, named {ids}"
                )));
            }
        }
        let group = state.group()?;
        let ids = state.members().map(|member| member.id());
        let claims = ids.filter_map(|id| Some((id, state.claim(id)?)));
        let previous = Assignment::from_claims(&group, claims)?;
        oddities::report(&state, &previous, notes);
        Ok(Input {
            state,
            group,
            previous,
        })
    }
}

fn parse_topic(text: &str) -> Result<Topic> {
    let parts = text
        .rsplit_once('=')
        .map(|(name, count)| (name.trim(), count.trim()));
    let Some((name, count)) = parts.filter(|(name, _)| !name.is_empty()) else {
        bail!("write a name and a partition count, such as orders=7");
    };
    ensure!(!name.contains('='), "give each topic a --topic of its own");
    let count: i64 = count
        .parse()
        .ok()
        .context("the partition count is not a whole number")?;
    ensure!(count >= 0, "the partition count is negative");
    let limit = limits::PARTITIONS;
    ensure!(
        count <= limit as i64,
        "the count goes past the limit of {limit} partitions"
    );
    Ok(Topic::new(name, count as i32))
}

fn parse_members(text: &str) -> Result<usize> {
    let count = text.trim().parse::<i64>().ok();
    let count = count.context("the member count is not a whole number")?;
    let count = count
        .try_into()
        .ok()
        .context("the member count is negative")?;
    check_size(count, 0)?;
    Ok(count)
}
