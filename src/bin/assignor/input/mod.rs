//! Reads INPUT, as the subcommands take it: files or a cluster, options, or both.
//!
//! `paste` turns a file's lines into views, `series` puts the views in order as looks, and `assume`
//! fills in what they do not show. Every source ends as a [`History`] of each group.

mod amend;
mod assume;
mod choice;
mod date;
mod note;
mod paste;
mod series;
mod source;
#[cfg(test)]
mod tests;
mod view;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use assignor::history::History;
use assignor::{Assignment, Group, GroupState, Topic, limits};
use same_file::Handle;

pub use self::choice::Choice;
use self::note::GroupNotes;
pub use self::note::{Note, fold};
use self::source::Source;
pub use self::source::{GroupList, open};
use crate::cluster::ClusterArgs;

/// Each group has its name, if the source gives one, and its history or the reason for none.
pub type Groups = BTreeMap<Option<String>, Result<History>>;

/// A history, with its latest state in the forms that a strategy takes.
pub struct Input {
    pub history: History,
    pub state: GroupState,
    pub group: Group,
    /// This says who owns what.
    pub previous: Assignment,
}

impl Input {
    pub fn new(history: History) -> Result<Self> {
        let state = history.state();
        let (group, previous) = (state.group()?, state.previous()?);
        Ok(Self {
            history,
            state,
            group,
            previous,
        })
    }
}

/// The arguments that name a group, for a subcommand to flatten into its own.
#[derive(Debug, clap::Args)]
pub struct InputArgs {
    /// A JSON group, or saved output of `kafka-consumer-groups.sh --describe` or
    /// `rpk group describe`; - for standard input. Each view of the offsets is one look, dated by
    /// a line of `date` above it; other views belong to the look before them
    #[arg(value_name = "FILE", group = "source", required_unless_present_any = ["topics", "bootstrap_server"])]
    files: Vec<PathBuf>,

    #[command(flatten)]
    cluster: ClusterArgs,

    /// A group to read, if the input holds several; may be repeated, and * stands for any text
    #[arg(long, value_name = "NAME", requires = "source")]
    group: Vec<String>,

    /// The time from each undated look to the next, or for how long to watch a cluster
    #[arg(long, value_name = "TIME", requires = "source", value_parser = crate::numbers::wait)]
    apart: Option<Duration>,

    /// A topic and its partition count; may be repeated. With a file, it adds or grows the topic
    #[arg(long = "topic", value_name = "NAME=N", value_parser = parse_topic)]
    topics: Vec<Topic>,

    /// How many members the group has: idle ones (C0, C1, ...) are added up to N in all
    #[arg(
        long,
        value_name = "N",
        required_unless_present = "source",
        allow_negative_numbers = true,
        value_parser = parse_members
    )]
    members: Option<usize>,
}

impl InputArgs {
    /// Whether `path` is one of the files to be read, under any name.
    pub fn reads(&self, path: &Path) -> bool {
        // Opening anything but a plain file, such as a named pipe, could wait or use it up.
        let open = |path: &Path| path.is_file().then(|| Handle::from_path(path).ok())?;
        let mut inputs = self
            .files
            .iter()
            .chain(&self.cluster.command_config)
            .filter_map(|file| match file == Path::new("-") {
                true => Handle::stdin().ok(),
                false => open(file),
            });
        open(path).is_some_and(|wanted| inputs.any(|input| input == wanted))
    }

    /// Whether `--group` is repeated, or is a pattern.
    pub fn names_several(&self) -> bool {
        self.group.len() > 1 || self.group.iter().any(|name| name.contains('*'))
    }

    pub fn is_cluster(&self) -> bool {
        self.cluster.bootstrap_server.is_some()
    }

    /// The cluster and the groups, for a subcommand that acts on them as they are.
    #[cfg(feature = "live")]
    pub fn into_running_groups(self) -> Result<(ClusterArgs, Vec<String>)> {
        use crate::usage::misuse;
        let is_named = |name: &String| !name.is_empty() && !name.contains('*');
        if self.group.is_empty() || !self.group.iter().all(is_named) {
            return Err(misuse("name each group to steer in full, with --group"));
        }
        if self.apart.is_some() || self.members.is_some() || !self.topics.is_empty() {
            return Err(misuse(
                "--apart, --members and --topic do not apply to steering a running group",
            ));
        }
        Ok((self.cluster, self.group))
    }

    /// Reads the one group that the arguments describe. What was assumed goes to standard error.
    pub fn read(&self) -> Result<Input> {
        self.inputs(true)?
            .pop_first()
            .context("the input holds no group")?
            .1
    }

    /// Reads every group of the input, or those that `--group` names. At least one has a history.
    pub fn read_all(&self) -> Result<Groups> {
        let inputs = self.inputs(false)?.into_iter();
        Ok(inputs
            .map(|(name, input)| (name, input.map(|input| input.history)))
            .collect())
    }

    /// Calls `show` with the groups and the notes after each look at the cluster, until it fails.
    #[cfg(feature = "live")]
    pub fn watch(&self, show: impl FnMut(Groups, Vec<Note>) -> Result<()>) -> Result<()> {
        let (patterns, only_one) = (&self.group, false);
        let window = self.apart.unwrap_or(Duration::from_secs(180));
        crate::cluster::watch(&self.cluster, Choice { patterns, only_one }, window, show)
    }

    fn inputs(&self, only_one: bool) -> Result<BTreeMap<Option<String>, Result<Input>>> {
        let choice = Choice {
            patterns: &self.group,
            only_one,
        };
        let (mut notes, mut group_notes) = (Vec::new(), GroupNotes::new());
        let groups = self.groups(choice, &mut notes, &mut group_notes);
        notes.iter().for_each(Note::tell);
        // A group that was made from options alone holds no surprise.
        let is_made_up = self.files.is_empty() && self.cluster.bootstrap_server.is_none();
        let mut inputs = BTreeMap::new();
        for (name, history) in groups? {
            let notes = group_notes.entry(name.clone()).or_default();
            let history = history
                .and_then(|history| amend::amend(history, &self.topics, self.members, notes));
            let input = history
                .and_then(Input::new)
                .inspect(|input| note::oddities(input, notes));
            notes.retain(|note| input.is_ok() && (!is_made_up || matches!(note, Note::Warning(_))));
            inputs.insert(name, input);
        }
        let named = group_notes
            .into_iter()
            .map(|(name, notes)| (name.unwrap_or_default(), notes));
        fold(named.collect()).iter().for_each(Note::tell);
        // Where nothing is left to work on, the first failure is the command's own.
        if inputs.values().all(Result::is_err) {
            inputs.pop_first().map(|(_, input)| input).transpose()?;
        }
        Ok(inputs)
    }

    fn groups(
        &self,
        choice: Choice,
        notes: &mut Vec<Note>,
        group_notes: &mut GroupNotes,
    ) -> Result<Groups> {
        if self.cluster.bootstrap_server.is_some() {
            #[cfg(feature = "live")]
            return crate::cluster::read(&self.cluster, choice, self.apart, notes);
            #[cfg(not(feature = "live"))]
            return Err(crate::usage::misuse(
                "this build cannot read a cluster; install it again with `--features live`, as in \
                 `cargo install --path . --features live`",
            ));
        }
        let sources = self.files.iter().map(|path| Source::read(path));
        read_files(
            &sources.collect::<Result<Vec<_>>>()?,
            choice,
            self.apart,
            notes,
            group_notes,
        )
    }
}

fn read_files(
    sources: &[Source],
    choice: Choice,
    apart: Option<Duration>,
    notes: &mut Vec<Note>,
    group_notes: &mut GroupNotes,
) -> Result<Groups> {
    match sources {
        [] => return Ok([(None, Ok(GroupState::default().into()))].into()),
        [source] if source.is_json() && apart.is_none() => return source.groups(choice),
        _ => {}
    }
    let (mut captures, mut file_notes) = (Vec::new(), Vec::new());
    for source in sources {
        let mut own = Vec::new();
        captures.extend(match source.is_json() {
            true => source.captures()?,
            false => paste::read(source, &mut own)?,
        });
        file_notes.push((source.name.clone(), own));
    }
    notes.extend(note::fold_as(file_notes, "file"));
    let has_group = captures.iter().any(|capture| !capture.groups.is_empty());
    ensure!(has_group, "the input holds no group; {}", source::ACCEPTED);
    series::read(captures, choice, apart, group_notes)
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
    amend::check_size(count, 0)?;
    Ok(count)
}
