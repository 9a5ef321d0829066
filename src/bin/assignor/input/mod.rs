//! INPUT, as `show`, `assign` and `compare` take it: files, options, or both.

mod amend;
mod describe;
mod oddities;
mod source;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail, ensure};
use assignor::{Assignment, Group, GroupState, Topic, limits};
use same_file::Handle;

use self::describe::Described;
use self::source::Source;
use crate::output::{count, note, some_of};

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

    /// The group that the arguments describe. What had to be assumed goes to standard error.
    pub fn read(&self) -> Result<Input> {
        let sources = self.files.iter().map(|path| Source::read(path));
        let sources = sources.collect::<Result<Vec<_>>>()?;
        let (mut state, stated_members) = match sources.iter().find(|it| it.is_json()) {
            _ if sources.is_empty() => (GroupState::default(), None),
            Some(json) if sources.len() == 1 => (self.read_json(json)?, None),
            Some(json) => bail!(
                "{} is a whole group in JSON, and merges with no other file",
                json.name
            ),
            None => self.read_described(&sources)?,
        };
        amend::set_topics(&mut state, &self.topics)?;
        if let Some(wanted) = self.members.or(stated_members) {
            let added = amend::add_idle_members(&mut state, wanted)?;
            if !added.is_empty() && !sources.is_empty() {
                let (ids, added) = (some_of(&added), count(added.len(), "idle member"));
                note(format!(
                    "the group has {}: added {added}, named {ids}",
                    count(wanted, "member")
                ));
            }
        }
        let group = state.group()?;
        let ids = state.members().map(|member| member.id());
        let claims = ids.filter_map(|id| Some((id, state.claim(id)?)));
        let previous = Assignment::from_claims(&group, claims)?;
        oddities::report(&state, &previous);
        Ok(Input {
            state,
            group,
            previous,
        })
    }

    fn read_json(&self, Source { name, text }: &Source) -> Result<GroupState> {
        let mut state: GroupState = parse_json(text).with_context(|| name.clone())?;
        match (state.name(), &self.group) {
            (Some(found), Some(wanted)) if found != wanted => {
                bail!("there is no group {wanted:?}; the input holds {found:?}")
            }
            (None, wanted) => state.set_name(wanted.clone()),
            (Some(_), _) => {}
        }
        Ok(state)
    }

    /// Also gives the number of members that a view states, if it is more than are listed.
    fn read_described(&self, sources: &[Source]) -> Result<(GroupState, Option<usize>)> {
        let Described {
            state,
            member_count,
        } = describe::read(sources, self.group.as_deref())?;
        let listed = state.members().len();
        if member_count.or(self.members).is_none() && listed > 0 {
            note(
                "the offsets view hides idle members; if there are any, --members N gives the total",
            );
        }
        Ok((state, member_count.filter(|stated| *stated > listed)))
    }
}

fn parse_json(text: &str) -> Result<GroupState> {
    serde_json::from_str(text).map_err(|error| {
        if !error.is_syntax() {
            return error.into();
        }
        // "Expected value" alone does not tell that the trouble is a comment or a code fence.
        let line = text
            .lines()
            .nth(error.line().saturating_sub(1))
            .unwrap_or_default();
        let rest = &line[line.floor_char_boundary(error.column().saturating_sub(1))..];
        let near: String = rest.chars().take(20).collect();
        anyhow!("not valid JSON at {near:?}: {error}")
    })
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

/// Refuses `members` that each subscribe to `topics`, before that many are made.
fn check_size(members: usize, topics: usize) -> Result<()> {
    let limit = limits::MEMBERS;
    ensure!(
        members <= limit,
        "{members} members go past the limit of {limit} members"
    );
    let limit = limits::MEMBER_TOPIC_PAIRS;
    ensure!(
        members.saturating_mul(topics) <= limit,
        "{members} members with {topics} topics each go past the limit of {limit} member-topic pairs"
    );
    Ok(())
}
