//! The options that say which input to read, and the steps from them to a group.

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use assignor::{Topic, limits};
use same_file::Handle;

use super::choice::Choice;
use super::complete::{Input, complete};
use super::note::{Note, fold};
use super::snapshot::{Snapshot, Snapshots};
use super::{apart, json, paste, size::check_size, source::Source};
use crate::cluster::ClusterArgs;
use crate::usage::misuse;

/// The arguments that name a group, for a subcommand to flatten into its own.
#[derive(Debug, clap::Args)]
pub struct InputArgs {
    /// A JSON group, or saved output of `kafka-consumer-groups.sh --describe` or
    /// `rpk group describe`; - for standard input. Several views of one group are merged
    #[arg(value_name = "FILE", group = "source", required_unless_present_any = ["topics", "bootstrap_server"])]
    files: Vec<PathBuf>,

    #[command(flatten)]
    cluster: ClusterArgs,

    /// The group to read, if the input holds several
    #[arg(long, value_name = "NAME", requires = "source")]
    group: Option<String>,

    /// Measure each partition's rate: the first two files are the same groups, this far apart; a
    /// cluster is read twice
    #[arg(long, value_name = "TIME", requires = "source", value_parser = crate::units::wait)]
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

    /// Reads the one group that the arguments describe. What was assumed goes to standard error.
    pub fn read(&self) -> Result<Input> {
        let mut inputs = self.read_groups(Choice::Only)?;
        inputs.pop().context("the input holds no group")
    }

    /// Reads every group of the input in name order, or the one that `--group` names. One of
    /// several that cannot be read is left out, with a warning.
    pub fn read_all(&self) -> Result<Vec<Input>> {
        self.read_groups(Choice::All)
    }

    fn read_groups(&self, otherwise: Choice) -> Result<Vec<Input>> {
        let choice = self.group.as_deref().map_or(otherwise, Choice::Named);
        let mut notes = Vec::new();
        let snapshots = self.snapshots(choice, &mut notes);
        notes.iter().for_each(Note::tell);
        let (mut inputs, mut failures, mut notes) = (Vec::new(), Vec::new(), Vec::new());
        for (name, snapshot) in snapshots? {
            let mut own = Vec::new();
            let input = snapshot.and_then(|it| complete(it, &self.topics, self.members, &mut own));
            match input {
                Ok(input) => inputs.push(input),
                Err(error) => failures.push((notes.len(), error)),
            }
            notes.push((name.unwrap_or_default(), own));
        }
        // Where nothing is left to work on, the first failure is the command's own.
        let fatal = (inputs.is_empty() && !failures.is_empty()).then(|| failures.remove(0).1);
        for (index, error) in failures {
            notes[index].1 = vec![Note::Warning(format!("left out: {error:#}"))];
        }
        // A group that was made from options alone holds no surprise.
        let is_made_up = self.files.is_empty() && self.cluster.bootstrap_server.is_none();
        let is_expected = |note: &&Note| is_made_up && matches!(note, Note::Info(_));
        (fold(notes).iter().filter(|note| !is_expected(note))).for_each(Note::tell);
        fatal.map_or(Ok(inputs), Err)
    }

    fn snapshots(&self, choice: Choice, notes: &mut Vec<Note>) -> Result<Snapshots> {
        match &self.cluster.bootstrap_server {
            #[cfg(feature = "live")]
            Some(servers) => {
                crate::cluster::read(servers, &self.cluster, choice, self.apart, notes)
            }
            #[cfg(not(feature = "live"))]
            Some(_) => Err(misuse(
                "this build cannot read a cluster; install it again with `--features live`, as in \
                 `cargo install --path . --features live`",
            )),
            None => self.snapshots_of_files(choice, notes),
        }
    }

    fn snapshots_of_files(&self, choice: Choice, notes: &mut Vec<Note>) -> Result<Snapshots> {
        if self.apart.is_some() && self.files.len() < 2 {
            return Err(misuse(
                "--apart needs two files: the earlier one, then the later",
            ));
        }
        let sources = self.files.iter().map(|path| Source::read(path));
        let sources = sources.collect::<Result<Vec<_>>>()?;
        let Some(apart) = self.apart else {
            return read_files(&sources, choice, notes);
        };
        let (first, rest) = sources.split_at(1);
        let later = read_files(rest, choice, notes)?;
        let earlier = match choice {
            Choice::Only => read_files(first, Choice::All, notes),
            _ => read_files(first, choice, notes),
        };
        let earlier = earlier.context("at the earlier time")?;
        apart::measure(&earlier, later, apart, notes)
    }
}

/// Reads files that show one time.
fn read_files(sources: &[Source], choice: Choice, notes: &mut Vec<Note>) -> Result<Snapshots> {
    match sources.iter().find(|it| it.is_json()) {
        _ if sources.is_empty() => Ok([(None, Ok(Snapshot::default()))].into()),
        Some(json) if sources.len() == 1 => json::read(json, choice),
        Some(Source { name, .. }) => {
            bail!("{name} is a whole group in JSON, and merges with no other file")
        }
        None => paste::read(sources, choice, notes),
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
